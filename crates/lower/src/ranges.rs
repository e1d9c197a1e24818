//! Constant bounds on an `index` or an `i64`, from a short look at the ops that compute it and the
//! loops around it.
//!
//! Lowerings use them to leave out a test that cannot fail, such as the guard of a loop from 0 to
//! `vscale * 4`, or the check of a subscript. `index` must have 64 bits.

use inreg_dialects::affine::{self, Applied, Loop};
use inreg_dialects::{arith, arm_sme, builtin, llvm, memref, scf, vector};
use inreg_ir::{AffineExpr, AffineKind, AffineOperator, Body, Def, Op, Type, Value};

/// The most values and expressions that one question looks at.
const BUDGET: u32 = 200;
/// No architecture has longer vectors than 65,536 bits.
const MOST_VSCALE: i64 = 1024;

/// The signed numbers from `least` through `greatest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub least: i64,
    pub greatest: i64,
}

impl Range {
    const ANY: Self = Self::new(i64::MIN, i64::MAX);

    const fn new(least: i64, greatest: i64) -> Self {
        Self { least, greatest }
    }

    pub(crate) fn of(body: &Body<'_>, value: Value) -> Self {
        Search {
            body,
            budget: BUDGET,
        }
        .value(value)
    }

    pub(crate) fn of_expr(body: &Body<'_>, applied: Applied<'_>, expr: AffineExpr) -> Self {
        Search {
            body,
            budget: BUDGET,
        }
        .expr(applied, expr)
    }

    /// The range of a function that is monotonic in each argument, and gives nothing where it
    /// overflows.
    fn combine(self, other: Self, function: impl Fn(i64, i64) -> Option<i64>) -> Self {
        let corners = [self.least, self.greatest]
            .map(|a| [other.least, other.greatest].map(|b| function(a, b)));
        let mut corners = corners.into_iter().flatten();
        let hull = corners.try_fold(Self::new(i64::MAX, i64::MIN), |hull, corner| {
            Some(Self::new(
                hull.least.min(corner?),
                hull.greatest.max(corner?),
            ))
        });
        hull.unwrap_or(Self::ANY)
    }
}

struct Search<'a, 'cx> {
    body: &'a Body<'cx>,
    budget: u32,
}

impl Search<'_, '_> {
    fn value(&mut self, value: Value) -> Range {
        let body = self.body;
        if let Some(number) = body.int_constant_of(value) {
            return Range::new(number, number);
        } else if self.budget == 0 || !matches!(body.ty(value), Type::INDEX | Type::I64) {
            return Range::ANY;
        }
        self.budget -= 1;
        let found = match body.def(value) {
            Def::Result { op, .. } => self.result(op),
            Def::Argument { block, .. } => body
                .block_owner(block)
                .and_then(|op| self.counter(op, value)),
            Def::Replaced(new) => Some(self.value(new)),
            Def::Pending => None,
        };
        found.unwrap_or(Range::ANY)
    }

    fn result(&mut self, op: Op) -> Option<Range> {
        let body = self.body;
        let kind = body.kind(op);
        let (a, b) = match (kind, body.operands(op)) {
            (vector::VSCALE | llvm::INTR_VSCALE, _) => return Some(Range::new(1, MOST_VSCALE)),
            (arm_sme::INTR_CNTSD, _) => return Some(Range::new(2, 2 * MOST_VSCALE)),
            (memref::DIM, _) => return Some(Range::new(0, i64::MAX)),
            (affine::APPLY, _) => {
                let applied = Applied::of(body, op)?;
                return Some(self.expr(applied, applied.map.results[0]));
            }
            (builtin::UNREALIZED_CONVERSION_CAST | arith::INDEX_CAST, &[source])
                if matches!(body.ty(source), Type::INDEX | Type::I64) =>
            {
                return Some(self.value(source));
            }
            (arith::SELECT, &[_, a, b]) => (self.value(a), self.value(b)),
            (_, &[a, b]) if arith::declares(kind) || llvm::declares(kind) => {
                (self.value(a), self.value(b))
            }
            _ => return None,
        };
        Some(match kind {
            arith::SELECT => Range::new(a.least.min(b.least), a.greatest.max(b.greatest)),
            arith::ADDI | llvm::ADD => a.combine(b, i64::checked_add),
            arith::SUBI | llvm::SUB => a.combine(b, i64::checked_sub),
            arith::MULI | llvm::MUL => a.combine(b, i64::checked_mul),
            arith::MINSI | llvm::INTR_SMIN => a.combine(b, |a, b| Some(a.min(b))),
            arith::MAXSI | llvm::INTR_SMAX => a.combine(b, |a, b| Some(a.max(b))),
            arith::ANDI if b.least >= 0 => Range::new(0, b.greatest),
            arith::ANDI | arith::REMUI | arith::DIVUI if a.least >= 0 => Range::new(0, a.greatest),
            arith::SHRUI | arith::SHRSI if a.least >= 0 && b.least >= 0 && b.greatest < 64 => {
                Range::new(0, a.greatest)
            }
            arith::DIVSI | arith::REMSI if a.least >= 0 && b.least >= 0 => {
                Range::new(0, a.greatest)
            }
            _ => return None,
        })
    }

    /// The range of `value`, if it is the counter of the loop `op`.
    fn counter(&mut self, op: Op, value: Value) -> Option<Range> {
        let body = self.body;
        let (least, bound) = if let Some(counted) = scf::ForOp::of(body, op) {
            // A step must be positive, but that is what a check of bounds may yet find out.
            let is_counter = body.args(body.entry(counted.region())?)[0] == value;
            if !is_counter || counted.unsigned_cmp() || self.value(counted.step()).least <= 0 {
                return None;
            }
            (
                self.value(counted.lower_bound()).least,
                self.value(counted.upper_bound()).greatest,
            )
        } else {
            let loops = Loop::all_of(body, op);
            let Loop { lower, upper, .. } = *loops.iter().find(|each| each.induction == value)?;
            let least = lower
                .map
                .results
                .iter()
                .map(|&expr| self.expr(lower, expr).least)
                .max()?;
            let bound = upper
                .map
                .results
                .iter()
                .map(|&expr| self.expr(upper, expr).greatest)
                .min()?;
            (least, bound)
        };
        Some(Range::new(least, bound.saturating_sub(1).max(least)))
    }

    fn expr(&mut self, applied: Applied<'_>, expr: AffineExpr) -> Range {
        let (operator, lhs, rhs) = match self.body.cx().affine(expr) {
            AffineKind::Constant(number) => return Range::new(number, number),
            AffineKind::Dim(at) => return self.value(applied.dims()[at as usize]),
            AffineKind::Symbol(at) => return self.value(applied.symbols()[at as usize]),
            AffineKind::Binary(..) if self.budget == 0 => return Range::ANY,
            AffineKind::Binary(operator, lhs, rhs) => (operator, lhs, rhs),
        };
        self.budget -= 1;
        let rhs = self.expr(applied, rhs);
        match operator {
            AffineOperator::Add => self.expr(applied, lhs).combine(rhs, i64::checked_add),
            AffineOperator::Mul => self.expr(applied, lhs).combine(rhs, i64::checked_mul),
            _ if rhs.least <= 0 => Range::ANY,
            AffineOperator::Mod => Range::new(0, rhs.greatest - 1),
            _ => self
                .expr(applied, lhs)
                .combine(rhs, |a, b| operator.apply(a, b)),
        }
    }
}
