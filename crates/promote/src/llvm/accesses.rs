//! `llvm.load` and `llvm.store`, of the slot's own type or of another that is no larger.
//!
//! An atomic access is like any other, as no other thread can have the slot's address.

use inreg_ir::{Body, Builder, Type, Value};
use inreg_slots::{Access, Cause, PromotableMemOp, Rewritten, SlotUse};

use super::bits::Bits;
use inreg_dialects::llvm::DataLayout;

/// Checks an access of type `ty`, and returns whether it covers the slot.
fn check(body: &Body<'_>, used: SlotUse<'_>, ty: Type) -> Result<bool, Cause> {
    if body.attr(used.op, "volatile_").is_some() {
        return Err(Cause::Volatile);
    } else if ty == used.slot.element_type {
        return Ok(true);
    }
    let bits = Bits::new(body.cx(), DataLayout::of(body, used.op));
    match (
        bits.size_of_container(used.slot.element_type),
        bits.size_of_part(ty),
    ) {
        (Some(whole), Some(part)) if part <= whole => Ok(part == whole),
        _ => Err(Cause::TypeMismatch),
    }
}

pub(super) struct Load;

impl PromotableMemOp for Load {
    fn access(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Access, Cause> {
        check(body, used, body.ty(body.result(used.op))).map(|_| Access::LOAD)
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
            result: current.map(|whole| bits.extract(builder, whole, 0, ty)),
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
        let covers = check(body, used, body.ty(body.operands(used.op)[0]))?;
        Ok(if covers {
            Access::STORE
        } else {
            Access::UPDATE
        })
    }

    fn rewrite(
        &self,
        builder: &mut Builder<'_, '_>,
        used: SlotUse<'_>,
        current: Option<Value>,
    ) -> Rewritten {
        let value = builder.body.operands(used.op)[0];
        let ty = used.slot.element_type;
        if builder.body.ty(value) == ty {
            return Rewritten {
                result: None,
                stored: Some(value),
            };
        }
        let bits = Bits::new(builder.cx(), DataLayout::of(builder.body, used.op));
        let stored = match current {
            Some(whole) => bits.insert(builder, whole, 0, value),
            None => bits.overwrite(builder, ty, value),
        };
        Rewritten {
            result: None,
            stored: Some(stored),
        }
    }
}
