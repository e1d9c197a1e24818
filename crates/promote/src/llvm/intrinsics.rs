//! `memset`, `memcpy` and `memmove` of a whole slot.

use inreg_dialects::Build;
use inreg_dialects::llvm::{self, DataLayout, LlvmType};
use inreg_ir::{Body, Builder, Context, Op, Type, Value};
use inreg_slots::{Access, Cause, PromotableMemOp, Rewritten, SlotUse};

use super::bits::Bits;

// The operands of all of them. Those called `.inline` have the length as an attribute instead.
pub(super) const DESTINATION: usize = 0;
pub(super) const SOURCE_OR_BYTE: usize = 1;
pub(super) const LENGTH: usize = 2;

/// How many parts of a type are looked at for padding, before it is assumed to have some.
const MOST_PARTS: usize = 4096;

/// The most bytes that become one load or store. `llc` takes seconds over four times as many, and
/// crashes on more.
const LARGEST_MOVED: u64 = 4096;

/// Checks that the op covers a slot that is small enough, and returns whether it covers padding
/// too. An unknown layout is no obstacle: on a target where the slot is smaller than in the
/// stand-in, the op is out of bounds.
fn check(body: &Body<'_>, used: SlotUse<'_>, layout: DataLayout<'_>) -> Result<bool, Cause> {
    let op = used.op;
    let ty = used.slot.element_type;
    if llvm::MemoryIntrinsicLike::new(body, op).is_volatile() {
        return Err(Cause::Volatile);
    }
    let length = body.operands(op).get(LENGTH).map_or_else(
        || body.int_attr(op, llvm::IntrMemcpyInlineOp::LEN),
        |&length| body.int_constant_of(length),
    );
    let length = length
        .and_then(|length| u64::try_from(length).ok())
        .ok_or(Cause::PartialAccess)?;
    match layout.store_size(ty).zip(layout.alloc_size(ty)) {
        Some((least, most)) if (least..=most).contains(&length) => {
            if least > LARGEST_MOVED {
                return Err(Cause::NotScalar);
            }
            Ok(data_bits(body.cx(), layout, ty) != length.checked_mul(8))
        }
        _ => Err(Cause::PartialAccess),
    }
}

/// The bits of a type that are not padding.
fn data_bits(cx: &Context, layout: DataLayout<'_>, ty: Type) -> Option<u64> {
    let mut parts = vec![(ty, 1u64)];
    let mut total = 0u64;
    for _ in 0..MOST_PARTS {
        let Some((part, copies)) = parts.pop() else {
            return Some(total);
        };
        match LlvmType::of(cx, part) {
            LlvmType::Array { count, element } => parts.push((element, copies.checked_mul(count)?)),
            LlvmType::Struct { fields, .. } => {
                parts.extend(fields.iter().map(|&field| (field, copies)))
            }
            _ => total = total.checked_add(layout.size_in_bits(part)?.checked_mul(copies)?)?,
        }
    }
    None
}

pub(super) fn is_aggregate(cx: &Context, ty: Type) -> bool {
    matches!(
        LlvmType::of(cx, ty),
        LlvmType::Array { .. } | LlvmType::Struct { .. }
    )
}

/// `memset`
pub(super) struct Fill;

impl PromotableMemOp for Fill {
    fn access(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Access, Cause> {
        let cx = body.cx();
        let layout = DataLayout::of(body, used.op);
        let ty = used.slot.element_type;
        let covers_padding = check(body, used, layout)?;
        let clears_aggregate = is_aggregate(cx, ty)
            && body.int_constant_of(body.operands(used.op)[SOURCE_OR_BYTE]) == Some(0)
            && has_plain_zero(cx, ty);
        if clears_aggregate || Bits::new(cx, layout).size_of_container(ty).is_some() {
            return Ok(Access::STORE.with_padding(covers_padding));
        }
        Err(Cause::TypeMismatch)
    }

    fn rewrite(
        &self,
        builder: &mut Builder<'_, '_>,
        used: SlotUse<'_>,
        _: Option<Value>,
    ) -> Rewritten {
        let cx = builder.cx();
        let ty = used.slot.element_type;
        let byte = builder.body.operands(used.op)[SOURCE_OR_BYTE];
        let is_zero = builder.body.int_constant_of(byte) == Some(0)
            && cx.int_width(ty).is_none()
            && has_plain_zero(cx, ty);
        let stored = match is_zero {
            true => builder.op(llvm::MLIR_ZERO).value(ty),
            false => Bits::new(cx, DataLayout::of(builder.body, used.op)).splat(builder, byte, ty),
        };
        Rewritten {
            result: None,
            stored: Some(stored),
        }
    }
}

/// Whether the type's `zeroinitializer` is known to be all zero bits. A null pointer of another
/// address space need not be.
fn has_plain_zero(cx: &Context, ty: Type) -> bool {
    let mut parts = vec![ty];
    for _ in 0..MOST_PARTS {
        match parts.pop().map(|part| LlvmType::of(cx, part)) {
            None => return true,
            Some(LlvmType::Array { element, .. } | LlvmType::Vector { element, .. }) => {
                parts.push(element)
            }
            Some(LlvmType::Struct { fields, .. }) => parts.extend(fields),
            Some(LlvmType::Int(_) | LlvmType::Float(_) | LlvmType::Pointer { space: 0, .. }) => {}
            Some(_) => break,
        }
    }
    false
}

/// `memcpy` or `memmove`, which becomes a load from or a store to the other memory.
pub(super) struct Transfer;

impl PromotableMemOp for Transfer {
    fn access(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Access, Cause> {
        let layout = DataLayout::of(body, used.op);
        let covers_padding = check(body, used, layout)?;
        Ok(match used.operands {
            [DESTINATION] => Access::STORE.with_padding(covers_padding).copying(),
            [SOURCE_OR_BYTE] => Access::LOAD.with_padding(covers_padding).copying(),
            _ => Access::NONE,
        })
    }

    fn rewrite(
        &self,
        builder: &mut Builder<'_, '_>,
        used: SlotUse<'_>,
        current: Option<Value>,
    ) -> Rewritten {
        let other = if current.is_some() {
            DESTINATION
        } else {
            SOURCE_OR_BYTE
        };
        let address = builder.body.operands(used.op)[other];
        let alignment = alignment(builder.body, used.op, other).unwrap_or(1);
        let mut stored = None;
        if let Some(value) = current {
            llvm::StoreOp::build(builder, value, address)
                .alignment(alignment)
                .build(&[]);
        } else if used.operands == [DESTINATION] {
            stored = Some(
                llvm::LoadOp::build(builder, address)
                    .alignment(alignment)
                    .value(used.slot.element_type),
            );
        }
        Rewritten {
            result: None,
            stored,
        }
    }
}

/// The alignment that the op promises for an operand. A load or store without one would claim its
/// type's.
pub(super) fn alignment(body: &Body<'_>, op: Op, operand: usize) -> Option<i64> {
    let cx = body.cx();
    let attrs = *llvm::MemoryIntrinsicLike::new(body, op)
        .arg_attrs()?
        .get(operand)?;
    cx.as_int(cx.field(attrs, llvm::names::ALIGN)?)
        .filter(|&alignment| alignment > 0 && alignment.count_ones() == 1)
}
