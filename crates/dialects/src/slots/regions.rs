//! How values go through structured control flow.

use inreg_ir::Context;
use inreg_slots::{Channel, Interfaces, Regions};

use crate::{affine, memref, scf};

pub(super) fn register(cx: &mut Context) {
    let choices = [scf::IF, scf::INDEX_SWITCH, scf::EXECUTE_REGION, affine::IF, memref::ALLOCA_SCOPE];
    Interfaces::add_region_flow(cx, &choices, vec![Channel::CHOICE]);

    // The initial values follow the bounds, and in `scf.for` the step.
    Interfaces::add_region_flow(cx, &[scf::FOR], vec![Channel::of_loop(3)]);
    Interfaces::add_region_flow(cx, &[affine::FOR], vec![Channel::of_loop(2)]);

    let (before, after) = (Regions::One(0), Regions::One(1));
    let into_before = Channel { from_operands: Some(0), from_regions: after, to_regions: before, to_results: false };
    let out_of_before = Channel { from_operands: None, from_regions: before, to_regions: after, to_results: true };
    Interfaces::add_region_flow(cx, &[scf::WHILE], vec![into_before, out_of_before]);

    Interfaces::add_region_flow(cx, &[scf::PARALLEL, scf::REDUCE, scf::FORALL, affine::PARALLEL], Vec::new());
}
