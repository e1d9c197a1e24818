//! Debug information, which never keeps a slot in memory.

use inreg_ir::{AttrKind, Body, Builder, Op, Value};
use inreg_slots::{Cause, PromotableOp, Removal, SlotUse};

use inreg_dialects::llvm;

const DW_OP_DEREF: i64 = 0x06;
pub(super) const DW_OP_LLVM_FRAGMENT: i64 = 0x1000;

/// `dbg.declare` says where a variable lives. It becomes a `dbg.value` wherever the slot gets a
/// value.
pub(super) struct Declare;

impl PromotableOp for Declare {
    fn removal(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Removal, Cause> {
        let cx = body.cx();
        let operations = body
            .attr(used.op, "locationExpr")
            .and_then(|expression| cx.field(expression, "operations"));
        let mut opcodes = (operations
            .and_then(|list| cx.as_array(list))
            .unwrap_or_default()
            .iter())
        .map(|&operation| cx.field(operation, "opcode").map(|opcode| cx.attr(opcode)))
        .filter(|opcode| {
            !matches!(
                opcode,
                Some(AttrKind::Int {
                    value: DW_OP_LLVM_FRAGMENT,
                    ..
                })
            )
        });
        // Any other expression computes with the slot's address, and would mean something else for
        // its value.
        let suits_a_value = matches!(
            (opcodes.next(), opcodes.next()),
            (
                None | Some(Some(AttrKind::Int {
                    value: DW_OP_DEREF,
                    ..
                })),
                None
            )
        );
        let count = body
            .defining_op(used.slot.pointer)
            .and_then(|alloca| body.int_constant_of(body.operands(alloca)[0]));
        Ok(if suits_a_value && count == Some(1) {
            Removal::Observe
        } else {
            Removal::Erase
        })
    }

    fn observe(&self, builder: &mut Builder<'_, '_>, op: Op, value: Value) {
        let variable = builder.body.attr(op, "varInfo");
        let expression = builder.body.attr(op, "locationExpr");
        builder
            .op(llvm::INTR_DBG_VALUE)
            .operands(&[value])
            .attr("varInfo", variable)
            .attr("locationExpr", expression)
            .build(&[]);
    }
}

/// A `dbg.value` of the slot's address: the variable is then shown as optimized out.
pub(super) struct PointerValue;

impl PromotableOp for PointerValue {
    fn removal(&self, _: &Body<'_>, _: SlotUse<'_>) -> Result<Removal, Cause> {
        Ok(Removal::Detach)
    }

    fn detach(&self, builder: &mut Builder<'_, '_>, used: SlotUse<'_>) {
        forget_operands(builder, used);
    }
}

/// The other debug records of LLVM IR.
///
/// Under assignment tracking, the `alloca` and each store have an `assign` record, linked by an id.
/// That of the `alloca` declares the variable, which makes the others needless.
pub(super) struct Record;

impl PromotableOp for Record {
    fn removal(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Removal, Cause> {
        let is_address = used.operands == [body.operands(used.op).len() - 1]
            && body.attr(used.op, "no_address").is_none();
        let declaring = body
            .defining_op(used.slot.pointer)
            .and_then(|alloca| body.attr(alloca, "!DIAssignID"));
        match (
            body.attr(used.op, "assign_id").filter(|_| is_address),
            declaring,
        ) {
            (Some(id), Some(declaring))
                if id == declaring && body.attr(used.op, "addressExpr").is_none() =>
            {
                Declare.removal(body, used)
            }
            (Some(_), Some(_)) => Ok(Removal::Erase),
            _ => Ok(Removal::Detach),
        }
    }

    fn detach(&self, builder: &mut Builder<'_, '_>, used: SlotUse<'_>) {
        forget_operands(builder, used);
    }

    fn observe(&self, builder: &mut Builder<'_, '_>, op: Op, value: Value) {
        Declare.observe(builder, op, value);
    }
}

/// Puts `undef` in the place of the operands that block promotion.
pub(super) fn forget_operands(builder: &mut Builder<'_, '_>, used: SlotUse<'_>) {
    for &index in used.operands {
        let ty = builder.body.ty(builder.body.operands(used.op)[index]);
        builder.body.operands_mut(used.op)[index] = builder.op(llvm::MLIR_UNDEF).value(ty);
    }
}
