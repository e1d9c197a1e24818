//! `memcpy` and `memmove`, which become a load, a store or a smaller copy for each piece.
//!
//! ```text
//! memcpy(%s, %from, 16)         =>        store (load i32, %from), %piece
//!                                         memcpy(%rest, %from + 4, 12)
//! ```

use std::ops::Range;

use inreg_dialects::Build;
use inreg_dialects::llvm::{self, DataLayout};
use inreg_ir::{Body, Builder, Op, Type, Value};
use inreg_slots::{
    Cause, Content, DestructurableAccessor, Forwarded, Pieces, SafeSlotAccess, Slice, SlotAccess,
};

use super::super::build::{integer, undef};
use super::super::intrinsics::{DESTINATION, SOURCE_OR_BYTE};
use super::addresses::{self, Place, common};
use super::intrinsics::{
    Input, aligned, bytes, intrinsic, is_volatile, memory_around, pin, place, push_slices,
    stated_place,
};
use super::portable::{self, Extent};
use super::values::PieceValues;

/// The most undefined bytes that are written by a store, rather than a `memset`.
const MOST_STORED: u64 = 8;

/// `memcpy` or `memmove`
#[derive(Clone)]
pub(super) struct Transfer;

/// Whether the op copies bytes of the slot onto themselves.
fn does_nothing(body: &Body<'_>, access: SlotAccess<'_>) -> bool {
    access.view(DESTINATION) == access.view(SOURCE_OR_BYTE) && !is_volatile(body, access.op)
}

impl SafeSlotAccess for Transfer {
    fn slices(
        &self,
        body: &Body<'_>,
        access: SlotAccess<'_>,
        slices: &mut Vec<Slice>,
    ) -> Result<(), Cause> {
        if does_nothing(body, access) {
            // Without a layout, equal offsets need not be one place.
            let layout = DataLayout::of(body, access.allocation);
            [DESTINATION, SOURCE_OR_BYTE]
                .into_iter()
                .try_for_each(|operand| {
                    portable::check(body, layout, access, operand, Extent::Copied(Some(0)))
                })
        } else {
            push_slices(body, access, Content::Copy, slices)
        }
    }

    fn copies(&self) -> bool {
        true
    }
}

impl DestructurableAccessor for Transfer {
    fn forward(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        parts: &[Forwarded],
    ) -> bool {
        let layout = DataLayout::of(builder.body, access.allocation);
        let body = &*builder.body;
        let can_repeat = |part: &Forwarded| match llvm::StoreOp::of(body, part.writer) {
            // A store of an aggregate also writes its padding.
            Some(store) => {
                layout.store_size(body.ty(store.value())) == Some(part.range.end - part.range.start)
            }
            // An inline copy must not become a call, and has no form that allows overlap.
            None => {
                llvm::TransferLike::of(body, part.writer).is_some()
                    && body.kind(access.op) != llvm::INTR_MEMCPY_INLINE
            }
        };
        if !portable::is_settled(body, layout, access.allocation) || !parts.iter().all(can_repeat) {
            return false;
        }
        let destination = stated_place(body, access.op, DESTINATION);
        for part in parts {
            builder.body.refresh(part.writer);
            let to = destination.plus(builder, part.range.start);
            if let Some(store) = llvm::StoreOp::of(builder.body, part.writer) {
                let value = store.value();
                to.store(builder, value, access.op);
            } else {
                let from = stated_place(builder.body, part.writer, SOURCE_OR_BYTE)
                    .plus(builder, part.skipped);
                let length = integer(
                    builder,
                    Type::I64,
                    (part.range.end - part.range.start) as i64,
                );
                let alignments = [to.alignment, from.alignment, 1]
                    .map(|alignment| aligned(builder.cx(), alignment));
                // It has no alias scopes: those of the two copies were about other accesses.
                llvm::IntrMemmoveOp::build(builder, to.pointer, from.pointer, length, false)
                    .arg_attrs(&alignments)
                    .build(&[]);
            }
        }
        true
    }

    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value> {
        let op = access.op;
        let values = PieceValues::at(builder.body, access.allocation);
        if does_nothing(builder.body, access) {
            return None;
        }
        let copy = Parts { values, pieces, op };
        let place = |builder: &mut Builder<'_, '_>, operand| {
            place(builder, values, (access, pieces), operand)
                .expect("it is outside the slot, or stays in memory")
        };
        let stays = |range| memory_around(pieces, range).is_some();
        match (
            &bytes(builder.body, access, DESTINATION),
            &bytes(builder.body, access, SOURCE_OR_BYTE),
        ) {
            _ if pin(builder.body, op).is_some() => {
                let to = place(builder, DESTINATION);
                let from = place(builder, SOURCE_OR_BYTE);
                intrinsic(builder, op, to, Input::Memory(from), None);
            }
            (Some(to), _) if pieces.overlapping(to).is_empty() => {}
            // Only a copy that leaves the slot has two lengths.
            (Some(to), Some(from)) if to.end - to.start != from.end - from.start => {}
            (Some(to), Some(from))
                if !(stays(from) && (stays(to) || common(to, from).is_empty())) =>
            {
                if stays(to) && common(to, from).is_empty() {
                    let to = place(builder, DESTINATION);
                    copy.outward(builder, from, to);
                } else {
                    let spare = spare_slot(builder, access.allocation, from.end - from.start);
                    copy.outward(builder, from, spare);
                    copy.inward(builder, to, spare);
                }
            }
            (Some(to), _) => {
                let from = place(builder, SOURCE_OR_BYTE);
                copy.inward(builder, to, from);
            }
            (None, from) => {
                let to = place(builder, DESTINATION);
                copy.outward(builder, from.as_ref()?, to);
            }
        }
        None
    }
}

/// A slot for a copy from one part of a slot to another to go through. It is split in its turn,
/// where either is.
fn spare_slot(builder: &mut Builder<'_, '_>, beside: Op, length: u64) -> Place {
    let ty = super::bytes(builder.cx(), length);
    Place {
        pointer: addresses::alloca(
            &mut Builder::before(builder.body, beside),
            beside,
            ty,
            Some(1),
        ),
        alignment: 1,
    }
}

/// The parts of the copy `op`, between a range of the slot and other memory.
#[derive(Clone, Copy)]
struct Parts<'a> {
    values: PieceValues<'a>,
    pieces: Pieces<'a>,
    op: Op,
}

impl Parts<'_> {
    fn inward(self, builder: &mut Builder<'_, '_>, bytes: &Range<u64>, source: Place) {
        for piece in self.pieces.overlapping(bytes) {
            let range = common(&piece.range, bytes);
            let from = source.plus(builder, range.start - bytes.start);
            if piece.element_type.is_some() {
                let value = from.load(builder, self.values.type_within(piece, &range), self.op);
                self.values.write(builder, piece, &range, value);
            } else {
                let to = Place::in_piece(builder, self.values.layout, piece, range.start);
                intrinsic(
                    builder,
                    self.op,
                    to,
                    Input::Memory(from),
                    Some(range.end - range.start),
                );
            }
        }
    }

    fn outward(self, builder: &mut Builder<'_, '_>, bytes: &Range<u64>, destination: Place) {
        let mut done = bytes.start;
        for piece in self.pieces.overlapping(bytes) {
            let range = common(&piece.range, bytes);
            self.out_of_gap(
                builder,
                done - bytes.start..range.start - bytes.start,
                destination,
            );
            let to = destination.plus(builder, range.start - bytes.start);
            if piece.element_type.is_some() {
                let value = self.values.read(builder, piece, &range);
                to.store(builder, value, self.op);
            } else {
                let from = Place::in_piece(builder, self.values.layout, piece, range.start);
                intrinsic(
                    builder,
                    self.op,
                    to,
                    Input::Memory(from),
                    Some(range.end - range.start),
                );
            }
            done = range.end;
        }
        self.out_of_gap(
            builder,
            done - bytes.start..bytes.end - bytes.start,
            destination,
        );
    }

    /// Bytes that were never written are `undef`. Leaving the destination as it is would not do: it
    /// may be poison.
    fn out_of_gap(self, builder: &mut Builder<'_, '_>, gap: Range<u64>, destination: Place) {
        let length @ 1.. = gap.end - gap.start else {
            return;
        };
        let to = destination.plus(builder, gap.start);
        if length <= MOST_STORED {
            let value = undef(builder, self.values.integer_type(length));
            to.store(builder, value, self.op);
        } else {
            let byte = undef(builder, Type::I8);
            intrinsic(builder, self.op, to, Input::Byte(byte), Some(length));
        }
    }
}
