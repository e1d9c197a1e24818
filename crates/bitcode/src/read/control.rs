//! Branches, returns, and exception handling of both kinds. Blocks are named by their positions.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, AttrKind, Block, OpKind, Type};

use super::{Parts, Reader};
use crate::Result;
use crate::bitstream::Fields;
use crate::codes::function;

impl Reader<'_, '_> {
    #[inline]
    pub(super) fn block(&self, fields: &mut Fields<'_>) -> Result<Block> {
        let number = fields.next()?;
        fields
            .look_up(&self.function.blocks, number, "block")
            .copied()
    }

    /// Reads the target of the next edge.
    #[inline]
    pub(super) fn successor(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        let block = self.block(fields)?;
        self.progress.successors.push(block);
        Ok(())
    }

    /// Reads a count, and the targets of that many edges.
    pub(super) fn counted_successors(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        (0..fields.next()?).try_for_each(|_| self.successor(fields))
    }

    /// Reads a terminator other than a call, and returns its op and its type.
    #[inline]
    pub(super) fn terminator(
        &mut self,
        code: u32,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<(OpKind, Type)> {
        let token = self.outline.common.token;
        let kind = match code {
            // [target] or [if true, if false, condition]
            function::BR => {
                self.successor(fields)?;
                if fields.is_empty() {
                    llvm::BR
                } else {
                    self.successor(fields)?;
                    parts.operands.push(self.operand(Type::I1, fields)?);
                    llvm::COND_BR
                }
            }
            // [value?]
            function::RET => {
                if !fields.is_empty() {
                    parts.operands.push(self.typed_operand(fields)?);
                }
                llvm::RETURN
            }
            function::SWITCH => self.switch(fields, parts)?,
            // [type, address, targets...]
            function::INDIRECT_BR => {
                let ty = self.outline.types.next(fields)?;
                parts.operands.push(self.operand(ty, fields)?);
                (0..fields.rest.len()).try_for_each(|_| self.successor(fields))?;
                llvm::INDIRECTBR
            }
            // [exception]
            function::RESUME => {
                parts.operands.push(self.typed_operand(fields)?);
                llvm::RESUME
            }
            // [pad, target]
            function::CATCH_RET => {
                parts.operands.push(self.operand(token, fields)?);
                self.successor(fields)?;
                ll::CATCHRET
            }
            // [pad, where it unwinds to?]
            function::CLEANUP_RET => {
                parts.operands.push(self.operand(token, fields)?);
                if !fields.is_empty() {
                    self.successor(fields)?;
                }
                ll::CLEANUPRET
            }
            // [parent, count, handlers..., where it unwinds to?]
            function::CATCH_SWITCH => {
                parts.operands.push(self.operand(token, fields)?);
                self.counted_successors(fields)?;
                if !fields.is_empty() {
                    self.successor(fields)?;
                    parts.set(self.keys.unwinds, Attr::UNIT);
                }
                return Ok((ll::CATCHSWITCH, token));
            }
            _ => llvm::UNREACHABLE,
        };
        Ok((kind, self.outline.common.void))
    }

    /// `[type, value, default, (absolute id of a case, target)...]`
    fn switch(&mut self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<OpKind> {
        let ty = self.outline.types.next(fields)?;
        let LlvmType::Int(width) = self.view(ty) else {
            return Err(fields.error("a 'switch' needs an integer"));
        };
        parts.operands.push(self.operand(ty, fields)?);
        self.successor(fields)?;
        let mut data = Vec::new();
        let mut count = 0;
        while !fields.is_empty() {
            self.cx
                .admit_integer(width)
                .map_err(|why| fields.error(why))?;
            let case = self.constant(fields.next()?, fields)?;
            let number = self
                .body
                .constant_of(case)
                .filter(|_| self.body.ty(case) == ty);
            match number.map(|number| self.cx.attr(number)) {
                Some(AttrKind::Int { value, .. }) => {
                    data.extend((value as u64 & u64::MAX >> (64 - width)).to_le_bytes())
                }
                Some(AttrKind::WideInt { words, .. }) => {
                    data.extend(words.iter().flat_map(|word| word.to_le_bytes()))
                }
                _ => return Err(fields.error("a case must be a number of the switch's type")),
            }
            count += 1;
            data.truncate(count * width.div_ceil(8) as usize);
            self.successor(fields)?;
        }
        if count > 0 {
            let cases = LlvmType::Vector {
                count: count as u64,
                scalable: false,
                element: ty,
            };
            let cases = self.cx.dense_attr(cases.intern(self.cx), &data);
            parts.set(self.keys.case_values, cases);
        }
        Ok(llvm::SWITCH)
    }

    /// `[type, is cleanup, count, (is filter, clause)...]`
    pub(super) fn landing_pad(
        &mut self,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<Type> {
        let ty = self.outline.types.next(fields)?;
        parts.flag(self.keys.cleanup, fields.next()?);
        for _ in 0..fields.next()? {
            let is_filter = fields.next()? != 0;
            let clause = self.typed_operand(fields)?;
            // The IR tells a filter by its type, as LLVM's does.
            if is_filter != matches!(self.view(self.body.ty(clause)), LlvmType::Array { .. }) {
                return Err(
                    fields.error("a clause must be an array if it is a filter, and only then")
                );
            }
            parts.operands.push(clause);
        }
        Ok(ty)
    }

    /// `[parent, count, arguments...]`
    pub(super) fn funclet_pad(
        &mut self,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<Type> {
        let token = self.outline.common.token;
        parts.operands.push(self.operand(token, fields)?);
        for _ in 0..fields.next()? {
            parts.operands.push(self.typed_operand(fields)?);
        }
        Ok(token)
    }
}
