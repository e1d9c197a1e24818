//! The passes, and the rounds in which they run.
//!
//! A round reads a model, decides from it, edits the body, and then drops the code that its edits
//! left unused. What one round uncovers is for the next.

mod accesses;
mod cleanup;
mod dead_stores;
mod forward;
mod guards;
mod invariants;
mod merge;
mod registers;
mod rotate;
mod trace;

use inreg_analysis::{Arguments, Restrictions};
use inreg_ir::{Body, Op, Symbols, Traits, Value};

use self::cleanup::Cleanup;
use crate::model::{Access, Model, PlainAccess};
use crate::prove::{Prover, Tested};
use crate::refusal::Obstacle;
use crate::{Cause, Options, Refusal, Rewrite};

/// A pass over one function. None of them changes a computed value, not even the rounding of a
/// float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Forwards stored and loaded values to later loads, and drops dead stores and unused buffers.
    ScalarReplacement,
    /// Moves loads out of loops that do not change what they read.
    HoistLoads,
    /// Holds an element that a loop updates in a loop-carried value.
    CarryCells,
    /// Takes the value of a load from the branches of the `if` before it.
    MergeBranches,
    /// Passes elements that later trips of a loop read through loop-carried values.
    Rotate,
}

/// What a pass did to a function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The loads that it replaced by values, or moved. They are in no block now, but can still be
    /// read.
    pub loads: Vec<Op>,
    /// The stores that it dropped or moved.
    pub stores: Vec<Op>,
    /// The allocations that it dropped.
    pub buffers: Vec<Op>,
    /// What it left alone, if that was asked for.
    pub refusals: Vec<Refusal>,
}

impl Summary {
    fn removed(&self) -> usize {
        self.loads.len() + self.stores.len() + self.buffers.len()
    }

    /// Whether the pass changed the function.
    pub fn has_changes(&self) -> bool {
        self.removed() > 0
    }
}

/// Runs passes, reusing its memory from one function to the next.
#[derive(Default)]
pub struct Optimizer {
    /// Whether to record [refusals](Summary::refusals), which takes longer.
    pub explains: bool,
    pub(crate) options: Options,
    pub(crate) model: Model,
    pub(crate) cleanup: Cleanup,
}

/// Real code settles in two or three rounds; this keeps any other linear.
const MOST_ROUNDS: u32 = 8;

impl Optimizer {
    /// An optimizer with these options.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }

    /// Runs a pass on the functions that `root` is or holds. The ops must have been verified.
    pub fn run(&mut self, pass: Pass, body: &mut Body<'_>, symbols: &Symbols, root: Op) -> Summary {
        let mut summary = Summary::default();
        for function in functions_with_accesses(body, root) {
            self.run_on_function(pass, body, symbols, function, &[], &mut summary);
        }
        summary
    }

    pub(crate) fn run_on_function(
        &mut self,
        pass: Pass,
        body: &mut Body<'_>,
        symbols: &Symbols,
        function: Op,
        tested: &[Tested],
        summary: &mut Summary,
    ) {
        // Before a short loop, rotation may load an element that the loop would have skipped. A
        // sanitizer would report that load.
        if pass == Pass::Rotate
            && Restrictions::at(body, function).contains(Restrictions::SANITIZED)
        {
            return;
        }
        self.cleanup.start(body, function);
        let earlier_refusals = summary.refusals.len();
        for number in 0..MOST_ROUNDS {
            let Some(vars) = self.model.read(body, symbols, function) else {
                return;
            };
            // Only what the last round refuses is left in the end.
            summary.refusals.truncate(earlier_refusals);
            let removed = summary.removed();
            let mut round = Round {
                body,
                model: &self.model,
                prover: Prover::new(&self.model, vars, self.options.arguments(), tested),
                summary,

                explains: self.explains,
                may_uncover: pass != Pass::ScalarReplacement,
            };
            match pass {
                Pass::ScalarReplacement => {
                    round.forward_values();
                    round.drop_dead_stores();
                }
                Pass::HoistLoads => round.promote_invariants(invariants::Kind::ReadOnly, number),
                Pass::CarryCells => round.promote_invariants(invariants::Kind::Written, number),
                Pass::MergeBranches => round.merge_branches(),
                Pass::Rotate => round.rotate_values(self.options.register_budget),
            }
            let may_uncover = round.may_uncover;
            if summary.removed() == removed {
                return;
            }
            let loads = summary.loads.len();
            self.cleanup.run(body, function, summary);
            if !may_uncover && summary.loads.len() == loads {
                return;
            }
        }
    }
}

/// The functions that `root` is or holds; none if there is no load or store in any.
pub(crate) fn functions_with_accesses(body: &Body<'_>, root: Op) -> Vec<Op> {
    if !body
        .walk(root)
        .any(|op| PlainAccess::of(body, op).is_some())
    {
        return Vec::new();
    }
    body.walk(root)
        .filter(|&op| !body.regions(op).is_empty() && body.has(op, Traits::FUNCTION))
        .collect()
}

/// One round of a pass.
struct Round<'a, 'cx> {
    body: &'a mut Body<'cx>,
    model: &'a Model,
    prover: Prover<'a>,
    summary: &'a mut Summary,

    explains: bool,
    /// Whether the edits so far may let another round do more.
    may_uncover: bool,
}

/// Why a rewrite is not made: an obstacle, or `None` if there was nothing to gain.
type Declined = Option<Obstacle>;

impl<'a> Round<'a, '_> {
    /// Makes one decision. When explaining, it blames the aliasing of arguments only if nothing
    /// else is in the way.
    fn decide<T>(
        &mut self,
        mut plan: impl FnMut(&mut Self) -> Result<T, Declined>,
    ) -> Result<T, Declined> {
        self.prover.earn();
        let decision = plan(self);
        if !self.explains
            || !matches!(
                decision,
                Err(Some(Obstacle {
                    cause: Cause::ArgumentsMayAlias,
                    ..
                }))
            )
        {
            return decision;
        }
        let arguments = std::mem::replace(&mut self.prover.arguments, Arguments::Distinct);
        let budget = self.prover.budget;
        let second = plan(self);
        self.prover.arguments = arguments;
        self.prover.budget = budget;
        second.and(decision)
    }

    fn refuse(&mut self, access: &Access, rewrite: Rewrite, declined: Declined) {
        if let Some(Obstacle { cause, op }) = declined.filter(|_| self.explains) {
            self.summary.refusals.push(Refusal {
                access: access.op,
                rewrite,
                cause,
                blocker: op,
            });
        }
    }

    fn is_removed(&self, access: &Access) -> bool {
        self.body.block_of(access.op).is_none()
    }

    fn replace_load(&mut self, load: &Access, value: Value) {
        self.body.replace_later(load.plain().value, value);
        self.body.remove(load.op);
        self.summary.loads.push(load.op);
    }

    fn remove_store(&mut self, store: &Access) {
        self.body.remove(store.op);
        self.summary.stores.push(store.op);
    }
}
