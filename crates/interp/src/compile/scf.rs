//! The scf dialect. Parallel loops run in order, which is one of the schedules that they allow.

use inreg_dialects::scf;
use inreg_ir::Op;

use super::flow::{Bounds, Exit, Label};
use super::{Compiler, Val};
use crate::cell::Cell;
use crate::number::int::Sign;
use crate::stop::Result;

fn signed_bounds(lower: &[Val], upper: &[Val], steps: &[Val]) -> Vec<Bounds> {
    let bounds = lower.iter().zip(upper).zip(steps);
    bounds
        .map(|((&lower, &upper), &step)| Bounds {
            lower,
            upper,
            step,
            sign: Sign::Signed,
        })
        .collect()
}

impl Compiler<'_> {
    pub(super) fn scf(&mut self, op: Op) -> Result {
        let regions = self.body.regions(op);
        let results = &self.results(op)?;
        match self.body.kind(op) {
            scf::EXECUTE_REGION => self.inline(regions[0], results),
            scf::IF => {
                let condition = self.val(scf::IfOp::new(self.body, op).condition())?;
                let labels = [self.label(), self.label()];
                self.branch(condition, labels[0], labels[1]);
                self.alternatives(op, &labels, results);
            }
            scf::INDEX_SWITCH => {
                let switch = scf::IndexSwitchOp::new(self.body, op);
                let value = self.val(switch.arg())?;
                let labels = Vec::from_iter(regions.iter().map(|_| self.label()));
                let cases = switch
                    .cases()
                    .into_iter()
                    .map(|case| vec![Cell::new(case as u64)]);
                self.switch(
                    value,
                    cases.zip(labels[1..].iter().copied()).collect(),
                    labels[0],
                )?;
                self.alternatives(op, &labels, results);
            }
            scf::FOR => {
                let counted = scf::ForOp::new(self.body, op);
                let bounds = Bounds {
                    lower: self.val(counted.lower_bound())?,
                    upper: self.val(counted.upper_bound())?,
                    step: self.val(counted.step())?,
                    sign: if counted.unsigned_cmp() {
                        Sign::Unsigned
                    } else {
                        Sign::Signed
                    },
                };
                let initial = self.vals(counted.init_args())?;
                self.carrying_loop(op, bounds, &initial, results)?;
            }
            scf::WHILE => self.while_loop(op, results)?,
            scf::PARALLEL => self.parallel(op, results)?,
            scf::FORALL => {
                let bounds = self.forall_bounds(op)?;
                let (block, variables) = self.entry(op, 0)?;
                self.loops(&variables, &bounds, |this| this.straight(block).map(drop))?;
            }
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    pub(super) fn forall_bounds(&mut self, op: Op) -> Result<Vec<Bounds>> {
        let nest = scf::ForallOp::new(self.body, op);
        let lower = self.mixed(&nest.static_lower_bound(), nest.dynamic_lower_bound())?;
        let upper = self.mixed(&nest.static_upper_bound(), nest.dynamic_upper_bound())?;
        let steps = self.mixed(&nest.static_step(), nest.dynamic_step())?;
        Ok(signed_bounds(&lower, &upper, &steps))
    }

    /// Compiles each region of an op at its label. One of them runs and gives the results.
    pub(super) fn alternatives(&mut self, op: Op, labels: &[Label], results: &[Val]) {
        let next = self.label();
        for (&region, &label) in self.body.regions(op).iter().zip(labels) {
            self.bind(label);
            match self.body.entry(region) {
                Some(_) => self.region(
                    region,
                    &Exit::Yield {
                        targets: results,
                        next,
                    },
                ),
                None => self.jump(next),
            }
        }
        self.bind(next);
    }

    /// A loop whose region takes its variable and then the values that it carries.
    pub(super) fn carrying_loop(
        &mut self,
        op: Op,
        bounds: Bounds,
        initial: &[Val],
        results: &[Val],
    ) -> Result {
        let (_, arguments) = self.entry(op, 0)?;
        let (variable, carried) = arguments.split_at(1);
        self.assign(carried, initial)?;
        self.loops(variable, &[bounds], |this| {
            this.inline(this.body.regions(op)[0], carried);
            Ok(())
        })?;
        self.assign(results, carried)
    }

    pub(super) fn while_loop(&mut self, op: Op, results: &[Val]) -> Result {
        let (before, tested) = self.entry(op, 0)?;
        let (_, carried) = self.entry(op, 1)?;
        let start = self.label();
        let done = self.label();
        self.assign_operands(&tested, op)?;
        self.bind(start);
        let operands = self.straight(before)?;
        let (&condition, passed) = operands.split_first().ok_or_else(|| self.unsupported(op))?;
        self.require(condition, done);
        self.assign(&carried, passed)?;
        self.region(
            self.body.regions(op)[1],
            &Exit::Yield {
                targets: &tested,
                next: start,
            },
        );
        self.bind(done);
        self.assign(results, passed)
    }

    fn parallel(&mut self, op: Op, results: &[Val]) -> Result {
        let nest = scf::ParallelOp::new(self.body, op);
        let bounds = signed_bounds(
            &self.vals(nest.lower_bound())?,
            &self.vals(nest.upper_bound())?,
            &self.vals(nest.step())?,
        );
        let (block, variables) = self.entry(op, 0)?;
        let initial = self.vals(nest.init_vals())?;
        self.assign(results, &initial)?;
        self.loops(&variables, &bounds, |this| {
            let values = this.straight(block)?;
            let reduce = this
                .body
                .last_op(block)
                .expect("the block was just compiled");
            for (index, (&total, value)) in results.iter().zip(values).enumerate() {
                let (_, arguments) = this.entry(reduce, index)?;
                this.assign(&arguments, &[total, value])?;
                this.inline(this.body.regions(reduce)[index], &[total]);
            }
            Ok(())
        })
    }
}
