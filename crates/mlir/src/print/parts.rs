//! Prints a module in parts, on any threads, and joins them.
//!
//! The *shell* is the text of the module without some runs of its ops. It is printed first, and
//! leaves a gap for each run.

use std::sync::atomic::{AtomicUsize, Ordering};

use inreg_base::parallel::Sequencer;
use inreg_ir::{Block, Body, Context, NewOp, Op, Point, Resources, Traits};

use super::names::NameCounts;
use super::search::Search;
use super::{Chunk, Memory, PrintOptions, Printed, Printer, Source};

/// About how many ops are worth handing to a thread.
const OPS_PER_RUN: usize = 1024;

/// Neighbouring ops of a module.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub(crate) first: Op,
    pub(crate) last: Op,
}

/// Adds an op that stands for a run in a shell.
pub(crate) fn add_placeholder(body: &mut Body<'_>, block: Block) -> Op {
    let op = body.create(body.cx().op_kind("inreg.piece"), NewOp::default());
    body.insert(Point::End(block), op);
    op
}

impl Run {
    pub(crate) fn of(op: Op) -> Self {
        Self {
            first: op,
            last: op,
        }
    }

    pub(crate) fn of_block(body: &Body<'_>, block: Block) -> Option<Self> {
        Some(Self {
            first: body.first_op(block)?,
            last: body.last_op(block)?,
        })
    }

    pub(crate) fn ops(self, body: &Body<'_>) -> impl Iterator<Item = Op> + Clone {
        let next = move |&op: &Op| body.next_op(op).filter(|_| op != self.last);
        std::iter::successors(Some(self.first), next)
    }

    /// Whether the ops share no value with the rest of their module, and do not end it.
    pub(crate) fn is_independent(self, body: &Body<'_>) -> bool {
        self.ops(body)
            .all(|op| body.results(op).is_empty() && !body.has(op, Traits::TERMINATOR))
    }

    /// Cuts the ops of a whole module into runs, if they are independent.
    pub(super) fn all_of(body: &Body<'_>) -> Option<Vec<Self>> {
        let module = body.first_op(body.top())?;
        let is_plain = body.op_name(module) == "builtin.module" && body.next_op(module).is_none();
        let block = body.entry_of(is_plain.then_some(module)?, 0)?;
        let mut runs = Vec::<Self>::new();
        let mut size = OPS_PER_RUN;
        for op in body.ops(block) {
            match runs.last_mut().filter(|_| size < OPS_PER_RUN) {
                Some(run) => run.last = op,
                None => {
                    runs.push(Self::of(op));
                    size = 0;
                }
            }
            size += body.walk(op).take(OPS_PER_RUN).count();
        }
        let are_independent = runs.iter().all(|run| run.is_independent(body));
        are_independent.then_some(runs)
    }
}

/// The place of a run in the shell's text.
pub(super) struct Gap {
    /// The text since the gap before.
    before: Vec<Chunk>,
    indent: usize,
    default_dialect: String,
}

/// The text of a module, while its parts come in.
pub struct Parts<'a, 'cx> {
    source: &'a Source<'a>,
    options: PrintOptions,
    threads: usize,
    gaps: Vec<Gap>,
    /// The search for aliases must see the parts in order, while other threads go on printing.
    sequencer: Sequencer<Vec<Chunk>, (Search<'cx>, Vec<Chunk>)>,
    length: AtomicUsize,
}

impl<'a, 'cx> Parts<'a, 'cx> {
    /// Prints the shell: all of `body` but the `runs`, which are in the order of the text.
    pub(crate) fn new(
        cx: &'cx Context,
        body: &Body<'_>,
        runs: &[Run],
        source: &'a Source<'a>,
        options: PrintOptions,
        threads: usize,
    ) -> Option<Self> {
        let mut memory = Memory::default();
        let mut printer = Printer::new(body, source, options, &mut memory);
        printer.left_out = runs;
        printer.name_values(std::iter::empty()).ok()?;
        printer.op_lines(body.ops(body.top())).ok()?;
        let mut gaps = std::mem::take(&mut printer.gaps);
        let sequencer = Sequencer::new(
            2 * runs.len() + 1,
            (Search::new(cx), Vec::new()),
            |(search, all), mut chunks: Vec<Chunk>| {
                chunks.iter_mut().for_each(|chunk| search.follow(chunk));
                all.append(&mut chunks);
            },
        );
        sequencer.add(2 * runs.len(), printer.into_chunks());
        for (index, gap) in gaps.iter_mut().enumerate() {
            sequencer.add(2 * index, std::mem::take(&mut gap.before));
        }
        (gaps.len() == runs.len()).then_some(Self {
            source,
            options,
            threads,
            gaps,
            sequencer,
            length: AtomicUsize::new(0),
        })
    }

    /// Prints `shell`, a module with an empty block, with `count` gaps in that block.
    pub fn of_module(
        cx: &'cx Context,
        mut shell: Body<'_>,
        count: usize,
        source: &'a Source<'a>,
        options: PrintOptions,
        threads: usize,
    ) -> Option<Self> {
        let block = shell.entry_of(shell.first_op(shell.top())?, 0)?;
        let runs = Vec::from_iter((0..count).map(|_| Run::of(add_placeholder(&mut shell, block))));
        (count > 0).then(|| Self::new(cx, &shell, &runs, source, options, threads))?
    }

    /// Prints all the ops in the top block of `body` into the gap at `index`. If this fails, the
    /// module must be printed as a whole.
    pub fn fill_with_all(&self, index: usize, body: &Body<'_>, memory: &mut Memory) -> Option<()> {
        let run = Run::of_block(body, body.top()).filter(|run| run.is_independent(body))?;
        self.fill(index, body, run, memory)
    }

    /// Prints `run`, which may be in a body of its own, into the gap at `index`. If this fails, the
    /// module must be printed as a whole, which will say what is wrong.
    pub(crate) fn fill(
        &self,
        index: usize,
        body: &Body<'_>,
        run: Run,
        memory: &mut Memory,
    ) -> Option<()> {
        let longest = self.source.longest_output();
        let mut printer = Printer::new(body, self.source, self.options, memory);
        printer.limit = longest / self.threads.max(4);
        printer.indent = self.gaps[index].indent;
        printer.default_dialect = &self.gaps[index].default_dialect;
        printer.name_values(run.ops(body)).ok()?;
        let names_used = match self.options.generic {
            true => printer.memory.names.make_relative()?,
            false => NameCounts::default(),
        };
        printer.op_lines(run.ops(body)).ok()?;
        let mut chunks = printer.into_chunks();
        chunks[0].names = names_used;
        let length = chunks.iter().map(|chunk| chunk.text.len()).sum();
        self.sequencer.add(2 * index + 1, chunks);
        (self.length.fetch_add(length, Ordering::Relaxed) < longest).then_some(())
    }

    /// The whole text, once every gap is filled.
    pub fn finish(self, resources: Resources<'cx>) -> Printed<'cx> {
        let (search, mut chunks) = self.sequencer.finish();
        // The generic form numbers the values of the last function first.
        let mut later = NameCounts::default();
        for chunk in chunks.iter_mut().rev() {
            let used = std::mem::replace(&mut chunk.names, later);
            later.values += used.values;
            later.arguments += used.arguments;
        }
        Printed::new(search, self.source, chunks, resources, self.threads)
    }
}

impl Printer<'_> {
    /// If `op` starts a run that is left out, leaves a gap for it and returns its last op.
    #[inline]
    pub(super) fn leave_out(&mut self, op: Op) -> Option<Op> {
        let (run, rest) = self.left_out.split_first()?;
        if run.first != op {
            return None;
        }
        self.left_out = rest;
        if !self.out.is_empty() {
            self.end_chunk();
        }
        self.gaps.push(Gap {
            before: std::mem::take(&mut self.chunks),
            indent: self.indent,
            default_dialect: self.default_dialect.to_owned(),
        });
        Some(run.last)
    }
}
