//! Ops with regions: choices that are already made, loops that never run, and values that never
//! vary.
//!
//! ```text
//! %r = scf.if %true { %a = ...; yield %a } else { ... }     =>     %r = ...
//! ```

use inreg_analysis::joins::{Join, Row};
use inreg_dialects::{affine, scf};
use inreg_ir::{Def, Op, Point};

use super::Sweep;
use crate::fold::{affine_condition, affine_loop_is_empty, scf_loop_is_empty, small_int};

impl Sweep<'_, '_> {
    /// Replaces an op of which it is known what it runs, and then returns the first op that takes
    /// its place.
    pub(super) fn decide(&mut self, op: Op) -> Option<Option<Op>> {
        let body = &*self.body;
        // In a graph region, the op may depend on its own results.
        if body.may_be_graph(body.region_of(body.block_of(op)?)?) {
            return None;
        }
        let region = match body.kind(op) {
            scf::IF => Some(usize::from(
                small_int(body, scf::IfOp::new(body, op).condition())? == 0,
            )),
            affine::IF => Some(usize::from(!affine_condition(body, op)?)),
            scf::INDEX_SWITCH => {
                let chosen = small_int(body, scf::IndexSwitchOp::new(body, op).arg())?;
                let cases = scf::IndexSwitchOp::new(body, op).cases();
                cases
                    .iter()
                    .all(|&case| i32::try_from(case).is_ok())
                    .then_some(())?;
                Some(
                    cases
                        .iter()
                        .position(|&case| case == chosen)
                        .map_or(0, |case| case + 1),
                )
            }
            scf::EXECUTE_REGION if !scf::ExecuteRegionOp::new(body, op).no_inline() => body
                .next_block(body.entry_of(op, 0)?)
                .is_none()
                .then_some(Some(0))?,
            scf::FOR if scf_loop_is_empty(body, op) => None,
            affine::FOR if affine_loop_is_empty(body, op) => None,
            _ => return None,
        };
        let Some(block) = region.and_then(|region| body.entry_of(op, region)) else {
            self.conclude(op, Row::Operands(op));
            return Some(None);
        };
        let exit = body
            .last_op(block)
            .filter(|&exit| matches!(body.kind(exit), scf::YIELD | affine::YIELD))?;
        let first = body.first_op(block).filter(|&first| first != exit);
        while let Some(inner) = self.body.first_op(block).filter(|&inner| inner != exit) {
            self.body.remove(inner);
            self.body.insert(Point::Before(op), inner);
        }
        self.conclude(op, Row::Operands(exit));
        Some(first)
    }

    /// Replaces the op by the values of `source`.
    fn conclude(&mut self, op: Op, source: Row) {
        for index in 0..self.body.results(op).len() {
            self.body.replace_later(
                self.body.results(op)[index],
                source.values(self.body)[index],
            );
        }
        self.changes.drop_op(self.body, op);
    }

    /// Simplifies an op whose regions have been swept.
    pub(super) fn tidy(&mut self, op: Op) {
        if self.body.kind(op) == scf::WHILE {
            self.invariants_of_while(op);
        }
        for join in Join::of_op(self.body, op) {
            self.trivial_columns(&join, Some(op));
        }
        if matches!(self.body.kind(op), scf::IF | affine::IF)
            && self.body.results(op).is_empty()
            && let Some(first) = self
                .body
                .entry_of(op, 1)
                .and_then(|otherwise| self.body.first_op(otherwise))
            && matches!(self.body.kind(first), scf::YIELD | affine::YIELD)
        {
            self.body.retain_blocks(self.body.regions(op)[1], |_| false);
            self.changes.dropped += 1;
        }
    }

    /// A value that goes through both regions unchanged is its initial value, so the second yields
    /// that.
    fn invariants_of_while(&mut self, op: Op) {
        let body = &mut *self.body;
        let (Some(before), Some(after)) = (body.entry_of(op, 0), body.entry_of(op, 1)) else {
            return;
        };
        let (Some(condition), Some(exit)) = (body.last_op(before), body.last_op(after)) else {
            return;
        };
        if (body.kind(condition), body.kind(exit)) != (scf::CONDITION, scf::YIELD) {
            return;
        }
        for column in 0..body.operands(exit).len() {
            if let Def::Argument { block, index } = body.def(body.operands(exit)[column])
                && block == after
                && body.operands(condition)[1 + index as usize] == body.args(before)[column]
            {
                body.operands_mut(exit)[column] = body.operands(op)[column];
            }
        }
    }
}
