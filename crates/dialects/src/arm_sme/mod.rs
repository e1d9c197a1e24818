//! The arm_sme dialect: the tiles of Arm's Scalable Matrix Extension as values, and LLVM's
//! intrinsics on them.

mod parts;
mod rules;
mod upgrade;

use inreg_ir::Context;
use inreg_mlir::Syntax;

pub use self::parts::{
    Product, SliceAccess, TILE_ID, Tile, makes_allocated_tile, slice_index, streaming_vl_bytes,
};

declarations!("arm_sme");

pub(crate) fn register(cx: &mut Context) {
    rules::register(cx);
    upgrade::register(Syntax::of(cx));
}
