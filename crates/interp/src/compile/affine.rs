//! The affine dialect. Its expressions are on mathematical integers, so one that overflows is
//! poison.

use inreg_base::recurse;
use inreg_dialects::Enum;
use inreg_dialects::affine::{self, Applied};
use inreg_dialects::arith::AtomicKind;
use inreg_ir::{AffineExpr, AffineKind, AffineMap, AffineOperator, Attr, AttrKind, Op, Type};

use super::arith::Combiner;
use super::flow::Bounds;
use super::{Compiler, Direction, Val};
use crate::number::int::Sign::{Signed, Unsigned};
use crate::number::int::{IntOp, Promises, Relation, Ring};
use crate::stop::{Fault, Result};

impl<'p> Compiler<'p> {
    pub(super) fn affine(&mut self, op: Op) -> Result {
        let kind = self.body.kind(op);
        let results = &self.results(op)?;
        match kind {
            affine::APPLY | affine::MIN | affine::MAX => {
                let values = self.applied(Applied::of(self.body, op).expect("it applies a map"))?;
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
                let (memref, map, operands, value, direction) =
                    match affine::StoreLike::of(self.body, op) {
                        Some(store) => (
                            store.memref(),
                            store.map(),
                            store.indices(),
                            self.val(store.value())?,
                            Direction::Write,
                        ),
                        None => {
                            let load = affine::LoadLike::new(self.body, op);
                            (
                                load.memref(),
                                load.map(),
                                load.indices(),
                                results[0],
                                Direction::Read,
                            )
                        }
                    };
                let indices = self.applied(Applied {
                    map: self.map(map),
                    operands,
                })?;
                self.move_element_or_vector(op, memref, indices, value, direction)
            }
            affine::PREFETCH => Ok(()),
            affine::FOR => {
                let counted = affine::ForOp::new(self.body, op);
                let lower = self.applied(Applied {
                    map: self.map(counted.lower_bound_map()),
                    operands: counted.lower_bound_operands(),
                })?;
                let upper = self.applied(Applied {
                    map: self.map(counted.upper_bound_map()),
                    operands: counted.upper_bound_operands(),
                })?;
                let bounds = self.bounds(&lower, &upper, counted.step())?;
                let initial = self.vals(counted.inits())?;
                self.carrying_loop(op, bounds, &initial, results)
            }
            affine::IF => self.affine_if(op, results),
            affine::PARALLEL => self.affine_parallel(op, results),
            affine::LINEARIZE_INDEX => {
                let view = affine::LinearizeIndexOp::new(self.body, op);
                let indices = self.vals(view.multi_index())?;
                let basis = self.mixed(&view.static_basis(), view.dynamic_basis())?;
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
                let view = affine::DelinearizeIndexOp::new(self.body, op);
                let mut rest = self.val(view.linear_index())?;
                let basis = self.mixed(&view.static_basis(), view.dynamic_basis())?;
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

    fn map(&self, attr: Attr) -> AffineMap<'p> {
        self.cx
            .as_affine_map(attr)
            .expect("the attribute is declared to be a map")
    }

    fn applied(&mut self, Applied { map, operands }: Applied<'_>) -> Result<Vec<Val>> {
        let operands = self.vals(operands)?;
        self.apply(map, &operands)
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
        let AttrKind::IntegerSet(set) = self.cx.attr(affine::IfOp::new(self.body, op).condition())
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
        let nest = affine::ParallelOp::new(self.body, op);
        let lower_map = self.map(nest.lower_bounds_map());
        let mut lower = self.apply(lower_map, &operands)?.into_iter();
        let mut upper = self
            .apply(
                self.map(nest.upper_bounds_map()),
                &operands[lower_map.inputs()..],
            )?
            .into_iter();
        let lower_groups = self.ints(Some(nest.lower_bounds_groups()));
        let upper_groups = self.ints(Some(nest.upper_bounds_groups()));
        let cx = self.cx;
        let steps = nest.steps().iter().filter_map(|&step| cx.as_int(step));
        let kinds = nest
            .reductions()
            .iter()
            .filter_map(|&kind| AtomicKind::from_number(cx.as_int(kind)?));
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
        let totals = Vec::from_iter(results.iter().copied().zip(kinds.map(Combiner::of)));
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
