//! The shapes of vectors, and those that a transfer derives from them.

use inreg_ir::{AffineKind, AffineMap, Context, Type, TypeKind};

/// The parts of a vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector<'a> {
    /// The size of each dimension.
    pub shape: &'a [i64],
    /// Bit `n` is set if the size of dimension `n` is multiplied by `vscale`.
    pub scalable: u64,
    /// The type of the elements.
    pub element: Type,
}

impl<'a> Vector<'a> {
    /// The parts of `ty`, if it is a vector.
    pub fn of(cx: &'a Context, ty: Type) -> Option<Self> {
        match cx.ty(ty) {
            TypeKind::Vector { shape, scalable, element } => Some(Self { shape, scalable, element }),
            _ => None,
        }
    }

    /// The vector with no dimensions.
    pub fn scalar(element: Type) -> Self {
        Self { shape: &[], scalable: 0, element }
    }

    /// The type with these parts.
    pub fn intern(self, cx: &Context) -> Type {
        let Self { shape, scalable, element } = self;
        cx.intern_type(TypeKind::Vector { shape, scalable, element })
    }

    /// Each dimension's size, and whether it is scalable.
    pub fn dims(self) -> impl DoubleEndedIterator<Item = (i64, bool)> {
        let is_scalable = move |dim: usize| self.scalable.unbounded_shr(dim as u32) & 1 == 1;
        self.shape.iter().enumerate().map(move |(dim, &size)| (size, is_scalable(dim)))
    }

    /// What is left when the first `count` dimensions are indexed.
    pub fn without_first(self, count: usize) -> Self {
        Self { shape: &self.shape[count..], scalable: self.scalable.unbounded_shr(count as u32), ..self }
    }
}

/// How many dimensions of `vector` a transfer steps along: those that the elements of `base` do not cover.
pub(super) fn transfer_rank(cx: &Context, base: Type, vector: Vector<'_>) -> Option<usize> {
    let covered = Vector::of(cx, cx.element_or_self(base)).map_or(0, |element| element.shape.len());
    vector.shape.len().checked_sub(covered)
}

/// The type of a transfer's mask: the dimensions that are not broadcast, in the order that they have in memory.
pub(super) fn transfer_mask_type(cx: &Context, vector: Vector<'_>, map: AffineMap<'_>) -> Type {
    let in_memory = |(&result, dim): (&_, _)| match cx.affine(result) {
        AffineKind::Dim(position) => Some((position, dim)),
        _ => None,
    };
    let mut dims: Vec<(u32, (i64, bool))> = map.results.iter().zip(vector.dims()).filter_map(in_memory).collect();
    dims.sort_unstable();
    let shape: Vec<i64> = dims.iter().map(|&(_, (size, _))| size).collect();
    let scalable = dims.iter().rev().fold(0, |bits, &(_, (_, is_scalable))| bits << 1 | u64::from(is_scalable));
    Vector { shape: if shape.is_empty() { &[1] } else { &shape }, scalable, element: Type::I1 }.intern(cx)
}
