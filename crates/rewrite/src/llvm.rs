//! Emitting ops of the llvm dialect.

use inreg_dialects::llvm::{self, GepIndex, LlvmType, NoWrap};
use inreg_ir::{Attr, Builder, Type, Value};

use crate::helpers::*;

/// What is known of the result of a `getelementptr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds {
    /// It is inside its allocation.
    Inside,
    /// It may not be, as the start of a masked access.
    Unknown,
}

/// Methods of a [`Builder`] for the ops of the llvm dialect.
#[easy_ext::ext(LlvmOps)]
pub impl Builder<'_, '_> {
    /// `!llvm.ptr`
    fn pointer_type(&self) -> Type {
        LlvmType::POINTER.intern(self.cx())
    }

    /// `llvm.mlir.constant`
    fn llvm_constant(&mut self, ty: Type, value: Attr) -> Value {
        llvm::MlirConstantOp::build(self, value).value(ty)
    }

    /// An integer as an `llvm.mlir.constant`.
    fn llvm_int(&mut self, ty: Type, number: i64) -> Value {
        let number = self.cx().int_attr(ty, number);
        self.llvm_constant(ty, number)
    }

    /// The same, of type `i64`.
    fn i64(&mut self, number: i64) -> Value {
        self.llvm_int(Type::I64, number)
    }

    /// `llvm.mlir.zero`
    fn llvm_zero(&mut self, ty: Type) -> Value {
        llvm::MlirZeroOp::build(self).value(ty)
    }

    /// `llvm.mlir.poison`
    fn llvm_poison(&mut self, ty: Type) -> Value {
        llvm::MlirPoisonOp::build(self).value(ty)
    }

    /// The address `index` elements after `base`. A vector of indices gives a vector of addresses.
    fn advance(&mut self, base: Value, element: Type, index: Value, bounds: Bounds) -> Value {
        if self.body.int_constant_of(index) == Some(0) {
            return base;
        }
        let ty = self.cx().with_element(self.ty(index), self.ty(base));
        let flags = match bounds {
            Bounds::Inside => NoWrap::INBOUNDS,
            Bounds::Unknown => NoWrap::empty(),
        };
        llvm::GetelementptrOp::build(self, base, &[GepIndex::DYNAMIC.into()], element)
            .dynamic_indices(&[index])
            .no_wrap_flags(flags)
            .value(ty)
    }

    /// The member of a struct or an array at `position`; with none, the whole.
    fn member(&mut self, container: Value, position: &[i64]) -> Value {
        if position.is_empty() {
            return container;
        }
        let ty = llvm::member_type(self.cx(), self.ty(container), position.iter().copied());
        llvm::ExtractvalueOp::build(self, container, position).value(ty.expect("the member exists"))
    }

    /// `container` with another member at `position`.
    fn with_member(&mut self, container: Value, position: &[i64], member: Value) -> Value {
        if position.is_empty() {
            return member;
        }
        let ty = self.ty(container);
        llvm::InsertvalueOp::build(self, container, member, position).value(ty)
    }

    /// A struct or an array of type `ty` that has these members.
    fn aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        let empty = self.llvm_poison(ty);
        let numbered = members.iter().zip(0..);
        numbered.fold(empty, |whole, (&member, at)| {
            self.with_member(whole, &[at], member)
        })
    }

    /// `llvm.extractelement`
    fn extract_element(&mut self, vector: Value, lane: Value) -> Value {
        let ty = self.cx().element_or_self(self.ty(vector));
        llvm::ExtractelementOp::build(self, vector, lane).value(ty)
    }

    /// `llvm.insertelement`
    fn insert_element(&mut self, vector: Value, lane: Value, element: Value) -> Value {
        let ty = self.ty(vector);
        llvm::InsertelementOp::build(self, vector, element, lane).value(ty)
    }

    /// `llvm.load`, from an address that is aligned as `ty` is.
    fn read(&mut self, address: Value, ty: Type) -> Value {
        llvm::LoadOp::build(self, address).value(ty)
    }

    /// `llvm.store`, likewise.
    fn write(&mut self, value: Value, address: Value) {
        llvm::StoreOp::build(self, value, address).build(&[]);
    }

    /// `llvm.alloca`
    fn stack(&mut self, element: Type, count: Value) -> Value {
        let ty = self.pointer_type();
        llvm::AllocaOp::build(self, count, element).value(ty)
    }
}
