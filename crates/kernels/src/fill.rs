//! Finding a fill that a kernel can fold in.

use inreg_dialects::linalg::{self, Structured};
use inreg_dialects::memref;
use inreg_ir::{AffineKind, Body, Op, Traits, Value};

/// How far back a fill is looked for, which keeps the pass linear.
const LOOKBACK: usize = 64;

/// A `linalg.fill` of all that `op` writes, with nothing between the two that touches memory, and
/// the scalar.
pub(crate) fn preceding_fill(body: &Body<'_>, op: &Structured<'_>) -> Option<(Op, Value)> {
    let is_harmless = |&other: &Op| {
        body.has(other, Traits::PURE) && body.regions(other).is_empty()
            || matches!(body.kind(other), memref::ALLOC | memref::ALLOCA)
    };
    let earlier = std::iter::successors(body.previous_op(op.op), |&other| body.previous_op(other));
    let fill = earlier
        .take(LOOKBACK)
        .find(|other| !is_harmless(other))
        .filter(|&it| body.kind(it) == linalg::FILL)?;
    let fill = Structured::of(body, fill)?;
    // The region may convert the scalar.
    let yields_input = body.ops(fill.block).count() == 1
        && body.operands(body.last_op(fill.block)?) == &body.args(fill.block)[..1]
        && body.ty(fill.inputs[0]) == body.ty(body.args(fill.block)[0]);
    let mut subscripts = op.maps[op.inputs.len()].results.iter();
    let writes_all =
        subscripts.all(|&subscript| matches!(body.cx().affine(subscript), AffineKind::Dim(_)));
    let whole = |op: &Structured<'_>| {
        let cast = body
            .defining_op(op.outputs[0])
            .filter(|&cast| body.kind(cast) == memref::CAST);
        cast.map_or(op.outputs[0], |cast| body.operands(cast)[0])
    };
    (whole(&fill) == whole(op) && yields_input && writes_all).then(|| (fill.op, fill.inputs[0]))
}
