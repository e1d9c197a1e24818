//! Parallel loops as nests of `scf.for`.

use inreg_base::recurse;
use inreg_dialects::mixed::Mixed;
use inreg_dialects::scf;
use inreg_ir::{Builder, Op, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values, cannot_lower};

use crate::Lowered;

/// Where a counter starts, what it stays below, and its step.
pub(crate) type Range = (Mixed, Mixed, Mixed);

/// What goes in the innermost loop. It gets the counters and the carried values, and returns the
/// next ones.
pub(crate) type Innermost<'a> =
    &'a mut dyn FnMut(&mut Builder<'_, '_>, &[Value], &[Value]) -> Values;

/// Emits a loop for each range, the first outermost.
pub(crate) fn loop_nest(
    e: &mut Builder<'_, '_>,
    ranges: &[Range],
    inits: &[Value],
    innermost: Innermost<'_>,
) -> Values {
    fn nest(
        e: &mut Builder<'_, '_>,
        ranges: &[Range],
        outer: &[Value],
        inits: &[Value],
        innermost: Innermost<'_>,
    ) -> Values {
        let Some((&range, inner)) = ranges.split_first() else {
            return innermost(e, outer, inits);
        };
        e.for_loop(range, inits, |e, counter, carried| {
            recurse(|| nest(e, inner, &[outer, &[counter]].concat(), carried, innermost))
        })
    }
    nest(e, ranges, &[], inits, innermost)
}

/// The pattern for `scf.parallel` and `scf.forall`.
pub(crate) fn to_loops(e: &mut Builder<'_, '_>, op: Op) -> Lowered<Rewrite> {
    let dynamic = |values: &[Value]| values.iter().copied().map(Mixed::Dynamic).collect();
    let ([from, below, step], inits) = match e.body.kind(op) {
        scf::PARALLEL => {
            let it = scf::ParallelOp::new(e.body, op);
            (
                [it.lower_bound(), it.upper_bound(), it.step()].map(dynamic),
                it.init_vals().into(),
            )
        }
        scf::FORALL if e.body.results(op).is_empty() => {
            let it = scf::ForallOp::new(e.body, op);
            let from = Mixed::merge(&it.static_lower_bound(), it.dynamic_lower_bound());
            let below = Mixed::merge(&it.static_upper_bound(), it.dynamic_upper_bound());
            let step = Mixed::merge(&it.static_step(), it.dynamic_step());
            ([from, below, step], Values::new())
        }
        scf::FORALL => {
            return Err(cannot_lower(
                e.body,
                op,
                "it has tensor results; bufferize it first",
            ));
        }
        _ => return Ok(Rewrite::Keep),
    };
    let ranges: Vec<Range> = (0..from.len())
        .map(|dim| (from[dim], below[dim], step[dim]))
        .collect();
    let block = e.body.entry_of(op, 0).expect("a loop has a body");
    let reduce = e.body.last_op(block).expect("the body has a terminator");
    let results = loop_nest(e, &ranges, &inits, &mut |e, counters, totals| {
        let parts = e.inline(block, counters);
        let combine = |(index, (part, &total))| {
            e.inline(
                e.body
                    .entry_of(reduce, index)
                    .expect("each operand has a reduction"),
                &[total, part],
            )[0]
        };
        parts
            .into_iter()
            .zip(totals)
            .enumerate()
            .map(combine)
            .collect()
    });
    Ok(results.into())
}
