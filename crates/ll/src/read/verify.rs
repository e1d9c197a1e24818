//! The rules that need a whole function: phis match predecessors, definitions dominate uses, and
//! exceptions go only to pads. A function with nothing in doubt gets no dominator tree.

use inreg_base::IdMap;
use inreg_dialects::{ll, llvm};
use inreg_ir::{Block, Body, Dominance, Op, OpKind, Predecessor, Region, Value};

use super::{Reader, check};
use crate::cursor::{Result, error_at};
use crate::print::Writer;

/// A use that its definition does not plainly dominate.
pub(super) struct Use {
    pub value: Value,
    /// For an entry of a phi, the block that it comes from.
    pub block: Block,
    pub phi_block: Option<Block>,
    /// Whether it is later in the text. The entry of a phi counts as later.
    pub follows_definition: bool,
    pub offset: u32,
}

#[derive(Default)]
pub(super) struct Verifier {
    pub uses: Vec<Use>,
    /// The ops that raise or handle exceptions.
    pub exceptional: Vec<Op>,
    dominance: Dominance,
    /// For each predecessor of a block, the first of its edges that has no entry yet.
    next_edge: IdMap<Block, usize>,
    /// For each edge into a block, a value for each phi.
    passed: Vec<Value>,
}

impl Reader<'_, '_, '_> {
    /// Checks the function that was just read, and moves the entries of its phis to its edges.
    pub(super) fn verify(&mut self, region: Region, has_personality: bool) -> Result<()> {
        let verifier = &mut self.verifier;
        if verifier.uses.is_empty()
            && verifier.exceptional.is_empty()
            && self.spelling.phis.is_empty()
        {
            return Ok(());
        }
        verifier.dominance.compute(&self.body, &[region]);
        let mut next = self
            .body
            .entry(region)
            .filter(|_| !self.spelling.phis.is_empty());
        while let Some(block) = next {
            self.connect_phis(block)?;
            next = self.body.next_block(block);
        }
        let body = &self.body;
        let dominance = &self.verifier.dominance;
        for &op in &self.verifier.exceptional {
            let offset = body.location(op).offset as usize;
            check(
                has_personality,
                offset,
                "a function that handles exceptions needs a 'personality'",
            )?;
            check_exception_edges(body, dominance, op)?;
        }
        match self
            .verifier
            .uses
            .iter()
            .find(|used| !is_available(body, dominance, used))
        {
            Some(used) => Err(error_at(
                used.offset as usize,
                "the definition of this value does not dominate this use",
            )
            .with_note(body.value_location(used.value).offset, "defined here")),
            None => Ok(()),
        }
    }

    fn connect_phis(&mut self, block: Block) -> Result<()> {
        let phis = &self.spelling.phis[self.spelling.blocks[block].phis.range()];
        let Some(first) = phis.first() else {
            return Ok(());
        };
        let Verifier {
            dominance,
            next_edge,
            passed,
            ..
        } = &mut self.verifier;
        let body = &self.body;
        let edges = dominance.predecessors(block);
        let source = |index: usize| body.block_of(edges.get(index)?.op);
        for phi in phis {
            let count = phi.incoming.range().len();
            let wanted = edges.len();
            if count != wanted {
                let message =
                    format!("this 'phi' has {count} entries, but {wanted} edges lead to its block");
                return Err(error_at(
                    body.value_location(phi.value).offset as usize,
                    message,
                ));
            }
        }
        passed.clear();
        passed.resize(edges.len() * phis.len(), first.value);
        for (position, phi) in phis.iter().enumerate() {
            next_edge.clear();
            for index in (0..edges.len()).rev() {
                next_edge.insert(source(index).expect("a terminator is in a block"), index);
            }
            for entry in &mut self.spelling.incoming[phi.incoming.range()] {
                let offset = entry.offset as usize;
                let index = next_edge
                    .get(entry.block)
                    .filter(|&index| source(index) == Some(entry.block));
                let index = index.ok_or_else(|| {
                    error_at(offset, "no edge is left for this entry of the 'phi'")
                })?;
                if index > 0 && source(index - 1) == Some(entry.block) {
                    let earlier = passed[(index - 1) * phis.len() + position];
                    let spell = |value| {
                        let mut text = Vec::new();
                        Writer::new(body, self.prelude, &mut text).value(value);
                        text
                    };
                    let is_constant = |value| {
                        body.defining_op(value)
                            .is_some_and(|op| body.block_of(op).is_none())
                    };
                    let agree = earlier == entry.value
                        || (is_constant(earlier)
                            && is_constant(entry.value)
                            && spell(earlier) == spell(entry.value));
                    check(
                        agree,
                        offset,
                        "the entries of a 'phi' for one block must have one value",
                    )?;
                    entry.value = earlier;
                }
                next_edge.insert(entry.block, index + 1);
                entry.edge = Some(edges[index]);
                passed[index * phis.len() + position] = entry.value;
            }
        }
        for (edge, values) in edges.iter().zip(passed.chunks(phis.len())) {
            self.body.add_edge_args(edge.op, edge.edge as usize, values);
        }
        passed.clear();
        passed.extend(phis.iter().map(|phi| phi.value));
        self.body.add_args(block, passed);
        Ok(())
    }
}

fn is_available(body: &Body<'_>, dominance: &Dominance, used: &Use) -> bool {
    let home = body
        .defining_block(used.value)
        .expect("every name is defined by now");
    if !dominance.is_reachable(used.block) {
        return true;
    }
    let Some(invoke) = body
        .defining_op(used.value)
        .filter(|&op| body.kind(op) == llvm::INVOKE)
    else {
        return if home == used.block {
            used.follows_definition
        } else {
            dominance.dominates(home, used.block)
        };
    };
    // Every path to the use must take the normal edge.
    let normal = body.edges(invoke)[0].target;
    let is_harmless = |edge: &Predecessor| {
        let from = body.block_of(edge.op).expect("a terminator is in a block");
        (edge.op, edge.edge) == (invoke, 0)
            || !dominance.is_reachable(from)
            || dominance.dominates(normal, from)
    };
    (used.block, used.phi_block) == (home, Some(normal))
        || (dominance.dominates(home, normal)
            && dominance.dominates(normal, used.block)
            && dominance.predecessors(normal).iter().all(is_harmless))
}

/// The kind of pad that starts a block, if one does.
fn pad_of(body: &Body<'_>, block: Block) -> Option<(Op, OpKind)> {
    let is_record = |&op: &Op| {
        matches!(
            body.kind(op),
            llvm::INTR_DBG_DECLARE | llvm::INTR_DBG_VALUE | llvm::INTR_DBG_LABEL | ll::DBG_RECORD
        )
    };
    let op = body.ops(block).find(|op| !is_record(op))?;
    let kind = body.kind(op);
    matches!(
        kind,
        llvm::LANDINGPAD | ll::CATCHSWITCH | ll::CATCHPAD | ll::CLEANUPPAD
    )
    .then_some((op, kind))
}

/// Whether the edge at `index` of `op` is one that an exception takes, other than to a handler.
fn unwinds(body: &Body<'_>, op: Op, index: usize) -> bool {
    match body.kind(op) {
        llvm::INVOKE => index == 1,
        ll::CLEANUPRET => true,
        ll::CATCHSWITCH => index + 1 == body.edges(op).len() && body.attr(op, "unwinds").is_some(),
        _ => false,
    }
}

fn check_exception_edges(body: &Body<'_>, dominance: &Dominance, op: Op) -> Result<()> {
    let kind = body.kind(op);
    let offset = body.location(op).offset as usize;
    for (index, edge) in body.edges(op).iter().enumerate() {
        let pad = || pad_of(body, edge.target).map(|(_, kind)| kind);
        if unwinds(body, op, index) {
            check(
                pad().is_some(),
                offset,
                "this must unwind to a block that starts with a pad",
            )?;
        } else if kind == ll::CATCHSWITCH {
            check(
                pad() == Some(ll::CATCHPAD),
                offset,
                "each handler must start with a 'catchpad'",
            )?;
        }
    }
    let parent = || {
        body.defining_op(body.operands(op)[0])
            .map(|parent| body.kind(parent))
    };
    match kind {
        llvm::INVOKE | llvm::RESUME => return Ok(()),
        ll::CATCHRET => {
            return check(
                parent() == Some(ll::CATCHPAD),
                offset,
                "this must leave a 'catchpad'",
            );
        }
        ll::CLEANUPRET => {
            return check(
                parent() == Some(ll::CLEANUPPAD),
                offset,
                "this must leave a 'cleanuppad'",
            );
        }
        ll::CATCHPAD => check(
            parent() == Some(ll::CATCHSWITCH),
            offset,
            "this must be within a 'catchswitch'",
        )?,
        _ => {}
    }
    let block = body.block_of(op).expect("an instruction is in a block");
    check(
        pad_of(body, block) == Some((op, kind)),
        offset,
        "only phis may precede a pad in its block",
    )?;
    let entry = body.region_of(block).and_then(|region| body.entry(region));
    check(
        entry != Some(block),
        offset,
        "the first block cannot start with a pad",
    )?;
    for edge in dominance.predecessors(block) {
        let from = body.kind(edge.op);
        let unwinds = unwinds(body, edge.op, edge.edge as usize);
        let fits = match kind {
            llvm::LANDINGPAD => unwinds && from == llvm::INVOKE,
            ll::CATCHPAD => !unwinds && from == ll::CATCHSWITCH,
            _ => unwinds,
        };
        if !fits {
            let error = error_at(
                body.location(edge.op).offset as usize,
                "this kind of edge cannot lead to that pad",
            );
            return Err(error.with_note(offset as u32, "the pad is here"));
        }
    }
    Ok(())
}
