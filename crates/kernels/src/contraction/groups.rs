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
//!
//! Narrow inputs go by dot products, whose scalar is a word of two or four elements.

use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::{arm_sme, vector};
use inreg_ir::{Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;

use super::engine::Engine;
use crate::lanes::{Length, cut};
use crate::multi_vector::{address_of, join, mangle};

/// The registers of a group.
pub(super) const GROUP: i64 = 4;

/// The multiply-add that stands in for an outer product.
#[derive(Clone, Copy, Debug)]
pub(super) struct MultiplyAdd {
    intrinsic: &'static str,
    /// How many products it adds to each lane.
    pub(super) ways: i64,
}

impl MultiplyAdd {
    /// For an engine of tiles, whose rows have elements of the type `element`.
    pub(super) fn like(engine: Engine, element: Type) -> Option<Self> {
        let Engine::Tiles {
            add,
            ways,
            zero_point: None,
        } = engine
        else {
            return None;
        };
        // The columns are the first operand here, and the second of an outer product.
        let intrinsic = match (add.kind, element) {
            (arm_sme::OUTERPRODUCT, _) => "fmla.single",
            (arm_sme::FMOPA_2WAY, Type::F16) => "fdot.single.za32",
            (arm_sme::SMOPA_4WAY, Type::I8) => "sdot.single.za32",
            (arm_sme::UMOPA_4WAY, Type::I8) => "udot.single.za32",
            (arm_sme::SUMOPA_4WAY, Type::I8) => "usdot.single.za32",
            (arm_sme::USMOPA_4WAY, Type::I8) => "sudot.single.za32",
            _ => return None,
        };
        Some(Self { intrinsic, ways })
    }

    /// Adds `columns * row` to a group. All words of `row` are equal.
    pub(super) fn emit(self, e: &mut Builder<'_, '_>, group: usize, row: Value, columns: Value) {
        let mut registers = registers_of(e, columns);
        registers.push(registers_of(e, row)[0]);
        call(
            e,
            self.intrinsic,
            group,
            e.ty(registers[0]),
            &registers,
            &[],
        );
    }
}

/// A vector of `words` words, each with the `ways` elements at `index`.
pub(super) fn broadcast_word(
    e: &mut Builder<'_, '_>,
    (view, index): (Value, Value),
    ways: i64,
    words: Length,
) -> Value {
    let cx = e.cx();
    // llc takes a short vector apart lane by lane, so the word is loaded as a number.
    let address = address_of(e, view, index);
    let word = llvm::LoadOp::build(e, address)
        .alignment(1)
        .value(Type::I32);
    let repeated = words.broadcast(e, word);
    let ty = words.times(ways).ty(cx, cx.element_or_self(e.ty(view)));
    vector::BitcastOp::build(e, repeated).value(ty)
}

pub(super) fn write(e: &mut Builder<'_, '_>, group: usize, sums: Value) {
    let registers = registers_of(e, sums);
    call(e, "write", group, e.ty(registers[0]), &registers, &[]);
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
    let suffix = mangle(cx, register);
    let name = cx.name(format!("llvm.aarch64.sme.{name}.vg1x4.{suffix}"));
    let group = e.int(Type::I32, group as i64);
    llvm::CallIntrinsicOp::build(e, name)
        .args(&[&[group], operands].concat())
        .build(results)
}
