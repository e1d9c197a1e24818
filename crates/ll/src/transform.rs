//! Text to text, a function at a time, on several threads.
//!
//! After the [`Prelude`], the items are shared out in batches. A thread reads each function into an arena that
//! it reuses, hands it to the caller, and prints it if it changed. All else stays a slice of the source.

use std::borrow::Cow;
use std::io::{self, Write};

use inreg_base::{Diagnostic, parallel};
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

/// What [`transform`] made.
pub struct Transformed<'s, R> {
    /// The new text.
    pub text: Printed<'s>,
    /// What the caller's function returned for each function definition, in order.
    pub reports: Vec<R>,
}

/// A text in pieces.
pub struct Printed<'s>(Vec<Cow<'s, [u8]>>);

impl Printed<'_> {
    /// Writes the text.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.0.iter().try_for_each(|piece| out.write_all(piece))
    }
}

/// Reads and verifies `source`, lets the caller change each function definition, and prints the result.
///
/// Each thread calls `worker` once, and then the function that it returns on bodies that hold one `llvm.func`.
/// That function may change what is inside the `llvm.func`, and nothing else.
pub fn transform<'s, 'cx, R: Send, W: FnMut(&mut Body<'cx>) -> Result<R, Diagnostic>>(
    cx: &'cx Context,
    source: &'s [u8],
    options: PrintOptions,
    threads: usize,
    worker: impl Fn() -> W + Sync,
) -> Result<Transformed<'s, R>, Diagnostic> {
    let prelude = Prelude::read(cx, source, threads)?;
    let batches = prelude.batches();
    let state = || {
        let mut reader = Reader::new(cx, &prelude);
        reader.is_for_reprint = options.reprint;
        reader.body.set_outer(prelude.outer.clone());
        Worker { prelude: &prelude, reader, printer: FunctionPrinter::default(), work: worker() }
    };
    let done = parallel::try_map(threads, batches.len(), state, |worker, index| worker.batch(batches[index]))?;

    let has_changes = done.iter().any(|batch| batch.has_changes);
    let first_token = prelude.items.first().map_or(source.len(), |item| item.span.start as usize);
    let mut pieces = vec![Cow::Borrowed(&source[..if options.reprint { 0 } else { first_token }])];
    let (mut reports, mut declarations, mut renumbering) = (Vec::new(), Vec::new(), Renumbering::default());
    for (items, batch) in batches.iter().zip(done) {
        // The order of a global's uses is stale if any function changed.
        if !(has_changes && items[0].kind == ItemKind::UseListOrder) {
            pieces.push(batch.text);
        }
        reports.extend(batch.reports);
        renumbering.extend(batch.renumbering);
        for declaration in batch.declarations {
            if !declarations.contains(&declaration) {
                declarations.push(declaration);
            }
        }
    }
    for piece in pieces.iter_mut().filter(|_| !renumbering.is_empty()) {
        if let Some(mended) = block_addresses::mend(piece, &renumbering) {
            *piece = mended.into();
        }
    }
    if !declarations.is_empty() {
        pieces.extend([b"\n".into(), declarations.concat().into()]);
    }
    Ok(Transformed { text: Printed(pieces), reports })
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
        let (source, reprints) = (self.prelude.source, self.reader.is_for_reprint);
        // The source that is still to be copied.
        let mut rest = Span { start: items[0].span.start, end: items[items.len() - 1].span.end };
        let (mut out, mut reports, mut renumbering, mut has_changes) =
            (Vec::new(), Vec::new(), Renumbering::default(), false);
        for &item in items {
            self.reader.body.clear();
            if item.kind != ItemKind::Definition {
                self.other_item(item, &mut out)?;
                continue;
            }
            let function = self.reader.function(item)?;
            reports.push((self.work)(&mut self.reader.body)?);
            let body = &self.reader.body;
            let is_intact = self.reader.spelling.is_intact(body, body.blocks(body.regions(function)[0]));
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
                out.shrink_to_fit();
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

    fn print(&mut self, function: Op, out: &mut Vec<u8>, renumbering: &mut Renumbering<'s>) -> Result<(), Diagnostic> {
        if self.prelude.has_typed_pointers {
            retype(&mut self.reader, function);
        }
        self.printer.print(&self.reader, self.prelude, function, out)?;
        for address in self.reader.block_addresses {
            if let Ident::Number(old) = address.label
                && let Some(new) =
                    self.reader.spelling.numbered_block(old).and_then(|block| self.printer.block_number(block))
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
