//! All the runs of one function: seeded ones first, then those of the [`Search`], and at last those
//! that shrink an input on which the versions differ.

use std::collections::BTreeSet;

use inreg_base::Id;
use inreg_ir::Block;
use rustc_hash::FxHashSet;

use super::inputs::Input;
use super::judge::{Finding, Judgement, skip};
use super::outcome::Subject;
use super::search::Search;
use super::variables::Role;
use super::{FunctionReport, Skip};
use crate::choices::mix;
use crate::layout::Scalar;
use crate::length::VectorLength;
use crate::memory::Zones;
use crate::program::Symbol;

/// What is added to dynamic sizes, in turn, while the first version is undefined on them.
const ROOMS: [u64; 2] = [128, 2048];
/// One run may take this many times the steps of the others, so that a long function is compared
/// once.
const LONG_RUN_FACTOR: u64 = 20;
/// Made-up data structures often make loops endless, so runs on them get only this part of the
/// steps. So do the runs of the search.
const SHORT_RUN_DIVISOR: u64 = 50;
/// After this many runs that more steps did not help, no other gets more.
const MAX_VAIN_REPEATS: u32 = 3;
/// The most runs that shrinking takes.
const SHRINKING_RUNS: usize = 300;

pub(super) struct Trial<'a> {
    subject: &'a Subject<'a>,
    report: FunctionReport,
    /// The blocks, of any function, that were entered in a run that was compared.
    exercised: FxHashSet<Block>,
    search: Search,
    /// The variables that the seeded runs have reached.
    variables: BTreeSet<Symbol>,
    runs: u32,
    /// The runs that were repeated with more steps, and still proved nothing.
    vain_repeats: u32,
    /// The work that the search may take, in steps.
    budget: u64,
    /// The work so far, in steps.
    cost: u64,
    /// The most steps that the first version took in a run that was compared.
    longest: u64,
}

impl<'a> Trial<'a> {
    /// `lengths` are the vector lengths to try, and `budget` is the work that the search may take.
    pub(super) fn run(
        subject: &'a Subject<'a>,
        lengths: &[VectorLength],
        budget: u64,
    ) -> (FunctionReport, FxHashSet<Block>) {
        let (program, function) = subject.before;
        let options = subject.options;
        let name = program.name(function);
        let zones = Zones::new(program.pointer_bits());
        let owner = program.op(function).index() as u32;
        let mut trial = Self {
            subject,
            report: FunctionReport::changed(name),
            exercised: FxHashSet::default(),
            search: Search::new(
                mix((options.seed, name)),
                zones,
                owner,
                options.limits.memory / 8,
            ),
            variables: BTreeSet::new(),
            vain_repeats: 0,
            budget,
            runs: 0,
            cost: 0,
            longest: 0,
        };
        if subject.is_main {
            // Finding them out would take a second long run.
            trial.variables = program
                .symbols()
                .filter(|&symbol| {
                    subject.variables.role(symbol).is_some() && program.definition(symbol).is_ok()
                })
                .collect();
        }
        if trial.run_seeded(lengths).is_some() && !subject.is_main {
            trial.run_search();
        }
        (trial.report, trial.exercised)
    }

    fn takes_pointers(&self) -> bool {
        let layouts = &self.subject.before.0.layouts;
        let is_pointer = |ty| {
            layouts
                .of(ty)
                .is_ok_and(|layout| matches!(layout.scalar(), Some(Scalar::Pointer(_))))
        };
        self.subject
            .parameters
            .iter()
            .any(|&(ty, _)| is_pointer(ty))
    }

    fn short_run(&self) -> u64 {
        let most = self.subject.options.function_steps;
        (most / SHORT_RUN_DIVISOR).max(self.longest.saturating_mul(2).min(most))
    }

    fn long_run(&self) -> u64 {
        self.subject
            .options
            .function_steps
            .saturating_mul(LONG_RUN_FACTOR)
    }

    /// The roles of the variables that the function has reached so far.
    fn roles(&self) -> impl Iterator<Item = Role> {
        self.variables
            .iter()
            .filter_map(|&symbol| self.subject.variables.role(symbol))
    }

    fn seeded_input(&self, run: u32, lengths: &[VectorLength]) -> Input {
        // The low bits of a seed tell the outside whether and how to change memory. Those of a salt
        // give the shares of zeros, nulls and wild numbers, and the first two runs have none.
        const CHANGES: [u64; 8] = [0, 1, 6, 1, 2, 1, 4, 1];
        const TAME_SALTS: [u64; 2] = [0x10, 0x91];
        let seed = self.subject.options.seed;
        let turn = run as usize;
        let shares = TAME_SALTS[turn % 2] | if run < 2 { 0 } else { mix(run) & 0xFF };
        let has_state = !self.subject.is_main && self.roles().any(|role| !role.is_public);
        Input {
            run,
            seed: mix((seed, &self.report.name, run)) << 3 | CHANGES[turn % 8],
            salt: mix((seed, run)) << 8 | shares,
            length: lengths.get(turn % lengths.len().max(1)).copied(),
            calls: if has_state && run % 4 == 1 {
                2 + run / 4 % 2
            } else {
                1
            },
            variables: self.variables.clone(),
            ..Input::default()
        }
    }

    /// Whether the seeded run after this one could do anything else.
    fn has_inputs(&self, last: &Judgement) -> bool {
        let run = last.input.run;
        if self.subject.is_main {
            return last.made_calls && run < 3;
        }
        last.made_calls
            || !last.input.given.is_empty()
            || !self.subject.parameters.is_empty()
            || self.roles().any(|role| role.is_input || run == 0)
    }

    /// Gives `None` if no more runs are to be made.
    fn run_seeded(&mut self, lengths: &[VectorLength]) -> Option<()> {
        let options = self.subject.options;
        let takes_pointers = self.takes_pointers();
        // Huge arguments and endless loops make for fewer runs.
        let allowance = match takes_pointers {
            true => self.budget.max(4 * self.short_run()),
            false => options
                .function_steps
                .saturating_mul(2 * u64::from(options.runs) + 4 * LONG_RUN_FACTOR),
        };
        for run in 0..options.runs {
            let mut steps = match run {
                _ if self.subject.is_main => options.limits.steps,
                _ if takes_pointers => self.short_run(),
                0 => self.long_run(),
                _ => options.function_steps,
            };
            let mut judgement = self.judge_with_room(self.seeded_input(run, lengths), steps)?;
            if takes_pointers && !self.subject.is_main {
                (judgement, steps) = self.prolong(judgement, steps)?;
            }
            self.variables.clone_from(&judgement.input.variables);
            let has_inputs = self.has_inputs(&judgement);
            self.record(judgement, steps)?;
            let has_lengths = run as usize + 1 < lengths.len();
            let patience = if self.report.compared == 0 { 4 } else { 1 };
            let is_spent = self.cost / patience > allowance && !self.subject.is_main;
            if !has_lengths && (!has_inputs || is_spent) {
                break;
            }
        }
        Some(())
    }

    fn run_search(&mut self) -> Option<()> {
        // Costly seeded runs take from the search, but leave it a quarter.
        let end = self.cost.min(self.budget / 2).saturating_add(self.budget);
        let end = end.max(self.cost.saturating_add(self.budget / 4));
        while self.cost + self.search.cost < end && !self.search.is_exhausted() {
            if let Some(input) = self.search.propose() {
                let steps = self.short_run();
                let judgement = self.judge(input, steps)?;
                let (judgement, steps) = self.prolong(judgement, steps)?;
                self.record(judgement, steps)?;
            }
        }
        Some(())
    }

    /// Repeats a run with more steps if it was cut short in a loop that no input has a say in, as
    /// that is likely to end. It gives the steps with the judgement.
    fn prolong(&mut self, judgement: Judgement, steps: u64) -> Option<(Judgement, u64)> {
        let is_cut_short =
            |judgement: &Judgement| matches!(judgement.finding, Finding::Nothing(Skip::Limit));
        let more = match self.runs {
            0 => self.long_run(),
            _ => self.subject.options.function_steps.min(self.budget / 8),
        };
        if more <= steps
            || self.vain_repeats == MAX_VAIN_REPEATS
            || !is_cut_short(&judgement)
            || !judgement.trace.is_led_by_constants()
        {
            return Some((judgement, steps));
        }
        let judgement = self.judge(judgement.input, more)?;
        self.vain_repeats += u32::from(!matches!(judgement.finding, Finding::Agreement));
        Some((judgement, more))
    }

    fn judge(&mut self, input: Input, steps: u64) -> Option<Judgement> {
        self.subject.options.interrupt.check().ok()?;
        match self.subject.judge(input, steps) {
            Ok(judgement) => {
                self.cost = self.cost.saturating_add(judgement.cost);
                Some(judgement)
            }
            Err(fault) => {
                self.report
                    .skipped
                    .entry(skip(&fault.at(0)).unwrap_or(Skip::Limit))
                    .or_default();
                None
            }
        }
    }

    fn judge_with_room(&mut self, input: Input, steps: u64) -> Option<Judgement> {
        let mut judgement = self.judge(input.clone(), steps)?;
        for room in ROOMS {
            let is_undefined = matches!(judgement.finding, Finding::Nothing(Skip::Undefined));
            if is_undefined && judgement.is_elastic && !self.subject.is_main {
                // The arguments may now be too large to make.
                judgement = self
                    .judge(
                        Input {
                            room,
                            ..input.clone()
                        },
                        steps,
                    )
                    .unwrap_or(judgement);
            }
        }
        Some(judgement)
    }

    /// Gives `None` if the versions differ.
    fn record(&mut self, judgement: Judgement, steps: u64) -> Option<()> {
        self.runs += 1;
        self.exercised.extend(judgement.exercised());
        match &judgement.finding {
            Finding::Agreement => {
                self.report.compared += 1;
                self.longest = self.longest.max(judgement.steps);
            }
            Finding::Nothing(skip) => *self.report.skipped.entry(skip.clone()).or_default() += 1,
            Finding::Difference(..) => {
                self.report.compared += 1;
                let judgement = self.shrink(judgement, steps);
                self.report.difference = self.subject.describe(judgement, self.runs);
                return None;
            }
        }
        self.search.learn(judgement);
        Some(())
    }

    /// Makes as many inputs zero, or else one, as it can while the versions still differ.
    fn shrink(&mut self, mut smallest: Judgement, steps: u64) -> Judgement {
        let end = self.cost.saturating_add(self.long_run());
        let mut runs = if self.subject.is_main {
            SHRINKING_RUNS
        } else {
            0
        };
        let halves = std::iter::successors(Some(smallest.input.given.len()), |&length| {
            (length > 1).then(|| length.div_ceil(2))
        });
        for (length, simple) in Vec::from_iter(halves)
            .into_iter()
            .map(|length| (length.max(1), 0))
            .chain([(1, 1)])
        {
            let mut start = 0;
            while start < smallest.input.given.len() && runs < SHRINKING_RUNS && self.cost < end {
                let mut input = smallest.input.clone();
                let mut is_simpler = false;
                for choice in input.given.iter_mut().skip(start).take(length) {
                    let is_eligible = match choice.scalar {
                        Scalar::Int(_) => true,
                        Scalar::Float(_) => simple == 0,
                        Scalar::Pointer(_) => simple == 0 && length == 1,
                    };
                    if is_eligible && choice.bits > simple {
                        (choice.bits, is_simpler) = (simple, true);
                    }
                }
                start += length;
                if is_simpler {
                    runs += 1;
                    let again = self.judge(input, steps);
                    smallest = again
                        .filter(|again| matches!(again.finding, Finding::Difference(..)))
                        .unwrap_or(smallest);
                }
            }
        }
        smallest
    }
}
