//! One op that is being converted, and the llvm ops that conversions have in common.

use std::ops::{Deref, DerefMut};

use inreg_base::Diagnostic;
use inreg_dialects::llvm::{self, GepIndex, LlvmType};
use inreg_ir::{Attr, Body, Builder, Op, OpKind, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::{Conversion, convert_type};
use crate::{Lowered, cannot_lower};

/// An op, and an emitter just before it.
pub(super) struct Site<'a, 'cx> {
    pub emitter: Builder<'a, 'cx>,
    pub op: Op,
    pub conversion: &'a mut Conversion,
}

impl<'a, 'cx> Deref for Site<'a, 'cx> {
    type Target = Builder<'a, 'cx>;

    fn deref(&self) -> &Self::Target {
        &self.emitter
    }
}

impl DerefMut for Site<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.emitter
    }
}

/// What is known of the result of a `getelementptr`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bounds {
    /// It is inside its allocation.
    Inside,
    /// It may not be, as the start of a masked access.
    Unknown,
}

impl<'a, 'cx> Site<'a, 'cx> {
    pub(super) fn run<T>(
        body: &'a mut Body<'cx>,
        op: Op,
        conversion: &'a mut Conversion,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        work(&mut Self {
            emitter: Builder::before(body, op),
            op,
            conversion,
        })
    }

    pub(super) fn kind(&self) -> OpKind {
        self.body.kind(self.op)
    }

    pub(super) fn attr(&self, name: &str) -> Option<Attr> {
        self.body.attr(self.op, name)
    }

    pub(super) fn error(&self, why: impl std::fmt::Display) -> Diagnostic {
        cannot_lower(self.body, self.op, why)
    }

    /// What a type becomes.
    pub(super) fn converted(&self, ty: Type) -> Lowered<Type> {
        convert_type(self.cx(), ty)
            .map_err(|why| self.error(format_args!("{} {why}", self.cx().show_type(ty))))
    }

    /// The type of the op's first result, as it is.
    pub(super) fn old_type(&self) -> Type {
        self.ty(self.body.result(self.op))
    }

    /// What that becomes.
    pub(super) fn new_type(&self) -> Lowered<Type> {
        self.converted(self.old_type())
    }

    /// The operand at `index`, as it is.
    pub(super) fn old_operand(&self, index: usize) -> Value {
        self.body.operands(self.op)[index]
    }

    /// The operand with this name, converted.
    pub(super) fn operand(&mut self, name: &str) -> Lowered<Value> {
        self.whole(self.body.operand(self.op, name))
    }

    /// The operands in a group, converted.
    pub(super) fn group(&mut self, name: &str) -> Lowered<Values> {
        Values::from_slice(self.body.operand_group(self.op, name))
            .into_iter()
            .map(|value| self.whole(value))
            .collect()
    }

    /// All operands, converted.
    pub(super) fn operands(&mut self) -> Lowered<Values> {
        Values::from_slice(self.body.operands(self.op))
            .into_iter()
            .map(|value| self.whole(value))
            .collect()
    }

    /// Replaces the op by converted values, one for each result.
    pub(super) fn finish(&mut self, values: &[Value]) -> Lowered<Rewrite> {
        let types = self.types(self.body.results(self.op));
        Ok(Rewrite::Replace(
            values
                .iter()
                .zip(types)
                .map(|(&value, ty)| self.unrealized_cast(value, ty))
                .collect(),
        ))
    }

    /// Replaces the op by one of another kind that has the same operands and results.
    pub(super) fn replace_by(&mut self, kind: OpKind, attrs: &[(&str, Attr)]) -> Lowered<Rewrite> {
        let operands = self.operands()?;
        if self.body.results(self.op).is_empty() {
            self.emitter.emit(kind, &operands, &[], attrs);
            return Ok(Rewrite::ERASE);
        }
        let ty = self.new_type()?;
        let result = self.value(kind, &operands, ty, attrs);
        self.finish(&[result])
    }

    pub(super) fn literal(&mut self, ty: Type, value: Attr) -> Value {
        self.value(llvm::MLIR_CONSTANT, &[], ty, &[("value", value)])
    }

    pub(super) fn i64(&mut self, number: i64) -> Value {
        let number = self.cx().int_attr(Type::I64, number);
        self.literal(Type::I64, number)
    }

    pub(super) fn unset(&mut self, ty: Type) -> Value {
        self.value(llvm::MLIR_POISON, &[], ty, &[])
    }

    pub(super) fn pointer_type(&self) -> Type {
        LlvmType::POINTER.intern(self.cx())
    }

    /// The address `index` elements after `base`. A vector of indices gives a vector of addresses.
    pub(super) fn advance(
        &mut self,
        base: Value,
        element: Type,
        index: Value,
        bounds: Bounds,
    ) -> Value {
        const INBOUNDS: i64 = 3;
        if self.body.int_constant_of(index) == Some(0) {
            return base;
        }
        let cx = self.cx();
        let ty = self.cx().with_element(self.ty(index), self.ty(base));
        self.build_value(llvm::GETELEMENTPTR, ty, |op| {
            op.group(&[base, index])
                .attr(
                    "rawConstantIndices",
                    cx.dense_array_attr(Type::I32, [GepIndex::DYNAMIC.into()]),
                )
                .attr("elem_type", cx.type_attr(element))
                .attr(
                    "noWrapFlags",
                    (bounds == Bounds::Inside).then(|| cx.int_attr(Type::I32, INBOUNDS)),
                )
        })
    }

    /// The member of a struct or an array at `position`; with none, the whole.
    pub(super) fn member(&mut self, container: Value, position: &[i64]) -> Value {
        if position.is_empty() {
            return container;
        }
        let cx = self.cx();
        let position = position.iter().copied();
        let ty =
            llvm::member_type(cx, self.ty(container), position.clone()).expect("the member exists");
        self.value(
            llvm::EXTRACTVALUE,
            &[container],
            ty,
            &[("position", cx.dense_array_attr(Type::I64, position))],
        )
    }

    /// `container` with another member at `position`.
    pub(super) fn with_member(
        &mut self,
        container: Value,
        position: &[i64],
        member: Value,
    ) -> Value {
        if position.is_empty() {
            return member;
        }
        let ty = self.ty(container);
        let position = self
            .cx()
            .dense_array_attr(Type::I64, position.iter().copied());
        self.value(
            llvm::INSERTVALUE,
            &[container, member],
            ty,
            &[("position", position)],
        )
    }

    /// A value of type `ty` whose members are `members`.
    pub(super) fn aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        let empty = self.unset(ty);
        members.iter().zip(0..).fold(empty, |whole, (&member, at)| {
            self.with_member(whole, &[at], member)
        })
    }

    /// `llvm.load`, of an address that is aligned as `ty` is.
    pub(super) fn read(&mut self, address: Value, ty: Type) -> Value {
        self.value(llvm::LOAD, &[address], ty, &[])
    }

    /// `llvm.store`, likewise.
    pub(super) fn write(&mut self, value: Value, address: Value) {
        self.emitter.emit(llvm::STORE, &[value, address], &[], &[]);
    }

    /// `llvm.alloca`
    pub(super) fn stack(&mut self, element: Type, count: Value) -> Value {
        let ty = self.pointer_type();
        let element = self.cx().type_attr(element);
        self.value(llvm::ALLOCA, &[count], ty, &[("elem_type", element)])
    }

    /// `llvm.intr.memcpy` or `llvm.intr.memmove`.
    pub(super) fn transfer(&mut self, kind: OpKind, to: Value, from: Value, bytes: Value) {
        self.emitter.emit(
            kind,
            &[to, from, bytes],
            &[],
            &[("isVolatile", Attr::FALSE)],
        );
    }
}
