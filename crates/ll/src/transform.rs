//! Text to text, a function at a time, on several threads.
//!
//! After the [`Prelude`], the items are shared out in batches. A thread reads each function into an
//! arena that it reuses, hands it to the caller, and prints it if it changed. All else stays a
//! slice of the source.
//!
//! A few items depend on what becomes of other functions: a `blockaddress` on the new number of its
//! block, and a use-list order or a summary on whether anything changed at all. Those are deferred,
//! and with them all the output that follows.

use std::borrow::Cow;
use std::io::{self, Write};

use inreg_base::parallel::{self, Sequencer};
use inreg_base::{Clock, Diagnostic, Progress, Times, TransformError};
use inreg_ir::{Block, Body, Context, Name, Op, Type};

use crate::edits::Edits;
use crate::module::{LocalNames, Phis};
use crate::parse::verify_read;
use crate::prelude::{Prelude, ReadOptions};
use crate::print::{Cache, FunctionPrinter, Layout, Session, Unit, Writer, is_relabelled};
use crate::read::Reader;
use crate::retype::retype;
use crate::scan::{Item, ItemKind};
use crate::spelling::Spelling;
use crate::translate::translate_edits;
use crate::verify::Verifier;

/// How [`transform`] reads and prints.
#[derive(Clone, Copy, Debug, Default)]
pub struct TransformOptions<'a> {
    /// How the text is read.
    pub read: ReadOptions<'a>,
    /// Whether what has not changed is copied.
    pub layout: Layout,
    /// Whether each function that changed is verified again.
    pub verifies_changes: bool,
    /// Whether to measure the time of each phase.
    pub is_timed: bool,
    /// Who is told how much of the text is done.
    pub progress: Option<&'a Progress>,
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
    options: TransformOptions<'_>,
    worker: impl Fn() -> W + Sync,
    out: &mut (dyn Write + Send),
) -> Result<(Vec<R>, Times), TransformError> {
    let mut clock = Clock::new(options.is_timed);
    let prelude = Prelude::read(cx, source, options.read)?;
    let batches = prelude.batches();
    clock.charge(|times| &mut times.parse);
    let mut last = Printer::new(cx, &prelude, options);
    out.write_all(&last.header())?;

    let output = Output {
        out,
        status: Ok(()),
        waiting: Vec::new(),
    };
    let sequencer = Sequencer::new(batches.len(), output, Output::add);
    let state = || Worker {
        before: Body::new(cx),
        verifier: Verifier::default(),
        printer: Printer::new(cx, &prelude, options),
        work: worker(),
    };
    let length = |items: &&[Item]| (items[items.len() - 1].span.end - items[0].span.start) as usize;
    let lengths: Vec<usize> = batches.iter().map(length).collect();
    let threads = options.read.threads.max(1);
    let done = parallel::try_map_huge_first(threads, &lengths, state, |worker, index| {
        let mut batch = worker.batch(batches[index])?;
        sequencer.add(index, std::mem::take(&mut batch.pieces));
        batch.clock.charge(|times| &mut times.print);
        if let Some(progress) = options.progress {
            progress.advance(lengths[index]);
        }
        Ok::<_, Diagnostic>(batch)
    })?;

    clock.restart();
    let Output {
        out,
        status,
        waiting,
    } = sequencer.finish();
    status?;
    let has_changes = prelude.is_restated || done.iter().any(|batch| batch.has_changes);
    let mut reports = Vec::new();
    for batch in done {
        reports.extend(batch.reports);
        clock.times += batch.clock.times;
        for (name, ty) in batch.declarations {
            last.session.declare(name, ty);
        }
    }
    last.deferred(waiting, has_changes, out)?;
    clock.charge(|times| &mut times.print);
    Ok((reports, clock.times))
}

/// A part of the output.
enum Piece<'s, 'cx> {
    Text(Cow<'s, [u8]>),
    /// A function that is printed last.
    Function(Item, Box<Deferred<'cx>>),
    /// Any other item that is printed last. It is read again then.
    Other(Item),
}

/// What is needed to print a function after its thread has gone on.
struct Deferred<'cx> {
    op: Op,
    before: Body<'cx>,
    body: Body<'cx>,
    spelling: Spelling,
    names: LocalNames,
    phis: Phis,
    labels: Vec<((Name, Name), Block)>,
}

impl Deferred<'_> {
    fn unit(&self) -> Unit<'_> {
        unit(&self.body, &self.names, &self.phis, &self.spelling)
    }
}

fn unit<'a>(
    body: &'a Body<'_>,
    names: &'a LocalNames,
    phis: &'a Phis,
    text: &Spelling,
) -> Unit<'a> {
    Unit {
        body,
        names,
        phis,
        has_debug_calls: text.functions.iter().any(|text| text.has_debug_calls),
    }
}

/// Writes pieces in order, up to the first that is deferred. It writes nothing more after an error.
struct Output<'o, 's, 'cx> {
    out: &'o mut (dyn Write + Send),
    status: io::Result<()>,
    waiting: Vec<Piece<'s, 'cx>>,
}

impl<'s, 'cx> Output<'_, 's, 'cx> {
    fn add(&mut self, pieces: Vec<Piece<'s, 'cx>>) {
        for piece in pieces {
            match piece {
                Piece::Text(text) if self.waiting.is_empty() => {
                    if self.status.is_ok() {
                        self.status = self.out.write_all(&text);
                    }
                }
                piece => self.waiting.push(piece),
            }
        }
    }
}

struct Batch<'s, 'cx, R> {
    source: &'s [u8],
    pieces: Vec<Piece<'s, 'cx>>,
    /// The start of the next piece.
    text: Vec<u8>,
    /// The source that follows `text`. It is copied late, or not at all if it is a whole piece.
    copied: std::ops::Range<usize>,
    /// Where the batch ends in the source.
    end: usize,
    has_changes: bool,
    reports: Vec<R>,
    declarations: Vec<(Name, Type)>,
    clock: Clock,
}

impl<'s, 'cx, R> Batch<'s, 'cx, R> {
    fn copy(&mut self, item: Item) {
        self.copied.end = item.span.end as usize;
    }

    /// Where to print what takes the place of an item.
    fn replace(&mut self, item: Item) -> &mut Vec<u8> {
        let end = item.span.end as usize;
        let copied = std::mem::replace(&mut self.copied, end..end);
        // Passes seldom make a function longer, so this is room for the rest of the batch.
        self.text.reserve(self.end - copied.start + 128);
        self.text.extend_from_slice(&self.source[copied]);
        &mut self.text
    }

    fn defer(&mut self, item: Item, piece: Piece<'s, 'cx>) {
        self.end_piece();
        self.copied = item.span.end as usize..item.span.end as usize;
        self.pieces.push(piece);
    }

    fn end_piece(&mut self) {
        let copied = &self.source[self.copied.clone()];
        if self.text.is_empty() {
            self.pieces.push(Piece::Text(copied.into()));
        } else {
            self.text.extend_from_slice(copied);
            self.pieces
                .push(Piece::Text(std::mem::take(&mut self.text).into()));
        }
    }
}

struct Worker<'p, 's, 'cx, W> {
    /// The function at hand, as it was read.
    before: Body<'cx>,
    verifier: Verifier<'cx>,
    printer: Printer<'p, 's, 'cx>,
    work: W,
}

impl<'s, 'cx, R, W: FnMut(&mut Body<'cx>) -> Result<R, Diagnostic>> Worker<'_, 's, 'cx, W> {
    fn batch(&mut self, items: &[Item]) -> Result<Batch<'s, 'cx, R>, Diagnostic> {
        let prelude = self.printer.prelude;
        let start = items[0].span.start as usize;
        let mut batch = Batch {
            source: prelude.source,
            pieces: Vec::new(),
            text: Vec::new(),
            copied: start..start,
            end: items[items.len() - 1].span.end as usize,
            has_changes: false,
            reports: Vec::new(),
            declarations: Vec::new(),
            clock: Clock::new(self.printer.options.is_timed),
        };
        for &item in items {
            let reader = &mut self.printer.reader;
            reader.clear();
            let op = reader.item(item)?;
            batch.clock.charge(|times| &mut times.parse);
            if let Some(op) = op {
                verify_read(&mut self.verifier, reader, prelude, op)?;
                batch.clock.charge(|times| &mut times.verify);
            }
            let is_fragile = matches!(item.kind, ItemKind::UseListOrder | ItemKind::Summary);
            match op.filter(|_| item.kind == ItemKind::Definition) {
                Some(function) => self.function(item, function, &mut batch)?,
                None if is_fragile || prelude.addresses_blocks(item) => {
                    batch.defer(item, Piece::Other(item))
                }
                None if self.printer.copies(item) => batch.copy(item),
                None => self.printer.other(item, op, batch.replace(item))?,
            }
            batch.clock.charge(|times| &mut times.print);
        }
        batch.end_piece();
        batch.declarations = self.printer.session.take_declarations();
        Ok(batch)
    }

    fn function(
        &mut self,
        item: Item,
        op: Op,
        batch: &mut Batch<'s, 'cx, R>,
    ) -> Result<(), Diagnostic> {
        let Printer {
            prelude,
            options,
            reader,
            session,
            functions,
        } = &mut self.printer;
        reader.names.finish_reading(reader.body.value_count());
        self.before.copy_from(&reader.body);
        batch.clock.charge(|times| &mut times.parse);
        batch.reports.push((self.work)(&mut reader.body)?);
        batch.clock.restart();

        let has_changed = !crate::is_unchanged(&self.before, &reader.body, op);
        if has_changed {
            batch.has_changes = true;
            translate_edits(&self.before, &mut reader.body)?;
            if prelude.env.has_typed_pointers {
                retype(&mut reader.body, op, &prelude.env, &mut reader.pointers);
            }
            if options.verifies_changes {
                self.verifier
                    .item(&reader.body, op, &prelude.env)
                    .map_err(|error| {
                        Diagnostic::new(
                            error.offset(),
                            format!("a pass has a bug: after it, {error}"),
                        )
                    })?;
            }
        }
        let has_use_orders = reader
            .spelling
            .functions
            .iter()
            .any(|text| text.has_use_orders);
        if has_use_orders || !reader.labels.is_empty() || prelude.addresses_blocks(item) {
            let deferred = Deferred {
                op,
                before: self.before.clone(),
                body: reader.body.clone(),
                spelling: reader.spelling.clone(),
                names: reader.names.clone(),
                phis: reader.phis.clone(),
                labels: reader.labels.clone(),
            };
            batch.defer(item, Piece::Function(item, Box::new(deferred)));
            return Ok(());
        }
        let unit = unit(&reader.body, &reader.names, &reader.phis, &reader.spelling);
        match options.layout {
            Layout::AsRead if !has_changed => {
                batch.copy(item);
                Ok(())
            }
            Layout::AsRead => {
                let cache = Cache {
                    source: prelude.source,
                    spelling: &reader.spelling,
                    edits: Edits::new(&self.before, &reader.body, |_| false),
                };
                functions.print(session, &unit, Some(&cache), op, batch.replace(item))
            }
            Layout::Reprint => {
                let out = batch.replace(item);
                out.push(b'\n');
                functions.print(session, &unit, None, op, out)
            }
        }
    }
}

/// What one thread needs to read items and print them.
struct Printer<'p, 's, 'cx> {
    prelude: &'p Prelude<'s>,
    options: TransformOptions<'p>,
    reader: Reader<'p, 's, 'cx>,
    session: Session<'p>,
    functions: FunctionPrinter,
}

impl<'p, 's, 'cx> Printer<'p, 's, 'cx> {
    fn new(cx: &'cx Context, prelude: &'p Prelude<'s>, options: TransformOptions<'p>) -> Self {
        let mut reader = Reader::new(cx, prelude);
        reader.body.set_outer(prelude.outer.clone());
        let groups = prelude.attribute_groups.iter();
        Self {
            prelude,
            options,
            reader,
            session: Session::new(&prelude.env, groups.map(|(&number, &set)| (number, set))),
            functions: FunctionPrinter::default(),
        }
    }

    /// Whether the settings are printed together at the top, in the place of their items.
    fn prints_settings(&self) -> bool {
        self.prelude.is_restated || self.options.layout == Layout::Reprint
    }

    /// Whether an item that no pass sees is copied.
    fn copies(&self, item: Item) -> bool {
        self.options.layout == Layout::AsRead
            && !(item.kind == ItemKind::Setting && self.prints_settings())
    }

    /// What precedes the first item.
    fn header(&mut self) -> Vec<u8> {
        let Prelude {
            source,
            items,
            outer,
            ..
        } = self.prelude;
        let first_token = items
            .first()
            .map_or(source.len(), |item| item.span.start as usize);
        let mut text = Vec::new();
        if self.options.layout == Layout::AsRead {
            text.extend_from_slice(&source[..first_token]);
        }
        if self.prints_settings() {
            if text.last().is_some_and(|&byte| byte != b'\n') {
                text.push(b'\n');
            }
            Writer::new(&self.reader.body, &mut self.session, &mut text).settings(&outer.attrs);
        }
        text
    }

    /// Prints an item that no pass sees, and that has just been read as `op` if it is one.
    fn other(&mut self, item: Item, op: Option<Op>, out: &mut Vec<u8>) -> Result<(), Diagnostic> {
        let Self {
            reader, session, ..
        } = self;
        let cx = reader.body.cx();
        match (item.kind, op) {
            (_, Some(op)) => Writer::new(&reader.body, session, out).bodiless_item(op)?,
            (ItemKind::Type, _) => {
                let (name, ty) = reader.type_definition(item)?;
                Writer::new(&reader.body, session, out).type_definition(name, ty);
            }
            (ItemKind::Comdat, _) => {
                let (ident, selection) = reader.comdat(item)?;
                Writer::new(&reader.body, session, out).comdat(cx.name(ident.encode()), selection);
            }
            (ItemKind::AttributeGroup, _) => {
                let (number, set) = reader.attribute_group(item)?;
                Writer::new(&reader.body, session, out).attribute_group(number, set);
            }
            (ItemKind::NamedMetadata, _) => {
                let (name, operands) = reader.named_metadata(item)?;
                Writer::new(&reader.body, session, out).named_metadata(name, &operands);
            }
            (ItemKind::Metadata, _) => {
                for (id, node) in reader.nodes(item)? {
                    Writer::new(&reader.body, session, out).node_definition(id, &node);
                }
            }
            // Settings are at the top, and the rest describe a text that is gone.
            _ => {}
        }
        Ok(())
    }

    /// Writes the pieces that had to wait, and then the declarations that new calls need.
    fn deferred(
        &mut self,
        pieces: Vec<Piece<'s, 'cx>>,
        has_changes: bool,
        out: &mut dyn Write,
    ) -> Result<(), TransformError> {
        let source = self.prelude.source;
        let is_copy = !has_changes && self.options.layout == Layout::AsRead;
        for piece in &pieces {
            if let Piece::Function(_, function) = piece {
                let labels = function.labels.iter().copied();
                self.functions.resolve_labels(
                    &mut self.session,
                    &function.unit(),
                    function.op,
                    labels,
                )?;
            }
        }
        let mut text = Vec::new();
        for piece in pieces {
            text.clear();
            match piece {
                Piece::Text(text) => out.write_all(&text)?,
                Piece::Function(item, _) | Piece::Other(item) if is_copy => {
                    out.write_all(&source[item.span.range()])?
                }
                Piece::Function(_, function) => self.deferred_function(&function, &mut text)?,
                Piece::Other(item) => self.deferred_other(item, &mut text)?,
            }
            out.write_all(&text)?;
        }
        text.clear();
        self.session.keep_undeclared(self.reader.body.cx(), source);
        Writer::new(&self.reader.body, &mut self.session, &mut text).declarations();
        Ok(out.write_all(&text)?)
    }

    fn deferred_function(
        &mut self,
        function: &Deferred<'cx>,
        out: &mut Vec<u8>,
    ) -> Result<(), Diagnostic> {
        let Deferred { before, body, .. } = function;
        let labels = &self.session.labels;
        let cache = Cache {
            source: self.prelude.source,
            spelling: &function.spelling,
            edits: Edits::new(before, body, |op| is_relabelled(before, op, labels)),
        };
        let cache = (self.options.layout == Layout::AsRead).then_some(&cache);
        if cache.is_none() {
            out.push(b'\n');
        }
        self.functions
            .print(&mut self.session, &function.unit(), cache, function.op, out)
    }

    fn deferred_other(&mut self, item: Item, out: &mut Vec<u8>) -> Result<(), Diagnostic> {
        self.reader.clear();
        let op = self.reader.item(item)?;
        let body = &self.reader.body;
        let edits = Edits::new(body, body, |op| {
            is_relabelled(body, op, &self.session.labels)
        });
        // Strings and comments may have the word `blockaddress` too.
        let is_current = match item.kind {
            ItemKind::Global => op.is_some_and(|op| edits.is_unchanged(op)),
            ItemKind::Metadata | ItemKind::UseListOrder | ItemKind::Summary => false,
            _ => true,
        };
        if is_current && self.copies(item) {
            out.extend_from_slice(&self.prelude.source[item.span.range()]);
            return Ok(());
        }
        self.other(item, op, out)?;
        if self.copies(item) {
            out.extend_from_slice(self.reader.trailer());
        }
        Ok(())
    }
}
