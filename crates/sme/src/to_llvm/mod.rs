//! `--convert-arm-sme-to-llvm`: allocates the tiles, and turns the ops on them into intrinsics.
//!
//! It needs a function whose oversized vectors are used only a slice, a row or an element at a
//! time, outside any region. Afterwards no value is a tile, but for stand-ins that ops of unknown
//! dialects use.

mod address;
mod buffers;
mod intrinsics;
mod moves;
mod ops;

use inreg_base::{Diagnostic, IdVec};
use inreg_dialects::arm_sme;
use inreg_ir::{Body, Builder, Op, Symbols, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, drop_unused, error_at, functions, rewrite};
use rustc_hash::FxHashMap;

pub(crate) use self::buffers::{Buffers, keep_in_buffers};
use crate::Lowered;
use crate::allocate::{Allocation, Slot, Tiles, drop_arguments, spill_warning};
use crate::types::is_za_intrinsic;

/// Lowers the arm_sme dialect to its intrinsics. A function that spills gets a warning.
pub fn convert_arm_sme_to_llvm(body: &mut Body<'_>, warnings: &mut Vec<Diagnostic>) -> Lowered {
    let symbols = Symbols::of(body)?;
    for function in functions(body) {
        keep_in_buffers(body, function, Buffers::AllButTiles)?;
        if let Some((tiles, allocation)) = Tiles::allocate(body, function, &symbols)? {
            warnings.extend(spill_warning(body, &allocation));
            refuse_intrinsics(body, function)?;
            Lowering::new(body, function, &allocation).run(body)?;
            drop_arguments(body, function, &tiles);
            body.refresh_inside(function);
            drop_unused(body, function);
        }
        rewrite(body, function, |e, op| match e.body.kind(op) {
            arm_sme::STREAMING_VL => {
                let doubles = intrinsics::count_doubles(e);
                let count = e.mul(
                    doubles,
                    i64::from(8 / arm_sme::streaming_vl_bytes(e.body, op)),
                );
                Ok(e.resize(count, Type::INDEX).into())
            }
            _ => Ok(Rewrite::Keep),
        })?;
    }
    Ok(())
}

/// An intrinsic names its tile by number, so the allocator cannot keep values out of its way.
fn refuse_intrinsics(body: &Body<'_>, function: Op) -> Lowered {
    let message = "this intrinsic picks its own part of ZA, which the function's tile values may \
                   also be given; use only one of the two in a function";
    let intrinsic = body.walk(function).find(|&op| is_za_intrinsic(body, op));
    intrinsic.map_or(Ok(()), |op| Err(error_at(body, op, message)))
}

/// The lowering of one function.
struct Lowering<'a> {
    allocation: &'a Allocation,
    /// Where each slot starts. It holds the rows of a tile one after another.
    slots: IdVec<Slot, Value>,
    /// The address of the first element of each memref that has been needed.
    origins: FxHashMap<Value, Value>,
}

impl<'a> Lowering<'a> {
    fn new(body: &mut Body<'_>, function: Op, allocation: &'a Allocation) -> Self {
        let start = body.start_of(body.entry_of(function, 0).expect("the function has a body"));
        let mut e = Builder::before(body, function);
        let mut slots = IdVec::default();
        for &ty in allocation.plan.slots.values() {
            slots.push(address::allocate_slot(&mut e.at(start), ty));
        }
        Self {
            allocation,
            slots,
            origins: FxHashMap::default(),
        }
    }

    fn run(mut self, body: &mut Body<'_>) -> Lowered {
        for (branch, moves) in self.allocation.edge_moves(body) {
            self.emit_moves(&mut Builder::before(body, branch), moves);
        }
        for (step, planned) in self.allocation.steps() {
            let e = &mut Builder::before(body, step.op);
            self.emit_moves(e, &planned.moves);
            self.lower_op(e, step.op, planned)?;
        }
        Ok(())
    }
}
