//! The records of instructions other than calls. Their operands are listed where they are read.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType, Ordering};
use inreg_ir::{AttrKind, Body, Edge, Name, NamedAttr, Op, Value};

use super::function::Id;
use super::numbering::NameTable;
use super::operations::{self, Index, binary_opcode, case, cast_opcode, flag, number};
use super::{Encoder, Function, find, unwritable};
use crate::Result;
use crate::cases::{FIXED_SYNC_SCOPES, ORDERINGS, UNARY_OPERATIONS, alloca, encode_alignment};
use crate::codes::function;

impl Encoder<'_, '_> {
    #[inline]
    pub(super) fn instruction(&mut self, function: &Function<'_>, op: Op) -> Result<()> {
        let body = function.body;
        match body.kind(op) {
            llvm::LOAD | llvm::STORE => self.access(body, op)?,
            llvm::ALLOCA => self.alloca(body, op)?,
            llvm::GETELEMENTPTR => self.element_pointer(body, op)?,
            llvm::CALL | llvm::INVOKE | ll::CALLBR => self.call(function, op)?,
            _ => {
                let is_done = self.control(body, op)?
                    || self.operation(body, op)?
                    || self.other_memory_instruction(body, op)?;
                if !is_done {
                    self.call(function, op)?;
                }
            }
        }
        self.instructions.end();
        Ok(())
    }

    /// Starts a record with two operands of one type.
    #[inline]
    fn begin_pair(&mut self, code: u32, body: &Body<'_>, [left, right]: [Value; 2]) -> Result<()> {
        self.instructions.begin(code);
        self.push_typed(body, left)?;
        self.push_value(body, right)
    }

    /// Starts a record with operands of any types.
    #[inline]
    fn begin_typed(&mut self, code: u32, body: &Body<'_>, values: &[Value]) -> Result<()> {
        self.instructions.begin(code);
        values
            .iter()
            .try_for_each(|&value| self.push_typed(body, value))
    }

    /// Starts the record of an operation that computes a value from values, if `op` is one.
    #[inline]
    fn operation(&mut self, body: &Body<'_>, op: Op) -> Result<bool> {
        let kind = body.kind(op);
        let operands = body.operands(op);
        match (kind, operands) {
            (llvm::ICMP | llvm::FCMP, &[left, right]) => {
                self.begin_pair(function::COMPARE, body, [left, right])?;
                self.instructions
                    .push(operations::predicate(body, op, self.keys));
            }
            (llvm::SELECT, &[condition, if_true, if_false]) => {
                self.begin_pair(function::SELECT, body, [if_true, if_false])?;
                self.push_typed(body, condition)?;
            }
            (llvm::EXTRACTVALUE | llvm::INSERTVALUE, _) => {
                let code = match kind {
                    llvm::EXTRACTVALUE => function::EXTRACT_VALUE,
                    _ => function::INSERT_VALUE,
                };
                self.begin_typed(code, body, operands)?;
                let position = find(body.attrs(op), self.keys.position);
                let position = position.and_then(|position| self.cx.as_ints(position));
                let position = position.ok_or_else(|| unwritable(body, op))?;
                self.instructions.extend(position.map(|index| index as u64));
            }
            (llvm::FNEG, _) => {
                self.begin_typed(function::UNARY, body, operands)?;
                self.instructions.push(UNARY_OPERATIONS.encode(kind));
            }
            (llvm::FREEZE, _) => self.begin_typed(function::FREEZE, body, operands)?,
            (llvm::EXTRACTELEMENT, _) => {
                self.begin_typed(function::EXTRACT_ELEMENT, body, operands)?
            }
            (llvm::INSERTELEMENT, &[vector, element, index]) => {
                self.begin_pair(function::INSERT_ELEMENT, body, [vector, element])?;
                self.push_typed(body, index)?;
            }
            (llvm::SHUFFLEVECTOR, &[left, right]) => {
                self.begin_pair(function::SHUFFLE, body, [left, right])?;
                let mask = self.constants.mask(body, op)?;
                self.push_relative(Id::Absolute(mask));
            }
            (_, &[left, right]) => {
                let Some(opcode) = binary_opcode(kind) else {
                    return Ok(false);
                };
                self.begin_pair(function::BINARY, body, [left, right])?;
                self.instructions.push(opcode);
            }
            _ => {
                let Some(opcode) = cast_opcode(kind) else {
                    return Ok(false);
                };
                self.begin_typed(function::CAST, body, operands)?;
                self.push_type(body.ty(body.result(op)));
                self.instructions.push(opcode);
            }
        }
        self.instructions
            .extend(operations::flags(body, op, self.keys));
        Ok(true)
    }

    #[inline]
    fn element_pointer(&mut self, body: &Body<'_>, op: Op) -> Result<()> {
        self.instructions.begin(function::GEP);
        self.instructions
            .push(operations::gep_flags(self.cx, body.attrs(op), self.keys));
        self.push_element_type(body, op)?;
        operations::gep_operands(body, op, self.keys).try_for_each(|operand| match operand {
            Index::Value(value) => self.push_typed(body, value),
            Index::Integer(ty, number) => {
                let id = self.constants.integer(ty, number);
                self.push_relative(Id::Absolute(id));
                Ok(())
            }
        })
    }

    #[inline]
    fn push_element_type(&mut self, body: &Body<'_>, op: Op) -> Result<()> {
        let ty = find(body.attrs(op), self.keys.element_type).and_then(|ty| self.cx.as_type(ty));
        self.push_type(ty.ok_or_else(|| unwritable(body, op))?);
        Ok(())
    }
}

/// Memory.
impl Encoder<'_, '_> {
    #[inline]
    fn access(&mut self, body: &Body<'_>, op: Op) -> Result<()> {
        let attrs = body.attrs(op);
        let is_atomic = number(self.cx, attrs, self.keys.ordering).is_some_and(|case| case != 0);
        match *body.operands(op) {
            [pointer] => {
                let code = if is_atomic {
                    function::LOAD_ATOMIC
                } else {
                    function::LOAD
                };
                self.begin_typed(code, body, &[pointer])?;
                self.push_type(body.ty(body.result(op)));
            }
            [value, pointer] => {
                let code = if is_atomic {
                    function::STORE_ATOMIC
                } else {
                    function::STORE
                };
                self.begin_typed(code, body, &[pointer, value])?;
            }
            _ => return Err(unwritable(body, op)),
        }
        let operands = [self.alignment(attrs), flag(attrs, self.keys.volatile)];
        self.instructions.extend(operands);
        if is_atomic {
            self.push_ordering(attrs, self.keys.ordering);
            self.push_sync_scope(attrs);
        }
        Ok(())
    }

    fn alloca(&mut self, body: &Body<'_>, op: Op) -> Result<()> {
        let attrs = body.attrs(op);
        let count = body.operands(op)[0];
        self.instructions.begin(function::ALLOCA);
        self.push_element_type(body, op)?;
        self.push_type(body.ty(count));
        let count = self.id(body, count)?;
        self.push_absolute(count);
        self.instructions.push(
            alloca::pack_alignment(self.alignment(attrs))
                | alloca::EXPLICIT_TYPE
                | (flag(attrs, self.keys.inalloca) * alloca::IN_ALLOCA)
                | (flag(attrs, self.keys.swifterror) * alloca::SWIFT_ERROR),
        );
        let space = self.view(body.ty(body.result(op))).address_space();
        let space = space.filter(|&space| space != self.constants.ids.numbering.stack_space);
        self.instructions.extend(space.map(u64::from));
        Ok(())
    }

    /// Starts the record of `fence`, `atomicrmw`, `cmpxchg` or `va_arg`, if `op` is one.
    fn other_memory_instruction(&mut self, body: &Body<'_>, op: Op) -> Result<bool> {
        let keys = self.keys;
        let attrs = body.attrs(op);
        match (body.kind(op), body.operands(op)) {
            (llvm::FENCE, _) => {
                self.instructions.begin(function::FENCE);
                self.push_ordering(attrs, keys.ordering);
                self.push_sync_scope(attrs);
            }
            (llvm::ATOMICRMW, operands) => {
                self.begin_typed(function::ATOMIC_RMW, body, operands)?;
                let operation = number(self.cx, attrs, keys.atomic_operation).unwrap_or(0);
                self.instructions
                    .extend([operation as u64, flag(attrs, keys.volatile)]);
                self.push_ordering(attrs, keys.ordering);
                self.push_sync_scope(attrs);
                self.instructions.push(self.alignment(attrs));
            }
            (llvm::CMPXCHG, &[pointer, old, new]) => {
                self.begin_typed(function::CMPXCHG, body, &[pointer, old])?;
                self.push_value(body, new)?;
                self.instructions.push(flag(attrs, keys.volatile));
                self.push_ordering(attrs, keys.success_ordering);
                self.push_sync_scope(attrs);
                self.push_ordering(attrs, keys.failure_ordering);
                self.instructions
                    .extend([flag(attrs, keys.weak), self.alignment(attrs)]);
            }
            (llvm::VA_ARG, &[list]) => {
                self.begin_with_type(function::VA_ARG, body, list)?;
                self.push_type(body.ty(body.result(op)));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    #[inline]
    fn alignment(&self, attrs: &[NamedAttr]) -> u64 {
        encode_alignment(number(self.cx, attrs, self.keys.alignment))
    }

    fn push_ordering(&mut self, attrs: &[NamedAttr], key: Name) {
        let ordering: Ordering = case(self.cx, attrs, key);
        self.instructions.push(ORDERINGS.encode(ordering));
    }

    fn push_sync_scope(&mut self, attrs: &[NamedAttr]) {
        let scope = find(attrs, self.keys.sync_scope).and_then(|scope| self.cx.as_name(scope));
        let scope = scope.unwrap_or_else(|| self.cx.name(""));
        let is_it = |fixed: &&str| fixed.as_bytes() == self.cx.bytes(scope);
        let id = match FIXED_SYNC_SCOPES.iter().position(is_it) {
            Some(fixed) => fixed as u64,
            None => self.constants.ids.name(NameTable::SyncScopes, scope),
        };
        self.instructions.push(id);
    }
}

/// Control flow.
impl Encoder<'_, '_> {
    /// Starts a record with a type, and a value of it.
    fn begin_with_type(&mut self, code: u32, body: &Body<'_>, value: Value) -> Result<()> {
        self.instructions.begin(code);
        self.push_type(body.ty(value));
        self.push_value(body, value)
    }

    #[inline]
    pub(super) fn push_targets(&mut self, edges: &[Edge]) {
        edges.iter().for_each(|edge| self.push_block(edge.target));
    }

    /// Starts the record of a terminator or a pad, if `op` is one.
    #[inline]
    fn control(&mut self, body: &Body<'_>, op: Op) -> Result<bool> {
        let kind = body.kind(op);
        let operands = body.operands(op);
        let edges = body.edges(op);
        match (kind, operands) {
            (llvm::BR | llvm::COND_BR, _) => {
                self.instructions.begin(function::BR);
                self.push_targets(edges);
                operands
                    .iter()
                    .try_for_each(|&condition| self.push_value(body, condition))?;
            }
            (llvm::RETURN, _) => self.begin_typed(function::RET, body, operands)?,
            (llvm::RESUME, _) => self.begin_typed(function::RESUME, body, operands)?,
            (llvm::UNREACHABLE, _) => self.instructions.begin(function::UNREACHABLE),
            (llvm::SWITCH, &[value]) => self.switch(body, op, value)?,
            (llvm::INDIRECTBR, &[address]) => {
                self.begin_with_type(function::INDIRECT_BR, body, address)?;
                self.push_targets(edges);
            }
            (llvm::LANDINGPAD, _) => {
                self.instructions.begin(function::LANDING_PAD);
                self.push_type(body.ty(body.result(op)));
                let is_cleanup = flag(body.attrs(op), self.keys.cleanup);
                self.instructions
                    .extend([is_cleanup, operands.len() as u64]);
                for &clause in operands {
                    let is_filter = matches!(self.view(body.ty(clause)), LlvmType::Array { .. });
                    self.instructions.push(is_filter);
                    self.push_typed(body, clause)?;
                }
            }
            (ll::CATCHRET | ll::CLEANUPRET, &[pad]) => {
                self.instructions.begin(match kind {
                    ll::CATCHRET => function::CATCH_RET,
                    _ => function::CLEANUP_RET,
                });
                self.push_value(body, pad)?;
                self.push_targets(edges);
            }
            (ll::CATCHSWITCH, &[parent]) => {
                self.instructions.begin(function::CATCH_SWITCH);
                self.push_value(body, parent)?;
                self.instructions
                    .push(edges.len() as u64 - flag(body.attrs(op), self.keys.unwinds));
                self.push_targets(edges);
            }
            (ll::CATCHPAD | ll::CLEANUPPAD, [parent, arguments @ ..]) => {
                self.instructions.begin(match kind {
                    ll::CATCHPAD => function::CATCH_PAD,
                    _ => function::CLEANUP_PAD,
                });
                self.push_value(body, *parent)?;
                self.instructions.push(arguments.len() as u64);
                arguments
                    .iter()
                    .try_for_each(|&argument| self.push_typed(body, argument))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn switch(&mut self, body: &Body<'_>, op: Op, value: Value) -> Result<()> {
        let ty = body.ty(value);
        let edges = body.edges(op);
        self.begin_with_type(function::SWITCH, body, value)?;
        self.push_block(edges[0].target);
        let cases = find(body.attrs(op), self.keys.case_values).map(|cases| self.cx.attr(cases));
        if let Some((AttrKind::Dense { data, .. }, stride)) = cases.zip(self.cx.dense_stride(ty)) {
            for (case, edge) in data.chunks(stride).zip(&edges[1..]) {
                self.instructions
                    .push(self.constants.number_of_bytes(ty, case));
                self.push_block(edge.target);
            }
        }
        Ok(())
    }
}
