//! The instructions that allocate and access memory.

use inreg_dialects::llvm::{self, AtomicOperation, LlvmType, Ordering};
use inreg_ir::{OpKind, Type};

use super::Reader;
use crate::cursor::{Result, Span};

impl Reader<'_, '_, '_> {
    /// Reads what follows the opcode, and returns the type of the result.
    #[inline]
    pub(super) fn memory_instruction(&mut self, kind: OpKind) -> Result<Type> {
        match kind {
            llvm::LOAD | llvm::STORE => self.load_or_store(kind),
            llvm::ALLOCA => self.alloca(),
            llvm::CMPXCHG => self.compare_exchange(),
            llvm::ATOMICRMW => self.read_modify_write(),
            llvm::FENCE => {
                self.sync_scope()?;
                self.keyword::<Ordering>(self.keys.ordering)?;
                Ok(self.common.void)
            }
            _ => {
                self.typed_operand()?;
                self.cursor.expect(b',')?;
                self.ty()
            }
        }
    }

    fn alloca(&mut self) -> Result<Type> {
        self.flag("inalloca", self.keys.inalloca);
        self.flag("swifterror", self.keys.swifterror);
        let ty = self.ty()?;
        self.set_type(self.keys.element_type, ty);
        let mut has_more = self.cursor.eat_operand_comma();
        if has_more && !self.cursor.at_word("align") && !self.cursor.at_word("addrspace") {
            self.typed_operand()?;
            has_more = self.cursor.eat_operand_comma();
        } else {
            let one = self.one();
            self.push_operand(one, Span::default());
        }
        if has_more && !self.cursor.at_word("addrspace") {
            self.alignment_clause()?;
            has_more = self.cursor.eat_operand_comma();
        }
        let space = if has_more {
            self.address_space()?
                .ok_or_else(|| self.cursor.expected("'addrspace'"))?
        } else {
            0
        };
        Ok(self.pointers.to(ty, space))
    }

    #[inline]
    fn alignment_clause(&mut self) -> Result<()> {
        self.cursor.expect_word("align")?;
        let alignment = self.alignment()?;
        self.set_int(self.keys.alignment, Type::I64, alignment as i64);
        Ok(())
    }

    /// Reads `, align N`, if it is there.
    #[inline(always)]
    fn optional_alignment(&mut self) -> Result<()> {
        if let Some(
            [
                b',',
                b' ',
                b'a',
                b'l',
                b'i',
                b'g',
                b'n',
                b' ',
                digit @ (b'1' | b'2' | b'4' | b'8'),
                b'\n' | b',',
            ],
        ) = self.cursor.rest().first_chunk()
        {
            self.set_int(self.keys.alignment, Type::I64, (digit - b'0').into());
            self.cursor.advance(", align 8".len());
            return Ok(());
        }
        if self.cursor.eat_operand_comma() {
            self.alignment_clause()?;
        }
        Ok(())
    }

    #[inline]
    fn load_or_store(&mut self, kind: OpKind) -> Result<Type> {
        let is_atomic = self.cursor.eat_word("atomic");
        self.flag("volatile", self.keys.volatile);
        let mut ty = self.ty()?;
        if kind == llvm::STORE {
            self.operand(ty)?;
            ty = self.common.void;
        }
        self.cursor.expect(b',')?;
        self.typed_operand()?;
        if is_atomic {
            self.sync_scope()?;
            self.keyword::<Ordering>(self.keys.ordering)?;
        }
        self.optional_alignment()?;
        Ok(ty)
    }

    fn sync_scope(&mut self) -> Result<()> {
        if self.cursor.eat_word("syncscope") {
            self.cursor.expect(b'(')?;
            self.string_attr(self.keys.sync_scope)?;
            self.cursor.expect(b')')?;
        }
        Ok(())
    }

    fn compare_exchange(&mut self) -> Result<Type> {
        self.flag("weak", self.keys.weak);
        self.flag("volatile", self.keys.volatile);
        let [_, ty, _] = self.typed_operands()?;
        self.sync_scope()?;
        self.keyword::<Ordering>(self.keys.success_ordering)?;
        self.keyword::<Ordering>(self.keys.failure_ordering)?;
        self.optional_alignment()?;
        let pair = LlvmType::Struct {
            name: None,
            packed: false,
            fields: &[ty, Type::I1],
        };
        Ok(pair.intern(self.cx))
    }

    fn read_modify_write(&mut self) -> Result<Type> {
        self.flag("volatile", self.keys.volatile);
        self.keyword::<AtomicOperation>(self.keys.atomic_operation)?;
        let [_, ty] = self.typed_operands()?;
        self.sync_scope()?;
        self.keyword::<Ordering>(self.keys.ordering)?;
        self.optional_alignment()?;
        Ok(ty)
    }
}
