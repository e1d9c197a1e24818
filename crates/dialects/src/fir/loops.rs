//! `fir.do_loop`, `fir.iterate_while` and `fir.do_concurrent.loop`.
//!
//! With `finalValue`, the first two yield the next value of their variable before anything else,
//! and have its last value as their first result.

use std::iter::zip;

use inreg_ir::decl::OpVerifier;
use inreg_ir::{Attr, Body, Check, Op, Type, Value, Verdict};
use inreg_mlir::{Argument, Draft, Parsed, Parser, Printer, RegionStyle, Subject, Syntax};

use super::{DoConcurrentLoopOp, DoLoopOp, IterateWhileOp};
use crate::rules::{block, expect_arguments, expect_count, expect_types, terminator};
use crate::syntax::{
    directive, parse_arrow, parse_assignments, parse_inductions, parse_typed_value, parse_values,
    print_assignments, print_region_after_arguments, print_typed_value, print_values,
};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("fir.do_loop", do_loop),
    ("fir.iterate_while", iterate_while),
    ("fir.do_concurrent.loop", concurrent_loop),
];

pub(super) fn register(syntax: &mut Syntax) {
    syntax.directives.extend([
        ("fir.do_loop", directive!(parse_do_loop, print_do_loop)),
        (
            "fir.iterate_while",
            directive!(parse_iterate_while, print_iterate_while),
        ),
        (
            "fir.do_concurrent.loop",
            directive!(parse_concurrent_loop, print_concurrent_loop),
        ),
    ]);
}

/// Reads `%i = %a to %b step %c`, and returns the variable.
fn parse_bounds(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<Argument> {
    let variable = Argument::new(p.value_name()?, Type::INDEX);
    p.expect(b'=')?;
    draft.operands("lowerBound").uses.push(p.value()?);
    for (keyword, group) in [("to", "upperBound"), ("step", "step")] {
        p.expect_word(keyword)?;
        draft.operands(group).uses.push(p.value()?);
    }
    Ok(variable)
}

fn print_bounds(p: &mut Printer<'_>, variable: Value, bounds: [Value; 3]) {
    p.value(variable);
    for (lead, bound) in zip([" = ", " to ", " step "], bounds) {
        p.str(lead);
        p.value(bound);
    }
}

/// Reads `iter_args(%a = %b) -> (types) attributes {...} { ... }`. `arguments` has the loop's
/// variable, and the flag of an `iterate_while`, whose type is spelled only after a final value.
fn parse_carried_and_body(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    mut arguments: Vec<Argument>,
) -> Parsed<()> {
    let names = if p.eat_word("iter_args") {
        parse_assignments(p, draft, "initArgs")?
    } else {
        Vec::new()
    };
    let start = p.offset();
    let mut types = Vec::new();
    parse_arrow(p, &mut types)?;
    if types.len() == arguments.len() + names.len() {
        draft.set_attr(DoLoopOp::FINAL_VALUE, Attr::UNIT);
    } else if types.len() == names.len() {
        types.splice(..0, arguments[1..].iter().map(|flag| flag.ty));
    } else {
        return p.error_at(
            start,
            format!(
                "{} value(s) are carried, but {} type(s) given",
                names.len(),
                types.len()
            ),
        );
    }
    let carried = &types[types.len() - names.len()..];
    arguments.extend(zip(names, carried).map(|(name, &ty)| Argument::new(name, ty)));
    draft.operands("initArgs").types.extend(carried);
    draft.results("results").extend(&types);
    p.attr_dict_with_keyword(draft)?;
    p.region(&arguments)
        .map(|region| draft.set_region("region", region))
}

/// `%i = %a to %b step %c unordered reduce(#fir.reduce_attr<add> -> %sum : type) iter_args(...)
/// ...`
fn parse_do_loop(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let variable = parse_bounds(p, draft)?;
    if p.eat_word("unordered") {
        draft.set_attr(DoLoopOp::UNORDERED, Attr::UNIT);
    }
    if p.eat_word("reduce") {
        let mut kinds = Vec::new();
        p.list(b'(', b')', |p| {
            kinds.push(p.attr()?);
            p.expect_str("->")?;
            parse_typed_value(p, draft, "reduceOperands")
        })?;
        draft.set_attr(DoLoopOp::REDUCE_ATTRS, p.cx.array_attr(&kinds));
    }
    parse_carried_and_body(p, draft, vec![variable])
}

fn print_do_loop(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let view = DoLoopOp::new(body, op);
    let arguments = body.args(block(body, op, 0));
    p.byte(b' ');
    print_bounds(
        p,
        arguments[0],
        [view.lower_bound(), view.upper_bound(), view.step()],
    );
    p.str(if view.unordered() { " unordered" } else { "" });
    if !view.reduce_operands().is_empty() {
        p.str(" reduce(");
        p.commas(
            zip(
                view.reduce_attrs().unwrap_or_default(),
                view.reduce_operands(),
            ),
            |p, (&kind, &value)| {
                p.attr(kind);
                p.str(" -> ");
                print_typed_value(p, value);
            },
        );
        p.byte(b')');
    }
    print_assignments(p, " iter_args", &arguments[1..], view.init_args());
    if !view.init_args().is_empty() {
        p.enclosed(" -> (", ")", |p| p.types(body.types(view.results())));
    } else if view.final_value() {
        p.str(" -> index");
    }
    p.attr_dict_with_keyword(
        subject,
        &[
            DoLoopOp::UNORDERED,
            DoLoopOp::FINAL_VALUE,
            DoLoopOp::REDUCE_ATTRS,
        ],
    );
    let says_something = !view.results().is_empty()
        || !view.reduce_operands().is_empty()
        || !body.attrs(terminator(body, op, 0)).is_empty();
    p.byte(b' ');
    p.region(
        view.region(),
        RegionStyle {
            entry_arguments: false,
            terminator: says_something,
        },
    );
}

/// `(%i = %a to %b step %c) and (%go_on = %first) iter_args(...) ...`
fn parse_iterate_while(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let variable = p.enclosed(b'(', b')', |p| parse_bounds(p, draft))?;
    p.expect_word("and")?;
    p.expect(b'(')?;
    let flag = Argument::new(p.value_name()?, Type::I1);
    draft
        .operands("iterateIn")
        .uses
        .push(p.enclosed(b'=', b')', Parser::value)?);
    parse_carried_and_body(p, draft, vec![variable, flag])
}

fn print_iterate_while(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let view = IterateWhileOp::new(body, subject.op());
    let arguments = body.args(block(body, subject.op(), 0));
    p.enclosed(" (", ")", |p| {
        print_bounds(
            p,
            arguments[0],
            [view.lower_bound(), view.upper_bound(), view.step()],
        )
    });
    print_assignments(p, " and ", &arguments[1..], &[view.iterate_in()]);
    print_assignments(p, " iter_args", &arguments[2..], view.init_args());
    let spelled = &view.results()[usize::from(!view.final_value())..];
    if !spelled.is_empty() {
        p.enclosed(" -> (", ")", |p| p.types(body.types(spelled)));
    }
    p.attr_dict_with_keyword(subject, &[IterateWhileOp::FINAL_VALUE]);
    print_region_after_arguments(p, view.region());
}

/// Checks a loop whose region takes its variable and then `carried`.
fn expect_carried(body: &Body<'_>, op: Op, carried: &[Value]) -> Verdict {
    let cx = body.cx();
    let all = || [Type::INDEX].into_iter().chain(body.types(carried));
    let results = all().skip(usize::from(body.attr(op, DoLoopOp::FINAL_VALUE).is_none()));
    expect_arguments(body, op, 0, all())?;
    expect_types(
        cx,
        "the results",
        results.clone(),
        body.types(body.results(op)),
    )?;
    expect_types(
        cx,
        "its region to yield",
        results,
        body.types(body.operands(terminator(body, op, 0))),
    )
}

fn do_loop(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let view = DoLoopOp::new(body, op);
    expect_count(
        "kind(s) of reduction",
        view.reduce_operands().len(),
        view.reduce_attrs().unwrap_or_default().len(),
    )?;
    expect_carried(body, op, view.init_args())
}

fn iterate_while(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let view = IterateWhileOp::new(body, op);
    expect_carried(body, op, &[&[view.iterate_in()], view.init_args()].concat())
}

/// `(%i) = (%a) to (%b) step (%c) local(@s %x -> %own : type) reduce(byref @s #kind %x -> %own :
/// type) { ... }`
fn parse_concurrent_loop(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let mut arguments = parse_inductions(p)?;
    p.expect(b'=')?;
    parse_values(p, *b"()", &mut draft.operands("lowerBound").uses)?;
    for (keyword, group) in [("to", "upperBound"), ("step", "step")] {
        p.expect_word(keyword)?;
        parse_values(p, *b"()", &mut draft.operands(group).uses)?;
    }
    let mut symbols = Vec::new();
    if p.eat_word("local") {
        parse_copies(p, draft, "local_vars", &mut arguments, |p| {
            p.symbol().map(|symbol| symbols.push(symbol))
        })?;
        draft.set_attr(
            DoConcurrentLoopOp::LOCAL_SYMS,
            cx.array_attr(&std::mem::take(&mut symbols)),
        );
    }
    if p.eat_word("reduce") {
        let mut by_reference = Vec::new();
        let mut kinds = Vec::new();
        parse_copies(p, draft, "reduce_vars", &mut arguments, |p| {
            by_reference.push(i64::from(p.eat_word("byref")));
            symbols.push(p.symbol()?);
            p.attr().map(|kind| kinds.push(kind))
        })?;
        draft.set_attr(
            DoConcurrentLoopOp::REDUCE_BYREF,
            cx.dense_array_attr(Type::I1, by_reference),
        );
        draft.set_attr(DoConcurrentLoopOp::REDUCE_SYMS, cx.array_attr(&symbols));
        draft.set_attr(DoConcurrentLoopOp::REDUCE_ATTRS, cx.array_attr(&kinds));
    }
    draft.set_region("region", p.region(&arguments)?);
    p.attr_dict(draft)
}

/// Reads `(LEAD %x -> %own, ... : types)`: variables of which each iteration has its own copy.
fn parse_copies(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    group: &str,
    arguments: &mut Vec<Argument>,
    mut lead: impl FnMut(&mut Parser<'_, '_>) -> Parsed<()>,
) -> Parsed<()> {
    let group = draft.operands(group);
    let mut names = Vec::new();
    p.expect(b'(')?;
    p.commas(|p| {
        lead(p)?;
        group.uses.push(p.value()?);
        p.expect_str("->")?;
        p.value_name().map(|name| names.push(name))
    })?;
    p.enclosed(b':', b')', |p| {
        p.commas(|p| p.ty().map(|ty| group.types.push(ty)))
    })?;
    arguments.extend(zip(names, &group.types).map(|(name, &ty)| Argument::new(name, ty)));
    Ok(())
}

fn print_copies(
    p: &mut Printer<'_>,
    keyword: &str,
    values: &[Value],
    arguments: &[Value],
    lead: impl Fn(&mut Printer<'_>, usize),
) {
    if values.is_empty() {
        return;
    }
    p.str(keyword);
    p.commas(
        zip(values, arguments).enumerate(),
        |p, (index, (&value, &argument))| {
            lead(p, index);
            p.enclosed(" ", " -> ", |p| p.value(value));
            p.value(argument);
        },
    );
    p.enclosed(" : ", ")", |p| p.types(p.body.types(values)));
}

fn print_concurrent_loop(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let view = DoConcurrentLoopOp::new(body, subject.op());
    let (variables, copies) = body
        .args(block(body, subject.op(), 0))
        .split_at(view.step().len());
    let (locals, reductions) = copies.split_at(view.local_vars().len());
    for (lead, values) in [
        (" ", variables),
        (" = ", view.lower_bound()),
        (" to ", view.upper_bound()),
        (" step ", view.step()),
    ] {
        p.str(lead);
        print_values(p, *b"()", values);
    }
    print_copies(p, " local(", view.local_vars(), locals, |p, index| {
        p.attr(view.local_syms().unwrap_or_default()[index])
    });
    let by_reference = Vec::from_iter(
        view.reduce_byref()
            .and_then(|flags| p.cx.as_ints(flags))
            .into_iter()
            .flatten(),
    );
    print_copies(p, " reduce(", view.reduce_vars(), reductions, |p, index| {
        p.str(if by_reference.get(index).is_some_and(|&flag| flag != 0) {
            "byref "
        } else {
            ""
        });
        p.attr(view.reduce_syms().unwrap_or_default()[index]);
        p.byte(b' ');
        p.attr(view.reduce_attrs().unwrap_or_default()[index]);
    });
    print_region_after_arguments(p, view.region());
    let spelled = [
        DoConcurrentLoopOp::LOCAL_SYMS,
        DoConcurrentLoopOp::REDUCE_BYREF,
        DoConcurrentLoopOp::REDUCE_SYMS,
        DoConcurrentLoopOp::REDUCE_ATTRS,
    ];
    p.attr_dict(subject, &spelled);
}

fn concurrent_loop(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let view = DoConcurrentLoopOp::new(body, op);
    expect_count(
        "symbol(s) for its local variables",
        view.local_vars().len(),
        view.local_syms().unwrap_or_default().len(),
    )?;
    for list in [view.reduce_syms(), view.reduce_attrs()] {
        expect_count(
            "symbol(s) and kind(s) of reduction",
            view.reduce_vars().len(),
            list.unwrap_or_default().len(),
        )?;
    }
    let values = [view.lower_bound(), view.local_vars(), view.reduce_vars()].concat();
    expect_arguments(body, op, 0, body.types(&values))
}
