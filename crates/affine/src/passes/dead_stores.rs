//! Drops the stores whose values nothing reads.
//!
//! The search from a store goes forwards and outwards, one scope at a time. The store is dead once
//! later stores cover it, or its memory ends; it is alive at the first read that it can reach. A
//! store in a loop is decided for all trips at once, so a loop that only clears what a later loop
//! fills goes as a whole.

use inreg_analysis::Origin;
use inreg_dialects::memref;

use super::{Declined, Round};

use crate::model::scopes::{Position, Scope, ScopeKind};
use crate::model::{Access, Mode};
use crate::prove::index::{Direction, Index};
use crate::prove::{Fit, Prover, Relation};
use crate::{Cause, Rewrite};

impl Round<'_, '_> {
    pub(super) fn drop_dead_stores(&mut self) {
        let model = self.model;
        self.prover.index = Index::new(model, |access| !self.is_removed(access));
        for write in model
            .accesses
            .iter()
            .filter(|access| access.mode == Mode::Write)
        {
            let is_copy = self.body.kind(write.op) == memref::COPY;
            if self.is_removed(write) || (write.transfer.is_none() && !is_copy) {
                continue;
            }
            match self.decide(|round| round.prove_dead(write)) {
                Ok(()) => {
                    // A copy reads as well, and what it read may be dead now.
                    self.may_uncover |= is_copy;
                    self.remove_store(write);
                }
                Err(Some(obstacle)) if self.explains && obstacle.cause != Cause::Overlaps => {
                    let is_overwritten = self
                        .overwriter(write, write.site.scope, write.site.position + 1)
                        .is_some();
                    if obstacle.cause == Cause::ArgumentsMayAlias || is_overwritten {
                        self.refuse(write, Rewrite::DropStore, Some(obstacle));
                    }
                }
                Err(_) => {}
            }
        }
    }

    /// The position of the first store of the same address directly in `scope`, from `start` on.
    fn overwriter(&self, store: &Access, scope: Scope, start: Position) -> Option<Position> {
        let address = store.site.address?;
        let rest = start..self.model.scopes[scope].accesses.end;
        let overwriter = self.prover.index.directly_in(
            scope,
            address,
            &[Mode::Write],
            rest,
            Direction::Forward,
        )?;
        Some(overwriter.site.position)
    }

    fn prove_dead(&mut self, store: &Access) -> Result<(), Declined> {
        let model = self.model;
        let scopes = &self.model.scopes;
        let site = store.site;
        let all = scopes[Scope::ROOT].accesses.clone();
        let rival = |mode, range| {
            self.prover
                .index
                .rival(site, mode, Scope::ROOT, range, Direction::Forward)
        };
        let outlives = model.aliases().outlives_function(site.pointer);
        if outlives && rival(Mode::Write, site.position + 1..all.end).is_none() {
            return Err(None);
        }
        if !outlives && model.aliases().is_private(site.pointer) && rival(Mode::Read, all).is_none()
        {
            return Ok(());
        }
        let mut level = site.scope;
        let mut start = site.position + 1;
        let mut covers = Vec::new();
        let may_read = |prover: &mut Prover<'_>, read: &Access| !is_shielded(prover, read, store);
        loop {
            self.prover.visit(1, store.op)?;
            let overwriter = self.overwriter(store, level, start);
            let end = overwriter.unwrap_or(scopes[level].accesses.end);
            let reader = self.prover.first_conflict(
                site,
                Mode::Read,
                start..end,
                Relation::Within(level),
                may_read,
            );
            if reader.is_none() && overwriter.is_some() {
                return Ok(());
            }
            // Only the stores that are all done before the read starts can hide this one from it.
            let limit = reader.map_or(end, |(read, _)| {
                scopes
                    .outermost_repeat(level, read.site.scope)
                    .map_or(read.site.position, |nest| scopes[nest].accesses.start)
            });
            let mut range = start..limit;
            while let Some(write) =
                self.prover
                    .index
                    .rival(site, Mode::Write, level, range.clone(), Direction::Forward)
            {
                range.start = write.site.position + 1;
                self.prover.visit(1, write.op)?;
                let is_freed = self.body.kind(write.op) == memref::DEALLOC
                    && write.site.scope == level
                    && write.site.pointer.object == site.pointer.object
                    && self.is_one_buffer_in(store, level);
                if is_freed
                    || (write.transfer.is_some()
                        && self
                            .prover
                            .conflict(site, write.site, Relation::Within(level))
                            .is_some()
                        && self
                            .prover
                            .cover_site(site, write, level, Fit::Around, &mut covers)
                        && self.prover.is_covered(site.scope, &[], &covers))
                {
                    return Ok(());
                }
            }
            if let Some((_, obstacle)) = reader {
                return Err(Some(obstacle));
            }
            match scopes[level].kind {
                _ if level == Scope::ROOT => return if outlives { Err(None) } else { Ok(()) },
                ScopeKind::Opaque => return Err(None),
                _ if scopes[level].repeats() => {
                    let inside = scopes[level].accesses.clone();
                    self.prover.no_conflict(
                        site,
                        Mode::Read,
                        inside,
                        Relation::CarriedBy(level),
                        may_read,
                    )?;
                }
                _ => {}
            }
            (level, start) = (scopes.outside(level), scopes[level].alternatives.end);
        }
    }

    /// Whether the object that a store writes is the same memory throughout a run of `level`.
    fn is_one_buffer_in(&self, store: &Access, level: Scope) -> bool {
        let pointer = store.site.pointer;
        match self.model.allocation_scope(pointer) {
            Some(scope) => self.model.scopes.encloses(scope, level),
            None => matches!(
                self.model.aliases().origin(pointer),
                Origin::Argument | Origin::Exclusive
            ),
        }
    }
}

/// Whether a store of the read's own address dominates it, with no chance for `store` to run in
/// between.
fn is_shielded(prover: &mut Prover<'_>, read: &Access, store: &Access) -> bool {
    let (scopes, Some(address)) = (&prover.model.scopes, read.site.address) else {
        return false;
    };
    for scope in scopes.ancestors(read.site.scope) {
        let holds_store = scopes.encloses(scope, store.site.scope);
        let start = if store.site.position < read.site.position {
            store.site.position + 1
        } else {
            0
        };
        let before = start..read.site.position;
        if prover
            .index
            .directly_in(scope, address, &[Mode::Write], before, Direction::Backward)
            .is_some()
        {
            return true;
        }
        if holds_store
            || matches!(scopes[scope].kind, ScopeKind::Opaque)
            || prover.visit(1, read.op).is_err()
        {
            break;
        }
    }
    false
}
