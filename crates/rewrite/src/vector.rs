//! Emitting `vector` ops.

use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::{self, Dim, Punctuation, Vector, vector_type};
use inreg_ir::{Builder, DYNAMIC, Op, Type, Value};
use smallvec::SmallVec;

use crate::Values;
use crate::helpers::*;

/// A position as an op holds it: the numbers, and a value for each that is dynamic.
fn split(position: &[Mixed]) -> (SmallVec<[i64; 4]>, Values) {
    let mut values = Values::new();
    let numbers = position.iter().map(|index| match *index {
        Mixed::Static(number) => number,
        Mixed::Dynamic(value) => {
            values.push(value);
            DYNAMIC
        }
    });
    (numbers.collect(), values)
}

/// Methods of a [`Builder`] for the ops of `vector`.
#[easy_ext::ext(VectorOps)]
pub impl Builder<'_, '_> {
    /// The number of lanes in a dimension at run time: `vscale * size` if it is scalable.
    fn length(&mut self, dim: Dim) -> Value {
        let (size, is_scalable) = dim;
        if !is_scalable || size == 0 {
            return self.index(size);
        }
        let vscale = vector::VscaleOp::build(self).value(Type::INDEX);
        self.mul(vscale, size)
    }

    /// A `ty` with `scalar` in every lane, or `scalar` itself if that is its type.
    fn splat(&mut self, scalar: Value, ty: Type) -> Value {
        self.cast(vector::BROADCAST, scalar, ty)
    }

    /// The mask that is on below `bounds` in each of `dims`.
    fn create_mask(&mut self, dims: &[Dim], bounds: &[Value]) -> Value {
        let ty = vector_type(self.cx(), dims.iter().copied(), Type::I1);
        vector::CreateMaskOp::build(self).operands(bounds).value(ty)
    }

    /// `vector.extract`, of a part of type `ty`.
    fn extract_at(&mut self, whole: Value, position: &[Mixed], ty: Type) -> Value {
        let (numbers, values) = split(position);
        vector::ExtractOp::build(self, whole, &numbers)
            .dynamic_position(&values)
            .value(ty)
    }

    /// `vector.insert`
    fn insert_at(&mut self, part: Value, whole: Value, position: &[Mixed]) -> Value {
        let (numbers, values) = split(position);
        let ty = self.ty(whole);
        vector::InsertOp::build(self, part, whole, &numbers)
            .dynamic_position(&values)
            .value(ty)
    }

    /// If `op` extracts one element in the guise of a vector of one lane, the same
    /// result by way of a scalar.
    ///
    /// ```text
    /// vector.extract %v[2] : vector<1xf32> from vector<4xf32>
    ///
    /// %x = vector.extract %v[2] : f32 from vector<4xf32>
    /// vector.broadcast %x : f32 to vector<1xf32>
    /// ```
    fn extract_lane_as_scalar(&mut self, op: Op) -> Option<Value> {
        let extract = vector::ExtractOp::of(self.body, op)?;
        let source = extract.source();
        let ty = self.ty(extract.result());
        let lane = Vector::of(self.cx(), ty)?;
        let position = vector::position(self.body, op);
        if position.len() != Vector::of(self.cx(), self.ty(source))?.rank() {
            return None;
        }
        let scalar = self.extract_at(source, &position, lane.element);
        Some(self.splat(scalar, ty))
    }

    /// `vector.scalable.extract`, of a `ty` that starts at lane `start`.
    fn subvector(&mut self, row: Value, start: i64, ty: Type) -> Value {
        vector::ScalableExtractOp::build(self, row, start as u64).value(ty)
    }

    /// `vector.scalable.insert`
    fn with_subvector(&mut self, row: Value, start: i64, lanes: Value) -> Value {
        let ty = self.ty(row);
        vector::ScalableInsertOp::build(self, lanes, row, start as u64).value(ty)
    }

    /// Loads a vector. With a mask, the lanes that are off come from the value paired with it.
    fn load_vector(
        &mut self,
        ty: Type,
        base: Value,
        indices: &[Value],
        mask: Option<[Value; 2]>,
    ) -> Value {
        match mask {
            Some([mask, others]) => vector::MaskedloadOp::build(self, base, mask, others)
                .indices(indices)
                .value(ty),
            None => vector::LoadOp::build(self, base).indices(indices).value(ty),
        }
    }

    /// Stores a vector, or with a mask, its lanes that are on.
    fn store_vector(&mut self, value: Value, base: Value, indices: &[Value], mask: Option<Value>) {
        match mask {
            Some(mask) => vector::MaskedstoreOp::build(self, base, mask, value)
                .indices(indices)
                .build(&[]),
            None => vector::StoreOp::build(self, value, base)
                .indices(indices)
                .build(&[]),
        };
    }

    /// `vector.print` of a value, if there is one, and then of `after`.
    fn print(&mut self, value: Option<Value>, after: Punctuation) {
        // In the text, a bare `vector.print` would take the next op's result for its operand.
        if value.is_none() && after == Punctuation::Newline {
            return self.print_text("\n");
        }
        vector::PrintOp::build(self)
            .source(value)
            .punctuation(after)
            .build(&[]);
    }

    /// `vector.print str`
    fn print_text(&mut self, text: &str) {
        let text = self.cx().name(text);
        vector::PrintOp::build(self).string_literal(text).build(&[]);
    }
}
