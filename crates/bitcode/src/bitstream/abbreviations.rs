//! Abbreviations: the layouts that a file defines for its commonest records.

use smallvec::SmallVec;

use super::FIRST_ABBREVIATION;

/// The characters that [`Scalar::Char6`] can hold.
pub(super) const CHAR6: &[u8; 64] =
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

// How the definition of an abbreviation names each encoding.
pub(super) const FIXED: u64 = 1;
pub(super) const VBR: u64 = 2;
pub(super) const ARRAY: u64 = 3;
pub(super) const SIX_BIT_CHARACTER: u64 = 4;
pub(super) const BLOB: u64 = 5;

/// How one number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    /// Not at all: it is always this.
    Literal(u64),
    /// In this many bits.
    Fixed(u32),
    /// In chunks of this many bits, of which the highest says that another chunk follows.
    Vbr(u32),
    /// As an index into [`CHAR6`].
    Char6,
}

/// What follows the scalars of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tail {
    None,
    /// A count, and that many numbers.
    Array(Scalar),
    /// A count, and that many bytes on a 32-bit boundary.
    Blob,
}

/// The layout of a record.
#[derive(Clone, Debug)]
pub(crate) struct Abbreviation {
    pub(super) code: Scalar,
    pub(super) scalars: SmallVec<[Scalar; 8]>,
    pub(super) tail: Tail,
}

impl Abbreviation {
    pub(crate) fn new(code: u32, scalars: &[Scalar], tail: Tail) -> Self {
        Self {
            code: Scalar::Literal(code.into()),
            scalars: scalars.into(),
            tail,
        }
    }
}

/// The abbreviations that every block of one kind starts with.
#[derive(Default)]
pub(super) struct Abbreviations {
    pub list: Vec<Abbreviation>,
    /// For each record code, a bit for each abbreviation that a writer should try.
    by_code: Vec<u32>,
}

impl Abbreviations {
    /// The positions in the list of those for this code, as a set of bits.
    #[inline]
    pub(super) fn candidates(&self, code: u32) -> u32 {
        self.by_code.get(code as usize).copied().unwrap_or(0)
    }

    /// A width for ids that leaves room to define one more abbreviation.
    pub(super) fn id_width(&self) -> u32 {
        (FIRST_ABBREVIATION + self.list.len() as u64).ilog2() + 1
    }
}

/// The abbreviations for each kind of block, which the `BLOCKINFO` block defines.
#[derive(Default)]
pub(crate) struct BlockInfo {
    pub(super) blocks: Vec<Abbreviations>,
}

impl BlockInfo {
    /// LLVM's block ids and record codes are all below this.
    const MAX_ID: u32 = 128;

    pub(crate) fn add(&mut self, block: u32, abbreviation: Abbreviation) {
        // A block of an unknown kind is never entered.
        if block >= Self::MAX_ID {
            return;
        }
        if self.blocks.len() <= block as usize {
            self.blocks
                .resize_with(block as usize + 1, Default::default);
        }
        let known = &mut self.blocks[block as usize];
        if let Scalar::Literal(code) = abbreviation.code
            && code < Self::MAX_ID.into()
            && abbreviation.tail != Tail::Blob
            && known.list.len() < u32::BITS as usize
        {
            known.by_code.resize(Self::MAX_ID as usize, 0);
            known.by_code[code as usize] |= 1 << known.list.len();
        }
        known.list.push(abbreviation);
    }

    #[inline]
    pub(super) fn of(&self, block: u32) -> &Abbreviations {
        self.blocks.get(block as usize).unwrap_or(&NO_ABBREVIATIONS)
    }
}

pub(super) static NO_ABBREVIATIONS: Abbreviations = Abbreviations {
    list: Vec::new(),
    by_code: Vec::new(),
};
