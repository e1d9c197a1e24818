//! The shapes of vectors, and those that ops derive from them.

use inreg_ir::{AffineKind, AffineMap, Context, Type, TypeKind};
use smallvec::SmallVec;

/// The size of a dimension, and whether that is multiplied by `vscale`.
pub type Dim = (i64, bool);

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
            TypeKind::Vector {
                shape,
                scalable,
                element,
            } => Some(Self {
                shape,
                scalable,
                element,
            }),
            _ => None,
        }
    }

    /// The vector with no dimensions.
    pub fn scalar(element: Type) -> Self {
        Self {
            shape: &[],
            scalable: 0,
            element,
        }
    }

    /// The type with these parts.
    pub fn intern(self, cx: &Context) -> Type {
        let Self {
            shape,
            scalable,
            element,
        } = self;
        cx.intern_type(TypeKind::Vector {
            shape,
            scalable,
            element,
        })
    }

    /// Each dimension's size, and whether it is scalable.
    pub fn dims(self) -> impl DoubleEndedIterator<Item = Dim> + ExactSizeIterator + Clone {
        (0..self.shape.len()).map(move |index| self.dim(index))
    }

    /// The dimension at `index`.
    pub fn dim(self, index: usize) -> Dim {
        (
            self.shape[index],
            self.scalable.unbounded_shr(index as u32) & 1 == 1,
        )
    }

    /// The number of dimensions.
    pub fn rank(self) -> usize {
        self.shape.len()
    }

    /// What is left when the first `count` dimensions are indexed.
    pub fn without_first(self, count: usize) -> Self {
        Self {
            shape: &self.shape[count..],
            scalable: self.scalable.unbounded_shr(count as u32),
            ..self
        }
    }
}

/// The vector type with these dimensions.
pub fn vector_type(cx: &Context, dims: impl IntoIterator<Item = Dim>, element: Type) -> Type {
    let mut shape = SmallVec::<[i64; 4]>::new();
    let mut scalable = 0;
    for (size, is_scalable) in dims {
        scalable |= u64::from(is_scalable).unbounded_shl(shape.len() as u32);
        shape.push(size);
    }
    Vector {
        shape: &shape,
        scalable,
        element,
    }
    .intern(cx)
}

/// The vector `ty` with another size in its last dimension.
pub(crate) fn resized(
    cx: &Context,
    ty: Type,
    resize: impl FnOnce(i64) -> Option<i64>,
) -> Option<Type> {
    let vector = Vector::of(cx, ty)?;
    let (size, is_scalable) = vector.dims().next_back().unwrap_or((1, false));
    let leading = vector.dims().take(vector.rank().saturating_sub(1));
    Some(vector_type(
        cx,
        leading.chain([(resize(size)?, is_scalable)]),
        vector.element,
    ))
}

pub(super) fn twice_as_long(cx: &Context, ty: Type) -> Option<Type> {
    resized(cx, ty, |size| size.checked_mul(2))
}

pub(super) fn half_as_long(cx: &Context, ty: Type) -> Option<Type> {
    resized(cx, ty, |size| (size % 2 == 0).then_some(size / 2))
}

/// The result of an outer product of two vectors of one dimension, or of one and a scalar.
pub(super) fn outer_type(cx: &Context, lhs: Type, rhs: Type) -> Option<Type> {
    let lhs = Vector::of(cx, lhs).filter(|lhs| lhs.rank() == 1)?;
    let rhs = Vector::of(cx, rhs);
    let columns = rhs.map_or(Some(None), |rhs| {
        (rhs.rank() == 1).then(|| Some(rhs.dim(0)))
    })?;
    Some(vector_type(cx, lhs.dims().chain(columns), lhs.element))
}

/// The result of a shuffle that picks `count` of the outermost parts of vectors such as `source`.
pub(super) fn shuffled_type(cx: &Context, source: Vector<'_>, count: usize) -> Type {
    vector_type(
        cx,
        [(count as i64, false)]
            .into_iter()
            .chain(source.dims().skip(1)),
        source.element,
    )
}

/// How many dimensions of `vector` a transfer steps along: those that the elements of `base` do not
/// cover.
pub(super) fn transfer_rank(cx: &Context, base: Type, vector: Vector<'_>) -> Option<usize> {
    let covered = Vector::of(cx, cx.element_or_self(base)).map_or(0, |element| element.shape.len());
    vector.shape.len().checked_sub(covered)
}

/// The type of a transfer's mask: the dimensions that are not broadcast, in the order that they
/// have in memory.
pub(super) fn transfer_mask_type(cx: &Context, vector: Vector<'_>, map: AffineMap<'_>) -> Type {
    let in_memory = |(&result, dim): (&_, _)| match cx.affine(result) {
        AffineKind::Dim(position) => Some((position, dim)),
        _ => None,
    };
    let mut dims: Vec<(u32, Dim)> = map
        .results
        .iter()
        .zip(vector.dims())
        .filter_map(in_memory)
        .collect();
    dims.sort_unstable();
    let single = dims.is_empty().then_some((1, false));
    vector_type(
        cx,
        dims.into_iter().map(|(_, dim)| dim).chain(single),
        Type::I1,
    )
}
