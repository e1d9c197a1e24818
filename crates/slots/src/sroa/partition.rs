//! Decides, without changing anything, which pieces a slot is cut into.
//!
//! ```text
//! copy in   |-----------------------|        divisible
//! store             |-------|                whole
//! load                  |-------|            whole
//! load      |---|                            divisible
//! pieces    |---|   |-----------|            nothing reads the rest
//! ```
//!
//! The ends of all slices are cuts, except where they fall inside a slice that must stay whole.

use std::ops::Range;

use inreg_ir::{Body, Type};
use smallvec::SmallVec;

use super::Obstacle;
use super::carriers::Carriers;
use super::follow::{Reach, Subject};
use crate::{Cause, Cohesion, Content, DestructurableAllocation, Slice};

/// Many wide accesses over many pieces would multiply the code. Slices may be cut into this many
/// parts on average, and into `SPARE_PARTS` more in all.
const PARTS_PER_SLICE: usize = 32;
const SPARE_PARTS: usize = 4096;

/// A piece that is not allocated yet.
pub(super) struct Planned {
    pub(super) range: Range<u64>,
    /// Its type, or why it stays in memory.
    pub(super) element_type: Result<Type, Obstacle>,
}

#[derive(Default)]
pub(super) struct Partition {
    pub(super) pieces: Vec<Planned>,
    /// Whether some piece is both copied into and out of. Splitting the other memory first may tell
    /// its type.
    pub(super) passes_through: bool,
    /// Whether some range cannot be a value because of the copies into it or out of it.
    pub(super) keeps_copied_bytes: bool,
    /// The indices of the slices that count.
    slices: Vec<usize>,
    whole: Vec<Range<u64>>,
    cuts: Vec<u64>,
    /// For each range between two cuts, by its index, the slices that overlap it.
    overlaps: Vec<(usize, usize)>,
    pub(super) carriers: Carriers,
}

impl Partition {
    pub(super) fn make(
        &mut self,
        body: &Body<'_>,
        allocation: &dyn DestructurableAllocation,
        subject: Subject<'_>,
        reach: &Reach,
    ) -> Result<(), Obstacle> {
        self.passes_through = false;
        self.keeps_copied_bytes = false;
        self.select_slices(reach);
        self.cut(reach);
        self.find_overlaps(reach)?;
        self.pieces.clear();
        let is_all_or_nothing = !allocation.allows_memory_pieces();
        for overlaps in self.overlaps.chunk_by(|a, b| a.0 == b.0) {
            let range = self.cuts[overlaps[0].0]..self.cuts[overlaps[0].0 + 1];
            let slices: SmallVec<[&Slice; 16]> = overlaps
                .iter()
                .map(|overlap| &reach.slices[overlap.1])
                .collect();
            let pinned =
                overlaps
                    .iter()
                    .find_map(|&(_, slice)| match reach.slices[slice].cohesion {
                        Cohesion::Pinned(cause) => Some(Obstacle {
                            cause,
                            blocker: reach.accessor_of(slice).op,
                        }),
                        _ => None,
                    });
            let copies = || slices.iter().filter(|slice| slice.content == Content::Copy);
            let is_copied_in = copies().any(|slice| slice.writes);
            let is_copied_out = copies().any(|slice| !slice.writes);
            let is_needed = pinned.is_some() || is_needed(&slices);
            // A debugger may look at what nothing reads, as long as that costs no memory access.
            let is_shown =
                reach.is_observed && reach.reader.is_none() && !is_copied_in && !is_copied_out;
            if !is_needed && !is_shown {
                continue;
            }
            let element_type = pinned.map_or(Ok(()), Err).and_then(|()| {
                let chosen = allocation.piece_type(body, subject.allocation, &range, &slices);
                chosen.or_else(|cause| Obstacle::at(reach.accessor_of(overlaps[0].1).op, cause))
            });
            // A second copy from the same memory would cost more than the loads that it spares.
            // And what an op moves within the slot may come from a range that has no piece.
            let is_moved_into = |&(_, slice): &(usize, usize)| {
                reach.slices[slice].writes
                    && reach.slices[reach.accessor_of(slice).slices.clone()]
                        .iter()
                        .any(|other| !other.writes)
            };
            if reach.reader.is_some()
                && (element_type.is_err() || is_copied_in || overlaps.iter().any(is_moved_into))
            {
                continue;
            }
            self.keeps_copied_bytes |=
                element_type.is_err_and(|obstacle| obstacle.cause == Cause::CopiedBytes);
            self.passes_through |= is_copied_in && is_copied_out;
            match (element_type, self.pieces.last_mut()) {
                (Err(_), _) if !is_needed => {}
                (Err(obstacle), _)
                    if is_all_or_nothing
                        || !allocation.can_stay_in_memory(
                            body,
                            subject.allocation,
                            &range,
                            &slices,
                        ) =>
                {
                    return Err(obstacle);
                }
                // Nothing is gained by cutting an access between two pieces that both stay in
                // memory.
                (
                    Err(_),
                    Some(Planned {
                        range: last,
                        element_type: Err(_),
                    }),
                ) if last.end == range.start
                    && slices.iter().any(|slice| slice.range.start < range.start) =>
                {
                    last.end = range.end;
                }
                _ => self.pieces.push(Planned {
                    range,
                    element_type,
                }),
            }
        }
        if is_all_or_nothing {
            self.carriers.check(body, subject, reach, &self.pieces)?;
        }
        match &*self.pieces {
            [
                Planned {
                    range,
                    element_type: Err(obstacle),
                },
            ] if *range == (0..subject.slot.size) => Err(*obstacle),
            _ => Ok(()),
        }
    }

    fn select_slices(&mut self, reach: &Reach) {
        self.slices.clear();
        for accessor in &reach.accessors {
            // Beside a reader, an op that copies out of the slot or reads several parts may as well
            // go on reading it.
            let counts = |slice: &Slice| {
                reach.reader.is_none()
                    || slice.writes
                    || (slice.content != Content::Copy && accessor.slices.len() == 1)
            };
            let counts = |&slice: &usize| {
                !reach.slices[slice].range.is_empty() && counts(&reach.slices[slice])
            };
            self.slices.extend(
                accessor
                    .slices
                    .clone()
                    .filter(|_| accessor.rewires)
                    .filter(counts),
            );
        }
    }

    fn cut(&mut self, reach: &Reach) {
        let slices = self.slices.iter().map(|&slice| &reach.slices[slice]);
        // A load that is forwarded cannot be left half done.
        let is_whole = |slice: &&Slice| {
            slice.cohesion != Cohesion::Divisible || (reach.reader.is_some() && !slice.writes)
        };
        self.whole.clear();
        self.whole.extend(
            slices
                .clone()
                .filter(is_whole)
                .map(|slice| slice.range.clone()),
        );
        self.whole.sort_unstable_by_key(|range| range.start);
        self.whole.dedup_by(|next, joined| {
            let overlaps = next.start < joined.end;
            joined.end = if overlaps {
                joined.end.max(next.end)
            } else {
                joined.end
            };
            overlaps
        });
        self.cuts.clear();
        self.cuts
            .extend(slices.flat_map(|slice| [slice.range.start, slice.range.end]));
        self.cuts.sort_unstable();
        self.cuts.dedup();
        let mut whole = self.whole.iter().peekable();
        self.cuts.retain(|&cut| {
            while whole.next_if(|range| range.end <= cut).is_some() {}
            whole.peek().is_none_or(|range| cut <= range.start)
        });
    }

    fn find_overlaps(&mut self, reach: &Reach) -> Result<(), Obstacle> {
        self.overlaps.clear();
        for &slice in &self.slices {
            let Range { start, end } = reach.slices[slice].range;
            let between = self.cuts.partition_point(|&cut| cut <= start) - 1
                ..self.cuts.partition_point(|&cut| cut < end);
            self.overlaps.extend(between.map(|index| (index, slice)));
            if self.overlaps.len() > PARTS_PER_SLICE * self.slices.len() + SPARE_PARTS {
                return Obstacle::at(reach.accessor_of(slice).op, Cause::TooManyPieces);
            }
        }
        self.overlaps.sort_unstable();
        Ok(())
    }
}

/// Whether a range is loaded, or passes on something that was written.
fn is_needed(slices: &[&Slice]) -> bool {
    let is_written = slices
        .iter()
        .any(|slice| slice.writes && slice.content != Content::Undefined);
    slices
        .iter()
        .any(|slice| !slice.writes && (is_written || slice.content != Content::Copy))
}
