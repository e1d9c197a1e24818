//! The state that a step can see: everything but the call stack.

use std::io::Write;

use crate::cell::{Cell, Tag};
use crate::compile::Tensors;
use crate::length::VectorLength;
use crate::library::Exceptions;
use crate::memory::{Access, Memory, Origin, Request};
use crate::stop::{Cause, Fault, Limits, Result, counted};
use crate::trace::Trace;
use crate::volatile::VolatileLog;
use crate::za::Za;

/// What a run executed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// See [`Limits::steps`].
    pub steps: u64,
    /// Ops that read memory. A vector or a copy counts once.
    pub loads: u64,
    /// Ops that wrote memory. A vector, a copy or `memset` counts once.
    pub stores: u64,
    /// Calls, those of library functions included.
    pub calls: u64,
}

/// Where a program's text goes.
pub struct Console<'w> {
    /// Its standard output.
    pub out: &'w mut dyn Write,
    /// Its standard error.
    pub err: &'w mut dyn Write,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    Out,
    Err,
}

/// Bulk operations take one step for this many bytes.
const BYTES_PER_STEP: u64 = 32;

pub(crate) struct World<'w> {
    pub(crate) memory: Memory,
    /// The offset in the source of the op that is running.
    pub(crate) at: u32,
    pub(crate) stats: Stats,
    pub(crate) limits: Limits,
    pub(crate) interrupt: crate::Interrupt,
    /// The limit on steps and the interrupt are next looked at after this many steps.
    pub(crate) next_poll: u64,
    /// The live stack slots, oldest first.
    pub(crate) stack: Vec<Tag>,
    pub(crate) tensors: Tensors,
    /// The first op whose behaviour, and not just its result, depended on unwritten bits.
    pub(crate) first_choice: Option<u32>,
    pub(crate) exceptions: Exceptions,
    pub(crate) length: VectorLength,
    /// The ZA of each running function that owns one, from when it is first used.
    pub(crate) za_stack: Vec<Option<Za>>,
    /// The number of bytes printed.
    pub(crate) printed: u64,
    /// Where the last load or store went.
    pub(crate) accessed: Cell,
    /// What the checker has this run note.
    pub(crate) trace: Option<Box<Trace>>,
    pub(crate) volatile: Option<VolatileLog>,
    /// Whether `freeze` leaves arbitrary bits arbitrary. The run then stands for all values that
    /// they could have, until a path depends on one.
    pub(crate) defers_choices: bool,
    console: Console<'w>,
}

impl<'w> World<'w> {
    pub(crate) fn new(limits: Limits, length: VectorLength, console: Console<'w>) -> Self {
        Self {
            memory: Memory::new(limits.memory),
            at: 0,
            stats: Stats::default(),
            limits,
            interrupt: Default::default(),
            next_poll: 0,
            stack: Vec::new(),
            tensors: Tensors::default(),
            first_choice: None,
            exceptions: Exceptions::default(),
            length,
            za_stack: vec![None],
            printed: 0,
            accessed: Cell::ZERO,
            trace: None,
            volatile: None,
            defers_choices: false,
            console,
        }
    }

    #[inline]
    pub(crate) fn spend(&mut self, steps: u64) -> Result {
        self.stats.steps = self.stats.steps.saturating_add(steps);
        if self.stats.steps > self.next_poll {
            self.poll()
        } else {
            Ok(())
        }
    }

    pub(crate) fn spend_on_bytes(&mut self, bytes: u64) -> Result {
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// Open memory has no end and is slow to go through, so a bulk operation on it pays first.
    fn spend_on_open(&mut self, pointers: &[Cell], bytes: u64) -> Result {
        let is_open = pointers
            .iter()
            .any(|&pointer| self.memory.zone(pointer).is_some());
        self.spend(if is_open { bytes } else { 0 })
    }

    #[cold]
    fn poll(&mut self) -> Result {
        const STEPS_BETWEEN_POLLS: u64 = 1 << 20;
        if self.stats.steps > self.limits.steps || self.interrupt.check().is_err() {
            return Err(self.out_of_steps());
        }
        self.next_poll = self
            .limits
            .steps
            .min(self.stats.steps.saturating_add(STEPS_BETWEEN_POLLS));
        Ok(())
    }

    fn out_of_steps(&self) -> Fault {
        let limit = counted(self.limits.steps, "step");
        Fault::new(
            Cause::StepLimit,
            format!("the program did not end within the limit of {limit}"),
        )
    }

    /// The bits of a cell that decide what happens next. `usage` completes "... poison".
    #[inline]
    pub(crate) fn settle(&mut self, cell: Cell, usage: &str) -> Result<u64> {
        if cell.is_poison() {
            return Err(poison_used(usage));
        }
        self.note_choice(cell);
        Ok(cell.bits)
    }

    /// Goes on with one of the values that a cell could have.
    #[inline]
    pub(crate) fn note_choice(&mut self, cell: Cell) {
        if cell.unwritten != 0 {
            self.first_choice.get_or_insert(self.at);
        }
    }

    /// The ZA of the function that is running.
    pub(crate) fn za(&mut self) -> &mut Za {
        let za = self.za_stack.last_mut().expect("a run starts with one");
        za.get_or_insert_with(|| Za::new(self.length, self.memory.filler))
    }

    #[inline]
    pub(crate) fn allocate(&mut self, request: Request) -> Result<Cell> {
        // A request that can never be met is the fault of its size, and not of the steps.
        if request.size <= self.limits.memory {
            self.spend_on_bytes(request.size)?;
        }
        let pointer = self.memory.allocate(request, self.at)?;
        if request.origin == Origin::Stack {
            self.stack.push(pointer.tag);
        }
        Ok(pointer)
    }

    /// Ends all stack slots but the oldest `height`.
    #[inline]
    pub(crate) fn pop_stack(&mut self, height: usize) {
        for tag in self.stack.drain(height.min(self.stack.len())..) {
            self.memory.release(tag, self.at);
        }
    }

    pub(crate) fn free(&mut self, pointer: Cell) -> Result {
        self.note_choice(pointer);
        if let Some(zone) = self.memory.zone(pointer) {
            return self.memory.free_zone(zone);
        }
        let tag = self.memory.freeable(pointer)?.tag;
        self.memory.release(tag, self.at);
        Ok(())
    }

    /// Moves the contents of a heap allocation to a new one.
    pub(crate) fn reallocate(&mut self, old: Cell, request: Request) -> Result<Cell> {
        let kept = match self.memory.zone(old) {
            Some(_) => request.size,
            None => request
                .size
                .min(self.memory.freeable(old)?.bytes.len() as u64),
        };
        self.spend_on_open(&[old], kept)?;
        let new = self.allocate(request)?;
        self.memory.copy(new, old, kept)?;
        self.free(old).map(|()| new)
    }

    #[inline]
    pub(crate) fn load(&mut self, access: &Access, pointer: Cell, value: &mut [Cell]) -> Result {
        self.stats.loads += 1;
        self.accessed = pointer;
        self.note_choice(pointer);
        access.load(&mut self.memory, pointer, value)
    }

    #[inline]
    pub(crate) fn store(&mut self, access: &Access, pointer: Cell, value: &[Cell]) -> Result {
        self.stats.stores += 1;
        self.accessed = pointer;
        self.note_choice(pointer);
        access.store(&mut self.memory, pointer, value)
    }

    /// `memmove`, or `memcpy`, whose ranges must be equal or apart.
    pub(crate) fn copy(
        &mut self,
        target: Cell,
        source: Cell,
        size: u64,
        may_overlap: bool,
    ) -> Result {
        (self.stats.loads, self.stats.stores) = (self.stats.loads + 1, self.stats.stores + 1);
        self.note_choice(target);
        self.note_choice(source);
        self.spend_on_open(&[target, source], size)?;
        self.memory.copy(target, source, size)?;
        if let Some(trace) = &mut self.trace {
            trace.copied(target, source, size);
        }
        if !may_overlap && (1..size).contains(&target.bits.abs_diff(source.bits)) {
            return Err(Fault::undefined(
                "the source and the target of 'memcpy' overlap",
            ));
        }
        self.spend_on_bytes(size)
    }

    /// `memset`
    pub(crate) fn fill(&mut self, target: Cell, byte: Cell, size: u64) -> Result {
        self.stats.stores += 1;
        self.note_choice(target);
        self.spend_on_open(&[target], size)?;
        self.memory.fill(target, byte, size)?;
        self.spend_on_bytes(size)
    }

    pub(crate) fn print(&mut self, stream: Stream, text: &[u8]) -> Result {
        self.spend(text.len() as u64)?;
        self.printed += text.len() as u64;
        let written = match stream {
            Stream::Out => self.console.out.write_all(text),
            Stream::Err => self
                .console
                .out
                .flush()
                .and_then(|()| self.console.err.write_all(text)),
        };
        written.map_err(|error| {
            Fault::new(
                Cause::Output(error.kind()),
                format!("cannot write the output: {error}"),
            )
        })
    }
}

#[cold]
fn poison_used(usage: &str) -> Fault {
    Fault::undefined(format!("{usage} poison"))
}
