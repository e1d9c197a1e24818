//! Where allocations lie.
//!
//! Addresses start far from zero, where ordinary numbers are unlikely to be mistaken for them, and
//! leave the top of a wide pointer clear. None is used twice until a narrow pointer has run out.

use std::ops::Range;

use super::{Memory, Origin, Request, State};
use crate::cell::low_bits;

/// The bytes between two allocations, at least.
const GAP: u64 = 16;
/// Memory whose widest hole is less than this share of it counts as full, so that a search for one
/// is rare.
const SMALLEST_HOLE: u64 = 16;

/// The addresses for one kind of allocation. An offset into it counts up from `bottom`, or in a
/// shuffled memory down from `top`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Area {
    bottom: u64,
    top: u64,
    room: u64,
}

impl Area {
    /// Where there is room, slots, the heap and globals each have an area. A version with fewer
    /// slots then still has the others at the same addresses, which matters if it hashes them.
    fn of(origin: Origin, address_bits: u32) -> Self {
        let bits = address_bits.min(47);
        let low = 0x2b5d_0000_0000 >> (47 - bits);
        let high = low_bits(bits);
        let index = match origin {
            Origin::Heap if bits == 47 => 1,
            Origin::Symbol(_) if bits == 47 => 2,
            _ => 0,
        };
        let room = (high - low) / if bits == 47 { 8 } else { 2 };
        Self {
            bottom: low + index * room,
            top: high - index * room,
            room,
        }
    }

    /// The offset of an allocation, if it is in this area.
    fn offset(self, base: u64, size: u64) -> Option<u64> {
        let up = base.checked_sub(self.bottom);
        let down = self.top.checked_sub(base + size);
        up.into_iter().chain(down).find(|&it| it < self.room)
    }
}

impl Memory {
    /// A free address that is an odd multiple of the alignment.
    pub(super) fn place(&mut self, request: Request) -> Option<u64> {
        let area = Area::of(request.origin, request.address_bits);
        let shuffle = match request.origin {
            Origin::Input(_) => 0,
            _ => self.shuffle,
        };
        let align = request.align.max(1).checked_next_power_of_two()?;
        let span = (request.size)
            .checked_add(align.checked_mul(3)?)?
            .checked_add(GAP + 40 * shuffle)?;
        let free = self.free_offsets.entry(area).or_insert(0..area.room);
        if span > free.end - free.start {
            let hole = self.reclaim(area);
            if hole.end - hole.start < span.max(area.room / SMALLEST_HOLE) {
                return None;
            }
            self.free_offsets.insert(area, hole);
            return self.place(request);
        }
        let start = if shuffle % 2 == 1 {
            area.top - (free.start + span)
        } else {
            area.bottom + free.start + 40 * shuffle
        };
        free.start += span;
        Some(start.next_multiple_of(align) | align)
    }

    /// Forgets where dead allocations were, and returns the widest hole between live ones.
    #[cold]
    fn reclaim(&mut self, area: Area) -> Range<u64> {
        let mut taken = vec![(area.room, area.room)];
        for allocation in &mut self.slots {
            if allocation.state != State::Dead {
                let offset = area.offset(allocation.base, allocation.size);
                taken.extend(offset.map(|it| (it.saturating_sub(GAP), it + allocation.size + GAP)));
            } else if std::mem::take(&mut allocation.is_exposed) {
                self.exposed.remove(&allocation.base);
            }
        }
        taken.sort_unstable();
        let mut widest = 0..0;
        let mut free_from = 0;
        for (start, end) in taken {
            if start.saturating_sub(free_from) > widest.end - widest.start {
                widest = free_from..start;
            }
            free_from = free_from.max(end);
        }
        widest
    }
}
