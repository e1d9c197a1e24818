//! Running one function in both versions, and deciding what the outcomes prove.

use inreg_dialects::memref::GlobalOp;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::inputs::{Inputs, is_public_variable, seed_variable};
use super::outside::{Anchor, Event, Outside};
use super::refinement::{self, Mismatch, Verdict, mismatch};
use super::snapshot::{Snapshot, SnapshotBuilder};
use super::{CheckOptions, Difference, FunctionReport, Skip};
use crate::cell::Cell;
use crate::code::Datum;
use crate::length::VectorLength;
use crate::machine::Machine;
use crate::memory::{Memory, Origin};
use crate::program::{Linkage, Program, Symbol};
use crate::show::{show_list, show_origin, show_value};
use crate::stop::{Cause, Fault, Limits, Result, Stop};
use crate::view::View;
use crate::world::Console;

/// What is added to dynamic sizes, in turn, while the first version is undefined on them.
const ROOMS: [u64; 2] = [128, 2048];
/// The first run may take this many times the steps of the others, so that a long function is
/// compared once.
const FIRST_RUN_FACTOR: u64 = 20;

/// All that can be observed of a run.
struct Outcome {
    /// The results and the memory that outlives the call.
    ending: std::result::Result<Snapshot, Stop>,
    results: usize,
    events: Vec<Event>,
    /// Standard output and standard error.
    output: [Vec<u8>; 2],
    steps: u64,
    made_choice: bool,
    /// The names of the variables that it reached.
    variables: Vec<String>,
}

/// A version of the module, and the function in it.
#[derive(Clone, Copy)]
struct Version<'a> {
    program: &'a Program<'a>,
    function: Symbol,
}

/// What a run may vary without changing its inputs.
#[derive(Clone, Copy, Default)]
struct Conditions<'a> {
    steps: u64,
    filler: u8,
    shuffle: u64,
    script: Option<&'a [Event]>,
}

enum Finding {
    Agreement,
    Nothing(Skip),
    Difference(Mismatch, Option<Stop>),
}

pub(super) struct Trial<'a> {
    before: Version<'a>,
    after: Version<'a>,
    options: &'a CheckOptions,
    is_main: bool,
    /// The vector lengths to try; none if the module has no scalable vectors.
    lengths: &'a [VectorLength],
    /// The one that the current run starts with.
    length: Option<VectorLength>,
    /// The variables that are compared. It grows to all that both versions define and either
    /// reaches.
    variables: BTreeSet<String>,
}

fn skip(cause: Cause, message: &str) -> Option<Skip> {
    match cause {
        Cause::Undefined => Some(Skip::Undefined),
        Cause::Unsupported => Some(Skip::Unsupported(message.to_owned())),
        Cause::StepLimit | Cause::MemoryLimit | Cause::DepthLimit | Cause::Output(_) => {
            Some(Skip::Limit)
        }
        Cause::Abort | Cause::Exit(_) => None,
    }
}

impl<'a> Trial<'a> {
    pub(super) fn check_function(
        before: &'a Program<'a>,
        after: &'a Program<'a>,
        function: Symbol,
        options: &'a CheckOptions,
        lengths: &'a [VectorLength],
    ) -> FunctionReport {
        let name = before.name(function);
        let mut report = FunctionReport {
            name: name.to_owned(),
            ..FunctionReport::default()
        };
        let counterpart = after
            .named(name)
            .filter(|&symbol| after.body.entry_of(after.op(symbol), 0).is_some());
        let types = |program: &Program<'_>, symbol| {
            program
                .signature(symbol)
                .map(|types| (types.parameters.to_vec(), types.results))
        };
        if counterpart.is_none() && before.linkage(before.op(function)) == Linkage::External {
            report.difference = Some(Difference {
                function: name.to_owned(),
                seed: options.seed,
                run: 1,
                vector_length: None,
                inputs: Vec::new(),
                subject: "its definition".to_owned(),
                before: "it is public".to_owned(),
                after: "it is gone".to_owned(),
                stop: None,
            });
            return report;
        }
        let Some(counterpart) =
            counterpart.filter(|&symbol| types(after, symbol) == types(before, function))
        else {
            report.skipped.insert(
                if counterpart.is_some() {
                    Skip::Retyped
                } else {
                    Skip::Missing
                },
                0,
            );
            return report;
        };
        let before = Version {
            program: before,
            function,
        };
        let after = Version {
            program: after,
            function: counterpart,
        };
        let is_main = name == "main" && before.program.is_startable(function);
        let mut trial = Trial {
            before,
            after,
            options,
            is_main,
            lengths,
            length: None,
            variables: BTreeSet::new(),
        };
        if is_main {
            // Finding them out would take a second long run.
            trial.compare_variables(
                before
                    .program
                    .symbols()
                    .map(|symbol| before.program.name(symbol)),
            );
        }
        for run in 0..options.runs {
            if !trial.run(run, &mut report) {
                break;
            }
        }
        report
    }

    /// Makes one run, and says whether another could show more.
    fn run(&mut self, run: u32, report: &mut FunctionReport) -> bool {
        let Version { program, function } = self.before;
        let options = self.options;
        let mut hasher = FxHasher::default();
        (options.seed, &report.name, run).hash(&mut hasher);
        // The low bit tells the outside whether to change memory.
        let seed = hasher.finish() << 1 | u64::from(run % 2);
        let steps = match run {
            _ if self.is_main => options.limits.steps,
            0 => options.function_steps.saturating_mul(FIRST_RUN_FACTOR),
            _ => options.function_steps,
        };
        self.length = self
            .lengths
            .iter()
            .copied()
            .cycle()
            .nth(run as usize % self.lengths.len().max(1));
        let mut room = 0;
        let (inputs, finding, made_calls) = loop {
            program.layouts.set_length(self.length.unwrap_or_default());
            let inputs = match Inputs::new(program, function, run, seed, room, options) {
                Ok(inputs) => inputs,
                Err(fault) => {
                    let Stop { cause, diagnostic } = fault.at(0);
                    report
                        .skipped
                        .entry(skip(cause, diagnostic.message()).unwrap_or(Skip::Limit))
                        .or_default();
                    return false;
                }
            };
            let (finding, made_calls) = self.judge(&inputs, seed, steps);
            let may_help = inputs.is_elastic
                && !self.is_main
                && matches!(finding, Finding::Nothing(Skip::Undefined));
            match ROOMS.into_iter().find(|&more| may_help && more > room) {
                Some(more) => room = more,
                None => break (inputs, finding, made_calls),
            }
        };
        match finding {
            Finding::Agreement => report.compared += 1,
            Finding::Nothing(skip) => *report.skipped.entry(skip).or_default() += 1,
            Finding::Difference(
                Mismatch {
                    subject,
                    before,
                    after,
                },
                stop,
            ) => {
                let show = |(index, argument): (usize, &Datum)| {
                    let global = inputs
                        .globals
                        .iter()
                        .find(|global| global.0 == index)
                        .map(|global| format!("@{}", program.name(global.1)));
                    let value =
                        global.unwrap_or_else(|| show_value(program, &inputs.memory, argument));
                    format!(
                        "{} = {value}",
                        program.body.cx().show_type(argument.layout.ty)
                    )
                };
                let inputs = inputs
                    .arguments
                    .iter()
                    .enumerate()
                    .filter(|_| !self.is_main)
                    .map(show)
                    .collect();
                let function = report.name.clone();
                let seed = options.seed;
                report.difference = Some(Difference {
                    function,
                    seed,
                    run: run + 1,
                    vector_length: self.length,
                    inputs,
                    subject,
                    before,
                    after,
                    stop,
                });
                report.compared += 1;
                return false;
            }
        }
        let has_variables = self
            .variables
            .iter()
            .filter_map(|name| program.named(name))
            .any(|symbol| is_public_variable(program, symbol));
        let has_inputs = if self.is_main {
            made_calls && run < 3
        } else {
            made_calls || has_variables || !inputs.arguments.is_empty()
        };
        has_inputs || run as usize + 1 < self.lengths.len()
    }

    /// Adds those of some variables that both versions have alike, and says whether any was new.
    fn compare_variables<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) -> bool {
        let ty = |Version { program, .. }: Version<'_>, name: &str| {
            let symbol = program.named(name).filter(|&symbol| {
                program.is_variable(symbol) && program.definition(symbol).is_ok()
            })?;
            program.global_type(program.op(symbol))
        };
        let known = self.variables.len();
        let is_shared = |name: &&str| {
            !name.starts_with("llvm.")
                && ty(self.before, name).is_some_and(|first| ty(self.after, name) == Some(first))
        };
        let new = Vec::from_iter(
            names
                .into_iter()
                .filter(|name| !self.variables.contains(*name))
                .filter(is_shared),
        );
        self.variables.extend(new.into_iter().map(str::to_owned));
        self.variables.len() > known
    }

    /// What one input shows, and whether the first version called a function with no body on it.
    fn judge(&mut self, inputs: &Inputs, seed: u64, limit: u64) -> (Finding, bool) {
        loop {
            let before = self.observe(
                self.before,
                inputs,
                seed,
                Conditions {
                    steps: limit,
                    ..Conditions::default()
                },
            );
            let found = |finding| (finding, !before.events.is_empty());
            if let Some(skip) = before
                .ending
                .as_ref()
                .err()
                .and_then(|stop| skip(stop.cause, stop.diagnostic.message()))
            {
                return found(Finding::Nothing(skip));
            }
            // No transformation that ends makes a run this much longer.
            let generous = before.steps.saturating_mul(100).saturating_add(1_000_000);
            let conditions = Conditions {
                steps: generous.min(limit.saturating_mul(10)),
                script: Some(&before.events),
                ..Conditions::default()
            };
            let mut after = self.observe(self.after, inputs, seed, conditions);
            if self.compare_variables(
                before
                    .variables
                    .iter()
                    .chain(&after.variables)
                    .map(String::as_str),
            ) {
                continue;
            }
            let mut fillers = [0xFF, 0xA5].into_iter().filter(|_| !before.made_choice);
            let mismatch = loop {
                let excuse = after
                    .ending
                    .as_ref()
                    .err()
                    .filter(|stop| !matches!(stop.cause, Cause::Undefined | Cause::StepLimit));
                if let Some(skip) =
                    excuse.and_then(|stop| skip(stop.cause, stop.diagnostic.message()))
                {
                    return found(Finding::Nothing(skip));
                }
                match (
                    self.compare(&before, &after),
                    fillers.next().filter(|_| after.made_choice),
                ) {
                    (Err(mismatch), _) => break mismatch,
                    // It agreed with zeros in place of unwritten bits, but they could be anything.
                    (Ok(()), Some(filler)) => {
                        after = self.observe(
                            self.after,
                            inputs,
                            seed,
                            Conditions {
                                filler,
                                ..conditions
                            },
                        )
                    }
                    (Ok(()), None) => return found(Finding::Agreement),
                }
            };
            let is_stable = |shuffle| {
                let again = self.observe(
                    self.before,
                    inputs,
                    seed,
                    Conditions {
                        steps: limit,
                        shuffle,
                        ..conditions
                    },
                );
                self.compare(&before, &again).is_ok()
            };
            return found(match () {
                () if before.made_choice => Finding::Nothing(Skip::Unwritten),
                () if !(1..=4).all(is_stable) => Finding::Nothing(Skip::Addresses),
                () => Finding::Difference(mismatch, after.ending.err()),
            });
        }
    }

    fn observe(
        &self,
        version: Version<'_>,
        inputs: &Inputs,
        seed: u64,
        conditions: Conditions<'_>,
    ) -> Outcome {
        let mut out = Vec::new();
        let mut err = Vec::new();
        let mut outside = Outside::new(seed, conditions.script, inputs.buffers.len());
        version
            .program
            .layouts
            .set_length(self.length.unwrap_or_default());
        let mut machine = Machine::new(
            version.program,
            self.options.limits,
            Console {
                out: &mut out,
                err: &mut err,
            },
        );
        machine.world.memory = inputs.memory.clone();
        machine.world.interrupt = self.options.interrupt.clone();
        (machine.world.memory.filler, machine.world.memory.shuffle) =
            (conditions.filler, conditions.shuffle);
        machine.world.at = version.program.offset(version.function);
        machine.zeroes_external_variables = true;
        let prepared = self.prepare(&mut machine, inputs, seed, &mut outside.anchors);
        let public = outside.anchors.len();
        machine.environment = Some(&mut outside);
        machine.world.limits = Limits {
            steps: machine.world.stats.steps.saturating_add(conditions.steps),
            ..self.options.limits
        };
        machine.world.next_poll = 0;
        let start = machine.world.stats.steps;
        let ending = prepared.and_then(|(arguments, anchors)| {
            let values = if self.is_main {
                machine.start(version.function)
            } else {
                machine.call(version.function, &arguments)
            }?;
            Ok((values, anchors, machine.pointer_datum(Cell::ZERO)?.layout))
        });
        let ending = ending.map_err(|fault| machine.stop(fault));
        let variables = machine
            .globals()
            .iter()
            .filter(|&&symbol| version.program.is_variable(symbol));
        let variables = variables
            .map(|&symbol| version.program.name(symbol).to_owned())
            .collect();
        let steps = machine.world.stats.steps - start;
        let made_choice = machine.world.first_choice.is_some();
        let memory = std::mem::replace(&mut machine.world.memory, Memory::new(0));
        let mut results = 0;
        let ending = ending.map(|(values, anchors, layout)| {
            let mut builder = SnapshotBuilder::new(version.program, &memory);
            results = values.len();
            values
                .into_iter()
                .enumerate()
                .for_each(|(index, value)| builder.add(format!("result {index}"), value, false));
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
            builder.finish()
        });
        Outcome {
            ending,
            results,
            events: outside.events,
            output: [out, err],
            steps,
            made_choice,
            variables,
        }
    }

    /// Gives the arguments and the allocations that the caller sees, and lists those that others
    /// see too.
    fn prepare(
        &self,
        machine: &mut Machine<'_>,
        inputs: &Inputs,
        seed: u64,
        public: &mut Vec<Anchor>,
    ) -> Result<(Vec<Datum>, Vec<Anchor>)> {
        let program = machine.program;
        let original = self.before.program;
        let mut anchors = Vec::new();
        let lacks = |name: &str| Fault::unsupported(format!("a version that lacks @{name}"));
        for (number, buffer) in inputs.buffers.iter().enumerate() {
            anchors.push(Anchor {
                name: show_origin(program, Origin::Input(number)),
                pointer: buffer.start,
                element: buffer.element.clone(),
            });
            public.extend(anchors.last().cloned().filter(|_| !buffer.is_exclusive));
        }
        for name in &self.variables {
            let symbol = program.named(name).ok_or_else(|| lacks(name))?;
            let memref = GlobalOp::of(program.body, program.op(symbol)).map(GlobalOp::ty);
            let element = memref.and_then(|ty| {
                program
                    .layouts
                    .of(program.body.cx().element_or_self(ty))
                    .ok()
            });
            anchors.push(Anchor {
                name: format!("@{name}"),
                pointer: machine.address(symbol)?,
                element,
            });
            if original
                .named(name)
                .is_some_and(|symbol| is_public_variable(original, symbol))
            {
                public.extend(anchors.last().cloned());
                if inputs.seeds_variables && !self.is_main {
                    let start = machine.address(symbol)?;
                    let mut hasher = FxHasher::default();
                    (seed, name).hash(&mut hasher);
                    seed_variable(&mut machine.world.memory, start, hasher.finish());
                }
            }
        }
        let mut arguments = inputs.arguments.clone();
        for &(index, global) in &inputs.globals {
            let name = original.name(global);
            let pointers = arguments[index].cells.len().min(View::OFFSET);
            arguments[index].cells[..pointers]
                .fill(machine.address(program.named(name).ok_or_else(|| lacks(name))?)?);
        }
        Ok((arguments, anchors))
    }

    fn compare(&self, before: &Outcome, after: &Outcome) -> Verdict {
        let program = self.before.program;
        for index in 0..before.events.len().max(after.events.len()) {
            let subject = format!("call {}", index + 1);
            let shown = |outcome: &Outcome| {
                outcome
                    .events
                    .get(index)
                    .map_or_else(|| outcome.show_ending(), Event::show)
            };
            let (Some(first), Some(second)) = (before.events.get(index), after.events.get(index))
            else {
                return mismatch(subject, shown(before), shown(after));
            };
            if (&first.callee, first.arguments) != (&second.callee, second.arguments) {
                return mismatch(subject, shown(before), shown(after));
            }
            let at_call = |found: Mismatch| Mismatch {
                subject: format!("{} at {subject}, to @{}", found.subject, first.callee),
                ..found
            };
            refinement::compare(program, &first.snapshot, &second.snapshot).map_err(at_call)?;
            if first.printed != second.printed {
                return mismatch(
                    format!("the bytes printed before {subject}"),
                    first.printed.to_string(),
                    second.printed.to_string(),
                );
            }
        }
        if before.ending.as_ref().err().map(|stop| stop.cause)
            != after.ending.as_ref().err().map(|stop| stop.cause)
        {
            return mismatch("how it ends", before.show_ending(), after.show_ending());
        }
        for (name, (first, second)) in ["its output", "its error output"]
            .into_iter()
            .zip(before.output.iter().zip(&after.output))
        {
            let same = first
                .iter()
                .zip(second)
                .take_while(|(first, second)| first == second)
                .count();
            if same < first.len().max(second.len()) {
                let line = first[..same].iter().filter(|&&byte| byte == b'\n').count();
                return mismatch(
                    format!("line {} of {name}", line + 1),
                    show_line(first, same),
                    show_line(second, same),
                );
            }
        }
        match (&before.ending, &after.ending) {
            (Ok(first), Ok(second)) => refinement::compare(program, first, second),
            _ => Ok(()),
        }
    }
}

impl Outcome {
    fn show_ending(&self) -> String {
        match &self.ending {
            Ok(_) if self.results == 0 => "returns".to_owned(),
            Ok(snapshot) => {
                format!(
                    "returns {}",
                    show_list(
                        snapshot.roots[..self.results]
                            .iter()
                            .map(|root| root.text.clone())
                    )
                )
            }
            Err(stop) => stop.to_string(),
        }
    }
}

/// The line of some output that has the byte at a position, cut to the part near it.
fn show_line(output: &[u8], position: usize) -> String {
    const REACH: usize = 100;
    let start = memchr::memrchr(b'\n', &output[..position]).map_or(0, |newline| newline + 1);
    let end = memchr::memchr(b'\n', &output[position..])
        .map_or(output.len(), |newline| position + newline);
    if start == output.len() {
        return "nothing".to_owned();
    }
    format!(
        "\"{}\"",
        output[start.max(position.saturating_sub(REACH))..end.min(position + REACH)].escape_ascii()
    )
}
