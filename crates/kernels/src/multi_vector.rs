//! SME2's loads of two or four vector registers at once.
//!
//! MLIR has no op for them, and LLVM selects them only from intrinsics. So a kernel loads vectors
//! that are two or four registers long, which any interpreter can run, and this pass then swaps
//! each such load for the intrinsic:
//!
//! ```text
//! %v = vector.load %m[%i] : memref<?xf32>, vector<[8]xf32>
//! ```
//! becomes `llvm.aarch64.sve.ld1.pn.x2.nxv4f32`, with its two results joined into `%v`. A mask must
//! come from `vector.create_mask`, as the instruction takes a count.

use inreg_base::Diagnostic;
use inreg_dialects::llvm::{self, GepIndex, LlvmType};
use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::vector::{self, Vector};
use inreg_ir::{AttrKind, Body, Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, functions, rewrite};

use crate::lanes::{lanes_of, scalable};

/// Replaces the loads that SME2 does in one instruction. Their functions must then run in streaming
/// mode.
pub fn form_multi_vector_loads(body: &mut Body<'_>) -> Result<(), Diagnostic> {
    for function in functions(body) {
        rewrite(body, function, |e, op| {
            Ok(Rewrite::from(Load::of(e.body, op).map(|load| load.emit(e))))
        })?;
    }
    Ok(())
}

struct Load {
    memref: Value,
    index: Value,
    /// How many elements are loaded, unless all are.
    count: Option<Value>,
    element: Type,
    /// The lanes of one register for each 128 bits.
    least: i64,
    registers: i64,
}

impl Load {
    fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let cx = body.cx();
        let (memref, index, count) = match (body.kind(op), body.operands(op)) {
            (vector::LOAD, &[memref, index]) => (memref, index, None),
            (vector::MASKEDLOAD, &[memref, index, mask, other]) if is_zero(body, other) => {
                let mask = body
                    .defining_op(mask)
                    .filter(|&mask| body.kind(mask) == vector::CREATE_MASK)?;
                (memref, index, Some(body.operands(mask)[0]))
            }
            _ => return None,
        };
        let Vector {
            shape: &[lanes],
            scalable: 1,
            element,
        } = Vector::of(cx, body.ty(body.result(op)))?
        else {
            return None;
        };
        let ty = MemRef::of(cx, body.ty(memref))?;
        let least = lanes_of(cx, element).filter(|_| element != Type::INDEX)?;
        let is_plain =
            ty.element == element && ty.space.is_none() && ty.strides(cx)?.strides[..] == [1];
        let registers = [2, 4]
            .into_iter()
            .find(|registers| lanes == registers * least && is_plain)?;
        Some(Self {
            memref,
            index,
            count,
            element,
            least,
            registers,
        })
    }

    fn emit(&self, e: &mut Builder<'_, '_>) -> Value {
        let cx = e.cx();
        let part = scalable(e.cx(), self.least, self.element);
        let fields = &[part; 4][..self.registers as usize];
        let operands = [self.counter(e), self.address(e)];
        let name = format!(
            "ld1.pn.x{}.nxv{}{}",
            self.registers,
            self.least,
            cx.show_type(self.element)
        );
        let parts = call(
            e,
            &name,
            &operands,
            LlvmType::Struct {
                name: None,
                packed: false,
                fields,
            }
            .intern(cx),
        );
        let ty = scalable(cx, self.registers * self.least, self.element);
        (0..self.registers).fold(e.poison(ty), |whole, register| {
            let position = cx.dense_array_attr(Type::I64, [register]);
            let part = e.value(
                llvm::EXTRACTVALUE,
                &[parts],
                part,
                &[("position", position)],
            );
            let lane = cx.int_attr(Type::I64, register * self.least);
            e.value(
                vector::SCALABLE_INSERT,
                &[part, whole],
                ty,
                &[("pos", lane)],
            )
        })
    }

    /// The predicate, in the form of a counter.
    fn counter(&self, e: &mut Builder<'_, '_>) -> Value {
        let cx = e.cx();
        let bits = 128 / self.least;
        let ints = cx.dense_array_attr(Type::I32, []);
        let ty = LlvmType::Target {
            name: cx.name("aarch64.svcount"),
            types: &[],
            ints,
        }
        .intern(cx);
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

    fn address(&self, e: &mut Builder<'_, '_>) -> Value {
        let cx = e.cx();
        let pointer = LlvmType::POINTER.intern(e.cx());
        let types = [
            e.memref_type(&[], self.element),
            Type::INDEX,
            Type::INDEX,
            Type::INDEX,
        ];
        let metadata = e.emit(
            memref::EXTRACT_STRIDED_METADATA,
            &[self.memref],
            &types,
            &[],
        );
        let aligned = e.value(
            memref::EXTRACT_ALIGNED_POINTER_AS_INDEX,
            &[self.memref],
            Type::INDEX,
            &[],
        );
        let aligned = e.resize(aligned, Type::I64);
        let indices = cx.dense_array_attr(Type::I32, [GepIndex::DYNAMIC.into()]);
        let attrs = [
            ("rawConstantIndices", indices),
            ("elem_type", cx.type_attr(self.element)),
        ];
        let steps = [e.body.results(metadata)[1], self.index];
        steps.into_iter().fold(
            e.value(llvm::INTTOPTR, &[aligned], pointer, &[]),
            |address, step| {
                let step = e.resize(step, Type::I64);
                e.value(llvm::GETELEMENTPTR, &[address, step], pointer, &attrs)
            },
        )
    }
}

fn is_zero(body: &Body<'_>, value: Value) -> bool {
    let bytes = body.constant_of(value).map(|attr| body.cx().attr(attr));
    matches!(bytes, Some(AttrKind::Dense { data, .. }) if data.iter().all(|&byte| byte == 0))
}

fn call(e: &mut Builder<'_, '_>, name: &str, operands: &[Value], ty: Type) -> Value {
    let name = e.cx().name(format!("llvm.aarch64.sve.{name}")).attr();
    e.value(llvm::CALL_INTRINSIC, operands, ty, &[("intrin", name)])
}
