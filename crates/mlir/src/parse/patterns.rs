//! Reads an op by recognizing its line.
//!
//! Leave out the names, and a compiler's output repeats a few thousand lines over and over:
//!
//! ```text
//! llvm.load %7 {alignment = 4 : i64} : !llvm.ptr -> i32      is      llvm.load % {alignment = 4 : i64} : ...
//! ```
//!
//! When the ordinary parser has read such a *skeleton* twice, the op that it made is kept as a
//! *pattern*, and later lines with that skeleton are built from it. This knows no op's syntax. It
//! relies on one fact about all of them: which values, blocks and symbol a line names does not
//! change how the rest is read, so long as no name is there twice.

use std::hash::BuildHasher;

use inreg_base::trailing_number;
use inreg_ir::{Attr, Block, Location, NamedAttr, NewOp, Op, OpKind, Shape, Type, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use wide::u8x16;

use super::names::Key;
use super::{Parsed, Parser, Use, is_word_byte};
use crate::scan;

const LONGEST_SKELETON: usize = 2048;
/// How many bytes are searched, or copied, at a time.
const WINDOW: usize = 64;
const MOST_NAMES: usize = 16;
/// Past this many, the patterns are forgotten and learned anew.
const MOST_PATTERNS: usize = 1 << 13;

/// A value that a pattern uses: the line's name at an index, and which of that name's values.
#[derive(Clone, Copy)]
struct Operand {
    name: u8,
    index: u32,
    ty: Type,
}

struct Pattern {
    kind: OpKind,
    shape: Option<Shape>,
    /// The operands, then the values on each edge.
    uses: Box<[Operand]>,
    operand_count: usize,
    group_sizes: Box<[u32]>,
    results: Box<[Type]>,
    attrs: Box<[NamedAttr]>,
    /// Which of the attributes is the line's symbol.
    symbol: Option<usize>,
    /// Each edge's target among the line's blocks, and how many values it passes.
    edges: Box<[(u8, usize)]>,
}

/// The line that was last taken apart.
struct Line {
    skeleton: [u8; LONGEST_SKELETON + WINDOW],
    length: usize,
    values: SmallVec<[(Key, u32); MOST_NAMES]>,
    blocks: SmallVec<[(Key, u32); MOST_NAMES]>,
    /// Where `@name` starts and ends.
    symbol: Option<(usize, usize)>,
    /// Where the token after the op starts. That may be its `loc`.
    next: u32,
}

pub(super) struct Patterns {
    line: Line,
    known: FxHashMap<Box<[u8]>, Pattern>,
    /// The hashes of skeletons that were seen once, as most of the others are never seen again.
    sightings: Vec<u32>,
}

impl Patterns {
    pub(super) fn new() -> Box<Self> {
        let (values, blocks) = Default::default();
        let line = Line {
            skeleton: [0; LONGEST_SKELETON + WINDOW],
            length: 0,
            values,
            blocks,
            symbol: None,
            next: 0,
        };
        Box::new(Self {
            line,
            known: FxHashMap::default(),
            sightings: vec![0; 1 << 12],
        })
    }
}

impl Parser<'_, '_> {
    /// Reads the op that starts here, without its results and location, by its pattern or else with
    /// `read`.
    #[inline]
    pub(super) fn op_by_pattern(&mut self, read: fn(&mut Self) -> Parsed<Op>) -> Parsed<Op> {
        // A line that opens a region is not taken apart, so the ops inside still find the patterns
        // here.
        let Some(mut patterns) = self.patterns.take() else {
            return read(self);
        };
        let start = self.at;
        let line = &mut patterns.line;
        if self.take_apart(line).is_none() {
            self.patterns = Some(patterns);
            return read(self);
        }
        let skeleton = &line.skeleton[..line.length];
        let op = match patterns.known.get(skeleton) {
            Some(pattern) => self.instantiate(pattern, line),
            None => read(self).inspect(|&op| {
                let hash = FxBuildHasher.hash_one(skeleton);
                let sighting = (hash >> 32) as usize % patterns.sightings.len();
                if std::mem::replace(&mut patterns.sightings[sighting], hash as u32) == hash as u32
                    && let Some(pattern) = self.generalize(op, start, line)
                {
                    if patterns.known.len() == MOST_PATTERNS {
                        patterns.known.clear();
                    }
                    patterns.known.insert(skeleton.into(), pattern);
                }
            }),
        };
        self.patterns = Some(patterns);
        op
    }

    /// Splits the rest of the line into its skeleton and its names, unless it is not the kind that
    /// has a pattern.
    #[inline]
    fn take_apart(&mut self, line: &mut Line) -> Option<()> {
        line.values.clear();
        line.blocks.clear();
        line.symbol = None;
        let text = self.text;
        let mut at = self.at;
        let mut length = 0;
        let mut window = at;
        let mut stops = stops_in(text, window)?;
        loop {
            while stops == 0 {
                window += WINDOW;
                stops = stops_in(text, window).filter(|_| window < at + LONGEST_SKELETON)?;
            }
            let stop = window + stops.trailing_zeros() as usize;
            stops &= stops - 1;
            // A quoted symbol may have a sigil in it.
            let Some(plain) = stop.checked_sub(at) else {
                continue;
            };
            if length + plain >= LONGEST_SKELETON {
                return None;
            }
            // A copy of a fixed length needs no call.
            if plain < WINDOW {
                line.skeleton[length..][..WINDOW].copy_from_slice(text.get(at..at + WINDOW)?);
            } else {
                line.skeleton[length..=length + plain].copy_from_slice(&text[at..=stop]);
            }
            (at, length) = (stop, length + plain);
            match text[stop] {
                b'\n' => break,
                b'@' => {
                    let end = at + 1 + self.symbol_length(at + 1)?;
                    line.symbol.replace((at, end)).is_none().then_some(())?;
                    at = end;
                }
                sigil => {
                    let (names, prefix) = if sigil == b'%' {
                        (&mut line.values, "")
                    } else {
                        (&mut line.blocks, "bb")
                    };
                    let (key, end) = self.key_at(at, prefix)?;
                    (names.len() < MOST_NAMES && names.iter().all(|name| name.0 != key))
                        .then_some(())?;
                    names.push((key, at as u32));
                    at = end;
                }
            }
            length += 1;
        }

        let skeleton = line.skeleton[..length].trim_ascii_end();
        let (skeleton, next, follower) = match skeleton {
            [.., b'{'] => return None,
            _ => match without_location(skeleton) {
                Some(op) => (op, at - (length - op.len()) + 1, b'l'),
                None => {
                    let indented = at + 1 + scan::blank_length(text, at + 1);
                    let next = if self.byte_at(indented) == b'%' {
                        indented
                    } else {
                        self.next_token(indented)
                    };
                    (skeleton, next, self.statement_class(next)?)
                }
            },
        };
        // What follows decides whether the op goes on, so it is part of the skeleton.
        (line.length, line.next) = (skeleton.len() + 1, next as u32);
        line.skeleton[line.length - 1] = follower;
        Some(())
    }

    /// The length of the name after an `@`, unless it has escapes.
    fn symbol_length(&self, at: usize) -> Option<usize> {
        match self.text[at..] {
            [b'"', ref quoted @ ..] => memchr::memchr3(b'"', b'\\', b'\n', quoted)
                .filter(|&end| quoted[end] == b'"')
                .map(|end| end + 2),
            _ => Some(self.word_bytes_at(at).len()).filter(|&length| length > 0),
        }
    }

    /// A byte that stands for all the tokens that any op's syntax treats like the one at `at`.
    #[inline]
    fn statement_class(&self, at: usize) -> Option<u8> {
        match self.byte_at(at) {
            first @ (b'%' | b'^' | b'}' | b'"') => Some(first),
            // No keyword has a dot.
            _ => self
                .text
                .get(at..)?
                .iter()
                .find(|&&byte| !byte.is_ascii_lowercase() && byte != b'_')
                .copied()
                .filter(|&byte| byte == b'.'),
        }
    }

    #[inline]
    fn instantiate(&mut self, pattern: &Pattern, line: &Line) -> Parsed<Op> {
        let location = Location {
            offset: self.offset(),
            attr: None,
        };
        let mut values = [Value::at(0); MOST_NAMES];
        for (value, operand) in values.iter_mut().zip(&pattern.uses) {
            let (key, offset) = line.values[usize::from(operand.name)];
            *value = self.resolve(
                Use {
                    key,
                    index: operand.index,
                    offset,
                },
                operand.ty,
            )?;
        }
        let (operands, mut passed) = values.split_at(pattern.operand_count);
        let parts = NewOp {
            location,
            operands,
            group_sizes: &pattern.group_sizes,
            results: &pattern.results,
            attrs: &pattern.attrs,
            regions: &[],
        };
        let op = self.body.create(pattern.kind, parts);
        if let Some((index, (start, end))) = pattern.symbol.zip(line.symbol) {
            self.body.attrs_mut(op)[index].value = self.symbol_between(start, end)?;
        }
        self.body.set_shape(op, pattern.shape);
        for &(name, count) in &pattern.edges {
            let (key, offset) = line.blocks[usize::from(name)];
            let target = self.block_named(key, offset);
            self.body.add_edge(
                op,
                target,
                passed.split_off(..count).expect("the pattern counted them"),
            );
        }
        self.seek(line.next);
        Ok(op)
    }

    fn symbol_between(&mut self, start: usize, end: usize) -> Parsed<Attr> {
        let spelling = &self.text[start..end];
        if let Some(&symbol) = self.attrs_by_spelling.get(spelling) {
            return Ok(symbol);
        }
        self.at = start;
        let symbol = self.cx.symbol_attr(self.symbol_name()?);
        self.attrs_by_spelling.insert(spelling, symbol);
        Ok(symbol)
    }

    /// Whether `text`, which is at `start`, uses an alias that gives an op the attribute `symbol`.
    /// The symbol that the text spells may then be somewhere else. This moves the cursor.
    fn has_alias_of(&mut self, symbol: Attr, text: &[u8], start: usize) -> bool {
        let cx = self.cx;
        let is_name = |&at: &usize| {
            text.get(at + 1)
                .is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'_')
        };
        memchr::memchr_iter(b'#', text).filter(is_name).any(|at| {
            self.at = start + at;
            self.alias_use().ok().flatten().is_some_and(|value| {
                value == symbol
                    || cx
                        .as_entries(value)
                        .unwrap_or_default()
                        .iter()
                        .any(|entry| entry.value == symbol)
            })
        })
    }

    /// The pattern of an op that was just read from `line`, if the op is all of that line and uses
    /// all its names.
    fn generalize(&mut self, op: Op, start: usize, line: &Line) -> Option<Pattern> {
        let text = self.text.get(start..self.at)?;
        let kind = self.body.kind(op);
        let is_qualified = text[0] == b'"' || self.word_at(start) == self.cx.op_name(kind);
        if self.offset() != line.next
            || !is_qualified
            || !self.is_settled_since(start)
            || !self.body.regions(op).is_empty()
            || self.body.edges(op).len() != line.blocks.len()
            || self.body.is_kept_as_text(op)
        {
            return None;
        }
        // A sigil inside a string or a comment is not a name.
        let skeleton = &line.skeleton[..line.length - 1];
        let mut is_quoted = false;
        for &byte in
            &skeleton[memchr::memchr3(b'"', b'\\', b'/', skeleton).unwrap_or(skeleton.len())..]
        {
            is_quoted ^= byte == b'"';
            if byte == b'\\'
                || (is_quoted && matches!(byte, b'%' | b'^' | b'@'))
                || (!is_quoted && byte == b'/')
            {
                return None;
            }
        }
        let symbol = match line.symbol {
            Some((first, end)) => {
                let symbol = self
                    .symbol_between(first, end)
                    .ok()
                    .filter(|&symbol| !self.has_alias_of(symbol, text, start));
                self.seek(line.next);
                let mut matching = self
                    .body
                    .attrs(op)
                    .iter()
                    .enumerate()
                    .filter(|(_, attr)| Some(attr.value) == symbol);
                Some(matching.next().filter(|_| matching.next().is_none())?.0)
            }
            None => None,
        };
        let targets: SmallVec<[Block; 4]> = line
            .blocks
            .iter()
            .map(|&(key, offset)| self.block_named(key, offset))
            .collect();
        let body = &self.body;
        let operand = |value: Value| {
            let found = line
                .values
                .iter()
                .zip(0..)
                .find_map(|(&(key, _), name)| Some((name, self.index_in_binding(key, value)?)));
            found.map(|(name, index)| Operand {
                name,
                index,
                ty: body.ty(value),
            })
        };
        let uses: Box<[Operand]> = body.used_values(op).map(operand).collect::<Option<_>>()?;
        let edge = |&edge: &inreg_ir::Edge| {
            Some((
                targets.iter().position(|&target| target == edge.target)? as u8,
                body.edge_args(edge).len(),
            ))
        };
        let edges: Box<[(u8, usize)]> = body.edges(op).iter().map(edge).collect::<Option<_>>()?;
        let uses_all = (0..line.values.len())
            .all(|name| uses.iter().any(|operand| usize::from(operand.name) == name));
        (uses_all && uses.len() <= MOST_NAMES).then(|| Pattern {
            kind,
            shape: self.cx.new_shape(),
            uses,
            operand_count: body.operands(op).len(),
            group_sizes: body.group_sizes(op).into(),
            results: body.types(body.results(op)).collect(),
            attrs: body.attrs(op).into(),
            symbol,
            edges,
        })
    }
}

/// A bit for each sigil and each newline in the window that starts at `at`.
#[inline(always)]
fn stops_in(text: &[u8], at: usize) -> Option<u64> {
    let (chunks, _) = text.get(at..at + WINDOW)?.as_chunks::<16>();
    Some(chunks.iter().rev().fold(0, |later, &chunk| {
        let is = |byte| u8x16::from_array(chunk).simd_eq(u8x16::splat(byte));
        later << 16 | u64::from((is(b'%') | is(b'^') | is(b'@') | is(b'\n')).to_bitmask())
    }))
}

/// What comes before ` loc(#name)`.
#[inline]
fn without_location(line: &[u8]) -> Option<&[u8]> {
    let line = line.strip_suffix(b")")?;
    let stem = &line[..line.len() - trailing_number(*line.last_chunk()?).1];
    let usual = stem.strip_suffix(b" loc(#loc");
    usual.or_else(|| {
        stem[..stem.iter().rposition(|&byte| !is_word_byte(byte))? + 1].strip_suffix(b" loc(#")
    })
}
