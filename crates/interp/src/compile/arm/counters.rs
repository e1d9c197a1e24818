//! SME2's loads and stores of several registers, and the counters that are their predicates.

use inreg_dialects::vector::vector_type;
use inreg_ir::Type;

use crate::cell::Cell;
use crate::compile::intrinsics::Masked;
use crate::compile::{Compiler, Val};
use crate::number::int::IntOp;
use crate::number::int::Sign::Unsigned;
use crate::stop::Result;

/// The bytes of the most registers that an instruction loads.
const MOST_BYTES: i64 = 4 * 256;

impl Compiler<'_> {
    /// It gives `None` for an unknown name, or unfit arguments.
    pub(super) fn with_counter(
        &mut self,
        name: &str,
        result: Val,
        arguments: &[Val],
    ) -> Option<Result> {
        let (stem, suffix) = name.rsplit_once('.')?;
        match (stem, arguments) {
            ("ptrue", []) => Some(
                self.integer(Type::I64, MOST_BYTES)
                    .and_then(|all| self.assign(&[result], &[all])),
            ),
            ("whilelt", &[base, limit, _])
                if result.cells == 1 && [base.ty, limit.ty] == [Type::I64; 2] =>
            {
                let size = i64::from(suffix.strip_prefix('c')?.parse::<u8>().ok()? / 8);
                self.step(move |cells, world| {
                    let mut bound =
                        |bound: Val| world.settle(cells[bound.reg], "the bound of a counter is");
                    let count = (bound(limit)? as i64).saturating_sub(bound(base)? as i64);
                    cells[result.reg] = Cell::new((count.clamp(0, MOST_BYTES) * size) as u64);
                    Ok(())
                });
                Some(Ok(()))
            }
            ("ld1.pn" | "ldnt1.pn", &[counter, pointer]) => {
                let first = self.field(result, 0).ok()?;
                let all = self.joined(first, result.cells / first.cells.max(1))?;
                self.clear(all);
                self.move_counted(all, counter, pointer, false)?;
                Some(self.assign(&[result], &[all]))
            }
            _ => None,
        }
    }

    /// `st1.pn`. It gives `None` for unfit arguments.
    pub(super) fn store_with_counter(&mut self, arguments: &[Val]) -> Option<Result> {
        let &[ref registers @ .., counter, pointer] = arguments else {
            return None;
        };
        let all = self.joined(*registers.first()?, registers.len())?;
        for (index, &register) in registers.iter().enumerate() {
            let part = self.part(all, index * register.cells, register.ty).ok()?;
            self.copy(part, register);
        }
        self.move_counted(all, counter, pointer, true).map(Ok)
    }

    /// Room for the lanes of so many registers.
    fn joined(&mut self, register: Val, count: usize) -> Option<Val> {
        let lanes = [((register.lanes() * count) as i64, false)];
        (register.width() >= 8).then_some(())?;
        self.temporary(vector_type(
            self.cx,
            lanes,
            self.cx.element_or_self(register.ty),
        ))
        .ok()
    }

    /// Loads or stores the lanes that a counter selects. Here a counter is a number of bytes.
    fn move_counted(&mut self, all: Val, counter: Val, pointer: Val, is_store: bool) -> Option<()> {
        let mask = self
            .temporary(self.cx.with_element(all.ty, Type::I1))
            .ok()?;
        let zero = self.index(0).ok()?;
        let size = self.index((all.width() / 8).into()).ok()?;
        let count = self.int_value(IntOp::Div(Unsigned), counter, size).ok()?;
        self.while_below(mask, zero, count, Unsigned).ok()?;
        self.move_masked(
            all,
            pointer,
            mask,
            Masked {
                is_store,
                is_packed: false,
            },
        )
    }
}
