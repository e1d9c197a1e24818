//! What a kernel must know of the ops around its own: whether its operands overlap, and whether a fill can be folded in.

use inreg_dialects::linalg::{self, Structured};
use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::mixed::Mixed;
use inreg_ir::{AffineKind, Body, Op, Traits, Value};

use crate::refusal::Refusal;

/// How far back a fill is looked for, which keeps the pass linear.
const LOOKBACK: usize = 64;

/// The pairs of an output and another operand that may share memory, other than element for element. The kernel must
/// see that they are apart before it runs.
///
/// As in MLIR, the parallel loops of an op promise that its turns do not depend on each other, so buffers of unknown
/// origin are taken to be apart. Views of one buffer are not.
pub(crate) fn possible_overlaps(body: &Body<'_>, op: &Structured<'_>) -> Result<Vec<[usize; 2]>, Refusal> {
    let (operands, mut pairs) = (Vec::from_iter(op.operands()), Vec::new());
    let reduces = op.iterators.contains(&linalg::IteratorKind::Reduction);
    for output in op.inputs.len()..operands.len() {
        for other in (0..output).filter(|&other| MemRef::of(body.cx(), body.ty(operands[other])).is_some()) {
            let (a, b) = (operands[output], operands[other]);
            if a == b && (op.maps[output] != op.maps[other] || other >= op.inputs.len() || reduces) {
                return Err(Refusal::Overlap);
            }
            if a != b && root(body, a) == root(body, b) && !are_disjoint_subviews(body, a, b) {
                pairs.push([output, other]);
            }
        }
    }
    Ok(pairs)
}

/// The memref that `value` is a view of.
fn root(body: &Body<'_>, mut value: Value) -> Value {
    // In a graph region, views can be of each other.
    for _ in 0..body.op_count() {
        let is_view = |&op: &Op| body.has(op, Traits::PURE) && body.op_name(op).starts_with("memref.");
        match body.defining_op(value).filter(is_view).and_then(|op| body.operands(op).first()) {
            Some(&source) => value = source,
            None => break,
        }
    }
    value
}

/// Whether two subviews of one memref have static ranges that do not meet in some dimension.
fn are_disjoint_subviews(body: &Body<'_>, a: Value, b: Value) -> bool {
    let subview = |value| body.defining_op(value).filter(|&op| body.kind(op) == memref::SUBVIEW);
    let (Some(a), Some(b)) = (subview(a), subview(b)) else { return false };
    let range = |op, dim: usize| {
        let number = |group, attr| Mixed::list(body, op, group, attr)[dim].constant(body);
        let (first, size) = (number("offsets", "static_offsets")?, number("sizes", "static_sizes")?);
        let stride = number("strides", "static_strides").filter(|&stride| stride > 0)?;
        Some((first, first.checked_add(size.checked_sub(1)?.checked_mul(stride)?)?))
    };
    let source = body.operands(a)[0];
    let rank = MemRef::of(body.cx(), body.ty(source)).map_or(0, |ty| ty.shape.len());
    source == body.operands(b)[0]
        && (0..rank).any(|dim| range(a, dim).zip(range(b, dim)).is_some_and(|(a, b)| a.1 < b.0 || b.1 < a.0))
}

/// A `linalg.fill` of all that `op` writes, with nothing between the two that touches memory, and the scalar.
pub(crate) fn preceding_fill(body: &Body<'_>, op: &Structured<'_>) -> Option<(Op, Value)> {
    let is_harmless = |&other: &Op| {
        body.has(other, Traits::PURE) && body.regions(other).is_empty()
            || matches!(body.kind(other), memref::ALLOC | memref::ALLOCA)
    };
    let earlier = std::iter::successors(body.previous_op(op.op), |&other| body.previous_op(other));
    let fill = earlier.take(LOOKBACK).find(|other| !is_harmless(other)).filter(|&it| body.kind(it) == linalg::FILL)?;
    let fill = Structured::of(body, fill)?;
    // The region may convert the scalar.
    let yields_input = body.ops(fill.block).count() == 1
        && body.operands(body.last_op(fill.block)?) == &body.args(fill.block)[..1]
        && body.ty(fill.inputs[0]) == body.ty(body.args(fill.block)[0]);
    let mut subscripts = op.maps[op.inputs.len()].results.iter();
    let writes_all = subscripts.all(|&subscript| matches!(body.cx().affine(subscript), AffineKind::Dim(_)));
    let whole = |op: &Structured<'_>| {
        let cast = body.defining_op(op.outputs[0]).filter(|&cast| body.kind(cast) == memref::CAST);
        cast.map_or(op.outputs[0], |cast| body.operands(cast)[0])
    };
    (whole(&fill) == whole(op) && yields_input && writes_all).then(|| (fill.op, fill.inputs[0]))
}
