//! Checks, before a slot is split, that mem2reg will be able to promote its pieces.
//!
//! A piece of a heap buffer is on the stack until it is promoted, so it must not be left there.
//! The one reason for which mem2reg may still refuse a piece is that its value would have to pass
//! a terminator or an op that cannot carry it. This looks at all of those in the regions that the
//! value could go through.

use inreg_ir::{Body, Op, Region, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Obstacle;
use super::follow::{Reach, Subject};
use super::partition::Planned;
use crate::{Cause, Interfaces};

#[derive(Default)]
pub(super) struct Carriers {
    /// For a region and a type, a branch that cannot pass such a value.
    bad_branches: FxHashMap<(Region, Type), Option<Op>>,
}

impl Carriers {
    /// Forgets the last function.
    pub(super) fn clear(&mut self) {
        self.bad_branches.clear();
    }

    pub(super) fn check(
        &mut self,
        body: &Body<'_>,
        subject: Subject<'_>,
        reach: &Reach,
        pieces: &[Planned],
    ) -> Result<(), Obstacle> {
        let home = body.block_of(subject.allocation);
        let writers = || {
            let writes = |slices: &[crate::Slice]| slices.iter().any(|slice| slice.writes);
            reach
                .accessors
                .iter()
                .filter(move |accessor| writes(&reach.slices[accessor.slices.clone()]))
        };
        // What is written only in the allocation's own block reaches its loads without a merge.
        if writers().all(|writer| body.block_of(writer.op) == home) {
            return Ok(());
        }
        let scope = body.parent(subject.allocation);
        let mut owners = Vec::new();
        let mut seen = FxHashSet::default();
        for writer in writers() {
            owners.extend(
                body.ancestors(writer.op)
                    .take_while(|&op| Some(op) != scope && seen.insert(op)),
            );
        }
        let mut checked = FxHashSet::default();
        for ty in pieces
            .iter()
            .filter_map(|piece| piece.element_type.ok())
            .filter(|&ty| checked.insert(ty))
        {
            let inner = owners
                .iter()
                .flat_map(|&owner| body.regions(owner))
                .copied();
            let mut regions = inner.chain(home.and_then(|block| body.region_of(block)));
            let blocker = owners
                .iter()
                .find_map(|&owner| bad_exit(body, subject.interfaces, owner, ty))
                .or_else(|| {
                    regions.find_map(|region| self.bad_branch(body, subject.interfaces, region, ty))
                });
            if let Some(blocker) = blocker {
                return Obstacle::at(blocker, Cause::OpaqueTerminator);
            }
        }
        Ok(())
    }

    fn bad_branch(
        &mut self,
        body: &Body<'_>,
        interfaces: &Interfaces,
        region: Region,
        ty: Type,
    ) -> Option<Op> {
        let refuses = |&op: &Op| {
            let forwards = |edge| {
                interfaces
                    .branch(body, op)
                    .is_some_and(|branch| branch.can_forward(body, op, edge, ty))
            };
            !(0..body.edges(op).len()).all(forwards)
        };
        let search = || {
            body.blocks(region)
                .filter_map(|block| body.last_op(block))
                .find(refuses)
        };
        *self.bad_branches.entry((region, ty)).or_insert_with(search)
    }
}

/// `owner`, or a terminator of its regions, if a value of type `ty` cannot leave through it.
fn bad_exit(body: &Body<'_>, interfaces: &Interfaces, owner: Op, ty: Type) -> Option<Op> {
    if !interfaces
        .region_flow(body, owner)
        .is_some_and(|flow| flow.can_carry(body, owner, ty))
    {
        return Some(owner);
    }
    let blocks = body
        .regions(owner)
        .iter()
        .flat_map(|&region| body.blocks(region));
    blocks
        .filter_map(|block| body.last_op(block))
        .find(|&last| body.decl(last).is_none())
}
