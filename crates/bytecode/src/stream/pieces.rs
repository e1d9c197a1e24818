//! Takes the pieces of a module through reading, verifying, the caller's passes and writing.

use std::sync::Arc;

use inreg_base::{Times, parallel, timed};
use inreg_ir::{Body, Outer, SymbolList, Symbols, Traits, Verifier};

use super::split::Layout;
use crate::Parsed;
use crate::read::{Decoder, Extent, Input, Reader};

/// How many types a thread decodes at a time.
const TYPE_BATCH: usize = 128;
/// About how many bytes of text say as much as one of bytecode.
const TEXT_PER_BYTE: usize = 8;

/// What became of a piece.
pub(super) struct Done<T, R> {
    pub(super) written: T,
    pub(super) report: R,
    pub(super) times: Times,
}

/// Which piece a reader has.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) index: usize,
    /// How many bytes it had in the input.
    pub(super) length: usize,
}

pub(super) struct Stream<'i, 's, 'cx> {
    pub(super) input: &'i Input<'s, 'cx>,
    pub(super) threads: usize,
}

impl<'i, 's, 'cx> Stream<'i, 's, 'cx> {
    fn reader(&self) -> Reader<'i, 's, 'cx> {
        Reader::new(self.input)
    }

    pub(super) fn decode_types(&self) -> Parsed<()> {
        let count = self.input.file.raw.types.count;
        let decode = |decoder: &mut Decoder<'_, '_, '_>, batch: usize| {
            (batch * TYPE_BATCH..count)
                .take(TYPE_BATCH)
                .try_for_each(|index| decoder.type_at(index).map(drop))
        };
        let batches = count.div_ceil(TYPE_BATCH);
        parallel::try_map(self.threads, batches, || Decoder::new(self.input), decode).map(drop)
    }

    /// Takes the whole file as one piece.
    pub(super) fn whole<T, R>(
        &self,
        work: impl FnMut(&mut Body<'cx>) -> Parsed<R>,
        write: impl FnMut(&Reader<'i, 's, 'cx>, Place) -> Parsed<T>,
    ) -> Parsed<Done<T, R>> {
        let length = self.input.file.ir.remaining();
        Worker::new(self.reader(), work, write).run(Place { index: 0, length }, |reader| {
            reader.read_file(Extent::Everything)
        })
    }

    /// The module without its ops, unless the outermost op is something else.
    pub(super) fn shell(&self) -> Option<Body<'cx>> {
        let mut shell = self.reader();
        shell.read_file(Extent::Shell).ok()?;
        Verifier::default().verify(&shell.body).ok()?;
        // Any other outermost op has been put into a module.
        (shell.body.walk_all().count() == 1).then_some(shell.body)
    }

    /// Each thread calls `worker` and `writer` once. `None` if the pieces are not independent after
    /// all, or if there is an error.
    pub(super) fn in_pieces<T: Send, R: Send, W, E>(
        &self,
        layout: &Layout<'s>,
        shell: &Body<'cx>,
        worker: &(impl Fn() -> W + Sync),
        writer: &(impl Fn() -> E + Sync),
        times: &mut Times,
    ) -> Option<Vec<Done<T, R>>>
    where
        W: FnMut(&mut Body<'cx>) -> Parsed<R>,
        E: FnMut(&Reader<'i, 's, 'cx>, Place) -> Parsed<T>,
    {
        let outer = Arc::new(Outer::new(
            shell.attrs(shell.first_op(shell.top())?).to_vec(),
            timed(&mut times.parse, || self.symbols(layout))?,
        ));
        let state = || {
            let mut reader = self.reader();
            reader.body.set_outer(Arc::clone(&outer));
            Worker::new(reader, worker(), writer())
        };
        let pieces = &layout.pieces;
        let lengths = Vec::from_iter(pieces.iter().map(|p| p.ops.remaining() * TEXT_PER_BYTE));
        parallel::try_map_huge_first(self.threads, &lengths, state, |worker, index| {
            let piece = &pieces[index];
            let length = piece.ops.remaining();
            worker.run(Place { index, length }, |reader| {
                reader.read_ops(piece.ops, piece.count, Extent::Everything)
            })
        })
        .ok()
    }

    fn symbols(&self, layout: &Layout<'s>) -> Option<Symbols> {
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
        Symbols::index(self.input.cx, symbols).ok()
    }
}

/// What one thread keeps from piece to piece.
struct Worker<'i, 's, 'cx, W, E> {
    reader: Reader<'i, 's, 'cx>,
    verifier: Verifier,
    work: W,
    write: E,
}

impl<'i, 's, 'cx, W, E> Worker<'i, 's, 'cx, W, E> {
    fn new(reader: Reader<'i, 's, 'cx>, work: W, write: E) -> Self {
        Self {
            reader,
            verifier: Verifier::default(),
            work,
            write,
        }
    }

    /// Takes the ops that `read` makes through all steps.
    fn run<T, R>(
        &mut self,
        place: Place,
        read: impl FnOnce(&mut Reader<'i, 's, 'cx>) -> Parsed<()>,
    ) -> Parsed<Done<T, R>>
    where
        W: FnMut(&mut Body<'cx>) -> Parsed<R>,
        E: FnMut(&Reader<'i, 's, 'cx>, Place) -> Parsed<T>,
    {
        let mut times = Times::default();
        timed(&mut times.parse, || read(&mut self.reader))?;
        timed(&mut times.verify, || {
            self.verifier.verify(&self.reader.body)
        })?;
        let report = (self.work)(&mut self.reader.body)?;
        let written = timed(&mut times.print, || (self.write)(&self.reader, place))?;
        Ok(Done {
            written,
            report,
            times,
        })
    }
}
