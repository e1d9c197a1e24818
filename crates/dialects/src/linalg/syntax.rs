//! The syntax of linalg's structured ops.

use inreg_ir::decl::Enum;
use inreg_ir::{
    Attr, Block, Body, Builder, Context, Location, Name, NamedAttr, Op, OpKind, Point, Region,
    Type, Value,
};
use inreg_mlir::{Draft, Parsed, Parser, Printer, RegionStyle, Subject, Syntax};

use super::attrs::ITERATOR_TYPE;
use super::formula::Formula;
use super::named::named;
use super::structured::{element, looped_shape, projection};
use super::{BROADCAST, ELEMENTWISE, FILL, GENERIC, MAP, REDUCE, TRANSPOSE, YIELD, upgrade};
use crate::mixed::numbers;
use crate::rules::{block, terminator};
use crate::syntax::{directive, parse_arrow, print_arrow};
use crate::tensor::is_tensor;

/// The word before each group of operands.
const GROUPS: [(&str, &str); 2] = [("ins", "inputs"), ("outs", "outputs")];
/// What MLIR caches on a named op, and shows only in the generic form.
const CACHED_MAPS: &str = "linalg.memoized_indexing_maps";

pub(super) fn register(syntax: &mut Syntax) {
    syntax
        .argument_namers
        .extend([GENERIC, MAP, REDUCE].map(|kind| (kind, name_argument as _)));
    syntax.directives.extend([
        ("linalg.generic", directive!(parse_generic, print_generic)),
        ("linalg.named", directive!(parse_named, print_named)),
        ("linalg.map", directive!(parse_map, print_map)),
    ]);
}

fn name_argument(body: &Body<'_>, block: Block, index: usize) -> Option<&'static str> {
    let op = body.block_owner(block)?;
    let output = if body.kind(op) == GENERIC {
        "out"
    } else {
        "init"
    };
    Some(if index < body.operand_group(op, "inputs").len() {
        "in"
    } else {
        output
    })
}

fn kind_of(cx: &Context, draft: &Draft<'_>) -> OpKind {
    cx.op_kind(&draft.decl.name)
}

fn operand_types(draft: &mut Draft<'_>) -> Vec<Type> {
    GROUPS
        .iter()
        .flat_map(|(_, group)| draft.operands(group).types.clone())
        .collect()
}

/// `ins(%a : f32) outs(%b : memref<4xf32>)`
fn parse_operands(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    for (word, group) in GROUPS {
        let operands = draft.operands(group);
        if p.eat_word(word) {
            p.enclosed(b'(', b')', |p| {
                p.values(&mut operands.uses)?;
                if operands.uses.is_empty() {
                    Ok(())
                } else {
                    p.expect(b':').and_then(|()| p.types(&mut operands.types))
                }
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

/// Applies `convert` to each of the `iterator_types` among `attrs`, leaving those that it cannot
/// convert.
fn convert_iterators(
    cx: &Context,
    attrs: &mut [NamedAttr],
    convert: impl Fn(Attr) -> Option<Attr>,
) {
    for attr in attrs
        .iter_mut()
        .filter(|attr| cx.bytes(attr.name) == super::GenericOp::ITERATOR_TYPES.as_bytes())
    {
        if let Some(items) = cx.as_array(attr.value) {
            attr.value = cx.array_attr(
                &items
                    .iter()
                    .map(|&item| convert(item).unwrap_or(item))
                    .collect::<Vec<_>>(),
            );
        }
    }
}

fn iterator_cases(cx: &Context) -> &Enum {
    cx.schema(ITERATOR_TYPE).attrs[0]
        .constraint
        .rule
        .as_enum()
        .expect("an iterator type is an enum")
}

/// `{indexing_maps = [...], iterator_types = ["parallel"]} ins(...) outs(...) attrs = {...} { ... }
/// -> types`
fn parse_generic(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let start = p.offset();
    let cases = iterator_cases(p.cx);
    let Some(declared) = cx.as_entries(p.attr()?) else {
        return p.error_at(start, "expected a dictionary");
    };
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
    parse_arrow(p, draft.results("results"))
}

fn print_generic(p: &mut Printer<'_>, subject: Subject<'_>) {
    let cx = p.cx;
    let op = subject.op();
    let mut attrs = subject.attrs.to_vec();
    convert_iterators(cx, &mut attrs, |iterator| {
        Some(
            cx.name(iterator_cases(cx).name(cx.as_int(cx.field(iterator, "value")?)?)?)
                .attr(),
        )
    });
    let is_declared = |name| subject.decl.attr_index(name).is_some();
    p.entries(" ", &attrs, is_declared);
    print_operands(p, subject);
    p.entries(" attrs =  ", &attrs, |name| !is_declared(name));
    p.byte(b' ');
    p.region(
        p.body.regions(op)[0],
        RegionStyle {
            entry_arguments: true,
            terminator: true,
        },
    );
    print_arrow(p, op);
}

/// The maps of a `linalg.elementwise` that spells none.
fn identity_maps(cx: &Context, operands: &[Type]) -> Attr {
    let rank = operands
        .last()
        .map_or(0, |&output| looped_shape(cx, output).len());
    cx.array_attr(&vec![projection(cx, rank, 0..rank); operands.len()])
}

/// `kind=#linalg.elementwise_kind<add> indexing_maps = [...] {...} ins(...) outs(...) -> types`, as
/// far as the op has those attributes.
pub(super) fn parse_named(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    for name in ["kind", "indexing_maps"] {
        if draft.decl.attr(name).is_some() && p.eat_word(name) {
            p.expect(b'=')?;
            draft.set_attr(name, p.attr()?);
        }
    }
    if p.eat(b'<') {
        p.attr_dict(draft)?;
        p.expect(b'>')?;
    }
    p.attr_dict(draft)?;
    parse_operands(p, draft)?;
    p.attr_dict(draft)?;
    parse_arrow(p, draft.results("results"))?;
    if kind_of(p.cx, draft) == ELEMENTWISE
        && draft.attr(super::ElementwiseOp::INDEXING_MAPS).is_none()
    {
        let maps = identity_maps(p.cx, &operand_types(draft));
        draft.set_attr(super::ElementwiseOp::INDEXING_MAPS, maps);
    }
    imply_region(p, draft)
}

fn print_named(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let mut spelled = vec![CACHED_MAPS];
    let identity = || {
        identity_maps(
            body.cx(),
            &body.types(body.operands(op)).collect::<Vec<_>>(),
        )
    };
    for (name, lead) in [("kind", " kind="), ("indexing_maps", " indexing_maps = ")] {
        if let Some(value) = subject.decl.attr(name).and(subject.attr(name)) {
            spelled.push(name);
            if body.kind(op) != ELEMENTWISE || value != identity() {
                p.enclosed(lead, "", |p| p.attr(value));
            }
        }
    }
    p.attr_dict(subject, &spelled);
    print_operands(p, subject);
    print_arrow(p, op);
}

/// Gives a named op the region that its custom form leaves out.
fn imply_region(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let kind = kind_of(p.cx, draft);
    let formula = named(kind).expect("it is a named op").formula;
    let operands = operand_types(draft);
    let types: Vec<Type> = operands.iter().map(|&ty| element(cx, ty)).collect();
    let (inputs, found) = (
        formula.inputs(cx, &draft.attrs),
        draft.operands("inputs").types.len(),
    );
    let region = match types[..] {
        _ if kind == ELEMENTWISE && draft.attr(super::ElementwiseOp::KIND).is_none() => {
            Err("needs 'kind='".to_owned())
        }
        _ if (found, types.len()) != (inputs, inputs + 1) => {
            Err(format!("needs {inputs} input(s) and one output"))
        }
        [value, held] if kind == FILL && value != held && value == operands[0] => {
            p.fix_up_afterwards(upgrade::convert_filler);
            let converting =
                Formula::Convert.region(&mut p.body, &draft.attrs, &types, draft.offset);
            converting
                .map_err(|_| {
                    format!(
                        "cannot fill {} with {}",
                        cx.show_type(operands[1]),
                        cx.show_type(value)
                    )
                })
                .and_then(|_| formula.region(&mut p.body, &draft.attrs, &[held; 2], draft.offset))
        }
        _ => formula.region(&mut p.body, &draft.attrs, &types, draft.offset),
    };
    match region {
        Ok(region) => draft.set_region("region", region),
        Err(message) => {
            return p.error_at(draft.offset, format!("'{}' op {message}", draft.decl.name));
        }
    }
    Ok(())
}

/// The list that `reduce`, `transpose` and `broadcast` have after their operands.
fn list_name(kind: OpKind) -> Option<&'static str> {
    match kind {
        TRANSPOSE => Some("permutation"),
        REDUCE | BROADCAST => Some("dimensions"),
        _ => None,
    }
}

/// What the one op of a short `map` or `reduce` takes: the inputs' elements, after the running
/// value of a `reduce`.
fn payload_operands(kind: OpKind, args: &[Value]) -> Vec<Value> {
    let Some((last, inputs)) = args.split_last() else {
        return Vec::new();
    };
    (kind == REDUCE)
        .then_some(last)
        .into_iter()
        .chain(inputs)
        .copied()
        .collect()
}

/// `{ arith.addf } ins(...) outs(...) dimensions = [1] {...}`, or without the payload and with
/// `(%in: f32) { ... }` at the end. `transpose` and `broadcast` have neither. The results are not
/// spelled.
fn parse_map(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let kind = kind_of(p.cx, draft);
    let mut payload = None;
    let has_region = matches!(kind, MAP | REDUCE);
    if has_region && p.at_brace() {
        payload = Some(p.enclosed(b'{', b'}', parse_payload)?);
    }
    p.attr_dict(draft)?;
    parse_operands(p, draft)?;
    *draft.results("results") = draft
        .operands("outputs")
        .types
        .iter()
        .copied()
        .filter(|&ty| is_tensor(cx, ty))
        .collect();
    if let Some(name) = list_name(kind) {
        let mut dims = Vec::new();
        p.expect_word(name)?;
        p.expect(b'=')?;
        p.list(b'[', b']', |p| p.integer().map(|dim| dims.push(dim)))?;
        draft.set_attr(name, cx.dense_array_attr(Type::I64, dims));
    }
    p.attr_dict(draft)?;
    let region = match payload {
        _ if !has_region => return imply_region(p, draft),
        Some(payload) => payload_region(
            &mut p.body,
            kind,
            payload,
            &operand_types(draft),
            draft.offset,
        ),
        None => {
            let mut arguments = Vec::new();
            p.list(b'(', b')', |p| {
                let mut argument = p.argument()?;
                p.argument_location(&mut argument)
                    .map(|()| arguments.push(argument))
            })?;
            let region = p.region(&arguments)?;
            let types = operand_types(draft);
            // Up to MLIR 21, the block of a `map` had no argument for the output.
            if let (MAP, Some(entry), Some(&output)) = (kind, p.body.entry(region), types.last())
                && p.body.args(entry).len() + 1 == types.len()
            {
                p.body.add_arg(
                    entry,
                    element(cx, output),
                    Location {
                        offset: draft.offset,
                        attr: None,
                    },
                );
            }
            region
        }
    };
    draft.set_region("region", region);
    Ok(())
}

/// `arith.addf {fastmath = ...}`
fn parse_payload(p: &mut Parser<'_, '_>) -> Parsed<(OpKind, Attr)> {
    let cx = p.cx;
    let start = p.offset();
    let name = p.word()?;
    let is_foreign = name
        .split_once('.')
        .is_some_and(|(dialect, _)| !cx.knows_dialect(dialect));
    let is_plain = |kind| {
        cx.op_decl(kind)
            .is_some_and(|decl| !decl.stores_group_sizes)
    };
    if !is_foreign && !cx.find_op(name).is_some_and(is_plain) {
        return p.error_at(
            start,
            format!("'{name}' is not an op that can be applied to elements"),
        );
    }
    Ok((
        cx.op_kind(name),
        if p.at_brace() {
            p.dict()?
        } else {
            Attr::EMPTY_DICT
        },
    ))
}

fn payload_region(
    body: &mut Body<'_>,
    kind: OpKind,
    payload: (OpKind, Attr),
    operands: &[Type],
    offset: u32,
) -> Region {
    let cx = body.cx();
    let location = Location { offset, attr: None };
    let region = body.new_region();
    let block = body.new_block();
    body.append_block(region, block);
    let args: Vec<Value> = operands
        .iter()
        .map(|&ty| body.add_arg(block, element(cx, ty), location))
        .collect();
    let results: Vec<Type> = args.last().map(|&last| body.ty(last)).into_iter().collect();
    let mut builder = Builder {
        body,
        point: Point::End(block),
        location,
    };
    let op = builder
        .op(payload.0)
        .operands(&payload_operands(kind, &args))
        .build(&results);
    for attr in cx.as_entries(payload.1).unwrap_or_default() {
        builder.body.set_attr(op, attr.name, Some(attr.value));
    }
    let yielded = builder.body.results(op).to_vec();
    builder.op(YIELD).group(&yielded).build(&[]);
    region
}

/// The one op in the region of a `map` or `reduce`, if the short form says all about it.
fn payload_of(body: &Body<'_>, op: Op) -> Option<Op> {
    let block = block(body, op, 0);
    let last = terminator(body, op, 0);
    let payload = body
        .first_op(block)
        .filter(|&first| body.next_op(first) == Some(last))?;
    let is_plain = body
        .decl(payload)
        .is_some_and(|decl| !decl.stores_group_sizes)
        && body.regions(payload).is_empty()
        && body
            .attrs(payload)
            .iter()
            .all(|attr| attr.name != Name::PROPERTIES)
        && body.attrs(last).is_empty();
    let operands = payload_operands(body.kind(op), body.args(block));
    let is_applied = !operands.is_empty() && body.operands(payload) == operands;
    (is_plain
        && is_applied
        && body.results(payload).len() == 1
        && body.results(payload) == body.operands(last))
    .then_some(payload)
}

fn print_map(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let has_region = matches!(body.kind(op), MAP | REDUCE);
    let list = list_name(body.kind(op));
    let payload = if has_region {
        payload_of(body, op)
    } else {
        None
    };
    if let Some(payload) = payload {
        p.enclosed(" { ", " }", |p| {
            p.str(body.op_name(payload));
            p.entries(" ", body.attrs(payload), |_| true);
        });
    }
    print_operands(p, subject);
    if let Some(name) = list {
        p.enclosed(" ", " = ", |p| p.str(name));
        p.enclosed("[", "] ", |p| {
            p.commas(numbers(body, op, name), Printer::int)
        });
    }
    p.attr_dict(subject, list.as_slice());
    if has_region && payload.is_none() {
        p.indented(|p| {
            p.newline();
            p.enclosed("(", ") ", |p| {
                p.commas(body.args(block(body, op, 0)), |p, &argument| {
                    p.argument(argument);
                    p.argument_location(argument);
                });
            });
            p.region(
                body.regions(op)[0],
                RegionStyle {
                    entry_arguments: false,
                    terminator: true,
                },
            );
        });
    }
}
