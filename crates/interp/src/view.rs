//! Memref values.
//!
//! A memref's cells are those of the descriptor that MLIR lowers it to: two pointers (here always
//! equal), an offset, the sizes and the strides. An unranked one has room for
//! [`View::MAX_UNRANKED`] dimensions, and its rank last.

use inreg_ir::{
    AffineExpr, AffineKind, AffineOperator, AttrKind, Context, DYNAMIC, Type, TypeKind,
};
use smallvec::SmallVec;

use crate::cell::Cell;
use crate::stop::{Fault, Result};

pub(crate) type Extents = SmallVec<[i64; 4]>;

/// Element `i` is `offset + i · strides` elements after the pointer.
#[derive(Clone, Debug)]
pub(crate) struct View {
    pub(crate) pointer: Cell,
    pub(crate) offset: i64,
    pub(crate) sizes: Extents,
    pub(crate) strides: Extents,
}

impl View {
    pub(crate) const POINTER: usize = 1;
    pub(crate) const OFFSET: usize = 2;
    pub(crate) const SIZES: usize = 3;
    const MAX_UNRANKED: usize = 8;

    pub(crate) fn cells(rank: Option<usize>) -> usize {
        Self::SIZES + rank.map_or(2 * Self::MAX_UNRANKED + 1, |rank| 2 * rank)
    }

    /// A view with no gaps, in row-major order.
    pub(crate) fn dense(pointer: Cell, sizes: Extents) -> Self {
        let mut strides = Extents::from_elem(1, sizes.len());
        for dimension in (1..sizes.len()).rev() {
            strides[dimension - 1] = strides[dimension].saturating_mul(sizes[dimension]);
        }
        Self {
            pointer,
            offset: 0,
            sizes,
            strides,
        }
    }

    /// What a ranked memref type says of its values, with `DYNAMIC` for what it leaves open.
    pub(crate) fn of_type(cx: &Context, ty: Type) -> Result<Self> {
        let unsupported =
            || Fault::unsupported(format!("{}, whose layout is not strided", cx.show_type(ty)));
        let (shape, layout) = match cx.ty(ty) {
            TypeKind::MemRef { shape, layout, .. } => (shape, layout),
            TypeKind::Tensor { shape, .. } => (shape, None),
            _ => return Err(unsupported()),
        };
        let mut view = Self::dense(Cell::ZERO, shape.into());
        match layout.map(|layout| cx.attr(layout)) {
            None => view.strides[..shape.iter().rposition(|&size| size == DYNAMIC).unwrap_or(0)]
                .fill(DYNAMIC),
            Some(AttrKind::Strided { offset, strides }) => {
                (view.offset, view.strides) = (offset, strides.into())
            }
            Some(AttrKind::AffineMap(map)) if map.results.len() == 1 => {
                view.strides.fill(0);
                view.add_terms(cx, map.results[0], 1)
                    .ok_or_else(unsupported)?;
            }
            Some(_) => return Err(unsupported()),
        }
        Ok(view)
    }

    /// Adds `factor` times a linear expression to the offset and the strides.
    fn add_terms(&mut self, cx: &Context, expr: AffineExpr, factor: i64) -> Option<()> {
        let known = |a: i64, b: i64, result: Option<i64>| {
            if a == DYNAMIC || b == DYNAMIC {
                Some(DYNAMIC)
            } else {
                result
            }
        };
        let times = |value: i64| known(factor, value, factor.checked_mul(value));
        let (sum, term) = match cx.affine(expr) {
            AffineKind::Dim(dimension) => (self.strides.get_mut(dimension as usize)?, factor),
            AffineKind::Constant(value) => (&mut self.offset, times(value)?),
            _ if cx.affine_is_symbolic(expr) => (&mut self.offset, DYNAMIC),
            AffineKind::Binary(AffineOperator::Add, lhs, rhs) => {
                return inreg_base::recurse(|| {
                    self.add_terms(cx, lhs, factor)
                        .and(self.add_terms(cx, rhs, factor))
                });
            }
            AffineKind::Binary(AffineOperator::Mul, lhs, rhs) if cx.affine_is_symbolic(rhs) => {
                let factor = times(cx.affine_constant(rhs).unwrap_or(DYNAMIC))?;
                return inreg_base::recurse(|| self.add_terms(cx, lhs, factor));
            }
            _ => return None,
        };
        *sum = known(*sum, term, sum.checked_add(term))?;
        Some(())
    }

    /// The view in some cells, unless it is poison.
    pub(crate) fn read(cells: &[Cell], rank: Option<usize>) -> Option<Self> {
        let rank = rank.unwrap_or_else(|| {
            (cells[Self::cells(None) - 1].bits as usize).min(Self::MAX_UNRANKED)
        });
        let list = |start: usize| {
            cells[start..start + rank]
                .iter()
                .map(|cell| cell.bits as i64)
                .collect()
        };
        (!cells[Self::POINTER].is_poison()).then(|| Self {
            pointer: cells[Self::POINTER],
            offset: cells[Self::OFFSET].bits as i64,
            sizes: list(Self::SIZES),
            strides: list(Self::SIZES + rank),
        })
    }

    pub(crate) fn write(&self, cells: &mut [Cell], rank: Option<usize>) -> Result {
        if rank.is_none() {
            if self.sizes.len() > Self::MAX_UNRANKED {
                return Err(Fault::unsupported(format!(
                    "unranked memrefs of over {} dimensions",
                    Self::MAX_UNRANKED
                )));
            }
            cells[..Self::cells(None)].fill(Cell::ZERO);
            cells[Self::cells(None) - 1] = Cell::new(self.sizes.len() as u64);
        } else if rank != Some(self.sizes.len()) {
            return Err(Fault::undefined(format!(
                "a memref of rank {} is given a type of another",
                self.sizes.len()
            )));
        }
        cells[..Self::OFFSET].fill(self.pointer);
        for (cell, number) in cells[Self::OFFSET..].iter_mut().zip(self.numbers()) {
            *cell = Cell::new(number as u64);
        }
        Ok(())
    }

    /// The offset, the sizes and the strides.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = i64> {
        [self.offset]
            .into_iter()
            .chain(self.sizes.iter().copied())
            .chain(self.strides.iter().copied())
    }

    /// The number of elements. It saturates.
    pub(crate) fn count(&self) -> u64 {
        self.sizes
            .iter()
            .fold(1, |count, &size| count.saturating_mul(size.max(0) as u64))
    }

    /// How many elements a buffer needs to hold a view whose offset and strides are not negative.
    /// It saturates.
    pub(crate) fn span(&self) -> u64 {
        let reach =
            |(&size, &stride): (&i64, &i64)| (size as u64 - 1).saturating_mul(stride as u64);
        match self.count() {
            0 => 0,
            _ => self
                .sizes
                .iter()
                .zip(&self.strides)
                .map(reach)
                .fold(1, u64::saturating_add)
                .saturating_add(self.offset as u64),
        }
    }

    /// The address of the element at some indices, for elements that are `stride` bytes apart.
    pub(crate) fn address(&self, indices: &[i64], stride: u64) -> Cell {
        let terms = indices
            .iter()
            .zip(&self.strides)
            .map(|(&index, &step)| index.wrapping_mul(step));
        self.pointer
            .offset((terms.fold(self.offset, i64::wrapping_add) as u64).wrapping_mul(stride))
    }

    /// The address of each element, in row-major order.
    pub(crate) fn addresses(&self, stride: u64) -> impl Iterator<Item = Cell> {
        positions(&self.sizes).map(move |indices| self.address(&indices, stride))
    }
}

/// Every position in a shape, in row-major order.
pub(crate) fn positions(shape: &[i64]) -> impl Iterator<Item = Extents> {
    let first = shape
        .iter()
        .all(|&size| size > 0)
        .then(|| Extents::from_elem(0, shape.len()));
    std::iter::successors(first, |position| {
        let dimension =
            (0..shape.len()).rfind(|&dimension| position[dimension] + 1 < shape[dimension])?;
        let mut next = position.clone();
        next[dimension] += 1;
        next[dimension + 1..].fill(0);
        Some(next)
    })
}
