//! Constant bounds of subscripts, from those of the loops around them.

use inreg_dialects::affine::{self, Applied, Loop};
use inreg_dialects::{arith, scf};
use inreg_ir::{AffineExpr, AffineKind, AffineOperator, Body, Def, Value};

/// The most values and expressions that one question looks at.
const BUDGET: u32 = 200;

/// The numbers from `least` through `greatest`.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub least: i64,
    pub greatest: i64,
}

pub(super) fn of_value(body: &Body<'_>, value: Value) -> Option<Range> {
    Search {
        body,
        budget: BUDGET,
    }
    .value(value)
}

pub(super) fn of_expr(body: &Body<'_>, applied: Applied<'_>, expr: AffineExpr) -> Option<Range> {
    Search {
        body,
        budget: BUDGET,
    }
    .expr(applied, expr)
}

impl Range {
    fn of(number: i64) -> Self {
        Self {
            least: number,
            greatest: number,
        }
    }

    /// The range of a function that is monotonic in each argument, unless it overflows.
    fn combine(self, other: Self, function: impl Fn(i64, i64) -> Option<i64>) -> Option<Self> {
        let corners = [
            function(self.least, other.least)?,
            function(self.least, other.greatest)?,
            function(self.greatest, other.least)?,
            function(self.greatest, other.greatest)?,
        ];
        Some(Self {
            least: *corners.iter().min()?,
            greatest: *corners.iter().max()?,
        })
    }
}

struct Search<'a, 'cx> {
    body: &'a Body<'cx>,
    budget: u32,
}

impl Search<'_, '_> {
    fn value(&mut self, value: Value) -> Option<Range> {
        self.budget = self.budget.checked_sub(1)?;
        let body = self.body;
        if let Some(number) = body.int_constant_of(value) {
            return Some(Range::of(number));
        }
        let op = match body.def(value) {
            Def::Argument { block, .. } => return self.counter(body.block_owner(block)?, value),
            _ => body.defining_op(value)?,
        };
        let function = match body.kind(op) {
            affine::APPLY => {
                let applied = Applied::of(body, op)?;
                return self.expr(applied, applied.map.results[0]);
            }
            arith::ADDI => i64::checked_add,
            arith::SUBI => i64::checked_sub,
            arith::MULI => i64::checked_mul,
            _ => return None,
        };
        let &[lhs, rhs] = body.operands(op) else {
            return None;
        };
        self.value(lhs)?.combine(self.value(rhs)?, function)
    }

    /// The range of `value`, if it is the counter of the loop `op`.
    fn counter(&mut self, op: inreg_ir::Op, value: Value) -> Option<Range> {
        let body = self.body;
        let (lower, upper) = if let Some(counted) = scf::ForOp::of(body, op) {
            let is_counter = body.args(body.entry(counted.region())?)[0] == value;
            let step = self.value(counted.step())?;
            if !is_counter || step.least <= 0 || counted.unsigned_cmp() {
                return None;
            }
            (
                self.value(counted.lower_bound())?,
                self.value(counted.upper_bound())?,
            )
        } else {
            let loops = Loop::all_of(body, op);
            let Loop { lower, upper, .. } = *loops.iter().find(|each| each.induction == value)?;
            // Any one of several bounds bounds the counter.
            let mut first = |bound: Applied<'_>| {
                bound
                    .map
                    .results
                    .iter()
                    .find_map(|&expr| self.expr(bound, expr))
            };
            (first(lower)?, first(upper)?)
        };
        Some(Range {
            least: lower.least,
            greatest: upper.greatest.checked_sub(1)?.max(lower.least),
        })
    }

    fn expr(&mut self, applied: Applied<'_>, expr: AffineExpr) -> Option<Range> {
        self.budget = self.budget.checked_sub(1)?;
        let (operator, lhs, rhs) = match self.body.cx().affine(expr) {
            AffineKind::Constant(number) => return Some(Range::of(number)),
            AffineKind::Dim(at) => return self.value(applied.dims()[at as usize]),
            AffineKind::Symbol(at) => return self.value(applied.symbols()[at as usize]),
            AffineKind::Binary(operator, lhs, rhs) => (operator, lhs, rhs),
        };
        let rhs = self.expr(applied, rhs)?;
        match operator {
            AffineOperator::Add => self.expr(applied, lhs)?.combine(rhs, i64::checked_add),
            AffineOperator::Mul => self.expr(applied, lhs)?.combine(rhs, i64::checked_mul),
            _ if rhs.least <= 0 => None,
            AffineOperator::Mod => Some(Range {
                least: 0,
                greatest: rhs.greatest - 1,
            }),
            _ => self
                .expr(applied, lhs)?
                .combine(rhs, |a, b| operator.apply(a, b)),
        }
    }
}
