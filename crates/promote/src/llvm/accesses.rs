//! `llvm.load` and `llvm.store`, of the slot's own type or of another that is no larger.
//!
//! An atomic access is like any other, as no other thread can have the slot's address.

use inreg_dialects::llvm::{self, DataLayout, LlvmType};
use inreg_ir::{Body, Builder, Type, Value};
use inreg_slots::{Access, Cause, PromotableMemOp, Rewritten, SlotUse};

use super::bits::Bits;

/// Checks an access of type `ty`, and returns whether it covers the slot.
fn check(body: &Body<'_>, used: SlotUse<'_>, ty: Type) -> Result<bool, Cause> {
    let cx = body.cx();
    let slot = used.slot.element_type;
    if llvm::LoadOrStoreLike::new(body, used.op).volatile() {
        return Err(Cause::Volatile);
    } else if ty == slot {
        return Ok(true);
    }
    let layout = DataLayout::of(body, used.op);
    let bits = Bits::new(cx, layout);
    let covers = match (bits.size_of_container(slot), bits.size_of_part(ty)) {
        (Some(whole), Some(part)) if part <= whole => part == whole,
        _ => return Err(Cause::TypeMismatch),
    };
    // No pointer is wider than the stand-in's. So a number of that width is inside a slot for a
    // pointer
    // only on the targets where it fills it.
    let fills_pointer = covers && LlvmType::of(cx, slot).address_space().is_some();
    let space = |ty| LlvmType::of(cx, ty).address_space();
    let is_same_pointer = space(ty).is_some() && space(ty) == space(slot);
    if layout.knows_sizes()
        || is_same_pointer
        || (layout.is_portable(ty) && (layout.is_portable(slot) || fills_pointer))
    {
        Ok(covers)
    } else {
        Err(Cause::UnknownLayout)
    }
}

fn is_pointer(body: &Body<'_>, ty: Type) -> bool {
    LlvmType::of(body.cx(), ty).address_space().is_some()
}

pub(super) struct Load;

impl PromotableMemOp for Load {
    fn access(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Access, Cause> {
        let ty = body.ty(body.result(used.op));
        let covers = match check(body, used, ty) {
            Err(Cause::UnknownLayout) => return Ok(Access::LOAD.needing_layout()),
            checked => checked?,
        };
        // One number is poison whenever another of the same bytes is. Lanes are poison on their
        // own.
        let slot = used.slot.element_type;
        let keeps_provenance = !is_pointer(body, ty) || is_pointer(body, slot);
        let is_exact =
            ty == slot || (covers && keeps_provenance && body.cx().element_or_self(ty) == ty);
        Ok(if is_exact {
            Access::LOAD
        } else {
            Access::LOAD.reinterpreting()
        })
    }

    fn rewrite(
        &self,
        builder: &mut Builder<'_, '_>,
        used: SlotUse<'_>,
        current: Option<Value>,
    ) -> Rewritten {
        let ty = builder.body.ty(builder.body.result(used.op));
        if ty == used.slot.element_type {
            return Rewritten {
                result: current,
                stored: None,
            };
        }
        let bits = Bits::new(builder.cx(), DataLayout::of(builder.body, used.op));
        Rewritten {
            result: current.map(|whole| bits.extract(builder, whole, ty)),
            stored: None,
        }
    }
}

/// Its operands are the value and the address.
pub(super) struct Store;

impl PromotableMemOp for Store {
    fn access(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Access, Cause> {
        if used.operands != [1] {
            return Err(Cause::Escapes);
        }
        let ty = body.ty(llvm::StoreOp::new(body, used.op).value());
        let access = if check(body, used, ty)? {
            Access::STORE
        } else {
            Access::UPDATE
        };
        let loses_provenance = is_pointer(body, ty) && !is_pointer(body, used.slot.element_type);
        Ok(if loses_provenance {
            access.reinterpreting()
        } else {
            access
        })
    }

    fn rewrite(
        &self,
        builder: &mut Builder<'_, '_>,
        used: SlotUse<'_>,
        current: Option<Value>,
    ) -> Rewritten {
        let value = llvm::StoreOp::new(builder.body, used.op).value();
        let ty = used.slot.element_type;
        if builder.body.ty(value) == ty {
            return Rewritten {
                result: None,
                stored: Some(value),
            };
        }
        let bits = Bits::new(builder.cx(), DataLayout::of(builder.body, used.op));
        let stored = match current {
            Some(whole) => bits.insert(builder, whole, value),
            None => bits.overwrite(builder, ty, value),
        };
        Rewritten {
            result: None,
            stored: Some(stored),
        }
    }
}
