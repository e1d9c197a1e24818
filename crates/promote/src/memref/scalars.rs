//! A `memref.alloca` of one element is a slot.
//!
//! Indices are not looked at: any that is not zero is out of bounds, and then nothing is promised.

use inreg_dialects::{affine, arith, memref, ub};
use inreg_ir::{AttrKind, Body, Builder, Context, Op, Signedness, Type, TypeKind, Value};
use inreg_slots::{
    Access, Cause, Interfaces, MemorySlot, PromotableAllocation, PromotableMemOp, Rewritten,
    SlotUse,
};

pub(super) fn register(cx: &mut Context) {
    Interfaces::add_allocation(cx, &[memref::ALLOCA], Alloca);
    Interfaces::add_mem_op(cx, &[memref::LOAD, affine::LOAD], Load);
    Interfaces::add_mem_op(cx, &[memref::STORE, affine::STORE], Store);
}

struct Alloca;

impl PromotableAllocation for Alloca {
    fn slots(&self, body: &Body<'_>, op: Op, slots: &mut Vec<MemorySlot>) -> Result<(), Cause> {
        let pointer = body.result(op);
        let buffer = body.cx().ty(body.ty(pointer));
        let element_type = buffer
            .element()
            .filter(|_| buffer.element_count() == Some(1))
            .ok_or(Cause::NotScalar)?;
        slots.push(MemorySlot {
            pointer,
            element_type,
        });
        Ok(())
    }

    /// Zero rather than poison where there is one, as poison would spoil the read-mask-write of a
    /// bit-field.
    fn default_value(&self, builder: &mut Builder<'_, '_>, slot: MemorySlot) -> Value {
        blank(builder, slot.element_type)
    }
}

pub(super) fn blank(builder: &mut Builder<'_, '_>, ty: Type) -> Value {
    match zero(builder.cx(), ty) {
        Some(zero) => arith::ConstantOp::build(builder, zero).value(ty),
        None => builder.op(ub::POISON).value(ty),
    }
}

/// The zero of a type, if `arith.constant` can make one.
fn zero(cx: &Context, ty: Type) -> Option<inreg_ir::Attr> {
    match cx.ty(ty) {
        TypeKind::Index
        | TypeKind::Integer {
            signedness: Signedness::Signless,
            ..
        } => Some(cx.int_attr(ty, 0)),
        TypeKind::Float(_) => Some(cx.float_attr(ty, 0)),
        TypeKind::Vector { element, .. } => {
            let data = vec![0; zero(cx, element).and(cx.dense_stride(element))?];
            Some(cx.intern_attr(AttrKind::Dense { ty, data: &data }))
        }
        _ => None,
    }
}

struct Load;

impl PromotableMemOp for Load {
    fn access(&self, _: &Body<'_>, _: SlotUse<'_>) -> Result<Access, Cause> {
        Ok(Access::LOAD)
    }

    fn rewrite(
        &self,
        _: &mut Builder<'_, '_>,
        _: SlotUse<'_>,
        current: Option<Value>,
    ) -> Rewritten {
        Rewritten {
            result: current,
            stored: None,
        }
    }
}

/// Its operands are the value, the memref and the indices.
struct Store;

impl PromotableMemOp for Store {
    fn access(&self, _: &Body<'_>, used: SlotUse<'_>) -> Result<Access, Cause> {
        if used.operands == [1] {
            Ok(Access::STORE)
        } else {
            Err(Cause::Escapes)
        }
    }

    fn rewrite(
        &self,
        builder: &mut Builder<'_, '_>,
        used: SlotUse<'_>,
        _: Option<Value>,
    ) -> Rewritten {
        Rewritten {
            result: None,
            stored: Some(builder.body.operands(used.op)[0]),
        }
    }
}
