//! linalg's structured ops and `softmax`, as the loops that they stand for. On tensors they work in copies of the outputs.

use inreg_dialects::linalg::{self, Structured};
use inreg_ir::Op;

use super::numbers::Excluded;
use super::{Compiler, Val};
use crate::number::float::FloatOp;
use crate::stop::Result;

impl<'p> Compiler<'p> {
    pub(super) fn linalg(&mut self, op: Op) -> Result {
        match (self.body.kind(op), Structured::of(self.body, op)) {
            (_, Some(view)) => self.structured(&view),
            (linalg::SOFTMAX, _) => self.softmax(op),
            // The op around it has made its result a counter.
            (linalg::INDEX, _) => Ok(()),
            _ => Err(self.unsupported(op)),
        }
    }

    /// The operands of an op, with its results in place of the tensors that they start from, which are the last ones.
    fn working_operands(&mut self, op: Op) -> Result<Vec<Val>> {
        let (mut operands, results, cx) = (self.operands(op)?, self.results(op)?, self.cx);
        let tensors = operands.iter_mut().rev().filter(|operand| inreg_dialects::tensor::is_tensor(cx, operand.ty));
        for (operand, &result) in tensors.zip(results.iter().rev()) {
            self.duplicate(result, std::mem::replace(operand, result))?;
        }
        Ok(operands)
    }

    fn structured(&mut self, view: &Structured<'p>) -> Result {
        let (op, body, operands) = (view.op, self.body, self.working_operands(view.op)?);
        let extent = |dim| {
            let (operand, at) = view.extent(body.cx(), dim);
            self.val(operand).and_then(|operand| self.bounds_of(operand)).map(|bounds| bounds[at])
        };
        let bounds = (0..view.iterators.len()).map(extent).collect::<Result<Vec<_>>>()?;
        let arguments = self.arguments(view.block)?;
        self.count(&bounds, |this, counters| {
            for index in body.ops(view.block).filter(|&inner| body.kind(inner) == linalg::INDEX) {
                this.values.insert(body.result(index), counters[this.case(index, "dim")]);
            }
            for (index, (&operand, &argument)) in operands.iter().zip(&arguments).enumerate() {
                if operand.ty == argument.ty {
                    this.copy(argument, operand);
                } else if view.reads(body, index) {
                    let subscripts = this.apply(view.maps[index], counters)?;
                    this.move_element(op, operand, &subscripts, argument, false)?;
                }
            }
            let yielded = this.straight(view.block)?;
            let outputs = operands.iter().zip(&view.maps).skip(view.inputs.len()).zip(yielded);
            outputs.filter(|((output, _), value)| output.ty != value.ty).try_for_each(|((&output, &map), value)| {
                let subscripts = this.apply(map, counters)?;
                this.move_element(op, output, &subscripts, value, true)
            })
        })
    }

    /// `exp(x - max) / sum`, with the maximum and the sum along one dimension.
    fn softmax(&mut self, op: Op) -> Result {
        let &[input, output] = &self.working_operands(op)?[..] else { return Err(self.unsupported(op)) };
        let (dim, ty, mut bounds) =
            (self.case(op, "dimension"), self.cx.element_or_self(input.ty), self.bounds_of(input)?);
        let (line, start) = ([bounds.remove(dim)], [self.real(ty, f64::NEG_INFINITY)?, self.real(ty, 0.0)?]);
        let (x, max, sum, plain) = (self.temporary(ty)?, self.temporary(ty)?, self.temporary(ty)?, Excluded::default());
        self.count(&bounds, |this, others| {
            let at = |along: &[Val]| [&others[..dim], along, &others[dim..]].concat();
            this.assign(&[max, sum], &start)?;
            this.count(&line, |this, along| {
                this.move_element(op, input, &at(along), x, false)?;
                this.float(FloatOp::MAX_NUMBER, plain, max, &[max, x])
            })?;
            this.count(&line, |this, along| {
                this.move_element(op, input, &at(along), x, false)?;
                this.float(FloatOp::Sub, plain, x, &[x, max])?;
                this.float(FloatOp::Unary(libm::exp), plain, x, &[x])?;
                this.float(FloatOp::Add, plain, sum, &[sum, x])?;
                this.move_element(op, output, &at(along), x, true)
            })?;
            this.count(&line, |this, along| {
                this.move_element(op, output, &at(along), x, false)?;
                this.float(FloatOp::Div, plain, x, &[x, sum])?;
                this.move_element(op, output, &at(along), x, true)
            })
        })
    }
}
