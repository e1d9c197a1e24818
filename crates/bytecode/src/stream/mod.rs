//! Bytecode to bytecode or text, a few functions at a time, on several threads.
//!
//! The module is [split](split::split) into pieces by the lengths of its functions. Then:
//!
//! 1. Threads decode the types, and read the outline of each piece, which gives every symbol.
//! 2. Threads read, verify, change and write each piece, in an arena that they reuse.
//! 3. For bytecode, one thread numbers what is [new](numbering), and adds it to the input's tables.
//!
//! A file that cannot be split, or that has an error, is taken as one piece.

mod numbering;
mod pieces;
mod split;

use std::io::Write;

use inreg_base::{Diagnostic, Times, TransformError, parallel, timed};
use inreg_ir::{Body, Context, Location};
use inreg_mlir::{Parts, PrintMemory, PrintOptions, Source};

use self::numbering::InputNumbers;
use self::pieces::{Done, Place, Stream};
use crate::encoding::{section, version};
use crate::read::{Decoding, File, Input, Reader};
use crate::write::{Encoding, NUMBER_GAP, OpWriter, Put, Rope, Tables, fill};
use crate::{llvm, read};

/// What [`transform`] did.
pub struct Transformed<R> {
    /// What the caller's function returned for each part of the module, in order.
    pub reports: Vec<R>,
    /// Where the time went.
    pub times: Times,
}

impl<R> Transformed<R> {
    /// Adds the reports and times of some pieces, and returns what they were written as.
    fn collect<T>(&mut self, pieces: Vec<Done<T, R>>) -> Vec<T> {
        let collect = |piece: Done<T, R>| {
            self.times += piece.times;
            self.reports.push(piece.report);
            piece.written
        };
        pieces.into_iter().map(collect).collect()
    }
}

/// Reads and verifies bytecode, lets the caller change it, and writes it. Nothing is written if the
/// input is at fault, or if its version is too old for its tables to be kept; that gives `None`.
///
/// Each thread calls `worker` once, and then the function that it returns on some bodies. Such a
/// body holds either the whole module or some of its ops; the function must not add or remove
/// symbols. It may be given a part of the module a second time, and then only its later report is
/// kept.
pub fn transform<'cx, R: Send, W: FnMut(&mut Body<'cx>) -> Result<R, Diagnostic>>(
    cx: &'cx Context,
    bytes: &[u8],
    decoding: Decoding,
    threads: usize,
    worker: impl Fn() -> W + Sync,
    out: &mut dyn Write,
) -> Result<Option<Transformed<R>>, TransformError> {
    let mut times = Times::default();
    let file = timed(&mut times.parse, || File::open(bytes))?;
    if file.version < version::LATEST {
        return Ok(None);
    }
    let input = Input::new(cx, file, read::Tables::Copied, decoding);
    let stream = Stream {
        input: &input,
        threads,
    };
    let (types, layout) = timed(&mut times.parse, || {
        parallel::join(
            threads,
            || stream.decode_types(),
            || split::split(&input.file),
        )
    });
    types?;
    let numbers = InputNumbers::new(&input)?;
    let writer = || {
        let mut writer = OpWriter::new(&numbers);
        move |reader: &Reader<'_, '_, 'cx>, place: Place| {
            writer.encode(&reader.body, &reader.origins, place.length)
        }
    };
    let in_pieces = layout.ok().flatten().and_then(|layout| {
        let pieces = stream.in_pieces(&layout, &stream.shell()?, &worker, &writer, &mut times)?;
        Some((Some(layout.prefix), pieces))
    });
    let (prefix, pieces) = match in_pieces {
        Some(done) => done,
        None => (None, vec![stream.whole(worker(), writer())?]),
    };
    let reports = Vec::new();
    let mut done = Transformed { reports, times };
    let encodings = done.collect(pieces);
    timed(&mut done.times.print, || {
        finish(&input, prefix, encodings, out)
    })?;
    Ok(Some(done))
}

/// Like [`transform`], but writes text. If the file cannot be split, or is at fault, this writes
/// nothing and gives `None`.
pub fn transform_to_text<'cx, R: Send, W: FnMut(&mut Body<'cx>) -> Result<R, Diagnostic>>(
    cx: &'cx Context,
    bytes: &[u8],
    (decoding, printing): (Decoding, PrintOptions),
    threads: usize,
    worker: impl Fn() -> W + Sync,
    out: &mut dyn Write,
) -> Result<Option<Transformed<R>>, TransformError> {
    let mut times = Times::default();
    let file = timed(&mut times.parse, || File::open(bytes))?;
    let input = Input::new(cx, file, read::Tables::Dropped, decoding);
    let stream = Stream {
        input: &input,
        threads,
    };
    let source = Source::new("", b"", 0);
    let mut in_pieces = || {
        (input.file.version >= version::ISOLATED_SECTIONS).then_some(())?;
        let layout = timed(&mut times.parse, || split::split(&input.file)).ok()??;
        let shell = stream.shell()?;
        let count = layout.pieces.len();
        let parts = Parts::of_module(cx, shell.clone(), count, &source, printing, threads)?;
        let writer = || {
            let (parts, mut memory) = (&parts, PrintMemory::default());
            move |reader: &Reader<'_, '_, 'cx>, place: Place| {
                let printed = parts.fill_with_all(place.index, &reader.body, &mut memory);
                printed.ok_or_else(|| Diagnostic::unlocated("the piece cannot be printed alone"))
            }
        };
        let pieces = stream.in_pieces(&layout, &shell, &worker, &writer, &mut times)?;
        Some((parts, pieces))
    };
    let Some((parts, pieces)) = in_pieces() else {
        return Ok(None);
    };
    let reports = Vec::new();
    let mut done = Transformed { reports, times };
    done.collect(pieces);
    let resources = input.file.resources.clone();
    timed(&mut done.times.print, || {
        parts.finish(resources).write_to(out)
    })?;
    Ok(Some(done))
}

/// Fills the gaps, and writes the file. The pieces are the ops of the module that `prefix` starts;
/// without one, they are the outermost ops.
fn finish(
    input: &Input<'_, '_>,
    prefix: Option<&[u8]>,
    pieces: Vec<Encoding>,
    out: &mut dyn Write,
) -> Result<(), TransformError> {
    let layouts = llvm::Layouts::new(input.cx);
    let mut tables = Tables::extending(input, &layouts);
    let mut block = Rope::default();
    if prefix.is_some() {
        // The region has one block, and no values.
        block.tail.count(1);
        block.tail.count(0);
    }
    let op_count: usize = pieces.iter().map(|piece| piece.op_count).sum();
    block.tail.flagged(op_count as u64, false);
    for mut piece in pieces {
        for gap in piece.gaps {
            let number = u64::from(tables.number(gap.item));
            if number >> (7 * NUMBER_GAP - 1) != 0 {
                return Err(Diagnostic::unlocated("the bytecode has too many attributes").into());
            }
            let value = gap
                .flag
                .map_or(number, |flag| number << 1 | u64::from(flag));
            fill(&mut piece.bytes[gap.at..][..NUMBER_GAP], value);
        }
        block.push(piece.bytes);
    }

    let mut ops = Rope::default();
    if let Some(prefix) = prefix {
        ops.push(prefix);
        ops.tail.push(section::IR);
        ops.tail.count(block.len());
    }
    ops.append(block);
    // The producer says how to read the entries, most of which are the input's.
    let file = tables.finish(input.file.producer, ops, &input.file.resources);
    tables.check(Location::NOWHERE.offset)?;
    Ok(file.write_to(out)?)
}
