//! The passes that change the order of loops, so that scalar replacement finds more to keep in
//! registers.
//!
//! None changes the order of the operations on any one element, so floats keep every bit.
//!
//! 1. [`fuse`] merges neighbouring loops where they stand.
//! 2. [`nests`] finds the nests, and each gets a copy to work on: a [`trial`].
//! 3. In rounds, [`strategy`] picks a step for each copy by the [`cost`] model. [`fuse`],
//!    [`distribute`], [`interchange`] and [`jam`] each prove their step legal, and then make it.
//! 4. A copy that has gained replaces its nest, under a [`guard`] if it took anything for granted.
//!
//! The rounds are bounded, and so are the size of a nest and the solver's work on each question. So
//! a pass is linear in the size of the function.

mod cost;
mod distribute;
mod fuse;
mod guard;
mod interchange;
mod jam;
mod nests;
mod order;
mod poison;
mod report;
mod strategy;
mod trial;
mod writer;

use inreg_analysis::Restrictions;
use inreg_dialects::{affine, scf};
use inreg_ir::{Body, Op, Symbols, Traits};

use self::cost::Registers;
use self::fuse::Worth;
use self::guard::Overlaps;
use self::nests::Survey;
pub use self::report::{Blocked, NestReport, Step, Transformation};
use self::strategy::{Stage, Strategy};
use self::trial::Trial;
use crate::model::scopes::Scope;
use crate::passes::functions_with_accesses;
use crate::prove::{Prover, Tested};
use crate::{Optimizer, Pass, Summary};

/// A pass that reorders loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reordering {
    /// All of the others, where the cost model finds that they gain.
    RegisterTile,
    /// Makes innermost the loop that is cheapest there.
    Interchange,
    /// Gives each statement a loop of its own.
    Distribute,
    /// Merges neighbouring loops that have one range and share a memref.
    Fuse,
    /// Unrolls and jams the outermost loop of each nest by this factor.
    UnrollJam(u32),
}

/// Each round halves a run of loops that can be fused, or goes one loop deeper.
const FUSION_ROUNDS: u32 = 12;
/// The rounds that may restructure a nest, and those that may jam it: two loops and their
/// remainders.
const RESTRUCTURING_ROUNDS: u32 = 10;
const JAMMING_ROUNDS: u32 = 4;

impl Optimizer {
    /// Reorders the loops of the functions that `root` is or holds. The ops must have been
    /// verified.
    pub fn reorder(
        &mut self,
        reordering: Reordering,
        body: &mut Body<'_>,
        symbols: &Symbols,
        root: Op,
    ) -> Vec<NestReport> {
        let mut reports = Vec::new();
        for function in functions_with_accesses(body, root) {
            let has_loop = body
                .walk(function)
                .any(|op| matches!(body.kind(op), affine::FOR | scf::FOR));
            // Under strict floating point, even the order in which exceptions arise can be seen.
            let is_strict = Restrictions::at(body, function).contains(Restrictions::STRICT_FP);
            if has_loop && !is_strict && body.has(function, Traits::AFFINE_SCOPE) {
                let mut run = Run {
                    optimizer: self,
                    reordering,
                    body,
                    symbols,
                    function,
                    reports: Vec::new(),
                };
                run.all();
                reports.extend(NestReport::merged(run.reports));
            }
        }
        reports
    }
}

/// One pass on one function.
struct Run<'a, 'cx> {
    optimizer: &'a mut Optimizer,
    reordering: Reordering,
    body: &'a mut Body<'cx>,
    symbols: &'a Symbols,
    function: Op,
    reports: Vec<NestReport>,
}

impl<'cx> Run<'_, 'cx> {
    fn all(&mut self) {
        self.optimizer.cleanup.start(self.body, self.function);
        match self.reordering {
            Reordering::Fuse => self.fuse(Worth::SameMemref),
            Reordering::RegisterTile => self.fuse(Worth::SameElement),
            _ => {}
        }
        let mut tested = if self.reordering == Reordering::Fuse {
            Vec::new()
        } else {
            self.transform_nests()
        };
        if self.reports.iter().all(|report| report.steps.is_empty()) {
            return;
        }
        let mut summary = Summary::default();
        self.optimizer
            .cleanup
            .run(self.body, self.function, &mut summary);
        // The IR cannot say what a guard has shown, so the scalar replacement that relies on it
        // must be done now.
        tested.retain(|tested| {
            self.body
                .block_owner(tested.block)
                .is_some_and(|owner| self.body.kind(owner) == scf::IF)
        });
        if !tested.is_empty() {
            for pass in [
                Pass::ScalarReplacement,
                Pass::CarryCells,
                Pass::HoistLoads,
                Pass::MergeBranches,
                Pass::ScalarReplacement,
                Pass::Rotate,
            ] {
                self.optimizer.run_on_function(
                    pass,
                    self.body,
                    self.symbols,
                    self.function,
                    &tested,
                    &mut summary,
                );
            }
        }
    }

    /// Reads the function, and gives `work` what is known about it.
    fn round<T>(
        &mut self,
        tested: &[Tested],
        work: impl for<'m> FnOnce(&mut Body<'cx>, &mut Prover<'m>, &Survey<'m>) -> T,
    ) -> Option<T> {
        let vars = self
            .optimizer
            .model
            .read(self.body, self.symbols, self.function)?;
        let model = &self.optimizer.model;
        let survey = Survey::new(self.body, model, &vars, self.reordering);
        let mut prover = Prover::new(model, vars, self.optimizer.options.arguments(), tested);
        let done = work(self.body, &mut prover, &survey);
        self.body.refresh_inside(self.function);
        Some(done)
    }

    fn fuse(&mut self, worth: Worth) {
        for _ in 0..FUSION_ROUNDS {
            let reports = self.round(&[], |body, prover, survey| {
                let scopes = &prover.model.scopes;
                let mut reports = Vec::new();
                for fusion in fuse::plan(body, prover, survey, Scope::ROOT, worth) {
                    let loops = scopes
                        .ancestors(fusion.loops[0])
                        .filter(|&scope| scopes[scope].as_loop().is_some());
                    let mut report =
                        NestReport::new(scopes[loops.last().expect("it is a loop")].op);
                    match fusion.verdict {
                        Ok(()) => {
                            fuse::apply(body, prover.model, fusion.loops);
                            report.did(Transformation::Fuse, scopes[fusion.loops[1]].op);
                        }
                        Err(blocked) => report.blocked.push(blocked),
                    }
                    reports.push(report);
                }
                reports
            });
            let mut reports = reports.unwrap_or_default();
            if reports.iter().all(|report| report.steps.is_empty()) {
                return self.reports.append(&mut reports);
            }
            // The next round finds the obstacles that are left.
            self.reports.extend(
                reports
                    .into_iter()
                    .filter(|report| !report.steps.is_empty()),
            );
        }
    }

    /// Tries each nest. Returns what the trials took to be apart.
    fn transform_nests(&mut self) -> Vec<Tested> {
        let reordering = self.reordering;
        let options = self.optimizer.options;
        let registers = Registers {
            count: options.register_budget,
            bytes: options.vector_bytes,
        };
        let least_depth = if matches!(
            reordering,
            Reordering::RegisterTile | Reordering::Interchange
        ) {
            2
        } else {
            1
        };
        let mut tested = Vec::new();
        let mut trials = Vec::new();
        let mut refused = Vec::new();
        self.round(&[], |body, prover, survey| {
            for (root, verdict) in survey.nests(least_depth) {
                let check_inputs =
                    |()| poison::check_inputs(body, prover.model, &prover.vars, root);
                if let Err(blocked) = verdict.and_then(check_inputs) {
                    refused.push(NestReport {
                        blocked: vec![blocked],
                        ..NestReport::new(prover.model.scopes[root].op)
                    });
                    continue;
                }
                let overlaps = if reordering == Reordering::RegisterTile {
                    Overlaps::of(body, prover, root)
                } else {
                    Overlaps::default()
                };
                let bases = (!overlaps.is_empty()).then(|| overlaps.bases().collect());
                let trial = Trial::open(body, prover, root, overlaps);
                // Without new assumptions, all that can be fused has been.
                let stage = if bases.is_some() {
                    Stage::Fusing
                } else {
                    Stage::Restructuring
                };
                tested.extend(bases.map(|bases| Tested {
                    block: trial.block,
                    bases,
                }));
                trials.push((trial, stage));
            }
        });
        for number in 0..RESTRUCTURING_ROUNDS + JAMMING_ROUNDS {
            let is_open =
                |(trial, stage): &(Trial, Stage)| !trial.is_broken && !matches!(stage, Stage::Done);
            if !trials.iter().any(is_open) {
                break;
            }
            self.round(&tested, |body, prover, survey| {
                for (trial, stage) in trials.iter_mut().filter(|entry| is_open(entry)) {
                    let nest = prover
                        .model
                        .scope_of(trial.block)
                        .expect("the copy is in the function");
                    let is_late = number >= RESTRUCTURING_ROUNDS;
                    let mut strategy = Strategy {
                        body,
                        prover,
                        survey,
                        trial,
                        nest,
                        reordering,
                        registers,
                        is_late,
                    };
                    *stage = strategy.advance(std::mem::replace(stage, Stage::Done));
                }
            });
        }
        // By itself a distribution gains nothing.
        let gains =
            |step| step != Transformation::Distribute || reordering == Reordering::Distribute;
        self.reports.append(&mut refused);
        self.reports.extend(
            trials
                .into_iter()
                .map(|(trial, _)| trial.close(self.body, gains)),
        );
        tested
    }
}
