//! Linear forms over integer variables, in which subscripts, bounds and conditions are written.
//!
//! What is not linear, such as a quotient, is a [variable](super::vars) of its own. Variables are
//! interned and forms are kept in one order, so equal expressions have equal forms. Arithmetic
//! whose coefficients overflow gives `None`.

use inreg_base::define_id;
use smallvec::{SmallVec, smallvec};

define_id! {
    /// An integer variable.
    #[derive(PartialOrd, Ord)]
    pub(crate) struct Var
}

/// Keeps the forms of hostile input small.
const MOST_TERMS: usize = 32;

/// `sum(coefficient * variable) + constant`
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Linear {
    /// By increasing variable, with no coefficient of zero.
    pub(crate) terms: SmallVec<[(Var, i64); 2]>,
    pub(crate) constant: i64,
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Self {
        Self {
            terms: SmallVec::new(),
            constant,
        }
    }
}

impl From<Var> for Linear {
    fn from(var: Var) -> Self {
        Self {
            terms: smallvec![(var, 1)],
            constant: 0,
        }
    }
}

impl Linear {
    pub(crate) fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub(crate) fn coefficient(&self, var: Var) -> i64 {
        self.terms
            .iter()
            .find(|term| term.0 == var)
            .map_or(0, |term| term.1)
    }

    pub(crate) fn vars(&self) -> impl Iterator<Item = Var> + '_ {
        self.terms.iter().map(|term| term.0)
    }

    /// `self + factor * other`
    pub(crate) fn plus(&self, factor: i64, other: &Linear) -> Option<Linear> {
        let mut sum = self.offset(other.constant.checked_mul(factor)?)?;
        for &(var, coefficient) in &other.terms {
            let addend = coefficient.checked_mul(factor)?;
            match sum.terms.binary_search_by_key(&var, |term| term.0) {
                Ok(at) => sum.terms[at].1 = sum.terms[at].1.checked_add(addend)?,
                Err(at) => sum.terms.insert(at, (var, addend)),
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        (sum.terms.len() <= MOST_TERMS).then_some(sum)
    }

    pub(crate) fn minus(&self, other: &Linear) -> Option<Linear> {
        self.plus(-1, other)
    }

    pub(crate) fn times(&self, factor: i64) -> Option<Linear> {
        Linear::default().plus(factor, self)
    }

    pub(crate) fn offset(&self, by: i64) -> Option<Linear> {
        Some(Self {
            terms: self.terms.clone(),
            constant: self.constant.checked_add(by)?,
        })
    }
}

/// The least and the greatest value that something can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub(crate) least: i128,
    pub(crate) most: i128,
}

impl Interval {
    /// No bound is known. Arithmetic that overflows gives this.
    pub(crate) const UNBOUNDED: Self = Self::new(i128::MIN, i128::MAX);

    pub(crate) const fn new(least: i128, most: i128) -> Self {
        Self { least, most }
    }

    pub(crate) fn point(value: i64) -> Self {
        Self::new(value.into(), value.into())
    }

    /// The signed integers of 1 to 64 bits.
    pub(crate) const fn signed(width: u32) -> Self {
        Self::new(-(1 << (width - 1)), (1 << (width - 1)) - 1)
    }

    pub(crate) fn is_within(self, outer: Self) -> bool {
        outer.least <= self.least && self.most <= outer.most
    }

    /// The greatest absolute value.
    pub(crate) fn magnitude(self) -> u128 {
        self.least.unsigned_abs().max(self.most.unsigned_abs())
    }

    pub(crate) fn intersect(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.most.min(other.most))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        let least = self.least.checked_add(other.least);
        let ends = least.zip(self.most.checked_add(other.most));
        match ends.filter(|_| self != Self::UNBOUNDED && other != Self::UNBOUNDED) {
            Some((least, most)) => Self::new(least, most),
            None => Self::UNBOUNDED,
        }
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        self.plus(other.times(Self::point(-1)))
    }

    pub(crate) fn times(self, other: Self) -> Self {
        let corners =
            [self.least, self.most].map(|a| [other.least, other.most].map(|b| a.checked_mul(b)));
        match corners {
            [[Some(a), Some(b)], [Some(c), Some(d)]] => {
                Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
            }
            _ => Self::UNBOUNDED,
        }
    }
}
