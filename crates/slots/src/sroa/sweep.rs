//! Removes what rewiring built in vain: the parts of a value that were stored in a piece and never
//! loaded.

use inreg_base::IdMap;
use inreg_ir::{Body, Op, Value};

#[derive(Default)]
pub(super) struct Sweep {
    /// Ops that take the place of accesses which could have been left out, had their values not
    /// been needed.
    pub(super) built: Vec<Op>,
    /// How often the results of those are used.
    uses: IdMap<Value, u32>,
}

impl Sweep {
    pub(super) fn run(&mut self, body: &mut Body<'_>, function: Op) {
        self.built
            .retain(|&op| body.block_of(op).is_some() && body.results(op).len() == 1);
        if self.built.is_empty() {
            return;
        }
        self.uses.clear();
        self.built
            .iter()
            .for_each(|&op| _ = self.uses.insert(body.result(op), 0));
        for op in body.walk(function) {
            body.used_values(op).for_each(|value| {
                self.uses
                    .get_mut(value)
                    .into_iter()
                    .for_each(|count| *count += 1)
            });
        }
        self.built
            .retain(|&op| self.uses.get(body.result(op)) == Some(0));
        while let Some(op) = self.built.pop() {
            body.remove(op);
            for &operand in body.operands(op) {
                let Some(count) = self.uses.get(operand) else {
                    continue;
                };
                self.uses.insert(operand, count - 1);
                self.built
                    .extend(body.defining_op(operand).filter(|_| count == 1));
            }
        }
    }
}
