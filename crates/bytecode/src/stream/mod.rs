//! Bytecode to bytecode, a few functions at a time, on several threads.
//!
//! The module is [split](split::split) into pieces by the lengths of its functions. Then:
//!
//! 1. Threads decode the types, and read the outline of each piece, which gives every symbol.
//! 2. Threads read, verify, change and encode each piece, in an arena that they reuse.
//! 3. One thread numbers what is [new](numbering), and adds it to the input's tables.
//!
//! A file that cannot be split, or that has an error, takes these steps as one piece.

mod numbering;
mod split;

use std::io::Write;
use std::sync::Arc;

use inreg_base::{Diagnostic, Times, TransformError, parallel, timed};
use inreg_ir::{Body, Context, Location, Outer, SymbolList, Symbols, Traits, Verifier};

use self::numbering::InputNumbers;
use self::split::Layout;
use crate::encoding::{section, version};
use crate::read::{Decoder, Decoding, Extent, File, Input, Reader};
use crate::write::{Encoding, NUMBER_GAP, OpWriter, Put, Rope, Tables, fill};
use crate::{Parsed, llvm, read};

/// How many types a thread decodes at a time.
const TYPE_BATCH: usize = 128;
/// About how many bytes of text say as much as one of bytecode.
const TEXT_PER_BYTE: usize = 8;

/// What [`transform`] did.
pub struct Transformed<R> {
    /// What the caller's function returned for each part of the module, in order.
    pub reports: Vec<R>,
    /// Where the time went.
    pub times: Times,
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
    timed(&mut times.parse, || decode_types(&input, threads))?;
    let stream = Stream {
        input: &input,
        numbers: &InputNumbers::new(&input)?,
        threads,
    };
    let layout = timed(&mut times.parse, || split::split(&input.file))
        .ok()
        .flatten();
    let in_pieces = layout.as_ref().and_then(|layout| {
        let done = stream.in_pieces(layout, &worker, &mut times)?;
        Some((Some(layout.prefix), done))
    });
    let (prefix, done) = match in_pieces {
        Some(done) => done,
        None => (None, vec![stream.whole(worker())?]),
    };

    let mut reports = Vec::new();
    let mut encodings = Vec::new();
    for piece in done {
        times += piece.times;
        reports.push(piece.report);
        encodings.push(piece.encoding);
    }
    timed(&mut times.print, || finish(&input, prefix, encodings, out))?;
    Ok(Some(Transformed { reports, times }))
}

fn decode_types(input: &Input<'_, '_>, threads: usize) -> Parsed<()> {
    let count = input.file.raw.types.count;
    let decode = |decoder: &mut Decoder<'_, '_, '_>, batch: usize| {
        (batch * TYPE_BATCH..count)
            .take(TYPE_BATCH)
            .try_for_each(|index| decoder.type_at(index).map(drop))
    };
    let batches = count.div_ceil(TYPE_BATCH);
    parallel::try_map(threads, batches, || Decoder::new(input), decode).map(drop)
}

/// A piece that is ready but for its gaps.
struct Done<R> {
    encoding: Encoding,
    report: R,
    times: Times,
}

struct Stream<'i, 's, 'cx> {
    input: &'i Input<'s, 'cx>,
    numbers: &'i InputNumbers<'i, 's, 'cx>,
    threads: usize,
}

/// What one thread keeps from piece to piece.
struct Worker<'i, 's, 'cx, W> {
    reader: Reader<'i, 's, 'cx>,
    verifier: Verifier,
    work: W,
    writer: OpWriter<&'i InputNumbers<'i, 's, 'cx>>,
}

impl<'i, 's, 'cx> Stream<'i, 's, 'cx> {
    fn reader(&self) -> Reader<'i, 's, 'cx> {
        Reader::new(self.input)
    }

    fn worker<W>(&self, work: W) -> Worker<'i, 's, 'cx, W> {
        Worker {
            reader: self.reader(),
            verifier: Verifier::default(),
            work,
            writer: OpWriter::new(self.numbers),
        }
    }

    fn whole<R>(&self, work: impl FnMut(&mut Body<'cx>) -> Parsed<R>) -> Parsed<Done<R>> {
        let length = self.input.file.ir.remaining();
        self.worker(work)
            .run(length, |reader| reader.read_file(Extent::Everything))
    }

    /// `None` if the pieces are not independent after all, or if there is an error.
    fn in_pieces<R: Send, W: FnMut(&mut Body<'cx>) -> Parsed<R>>(
        &self,
        layout: &Layout<'s>,
        worker: &(impl Fn() -> W + Sync),
        times: &mut Times,
    ) -> Option<Vec<Done<R>>> {
        let outer = Arc::new(timed(&mut times.parse, || self.outer(layout))?);
        let state = || {
            let mut worker = self.worker(worker());
            worker.reader.body.set_outer(Arc::clone(&outer));
            worker
        };
        let pieces = &layout.pieces;
        let lengths = Vec::from_iter(pieces.iter().map(|p| p.ops.remaining() * TEXT_PER_BYTE));
        parallel::try_map_huge_first(self.threads, &lengths, state, |worker, index| {
            let piece = &pieces[index];
            worker.run(piece.ops.remaining(), |reader| {
                reader.read_ops(piece.ops, piece.count, Extent::Everything)
            })
        })
        .ok()
    }

    /// What each piece must know about the rest of the module.
    fn outer(&self, layout: &Layout<'s>) -> Option<Outer> {
        let mut shell = self.reader();
        shell.read_file(Extent::Shell).ok()?;
        let body = &shell.body;
        // Any other outermost op has been put into a module.
        let [module] = Vec::from_iter(body.walk_all())[..] else {
            return None;
        };
        Verifier::default().verify(body).ok()?;

        let outline = |reader: &mut Reader<'_, 's, '_>, index: usize| {
            let piece = &layout.pieces[index];
            let outcome = reader.read_ops(piece.ops, piece.count, Extent::Outline);
            let body = &reader.body;
            // Whether a terminator is in its place depends on the other pieces.
            if outcome.is_err()
                || body
                    .ops(body.top())
                    .any(|op| body.has(op, Traits::TERMINATOR))
            {
                return Err(());
            }
            let mut symbols = SymbolList::default();
            symbols.collect(body);
            Ok(symbols)
        };
        let count = layout.pieces.len();
        let mut symbols = SymbolList::default();
        for part in parallel::try_map(self.threads, count, || self.reader(), outline).ok()? {
            symbols.append(&part);
        }
        Some(Outer {
            attrs: body.attrs(module).to_vec(),
            symbols: Symbols::index(self.input.cx, symbols).ok()?,
        })
    }
}

impl<'i, 's, 'cx, W> Worker<'i, 's, 'cx, W> {
    /// Takes the ops that `read` makes of `length` bytes through all steps.
    fn run<R>(
        &mut self,
        length: usize,
        read: impl FnOnce(&mut Reader<'i, 's, 'cx>) -> Parsed<()>,
    ) -> Parsed<Done<R>>
    where
        W: FnMut(&mut Body<'cx>) -> Parsed<R>,
    {
        let mut times = Times::default();
        timed(&mut times.parse, || read(&mut self.reader))?;
        let Reader { body, origins, .. } = &mut self.reader;
        timed(&mut times.verify, || self.verifier.verify(body))?;
        let report = (self.work)(body)?;
        let encoding = timed(&mut times.print, || {
            self.writer.encode(body, origins, length)
        })?;
        Ok(Done {
            encoding,
            report,
            times,
        })
    }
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
