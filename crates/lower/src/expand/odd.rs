//! Scalable rows that do not fill SVE's registers, such as `vector<[1]xf64>` and `vector<[3]xi32>`.
//!
//! llc widens them for simple ops, and stops at the others. Those become loops over the lanes.

use inreg_dialects::mixed::Mixed;
use inreg_dialects::{arith, vector};
use inreg_ir::{Builder, Op, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::memory;
use super::rows::{for_each_lane, for_lanes, lane, last_dim, shape, with_lane};

/// What replaces an op on such rows, if llc cannot take it.
pub(super) fn by_lanes(e: &mut Builder<'_, '_>, op: Op) -> Option<Rewrite> {
    use arith::*;
    let is_odd = |&value: &Value| match shape(e, value) {
        vector::Vector {
            shape: &[lanes],
            scalable: 1,
            ..
        } => lanes == 1 || lanes.count_ones() != 1,
        _ => false,
    };
    e.body
        .operands(op)
        .iter()
        .chain(e.body.results(op))
        .find(|value| is_odd(value))?;
    Some(match e.body.kind(op) {
        DIVSI | DIVUI | REMSI | REMUI | SITOFP | UITOFP | FPTOSI | FPTOUI | EXTF | TRUNCF => {
            for_each_lane(e, op).into()
        }
        vector::MASKEDLOAD | vector::MASKEDSTORE | vector::GATHER | vector::SCATTER => {
            memory::by_lanes(e, op, &vector::MemoryAccess::of(e.body, op)?).into()
        }
        vector::INTERLEAVE | vector::DEINTERLEAVE => weave(e, op).into(),
        _ => return None,
    })
}

fn weave(e: &mut Builder<'_, '_>, op: Op) -> Values {
    let sources = Values::from_slice(e.body.operands(op));
    let types = e.types(e.body.results(op));
    let half = if sources.len() == 2 {
        sources[0]
    } else {
        e.body.result(op)
    };
    let empty: Values = types.iter().map(|&ty| e.poison(ty)).collect();
    for_lanes(e, last_dim(shape(e, half)), &empty, |e, at, rows| {
        let mut rows = Values::from_slice(rows);
        let even = e.mul(at, 2);
        for side in 0..2 {
            let woven = Mixed::Dynamic(e.add(even, side as i64));
            let ((source, from), (result, to)) = if sources.len() == 2 {
                ((side, at), (0, woven))
            } else {
                ((0, woven), (side, at))
            };
            let moved = lane(e, sources[source], from);
            rows[result] = with_lane(e, rows[result], to, moved);
        }
        rows
    })
}
