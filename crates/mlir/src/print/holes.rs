//! Printed text with holes in it.
//!
//! A hole is six bytes among the text: `0xFF`, which UTF-8 never has, then its kind and an
//! attribute's id. Text with holes can therefore be copied and remembered like any other.

use std::ops::RangeInclusive;

use inreg_base::Id;
use inreg_ir::Attr;

use super::Printer;
use super::names::NameCounts;
use super::text::{TextNeeds, spells_distinct};
use crate::scan;

const ESCAPE: u8 = 0xFF;
const HOLE_LENGTH: usize = 6;

/// What a hole stands for. Aliases are numbered in the order in which they are first mentioned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hole {
    /// The attribute's alias, which this also mentions.
    Alias,
    /// The alias of an op's location, which was mentioned where the op starts.
    Location,
    /// The name of an alias that only text uses, given as an encoded [`Piece`](crate::text::Piece).
    KeptAlias,
    /// The number of a distinct attribute.
    Distinct,
    /// The bytes of a string attribute, which spell a long type.
    Text,
    /// `@` and a long name.
    Symbol,
    /// The hexadecimal digits of a large dense attribute.
    Digits,
    /// The number of a value, counted from the first in its part of the module. It takes the place
    /// of the attribute's id.
    Value,
    /// Likewise for an argument, such as `%arg7`.
    Argument,
    /// The byte `0xFF` itself.
    Escape,
    /// No text: a mention of the attribute and of all inside it.
    Mention,
    /// Likewise, by an op's location. Such aliases can be defined at the end of the file.
    LateMention,
    /// No text: from here to the next such hole, aliases mention nothing.
    Quiet,
}

const HOLES: [Hole; 13] = {
    use Hole::*;
    [
        Alias,
        Location,
        KeptAlias,
        Distinct,
        Text,
        Symbol,
        Digits,
        Value,
        Argument,
        Escape,
        Mention,
        LateMention,
        Quiet,
    ]
};

/// A type or a name of this length is left as a hole. They are most of a C++ program, and all its
/// chunks are in memory at once.
pub(super) const WORTH_A_HOLE: RangeInclusive<usize> = 24..=4096;

/// A finished part of the output.
#[derive(Default)]
pub(super) struct Chunk {
    /// Its only holes are those that stand for text.
    pub(super) text: Box<[u8]>,
    /// The attributes that it mentions, in order, and whether each mention is late.
    pub(super) mentions: Box<[(Attr, bool)]>,
    pub(super) text_needs: TextNeeds,
    /// At first, how many numbers the part that this chunk starts has used. Once the parts are
    /// joined, the numbers that the chunk counts from.
    pub(super) names: NameCounts,
}

/// Moves the start of `text` to `out`, up to the next hole, and takes that too.
#[inline(always)]
pub(super) fn copy_to_hole(text: &mut &[u8], out: &mut Vec<u8>) -> Option<(Hole, Attr)> {
    *text = &text[scan::copy_until(text, ESCAPE, out)..];
    let (&hole, rest) = text.split_first_chunk()?;
    *text = rest;
    Some(decode(hole))
}

/// What comes before the first hole, that hole, and what follows it.
#[inline]
pub(super) fn split_at_hole(text: &[u8]) -> Option<(&[u8], Hole, Attr, &[u8])> {
    let (before, rest) = text.split_at(memchr::memchr(ESCAPE, text)?);
    let (&hole, after) = rest.split_first_chunk()?;
    let (hole, attr) = decode(hole);
    Some((before, hole, attr, after))
}

#[inline(always)]
fn decode([_, hole, id @ ..]: [u8; HOLE_LENGTH]) -> (Hole, Attr) {
    (
        HOLES[usize::from(hole)],
        Attr::new(u32::from_le_bytes(id) as usize),
    )
}

impl Hole {
    #[inline]
    pub(super) fn encode(self, attr: Attr) -> [u8; HOLE_LENGTH] {
        let [a, b, c, d] = (attr.index() as u32).to_le_bytes();
        [ESCAPE, self as u8, a, b, c, d]
    }
}

impl Printer<'_> {
    #[inline]
    pub(super) fn hole(&mut self, hole: Hole, attr: Attr) {
        self.out.extend_from_slice(&hole.encode(attr));
    }

    /// Writes an attribute's alias, or a hole for it.
    #[inline]
    pub(crate) fn alias(&mut self, attr: Attr) {
        match self.alias_names {
            Some(names) => names.write(attr, &mut self.out),
            None => self.hole(Hole::Alias, attr),
        }
    }

    /// Writes bytes that came from the input, and so may be anything.
    pub(super) fn raw(&mut self, bytes: &[u8]) {
        self.text_needs.spells_distinct |= spells_distinct(bytes);
        for (index, run) in bytes
            .split(|&byte| byte == ESCAPE && self.leaves_holes)
            .enumerate()
        {
            if index > 0 {
                self.out.extend_from_slice(&Hole::Escape.encode(Attr::UNIT));
            }
            self.out.extend_from_slice(run);
        }
    }

    /// All that was printed.
    pub(super) fn into_chunks(mut self) -> Vec<Chunk> {
        self.end_chunk();
        std::mem::take(&mut self.chunks)
    }

    pub(super) fn end_chunk(&mut self) {
        self.limit = self.limit.saturating_sub(self.out.len());
        let mut text = Vec::with_capacity(self.out.len());
        let mut mentions = Vec::new();
        let mut quiet = false;
        let mentioned = &mut self.memory.mentioned;
        mentioned.clear();
        let mut rest = &self.out[..];
        while let Some((hole, attr)) = copy_to_hole(&mut rest, &mut text) {
            quiet ^= hole == Hole::Quiet;
            if !matches!(hole, Hole::Mention | Hole::LateMention | Hole::Quiet) {
                text.extend_from_slice(&hole.encode(attr));
            }
            let is_late = hole == Hole::LateMention;
            if (is_late || hole == Hole::Mention || (hole == Hole::Alias && !quiet))
                && self.uses_aliases
                && mentioned
                    .get(attr)
                    .is_none_or(|was_late| was_late && !is_late)
            {
                mentioned.insert(attr, is_late);
                mentions.push((attr, is_late));
            }
        }
        self.out.clear();
        self.chunks.push(Chunk {
            text: text.into(),
            mentions: mentions.into(),
            text_needs: std::mem::take(&mut self.text_needs),
            names: NameCounts::default(),
        });
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        self.out.clear();
        self.memory.spare_buffer = std::mem::take(&mut self.out);
    }
}
