//! An `llvm.alloca` is a slot, whether it was read from MLIR or from LLVM IR.

mod accesses;
mod assumptions;
mod bits;
mod build;
mod debug;
mod intrinsics;
mod sroa;

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, Gep};
use inreg_ir::{Body, Builder, Context, Op, Value};
use inreg_slots::{
    Cause, Interfaces, MemorySlot, PromotableAllocation, PromotableOp, Removal, SlotUse,
};

pub(super) fn register(cx: &mut Context) {
    Interfaces::add_allocation(cx, &[llvm::ALLOCA], Alloca);
    sroa::register(cx);

    Interfaces::add_mem_op(cx, &[llvm::LOAD], accesses::Load);
    Interfaces::add_mem_op(cx, &[llvm::STORE], accesses::Store);
    Interfaces::add_mem_op(
        cx,
        &[llvm::INTR_MEMSET, llvm::INTR_MEMSET_INLINE],
        intrinsics::Fill,
    );
    Interfaces::add_mem_op(
        cx,
        &[
            llvm::INTR_MEMCPY,
            llvm::INTR_MEMCPY_INLINE,
            llvm::INTR_MEMMOVE,
        ],
        intrinsics::Transfer,
    );

    let markers = [
        llvm::INTR_LIFETIME_START,
        llvm::INTR_LIFETIME_END,
        llvm::INTR_INVARIANT_START,
        llvm::INTR_INVARIANT_END,
    ];
    Interfaces::add_promotable_op(cx, &markers, Removal::Erase);
    let casts = [
        llvm::BITCAST,
        llvm::ADDRSPACECAST,
        llvm::INTR_LAUNDER_INVARIANT_GROUP,
        llvm::INTR_STRIP_INVARIANT_GROUP,
    ];
    Interfaces::add_promotable_op(cx, &casts, Removal::Alias);
    Interfaces::add_promotable_op(cx, &[llvm::GETELEMENTPTR], Address);
    Interfaces::add_promotable_op(cx, &[llvm::INTR_DBG_DECLARE], debug::Declare);
    Interfaces::add_promotable_op(cx, &[llvm::INTR_DBG_VALUE], debug::PointerValue);
    Interfaces::add_promotable_op(cx, &[ll::DBG_RECORD], debug::Record);
    Interfaces::add_promotable_op(cx, &[ll::FAKE_USE], Removal::Erase);
    Interfaces::add_promotable_op(cx, &[llvm::INTR_ASSUME], assumptions::Assume);
}

/// The slot is the first element. If there are more, an access to one is refused as partial.
/// `inalloca` and `swifterror` matter only to a call that is passed the slot, and such a call keeps
/// it in memory anyway.
struct Alloca;

impl PromotableAllocation for Alloca {
    fn slots(&self, body: &Body<'_>, op: Op, slots: &mut Vec<MemorySlot>) -> Result<(), Cause> {
        let element_type = llvm::AllocaOp::new(body, op).elem_type();
        slots.push(MemorySlot {
            pointer: body.result(op),
            element_type,
        });
        Ok(())
    }

    fn default_value(&self, builder: &mut Builder<'_, '_>, slot: MemorySlot) -> Value {
        builder.op(llvm::MLIR_UNDEF).value(slot.element_type)
    }
}

/// A `getelementptr` whose indices are all zero is another name for its base.
struct Address;

impl PromotableOp for Address {
    fn removal(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Removal, Cause> {
        let stays_put = |gep: Gep<'_>| gep.indices().all(|index| index.constant(body) == Some(0));
        if Gep::of(body, used.op).is_some_and(stays_put) {
            Ok(Removal::Alias)
        } else {
            Err(Cause::PartialAccess)
        }
    }
}
