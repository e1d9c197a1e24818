//! Addresses, alignments and plain accesses: what every rewiring builds.

use std::ops::Range;

use inreg_dialects::llvm::{self, DataLayout, GepIndex, LlvmType};
use inreg_dialects::{Build, ll};
use inreg_ir::{Body, Builder, Context, Op, Type, Value};
use inreg_slots::Piece;

use super::super::build::integer;

/// The alias and loop metadata that holds for every part of an access, as MLIR and LLVM IR name it.
/// Type-based metadata does not.
const SCOPES: [&str; 7] = [
    llvm::LoadOp::ALIAS_SCOPES,
    llvm::LoadOp::NOALIAS_SCOPES,
    llvm::LoadOp::ACCESS_GROUPS,
    ll::ALIAS_SCOPE,
    ll::NO_ALIAS,
    ll::ACCESS_GROUP,
    ll::PARALLEL_LOOP_ACCESS,
];

/// A pointer, and the alignment that it is known to have.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) pointer: Value,
    pub(super) alignment: u64,
}

impl Place {
    /// The start of an `alloca`.
    pub(super) fn of_alloca(body: &Body<'_>, layout: DataLayout<'_>, pointer: Value) -> Self {
        let alloca = body
            .defining_op(pointer)
            .expect("it is the result of an alloca");
        let is_known = layout.knows_sizes() || llvm::AllocaOp::new(body, alloca).alignment() > 0;
        let alignment = if is_known {
            alloca_alignment(body, layout, alloca)
        } else {
            1
        };
        Self { pointer, alignment }
    }

    /// Where a byte of the old slot is, in a piece that stays in memory.
    pub(super) fn in_piece(
        builder: &mut Builder<'_, '_>,
        layout: DataLayout<'_>,
        piece: &Piece,
        offset: u64,
    ) -> Self {
        Self::of_alloca(builder.body, layout, piece.pointer)
            .plus(builder, offset - piece.range.start)
    }

    /// A later place in the same object.
    pub(super) fn plus(self, builder: &mut Builder<'_, '_>, offset: u64) -> Self {
        if offset == 0 {
            return self;
        }
        let ty = builder.body.ty(self.pointer);
        let raw = i32::try_from(offset).ok();
        let wide = raw
            .is_none()
            .then(|| integer(builder, Type::I64, offset as i64));
        let indices = [raw.unwrap_or(GepIndex::DYNAMIC).into()];
        let pointer = llvm::GetelementptrOp::build(builder, self.pointer, &indices, Type::I8)
            .dynamic_indices(wide.as_slice())
            .no_wrap_flags(llvm::NoWrap::INBOUNDS)
            .value(ty);
        Self {
            pointer,
            alignment: alignment_at(self.alignment, offset),
        }
    }

    /// The same place, through a pointer of the address space of `like`. A volatile access must
    /// keep its own.
    pub(super) fn in_space_of(self, builder: &mut Builder<'_, '_>, like: Value) -> Self {
        let ty = builder.body.ty(like);
        if address_space(builder.body, self.pointer) == address_space(builder.body, like) {
            return self;
        }
        Self {
            pointer: builder
                .op(llvm::ADDRSPACECAST)
                .operands(&[self.pointer])
                .value(ty),
            ..self
        }
    }

    /// Builds a load that is a part of the access `whole`.
    pub(super) fn load(self, builder: &mut Builder<'_, '_>, ty: Type, whole: Op) -> Value {
        let load = llvm::LoadOp::build(builder, self.pointer)
            .alignment(self.alignment as i64)
            .build(&[ty]);
        inherit_scopes(builder.body, load, whole);
        builder.body.result(load)
    }

    /// Builds a store that is a part of the access `whole`.
    pub(super) fn store(self, builder: &mut Builder<'_, '_>, value: Value, whole: Op) {
        let store = llvm::StoreOp::build(builder, value, self.pointer)
            .alignment(self.alignment as i64)
            .build(&[]);
        inherit_scopes(builder.body, store, whole);
    }
}

pub(super) fn inherit_scopes(body: &mut Body<'_>, part: Op, whole: Op) {
    for index in 0..body.attrs(whole).len() {
        let attr = body.attrs(whole)[index];
        if SCOPES
            .iter()
            .any(|scope| scope.as_bytes() == body.cx().bytes(attr.name))
        {
            body.set_attr(part, attr.name, Some(attr.value));
        }
    }
}

/// Whether writing the value leaves memory as good as never written.
pub(super) fn is_undefined(body: &Body<'_>, value: Value) -> bool {
    body.defining_op(value)
        .is_some_and(|op| matches!(body.kind(op), llvm::MLIR_UNDEF | llvm::MLIR_POISON))
}

pub(super) fn address_space(body: &Body<'_>, pointer: Value) -> Option<u32> {
    LlvmType::of(body.cx(), body.ty(pointer)).address_space()
}

/// The sum of two offsets, unless it would wrap in the arithmetic of `pointer`.
pub(super) fn advance(
    body: &Body<'_>,
    layout: DataLayout<'_>,
    pointer: Value,
    from: i64,
    by: i64,
) -> Option<i64> {
    let unused_bits = 64u32.saturating_sub(layout.index_bits(address_space(body, pointer)?));
    from.checked_add(by)
        .filter(|&sum| sum << unused_bits >> unused_bits == sum)
}

/// The bytes that an access of `length` at `offset` has in a slot of `size`. If it starts outside,
/// it has none.
pub(super) fn inside(offset: i64, length: u64, size: u64) -> Range<u64> {
    u64::try_from(offset)
        .ok()
        .filter(|&start| start < size)
        .map_or(0..0, |start| start..start + length.min(size - start))
}

pub(super) fn common(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

pub(super) fn alignment_at(alignment: u64, offset: u64) -> u64 {
    1 << (alignment | offset).trailing_zeros().min(32)
}

/// The alignment that an `alloca`, a load or a store of type `ty` states, or else has by default.
pub(super) fn stated_alignment(body: &Body<'_>, layout: DataLayout<'_>, op: Op, ty: Type) -> u64 {
    let stated = body
        .int_attr(op, llvm::LoadOp::ALIGNMENT)
        .filter(|&alignment| alignment > 0);
    alignment_at(
        stated
            .map(|alignment| alignment as u64)
            .or_else(|| layout.abi_align(ty))
            .unwrap_or(1),
        0,
    )
}

pub(super) fn alloca_alignment(body: &Body<'_>, layout: DataLayout<'_>, alloca: Op) -> u64 {
    stated_alignment(body, layout, alloca, allocated_type(body, alloca))
}

pub(super) fn allocated_type(body: &Body<'_>, alloca: Op) -> Type {
    llvm::AllocaOp::new(body, alloca).elem_type()
}

/// An integer constant, read as unsigned.
pub(super) fn unsigned(cx: &Context, constant: inreg_ir::Attr) -> Option<u64> {
    let value = cx.as_int(constant)?;
    let width = cx.ty(cx.attr(constant).ty()?).bit_width()?;
    if width > 64 {
        u64::try_from(value).ok()
    } else {
        Some(value as u64 & (u64::MAX >> (64 - width.max(1))))
    }
}

/// Small enough for its bits to be counted too.
pub(super) fn alloca_size(body: &Body<'_>, layout: DataLayout<'_>, alloca: Op) -> Option<u64> {
    let count = unsigned(
        body.cx(),
        body.constant_of(llvm::AllocaOp::new(body, alloca).array_size())?,
    )?;
    layout
        .alloc_size(allocated_type(body, alloca))?
        .checked_mul(count)
        .filter(|&size| size < 1 << 60)
}

/// Builds an `alloca` in the address space of another.
pub(super) fn alloca(
    builder: &mut Builder<'_, '_>,
    like: Op,
    ty: Type,
    alignment: Option<u64>,
) -> Value {
    let like = llvm::AllocaOp::new(builder.body, like);
    let pointer = builder.ty(like.res());
    let count =
        Some(like.array_size()).filter(|&count| builder.body.int_constant_of(count) == Some(1));
    let count = count.unwrap_or_else(|| integer(builder, Type::I32, 1));
    llvm::AllocaOp::build(builder, count, ty)
        .alignment(alignment.unwrap_or(0) as i64)
        .value(pointer)
}

/// The member of an aggregate that starts last at or before byte `offset`, and the offset in it.
pub(super) fn member_at(
    cx: &Context,
    layout: DataLayout<'_>,
    aggregate: Type,
    offset: u64,
) -> Option<(Type, u64)> {
    match LlvmType::of(cx, aggregate) {
        _ if offset >= layout.alloc_size(aggregate)? => None,
        LlvmType::Array { element, .. } => {
            Some((element, offset.checked_rem(layout.alloc_size(element)?)?))
        }
        LlvmType::Struct { fields, .. } => {
            let offsets = layout.field_offsets(aggregate)?;
            let index = offsets
                .partition_point(|&start| start <= offset)
                .checked_sub(1)?;
            Some((fields[index], offset - offsets[index]))
        }
        _ => None,
    }
}

/// The innermost member that is exactly `range`, in an array of `ty`.
pub(super) fn declared_type(
    cx: &Context,
    layout: DataLayout<'_>,
    mut ty: Type,
    range: &Range<u64>,
) -> Option<Type> {
    let length = range.end - range.start;
    let mut found = None;
    let mut offset = range.start.checked_rem(layout.alloc_size(ty)?)?;
    while offset + length <= layout.alloc_size(ty)? {
        if offset == 0 && length >= layout.store_size(ty)? {
            found = Some(ty);
        }
        let Some(inner) = member_at(cx, layout, ty, offset) else {
            break;
        };
        (ty, offset) = inner;
    }
    found
}
