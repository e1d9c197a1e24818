//! Bitcode to text, a function at a time, on several threads.
//!
//! The text is what the whole module would give. Its nodes are numbered without gaps, so a first
//! round counts those of each function.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use inreg_base::{Clock, Diagnostic, Times, TransformError, parallel};
use inreg_ir::{Body, Context};
use inreg_ll::{Environment, Part, PartPrinter, Verifier, retype};

use super::{TransformOptions, batches, environment, outer};
use crate::Result;
use crate::read::{Attachments, NodeCounter, Outline, Reader, assemble};

/// How many items of the module's metadata a thread takes at a time.
const ITEMS_PER_JOB: usize = 2048;

enum Job<'a> {
    /// The module's metadata with these ids.
    Nodes(Range<usize>),
    /// The globals with these indices, and the number of their first node.
    Globals(&'a [usize], u32),
}

/// Like [`transform`](super::transform), but writes text.
///
/// A `blockaddress` makes the text of one function depend on another. For a file that has one, this
/// writes nothing and returns `None`.
pub fn transform_to_text<'cx, R: Send, W: FnMut(&mut Body<'cx>) -> Result<R, Diagnostic>>(
    cx: &'cx Context,
    file: &[u8],
    options: &TransformOptions,
    worker: impl Fn() -> W + Sync,
    out: &mut dyn Write,
) -> Result<Option<(Vec<R>, Times)>, TransformError> {
    let threads = options.threads;
    let mut clock = Clock::new(options.is_timed);
    let outline = Outline::read(cx, file, threads)?;
    let env = environment(cx, &outline);
    let outer = Arc::new(outer(cx, &outline, threads)?);
    let mut first = Reader::new(cx, &outline);
    let (tables, attachments) = first.tables()?;
    if !first.block_addresses.is_empty() {
        return Ok(None);
    }
    let nodes = first.decoder().clone();
    let order = outline.text_order();
    let (jobs, lengths) = jobs(&outline, &order, nodes.count, threads)?;
    clock.charge(|times| &mut times.parse);

    let state = || {
        let mut reader = Reader::new(cx, &outline);
        reader.body.set_outer(outer.clone());
        reader.nodes = Some(nodes.clone());
        Worker {
            options,
            outline: &outline,
            env: &env,
            attachments: &attachments,
            reader,
            verifier: Verifier::default(),
            printer: PartPrinter::new(&env, &tables),
            work: worker(),
        }
    };
    let run = |worker: &mut Worker<'_, 'cx, W>, index: usize| worker.job(&jobs[index]);
    let done = match parallel::try_map_huge_first(threads, &lengths, state, run) {
        Ok(done) => done,
        Err(Stop::Error(error)) => return Err(error.into()),
        Err(Stop::BlockAddress) => return Ok(None),
    };
    clock.restart();
    let mut parts = Vec::new();
    let mut reports = Vec::new();
    for (part, more_reports, times) in done {
        parts.push(part);
        reports.extend(more_reports);
        clock.times += times;
    }
    let rest = assemble(Body::new(cx), &outline, tables);
    inreg_ll::write_parts(&rest, &env, &parts, out)?;
    clock.charge(|times| &mut times.print);
    Ok(Some((reports, clock.times)))
}

/// The jobs in the order of the text, and about how much text each gives. The functions' nodes are
/// numbered from `next_node` on.
fn jobs<'a>(
    outline: &Outline<'_>,
    order: &'a [usize],
    mut next_node: u32,
    threads: usize,
) -> Result<(Vec<Job<'a>>, Vec<usize>)> {
    let (ranges, batch_lengths) = batches(order.iter().map(|&index| &outline.globals[index]));
    let count = |counter: &mut NodeCounter, batch: usize| -> Result<u32> {
        let indices = order[ranges[batch].clone()].iter();
        let bodies = indices.filter_map(|&index| outline.globals[index].body);
        bodies
            .map(|body| counter.count(&outline.stream, body))
            .sum()
    };
    let counts = parallel::try_map(threads, ranges.len(), NodeCounter::default, count)?;

    let ids = outline.metadata.items.len();
    let starts = (0..ids).step_by(ITEMS_PER_JOB);
    let mut jobs = Vec::from_iter(starts.map(|id| Job::Nodes(id..ids.min(id + ITEMS_PER_JOB))));
    let mut lengths = vec![0; jobs.len()];
    lengths.extend(batch_lengths);
    for (range, count) in ranges.into_iter().zip(counts) {
        jobs.push(Job::Globals(&order[range], next_node));
        next_node += count;
    }
    Ok((jobs, lengths))
}

enum Stop {
    Error(Diagnostic),
    BlockAddress,
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

struct Worker<'a, 'cx, W> {
    options: &'a TransformOptions,
    outline: &'a Outline<'a>,
    env: &'a Environment,
    attachments: &'a Attachments,
    reader: Reader<'a, 'cx>,
    verifier: Verifier<'cx>,
    printer: PartPrinter<'a>,
    work: W,
}

impl<'cx, R, W: FnMut(&mut Body<'cx>) -> Result<R>> Worker<'_, 'cx, W> {
    fn job(&mut self, job: &Job<'_>) -> Result<(Part, Vec<R>, Times), Stop> {
        let mut clock = Clock::new(self.options.is_timed);
        let mut reports = Vec::new();
        match *job {
            Job::Nodes(ref ids) => {
                let Outline {
                    stream, metadata, ..
                } = self.outline;
                (self.reader.decoder()).decode_items(stream, metadata, ids.clone(), 0)?;
                clock.charge(|times| &mut times.parse);
                self.print_nodes();
                clock.charge(|times| &mut times.print);
            }
            Job::Globals(indices, first_node) => {
                self.reader.decoder().count = first_node;
                for &index in indices {
                    reports.extend(self.global(index, &mut clock)?);
                }
            }
        }
        Ok((self.printer.take(), reports, clock.times))
    }

    /// Returns the report for a function that has a body.
    fn global(&mut self, index: usize, clock: &mut Clock) -> Result<Option<R>, Stop> {
        let reader = &mut self.reader;
        reader.clear();
        let op = reader.item(index, self.attachments)?;
        if !std::mem::take(&mut reader.block_addresses).is_empty() {
            return Err(Stop::BlockAddress);
        }
        reader.names.finish_reading(reader.body.value_count());
        clock.charge(|times| &mut times.parse);
        self.verifier.item(&reader.body, op, self.env)?;
        clock.charge(|times| &mut times.verify);

        let mut report = None;
        if let Some(span) = self.outline.globals[index].body {
            report = Some((self.work)(&mut reader.body)?);
            clock.restart();
            if self.env.has_typed_pointers {
                retype(&mut reader.body, op, self.env, &mut reader.pointers);
            }
            self.options.progress.advance(span.range().len());
        }
        (self.printer).item(&reader.body, op, &reader.names, &reader.phis)?;
        self.print_nodes();
        clock.charge(|times| &mut times.print);
        Ok(report)
    }

    fn print_nodes(&mut self) {
        for (id, node) in std::mem::take(&mut self.reader.decoder().decoded) {
            self.printer.node(&self.reader.body, id, &node);
        }
    }
}
