//! Branches, returns, and the operands of pads.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{AttrKind, Op, Type};
use rustc_hash::FxHashSet;

use super::{Blame, Checker, Verdict, check};

impl Checker<'_, '_> {
    /// Checks an instruction, and says whether it ends its block.
    #[inline]
    pub(super) fn control_instruction(&mut self, op: Op) -> Verdict<bool> {
        let body = self.body;
        let kind = body.kind(op);
        let edges = body.edges(op).len();
        let has_right_edges = match kind {
            llvm::BR => self.operand_types::<0>(op).map(|_| edges == 1)?,
            llvm::COND_BR => {
                let [condition] = self.operand_types(op)?;
                self.require_same(condition, Type::I1).in_operand(0)?;
                edges == 2
            }
            llvm::RETURN => self.return_value(op).map(|()| edges == 0)?,
            llvm::SWITCH => self.cases(op)? + 1 == edges,
            llvm::INDIRECTBR => {
                let [address] = self.operand_types(op)?;
                self.require_pointer(address).in_operand(0).map(|_| true)?
            }
            llvm::UNREACHABLE => self.operand_types::<0>(op).map(|_| edges == 0)?,
            _ => return self.exception_instruction(op),
        };
        self.well_formed(op, has_right_edges && body.results(op).is_empty())?;
        Ok(true)
    }

    fn return_value(&self, op: Op) -> Verdict {
        let ty = match *self.body.operands(op) {
            [] => self.env.common.void,
            [value] => self.body.ty(value),
            _ => return Err(self.malformed(op)),
        };
        if ty == self.result {
            return Ok(());
        }
        let wanted = format!("the function's result type {}", self.show(self.result));
        Err(self.wrong_type(ty, &wanted)).in_operand(0)
    }

    /// Checks the cases of a switch, and counts them.
    fn cases(&self, op: Op) -> Verdict<usize> {
        let cx = self.cx;
        let [ty] = self.operand_types(op)?;
        self.require_integer(ty).in_operand(0)?;
        let Some(cases) = self.attr(op, self.keys.case_values) else {
            return Ok(0);
        };
        let AttrKind::Dense { ty: list, data } = cx.attr(cases) else {
            return Err(self.malformed(op));
        };
        self.require_same(cx.element_or_self(list), ty)?;
        let count = cx.ty(list).element_count().unwrap_or(0) as usize;
        let distinct = FxHashSet::from_iter(data.chunks(cx.dense_stride(ty).unwrap_or(1)));
        check(distinct.len() == count, "the 'switch' has one case twice")?;
        Ok(count)
    }

    fn exception_instruction(&mut self, op: Op) -> Verdict<bool> {
        let body = self.body;
        let kind = body.kind(op);
        let operands = body.operands(op);
        let edges = body.edges(op).len();
        let results = body.results(op).len();
        self.memory.exceptional.push(op);
        let is_well_formed = match kind {
            llvm::RESUME => (operands.len(), results, edges) == (1, 0, 0),
            llvm::LANDINGPAD => {
                check(
                    !operands.is_empty() || self.attr(op, self.keys.cleanup).is_some(),
                    "a 'landingpad' needs 'cleanup' or a clause",
                )?;
                for (index, &clause) in operands.iter().enumerate() {
                    let ty = body.ty(clause);
                    let fits = matches!(
                        self.view(ty),
                        LlvmType::Array { .. } | LlvmType::Pointer { .. }
                    );
                    self.require(fits, ty, "an array or a pointer")
                        .in_operand(index)?;
                }
                (results, edges) == (1, 0)
            }
            ll::CATCHSWITCH => {
                let unwinds = usize::from(self.attr(op, self.keys.unwinds).is_some());
                check(edges > unwinds, "a 'catchswitch' needs a handler")?;
                (operands.len(), results) == (1, 1)
            }
            ll::CATCHPAD | ll::CLEANUPPAD => !operands.is_empty() && (results, edges) == (1, 0),
            ll::CATCHRET => (operands.len(), results, edges) == (1, 0, 1),
            _ => (operands.len(), results) == (1, 0) && edges <= 1,
        };
        self.well_formed(op, is_well_formed)?;
        if ll::declares(kind) {
            let parent = body.ty(operands[0]);
            self.require_same(parent, self.env.common.token)
                .in_operand(0)?;
        }
        Ok(!matches!(
            kind,
            llvm::LANDINGPAD | ll::CATCHPAD | ll::CLEANUPPAD
        ))
    }
}
