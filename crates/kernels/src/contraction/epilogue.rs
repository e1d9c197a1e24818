//! An elementwise op, such as a bias and an activation, that is applied to the sums of a
//! contraction before they are stored.

use inreg_dialects::linalg::{Structured, is_permutation};
use inreg_ir::{Body, Value};
use inreg_rewrite::Values;

use super::OUT;
use crate::Machine;
use crate::nest::Nest;
use crate::region::Region;

/// Its code is repeated for every vector of a block, so a longer one runs as a kernel of its own.
const MOST_COST: usize = 16;

#[derive(Clone)]
pub(crate) struct Epilogue {
    pub(super) region: Region,
    /// The arguments of the region that take a sum.
    pub(super) sums: Values,
    /// The other operands of the nest that it reads.
    pub(super) inputs: Vec<usize>,
    /// The operand that it writes.
    pub(crate) target: usize,
}

impl Epilogue {
    /// Adds the operands of `next` to the nest of `contraction`. `next` has only parallel loops and
    /// one output, and reads the contraction's output.
    pub(crate) fn attach(
        body: &Body<'_>,
        nest: &mut Nest,
        contraction: &Structured<'_>,
        next: &Structured<'_>,
        machine: Machine,
    ) -> Option<Self> {
        let cx = body.cx();
        let region = Region::plan(body, next.block, machine).ok()?;
        if region.counts(body) || region.cost(body) > MOST_COST || nest.operands.len() != OUT + 1 {
            return None;
        }
        let sums_buffer = nest.operands[OUT].memref;
        let sums_map = next.maps[next.operands().position(|it| it == sums_buffer)?];
        let output = next.inputs.len();
        if !is_permutation(cx, next.maps[output]) {
            return None;
        }
        let loops = Nest::paired_loops(cx, contraction, sums_map)?;

        let mut epilogue = Self {
            region,
            sums: Values::new(),
            inputs: Vec::new(),
            target: OUT,
        };
        for (index, operand) in next.operands().enumerate() {
            let argument: Value = body.args(next.block)[index];
            let is_used = epilogue.region.uses(body, argument);
            if operand == sums_buffer {
                (next.maps[index] == sums_map).then(|| epilogue.sums.push(argument))?;
            } else if index == output || is_used {
                // Blocks overlap at edges, so an element of the target may be written twice.
                if is_used && operand == next.outputs[0] {
                    return None;
                }
                let added = nest.operands.len();
                nest.add_operand(body, next, index, &loops).ok()?;
                if index == output {
                    epilogue.target = added;
                } else {
                    epilogue.inputs.push(added);
                }
            }
        }
        Some(epilogue)
    }
}
