//! Puts the file together: the early aliases, the chunks with their holes filled, and the late
//! aliases.
//!
//! Threads make the text a part at a time while the caller's thread writes it, so it never exists
//! as a whole.

use std::io::Write;

use inreg_base::{Diagnostic, Id, TransformError, parallel, write_number};
use inreg_ir::{Attr, AttrKind, Body, Context, Resources};
use rustc_hash::FxHashMap;

use super::aliases::AliasNames;
use super::dense::write_digits;
use super::holes::{Chunk, Hole, copy_to_hole, split_at_hole};
use super::search::Search;
use super::strings::write_symbol;
use super::text::{KeptAliases, unknown_names};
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
    kept_aliases: KeptAliases,
    kept_as_text: Vec<String>,
    renumbers_distinct: bool,
    limit: usize,
    threads: usize,
}

enum Part<'a> {
    Definitions(&'a [Attr]),
    KeptDefinitions,
    Chunks(&'a [Chunk]),
}

impl<'cx> Printed<'cx> {
    /// Names the aliases that `chunks` mention. `search` has followed them all.
    pub(super) fn new(
        search: Search<'cx>,
        source: &Source<'_>,
        chunks: Vec<Chunk>,
        resources: Resources<'cx>,
        threads: usize,
    ) -> Self {
        let cx = search.cx;
        let limit = source.longest_output();
        let needs = || chunks.iter().map(|chunk| &chunk.text_needs);
        Self {
            cx,
            renumbers_distinct: !search.spells_distinct
                && !needs().any(|needs| needs.spells_distinct),
            kept_aliases: KeptAliases::new(cx, needs(), &search.stems),
            kept_as_text: unknown_names(cx, needs()),
            chunks,
            resources,
            names: AliasNames::new(search),
            limit,
            threads,
        }
    }

    /// What was kept as text, sorted: the names of dialects, and of declared ops that have no
    /// format.
    pub fn kept_as_text(&self) -> &[String] {
        &self.kept_as_text
    }

    /// Writes the file, unless it turns out too long.
    pub fn write_to(self, out: &mut dyn Write) -> Result<(), TransformError> {
        let parts = self.parts();
        let mut writer = Writer {
            cx: self.cx,
            out,
            distinct_numbers: self.renumbers_distinct.then(FxHashMap::default),
            buffer: Vec::new(),
            room: self.limit,
        };
        let make = |memory: &mut Memory, index: usize| match parts[index] {
            Part::Definitions(attrs) => self.define(memory, |printer| {
                for &attr in attrs {
                    printer.alias(attr);
                    printer.definition(attr);
                }
            }),
            Part::KeptDefinitions => {
                self.define(memory, |printer| self.kept_aliases.define(printer))
            }
            Part::Chunks(chunks) => self.fill(chunks),
        };
        let threads = if parts.len() < 8 { 1 } else { self.threads };
        parallel::in_order(threads, parts.len(), Memory::default, make, |text| {
            writer.write(&text?)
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
            .chain((!self.kept_aliases.is_empty()).then_some(Part::KeptDefinitions))
            .chain(self.chunks.chunk_by(has_room).map(Part::Chunks))
            .chain(late)
            .collect()
    }

    fn define(
        &self,
        memory: &mut Memory,
        print: impl FnOnce(&mut Printer<'_>),
    ) -> Result<Vec<u8>, Diagnostic> {
        let body = Body::new(self.cx);
        let source = Source::new("", b"", 0);
        let mut printer = Printer::new(&body, &source, PrintOptions::default(), memory);
        (printer.alias_names, printer.limit) = (Some(&self.names), self.limit / PARTS_AT_ONCE);
        printer.out.reserve(2 * PART_LENGTH);
        print(&mut printer);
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
        for chunk in chunks {
            let mut rest = &*chunk.text;
            while let Some((hole, attr)) = copy_to_hole(&mut rest, &mut out) {
                match hole {
                    Hole::Alias | Hole::Location => self.names.write(attr, &mut out),
                    Hole::Value => write_number(chunk.names.values + attr.index() as u32, &mut out),
                    Hole::Argument => {
                        write_number(chunk.names.arguments + attr.index() as u32, &mut out)
                    }
                    _ if out.len() > self.limit / PARTS_AT_ONCE => return Err(too_long(0)),
                    Hole::KeptAlias => out.extend_from_slice(self.kept_aliases.name(attr)),
                    Hole::Text => out.extend_from_slice(text(attr)),
                    Hole::Symbol => write_symbol(text(attr), &mut out),
                    _ => out.extend_from_slice(&hole.encode(attr)),
                }
            }
        }
        Ok(out)
    }
}

impl Printer<'_> {
    /// Prints what follows the name of an alias where it is defined.
    pub(super) fn definition(&mut self, value: Attr) {
        self.str(" = ");
        self.nested(|p| p.attr_inline(value));
        self.byte(b'\n');
    }
}

/// Fills the holes that are left, and writes the result. Distinct attributes are numbered in order,
/// so this is for one thread.
struct Writer<'a> {
    cx: &'a Context,
    out: &'a mut dyn Write,
    /// `None` if they keep the numbers that they had.
    distinct_numbers: Option<FxHashMap<Attr, u32>>,
    buffer: Vec<u8>,
    /// How much more may be written.
    room: usize,
}

impl Writer<'_> {
    fn write(&mut self, mut text: &[u8]) -> Result<(), TransformError> {
        self.make_room(text.len())?;
        while let Some((before, hole, attr, after)) = split_at_hole(text) {
            self.buffer.extend_from_slice(before);
            match (hole, self.cx.attr(attr), &mut self.distinct_numbers) {
                (Hole::Distinct, _, Some(numbers)) => {
                    let next = numbers.len() as u32;
                    write_number(*numbers.entry(attr).or_insert(next), &mut self.buffer);
                }
                (Hole::Distinct, AttrKind::Distinct { id, .. }, None) => {
                    write!(self.buffer, "{id}")?
                }
                (Hole::Digits, AttrKind::Dense { data, .. }, _) => {
                    self.make_room(2 * data.len())?;
                    for block in data.chunks(PART_LENGTH) {
                        write_digits(block, &mut self.buffer);
                        self.flush()?;
                    }
                }
                _ => self.buffer.push(0xFF),
            }
            text = after;
        }
        self.flush()?;
        Ok(self.out.write_all(text)?)
    }

    fn make_room(&mut self, length: usize) -> Result<(), Diagnostic> {
        self.room = self.room.checked_sub(length).ok_or_else(|| too_long(0))?;
        Ok(())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.out
            .write_all(&self.buffer)
            .map(|()| self.buffer.clear())
    }
}
