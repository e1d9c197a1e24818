//! One run of one version of a function, and all that can be observed of it.

use std::collections::BTreeSet;
use std::rc::Rc;

use inreg_base::Id;
use inreg_dialects::memref::GlobalOp;
use inreg_ir::{Block, Type};
use rustc_hash::FxHashSet;

use super::CheckOptions;
use super::contract::{self, Parameter};
use super::inputs::{Input, Start, seed_variable};
use super::outside::{Anchor, Calls, Outside};
use super::snapshot::{Snapshot, SnapshotBuilder};
use super::variables::Variables;
use crate::cell::Cell;
use crate::choices::{Choices, Space, mix};
use crate::code::Datum;
use crate::machine::Machine;
use crate::memory::{Memory, Origin, Reach};
use crate::program::{Definition, Program, Symbol};
use crate::show::{show_list, show_origin, show_symbol};
use crate::stop::{Fault, Limits, Result, Stop};
use crate::trace::Trace;
use crate::view::View;
use crate::volatile::VolatileLog;
use crate::world::Console;

/// A version of the module, and the function in it.
pub(super) type Version<'a> = (&'a Program<'a>, Symbol);

/// A function in both versions, and all else that is the same for its runs.
pub(super) struct Subject<'a> {
    pub(super) before: Version<'a>,
    pub(super) after: Version<'a>,
    pub(super) options: &'a CheckOptions,
    pub(super) variables: &'a Variables,
    pub(super) changed_blocks: Rc<FxHashSet<Block>>,
    pub(super) parameters: Vec<(Type, Parameter)>,
    /// Whether it runs as a whole program.
    pub(super) is_main: bool,
}

/// What a run may vary without changing its inputs.
#[derive(Clone, Copy, Default)]
pub(super) struct Conditions<'a> {
    pub(super) is_after: bool,
    pub(super) steps: u64,
    pub(super) filler: u8,
    pub(super) shuffle: u64,
    pub(super) script: Option<&'a Calls>,
    pub(super) last_event: Option<usize>,
}

pub(super) struct Outcome {
    /// Whether it is of the second version.
    pub(super) is_after: bool,
    /// The results and the memory that outlives the call.
    pub(super) ending: std::result::Result<Snapshot, Stop>,
    pub(super) results: usize,
    pub(super) calls: Calls,
    /// Standard output and standard error.
    pub(super) output: [Vec<u8>; 2],
    pub(super) volatile: VolatileLog,
    /// What it used of each limit.
    pub(super) used: Limits,
    /// About how much work it was, in steps.
    pub(super) cost: u64,
    pub(super) made_choice: bool,
    /// The variables of the first version that it reached and that are compared.
    pub(super) variables: BTreeSet<Symbol>,
    pub(super) trace: Option<Trace>,
}

/// What it costs to set up a run, in steps.
const COST_OF_A_RUN: u64 = 150;

impl<'a> Subject<'a> {
    pub(super) fn new(
        [before, after]: [Version<'a>; 2],
        options: &'a CheckOptions,
        variables: &'a Variables,
        changed_blocks: Rc<FxHashSet<Block>>,
    ) -> Self {
        let parameters = contract::parameters([before, after]);
        let is_main = before.0.is_main(before.1);
        Self {
            before,
            after,
            options,
            variables,
            changed_blocks,
            parameters,
            is_main,
        }
    }

    /// Runs one version. What it reads beyond `choices` is added to them. The first run on an
    /// input, which is the one with no script, is traced.
    pub(super) fn observe(
        &self,
        input: &Input,
        start: &Start,
        choices: &mut Choices,
        conditions: Conditions<'_>,
    ) -> Outcome {
        let (program, function) = if conditions.is_after {
            self.after
        } else {
            self.before
        };
        let mut output = [Vec::new(), Vec::new()];
        let [out, err] = &mut output;
        let mut outside = Outside {
            versions: [self.before.0, self.after.0],
            seed: input.seed,
            script: conditions.script,
            last_event: conditions.last_event,
            anchors: Vec::new(),
            calls: Calls::default(),
            next_buffer: start.buffers.len(),
        };
        program.layouts.set_length(input.length.unwrap_or_default());
        let mut machine = Machine::new(program, self.options.limits, Console { out, err });
        machine.zeroes_external_variables = true;
        let world = &mut machine.world;
        world.memory = start.memory.clone();
        std::mem::swap(&mut world.memory.open_mut().choices, choices);
        world.interrupt = self.options.interrupt.clone();
        world.memory.filler = conditions.filler;
        world.memory.shuffle = conditions.shuffle;
        world.defers_choices = !conditions.is_after;
        world.volatile = Some(VolatileLog::default());
        world.at = program.offset(function);
        if conditions.script.is_none() {
            let owner = program.op(function).index() as u32;
            world.trace = Some(Box::new(Trace::new(owner, self.changed_blocks.clone())));
        }
        let prepared = self.prepare(&mut machine, input, start, &mut outside.anchors);
        let public = outside.anchors.len();
        machine.environment = Some(&mut outside);
        let first_step = machine.world.stats.steps;
        machine.world.limits.steps = first_step.saturating_add(conditions.steps);
        machine.world.next_poll = 0;
        let ending = prepared.and_then(|(arguments, anchors)| {
            let values = self.call(&mut machine, function, input, start, &arguments)?;
            Ok((values, anchors, machine.pointer_datum(Cell::ZERO)?.layout))
        });
        let ending = ending.map_err(|fault| machine.stop(fault));

        let original = |&symbol| self.before.0.named(program.name(symbol));
        let variables = machine.globals().iter().filter_map(original);
        let variables = variables
            .filter(|&symbol| self.variables.role(symbol).is_some())
            .collect();
        let world = &mut machine.world;
        let used = Limits {
            steps: world.stats.steps - first_step,
            memory: world.memory.peak,
            depth: machine.deepest,
        };
        let made_choice = world.first_choice.is_some();
        let trace = world.trace.take().map(|trace| trace.finish());
        let volatile = world.volatile.take().unwrap_or_default();
        let cost =
            COST_OF_A_RUN + world.stats.steps.min(world.limits.steps) + world.memory.peak / 16;
        let mut memory = std::mem::replace(&mut world.memory, Memory::new(0));
        let reach = Reach {
            is_wide: true,
            zones: start.exclusive_zones.clone(),
        };
        // Whatever the original changed is compared with what the other version really has.
        let patches = memory.open_mut().observe(&reach, |_| conditions.is_after);
        let results = ending.as_ref().map_or(0, |(values, ..)| values.len());
        let ending = ending.map(|(values, anchors, layout)| {
            let mut builder = SnapshotBuilder::new(program, &memory);
            values
                .into_iter()
                .for_each(|(name, value)| builder.add(name, value, false));
            let escaped = outside.anchors.drain(public..).filter(|_| !self.is_main);
            for Anchor {
                name,
                pointer,
                element,
            } in anchors.into_iter().chain(escaped)
            {
                builder.anchor(
                    name,
                    Datum {
                        layout: layout.clone(),
                        cells: [pointer].into(),
                    },
                    element,
                );
            }
            builder.finish(patches)
        });
        std::mem::swap(&mut memory.open_mut().choices, choices);
        Outcome {
            is_after: conditions.is_after,
            ending,
            results,
            calls: outside.calls,
            output,
            volatile,
            used,
            cost,
            made_choice,
            variables,
            trace,
        }
    }

    /// Calls the function as often as the input says, and gives all results with their names.
    fn call(
        &self,
        machine: &mut Machine<'_>,
        function: Symbol,
        input: &Input,
        start: &Start,
        arguments: &[Datum],
    ) -> Result<Vec<(String, Datum)>> {
        let mut results = Vec::new();
        for call in 1..=input.calls {
            if let (Some(trace), Definition::Function(code)) = (
                &mut machine.world.trace,
                machine.program.definition(function)?,
            ) {
                for &(index, choice) in start.chosen.iter().filter(|_| !self.is_main) {
                    let term = trace.input(choice, 0);
                    trace.parameters.push((code.parameters[index].reg, term));
                }
            }
            let values = if self.is_main {
                machine.start(function)
            } else {
                machine.call(function, arguments)
            }?;
            let suffix = if call == 1 {
                String::new()
            } else {
                format!(" when it is called {call} times")
            };
            results.extend(
                values
                    .into_iter()
                    .enumerate()
                    .map(|(index, value)| (format!("result {index}{suffix}"), value)),
            );
        }
        Ok(results)
    }

    /// Gives the arguments and the allocations that the caller sees, and lists those that others
    /// see too.
    fn prepare(
        &self,
        machine: &mut Machine<'_>,
        input: &Input,
        start: &Start,
        public: &mut Vec<Anchor>,
    ) -> Result<(Vec<Datum>, Vec<Anchor>)> {
        let program = machine.program;
        let counterpart = |symbol| {
            let name = self.before.0.name(symbol);
            program.named(name).ok_or_else(|| {
                Fault::unsupported(format!("a version that lacks {}", show_symbol(name)))
            })
        };
        let mut anchors = Vec::new();
        let mut spaces = Vec::new();
        for (number, buffer) in start.buffers.iter().enumerate() {
            anchors.push(Anchor {
                name: show_origin(program, Origin::Input(number)),
                pointer: buffer.start,
                element: buffer.element.clone(),
            });
            public.extend(anchors.last().cloned().filter(|_| !buffer.is_exclusive));
            spaces.push((buffer.start, Space::Buffer(number)));
        }
        for &original in &input.variables {
            let symbol = counterpart(original)?;
            let pointer = machine.address(symbol)?;
            let memref = GlobalOp::of(program.body, program.op(symbol)).map(GlobalOp::ty);
            let element = memref.and_then(|ty| {
                program
                    .layouts
                    .of(program.body.cx().element_or_self(ty))
                    .ok()
            });
            anchors.push(Anchor {
                name: show_symbol(program.name(symbol)),
                pointer,
                element,
            });
            let Some(role) = self.variables.role(original) else {
                continue;
            };
            public.extend(anchors.last().cloned().filter(|_| role.is_public));
            if role.is_input && !self.is_main {
                if input.seeds_variables() {
                    seed_variable(
                        &mut machine.world.memory,
                        pointer,
                        mix((input.seed, program.name(symbol))),
                    );
                }
                spaces.push((pointer, Space::Variable(original)));
            }
        }
        for choice in &input.given {
            if let Space::Buffer(_) | Space::Variable(_) = choice.site.space
                && let Some((pointer, _)) =
                    spaces.iter().find(|(_, space)| *space == choice.site.space)
            {
                let size = choice.scalar.width().div_ceil(8) as usize;
                let target = pointer.offset(choice.site.offset);
                // A buffer may have been larger when the choice was made.
                _ = machine.world.memory.set_word(
                    target,
                    size,
                    program.is_big_endian(),
                    Cell::new(choice.bits),
                );
            }
        }
        if let Some(trace) = &mut machine.world.trace {
            trace.spaces = spaces
                .into_iter()
                .map(|(pointer, space)| (pointer.tag, space))
                .collect();
        }
        let mut arguments = start.arguments.clone();
        for &(index, global) in &start.globals {
            let pointers = arguments[index].cells.len().min(View::OFFSET);
            arguments[index].cells[..pointers].fill(machine.address(counterpart(global)?)?);
        }
        Ok((arguments, anchors))
    }
}

impl Outcome {
    pub(super) fn show_ending(&self) -> String {
        match &self.ending {
            Ok(_) if self.results == 0 => "returns".to_owned(),
            Ok(snapshot) => {
                let results = snapshot.roots[..self.results]
                    .iter()
                    .map(|root| root.text.clone());
                format!("returns {}", show_list(results))
            }
            Err(stop) => stop.to_string(),
        }
    }
}
