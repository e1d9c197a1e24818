//! Affine expressions, maps and sets.
//!
//! Building an expression applies the local simplifications that MLIR applies, such as
//! `d0 * 2 + d0` to `d0 * 3`, so that a map prints as it does there.

use inreg_base::{Id, define_id, recurse};

use crate::{Attr, AttrKind, Context};

define_id! {
    /// An interned affine expression; [`Context::affine`] says what it is.
    pub struct AffineExpr
}

/// The operator of a binary expression. `a - b` is `a + b * -1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AffineOperator {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

/// The content of an [`AffineExpr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AffineKind {
    Dim(u32),
    Symbol(u32),
    Constant(i64),
    Binary(AffineOperator, AffineExpr, AffineExpr),
}

/// `(dims)[symbols] -> (results)`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct AffineMap<'a> {
    pub dims: u32,
    pub symbols: u32,
    pub results: &'a [AffineExpr],
}

/// `(dims)[symbols] : (constraints)`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct IntegerSet<'a> {
    pub dims: u32,
    pub symbols: u32,
    pub constraints: &'a [AffineConstraint],
}

/// `expr == 0` or `expr >= 0`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct AffineConstraint {
    pub expr: AffineExpr,
    pub is_equality: bool,
}

impl AffineMap<'_> {
    /// The number of operands that the map is applied to.
    pub fn inputs(self) -> usize {
        self.dims as usize + self.symbols as usize
    }

    /// Whether the results are the dimensions, in order.
    pub fn is_identity(self, cx: &Context) -> bool {
        self.results
            .iter()
            .map(|&result| cx.affine(result))
            .eq((0..self.dims).map(AffineKind::Dim))
    }
}

impl AffineOperator {
    /// The result on two constants, unless it overflows or is undefined.
    pub fn apply(self, lhs: i64, rhs: i64) -> Option<i64> {
        let inexact = || lhs.checked_rem(rhs).is_some_and(|remainder| remainder != 0);
        match self {
            Self::Add => lhs.checked_add(rhs),
            Self::Mul => lhs.checked_mul(rhs),
            Self::Mod => (rhs > 0).then(|| lhs.rem_euclid(rhs)),
            Self::FloorDiv => {
                Some(lhs.checked_div(rhs)? - i64::from(inexact() && (lhs < 0) != (rhs < 0)))
            }
            Self::CeilDiv => {
                Some(lhs.checked_div(rhs)? + i64::from(inexact() && (lhs < 0) == (rhs < 0)))
            }
        }
    }
}

use AffineKind::{Binary, Constant};
use AffineOperator::{Add, CeilDiv, FloorDiv, Mod, Mul};

impl Context {
    /// What an affine expression is.
    pub fn affine(&self, expr: AffineExpr) -> AffineKind {
        *self.affine_exprs.get(expr.index())
    }

    /// The expression with this content, simplified.
    pub fn affine_expr(&self, kind: AffineKind) -> AffineExpr {
        if let Binary(operator, lhs, rhs) = kind
            && let Some(simpler) = recurse(|| self.simplify(operator, lhs, rhs))
        {
            return simpler;
        }
        AffineExpr::new(
            self.affine_exprs
                .intern((&kind, 0), |item| *item == kind, |_| kind),
        )
    }

    /// `affine_map<(dims)[symbols] -> (results)>`
    pub fn affine_map_attr(&self, dims: u32, symbols: u32, results: &[AffineExpr]) -> Attr {
        self.intern_attr(AttrKind::AffineMap(AffineMap {
            dims,
            symbols,
            results,
        }))
    }

    /// The value of an expression that is a constant.
    pub fn affine_constant(&self, expr: AffineExpr) -> Option<i64> {
        match self.affine(expr) {
            Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Whether an expression mentions no dimension.
    pub fn affine_is_symbolic(&self, expr: AffineExpr) -> bool {
        match self.affine(expr) {
            AffineKind::Dim(_) => false,
            Binary(_, lhs, rhs) => {
                self.affine_is_symbolic(rhs) && recurse(|| self.affine_is_symbolic(lhs))
            }
            _ => true,
        }
    }

    fn binary(&self, operator: AffineOperator, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr {
        self.affine_expr(Binary(operator, lhs, rhs))
    }

    fn with_constant(&self, operator: AffineOperator, lhs: AffineExpr, rhs: i64) -> AffineExpr {
        self.binary(operator, lhs, self.affine_expr(Constant(rhs)))
    }

    /// The operands of `expr`, if its operator is `wanted`.
    fn operands_of(
        &self,
        wanted: AffineOperator,
        expr: AffineExpr,
    ) -> Option<(AffineExpr, AffineExpr)> {
        match self.affine(expr) {
            Binary(operator, lhs, rhs) if operator == wanted => Some((lhs, rhs)),
            _ => None,
        }
    }

    /// `(e, c)` if `expr` is `e wanted c` for a constant `c`.
    fn split_constant(
        &self,
        wanted: AffineOperator,
        expr: AffineExpr,
    ) -> Option<(AffineExpr, i64)> {
        let (lhs, rhs) = self.operands_of(wanted, expr)?;
        Some((lhs, self.affine_constant(rhs)?))
    }

    /// A number that divides every value of `expr`.
    fn known_divisor(&self, expr: AffineExpr) -> u64 {
        recurse(|| match self.affine(expr) {
            Constant(value) => value.unsigned_abs(),
            Binary(Mul, lhs, rhs) => self
                .known_divisor(lhs)
                .checked_mul(self.known_divisor(rhs))
                .unwrap_or(1),
            Binary(Add | Mod, lhs, rhs) => {
                let mut a = self.known_divisor(lhs);
                let mut b = self.known_divisor(rhs);
                while b != 0 {
                    (a, b) = (b, a % b);
                }
                a
            }
            Binary(FloorDiv | CeilDiv, lhs, rhs) => {
                match (
                    self.known_divisor(lhs),
                    self.affine_constant(rhs).map(i64::unsigned_abs),
                ) {
                    (divisor, Some(by @ 1..)) if divisor % by == 0 => divisor / by,
                    _ => 1,
                }
            }
            _ => 1,
        })
    }

    fn simplify(
        &self,
        operator: AffineOperator,
        lhs: AffineExpr,
        rhs: AffineExpr,
    ) -> Option<AffineExpr> {
        let left = self.affine_constant(lhs);
        let right = self.affine_constant(rhs);
        if let (Some(left), Some(right)) = (left, right) {
            return Some(self.affine_expr(Constant(operator.apply(left, right)?)));
        }
        match operator {
            Add | Mul
                if left.is_some()
                    || (self.affine_is_symbolic(lhs) && !self.affine_is_symbolic(rhs)) =>
            {
                Some(self.binary(operator, rhs, lhs))
            }
            Add => self.simplify_sum(lhs, rhs),
            Mul => self.simplify_product(lhs, rhs),
            Mod => self.simplify_remainder(lhs, right.filter(|&by| by > 0)?),
            FloorDiv | CeilDiv => {
                self.simplify_quotient(operator, lhs, right.filter(|&by| by != 0)?)
            }
        }
    }

    /// Merges the constants in `(e op c1) op c2`, and moves the one in `(e op c) op other` to the
    /// right.
    fn reassociate(
        &self,
        operator: AffineOperator,
        lhs: AffineExpr,
        rhs: AffineExpr,
    ) -> Option<AffineExpr> {
        let (inner, constant) = self.split_constant(operator, lhs)?;
        Some(match self.affine_constant(rhs) {
            Some(other) => self.with_constant(operator, inner, operator.apply(constant, other)?),
            None => self.with_constant(operator, self.binary(operator, inner, rhs), constant),
        })
    }

    fn simplify_sum(&self, lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
        let is_later = match (self.affine(lhs), self.affine(rhs)) {
            (_, Constant(0)) => return Some(lhs),
            (AffineKind::Dim(a), AffineKind::Dim(b))
            | (AffineKind::Symbol(a), AffineKind::Symbol(b)) => a > b,
            _ => false,
        };
        if is_later {
            return Some(self.binary(Add, rhs, lhs));
        }
        let scaled = |expr| self.split_constant(Mul, expr).unwrap_or((expr, 1));
        let (left, left_factor) = scaled(lhs);
        let (right, right_factor) = scaled(rhs);
        if left == right {
            return Some(self.with_constant(Mul, left, left_factor.checked_add(right_factor)?));
        }
        self.reassociate(Add, lhs, rhs)
            .or_else(|| self.recognize_remainder(lhs, rhs))
    }

    /// Turns `e - (e floordiv q) * q` into `e mod q`.
    fn recognize_remainder(&self, lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
        let (product, factor) = self.operands_of(Mul, rhs)?;
        let factor = self.affine_constant(factor);
        if factor == Some(-1)
            && let Some((quotient, by)) = self.operands_of(Mul, product)
        {
            return (self.operands_of(FloorDiv, quotient) == Some((lhs, by)))
                .then(|| self.binary(Mod, lhs, by));
        }
        let (dividend, by) = self.operands_of(FloorDiv, product)?;
        if lhs == dividend
            && self
                .affine_constant(by)
                .is_some_and(|by| by > 0 && Some(-by) == factor)
        {
            return Some(self.binary(Mod, dividend, by));
        }
        // `e` may be the last term of a sum. As in MLIR, any other simplification of that term is
        // taken too.
        let (rest, last) = self.operands_of(Add, lhs)?;
        Some(self.binary(Add, rest, recurse(|| self.simplify(Add, last, rhs))?))
    }

    fn simplify_product(&self, lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
        match (self.affine(lhs), self.affine(rhs)) {
            (_, Constant(1)) => Some(lhs),
            (_, Constant(0)) => Some(rhs),
            (AffineKind::Symbol(a), AffineKind::Symbol(b)) if a > b => {
                Some(self.binary(Mul, rhs, lhs))
            }
            _ => self.reassociate(Mul, lhs, rhs),
        }
    }

    fn simplify_quotient(
        &self,
        operator: AffineOperator,
        lhs: AffineExpr,
        by: i64,
    ) -> Option<AffineExpr> {
        if by == 1 {
            return Some(lhs);
        }
        if let Some((inner, factor)) = self.split_constant(Mul, lhs) {
            return (factor.checked_rem(by)? == 0)
                .then(|| self.with_constant(Mul, inner, factor / by));
        }
        let (a, b) = self
            .operands_of(Add, lhs)
            .filter(|_| operator == FloorDiv)?;
        let divides = |term| self.known_divisor(term).is_multiple_of(by.unsigned_abs());
        let divide = |term| self.with_constant(FloorDiv, term, by);
        (divides(a) || divides(b)).then(|| self.binary(Add, divide(a), divide(b)))
    }

    fn simplify_remainder(&self, lhs: AffineExpr, by: i64) -> Option<AffineExpr> {
        let divides = |term| self.known_divisor(term).is_multiple_of(by.unsigned_abs());
        let rest = match self.affine(lhs) {
            _ if divides(lhs) => return Some(self.affine_expr(Constant(0))),
            Binary(Add, a, b) if divides(a) => b,
            Binary(Add, a, b) if divides(b) => a,
            Binary(Mod, inner, first)
                if self
                    .affine_constant(first)
                    .is_some_and(|c| c > 0 && c % by == 0) =>
            {
                inner
            }
            _ => return None,
        };
        Some(self.with_constant(Mod, rest, by))
    }
}
