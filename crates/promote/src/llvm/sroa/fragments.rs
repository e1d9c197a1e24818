//! A variable whose slot is split lives in the pieces, each of which holds a *fragment* of it.

use std::ops::Range;

use inreg_dialects::Build;
use inreg_dialects::ll;
use inreg_dialects::llvm::attrs::{
    DiBasicTypeAttr, DiCompositeTypeAttr, DiDerivedTypeAttr, DiExpressionAttr,
    DiExpressionElemAttr, DiLocalVariableAttr, DiStringTypeAttr,
};
use inreg_dialects::llvm::{self, DataLayout, DwarfOperation};
use inreg_ir::{Attr, Builder, Context, Type, Value};
use inreg_slots::{DestructurableAccessor, Piece, Pieces, SlotAccess};

use super::super::debug::{operations, variable_of};
use super::addresses::{Place, common};
use super::portable;

/// How many typedefs and qualifiers are looked through for the size of a variable.
const MOST_DERIVATIONS: usize = 64;

/// `dbg.declare`, or the `dbg.assign` that stands for one.
pub(super) struct Declare;

impl DestructurableAccessor for Declare {
    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value> {
        let cx = builder.cx();
        let layout = DataLayout::of(builder.body, access.allocation);
        let (variable, expression) = variable_of(builder.body, access.op);
        let declare = |builder: &mut Builder<'_, '_>, address, expression: Option<Attr>| {
            llvm::IntrDbgDeclareOp::build(builder, address, variable)
                .location_expr(expression)
                .build(&[]);
        };
        let offset = u64::try_from(access.operands[0].1.offset).ok()?;
        let size = variable_bits(cx, variable);
        // Where a member is in the variable depends on the layout.
        let is_settled = portable::is_settled(builder.body, layout, access.allocation);
        let Some((start, bits)) = stored_bits(cx, expression, offset, size).filter(|_| is_settled)
        else {
            // Nothing says which bytes matter, so only a piece with all of them will do.
            let piece = pieces
                .all()
                .first()
                .filter(|piece| offset == 0 && piece.range == (0..access.slot.size))?;
            declare(builder, piece.pointer, expression);
            return None;
        };
        let bytes = start..start.checked_add((bits.end - bits.start).div_ceil(8))?;
        for piece @ Piece {
            range,
            element_type,
            ..
        } in pieces.overlapping(&bytes)
        {
            let held = common(range, &bytes);
            let address = match element_type {
                None => Place::in_piece(builder, layout, piece, held.start).pointer,
                // A debugger takes the low bits of a value that is larger than the fragment.
                Some(_)
                    if held == *range
                        || held.start == range.start
                            && layout.knows_byte_order()
                            && !layout.is_big_endian() =>
                {
                    piece.pointer
                }
                Some(_) => continue,
            };
            let bit = |byte: u64| bits.start.saturating_add(8 * (byte - start)).min(bits.end);
            let part = bit(held.start)..bit(held.end);
            declare(
                builder,
                address,
                (size.map(|size| 0..size) != Some(part.clone())).then(|| fragment(cx, part)),
            );
        }
        None
    }
}

/// The size of a variable of LLVM IR, or of a `#llvm.di_local_variable`.
fn variable_bits(cx: &Context, variable: Attr) -> Option<u64> {
    if let Some(variable) = ll::attrs::VariableAttr::of(cx, variable) {
        return u64::try_from(variable.bits()?).ok();
    }
    let own_bits = |ty| {
        let bits = DiBasicTypeAttr::of(cx, ty)
            .map(DiBasicTypeAttr::size_in_bits)
            .or_else(|| DiDerivedTypeAttr::of(cx, ty).map(DiDerivedTypeAttr::size_in_bits))
            .or_else(|| DiCompositeTypeAttr::of(cx, ty).map(DiCompositeTypeAttr::size_in_bits))
            .or_else(|| DiStringTypeAttr::of(cx, ty).map(DiStringTypeAttr::size_in_bits));
        bits.filter(|&bits| bits != 0)
    };
    let declared = DiLocalVariableAttr::of(cx, variable)?.ty();
    let types = std::iter::successors(declared, |&ty| DiDerivedTypeAttr::of(cx, ty)?.base_type());
    types.take(MOST_DERIVATIONS).find_map(own_bits)
}

/// The byte of the slot where a variable starts, and which of its bits are there, if the expression
/// says no more.
fn stored_bits(
    cx: &Context,
    expression: Option<Attr>,
    mut start: u64,
    size: Option<u64>,
) -> Option<(u64, Range<u64>)> {
    let mut bits = size.map(|size| 0..size);
    for operation in operations(cx, expression) {
        let operation = operation?;
        let argument =
            |index: usize| u64::try_from(cx.as_int(*operation.arguments()?.get(index)?)?).ok();
        match operation.opcode() {
            DwarfOperation::DwOpPlusUconst => start = start.checked_add(argument(0)?)?,
            DwarfOperation::DwOpLlvmFragment => {
                bits = Some(argument(0)?..argument(0)?.checked_add(argument(1)?)?)
            }
            _ => return None,
        }
    }
    Some((start, bits?))
}

fn fragment(cx: &Context, bits: Range<u64>) -> Attr {
    let arguments =
        [bits.start, bits.end - bits.start].map(|number| cx.int_attr(Type::I64, number as i64));
    let operation = DiExpressionElemAttr::build(cx, DwarfOperation::DwOpLlvmFragment)
        .arguments(&arguments)
        .build();
    DiExpressionAttr::build(cx).operations(&[operation]).build()
}
