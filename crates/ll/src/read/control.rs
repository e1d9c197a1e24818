//! Branches, returns, and exception handling of both kinds.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, AttrKind, OpKind, Type};

use super::{Reader, check};
use crate::cursor::Result;
use crate::keys::CommonTypes;

impl Reader<'_, '_, '_> {
    /// Reads what follows the opcode, and returns the kind of op and the type of its result.
    pub(super) fn control_instruction(&mut self, kind: OpKind) -> Result<(OpKind, Type)> {
        let CommonTypes { void, token, .. } = self.common;
        match kind {
            llvm::BR if self.cursor.at_word("label") => self.successor()?,
            llvm::BR => {
                self.typed_operand()?;
                for _ in 0..2 {
                    self.cursor.expect(b',')?;
                    self.successor()?;
                }
                return Ok((llvm::COND_BR, void));
            }
            llvm::RETURN => {
                let ty = self.result_type()?;
                if ty != void {
                    self.operand(ty)?;
                }
            }
            llvm::SWITCH => self.switch()?,
            llvm::INDIRECTBR => {
                self.typed_operand()?;
                self.cursor.expect(b',')?;
                self.successor_list()?;
            }
            llvm::RESUME => _ = self.typed_operand()?,
            llvm::LANDINGPAD => return Ok((kind, self.landing_pad()?)),
            ll::CATCHSWITCH => {
                self.token_after("within")?;
                self.successor_list()?;
                if self.unwind_destination()? {
                    self.set(self.keys.unwinds, Attr::UNIT);
                }
                return Ok((kind, token));
            }
            ll::CATCHPAD | ll::CLEANUPPAD => {
                self.token_after("within")?;
                self.cursor.expect(b'[')?;
                let mut first = true;
                while self.cursor.next_in_list(&mut first, b']')? {
                    self.typed_operand()?;
                }
                return Ok((kind, token));
            }
            ll::CATCHRET => {
                self.token_after("from")?;
                self.cursor.expect_word("to")?;
                self.successor()?;
            }
            ll::CLEANUPRET => {
                self.token_after("from")?;
                self.unwind_destination()?;
            }
            _ => {}
        }
        Ok((kind, void))
    }

    /// Reads `label %name` as the target of the next edge.
    #[inline]
    pub(super) fn successor(&mut self) -> Result<()> {
        self.cursor.expect_word("label")?;
        let block = self.block_reference()?;
        self.successors.push(block);
        Ok(())
    }

    pub(super) fn successor_list(&mut self) -> Result<()> {
        self.cursor.expect(b'[')?;
        let mut first = true;
        while self.cursor.next_in_list(&mut first, b']')? {
            self.successor()?;
        }
        Ok(())
    }

    fn token_after(&mut self, word: &str) -> Result<()> {
        self.cursor.expect_word(word)?;
        self.operand(self.common.token).map(drop)
    }

    /// Reads `unwind to caller` or `unwind label %name`, and says whether it was the second.
    fn unwind_destination(&mut self) -> Result<bool> {
        self.cursor.expect_word("unwind")?;
        if self.cursor.eat_word("to") {
            return self.cursor.expect_word("caller").map(|()| false);
        }
        self.successor().map(|()| true)
    }

    fn switch(&mut self) -> Result<()> {
        let start = self.cursor.offset();
        let ty = self.typed_operand()?;
        self.cursor.expect(b',')?;
        self.successor()?;
        self.cursor.expect(b'[')?;
        let width = self.cx.int_width(ty);
        let width = width.ok_or_else(|| self.wrong_type(start, ty, "an integer"))? as usize;
        let mut data = Vec::new();
        while !self.cursor.eat(b']') {
            self.expect_type(ty)?;
            let start = self.cursor.offset();
            let case = self.constant(ty)?;
            let case = self.body.constant_of(case);
            let end = data.len() + width.div_ceil(8);
            match case.map(|case| self.cx.attr(case)) {
                Some(AttrKind::Int { value, .. }) => {
                    data.extend((value as u64 & u64::MAX >> (64 - width)).to_le_bytes())
                }
                Some(AttrKind::WideInt { words, .. }) => {
                    data.extend(words.iter().flat_map(|word| word.to_le_bytes()))
                }
                _ => check(false, start, "a case must be a number")?,
            }
            data.truncate(end);
            self.cursor.expect(b',')?;
            self.successor()?;
        }
        if !data.is_empty() {
            let cases = LlvmType::Vector {
                count: self.successors.len() as u64 - 1,
                scalable: false,
                element: ty,
            }
            .intern(self.cx);
            self.set(self.keys.case_values, self.cx.dense_attr(cases, &data));
        }
        Ok(())
    }

    /// A clause is a filter if its type is an array, as in LLVM.
    fn landing_pad(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.flag("cleanup", self.keys.cleanup);
        while self.cursor.at_word("catch") || self.cursor.at_word("filter") {
            let is_filter = self.cursor.word() == b"filter";
            let start = self.cursor.offset();
            let clause = self.typed_operand()?;
            let fits = is_filter == matches!(self.view(clause), LlvmType::Array { .. });
            self.require(
                fits,
                start,
                clause,
                || "an array after 'filter', or a pointer after 'catch'",
            )?;
        }
        Ok(ty)
    }
}
