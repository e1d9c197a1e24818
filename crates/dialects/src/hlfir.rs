//! The hlfir dialect: Flang's IR while it still has array expressions and assignments.
//!
//! Its declarations name nothing of `fir`, which a user's file may have replaced.

use inreg_ir::decl::OpVerifier;
use inreg_ir::{
    Attr, Body, Check, Context, Location, NewOp, Op, Point, Region, Traits, Type, Verdict,
};
use inreg_mlir::{
    Argument, Directive, Draft, Parsed, Parser, Printer, RegionStyle, Subject, Syntax,
};

use crate::fir::paths;
use crate::fir::type_syntax::component;
use crate::rules::{self, block, expect_count};
use crate::syntax::directive;

declarations!("hlfir");

/// It ends a region that nothing else ends, and the custom form leaves it out.
const END: &str = "fir.end";

const RULES: &[(&str, OpVerifier)] = &[
    ("hlfir.designate", designate),
    ("hlfir.forall", |check, op| {
        expect_argument_count(check.body, ForallOp::new(check.body, op).body(), 1)
    }),
    ("hlfir.region_assign", |check, op| {
        expect_argument_count(
            check.body,
            RegionAssignOp::new(check.body, op).user_defined_assignment(),
            2,
        )
    }),
];

pub(crate) fn register(cx: &mut Context) {
    rules::add(cx, RULES);
    cx.hooks_mut()
        .field_paths
        .insert("hlfir.designate", designated_path);
    let body = Directive {
        parse: |p, draft, names| parse_body(p, draft, &names[0], &[]),
        print: |p, subject, names| {
            let index = subject
                .decl
                .regions
                .iter()
                .position(|region| region.name == names[0]);
            print_body(
                p,
                p.body.regions(subject.op())[index.expect("the region is declared")],
                RegionStyle {
                    entry_arguments: true,
                    terminator: true,
                },
            );
        },
    };
    Syntax::of(cx).directives.extend([
        ("hlfir.body", body),
        (
            "hlfir.complex_part",
            directive!(parse_complex_part, print_complex_part),
        ),
        (
            "hlfir.designate",
            directive!(parse_subscripts, print_subscripts),
        ),
        (
            "hlfir.forall",
            directive!(parse_forall_body, print_forall_body),
        ),
        (
            "hlfir.region_assign",
            directive!(parse_assignment, print_assignment),
        ),
    ]);
}

/// Reads a region, and ends it if the text does not.
fn parse_body(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    name: &str,
    arguments: &[Argument],
) -> Parsed<()> {
    let location = Location {
        offset: draft.offset,
        attr: None,
    };
    let region = p.region(arguments)?;
    p.terminate(region, None, location);
    let block = p.body.blocks(region).last().expect("it was given a block");
    if !p
        .body
        .last_op(block)
        .is_some_and(|last| p.body.has(last, Traits::TERMINATOR))
    {
        let end = p.body.create(
            p.cx.op_kind(END),
            NewOp {
                location,
                ..NewOp::default()
            },
        );
        p.body.insert(Point::End(block), end);
    }
    draft.set_region(name, region);
    Ok(())
}

fn print_body(p: &mut Printer<'_>, region: Region, style: RegionStyle) {
    let last = p.body.entry(region).and_then(|entry| p.body.last_op(entry));
    let is_implied = last.is_some_and(|last| p.body.kind(last) == p.cx.op_kind(END));
    p.region(
        region,
        RegionStyle {
            terminator: !is_implied,
            ..style
        },
    );
}

const AFTER_ARGUMENTS: RegionStyle = RegionStyle {
    entry_arguments: false,
    terminator: true,
};

/// `(%name: type)`
fn parse_argument(p: &mut Parser<'_, '_>) -> Parsed<Argument> {
    p.enclosed(b'(', b')', |p| {
        let mut argument = p.argument()?;
        p.argument_location(&mut argument).map(|()| argument)
    })
}

fn expect_argument_count(body: &Body<'_>, region: Region, count: usize) -> Verdict {
    body.entry(region).map_or(Ok(()), |entry| {
        expect_count(
            "argument(s) in its last region",
            count,
            body.args(entry).len(),
        )
    })
}

/// `(%i: i64) { ... }`
fn parse_forall_body(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let index = parse_argument(p)?;
    parse_body(p, draft, "body", &[index])
}

fn print_forall_body(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.enclosed(" (", ") ", |p| {
        p.argument(p.body.args(block(p.body, subject.op(), 3))[0])
    });
    print_body(
        p,
        ForallOp::new(p.body, subject.op()).body(),
        AFTER_ARGUMENTS,
    );
}

/// `user_defined_assign (%right: type) to (%left: type) { ... }`, or nothing.
fn parse_assignment(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if !p.eat_word("user_defined_assign") {
        return Ok(());
    }
    let right = parse_argument(p)?;
    p.expect_word("to")?;
    let left = parse_argument(p)?;
    parse_body(p, draft, "user_defined_assignment", &[right, left])
}

fn print_assignment(p: &mut Printer<'_>, subject: Subject<'_>) {
    let region = RegionAssignOp::new(p.body, subject.op()).user_defined_assignment();
    if let Some(&[right, left]) = p.body.entry(region).map(|entry| p.body.args(entry)) {
        p.enclosed(" user_defined_assign (", ")", |p| p.argument(right));
        p.enclosed(" to (", ") ", |p| p.argument(left));
        print_body(p, region, AFTER_ARGUMENTS);
    }
}

/// `(%i, %first:%last:%step)`, or nothing.
fn parse_subscripts(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let uses = &mut draft.operands("indices").uses;
    let mut are_triplets = Vec::new();
    if p.peek() == b'(' {
        p.list(b'(', b')', |p| {
            uses.push(p.value()?);
            let is_triplet = p.peek() == b':';
            if is_triplet {
                uses.extend([p.enclosed(b':', b':', Parser::value)?, p.value()?]);
            }
            are_triplets.push(i64::from(is_triplet));
            Ok(())
        })?;
    }
    draft.set_attr(
        DesignateOp::IS_TRIPLET,
        p.cx.dense_array_attr(Type::I1, are_triplets),
    );
    Ok(())
}

/// How many operands each subscript has.
fn subscript_sizes(cx: &Context, designator: DesignateOp<'_, '_>) -> impl Iterator<Item = usize> {
    cx.as_ints(designator.is_triplet())
        .into_iter()
        .flatten()
        .map(|flag| if flag == 0 { 1 } else { 3 })
}

fn print_subscripts(p: &mut Printer<'_>, subject: Subject<'_>) {
    let designator = DesignateOp::new(p.body, subject.op());
    let mut indices = designator.indices().iter();
    if indices.len() > 0 {
        p.byte(b'(');
        p.commas(subscript_sizes(p.cx, designator), |p, size| {
            for (position, &index) in indices.by_ref().take(size).enumerate() {
                p.str(if position == 0 { "" } else { ":" });
                p.value(index);
            }
        });
        p.byte(b')');
    }
}

fn parse_complex_part(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if let Some(part) = ["real", "imag"].into_iter().find(|word| p.eat_word(word)) {
        draft.set_attr(DesignateOp::COMPLEX_PART, Attr::from_bool(part == "imag"));
    }
    Ok(())
}

fn print_complex_part(p: &mut Printer<'_>, subject: Subject<'_>) {
    if let Some(is_imaginary) = DesignateOp::new(p.body, subject.op()).complex_part() {
        p.str(if is_imaginary { "imag" } else { "real" });
    }
}

fn designate(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let designator = DesignateOp::new(body, op);
    expect_count(
        "indices",
        subscript_sizes(cx, designator).sum(),
        designator.indices().len(),
    )
}

/// A component, an element, or an element of a component. A variable whose lower bounds are not all
/// 1 is a box, and so never the pointer to a slot.
fn designated_path(body: &Body<'_>, op: Op) -> Option<Vec<i64>> {
    let cx = body.cx();
    let designator = DesignateOp::new(body, op);
    let mut ty = cx.pointee(body.ty(designator.memref()))?;
    let mut path = Vec::new();
    if let Some(name) = designator.component() {
        let (index, component) = component(cx, ty, name)?;
        path.push(index);
        ty = component;
    }
    if !designator.indices().is_empty() {
        subscript_sizes(cx, designator)
            .all(|size| size == 1)
            .then_some(())?;
        path.push(paths::element(
            body,
            ty,
            designator.component_shape(),
            designator.indices(),
        )?);
    }
    Some(path)
}
