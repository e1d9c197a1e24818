//! Memrefs as the separate parts of their descriptors.

use inreg_dialects::arith;
use inreg_dialects::builtin::UNREALIZED_CONVERSION_CAST;
use inreg_dialects::llvm;
use inreg_dialects::memref::MemRef;
use inreg_ir::{Context, DYNAMIC, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Bounds, Rewrite, Values};
use smallvec::{SmallVec, smallvec};

use super::site::Site;
use super::types::{self, number_size, stored_type};
use crate::Lowered;

/// The parts of a descriptor before its sizes and strides: two pointers and the offset.
pub(super) const HEADER_WORDS: i64 = 3;

/// A ranked memref. Each number is an `i64` that counts elements, and is a constant if the type
/// states it.
#[derive(Clone)]
pub(super) struct Descriptor {
    pub allocated: Value,
    pub aligned: Value,
    pub offset: Value,
    pub sizes: Values,
    pub strides: Values,
}

impl Descriptor {
    fn from_parts(parts: &[Value]) -> Self {
        let (sizes, strides) = parts[3..].split_at((parts.len() - 3) / 2);
        Self {
            allocated: parts[0],
            aligned: parts[1],
            offset: parts[2],
            sizes: sizes.into(),
            strides: strides.into(),
        }
    }

    pub(super) fn parts(&self) -> Vec<Value> {
        [
            &[self.allocated, self.aligned, self.offset],
            &self.sizes[..],
            &self.strides,
        ]
        .concat()
    }

    /// The same memory, with only these dimensions.
    pub(super) fn with_dims(&self, dims: impl Iterator<Item = usize>) -> Self {
        let (sizes, strides) = dims.map(|dim| (self.sizes[dim], self.strides[dim])).unzip();
        Self {
            sizes,
            strides,
            ..*self
        }
    }
}

type Position = SmallVec<[i64; 2]>;

/// Where each part of a value of the unconverted type `ty` is in the converted whole.
fn positions(cx: &Context, ty: Type) -> Vec<Position> {
    match cx.ty(ty) {
        TypeKind::MemRef { shape, .. } => {
            let lists = [3, 4]
                .into_iter()
                .flat_map(|list| (0..shape.len() as i64).map(move |dim| smallvec![list, dim]));
            (0..3).map(|field| smallvec![field]).chain(lists).collect()
        }
        TypeKind::UnrankedMemRef { .. } => vec![smallvec![0], smallvec![1]],
        _ => vec![Position::new()],
    }
}

pub(super) fn is_unranked(cx: &Context, ty: Type) -> bool {
    matches!(cx.ty(ty), TypeKind::UnrankedMemRef { .. })
}

pub(super) fn is_memref(cx: &Context, ty: Type) -> bool {
    matches!(cx.ty(ty), TypeKind::MemRef { .. }) || is_unranked(cx, ty)
}

impl Site<'_, '_> {
    /// The types of the parts of a value of the unconverted type `ty`.
    pub(super) fn part_types(&self, ty: Type) -> Lowered<Vec<Type>> {
        let whole = self.converted(ty)?;
        let part =
            |position| llvm::member_type(self.cx(), whole, position).expect("the part exists");
        Ok(positions(self.cx(), ty).into_iter().map(part).collect())
    }

    /// The parts that `value` was cast from, if it is a memref that was converted.
    fn known_parts(&mut self, value: Value) -> Option<Vec<Value>> {
        let cast = self
            .body
            .defining_op(value)
            .filter(|&op| self.body.kind(op) == UNREALIZED_CONVERSION_CAST)?;
        self.body.refresh(cast);
        (self.is_new(cast) && self.body.operands(cast).len() > 1)
            .then(|| self.body.operands(cast).to_vec())
    }

    /// A value, converted.
    pub(super) fn whole(&mut self, value: Value) -> Lowered<Value> {
        let old = self.ty(value);
        let new = self.converted(self.ty(value))?;
        if old == new {
            return Ok(value);
        }
        Ok(match self.known_parts(value) {
            Some(parts) => self.pack(old, new, &parts),
            None => self.unrealized_cast(value, new),
        })
    }

    /// The value of type `new` that holds the parts of one of type `old`.
    pub(super) fn pack(&mut self, old: Type, new: Type, parts: &[Value]) -> Value {
        let empty = self.llvm_poison(new);
        let positions = positions(self.cx(), old);
        positions
            .iter()
            .zip(parts)
            .fold(empty, |whole, (position, &part)| {
                self.with_member(whole, position, part)
            })
    }

    /// The parts of a converted value whose type was `old`.
    pub(super) fn unpack(&mut self, old: Type, whole: Value) -> Vec<Value> {
        positions(self.cx(), old)
            .iter()
            .map(|position| self.member(whole, position))
            .collect()
    }

    /// A value, converted and taken apart.
    pub(super) fn parts(&mut self, value: Value) -> Lowered<Vec<Value>> {
        if let Some(parts) = self.known_parts(value) {
            return Ok(parts);
        }
        let old = self.ty(value);
        let whole = self.whole(value)?;
        let parts = self.unpack(old, whole);
        Ok(self.with_stated_numbers(old, parts))
    }

    /// The parts of all of `values`, in a row.
    pub(super) fn all_parts(&mut self, values: &[Value]) -> Lowered<Vec<Value>> {
        values.iter().try_fold(Vec::new(), |all, &value| {
            Ok([all, self.parts(value)?].concat())
        })
    }

    fn with_stated_numbers(&mut self, ty: Type, mut parts: Vec<Value>) -> Vec<Value> {
        if let Some((shape, layout)) =
            MemRef::of(self.cx(), ty).and_then(|ty| Some((ty.shape, ty.strides(self.cx())?)))
        {
            let stated = [layout.offset]
                .into_iter()
                .chain(shape.iter().copied())
                .chain(layout.strides);
            for (part, number) in parts[2..].iter_mut().zip(stated) {
                if number != DYNAMIC && self.body.int_constant_of(*part) != Some(number) {
                    *part = self.i64(number);
                }
            }
        }
        parts
    }

    /// The value of the unconverted type `ty` that has these parts.
    pub(super) fn wrap(&mut self, ty: Type, parts: Vec<Value>) -> Value {
        match self.with_stated_numbers(ty, parts)[..] {
            [whole] => self.unrealized_cast(whole, ty),
            ref parts => self.apply(UNREALIZED_CONVERSION_CAST, parts, ty),
        }
    }

    /// Replaces the op by a memref, which its result's type may leave unranked.
    pub(super) fn finish_with(&mut self, descriptor: &Descriptor) -> Lowered<Rewrite> {
        let ty = self.old_type();
        self.converted(ty)?;
        if !is_unranked(self.cx(), ty) {
            return Ok(self.wrap(ty, descriptor.parts()).into());
        }
        let rank = self.i64(descriptor.sizes.len() as i64);
        let slot = self.descriptor_slot(rank);
        for (part, word) in descriptor.parts().into_iter().zip(0..) {
            let address = self.word(slot, word);
            self.write(part, address);
        }
        Ok(self.wrap(ty, vec![rank, slot]).into())
    }

    /// The address of a part of a descriptor in memory, where each takes 64 bits.
    pub(super) fn word(&mut self, descriptor: Value, index: i64) -> Value {
        let index = self.i64(index);
        self.advance(descriptor, Type::I64, index, Bounds::Inside)
    }

    /// The descriptor of a memref. One without a rank is taken to have `rank`.
    pub(super) fn descriptor_with_rank(
        &mut self,
        memref: Value,
        rank: usize,
    ) -> Lowered<Descriptor> {
        let mut parts = self.parts(memref)?;
        if let TypeKind::UnrankedMemRef { space, .. } = self.cx().ty(self.ty(memref)) {
            let slot = parts[1];
            let pointer = types::pointer(self.cx(), space).expect("the type was converted");
            let read = |word| {
                let address = self.word(slot, word);
                self.read(address, if word < 2 { pointer } else { Type::I64 })
            };
            parts = (0..HEADER_WORDS + 2 * rank as i64).map(read).collect();
        }
        Ok(Descriptor::from_parts(&parts))
    }

    /// The descriptor of a memref; of one without a rank, only the pointers and the offset.
    pub(super) fn descriptor(&mut self, memref: Value) -> Lowered<Descriptor> {
        self.descriptor_with_rank(memref, 0)
    }

    /// A descriptor whose rows follow each other without gaps.
    pub(super) fn dense(&mut self, allocated: Value, aligned: Value, sizes: Values) -> Descriptor {
        let mut strides: Values = smallvec![self.i64(1); sizes.len()];
        for dim in (1..sizes.len()).rev() {
            strides[dim - 1] = self.mul(strides[dim], sizes[dim]);
        }
        Descriptor {
            allocated,
            aligned,
            offset: self.i64(0),
            sizes,
            strides,
        }
    }

    pub(super) fn product(&mut self, factors: &[Value]) -> Value {
        let one = self.i64(1);
        factors
            .iter()
            .fold(one, |product, &factor| self.mul(product, factor))
    }

    /// How the elements of a memref of type `ty` are held.
    pub(super) fn element_of(&self, ty: Type) -> Lowered<Type> {
        Ok(stored_type(
            self.cx(),
            self.converted(self.cx().element_or_self(ty))?,
        ))
    }

    /// The bytes that `count` values of a converted type take.
    pub(super) fn bytes(&mut self, ty: Type, count: Value) -> Value {
        if let Some(size) = number_size(self.cx(), ty) {
            return self.mul(count, size);
        }
        let pointer = self.pointer_type();
        let null = self.llvm_zero(pointer);
        let end = self.advance(null, ty, count, Bounds::Unknown);
        self.cast(llvm::PTRTOINT, end, Type::I64)
    }

    /// The address of an element. It moves along one dimension at a time, so that the steps can
    /// leave inner loops.
    pub(super) fn address(
        &mut self,
        memref: Value,
        indices: &[Value],
        bounds: Bounds,
    ) -> Lowered<Value> {
        let descriptor = self.descriptor(memref)?;
        let element = self.element_of(self.ty(memref))?;
        let mut address = self.advance(descriptor.aligned, element, descriptor.offset, bounds);
        for (&index, &stride) in indices.iter().zip(&descriptor.strides) {
            let step = self.binary(arith::MULI, index, stride);
            address = self.advance(address, element, step, bounds);
        }
        Ok(address)
    }
}
