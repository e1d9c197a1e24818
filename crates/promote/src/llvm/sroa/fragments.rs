//! A variable whose slot is split lives in the pieces, each of which holds a *fragment* of it.

use std::ops::Range;

use inreg_ir::{Attr, Builder, Context, Type, Value};
use inreg_slots::{DestructurableAccessor, Piece, Pieces, SlotAccess};

use super::super::debug::DW_OP_LLVM_FRAGMENT;
use super::addresses::{Place, common};
use inreg_dialects::llvm::attrs::{DI_DERIVED_TYPE, DI_EXPRESSION, DI_EXPRESSION_ELEM};
use inreg_dialects::llvm::{self, DataLayout};

const DW_OP_PLUS_UCONST: i64 = 0x23;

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
        let variable = builder.body.attr(access.op, "varInfo")?;
        let expression = builder.body.attr(access.op, "locationExpr");
        let declare = |builder: &mut Builder<'_, '_>, address, expression: Option<Attr>| {
            let declare = builder
                .op(llvm::INTR_DBG_DECLARE)
                .operands(&[address])
                .attr("varInfo", variable);
            declare.attr("locationExpr", expression).build(&[]);
        };
        let offset = u64::try_from(access.operands[0].1.offset).ok()?;
        let size = variable_bits(cx, variable);
        let Some((start, bits)) = stored_bits(cx, expression, offset, size) else {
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
                    if held == *range || held.start == range.start && !layout.is_big_endian() =>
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
    let number = |attr, name| {
        cx.as_int(cx.field(attr, name)?)
            .and_then(|bits| u64::try_from(bits).ok())
    };
    let is_derived = |&ty: &Attr| {
        matches!(
            cx.attr(ty),
            inreg_ir::AttrKind::Dialect {
                schema: DI_DERIVED_TYPE,
                ..
            }
        )
    };
    let types = std::iter::successors(cx.field(variable, "type"), |ty| {
        cx.field(*ty, "baseType").filter(|_| is_derived(ty))
    });
    number(variable, "bits").or_else(|| {
        types
            .take(MOST_DERIVATIONS)
            .find_map(|ty| number(ty, "sizeInBits"))
    })
}

/// The byte of the slot where a variable starts, and which of its bits are there, if the expression
/// says no more.
fn stored_bits(
    cx: &Context,
    expression: Option<Attr>,
    mut start: u64,
    size: Option<u64>,
) -> Option<(u64, Range<u64>)> {
    let list = |attr, name| {
        cx.field(attr, name)
            .and_then(|list| cx.as_array(list))
            .unwrap_or_default()
    };
    let mut bits = size.map(|size| 0..size);
    for &operation in expression.map_or(&[][..], |expression| list(expression, "operations")) {
        let argument = |index: usize| {
            u64::try_from(cx.as_int(*list(operation, "arguments").get(index)?)?).ok()
        };
        match cx.as_int(cx.field(operation, "opcode")?)? {
            DW_OP_PLUS_UCONST => start = start.checked_add(argument(0)?)?,
            DW_OP_LLVM_FRAGMENT => {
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
    let fields = [
        ("opcode", cx.int_attr(Type::I32, DW_OP_LLVM_FRAGMENT)),
        ("arguments", cx.array_attr(&arguments)),
    ];
    cx.dialect_attr(
        DI_EXPRESSION,
        &[(
            "operations",
            cx.array_attr(&[cx.dialect_attr(DI_EXPRESSION_ELEM, &fields)]),
        )],
    )
}
