//! Puts the file together: the early aliases, the chunks with their holes filled, and the late
//! aliases.
//!
//! Threads make the text a part at a time while the caller's thread writes it, so it never exists
//! as a whole.

use std::io::Write;

use inreg_base::{Diagnostic, TransformError, parallel, write_number};
use inreg_ir::{Attr, Body, Context, Resources};
use rustc_hash::FxHashMap;

use super::aliases::AliasNames;
use super::holes::{Chunk, Hole, copy_to_hole, split_at_hole};
use super::search::Search;
use super::strings::write_symbol;
use super::{Memory, PrintOptions, Printer, Source, too_long};

const DEFINITIONS_PER_PART: usize = 1024;
/// About this many parts are in memory together, so each may have only a share of the limit.
const PARTS_AT_ONCE: usize = 4;
const PART_LENGTH: usize = 64 << 10;

/// A printed file, ready to be written.
pub struct Printed<'cx> {
    cx: &'cx Context,
    chunks: Vec<Chunk>,
    resources: Resources<'cx>,
    names: AliasNames,
    limit: usize,
    threads: usize,
}

enum Part<'a> {
    Definitions(&'a [Attr]),
    Chunks(&'a [Chunk]),
}

impl<'cx> Printed<'cx> {
    /// Names the aliases that `chunks` mention. `search` has followed them all.
    pub(crate) fn new(
        search: Search<'cx>,
        source: &Source<'_>,
        chunks: Vec<Chunk>,
        resources: Resources<'cx>,
        threads: usize,
    ) -> Self {
        let cx = search.cx;
        let limit = source.longest_output();
        Self {
            cx,
            chunks,
            resources,
            names: AliasNames::new(search),
            limit,
            threads,
        }
    }

    /// Writes the file, unless it turns out too long.
    pub fn write_to(self, out: &mut dyn Write) -> Result<(), TransformError> {
        let parts = self.parts();
        let mut distinct = FxHashMap::default();
        let mut filled = Vec::new();
        let mut room = self.limit;
        let make = |memory: &mut Memory, index: usize| match parts[index] {
            Part::Definitions(attrs) => self.define(attrs, memory),
            Part::Chunks(chunks) => self.fill(chunks),
        };
        let threads = if parts.len() < 8 { 1 } else { self.threads };
        parallel::in_order(threads, parts.len(), Memory::default, make, |text| {
            let text = text?;
            room = room.checked_sub(text.len()).ok_or_else(|| too_long(0))?;
            out.write_all(fill_others(&text, &mut distinct, &mut filled))
                .map_err(TransformError::Output)
        })?;
        super::resources::write(&self.resources, out)?;
        Ok(out.write_all(b"\n")?)
    }

    /// The whole text.
    pub fn into_text(self) -> Result<Vec<u8>, Diagnostic> {
        let mut text = Vec::new();
        self.write_to(&mut text)
            .map(|()| text)
            .map_err(TransformError::into_diagnostic)
    }

    fn parts(&self) -> Vec<Part<'_>> {
        let mut length = 0;
        let has_room = |chunk: &Chunk, _: &Chunk| {
            length = Some(length + chunk.text.len())
                .filter(|&sum| sum < PART_LENGTH)
                .unwrap_or(0);
            length > 0
        };
        let [early, late] = [&self.names.early, &self.names.late]
            .map(|attrs| attrs.chunks(DEFINITIONS_PER_PART).map(Part::Definitions));
        early
            .chain(self.chunks.chunk_by(has_room).map(Part::Chunks))
            .chain(late)
            .collect()
    }

    fn define(&self, attrs: &[Attr], memory: &mut Memory) -> Result<Vec<u8>, Diagnostic> {
        let body = Body::new(self.cx);
        let source = Source::new("", b"", 0);
        let mut printer = Printer::new(&body, &source, PrintOptions::default(), memory);
        (printer.alias_names, printer.limit) = (Some(&self.names), self.limit / PARTS_AT_ONCE);
        printer.out.reserve(2 * PART_LENGTH);
        for &attr in attrs {
            printer.alias(attr);
            printer.str(" = ");
            printer.nested(|p| p.attr_inline(attr));
            printer.byte(b'\n');
        }
        if printer.is_overfull() {
            Err(too_long(0))
        } else {
            Ok(std::mem::take(&mut printer.out))
        }
    }

    /// Fills all the holes that one thread can fill by itself.
    fn fill(&self, chunks: &[Chunk]) -> Result<Vec<u8>, Diagnostic> {
        let mut out = Vec::with_capacity(4 * PART_LENGTH);
        let text = |attr| self.cx.as_string(attr).expect("such a hole holds a string");
        for mut rest in chunks.iter().map(|chunk| &*chunk.text) {
            while let Some((hole, attr)) = copy_to_hole(&mut rest, &mut out) {
                match hole {
                    Hole::Alias | Hole::Location => self.names.write(attr, &mut out),
                    _ if out.len() > self.limit / PARTS_AT_ONCE => return Err(too_long(0)),
                    Hole::Text => out.extend_from_slice(text(attr)),
                    Hole::Symbol => write_symbol(text(attr), &mut out),
                    _ => out.extend_from_slice(&hole.encode(attr)),
                }
            }
        }
        Ok(out)
    }
}

/// Fills the holes that are left. Distinct attributes are numbered in order, so this is for one
/// thread.
fn fill_others<'a>(
    mut text: &'a [u8],
    distinct: &mut FxHashMap<Attr, u32>,
    filled: &'a mut Vec<u8>,
) -> &'a [u8] {
    filled.clear();
    while let Some((before, hole, attr, after)) = split_at_hole(text) {
        filled.extend_from_slice(before);
        let next = distinct.len() as u32;
        match hole {
            Hole::Distinct => write_number(*distinct.entry(attr).or_insert(next), filled),
            _ => filled.push(0xFF),
        }
        text = after;
    }
    if filled.is_empty() {
        return text;
    }
    filled.extend_from_slice(text);
    filled
}
