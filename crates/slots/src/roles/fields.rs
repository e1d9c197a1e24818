//! Splitting by the role `field`.
//!
//! A unit is a leaf: a part with no members. A piece is what some access loads or stores as one
//! value, so each access is built again as it was, on the pointer of its piece.

use std::ops::Range;

use inreg_ir::decl::{Members, Part, RoleKind};
use inreg_ir::{Body, Builder, Context, NewOp, Op, Type, TypeKind, Value};

use super::ByRole;
use super::memory::{Transfer, contents, default_op, position, role};
use crate::{
    Cause, Cohesion, Content, DestructurableAccessor, DestructurableAllocation, DestructurableSlot,
    MemorySlot, Pieces, SafeSlotAccess, Slice, SlotAccess, SlotView, View,
};

/// How many types are looked at to measure one. Aliases can spell exponentially many.
const MOST_TYPES: u32 = 1 << 12;

/// How many units a type has. One without members has one, even if it is an empty record.
fn leaves(cx: &Context, ty: Type) -> Result<u64, Cause> {
    let mut total = 0u64;
    let mut unvisited = vec![(ty, 1u64)];
    for _ in 0..MOST_TYPES {
        let Some((ty, copies)) = unvisited.pop() else {
            return Ok(total);
        };
        match cx.members(ty) {
            Some(Members::Record(fields)) if !fields.is_empty() => {
                unvisited.extend(fields.iter().map(|&field| (field, copies)))
            }
            Some(Members::Array(count @ 1.., element)) => {
                unvisited.push((element, copies.saturating_mul(count)))
            }
            _ => total = total.saturating_add(copies),
        }
        if total > u32::MAX.into() {
            break;
        }
    }
    Err(Cause::TooManyPieces)
}

/// The units before the member at an index, and its type.
fn member(cx: &Context, ty: Type, index: i64) -> Result<(u64, Type), Cause> {
    match (
        cx.members(ty).ok_or(Cause::TypeMismatch)?,
        u64::try_from(index),
    ) {
        (Members::Record(fields), Ok(index)) if index < fields.len() as u64 => {
            let before = fields[..index as usize]
                .iter()
                .map(|&field| leaves(cx, field));
            Ok((before.sum::<Result<_, _>>()?, fields[index as usize]))
        }
        (Members::Array(count, element), Ok(index)) if index < count => {
            Ok((index.saturating_mul(leaves(cx, element)?), element))
        }
        _ => Err(Cause::OutOfBounds),
    }
}

/// The type of the pointer to a piece of an allocation.
fn piece_pointer(body: &Body<'_>, allocation: Op, ty: Type) -> Result<Type, Cause> {
    let cx = body.cx();
    let decl = body.decl(allocation).expect("it has a role");
    let &RoleKind::Allocates { typed, .. } = role(body, allocation)? else {
        return Err(Cause::TypeMismatch);
    };
    let pointer = cx.with_pointee(body.ty(body.result(allocation)), ty);
    let can_be_stated = typed.is_none_or(|attr| {
        decl.attrs[attr]
            .constraint
            .rule
            .admits(cx, cx.type_attr(ty))
    });
    pointer
        .filter(|&pointer| can_be_stated && decl.results[0].constraint.rule.admits(cx, pointer))
        .ok_or(Cause::TypeMismatch)
}

/// Builds an op like `op`, with other operands and results.
fn rebuild(builder: &mut Builder<'_, '_>, op: Op, operands: &[Value], results: &[Type]) -> Op {
    let body = &mut *builder.body;
    let attrs = &body.attrs(op).to_vec();
    let group_sizes = &body.group_sizes(op).to_vec();
    let parts = NewOp {
        location: builder.location,
        operands,
        group_sizes,
        results,
        attrs,
        regions: &[],
    };
    let new = body.create(body.kind(op), parts);
    body.insert(builder.point, new);
    new
}

impl DestructurableAllocation for ByRole {
    fn is_scalar(&self, body: &Body<'_>, op: Op) -> bool {
        !contents(body, op).is_ok_and(|ty| body.cx().members(ty).is_some())
    }

    fn slot(&self, body: &Body<'_>, op: Op) -> Result<DestructurableSlot, Cause> {
        let memory = MemorySlot {
            pointer: body.result(op),
            element_type: contents(body, op)?,
        };
        // The ops on other pointers count in units of their own.
        body.cx()
            .pointee(body.ty(memory.pointer))
            .ok_or(Cause::NotScalar)?;
        if self.is_scalar(body, op) {
            default_op(body, op, memory.element_type)?;
        }
        Ok(DestructurableSlot {
            size: leaves(body.cx(), memory.element_type)?,
            memory,
            view: View::default(),
        })
    }

    fn piece_type(
        &self,
        body: &Body<'_>,
        op: Op,
        _: &Range<u64>,
        slices: &[&Slice],
    ) -> Result<Type, Cause> {
        match slices[0].content {
            _ if slices.iter().any(|slice| slice.range != slices[0].range) => {
                Err(Cause::WholeAndParts)
            }
            Content::Value(ty)
                if slices
                    .iter()
                    .all(|slice| slice.content == slices[0].content) =>
            {
                default_op(body, op, ty)
                    .and(piece_pointer(body, op, ty))
                    .map(|_| ty)
            }
            _ => Err(Cause::TypeMismatch),
        }
    }

    fn allocate(
        &self,
        builder: &mut Builder<'_, '_>,
        op: Op,
        _: &Range<u64>,
        element_type: Option<Type>,
    ) -> Value {
        let ty = element_type.expect("no piece stays in memory");
        let pointer = piece_pointer(builder.body, op, ty).expect("it chose the type");
        let operands = builder.body.operands(op).to_vec();
        let piece = rebuild(builder, op, &operands, &[pointer]);
        let body = &mut *builder.body;
        if let (
            Some(decl),
            Some(&RoleKind::Allocates {
                typed: Some(attr), ..
            }),
        ) = (body.decl(op), body.role(op))
        {
            body.set_attr(piece, decl.attrs[attr].key, Some(body.cx().type_attr(ty)));
        }
        body.result(piece)
    }
}

/// The indices in the operands or the attribute that a `field` role names, if all are constants.
fn constant_path(body: &Body<'_>, op: Op, path: Part) -> Option<Vec<i64>> {
    let cx = body.cx();
    match path {
        Part::Operand(group) => body
            .operands_at(op, group)
            .iter()
            .map(|&index| body.int_constant_of(index))
            .collect(),
        Part::Attr(index) | Part::Result(index) => {
            let attr = body.attr_at(op, index)?;
            cx.as_ints(attr)
                .map(Vec::from_iter)
                .or_else(|| cx.as_int(attr).map(|index| vec![index]))
        }
    }
}

impl SlotView for ByRole {
    fn view(&self, body: &Body<'_>, op: Op, operand: usize, base: &View) -> Result<View, Cause> {
        let (pointer, indices) = match *role(body, op)? {
            RoleKind::Field { path, pointer } => (pointer, constant_path(body, op, path)),
            RoleKind::ComputedField { path, pointer } => (pointer, path(body, op)),
            _ => unreachable!("it was entered by its role"),
        };
        if operand != position(body, op, pointer) {
            return Err(Cause::Escapes);
        }
        let cx = body.cx();
        let mut offset = base.offset;
        let mut ty = cx
            .pointee(body.ty(body.operands(op)[operand]))
            .ok_or(Cause::TypeMismatch)?;
        for index in indices.ok_or(Cause::DynamicIndex)? {
            let (before, inner) = member(cx, ty, index)?;
            (offset, ty) = (offset.saturating_add_unsigned(before), inner);
        }
        if cx.pointee(body.ty(body.result(op))) == Some(ty) {
            Ok(View {
                offset,
                ..View::default()
            })
        } else {
            Err(Cause::TypeMismatch)
        }
    }
}

/// The units that a load or a store touches.
fn range(
    body: &Body<'_>,
    access: SlotAccess<'_>,
    transfer: &Transfer,
) -> Result<Range<u64>, Cause> {
    let [(_, view)] = access.operands else {
        return Err(Cause::Escapes);
    };
    access.view(transfer.pointer).ok_or(Cause::Escapes)?;
    let cx = body.cx();
    let ty = body.ty(transfer.value);
    let pointer = body.ty(body.operands(access.op)[transfer.pointer]);
    // Only a slot of a role is measured in leaves, and has pieces that this op can take.
    if matches!(cx.ty(pointer), TypeKind::MemRef { .. }) || body.role(access.allocation).is_none() {
        return Err(Cause::Unsplittable);
    }
    let rule = &body.decl(access.op).expect("it has a role").operands[transfer.address.pointer]
        .constraint
        .rule;
    if cx.pointee(pointer) != Some(ty)
        || !rule.admits(cx, piece_pointer(body, access.allocation, ty)?)
    {
        return Err(Cause::TypeMismatch);
    }
    let start = u64::try_from(view.offset).map_err(|_| Cause::OutOfBounds)?;
    Ok(start..start + leaves(cx, ty)?)
}

impl SafeSlotAccess for ByRole {
    fn slices(
        &self,
        body: &Body<'_>,
        access: SlotAccess<'_>,
        slices: &mut Vec<Slice>,
    ) -> Result<(), Cause> {
        let transfer = Transfer::of(body, access.op)?;
        let range = range(body, access, &transfer)?;
        let content = Content::Value(body.ty(transfer.value));
        slices.push(Slice {
            range,
            writes: transfer.stores,
            content,
            cohesion: Cohesion::Whole,
        });
        Ok(())
    }
}

impl DestructurableAccessor for ByRole {
    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value> {
        let body = &*builder.body;
        let op = access.op;
        let transfer = Transfer::of(body, op).expect("it agreed");
        let mut operands = body.operands(op).to_vec();
        let results = Vec::from_iter(body.types(body.results(op)));
        operands[transfer.pointer] = pieces
            .overlapping(&range(body, access, &transfer).expect("it agreed"))
            .first()?
            .pointer;
        let new = rebuild(builder, op, &operands, &results);
        builder.body.results(new).first().copied()
    }
}
