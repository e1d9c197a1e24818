//! Sizes and strides as products, so that a plan can compare them before any is known.

use inreg_base::Id;
use inreg_ir::{DYNAMIC, Value};
use smallvec::{SmallVec, smallvec};

/// The size or the stride of one dimension of a memref.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Symbol {
    pub(crate) memref: Value,
    pub(crate) dim: usize,
    pub(crate) field: Field,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Field {
    Size,
    Stride,
}

/// A constant times some symbols, which are sorted. Zero has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    pub(crate) factor: i64,
    pub(crate) symbols: SmallVec<[Symbol; 2]>,
}

impl Term {
    pub(crate) fn constant(factor: i64) -> Self {
        Self {
            factor,
            symbols: SmallVec::new(),
        }
    }

    /// A number from a type, or `symbol` if the type has a `?` there.
    pub(crate) fn known_or(number: i64, symbol: Symbol) -> Self {
        if number == DYNAMIC {
            Self {
                factor: 1,
                symbols: smallvec![symbol],
            }
        } else {
            Self::constant(number)
        }
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        self.symbols.is_empty().then_some(self.factor)
    }

    pub(crate) fn is(&self, number: i64) -> bool {
        self.as_constant() == Some(number)
    }

    /// The product, which wraps as `index` does.
    pub(crate) fn times(&self, other: &Self) -> Self {
        let factor = self.factor.wrapping_mul(other.factor);
        let mut symbols: SmallVec<[Symbol; 2]> =
            self.symbols.iter().chain(&other.symbols).copied().collect();
        symbols.sort_by_key(|symbol| (symbol.memref.index(), symbol.dim, symbol.field));
        if factor == 0 {
            Self::constant(0)
        } else {
            Self { factor, symbols }
        }
    }
}
