//! Names the aliases as `mlir-opt` does, and puts the file together.
//!
//! Aliases are sorted by depth, so that each is defined before it is used, then by name, then in the order in which they
//! were found. Equal names get suffixes.

use std::io::{self, Write};
use std::sync::mpsc;

use inreg_base::{Diagnostic, IdVec, parallel};
use inreg_ir::{Attr, Body};
use rustc_hash::FxHashMap;

use super::holes::{Chunk, Hole, copy_to_hole};
use super::names::write_number;
use super::search::{Search, Timing};
use super::{Memory, PrintOptions, Printer, Source, too_long};

/// How many definitions a thread prints at a time.
const BATCH: usize = 1024;

/// A printed file, ready to be written.
pub struct Printed<'cx> {
    chunks: Vec<Chunk>,
    resources: Vec<u8>,
    stems: Vec<&'cx str>,
    /// For each attribute with an alias, its index in `stems` and its suffix.
    names: IdVec<Attr, (u32, u32)>,
    threads: usize,
}

impl<'cx> Printed<'cx> {
    /// Names the aliases that `chunks` mention, and prints their definitions around them. `search` may have followed
    /// the first few already.
    pub(crate) fn new(
        mut search: Search<'cx>,
        source: &Source<'_>,
        mut chunks: Vec<Chunk>,
        resources: Vec<u8>,
        threads: usize,
    ) -> Result<Self, Diagnostic> {
        chunks.iter_mut().for_each(|chunk| search.follow(chunk));
        let Search { cx, attrs: visits, stems, found, .. } = search;

        // Stems were told apart by address, and two attributes may share one spelling.
        let ranks: Vec<usize> = stems.iter().map(|stem| stems.iter().filter(|other| *other < stem).count()).collect();
        let mut groups: FxHashMap<(u32, usize), Vec<(Attr, u32)>> = FxHashMap::default();
        for (attr, stem) in found {
            groups.entry((visits[attr].depth, ranks[stem as usize])).or_default().push((attr, stem));
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_unstable_by_key(|&(key, _)| key);

        let (mut names, mut counts, mut early, mut late) =
            (IdVec::default(), vec![0; stems.len()], Vec::new(), Vec::new());
        names.grow(visits.len(), (0, 0));
        for ((_, rank), group) in groups {
            for (attr, stem) in group {
                names[attr] = (stem, counts[rank]);
                counts[rank] += 1;
                if visits[attr].seen == Some(Timing::Late) { &mut late } else { &mut early }.push(attr);
            }
        }
        drop(visits);

        let batches: Vec<&[Attr]> = early.chunks(BATCH).chain(late.chunks(BATCH)).collect();
        let mut definitions = parallel::try_map(threads, batches.len(), Memory::default, |memory, index| {
            let body = Body::new(cx);
            let mut printer = Printer::new(&body, source, PrintOptions::default(), memory);
            batches[index].iter().for_each(|&attr| printer.alias_definition(attr));
            if printer.is_overfull() {
                Err(too_long(0))
            } else {
                Ok(Chunk { text: printer.out[..].into(), ..Chunk::default() })
            }
        })?;
        let at = early.len().div_ceil(BATCH);
        definitions.splice(at..at, chunks);
        Ok(Self { chunks: definitions, resources, stems, names, threads })
    }

    /// Writes the file, releasing its memory on the way.
    pub fn write_to(self, out: &mut dyn Write) -> io::Result<()> {
        if self.threads == 1 || self.chunks.len() < 64 {
            return self.fill(|text| out.write_all(text));
        }
        // Filling the holes takes about as long as the system takes to accept the text.
        let ((send_full, full), (send_empty, empty)) = (mpsc::sync_channel::<Vec<u8>>(2), mpsc::channel());
        std::thread::scope(|scope| {
            let hand_over =
                move |text: &mut Vec<u8>| send_full.send(std::mem::replace(text, empty.try_recv().unwrap_or_default()));
            std::thread::Builder::new().spawn_scoped(scope, move || self.fill(hand_over))?;
            full.into_iter().try_for_each(|text| out.write_all(&text).map(|()| _ = send_empty.send(text)))
        })
    }

    /// Gives `flush` the text with its holes filled, a buffer at a time.
    fn fill<E>(self, mut flush: impl FnMut(&mut Vec<u8>) -> Result<(), E>) -> Result<(), E> {
        const BUFFER: usize = 256 << 10;
        let (mut buffer, mut distinct) = (Vec::new(), FxHashMap::<Attr, u32>::default());
        for chunk in self.chunks {
            let mut rest = &*chunk.text;
            while let Some((hole, attr)) = copy_to_hole(&mut rest, &mut buffer) {
                match hole {
                    Hole::Escape => buffer.push(0xFF),
                    Hole::Distinct => {
                        let next = distinct.len() as u32;
                        write_number(*distinct.entry(attr).or_insert(next), &mut buffer);
                    }
                    _ => {
                        let (stem, suffix) = self.names[attr];
                        buffer.push(b'#');
                        buffer.extend_from_slice(self.stems[stem as usize].as_bytes());
                        if suffix > 0 {
                            write_number(suffix, &mut buffer);
                        }
                    }
                }
            }
            if buffer.len() >= BUFFER {
                flush(&mut buffer)?;
                buffer.clear();
            }
        }
        buffer.extend_from_slice(&self.resources);
        buffer.push(b'\n');
        flush(&mut buffer)
    }
}

impl Printer<'_> {
    fn alias_definition(&mut self, attr: Attr) {
        self.hole(Hole::Alias, attr);
        self.str(" = ");
        self.nested(|p| p.attr_inline(attr));
        self.byte(b'\n');
    }
}
