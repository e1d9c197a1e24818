//! `llvm.assume`, whose operand bundles state facts about pointers. A fact about a slot goes with
//! the slot.
//!
//! ```text
//! assume(%c) [ "align"(%slot, 8), "nonnull"(%p) ]   =>   assume(%c) [ "ignore"(undef, 8), "nonnull"(%p) ]
//! ```

use inreg_dialects::llvm;
use inreg_ir::{Body, Builder};
use inreg_slots::{Cause, PromotableOp, Removal, SlotUse};

use super::debug::forget_operands;

pub(super) struct Assume;

impl PromotableOp for Assume {
    fn removal(&self, _: &Body<'_>, _: SlotUse<'_>) -> Result<Removal, Cause> {
        Ok(Removal::Detach)
    }

    fn detach(&self, builder: &mut Builder<'_, '_>, used: SlotUse<'_>) {
        let cx = builder.cx();
        let body = &mut *builder.body;
        let assume = llvm::IntrAssumeOp::new(body, used.op);
        let sizes = assume.op_bundle_sizes();
        let mut tags = assume.op_bundle_tags().unwrap_or_default().to_vec();
        // The bundles follow the condition.
        let mut start = 1;
        for (tag, size) in tags.iter_mut().zip(sizes.into_iter().flatten()) {
            let bundle = start..start + size as usize;
            if used.operands.iter().any(|index| bundle.contains(index)) {
                *tag = cx.name("ignore").attr();
            }
            start = bundle.end;
        }
        body.set_attr(
            used.op,
            cx.name(llvm::IntrAssumeOp::OP_BUNDLE_TAGS),
            Some(cx.array_attr(&tags)),
        );
        forget_operands(builder, used);
    }
}
