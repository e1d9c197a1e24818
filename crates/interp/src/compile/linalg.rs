//! linalg ops as the loops that they stand for. On tensors they work in copies of the outputs.

use inreg_dialects::linalg::{self, Structured, Winograd};
use inreg_ir::{AffineKind, Op, TypeKind};

use super::numbers::Excluded;
use super::{Compiler, Direction, Val};
use crate::cell::Cell;
use crate::number::float::FloatOp;
use crate::stop::Result;

impl<'p> Compiler<'p> {
    pub(super) fn linalg(&mut self, op: Op) -> Result {
        match (self.body.kind(op), Structured::of(self.body, op)) {
            (_, Some(view)) => self.structured(&view),
            (linalg::SOFTMAX, _) => self.softmax(op),
            // The op around it has made its result a counter.
            (linalg::INDEX, _) => Ok(()),
            _ => Winograd::of(self.body, op)
                .ok_or_else(|| self.unsupported(op))
                .and_then(|view| self.winograd(op, &view)),
        }
    }

    /// The operands of an op, with its results in place of the tensors that they start from, which
    /// are the last ones.
    fn working_operands(&mut self, op: Op) -> Result<Vec<Val>> {
        let mut operands = self.operands(op)?;
        let results = self.results(op)?;
        let cx = self.cx;
        let tensors = operands
            .iter_mut()
            .rev()
            .filter(|operand| inreg_dialects::tensor::is_tensor(cx, operand.ty));
        for (operand, &result) in tensors.zip(results.iter().rev()) {
            self.duplicate(result, std::mem::replace(operand, result))?;
        }
        Ok(operands)
    }

    fn structured(&mut self, view: &Structured<'p>) -> Result {
        let op = view.op;
        let body = self.body;
        let operands = self.working_operands(view.op)?;
        let extent = |dim| {
            let (operand, at) = view.extent(body.cx(), dim);
            self.val(operand)
                .and_then(|operand| self.bounds_of(operand))
                .map(|bounds| bounds[at])
        };
        let bounds = (0..view.iterators.len())
            .map(extent)
            .collect::<Result<Vec<_>>>()?;
        let arguments = self.arguments(view.block)?;
        self.count(&bounds, |this, counters| {
            for index in body
                .ops(view.block)
                .filter(|&inner| body.kind(inner) == linalg::INDEX)
            {
                this.values.insert(
                    body.result(index),
                    counters[linalg::IndexOp::new(body, index).dim() as usize],
                );
            }
            for (index, (&operand, &argument)) in operands.iter().zip(&arguments).enumerate() {
                if operand.ty == argument.ty {
                    this.copy(argument, operand);
                } else if view.reads(body, index) {
                    let subscripts = this.apply(view.maps[index], counters)?;
                    this.move_element(op, operand, &subscripts, argument, Direction::Read)?;
                }
            }
            let yielded = this.straight(view.block)?;
            let outputs = operands
                .iter()
                .zip(&view.maps)
                .skip(view.inputs.len())
                .zip(yielded);
            outputs
                .filter(|((output, _), value)| output.ty != value.ty)
                .try_for_each(|((&output, &map), value)| {
                    let subscripts = this.apply(map, counters)?;
                    this.move_element(op, output, &subscripts, value, Direction::Write)
                })
        })
    }

    fn winograd(&mut self, op: Op, view: &Winograd<'p>) -> Result {
        let cx = self.cx;
        let arrays = self.working_operands(op)?;
        let plain = Excluded::default();
        let element = cx.element_or_self(arrays[0].ty);
        let (TypeKind::Float(kind), Some(..=64)) = (cx.ty(element), cx.ty(element).bit_width())
        else {
            return Err(self.unsupported(op));
        };
        if !view.accumulates {
            self.real(element, 0.0)
                .and_then(|zero| self.tabulate(op, arrays[1], |_, _| Ok(zero)))?;
        }
        let mut operands = Vec::new();
        for rows in &view.matrices {
            let shape = &[rows.len() as i64, rows[0].len() as i64];
            let entries = rows
                .iter()
                .flatten()
                .map(|&entry| Cell::new(kind.encode(entry) as u64));
            operands.push(self.constant(
                cx.intern_type(TypeKind::Vector {
                    shape,
                    scalable: 0,
                    element,
                }),
                entries,
            )?);
        }
        operands.extend(arrays);
        let extent = |dim| {
            let place = |index: usize| {
                view.maps[index]
                    .results
                    .iter()
                    .position(|&expr| cx.affine(expr) == AffineKind::Dim(dim))
            };
            match (0..4)
                .find_map(|index| Some((index, place(index)?)))
                .ok_or_else(|| self.unsupported(op))?
            {
                (matrix @ ..2, at) => self
                    .index(self.shape(operands[matrix])[at])
                    .and_then(|size| self.up_to(size)),
                (array, at) => self.bounds_of(operands[array]).map(|bounds| bounds[at]),
            }
        };
        let bounds = (0..view.maps[0].dims)
            .map(extent)
            .collect::<Result<Vec<_>>>()?;
        self.count(&bounds, |this, counters| {
            let mut values = Vec::new();
            let mut subscripts = Vec::new();
            for (index, &operand) in operands.iter().enumerate() {
                values.push(this.temporary(element)?);
                subscripts = this.apply(view.maps[index], counters)?;
                match index {
                    ..2 => this.move_part(operand, &subscripts, values[index], Direction::Read),
                    _ => {
                        this.move_element(op, operand, &subscripts, values[index], Direction::Read)?
                    }
                }
            }
            for (operation, other) in [(FloatOp::Mul, 1), (FloatOp::Mul, 2), (FloatOp::Add, 3)] {
                this.float(operation, plain, values[0], &[values[0], values[other]])?;
            }
            this.move_element(op, operands[3], &subscripts, values[0], Direction::Write)
        })
    }

    /// `exp(x - max) / sum`, with the maximum and the sum along one dimension.
    fn softmax(&mut self, op: Op) -> Result {
        let &[input, output] = &self.working_operands(op)?[..] else {
            return Err(self.unsupported(op));
        };
        let dim = linalg::SoftmaxOp::new(self.body, op).dimension() as usize;
        let ty = self.cx.element_or_self(input.ty);
        let mut bounds = self.bounds_of(input)?;
        let line = [bounds.remove(dim)];
        let start = [self.real(ty, f64::NEG_INFINITY)?, self.real(ty, 0.0)?];
        let x = self.temporary(ty)?;
        let max = self.temporary(ty)?;
        let sum = self.temporary(ty)?;
        let plain = Excluded::default();
        self.count(&bounds, |this, others| {
            let at = |along: &[Val]| [&others[..dim], along, &others[dim..]].concat();
            this.assign(&[max, sum], &start)?;
            this.count(&line, |this, along| {
                this.move_element(op, input, &at(along), x, Direction::Read)?;
                this.float(FloatOp::MAX_NUMBER, plain, max, &[max, x])
            })?;
            this.count(&line, |this, along| {
                this.move_element(op, input, &at(along), x, Direction::Read)?;
                this.float(FloatOp::Sub, plain, x, &[x, max])?;
                this.float(FloatOp::Unary(libm::exp), plain, x, &[x])?;
                this.float(FloatOp::Add, plain, sum, &[sum, x])?;
                this.move_element(op, output, &at(along), x, Direction::Write)
            })?;
            this.count(&line, |this, along| {
                this.move_element(op, output, &at(along), x, Direction::Read)?;
                this.float(FloatOp::Div, plain, x, &[x, sum])?;
                this.move_element(op, output, &at(along), x, Direction::Write)
            })
        })
    }
}
