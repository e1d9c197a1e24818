//! Emitters that move values and their parts without computing on them.

use inreg_ir::{Op, Type};

use super::{Compiler, Direction, Val};
use crate::cell::{BitString, Cell, Tag, low_bits};
use crate::code::{Action, Reg};
use crate::layout::{Member, Scalar};
use crate::stop::{Fault, Result};
use crate::trace::Probe;

impl Compiler<'_> {
    /// Copies as many cells as the target has.
    pub(super) fn copy(&mut self, target: Val, source: Val) {
        self.charge(target.cells);
        match target.cells {
            0 => {}
            1 => {
                let (target, source) = (target.reg, source.reg);
                self.emit(Action::Copy { target, source });
                self.probe(|_| Some(Probe::Copy { target, source }));
            }
            count => self.step(move |cells, _| {
                cells.copy_within(source.reg..source.reg + count, target.reg);
                Ok(())
            }),
        }
    }

    pub(super) fn copied(&mut self, source: Val) -> Result<Val> {
        let copy = self.temporary(source.ty)?;
        self.copy(copy, source);
        Ok(copy)
    }

    /// The value of type `ty` that starts at a cell of another.
    pub(super) fn part(&self, whole: Val, cell: usize, ty: Type) -> Result<Val> {
        let layout = self.layout(ty)?;
        if cell.saturating_add(layout.cells) > whole.cells {
            return Err(Fault::unsupported(
                "an op whose types do not fit each other",
            ));
        }
        Ok(Val {
            reg: whole.reg + cell,
            cells: layout.cells,
            ty,
            scalar: layout.scalar(),
        })
    }

    pub(super) fn lane(&self, vector: Val, lane: usize) -> Result<Val> {
        self.part(
            vector,
            lane * vector.scalar.map_or(0, Scalar::cells),
            self.cx.element_or_self(vector.ty),
        )
    }

    /// A field of a struct.
    pub(super) fn field(&self, record: Val, index: u64) -> Result<Val> {
        let member = self.layout(record.ty)?.member(index);
        let member = member.ok_or_else(|| {
            Fault::unsupported("an op whose result is not the struct that it should be")
        })?;
        self.part(record, member.cell, member.layout.ty)
    }

    /// The part of a container that the `position` of an op selects.
    pub(super) fn member(&self, op: Op, container: Type) -> Result<Member> {
        let whole = Member {
            offset: 0,
            cell: 0,
            layout: self.layout(container)?,
        };
        self.ints(
            self.body
                .attr(op, inreg_dialects::llvm::ExtractvalueOp::POSITION),
        )
        .into_iter()
        .try_fold(whole, |outer, index| {
            let inner = outer
                .layout
                .member(index as u64)
                .ok_or_else(|| self.unsupported(op))?;
            Ok(Member {
                offset: outer.offset + inner.offset,
                cell: outer.cell.saturating_add(inner.cell),
                ..inner
            })
        })
    }

    /// Fills each lane of a vector from the lane at a place, or with poison.
    pub(super) fn gather(&mut self, target: Val, sources: Vec<Option<Reg>>) {
        let size = target.cells / target.lanes().max(1);
        self.charge(target.cells);
        self.step(move |cells, _| {
            for (reg, source) in target.range().step_by(size.max(1)).zip(&sources) {
                match *source {
                    Some(source) => cells.copy_within(source..source + size, reg),
                    None => cells[reg..reg + size].fill(Cell::POISON),
                }
            }
            Ok(())
        });
    }

    /// Moves `part` out of or into a vector, at indices into its leading dimensions. An index that
    /// is out of range makes what was written poison.
    pub(super) fn move_part(
        &mut self,
        vector: Val,
        indices: &[Val],
        part: Val,
        direction: Direction,
    ) {
        let is_insert = direction == Direction::Write;
        let shape = self.shape(vector);
        let dimensions = Vec::from_iter(
            indices
                .iter()
                .zip(shape)
                .map(|(&index, &size)| (index, size as u64)),
        );
        self.step(move |cells, world| {
            let position = dimensions.iter().try_fold(0, |position, &(index, size)| {
                let low = cells[index.reg];
                let high = &cells[index.range()][1..];
                world.note_choice(low);
                let is_in_range =
                    !low.is_poison() && low.bits < size && high.iter().all(|cell| cell.bits == 0);
                is_in_range.then(|| position * size + low.bits)
            });
            match (
                position.map(|position| vector.reg + position as usize * part.cells),
                is_insert,
            ) {
                (Some(reg), true) => cells.copy_within(part.range(), reg),
                (Some(reg), false) => cells.copy_within(reg..reg + part.cells, part.reg),
                (None, _) => {
                    cells[if is_insert { vector } else { part }.range()].fill(Cell::POISON)
                }
            }
            Ok(())
        });
    }

    /// Chooses lane by lane if the condition is a vector, and as a whole if not.
    pub(super) fn select(
        &mut self,
        result: Val,
        condition: Val,
        taken: Val,
        otherwise: Val,
    ) -> Result {
        #[inline]
        fn choose(condition: Cell, taken: Cell, otherwise: Cell) -> Cell {
            let chosen = if condition.bits != 0 {
                taken
            } else {
                otherwise
            };
            if condition.is_plain() {
                return chosen;
            }
            let unwritten = (taken.bits ^ otherwise.bits) | taken.unwritten | otherwise.unwritten;
            if condition.is_poison() {
                Cell::POISON
            } else {
                Cell {
                    unwritten,
                    ..chosen
                }
            }
        }
        if condition.lanes() > result.lanes()
            || taken.cells != result.cells
            || otherwise.cells != result.cells
        {
            return Err(Fault::unsupported("a selection between such types"));
        }
        let run = result.cells / condition.cells;
        self.charge(result.cells);
        self.step(move |cells, world| {
            for cell in 0..result.cells {
                let condition =
                    cells[condition.reg + if condition.cells == 1 { 0 } else { cell / run }];
                let taken = cells[taken.reg + cell];
                let otherwise = cells[otherwise.reg + cell];
                // Unwritten bits cannot say "this or poison", nor "this allocation or that".
                if taken.tag != otherwise.tag {
                    world.note_choice(condition);
                }
                cells[result.reg + cell] = choose(condition, taken, otherwise);
            }
            Ok(())
        });
        self.probe(|fork| {
            Some(Probe::Select {
                fork,
                result: result.traced()?.reg,
                condition: condition.reg,
                taken: taken.reg,
                otherwise: otherwise.reg,
            })
        });
        Ok(())
    }

    /// The same bits as another scalar or vector type.
    pub(super) fn bitcast(&mut self, result: Val, source: Val) -> Result {
        let big_endian = self.program.is_big_endian();
        let string = |value: Val| BitString {
            lanes: value.lanes(),
            width: value.width(),
            big_endian,
        };
        let from = string(source);
        let to = string(result);
        if from.width == 0
            || from.lanes as u64 * u64::from(from.width) != to.lanes as u64 * u64::from(to.width)
        {
            return Err(Fault::unsupported("a bit cast between such types"));
        }
        if from.width == to.width {
            self.copy(result, source);
            return Ok(());
        }
        self.charge(source.cells + result.cells);
        self.step(move |cells, _| {
            let recut = from.recut(&cells[source.range()], to);
            cells[result.range()].copy_from_slice(&recut);
            Ok(())
        });
        Ok(())
    }

    /// The width of each cell of a value.
    fn cell_widths(&mut self, value: Val) -> Result<Vec<u32>> {
        self.charge(value.cells);
        let widths = |(_, scalar): (usize, Scalar)| {
            (0..scalar.cells() as u32).map(move |cell| scalar.width() - 64 * cell)
        };
        Ok(self
            .layout(value.ty)?
            .scalars()
            .into_iter()
            .flat_map(widths)
            .collect())
    }

    pub(super) fn undef(&mut self, result: Val) -> Result {
        let widths = self.cell_widths(result)?;
        self.step(move |cells, world| {
            result
                .range()
                .zip(&widths)
                .for_each(|(reg, &width)| cells[reg] = world.memory.unwritten(width));
            Ok(())
        });
        Ok(())
    }

    pub(super) fn freeze(&mut self, result: Val, source: Val) -> Result {
        let widths = self.cell_widths(result)?;
        self.step(move |cells, world| {
            for (index, &width) in widths.iter().enumerate() {
                let cell = cells[source.reg + index];
                let cell = if cell.is_poison() {
                    world.memory.unwritten(width)
                } else {
                    cell
                };
                if world.defers_choices {
                    cells[result.reg + index] = cell;
                    continue;
                }
                world.note_choice(cell);
                let tag = if cell.unwritten == 0 {
                    cell.tag
                } else {
                    Tag::NONE
                };
                cells[result.reg + index] = Cell {
                    bits: cell.bits & low_bits(width),
                    unwritten: 0,
                    tag,
                };
            }
            Ok(())
        });
        self.probe(|_| {
            Some(Probe::Copy {
                target: result.traced()?.reg,
                source: source.reg,
            })
        });
        Ok(())
    }
}
