//! Lets a copy out of a slot take its bytes from where the slot got them.
//!
//! ```text
//! copy %a -> %s[0..16]                    copy %a -> %s[0..16]
//! store %v, %s[12..16]           =>       store %v, %s[12..16]
//! copy %s[0..16] -> %b                    copy %a[0..12] -> %b
//!                                         store %v, %b[12..16]
//! ```
//!
//! Bytes that are copied in and out again cannot become a value, but after this nothing reads them.
//! Only the ops just before the copy, in its own block, are looked at.

use std::ops::Range;

use inreg_analysis::{Effects, effects};
use inreg_ir::{Body, Builder, Op};
use smallvec::{SmallVec, smallvec};

use super::Sroa;
use super::follow::{Accessor, Reach, Subject};
use crate::{Cohesion, Content, Forwarded, Slice};

/// How many ops before a copy are looked at.
const LOOK_BACK: usize = 64;

impl Sroa {
    /// Forwards the copies that can be, and returns whether there were any.
    pub(super) fn forward_copies(&mut self, body: &mut Body<'_>, subject: Subject<'_>) -> bool {
        let op_count = body.op_count();
        let mut gone = Vec::new();
        for accessor in &self.reach.accessors {
            let op = accessor.op;
            if let Some(parts) = self.reach.origins(body, accessor)
                && let Some(interface) = subject.interfaces.accessor(body, op)
                && interface.forward(
                    &mut Builder::before(body, op),
                    self.reach.access(subject, accessor),
                    &parts,
                )
            {
                gone.push(op);
            }
        }
        if gone.is_empty() {
            return false;
        }
        self.pieces.clear();
        self.adopt(body, subject, op_count);
        for op in gone {
            self.remove(body, op);
        }
        self.slots[subject.id].generation += 1;
        self.enqueue(subject.id);
        true
    }
}

impl Reach {
    /// The ops that last wrote each byte that `copy` takes out of the slot. At most one of them is
    /// a copy, whose source is still unchanged, and that one is first.
    fn origins(&self, body: &Body<'_>, copy: &Accessor) -> Option<SmallVec<[Forwarded; 2]>> {
        let read = self
            .only_slice(copy)
            .filter(|slice| !slice.writes && slice.content == Content::Copy)?;
        let mut unresolved: SmallVec<[Range<u64>; 2]> = smallvec![read.range.clone()];
        let mut parts = SmallVec::<[Forwarded; 2]>::new();
        let mut may_forward_copy = true;
        let earlier = std::iter::successors(body.previous_op(copy.op), |&op| body.previous_op(op));
        for op in earlier
            .take(LOOK_BACK)
            .take_while(|&op| body.regions(op).is_empty())
        {
            let slices = self
                .accessor(op)
                .map_or(&[][..], |accessor| &self.slices[accessor.slices.clone()]);
            let mut writes = slices.iter().filter(|slice| slice.writes).peekable();
            if writes.peek().is_none() {
                may_forward_copy &= !effects(body, op).intersects(Effects::CLOBBERS);
            }
            let overlaps = |slice: &Slice, range: &Range<u64>| {
                slice.range.start < range.end && range.start < slice.range.end
            };
            if !writes.any(|slice| unresolved.iter().any(|range| overlaps(slice, range))) {
                continue;
            }
            let write = self.only_slice(self.accessor(op)?)?;
            let index = unresolved.iter().position(|range| overlaps(write, range))?;
            let open = unresolved.swap_remove(index);
            let range = open.start.max(write.range.start)..open.end.min(write.range.end);
            let part = Forwarded {
                writer: op,
                range: range.start - read.range.start..range.end - read.range.start,
                skipped: range.start - write.range.start,
            };
            match write.content {
                _ if unresolved.iter().any(|other| overlaps(write, other)) => return None,
                Content::Value(_) if range == write.range => parts.push(part),
                // A second copy might read what the first has overwritten.
                Content::Copy if std::mem::take(&mut may_forward_copy) => parts.insert(0, part),
                _ => return None,
            }
            let rest = [open.start..range.start, range.end..open.end];
            unresolved.extend(rest.into_iter().filter(|rest| !rest.is_empty()));
            if unresolved.is_empty() {
                return Some(parts);
            }
        }
        None
    }

    /// The one slice of an op, if the op may be taken apart.
    fn only_slice(&self, accessor: &Accessor) -> Option<&Slice> {
        let [only] = &self.slices[accessor.slices.clone()] else {
            return None;
        };
        (!matches!(only.cohesion, Cohesion::Pinned(_))).then_some(only)
    }

    fn accessor(&self, op: Op) -> Option<&Accessor> {
        let index = self
            .accessors
            .binary_search_by_key(&op, |accessor| accessor.op);
        Some(&self.accessors[index.ok()?])
    }
}
