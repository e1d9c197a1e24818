//! How values go through structured control flow, which the `role` clauses of these ops say.

use inreg_dialects::{affine, linalg, memref, scf, tensor};
use inreg_ir::Context;
use inreg_slots::Interfaces;

/// They are listed so that no other declaration is compiled at start-up.
pub(super) fn register(cx: &mut Context) {
    Interfaces::add_region_roles(
        cx,
        &[
            scf::IF,
            scf::INDEX_SWITCH,
            scf::EXECUTE_REGION,
            affine::IF,
            memref::ALLOCA_SCOPE,
        ],
    );
    Interfaces::add_region_roles(cx, &[scf::FOR, scf::WHILE, affine::FOR]);
    Interfaces::add_region_roles(
        cx,
        &[scf::PARALLEL, scf::REDUCE, scf::FORALL, affine::PARALLEL],
    );
    Interfaces::add_region_roles(
        cx,
        &[
            linalg::GENERIC,
            linalg::MAP,
            linalg::REDUCE,
            tensor::GENERATE,
            tensor::PAD,
        ],
    );
}
