//! The dependences between a function's accesses, by loop depth and with distances.

use std::fmt;

use inreg_analysis::Pointer;
use inreg_ir::{Body, Op, Symbols};
use inreg_omega::Answer;

use crate::model::scopes::Scope;
use crate::model::{Access, Mode, Model};
use crate::prove::index::{Direction, Index};
use crate::prove::{Prover, Relation, meeting};
use crate::{Cause, Options};

/// Some run of `source` touches memory that a later run of `target` touches too, and one of them
/// writes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependence {
    /// The op that runs first.
    pub source: Op,
    /// The op that runs later.
    pub target: Op,
    /// Which of them write.
    pub kind: DependenceKind,
    /// The loop that carries it, as an index into `distances`: the runs are in the same trip of
    /// each loop outside that one, and in different trips of that one. `None` if they are in the
    /// same trip of every loop.
    pub carrier: Option<usize>,
    /// One for each loop around both ops, from the outside in. Each dimension of a parallel loop
    /// counts.
    pub distances: Vec<Distance>,
    /// Why it could be neither proved nor ruled out; `None` if it is proved. The proof is for some
    /// values of the function's symbols and of the conditions that are not affine.
    pub doubt: Option<Cause>,
}

/// Which ends of a [`Dependence`] write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependenceKind {
    /// A write, then a read.
    Flow,
    /// A read, then a write.
    Anti,
    /// Two writes.
    Output,
}

/// Bounds on a loop's induction variable at the target less its value at the source. They always
/// hold. They are tight if the dependence is proved and the solver's budget lasts, and `None` where
/// none is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Distance {
    pub least: Option<i64>,
    pub most: Option<i64>,
}

/// A distance that can exceed this counts as unbounded.
const FARTHEST: i64 = 1 << 48;

/// The solver's steps that a function may spend, beyond a small allowance for each question. They
/// are kept apart so that hard distances never put a dependence in doubt.
struct Savings {
    for_dependences: u64,
    for_distances: u64,
}

const SAVINGS: Savings = Savings {
    for_dependences: 50_000_000,
    for_distances: 50_000_000,
};

/// The most pairs of accesses that are examined in one function. Every two calls are such a pair.
const MOST_PAIRS: usize = 1_000_000;

/// Why the dependences of a function are not listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unanalyzed {
    /// It has no single region, a value is used before it is defined, or its `index` has fewer than
    /// 8 or more than 64 bits.
    Unsupported,
    /// More than a million pairs of its accesses may touch the same memory.
    TooManyPairs,
}

impl fmt::Display for Unanalyzed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported => {
                f.write_str("its ops have no order, or its 'index' is not 8 to 64 bits wide")
            }
            Self::TooManyPairs => write!(
                f,
                "more than {MOST_PAIRS} pairs of its accesses and calls may touch the same memory"
            ),
        }
    }
}

impl std::error::Error for Unanalyzed {}

/// Every dependence of a function, ordered by source, then by target, then from the outermost
/// carrier in.
///
/// A pair of accesses that is not listed is proved independent. Returns `None` for a function that
/// is [not analyzed](Unanalyzed).
pub fn dependences(body: &Body<'_>, function: Op, options: Options) -> Option<Vec<Dependence>> {
    try_dependences(body, &Symbols::of(body).ok()?, function, options).ok()
}

/// As [`dependences`], with the module's symbols given so that many functions can share them.
pub fn try_dependences(
    body: &Body<'_>,
    symbols: &Symbols,
    function: Op,
    options: Options,
) -> Result<Vec<Dependence>, Unanalyzed> {
    let mut model = Model::default();
    let vars = model
        .read(body, symbols, function)
        .ok_or(Unanalyzed::Unsupported)?;
    let mut prover = Prover::new(&model, vars, options.arguments(), []);
    // What a caller reads after unwinding is no access of this function.
    let is_own = |access: &Access| access.site.pointer != Pointer::CALLER;
    prover.index = Index::new(&model, is_own);
    let mut pairs = Vec::new();
    for source in model.accesses.iter().filter(|access| is_own(access)) {
        let first = pairs.len();
        for mode in [Mode::Read, Mode::Write]
            .into_iter()
            .filter(|&mode| mode.max(source.mode) == Mode::Write)
        {
            let mut range = model.scopes[Scope::ROOT].accesses.clone();
            while let Some(target) = prover.index.rival(
                source.site,
                mode,
                Scope::ROOT,
                range.clone(),
                Direction::Forward,
            ) {
                Direction::Forward.pass(&mut range, target.site.position);
                pairs.push((source, target));
            }
        }
        if pairs.len() > MOST_PAIRS {
            return Err(Unanalyzed::TooManyPairs);
        }
        pairs[first..].sort_by_key(|(_, target)| target.site.position);
    }
    let mut found = Vec::new();
    let mut savings = SAVINGS;
    for (source, target) in pairs {
        between(&mut prover, &mut savings, source, target, &mut found);
    }
    Ok(found)
}

fn between(
    prover: &mut Prover<'_>,
    savings: &mut Savings,
    source: &Access,
    target: &Access,
    found: &mut Vec<Dependence>,
) {
    let scopes = &prover.model.scopes;
    let common = scopes.common(source.site.scope, target.site.scope);
    let mut loops: Vec<Scope> = scopes
        .ancestors(common)
        .filter(|&scope| scopes[scope].repeats())
        .collect();
    loops.reverse();
    let arrival = scopes
        .child_towards(common, target.site.scope)
        .map(|child| scopes[child].alternatives.start);
    let precedes =
        source.op != target.op && source.site.position < arrival.unwrap_or(target.site.position);
    let kind = match (source.mode, target.mode) {
        (Mode::Write, Mode::Write) => DependenceKind::Output,
        (Mode::Write, Mode::Read) => DependenceKind::Flow,
        (Mode::Read, _) => DependenceKind::Anti,
    };
    for carrier in (0..loops.len()).map(Some).chain(precedes.then_some(None)) {
        let relation = carrier.map_or(Relation::Within(common), |depth| {
            Relation::CarriedBy(loops[depth])
        });
        let conflict =
            |prover: &mut Prover<'_>| prover.conflict(source.site, target.site, relation);
        let Some(cause) = prover.draw_on(&mut savings.for_dependences, conflict) else {
            continue;
        };
        let distances = prover.draw_on(&mut savings.for_distances, |prover| {
            let distance = |(depth, &scope)| match carrier.is_some_and(|carrier| depth >= carrier) {
                true => distance(prover, source, target, relation, scope),
                false => Distance {
                    least: Some(0),
                    most: Some(0),
                },
            };
            loops.iter().enumerate().map(distance).collect()
        });
        let doubt = (cause != Cause::Overlaps).then_some(cause);
        found.push(Dependence {
            source: source.op,
            target: target.op,
            kind,
            carrier,
            distances,
            doubt,
        });
    }
}

fn distance(
    prover: &mut Prover<'_>,
    source: &Access,
    target: &Access,
    relation: Relation,
    scope: Scope,
) -> Distance {
    let model = prover.model;
    let is_comparable = prover.budget > 0
        && prover
            .comparable(source.site, target.site, relation)
            .is_ok();
    let Some(counted) = model.scopes[scope].as_loop().filter(|_| is_comparable) else {
        return Distance::default();
    };
    let (mut problem, _) = meeting(model, &prover.vars, source.site, target.site, relation);
    let growth = problem.growth(&counted.induction.into());
    problem.require_scopes(source.site.scope, target.site.scope);
    let [least, most] = [growth.negated(), growth].map(|sum| {
        least_bound(|bound| {
            problem.solve(
                Some(sum.at_least(i128::from(bound) + 1)),
                &mut prover.solver,
                &mut prover.budget,
            ) == Answer::Empty
        })
    });
    Distance {
        least: least.map(|bound| -bound),
        most,
    }
}

/// The least number that `is_bound` accepts. Distances are mostly small, so the search widens from
/// zero.
fn least_bound(mut is_bound: impl FnMut(i64) -> bool) -> Option<i64> {
    if !is_bound(FARTHEST) {
        return None;
    }
    let mut refused = -1;
    let mut accepted = 0;
    while !is_bound(accepted) && accepted < FARTHEST {
        (refused, accepted) = (accepted, (accepted * 2).max(1));
    }
    while is_bound(refused) && refused > -FARTHEST {
        (refused, accepted) = (refused * 2, refused);
    }
    while accepted - refused > 1 {
        let middle = refused + (accepted - refused) / 2;
        *(if is_bound(middle) {
            &mut accepted
        } else {
            &mut refused
        }) = middle;
    }
    Some(accepted)
}
