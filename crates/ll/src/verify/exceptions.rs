//! Exceptions go only to pads of the right kind, and nothing else does.

use inreg_dialects::{ll, llvm};
use inreg_ir::{Block, Body, Dominance, Op, OpKind};

use super::{Checker, Verdict, check, fault};
use crate::module::is_inline;
use crate::vocabulary::is_debug_record;

impl Checker<'_, '_> {
    /// Checks the ops of `function` that raise or handle exceptions.
    pub(super) fn exceptions(&mut self, function: Op) -> Verdict {
        let has_personality = self.attr(function, self.keys.personality).is_some()
            || self
                .attr(function, self.keys.personality_constant)
                .is_some();
        for &op in &self.memory.exceptional {
            self.user = op;
            check(
                has_personality,
                "a function that handles exceptions needs a 'personality'",
            )?;
            check_exception_edges(self.body, &self.memory.dominance, op)?;
        }
        Ok(())
    }
}

/// The kind of pad that starts a block, if one does.
fn pad_of(body: &Body<'_>, block: Block) -> Option<(Op, OpKind)> {
    let op = body
        .ops(block)
        .find(|&op| !is_debug_record(body.kind(op)) && !is_inline(body.kind(op)))?;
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
        ll::CATCHSWITCH => {
            index + 1 == body.edges(op).len() && ll::CatchswitchOp::new(body, op).unwinds()
        }
        _ => false,
    }
}

fn check_exception_edges(body: &Body<'_>, dominance: &Dominance, op: Op) -> Verdict {
    let kind = body.kind(op);
    for (index, edge) in body.edges(op).iter().enumerate() {
        let pad = || pad_of(body, edge.target).map(|(_, kind)| kind);
        if unwinds(body, op, index) {
            check(
                pad().is_some(),
                "this must unwind to a block that starts with a pad",
            )?;
        } else if kind == ll::CATCHSWITCH {
            check(
                pad() == Some(ll::CATCHPAD),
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
                "this must leave a 'catchpad'",
            );
        }
        ll::CLEANUPRET => {
            return check(
                parent() == Some(ll::CLEANUPPAD),
                "this must leave a 'cleanuppad'",
            );
        }
        ll::CATCHPAD => check(
            parent() == Some(ll::CATCHSWITCH),
            "this must be within a 'catchswitch'",
        )?,
        _ => {}
    }
    let block = body.block_of(op).expect("an instruction is in a block");
    check(
        pad_of(body, block) == Some((op, kind)),
        "only phis may precede a pad in its block",
    )?;
    let entry = body.region_of(block).and_then(|region| body.entry(region));
    check(
        entry != Some(block),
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
            let mut fault = fault("this kind of edge cannot lead to that pad");
            fault.offset = Some(body.location(edge.op).offset);
            fault.note = Some((body.location(op).offset, "the pad is here"));
            return Err(fault);
        }
    }
    Ok(())
}
