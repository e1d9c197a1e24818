//! The search for inputs that take new paths, above all through the blocks that have changed.
//!
//! Each run that takes a new turn is kept, and every way that it did not go becomes a *target*. The
//! search takes the most promising target, has the [`Solver`] change the run's inputs to reach it,
//! and runs again. A run that is undefined or too long proves nothing, so it is *repaired*: a null
//! pointer gets memory, an index is made small, or a late branch goes the other way. In between, it
//! varies the data of runs that go through a change, since a difference must also reach a result.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Skip;
use super::inputs::Input;
use super::judge::{Finding, Judgement};
use super::solver::{Goal, Solver};
use crate::choices::{Choice, Space, unusual};
use crate::layout::Scalar;
use crate::memory::Zones;
use crate::trace::{Hazard, Operator, Trace, Turn};

/// How often a target is tried.
const ATTEMPTS: u32 = 12;
/// How many runs that may lead to one target are kept, and how many that go through a change.
const KEPT_LEADS: usize = 4;
const KEPT_WITNESSES: usize = 64;
/// How many runs a repair may take in general, and if the run has gone through a change.
const REPAIRS: [u32; 2] = [6, 24];

/// A run that the search goes on from.
struct Run {
    input: Input,
    trace: Trace,
    is_too_long: bool,
}

/// A run, and its decision that could go another way.
type Lead = (Rc<Run>, usize);

#[derive(Default)]
struct Target {
    leads: Vec<Lead>,
    attempts: u32,
}

struct Repair {
    run: Rc<Run>,
    /// The turn for whose sake it is done.
    turn: Turn,
    attempts_left: u32,
}

pub(super) struct Search {
    rng: Rng,
    zones: Zones,
    /// The index of the op of the function that is checked.
    subject: u32,
    /// The turns that any run took, and those that a run took which was compared.
    seen: FxHashSet<Turn>,
    compared: FxHashSet<Turn>,
    targets: FxHashMap<Turn, Target>,
    /// By priority, and then by age.
    queue: BinaryHeap<(u32, Reverse<usize>, Turn)>,
    queued: usize,
    /// Runs that were compared and went through a change, and others while there are none.
    witnesses: Vec<Rc<Run>>,
    repair: Option<Repair>,
    /// The target of the input that was given out last.
    aim: Option<Turn>,
    /// How many more bytes the kept runs may take.
    room: u64,
    /// The work that the search itself has done, in steps.
    pub(super) cost: u64,
}

impl Search {
    pub(super) fn new(seed: u64, zones: Zones, subject: u32, room: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            zones,
            subject,
            seen: FxHashSet::default(),
            compared: FxHashSet::default(),
            targets: FxHashMap::default(),
            queue: BinaryHeap::new(),
            queued: 0,
            witnesses: Vec::new(),
            repair: None,
            aim: None,
            room,
            cost: 0,
        }
    }

    /// Takes in what a run showed.
    pub(super) fn learn(&mut self, judgement: Judgement) {
        let is_compared = matches!(judgement.finding, Finding::Agreement);
        let is_too_long = matches!(judgement.finding, Finding::Nothing(Skip::Limit));
        let Judgement { input, trace, .. } = judgement;
        self.cost += trace.turns.len() as u64 + trace.decisions.len() as u64;
        let run = Rc::new(Run {
            input,
            trace,
            is_too_long,
        });
        let turns = || run.trace.turns.keys().copied();
        let unseen = turns()
            .filter(|&turn| self.seen.insert(turn))
            .max_by_key(|&turn| (priority(turn, self.subject), turn));
        let is_news = is_compared && turns().filter(|&turn| self.compared.insert(turn)).count() > 0;
        let aim = self
            .aim
            .take()
            .filter(|aim| run.trace.turns.contains_key(aim));

        self.repair = match self.repair.take() {
            _ if is_compared => None,
            Some(repair) if run.trace.turns.contains_key(&repair.turn) => Some(Repair {
                run: run.clone(),
                ..repair
            }),
            Some(repair) => Some(repair),
            None => aim.or(unseen).map(|turn| {
                let is_urgent = run.trace.is_past_change && turn.fork.owner == self.subject;
                Repair {
                    run: run.clone(),
                    turn,
                    attempts_left: REPAIRS[usize::from(is_urgent)],
                }
            }),
        };
        let is_first_witness = self.witnesses.last().is_none_or(|last| {
            !last.trace.is_past_change && run.trace.is_past_change && is_compared
        });
        let size = size_of_val(&run.trace.nodes[..])
            + size_of_val(&run.trace.decisions[..])
            + 3 * size_of_val(&run.input.given[..]);
        let is_worth_keeping = unseen.is_some() || is_news || is_first_witness;
        let Some(room) = self
            .room
            .checked_sub(size as u64)
            .filter(|_| is_worth_keeping && !run.trace.inputs.is_empty())
        else {
            return;
        };
        self.room = room;
        self.add_targets(&run);
        if is_first_witness {
            self.witnesses = vec![run];
        } else if is_compared && run.trace.is_past_change == self.witnesses[0].trace.is_past_change
        {
            keep(&mut self.witnesses, run, KEPT_WITNESSES, &mut self.rng);
        }
    }

    fn add_targets(&mut self, run: &Rc<Run>) {
        for (index, decision) in run.trace.decisions.iter().enumerate() {
            self.cost += decision.cases.len() as u64;
            let others = (0..=decision.cases.len() as u32).filter(|&way| way != decision.turn.way);
            for turn in others.map(|way| Turn {
                way,
                ..decision.turn
            }) {
                if self.compared.contains(&turn) {
                    continue;
                }
                let target = self.targets.entry(turn).or_default();
                let is_new = target.leads.is_empty() && target.attempts == 0;
                if target.attempts < ATTEMPTS {
                    keep(
                        &mut target.leads,
                        (run.clone(), index),
                        KEPT_LEADS,
                        &mut self.rng,
                    );
                }
                if is_new {
                    self.enqueue(turn, 0);
                }
            }
        }
    }

    fn enqueue(&mut self, turn: Turn, attempts: u32) {
        self.queued += 1;
        let priority = 1000 * priority(turn, self.subject) / (1 + attempts).pow(2);
        self.queue.push((priority, Reverse(self.queued), turn));
    }

    /// The next input to try, unless the search has nothing to go on. It may give none for a while
    /// and then some again.
    pub(super) fn propose(&mut self) -> Option<Input> {
        self.cost += 20;
        if let Some(repair) = self.repair.take().filter(|repair| repair.attempts_left > 0) {
            let input = self.repaired(&repair.run, repair.turn);
            self.repair = Some(Repair {
                attempts_left: repair.attempts_left - 1,
                ..repair
            });
            return input;
        }
        let has_witness = self
            .witnesses
            .first()
            .is_some_and(|run| run.trace.is_past_change);
        if self.queue.is_empty() || self.rng.u8(..8) < if has_witness { 3 } else { 1 } {
            let run = self.rng.choice(&self.witnesses)?.clone();
            return self.varied(&run);
        }
        let (.., turn) = self.queue.pop()?;
        let target = self.targets.get_mut(&turn)?;
        let leads = std::mem::take(&mut target.leads);
        let (run, index) = self
            .rng
            .choice(&leads)
            .filter(|_| !self.compared.contains(&turn))?
            .clone();
        target.attempts += 1;
        if target.attempts < ATTEMPTS {
            target.leads = leads;
            let attempts = target.attempts;
            self.enqueue(turn, attempts);
        }
        self.aim = Some(turn);
        self.solved(
            &run,
            Goal::Turn(&run.trace.decisions[index], turn.way),
            index,
        )
    }

    /// Whether [`propose`](Self::propose) will never give anything.
    pub(super) fn is_exhausted(&self) -> bool {
        self.queue.is_empty() && self.witnesses.is_empty() && self.repair.is_none()
    }

    fn solved(&mut self, run: &Run, goal: Goal<'_>, kept: usize) -> Option<Input> {
        let mut solver = Solver::new(&run.trace, self.zones, &mut self.rng);
        let changes = solver.solve(goal, kept);
        self.cost += solver.cost;
        let mut input = run.input.with(changes?);
        input.salt = self.rng.u64(..);
        Some(input)
    }

    /// An input like that of a run which proved nothing, that may get further after taking `turn`.
    fn repaired(&mut self, run: &Run, turn: Turn) -> Option<Input> {
        let Trace {
            decisions,
            hazards,
            turns,
            ..
        } = &run.trace;
        let from_end = |rng: &mut Rng, count: usize| {
            count - 1 - (rng.u32(1..).trailing_zeros() as usize).min(count - 1)
        };
        if !hazards.is_empty() && self.rng.u8(..4) < if run.is_too_long { 1 } else { 3 } {
            let goal = match hazards[from_end(&mut self.rng, hazards.len())] {
                Hazard::NotAPointer(term) => Goal::Pointer(term),
                Hazard::Unlike(term, value) => Goal::Value(term, value),
            };
            return self.solved(run, goal, decisions.len());
        }
        let first = decisions
            .iter()
            .position(|decision| decision.turn == turn)
            .map_or(0, |index| index + 1);
        let mut later =
            Vec::from_iter((first..decisions.len()).filter(|&index| decisions[index].is_branch));
        if run.is_too_long && self.rng.u8(..4) > 0 {
            let count = |index: usize| turns[&decisions[index].turn];
            let most = (0..decisions.len()).map(count).max()?;
            later = (0..decisions.len())
                .filter(|&index| count(index) > most / 8)
                .collect();
        }
        if later.is_empty() || self.rng.u8(..8) == 0 {
            return Some(self.with_other_data(run));
        }
        let index = later[if self.rng.bool() {
            from_end(&mut self.rng, later.len())
        } else {
            self.rng.usize(..later.len())
        }];
        let ways = decisions[index].cases.len() as u32 + 1;
        let way = (decisions[index].turn.way + self.rng.u32(1..ways.max(2))) % ways;
        self.solved(run, Goal::Turn(&decisions[index], way), index)
    }

    /// An input that is likely to take the path of a run, with other values.
    fn varied(&mut self, run: &Run) -> Option<Input> {
        let Trace {
            inputs,
            decisions,
            nodes,
            ..
        } = &run.trace;
        let &(term, Choice { scalar, bits, .. }) = match self.rng.u8(..8) {
            0 => return Some(self.with_other_data(run)),
            1 => {
                let mut input = self.with_other_data(run);
                // Calls to functions with no body now do something else.
                input.seed = self.rng.u64(..);
                return Some(input);
            }
            2 | 3 if !decisions.is_empty() => {
                let index = self.rng.usize(..decisions.len());
                let way = self.rng.u32(..=decisions[index].cases.len() as u32);
                return self.solved(run, Goal::Turn(&decisions[index], way), index);
            }
            // The arguments, and what is read through them first, matter most.
            4 | 5 => &inputs[self.rng.usize(..inputs.len().min(12))],
            _ => self.rng.choice(inputs)?,
        };
        let other = self.rng.choice(nodes)?;
        let value = match scalar {
            Scalar::Pointer(_) => {
                let pointers =
                    Vec::from_iter(inputs.iter().filter(|(_, choice)| choice.scalar == scalar));
                self.rng
                    .choice(pointers)?
                    .1
                    .bits
                    .wrapping_add_signed(16 * self.rng.i64(-1..=1) * self.rng.i64(0..2))
            }
            _ if other.scalar == scalar && self.rng.bool() => other.value,
            Scalar::Int(_) if self.rng.bool() => bits.wrapping_add_signed(self.rng.i64(-4..=8)),
            _ => unusual(scalar, &mut self.rng),
        };
        let kept = if self.rng.bool() { decisions.len() } else { 0 };
        self.solved(run, Goal::Value(term, value), kept)
    }

    /// The input of a run with new values for the numbers that no branch and no address depends on.
    fn with_other_data(&mut self, run: &Run) -> Input {
        let Trace {
            nodes,
            decisions,
            inputs,
            ..
        } = &run.trace;
        let mut matters = vec![false; nodes.len()];
        for decision in decisions.iter().filter(|decision| decision.is_branch) {
            matters[decision.term as usize] = true;
        }
        for (index, node) in nodes.iter().enumerate().rev() {
            if matters[index] || matches!(node.operator, Operator::Input) {
                node.operands
                    .into_iter()
                    .for_each(|operand| matters[operand as usize] = true);
            }
        }
        let fixed = FxHashSet::from_iter(
            inputs
                .iter()
                .filter(|(term, _)| matters[*term as usize])
                .map(|(_, choice)| choice.site),
        );
        let mut input = run.input.clone();
        input.salt = self.rng.u64(..);
        input.given.retain_mut(|choice| {
            let is_fixed = fixed.contains(&choice.site)
                || matches!(choice.scalar, Scalar::Pointer(_))
                || self.zones.is_shared(choice.bits);
            if !is_fixed && choice.site.space == Space::Arguments && self.rng.bool() {
                choice.bits = unusual(choice.scalar, &mut self.rng);
            }
            is_fixed || choice.site.space == Space::Arguments
        });
        self.cost += nodes.len() as u64 / 4;
        input
    }
}

/// The function's own turns come before those of its callees.
fn priority(turn: Turn, subject: u32) -> u32 {
    match (turn.fork.owner == subject, turn.is_past_change) {
        (true, _) => 40,
        (false, true) => 2,
        (false, false) => 1,
    }
}

/// Adds an item to a list, in place of another if it is full.
fn keep<T>(list: &mut Vec<T>, item: T, most: usize, rng: &mut Rng) {
    match list.len() < most {
        true => list.push(item),
        false => list[rng.usize(..most)] = item,
    }
}
