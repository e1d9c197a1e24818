//! Emitters of the [probes](crate::trace) that the checker asks for. Other runs get none.

use inreg_base::Id;
use inreg_ir::Block;

use super::{Compiler, Val};
use crate::code::Action;
use crate::trace::{Fork, Operand, Operator, Probe, Probing};

impl Val {
    /// Only scalars of one cell are traced.
    pub(super) fn traced(self) -> Option<Operand> {
        let scalar = self.scalar.filter(|_| self.cells == 1)?;
        Some(Operand {
            reg: self.reg,
            scalar,
        })
    }
}

impl Compiler<'_> {
    /// Emits a probe of values, if `make` can give one.
    pub(super) fn probe(&mut self, make: impl FnOnce(Fork) -> Option<Probe>) {
        let fork = Fork {
            owner: self.owner.index() as u32,
            pc: self.function.code.len() as u32,
        };
        if self.program.probing == Probing::Values
            && let Some(probe) = make(fork)
        {
            self.emit(Action::Probe(Box::new(probe)));
        }
    }

    pub(super) fn probe_block(&mut self, block: Block) {
        if self.program.probing >= Probing::Blocks {
            self.function.blocks.push(block);
            self.emit(Action::Probe(Box::new(Probe::Block(block))));
        }
    }

    /// Follows an op with one or two operands.
    pub(super) fn probe_result(&mut self, operator: Operator, result: Val, operands: &[Val]) {
        self.probe(|fork| {
            let (&[a] | &[a, _], &[.., b]) = (operands, operands) else {
                return None;
            };
            // An accumulator has lost its old value by now.
            let is_apart = ![a.reg, b.reg].contains(&result.reg);
            let operands = [a.traced()?, b.traced()?];
            is_apart.then_some(Probe::Compute {
                operator,
                result: result.traced()?,
                operands,
                fork,
            })
        });
    }

    pub(super) fn probe_conversion(&mut self, result: Val, operand: Val) {
        if let Some(from) = operand.scalar {
            self.probe_result(Operator::Convert(from), result, &[operand]);
        }
    }

    /// Precedes an op that needs valid pointers, or lengths that are not huge.
    pub(super) fn probe_uses(&mut self, values: &[Val]) {
        for value in values
            .iter()
            .filter(|value| value.width() == self.program.pointer_bits())
        {
            self.probe(|_| value.traced().map(Probe::Use));
        }
    }
}
