//! `memset`, and what it shares with the [copies](super::transfers). All are cut wherever the slot
//! is.
//!
//! One that is volatile, or whose length is not a constant, stays whole, and so do the bytes that
//! it may touch.

use std::ops::Range;

use inreg_dialects::llvm::{self, DataLayout, IntrMemcpyInlineOp, MemoryIntrinsicLike};
use inreg_ir::{Attr, Body, Builder, Context, NamedAttr, Op, OpKind, Type, Value};
use inreg_slots::{
    Cause, Cohesion, Content, DestructurableAccessor, Piece, Pieces, SafeSlotAccess, Slice,
    SlotAccess,
};
use smallvec::SmallVec;

use super::super::build::integer;
use super::super::intrinsics::{DESTINATION, LENGTH, SOURCE_OR_BYTE, alignment};
use super::addresses::{Place, common, inherit_scopes, inside, is_undefined, unsigned};
use super::portable::{self, Extent};
use super::values::PieceValues;

pub(super) fn length(body: &Body<'_>, op: Op) -> Option<u64> {
    let constant = body.operands(op).get(LENGTH).map_or_else(
        || body.attr(op, IntrMemcpyInlineOp::LEN),
        |&length| body.constant_of(length),
    );
    unsigned(body.cx(), constant?)
}

pub(super) fn is_volatile(body: &Body<'_>, op: Op) -> bool {
    MemoryIntrinsicLike::new(body, op).is_volatile()
}

/// Why the op must stay as it is.
pub(super) fn pin(body: &Body<'_>, op: Op) -> Option<Cause> {
    is_volatile(body, op)
        .then_some(Cause::Volatile)
        .or(length(body, op).is_none().then_some(Cause::DynamicIndex))
}

/// The bytes that the op touches through an operand, if that points into the slot.
pub(super) fn bytes(body: &Body<'_>, access: SlotAccess<'_>, operand: usize) -> Option<Range<u64>> {
    Some(inside(
        access.view(operand)?.offset,
        length(body, access.op).unwrap_or(u64::MAX),
        access.slot.size,
    ))
}

pub(super) fn push_slices(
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
pub(super) fn place(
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
pub(super) fn stated_place(body: &Body<'_>, op: Op, operand: usize) -> Place {
    Place {
        pointer: body.operands(op)[operand],
        alignment: alignment(body, op, operand).unwrap_or(1) as u64,
    }
}

/// The attributes of an argument that points to memory with this alignment.
pub(super) fn aligned(cx: &Context, alignment: u64) -> Attr {
    if alignment == 1 {
        return Attr::EMPTY_DICT;
    }
    cx.dict_attr(&mut [NamedAttr {
        name: cx.name(llvm::names::ALIGN),
        value: cx.int_attr(Type::I64, alignment as i64),
    }])
}

pub(super) fn memory_around<'a>(pieces: Pieces<'a>, range: &Range<u64>) -> Option<&'a Piece> {
    let piece = pieces.overlapping(range).first()?;
    (piece.element_type.is_none() && common(&piece.range, range) == *range).then_some(piece)
}

/// The second operand of an intrinsic.
#[derive(Clone, Copy)]
pub(super) enum Input {
    Memory(Place),
    Byte(Value),
}

/// Builds a part of `whole`, or all of it if there is no `length`. A part of a copy or a store may
/// be a `memset`.
pub(super) fn intrinsic(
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
