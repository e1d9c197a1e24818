//! What stands in the parentheses of the clauses that a format cannot spell.

use std::iter::zip;

use inreg_ir::decl::Part;
use inreg_ir::{Attr, Body, Check, Op, Type, Value, Verdict};
use inreg_mlir::{Directive, Draft, Parsed, Parser, Printer, Subject, Syntax};

use super::attrs;
use crate::rules::expect_count;
use crate::syntax::{
    directive, expect_keyword, parse_case, parse_keyword, parse_typed_value, print_keyword,
    print_typed_value, wrap_case, wrapped_enum, wrapped_number,
};

/// Operand groups, each with the operands or the array that has one item for each of its values.
const PAIRED: [(&str, &str); 5] = [
    ("allocate_vars", "allocator_vars"),
    ("linear_vars", "linear_step_vars"),
    ("aligned_vars", "alignments"),
    ("copyprivate_vars", "copyprivate_syms"),
    ("depend_vars", "depend_kinds"),
];

/// The bits of a synchronization hint, from the lowest.
const HINTS: [&str; 4] = ["uncontended", "contended", "nonspeculative", "speculative"];

/// The words of `map_clauses` in the order in which they print, each with the flags that it sets.
const MAP_WORDS: [(&str, &[&str]); 21] = [
    ("always", &["always"]),
    ("implicit", &["implicit"]),
    ("ompx_hold", &["ompx_hold"]),
    ("close", &["close"]),
    ("present", &["present"]),
    ("tofrom", &["to", "from"]),
    ("from", &["from"]),
    ("to", &["to"]),
    ("delete", &["del"]),
    ("return_param", &["return_param"]),
    ("storage", &["storage"]),
    ("private", &["priv"]),
    ("literal", &["literal"]),
    ("attach", &["attach"]),
    ("attach_always", &["attach_always"]),
    ("attach_none", &["attach_none"]),
    ("attach_auto", &["attach_auto"]),
    ("ref_ptr", &["ref_ptr"]),
    ("ref_ptee", &["ref_ptee"]),
    ("ref_ptr_ptee", &["ref_ptr_ptee"]),
    ("is_device_ptr", &["is_device_ptr"]),
];

pub(super) fn register(syntax: &mut Syntax) {
    let granularity = Directive {
        parse: parse_granularity,
        print: print_granularity,
    };
    syntax.directives.extend([
        ("omp.aligned", directive!(parse_aligned, print_aligned)),
        ("omp.allocate", directive!(parse_allocate, print_allocate)),
        (
            "omp.copyprivate",
            directive!(parse_copyprivate, print_copyprivate),
        ),
        ("omp.depend", directive!(parse_depend, print_depend)),
        ("omp.granularity", granularity),
        ("omp.hint", directive!(parse_hint, print_hint)),
        ("omp.linear", directive!(parse_linear, print_linear)),
        ("omp.map_type", directive!(parse_map_type, print_map_type)),
        ("omp.order", directive!(parse_order, print_order)),
        ("omp.schedule", directive!(parse_schedule, print_schedule)),
    ]);
}

/// Checks that an attribute or an operand group has an item for each value of `group`.
pub(super) fn expect_one_each(body: &Body<'_>, op: Op, group: &str, other: &str) -> Verdict {
    let count = match body.decl(op).and_then(|decl| decl.part(other)) {
        Some(Part::Operand(index)) => body.operands_at(op, index).len(),
        _ => items(body, op, other).len(),
    };
    expect_count(
        &format!("item(s) in '{other}'"),
        body.operand_group(op, group).len(),
        count,
    )
}

pub(super) fn verify(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let decl = body.decl(op).expect("it has this rule");
    let mut pairs = PAIRED
        .iter()
        .filter(|(group, _)| decl.part(group).is_some());
    pairs.try_for_each(|(group, other)| expect_one_each(body, op, group, other))
}

fn items<'a>(body: &'a Body<'_>, op: Op, attr: &str) -> &'a [Attr] {
    body.attr(op, attr)
        .and_then(|list| body.cx().as_array(list))
        .unwrap_or_default()
}

/// Reads items that each give an operand and an element of the array `attr`.
fn parse_with_array(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    attr: &str,
    item: fn(&mut Parser<'_, '_>, &mut Draft<'_>) -> Parsed<Attr>,
) -> Parsed<()> {
    let mut elements = Vec::new();
    p.commas(|p| item(p, draft).map(|element| elements.push(element)))?;
    draft.set_attr(attr, p.cx.array_attr(&elements));
    Ok(())
}

fn print_with_array(
    p: &mut Printer<'_>,
    op: Op,
    group: &str,
    attr: &str,
    item: fn(&mut Printer<'_>, Value, Attr),
) {
    let pairs = zip(p.body.operand_group(op, group), items(p.body, op, attr));
    p.commas(pairs, |p, (&value, &element)| item(p, value, element));
}

/// `%x : !llvm.ptr -> 32 : i64, ...`
fn parse_aligned(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    parse_with_array(p, draft, "alignments", |p, draft| {
        parse_typed_value(p, draft, "aligned_vars")?;
        p.expect_str("->")?;
        p.attr()
    })
}

fn print_aligned(p: &mut Printer<'_>, subject: Subject<'_>) {
    print_with_array(
        p,
        subject.op(),
        "aligned_vars",
        "alignments",
        |p, value, alignment| {
            print_typed_value(p, value);
            p.str(" -> ");
            p.attr(alignment);
        },
    );
}

/// `%x -> @copy : !llvm.ptr, ...`
fn parse_copyprivate(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    parse_with_array(p, draft, "copyprivate_syms", |p, draft| {
        let value = p.value()?;
        p.expect_str("->")?;
        let function = p.symbol()?;
        p.expect(b':')?;
        draft.add_operand("copyprivate_vars", value, p.ty()?);
        Ok(function)
    })
}

fn print_copyprivate(p: &mut Printer<'_>, subject: Subject<'_>) {
    print_with_array(
        p,
        subject.op(),
        "copyprivate_vars",
        "copyprivate_syms",
        |p, value, function| {
            p.value(value);
            p.enclosed(" -> ", " : ", |p| p.attr(function));
            p.ty(p.body.ty(value));
        },
    );
}

/// `taskdependin -> %x : !llvm.ptr, ...`
fn parse_depend(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    parse_with_array(p, draft, "depend_kinds", |p, draft| {
        let kind = parse_case(p, attrs::CLAUSE_TASK_DEPEND)?;
        p.expect_str("->")?;
        parse_typed_value(p, draft, "depend_vars").map(|()| kind)
    })
}

fn print_depend(p: &mut Printer<'_>, subject: Subject<'_>) {
    print_with_array(
        p,
        subject.op(),
        "depend_vars",
        "depend_kinds",
        |p, value, kind| {
            print_keyword(p, kind);
            p.str(" -> ");
            print_typed_value(p, value);
        },
    );
}

/// `%allocator : i64 -> %x : !llvm.ptr, ...`
fn parse_allocate(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    p.commas(|p| {
        parse_typed_value(p, draft, "allocator_vars")?;
        p.expect_str("->")?;
        parse_typed_value(p, draft, "allocate_vars")
    })
}

fn print_allocate(p: &mut Printer<'_>, subject: Subject<'_>) {
    let [allocators, values] =
        ["allocator_vars", "allocate_vars"].map(|group| p.body.operand_group(subject.op(), group));
    p.commas(zip(allocators, values), |p, (&allocator, &value)| {
        print_typed_value(p, allocator);
        p.str(" -> ");
        print_typed_value(p, value);
    });
}

/// `%x = %step : !llvm.ptr, ...`
fn parse_linear(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    p.commas(|p| {
        let value = p.value()?;
        p.expect(b'=')?;
        draft.operands("linear_step_vars").uses.push(p.value()?);
        p.expect(b':')?;
        p.ty().map(|ty| draft.add_operand("linear_vars", value, ty))
    })
}

fn print_linear(p: &mut Printer<'_>, subject: Subject<'_>) {
    let [values, steps] =
        ["linear_vars", "linear_step_vars"].map(|group| p.body.operand_group(subject.op(), group));
    p.commas(zip(values, steps), |p, (&value, &step)| {
        p.value(value);
        p.enclosed(" = ", " : ", |p| p.value(step));
        p.ty(p.body.ty(value));
    });
}

/// `strict, %size : i64`, for the names of a modifier and an operand.
fn parse_granularity(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    names: &[String],
) -> Parsed<()> {
    if parse_keyword(p, draft, &names[0]) {
        p.expect(b',')?;
    }
    parse_typed_value(p, draft, &names[1])
}

fn print_granularity(p: &mut Printer<'_>, subject: Subject<'_>, names: &[String]) {
    if let Some(modifier) = subject.attr(&names[0]) {
        p.enclosed("", ", ", |p| print_keyword(p, modifier));
    }
    p.commas(
        p.body
            .operand_group(subject.op(), &names[1])
            .iter()
            .copied(),
        print_typed_value,
    );
}

/// `none`, or `uncontended, speculative`.
fn parse_hint(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let mut bits = 0;
    if !p.eat_word("none") {
        p.commas(|p| match HINTS.iter().position(|word| p.eat_word(word)) {
            Some(bit) => {
                bits |= 1 << bit;
                Ok(())
            }
            None => p.expected("a hint, such as 'uncontended'"),
        })?;
    }
    draft.set_attr("hint", p.cx.int_attr(Type::I64, bits));
    Ok(())
}

fn print_hint(p: &mut Printer<'_>, subject: Subject<'_>) {
    let bits = subject
        .attr("hint")
        .and_then(|hint| p.cx.as_int(hint))
        .unwrap_or(0);
    let words: Vec<&str> = (0..HINTS.len())
        .filter(|bit| bits >> bit & 1 == 1)
        .map(|bit| HINTS[bit])
        .collect();
    p.str(&if words.is_empty() {
        "none".to_owned()
    } else {
        words.join(", ")
    });
}

fn map_bits(cx: &inreg_ir::Context, flags: &[&str]) -> i64 {
    let cases = wrapped_enum(cx, attrs::CLAUSE_MAP_FLAGS);
    flags
        .iter()
        .map(|flag| cases.value(flag).expect("the flag is declared"))
        .sum()
}

/// `always, tofrom`
fn parse_map_type(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let mut bits = 0;
    p.commas(|p| {
        match MAP_WORDS.iter().find(|(word, _)| p.eat_word(word)) {
            Some((_, flags)) => bits |= map_bits(p.cx, flags),
            // The second is how releases before 22 spell the first.
            None if p.eat_word("none") || p.eat_word("exit_release_or_enter_alloc") => {}
            None => return p.expected("a map type, such as 'tofrom'"),
        }
        Ok(())
    })?;
    draft.set_attr("map_type", wrap_case(p.cx, attrs::CLAUSE_MAP_FLAGS, bits));
    Ok(())
}

fn print_map_type(p: &mut Printer<'_>, subject: Subject<'_>) {
    let mut rest = wrapped_number(p.cx, subject.attr("map_type"));
    let mut words = Vec::new();
    for (word, flags) in MAP_WORDS {
        let bits = map_bits(p.cx, flags);
        if rest & bits == bits {
            rest &= !bits;
            words.push(word);
        }
    }
    p.str(&if words.is_empty() {
        "none".to_owned()
    } else {
        words.join(", ")
    });
}

/// `reproducible:concurrent`
fn parse_order(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if parse_keyword(p, draft, "order_mod") {
        p.expect(b':')?;
    }
    expect_keyword(p, draft, "order")
}

fn print_order(p: &mut Printer<'_>, subject: Subject<'_>) {
    if let Some(modifier) = subject.attr("order_mod") {
        p.enclosed("", ":", |p| print_keyword(p, modifier));
    }
    p.commas(subject.attr("order"), print_keyword);
}

/// `dynamic = %chunk : i32, nonmonotonic, simd`
fn parse_schedule(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    expect_keyword(p, draft, "schedule_kind")?;
    if p.eat(b'=') {
        parse_typed_value(p, draft, "schedule_chunk")?;
    }
    if !p.eat(b',') {
        return Ok(());
    } else if p.at_word("simd") {
        let none = wrapped_enum(p.cx, attrs::SCHED_MOD)
            .value("none")
            .expect("the case is declared");
        draft.set_attr("schedule_mod", wrap_case(p.cx, attrs::SCHED_MOD, none));
    } else {
        expect_keyword(p, draft, "schedule_mod")?;
        if !p.eat(b',') {
            return Ok(());
        }
    }
    p.expect_word("simd")
        .map(|()| draft.set_attr("schedule_simd", Attr::UNIT))
}

fn print_schedule(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.commas(subject.attr("schedule_kind"), print_keyword);
    for &chunk in p.body.operand_group(subject.op(), "schedule_chunk") {
        p.str(" = ");
        print_typed_value(p, chunk);
    }
    if let Some(modifier) = subject.attr("schedule_mod") {
        p.enclosed(", ", "", |p| print_keyword(p, modifier));
    }
    if subject.attr("schedule_simd").is_some() {
        p.str(", simd");
    }
}
