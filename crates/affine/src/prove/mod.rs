//! Proofs about a [`Model`]: that two accesses never meet, or that some accesses cover another.
//!
//! The cheap tests come first: aliasing, constant differences, intervals, common divisors. What
//! they leave goes to the Omega test. All work is paid from a budget that grows with each decision
//! that a pass makes, so a pass is linear in the size of the function whatever the input. A proof
//! that cannot be paid for fails.

mod cover;
pub(crate) mod index;
pub(crate) mod problem;

use std::ops::Range;

use inreg_analysis::{Arguments, Origin, Overlap};
use inreg_ir::Block;
use inreg_omega::{Answer, Solver};
use rustc_hash::FxHashSet;

pub(crate) use self::cover::Fit;
use self::index::{Direction, Index};
use self::problem::{Order, Problem, Row, Side, Sum};
use crate::Cause;
use crate::model::address::{AddressInfo, Base};
use crate::model::scopes::{Position, Scope};
use crate::model::vars::Vars;
use crate::model::{Access, Mode, Model, Site};
use crate::refusal::Obstacle;

/// What each decision adds to the budget, and the most that can be saved up, in the solver's steps.
const ALLOWANCE: u64 = 10_000;
const MOST_BUDGET: u64 = 4_000_000;
/// What it costs to look at one access or scope.
const VISIT: u64 = 20;

/// How the runs of two sites are related.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    /// They are in one run of this scope.
    Within(Scope),
    /// They are in one run of this scope's parent, and the first is in an earlier run of the scope
    /// itself.
    CarriedBy(Scope),
    /// The first is in the same trip of this loop as the second, or in one of the `trips` before
    /// it.
    Recent { scope: Scope, trips: i64 },
}

impl Relation {
    /// The innermost scope whose run the sites share.
    pub(crate) fn shared(self, model: &Model) -> Scope {
        match self {
            Self::Within(scope) => scope,
            Self::CarriedBy(scope) | Self::Recent { scope, .. } => model.scopes.outside(scope),
        }
    }
}

/// A block that runs only after a test has shown that some memrefs are apart: none that the block
/// writes overlaps another of them, or itself.
pub(crate) struct Tested {
    pub(crate) block: Block,
    pub(crate) bases: FxHashSet<Base>,
}

pub(crate) struct Prover<'m> {
    pub(crate) model: &'m Model,
    pub(crate) vars: Vars,
    pub(crate) index: Index<'m>,
    pub(crate) arguments: Arguments,
    /// By scope. None of them is inside another.
    tested: Vec<(Scope, &'m Tested)>,
    pub(crate) solver: Solver,
    pub(crate) budget: u64,
}

impl<'m> Prover<'m> {
    pub(crate) fn new(
        model: &'m Model,
        vars: Vars,
        arguments: Arguments,
        tested: impl IntoIterator<Item = &'m Tested>,
    ) -> Self {
        let mut tested: Vec<_> = tested
            .into_iter()
            .filter_map(|tested| Some((model.scope_of(tested.block)?, tested)))
            .collect();
        tested.sort_by_key(|entry| entry.0);
        let index = Index::new(model, |_| true);
        Self {
            model,
            vars,
            index,
            arguments,
            tested,
            solver: Solver::default(),
            budget: MOST_BUDGET,
        }
    }

    /// Starts a decision.
    pub(crate) fn earn(&mut self) {
        self.budget = (self.budget + ALLOWANCE).min(MOST_BUDGET);
    }

    /// Starts a decision about a whole loop, of which a pass makes only a few for each loop.
    pub(crate) fn refill(&mut self) {
        self.budget = MOST_BUDGET;
    }

    /// Asks a question that the user asked, and that is worth a full budget as long as `savings`
    /// last.
    pub(crate) fn draw_on<T>(
        &mut self,
        savings: &mut u64,
        question: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let drawn = MOST_BUDGET.min(*savings + ALLOWANCE);
        self.budget = drawn;
        let answer = question(self);
        *savings = *savings + ALLOWANCE - (drawn - self.budget);
        answer
    }

    /// Pays for looking at some accesses or scopes, on behalf of `op`.
    pub(crate) fn visit(&mut self, count: usize, op: inreg_ir::Op) -> Result<(), Obstacle> {
        self.budget = self.budget.saturating_sub(count as u64 * VISIT);
        if self.budget == 0 {
            Err(Obstacle {
                cause: Cause::TooHard,
                op,
            })
        } else {
            Ok(())
        }
    }

    /// Why two sites may touch the same memory; `None` if they cannot.
    pub(crate) fn conflict(
        &mut self,
        first: Site,
        second: Site,
        relation: Relation,
    ) -> Option<Cause> {
        self.conflict_in_order(first, second, relation, || None)
    }

    /// As [`conflict`](Self::conflict), for only the runs that are in one of some orders. Those are
    /// asked for once the cheap tests have failed; `None` stands for any order.
    pub(crate) fn conflict_in_order(
        &mut self,
        first: Site,
        second: Site,
        relation: Relation,
        orders: impl FnOnce() -> Option<Vec<Order>>,
    ) -> Option<Cause> {
        let model = self.model;
        let (a, b) = match self.comparable(first, second, relation) {
            Ok(addresses) => addresses,
            Err(cause) => {
                return cause.filter(|_| orders().is_none_or(|orders| !orders.is_empty()));
            }
        };
        if self.are_plainly_apart(a, b, relation.shared(self.model)) {
            return None;
        }
        let (mut problem, is_non_affine) = meeting(model, &self.vars, first, second, relation);
        match orders() {
            Some(orders) if orders.is_empty() => return None,
            Some(orders) => problem.require_order(&orders),
            None => {}
        }
        problem.require_scopes(first.scope, second.scope);
        match problem.solve(None, &mut self.solver, &mut self.budget) {
            Answer::Empty => None,
            Answer::NonEmpty if is_non_affine => Some(Cause::NotAffine),
            Answer::NonEmpty => Some(Cause::Overlaps),
            Answer::Unknown => Some(Cause::TooHard),
        }
    }

    /// The addresses of two sites, if subscripts decide whether they meet. Otherwise the answer of
    /// [`conflict`](Self::conflict).
    pub(crate) fn comparable(
        &self,
        first: Site,
        second: Site,
        relation: Relation,
    ) -> Result<(&'m AddressInfo, &'m AddressInfo), Option<Cause>> {
        let model = self.model;
        let aliases = model.aliases();
        let assumes_distinct = self.arguments == Arguments::Distinct;
        let cause = match aliases
            .may_alias((first.pointer, first.time), (second.pointer, second.time))
            .ok_or(None)?
        {
            Overlap::Arguments if assumes_distinct => return Err(None),
            Overlap::Arguments => Cause::ArgumentsMayAlias,
            Overlap::UnknownCode => Cause::UnknownEffects,
            Overlap::Object => Cause::MayAlias,
        };
        let origin = aliases.origin(first.pointer);
        let allocated_in = self
            .model
            .allocation_scope(first.pointer)
            .filter(|_| first.pointer.object == second.pointer.object);
        // Each trip of a loop around an allocation has a new one.
        if let (Some(scope), Relation::CarriedBy(carrier)) = (allocated_in, relation)
            && model.scopes.encloses(carrier, scope)
        {
            return Err(None);
        }
        let (a, b) = first
            .address
            .zip(second.address)
            .map(|(a, b)| (&model[a], &model[b]))
            .ok_or(Some(cause))?;
        let are_tested = self.are_tested([a.base, b.base], relation.shared(model));
        if are_tested && a.base != b.base {
            return Err(None);
        }
        // A base that changes between the sites may move, unless it is a new allocation each time.
        let is_fixed = model
            .scopes
            .encloses(a.base_home, relation.shared(self.model))
            || (allocated_in.is_some() && a.is_whole);
        if a.base != b.base || !is_fixed || a.extents.is_none() || b.extents.is_none() {
            return Err(Some(cause));
        }
        let is_argument = a.is_whole && matches!(origin, Origin::Argument | Origin::Exclusive);
        match a.is_injective || are_tested || (is_argument && assumes_distinct) {
            true => Ok((a, b)),
            false if first.address == second.address => Err(Some(Cause::Overlaps)),
            false => Err(Some(if is_argument {
                Cause::ArgumentsMayAlias
            } else {
                Cause::MayAlias
            })),
        }
    }

    /// Whether a test before `scope` covers both memrefs.
    fn are_tested(&self, bases: [Base; 2], scope: Scope) -> bool {
        let earlier = &self.tested[..self.tested.partition_point(|entry| entry.0 <= scope)];
        earlier.last().is_some_and(|&(outer, tested)| {
            self.model.scopes.encloses(outer, scope)
                && bases.iter().all(|base| tested.bases.contains(base))
        })
    }

    /// Whether two [comparable](Self::comparable) sites of one type have the same address whenever
    /// they meet. Single elements do; a vector may land on a part of another.
    pub(crate) fn are_aligned(&mut self, first: Site, second: Site, relation: Relation) -> bool {
        let [a, b] = addresses(self.model, first, second);
        if a.family.is_some() {
            return true;
        }
        let (mut problem, _) = meeting(self.model, &self.vars, first, second, relation);
        let gaps: Vec<_> = (0..a.subscripts.len())
            .map(|dim| gap(&mut problem, a, b, dim).is_zero())
            .collect();
        problem.require_one(gaps.iter().flat_map(Row::opposites).collect());
        problem.require_scopes(first.scope, second.scope);
        problem.solve(None, &mut self.solver, &mut self.budget) == Answer::Empty
    }

    /// Whether some subscripts differ by a constant, have intervals that do not meet, or fail the
    /// GCD test.
    fn are_plainly_apart(&self, a: &AddressInfo, b: &AddressInfo, shared: Scope) -> bool {
        dimensions(a, b).any(|(dim, [a_extent, b_extent])| {
            let a = &a.subscripts[dim];
            let b = &b.subscripts[dim];
            let is_fixed = |var| self.model.scopes.encloses(self.vars[var].home, shared);
            let (least, most) = if a.terms == b.terms && a.vars().all(is_fixed) {
                let gap = i128::from(b.constant) - i128::from(a.constant);
                (gap, gap)
            } else {
                let a = self.vars.interval(a);
                let b = self.vars.interval(b);
                (
                    b.least.saturating_sub(a.most),
                    b.most.saturating_sub(a.least),
                )
            };
            let divisor = || {
                a.terms
                    .iter()
                    .chain(&b.terms)
                    .fold(0, |divisor, term| gcd(divisor, term.1.unsigned_abs()))
            };
            let is_off_lattice = || {
                a_extent == 1
                    && b_extent == 1
                    && !a.constant.abs_diff(b.constant).is_multiple_of(divisor())
            };
            least >= a_extent || most <= -b_extent || is_off_lattice()
        })
    }

    /// The first access in `range`, of those that `matters` accepts, that may touch the site's
    /// memory. If the relation has an order, a write is taken to come first, or the site if the
    /// accesses are reads.
    pub(crate) fn first_conflict(
        &mut self,
        site: Site,
        mode: Mode,
        mut range: Range<Position>,
        relation: Relation,
        mut matters: impl FnMut(&mut Self, &Access) -> bool,
    ) -> Option<(&'m Access, Obstacle)> {
        let shared = relation.shared(self.model);
        while let Some(rival) =
            self.index
                .rival(site, mode, shared, range.clone(), Direction::Forward)
        {
            Direction::Forward.pass(&mut range, rival.site.position);
            if let Err(obstacle) = self.visit(1, rival.op) {
                return Some((rival, obstacle));
            }
            let (first, second) = if mode == Mode::Write {
                (rival.site, site)
            } else {
                (site, rival.site)
            };
            if let Some(cause) = matters(self, rival)
                .then(|| self.conflict(first, second, relation))
                .flatten()
            {
                return Some((
                    rival,
                    Obstacle {
                        cause,
                        op: rival.op,
                    },
                ));
            }
        }
        None
    }

    /// Fails if there is a [`first_conflict`](Self::first_conflict).
    pub(crate) fn no_conflict(
        &mut self,
        site: Site,
        mode: Mode,
        range: Range<Position>,
        relation: Relation,
        matters: impl FnMut(&mut Self, &Access) -> bool,
    ) -> Result<(), Obstacle> {
        self.first_conflict(site, mode, range, relation, matters)
            .map_or(Ok(()), |conflict| Err(conflict.1))
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Each dimension of two addresses that are comparable, with their extents in it.
fn dimensions<'a>(
    a: &'a AddressInfo,
    b: &'a AddressInfo,
) -> impl Iterator<Item = (usize, [i128; 2])> + 'a {
    a.extents
        .iter()
        .flatten()
        .zip(b.extents.iter().flatten())
        .map(|(&a, &b)| [a.into(), b.into()])
        .enumerate()
}

fn addresses(model: &Model, first: Site, second: Site) -> [&AddressInfo; 2] {
    [first, second].map(|site| &model[site.address.expect("the sites are comparable")])
}

/// How far the second side's address is past the first's in one dimension.
fn gap(problem: &mut Problem<'_>, first: &AddressInfo, second: &AddressInfo, dim: usize) -> Sum {
    problem
        .sum(&second.subscripts[dim], Side::Second)
        .minus(&problem.sum(&first.subscripts[dim], Side::First))
}

/// The problem of two [comparable](Prover::comparable) sites touching one element, still without
/// their scopes, and whether a subscript is not affine.
pub(crate) fn meeting<'a>(
    model: &'a Model,
    vars: &'a Vars,
    first: Site,
    second: Site,
    relation: Relation,
) -> (Problem<'a>, bool) {
    let mut problem = Problem::new(&model.scopes, vars, relation.shared(model));
    let [a, b] = addresses(model, first, second);
    for (dim, [a_extent, b_extent]) in dimensions(a, b) {
        let gap = gap(&mut problem, a, b, dim);
        if a_extent == 1 && b_extent == 1 {
            problem.require(gap.is_zero());
        } else {
            problem.require(gap.at_most(a_extent - 1));
            problem.require(gap.at_least(1 - b_extent));
        }
    }
    let is_non_affine = problem.is_non_affine;
    if let Relation::CarriedBy(scope) | Relation::Recent { scope, .. } = relation
        && let Some(carrier) = model.scopes[scope].as_loop()
    {
        let distance = problem.growth(&carrier.induction.into());
        match relation {
            Relation::Recent { trips, .. } => {
                problem.require(distance.at_least(0));
                problem.require(
                    distance
                        .at_most(i128::from(trips) * i128::from(carrier.step.unwrap_or(i64::MAX))),
                );
            }
            _ if carrier.is_parallel => {
                problem.require_one(distance.is_zero().opposites().collect())
            }
            _ => problem.require(distance.at_least(1)),
        }
    }
    (problem, is_non_affine)
}
