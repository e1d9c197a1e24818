//! `linalg.fill` and `memref.copy`, which touch every element of a memref.
//!
//! ```text
//! memref.copy %from, %a : memref<1000xf32>
//! %x = memref.load %a[%c7]                     =>     %x = memref.load %from[%c7]
//! ```
//!
//! The slice of a large memref is its hull, gaps included. Each piece in that is then asked whether
//! it is an element.

use std::ops::Range;

use inreg_dialects::Build;
use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::vector;
use inreg_ir::{AffineKind, Attr, Body, Builder, Type, Value};
use inreg_slots::{
    Cause, Cohesion, Content, DestructurableAccessor, Piece, Pieces, SafeSlotAccess, Slice,
    SlotAccess,
};

use super::elements::{Elements, type_of};
use super::scalars::blank;
use super::window::{Indices, Window, allocated_type, bytes_of};

/// A copy of at most so many elements may become a load and a store for each.
const FEW: u64 = 16;

fn slice(range: Range<u64>, writes: bool, content: Content) -> Slice {
    Slice {
        range,
        writes,
        content,
        cohesion: Cohesion::Divisible,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Fill;

impl Fill {
    /// The byte that the op repeats, if it is a constant. Lanes of any type can be made of that.
    fn byte(body: &Body<'_>, access: SlotAccess<'_>, window: &Window) -> Option<u8> {
        let byte = body.int_constant_of(body.operands(access.op)[0]);
        byte.filter(|_| window.element == Type::I8 && window.is_dense())
            .map(|byte| byte as u8)
    }
}

impl SafeSlotAccess for Fill {
    fn slices(
        &self,
        body: &Body<'_>,
        access: SlotAccess<'_>,
        slices: &mut Vec<Slice>,
    ) -> Result<(), Cause> {
        let window = Window::of(body, access, 1)
            .and_then(|window| access.view(0).map_or(Ok(window), |_| Err(Cause::Escapes)))?;
        let hull = window.hull()?;
        let content = Self::byte(body, access, &window)
            .map_or(Content::Value(window.element), |_| Content::Fill);
        slices.push(slice(hull, true, content));
        Ok(())
    }
}

impl DestructurableAccessor for Fill {
    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value> {
        let window = Window::of(builder.body, access, 1).ok()?;
        let cx = builder.cx();
        let hull = window.hull().ok()?;
        let given = builder.body.operands(access.op)[0];
        let byte = Self::byte(builder.body, access, &window);
        Elements::with(builder, access, pieces, |elements| {
            for piece in pieces.overlapping(&hull) {
                let lane = elements
                    .vector_of(piece)
                    .map_or(type_of(piece), |vector| vector.element);
                let value = match byte.zip(bytes_of(cx, lane)).filter(|_| lane != Type::I8) {
                    Some((byte, bytes)) => {
                        let ty = cx.int_type(8 * bytes as u32);
                        elements.constant(
                            ty,
                            cx.int_attr_from_words(ty, &[u64::from_le_bytes([byte; 8]); 2]),
                        )
                    }
                    None => given,
                };
                let is_filled = |&offset: &u64| window.locate(offset).is_some();
                if elements.vector_of(piece).is_some()
                    && elements.offsets_in(piece).all(|offset| is_filled(&offset))
                {
                    let value = elements.cast(value, lane);
                    let all =
                        vector::BroadcastOp::build(elements.builder, value).value(type_of(piece));
                    elements.store(piece, all);
                } else {
                    elements
                        .offsets_in(piece)
                        .filter(is_filled)
                        .for_each(|offset| elements.write(offset, |_| value));
                }
            }
        });
        None
    }
}

/// Its operands are the source and the target. Either or both may be in the slot.
#[derive(Clone, Copy)]
pub(super) struct Copy;

/// The ranges that stand for the elements of a window.
fn parts(window: &Window) -> Result<Vec<Range<u64>>, Cause> {
    let hull = window.hull()?;
    Ok(if window.count() <= FEW {
        window.elements().collect()
    } else {
        vec![hull]
    })
}

impl SafeSlotAccess for Copy {
    fn slices(
        &self,
        body: &Body<'_>,
        access: SlotAccess<'_>,
        slices: &mut Vec<Slice>,
    ) -> Result<(), Cause> {
        let window = |operand| Window::of(body, access, operand);
        for &(operand, _) in access.operands {
            let own = window(operand)?;
            let other = body.cx().ty(body.ty(body.operands(access.op)[1 - operand]));
            let has_same_shape = match access.view(1 - operand) {
                Some(_) => window(1 - operand)?.sizes().eq(own.sizes()),
                None => other
                    .shape()
                    .is_some_and(|shape| shape.len() == own.sizes().len()),
            };
            if !has_same_shape {
                return Err(Cause::TypeMismatch);
            }
            // A mere copy says nothing about its type, so it can only stand for that of the
            // allocation.
            let content = if own.element == allocated_type(body, access) {
                Content::Copy
            } else {
                Content::Value(own.element)
            };
            slices.extend(
                parts(&own)?
                    .into_iter()
                    .map(|range| slice(range, operand == 1, content)),
            );
        }
        Ok(())
    }

    fn copies(&self) -> bool {
        true
    }
}

impl DestructurableAccessor for Copy {
    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value> {
        let [source, target] = [0, 1].map(|operand| Window::of(builder.body, access, operand).ok());
        let &[from, to] = builder.body.operands(access.op) else {
            return None;
        };
        Elements::with(builder, access, pieces, |elements| match (source, target) {
            (Some(source), Some(target)) => copy_within(elements, &source, &target),
            (Some(source), None) => exchange(elements, &source, to, Direction::Out),
            (None, Some(target)) => exchange(elements, &target, from, Direction::In),
            (None, None) => unreachable!("the op holds a pointer into the slot"),
        });
        None
    }
}

fn pieces_of<'a>(elements: &Elements<'a, '_, '_>, window: &Window) -> Vec<&'a Piece> {
    elements.pieces_in(&parts(window).expect("the copy was accepted"))
}

/// The elements of a window that are in a piece: where each starts, and its indices.
fn elements_in(
    elements: &Elements<'_, '_, '_>,
    piece: &Piece,
    window: &Window,
) -> Vec<(u64, Indices)> {
    elements
        .offsets_in(piece)
        .filter_map(|offset| Some((offset, window.locate(offset)?)))
        .collect()
}

/// All is read before anything is written, as the two may overlap.
fn copy_within(elements: &mut Elements<'_, '_, '_>, source: &Window, target: &Window) {
    let mut values = Vec::new();
    for piece in pieces_of(elements, target) {
        for (offset, indices) in elements_in(elements, piece, target) {
            values.extend(
                elements
                    .read(source.offset(&indices), source.element)
                    .map(|value| (offset, value)),
            );
        }
    }
    values
        .into_iter()
        .for_each(|(offset, value)| elements.write(offset, |_| value));
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    In,
    Out,
}

/// Copies between a window of the slot and `other` memory.
fn exchange(
    elements: &mut Elements<'_, '_, '_>,
    window: &Window,
    other: Value,
    direction: Direction,
) {
    for piece in pieces_of(elements, window) {
        if exchange_vector(elements, piece, window, other, direction).is_some() {
            continue;
        }
        for (offset, indices) in elements_in(elements, piece, window) {
            let indices: Vec<_> = indices.iter().map(|&index| elements.index(index)).collect();
            if direction == Direction::In {
                let value = memref::LoadOp::build(elements.builder, other)
                    .indices(&indices)
                    .value(window.element);
                elements.write(offset, |_| value);
            } else if let Some(value) = elements.read(offset, window.element) {
                memref::StoreOp::build(elements.builder, value, other)
                    .indices(&indices)
                    .build(&[]);
            }
        }
    }
}

/// Moves a piece with one transfer, if it is a vector that is a block of both memrefs.
fn exchange_vector(
    elements: &mut Elements<'_, '_, '_>,
    piece: &Piece,
    window: &Window,
    other: Value,
    direction: Direction,
) -> Option<()> {
    let cx = elements.builder.cx();
    let vector = elements
        .vector_of(piece)
        .filter(|vector| vector.element == window.element)?;
    let first = window.locate(piece.range.start)?;
    window
        .block(&first, vector.shape)
        .filter(Window::is_dense)?;
    MemRef::of(cx, elements.builder.body.ty(other))?
        .strides(cx)
        .filter(|layout| layout.strides.last() == Some(&1))?;

    let rank = first.len() as u32;
    let own = vector.shape.len();
    let last_dims: Vec<_> = (rank - own as u32..rank)
        .map(|dim| cx.affine_expr(AffineKind::Dim(dim)))
        .collect();
    let indices: Vec<_> = first.iter().map(|&index| elements.index(index)).collect();
    let map = cx.affine_map_attr(rank, 0, &last_dims);
    let in_bounds = vec![Attr::TRUE; own];
    match direction {
        Direction::In => {
            let padding = blank(elements.builder, vector.element);
            let read =
                vector::TransferReadOp::build(elements.builder, other, padding, map, &in_bounds);
            let value = read.indices(&indices).value(type_of(piece));
            elements.store(piece, value);
        }
        Direction::Out => {
            let value = elements.load(piece);
            let write =
                vector::TransferWriteOp::build(elements.builder, value, other, map, &in_bounds);
            write.indices(&indices).build(&[]);
        }
    }
    Some(())
}
