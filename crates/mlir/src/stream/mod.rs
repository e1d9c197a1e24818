//! Text to text, a few functions at a time, on several threads.
//!
//! The file is [split](split::split) into aliases and pieces of its module. Then, each step in
//! parallel:
//!
//! 1. The aliases are read.
//! 2. The outline of each piece is read, so that every function knows every symbol.
//! 3. Each piece is completed, verified, handed to the caller and printed, in an arena that the
//!    thread reuses.
//!
//! This path only ever succeeds or gives up. Whatever it cannot do, errors included, is left to the
//! plain one, which reads the whole module first. Both print the same bytes.

mod split;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use inreg_base::parallel::Sequencer;
use inreg_base::{Diagnostic, Times, parallel, timed};
use inreg_ir::{Body, Context, Outer, Resources, SymbolList, Symbols, Traits, Verifier};

use self::split::Layout;
use crate::parse::{Outline, Reading};
use crate::print::{Chunk, Memory, Search};
use crate::{Parser, PrintOptions, Printed, Printer, Source};

/// How many aliases a thread reads at a time.
const ALIAS_BATCH: usize = 128;

/// What [`transform`] made.
pub struct Transformed<'cx, R> {
    /// The new text.
    pub text: Printed<'cx>,
    /// What the caller's function returned for each part of the module, in order.
    pub reports: Vec<R>,
    /// Where the time went.
    pub times: Times,
}

/// Reads and verifies `source`, lets the caller change it, and prints it.
///
/// Each thread calls `worker` once, and then the function that it returns on some bodies. Such a
/// body holds either the whole module or some of its ops; the function must not add or remove
/// symbols. It may be given a part of the module a second time, and then only its later report is
/// kept.
pub fn transform<'cx, R: Send, W: FnMut(&mut Body<'cx>) -> Result<R, Diagnostic>>(
    cx: &'cx Context,
    source: &Source<'_>,
    options: PrintOptions,
    threads: usize,
    worker: impl Fn() -> W + Sync,
) -> Result<Transformed<'cx, R>, Diagnostic> {
    let mut times = Times::default();
    // The generic form numbers values across the whole file.
    if !options.generic
        && let Some(layout) = timed(&mut times.parse, || split::split(cx, source.text()))
        && let Ok((collector, reports, resources)) = (Stream {
            cx,
            source,
            options,
            threads,
            layout: &layout,
        })
        .run(&worker, &mut times)
    {
        drop(layout);
        let (search, chunks) = collector.finish();
        let text = timed(&mut times.print, || {
            Printed::new(search, source, chunks, resources, threads)
        });
        return Ok(Transformed {
            text,
            reports,
            times,
        });
    }
    transform_whole(cx, source, options, worker())
}

/// Like [`transform`], but `work` gets the whole module on this thread, and may change anything.
pub fn transform_whole<'cx, R>(
    cx: &'cx Context,
    source: &Source<'_>,
    options: PrintOptions,
    work: impl FnOnce(&mut Body<'cx>) -> Result<R, Diagnostic>,
) -> Result<Transformed<'cx, R>, Diagnostic> {
    let mut times = Times::default();
    let mut module = timed(&mut times.parse, || crate::parse(cx, source.text()))?;
    timed(&mut times.verify, || {
        Verifier::default().verify(&module.body)
    })?;
    let report = work(&mut module.body)?;
    let text = timed(&mut times.print, || crate::print(&module, source, options))?;
    Ok(Transformed {
        text,
        reports: vec![report],
        times,
    })
}

/// The file is not as it was guessed to be, or it has an error.
struct GiveUp;

impl From<Diagnostic> for GiveUp {
    fn from(_: Diagnostic) -> Self {
        GiveUp
    }
}

fn require(condition: bool) -> Result<(), GiveUp> {
    if condition { Ok(()) } else { Err(GiveUp) }
}

/// An outline that is there for one thread to take.
type Unclaimed<'cx> = Mutex<Option<Outline<'cx>>>;

/// Takes the chunks of each piece. The search for aliases must see them in order, while other
/// threads go on printing.
type Collector<'cx> = Sequencer<Vec<Chunk>, (Search<'cx>, Vec<Chunk>)>;

struct Stream<'a, 'cx> {
    cx: &'cx Context,
    source: &'a Source<'a>,
    options: PrintOptions,
    threads: usize,
    layout: &'a Layout<'a>,
}

impl<'a, 'cx> Stream<'a, 'cx> {
    fn parser(&self) -> Parser<'a, 'cx> {
        Parser::new(self.cx, self.source.text(), Some(&self.layout.aliases))
    }

    /// The printed module, the reports, and the resources.
    fn run<R: Send, W: FnMut(&mut Body<'cx>) -> Result<R, Diagnostic>>(
        &self,
        worker: &(impl Fn() -> W + Sync),
        times: &mut Times,
    ) -> Result<(Collector<'cx>, Vec<R>, Resources<'cx>), GiveUp> {
        require(self.parser().offset() == self.layout.start)?;
        times.parse += self.read_aliases()?;
        let shell = self.read_shell()?;
        let resources = self.read_resources()?;
        let attrs = shell
            .ops(shell.top())
            .flat_map(|module| shell.attrs(module))
            .copied()
            .collect();
        let (outlines, symbols) = self.read_outlines(&mut times.parse)?;
        let outer = Arc::new(Outer { attrs, symbols });
        let collector = self.print_shell(&shell)?;

        // Where aliases lie between the pieces, those go in order: a parser must not meet a piece
        // that cannot see what it has already looked up.
        let length = |piece: &Range<u32>| {
            if self.layout.module.is_some() {
                piece.len()
            } else {
                0
            }
        };
        let lengths: Vec<usize> = self.layout.pieces.iter().map(length).collect();
        let printed = AtomicUsize::new(0);
        let longest = self.source.longest_output();
        let state = || {
            let mut parser = self.parser();
            parser.body.set_outer(Arc::clone(&outer));
            (parser, Verifier::default(), worker(), Memory::default())
        };
        let done = parallel::try_map_huge_first(
            self.threads,
            &lengths,
            state,
            |(parser, verifier, work, memory), index| {
                let outline = outlines[index]
                    .lock()
                    .ok()
                    .and_then(|mut outline| outline.take())
                    .ok_or(GiveUp)?;
                let mut times = Times::default();
                timed(&mut times.parse, || parser.complete(outline))?;
                let body = &mut parser.body;
                // Such ops are not independent of the other pieces.
                require(
                    body.ops(body.top())
                        .all(|op| body.results(op).is_empty() && !body.has(op, Traits::TERMINATOR)),
                )?;
                timed(&mut times.verify, || verifier.verify(body))?;
                let report = work(body)?;
                let mut printer = Printer::new(body, self.source, self.options, memory);
                printer.limit = longest / self.threads.max(4);
                timed(&mut times.print, || {
                    printer.top_block(2)?;
                    let chunks = printer.into_chunks();
                    require(
                        printed.fetch_add(chunks.iter().map(Chunk::len).sum(), Ordering::Relaxed)
                            < longest,
                    )?;
                    collector.add(1 + index, chunks);
                    Ok::<_, GiveUp>(())
                })?;
                Ok::<_, GiveUp>((report, times))
            },
        )?;

        done.iter().for_each(|&(_, spent)| *times += spent);
        Ok((
            collector,
            done.into_iter().map(|(report, _)| report).collect(),
            resources,
        ))
    }

    /// A collector that has the text before the first piece and after the last.
    fn print_shell(&self, shell: &Body<'_>) -> Result<Collector<'cx>, GiveUp> {
        let last = self.layout.pieces.len() + 1;
        let mut memory = Memory::default();
        let collector = Collector::new(
            last + 1,
            (Search::new(self.cx), Vec::new()),
            |(search, all), mut chunks| {
                chunks.iter_mut().for_each(|chunk| search.follow(chunk));
                all.append(&mut chunks);
            },
        );
        let mut printer = Printer::new(shell, self.source, self.options, &mut memory);
        printer.top_block(0)?;
        collector.add(
            last,
            vec![printer.split_off_chunk(printer.module_contents.ok_or(GiveUp)?)],
        );
        collector.add(0, printer.into_chunks());
        Ok(collector)
    }

    /// Returns the time that it took, summed over threads.
    fn read_aliases(&self) -> Result<Duration, GiveUp> {
        let Layout {
            aliases,
            alias_ends,
            ..
        } = self.layout;
        let read_batch = |parser: &mut Parser<'_, '_>, batch: usize| {
            let start = Instant::now();
            let mut is_sound = true;
            // Even after an error each alias gets a verdict, as another thread may be waiting for
            // it.
            for (index, &end) in alias_ends
                .iter()
                .enumerate()
                .skip(batch * ALIAS_BATCH)
                .take(ALIAS_BATCH)
            {
                parser.seek(aliases.offset(index));
                let value = is_sound.then(|| parser.alias_definition().ok()).flatten();
                is_sound = value.is_some() && parser.offset() == end;
                aliases.define(index, value);
            }
            require(is_sound).map(|()| start.elapsed())
        };
        parallel::try_map(
            self.threads,
            aliases.len().div_ceil(ALIAS_BATCH),
            || self.parser(),
            read_batch,
        )
        .map(|times| times.iter().sum())
    }

    /// The module without its contents.
    fn read_shell(&self) -> Result<Body<'cx>, GiveUp> {
        let mut parser = self.parser();
        let pieces = &self.layout.pieces;
        if let Some(module) = &self.layout.module {
            parser.reading = Reading::Around(pieces[0].start, pieces[pieces.len() - 1].end);
            parser.ops_in(module.clone())?;
            require(parser.reading == Reading::Everything)?;
        }
        crate::wrap_in_module(&mut parser.body);
        require(parser.body.walk_all().count() == 1)?;
        Verifier::default().verify(&parser.body)?;
        Ok(parser.body)
    }

    fn read_resources(&self) -> Result<Resources<'cx>, GiveUp> {
        let mut parser = self.parser();
        let mut resources = Resources::default();
        for &Range { start, end } in &self.layout.resources {
            parser.seek(start);
            parser.resources(&mut resources)?;
            require(parser.offset() == end)?;
        }
        Ok(resources)
    }

    fn read_outlines(&self, time: &mut Duration) -> Result<(Vec<Unclaimed<'cx>>, Symbols), GiveUp> {
        let pieces = &self.layout.pieces;
        let read = |parser: &mut Parser<'_, 'cx>, index: usize| {
            let start = Instant::now();
            let mut symbols = SymbolList::default();
            let outline = parser.outline(pieces[index].clone())?;
            symbols.collect(&outline.body);
            Ok::<_, GiveUp>((outline, symbols, start.elapsed()))
        };
        let mut outlines = Vec::new();
        let mut symbols = SymbolList::default();
        for (outline, part, spent) in
            parallel::try_map(self.threads, pieces.len(), || self.parser(), read)?
        {
            outlines.push(Mutex::new(Some(outline)));
            symbols.append(&part);
            *time += spent;
        }
        Ok((outlines, Symbols::index(self.cx, symbols)?))
    }
}
