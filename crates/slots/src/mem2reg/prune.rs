//! Decides which merges the function keeps.
//!
//! A merge was made because some load saw it. It can still be *trivial*, when one value was stored
//! on every path, or *dead*, when the load was unused or only fed a slot that has gone as well.

use inreg_base::{Id, IdMap};
use inreg_ir::Users;
use inreg_ir::{Body, Def, Op, Value};

use super::merges::{Fate, Merge, Site};
use super::{Function, User, ops_since};

#[derive(Default)]
pub(super) struct Scratch {
    merges: Vec<Merge>,
    /// For each merge, the first input that is not its own output, and how many inputs are known to
    /// equal that. Folding only makes more values equal, so a second look resumes there.
    progress: IdMap<Merge, (Option<Value>, usize)>,
    /// For each output, the merges that may fold if it does.
    watchers: Users<Merge>,
    /// The merges that are not in `merges`, waiting for a look.
    asleep: IdMap<Merge, ()>,
    values: Vec<Value>,
    live: IdMap<Value, ()>,
}

impl Function {
    pub(super) fn prune(&mut self, body: &mut Body<'_>, scratch: &mut Scratch) {
        scratch.live.clear();
        if !self.merges.list.is_empty() {
            self.fold_trivial(body, scratch);
            self.mark_live(body, scratch);
            self.remove_dead(body, scratch);
        }
        for &op in &self.defaults {
            let is_used = |&value: &Value| {
                scratch.live.contains(value) || self.op_users(body, value).next().is_some()
            };
            if !body.results(op).iter().any(is_used) {
                body.remove(op);
            }
        }
    }

    fn op_users(&self, body: &Body<'_>, value: Value) -> impl Iterator<Item = Op> {
        self.users.of(value).filter_map(|user| match user {
            User::Op(op) => body.block_of(op).map(|_| op),
            User::Merge(_) => None,
        })
    }

    fn fold_trivial(&mut self, body: &mut Body<'_>, scratch: &mut Scratch) {
        scratch.progress.clear();
        scratch.watchers.clear();
        scratch.asleep.clear();
        scratch.merges.extend(self.merges.list.keys());
        // Taking them in dominance order settles most at the first look.
        scratch.merges.sort_by_cached_key(|&merge| {
            std::cmp::Reverse(self.merges.list[merge].site.order(&self.dominance))
        });
        while let Some(merge) = scratch.merges.pop() {
            scratch.asleep.insert(merge, ());
            let Some(only) = self.only_input(body, merge, scratch) else {
                continue;
            };
            self.merges.list[merge].fate = Fate::Folded;
            for &output in self.merges.outputs(merge) {
                scratch.merges.extend(
                    scratch
                        .watchers
                        .of(output)
                        .filter(|&watcher| scratch.asleep.remove(watcher).is_some()),
                );
                body.replace_later(output, only);
                self.users.transfer(output, only);
            }
        }
    }

    /// The value that can take the place of a merge's outputs. If there is none, the merge watches
    /// what is in the way.
    fn only_input(
        &self,
        body: &mut Body<'_>,
        merge: Merge,
        scratch: &mut Scratch,
    ) -> Option<Value> {
        let Scratch {
            progress, watchers, ..
        } = scratch;
        let mut watch = |value: Value| {
            if self.merges.by_output.contains(value) {
                watchers.add(value, merge);
            }
        };
        let data = &self.merges.list[merge];
        let dominance = &self.dominance;
        if data.fate == Fate::Folded {
            return None;
        }
        let is_own = |value: Value| self.merges.outputs(merge).contains(&value);
        let (first, start) = progress.get(merge).unwrap_or_default();
        let mut only = first
            .map(|first| body.resolve(first))
            .filter(|&first| !is_own(first));
        for (index, &input) in self.merges.inputs(merge).iter().enumerate().skip(start) {
            let input = body.resolve(input);
            let is_taken = |block| dominance.is_reachable(dominance.sources(block)[index]);
            if !is_own(input)
                && !matches!(data.site, Site::Block(block) if !is_taken(block))
                && *only.get_or_insert(input) != input
            {
                progress.insert(merge, (only, index));
                only.into_iter().chain([input]).for_each(watch);
                return None;
            }
        }
        progress.insert(merge, (only, self.merges.inputs(merge).len()));
        // A value from inside an op can leave it only through a channel.
        let Site::Channel(op, _) = data.site else {
            return only;
        };
        watch(only?);
        let defined = match body.def(only?) {
            Def::Result { op, .. } => body.block_of(op).map_or(0, |_| dominance.position(op)),
            Def::Argument { block, .. } => dominance.start(block),
            Def::Pending | Def::Replaced(_) => self.merges.by_output.get(only?)?.1,
        };
        only.filter(|_| !(dominance.position(op)..=dominance.end_of_op(op)).contains(&defined))
    }

    /// Whether rewriting made the op only to convert a value, so that it is no reason to keep one.
    fn is_conversion(&self, body: &Body<'_>, op: Op) -> bool {
        op.index() >= self.first_new_op
            && inreg_analysis::effects(body, op).is_empty()
            && !body.results(op).is_empty()
    }

    fn mark_live(&mut self, body: &mut Body<'_>, scratch: &mut Scratch) {
        let outputs = self
            .merges
            .list
            .keys()
            .flat_map(|merge| self.merges.outputs(merge));
        let converted = ops_since(body, self.first_new_op)
            .filter(|&op| self.is_conversion(body, op))
            .flat_map(|op| body.results(op));
        let is_needed = |&&value: &&Value| {
            self.op_users(body, value)
                .any(|user| !self.is_conversion(body, user))
        };
        scratch
            .values
            .extend(outputs.chain(converted).filter(is_needed));
        while let Some(value) = scratch.values.pop() {
            let value = body.resolve(value);
            if scratch.live.insert(value, ()).is_some() {
                continue;
            }
            if let Some((merge, _)) = self.merges.by_output.get(value) {
                if std::mem::replace(&mut self.merges.list[merge].fate, Fate::Kept) != Fate::Kept {
                    scratch.values.extend(self.merges.inputs(merge));
                }
            } else if let Some(op) = body
                .defining_op(value)
                .filter(|&op| self.is_conversion(body, op))
            {
                scratch.values.extend(body.operands(op));
            }
        }
    }

    /// Removes the conversions of merges that are not kept.
    fn remove_dead(&self, body: &mut Body<'_>, scratch: &mut Scratch) {
        let dead = self
            .merges
            .list
            .keys()
            .filter(|&merge| self.merges.list[merge].fate == Fate::Undecided);
        scratch
            .values
            .extend(dead.flat_map(|merge| self.merges.outputs(merge)));
        while let Some(value) = scratch.values.pop() {
            for user in self.users.of(value) {
                if let User::Op(op) = user
                    && body.block_of(op).is_some()
                {
                    scratch.values.extend(body.results(op));
                    body.remove(op);
                }
            }
        }
    }
}
