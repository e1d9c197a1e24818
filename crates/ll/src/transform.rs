//! Text to text, a function at a time, on several threads.
//!
//! After the [`Prelude`], the items are shared out in batches. A thread reads each function into an
//! arena that it reuses, hands it to the caller, and prints it if it changed. All else stays a
//! slice of the source.

use std::borrow::Cow;
use std::io::{self, Write};

use inreg_base::parallel::{self, Sequencer};
use inreg_base::{Diagnostic, TransformError};
use inreg_ir::{Body, Context, Op};

use crate::block_addresses::{self, Renumbering};
use crate::cursor::{Ident, Span};
use crate::prelude::Prelude;
use crate::print::{Declaration, FunctionPrinter, Writer, retype};
use crate::read::Reader;
use crate::scan::{Item, ItemKind};

/// How [`transform`] prints.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// Print everything from its parsed form, and not only what changed. Comments are lost.
    pub reprint: bool,
}

/// Reads and verifies `source`, lets the caller change each function definition, and writes the
/// result as it goes. After an error, `out` may have the start of it.
///
/// Each thread calls `worker` once, and then the function that it returns on bodies that hold one
/// `llvm.func`. That function may change what is inside the `llvm.func`, and nothing else. Its
/// results are returned in order.
pub fn transform<'cx, R: Send, W: FnMut(&mut Body<'cx>) -> Result<R, Diagnostic>>(
    cx: &'cx Context,
    source: &[u8],
    (options, threads): (PrintOptions, usize),
    worker: impl Fn() -> W + Sync,
    out: &mut (dyn Write + Send),
) -> Result<Vec<R>, TransformError> {
    let prelude = Prelude::read(cx, source, threads)?;
    let batches = prelude.batches();
    let first_token = prelude
        .items
        .first()
        .map_or(source.len(), |item| item.span.start as usize);
    out.write_all(&source[..if options.reprint { 0 } else { first_token }])?;

    // What becomes of these depends on functions that may come later, so with them nothing is
    // written until the end.
    let must_wait = !prelude.block_addresses.is_empty()
        || batches
            .iter()
            .any(|items| items[0].kind == ItemKind::UseListOrder);
    let writer = Sequencer::new(batches.len(), (out, Ok(())), write_piece);
    let state = || {
        let mut reader = Reader::new(cx, &prelude);
        reader.is_for_reprint = options.reprint;
        reader.body.set_outer(prelude.outer.clone());
        Worker {
            prelude: &prelude,
            reader,
            printer: FunctionPrinter::default(),
            work: worker(),
        }
    };
    let length = |items: &&[Item]| (items[items.len() - 1].span.end - items[0].span.start) as usize;
    let lengths: Vec<usize> = batches.iter().map(length).collect();
    let mut done = parallel::try_map_huge_first(threads, &lengths, state, |worker, index| {
        let mut batch = worker.batch(batches[index])?;
        if !must_wait {
            writer.add(index, std::mem::take(&mut batch.text));
        }
        Ok::<_, Diagnostic>(batch)
    })?;
    let (out, written) = writer.finish();
    written?;

    let has_changes = done.iter().any(|batch| batch.has_changes);
    let renumbering: Renumbering<'_> = done
        .iter_mut()
        .flat_map(|batch| batch.renumbering.drain())
        .collect();
    let mut reports = Vec::new();
    let mut declarations = Vec::new();
    for (items, batch) in batches.iter().zip(done) {
        // The order of a global's uses is stale if any function changed.
        if must_wait && !(has_changes && items[0].kind == ItemKind::UseListOrder) {
            out.write_all(
                block_addresses::mend(&batch.text, &renumbering)
                    .as_deref()
                    .unwrap_or(&batch.text),
            )?;
        }
        reports.extend(batch.reports);
        for declaration in batch.declarations {
            if !declarations.contains(&declaration) {
                declarations.push(declaration);
            }
        }
    }
    if !declarations.is_empty() {
        out.write_all(&[b"\n", &declarations.concat()[..]].concat())?;
    }
    Ok(reports)
}

/// Writes nothing more after an error.
fn write_piece(
    (out, status): &mut (&mut (dyn Write + Send), io::Result<()>),
    piece: Cow<'_, [u8]>,
) {
    if status.is_ok() {
        *status = out.write_all(&piece);
    }
}

struct Batch<'s, R> {
    text: Cow<'s, [u8]>,
    has_changes: bool,
    reports: Vec<R>,
    declarations: Vec<Declaration>,
    renumbering: Renumbering<'s>,
}

struct Worker<'p, 's, 'cx, W> {
    prelude: &'p Prelude<'s>,
    reader: Reader<'p, 's, 'cx>,
    printer: FunctionPrinter,
    work: W,
}

impl<'s, 'cx, R, W: FnMut(&mut Body<'cx>) -> Result<R, Diagnostic>> Worker<'_, 's, 'cx, W> {
    fn batch(&mut self, items: &[Item]) -> Result<Batch<'s, R>, Diagnostic> {
        let source = self.prelude.source;
        let reprints = self.reader.is_for_reprint;
        // The source that is still to be copied.
        let mut rest = Span {
            start: items[0].span.start,
            end: items[items.len() - 1].span.end,
        };
        let mut out = Vec::new();
        let mut reports = Vec::new();
        let mut renumbering = Renumbering::default();
        let mut has_changes = false;
        for &item in items {
            self.reader.body.clear();
            if item.kind != ItemKind::Definition {
                self.other_item(item, &mut out)?;
                continue;
            }
            let function = self.reader.function(item)?;
            reports.push((self.work)(&mut self.reader.body)?);
            let body = &self.reader.body;
            let is_intact = self
                .reader
                .spelling
                .is_intact(body, body.blocks(body.regions(function)[0]));
            has_changes |= !is_intact;
            if is_intact && !reprints {
                continue;
            }
            if reprints {
                out.push(b'\n');
            } else {
                out.reserve(rest.range().len() + 128);
                out.extend_from_slice(&source[rest.start as usize..item.span.start as usize]);
                rest.start = item.span.end;
            }
            self.print(function, &mut out, &mut renumbering)?;
        }
        let text = match (reprints, out.is_empty()) {
            (false, true) => source[rest.range()].into(),
            _ => {
                out.extend_from_slice(if reprints { &[] } else { &source[rest.range()] });
                out.into()
            }
        };
        Ok(Batch {
            text,
            has_changes,
            reports,
            declarations: std::mem::take(&mut self.printer.declarations),
            renumbering,
        })
    }

    fn print(
        &mut self,
        function: Op,
        out: &mut Vec<u8>,
        renumbering: &mut Renumbering<'s>,
    ) -> Result<(), Diagnostic> {
        if self.prelude.has_typed_pointers {
            retype(&mut self.reader, function);
        }
        self.printer
            .print(&self.reader, self.prelude, function, out)?;
        for address in self.reader.block_addresses {
            if let Ident::Number(old) = address.label
                && let Some(new) = self
                    .reader
                    .spelling
                    .numbered_block(old)
                    .and_then(|block| self.printer.block_number(block))
            {
                renumbering.insert((address.function.clone(), old), new);
            }
        }
        Ok(())
    }

    /// Checks an item that no pass sees, and prints it if all is to be printed.
    fn other_item(&mut self, item: Item, out: &mut Vec<u8>) -> Result<(), Diagnostic> {
        let reader = &mut self.reader;
        match (item.kind, reader.is_for_reprint) {
            (_, false) => return reader.check_item(item),
            (ItemKind::Declaration, _) => {
                let function = reader.function(item)?;
                Writer::new(&reader.body, self.prelude, out).function_header(function);
            }
            (ItemKind::Global, _) => {
                let (global, value) = reader.variable_or_alias(item)?;
                Writer::new(&reader.body, self.prelude, out).global(global, value);
            }
            _ => {
                reader.other_item(item)?;
                out.append(&mut reader.text);
            }
        }
        out.push(b'\n');
        Ok(())
    }
}
