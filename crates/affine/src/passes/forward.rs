//! Store-to-load forwarding, and the removal of loads and stores that repeat what is known.
//!
//! ```text
//! affine.store %x, %a[%i]            affine.store %x, %a[%i]
//! %v = affine.load %a[%i]      =>    use(%x)
//! affine.store %v, %a[%i]
//! use(%v)
//! ```

use super::Round;
use crate::model::scopes::Scope;
use crate::model::{Access, Mode};
use crate::prove::index::Direction;
use crate::{Cause, Rewrite};

impl Round<'_, '_> {
    pub(super) fn forward_values(&mut self) {
        for access in self
            .model
            .accesses
            .iter()
            .filter(|access| access.transfer.is_some())
        {
            match access.mode {
                Mode::Read => self.forward_to(access),
                Mode::Write => self.drop_if_repeated(access),
            }
        }
    }

    fn forward_to(&mut self, load: &Access) {
        let site = load.site;
        let transfer = load.plain();
        let index = &self.prover.index;
        let earlier = || 0..site.position;
        let is_repeat = index.last_at(transfer.address, earlier()).is_some();
        if !is_repeat
            && index
                .rival(
                    site,
                    Mode::Write,
                    Scope::ROOT,
                    earlier(),
                    Direction::Backward,
                )
                .is_none()
        {
            return;
        }
        match self.decide(|round| round.trace(site, load.op)) {
            Ok(source) => {
                self.may_uncover |= self.model.depends_on(self.body, transfer.value);
                let value = self.materialize(source, load.op);
                self.replace_load(load, value);
            }
            Err(Some(obstacle)) if self.explains => {
                if obstacle.cause == Cause::ArgumentsMayAlias || self.repeats_an_access(load) {
                    self.refuse(load, Rewrite::Forward, Some(obstacle));
                }
            }
            Err(_) => {}
        }
    }

    /// Whether an access of the same address dominates the load, so that a reader expects it to go.
    fn repeats_an_access(&self, load: &Access) -> bool {
        self.model.scopes.ancestors(load.site.scope).any(|scope| {
            let both = [Mode::Read, Mode::Write];
            let before = 0..load.site.position;
            self.prover
                .index
                .directly_in(
                    scope,
                    load.plain().address,
                    &both,
                    before,
                    Direction::Backward,
                )
                .is_some()
        })
    }

    fn drop_if_repeated(&mut self, store: &Access) {
        let transfer = store.plain();
        let last = self
            .prover
            .index
            .last_at(transfer.address, 0..store.site.position);
        if last.is_some_and(|last| self.are_equal(last.plain().value, transfer.value))
            && let Ok(source) = self.decide(|round| round.trace(store.site, store.op))
            && self.are_equal(source.value, transfer.value)
        {
            self.remove_store(store);
        }
    }
}
