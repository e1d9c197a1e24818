//! `memset`, `memcpy` and `memmove`, which are cut wherever the slot is.
//!
//! One that is volatile, or whose length is not a constant, stays whole, and so do the bytes that
//! it may touch.

use std::ops::Range;

use inreg_ir::{Attr, Body, Builder, NamedAttr, Op, OpKind, Type, Value};
use inreg_slots::{
    Cause, Cohesion, Content, DestructurableAccessor, Piece, Pieces, SafeSlotAccess, Slice,
    SlotAccess,
};
use smallvec::SmallVec;

use super::super::intrinsics::{DESTINATION, LENGTH, SOURCE_OR_BYTE, alignment};
use super::addresses::{
    self, Place, common, inherit_scopes, inside, integer, is_undefined, undef, unsigned,
};
use super::grains::Grains;
use inreg_dialects::llvm;

/// The most undefined bytes that are written by a store, rather than a `memset`.
const MOST_STORED: u64 = 8;

fn length(body: &Body<'_>, op: Op) -> Option<u64> {
    let constant = body
        .operands(op)
        .get(LENGTH)
        .map_or_else(|| body.attr(op, "len"), |&length| body.constant_of(length));
    unsigned(body.cx(), constant?)
}

fn is_volatile(body: &Body<'_>, op: Op) -> bool {
    body.int_attr(op, "isVolatile") != Some(0)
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
    grains: Grains<'_>,
    (access, pieces): (SlotAccess<'_>, Pieces<'_>),
    operand: usize,
) -> Option<Place> {
    let pointer = builder.body.operands(access.op)[operand];
    let Some(range) = bytes(builder.body, access, operand) else {
        return Some(Place {
            pointer,
            alignment: alignment(builder.body, access.op, operand).unwrap_or(1) as u64,
        });
    };
    let place = Place::in_piece(
        builder,
        grains.layout,
        memory_around(pieces, &range)?,
        range.start,
    );
    Some(if is_volatile(builder.body, access.op) {
        place.in_space_of(builder, pointer)
    } else {
        place
    })
}

fn memory_around<'a>(pieces: Pieces<'a>, range: &Range<u64>) -> Option<&'a Piece> {
    let piece = pieces.overlapping(range).first()?;
    (piece.element_type.is_none() && common(&piece.range, range) == *range).then_some(piece)
}

/// The second operand of an intrinsic.
#[derive(Clone, Copy)]
enum Source {
    Memory(Place),
    Byte(Value),
}

/// Builds a part of `whole`, or all of it if there is no `length`. A part of a copy or a store may
/// be a `memset`.
fn intrinsic(
    builder: &mut Builder<'_, '_>,
    whole: Op,
    to: Place,
    from: Source,
    length: Option<u64>,
) {
    let cx = builder.cx();
    let original = builder.body.kind(whole);
    let (kind, second, second_alignment): (OpKind, _, _) = match from {
        Source::Memory(from) => (original, from.pointer, from.alignment),
        Source::Byte(byte)
            if matches!(
                original,
                llvm::INTR_MEMSET_INLINE | llvm::INTR_MEMCPY_INLINE
            ) =>
        {
            (llvm::INTR_MEMSET_INLINE, byte, 1)
        }
        Source::Byte(byte) => (llvm::INTR_MEMSET, byte, 1),
    };
    let inline_length = builder.body.attr(whole, "len").map(|old| {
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
    let aligned = |alignment: u64| match alignment {
        1 => Attr::EMPTY_DICT,
        _ => cx.dict_attr(&mut [NamedAttr {
            name: cx.name("llvm.align"),
            value: cx.int_attr(Type::I64, alignment as i64),
        }]),
    };
    let dicts = [
        aligned(to.alignment),
        aligned(second_alignment),
        Attr::EMPTY_DICT,
    ];
    let is_volatile = builder
        .body
        .attr(whole, "isVolatile")
        .unwrap_or(Attr::FALSE);
    let part = (builder
        .op(kind)
        .operands(&operands)
        .attr("len", inline_length)
        .attr("isVolatile", is_volatile))
    .attr(
        "arg_attrs",
        (to.alignment.max(second_alignment) > 1).then(|| cx.array_attr(&dicts[..operands.len()])),
    )
    .build(&[]);
    inherit_scopes(builder.body, part, whole);
}

/// Writes `byte` over a range of the slot, as a part of `whole`.
pub(super) fn fill(
    builder: &mut Builder<'_, '_>,
    grains: Grains<'_>,
    pieces: Pieces<'_>,
    whole: Op,
    range: &Range<u64>,
    byte: Value,
) {
    for piece in pieces.overlapping(range) {
        let range = common(&piece.range, range);
        if piece.element_type.is_some() {
            grains.fill(builder, piece, &range, byte);
        } else {
            let to = Place::in_piece(builder, grains.layout, piece, range.start);
            intrinsic(
                builder,
                whole,
                to,
                Source::Byte(byte),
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
        let grains = Grains::at(builder.body, access.allocation);
        let range = bytes(builder.body, access, DESTINATION)?;
        let byte = builder.body.operands(op)[SOURCE_OR_BYTE];
        if pin(builder.body, op).is_none() {
            fill(builder, grains, pieces, op, &range, byte);
        } else {
            let to = place(builder, grains, (access, pieces), DESTINATION).expect("it is pinned");
            intrinsic(builder, op, to, Source::Byte(byte), None);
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
            Ok(())
        } else {
            push_slices(body, access, Content::Copy, slices)
        }
    }

    fn copies(&self) -> bool {
        true
    }
}

impl DestructurableAccessor for Transfer {
    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value> {
        let op = access.op;
        let grains = Grains::at(builder.body, access.allocation);
        if does_nothing(builder.body, access) {
            return None;
        }
        let copy = Parts { grains, pieces, op };
        let place = |builder: &mut Builder<'_, '_>, operand| {
            place(builder, grains, (access, pieces), operand)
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
                intrinsic(builder, op, to, Source::Memory(from), None);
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
    grains: Grains<'a>,
    pieces: Pieces<'a>,
    op: Op,
}

impl Parts<'_> {
    fn inward(self, builder: &mut Builder<'_, '_>, bytes: &Range<u64>, source: Place) {
        for piece in self.pieces.overlapping(bytes) {
            let range = common(&piece.range, bytes);
            let from = source.plus(builder, range.start - bytes.start);
            if piece.element_type.is_some() {
                let value = from.load(builder, self.grains.type_within(piece, &range), self.op);
                self.grains.write(builder, piece, &range, value);
            } else {
                let to = Place::in_piece(builder, self.grains.layout, piece, range.start);
                intrinsic(
                    builder,
                    self.op,
                    to,
                    Source::Memory(from),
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
                let value = self.grains.read(builder, piece, &range);
                to.store(builder, value, self.op);
            } else {
                let from = Place::in_piece(builder, self.grains.layout, piece, range.start);
                intrinsic(
                    builder,
                    self.op,
                    to,
                    Source::Memory(from),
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
            let value = undef(builder, self.grains.integer_type(length));
            to.store(builder, value, self.op);
        } else {
            let byte = undef(builder, Type::I8);
            intrinsic(builder, self.op, to, Source::Byte(byte), Some(length));
        }
    }
}
