//! The instructions that allocate and access memory.

use inreg_dialects::Enum;
use inreg_dialects::llvm::{self, AtomicOperation, LlvmType, Ordering};
use inreg_ir::{Name, OpKind, Type};

use super::types::MAX_ADDRESS_SPACE;
use super::{Parts, Reader};
use crate::Result;
use crate::bitstream::Fields;
use crate::cases::{FIXED_SYNC_SCOPES, ORDERINGS, alloca, decode_alignment};
use crate::codes::function;

impl Reader<'_, '_> {
    /// `[type, type of the count, absolute id of the count, alignment and flags, address space?]`
    #[inline]
    pub(super) fn alloca(&mut self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<Type> {
        let ty = self.outline.types.next(fields)?;
        let count_type = self.outline.types.next(fields)?;
        let count = fields.at_most(u32::MAX, "the id of a value")?;
        parts
            .operands
            .push(self.value((count, Some(count_type)), fields)?);
        let packed = fields.next()?;
        if packed & alloca::EXPLICIT_TYPE == 0 {
            return Err(fields.error("this 'alloca' is older than LLVM 14's"));
        }
        parts.flag(self.keys.inalloca, packed & alloca::IN_ALLOCA);
        parts.flag(self.keys.swifterror, packed & alloca::SWIFT_ERROR);
        parts.set(self.keys.element_type, self.type_attr(ty));
        self.alignment(alloca::unpack_alignment(packed), fields, parts)?;
        let space = match fields.is_empty() {
            true => self.outline.stack_space,
            false => fields.at_most(MAX_ADDRESS_SPACE, "an address space")?,
        };
        Ok(self.pointers.to(ty, space))
    }

    /// `[pointer, type, alignment, is volatile]`, and if it is atomic `[ordering, scope]`
    #[inline]
    pub(super) fn load(
        &mut self,
        code: u32,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<Type> {
        parts.operands.push(self.typed_operand(fields)?);
        let ty = self.outline.types.next(fields)?;
        self.access(code, fields, parts)?;
        Ok(ty)
    }

    /// `[pointer, value, alignment, is volatile]`, and if it is atomic `[ordering, scope]`
    #[inline]
    pub(super) fn store(
        &mut self,
        code: u32,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        let pointer = self.typed_operand(fields)?;
        parts.operands.push(self.typed_operand(fields)?);
        parts.operands.push(pointer);
        self.access(code, fields, parts)
    }

    #[inline(always)]
    fn access(&mut self, code: u32, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<()> {
        self.alignment(fields.next()?, fields, parts)?;
        parts.flag(self.keys.volatile, fields.next()?);
        if let function::LOAD_ATOMIC | function::STORE_ATOMIC = code {
            self.ordering(self.keys.ordering, fields, parts)?;
            self.sync_scope(fields, parts)?;
        }
        Ok(())
    }

    /// Reads `fence`, `atomicrmw`, `cmpxchg` or `va_arg`, and returns its op and its type.
    pub(super) fn other_memory_instruction(
        &mut self,
        code: u32,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<(OpKind, Type)> {
        let keys = self.keys;
        match code {
            // [ordering, scope]
            function::FENCE => {
                self.ordering(keys.ordering, fields, parts)?;
                self.sync_scope(fields, parts)?;
                Ok((llvm::FENCE, self.outline.common.void))
            }
            // [pointer, value, operation, is volatile, ordering, scope, alignment]
            function::ATOMIC_RMW => {
                let ty = self.pointer_and_value(fields, parts)?;
                let number = fields.next()?;
                let operation = AtomicOperation::from_number(number as i64);
                let operation = operation.ok_or_else(|| fields.undefined("operation", number))?;
                parts.set(
                    keys.atomic_operation,
                    self.cx.int_attr(Type::I64, operation.number()),
                );
                parts.flag(keys.volatile, fields.next()?);
                self.ordering(keys.ordering, fields, parts)?;
                self.sync_scope(fields, parts)?;
                self.alignment(fields.optional(), fields, parts)?;
                Ok((llvm::ATOMICRMW, ty))
            }
            // [pointer, old, new, is volatile, ordering, scope, ordering on failure, is weak,
            // alignment]
            function::CMPXCHG => {
                let ty = self.pointer_and_value(fields, parts)?;
                parts.operands.push(self.operand(ty, fields)?);
                parts.flag(keys.volatile, fields.next()?);
                self.ordering(keys.success_ordering, fields, parts)?;
                self.sync_scope(fields, parts)?;
                self.ordering(keys.failure_ordering, fields, parts)?;
                parts.flag(keys.weak, fields.next()?);
                self.alignment(fields.optional(), fields, parts)?;
                let pair = LlvmType::Struct {
                    name: None,
                    packed: false,
                    fields: &[ty, Type::I1],
                };
                Ok((llvm::CMPXCHG, pair.intern(self.cx)))
            }
            // [type of the list, list, type]
            _ => {
                let list = self.outline.types.next(fields)?;
                parts.operands.push(self.operand(list, fields)?);
                Ok((llvm::VA_ARG, self.outline.types.next(fields)?))
            }
        }
    }

    /// Returns the type of the value.
    fn pointer_and_value(&mut self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<Type> {
        parts.operands.push(self.typed_operand(fields)?);
        parts.operands.push(self.typed_operand(fields)?);
        Ok(self.body.ty(parts.operands[1]))
    }

    #[inline(always)]
    pub(super) fn alignment(
        &self,
        exponent: u64,
        fields: &Fields<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        if let Some(alignment) = decode_alignment(exponent, fields)? {
            parts.set(self.keys.alignment, self.cx.int_attr(Type::I64, alignment));
        }
        Ok(())
    }

    fn ordering(&self, name: Name, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<()> {
        match ORDERINGS.read(fields)? {
            Ordering::NotAtomic => Err(fields.error("an atomic instruction needs an ordering")),
            ordering => {
                parts.set(name, self.cx.int_attr(Type::I64, ordering.number()));
                Ok(())
            }
        }
    }

    fn sync_scope(&self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<()> {
        let id = fields.next()?;
        let scope = match FIXED_SYNC_SCOPES.get(id as usize) {
            Some(name) => self.cx.name(name),
            None => *fields.look_up(&self.outline.sync_scopes, id, "synchronization scope")?,
        };
        if !self.cx.bytes(scope).is_empty() {
            parts.set(self.keys.sync_scope, scope.attr());
        }
        Ok(())
    }
}
