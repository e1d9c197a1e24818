//! Text to text, a few functions at a time, on several threads.
//!
//! The file is [split](split::split) into aliases, pieces of its modules, and the shell around
//! those. Then, each step in parallel:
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
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use inreg_base::{Diagnostic, Times, parallel, timed};
use inreg_ir::{
    Body, Context, Location, Op, Outer, Point, Resources, SymbolList, Symbols, Verifier,
};

use self::split::{Layout, is_module};
use crate::parse::{Outline, Placeholder, parse_with_progress, wrap};
use crate::print::{Memory, Parts, Run};
use crate::{Parser, PrintOptions, Printed, Source};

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
    let layout = timed(&mut times.parse, || split::split(cx, source.text()));
    let streamed = layout.ok_or(GiveUp).and_then(|layout| {
        let stream = Stream {
            cx,
            source,
            options,
            threads,
            layout: &layout,
        };
        stream.run(&worker, &mut times)
    });
    match streamed {
        Ok((parts, reports, resources)) => Ok(Transformed {
            text: timed(&mut times.print, || parts.finish(resources)),
            reports,
            times,
        }),
        Err(GiveUp) => {
            let mut done = transform_whole(cx, source, options, threads, worker())?;
            done.times += times;
            Ok(done)
        }
    }
}

/// Like [`transform`], but `work` gets the whole module, and may change anything. Only printing
/// uses other threads.
pub fn transform_whole<'cx, R>(
    cx: &'cx Context,
    source: &Source<'_>,
    options: PrintOptions,
    threads: usize,
    work: impl FnOnce(&mut Body<'cx>) -> Result<R, Diagnostic>,
) -> Result<Transformed<'cx, R>, Diagnostic> {
    let mut times = Times::default();
    let mut module = timed(&mut times.parse, || {
        parse_with_progress(cx, source.text(), &source.progress)
    })?;
    timed(&mut times.verify, || {
        Verifier::default().verify(&module.body)
    })?;
    let report = work(&mut module.body)?;
    let text = timed(&mut times.print, || {
        crate::print_in_parallel(&module, source, options, threads)
    })?;
    Ok(Transformed {
        text,
        reports: vec![report],
        times,
    })
}

/// Runs `work` on a body whose top block holds a module. A streamed body, which has only some of a
/// module's ops, gets one around them meanwhile.
pub fn as_module<'cx, T>(body: &mut Body<'cx>, work: impl FnOnce(&mut Body<'cx>) -> T) -> T {
    if body.outer().is_none() {
        return work(body);
    }
    let module = wrap(
        body,
        body.cx().op_kind("builtin.module"),
        Location::NOWHERE,
        &[],
    );
    let result = work(body);
    body.remove(module);
    while let Some(op) = body
        .entry_of(module, 0)
        .and_then(|block| body.first_op(block))
    {
        body.remove(op);
        body.insert(Point::End(body.top()), op);
    }
    result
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

/// The modules of a file, with a placeholder for each piece.
struct Shell<'cx> {
    body: Body<'cx>,
    placeholders: Vec<Placeholder<'cx>>,
}

impl Shell<'_> {
    /// The modules around a piece, from the inside out, without the outermost.
    fn nested_modules(&self, piece: usize) -> impl Iterator<Item = Op> {
        let around = self.body.ancestors(self.placeholders[piece].op);
        around.filter(|&module| self.body.parent(module).is_some())
    }

    /// The ops of a piece, in a body that has them inside copies of its nested modules.
    fn run_in(&self, piece: usize, body: &Body<'_>) -> Option<Run> {
        let enter = |block, _| body.entry_of(body.first_op(block)?, 0);
        let block = self.nested_modules(piece).try_fold(body.top(), enter)?;
        Run::of_block(body, block)
    }
}

struct Stream<'a, 'l, 'cx> {
    cx: &'cx Context,
    source: &'a Source<'a>,
    options: PrintOptions,
    threads: usize,
    layout: &'l Layout<'l>,
}

impl<'a, 'l, 'cx> Stream<'a, 'l, 'cx>
where
    'a: 'l,
{
    fn parser(&self) -> Parser<'l, 'cx> {
        let mut parser = Parser::new(self.cx, self.source.text(), Some(&self.layout.aliases));
        parser.progress = self.source.progress.clone();
        parser
    }

    /// The printed module, the reports, and the resources.
    fn run<R: Send, W: FnMut(&mut Body<'cx>) -> Result<R, Diagnostic>>(
        &self,
        worker: &(impl Fn() -> W + Sync),
        times: &mut Times,
    ) -> Result<(Parts<'a, 'cx>, Vec<R>, Resources<'cx>), GiveUp> {
        require(self.parser().offset() == self.layout.start)?;
        times.parse += self.read_aliases()?;
        let shell = timed(&mut times.parse, || self.read_shell())?;
        let resources = timed(&mut times.parse, || self.read_resources())?;
        let (outlines, symbols) = self.read_outlines(&shell, &mut times.parse)?;
        let module = shell.body.first_op(shell.body.top()).ok_or(GiveUp)?;
        let attrs = shell.body.attrs(module).to_vec();
        let outer = Arc::new(Outer::new(attrs, symbols));
        let parts = timed(&mut times.print, || self.print_shell(&shell)).ok_or(GiveUp)?;

        // Where aliases lie between the pieces, those go in order: a parser must not meet a piece
        // that cannot see what it has already looked up.
        let pieces = &self.layout.pieces;
        let is_ordered = self.layout.ops.len() > 1;
        let length = |piece: &Range<u32>| if is_ordered { 0 } else { piece.len() };
        let lengths: Vec<usize> = pieces.iter().map(length).collect();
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
                let outline = outlines[index].lock().ok().and_then(|mut it| it.take());
                let outline = outline.ok_or(GiveUp)?;
                let mut times = Times::default();
                timed(&mut times.parse, || parser.complete(outline))?;
                let body = &mut parser.body;
                let run = |body: &Body<'_>| {
                    let run = shell.run_in(index, body);
                    run.filter(|run| run.is_independent(body)).ok_or(GiveUp)
                };
                run(body)?;
                timed(&mut times.verify, || verifier.verify(body))?;
                let report = work(body)?;
                let run = run(body)?;
                timed(&mut times.print, || parts.fill(index, body, run, memory)).ok_or(GiveUp)?;
                self.source.progress.advance(pieces[index].len());
                Ok::<_, GiveUp>((report, times))
            },
        )?;
        done.iter().for_each(|&(_, spent)| *times += spent);
        let reports = done.into_iter().map(|(report, _)| report).collect();
        Ok((parts, reports, resources))
    }

    fn print_shell(&self, shell: &Shell<'cx>) -> Option<Parts<'a, 'cx>> {
        let runs = Vec::from_iter(shell.placeholders.iter().map(|it| Run::of(it.op)));
        Parts::new(
            self.cx,
            &shell.body,
            &runs,
            self.source,
            self.options,
            self.threads,
        )
    }

    /// Returns the time that it took, summed over threads.
    fn read_aliases(&self) -> Result<Duration, GiveUp> {
        let Layout {
            aliases,
            alias_ends,
            ..
        } = self.layout;
        // Each alias is a new attribute, and some hold a list or a number that is one too.
        self.cx.reserve_attrs(aliases.len() + aliases.len() / 4);
        let read_batch = |parser: &mut Parser<'_, '_>, batch: usize| {
            let start = Instant::now();
            let mut is_sound = true;
            let mut length = 0;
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
                length += end - aliases.offset(index);
            }
            self.source.progress.advance(length as usize);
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

    fn read_shell(&self) -> Result<Shell<'cx>, GiveUp> {
        let (mut body, placeholders) =
            self.parser().shell(&self.layout.ops, &self.layout.pieces)?;
        crate::wrap_in_module(&mut body);
        let placeholder = body.kind(placeholders[0].op);
        let is_plain_module = |op| {
            body.decl(op).is_some_and(is_module)
                && body.operands(op).is_empty()
                && body.results(op).is_empty()
                && matches!(*body.regions(op), [region] if body.blocks(region).count() == 1)
                && body.entry_of(op, 0).is_some_and(|block| {
                    body.args(block).is_empty() && body.first_op(block).is_some()
                })
        };
        require(
            body.walk_all()
                .all(|op| body.kind(op) == placeholder || is_plain_module(op)),
        )?;
        Verifier::default().verify(&body)?;
        Ok(Shell { body, placeholders })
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

    fn read_outlines(
        &self,
        shell: &Shell<'cx>,
        time: &mut Duration,
    ) -> Result<(Vec<Unclaimed<'cx>>, Symbols), GiveUp> {
        let pieces = &self.layout.pieces;
        let read = |parser: &mut Parser<'_, 'cx>, index: usize| {
            let start = Instant::now();
            let mut symbols = SymbolList::default();
            let mut outline = parser.outline(pieces[index].clone(), shell.placeholders[index])?;
            for module in shell.nested_modules(index) {
                let Shell { body, .. } = shell;
                wrap(
                    &mut outline.body,
                    body.kind(module),
                    body.location(module),
                    body.attrs(module),
                );
            }
            symbols.collect_part(&outline.body, shell.nested_modules(index).count());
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
