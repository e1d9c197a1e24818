//! LLVM's intrinsics for scalable vectors and for parts of vectors.

use inreg_dialects::llvm::IntrVectorExtractOp;
use inreg_ir::Op;

use crate::cell::{Cell, Tag};
use crate::compile::{Compiler, Val};
use crate::number::int::{Int, Sign};
use crate::stop::Result;

impl Compiler<'_> {
    /// It gives `None` for any other intrinsic.
    pub(in crate::compile) fn vector_intrinsic(
        &mut self,
        op: Op,
        name: &str,
        result: Val,
        arguments: &[Val],
    ) -> Option<Result> {
        let is_number = result.scalar.is_some();
        Some(match (name, arguments) {
            ("vscale", []) if is_number => {
                self.measure(result, |length| length.vscale() as u64);
                Ok(())
            }
            ("stepvector", []) if is_number => self.count_lanes(result),
            ("get.active.lane.mask", &[base, limit]) => {
                self.while_below(result, base, limit, Sign::Unsigned)
            }
            ("vector.extract", &[whole, ..]) => self.move_run(
                result,
                whole,
                self.immediate(op, IntrVectorExtractOp::POS),
                None,
            ),
            ("vector.insert", &[whole, part, ..]) => self.move_run(
                result,
                whole,
                self.immediate(op, IntrVectorExtractOp::POS),
                Some(part),
            ),
            ("vector.interleave2" | "vector.interleave4", _) => self.interleave(result, arguments),
            ("vector.deinterleave2" | "vector.deinterleave4", &[whole]) => {
                let parts = Vec::from_iter((0..).map_while(|index| self.field(result, index).ok()));
                self.deinterleave(&parts, whole)
            }
            ("vector.reverse", &[source]) if source.ty == result.ty && is_number => {
                let lanes = source.range().step_by(source.cells / source.lanes());
                self.gather(result, lanes.rev().map(Some).collect());
                Ok(())
            }
            _ => return None,
        })
    }

    /// Turns on each lane whose number, added to `base`, is below `limit`.
    pub(in crate::compile) fn while_below(
        &mut self,
        result: Val,
        base: Val,
        limit: Val,
        sign: Sign,
    ) -> Result {
        // This checks that the result is a mask.
        let off = self.integer(inreg_ir::Type::I1, 0)?;
        self.splat(result, off)?;
        let width = base.width().clamp(1, 64);
        self.step(move |cells, _| {
            let base = cells[base.reg];
            let limit = cells[limit.reg];
            let number = |cell: Cell| Int::<i128>::new(&[cell], width).value(sign);
            let count = number(limit) - number(base);
            let unwritten = (base.unwritten | limit.unwritten != 0).into();
            for (lane, cell) in (0..).zip(&mut cells[result.range()]) {
                let flag = Cell {
                    bits: (lane < count).into(),
                    unwritten,
                    tag: Tag::NONE,
                };
                *cell = if base.is_poison() || limit.is_poison() {
                    Cell::POISON
                } else {
                    flag
                };
            }
            Ok(())
        });
        Ok(())
    }
}
