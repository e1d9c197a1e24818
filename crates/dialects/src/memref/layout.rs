//! Where the elements of a memref are: its shape, strides and offset.
//!
//! Any of these numbers may be [`DYNAMIC`], and arithmetic on them gives `DYNAMIC` rather than
//! overflow.

use inreg_base::recurse;
use inreg_ir::{
    AffineExpr, AffineKind, AffineOperator, Attr, AttrKind, Context, DYNAMIC, Type, TypeKind,
};
use smallvec::{SmallVec, smallvec};

/// The parts of a ranked memref type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemRef<'cx> {
    /// The size of each dimension.
    pub shape: &'cx [i64],
    /// The type of the elements.
    pub element: Type,
    /// `None` for the identity layout, in which rows are dense and the offset is 0.
    pub layout: Option<Attr>,
    /// `None` for the default memory space.
    pub space: Option<Attr>,
}

/// A layout in which element `[i, j]` is at `offset + i * strides[0] + j * strides[1]`, counted in
/// elements.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Strides {
    pub offset: i64,
    pub strides: SmallVec<[i64; 4]>,
}

impl<'cx> MemRef<'cx> {
    /// The parts of `ty`, if it is a ranked memref.
    #[inline]
    pub fn of(cx: &'cx Context, ty: Type) -> Option<Self> {
        match cx.ty(ty) {
            TypeKind::MemRef {
                shape,
                element,
                layout,
                space,
            } => Some(Self {
                shape,
                element,
                layout,
                space,
            }),
            _ => None,
        }
    }

    /// The type with these parts.
    pub fn intern(self, cx: &Context) -> Type {
        let Self {
            shape,
            element,
            layout,
            space,
        } = self;
        cx.intern_type(TypeKind::MemRef {
            shape,
            element,
            layout,
            space,
        })
    }

    /// How many sizes are known only at run time.
    pub fn dynamic_sizes(self) -> usize {
        self.shape.iter().filter(|&&size| size == DYNAMIC).count()
    }

    /// Whether the layout is the identity, even if it is spelled as `strided<[1]>`.
    pub fn has_identity_layout(self, cx: &Context) -> bool {
        self.layout.is_none_or(|layout| {
            matches!(
                cx.attr(layout),
                AttrKind::Strided {
                    offset: 0,
                    strides: [1]
                }
            )
        })
    }

    /// The strides and offset, unless the layout is not a linear function of the subscripts.
    pub fn strides(self, cx: &Context) -> Option<Strides> {
        let Some(layout) = self.layout else {
            return Some(Strides::row_major(self.shape));
        };
        match cx.attr(layout) {
            AttrKind::Strided { offset, strides } => Some(Strides {
                offset,
                strides: strides.into(),
            }),
            AttrKind::AffineMap(map) => {
                let &[address] = map.results else { return None };
                let mut sum = Strides {
                    offset: 0,
                    strides: smallvec![0; self.shape.len()],
                };
                sum.add_term(cx, address, 1).map(|()| sum)
            }
            _ => None,
        }
    }
}

impl Strides {
    /// The identity layout of `shape`. As in MLIR, strides outside an empty dimension are dynamic.
    pub fn row_major(shape: &[i64]) -> Self {
        let mut strides: SmallVec<[i64; 4]> = smallvec![1; shape.len()];
        for dim in (1..shape.len()).rev() {
            strides[dim - 1] = if shape[dim] > 0 {
                product(strides[dim], shape[dim])
            } else {
                DYNAMIC
            };
        }
        Self { offset: 0, strides }
    }

    /// The layout of the elements from `offsets` on, `steps` apart in each dimension.
    pub fn sliced(&self, offsets: &[i64], steps: &[i64]) -> Self {
        let outer = || self.strides.iter().copied();
        Self {
            offset: outer().zip(offsets).fold(self.offset, |at, (stride, &by)| {
                sum(at, product(by, stride))
            }),
            strides: outer()
                .zip(steps)
                .map(|(stride, &step)| product(step, stride))
                .collect(),
        }
    }

    /// `strided<[...], offset: ...>`
    pub fn attr(&self, cx: &Context) -> Attr {
        cx.intern_attr(AttrKind::Strided {
            offset: self.offset,
            strides: &self.strides,
        })
    }

    /// How many of the numbers are known only at run time.
    pub fn dynamic_count(&self) -> usize {
        self.strides
            .iter()
            .chain([&self.offset])
            .filter(|&&number| number == DYNAMIC)
            .count()
    }

    /// Adds `factor * term` to the address, if that is linear.
    fn add_term(&mut self, cx: &Context, term: AffineExpr, factor: i64) -> Option<()> {
        let value = |symbolic| cx.affine_constant(symbolic).unwrap_or(DYNAMIC);
        match cx.affine(term) {
            AffineKind::Dim(dim) => {
                let stride = self.strides.get_mut(dim as usize)?;
                *stride = sum(*stride, factor);
            }
            AffineKind::Symbol(_) | AffineKind::Constant(_) => {
                self.offset = sum(self.offset, product(value(term), factor));
            }
            AffineKind::Binary(AffineOperator::Add, lhs, rhs) => {
                recurse(|| {
                    self.add_term(cx, lhs, factor)
                        .and_then(|()| self.add_term(cx, rhs, factor))
                })?;
            }
            // Building a product puts its symbolic factor on the right.
            AffineKind::Binary(AffineOperator::Mul, lhs, rhs) if cx.affine_is_symbolic(rhs) => {
                recurse(|| self.add_term(cx, lhs, product(factor, value(rhs))))?;
            }
            AffineKind::Binary(..) => return None,
        }
        Some(())
    }
}

/// The sum of two numbers that may be dynamic.
pub(super) fn sum(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC {
        DYNAMIC
    } else {
        a.checked_add(b).unwrap_or(DYNAMIC)
    }
}

/// The product of two numbers that may be dynamic. Zero times anything is zero.
pub(super) fn product(a: i64, b: i64) -> i64 {
    if (a == DYNAMIC && b != 0) || (b == DYNAMIC && a != 0) {
        DYNAMIC
    } else {
        a.checked_mul(b).unwrap_or(DYNAMIC)
    }
}
