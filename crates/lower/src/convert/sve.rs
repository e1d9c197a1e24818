//! The ops of arm_sve, as its intrinsics.

use inreg_dialects::arm_sve::*;
use inreg_dialects::vector::Vector;
use inreg_ir::{Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::site::Site;
use super::types::record;
use crate::Lowered;

impl Site<'_, '_> {
    pub(super) fn sve(&mut self) -> Lowered<Rewrite> {
        let intrinsic = match self.kind() {
            SDOT => INTR_SDOT,
            UDOT => INTR_UDOT,
            SMMLA => INTR_SMMLA,
            UMMLA => INTR_UMMLA,
            USMMLA => INTR_USMMLA,
            MASKED_ADDI => INTR_ADD,
            MASKED_SUBI => INTR_SUB,
            MASKED_MULI => INTR_MUL,
            MASKED_DIVI_SIGNED => INTR_SDIV,
            MASKED_DIVI_UNSIGNED => INTR_UDIV,
            MASKED_ADDF => INTR_FADD,
            MASKED_SUBF => INTR_FSUB,
            MASKED_MULF => INTR_FMUL,
            MASKED_DIVF => INTR_FDIV,
            CONVERT_FROM_SVBOOL | CONVERT_TO_SVBOOL => {
                let source = self.body.operands(self.op)[0];
                let ty = self.old_type();
                return Ok(self.predicate_as(source, ty).into());
            }
            DUPQ_LANE => {
                let op = DupqLaneOp::new(self.body, self.op);
                let source = op.src();
                let lane = op.lane() as i64;
                let ty = self.new_type()?;
                return Ok(IntrDupqLaneOp::build(self, source, lane).value(ty).into());
            }
            kind @ (ZIP_X2 | ZIP_X4) => {
                let operands = self.operands()?;
                let all = record(self.cx(), &self.types(&operands));
                let zip = if kind == ZIP_X2 {
                    INTR_ZIP_X2
                } else {
                    INTR_ZIP_X4
                };
                let all = self.apply(zip, &operands, all);
                return Ok((0..operands.len() as i64)
                    .map(|at| self.member(all, &[at]))
                    .collect::<Values>()
                    .into());
            }
            PSEL => {
                let operands = self.operands()?;
                let ty = self.old_type();
                let svbool = Vector {
                    shape: &[16],
                    scalable: 1,
                    element: Type::I1,
                }
                .intern(self.cx());
                let chosen = self.predicate_as(operands[0], svbool);
                let lane = self.resize(operands[2], Type::I32);
                let chosen = self.apply(INTR_PSEL, &[chosen, operands[1], lane], svbool);
                return Ok(self.predicate_as(chosen, ty).into());
            }
            _ => return Ok(Rewrite::Keep),
        };
        self.replace_by(intrinsic)
    }

    /// The same predicate register, with all its 16 lanes or from them.
    fn predicate_as(&mut self, predicate: Value, ty: Type) -> Value {
        let is_whole = self.cx().ty(ty).shape() == Some(&[16]);
        self.cast(
            if is_whole {
                INTR_CONVERT_TO_SVBOOL
            } else {
                INTR_CONVERT_FROM_SVBOOL
            },
            predicate,
            ty,
        )
    }
}
