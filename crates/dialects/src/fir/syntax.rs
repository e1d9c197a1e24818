//! The syntax of FIR's ops, other than loops and branches, that formats cannot say.

use inreg_ir::decl::{Enum, OpVerifier};
use inreg_ir::{Attr, AttrKind, Body, Check, Context, Op, Type, TypeKind, Verdict, ensure};
use inreg_mlir::{Directive, Draft, Parsed, Parser, Printer, Subject, Syntax};

use super::paths::{OPERAND_INDEX, Step, steps};
use super::type_syntax::{component, components, innermost};
use super::{CallOp, CoordinateOfOp, FieldIndexOp, GlobalOp, InsertOnRangeOp, attrs};
use crate::arith;
use crate::rules::expect_count;
use crate::signature::{self, Inputs, Signature, expect_dictionaries};
use crate::syntax::{directive, parse_values, print_values};

// `fir.cmpc` and `fir.string_lit` do not declare these attributes.
const PREDICATE: &str = "predicate";
const STRING: &str = "value";
const WIDE_STRING: &str = "xlist";
const SIZE: &str = "size";

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("fir.call", call),
    ("fir.comparison", comparison),
    ("fir.coordinate_of", coordinate),
    ("fir.insert_on_range", range),
    ("fir.string", string),
];

pub(super) fn register(syntax: &mut Syntax) {
    let name = |print| Directive {
        parse: |p, draft, names| {
            p.word_or_string()
                .map(|name| draft.set_attr(&names[0], name.attr()))
        },
        print,
    };
    syntax.directives.extend([
        ("fir.call", directive!(parse_call, print_call)),
        (
            "fir.comparison",
            directive!(parse_comparison, print_comparison),
        ),
        (
            "fir.coordinate_of",
            directive!(parse_coordinate, print_coordinate),
        ),
        (
            "fir.extent_values",
            directive!(parse_extent_values, print_extent_values),
        ),
        ("fir.field_index", name(print_field_name)),
        ("fir.global", directive!(parse_global, print_global)),
        ("fir.insert_on_range", directive!(parse_range, print_range)),
        (
            "fir.limits",
            Directive {
                parse: |p, draft, _| p.attr_dict(draft),
                print: print_limits,
            },
        ),
        (
            "fir.name",
            name(|p, subject, names| p.commas(subject.attr(&names[0]), Printer::attr)),
        ),
        ("fir.string", directive!(parse_string, print_string)),
    ]);
}

fn print_field_name(p: &mut Printer<'_>, subject: Subject<'_>, _: &[String]) {
    p.word_or_string(
        subject
            .attr(FieldIndexOp::FIELD_ID)
            .and_then(|name| p.cx.as_string(name))
            .unwrap_or_default(),
    );
}

/// `{max_size = 100 : ui64}`, with those of the named attributes that are present.
fn print_limits(p: &mut Printer<'_>, subject: Subject<'_>, names: &[String]) {
    let cx = p.cx;
    p.entries("", subject.attrs, |key| {
        names.iter().any(|name| name.as_bytes() == cx.bytes(key))
    });
}

/// `, %a, %b`: the extents that the type of an allocation leaves open. Any integer may be one, but
/// the custom form has only `index`.
fn parse_extent_values(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    while p.eat(b',') {
        draft.add_operand("shape", p.value()?, Type::INDEX);
    }
    Ok(())
}

fn print_extent_values(p: &mut Printer<'_>, subject: Subject<'_>) {
    for &extent in p.body.operand_group(subject.op(), "shape") {
        p.str(", ");
        p.value(extent);
    }
}

/// `@f(%a) proc_attrs<pure> fastmath<contract> {attrs} : (i32) -> ()`, or the same with `%f`.
fn parse_call(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let is_indirect = p.peek() == b'%';
    if is_indirect {
        draft.operands("args").uses.push(p.value()?);
    } else {
        draft.set_attr(CallOp::CALLEE, p.symbol()?);
    }
    parse_values(p, *b"()", &mut draft.operands("args").uses)?;
    if p.eat_word("proc_attrs") {
        draft.set_attr(CallOp::PROCEDURE_ATTRS, p.attr_body(attrs::PROC_ATTRS)?);
    }
    if p.eat_word("fastmath") {
        draft.set_attr(CallOp::FASTMATH, p.attr_body(arith::attrs::FASTMATH)?);
    }
    p.attr_dict(draft)?;
    p.expect(b':')?;
    let Signature {
        inputs, results, ..
    } = &Signature::parse(p, draft, Inputs::Fixed)?;
    let callee = is_indirect.then(|| p.cx.intern_type(TypeKind::Function { inputs, results }));
    draft
        .operands("args")
        .types
        .extend(callee.iter().chain(inputs));
    draft.results("results").extend(results);
    Ok(())
}

/// The operands of a call but for the callee.
fn call_arguments<'a>(body: &'a Body<'_>, op: Op) -> Option<&'a [inreg_ir::Value]> {
    body.operands(op)
        .get(usize::from(CallOp::new(body, op).callee().is_none())..)
}

fn print_call(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let call = CallOp::new(body, op);
    let arguments = call_arguments(body, op).expect("the rule has found the callee");
    p.byte(b' ');
    match call.callee() {
        Some(callee) => p.attr(callee),
        None => p.value(call.args()[0]),
    }
    print_values(p, *b"()", arguments);
    for (keyword, attr) in [
        (" proc_attrs", CallOp::PROCEDURE_ATTRS),
        (" fastmath", CallOp::FASTMATH),
    ] {
        if let Some(flags) = subject.attr(attr) {
            p.str(keyword);
            p.attr_body(flags);
        }
    }
    p.attr_dict(
        subject,
        &[
            CallOp::CALLEE,
            CallOp::PROCEDURE_ATTRS,
            CallOp::FASTMATH,
            CallOp::ARG_ATTRS,
            CallOp::RES_ATTRS,
        ],
    );
    p.str(" : ");
    let [inputs, results] =
        [arguments, call.results()].map(|values| Vec::from_iter(body.types(values)));
    signature::print(p, subject, &inputs, Inputs::Fixed, &results);
    p.str(if results.is_empty() { " -> ()" } else { "" });
}

fn call(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let arguments = call_arguments(body, op).ok_or("needs a callee")?;
    expect_dictionaries(body, op, CallOp::ARG_ATTRS, arguments.len())?;
    expect_dictionaries(body, op, CallOp::RES_ATTRS, body.results(op).len())
}

fn predicates(cx: &Context) -> &Enum {
    let predicate = cx
        .op_decl(arith::CMPF)
        .and_then(|decl| decl.attr(arith::CmpfOp::PREDICATE));
    predicate
        .and_then(|attr| attr.constraint.rule.as_enum())
        .expect("arith.cmpf has a predicate")
}

/// `"oeq", %a, %b {attrs}`
fn parse_comparison(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let predicate = p.enum_case(predicates(p.cx))?;
    draft.set_attr(PREDICATE, p.cx.int_attr(Type::I64, predicate));
    for group in ["lhs", "rhs"] {
        p.expect(b',')?;
        draft.operands(group).uses.push(p.value()?);
    }
    p.attr_dict(draft)
}

fn predicate_name<'cx>(body: &Body<'cx>, op: Op) -> Option<&'cx str> {
    predicates(body.cx()).name(body.int_attr(op, PREDICATE)?)
}

fn print_comparison(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.string(
        predicate_name(p.body, subject.op())
            .expect("the rule has found it")
            .as_bytes(),
    );
    p.str(", ");
    p.values(p.body.operands(subject.op()));
    p.attr_dict(subject, &[PREDICATE]);
}

fn comparison(check: &Check<'_>, op: Op) -> Verdict {
    ensure!(
        predicate_name(check.body, op).is_some(),
        "needs a '{PREDICATE}' of 'arith.cmpf'"
    );
    Ok(())
}

/// `%base, name, %index {attrs} : (types) -> type`
fn parse_coordinate(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let base = p.value()?;
    let mut names = Vec::new();
    while p.eat(b',') {
        names.push(match p.peek() {
            b'%' => p
                .value()
                .map(|index| draft.operands("coor").uses.push(index))
                .map(|()| None)?,
            _ => Some((p.offset(), p.word()?)),
        });
    }
    p.attr_dict(draft)?;
    p.expect(b':')?;
    let start = p.offset();
    let ty = p.function_type()?;
    let Some((&[base_type, ref index_types @ ..], &[result])) = cx.signature(ty) else {
        return p.error_at(
            start,
            "expected the types of a base and its indices, and of one result",
        );
    };
    draft.add_operand("ref", base, base_type);
    draft.operands("coor").types.extend(index_types);
    draft.results("result").push(result);
    draft.set_attr(CoordinateOfOp::BASE_TYPE, cx.type_attr(base_type));
    if names.iter().all(Option::is_none) {
        return Ok(());
    }
    let mut record = base_type;
    let index = |name: Option<(u32, &str)>| {
        let Some((offset, name)) = name else {
            return Ok(OPERAND_INDEX);
        };
        let Some((index, ty)) = component(cx, innermost(cx, record), cx.name(name)) else {
            return p.error_at(
                offset,
                format!(
                    "{} has no component '{name}'",
                    cx.show_type(innermost(cx, record))
                ),
            );
        };
        record = ty;
        Ok(index)
    };
    let indices: Vec<i64> = names.into_iter().map(index).collect::<Parsed<_>>()?;
    draft.set_attr(
        CoordinateOfOp::FIELD_INDICES,
        cx.dense_array_attr(Type::I32, indices),
    );
    Ok(())
}

/// The name of the component at an index of the record inside `ty`, which becomes the component's.
fn step_into(cx: &Context, ty: &mut Type, index: i64) -> Option<inreg_ir::Name> {
    let (name, component) = components(cx, innermost(cx, *ty))?.nth(index.try_into().ok()?)?;
    *ty = component;
    Some(name)
}

fn print_coordinate(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let coordinate = CoordinateOfOp::new(body, op);
    let mut ty = body.ty(coordinate.ref_());
    p.byte(b' ');
    p.value(coordinate.ref_());
    for step in steps(coordinate) {
        p.str(", ");
        match step {
            Step::Operand(index) => p.value(index),
            Step::Component(index) => p.word_or_string(
                p.cx.bytes(step_into(p.cx, &mut ty, index).expect("the rule has found it")),
            ),
        }
    }
    p.attr_dict(
        subject,
        &[CoordinateOfOp::BASE_TYPE, CoordinateOfOp::FIELD_INDICES],
    );
    p.str(" : ");
    p.function_type(body.types(body.operands(op)), body.types(body.results(op)));
}

fn coordinate(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let coordinate = CoordinateOfOp::new(body, op);
    let Some(indices) = coordinate.field_indices() else {
        return Ok(());
    };
    let mut ty = body.ty(coordinate.ref_());
    for &index in indices.iter().filter(|&&index| index != OPERAND_INDEX) {
        ensure!(
            step_into(cx, &mut ty, index).is_some(),
            "finds no component {index} in {}",
            cx.show_type(ty)
        );
    }
    expect_count(
        "index operand(s)",
        indices
            .iter()
            .filter(|&&index| index == OPERAND_INDEX)
            .count(),
        coordinate.coor().len(),
    )
}

/// `internal @name(value) {attrs} constant target : type { ... }`
fn parse_global(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    if p.peek() != b'@' {
        draft.set_attr(GlobalOp::LINK_NAME, cx.name(p.word()?).attr());
    }
    let name = p.symbol_name()?;
    draft.set_attr(GlobalOp::SYM_NAME, name.attr());
    draft.set_attr(GlobalOp::SYMREF, cx.symbol_attr(name));
    if p.peek() == b'(' {
        draft.set_attr(GlobalOp::INIT_VAL, p.enclosed(b'(', b')', Parser::attr)?);
    }
    p.attr_dict(draft)?;
    for flag in [GlobalOp::CONSTANT, GlobalOp::TARGET] {
        if p.eat_word(flag) {
            draft.set_attr(flag, Attr::UNIT);
        }
    }
    p.expect(b':')?;
    draft.set_attr(GlobalOp::TYPE, cx.type_attr(p.ty()?));
    if p.at_brace() {
        draft.set_region("region", p.region(&[])?);
    }
    Ok(())
}

fn print_global(p: &mut Printer<'_>, subject: Subject<'_>) {
    let global = GlobalOp::new(p.body, subject.op());
    if let Some(linkage) = global.link_name() {
        p.byte(b' ');
        p.word_or_string(p.cx.bytes(linkage));
    }
    p.byte(b' ');
    p.symbol_name(global.sym_name());
    if let Some(value) = global.init_val() {
        p.enclosed("(", ")", |p| p.attr(value));
    }
    let spelled = [
        GlobalOp::LINK_NAME,
        GlobalOp::SYM_NAME,
        GlobalOp::SYMREF,
        GlobalOp::INIT_VAL,
        GlobalOp::CONSTANT,
        GlobalOp::TARGET,
        GlobalOp::TYPE,
    ];
    p.attr_dict(subject, &spelled);
    p.str(if global.constant() { " constant" } else { "" });
    p.str(if global.target() { " target : " } else { " : " });
    p.ty(global.ty());
    signature::print_body(p, subject);
}

/// `from (0, 0) to (3, 1)`. The attribute has the two bounds of each dimension side by side.
fn parse_range(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let start = p.offset();
    let mut corners = [Vec::new(), Vec::new()];
    for (keyword, corner) in ["from", "to"].into_iter().zip(&mut corners) {
        p.expect_word(keyword)?;
        p.list(b'(', b')', |p| {
            p.integer::<i64>().map(|bound| corner.push(bound))
        })?;
    }
    let [lower, upper] = corners;
    if lower.len() != upper.len() {
        return p.error_at(start, "a range needs two bounds in each dimension");
    }
    let ty = cx.intern_type(TypeKind::Tensor {
        shape: &[2 * lower.len() as i64],
        element: Type::INDEX,
        encoding: None,
    });
    let bytes: Vec<u8> = lower
        .into_iter()
        .zip(upper)
        .flat_map(<[i64; 2]>::from)
        .flat_map(i64::to_le_bytes)
        .collect();
    draft.set_attr(InsertOnRangeOp::COOR, cx.dense_attr(ty, &bytes));
    Ok(())
}

/// The lower and upper bound of each dimension in turn.
fn range_bounds(body: &Body<'_>, op: Op) -> Option<Vec<i64>> {
    /// Twice the highest rank in Fortran, and then some. A splat could claim any number.
    const MOST_BOUNDS: u64 = 128;
    let cx = body.cx();
    let AttrKind::Dense { ty, data, .. } = cx.attr(InsertOnRangeOp::new(body, op).coor()) else {
        return None;
    };
    let count = cx
        .ty(ty)
        .element_count()
        .filter(|count| count.is_multiple_of(2) && *count <= MOST_BOUNDS)?;
    let numbers = data
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| i64::from_le_bytes(bytes));
    (cx.ty(ty).element() == Some(Type::INDEX))
        .then(|| numbers.cycle().take(count as usize).collect())
}

fn print_range(p: &mut Printer<'_>, subject: Subject<'_>) {
    let bounds = range_bounds(p.body, subject.op()).expect("the rule has read them");
    for (first, lead) in ["from (", " to ("].into_iter().enumerate() {
        p.enclosed(lead, ")", |p| {
            p.commas(bounds.iter().copied().skip(first).step_by(2), Printer::int)
        });
    }
}

fn range(check: &Check<'_>, op: Op) -> Verdict {
    ensure!(
        range_bounds(check.body, op).is_some(),
        "needs two indices for each dimension in 'coor'"
    );
    Ok(())
}

/// `"text"(4)`, or `[1, 2](2)` for wide characters.
fn parse_string(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let value = p.attr()?;
    draft.set_attr(
        if p.cx.as_name(value).is_some() {
            STRING
        } else {
            WIDE_STRING
        },
        value,
    );
    draft.set_attr(SIZE, p.enclosed(b'(', b')', Parser::attr)?);
    p.attr_dict(draft)
}

fn string_parts(body: &Body<'_>, op: Op) -> Option<(Attr, i64)> {
    body.attr(op, STRING)
        .or_else(|| body.attr(op, WIDE_STRING))
        .zip(body.int_attr(op, SIZE))
}

fn print_string(p: &mut Printer<'_>, subject: Subject<'_>) {
    let (value, size) = string_parts(p.body, subject.op()).expect("the rule has found them");
    p.attr(value);
    p.enclosed("(", ")", |p| p.int(size));
    p.attr_dict(subject, &[STRING, WIDE_STRING, SIZE]);
}

fn string(check: &Check<'_>, op: Op) -> Verdict {
    ensure!(
        string_parts(check.body, op).is_some(),
        "needs a '{STRING}' or an '{WIDE_STRING}', and a '{SIZE}'"
    );
    Ok(())
}
