//! The affine dialect. Its expressions are on mathematical integers, so one that overflows is
//! poison.

use inreg_base::recurse;
use inreg_dialects::affine;
use inreg_ir::{AffineExpr, AffineKind, AffineMap, AffineOperator, AttrKind, Op, Type};

use super::arith::ATOMIC_KINDS;
use super::flow::Bounds;
use super::{Compiler, Val};
use crate::number::int::Sign::{Signed, Unsigned};
use crate::number::int::{IntOp, Promises, Relation, Ring};
use crate::stop::{Fault, Result};

impl<'p> Compiler<'p> {
    pub(super) fn affine(&mut self, op: Op) -> Result {
        let kind = self.body.kind(op);
        let results = &self.results(op)?;
        match kind {
            affine::APPLY | affine::MIN | affine::MAX => {
                let operands = self.operands(op)?;
                let values = self.apply(self.map(op, "map")?, &operands)?;
                let value = self.fold(
                    if kind == affine::MIN {
                        IntOp::Min(Signed)
                    } else {
                        IntOp::Max(Signed)
                    },
                    &values,
                )?;
                self.assign(results, &[value])
            }
            affine::LOAD | affine::STORE | affine::VECTOR_LOAD | affine::VECTOR_STORE => {
                let memref = self.operand(op, "memref")?;
                let operands = self.group(op, "indices")?;
                let indices = self.apply(self.map(op, "map")?, &operands)?;
                let is_store = results.is_empty();
                let value = if is_store {
                    self.operand(op, "value")?
                } else {
                    results[0]
                };
                self.move_element_or_vector(op, memref, &indices, value, is_store)
            }
            affine::PREFETCH => Ok(()),
            affine::FOR => {
                let lower = self.group(op, "lowerBoundOperands")?;
                let upper = self.group(op, "upperBoundOperands")?;
                let lower = self.apply(self.map(op, "lowerBoundMap")?, &lower)?;
                let upper = self.apply(self.map(op, "upperBoundMap")?, &upper)?;
                let bounds =
                    self.bounds(&lower, &upper, self.body.int_attr(op, "step").unwrap_or(1))?;
                let initial = self.group(op, "inits")?;
                self.carrying_loop(op, bounds, &initial, results)
            }
            affine::IF => self.affine_if(op, results),
            affine::PARALLEL => self.affine_parallel(op, results),
            affine::LINEARIZE_INDEX => {
                let indices = self.group(op, "multi_index")?;
                let basis = self.mixed(op, "static_basis", "dynamic_basis")?;
                let mut sum = self.index(0)?;
                for (position, &index) in indices.iter().enumerate() {
                    if position > 0 {
                        sum = self.exactly(
                            IntOp::Wrapping(Ring::Mul),
                            sum,
                            basis[basis.len() + position - indices.len()],
                        )?;
                    }
                    sum = self.exactly(IntOp::Wrapping(Ring::Add), sum, index)?;
                }
                self.assign(results, &[sum])
            }
            affine::DELINEARIZE_INDEX => {
                let mut rest = self.operand(op, "linear_index")?;
                let basis = self.mixed(op, "static_basis", "dynamic_basis")?;
                for (&digit, &size) in results.iter().skip(1).rev().zip(basis.iter().rev()) {
                    self.int(IntOp::Modulo, Promises::empty(), digit, &[rest, size])?;
                    rest = self.int_value(IntOp::FloorDiv, rest, size)?;
                }
                results
                    .first()
                    .map_or(Ok(()), |&first| self.assign(&[first], &[rest]))
            }
            _ => Err(self.unsupported(op)),
        }
    }

    fn map(&self, op: Op, name: &str) -> Result<AffineMap<'p>> {
        self.body
            .attr(op, name)
            .and_then(|map| self.cx.as_affine_map(map))
            .ok_or_else(|| self.unsupported(op))
    }

    /// The results of a map.
    pub(super) fn apply(&mut self, map: AffineMap<'_>, operands: &[Val]) -> Result<Vec<Val>> {
        map.results
            .iter()
            .map(|&expr| self.evaluate(expr, map.dims, operands))
            .collect()
    }

    fn evaluate(&mut self, expr: AffineExpr, dims: u32, operands: &[Val]) -> Result<Val> {
        let operand = |index: u32| {
            operands
                .get(index as usize)
                .copied()
                .ok_or_else(|| Fault::unsupported("a map that lacks operands"))
        };
        match self.cx.affine(expr) {
            AffineKind::Dim(index) => operand(index),
            AffineKind::Symbol(index) => operand(dims + index),
            AffineKind::Constant(number) => self.index(number),
            AffineKind::Binary(operator, lhs, rhs) => recurse(|| {
                let lhs = self.evaluate(lhs, dims, operands)?;
                let rhs = self.evaluate(rhs, dims, operands)?;
                let op = match operator {
                    AffineOperator::Add => IntOp::Wrapping(Ring::Add),
                    AffineOperator::Mul => IntOp::Wrapping(Ring::Mul),
                    AffineOperator::Mod => IntOp::Modulo,
                    AffineOperator::FloorDiv => IntOp::FloorDiv,
                    AffineOperator::CeilDiv => IntOp::CeilDiv(Signed),
                };
                self.exactly(op, lhs, rhs)
            }),
        }
    }

    fn exactly(&mut self, op: IntOp, lhs: Val, rhs: Val) -> Result<Val> {
        let result = self.temporary(Type::INDEX)?;
        self.int(op, Promises::NO_SIGNED_WRAP, result, &[lhs, rhs])
            .map(|()| result)
    }

    fn fold(&mut self, op: IntOp, values: &[Val]) -> Result<Val> {
        let (&first, rest) = values
            .split_first()
            .ok_or_else(|| Fault::unsupported("a map with no results here"))?;
        rest.iter()
            .try_fold(first, |folded, &value| self.int_value(op, folded, value))
    }

    fn bounds(&mut self, lower: &[Val], upper: &[Val], step: i64) -> Result<Bounds> {
        let lower = self.fold(IntOp::Max(Signed), lower)?;
        let upper = self.fold(IntOp::Min(Signed), upper)?;
        Ok(Bounds {
            lower,
            upper,
            step: self.index(step)?,
            sign: Signed,
        })
    }

    fn affine_if(&mut self, op: Op, results: &[Val]) -> Result {
        let Some(AttrKind::IntegerSet(set)) =
            self.body.attr(op, "condition").map(|set| self.cx.attr(set))
        else {
            return Err(self.unsupported(op));
        };
        let operands = self.operands(op)?;
        let zero = self.index(0)?;
        let labels = [self.label(), self.label()];
        // A constraint that fails settles the matter, even if a later one would overflow.
        for constraint in set.constraints {
            let value = self.evaluate(constraint.expr, set.dims, &operands)?;
            let test = if constraint.is_equality {
                IntOp::Compare(Relation::EQ, Unsigned)
            } else {
                IntOp::Compare(Relation::GE, Signed)
            };
            let holds = self.int_value(test, value, zero)?;
            self.require(holds, labels[1]);
        }
        self.alternatives(op, &labels, results);
        Ok(())
    }

    fn affine_parallel(&mut self, op: Op, results: &[Val]) -> Result {
        let operands = self.operands(op)?;
        let lower_map = self.map(op, "lowerBoundsMap")?;
        let mut lower = self.apply(lower_map, &operands)?.into_iter();
        let mut upper = self
            .apply(
                self.map(op, "upperBoundsMap")?,
                &operands[lower_map.inputs()..],
            )?
            .into_iter();
        let [lower_groups, upper_groups, steps, kinds] = [
            "lowerBoundsGroups",
            "upperBoundsGroups",
            "steps",
            "reductions",
        ]
        .map(|name| self.ints(self.body.attr(op, name)));
        let mut bounds = Vec::new();
        for ((lower_count, upper_count), step) in
            lower_groups.into_iter().zip(upper_groups).zip(steps)
        {
            let lower = Vec::from_iter(lower.by_ref().take(lower_count as usize));
            bounds.push(self.bounds(
                &lower,
                &Vec::from_iter(upper.by_ref().take(upper_count as usize)),
                step,
            )?);
        }
        let totals = Vec::from_iter(
            results
                .iter()
                .copied()
                .zip(kinds.into_iter().map(|kind| ATOMIC_KINDS[kind as usize])),
        );
        for &(total, combiner) in &totals {
            let identity = self.identity(combiner, total.ty)?;
            self.copy(total, identity);
        }
        let (block, variables) = self.entry(op, 0)?;
        self.loops(&variables, &bounds, |this| {
            let values = this.straight(block)?;
            totals
                .iter()
                .zip(values)
                .try_for_each(|(&(total, combiner), value)| {
                    this.combine(combiner, total, total, value)
                })
        })
    }
}
