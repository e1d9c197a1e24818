//! Syntax that several dialects share, and the pieces that hooks are made of.
//!
//! | Hook | Spells |
//! |---|---|
//! | `MixedList($values, $numbers)` | `[%i, 4]`: see [`crate::mixed`] |
//! | `MixedTuple($values, $numbers)` | `(%i, 4)` |
//! | `Arrow($results)` | Nothing, ` -> i32` or ` -> (i32, f32)` |
//! | `ArrowTuple($results)` | The same, with parentheses even around one type |

use std::iter::zip;

use inreg_ir::{Context, DYNAMIC, Op, Type, Value};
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
    syntax.directives.extend([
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
