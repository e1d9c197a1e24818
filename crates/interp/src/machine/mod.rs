//! The loop that runs compiled functions.
//!
//! Frames are kept in vectors, so the depth of the program's calls costs no native stack. Only
//! library functions that call back, and the initializers of globals, enter the loop again.

mod calls;
mod startup;
mod symbols;

use inreg_base::{IdMap, recurse};

use crate::cell::Cell;
use crate::code::{Action, Call, Datum, Function, Pc, Place};
use crate::length::VectorLength;
use crate::library::LibraryState;
use crate::program::{Program, Symbol};
use crate::stop::{Fault, Limits, Result, Stop};
use crate::world::{Console, World};

/// A function that neither the file nor the library defines.
#[derive(Clone, Copy)]
pub(crate) enum Outsider {
    Declared(Symbol),
    /// One that is known only by a pointer, which was an input.
    At(u64),
}

/// Stands in for the functions that neither the file nor the library defines.
pub(crate) trait Environment {
    /// Gives the results of a call.
    fn call(
        &mut self,
        machine: &mut Machine<'_>,
        callee: Outsider,
        call: &Call,
        arguments: Vec<Datum>,
    ) -> Result<Vec<Datum>>;
}

#[derive(Clone, Copy)]
struct Frame<'p> {
    symbol: Symbol,
    function: &'p Function,
    /// The next instruction.
    pc: Pc,
    /// Where its cells start.
    base: usize,
    /// The number of stack slots that are older.
    stack_height: usize,
    /// Which call of the run made it.
    serial: u64,
}

impl<'p> Frame<'p> {
    /// The call that it waits for.
    fn call(&self) -> Option<&'p Call> {
        match &self.function.code[self.pc.checked_sub(1)?].action {
            Action::Call(call) => Some(call),
            _ => None,
        }
    }
}

/// A call in progress that `longjmp` can come back from once more.
#[derive(Clone, Copy)]
pub(crate) struct Continuation {
    depth: usize,
    serial: u64,
    pc: Pc,
}

pub(crate) struct Machine<'p> {
    pub(crate) program: &'p Program<'p>,
    pub(crate) world: World<'p>,
    pub(crate) library: LibraryState,
    pub(crate) environment: Option<&'p mut dyn Environment>,
    /// Whether a variable that another module defines starts as zeros, or cannot be accessed.
    pub(crate) zeroes_external_variables: bool,
    /// The most calls that were in progress at one time.
    pub(crate) deepest: usize,
    cells: Vec<Cell>,
    frames: Vec<Frame<'p>>,
    /// The number of frames that belong to outer entries of the loop.
    floor: usize,
    addresses: IdMap<Symbol, Cell>,
    /// The globals that have an address, in order. Those after the first `initialized` are still
    /// empty.
    globals: Vec<Symbol>,
    initialized: usize,
}

/// How many frames at each end of a long call stack are shown.
const SHOWN_FRAMES: usize = 6;

impl<'p> Machine<'p> {
    pub(crate) fn new(program: &'p Program<'p>, limits: Limits, console: Console<'p>) -> Self {
        Self {
            program,
            world: World::new(limits, program.layouts.length(), console),
            library: LibraryState::default(),
            environment: None,
            zeroes_external_variables: false,
            deepest: 0,
            cells: Vec::new(),
            frames: Vec::new(),
            floor: 0,
            addresses: IdMap::default(),
            globals: Vec::new(),
            initialized: 0,
        }
    }

    /// Runs a function to its end. After a fault the frames stay, for [`stop`](Self::stop) to show.
    fn run(
        &mut self,
        symbol: Symbol,
        function: &'p Function,
        arguments: &[Datum],
    ) -> Result<Vec<Datum>> {
        let outer_floor = std::mem::replace(&mut self.floor, self.frames.len());
        let at = self.world.at;
        self.enter_with(symbol, function, arguments)?;
        let results = recurse(|| self.execute())?;
        (self.floor, self.world.at) = (outer_floor, at);
        Ok(results)
    }

    fn execute(&mut self) -> Result<Vec<Datum>> {
        loop {
            let frame = self.frames.last_mut().expect("a function is running");
            let base = frame.base;
            if let Some(trace) = &mut self.world.trace {
                trace.base = base;
            }
            match run_within_frame(frame, &mut self.cells[base..], &mut self.world)? {
                &Action::Address { target, symbol } => {
                    self.cells[base + target] = self.address(symbol)?
                }
                Action::Call(call) => self.perform(call, base)?,
                Action::Return(values) if self.frames.len() == self.floor + 1 => {
                    self.leave();
                    return Ok(values
                        .iter()
                        .map(|value| value.read(&self.cells[base..]))
                        .collect());
                }
                Action::Return(values) => self.return_to_caller(values, base)?,
                _ => {
                    self.leave();
                    self.unwind()?;
                }
            }
        }
    }

    #[inline]
    fn leave(&mut self) {
        let frame = self.frames.pop().expect("a function is running");
        self.world.pop_stack(frame.stack_height);
        if frame.function.owns_za {
            self.world.za_stack.pop();
        }
    }

    /// Changes the vector length, which no running function may depend on.
    pub(crate) fn set_length(&mut self, length: VectorLength) -> Result {
        if length == self.world.length {
            return Ok(());
        } else if let Some(frame) = self
            .frames
            .iter()
            .rfind(|frame| frame.function.is_scalable || frame.function.owns_za)
        {
            return Err(Fault::unsupported(format!(
                "a change of the vector length while @{}, which has scalable vectors, is running\n\
                 Change it in a function that has none, or start the run with {length} bits.",
                self.program.name(frame.symbol)
            )));
        }
        self.program.layouts.set_length(length);
        (self.world.length, self.world.za_stack) = (length, vec![None]);
        Ok(())
    }

    #[inline]
    fn return_to_caller(&mut self, values: &[Place], base: usize) -> Result {
        let caller = self.frames[self.frames.len() - 2];
        let results = &caller
            .call()
            .expect("a frame above the floor was made by a call")
            .results;
        if !results.is_empty() && !calls::agree(values, results) {
            return Err(Fault::undefined(
                "the function returns other types than its caller expects",
            ));
        }
        self.pass(values, base, results, caller.base);
        self.leave();
        Ok(())
    }

    /// Takes the exception in flight to the nearest call that has a place for it to land.
    pub(crate) fn unwind(&mut self) -> Result {
        let landing = |frame: &Frame<'_>| frame.call()?.unwind;
        let Some(depth) = self
            .frames
            .iter()
            .rposition(|frame| landing(frame).is_some())
        else {
            return Err(Fault::new(
                crate::Cause::Abort,
                "an exception was thrown and not caught",
            ));
        };
        self.cut_back(
            depth,
            landing(&self.frames[depth]).expect("it was just found"),
        )
    }

    /// Makes the frame at `depth` the last, and lets it go on at `pc`.
    fn cut_back(&mut self, depth: usize, pc: Pc) -> Result {
        if depth < self.floor {
            return Err(Fault::unsupported(
                "a jump or an exception out of a function that the library called",
            ));
        }
        while self.frames.len() > depth + 1 {
            self.leave();
        }
        self.frames[depth].pc = pc;
        Ok(())
    }

    /// The return from the library function that is running.
    pub(crate) fn continuation(&self) -> Option<Continuation> {
        self.frames.last().map(|frame| Continuation {
            depth: self.frames.len() - 1,
            serial: frame.serial,
            pc: frame.pc,
        })
    }

    /// Returns `value` from a call again.
    pub(crate) fn resume(
        &mut self,
        Continuation { depth, serial, pc }: Continuation,
        value: Cell,
    ) -> Result {
        if self
            .frames
            .get(depth)
            .is_none_or(|frame| frame.serial != serial)
        {
            return Err(Fault::undefined(
                "'longjmp' to a function that has returned",
            ));
        }
        self.cut_back(depth, pc)?;
        let frame = self.frames[depth];
        frame
            .call()
            .map_or(Ok(()), |call| self.deliver(call, frame.base, value))
    }

    /// Adds the place and the call stack to a fault.
    pub(crate) fn stop(&self, mut fault: Fault) -> Stop {
        let calls = self.frames.len().saturating_sub(1);
        for (shown, pair) in self.frames.windows(2).rev().enumerate() {
            let at = pair[0].function.code[pair[0].pc - 1].at;
            let verb = if pair[0].call().is_some() {
                "called"
            } else {
                "first used"
            };
            if shown < SHOWN_FRAMES || shown + SHOWN_FRAMES >= calls {
                fault = fault.with_note(
                    at,
                    format!("in @{}, {verb} here", self.program.name(pair[1].symbol)),
                );
            } else if shown == SHOWN_FRAMES {
                fault = fault.with_note(at, format!("in {} more calls", calls - 2 * SHOWN_FRAMES));
            }
        }
        fault.at(self.world.at)
    }
}

/// Runs a frame up to the first instruction that concerns other frames, and returns that.
#[inline]
fn run_within_frame<'p>(
    frame: &mut Frame<'p>,
    cells: &mut [Cell],
    world: &mut World<'_>,
) -> Result<&'p Action> {
    let code = &frame.function.code[..];
    let mut pc = frame.pc;
    loop {
        let instruction = &code[pc];
        pc += 1;
        world.at = instruction.at;
        world.spend(1)?;
        // Most instructions are steps, and a test for them is predicted better than a jump table.
        if let Action::Step(step) = &instruction.action {
            step(cells, world)?;
            continue;
        }
        match &instruction.action {
            Action::Probe(probe) => {
                world.stats.steps -= 1;
                if let Some(trace) = &mut world.trace {
                    trace.run(probe, cells, &world.memory, world.accessed);
                }
            }
            &Action::Copy { target, source } => cells[target] = cells[source],
            &Action::Jump(target) => pc = target,
            &Action::Branch {
                condition,
                taken,
                otherwise,
            } => {
                pc = if world.settle(cells[condition], "branch on")? != 0 {
                    taken
                } else {
                    otherwise
                };
            }
            Action::Switch(switch) => {
                let value = world.settle(cells[switch.value], "branch on")?;
                let case = switch
                    .cases
                    .binary_search_by_key(&value, |&(value, _)| value);
                pc = case.map_or(switch.default, |index| switch.cases[index].1);
            }
            other => {
                frame.pc = pc;
                return Ok(other);
            }
        }
    }
}
