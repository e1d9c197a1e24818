//! Reading and writing the elements of a buffer in the pieces that it was split into.

use std::ops::Range;

use inreg_dialects::Build;
use inreg_dialects::vector::Vector;
use inreg_dialects::{arith, memref, vector};
use inreg_ir::{Attr, Builder, Type, Value};
use inreg_slots::{Piece, Pieces, SlotAccess};

use super::window::{allocated_type, unflatten};

/// Builds one op's accesses. A run of them in one piece costs a single load and store.
pub(super) struct Elements<'a, 'b, 'cx> {
    pub(super) builder: &'a mut Builder<'b, 'cx>,
    pieces: Pieces<'a>,
    allocated: Type,
    held: Option<Held>,
}

/// The present value of a piece.
#[derive(Clone, Copy)]
struct Held {
    pointer: Value,
    value: Value,
    is_stored: bool,
}

pub(super) fn type_of(piece: &Piece) -> Type {
    piece.element_type.expect("no piece stays in memory")
}

impl<'a, 'b, 'cx> Elements<'a, 'b, 'cx> {
    /// Runs `work`, and then stores what it has left unstored.
    pub(super) fn with<R>(
        builder: &'a mut Builder<'b, 'cx>,
        access: SlotAccess<'_>,
        pieces: Pieces<'a>,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let mut elements = Self {
            allocated: allocated_type(builder.body, access),
            builder,
            pieces,
            held: None,
        };
        let result = work(&mut elements);
        elements.flush();
        result
    }

    /// The piece that has the unit at `offset`, unless that is in a gap.
    pub(super) fn piece_at(&self, offset: u64) -> Option<&'a Piece> {
        self.pieces.overlapping(&(offset..offset + 1)).first()
    }

    /// The pieces that overlap any of some ranges, each once.
    pub(super) fn pieces_in(&self, ranges: &[Range<u64>]) -> Vec<&'a Piece> {
        let mut found: Vec<_> = ranges
            .iter()
            .flat_map(|range| self.pieces.overlapping(range))
            .collect();
        found.sort_by_key(|piece| piece.range.start);
        found.dedup_by_key(|piece| piece.range.start);
        found
    }

    /// The type of a piece that has several elements.
    pub(super) fn vector_of(&self, piece: &Piece) -> Option<Vector<'cx>> {
        Vector::of(self.builder.cx(), type_of(piece)).filter(|_| type_of(piece) != self.allocated)
    }

    /// Where each element of a piece starts.
    pub(super) fn offsets_in(&self, piece: &Piece) -> impl Iterator<Item = u64> + use<> {
        piece
            .range
            .clone()
            .step_by(self.units_per_lane(piece) as usize)
    }

    fn units_per_lane(&self, piece: &Piece) -> u64 {
        let lanes = self
            .vector_of(piece)
            .map_or(1, |vector| vector.shape.iter().product::<i64>() as u64);
        (piece.range.end - piece.range.start) / lanes
    }

    pub(super) fn load(&mut self, piece: &Piece) -> Value {
        if let Some(held) = self.held.filter(|held| held.pointer == piece.pointer) {
            return held.value;
        }
        self.flush();
        let value = memref::LoadOp::build(self.builder, piece.pointer).value(type_of(piece));
        self.held = Some(Held {
            pointer: piece.pointer,
            value,
            is_stored: true,
        });
        value
    }

    pub(super) fn store(&mut self, piece: &Piece, value: Value) {
        if self.held.is_some_and(|held| held.pointer != piece.pointer) {
            self.flush();
        }
        self.held = Some(Held {
            pointer: piece.pointer,
            value,
            is_stored: false,
        });
    }

    fn flush(&mut self) {
        if let Some(Held {
            pointer,
            value,
            is_stored: false,
        }) = self.held.take()
        {
            memref::StoreOp::build(self.builder, value, pointer).build(&[]);
        }
    }

    /// The element at `offset`, as a `ty`, unless it is in a gap.
    pub(super) fn read(&mut self, offset: u64, ty: Type) -> Option<Value> {
        let piece = self.piece_at(offset)?;
        let mut value = self.load(piece);
        if let Some(vector) = self.vector_of(piece) {
            let lane = (offset - piece.range.start) / self.units_per_lane(piece);
            value = self.extract(value, vector, lane);
        }
        Some(self.cast(value, ty))
    }

    /// Sets the element at `offset`, unless it is in a gap.
    pub(super) fn write(&mut self, offset: u64, element: impl FnOnce(&mut Self) -> Value) {
        let Some(piece) = self.piece_at(offset) else {
            return;
        };
        let element = element(self);
        let value = match self.vector_of(piece) {
            None => self.cast(element, type_of(piece)),
            Some(vector) => {
                let position = position(
                    vector,
                    (offset - piece.range.start) / self.units_per_lane(piece),
                );
                let element = self.cast(element, vector.element);
                let old = self.load(piece);
                vector::InsertOp::build(self.builder, element, old, &position).value(type_of(piece))
            }
        };
        self.store(piece, value);
    }

    /// A lane of a value of type `vector`, counted in row-major order.
    pub(super) fn extract(&mut self, value: Value, vector: Vector<'_>, lane: u64) -> Value {
        vector::ExtractOp::build(self.builder, value, &position(vector, lane)).value(vector.element)
    }

    /// The same bits, as another type of that size.
    pub(super) fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.builder.body.ty(value) == ty {
            value
        } else {
            arith::BitcastOp::build(self.builder, value).value(ty)
        }
    }

    pub(super) fn constant(&mut self, ty: Type, value: Attr) -> Value {
        arith::ConstantOp::build(self.builder, value).value(ty)
    }

    pub(super) fn index(&mut self, index: u64) -> Value {
        self.constant(
            Type::INDEX,
            self.builder.cx().int_attr(Type::INDEX, index as i64),
        )
    }
}

/// The indices of a lane, counted in row-major order.
fn position(vector: Vector<'_>, lane: u64) -> Vec<i64> {
    let indices = unflatten(vector.shape.iter().map(|&size| size as u64), lane);
    indices.iter().map(|&index| index as i64).collect()
}
