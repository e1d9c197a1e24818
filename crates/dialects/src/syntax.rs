//! Syntax that several dialects share, and the pieces that hooks are made of.
//!
//! | Hook | Spells |
//! |---|---|
//! | `MixedList($values, $numbers)` | `[%i, 4]`: see [`crate::mixed`] |
//! | `MixedTuple($values, $numbers)` | `(%i, 4)` |
//! | `Arrow($results)` | Nothing, ` -> i32` or ` -> (i32, f32)` |
//! | `ArrowTuple($results)` | The same, with parentheses even around one type |
//! | `Keyword($attr)` | `close`, the case of an enum that an attribute wraps; nothing if that is absent |

use std::iter::zip;

use inreg_ir::decl::{AttrConstraint, AttrDecl, Decl, Enum};
use inreg_ir::{Attr, AttrKind, Context, DYNAMIC, Op, Region, Schema, Type, Value};
use inreg_mlir::{
    Argument, Directive, Draft, Parsed, Parser, Printer, RegionStyle, Subject, Syntax, Use,
};
use smallvec::SmallVec;

use crate::mixed::Mixed;
use crate::rules::terminator;

pub(crate) fn register(cx: &mut Context) {
    let syntax = Syntax::of(cx);
    let list = Directive {
        parse: |p, draft, names| parse_mixed(p, draft, *b"[]", &names[0], &names[1]).map(drop),
        print: |p, subject, names| print_mixed(p, subject.op(), *b"[]", &names[0], &names[1]),
    };
    let tuple = Directive {
        parse: |p, draft, names| parse_mixed(p, draft, *b"()", &names[0], &names[1]).map(drop),
        print: |p, subject, names| print_mixed(p, subject.op(), *b"()", &names[0], &names[1]),
    };
    let arrow = Directive {
        parse: |p, draft, names| parse_arrow(p, draft.results(&names[0])),
        print: |p, subject, _| print_arrow(p, subject.op()),
    };
    let arrow_tuple = Directive {
        print: |p, subject, _| print_arrow_tuple(p, subject.op()),
        ..arrow
    };
    let keyword = Directive {
        parse: |p, draft, names| match parse_keyword(p, draft, &names[0]) {
            false if !declared_attr(draft.decl, &names[0]).optional || p.peek() != b'%' => {
                expect_keyword(p, draft, &names[0])
            }
            _ => Ok(()),
        },
        print: |p, subject, names| {
            subject
                .attr(&names[0])
                .into_iter()
                .for_each(|attr| print_keyword(p, attr))
        },
    };
    syntax.directives.extend([
        ("Keyword", keyword),
        ("MixedList", list),
        ("MixedTuple", tuple),
        ("Arrow", arrow),
        ("ArrowTuple", arrow_tuple),
    ]);
}

/// A [`Directive`] from two functions that need none of the names in its parentheses.
macro_rules! directive {
    ($parse:expr, $print:expr) => {
        inreg_mlir::Directive {
            parse: |p, draft, _| $parse(p, draft),
            print: |p, subject, _| $print(p, subject),
        }
    };
}
pub(crate) use directive;

/// Reads values and numbers into the operand `group` and the attribute `attr`, and counts them.
pub(crate) fn parse_mixed(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    [open, close]: [u8; 2],
    group: &str,
    attr: &str,
) -> Parsed<usize> {
    let uses = &mut draft.operands(group).uses;
    let mut numbers = SmallVec::<[i64; 8]>::new();
    p.list(open, close, |p| {
        let is_value = p.peek() == b'%';
        numbers.push(if is_value { DYNAMIC } else { p.integer()? });
        if is_value {
            p.value().map(|value| uses.push(value))
        } else {
            Ok(())
        }
    })?;
    draft.set_attr(
        attr,
        p.cx.dense_array_attr(Type::I64, numbers.iter().copied()),
    );
    Ok(numbers.len())
}

pub(crate) fn print_mixed(
    p: &mut Printer<'_>,
    op: Op,
    [open, close]: [u8; 2],
    group: &str,
    attr: &str,
) {
    p.byte(open);
    p.commas(Mixed::list(p.body, op, group, attr), |p, item| match item {
        Mixed::Static(number) => p.int(number),
        Mixed::Dynamic(value) => p.value(value),
    });
    p.byte(close);
}

/// Reads any number of values between two brackets, and counts them.
pub(crate) fn parse_values(
    p: &mut Parser<'_, '_>,
    [open, close]: [u8; 2],
    uses: &mut Vec<Use>,
) -> Parsed<usize> {
    let before = uses.len();
    p.enclosed(open, close, |p| p.values(uses))
        .map(|()| uses.len() - before)
}

pub(crate) fn print_values(p: &mut Printer<'_>, [open, close]: [u8; 2], values: &[Value]) {
    p.byte(open);
    p.values(values);
    p.byte(close);
}

/// Reads `-> types`, if that is next.
pub(crate) fn parse_arrow(p: &mut Parser<'_, '_>, types: &mut Vec<Type>) -> Parsed<()> {
    if p.eat_str("->") {
        p.result_types(types)
    } else {
        Ok(())
    }
}

/// Prints ` -> types` if the op has results.
pub(crate) fn print_arrow(p: &mut Printer<'_>, op: Op) {
    let results = p.body.types(p.body.results(op));
    if results.len() > 0 {
        p.str(" -> ");
        p.result_types(results);
    }
}

/// Prints ` -> (types)` if the op has results.
pub(crate) fn print_arrow_tuple(p: &mut Printer<'_>, op: Op) {
    let results = p.body.types(p.body.results(op));
    if results.len() > 0 {
        p.enclosed(" -> (", ")", |p| p.types(results));
    }
}

/// Reads `(%i, %j)` as induction variables.
pub(crate) fn parse_inductions(p: &mut Parser<'_, '_>) -> Parsed<Vec<Argument>> {
    let mut arguments = Vec::new();
    p.list(b'(', b')', |p| {
        p.value_name()
            .map(|name| arguments.push(Argument::new(name, Type::INDEX)))
    })?;
    Ok(arguments)
}

/// Reads `(%argument = %initial, ...)` into the operand `group`, and returns the arguments' names.
pub(crate) fn parse_assignments(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    group: &str,
) -> Parsed<Vec<Use>> {
    let uses = &mut draft.operands(group).uses;
    let mut names = Vec::new();
    p.list(b'(', b')', |p| {
        names.push(p.value_name()?);
        p.expect(b'=')?;
        p.value().map(|value| uses.push(value))
    })?;
    Ok(names)
}

/// Prints `lead(%argument = %initial, ...)` if there are any.
pub(crate) fn print_assignments(
    p: &mut Printer<'_>,
    lead: &str,
    arguments: &[Value],
    initial: &[Value],
) {
    if !initial.is_empty() {
        p.str(lead);
        p.byte(b'(');
        p.commas(zip(arguments, initial), |p, (&argument, &initial)| {
            p.value(argument);
            p.str(" = ");
            p.value(initial);
        });
        p.byte(b')');
    }
}

/// Reads `keyword(%argument = %initial, ...) -> types`, if that is next: the values that a loop
/// carries. They start as the operand `group`, end as the `results`, and are added to `arguments`.
pub(crate) fn parse_carried(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    keyword: &str,
    group: &str,
    arguments: &mut Vec<Argument>,
) -> Parsed<()> {
    if !p.eat_word(keyword) {
        return Ok(());
    }
    let names = parse_assignments(p, draft, group)?;
    let start = p.offset();
    let types = draft.results("results");
    parse_arrow(p, types)?;
    if names.len() != types.len() {
        return p.error_at(
            start,
            format!(
                "{} value(s) are carried, but {} type(s) given",
                names.len(),
                types.len()
            ),
        );
    }
    arguments.extend(zip(names, types).map(|(name, ty)| Argument::new(name, *ty)));
    Ok(())
}

/// Reads the region of a loop, which takes `arguments`, and the attributes after it.
pub(crate) fn parse_loop_body(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    arguments: &[Argument],
) -> Parsed<()> {
    draft.set_region("region", p.region(arguments)?);
    p.attr_dict(draft)
}

/// Prints the region of a loop, with its terminator if that says anything, and the attributes but
/// for `spelled`.
pub(crate) fn print_loop_body(p: &mut Printer<'_>, subject: Subject<'_>, spelled: &[&str]) {
    let body = p.body;
    let op = subject.op();
    let last = terminator(body, op, 0);
    let says_something = !body.results(op).is_empty()
        || !body.attrs(last).is_empty()
        || body.walk(last).nth(1).is_some();
    p.byte(b' ');
    p.region(
        body.regions(op)[0],
        RegionStyle {
            entry_arguments: false,
            terminator: says_something,
        },
    );
    p.attr_dict(subject, spelled);
}

/// Reads one of two words, and says whether it is the first.
pub(crate) fn parse_choice(p: &mut Parser<'_, '_>, [yes, no]: [&str; 2]) -> Parsed<bool> {
    match () {
        () if p.eat_word(yes) => Ok(true),
        () if p.eat_word(no) => Ok(false),
        () => p.expected(&format!("'{yes}' or '{no}'")),
    }
}

fn declared_attr<'a>(decl: &'a Decl, name: &str) -> &'a AttrDecl {
    decl.attr(name)
        .unwrap_or_else(|| panic!("{} declares no attribute '{name}'", decl.name))
}

/// The enum in the one field of an attribute.
pub(crate) fn wrapped_enum(cx: &Context, wrapper: Schema) -> &Enum {
    let field = &cx.schema(wrapper).attrs[0];
    field
        .constraint
        .rule
        .as_enum()
        .expect("the attribute wraps an enum")
}

/// The number of the case in an attribute that wraps an enum, or 0 if it is absent.
pub(crate) fn wrapped_number(cx: &Context, attr: Option<Attr>) -> i64 {
    attr.and_then(|attr| cx.as_int(cx.field(attr, "value")?))
        .unwrap_or(0)
}

pub(crate) fn wrap_case(cx: &Context, wrapper: Schema, number: i64) -> Attr {
    let case = cx.int_attr(wrapped_enum(cx, wrapper).ty, number);
    cx.dialect_attr(wrapper, &[(&cx.schema(wrapper).attrs[0].name, case)])
}

/// Reads a case of the enum that `wrapper` wraps.
pub(crate) fn parse_case(p: &mut Parser<'_, '_>, wrapper: Schema) -> Parsed<Attr> {
    Ok(wrap_case(
        p.cx,
        wrapper,
        p.enum_case(wrapped_enum(p.cx, wrapper))?,
    ))
}

fn wrapper_of(decl: &Decl, attr: &str) -> Schema {
    let AttrConstraint::Dialect(wrapper) = declared_attr(decl, attr).constraint.rule else {
        panic!("'{attr}' of {} wraps an enum", decl.name)
    };
    wrapper
}

/// Reads the attribute `attr`, which wraps an enum, as just its case.
pub(crate) fn expect_keyword(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    attr: &str,
) -> Parsed<()> {
    parse_case(p, wrapper_of(draft.decl, attr)).map(|value| draft.set_attr(attr, value))
}

/// Likewise if a case is next. Returns whether one was.
pub(crate) fn parse_keyword(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>, attr: &str) -> bool {
    let is_next = wrapped_enum(p.cx, wrapper_of(draft.decl, attr))
        .value(p.peek_word())
        .is_some();
    is_next && expect_keyword(p, draft, attr).is_ok()
}

pub(crate) fn print_keyword(p: &mut Printer<'_>, attr: Attr) {
    if let AttrKind::Dialect {
        schema,
        fields: [case],
    } = p.cx.attr(attr)
    {
        let cases = wrapped_enum(p.cx, schema);
        p.enum_case(cases, cases.value_of(p.cx, case.value));
    }
}

/// Reads `%value : type` into the operand `group`.
pub(crate) fn parse_typed_value(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    group: &str,
) -> Parsed<()> {
    let value = p.value()?;
    p.expect(b':')?;
    p.ty().map(|ty| draft.add_operand(group, value, ty))
}

pub(crate) fn print_typed_value(p: &mut Printer<'_>, value: Value) {
    p.value(value);
    p.str(" : ");
    p.ty(p.body.ty(value));
}

/// Prints a space and a region whose arguments the op's own syntax has declared.
pub(crate) fn print_region_after_arguments(p: &mut Printer<'_>, region: Region) {
    p.byte(b' ');
    p.region(
        region,
        RegionStyle {
            entry_arguments: false,
            terminator: true,
        },
    );
}

/// Reads `4x?x`.
pub(crate) fn parse_dimensions(p: &mut Parser<'_, '_>) -> Parsed<Vec<i64>> {
    let mut shape = Vec::new();
    while matches!(p.peek(), b'0'..=b'9' | b'?') {
        shape.push(if p.eat(b'?') { DYNAMIC } else { p.size()? });
        p.expect(b'x')?;
    }
    Ok(shape)
}

pub(crate) fn print_dimensions(p: &mut Printer<'_>, shape: Attr) {
    for size in p.cx.as_ints(shape).into_iter().flatten() {
        p.size(size);
        p.byte(b'x');
    }
}
