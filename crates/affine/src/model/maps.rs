//! Reads affine maps, integer sets and `i1` conditions as forms and constraints.

use inreg_base::recurse;
use inreg_dialects::affine::{Applied, Condition};
use inreg_dialects::arith::{self, IntPredicate};
use inreg_ir::{AffineConstraint, AffineExpr, AffineKind, AffineOperator, Op, Value};

use super::build::Reader;
use super::linear::Linear;
use super::scopes::Constraint;

impl Reader<'_, '_> {
    /// The results of an affine map.
    pub(super) fn map_results(&mut self, Applied { map, operands }: Applied<'_>) -> Vec<Linear> {
        map.results
            .iter()
            .map(|&result| self.expression(result, map.dims, operands))
            .collect()
    }

    /// Likewise for a value, which many accesses may share. If it cannot be followed, it must be a
    /// variable of its own.
    pub(super) fn try_map_results(
        &mut self,
        Applied { map, operands }: Applied<'_>,
    ) -> Option<Vec<Linear>> {
        map.results
            .iter()
            .map(|&result| self.try_expression(result, map.dims, operands))
            .collect()
    }

    /// The constraints of an integer set.
    pub(super) fn set_constraints(
        &mut self,
        Condition { set, operands }: Condition<'_>,
    ) -> Vec<Constraint> {
        let read = |&AffineConstraint { expr, is_equality }| Constraint {
            form: self.expression(expr, set.dims, operands),
            is_equality,
        };
        set.constraints.iter().map(read).collect()
    }

    fn expression(&mut self, expr: AffineExpr, dims: u32, operands: &[Value]) -> Linear {
        self.try_expression(expr, dims, operands)
            .unwrap_or_else(|| self.vars.unknown(self.scope).into())
    }

    fn try_expression(
        &mut self,
        expr: AffineExpr,
        dims: u32,
        operands: &[Value],
    ) -> Option<Linear> {
        match self.body.cx().affine(expr) {
            AffineKind::Constant(constant) => self.constant(constant),
            AffineKind::Dim(dim) => Some(self.exact(operands[dim as usize])),
            AffineKind::Symbol(symbol) => Some(self.exact(operands[(dims + symbol) as usize])),
            AffineKind::Binary(operator, lhs, rhs) => recurse(|| {
                let lhs = self.try_expression(lhs, dims, operands)?;
                let rhs = self.try_expression(rhs, dims, operands)?;
                self.binary(operator, &lhs, &rhs)
            }),
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: AffineOperator,
        lhs: &Linear,
        rhs: &Linear,
    ) -> Option<Linear> {
        match operator {
            AffineOperator::Add => lhs.plus(1, rhs),
            AffineOperator::Mul => self.vars.product(lhs, rhs),
            AffineOperator::FloorDiv => self.vars.floor_div(lhs, rhs),
            AffineOperator::CeilDiv => self.vars.ceil_div(lhs, rhs),
            AffineOperator::Mod => self.vars.modulo(lhs, rhs),
        }
    }

    /// Constraints that all hold just when an `i1` is true.
    pub(super) fn condition(&mut self, value: Value) -> Vec<Constraint> {
        const MOST_CONJUNCTS: usize = 8;
        let mut constraints = Vec::new();
        let mut pending = vec![value];
        let mut conjuncts = 1;
        while let Some(value) = pending.pop() {
            let op = self.body.defining_op(value);
            let both = op.and_then(|op| arith::AndiOp::of(self.body, op));
            if let Some(both) = both.filter(|_| conjuncts < MOST_CONJUNCTS) {
                pending.extend([both.lhs(), both.rhs()]);
                conjuncts += 1;
            } else {
                // As a signed number, true is -1.
                let constraint = op.and_then(|op| self.comparison(op));
                let constraint =
                    constraint.or_else(|| Constraint::exceeds(&0.into(), &self.exact(value), 1));
                let unknown = || Constraint {
                    form: self.vars.unknown(self.scope).into(),
                    is_equality: false,
                };
                constraints.push(constraint.unwrap_or_else(unknown));
            }
        }
        constraints
    }

    fn comparison(&mut self, op: Op) -> Option<Constraint> {
        let comparison = arith::CmpiOp::of(self.body, op)?;
        self.width(comparison.lhs())?;
        let lhs = self.exact(comparison.lhs());
        let rhs = self.exact(comparison.rhs());
        let are_natural = self.vars.is_natural(&lhs) && self.vars.is_natural(&rhs);
        match comparison.predicate() {
            IntPredicate::Ne => None,
            IntPredicate::Ult | IntPredicate::Ule | IntPredicate::Ugt | IntPredicate::Uge
                if !are_natural =>
            {
                None
            }
            IntPredicate::Eq => Constraint::equal(&lhs, &rhs),
            IntPredicate::Slt | IntPredicate::Ult => Constraint::exceeds(&rhs, &lhs, 1),
            IntPredicate::Sle | IntPredicate::Ule => Constraint::exceeds(&rhs, &lhs, 0),
            IntPredicate::Sgt | IntPredicate::Ugt => Constraint::exceeds(&lhs, &rhs, 1),
            IntPredicate::Sge | IntPredicate::Uge => Constraint::exceeds(&lhs, &rhs, 0),
        }
    }
}
