//! The syntax of linalg's structured ops.

use inreg_ir::{Attr, Block, Body, Builder, Context, Location, NamedAttr, Point};
use inreg_mlir::{Draft, Parsed, Parser, Printer, RegionStyle, Subject, Syntax};

use super::attrs::ITERATOR_TYPE;
use super::rules::element;
use super::{GENERIC, YIELD};
use crate::syntax::{directive, parse_arrow, print_arrow};

/// The word before each group of operands.
const GROUPS: [(&str, &str); 2] = [("ins", "inputs"), ("outs", "outputs")];

pub(super) fn register(syntax: &mut Syntax) {
    syntax.argument_namers.insert(GENERIC, name_argument);
    syntax.directives.extend([
        ("linalg.generic", directive!(parse_generic, print_generic)),
        ("linalg.fill", directive!(parse_fill, print_fill)),
    ]);
}

fn name_argument(body: &Body<'_>, block: Block, index: usize) -> Option<&'static str> {
    Some(if index < body.operand_group(body.block_owner(block)?, "inputs").len() { "in" } else { "out" })
}

/// `ins(%a : f32) outs(%b : memref<4xf32>)`
fn parse_operands(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    for (word, group) in GROUPS {
        let operands = draft.operands(group);
        if p.eat_word(word) {
            p.enclosed(b'(', b')', |p| {
                p.values(&mut operands.uses)?;
                if p.eat(b':') { p.types(&mut operands.types) } else { Ok(()) }
            })?;
        }
    }
    Ok(())
}

fn print_operands(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    for (word, group) in GROUPS {
        let values = body.operand_group(subject.op(), group);
        if !values.is_empty() {
            p.byte(b' ');
            p.str(word);
            p.enclosed("(", " : ", |p| p.values(values));
            p.enclosed("", ")", |p| p.types(body.types(values)));
        }
    }
}

/// Applies `convert` to each of the `iterator_types` among `attrs`, leaving those that it cannot convert.
fn convert_iterators(cx: &Context, attrs: &mut [NamedAttr], convert: impl Fn(Attr) -> Option<Attr>) {
    for attr in attrs.iter_mut().filter(|attr| cx.bytes(attr.name) == b"iterator_types") {
        if let Some(items) = cx.as_array(attr.value) {
            attr.value = cx.array_attr(&items.iter().map(|&item| convert(item).unwrap_or(item)).collect::<Vec<_>>());
        }
    }
}

fn iterator_cases(cx: &Context) -> &inreg_ir::decl::Enum {
    cx.schema(ITERATOR_TYPE).attrs[0].constraint.rule.as_enum().expect("an iterator type is an enum")
}

/// `{indexing_maps = [...], iterator_types = ["parallel"]} ins(...) outs(...) attrs = {...} { ... } -> types`
fn parse_generic(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let (cx, start, cases) = (p.cx, p.offset(), iterator_cases(p.cx));
    let Some(declared) = cx.as_entries(p.attr()?) else { return p.error_at(start, "expected a dictionary") };
    draft.attrs.extend_from_slice(declared);
    convert_iterators(cx, &mut draft.attrs, |name| {
        let case = cases.value(str::from_utf8(cx.as_string(name)?).ok()?)?;
        Some(cx.dialect_attr(ITERATOR_TYPE, &[("value", cx.int_attr(cases.ty, case))]))
    });
    parse_operands(p, draft)?;
    if p.eat_word("attrs") {
        p.expect(b'=')?;
        p.attr_dict(draft)?;
    }
    draft.set_region("region", p.region(&[])?);
    parse_arrow(p, draft.results("result_tensors"))
}

fn print_generic(p: &mut Printer<'_>, subject: Subject<'_>) {
    let (cx, op, mut attrs) = (p.cx, subject.op(), subject.attrs.to_vec());
    convert_iterators(cx, &mut attrs, |iterator| {
        Some(cx.name(iterator_cases(cx).name(cx.as_int(cx.field(iterator, "value")?)?)?).attr())
    });
    let is_declared = |name| subject.decl.attr_index(name).is_some();
    p.entries(" ", &attrs, is_declared);
    print_operands(p, subject);
    p.entries(" attrs =  ", &attrs, |name| !is_declared(name));
    p.byte(b' ');
    p.region(p.body.regions(op)[0], RegionStyle { entry_arguments: true, terminator: true });
    print_arrow(p, op);
}

/// `ins(%value : f32) outs(%m : memref<4xf32>)`, whose region yields the value.
fn parse_fill(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    p.attr_dict(draft)?;
    parse_operands(p, draft)?;
    parse_arrow(p, draft.results("result_tensors"))?;

    let (cx, body) = (p.cx, &mut p.body);
    let (region, block) = (body.new_region(), body.new_block());
    let location = Location { offset: draft.offset, attr: Some(Attr::UNKNOWN_LOCATION) };
    body.append_block(region, block);
    for (_, group) in GROUPS {
        draft.operands(group).types.iter().for_each(|&ty| _ = body.add_arg(block, element(cx, ty), location));
    }
    let value = body.args(block).first().copied();
    Builder { body, point: Point::End(block), location }.op(YIELD).group(value.as_slice()).build(&[]);
    draft.set_region("region", region);
    Ok(())
}

fn print_fill(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.attr_dict(subject, &[]);
    print_operands(p, subject);
    print_arrow(p, subject.op());
}
