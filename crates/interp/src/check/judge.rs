//! Running both versions on one input, and deciding what the outcomes prove.
//!
//! A function with no body may never return. So if the first version calls one and only later does
//! something undefined, or reaches a limit, the second must still match it up to that call.

use inreg_ir::Block;

use super::Skip;
use super::inputs::{Input, Start};
use super::outcome::{Conditions, Outcome, Subject};
use super::outside::Event;
use super::refinement::{self, Mismatch, Verdict, mismatch};
use super::snapshot::Snapshot;
use crate::choices::{Choices, Space};
use crate::layout::Scalar;
use crate::memory::{Origin, Zones};
use crate::program::Program;
use crate::show::{show_origin, show_place, show_scalar};
use crate::stop::{Cause, Limits, Result, Stop};
use crate::trace::Trace;
use crate::volatile::VolatileAccess;

/// No transformation makes a run need this many times the steps, memory or calls.
const BLOWUP: u64 = 100;

pub(super) enum Finding {
    Agreement,
    Nothing(Skip),
    Difference(Mismatch, Option<Stop>),
}

/// What one input shows.
pub(super) struct Judgement {
    pub(super) finding: Finding,
    /// The input, with all that was chosen for it on the way.
    pub(super) input: Input,
    /// That of the first version.
    pub(super) trace: Trace,
    /// How many of its blocks were entered in the part of the run that was compared.
    exercised: usize,
    /// The steps of the first version, and the work of all runs.
    pub(super) steps: u64,
    pub(super) cost: u64,
    pub(super) made_calls: bool,
    /// Whether more room would make some buffer larger.
    pub(super) is_elastic: bool,
}

impl Judgement {
    pub(super) fn exercised(&self) -> &[Block] {
        &self.trace.blocks[..self.exercised]
    }
}

/// How much of a run the second version must match.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Whole,
    /// So many events.
    Start(usize),
}

impl Scope {
    /// Up to the last of some events after which the run might have ended.
    fn start_of(events: &[Event]) -> Self {
        Self::Start(
            events
                .iter()
                .rposition(|event| !event.effects.always_returns)
                .map_or(0, |index| index + 1),
        )
    }
}

/// Why a run that ends so proves nothing.
pub(super) fn skip(stop: &Stop) -> Option<Skip> {
    match stop.cause {
        Cause::Undefined => Some(Skip::Undefined),
        Cause::Unsupported => Some(Skip::Unsupported(stop.diagnostic.message().to_owned())),
        Cause::StepLimit | Cause::MemoryLimit | Cause::DepthLimit | Cause::Output(_) => {
            Some(Skip::Limit)
        }
        Cause::Abort | Cause::Exit(_) => None,
    }
}

/// An input with what both versions start from.
struct Hearing<'a> {
    subject: &'a Subject<'a>,
    input: Input,
    start: Start,
    choices: Choices,
    steps: u64,
    cost: u64,
}

impl Subject<'_> {
    /// `steps` limits the first version.
    ///
    /// # Errors
    /// If the function's arguments cannot be made.
    pub(super) fn judge(&self, mut input: Input, steps: u64) -> Result<Judgement> {
        let mut cost = 0;
        loop {
            let (start, choices) = Start::new(self, &input)?;
            let mut hearing = Hearing {
                subject: self,
                input,
                start,
                choices,
                steps,
                cost,
            };
            let mut before = hearing.observe(Conditions {
                steps,
                ..Conditions::default()
            });
            let verdict = hearing.verdict(&before);
            Hearing { input, cost, .. } = hearing;
            let Some((finding, exercised)) = verdict else {
                continue;
            };
            input.given.retain(|choice| {
                matches!(choice.site.space, Space::Buffer(_) | Space::Variable(_))
            });
            input.given.append(&mut hearing.choices.made);
            return Ok(Judgement {
                finding,
                input,
                trace: before.trace.take().expect("the first run is traced"),
                exercised,
                steps: before.used.steps,
                cost,
                made_calls: !before.calls.events.is_empty(),
                is_elastic: hearing.start.is_elastic,
            });
        }
    }
}

impl Hearing<'_> {
    fn observe(&mut self, conditions: Conditions<'_>) -> Outcome {
        let outcome = self
            .subject
            .observe(&self.input, &self.start, &mut self.choices, conditions);
        self.cost += outcome.cost;
        outcome
    }

    /// Adds the variables that a run reached to the input, and says whether it must be repeated for
    /// them to be seeded and compared.
    fn meets_variables(&mut self, outcome: &Outcome) -> bool {
        let known = self.input.variables.len();
        self.input.variables.extend(&outcome.variables);
        self.input.variables.len() > known
    }

    /// The finding and the number of blocks that it covers, unless the input has grown.
    fn verdict(&mut self, before: &Outcome) -> Option<(Finding, usize)> {
        if self.meets_variables(before) {
            return None;
        }
        let events = &before.calls.events[..];
        let flaw = before.ending.as_ref().err().and_then(skip);
        let scope = match events.last() {
            Some(last) if last.is_final => Scope::Start(events.len()),
            _ if flaw.is_some() => Scope::start_of(events),
            _ => Scope::Whole,
        };
        let (last_event, exercised) = match scope {
            Scope::Start(0) => return flaw.map(|skip| (Finding::Nothing(skip), 0)),
            Scope::Start(count) => (Some(count), events[count - 1].blocks),
            Scope::Whole => (
                None,
                before.trace.as_ref().map_or(0, |trace| trace.blocks.len()),
            ),
        };
        let generous = before
            .used
            .steps
            .min(self.steps)
            .saturating_mul(BLOWUP)
            .saturating_add(1_000_000);
        let conditions = Conditions {
            is_after: true,
            steps: generous.min(
                self.steps
                    .max(self.subject.options.function_steps)
                    .saturating_mul(10),
            ),
            script: Some(&before.calls),
            last_event,
            ..Conditions::default()
        };
        let mut fillers = [0xFF, 0xA5].into_iter().filter(|_| !before.made_choice);
        let mut after = self.observe(conditions);
        if self.meets_variables(&after) {
            return None;
        }
        let mut mismatch = loop {
            if let Some(skip) = self.excuse(before, &after) {
                return Some((Finding::Nothing(skip), 0));
            }
            match (
                self.compare(before, &after, scope),
                fillers.next().filter(|_| after.made_choice),
            ) {
                (Err(mismatch), _) => break mismatch,
                // It agreed with zeros in place of unwritten bits, but they could be anything.
                (Ok(()), Some(filler)) => {
                    after = self.observe(Conditions {
                        filler,
                        ..conditions
                    })
                }
                (Ok(()), None) => {
                    return Some((flaw.map_or(Finding::Agreement, Finding::Nothing), exercised));
                }
            }
        };
        let mut scope = scope;
        if before.made_choice {
            scope = Scope::start_of(&events[..events.partition_point(|event| event.is_certain)]);
            match self.compare(before, &after, scope) {
                Ok(()) => return Some((Finding::Nothing(Skip::Unwritten), 0)),
                Err(earlier) => mismatch = earlier,
            }
        }
        for shuffle in 1..=4 {
            let again = self.observe(Conditions {
                is_after: false,
                steps: self.steps,
                shuffle,
                ..conditions
            });
            if self.compare(before, &again, scope).is_err() {
                return Some((Finding::Nothing(Skip::Addresses), 0));
            }
        }
        Some((Finding::Difference(mismatch, after.ending.err()), exercised))
    }

    /// Why the second version is not to blame for how it ended.
    fn excuse(&self, before: &Outcome, after: &Outcome) -> Option<Skip> {
        let stop = after.ending.as_ref().err()?;
        let Limits { memory, depth, .. } = self.subject.options.limits;
        let is_to_blame = match stop.cause {
            Cause::Undefined | Cause::StepLimit => true,
            Cause::MemoryLimit => before.used.memory < memory / BLOWUP,
            Cause::DepthLimit => (before.used.depth as u64) < depth as u64 / BLOWUP,
            _ => false,
        };
        skip(stop).filter(|_| !is_to_blame)
    }

    fn compare(&self, before: &Outcome, after: &Outcome, scope: Scope) -> Verdict {
        let events = [before, after].map(|outcome| &outcome.calls.events);
        let count = match scope {
            Scope::Whole => events[0].len().max(events[1].len()),
            Scope::Start(count) => count,
        };
        let has_volatile_order = !before.volatile.has_bulk;
        for index in 0..count {
            let subject = || format!("call {}", index + 1);
            let shown = |outcome: &Outcome| {
                outcome
                    .calls
                    .events
                    .get(index)
                    .map_or_else(|| outcome.show_ending(), Event::show)
            };
            let [first, second] = match events.map(|events| events.get(index)) {
                [Some(first), Some(second)]
                    if first.callee == second.callee
                        && first.effects.arguments.len() == second.effects.arguments.len() =>
                {
                    [first, second]
                }
                _ => return mismatch(subject(), shown(before), shown(after)),
            };
            self.snapshots(&first.snapshot, &second.snapshot)
                .map_err(|found| Mismatch {
                    subject: format!("{} at {}, to {}", found.subject, subject(), first.callee),
                    ..found
                })?;
            if first.printed != second.printed {
                let subject = format!("the bytes printed before {}", subject());
                return mismatch(
                    subject,
                    first.printed.to_string(),
                    second.printed.to_string(),
                );
            } else if has_volatile_order && first.volatile != second.volatile {
                let subject = format!("the volatile accesses before {}", subject());
                return mismatch(
                    subject,
                    first.volatile.to_string(),
                    second.volatile.to_string(),
                );
            }
        }
        let (printed, volatile) = match scope {
            Scope::Whole => (u64::MAX, before.volatile.count.max(after.volatile.count)),
            Scope::Start(0) => return Ok(()),
            Scope::Start(count) => (events[0][count - 1].printed, events[0][count - 1].volatile),
        };
        let cause = |outcome: &Outcome| outcome.ending.as_ref().err().map(|stop| stop.cause);
        if scope == Scope::Whole && cause(before) != cause(after) {
            return mismatch("how it ends", before.show_ending(), after.show_ending());
        }
        // How the bytes before a call are divided among the streams is not known.
        if scope == Scope::Whole
            || after
                .output
                .iter()
                .map(|text| text.len() as u64)
                .sum::<u64>()
                == printed
        {
            compare_output(before, after, scope)?;
        }
        if has_volatile_order {
            self.compare_volatile(before, after, volatile)?;
        }
        match (&before.ending, &after.ending, scope) {
            (Ok(first), Ok(second), Scope::Whole) => self.snapshots(first, second),
            _ => Ok(()),
        }
    }

    fn snapshots(&self, before: &Snapshot, after: &Snapshot) -> Verdict {
        refinement::compare(self.subject.before.0, &self.choices, before, after)
    }

    /// Compares the first `count` volatile accesses.
    fn compare_volatile(&self, before: &Outcome, after: &Outcome, count: u64) -> Verdict {
        let logs = [before, after].map(|outcome| &outcome.volatile);
        let programs = [
            self.subject.before.0,
            if after.is_after {
                self.subject.after.0
            } else {
                self.subject.before.0
            },
        ];
        let kept = logs[0].accesses.len().max(logs[1].accesses.len());
        for index in 0..kept.min(count as usize) {
            let accesses = logs.map(|log| log.accesses.get(index));
            if let [Some(first), Some(second)] = accesses {
                let is_same_object = match (first.origin, second.origin) {
                    (Origin::Symbol(a), Origin::Symbol(b)) => {
                        programs[0].name(a) == programs[1].name(b)
                    }
                    (a, b) => a == b,
                };
                let values = first.value.zip(second.value);
                if is_same_object
                    && (first.is_store, first.offset, first.size)
                        == (second.is_store, second.offset, second.size)
                    && values.is_none_or(|(a, b)| refinement::refines_in_memory(a, b, first.size))
                {
                    continue;
                }
            }
            let [first, second] =
                [0, 1].map(|side| show_access(programs[side], self.choices.zones, accesses[side]));
            return mismatch(format!("volatile access {}", index + 1), first, second);
        }
        match logs.map(|log| log.count.min(count)) {
            [first, second] if first != second => mismatch(
                "the number of volatile accesses",
                first.to_string(),
                second.to_string(),
            ),
            _ => Ok(()),
        }
    }
}

pub(super) fn show_access(
    program: &Program<'_>,
    zones: Zones,
    access: Option<&VolatileAccess>,
) -> String {
    let Some(&VolatileAccess {
        is_store,
        origin,
        offset,
        size,
        value,
    }) = access
    else {
        return "none".to_owned();
    };
    let place = zones.show(offset).filter(|_| origin == Origin::Open);
    let place = place.unwrap_or_else(|| show_place(&show_origin(program, origin), offset as i64));
    let bytes = crate::stop::counted(size, "byte");
    match value {
        Some(value) => format!(
            "stores {} in {bytes} at {place}",
            show_scalar(Scalar::Int(8 * size as u32), &[value])
        ),
        None => format!(
            "{} {bytes} at {place}",
            if is_store { "stores" } else { "loads" }
        ),
    }
}

fn compare_output(before: &Outcome, after: &Outcome, scope: Scope) -> Verdict {
    let streams = before.output.iter().zip(&after.output);
    for (name, (first, second)) in ["its output", "its error output"].into_iter().zip(streams) {
        let same = first
            .iter()
            .zip(second)
            .take_while(|(first, second)| first == second)
            .count();
        if same < second.len() || (same < first.len() && scope == Scope::Whole) {
            let line = first[..same].iter().filter(|&&byte| byte == b'\n').count();
            return mismatch(
                format!("line {} of {name}", line + 1),
                show_line(first, same),
                show_line(second, same),
            );
        }
    }
    Ok(())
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
