//! Drops what a pass left unused: computations, loads, empty loops and whole buffers.
//!
//! An op whose results the input never used stays, so that the output differs from the input only
//! where memory traffic went away.

use inreg_analysis::{Columns, DeadCode, Effects, effects};
use inreg_base::{Id, IdMap};
use inreg_ir::{Body, Op, Value};

use super::Summary;

#[derive(Default)]
pub(crate) struct Cleanup {
    dead_code: DeadCode,
    /// The values that had a user when the pass started.
    used: IdMap<Value, ()>,
    /// How many ops the body had then.
    op_count: usize,
}

impl Cleanup {
    /// Notes what is in use before a pass changes `function`.
    pub(crate) fn start(&mut self, body: &Body<'_>, function: Op) {
        self.op_count = body.op_count();
        self.used.clear();
        for value in body.walk(function).flat_map(|op| body.used_values(op)) {
            self.used.insert(value, ());
        }
    }

    /// Also applies the pending replacements to every operand.
    pub(crate) fn run(&mut self, body: &mut Body<'_>, function: Op, summary: &mut Summary) {
        body.refresh_inside(function);
        let may_go = |body: &Body<'_>, op: Op| {
            op.index() >= self.op_count
                || body.results(op).is_empty()
                || !body.regions(op).is_empty()
                || body
                    .results(op)
                    .iter()
                    .any(|&result| self.used.contains(result))
        };
        self.dead_code
            .sweep_if(body, function, Columns::Keep, may_go);
        for &op in self.dead_code.dropped() {
            match effects(body, op) {
                all if all.contains(Effects::ALLOCATES) => summary.buffers.push(op),
                all if all.contains(Effects::WRITES) => summary.stores.push(op),
                all if all.contains(Effects::READS) => summary.loads.push(op),
                _ => {}
            }
        }
    }
}
