//! Streaming mode, in which vectors have SME's length, and the attributes that say who owns ZA.

mod illegal;
mod lengths;
mod modes;
mod quirks;

use inreg_dialects::{func, vector};
use inreg_ir::{Attr, Body, Context, NamedAttr, Op};

pub(crate) use self::illegal::insert_in_narrow_predicate;
pub use self::lengths::isolate_length_changes;
pub use self::modes::legalize_streaming;
use crate::types::{is_scalable, is_tile, touches};

const STREAMING: &str = "arm_streaming";
const LOCALLY_STREAMING: &str = "arm_locally_streaming";
const COMPATIBLE: &str = "arm_streaming_compatible";
const MODES: [&str; 3] = [STREAMING, LOCALLY_STREAMING, COMPATIBLE];

const NEW_ZA: &str = "arm_new_za";
const SHARED_ZA: [&str; 4] = [
    "arm_in_za",
    "arm_out_za",
    "arm_inout_za",
    "arm_preserves_za",
];

/// The attribute that keeps a function as it is.
const IGNORE: &str = "enable_arm_streaming_ignore";

/// Whether a function has one of these attributes, which a `func.func` may spell with `llvm.`
/// before it.
fn has_any(cx: &Context, attrs: &[NamedAttr], names: &[&str]) -> bool {
    attrs.iter().map(|attr| cx.bytes(attr.name)).any(|name| {
        names
            .iter()
            .any(|wanted| name.strip_prefix(b"llvm.").unwrap_or(name) == wanted.as_bytes())
    })
}

/// Whether a function with these attributes works in its caller's ZA.
pub(crate) fn shares_za(cx: &Context, attrs: &[NamedAttr]) -> bool {
    has_any(cx, attrs, &SHARED_ZA)
}

/// Whether a function with these attributes runs in streaming mode, or has ZA.
pub(crate) fn needs_sme(cx: &Context, attrs: &[NamedAttr]) -> bool {
    has_any(cx, attrs, &[STREAMING, LOCALLY_STREAMING, NEW_ZA]) || shares_za(cx, attrs)
}

fn mark(body: &mut Body<'_>, function: Op, name: &str) {
    body.set_attr(function, body.cx().name(name), Some(Attr::UNIT));
}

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
pub fn enable_streaming(body: &mut Body<'_>, selection: Selection, mode: &str, za: Option<&str>) {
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
                has(&|op| body.op_name(op).starts_with("arm_sme.") && touches(body, op, is_tile))
            }
            Selection::Scalable => {
                has(&|op| touches(body, op, is_scalable))
                    && !has(&|op| matches!(body.kind(op), vector::GATHER | vector::SCATTER))
            }
        };
        if !is_selected || has_any(cx, body.attrs(function), &[IGNORE]) {
            continue;
        }
        if !has_any(cx, body.attrs(function), &MODES) {
            mark(body, function, mode);
        }
        if let Some(za) = za.filter(|_| {
            !shares_za(cx, body.attrs(function)) && !has_any(cx, body.attrs(function), &[NEW_ZA])
        }) {
            mark(body, function, za);
        }
    }
}
