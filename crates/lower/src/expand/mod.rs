//! Rewrites ops that LLVM lacks as loops and simpler ops.
//!
//! A vector is treated as an array of rows, which run along its last dimension. Afterwards, the
//! only ops on a vector of several dimensions are constants, selections by one condition, and those
//! that take or replace a row at a constant position. Loops over rows are unrolled; those over the
//! lanes of a scalable row are `scf.for`s.

mod atomics;
mod masks;
mod memory;
mod memrefs;
mod numbers;
mod odd;
mod print;
mod products;
mod rounding;
mod rows;
mod shapes;
mod transfers;

use inreg_base::Id;
use inreg_dialects::vector::{self, Masking, Transfer, Vector};
use inreg_dialects::{arith, arm_sve, cf};
use inreg_ir::{Body, Builder, Op, Traits, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, cannot_lower, drop_unused_if, module, rewrite};

pub(crate) use self::memory::has_unit_stride;
pub(crate) use self::memrefs::memref_op;
use crate::{Dialects, Lowered, allocas};

/// The most rows of a vector, and the most steps that one op is unrolled into.
const MOST_ROWS: i64 = 1 << 12;
pub(crate) const MOST_STEPS: i64 = 1 << 20;

pub(crate) fn expand(body: &mut Body<'_>, dialects: Dialects) -> Lowered {
    let module = module(body);
    let first_new = body.op_count();
    if dialects.contains(Dialects::MEMREF) {
        allocas::limit_to_scopes(body);
    }
    let changed = rewrite(body, module, |e, op| {
        if dialects.contains(Dialects::VECTOR)
            && let Some(rewritten) = memory::through_type_cast(e, op)
        {
            return Ok(rewritten);
        }
        let dialect = Dialects::of(e.body, op);
        if !dialects.intersects(dialect) && (dialect.is_empty() || op.index() < first_new) {
            return Ok(Rewrite::Keep);
        }
        match dialect {
            Dialects::MEMREF => memref_op(e, op),
            // Only a conversion of everything goes on to lower the condition.
            Dialects::CF if e.body.kind(op) == cf::ASSERT && dialects.is_all() => {
                Ok(numbers::assertion(e, op))
            }
            Dialects::INDEX => Ok(numbers::index(e, op).into()),
            Dialects::CF | Dialects::FUNC | Dialects::UB => Ok(Rewrite::Keep),
            _ if e.body.kind(op) == arith::CONSTANT => has_rows(e.body, op).map(|_| Rewrite::Keep),
            _ if vector::is_masked(e.body, op) => Ok(Rewrite::Keep),
            _ => on_values(e, op, dialect),
        }
    })?;
    // Rows are taken straight from the ops that made them, which leaves those without a use. Any
    // such op goes, so that a function's result does not depend on the functions beside it.
    let may_go = |body: &Body<'_>, op: Op| {
        op.index() >= first_new
            || matches!(
                body.kind(op),
                vector::CREATE_MASK | vector::CONSTANT_MASK | vector::BROADCAST | vector::TYPE_CAST
            )
    };
    if changed || body.walk_all().any(|op| may_go(body, op)) {
        drop_unused_if(body, module, may_go);
    }
    Ok(())
}

fn on_values(e: &mut Builder<'_, '_>, op: Op, dialect: Dialects) -> Lowered<Rewrite> {
    let kind = e.body.kind(op);
    if kind == vector::MASK {
        return masks::masked(e, op, Masking::of(e.body, op));
    } else if let Some(result) = e.extract_lane_as_scalar(op) {
        return Ok(result.into());
    } else if let Some(row) = masks::row_of_mask(e, op) {
        return Ok(row.into());
    } else if !has_rows(e.body, op)? {
        return Ok(Rewrite::Keep);
    }
    let acts_on_each_row = e.body.has(op, Traits::ELEMENTWISE)
        || matches!(
            kind,
            vector::FMA | vector::BITCAST | vector::INTERLEAVE | vector::DEINTERLEAVE
        )
        || matches!(
            kind,
            arm_sve::CONVERT_FROM_SVBOOL | arm_sve::CONVERT_TO_SVBOOL
        );
    if acts_on_each_row
        && e.body
            .results(op)
            .iter()
            .any(|&result| rows::rank(e, result) > 1)
    {
        return Ok(rows::for_each_row(e, op).into());
    } else if let Some(rewritten) = odd::by_lanes(e, op) {
        return Ok(rewritten);
    }
    match kind {
        _ if dialect == Dialects::ARM_SVE => Ok(Rewrite::Keep),
        _ if dialect != Dialects::VECTOR => numbers::expand(e, op),
        vector::FMA => numbers::expand(e, op),
        vector::PRINT => Ok(print::expand(e, op)),
        vector::CREATE_MASK | vector::CONSTANT_MASK => Ok(masks::expand(e, op).into()),
        vector::LOAD | vector::STORE | vector::MASKEDLOAD | vector::MASKEDSTORE => {
            Ok(memory::expand(e, op, None))
        }
        vector::GATHER | vector::SCATTER | vector::EXPANDLOAD | vector::COMPRESSSTORE => {
            Ok(memory::expand(e, op, None))
        }
        vector::TRANSFER_READ | vector::TRANSFER_WRITE => Ok(transfers::expand(e, op, None)),
        vector::CONTRACT | vector::OUTERPRODUCT | vector::MULTI_REDUCTION | vector::REDUCTION => {
            products::expand(e, op, None).map(Rewrite::from)
        }
        vector::SCAN => Ok(products::scan(e, op).into()),
        _ => Ok(shapes::expand(e, op)),
    }
}

/// Whether every vector that an op takes or gives is a fixed number of rows, and nothing is a
/// tensor. A mask that is described by its bounds may have any shape.
fn has_rows(body: &Body<'_>, op: Op) -> Lowered<bool> {
    let cx = body.cx();
    if matches!(
        body.kind(op),
        vector::TRANSFER_READ | vector::TRANSFER_WRITE
    ) {
        let Transfer { base, vector, .. } = Transfer::of(body, op);
        if cx.element_or_self(cx.element_or_self(body.ty(base)))
            != cx.element_or_self(body.ty(vector))
        {
            return Err(cannot_lower(
                body,
                op,
                "its vector and its buffer hold different types; use `vector.bitcast`",
            ));
        }
    }
    let is_described = |value: Value| {
        masks::is_described(body, value)
            && matches!(
                body.kind(op),
                vector::TRANSFER_READ | vector::TRANSFER_WRITE
            )
    };
    for &value in body.operands(op).iter().chain(body.results(op)) {
        let ty = body.ty(value);
        let Some(vector) = Vector::of(cx, ty) else {
            if matches!(
                cx.ty(ty),
                inreg_ir::TypeKind::Tensor { .. } | inreg_ir::TypeKind::UnrankedTensor { .. }
            ) {
                return Ok(false);
            }
            continue;
        };
        let leading = vector.dims().rev().skip(1);
        if leading.clone().any(|(_, is_scalable)| is_scalable) && !is_described(value) {
            return Ok(false);
        }
        let rows = leading.fold(1i64, |rows, (size, _)| rows.saturating_mul(size));
        if rows > MOST_ROWS
            || rows.saturating_mul(vector.shape.last().map_or(1, |&lanes| lanes)) > MOST_STEPS
        {
            return Err(cannot_lower(
                body,
                op,
                format!(
                    "{} is too large to keep in registers; tile it first",
                    cx.show_type(ty)
                ),
            ));
        }
    }
    Ok(true)
}
