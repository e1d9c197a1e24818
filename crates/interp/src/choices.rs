//! The inputs of a run, each chosen when it is first read.
//!
//! A function that takes a pointer says nothing of what is behind it until it loads something. So
//! the checker decides a value at that moment, when its type is known, and remembers it. The second
//! version of the function then finds the same bytes, with whichever type it reads them. The list
//! of choices describes the run: to change one input, change its entry and run again.

use std::hash::{Hash, Hasher};

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::cell::low_bits;
use crate::layout::Scalar;
use crate::memory::Zones;
use crate::number::float;
use crate::program::Symbol;

/// A row of bytes that a run takes input from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    /// Eight bytes for each argument.
    Arguments,
    /// Open memory, as the call with this number left it. Zero stands for the caller.
    Open { epoch: u32 },
    /// Eight bytes for each result of a call to a function with no body.
    Results { call: u64 },
    /// What a variable of the first version starts with.
    Variable(Symbol),
    /// What a memref's buffer starts with.
    Buffer(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub(crate) space: Space,
    pub(crate) offset: u64,
}

impl Site {
    /// An argument or a result.
    pub(crate) fn nth(space: Space, index: usize) -> Self {
        let offset = 8 * index as u64;
        Self { space, offset }
    }

    fn after(self, bytes: u64) -> Self {
        let offset = self.offset.wrapping_add(bytes);
        Self { offset, ..self }
    }
}

/// One input, of at most 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Choice {
    pub(crate) site: Site,
    pub(crate) scalar: Scalar,
    pub(crate) bits: u64,
}

#[derive(Clone, Copy, Default)]
struct Word {
    bytes: [u8; 8],
    /// A bit for each byte that has a value.
    decided: u8,
    /// A bit for each byte that the run has read.
    read: u8,
}

/// A chain of pointers is likely to end after this many links.
const CHAIN_LENGTH: u8 = 5;

#[derive(Clone)]
pub(crate) struct Choices {
    /// What the run has read, in order.
    pub(crate) made: Vec<Choice>,
    pub(crate) zones: Zones,
    words: FxHashMap<(Space, u64), Word>,
    seed: u64,
    big_endian: bool,
    taken_zones: FxHashSet<u64>,
    next_zone: u64,
    /// How many loads lead to each zone.
    depths: FxHashMap<u64, u8>,
}

/// A hash whose bits are all fit to seed a generator.
pub(crate) fn mix(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    Rng::with_seed(hasher.finish()).u64(..)
}

impl Choices {
    /// Where two of the `given` choices overlap, the first holds. The seed decides all others.
    pub(crate) fn new(given: &[Choice], seed: u64, zones: Zones, big_endian: bool) -> Self {
        let mut choices = Self {
            made: Vec::with_capacity(given.len()),
            zones,
            words: FxHashMap::with_capacity_and_hasher(given.len(), Default::default()),
            seed,
            big_endian,
            taken_zones: FxHashSet::default(),
            next_zone: 0,
            depths: FxHashMap::default(),
        };
        for &choice in given.iter().rev() {
            choices.set(choice, false);
            choices.taken_zones.extend(zones.of(choice.bits));
        }
        choices
    }

    /// The position in a value of each of its bytes, in the order of memory.
    fn shifts(&self, scalar: Scalar) -> impl Iterator<Item = (u64, u32)> + use<> {
        let size = scalar.width().div_ceil(8);
        let big_endian = self.big_endian;
        (0..size).map(move |at| (at.into(), 8 * if big_endian { size - 1 - at } else { at }))
    }

    fn set(&mut self, Choice { site, scalar, bits }: Choice, is_read: bool) {
        let mut shifts = self.shifts(scalar).peekable();
        while let Some(&(first, _)) = shifts.peek() {
            let index = site.after(first).offset / 8;
            let word = self.words.entry((site.space, index)).or_default();
            while let Some((at, shift)) =
                shifts.next_if(|&(at, _)| site.after(at).offset / 8 == index)
            {
                let byte = site.after(at).offset % 8;
                word.bytes[byte as usize] = (bits >> shift) as u8;
                word.decided |= 1 << byte;
                word.read |= u8::from(is_read) << byte;
            }
        }
    }

    /// The bits at a site, a mask of those that are decided, and whether all were read.
    fn look_up(&self, site: Site, scalar: Scalar) -> (u64, u64, bool) {
        let mut found = (0, 0, true);
        let mut word = Word::default();
        for (at, shift) in self.shifts(scalar) {
            let offset = site.after(at).offset;
            let byte = offset % 8;
            if at == 0 || byte == 0 {
                let key = (site.space, offset / 8);
                word = self.words.get(&key).copied().unwrap_or_default();
            }
            if word.decided >> byte & 1 == 1 {
                found.0 |= u64::from(word.bytes[byte as usize]) << shift;
                found.1 |= 0xFF << shift;
            }
            found.2 &= word.read >> byte & 1 == 1;
        }
        found
    }

    /// The value at a site, if the run has read all of it.
    pub(crate) fn known(&self, site: Site, scalar: Scalar) -> Option<u64> {
        let (bits, _, is_read) = self.look_up(site, scalar);
        is_read.then_some(bits)
    }

    /// The value at a site, if it is decided.
    pub(crate) fn given(&self, site: Site, scalar: Scalar) -> Option<u64> {
        let (bits, decided, _) = self.look_up(site, scalar);
        (decided.count_ones() >= scalar.width()).then_some(bits & low_bits(scalar.width()))
    }

    /// Notes a value that was chosen elsewhere.
    pub(crate) fn record(&mut self, choice: Choice) {
        self.set(choice, true);
        self.made.push(choice);
        if let (Scalar::Pointer(_), Some(zone)) = (choice.scalar, self.zones.of(choice.bits)) {
            let depth = self.depth(choice.site).saturating_add(1);
            self.depths.entry(zone).or_insert(depth);
        }
    }

    /// The value at a site, of which the bytes that are still open are decided now.
    pub(crate) fn choose(&mut self, site: Site, scalar: Scalar) -> u64 {
        let (mut bits, decided, is_read) = self.look_up(site, scalar);
        if !is_read {
            if decided.count_ones() < scalar.width() {
                bits |= self.invent(site, scalar) & low_bits(scalar.width()) & !decided;
            }
            self.record(Choice { site, scalar, bits });
        }
        bits
    }

    pub(crate) fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    /// How this run fills memory that is copied before anything gives it a type.
    pub(crate) fn untyped(&self) -> Scalar {
        Scalar::Int([8, 32, 64, 64][(self.seed >> 8) as usize % 4])
    }

    /// A pointer to a zone that no other input points to.
    pub(crate) fn fresh_pointer(&mut self) -> u64 {
        while !self.taken_zones.insert(self.next_zone) {
            self.next_zone += 1;
        }
        self.zones.shared(self.next_zone)
    }

    /// A pointer to a certain zone, which new pointers then avoid.
    pub(crate) fn pointer_to(&mut self, zone: u64) -> u64 {
        self.taken_zones.insert(zone);
        self.zones.shared(zone)
    }

    fn depth(&self, site: Site) -> u8 {
        let zone = self.zones.of(site.offset);
        zone.and_then(|zone| self.depths.get(&zone).copied())
            .unwrap_or(0)
    }

    fn invent(&mut self, site: Site, scalar: Scalar) -> u64 {
        let mut rng = Rng::with_seed(mix((
            self.seed,
            site.offset,
            match site.space {
                Space::Open { epoch } => epoch.into(),
                Space::Results { call } => call,
                _ => 0,
            },
        )));
        // Small numbers keep loops short and sums defined. Each run has its own share of others.
        let zeros = [0, 1, 4, 10][self.seed as usize % 4];
        let wild = [0, 0, 1, 5][(self.seed >> 2) as usize % 4];
        match scalar {
            Scalar::Pointer(bits) if bits == self.zones.pointer_bits => {
                self.pointer(site, &mut rng)
            }
            Scalar::Pointer(_) => 0,
            _ if rng.u8(..16) < zeros => 0,
            _ if rng.u8(..16) < wild => unusual(scalar, &mut rng),
            Scalar::Float(kind) => float::encode(kind, rng.f64() * 16.0 - 6.0) as u64,
            Scalar::Int(8) if self.seed >> 4 & 1 == 1 && rng.u8(..16) > 0 => rng.u64(..256),
            Scalar::Int(8) => rng.u64(..8),
            Scalar::Int(_) => rng.u64(1..=8),
        }
    }

    fn pointer(&mut self, site: Site, rng: &mut Rng) -> u64 {
        let nulls = match self.depth(site) {
            CHAIN_LENGTH.. => 8,
            _ => [0, 1, 2, 6][(self.seed >> 5) as usize % 4],
        };
        if rng.u8(..16) < nulls {
            return 0;
        }
        // Neighbouring fields are often the start, the cursor and the end of one buffer.
        let size = i64::from(self.zones.pointer_bits / 8);
        let neighbour = [-1, 1, -2, 2].into_iter().find_map(|distance: i64| {
            let field = site.after((distance * size) as u64);
            let target = self.known(field, Scalar::Pointer(self.zones.pointer_bits))?;
            let moved = target.wrapping_add_signed(-distance * 48 * rng.i64(1..=3));
            self.zones.is_shared(moved).then_some(moved)
        });
        match neighbour {
            Some(pointer) if self.seed >> 7 & 1 == 1 && rng.bool() => pointer,
            _ => self.fresh_pointer(),
        }
    }
}

/// A number at an edge of its type, or any other that small numbers do not stand for.
pub(crate) fn unusual(scalar: Scalar, rng: &mut Rng) -> u64 {
    const FLOATS: [f64; 12] = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.5,
        2.0,
        100.0,
        1e30,
        1e-30,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];
    let width = scalar.width();
    let bits = match (scalar, rng.u8(..8)) {
        (Scalar::Float(kind), 0..4) => {
            float::encode(kind, FLOATS[rng.usize(..FLOATS.len())]) as u64
        }
        (Scalar::Float(kind), 4..6) => float::encode(kind, rng.i32(-20..300).into()) as u64,
        (Scalar::Float(kind), _) => {
            float::encode(kind, (rng.f64() - 0.5) * 2f64.powi(rng.i32(-8..40))) as u64
        }
        (_, 0) => rng.i64(-9..0) as u64,
        (_, 1) => low_bits(width - 1).wrapping_add(rng.u64(..2)),
        (_, 2) => (1 << rng.u32(..width)) - rng.u64(..2),
        (_, 3 | 4) => rng.u64(..40),
        (_, 5) => rng.i64(-300..=300) as u64,
        _ => rng.u64(..) >> rng.u32(..64),
    };
    bits & low_bits(width)
}
