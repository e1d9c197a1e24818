//! SME2's multiply-adds into groups of four vectors of ZA, for an output of one row. An outer
//! product would use only one row of its tile.
//!
//! Here a vector of the plan is four registers long. MLIR has no ops for this, so these are calls
//! of LLVM's intrinsics:
//!
//! ```text
//! write.vg1x4(group, %sums)
//! for each step: fmla.single.vg1x4(group, %columns, %scalar)
//! %sums = read.vg1x4(group)
//! ```

use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;

use crate::lanes::{Length, cut};
use crate::multi_vector::join;

/// The registers of a group.
pub(super) const GROUP: i64 = 4;

pub(super) fn write(e: &mut Builder<'_, '_>, group: usize, sums: Value) {
    let registers = registers_of(e, sums);
    call(e, "write", group, e.ty(registers[0]), &registers, &[]);
}

/// Adds `columns * row` to a group. All lanes of `row` are equal.
pub(super) fn multiply_add(e: &mut Builder<'_, '_>, group: usize, row: Value, columns: Value) {
    let mut registers = registers_of(e, columns);
    registers.push(registers_of(e, row)[0]);
    call(e, "fmla.single", group, e.ty(registers[0]), &registers, &[]);
}

/// The contents of a group, as a vector like `sums`.
pub(super) fn read(e: &mut Builder<'_, '_>, group: usize, sums: Value) -> Value {
    let cx = e.cx();
    let register = register_length(e, sums).ty(cx, cx.element_or_self(e.ty(sums)));
    let all = LlvmType::Struct {
        name: None,
        packed: false,
        fields: &[register; GROUP as usize],
    };
    let op = call(e, "read", group, register, &[], &[all.intern(cx)]);
    join(e, e.body.result(op), register, GROUP)
}

fn register_length(e: &Builder<'_, '_>, vector: Value) -> Length {
    Length::scalable(Length::of(e, vector).least / GROUP)
}

fn registers_of(e: &mut Builder<'_, '_>, vector: Value) -> Vec<Value> {
    cut(e, vector, register_length(e, vector)).to_vec()
}

fn call(
    e: &mut Builder<'_, '_>,
    name: &str,
    group: usize,
    register: Type,
    operands: &[Value],
    results: &[Type],
) -> Op {
    let cx = e.cx();
    let suffix = if cx.element_or_self(register) == Type::F32 {
        "nxv4f32"
    } else {
        "nxv2f64"
    };
    let name = cx.name(format!("llvm.aarch64.sme.{name}.vg1x4.{suffix}"));
    let group = e.int(Type::I32, group as i64);
    llvm::CallIntrinsicOp::build(e, name)
        .args(&[&[group], operands].concat())
        .build(results)
}
