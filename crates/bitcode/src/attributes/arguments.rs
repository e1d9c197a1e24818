//! The arguments of attributes that bitcode packs into numbers. The IR holds the words that stand
//! between their parentheses, such as `read, argmem: readwrite`.

use crate::Result;
use crate::bitstream::{Fields, from_signed};
use crate::numbers::{self, Signedness};

/// An attribute whose argument is one number.
#[derive(Clone, Copy, Debug)]
pub(super) enum Packed {
    AllocKind,
    AllocSize,
    Captures,
    Memory,
    NoFpClass,
    UnwindTable,
    VscaleRange,
}

const ALLOC_KINDS: &[(&str, u64)] = &[
    ("alloc", 1),
    ("realloc", 2),
    ("free", 4),
    ("uninitialized", 8),
    ("zeroed", 16),
    ("aligned", 32),
];

// In these, a set of bits precedes its subsets.
const CAPTURES: &[(&str, u64)] = &[
    ("address", 3),
    ("address_is_null", 1),
    ("provenance", 12),
    ("read_provenance", 4),
    ("none", 0),
];
#[rustfmt::skip]
const FP_CLASSES: &[(&str, u64)] = &[
    ("all", 0x3FF), ("nan", 3), ("snan", 1), ("qnan", 2), ("inf", 0x204), ("ninf", 4),
    ("pinf", 0x200), ("zero", 0x60), ("nzero", 0x20), ("pzero", 0x40), ("sub", 0x90),
    ("nsub", 0x10), ("psub", 0x80), ("norm", 0x108), ("nnorm", 8), ("pnorm", 0x100),
];

/// `memory` has two bits for each of these. The one without a name is all other memory.
const LOCATIONS: [&str; 6] = [
    "argmem",
    "inaccessiblemem",
    "errnomem",
    "",
    "target_mem0",
    "target_mem1",
];
const ERRNO: usize = 2;
const OTHER: usize = 3;
const ACCESSES: [&str; 4] = ["none", "read", "write", "readwrite"];

/// The highest byte of `memory` is a version. Version 0 has three locations, and the last is all
/// other memory. So an older release reads version 1 rightly, unless `errnomem` is set apart.
const MEMORY_VERSION_SHIFT: u32 = 56;

impl Packed {
    pub(super) fn of(keyword: &str) -> Option<Self> {
        Some(match keyword {
            "allockind" => Self::AllocKind,
            "allocsize" => Self::AllocSize,
            "captures" => Self::Captures,
            "memory" => Self::Memory,
            "nofpclass" => Self::NoFpClass,
            "uwtable" => Self::UnwindTable,
            "vscale_range" => Self::VscaleRange,
            _ => return None,
        })
    }

    /// The words for a number that `release` of LLVM wrote. None are needed for the default.
    pub(super) fn spell(self, number: u64, release: Option<u32>) -> Option<String> {
        let high = number >> 32;
        let low = number as u32;
        Some(match self {
            Self::AllocKind => format!("\"{}\"", spell_set(ALLOC_KINDS, number, ",")?),
            Self::AllocSize if low == u32::MAX => high.to_string(),
            Self::AllocSize | Self::VscaleRange => format!("{high}, {low}"),
            Self::NoFpClass => spell_set(FP_CLASSES, number, " ").filter(|_| number != 0)?,
            Self::UnwindTable => ["sync", ""].get(low.checked_sub(1)? as usize)?.to_string(),
            Self::Memory => spell_memory(number, release)?,
            Self::Captures => {
                let other = spell_set(CAPTURES, number >> 4, ", ")?;
                match spell_set(CAPTURES, number & 15, ", ")? {
                    returned if returned == other => other,
                    returned if other == "none" => format!("ret: {returned}"),
                    returned => format!("{other}, ret: {returned}"),
                }
            }
        })
    }

    /// The inverse of [`spell`](Self::spell).
    pub(super) fn pack(self, text: &str) -> Option<u64> {
        let pair = || {
            let numbers = words(text).map(|word| word.parse::<u32>().ok().map(u64::from));
            match *numbers.collect::<Option<Vec<_>>>()? {
                [first] => Some((first, None)),
                [first, second] => Some((first, Some(second))),
                _ => None,
            }
        };
        match self {
            Self::AllocKind => pack_set(ALLOC_KINDS, text),
            Self::AllocSize => pair().map(|(size, n)| size << 32 | n.unwrap_or(u32::MAX.into())),
            Self::VscaleRange => pair().map(|(least, most)| least << 32 | most.unwrap_or(least)),
            Self::NoFpClass => text.parse().ok().or_else(|| pack_set(FP_CLASSES, text)),
            Self::UnwindTable => pack_set(&[("sync", 1), ("async", 2)], text),
            Self::Memory => pack_memory(text),
            Self::Captures => {
                let (other, returned) = text.split_once("ret:").unwrap_or((text, text));
                Some(pack_set(CAPTURES, other)? << 4 | pack_set(CAPTURES, returned)?)
            }
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',', ':', '"', '(', ')'])
        .filter(|word| !word.is_empty())
}

fn spell_set(table: &[(&str, u64)], mut bits: u64, separator: &str) -> Option<String> {
    let mut words = Vec::new();
    for &(word, mask) in table {
        if bits & mask == mask && (mask != 0 || words.is_empty()) {
            bits &= !mask;
            words.push(word);
        }
    }
    (bits == 0).then(|| words.join(separator))
}

fn pack_set(table: &[(&str, u64)], text: &str) -> Option<u64> {
    words(text).try_fold(0, |bits, word| {
        Some(bits | table.iter().find(|known| known.0 == word)?.1)
    })
}

fn spell_memory(number: u64, release: Option<u32>) -> Option<String> {
    // A location that the release does not have is part of its other memory.
    let (count, other) = match (number >> MEMORY_VERSION_SHIFT, release) {
        (0, _) => (ERRNO, ERRNO),
        (1, Some(21)) => (OTHER, OTHER),
        (1, _) => (LOCATIONS.len(), OTHER),
        _ => return None,
    };
    if (number as u32) >> (2 * LOCATIONS.len()) != 0 {
        return None;
    }
    let access = |location: usize| ACCESSES[(number >> (2 * location) & 3) as usize];
    let mut parts: Vec<String> = (0..count)
        .filter(|&location| access(location) != access(other))
        .map(|location| format!("{}: {}", LOCATIONS[location], access(location)))
        .collect();
    if access(other) != "none" || parts.is_empty() {
        parts.insert(0, access(other).to_owned());
    }
    Some(parts.join(", "))
}

fn pack_memory(text: &str) -> Option<u64> {
    let mut accesses = [0; LOCATIONS.len()];
    for part in text.split(',') {
        let (location, access) = part.split_once(':').unwrap_or(("", part));
        let access = ACCESSES.iter().position(|&each| each == access.trim())? as u64;
        match LOCATIONS.iter().position(|&each| each == location.trim())? {
            OTHER => accesses.fill(access),
            location => accesses[location] = access,
        }
    }
    let bits = accesses.iter().rev().fold(0, |bits, each| bits << 2 | each);
    Some(1 << MEMORY_VERSION_SHIFT | bits)
}

/// Reads the bounds of a range. Above 64 bits, an operand first says how many words each has.
pub(crate) fn read_bounds(fields: &mut Fields<'_>, width: u32) -> Result<String> {
    let counts = match width {
        ..=64 => 1 << 32 | 1,
        _ => fields.next()?,
    };
    let lower = numbers::read(fields, counts & 0xFFFF_FFFF, width, Signedness::Signed)?;
    let upper = numbers::read(fields, counts >> 32, width, Signedness::Signed)?;
    Ok(format!("{lower}, {upper}"))
}

/// The inverse of [`read_bounds`].
pub(crate) fn encode_bounds(text: &str, width: u32) -> Option<Vec<u64>> {
    let bounds = words(text).map(|word| numbers::parse(word.as_bytes()));
    let [lower, upper] = &*bounds.collect::<Option<Vec<_>>>()? else {
        return None;
    };
    if width > 64 {
        let [lower, upper] = [lower, upper].map(|bound| numbers::encode(bound, width));
        let counts = lower.len() as u64 | (upper.len() as u64) << 32;
        return Some([vec![counts], lower, upper].concat());
    }
    let unused = 64 - width;
    [lower, upper]
        .into_iter()
        .map(|bound| {
            Some(from_signed(
                (i128::try_from(bound).ok()? as i64) << unused >> unused,
            ))
        })
        .collect()
}

/// Reads `[width, bounds]` as `i8 0, 10`.
pub(super) fn read_range(fields: &mut Fields<'_>) -> Result<String> {
    let width = numbers::read_width(fields)?;
    Ok(format!("i{width} {}", read_bounds(fields, width)?))
}

pub(super) fn encode_range(text: &str) -> Option<Vec<u64>> {
    let (width, bounds) = text.strip_prefix('i')?.split_once(' ')?;
    let width = width.parse::<u16>().ok().filter(|&width| width > 0)?;
    Some([vec![width.into()], encode_bounds(bounds, width.into())?].concat())
}

/// Reads `[count, width, bounds...]` as `(0, 4), (8, 12)`.
pub(super) fn read_ranges(fields: &mut Fields<'_>) -> Result<String> {
    let count = fields.next()?;
    let width = numbers::read_width(fields)?;
    let ranges = (0..count).map(|_| Ok(format!("({})", read_bounds(fields, width)?)));
    Ok(ranges.collect::<Result<Vec<_>>>()?.join(", "))
}

pub(super) fn encode_ranges(text: &str) -> Option<Vec<u64>> {
    const WIDTH: u32 = 64;
    let ranges = text.split_terminator(')');
    let ranges = ranges.map(|bounds| encode_bounds(bounds, WIDTH));
    let ranges = ranges.collect::<Option<Vec<_>>>()?;
    Some([vec![ranges.len() as u64, WIDTH.into()], ranges.concat()].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: u64 = 1 << MEMORY_VERSION_SHIFT;

    #[test]
    fn words_and_numbers_match_those_of_llvm_22() {
        let cases = [
            (Packed::Memory, "read", VERSION_1 | 0x555),
            (
                Packed::Memory,
                "argmem: write, errnomem: read",
                VERSION_1 | 0x12,
            ),
            (
                Packed::Memory,
                "readwrite, target_mem1: read",
                VERSION_1 | 0x7FF,
            ),
            (Packed::Captures, "address, ret: provenance", 60),
            (Packed::Captures, "none", 0),
            (Packed::AllocSize, "0", 0xFFFF_FFFF),
            (Packed::VscaleRange, "2, 4", 2 << 32 | 4),
            (Packed::AllocKind, "\"alloc,zeroed\"", 17),
            (Packed::NoFpClass, "nan pinf", 0x203),
        ];
        for (packed, words, number) in cases {
            assert_eq!(packed.pack(words), Some(number), "{words}");
            assert_eq!(packed.spell(number, Some(22)).as_deref(), Some(words));
        }
    }

    #[test]
    fn memory_is_spelled_with_the_locations_of_its_release() {
        assert_eq!(spell_memory(0x15, Some(19)).unwrap(), "read");
        assert_eq!(spell_memory(VERSION_1 | 0x55, Some(21)).unwrap(), "read");
    }
}
