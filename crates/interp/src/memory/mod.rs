//! Allocations, and the rules for reaching them.
//!
//! A pointer is an address and the [`Tag`] of the allocation that it was derived from, and reaches
//! only that one. Integers have no tag. Turning a pointer into an integer, by a cast or through
//! memory, *exposes* its allocation, and an integer that becomes a pointer again gets the tag of
//! the exposed allocation at that address. Allocations have gaps between them, so that is never
//! ambiguous, however the integer was cut up and put together on the way.
//!
//! An address is aligned as much as was asked and no more, so an access that claims too much is
//! caught.

mod access;
mod addresses;
mod bytes;
mod open;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use rustc_hash::FxHashMap;

pub(crate) use self::access::{Access, check_alignment};
use self::addresses::Area;
pub(crate) use self::bytes::Bytes;
pub(crate) use self::open::{OpenMemory, Patch, Reach, Word, Zones};
use crate::cell::{Cell, Tag};
use crate::program::Symbol;
use crate::stop::{Cause, Fault, Result, counted};

/// Where an allocation comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Stack,
    Heap,
    /// A global, or the address of a function.
    Symbol(Symbol),
    /// A buffer that the checker made, with its number.
    Input(usize),
    /// The memory behind the pointers that the checker made.
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Writable,
    Constant,
    /// After `lifetime.end`. It reads as poison.
    Dormant,
    /// A global that another module defines. Only its address can be used.
    External,
    Dead,
}

#[derive(Clone, Debug)]
pub(crate) struct Allocation {
    pub(crate) tag: Tag,
    pub(crate) base: u64,
    pub(crate) origin: Origin,
    pub(crate) state: State,
    /// Empty once it is dead.
    pub(crate) bytes: Bytes,
    size: u64,
    is_exposed: bool,
    made_at: u32,
    ended_at: u32,
}

/// What to allocate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub(crate) origin: Origin,
    pub(crate) size: u64,
    pub(crate) align: u64,
    /// The width of the pointer that must hold its address.
    pub(crate) address_bits: u32,
}

/// The alignment of an allocation that states none, as `malloc` gives.
pub(crate) const DEFAULT_ALIGN: u64 = 16;
/// What each allocation counts against the limit besides its size.
const OVERHEAD: u64 = 128;
/// A slot is reused only after this many others were freed, so most stale pointers can be
/// explained.
const QUARANTINE: usize = 256;

#[derive(Clone)]
pub(crate) struct Memory {
    /// Indexed by [`Tag::slot`]. The first is dead for good, and belongs to [`Tag::NONE`].
    slots: Vec<Allocation>,
    free_slots: VecDeque<usize>,
    exposed: BTreeMap<u64, Tag>,
    /// Where the next allocations of each area go.
    free_offsets: FxHashMap<Area, Range<u64>>,
    /// Anything but zero lays allocations out in another way, to tell whether a result depends on
    /// that.
    pub(crate) shuffle: u64,
    /// What an unwritten byte reads as.
    pub(crate) filler: u8,
    used: u64,
    /// The most that was ever used.
    pub(crate) peak: u64,
    limit: u64,
    open: Option<Box<OpenMemory>>,
    /// Those of open memory, or none at all.
    zones: Zones,
    /// The part of `used` that is for open memory.
    open_cost: u64,
}

impl Memory {
    pub(crate) fn new(limit: u64) -> Self {
        Self {
            slots: vec![Allocation::vacant(Tag::NONE)],
            free_slots: VecDeque::new(),
            exposed: BTreeMap::new(),
            free_offsets: FxHashMap::default(),
            shuffle: 0,
            filler: 0,
            used: 0,
            peak: 0,
            open: None,
            zones: Zones::default(),
            open_cost: 0,
            limit: limit.min(isize::MAX as u64 / 8),
        }
    }

    /// Counts bytes against the limit.
    #[inline]
    pub(crate) fn reserve(&mut self, bytes: u64) -> Result {
        if bytes > self.limit - self.used {
            let message = format!(
                "the program needs more than the limit of {} of memory",
                counted(self.limit, "byte")
            );
            return Err(Fault::new(Cause::MemoryLimit, message));
        }
        self.used += bytes;
        self.peak = self.peak.max(self.used);
        Ok(())
    }

    /// A pointer to new, unwritten memory.
    pub(crate) fn allocate(&mut self, request: Request, at: u32) -> Result<Cell> {
        self.reserve(request.size.saturating_add(OVERHEAD))?;
        let exhausted = || Fault::unsupported("a program that has used up its addresses");
        let base = self.place(request).ok_or_else(exhausted)?;
        let slot = match self.free_slots.len() {
            QUARANTINE.. => self.free_slots.pop_front().expect("the queue is not empty"),
            _ if self.slots.len() == Tag::SLOTS => return Err(exhausted()),
            _ => {
                self.slots
                    .push(Allocation::vacant(Tag::first_in(self.slots.len())));
                self.slots.len() - 1
            }
        };
        let new = &mut self.slots[slot];
        if std::mem::take(&mut new.is_exposed) {
            self.exposed.remove(&new.base);
        }
        new.bytes.reset(request.size as usize, self.filler);
        (new.tag, new.base, new.size, new.made_at) = (new.tag.successor(), base, request.size, at);
        (new.origin, new.state) = (request.origin, State::Writable);
        Ok(new.pointer())
    }

    /// Ends a live allocation.
    #[inline]
    pub(crate) fn release(&mut self, tag: Tag, at: u32) {
        let allocation = &mut self.slots[tag.slot()];
        (allocation.state, allocation.ended_at) = (State::Dead, at);
        allocation.bytes.reset(0, 0);
        self.used -= allocation.size + OVERHEAD;
        self.free_slots.push_back(tag.slot());
    }

    /// The heap allocation that a pointer is the start of, which the program may therefore free.
    pub(crate) fn freeable(&self, pointer: Cell) -> Result<&Allocation> {
        let pointer = self.with_provenance(pointer);
        match self.allocation(pointer.tag) {
            Some(found) if found.state == State::Dead => {
                Err(found.explain("memory is freed after its end"))
            }
            Some(found) if !matches!(found.origin, Origin::Heap | Origin::Input(_)) => {
                Err(found.explain("the freed memory is not on the heap"))
            }
            Some(found) if found.base != pointer.bits => {
                Err(found.explain("the freed pointer is not the start of its allocation"))
            }
            Some(found) => Ok(found),
            None => Err(self.refusal(pointer, "free")),
        }
    }

    /// The allocation with this tag, unless it ended long ago.
    #[inline]
    pub(crate) fn allocation(&self, tag: Tag) -> Option<&Allocation> {
        self.slots
            .get(tag.slot())
            .filter(|found| found.tag == tag && tag != Tag::NONE)
    }

    #[inline]
    pub(crate) fn allocation_mut(&mut self, tag: Tag) -> Option<&mut Allocation> {
        self.slots
            .get_mut(tag.slot())
            .filter(|found| found.tag == tag && tag != Tag::NONE)
    }

    /// The integer that a pointer converts to.
    pub(crate) fn expose(&mut self, pointer: Cell) -> Cell {
        if let Some(allocation) = self
            .allocation_mut(pointer.tag)
            .filter(|found| !found.is_exposed && found.origin != Origin::Open)
        {
            allocation.is_exposed = true;
            let base = allocation.base;
            self.exposed.insert(base, pointer.tag);
        }
        if pointer.is_poison() {
            pointer
        } else {
            Cell {
                tag: Tag::NONE,
                ..pointer
            }
        }
    }

    /// Gives an untagged address the provenance of the exposed allocation that it is in or just
    /// past.
    #[inline]
    pub(crate) fn with_provenance(&self, address: Cell) -> Cell {
        if address.tag != Tag::NONE {
            return address;
        } else if let Some(zone) = self.zones.of(address.bits) {
            let tag = self.tag_of_zone(zone);
            return Cell { tag, ..address };
        } else if self.exposed.is_empty() {
            return address;
        }
        match self.exposed.range(..=address.bits).next_back() {
            Some((base, &tag)) if address.bits - base <= self.slots[tag.slot()].size => {
                Cell { tag, ..address }
            }
            _ => address,
        }
    }

    /// How many heap allocations are live.
    pub(crate) fn heap_count(&self) -> usize {
        self.slots
            .iter()
            .filter(|found| found.origin == Origin::Heap && found.state != State::Dead)
            .count()
    }

    pub(crate) fn has_exposed(&self) -> bool {
        !self.exposed.is_empty()
    }

    /// Whether `moved`, which was computed from `pointer`, could have been so without leaving its
    /// allocation.
    #[inline]
    pub(crate) fn stays_in_bounds(&self, pointer: Cell, moved: Cell) -> bool {
        match self
            .allocation(pointer.tag)
            .filter(|found| found.state != State::External)
        {
            Some(found) => [pointer, moved]
                .iter()
                .all(|end| end.bits.wrapping_sub(found.base) <= found.size),
            // Nothing is known about the bounds of what has no provenance, is external, or ended
            // long ago.
            None => pointer.bits != 0 || moved.bits == 0,
        }
    }

    /// The slot and the offset in it of `size` bytes at a pointer.
    #[inline]
    fn locate(&self, pointer: Cell, size: u64, is_write: bool) -> Result<(usize, usize)> {
        if let Some(found) = self.slots.get(pointer.tag.slot()) {
            let offset = pointer.bits.wrapping_sub(found.base);
            let len = found.bytes.len() as u64;
            let is_allowed = if is_write {
                found.state == State::Writable
            } else {
                found.state != State::Dead
            };
            if found.tag == pointer.tag && is_allowed && offset <= len && size <= len - offset {
                return Ok((pointer.tag.slot(), offset as usize));
            }
        }
        self.locate_by_address(pointer, size, is_write)
    }

    #[cold]
    fn locate_by_address(
        &self,
        pointer: Cell,
        size: u64,
        is_write: bool,
    ) -> Result<(usize, usize)> {
        let found = self.with_provenance(pointer);
        if found.tag != pointer.tag {
            return self.locate(found, size, is_write);
        }
        Err(self.refusal(
            pointer,
            &format!(
                "{} of {}",
                if is_write { "write" } else { "read" },
                counted(size, "byte")
            ),
        ))
    }

    /// Says why `action` is not possible at a pointer.
    fn refusal(&self, pointer: Cell, action: &str) -> Fault {
        let Some(found) = self.allocation(pointer.tag) else {
            return Fault::undefined(match pointer {
                Cell {
                    tag: Tag::POISON, ..
                } => format!("{action} through a pointer that is poison"),
                Cell { unwritten: 1.., .. } => {
                    format!("{action} through a pointer that was never written")
                }
                Cell {
                    tag: Tag::NONE,
                    bits: 0..4096,
                    ..
                } => format!("{action} through a null pointer"),
                Cell {
                    tag: Tag::NONE,
                    bits,
                    ..
                } => format!("{action} at {bits:#x}, which is in no allocation"),
                _ => format!("use after free: {action} in memory that has ended"),
            });
        };
        if found.state == State::External {
            let fault = Fault::unsupported(format!(
                "a {action} in a global that the file does not define"
            ));
            return fault.with_note(found.made_at, "declared here");
        }
        let offset = pointer.bits.wrapping_sub(found.base) as i64;
        found.explain(&match found.state {
            State::Dead if found.origin == Origin::Stack => {
                format!("use after free: {action} in a slot that has ended")
            }
            State::Dead => format!("use after free: {action} in freed memory"),
            State::Dormant if action.starts_with("write") => {
                format!("{action} in a slot whose lifetime has ended")
            }
            State::Constant if action.starts_with("write") => {
                format!("{action} in constant memory")
            }
            _ => format!(
                "out of bounds: {action} at offset {offset} of an allocation of {}",
                counted(found.size, "byte")
            ),
        })
    }

    /// The contents of the allocation that `size` bytes at a pointer are read from, and their
    /// offset.
    #[inline]
    pub(crate) fn readable(&self, pointer: Cell, size: u64) -> Result<(&Bytes, usize)> {
        let (slot, offset) = self.locate(pointer, size, false)?;
        Ok((&self.slots[slot].bytes, offset))
    }

    /// Like `readable`, for writing.
    #[inline]
    pub(crate) fn writable(&mut self, pointer: Cell, size: u64) -> Result<(&mut Bytes, usize)> {
        let (slot, offset) = self.locate(pointer, size, true)?;
        Ok((&mut self.slots[slot].bytes, offset))
    }

    /// Lets `write` set all of `size` bytes at a pointer, given their allocation and their offset.
    #[inline]
    fn overwrite(
        &mut self,
        pointer: Cell,
        size: u64,
        write: impl FnOnce(&mut Bytes, usize),
    ) -> Result {
        self.writing(pointer, size, |memory, pointer| {
            memory
                .writable(pointer, size)
                .map(|(bytes, at)| write(bytes, at))
        })
    }

    /// Copies bytes as they are. The ranges may overlap.
    pub(crate) fn copy(&mut self, target: Cell, source: Cell, size: u64) -> Result {
        if size == 0 {
            return Ok(());
        }
        let source = self.for_reading(source, size, None)?;
        let (from, start) = self.locate(source, size, false)?;
        self.writing(target, size, |memory, target| {
            let (to, at) = memory.locate(target, size, true)?;
            let range = start..start + size as usize;
            match memory.slots.get_disjoint_mut([from, to]) {
                Ok([from, to]) => to.bytes.copy_from(at, &from.bytes, range),
                Err(_) => memory.slots[to].bytes.copy_within(at, range),
            }
            Ok(())
        })
    }

    /// Sets bytes to the low byte of a cell.
    pub(crate) fn fill(&mut self, target: Cell, byte: Cell, size: u64) -> Result {
        if size > 0 {
            self.overwrite(target, size, |bytes, at| {
                bytes.fill(at..at + size as usize, byte)
            })?;
        }
        Ok(())
    }

    pub(crate) fn write(&mut self, target: Cell, data: &[u8]) -> Result {
        if !data.is_empty() {
            self.overwrite(target, data.len() as u64, |bytes, at| bytes.write(at, data))?;
        }
        Ok(())
    }

    /// A value of `width` bits that nothing wrote.
    pub(crate) fn unwritten(&self, width: u32) -> Cell {
        Cell {
            bits: u64::from_le_bytes([self.filler; 8]),
            unwritten: u64::MAX,
            tag: Tag::NONE,
        }
        .truncate(width)
    }

    /// Starts or ends the lifetime of the stack slot that a pointer is the start of, and returns
    /// its size. Other memory is left alone.
    pub(crate) fn mark_lifetime(&mut self, pointer: Cell, starts: bool) -> u64 {
        let filler = self.filler;
        let is_slot = |found: &&mut Allocation| {
            found.origin == Origin::Stack
                && found.state != State::Dead
                && found.base == pointer.bits
        };
        let Some(slot) = self.allocation_mut(pointer.tag).filter(is_slot) else {
            return 0;
        };
        slot.state = if starts {
            State::Writable
        } else {
            State::Dormant
        };
        slot.bytes.reset(slot.size as usize, filler);
        if !starts {
            slot.bytes.fill(0..slot.size as usize, Cell::POISON);
        }
        slot.size
    }

    /// Up to 8 bytes as a cell, with the provenance that they share.
    pub(crate) fn word(&mut self, pointer: Cell, size: usize, big_endian: bool) -> Result<Cell> {
        let pointer = self.for_reading(pointer, size as u64, None)?;
        self.readable(pointer, size as u64)
            .map(|(bytes, at)| bytes.word(at, size, big_endian))
    }

    pub(crate) fn set_word(
        &mut self,
        pointer: Cell,
        size: usize,
        big_endian: bool,
        cell: Cell,
    ) -> Result {
        self.overwrite(pointer, size as u64, |bytes, at| {
            bytes.set_word(at, size, big_endian, cell)
        })
    }
}

impl Allocation {
    fn vacant(tag: Tag) -> Self {
        let origin = Origin::Heap;
        let state = State::Dead;
        let bytes = Bytes::default();
        Self {
            tag,
            base: 0,
            origin,
            state,
            bytes,
            size: 0,
            is_exposed: false,
            made_at: 0,
            ended_at: 0,
        }
    }

    /// A pointer to its start.
    pub(crate) fn pointer(&self) -> Cell {
        Cell {
            bits: self.base,
            unwritten: 0,
            tag: self.tag,
        }
    }

    fn explain(&self, what: &str) -> Fault {
        let fault = Fault::undefined(what);
        match (self.origin, self.state) {
            (Origin::Input(_) | Origin::Open, _) => fault,
            (_, State::Dead) => fault
                .with_note(self.made_at, "allocated here")
                .with_note(self.ended_at, "ended here"),
            _ => fault.with_note(self.made_at, "allocated here"),
        }
    }
}
