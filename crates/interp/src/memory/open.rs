//! The memory behind the pointers that the checker gives to a function.
//!
//! Nothing says how large the objects of a caller are, nor which pointers lead into the same one.
//! So they all lie in one huge allocation, as if the caller had carved them from an arena. An input
//! pointer is then just a number, which is the same in both versions and may be compared with any
//! other. New pointers lead to the middles of *zones*, which are far apart. A `noalias` argument has
//! a zone that is an allocation of its own.
//!
//! Only what the program writes is stored here. All else comes from the run's [`Choices`]. An access
//! goes through a *window*: an ordinary allocation that holds just the bytes concerned.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Allocation, Bytes, Memory, Origin, State};
use crate::cell::{Cell, Tag};
use crate::choices::{Choices, Site, Space};
use crate::layout::{Layout, Scalar};
use crate::stop::{Fault, Result};

/// How the addresses of open memory are divided. They lie below those of all other allocations.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Zones {
    pub(crate) pointer_bits: u32,
    start: u64,
    span: u64,
    /// How many belong to the one shared allocation. The exclusive ones follow.
    shared: u64,
    /// The bytes in all zones.
    size: u64,
}

impl Zones {
    pub(crate) fn new(pointer_bits: u32) -> Self {
        let start = 1 << (pointer_bits.min(47) - 3);
        // The distance of two pointers is then a multiple of most sizes of elements.
        let span = match pointer_bits {
            47.. => 315 << 20,
            32.. => 315 << 10,
            _ => start / 16,
        };
        let count = start / span;
        Self {
            pointer_bits,
            start,
            span,
            shared: count - count / 4,
            size: count * span,
        }
    }

    /// The zone that an address is in.
    #[inline]
    pub(crate) fn of(self, address: u64) -> Option<u64> {
        let offset = address.wrapping_sub(self.start);
        (offset < self.size).then(|| offset / self.span)
    }

    pub(crate) fn is_shared(self, address: u64) -> bool {
        self.of(address).is_some_and(|zone| zone < self.shared)
    }

    pub(crate) fn middle(self, zone: u64) -> u64 {
        self.start + zone * self.span + self.span / 2
    }

    /// The middle of a shared zone. Their numbers wrap around.
    pub(crate) fn shared(self, number: u64) -> u64 {
        self.middle(number % self.shared)
    }

    /// An address as reports show it.
    pub(crate) fn show(self, address: u64) -> Option<String> {
        let zone = self.of(address)?;
        let name = match zone.checked_sub(self.shared) {
            Some(number) => format!("unaliased object {number}"),
            None => format!("object {zone}"),
        };
        Some(crate::show::show_place(
            &name,
            address.wrapping_sub(self.middle(zone)) as i64,
        ))
    }
}

/// Those of eight aligned bytes that the program wrote.
pub(crate) type Word = [Option<Byte>; 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Byte {
    bits: u8,
    unwritten: u8,
    tag: Tag,
}

impl Byte {
    pub(crate) fn cell(self) -> Cell {
        Cell {
            bits: self.bits.into(),
            unwritten: self.unwritten.into(),
            tag: self.tag,
        }
    }
}

/// A word that is not as an observer last saw it.
#[derive(Clone, Copy)]
pub(crate) struct Patch {
    pub(crate) site: Site,
    pub(crate) old: Word,
    pub(crate) new: Word,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    now: Word,
    seen: Word,
}

/// The part of open memory that someone outside the function can reach.
#[derive(Clone, Default)]
pub(crate) struct Reach {
    /// Whether it includes the shared zones, and those that were [published](OpenMemory::publish).
    pub(crate) is_wide: bool,
    pub(crate) zones: Vec<u64>,
}

/// What a word that is read or written counts against the limit on memory.
const WORD_COST: u64 = 256;

#[derive(Clone)]
pub(crate) struct OpenMemory {
    pub(crate) choices: Choices,
    /// By address.
    entries: BTreeMap<u64, Entry>,
    shared_tag: Tag,
    exclusive_tags: Vec<Tag>,
    /// One to read through and one to write through, as a copy needs both.
    windows: [Tag; 2],
    /// The last call that replaced all shared zones, and those that replaced single ones.
    epoch: u32,
    epochs: FxHashMap<u64, u32>,
    published: FxHashSet<u64>,
    constant: FxHashSet<u64>,
    freed: FxHashSet<u64>,
}

impl OpenMemory {
    /// Where the byte at an address comes from, unless the program wrote it.
    pub(crate) fn site(&self, address: u64) -> Site {
        let zones = self.choices.zones;
        let own = zones.of(address).and_then(|zone| self.epochs.get(&zone));
        let shared = if zones.is_shared(address) {
            self.epoch
        } else {
            0
        };
        let epoch = shared.max(own.copied().unwrap_or(0));
        Site {
            space: Space::Open { epoch },
            offset: address,
        }
    }

    pub(crate) fn is_written(&self, address: u64) -> bool {
        let entry = self.entries.get(&(address & !7));
        entry.is_some_and(|entry| entry.now[address as usize % 8].is_some())
    }

    /// The number of words that were written.
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    /// A number that grows whenever a call replaces some of what is in reach.
    pub(crate) fn age(&self, reach: &Reach) -> u32 {
        let zones = self.choices.zones;
        let replaced = self
            .epochs
            .iter()
            .filter(|&(&zone, _)| self.reaches(reach, zone));
        let sees_shared = reach.is_wide || reach.zones.iter().any(|&zone| zone < zones.shared);
        replaced
            .map(|(_, &epoch)| epoch)
            .fold(self.epoch * u32::from(sees_shared), u32::max)
    }

    /// Lets later calls reach an exclusive zone.
    pub(crate) fn publish(&mut self, zone: u64) {
        self.published.insert(zone);
    }

    /// Keeps calls from changing an exclusive zone.
    pub(crate) fn protect(&mut self, pointer: Cell) {
        self.constant.extend(self.choices.zones.of(pointer.bits));
    }

    fn reaches(&self, reach: &Reach, zone: u64) -> bool {
        let is_public = zone < self.choices.zones.shared || self.published.contains(&zone);
        (reach.is_wide && is_public) || reach.zones.contains(&zone)
    }

    fn in_reach<'a>(&'a self, reach: &'a Reach) -> impl Iterator<Item = (u64, &'a Entry)> {
        let is_live = move |address| {
            let zone = self.choices.zones.of(address);
            zone.is_some_and(|zone| self.reaches(reach, zone) && !self.freed.contains(&zone))
        };
        let entries = self
            .entries
            .iter()
            .map(|(&address, entry)| (address, entry));
        entries.filter(move |&(address, _)| is_live(address))
    }

    /// All words in reach that the program wrote, in order.
    pub(crate) fn written(&self, reach: &Reach) -> Vec<Patch> {
        let patch = |(address, entry): (u64, &Entry)| Patch {
            site: self.site(address),
            old: Word::default(),
            new: entry.now,
        };
        self.in_reach(reach).map(patch).collect()
    }

    /// The words in reach that changed since they were last observed, in order. Where one version
    /// has poison or unwritten bits, the other may have anything, so such words count as changed.
    /// So do those at the addresses that are `wanted`.
    pub(crate) fn observe(&mut self, reach: &Reach, wanted: impl Fn(u64) -> bool) -> Vec<Patch> {
        let is_arbitrary = |byte: &Byte| byte.unwritten != 0 || byte.cell().is_poison();
        let changed = self.in_reach(reach).filter(|&(address, entry)| {
            entry.now != entry.seen
                || entry.now.iter().flatten().any(is_arbitrary)
                || wanted(address)
        });
        let patches = Vec::from_iter(changed.map(|(address, entry)| Patch {
            site: self.site(address),
            old: entry.seen,
            new: entry.now,
        }));
        for patch in &patches {
            self.entries.insert(
                patch.site.offset,
                Entry {
                    now: patch.new,
                    seen: patch.new,
                },
            );
        }
        patches
    }

    /// Lets the call with this number replace everything in reach by new choices.
    pub(crate) fn replace(&mut self, reach: &Reach, call: u32) {
        let zones = self.choices.zones;
        let is_constant = |address| {
            zones
                .of(address)
                .is_some_and(|zone| self.constant.contains(&zone))
        };
        let lost = self.in_reach(reach).map(|(address, _)| address);
        for address in Vec::from_iter(lost.filter(|&address| !is_constant(address))) {
            self.entries.remove(&address);
        }
        let published = self.published.iter().filter(|_| reach.is_wide);
        let single = published
            .chain(&reach.zones)
            .filter(|zone| !self.constant.contains(zone));
        self.epochs.extend(single.map(|&zone| (zone, call)));
        if reach.is_wide {
            self.epoch = call;
        }
    }

    /// Fills some of `bytes` with a scalar at an address.
    fn read(
        &mut self,
        address: u64,
        scalar: Scalar,
        big_endian: bool,
        bytes: &mut Bytes,
        at: usize,
    ) {
        let size = scalar.width().div_ceil(8) as usize;
        let mut stored = [None; 8];
        let mut word = None;
        for (index, byte) in stored[..size].iter_mut().enumerate() {
            let address = address + index as u64;
            if index == 0 || address.is_multiple_of(8) {
                word = self.entries.get(&(address & !7));
            }
            *byte = word.and_then(|word| word.now[address as usize % 8]);
        }
        if stored[..size].contains(&None) {
            let bits = self.choices.choose(self.site(address), scalar);
            bytes.set_word(at, size, big_endian, Cell::new(bits));
        }
        for (index, byte) in stored.into_iter().enumerate() {
            byte.inspect(|byte| bytes.set_word(at + index, 1, false, byte.cell()));
        }
    }

    fn write(&mut self, address: u64, bytes: &Bytes) {
        let mut at = 0;
        while at < bytes.len() {
            let start = address + at as u64;
            let word = &mut self.entries.entry(start & !7).or_default().now;
            for byte in word[start as usize % 8..].iter_mut().take(bytes.len() - at) {
                let cell = bytes.word(at, 1, false);
                // An address in open memory says which allocation it is in.
                let is_open =
                    cell.tag == self.shared_tag || self.exclusive_tags.contains(&cell.tag);
                let tag = if is_open { Tag::NONE } else { cell.tag };
                *byte = Some(Byte {
                    bits: cell.bits as u8,
                    unwritten: cell.unwritten as u8,
                    tag,
                });
                at += 1;
            }
        }
    }
}

impl Memory {
    /// Makes the zones of `choices` accessible.
    pub(crate) fn open_with(&mut self, choices: Choices) {
        let zones = choices.zones;
        self.zones = zones;
        let shared_tag = self.add_open(zones.start, zones.shared * zones.span);
        let windows = [(); 2].map(|()| self.add_open(0, 0));
        self.open = Some(Box::new(OpenMemory {
            choices,
            entries: BTreeMap::new(),
            shared_tag,
            exclusive_tags: Vec::new(),
            windows,
            epoch: 0,
            epochs: FxHashMap::default(),
            published: FxHashSet::default(),
            constant: FxHashSet::default(),
            freed: FxHashSet::default(),
        }));
    }

    fn add_open(&mut self, base: u64, size: u64) -> Tag {
        let tag = Tag::first_in(self.slots.len());
        let (origin, state) = (Origin::Open, State::Writable);
        self.slots.push(Allocation {
            base,
            size,
            origin,
            state,
            ..Allocation::vacant(tag)
        });
        tag
    }

    /// # Panics
    /// Unless the checker made this memory.
    pub(crate) fn open(&self) -> &OpenMemory {
        self.open.as_ref().expect("the checker opens memory")
    }

    /// Like [`open`](Self::open), for changes.
    pub(crate) fn open_mut(&mut self) -> &mut OpenMemory {
        self.open.as_mut().expect("the checker opens memory")
    }

    /// A pointer to a zone that no other pointer reaches, unless all are taken.
    pub(crate) fn exclusive_pointer(&mut self) -> Option<Cell> {
        let zones = self.zones;
        let zone = zones.shared + self.open().exclusive_tags.len() as u64;
        let bits = zones.middle(zone);
        zones.of(bits)?;
        let tag = self.add_open(zones.start + zone * zones.span, zones.span);
        self.open_mut().exclusive_tags.push(tag);
        Some(Cell {
            bits,
            unwritten: 0,
            tag,
        })
    }

    /// The provenance that an address in a zone has.
    pub(super) fn tag_of_zone(&self, zone: u64) -> Tag {
        let open = self.open();
        match zone.checked_sub(self.zones.shared) {
            Some(number) => open
                .exclusive_tags
                .get(number as usize)
                .copied()
                .unwrap_or(Tag::NONE),
            None => open.shared_tag,
        }
    }

    /// The zone that a pointer leads to, if it is one into open memory.
    #[inline]
    pub(crate) fn zone(&self, pointer: Cell) -> Option<u64> {
        let zone = self.zones.of(pointer.bits)?;
        let tag = self.tag_of_zone(zone);
        (tag != Tag::NONE && [tag, Tag::NONE].contains(&pointer.tag)).then_some(zone)
    }

    /// Fails unless the program may access so many bytes, and counts what they may take.
    fn admit(&mut self, pointer: Cell, size: u64) -> Result {
        let pointer = self.with_provenance(pointer);
        let ends = [pointer, pointer.offset(size.saturating_sub(1))].map(|end| self.zone(end));
        match ends {
            [Some(first), Some(last)] if first <= last => {
                if [first, last]
                    .iter()
                    .any(|zone| self.open().freed.contains(zone))
                {
                    return Err(Fault::undefined("use after free: access to freed memory"));
                }
                let words = (self.open().len() + self.open().choices.made.len()) as u64 + size / 2;
                let more = (words * WORD_COST).saturating_sub(self.open_cost);
                self.open_cost += more;
                self.reserve(more)
            }
            _ => Err(Fault::undefined("out of bounds: access beyond an input")),
        }
    }

    fn show_in_window(&mut self, window: Tag, address: Cell, bytes: Bytes) -> Cell {
        let slot = &mut self.slots[window.slot()];
        (slot.base, slot.bytes) = (address.bits, bytes);
        Cell {
            tag: window,
            ..address
        }
    }

    fn empty_window(&mut self, window: Tag, size: u64) -> Bytes {
        let mut bytes = std::mem::take(&mut self.slots[window.slot()].bytes);
        bytes.reset(size as usize, 0);
        bytes
    }

    /// A pointer through which `size` bytes can be read now. They hold a value of `layout`, if that
    /// is known.
    #[inline]
    pub(crate) fn for_reading(
        &mut self,
        pointer: Cell,
        size: u64,
        layout: Option<&Layout>,
    ) -> Result<Cell> {
        match self.zone(pointer) {
            None => Ok(pointer),
            Some(_) => self.fetch(pointer, size, layout),
        }
    }

    fn fetch(&mut self, pointer: Cell, size: u64, layout: Option<&Layout>) -> Result<Cell> {
        self.admit(pointer, size)?;
        let window = self.open().windows[0];
        let mut bytes = self.empty_window(window, size);
        let open = self.open_mut();
        let big_endian = open.choices.is_big_endian();
        let untyped = open.choices.untyped();
        let mut done = 0;
        let mut read_up_to = |end: u64, typed: Option<Scalar>| {
            while done < end {
                let address = pointer.bits + done;
                let step = u64::from(untyped.width() / 8);
                let fits = address.is_multiple_of(step) && done + step <= end;
                let scalar = typed.unwrap_or(if fits { untyped } else { Scalar::Int(8) });
                open.read(address, scalar, big_endian, &mut bytes, done as usize);
                done += u64::from(scalar.width().div_ceil(8));
            }
        };
        if let Some(layout) = layout {
            layout.runs(0, 0, &mut |offset, _, scalar, count| {
                let width = scalar.width();
                if width <= 64 && (count == 1 || width.is_multiple_of(8)) {
                    read_up_to(offset, None);
                    read_up_to(
                        offset + count as u64 * u64::from(width.div_ceil(8)),
                        Some(scalar),
                    );
                }
            });
        }
        read_up_to(size, None);
        Ok(self.show_in_window(window, pointer, bytes))
    }

    /// Lets `write` set all of `size` bytes at a pointer.
    #[inline]
    pub(super) fn writing(
        &mut self,
        pointer: Cell,
        size: u64,
        write: impl FnOnce(&mut Self, Cell) -> Result,
    ) -> Result {
        if self.zone(pointer).is_none() {
            return write(self, pointer);
        }
        let window = self.start_writing(pointer, size)?;
        write(self, window)?;
        if let Some(open) = &mut self.open {
            open.write(pointer.bits, &self.slots[window.tag.slot()].bytes);
        }
        Ok(())
    }

    fn start_writing(&mut self, pointer: Cell, size: u64) -> Result<Cell> {
        self.admit(pointer, size)?;
        let window = self.open().windows[1];
        let bytes = self.empty_window(window, size);
        Ok(self.show_in_window(window, pointer, bytes))
    }

    /// In order.
    pub(crate) fn freed_zones(&self) -> Vec<u64> {
        let mut zones = Vec::from_iter(self.open.iter().flat_map(|open| &open.freed).copied());
        zones.sort_unstable();
        zones
    }

    /// Ends the zone that a pointer is in, as `free` ends an allocation.
    pub(crate) fn free_zone(&mut self, zone: u64) -> Result {
        match self.open_mut().freed.insert(zone) {
            true => Ok(()),
            false => Err(Fault::undefined("memory is freed after its end")),
        }
    }
}
