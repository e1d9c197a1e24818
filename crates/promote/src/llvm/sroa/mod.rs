//! Splitting an `llvm.alloca`. The units are bytes.
//!
//! An access outside the slot has undefined behaviour, so what is outside is left out, and reads as
//! `undef`.

mod accesses;
mod addresses;
mod calls;
mod choices;
mod fragments;
mod intrinsics;
mod portable;
mod transfers;
mod values;

use std::ops::Range;

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, DataLayout, Gep, LlvmType};
use inreg_ir::{Body, Builder, Context, Op, Type, Value};
use inreg_slots::{
    Cause, Content, DestructurableAccessor, DestructurableAllocation, DestructurableSlot,
    Interfaces, MemorySlot, Pieces, SafeSlotAccess, Slice, SlotAccess, SlotView, Surroundings,
    View,
};

use self::addresses::{alignment_at, alloca_alignment, alloca_size, allocated_type, declared_type};
use self::values::PieceValues;
use super::intrinsics::is_aggregate;

pub(super) fn register(cx: &mut Context) {
    Interfaces::add_destructurable(cx, &[llvm::ALLOCA], Alloca);
    Interfaces::add_slot_view(cx, &[llvm::GETELEMENTPTR, llvm::SELECT], Address);
    Interfaces::add_accessor(cx, &[llvm::LOAD, llvm::STORE], accesses::LoadOrStore);
    Interfaces::add_accessor(
        cx,
        &[llvm::INTR_MEMSET, llvm::INTR_MEMSET_INLINE],
        intrinsics::Fill,
    );
    let transfers = [
        llvm::INTR_MEMCPY,
        llvm::INTR_MEMCPY_INLINE,
        llvm::INTR_MEMMOVE,
    ];
    Interfaces::add_accessor(cx, &transfers, transfers::Transfer);
    Interfaces::add_safe_access(
        cx,
        &[
            llvm::INTR_LIFETIME_START,
            llvm::INTR_LIFETIME_END,
            llvm::INTR_DBG_DECLARE,
        ],
        Marker,
    );
    Interfaces::add_rewiring(
        cx,
        &[llvm::INTR_LIFETIME_START, llvm::INTR_LIFETIME_END],
        Lifetime,
    );
    Interfaces::add_rewiring(
        cx,
        &[llvm::INTR_DBG_DECLARE, ll::DBG_RECORD],
        fragments::Declare,
    );
    Interfaces::add_safe_access(cx, &[llvm::CALL, llvm::INVOKE], calls::Call);
}

struct Alloca;

impl DestructurableAllocation for Alloca {
    fn is_scalar(&self, body: &Body<'_>, op: Op) -> bool {
        // What has no fixed size cannot be split, but may still be promoted whole.
        !is_aggregate(body.cx(), allocated_type(body, op))
            && body.int_constant_of(llvm::AllocaOp::new(body, op).array_size()) == Some(1)
            || alloca_size(body, DataLayout::of(body, op), op).is_none()
    }

    fn slot(&self, body: &Body<'_>, op: Op) -> Result<DestructurableSlot, Cause> {
        if llvm::AllocaOp::new(body, op).inalloca() || body.attr(op, ll::SWIFT_ERROR).is_some() {
            return Err(Cause::Pinned);
        }
        let size = alloca_size(body, DataLayout::of(body, op), op).ok_or(Cause::NotScalar)?;
        let memory = MemorySlot {
            pointer: body.result(op),
            element_type: allocated_type(body, op),
        };
        Ok(DestructurableSlot {
            memory,
            size,
            view: View::default(),
        })
    }

    fn piece_type(
        &self,
        body: &Body<'_>,
        op: Op,
        range: &Range<u64>,
        slices: &[&Slice],
    ) -> Result<Type, Cause> {
        let values = PieceValues::at(body, op);
        values.choose(range, slices, || {
            declared_type(body.cx(), values.layout, allocated_type(body, op), range)
        })
    }

    fn allows_memory_pieces(&self) -> bool {
        true
    }

    /// Without a layout, a range has a known size only if it is always accessed as one type.
    fn can_stay_in_memory(
        &self,
        body: &Body<'_>,
        op: Op,
        range: &Range<u64>,
        slices: &[&Slice],
    ) -> bool {
        let layout = DataLayout::of(body, op);
        let is_whole_member = || {
            let member = declared_type(body.cx(), layout, allocated_type(body, op), range);
            let content = member
                .filter(|&ty| layout.alloc_size(ty) == Some(range.end - range.start))
                .map(Content::Value);
            slices
                .iter()
                .all(|slice| slice.range == *range && Some(slice.content) == content)
        };
        portable::is_settled(body, layout, op) || is_whole_member()
    }

    fn allocate(
        &self,
        builder: &mut Builder<'_, '_>,
        op: Op,
        range: &Range<u64>,
        element_type: Option<Type>,
    ) -> Value {
        if let Some(ty) = element_type {
            return addresses::alloca(builder, op, ty, None);
        }
        let cx = builder.cx();
        let layout = DataLayout::of(builder.body, op);
        let declared = declared_type(cx, layout, allocated_type(builder.body, op), range);
        let ty = declared.filter(|&ty| layout.alloc_size(ty) == Some(range.end - range.start));
        let ty = ty.unwrap_or_else(|| bytes(cx, range.end - range.start));
        let alignment = alignment_at(alloca_alignment(builder.body, layout, op), range.start);
        addresses::alloca(builder, op, ty, Some(alignment))
    }

    fn unfold(&self, body: &mut Body<'_>, around: Surroundings<'_>) -> Result<(), (Op, Cause)> {
        choices::unfold(body, around)
    }
}

fn bytes(cx: &Context, count: u64) -> Type {
    LlvmType::Array {
        count,
        element: Type::I8,
    }
    .intern(cx)
}

/// `getelementptr`, and `select`, whose result is never known.
struct Address;

impl SlotView for Address {
    fn view(&self, body: &Body<'_>, op: Op, _: usize, base: &View) -> Result<View, Cause> {
        let gep = Gep::of(body, op).ok_or(Cause::DynamicIndex)?;
        let layout = DataLayout::of(body, op);
        let offset = gep.constant_offset(layout).ok_or(Cause::DynamicIndex)?;
        let offset = addresses::advance(body, layout, gep.base(), base.offset, offset)
            .ok_or(Cause::OutOfBounds)?;
        Ok(View {
            offset,
            ..View::default()
        })
    }
}

/// An op that says something about a slot, and touches none of it.
struct Marker;

impl SafeSlotAccess for Marker {
    fn slices(&self, _: &Body<'_>, _: SlotAccess<'_>, _: &mut Vec<Slice>) -> Result<(), Cause> {
        Ok(())
    }
}

/// A marker of the start or the end of a slot's life. The pieces that stay in memory get their own.
struct Lifetime;

impl DestructurableAccessor for Lifetime {
    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value> {
        let kind = builder.body.kind(access.op);
        // Before LLVM 22, a marker could be given another address than the first. It then only
        // spoils the contents.
        let is_for_all = access.operands[0].1.offset == 0;
        for piece in pieces
            .all()
            .iter()
            .filter(|piece| is_for_all && piece.element_type.is_none())
        {
            builder.op(kind).operands(&[piece.pointer]).build(&[]);
        }
        None
    }
}
