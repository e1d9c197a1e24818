//! Lowers vector code to Arm's Scalable Matrix Extension, one step at a time.
//!
//! | Step | Does |
//! |---|---|
//! | [`isolate_length_changes`] | Code between changes of the vector length moves into functions of its own |
//! | [`split_into_tiles`] | A vector of several tiles becomes one value for each |
//! | [`expand`] | Ops on tiles, and on other vectors that LLVM lacks, become arm_sme ops and loops over slices |
//! | [`fuse_outer_products`] | Chains of products of narrow elements become widening ones |
//! | [`pass_in_memory`] | Functions take and give such vectors through buffers |
//! | [`convert_arm_sme_to_llvm`] | Tiles get their places in ZA, and their ops become intrinsics |
//! | [`form_multi_vector_ops`] | With SME2, one instruction takes four slices out of a tile, or works on them |
//! | [`legalize_streaming`] | Each function gets its mode, and loses the ops that the mode forbids |
//!
//! [`expand_for_sve`] and [`keep_in_buffers_for_sve`] lower the same vectors for a processor
//! without ZA.
//!
//! Each step takes a verified body that holds a whole module, and leaves it valid.

#![forbid(unsafe_code)]

mod allocate;
mod convention;
mod emit;
mod expand;
mod fuse;
mod memrefs;
mod multi_vector;
mod signatures;
mod split;
mod streaming;
mod sve;
mod to_llvm;
mod types;
mod za;

use inreg_ir::{Body, Op};
use inreg_rewrite::cannot_lower;

pub use inreg_lower::Lowered;
pub use inreg_rewrite::Target;

pub use self::allocate::{Chart, ChartLine, LiveRange, allocate_tiles, chart_tiles};
pub use self::expand::{Stage, expand};
pub use self::fuse::fuse_outer_products;
pub use self::multi_vector::form_multi_vector_ops;
pub use self::signatures::pass_in_memory;
pub use self::split::split_into_tiles;
pub use self::streaming::{
    Mode, Selection, ZaUse, add_target_features, demand_on_caller, enable_streaming,
    isolate_length_changes, legalize_streaming,
};
pub use self::sve::{expand_for_sve, keep_in_buffers_for_sve, legalize_for_sve};
pub use self::to_llvm::convert_arm_sme_to_llvm;

/// Whether an op on an oversized vector is inside a region, where it cannot be given a place.
pub fn needs_branches(body: &Body<'_>) -> bool {
    let is_nested = |op| {
        body.parent(op)
            .is_some_and(|parent| !body.has(parent, inreg_ir::Traits::FUNCTION))
    };
    body.walk_all()
        .any(|op| is_nested(op) && types::touches(body, op, types::is_oversized))
}

/// Whether an op is one of the intrinsics of arm_sme, which is what LLVM IR has of that dialect.
pub fn is_intrinsic(body: &Body<'_>, op: Op) -> bool {
    body.kind(op) == inreg_dialects::arm_sme::INTR_CNTSD || types::is_za_intrinsic(body, op)
}
