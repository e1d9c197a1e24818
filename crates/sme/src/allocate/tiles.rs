//! What the ops on tiles ask of the allocator.

use inreg_base::Diagnostic;
use inreg_dialects::arm_sme::{self, Layout, Product, Tile};
use inreg_dialects::vector;
use inreg_ir::{Body, Op, Symbols, Type, Value};
use inreg_rewrite::{error_at, rewrite};
use rustc_hash::FxHashSet;

use super::{Allocation, Client, Demand, Place};
use crate::Lowered;
use crate::streaming::{Property, ZaUse, shares_za};
use crate::types::{callee, has_rows, is_tile, touches};
use crate::za::Width;

pub(crate) struct Tiles<'a> {
    symbols: &'a Symbols,
    /// The tiles that ops of unknown dialects use. They may care which tile they get, so none is
    /// made anew.
    observed: FxHashSet<Value>,
}

impl<'a> Tiles<'a> {
    /// Allocates the tiles of a function, if it has any, whatever copies and tile ids it had
    /// before.
    pub(crate) fn allocate(
        body: &mut Body<'_>,
        function: Op,
        symbols: &'a Symbols,
    ) -> Lowered<Option<(Self, Allocation)>> {
        let has_tile = |op| {
            let mut blocks = body
                .regions(op)
                .iter()
                .flat_map(|&region| body.blocks(region));
            touches(body, op, is_tile)
                || blocks.any(|b| body.types(body.args(b)).any(|ty| is_tile(body.cx(), ty)))
        };
        let users: Vec<Op> = body.walk(function).filter(|&op| has_tile(op)).collect();
        if users.is_empty() {
            return Ok(None);
        }
        if ZaUse::Preserves.is_on(body, function) {
            let message = "a function that promises to preserve ZA cannot have tiles of its own";
            return Err(error_at(body, users[0], message));
        }
        let is_nested = |op| {
            op != function && (body.parent(op) != Some(function) || !body.regions(op).is_empty())
        };
        let is_opaque_branch = |op| body.decl(op).is_none() && !body.edges(op).is_empty();
        if let Some(op) = users.iter().copied().find(|&op| is_nested(op)) {
            let holder = if body.regions(op).is_empty() {
                body.parent(op).unwrap_or(op)
            } else {
                op
            };
            let message = format!(
                "tiles cannot be allocated inside '{}'; lower it to branches first",
                body.op_name(holder)
            );
            return Err(error_at(body, op, message));
        }
        if let Some(op) = body.walk(function).find(|&op| is_opaque_branch(op)) {
            return Err(error_at(
                body,
                op,
                format!("tiles cannot be followed through '{}'", body.op_name(op)),
            ));
        }
        rewrite(body, function, |e, op| {
            Ok(arm_sme::CopyTileOp::of(e.body, op)
                .map(|copy| copy.tile())
                .into())
        })?;
        let foreign = body.walk(function).filter(|&op| body.decl(op).is_none());
        let tiles = Tiles {
            symbols,
            observed: foreign.flat_map(|op| body.operands(op)).copied().collect(),
        };
        let allocation = Allocation::of(body, function, &tiles);
        Ok(Some((tiles, allocation)))
    }
}

impl Client for Tiles<'_> {
    fn manages(&self, body: &Body<'_>, ty: Type) -> bool {
        is_tile(body.cx(), ty)
    }

    fn width(&self, body: &Body<'_>, ty: Type) -> Option<Width> {
        Tile::of(body.cx(), ty).map(|tile| Width(tile.bytes as u8))
    }

    fn is_constant(&self, body: &Body<'_>, op: Op) -> bool {
        matches!(body.kind(op), arm_sme::GET_TILE | arm_sme::ZERO)
            && !self.observed.contains(&body.result(op))
    }

    fn demand(&self, body: &Body<'_>, op: Op) -> Demand {
        // A row of a tile in memory is one load or store away, so such an op does not bring the
        // tile into ZA.
        let is_awkward = || {
            Layout::of(body, op) == Layout::Vertical
                || touches(body, op, |cx, ty| !has_rows(cx, ty))
        };
        let (in_place, needs_za) = match body.kind(op) {
            arm_sme::LOAD_TILE_SLICE | arm_sme::INSERT_TILE_SLICE => (true, is_awkward()),
            arm_sme::STORE_TILE_SLICE | arm_sme::EXTRACT_TILE_SLICE => (false, is_awkward()),
            arm_sme::TILE_LOAD | arm_sme::TILE_STORE => (false, true),
            kind @ (vector::INSERT | vector::EXTRACT) => {
                let is_on_element = crate::types::values_of(body, op)
                    .any(|value| body.ty(value) == body.cx().int_type(128));
                let is_on_tile = is_on_element && touches(body, op, is_tile);
                (is_on_tile && kind == vector::INSERT, is_on_tile)
            }
            _ => Product::of(body, op)
                .map_or((false, false), |product| (product.acc.is_some(), true)),
        };
        let callee = callee(body, op).and_then(|callee| self.symbols.lookup(body, op, callee));
        Demand {
            in_place,
            needs_za,
            clobbers_za: callee.is_some_and(|callee| shares_za(body.cx(), callee.attrs)),
        }
    }
}

/// A warning at the first tile of a function that is put in memory, if one is.
pub(crate) fn spill_warning(body: &Body<'_>, allocation: &Allocation) -> Option<Diagnostic> {
    let Allocation { program, plan } = allocation;
    let in_memory = program.nodes.keys().flat_map(|node| {
        let planned = &plan.nodes[node];
        let steps = &program.nodes[node].steps;
        let moves = planned
            .steps
            .iter()
            .flat_map(|step| &step.moves)
            .chain(planned.links.iter().flatten());
        let written = steps
            .iter()
            .zip(&planned.steps)
            .flat_map(|(step, planned)| step.writes.iter().zip(&planned.writes));
        let arrived = planned.arrival.iter().copied();
        arrived
            .chain(moves.map(|copy| (copy.owner, copy.to)))
            .chain(written.map(|(&var, &place)| (var, place)))
    });
    let var = in_memory
        .filter(|(_, place)| matches!(place, Place::Memory(_)))
        .map(|(var, _)| var)
        .min()?;
    let message = match plan.slots.len() {
        1 => "this tile is spilled to memory, as ZA is needed for others".to_string(),
        count => {
            format!(
                "this tile is spilled to memory, as ZA is needed for others; the function has {count} spill slots"
            )
        }
    };
    let offset = body.value_location(program.vars[var].value).offset;
    Some(Diagnostic::new(
        offset,
        message + " ('inreg explain --target sme' charts the tiles)",
    ))
}
