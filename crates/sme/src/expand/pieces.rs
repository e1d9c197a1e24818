//! One row or element of a value: read from it, or computed from the operands of the op that makes
//! it.

use inreg_base::{Id, recurse};
use inreg_dialects::arm_sme::{self, Layout};
use inreg_dialects::vector::{self, Vector};
use inreg_dialects::{arith, llvm, math};
use inreg_ir::{Attr, AttrKind, Body, Builder, Def, Op, Traits, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};

use super::{Expander, Stage, loops, masks, reshapes};
use crate::emit::{extract, extract_slice, position};
use crate::types::{has_rows, is_oversized, is_tile, part_type, shape_of, touches};

/// How many ops may lie between one and the user that absorbs it.
const REACH: usize = 32;

/// The value in every lane of a constant vector.
pub(crate) fn splat_element(body: &Body<'_>, value: Value) -> Option<Attr> {
    let cx = body.cx();
    let element = shape_of(body, value).element;
    let AttrKind::Dense { data, .. } = cx.attr(body.constant_of(value)?) else {
        return None;
    };
    let mut bytes = [0; 16];
    bytes
        .get_mut(..data.len())
        .filter(|_| cx.dense_stride(element) == Some(data.len()))?
        .copy_from_slice(data);
    let bits = u128::from_le_bytes(bytes);
    Some(match cx.ty(element) {
        inreg_ir::TypeKind::Float(_) => cx.float_attr(element, bits),
        _ => cx.int_attr_from_words(element, &[bits as u64, (bits >> 64) as u64]),
    })
}

/// Whether the pieces of the op's results can be computed one at a time.
pub(super) fn has_rule(body: &Body<'_>, op: Op) -> bool {
    match body.kind(op) {
        arith::CONSTANT | llvm::MLIR_CONSTANT => splat_element(body, body.result(op)).is_some(),
        vector::BROADCAST
        | vector::CREATE_MASK
        | vector::CONSTANT_MASK
        | vector::STEP
        | llvm::INTR_STEPVECTOR => true,
        vector::TRANSPOSE | vector::EXTRACT => true,
        arm_sme::EXTRACT_TILE_SLICE | arm_sme::INSERT_TILE_SLICE => {
            !has_rows(body.cx(), body.ty(body.result(op)))
        }
        kind => reshapes::has_rule(kind) || body.has(op, Traits::ELEMENTWISE | Traits::PURE),
    }
}

impl Expander<'_> {
    /// The row or element of `value` at `at`.
    pub(super) fn piece(&self, e: &mut Builder<'_, '_>, value: Value, at: &[Value]) -> Value {
        match self.carried.get() {
            Some((overwritten, carried)) if overwritten == value => extract(e, carried, at),
            _ if self.is_absorbed(e.body, value) => recurse(|| self.compute(e, value, at)),
            _ => extract(e, value, at),
        }
    }

    /// Whether users compute the pieces of `value` themselves: because that is cheap, or as it has
    /// just one user and no other tile starts in between, which its operands would have to outlive.
    fn is_absorbed(&self, body: &Body<'_>, value: Value) -> bool {
        let cx = body.cx();
        let maker = body
            .defining_op(value)
            .filter(|&op| is_oversized(cx, body.ty(value)) && has_rule(body, op));
        let Some(op) = maker else { return false };
        let reads_oversized = body.types(body.operands(op)).any(|ty| is_oversized(cx, ty));
        if !reads_oversized && !body.has(op, Traits::ELEMENTWISE) {
            return true;
        }
        let makes_tile = |op| body.types(body.results(op)).any(|ty| is_tile(cx, ty));
        let later = std::iter::successors(body.next_op(op), |&op| body.next_op(op));
        let later = later.filter(|op| op.index() < self.first_new).take(REACH);
        let mut stops = later.filter(|&op| {
            body.operands(op).contains(&value) || (makes_tile(op) && !has_rule(body, op))
        });
        self.uses(value) == 1
            && stops
                .next()
                .is_some_and(|op| body.operands(op).contains(&value))
    }

    /// Emits the loop that builds an op's result.
    pub(super) fn materialize(&self, e: &mut Builder<'_, '_>, result: Value) -> Value {
        let overwritten = self.dying_operand(e.body, result);
        loops::build(e, e.ty(result), overwritten, &|e, at, carried| {
            self.carried.set(overwritten.map(|value| (value, carried)));
            let piece = self.compute(e, result, at);
            self.carried.set(None);
            piece
        })
    }

    /// A value that only the arithmetic that gives `result` uses, and whose place the result can
    /// take.
    fn dying_operand(&self, body: &Body<'_>, result: Value) -> Option<Value> {
        let arithmetic = |value| {
            body.defining_op(value)
                .filter(|&op| body.has(op, Traits::ELEMENTWISE) && body.results(op).len() == 1)
        };
        let mut pending = vec![arithmetic(result)?];
        let mut leaves = Vec::new();
        while let Some(op) = pending.pop() {
            for &operand in body.operands(op) {
                match self.is_absorbed(body, operand) {
                    true => pending.extend(arithmetic(operand)),
                    false => leaves.push(operand),
                }
            }
        }
        leaves.iter().copied().find(|&leaf| {
            let is_alike = body.ty(leaf) == body.ty(result)
                && body.defining_block(leaf) == body.defining_block(result);
            is_alike
                && self.uses(leaf) as usize == leaves.iter().filter(|&&other| other == leaf).count()
        })
    }

    /// A piece of `value`, by the rule of the op that makes it.
    fn compute(&self, e: &mut Builder<'_, '_>, value: Value, at: &[Value]) -> Value {
        let Def::Result { op, index } = e.body.def(value) else {
            panic!("an op with a rule makes the value")
        };
        e.body.refresh(op);
        let shape = shape_of(e.body, value);
        let allows_rows =
            at.len() == shape.rank() || !touches(e.body, op, |cx, ty| !has_rows(cx, ty));
        let piece = allows_rows
            .then(|| self.apply_rule(e, op, index as usize, shape, at))
            .flatten();
        piece.unwrap_or_else(|| {
            assert!(at.len() < shape.rank(), "each rule gives elements");
            loops::by_lanes(e, part_type(e.cx(), shape, at.len()), at, &|e, at| {
                self.compute(e, value, at)
            })
        })
    }

    /// `None` if the op has no better way to give a row than element by element.
    fn apply_rule(
        &self,
        e: &mut Builder<'_, '_>,
        op: Op,
        result: usize,
        shape: Vector<'_>,
        at: &[Value],
    ) -> Option<Value> {
        let cx = e.cx();
        let operands = Values::from_slice(e.body.operands(op));
        let ty = part_type(cx, shape, at.len());
        let is_element = at.len() == shape.rank();
        Some(match e.body.kind(op) {
            arith::CONSTANT | llvm::MLIR_CONSTANT => {
                let value = e.body.result(op);
                match cx.attr(e.body.constant_of(value)?) {
                    AttrKind::Dense { data, .. } if !is_element => {
                        e.constant(cx.dense_attr(ty, data))
                    }
                    _ => e.constant(splat_element(e.body, value)?),
                }
            }
            vector::CREATE_MASK | vector::CONSTANT_MASK => {
                let bounds = masks::bounds(e, e.body.result(op))?;
                masks::piece_of_box(e, &bounds, shape.dim(shape.rank() - 1), at)
            }
            vector::STEP | llvm::INTR_STEPVECTOR => e.resize(*at.first()?, ty),
            vector::BROADCAST => {
                let source = shape_of(e.body, operands[0]);
                let skipped = shape.rank() - source.rank();
                let mut from = Values::new();
                for (dim, size) in source.dims().enumerate() {
                    let is_stretched = size != shape.dim(skipped + dim);
                    from.extend(if is_stretched {
                        Some(e.index(0))
                    } else {
                        at.get(skipped + dim).copied()
                    });
                }
                let piece = self.piece(e, operands[0], &from);
                e.splat(piece, ty)
            }
            vector::TRANSPOSE => {
                let order = vector::TransposeOp::new(e.body, op).permutation();
                if !is_element && order[at.len()] as usize != at.len() {
                    let is_column = self.stage != Stage::Pieces
                        && is_tile(cx, e.ty(operands[0]))
                        && !self.is_absorbed(e.body, operands[0]);
                    return is_column
                        .then(|| extract_slice(e, operands[0], at[0], Layout::Vertical));
                }
                let mut from = Values::from_slice(at);
                order
                    .iter()
                    .zip(at)
                    .for_each(|(&dim, &index)| from[dim as usize] = index);
                self.piece(e, operands[0], &from)
            }
            vector::EXTRACT => {
                let prefix = position(e, op);
                self.piece(e, operands[0], &[&prefix[..], at].concat())
            }
            arm_sme::EXTRACT_TILE_SLICE => {
                let mut from = [operands[1], at[0]];
                from.rotate_left(usize::from(Layout::of(e.body, op) == Layout::Vertical));
                self.piece(e, operands[0], &from)
            }
            arm_sme::INSERT_TILE_SLICE => {
                let across = usize::from(Layout::of(e.body, op) == Layout::Vertical);
                let is_replaced = e.compare(Compare::Eq, at[across], operands[2]);
                let new = self.piece(e, operands[0], &[at[1 - across]]);
                let old = self.piece(e, operands[1], at);
                e.select(is_replaced, new, old)
            }
            kind if reshapes::has_rule(kind) => return self.reshape(e, op, result, at),
            kind => {
                let mut piece = |value| {
                    if Vector::of(cx, e.ty(value)).is_some() {
                        self.piece(e, value, at)
                    } else {
                        value
                    }
                };
                let pieces: Values = operands.iter().map(|&value| piece(value)).collect();
                let types: Vec<_> = e
                    .body
                    .types(e.body.results(op))
                    .map(|whole| cx.with_element(ty, cx.element_or_self(whole)))
                    .collect();
                let new = if kind == vector::FMA {
                    math::FmaOp::build(e, pieces[0], pieces[1], pieces[2]).build(&types)
                } else {
                    e.like(op, &pieces, &types)
                };
                e.body.results(new)[result]
            }
        })
    }
}
