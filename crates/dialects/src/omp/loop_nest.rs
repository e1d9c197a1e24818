//! `omp.loop_nest (%i, %j) : i32 = (%a, %b) to (%c, %d) inclusive step (%e, %f) collapse(2) { ...
//! }`

use inreg_ir::{Attr, Check, Op, Type, Verdict, ensure};
use inreg_mlir::{Draft, Parsed, Parser, Printer, Subject, Syntax};

use super::LoopNestOp;
use crate::rules::expect_arguments;
use crate::syntax::{
    directive, parse_inductions, parse_values, print_region_after_arguments, print_values,
};

pub(super) fn register(syntax: &mut Syntax) {
    syntax
        .directives
        .insert("omp.loop_nest", directive!(parse, print));
}

fn parse(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let mut variables = parse_inductions(p)?;
    p.expect(b':')?;
    let ty = p.ty()?;
    variables.iter_mut().for_each(|variable| variable.ty = ty);
    let bounds = |p: &mut Parser<'_, '_>, draft: &mut Draft<'_>, group| {
        let group = draft.operands(group);
        group.types = vec![ty; variables.len()];
        parse_values(p, *b"()", &mut group.uses)
    };
    p.expect(b'=')?;
    bounds(p, draft, "loop_lower_bounds")?;
    p.expect_word("to")?;
    bounds(p, draft, "loop_upper_bounds")?;
    if p.eat_word("inclusive") {
        draft.set_attr(LoopNestOp::LOOP_INCLUSIVE, Attr::UNIT);
    }
    p.expect_word("step")?;
    bounds(p, draft, "loop_steps")?;
    if p.eat_word("collapse")
        && let count @ 2.. = p.enclosed(b'(', b')', Parser::integer)?
    {
        draft.set_attr(
            LoopNestOp::COLLAPSE_NUM_LOOPS,
            p.cx.int_attr(Type::I64, count),
        );
    }
    if p.eat_word("tiles") {
        let mut sizes = Vec::new();
        p.list(b'(', b')', |p| p.integer().map(|size| sizes.push(size)))?;
        draft.set_attr(
            LoopNestOp::TILE_SIZES,
            p.cx.dense_array_attr(Type::I64, sizes),
        );
    }
    draft.set_region("region", p.region(&variables)?);
    p.attr_dict(draft)
}

fn print(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let nest = LoopNestOp::new(body, subject.op());
    p.byte(b' ');
    print_values(
        p,
        *b"()",
        body.args(crate::rules::block(body, subject.op(), 0)),
    );
    p.str(" : ");
    p.ty(body.ty(nest.loop_lower_bounds()[0]));
    p.str(" = ");
    print_values(p, *b"()", nest.loop_lower_bounds());
    p.str(" to ");
    print_values(p, *b"()", nest.loop_upper_bounds());
    p.str(if nest.loop_inclusive() {
        " inclusive step "
    } else {
        " step "
    });
    print_values(p, *b"()", nest.loop_steps());
    if nest.collapse_num_loops() > 1 {
        p.enclosed(" collapse(", ")", |p| p.int(nest.collapse_num_loops()));
    }
    if let Some(sizes) = nest.tile_sizes() {
        p.enclosed(" tiles(", ")", |p| p.commas(sizes, Printer::int));
    }
    print_region_after_arguments(p, nest.region());
    p.attr_dict(
        subject,
        &[
            LoopNestOp::LOOP_INCLUSIVE,
            LoopNestOp::COLLAPSE_NUM_LOOPS,
            LoopNestOp::TILE_SIZES,
        ],
    );
}

pub(super) fn verify(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let lower_bounds = LoopNestOp::new(body, op).loop_lower_bounds();
    ensure!(!lower_bounds.is_empty(), "needs at least one loop");
    expect_arguments(body, op, 0, body.types(lower_bounds))
}
