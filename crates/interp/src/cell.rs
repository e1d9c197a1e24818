//! The unit that every value is made of.
//!
//! A number takes one [`Cell`] for each 64 bits, the low ones first. Vectors, aggregates and
//! memrefs are their parts in a row; [`Layout`](crate::layout::Layout) says where each is.

/// What a cell or a byte is besides its bits: nothing, poison, or a pointer into one allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tag(u32);

impl Tag {
    /// A number, or a pointer that no allocation is known for.
    pub(crate) const NONE: Tag = Tag(0);
    pub(crate) const POISON: Tag = Tag(u32::MAX);
    /// How many allocations can exist at a time. The last slot would be poison's.
    pub(crate) const SLOTS: usize = (1 << 24) - 1;

    /// The provenance of the first allocation in a slot.
    pub(crate) fn first_in(slot: usize) -> Tag {
        Tag(slot as u32)
    }

    /// The provenance of the next allocation in the same slot.
    pub(crate) fn successor(self) -> Tag {
        Tag(self.0.wrapping_add(1 << 24))
    }

    #[inline]
    pub(crate) fn slot(self) -> usize {
        self.0 as usize & Self::SLOTS
    }

    /// Whether it names an allocation.
    #[inline]
    pub(crate) fn is_provenance(self) -> bool {
        self != Tag::NONE && self != Tag::POISON
    }
}

/// Up to 64 bits of a value. Both masks are zero above the value's width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cell {
    /// The bits. Those that are unwritten hold one of the values that they could have.
    pub(crate) bits: u64,
    /// The bits that may depend on memory which nothing wrote, or on `undef`.
    pub(crate) unwritten: u64,
    pub(crate) tag: Tag,
}

impl Cell {
    pub(crate) const ZERO: Cell = Cell::new(0);
    pub(crate) const POISON: Cell = Cell {
        bits: 0,
        unwritten: 0,
        tag: Tag::POISON,
    };

    #[inline]
    pub(crate) const fn new(bits: u64) -> Cell {
        Cell {
            bits,
            unwritten: 0,
            tag: Tag::NONE,
        }
    }

    #[inline]
    pub(crate) fn is_poison(self) -> bool {
        self.tag == Tag::POISON
    }

    /// Whether the bits say all that there is to say.
    #[inline]
    pub(crate) fn is_plain(self) -> bool {
        self.unwritten | u64::from(self.tag.0) == 0
    }

    /// This pointer, `bytes` further on.
    #[inline]
    pub(crate) fn offset(self, bytes: u64) -> Cell {
        Cell {
            bits: self.bits.wrapping_add(bytes),
            ..self
        }
    }

    /// The low `width` bits.
    #[inline]
    pub(crate) fn truncate(self, width: u32) -> Cell {
        Cell {
            bits: self.bits & low_bits(width),
            unwritten: self.unwritten & low_bits(width),
            tag: self.tag,
        }
    }
}

/// A mask of the `width` lowest bits, or of all 64.
#[inline]
pub(crate) fn low_bits(width: u32) -> u64 {
    1u64.checked_shl(width).map_or(u64::MAX, |bit| bit - 1)
}

/// The signed value of the low `width` bits.
#[inline]
pub(crate) fn sign_extend(bits: u64, width: u32) -> i64 {
    let unused = 64u32.saturating_sub(width);
    (bits as i64).wrapping_shl(unused).wrapping_shr(unused)
}

/// The number of cells in a number of `width` bits.
#[inline]
pub(crate) fn cells_for(width: u32) -> usize {
    width.div_ceil(64).max(1) as usize
}

/// Clears what lies above `width` in the cells of one number, and lets poison in any part take all
/// of it.
pub(crate) fn normalize(number: &mut [Cell], width: u32) {
    if number.iter().any(|cell| cell.is_poison()) {
        number.fill(Cell::POISON);
    } else if let [lower @ .., top] = number {
        *top = top.truncate(width - 64 * lower.len() as u32);
    }
}

/// A row of numbers of one width, seen as a single string of bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BitString {
    pub(crate) lanes: usize,
    pub(crate) width: u32,
    /// Whether the first lane holds the most significant bits.
    pub(crate) big_endian: bool,
}

impl BitString {
    /// The cell that holds a bit, the bit's place in it, and how many bits the cell has from there
    /// on.
    fn locate(self, position: u64) -> (usize, u32, u32) {
        let lane = (position / u64::from(self.width)) as usize;
        let bit = (position % u64::from(self.width)) as u32;
        let lane = if self.big_endian {
            self.lanes - 1 - lane
        } else {
            lane
        };
        (
            lane * cells_for(self.width) + bit as usize / 64,
            bit % 64,
            (64 - bit % 64).min(self.width - bit),
        )
    }

    /// The same bits, cut into the lanes of `to`. A lane that overlaps poison is poison.
    pub(crate) fn recut(self, cells: &[Cell], to: BitString) -> Vec<Cell> {
        let mut result = vec![Cell::ZERO; to.lanes * cells_for(to.width)];
        let total = |string: BitString| string.lanes as u64 * u64::from(string.width);
        let mut position = 0;
        while position < total(self).min(total(to)) {
            let (source, from_bit, available) = self.locate(position);
            let (target, to_bit, room) = to.locate(position);
            let source = cells[source];
            let target = &mut result[target];
            let count = available.min(room);
            target.bits |= (source.bits >> from_bit & low_bits(count)) << to_bit;
            target.unwritten |= (source.unwritten >> from_bit & low_bits(count)) << to_bit;
            if source.is_poison() {
                target.tag = Tag::POISON;
            }
            position += u64::from(count);
        }
        result
            .chunks_mut(cells_for(to.width))
            .for_each(|lane| normalize(lane, to.width));
        result
    }
}

/// The bits of a number of at most 128.
#[inline]
pub(crate) fn bits_of(number: &[Cell]) -> u128 {
    number
        .iter()
        .rfold(0, |bits, cell| bits << 64 | u128::from(cell.bits))
}
