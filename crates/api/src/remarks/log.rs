//! Turns what the passes say in turn into one remark for each slot and access of the input.
//!
//! Whether a slot is kept is read from the function and not from the passes, so a slot that no pass
//! looked at is listed, and one that a cleanup dropped is not called kept.

use std::collections::BTreeMap;

use inreg_base::Id;
use inreg_ir::decl::EffectKind;
use inreg_ir::{Body, Op};
use inreg_slots::{Cause, Interfaces};

use super::{Outcome, Reason, Remark};

const NOT_TRIED: Reason = Reason::new(
    "not-tried",
    ("no pass looked at it", "run --mem2reg, --sroa or --promote"),
);
const OPTNONE: Reason = Reason::new(
    "optnone",
    (
        "its function is 'optnone', as all are under plain `clang -O0`",
        "pass --ignore-optnone, or compile with -Xclang -disable-O0-optnone",
    ),
);

/// What an op has in common with the pieces and copies that passes make of it: its place in the
/// text, if it has one.
type Key = (u32, Option<Op>);

fn key(body: &Body<'_>, op: Op) -> Key {
    let offset = body.location(op).offset;
    (offset, (offset == 0).then_some(op))
}

pub(super) fn allocates(body: &Body<'_>, op: Op) -> bool {
    body.cx()
        .extension::<Interfaces>()
        .is_some_and(|interfaces| interfaces.is_allocation(body, op))
        || body.decl(op).is_some_and(|decl| {
            decl.effects
                .iter()
                .any(|effect| effect.kind == EffectKind::Allocates)
        })
}

fn slots(body: &Body<'_>, ops: impl Iterator<Item = Op>) -> Vec<Op> {
    let Some(interfaces) = body.cx().extension::<Interfaces>() else {
        return Vec::new();
    };
    ops.filter(|&op| interfaces.is_allocation(body, op))
        .collect()
}

/// The remarks on one function so far.
pub(crate) struct RemarkLog {
    function: Op,
    remarks: BTreeMap<Key, Remark>,
    /// The slots that are in memory, sorted.
    in_memory: Vec<Key>,
    /// What the pass that is running has said.
    pub(crate) pending: Vec<Remark>,
}

impl RemarkLog {
    /// Lists the slots of a function before any pass has run.
    pub(crate) fn open(body: &Body<'_>, function: Op) -> Self {
        Self::with_slots_kept(body, function, NOT_TRIED)
    }

    /// Lists the slots of a function that no pass runs on.
    pub(crate) fn of_optnone(body: &Body<'_>, function: Op) -> Self {
        Self::with_slots_kept(body, function, OPTNONE)
    }

    fn with_slots_kept(body: &Body<'_>, function: Op, reason: Reason) -> Self {
        let mut remarks = BTreeMap::new();
        for slot in slots(body, body.walk(function).skip(1)) {
            let blocker = if reason == OPTNONE { function } else { slot };
            let outcome = Outcome::kept(body, reason, blocker, &[]);
            remarks.insert(
                key(body, slot),
                Remark::new(body, "", function, slot, outcome),
            );
        }
        // A front end puts the place of a variable on its debug record, and none on its allocation.
        for user in body
            .walk(function)
            .filter(|&op| body.location(op).attr.is_some())
        {
            for maker in body
                .operands(user)
                .iter()
                .filter_map(|&operand| body.defining_op(operand))
            {
                if let Some(remark) = remarks
                    .get_mut(&key(body, maker))
                    .filter(|slot| !slot.subject.has_origin())
                {
                    remark.subject.take_origin_of(body, user);
                }
            }
        }
        Self {
            function,
            in_memory: remarks.keys().copied().collect(),
            remarks,
            pending: Vec::new(),
        }
    }

    /// Enters what a pass has left `pending`. The body had `op_count` ops before it ran.
    pub(crate) fn record(&mut self, body: &Body<'_>, pass: &'static str, op_count: usize) {
        let keys = |slots: Vec<Op>| {
            let mut keys: Vec<Key> = slots.into_iter().map(|slot| key(body, slot)).collect();
            keys.sort_unstable();
            keys
        };
        let in_memory = keys(slots(body, body.walk(self.function).skip(1)));
        for gone in std::mem::take(&mut self.in_memory)
            .iter()
            .filter(|key| in_memory.binary_search(key).is_err())
        {
            if let Some(remark) = self.remarks.get_mut(gone) {
                (remark.pass, remark.outcome) = (pass, Outcome::Promoted);
            }
        }
        self.in_memory = in_memory;
        // From the last to the first, so that of several pieces the first has the word.
        std::mem::take(&mut self.pending)
            .into_iter()
            .rev()
            .for_each(|remark| self.enter(key(body, remark.subject.id), remark));
        for pieces in
            keys(slots(body, (op_count..body.op_count()).map(Op::new))).chunk_by(PartialEq::eq)
        {
            if let Some(remark) = self.remarks.get_mut(&pieces[0]) {
                remark.is_split |= pieces.len() > 1;
            }
        }
    }

    fn enter(&mut self, key: Key, new: Remark) {
        let Some(old) = self.remarks.get_mut(&key) else {
            self.remarks.insert(key, new);
            return;
        };
        let is_in_memory = self.in_memory.binary_search(&key).is_ok();
        let stands = match &new.outcome {
            Outcome::Promoted => !is_in_memory,
            // That a slot needs splitting is no news once SROA has said why it cannot split it.
            Outcome::Kept(kept) if old.is_slot => {
                let needs_splitting = [Cause::PartialAccess, Cause::NotScalar].map(Cause::name);
                is_in_memory
                    && new.is_slot
                    && !(old.pass == "sroa" && needs_splitting.contains(&kept.reason.name))
            }
            Outcome::Kept(_) => true,
            Outcome::Nest(later) => match &mut old.outcome {
                Outcome::Nest(nest) => return nest.extend((**later).clone()),
                _ => true,
            },
        };
        if stands {
            (old.pass, old.outcome) = (new.pass, new.outcome);
        }
    }

    /// The remarks, in the order of the text.
    pub(crate) fn close(self) -> impl Iterator<Item = Remark> {
        self.remarks.into_values()
    }
}
