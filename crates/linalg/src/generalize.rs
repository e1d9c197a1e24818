//! `--linalg-generalize-named-ops`: every structured op becomes a `linalg.generic`.

use inreg_dialects::linalg::{self, Structured};
use inreg_ir::{AttrKind, Body};
use inreg_rewrite::{Rewrite, rewrite};

use crate::{Result, emit, module};

/// Spells out the loops, the maps and the region of each named op.
pub fn generalize_named_ops(body: &mut Body<'_>) -> Result {
    let changed = rewrite(body, module(body), |e, op| {
        let Some(view) = Structured::of(e.body, op).filter(|_| e.body.kind(op) != linalg::GENERIC)
        else {
            return Ok(Rewrite::Keep);
        };
        let maps: Vec<_> = view
            .maps
            .iter()
            .map(|&map| e.cx().intern_attr(AttrKind::AffineMap(map)))
            .collect();
        let region = emit::element_region(e, &view.operands().collect::<Vec<_>>(), |e, args| {
            e.inline(view.block, args)
        });
        Ok(emit::generic(
            e,
            [&view.inputs, &view.outputs],
            &maps,
            &view.iterators,
            region,
        )
        .into())
    });
    changed.map(drop)
}
