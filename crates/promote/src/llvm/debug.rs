//! Debug information, which never keeps a slot in memory.

use inreg_dialects::Build;
use inreg_dialects::ll;
use inreg_dialects::llvm::attrs::{DiExpressionAttr, DiExpressionElemAttr};
use inreg_dialects::llvm::{self, DwarfOperation};
use inreg_ir::{Attr, Body, Builder, Context, Op, Value};
use inreg_slots::{Cause, PromotableOp, Removal, SlotUse};

/// The variable that a debug intrinsic or record describes, and its expression.
pub(super) fn variable_of(body: &Body<'_>, op: Op) -> (Attr, Option<Attr>) {
    if let Some(record) = ll::DbgRecordOp::of(body, op) {
        return (record.var_info(), record.location_expr());
    }
    let intrinsic = llvm::DebugVariableLike::new(body, op);
    (intrinsic.var_info(), intrinsic.location_expr())
}

/// The operations of an expression. One that is not understood is `None`.
pub(super) fn operations(
    cx: &Context,
    expression: Option<Attr>,
) -> impl Iterator<Item = Option<DiExpressionElemAttr<'_>>> {
    let list = expression.and_then(|expression| DiExpressionAttr::of(cx, expression)?.operations());
    list.unwrap_or_default()
        .iter()
        .map(move |&operation| DiExpressionElemAttr::of(cx, operation))
}

/// `dbg.declare` says where a variable lives. It becomes a `dbg.value` wherever the slot gets a
/// value.
pub(super) struct Declare;

impl PromotableOp for Declare {
    fn removal(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Removal, Cause> {
        let mut opcodes = operations(body.cx(), variable_of(body, used.op).1)
            .map(|operation| operation.map(DiExpressionElemAttr::opcode))
            .filter(|&opcode| opcode != Some(DwarfOperation::DwOpLlvmFragment));
        // Any other expression computes with the slot's address, and would mean something else for
        // its value.
        let suits_a_value = matches!(
            (opcodes.next(), opcodes.next()),
            (None | Some(Some(DwarfOperation::DwOpDeref)), None)
        );
        let alloca = body
            .defining_op(used.slot.pointer)
            .and_then(|op| llvm::AllocaOp::of(body, op));
        let count = alloca.and_then(|alloca| body.int_constant_of(alloca.array_size()));
        Ok(if suits_a_value && count == Some(1) {
            Removal::Observe
        } else {
            Removal::Erase
        })
    }

    fn observe(&self, builder: &mut Builder<'_, '_>, op: Op, value: Value) {
        let (variable, expression) = variable_of(builder.body, op);
        llvm::IntrDbgValueOp::build(builder, value, variable)
            .location_expr(expression)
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
        let record = ll::DbgRecordOp::new(body, used.op);
        let is_address =
            used.operands == [body.operands(used.op).len() - 1] && record.no_address().is_none();
        let declaring = body
            .defining_op(used.slot.pointer)
            .and_then(|alloca| body.attr(alloca, ll::ASSIGN_ID));
        match (record.assign_id().filter(|_| is_address), declaring) {
            (Some(id), Some(declaring)) if id == declaring && record.address_expr().is_none() => {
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
        builder.body.operands_mut(used.op)[index] = super::build::undef(builder, ty);
    }
}
