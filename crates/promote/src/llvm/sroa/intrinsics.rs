//! `memset`, `memcpy` and `memmove`, which are cut wherever the slot is.
//!
//! One that is volatile, or whose length is not a constant, stays whole, and so do the bytes that
//! it may touch.

use std::ops::Range;

use inreg_ir::{Attr, Body, Builder, Context, NamedAttr, Op, OpKind, Type, Value};
use inreg_slots::{
    Cause, Cohesion, Content, DestructurableAccessor, Forwarded, Piece, Pieces, SafeSlotAccess,
    Slice, SlotAccess,
};
use smallvec::SmallVec;

use super::super::build::{integer, undef};
use super::super::intrinsics::{DESTINATION, LENGTH, SOURCE_OR_BYTE, alignment};
use super::addresses::{self, Place, common, inherit_scopes, inside, is_undefined, unsigned};
use super::portable::{self, Extent};
use super::values::PieceValues;
use inreg_dialects::Build;
use inreg_dialects::llvm::{self, DataLayout, IntrMemcpyInlineOp, MemoryIntrinsicLike};

/// The most undefined bytes that are written by a store, rather than a `memset`.
const MOST_STORED: u64 = 8;

fn length(body: &Body<'_>, op: Op) -> Option<u64> {
    let constant = body.operands(op).get(LENGTH).map_or_else(
        || body.attr(op, IntrMemcpyInlineOp::LEN),
        |&length| body.constant_of(length),
    );
    unsigned(body.cx(), constant?)
}

fn is_volatile(body: &Body<'_>, op: Op) -> bool {
    MemoryIntrinsicLike::new(body, op).is_volatile()
}

/// Why the op must stay as it is.
fn pin(body: &Body<'_>, op: Op) -> Option<Cause> {
    is_volatile(body, op)
        .then_some(Cause::Volatile)
        .or(length(body, op).is_none().then_some(Cause::DynamicIndex))
}

/// The bytes that the op touches through an operand, if that points into the slot.
fn bytes(body: &Body<'_>, access: SlotAccess<'_>, operand: usize) -> Option<Range<u64>> {
    Some(inside(
        access.view(operand)?.offset,
        length(body, access.op).unwrap_or(u64::MAX),
        access.slot.size,
    ))
}

fn push_slices(
    body: &Body<'_>,
    access: SlotAccess<'_>,
    content: Content,
    slices: &mut Vec<Slice>,
) -> Result<(), Cause> {
    let pin = pin(body, access.op);
    for operand in [SOURCE_OR_BYTE, DESTINATION] {
        let Some(range) = bytes(body, access, operand) else {
            continue;
        };
        let extent = if content == Content::Copy {
            Extent::Copied
        } else {
            Extent::Filled
        };
        portable::check(
            body,
            DataLayout::of(body, access.allocation),
            access,
            operand,
            extent(length(body, access.op)),
        )?;
        let fits = !range.is_empty()
            && length(body, access.op).is_none_or(|length| length == range.end - range.start);
        let cohesion = match pin {
            Some(cause) if !fits => return Err(cause),
            _ => pin.map_or(Cohesion::Divisible, Cohesion::Pinned),
        };
        slices.push(Slice {
            range,
            writes: operand == DESTINATION,
            content,
            cohesion,
        });
    }
    Ok(())
}

/// Where an operand points, if that is outside the slot, or if all its bytes are in one piece that
/// stays in memory.
fn place(
    builder: &mut Builder<'_, '_>,
    values: PieceValues<'_>,
    (access, pieces): (SlotAccess<'_>, Pieces<'_>),
    operand: usize,
) -> Option<Place> {
    let pointer = builder.body.operands(access.op)[operand];
    let Some(range) = bytes(builder.body, access, operand) else {
        return Some(stated_place(builder.body, access.op, operand));
    };
    let place = Place::in_piece(
        builder,
        values.layout,
        memory_around(pieces, &range)?,
        range.start,
    );
    Some(if is_volatile(builder.body, access.op) {
        place.in_space_of(builder, pointer)
    } else {
        place
    })
}

/// An operand of an intrinsic, with the alignment that the intrinsic promises for it.
fn stated_place(body: &Body<'_>, op: Op, operand: usize) -> Place {
    Place {
        pointer: body.operands(op)[operand],
        alignment: alignment(body, op, operand).unwrap_or(1) as u64,
    }
}

/// The attributes of an argument that points to memory with this alignment.
fn aligned(cx: &Context, alignment: u64) -> Attr {
    if alignment == 1 {
        return Attr::EMPTY_DICT;
    }
    cx.dict_attr(&mut [NamedAttr {
        name: cx.name(llvm::names::ALIGN),
        value: cx.int_attr(Type::I64, alignment as i64),
    }])
}

fn memory_around<'a>(pieces: Pieces<'a>, range: &Range<u64>) -> Option<&'a Piece> {
    let piece = pieces.overlapping(range).first()?;
    (piece.element_type.is_none() && common(&piece.range, range) == *range).then_some(piece)
}

/// The second operand of an intrinsic.
#[derive(Clone, Copy)]
enum Input {
    Memory(Place),
    Byte(Value),
}

/// Builds a part of `whole`, or all of it if there is no `length`. A part of a copy or a store may
/// be a `memset`.
fn intrinsic(
    builder: &mut Builder<'_, '_>,
    whole: Op,
    to: Place,
    from: Input,
    length: Option<u64>,
) {
    let cx = builder.cx();
    let original = builder.body.kind(whole);
    let (kind, second, second_alignment): (OpKind, _, _) = match from {
        Input::Memory(from) => (original, from.pointer, from.alignment),
        Input::Byte(byte)
            if matches!(
                original,
                llvm::INTR_MEMSET_INLINE | llvm::INTR_MEMCPY_INLINE
            ) =>
        {
            (llvm::INTR_MEMSET_INLINE, byte, 1)
        }
        Input::Byte(byte) => (llvm::INTR_MEMSET, byte, 1),
    };
    let inline_length = builder
        .body
        .attr(whole, IntrMemcpyInlineOp::LEN)
        .map(|old| {
            length.map_or(old, |length| {
                cx.int_attr(cx.attr(old).ty().unwrap_or(Type::I64), length as i64)
            })
        });
    let mut operands = SmallVec::<[Value; 3]>::from_slice(&[to.pointer, second]);
    if inline_length.is_none() {
        let old = builder.body.operands(whole).get(LENGTH).copied();
        let ty = old.map_or(Type::I64, |old| builder.body.ty(old));
        operands.extend(
            length
                .map(|length| integer(builder, ty, length as i64))
                .or(old),
        );
    }
    let dicts = [to.alignment, second_alignment, 1].map(|alignment| aligned(cx, alignment));
    let is_volatile = builder
        .body
        .attr(whole, MemoryIntrinsicLike::IS_VOLATILE)
        .unwrap_or(Attr::FALSE);
    let part = (builder
        .op(kind)
        .operands(&operands)
        .attr(IntrMemcpyInlineOp::LEN, inline_length)
        .attr(MemoryIntrinsicLike::IS_VOLATILE, is_volatile))
    .attr(
        MemoryIntrinsicLike::ARG_ATTRS,
        (to.alignment.max(second_alignment) > 1).then(|| cx.array_attr(&dicts[..operands.len()])),
    )
    .build(&[]);
    inherit_scopes(builder.body, part, whole);
}

/// Writes `byte` over a range of the slot, as a part of `whole`.
pub(super) fn fill(
    builder: &mut Builder<'_, '_>,
    values: PieceValues<'_>,
    pieces: Pieces<'_>,
    whole: Op,
    range: &Range<u64>,
    byte: Value,
) {
    for piece in pieces.overlapping(range) {
        let range = common(&piece.range, range);
        if piece.element_type.is_some() {
            values.fill(builder, piece, &range, byte);
        } else {
            let to = Place::in_piece(builder, values.layout, piece, range.start);
            intrinsic(
                builder,
                whole,
                to,
                Input::Byte(byte),
                Some(range.end - range.start),
            );
        }
    }
}

/// `memset`
#[derive(Clone)]
pub(super) struct Fill;

impl SafeSlotAccess for Fill {
    fn slices(
        &self,
        body: &Body<'_>,
        access: SlotAccess<'_>,
        slices: &mut Vec<Slice>,
    ) -> Result<(), Cause> {
        let is_undefined = is_undefined(body, body.operands(access.op)[SOURCE_OR_BYTE]);
        push_slices(
            body,
            access,
            if is_undefined {
                Content::Undefined
            } else {
                Content::Fill
            },
            slices,
        )
    }
}

impl DestructurableAccessor for Fill {
    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value> {
        let op = access.op;
        let values = PieceValues::at(builder.body, access.allocation);
        let range = bytes(builder.body, access, DESTINATION)?;
        let byte = builder.body.operands(op)[SOURCE_OR_BYTE];
        if pin(builder.body, op).is_none() {
            fill(builder, values, pieces, op, &range, byte);
        } else {
            let to = place(builder, values, (access, pieces), DESTINATION).expect("it is pinned");
            intrinsic(builder, op, to, Input::Byte(byte), None);
        }
        None
    }
}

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
