//! SME2's loads and stores of two or four vector registers at once.
//!
//! MLIR has no op for them, and LLVM selects them only from intrinsics. So a kernel loads vectors
//! that are two or four registers long, which any interpreter can run, and this pass then swaps
//! each such load for the intrinsic:
//!
//! ```text
//! %v = vector.load %m[%i] : memref<?xf32>, vector<[8]xf32>
//! ```
//! becomes `llvm.aarch64.sve.ld1.pn.x2.nxv4f32`, with its two results joined into `%v`. A store
//! becomes `st1.pn` likewise. A mask must come from `vector.create_mask`, as the instruction takes a count.

use inreg_base::Diagnostic;
use inreg_dialects::llvm::{self, GepIndex, LlvmType};
use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::vector::{self, Vector};
use inreg_ir::{AttrKind, Body, Builder, Context, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values, functions, rewrite};

use crate::Machine;
use crate::lanes::{Length, cut};
use crate::machine::fits_tile;

/// Replaces the loads and stores that SME2 does in one instruction. Their functions must then run in streaming
/// mode.
pub fn form_multi_vector_loads(body: &mut Body<'_>) -> Result<(), Diagnostic> {
    for function in functions(body) {
        rewrite(body, function, |e, op| {
            Ok(Rewrite::from(Access::of(e.body, op).map(|it| it.emit(e))))
        })?;
    }
    Ok(())
}

struct Access {
    /// The vector, if this is a store.
    stored: Option<Value>,
    memref: Value,
    index: Value,
    /// How many elements are moved, unless all are.
    count: Option<Value>,
    element: Type,
    /// The lanes of one register.
    length: Length,
    registers: i64,
}

impl Access {
    fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let cx = body.cx();
        let (memref, indices, mask, stored) = if let Some(load) = vector::LoadOp::of(body, op) {
            (load.base(), load.indices(), None, None)
        } else if let Some(store) = vector::StoreOp::of(body, op) {
            (
                store.base(),
                store.indices(),
                None,
                Some(store.value_to_store()),
            )
        } else if let Some(store) = vector::MaskedstoreOp::of(body, op) {
            (
                store.base(),
                store.indices(),
                Some(store.mask()),
                Some(store.value_to_store()),
            )
        } else {
            let load = vector::MaskedloadOp::of(body, op)
                .filter(|load| is_zero(body, load.pass_thru()))?;
            (load.base(), load.indices(), Some(load.mask()), None)
        };
        let count = match mask {
            Some(mask) => {
                Some(vector::CreateMaskOp::of(body, body.defining_op(mask)?)?.operands()[0])
            }
            None => None,
        };
        let moved = stored.unwrap_or_else(|| body.result(op));
        let (
            &[index],
            Vector {
                shape: &[lanes],
                scalable: 1,
                element,
            },
        ) = (indices, Vector::of(cx, body.ty(moved))?)
        else {
            return None;
        };
        let ty = MemRef::of(cx, body.ty(memref))?;
        let length = Machine::SME2
            .length_of(cx, element)
            .filter(|_| fits_tile(cx, element))?;
        let is_plain =
            ty.element == element && ty.space.is_none() && ty.strides(cx)?.strides[..] == [1];
        let registers = [2, 4]
            .into_iter()
            .find(|registers| lanes == registers * length.least && is_plain)?;
        Some(Self {
            stored,
            memref,
            index,
            count,
            element,
            length,
            registers,
        })
    }

    fn emit(&self, e: &mut Builder<'_, '_>) -> Values {
        let cx = e.cx();
        let part = self.length.ty(cx, self.element);
        let operands = [self.counter(e), address_of(e, self.memref, self.index)];
        let suffix = format!("pn.x{}.{}", self.registers, mangle(cx, part));
        if let Some(stored) = self.stored {
            let parts = cut(e, stored, self.length);
            llvm::CallIntrinsicOp::build(e, cx.name(format!("llvm.aarch64.sve.st1.{suffix}")))
                .args(&[&parts[..], &operands].concat())
                .build(&[]);
            return Values::new();
        }
        let parts = LlvmType::Struct {
            name: None,
            packed: false,
            fields: &[part; 4][..self.registers as usize],
        };
        let parts = call(e, &format!("ld1.{suffix}"), &operands, parts.intern(cx));
        Values::from_slice(&[join(e, parts, part, self.registers)])
    }

    /// The predicate, in the form of a counter.
    fn counter(&self, e: &mut Builder<'_, '_>) -> Value {
        let cx = e.cx();
        let bits = 128 / self.length.least;
        let ty = LlvmType::Target {
            name: cx.name("aarch64.svcount"),
            types: &[],
            ints: cx.dense_array_attr(Type::I32, []),
        };
        let ty = ty.intern(cx);
        let Some(count) = self.count else {
            return call(e, &format!("ptrue.c{bits}"), &[], ty);
        };
        let operands = [
            e.int(Type::I64, 0),
            e.resize(count, Type::I64),
            e.int(Type::I32, self.registers),
        ];
        call(e, &format!("whilelt.c{bits}"), &operands, ty)
    }
}

/// The address of an element of a contiguous 1-D memref.
pub(crate) fn address_of(e: &mut Builder<'_, '_>, view: Value, index: Value) -> Value {
    let element = e.cx().element_or_self(e.ty(view));
    let pointer = LlvmType::POINTER.intern(e.cx());
    let types = [
        e.memref_type(&[], element),
        Type::INDEX,
        Type::INDEX,
        Type::INDEX,
    ];
    let metadata = memref::ExtractStridedMetadataOp::build(e, view).build(&types);
    let offset = memref::ExtractStridedMetadataOp::new(e.body, metadata).offset();
    let aligned = memref::ExtractAlignedPointerAsIndexOp::build(e, view).value(Type::INDEX);
    let aligned = e.resize(aligned, Type::I64);
    let base = llvm::InttoptrOp::build(e, aligned).value(pointer);
    [offset, index].into_iter().fold(base, |address, step| {
        let step = e.resize(step, Type::I64);
        llvm::GetelementptrOp::build(e, address, &[GepIndex::DYNAMIC.into()], element)
            .dynamic_indices(&[step])
            .value(pointer)
    })
}

/// One long vector with the `count` registers of a struct, each of type `register`.
pub(crate) fn join(e: &mut Builder<'_, '_>, parts: Value, register: Type, count: i64) -> Value {
    let cx = e.cx();
    let Vector { shape, element, .. } = Vector::of(cx, register).expect("it is a vector");
    let ty = Length::scalable(shape[0] * count).ty(cx, element);
    (0..count).fold(e.poison(ty), |whole, index| {
        let part = llvm::ExtractvalueOp::build(e, parts, &[index]).value(register);
        vector::ScalableInsertOp::build(e, part, whole, (index * shape[0]) as u64).value(ty)
    })
}

/// A scalable vector's type as the name of an intrinsic has it, such as `nxv4f32`.
pub(crate) fn mangle(cx: &Context, register: Type) -> String {
    let Vector { shape, element, .. } = Vector::of(cx, register).expect("it is a vector");
    format!("nxv{}{}", shape[0], cx.show_type(element))
}

pub(crate) fn is_zero(body: &Body<'_>, value: Value) -> bool {
    let bytes = body.constant_of(value).map(|attr| body.cx().attr(attr));
    matches!(bytes, Some(AttrKind::Dense { data, .. }) if data.iter().all(|&byte| byte == 0))
}

fn call(e: &mut Builder<'_, '_>, name: &str, operands: &[Value], ty: Type) -> Value {
    let name = e.cx().name(format!("llvm.aarch64.sve.{name}"));
    llvm::CallIntrinsicOp::build(e, name)
        .args(operands)
        .value(ty)
}
