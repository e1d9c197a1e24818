//! Operands that may overlap an output, and the test that a kernel makes of them before it runs.

use inreg_dialects::arith;
use inreg_dialects::linalg::{self, Structured};
use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::mixed::Mixed;
use inreg_ir::{Body, Builder, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};

use crate::loops::all;
use crate::memory::{Footprint, Operands};
use crate::origins::Origins;
use crate::refusal::Refusal;

/// An output and another operand that may share memory.
#[derive(Clone, Copy)]
pub(crate) struct Overlap {
    pair: [usize; 2],
    /// Whether they may be the same elements, as each is read only by the turn that writes it.
    is_in_step: bool,
}

impl Overlap {
    pub(crate) fn all_of(
        body: &Body<'_>,
        op: &Structured<'_>,
        origins: &Origins,
    ) -> Result<Vec<Self>, Refusal> {
        let operands = Vec::from_iter(op.operands());
        let mut overlaps = Vec::new();
        let reduces = op.iterators.contains(&linalg::IteratorKind::Reduction);
        let element = |value| MemRef::of(body.cx(), body.ty(value)).map(|ty| ty.element);
        for output in op.inputs.len()..operands.len() {
            for other in (0..output).filter(|&other| element(operands[other]).is_some()) {
                let a = operands[output];
                let b = operands[other];
                let is_in_step = op.maps[output] == op.maps[other]
                    && other < op.inputs.len()
                    && !reduces
                    && element(a) == element(b);
                if a == b && !is_in_step {
                    return Err(Refusal::Overlap);
                }
                if a != b && origins.may_share(body, a, b) && !are_disjoint_subviews(body, a, b) {
                    overlaps.push(Self {
                        pair: [output, other],
                        is_in_step,
                    });
                }
            }
        }
        Ok(overlaps)
    }

    /// Emits a test that is true only if the order of the op's turns does not matter to these two.
    pub(crate) fn is_harmless(self, e: &mut Builder<'_, '_>, operands: &Operands) -> Value {
        let [a, b] = self.pair.map(|operand| operands.footprint(e, operand));
        let mut reasons = vec![
            e.compare(Compare::Ule, a.past, b.lowest),
            e.compare(Compare::Ule, b.past, a.lowest),
        ];
        reasons.extend(are_side_by_side(e, &a, &b));
        if self.is_in_step {
            let pairs = a
                .strides
                .iter()
                .zip(&b.strides)
                .chain([(&a.lowest, &b.lowest)]);
            let equal: Values = pairs.map(|(&a, &b)| e.compare(Compare::Eq, a, b)).collect();
            reasons.extend(all(e, &equal));
        }
        reasons
            .into_iter()
            .reduce(|any, reason| e.binary(arith::ORI, any, reason))
            .expect("there are reasons")
    }
}

/// Whether the rows of each lie in the gaps between those of the other, as with different columns
/// of one matrix.
fn are_side_by_side(e: &mut Builder<'_, '_>, a: &Footprint, b: &Footprint) -> Option<Value> {
    let ([stride, _, ..], [other, _, ..]) = (&a.strides[..], &b.strides[..]) else {
        return None;
    };
    let is_alike = e.compare(Compare::Eq, *stride, *other);
    let period = e.max(*stride, 1);
    let [from, to] = [a, b].map(|it| e.binary(arith::REMUI, it.lowest, period));
    let ahead = e.add(to, period);
    let ahead = e.sub(ahead, from);
    let start = e.binary(arith::REMUI, ahead, period);
    let end = e.add(start, b.row);
    let tests = [
        is_alike,
        e.compare(Compare::Sle, a.row, start),
        e.compare(Compare::Sle, end, period),
    ];
    all(e, &tests)
}

/// Whether two subviews of one memref have static ranges that do not meet in some dimension.
fn are_disjoint_subviews(body: &Body<'_>, a: Value, b: Value) -> bool {
    let subview = |value| {
        body.defining_op(value)
            .filter(|&op| body.kind(op) == memref::SUBVIEW)
    };
    let (Some(a), Some(b)) = (subview(a), subview(b)) else {
        return false;
    };
    let range = |op, dim: usize| {
        let number = |group, attr| Mixed::list(body, op, group, attr)[dim].constant(body);
        let first = number("offsets", "static_offsets")?;
        let size = number("sizes", "static_sizes")?;
        let stride = number("strides", "static_strides").filter(|&stride| stride > 0)?;
        Some((
            first,
            first.checked_add(size.checked_sub(1)?.checked_mul(stride)?)?,
        ))
    };
    let source = body.operands(a)[0];
    // Under another layout, different indices may be one address.
    let dense =
        MemRef::of(body.cx(), body.ty(source)).filter(|ty| ty.has_identity_layout(body.cx()));
    let rank = dense.map_or(0, |ty| ty.shape.len());
    source == body.operands(b)[0]
        && (0..rank).any(|dim| {
            range(a, dim)
                .zip(range(b, dim))
                .is_some_and(|(a, b)| a.1 < b.0 || b.1 < a.0)
        })
}
