//! The ops that move lanes without computing on them.

use std::iter::zip;

use inreg_dialects::vector;
use inreg_ir::Op;

use crate::cell::Cell;
use crate::code::Reg;
use crate::compile::{Compiler, Direction, Val};
use crate::layout::Scalar;
use crate::stop::{Fault, Result};
use crate::view::{Extents, View};

/// How many lanes apart the neighbours along each dimension of a vector are.
pub(in crate::compile) fn strides(shape: &[i64]) -> Extents {
    View::dense(Cell::ZERO, shape.into()).strides
}

/// Some lanes of a vector, in the order that they have in another.
pub(in crate::compile) struct Window {
    lanes: Vec<usize>,
    /// Loop variables, and how many lanes a step of each moves the window.
    moves: Vec<(Reg, i64)>,
}

impl Window {
    /// The lanes from `start` on along some axes, each with its size and its stride. The last
    /// changes fastest.
    pub(in crate::compile) fn new(start: i64, axes: impl IntoIterator<Item = (i64, i64)>) -> Self {
        let along = |lanes: Vec<usize>, (size, stride): (i64, i64)| {
            lanes
                .iter()
                .flat_map(|lane| (0..size).map(move |index| lane + (index * stride) as usize))
                .collect()
        };
        Self {
            lanes: axes.into_iter().fold(vec![start as usize], along),
            moves: Vec::new(),
        }
    }

    #[must_use]
    pub(super) fn moved_by(self, moves: impl IntoIterator<Item = (Reg, i64)>) -> Self {
        Self {
            moves: moves.into_iter().collect(),
            ..self
        }
    }
}

impl Compiler<'_> {
    /// Fills `part` from a window of `whole`.
    pub(in crate::compile) fn read_window(
        &mut self,
        part: Val,
        whole: Val,
        window: Window,
    ) -> Result {
        self.move_window(whole, window, part, Direction::Read)
    }

    /// Puts `part` into a window of `whole`.
    pub(in crate::compile) fn write_window(
        &mut self,
        whole: Val,
        window: Window,
        part: Val,
    ) -> Result {
        self.move_window(whole, window, part, Direction::Write)
    }

    fn move_window(
        &mut self,
        whole: Val,
        Window { lanes, moves }: Window,
        part: Val,
        direction: Direction,
    ) -> Result {
        let size = part.scalar.map_or(1, Scalar::cells);
        let fits = lanes.len() == part.lanes() && lanes.iter().all(|&lane| lane < whole.lanes());
        if !fits || part.scalar != whole.scalar {
            return Err(Fault::unsupported(
                "an op whose vectors do not fit each other at this length",
            ));
        }
        self.charge(part.cells);
        self.step(move |cells, _| {
            let start: usize = moves
                .iter()
                .map(|&(reg, stride)| (cells[reg].bits * stride as u64) as usize)
                .sum();
            for (index, lane) in lanes.iter().enumerate() {
                let inside = whole.reg + (start + lane) * size;
                let outside = part.reg + index * size;
                let (from, to) = if direction == Direction::Write {
                    (outside, inside)
                } else {
                    (inside, outside)
                };
                match size {
                    1 => cells[to] = cells[from],
                    _ => cells.copy_within(from..from + size, to),
                }
            }
            Ok(())
        });
        Ok(())
    }

    /// Gives every lane of `result` the value of a scalar.
    pub(in crate::compile) fn splat(&mut self, result: Val, scalar: Val) -> Result {
        self.read_window(result, scalar, Window::new(0, [(result.lanes() as i64, 0)]))
    }

    /// Deals the lanes of `parts` into `whole`, one from each in turn.
    pub(in crate::compile) fn interleave(&mut self, whole: Val, parts: &[Val]) -> Result {
        let every = |(start, part): (i64, &Val)| {
            (
                Window::new(start, [(part.lanes() as i64, parts.len() as i64)]),
                *part,
            )
        };
        zip(0.., parts)
            .map(every)
            .try_for_each(|(window, part)| self.write_window(whole, window, part))
    }

    /// The reverse of [`interleave`](Self::interleave).
    pub(super) fn deinterleave(&mut self, parts: &[Val], whole: Val) -> Result {
        let every = |(start, part): (i64, &Val)| {
            (
                Window::new(start, [(part.lanes() as i64, parts.len() as i64)]),
                *part,
            )
        };
        zip(0.., parts)
            .map(every)
            .try_for_each(|(window, part)| self.read_window(part, whole, window))
    }

    /// Takes `result` out of a vector of one dimension, or makes it by putting `inserted` in. The
    /// position of a scalable part is scaled too. What does not fit gives poison.
    pub(super) fn move_run(
        &mut self,
        result: Val,
        whole: Val,
        position: i64,
        inserted: Option<Val>,
    ) -> Result {
        let part = inserted.unwrap_or(result);
        let start = position.saturating_mul(self.scale(part, 0));
        let count = part.lanes() as i64;
        if start < 0 || start > whole.lanes() as i64 - count {
            self.gather(result, vec![None; result.lanes()]);
            return Ok(());
        }
        let window = Window::new(start, [(count, 1)]);
        match inserted {
            Some(part) => self
                .assign(&[result], &[whole])
                .and_then(|()| self.write_window(result, window, part)),
            None => self.read_window(result, whole, window),
        }
    }

    pub(super) fn rearrangement(&mut self, op: Op) -> Result {
        let kind = self.body.kind(op);
        let operands = self.operands(op)?;
        let results = self.results(op)?;
        let (&[source, ..], &[result, ..]) = (&operands[..], &results[..]) else {
            return Err(self.unsupported(op));
        };
        let from = self.shape(source);
        let to = self.shape(result);
        let numbers = |name| self.ints(self.body.attr(op, name));
        let start = |whole: &[i64]| {
            zip(
                numbers(vector::ExtractStridedSliceOp::OFFSETS),
                strides(whole),
            )
            .map(|(at, stride)| at * stride)
            .sum()
        };
        match kind {
            vector::BROADCAST => {
                let own = zip(from, strides(from))
                    .map(|(&size, stride)| if size == 1 { 0 } else { stride });
                let steps = std::iter::repeat_n(0, to.len() - from.len()).chain(own);
                self.read_window(
                    result,
                    source,
                    Window::new(0, zip(to.iter().copied(), steps)),
                )?;
            }
            vector::TRANSPOSE => {
                let steps = vector::TransposeOp::new(self.body, op)
                    .permutation()
                    .into_iter()
                    .map(|dimension| strides(from)[dimension as usize]);
                self.read_window(
                    result,
                    source,
                    Window::new(0, zip(to.iter().copied(), steps)),
                )?;
            }
            vector::EXTRACT_STRIDED_SLICE => {
                self.read_window(
                    result,
                    source,
                    Window::new(start(from), zip(to.iter().copied(), strides(from))),
                )?;
            }
            vector::INSERT_STRIDED_SLICE => {
                let steps = strides(to).into_iter().skip(to.len() - from.len());
                let window = Window::new(start(to), zip(from.iter().copied(), steps));
                self.copy(result, operands[1]);
                self.write_window(result, window, source)?;
            }
            vector::SCALABLE_EXTRACT | vector::SCALABLE_INSERT => {
                let position = self
                    .body
                    .int_attr(op, vector::ScalableExtractOp::POS)
                    .unwrap_or(0);
                self.move_run(
                    result,
                    operands[operands.len() - 1],
                    position,
                    operands.get(1).and(Some(source)),
                )?;
            }
            vector::SHUFFLE => {
                let size = result.scalar.map_or(1, Scalar::cells);
                let row = result.cells / to[0] as usize;
                let rows = Vec::from_iter(
                    operands
                        .iter()
                        .flat_map(|operand| operand.range().step_by(row)),
                );
                let lanes = |index: i64| {
                    let start = rows.get(index as usize).copied();
                    (0..row)
                        .step_by(size)
                        .map(move |offset| Some(start? + offset))
                };
                self.gather(
                    result,
                    vector::ShuffleOp::new(self.body, op)
                        .mask()
                        .into_iter()
                        .flat_map(lanes)
                        .collect(),
                );
            }
            vector::INTERLEAVE => self.interleave(result, &operands)?,
            vector::DEINTERLEAVE => self.deinterleave(&results, source)?,
            vector::SHAPE_CAST => self.assign(&[result], &[source])?,
            vector::BITCAST => self.bitcast(result, source)?,
            vector::FROM_ELEMENTS => self.gather(
                result,
                operands.iter().map(|element| Some(element.reg)).collect(),
            ),
            vector::TO_ELEMENTS => self.deinterleave(&results, source)?,
            vector::EXTRACT => {
                let extract = vector::ExtractOp::new(self.body, op);
                let position =
                    self.mixed(&extract.static_position(), extract.dynamic_position())?;
                self.move_part(source, &position, result, Direction::Read);
            }
            vector::INSERT => {
                let insert = vector::InsertOp::new(self.body, op);
                let position = self.mixed(&insert.static_position(), insert.dynamic_position())?;
                self.copy(result, operands[1]);
                self.move_part(result, &position, source, Direction::Write);
            }
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }
}
