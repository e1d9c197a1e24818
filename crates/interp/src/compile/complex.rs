//! The complex dialect. A complex number is a record of its two parts.

use inreg_dialects::complex::{self, Expansion, Step};
use inreg_dialects::{arith, math};
use inreg_ir::{Op, OpKind, Type, TypeKind};
use rustc_apfloat::Round;

use super::numbers::{Excluded, SignChange};
use super::{Compiler, Val};
use crate::number::float::FloatOp;
use crate::number::int::{IntOp, Promises, Sign};
use crate::stop::Result;

impl Compiler<'_> {
    pub(super) fn complex(&mut self, op: Op) -> Result {
        let operands = self.operands(op)?;
        let result = self.result(op)?;
        let parts = match self.body.kind(op) {
            complex::CREATE => operands,
            complex::CONSTANT => self.constant_parts(op, result)?,
            complex::BITCAST if operands[0].ty == result.ty => operands,
            complex::BITCAST => {
                return self.bitcast(self.as_lanes(result)?, self.as_lanes(operands[0])?);
            }
            _ => self.expand_complex(op, &operands)?,
        };
        match parts[..] {
            [re, im] => self.assign(&[self.field(result, 0)?, self.field(result, 1)?], &[re, im]),
            _ => self.assign(&[result], &parts),
        }
    }

    fn constant_parts(&mut self, op: Op, result: Val) -> Result<Vec<Val>> {
        let layout = self.layout(self.field(result, 0)?.ty)?;
        let numbers = complex::ConstantOp::new(self.body, op).value();
        numbers
            .iter()
            .map(|&number| self.constant(layout.ty, self.attr_cells(number, &layout)?))
            .collect()
    }

    /// A complex number seen as a vector of two, or any other value as it is.
    fn as_lanes(&self, value: Val) -> Result<Val> {
        match complex::part_type(self.cx, value.ty) {
            Some(element) => self.part(
                value,
                0,
                self.cx.intern_type(TypeKind::Vector {
                    shape: &[2],
                    scalable: 0,
                    element,
                }),
            ),
            None => Ok(value),
        }
    }

    fn expand_complex(&mut self, op: Op, operands: &[Val]) -> Result<Vec<Val>> {
        let expansion = Expansion::of(self.body, op).ok_or_else(|| self.unsupported(op))?;
        let mut values = Vec::new();
        for &(step, ty) in &expansion.steps {
            values.push(match step {
                Step::Part { operand, part } => self.field(operands[operand], part as u64)?,
                Step::Number(number) => self.real(ty, number)?,
                _ => self.compute(op, step, ty, operands, &values)?,
            });
        }
        Ok(expansion
            .results
            .iter()
            .map(|&index| values[index])
            .collect())
    }

    fn compute(
        &mut self,
        op: Op,
        step: Step,
        ty: Type,
        operands: &[Val],
        values: &[Val],
    ) -> Result<Val> {
        let result = self.temporary(ty)?;
        match step {
            Step::Integer(operand) => {
                self.int_to_float(Sign::Signed, Promises::empty(), result, operands[operand])
            }
            Step::Convert(a) => self.convert_float(Round::NearestTiesToEven, result, values[a]),
            Step::Unary(kind, a) => self.on_reals(op, kind, result, &[values[a]]),
            Step::Binary(kind, a, b) => self.on_reals(op, kind, result, &[values[a], values[b]]),
            Step::Compare(predicate, a, b) => self.compare_floats(
                predicate,
                Excluded::default(),
                result,
                &[values[a], values[b]],
            ),
            Step::Select(condition, a, b) => {
                self.select(result, values[condition], values[a], values[b])
            }
            Step::Part { .. } | Step::Number(_) => unreachable!("nothing computes those"),
        }?;
        Ok(result)
    }

    fn on_reals(&mut self, op: Op, kind: OpKind, result: Val, operands: &[Val]) -> Result {
        match kind {
            arith::ANDI => self.int(IntOp::And, Promises::empty(), result, operands),
            arith::ORI => self.int(IntOp::Or, Promises::empty(), result, operands),
            arith::NEGF => self.change_sign(SignChange::Flip, result, operands),
            math::ABSF => self.change_sign(SignChange::Clear, result, operands),
            math::COPYSIGN => self.change_sign(SignChange::Copy, result, operands),
            _ => {
                let function = || FloatOp::named(self.cx.op_name(kind).strip_prefix("math.")?);
                let operation = super::arith::float_op(kind)
                    .or_else(function)
                    .ok_or_else(|| self.unsupported(op))?;
                self.float(operation, Excluded::default(), result, operands)
            }
        }
    }
}
