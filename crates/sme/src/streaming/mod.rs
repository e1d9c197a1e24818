//! Streaming mode, in which vectors have SME's length, and the attributes that say who owns ZA.

mod addresses;
mod attrs;
mod illegal;
mod lengths;
mod modes;
mod quirks;
mod unwinding;

use inreg_dialects::{arm_sme, func, vector};
use inreg_ir::{Body, Op};

use self::attrs::Ignore;
pub use self::attrs::{Mode, ZaUse, add_target_features, demand_on_caller};
pub(crate) use self::attrs::{Property, has_za, is_streaming, shares_za};
pub(crate) use self::illegal::insert_in_narrow_predicate;
pub use self::lengths::isolate_length_changes;
pub use self::modes::legalize_streaming;
use crate::types::{is_scalable, is_tile, touches};

/// Which functions [`enable_streaming`] marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// All of them.
    All,
    /// Those that have an op on a tile.
    WithTiles,
    /// Those that have scalable vectors, and no gather or scatter.
    Scalable,
}

/// `--enable-arm-streaming`: gives functions the attribute for a mode, and one for ZA, unless they
/// have such a one.
pub fn enable_streaming(body: &mut Body<'_>, selection: Selection, mode: Mode, za: Option<ZaUse>) {
    let cx = body.cx();
    for function in body
        .items()
        .into_iter()
        .filter(|&op| body.kind(op) == func::FUNC)
        .collect::<Vec<_>>()
    {
        let has = |test: &dyn Fn(Op) -> bool| body.walk(function).any(test);
        let is_selected = match selection {
            Selection::All => true,
            Selection::WithTiles => {
                has(&|op| arm_sme::declares(body.kind(op)) && touches(body, op, is_tile))
            }
            Selection::Scalable => {
                has(&|op| touches(body, op, is_scalable))
                    && !has(&|op| matches!(body.kind(op), vector::GATHER | vector::SCATTER))
            }
        };
        if !is_selected || Ignore.is_on(body, function) {
            continue;
        }
        if !is_streaming(cx, body.attrs(function)) && !Mode::Compatible.is_on(body, function) {
            mode.give_to(body, function);
        }
        if let Some(za) = za.filter(|_| !has_za(cx, body.attrs(function))) {
            za.give_to(body, function);
        }
    }
}
