//! Decides what to do next to the copy of one nest.
//!
//! Register tiling first fuses, then interchanges and distributes while that makes the best tiles
//! cheaper, and at last jams from the outside in. The model is read again after each step, and each
//! step is proved legal on the code as it is then.

use std::rc::Rc;

use inreg_ir::Body;
use rustc_hash::FxHashMap;

use super::cost::{Node, Registers, Search, Tiling};
use super::distribute::{self, Cuts};
use super::fuse::{self, Worth};
use super::interchange::{self, Declined};
use super::nests::{Survey, outermost_loops};
use super::report::{Blocked, Transformation};
use super::trial::{Trial, loop_of};
use super::writer::{Copies, Range};
use super::{Reordering, jam};
use crate::Cause;
use crate::emit::control::loop_args;
use crate::model::scopes::Scope;
use crate::prove::Prover;

/// An interchange must bring a band's cost down to this share.
const WORTH_INTERCHANGING: f64 = 0.8;

/// How far the work on a nest has come.
pub(super) enum Stage {
    Fusing,
    Restructuring,
    /// These loops are to be jammed next.
    Jamming(Vec<Rc<Tiling>>),
    Done,
}

/// One round of work on one nest.
pub(super) struct Strategy<'a, 'm, 'cx> {
    pub(super) body: &'a mut Body<'cx>,
    pub(super) prover: &'a mut Prover<'m>,
    pub(super) survey: &'a Survey<'m>,
    pub(super) trial: &'a mut Trial,
    /// The scope of the trial's block.
    pub(super) nest: Scope,
    pub(super) reordering: Reordering,
    pub(super) registers: Registers,
    /// Whether the rounds that are left are all needed for jamming.
    pub(super) is_late: bool,
}

impl Strategy<'_, '_, '_> {
    /// Goes through the stages until one changes the nest. Returns the stage for the next round.
    pub(super) fn advance(&mut self, stage: Stage) -> Stage {
        match (stage, self.reordering) {
            (Stage::Fusing, Reordering::RegisterTile) if !self.is_late && self.fuse() => {
                Stage::Fusing
            }
            (Stage::Jamming(tilings), _) => self.jam(&tilings),
            (Stage::Done, _) | (_, Reordering::Fuse) => Stage::Done,
            (_, Reordering::RegisterTile | Reordering::Interchange) => self.restructure(),
            (_, Reordering::Distribute) => self.distribute_everywhere(),
            (_, Reordering::UnrollJam(factor)) => {
                let model = self.prover.model;
                let tiling = |scope: Scope| {
                    let trips = Range::of(model, &self.prover.vars, scope).trips();
                    let factor = trips.map_or(factor, |trips| trips.min(factor.into()) as u32);
                    let induction = loop_args(self.body, model.scopes[scope].op).0;
                    (factor > 1).then(|| {
                        Rc::new(Tiling {
                            induction,
                            factor,
                            inner: Vec::new(),
                            remainder: Vec::new(),
                        })
                    })
                };
                let tilings: Vec<_> = outermost_loops(model, self.nest)
                    .into_iter()
                    .filter_map(tiling)
                    .collect();
                self.jam(&tilings)
            }
        }
    }

    /// Returns whether it fused any loops.
    fn fuse(&mut self) -> bool {
        let model = self.prover.model;
        let fusions = fuse::plan(
            self.body,
            self.prover,
            self.survey,
            self.nest,
            Worth::SameElement,
        );
        let known = self.trial.report.steps.len();
        for fusion in fusions.iter().filter(|fusion| fusion.verdict.is_ok()) {
            fuse::apply(self.body, model, fusion.loops);
            self.trial
                .report
                .did(Transformation::Fuse, model.scopes[fusion.loops[1]].op);
        }
        self.trial.report.steps.len() > known
    }

    /// Returns whether it distributed the loop.
    fn distribute(&mut self, scope: Scope, cuts: Cuts) -> bool {
        match distribute::plan(self.body, self.prover, scope, cuts) {
            Ok(distribution) => {
                distribute::apply(self.body, &distribution);
                self.trial
                    .report
                    .did(Transformation::Distribute, distribution.op);
                true
            }
            Err(blocked) => {
                self.trial
                    .report
                    .blocked
                    .extend(blocked.filter(|_| cuts == Cuts::Everywhere));
                false
            }
        }
    }

    /// Distributes from the inside out, since an inner loop's pieces are statements of the outer
    /// one.
    fn distribute_everywhere(&mut self) -> Stage {
        let scopes = &self.prover.model.scopes;
        self.trial.report.blocked.clear();
        let loops: Vec<Scope> = scopes
            .descendants(self.nest)
            .filter(|&scope| scopes[scope].as_loop().is_some())
            .collect();
        let mut changed = None;
        for scope in loops.into_iter().rev() {
            if changed.is_none_or(|inner| !scopes.encloses(scope, inner))
                && self.distribute(scope, Cuts::Everywhere)
            {
                changed = Some(scope);
            }
        }
        if changed.is_some() {
            Stage::Restructuring
        } else {
            Stage::Done
        }
    }

    /// Makes one interchange or distribution in each outermost loop that gains from one. Once none
    /// does, it starts jamming.
    fn restructure(&mut self) -> Stage {
        let model = self.prover.model;
        self.trial.report.blocked.clear();
        let mut tilings = Vec::new();
        let mut has_changed = false;
        for root in outermost_loops(model, self.nest) {
            let earlier = self.trial.report.blocked.len();
            let tree = Node::of(self.body, self.prover, root);
            let mut limits = FxHashMap::default();
            let found = self.legal_tilings(&tree, &mut limits);
            let known = self.trial.report.blocked.len();
            if !self.is_late {
                // A dependence among some of a loop's statements need not hold the others back.
                let mut unjammable = model
                    .scopes
                    .descendants(root)
                    .filter(|scope| limits.get(scope) == Some(&1));
                let has_several_nests = |scope| outermost_loops(model, scope).len() > 1;
                has_changed |= self.interchange(&tree, &limits)
                    || unjammable.any(|scope| {
                        has_several_nests(scope) && self.distribute(scope, Cuts::AroundLoops)
                    });
            }
            // An interchange that was not possible is worth telling only where nothing else helps.
            self.trial
                .report
                .blocked
                .truncate(if found.is_empty() && known == earlier {
                    known + 1
                } else {
                    known
                });
            tilings.extend(found);
        }
        if has_changed {
            Stage::Restructuring
        } else {
            self.jam(&tilings)
        }
    }

    fn cheapest(&self, tree: &Node, limits: &FxHashMap<Scope, u32>) -> (f64, Vec<Rc<Tiling>>) {
        let most = if self.reordering == Reordering::RegisterTile {
            u32::MAX
        } else {
            1
        };
        let choice = Search::run(tree, self.registers, &|scope| {
            limits.get(&scope).copied().unwrap_or(most)
        });
        (choice.cycles, choice.tilings)
    }

    fn scope_of(&self, tiling: &Tiling) -> Scope {
        let block = self.body.defining_block(tiling.induction);
        block
            .and_then(|block| self.prover.model.scope_of(block))
            .expect("the loop is in the model")
    }

    /// The cheapest tilings that the dependences allow. The solver is asked only about those that
    /// the search wants, and `limits` gains the greatest factor of each loop that it refuses.
    fn legal_tilings(
        &mut self,
        tree: &Node,
        limits: &mut FxHashMap<Scope, u32>,
    ) -> Vec<Rc<Tiling>> {
        let mut proved = FxHashMap::<Scope, u32>::default();
        loop {
            let (_, tilings) = self.cheapest(tree, limits);
            let mut pending = tilings.clone();
            let mut are_legal = true;
            while let Some(tiling) = pending.pop() {
                pending.extend(tiling.inner.iter().chain(&tiling.remainder).cloned());
                let scope = self.scope_of(&tiling);
                let is_decided = |factors: &FxHashMap<Scope, u32>| factors.get(&scope).copied();
                if is_decided(&proved) >= Some(tiling.factor)
                    || is_decided(limits).is_some_and(|limit| limit < tiling.factor)
                {
                    continue;
                }
                match jam::plan(self.body, self.prover, scope, tiling.factor) {
                    Ok(_) => _ = proved.insert(scope, tiling.factor),
                    Err(blocked) => {
                        // A dependence over a long distance still allows a short tile.
                        let allows_two = tiling.factor > 2
                            && jam::plan(self.body, self.prover, scope, 2).is_ok();
                        if limits
                            .insert(
                                scope,
                                if allows_two {
                                    (tiling.factor / 2).max(2)
                                } else {
                                    1
                                },
                            )
                            .is_none()
                        {
                            self.trial.report.blocked.push(blocked);
                        }
                        are_legal = false;
                    }
                }
            }
            if are_legal {
                return tilings;
            }
        }
    }

    /// Returns whether it made an interchange, or a distribution that one needs.
    fn interchange(&mut self, tree: &Node, limits: &FxHashMap<Scope, u32>) -> bool {
        let model = self.prover.model;
        for path in tree.paths() {
            let choose = |innermost| self.cheapest(&Node::band(&path, innermost), limits);
            let (now, tiles_now) = choose(path.len() - 1);
            // An order that needs no tile to be about as fast is less code.
            let gain = |depth| {
                let (cycles, tiles) = choose(depth);
                let is_simpler =
                    tiles.is_empty() && !tiles_now.is_empty() && cycles * WORTH_INTERCHANGING < now;
                (is_simpler || cycles < now * WORTH_INTERCHANGING).then_some((cycles, depth))
            };
            let mut candidates: Vec<_> = (0..path.len() - 1).filter_map(gain).collect();
            candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (_, depth) in candidates {
                let band: Vec<Scope> = path[depth..].iter().map(|node| node.scope).collect();
                let op = model.scopes[band[0]].op;
                let blocked = match interchange::plan(self.body, self.prover, &band) {
                    Ok(plan) => {
                        self.trial
                            .edit(self.body, self.prover, self.nest, |writer| {
                                interchange::apply(writer, &plan)
                            });
                        self.trial.report.did(Transformation::Interchange, op);
                        return true;
                    }
                    Err(Declined::Imperfect(scope)) => {
                        if self.reordering == Reordering::RegisterTile
                            && self.distribute(scope, Cuts::AroundLoops)
                        {
                            return true;
                        }
                        Blocked::by(Cause::Imperfect, model.scopes[scope].op)
                    }
                    Err(Declined::Blocked(blocked)) => blocked,
                };
                self.trial
                    .report
                    .blocked
                    .push(blocked.of(Transformation::Interchange, op));
            }
        }
        false
    }

    fn jam(&mut self, tilings: &[Rc<Tiling>]) -> Stage {
        let mut next = Vec::new();
        for tiling in tilings {
            let op = loop_of(self.body, tiling.induction);
            let scope = self.scope_of(tiling);
            match jam::plan(self.body, self.prover, scope, tiling.factor) {
                Ok(plan) => {
                    let Some(new) = self
                        .trial
                        .edit(self.body, self.prover, self.nest, |writer| {
                            jam::apply(writer, &plan)
                        })
                    else {
                        return Stage::Done;
                    };
                    self.trial
                        .report
                        .did(Transformation::UnrollJam(tiling.factor), op);
                    next.extend(renamed(&tiling.inner, &new.fused));
                    next.extend(renamed(&tiling.remainder, &new.remainder));
                }
                Err(blocked) => self.trial.report.blocked.push(blocked),
            }
        }
        if next.is_empty() {
            Stage::Done
        } else {
            Stage::Jamming(next)
        }
    }
}

/// The tilings for the new loops, leaving out those of loops that have none.
fn renamed(tilings: &[Rc<Tiling>], new_loops: &Copies) -> Vec<Rc<Tiling>> {
    let rename = |tiling: &Rc<Tiling>| {
        Some(Rc::new(Tiling {
            induction: *new_loops.get(&tiling.induction)?,
            factor: tiling.factor,
            inner: renamed(&tiling.inner, new_loops),
            remainder: renamed(&tiling.remainder, new_loops),
        }))
    };
    tilings.iter().filter_map(rename).collect()
}
