//! Unroll-and-jam: runs several trips of a loop at once, with their inner loops fused.
//!
//! ```text
//! affine.for %i = 0 to 8 {          affine.for %i = 0 to 8 step 2 {
//!   P(%i)                             P(%i)
//!   affine.for %k = 0 to %i {         P(%i + 1)
//!     S(%i, %k)                =>     affine.for %k = 0 to %i { S(%i, %k)  S(%i + 1, %k) }
//!   }                                 Q(%i)
//!   Q(%i)                             affine.for %k = %i to %i + 1 { S(%i + 1, %k) }
//! }                                   Q(%i + 1)
//!                                   }
//! ```
//!
//! The trips that run together are a tile, and each is a copy of the body. The fused loops cut a
//! body into segments, and within a segment the copies keep their order. An inner loop whose bounds
//! differ between the copies is fused over the range that they all have. What a copy has before
//! that range (its head) and after it (its tail) joins the neighbouring segment. Since a tail comes
//! after the last statements of the earlier copies, even a triangular solve can be jammed.
//!
//! `shape` finds what can be fused, `legality` checks the dependences, and `apply` writes the code.

mod apply;
mod legality;
mod shape;

use inreg_ir::Body;

pub(super) use self::apply::apply;
pub(super) use self::shape::Shape;
use super::report::{Blocked, Transformation};
use crate::Cause;
use crate::model::scopes::Scope;
use crate::prove::Prover;

/// The most ops that the copies of one loop's body may have together.
const MOST_OPS: usize = 1 << 14;

/// A legal unroll-and-jam.
pub(super) struct Jam {
    shape: Shape,
    factor: u32,
}

pub(super) fn plan(
    body: &Body<'_>,
    prover: &mut Prover<'_>,
    scope: Scope,
    factor: u32,
) -> Result<Jam, Blocked> {
    let op = prover.model.scopes[scope].op;
    prover.refill();
    let jam = Jam {
        shape: Shape::of(body, prover, scope),
        factor,
    };
    let verdict = if body.walk(op).count().saturating_mul(factor as usize) > MOST_OPS {
        Err(Blocked::by(Cause::TooLarge, op))
    } else {
        legality::check(body, prover, &jam)
    };
    verdict
        .map(|()| jam)
        .map_err(|blocked| blocked.of(Transformation::UnrollJam(factor), op))
}
