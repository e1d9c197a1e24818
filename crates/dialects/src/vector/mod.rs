//! The vector dialect: vectors of any rank, whose dimensions may be multiples of `vscale`.

mod access;
mod parts;
mod rules;
mod shape;
mod syntax;
mod transfer_syntax;
mod type_cast;
mod upgrade;

use inreg_ir::Context;
use inreg_mlir::Syntax;

pub use self::access::MemoryAccess;
pub use self::parts::{Contraction, Masking, Transfer, is_masked, part_and_whole, position};
pub(crate) use self::shape::resized;
pub use self::shape::{Dim, Vector, vector_type};
pub use self::type_cast::{changes_layout, scalars_behind};

declarations!("vector");

pub(crate) fn register(cx: &mut Context) {
    rules::register(cx);
    let derivations = &mut cx.hooks_mut().type_derivations;
    derivations.insert("vector.twice_as_long", shape::twice_as_long);
    derivations.insert("vector.half_as_long", shape::half_as_long);
    let table = Syntax::of(cx);
    syntax::register(table);
    transfer_syntax::register(table);
    upgrade::register(table);
}
