//! The instructions that allocate and access memory.

use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Name, OpKind, Type};

use super::{Reader, check};
use crate::cursor::{Result, Span, error_at};
use crate::types::{float_bits, split_lanes};
use crate::vocabulary::{ATOMIC_OPERATIONS, ORDERINGS};

impl Reader<'_, '_, '_> {
    /// Reads what follows the opcode, and returns the type of the result.
    #[inline]
    pub(super) fn memory_instruction(&mut self, kind: OpKind) -> Result<Type> {
        match kind {
            llvm::LOAD | llvm::STORE => self.load_or_store(kind == llvm::LOAD),
            llvm::ALLOCA => self.alloca(),
            llvm::CMPXCHG => self.compare_exchange(),
            llvm::ATOMICRMW => self.read_modify_write(),
            llvm::FENCE => {
                self.sync_scope()?;
                self.ordering(self.keys.ordering, &["unordered", "monotonic"])
                    .map(|()| self.common.void)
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
        let is_swifterror = self.flag("swifterror", self.keys.swifterror);
        let start = self.cursor.offset();
        let ty = self.sized_type()?;
        self.require(
            !is_swifterror || self.view(ty).address_space().is_some(),
            start,
            ty,
            || "a pointer",
        )?;
        self.set_type(self.keys.element_type, ty);
        let mut has_more = self.cursor.eat_operand_comma();
        if has_more && !self.cursor.at_word("align") && !self.cursor.at_word("addrspace") {
            self.int_operand()?;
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
    #[inline]
    fn optional_alignment(&mut self) -> Result<bool> {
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
            return Ok(true);
        }
        let found = self.cursor.eat_operand_comma();
        if found {
            self.alignment_clause()?;
        }
        Ok(found)
    }

    #[inline]
    fn require_pointer_to(&mut self, pointee: Type, pointer: Type, offset: usize) -> Result<()> {
        if pointer == self.common.pointer && !self.pointers.are_typed {
            return Ok(());
        }
        let space = self
            .view(pointer)
            .address_space()
            .ok_or_else(|| self.wrong_type(offset, pointer, "a pointer"))?;
        let wanted = self.pointers.to(pointee, space);
        self.require(pointer == wanted, offset, pointer, || self.show(wanted))
    }

    #[inline]
    fn load_or_store(&mut self, is_load: bool) -> Result<Type> {
        let is_atomic = self.cursor.eat_word("atomic");
        self.flag("volatile", self.keys.volatile);
        let start = self.cursor.offset();
        let ty = self.sized_type()?;
        if !is_load {
            self.operand(ty)?;
        }
        self.cursor.expect(b',')?;
        let pointer_start = self.cursor.offset();
        let pointer = self.typed_operand()?;
        self.require_pointer_to(ty, pointer, pointer_start)?;
        if is_atomic {
            self.require_atomic_size(ty, start)?;
            self.sync_scope()?;
            self.ordering(
                self.keys.ordering,
                &[if is_load { "release" } else { "acquire" }, "acq_rel"],
            )?;
        }
        check(
            self.optional_alignment()? || !is_atomic,
            start,
            "an atomic access must state its alignment",
        )?;
        Ok(if is_load { ty } else { self.common.void })
    }

    fn require_atomic_size(&self, ty: Type, offset: usize) -> Result<()> {
        let (lanes, lane) = split_lanes(self.cx, ty);
        let bits = match lane {
            LlvmType::Int(width) => Some(width),
            LlvmType::Pointer { .. } => Some(64),
            _ => float_bits(lane),
        };
        let bits = bits.map(|bits| u64::from(bits) * lanes.map_or(1, |(count, _)| count));
        let fits = bits.is_some_and(|bits| bits >= 8 && bits.is_power_of_two());
        self.require(
            fits,
            offset,
            ty,
            || "a number or a pointer of 1, 2, 4, 8 or more such bytes",
        )
    }

    fn sync_scope(&mut self) -> Result<()> {
        if self.cursor.eat_word("syncscope") {
            self.cursor.expect(b'(')?;
            let scope = self.cx.name(self.cursor.string()?);
            self.set(self.keys.sync_scope, scope.attr());
            self.cursor.expect(b')')?;
        }
        Ok(())
    }

    fn ordering(&mut self, key: Name, excluded: &[&str]) -> Result<()> {
        let start = self.cursor.offset();
        let index = self
            .cursor
            .eat_one_of(ORDERINGS)
            .ok_or_else(|| self.cursor.expected("an atomic ordering"))?;
        if excluded.contains(&ORDERINGS[index]) {
            return Err(error_at(
                start,
                format!("this instruction cannot be '{}'", ORDERINGS[index]),
            ));
        }
        self.set_int(key, Type::I64, index as i64);
        Ok(())
    }

    /// Reads a pointer and a value for it, and returns where the value is, and its type.
    fn atomic_operands(&mut self) -> Result<(usize, Type)> {
        let pointer_start = self.cursor.offset();
        let pointer = self.typed_operand()?;
        self.cursor.expect(b',')?;
        let start = self.cursor.offset();
        let ty = self.typed_operand()?;
        self.require_pointer_to(ty, pointer, pointer_start)?;
        self.require_atomic_size(ty, start)?;
        Ok((start, ty))
    }

    fn compare_exchange(&mut self) -> Result<Type> {
        self.flag("weak", self.keys.weak);
        self.flag("volatile", self.keys.volatile);
        let (start, ty) = self.atomic_operands()?;
        let fits = matches!(self.view(ty), LlvmType::Int(_) | LlvmType::Pointer { .. });
        self.require(fits, start, ty, || "an integer or a pointer")?;
        self.cursor.expect(b',')?;
        self.operand_of_type(ty)?;
        self.sync_scope()?;
        self.ordering(self.keys.success_ordering, &["unordered"])?;
        self.ordering(
            self.keys.failure_ordering,
            &["unordered", "release", "acq_rel"],
        )?;
        self.optional_alignment()?;
        Ok(LlvmType::Struct {
            name: None,
            packed: false,
            fields: &[ty, Type::I1],
        }
        .intern(self.cx))
    }

    fn read_modify_write(&mut self) -> Result<Type> {
        self.flag("volatile", self.keys.volatile);
        let index = self
            .cursor
            .eat_one_of(ATOMIC_OPERATIONS)
            .ok_or_else(|| self.cursor.expected("an operation"))?;
        self.set_int(self.keys.atomic_operation, Type::I64, index as i64);
        let (start, ty) = self.atomic_operands()?;
        match ATOMIC_OPERATIONS[index].as_bytes() {
            b"xchg" => {}
            [b'f', ..] => self.require(
                float_bits(split_lanes(self.cx, ty).1).is_some(),
                start,
                ty,
                || "floats",
            )?,
            _ => self.require(
                matches!(self.view(ty), LlvmType::Int(_)),
                start,
                ty,
                || "an integer",
            )?,
        }
        self.sync_scope()?;
        self.ordering(self.keys.ordering, &["unordered"])?;
        self.optional_alignment()?;
        Ok(ty)
    }
}
