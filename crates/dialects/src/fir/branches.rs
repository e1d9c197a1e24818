//! `fir.select`, `select_case`, `select_rank` and `select_type`.
//!
//! ```text
//! fir.select_case %n : i32 [#fir.point, %one, ^bb1, #fir.interval, %two, %four, ^bb2(%x : f32), unit, ^bb3]
//! ```

use std::iter::zip;

use inreg_ir::decl::OpVerifier;
use inreg_ir::{Attr, Body, Check, Op, Type, Verdict, ensure};
use inreg_mlir::{Draft, Parsed, Parser, Printer, Subject, Syntax};

use crate::rules::expect_count;
use crate::syntax::directive;

// The ops do not declare these attributes.
const TAGS: &str = "case_tags";
/// How many values each case of a `select_case` compares with.
const COMPARED_COUNTS: &str = "compare_operand_offsets";

const COMPARED: &str = "compareArgs";

pub(super) const RULES: &[(&str, OpVerifier)] = &[("fir.cases", verify)];

pub(super) fn register(syntax: &mut Syntax) {
    syntax
        .directives
        .insert("fir.cases", directive!(parse, print));
}

fn tags<'a>(body: &'a Body<'_>, op: Op) -> &'a [Attr] {
    body.attr(op, TAGS)
        .and_then(|tags| body.cx().as_array(tags))
        .unwrap_or_default()
}

fn compared_counts(body: &Body<'_>, op: Op) -> Vec<i64> {
    let counts = body
        .attr(op, COMPARED_COUNTS)
        .and_then(|counts| body.cx().as_ints(counts));
    counts.map_or_else(|| vec![0; body.edges(op).len()], Iterator::collect)
}

fn parse(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let compares = draft.decl.name == cx.op_name(super::SELECT_CASE);
    let mut tags = Vec::new();
    let mut counts = Vec::new();
    p.list(b'[', b']', |p| {
        tags.push(p.attr()?);
        p.expect(b',')?;
        let mut count = 0;
        while compares && p.peek() == b'%' {
            draft.operands(COMPARED).uses.push(p.value()?);
            p.expect(b',')?;
            count += 1;
        }
        counts.push(count);
        p.edge(draft)
    })?;
    draft.set_attr(TAGS, cx.array_attr(&tags));
    if compares {
        draft.set_attr(COMPARED_COUNTS, cx.dense_array_attr(Type::I32, counts));
    }
    p.attr_dict(draft)
}

fn print(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let mut compared = body.operand_group(op, COMPARED).iter();
    p.byte(b'[');
    p.commas(
        zip(
            zip(tags(body, op), compared_counts(body, op)),
            body.edges(op),
        ),
        |p, ((&tag, count), &edge)| {
            p.attr_without_type(tag);
            p.str(", ");
            for &value in compared.by_ref().take(count as usize) {
                p.value(value);
                p.str(", ");
            }
            p.edge(edge);
        },
    );
    p.byte(b']');
    p.attr_dict(subject, &[TAGS, COMPARED_COUNTS]);
}

fn verify(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let cases = body.edges(op).len();
    let counts = compared_counts(body, op);
    expect_count(&format!("item(s) in '{TAGS}'"), cases, tags(body, op).len())?;
    expect_count(
        &format!("item(s) in '{COMPARED_COUNTS}'"),
        cases,
        counts.len(),
    )?;
    ensure!(
        counts.iter().all(|count| (0..=2).contains(count)),
        "compares with at most two values in each case"
    );
    expect_count(
        "value(s) to compare with",
        counts.iter().sum::<i64>() as usize,
        body.operand_group(op, COMPARED).len(),
    )
}
