//! The syntax of products and masks, and the types that `shuffle` and `to_elements` leave out.

use inreg_ir::{Attr, Location, NamedAttr, NewOp, Point, Region, Traits, Type};
use inreg_mlir::{Draft, Parsed, Parser, Printer, RegionStyle, Subject, Syntax};

use super::shape::{outer_type, shuffled_type};
use super::{CombiningKind, ContractOp, ShuffleOp, Vector, YIELD, attrs};
use crate::rules::{block, terminator};
use crate::syntax::{directive, parse_arrow, print_arrow};

/// The most results that `to_elements` may imply, so that a short line cannot exhaust memory.
const MOST_ELEMENTS: u64 = 1 << 20;
const ITERATOR_TYPES: [&str; 2] = ["parallel", "reduction"];
/// The attributes that `contract` writes before its operands.
const LEADING: [&str; 3] = ["indexing_maps", "iterator_types", "kind"];

pub(super) fn register(syntax: &mut Syntax) {
    syntax.directives.extend([
        (
            "vector.elements_type",
            directive!(parse_elements_type, print_operand_types),
        ),
        (
            "vector.shuffle_types",
            directive!(parse_shuffle_types, print_operand_types),
        ),
        (
            "vector.outerproduct",
            directive!(parse_outerproduct, print_outerproduct),
        ),
        (
            "vector.contract",
            directive!(parse_contract, print_contract),
        ),
        ("vector.mask", directive!(parse_mask, print_mask)),
    ]);
}

pub(super) fn parse_vector<'cx>(p: &mut Parser<'_, 'cx>) -> Parsed<(Type, Vector<'cx>)> {
    let start = p.offset();
    let ty = p.ty()?;
    Vector::of(p.cx, ty).map_or_else(
        || p.error_at(start, "expected a vector type"),
        |vector| Ok((ty, vector)),
    )
}

fn parse_elements_type(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let start = p.offset();
    let (ty, vector) = parse_vector(p)?;
    let Some(count) =
        p.cx.ty(ty)
            .element_count()
            .filter(|&count| count <= MOST_ELEMENTS)
    else {
        return p.error_at(
            start,
            format!("an op cannot have more than {MOST_ELEMENTS} results"),
        );
    };
    draft.operands("source").types.push(ty);
    draft
        .results("elements")
        .resize(count as usize, vector.element);
    Ok(())
}

fn parse_shuffle_types(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let (ty, first) = parse_vector(p)?;
    p.expect(b',')?;
    draft.operands("v1").types.push(ty);
    draft.operands("v2").types.push(p.ty()?);
    let count = draft
        .attr(ShuffleOp::MASK)
        .and_then(|mask| p.cx.as_ints(mask))
        .map_or(0, |mask| mask.len());
    draft
        .results("vector")
        .push(shuffled_type(p.cx, first, count.max(1)));
    Ok(())
}

fn print_operand_types(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.types(p.body.types(p.body.operands(subject.op())));
}

/// `%lhs, %rhs`, and `, %acc` if that is next.
fn parse_factors(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    draft.operands("lhs").uses.push(p.value()?);
    p.expect(b',')?;
    draft.operands("rhs").uses.push(p.value()?);
    if p.eat(b',') {
        draft.operands("acc").uses.push(p.value()?);
    }
    Ok(())
}

/// `attr-dict : lhs, rhs`
fn parse_factor_types(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<(Type, Type)> {
    p.attr_dict(draft)?;
    let lhs = p.enclosed(b':', b',', Parser::ty)?;
    let rhs = p.ty()?;
    draft.operands("lhs").types.push(lhs);
    draft.operands("rhs").types.push(rhs);
    Ok((lhs, rhs))
}

fn print_factor_types(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.str(" : ");
    p.types(p.body.types(&p.body.operands(subject.op())[..2]));
}

fn parse_outerproduct(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    parse_factors(p, draft)?;
    let start = p.offset();
    let (lhs, rhs) = parse_factor_types(p, draft)?;
    let Some(result) = outer_type(p.cx, lhs, rhs) else {
        return p.error_at(
            start,
            "expected a vector of one dimension, then another or a scalar",
        );
    };
    draft.results("result").push(result);
    Ok(())
}

/// An op's attributes, with its `kind` even if that is the default.
fn with_kind(p: &Printer<'_>, subject: Subject<'_>) -> Vec<NamedAttr> {
    let mut attrs = p.body.attrs(subject.op()).to_vec();
    if subject.attr(super::ContractOp::KIND).is_none() {
        attrs.push(NamedAttr {
            name: p.cx.name(super::ContractOp::KIND),
            value: super::attrs::KindAttr::build(p.cx, CombiningKind::Add).build(),
        });
    }
    attrs
}

fn print_outerproduct(p: &mut Printer<'_>, subject: Subject<'_>) {
    let operands = p.body.operands(subject.op());
    p.byte(b' ');
    p.values(operands);
    if operands.len() == 3 {
        p.entries(" ", &with_kind(p, subject), |_| true);
    } else {
        p.attr_dict(subject, &[]);
    }
    print_factor_types(p, subject);
}

/// `{indexing_maps = ..., iterator_types = ["parallel", ...]} %lhs, %rhs, %acc : lhs, rhs into acc`
fn parse_contract(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let start = p.offset();
    let Some(entries) = cx.as_entries(p.attr()?) else {
        return p.error_at(start, "expected a dictionary");
    };
    entries
        .iter()
        .for_each(|entry| draft.set_attr_by_key(entry.name, entry.value));
    parse_factors(p, draft)?;
    parse_factor_types(p, draft)?;
    p.expect_word("into")?;
    draft.results("result").push(p.ty()?);

    let iterator = |&name: &Attr| {
        let case = ITERATOR_TYPES
            .iter()
            .position(|case| Some(case.as_bytes()) == cx.as_string(name))?;
        Some(cx.dialect_attr(
            attrs::ITERATOR_TYPE,
            &[("value", cx.int_attr(Type::I32, case as i64))],
        ))
    };
    let names = draft
        .attr(ContractOp::ITERATOR_TYPES)
        .and_then(|names| cx.as_array(names));
    let Some(iterators) =
        names.and_then(|names| names.iter().map(iterator).collect::<Option<Vec<_>>>())
    else {
        return p.error_at(
            start,
            "expected 'iterator_types', a list of \"parallel\" and \"reduction\"",
        );
    };
    draft.set_attr(ContractOp::ITERATOR_TYPES, cx.array_attr(&iterators));
    Ok(())
}

fn print_contract(p: &mut Printer<'_>, subject: Subject<'_>) {
    let cx = p.cx;
    let body = p.body;
    let op = subject.op();
    let mut attrs = with_kind(p, subject);
    for attr in attrs
        .iter_mut()
        .filter(|attr| cx.bytes(attr.name) == b"iterator_types")
    {
        let name = |&iterator: &Attr| {
            cx.name(
                crate::views::support::wrapped_case::<super::IteratorType>(cx, iterator).keyword(),
            )
            .attr()
        };
        attr.value = cx.array_attr(
            &cx.as_array(attr.value)
                .unwrap_or_default()
                .iter()
                .map(name)
                .collect::<Vec<_>>(),
        );
    }
    p.entries(" ", &attrs, |name| {
        LEADING
            .iter()
            .any(|leading| leading.as_bytes() == cx.bytes(name))
    });
    p.byte(b' ');
    p.values(body.operands(op));
    p.attr_dict(subject, &LEADING);
    print_factor_types(p, subject);
    p.str(" into ");
    p.ty(body.ty(body.result(op)));
}

/// `%mask, %passthru { op } : mask -> results`
fn parse_mask(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let mask = p.value()?;
    let passthru = p.eat(b',').then(|| p.value()).transpose()?;
    let region = p.region(&[])?;
    yield_results(
        p,
        region,
        Location {
            offset: draft.offset,
            attr: None,
        },
    );
    draft.set_region("maskRegion", region);
    p.attr_dict(draft)?;
    p.expect(b':')?;
    draft.add_operand("mask", mask, p.ty()?);
    parse_arrow(p, draft.results("results"))?;
    if let Some(passthru) = passthru {
        let Some(&ty) = draft.results("results").first() else {
            return p.error_at(
                draft.offset,
                "a value is passed through, so the op needs a result",
            );
        };
        draft.add_operand("passthru", passthru, ty);
    }
    Ok(())
}

/// Ends a region with a yield of the results of its last op, unless that is a terminator.
fn yield_results(p: &mut Parser<'_, '_>, region: Region, location: Location) {
    let Some((block, last)) = p
        .body
        .entry(region)
        .and_then(|block| Some((block, p.body.last_op(block)?)))
    else {
        return;
    };
    if !p.body.has(last, Traits::TERMINATOR) {
        let operands = &p.body.results(last).to_vec();
        let parts = NewOp {
            location,
            operands,
            group_sizes: &[operands.len() as u32],
            ..NewOp::default()
        };
        let op = p.body.create(YIELD, parts);
        p.body.insert(Point::End(block), op);
    }
}

fn print_mask(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    p.byte(b' ');
    p.values(body.operands(op));
    // The short form has no place for locations, or for the attributes of the yield.
    match body.first_op(block(body, op, 0)) {
        Some(first) if !p.shows_locations() && body.attrs(terminator(body, op, 0)).is_empty() => {
            p.enclosed(" { ", " }", |p| p.bare_op(first));
        }
        _ => {
            p.byte(b' ');
            p.region(
                body.regions(op)[0],
                RegionStyle {
                    entry_arguments: false,
                    terminator: true,
                },
            );
        }
    }
    p.attr_dict(subject, &[]);
    p.str(" : ");
    p.ty(body.ty(body.operands(op)[0]));
    print_arrow(p, op);
}
