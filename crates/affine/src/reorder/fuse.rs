//! Fuses neighbouring loops that have the same range.
//!
//! ```text
//! affine.for %i = 0 to %n { S(%i) }        affine.for %i = 0 to %n {
//! affine.for %j = 0 to %n { T(%j) }   =>     S(%i)
//!                                            T(%i)
//!                                          }
//! ```
//!
//! It is legal unless `T(j)` depends on `S(i)` for some `i > j`. Loads and computations between the
//! loops move ahead of the first.

use inreg_analysis::effects;
use inreg_ir::{Body, Builder, Op, Point};

use super::nests::{Survey, outermost_loops};
use super::order::check_kept;
use super::report::{Blocked, Transformation};
use crate::Cause;
use crate::emit::control::{
    carry, carry_on, initial_values, loop_args, loop_body, replace_op, terminator,
};
use crate::model::linear::Linear;
use crate::model::scopes::Scope;
use crate::model::{Access, Mode, Model};
use crate::prove::problem::PairConstraint;
use crate::prove::{Prover, Relation};

/// Which neighbours are worth fusing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Worth {
    /// Those that use the same memref.
    SameMemref,
    /// Those whose innermost loops are alike and access the same element in the same trip, so that
    /// one access goes.
    SameElement,
}

/// Two loops, and whether the second may join the first.
pub(super) struct Fusion {
    pub(super) loops: [Scope; 2],
    pub(super) verdict: Result<(), Blocked>,
}

/// The pairs of loops inside `within` that are worth fusing. No loop is in, or inside, two legal
/// ones.
pub(super) fn plan(
    body: &Body<'_>,
    prover: &mut Prover<'_>,
    survey: &Survey<'_>,
    within: Scope,
    worth: Worth,
) -> Vec<Fusion> {
    let model = prover.model;
    let scopes = &model.scopes;
    let mut fusions = Vec::new();
    let mut taken_until = within;
    for first in scopes.descendants(within) {
        let second = scopes.next_sibling(first);
        let Some(second) = second
            .filter(|&second| first > taken_until && have_one_range(body, model, [first, second]))
        else {
            continue;
        };
        let loops = [first, second];
        if loops
            .iter()
            .all(|&scope| survey.check_contents(scope).is_ok())
            && is_worthwhile(body, prover, loops, worth)
        {
            prover.refill();
            let verdict = check(body, prover, loops)
                .map_err(|blocked| blocked.of(Transformation::Fuse, scopes[second].op));
            if verdict.is_ok() {
                taken_until = scopes[second].last;
            }
            fusions.push(Fusion { loops, verdict });
        }
    }
    fusions
}

fn have_one_range(body: &Body<'_>, model: &Model, loops: [Scope; 2]) -> bool {
    let [first, second] = loops.map(|scope| &model.scopes[scope]);
    let (Some(a), Some(b)) = (first.as_sequential_loop(), second.as_sequential_loop()) else {
        return false;
    };
    let shape = |op| {
        (
            body.kind(op),
            body.block_of(op),
            body.ty(loop_args(body, op).0),
        )
    };
    shape(first.op) == shape(second.op)
        && a.step.is_some()
        && (a.step, &a.lower, &a.upper) == (b.step, &b.lower, &b.upper)
}

/// The loops from `scope` down, if each holds at most one.
fn single_path(model: &Model, scope: Scope) -> Option<Vec<Scope>> {
    let mut path = vec![scope];
    loop {
        match outermost_loops(model, path[path.len() - 1])[..] {
            [] => return Some(path),
            [only] => path.push(only),
            _ => return None,
        }
    }
}

fn is_worthwhile(
    body: &Body<'_>,
    prover: &mut Prover<'_>,
    loops: [Scope; 2],
    worth: Worth,
) -> bool {
    let model = prover.model;
    let address = |access: &Access| &model[access.plain().address];
    if worth == Worth::SameMemref {
        let [earlier, later] = loops.map(|scope| model.accesses_in(scope));
        return earlier
            .iter()
            .any(|a| later.iter().any(|b| address(a).base == address(b).base));
    }
    let [Some(first), Some(second)] = loops.map(|scope| single_path(model, scope)) else {
        return false;
    };
    let counted = |scope: Scope| model.scopes[scope].as_loop().expect("a path is of loops");
    let levels = || {
        first
            .iter()
            .zip(&second)
            .map(|(&a, &b)| (counted(a), counted(b)))
    };
    let vars = &mut prover.vars;
    let mut rename = |forms: &[Linear]| -> Option<Vec<Linear>> {
        let in_first = |form: &Linear| {
            levels().try_fold(form.clone(), |form, (a, b)| {
                vars.substitute(&form, b.induction, &a.induction.into())
            })
        };
        forms.iter().map(in_first).collect()
    };
    let have_same_ranges = first.len() == second.len()
        && levels().all(|(a, b)| {
            a.step == b.step
                && rename(&b.lower).as_ref() == Some(&a.lower)
                && rename(&b.upper).as_ref() == Some(&a.upper)
        });
    let innermost = [first[first.len() - 1], second[second.len() - 1]];
    // A reduction would keep the other loop's statements from being vectorized.
    let [first_reduces, second_reduces] = innermost.map(|scope| {
        let is_fixed_store =
            |access: &Access| access.mode == Mode::Write && address(access).home < scope;
        !body.results(model.scopes[scope].op).is_empty()
            || model.accesses_in(scope).iter().any(is_fixed_store)
    });
    let [earlier, later] = innermost.map(|scope| model.accesses_in(scope));
    have_same_ranges
        && first_reduces == second_reduces
        && later
            .iter()
            .map(address)
            .filter(|b| b.home >= innermost[1])
            .any(|b| {
                let subscripts = rename(&b.subscripts);
                earlier
                    .iter()
                    .map(address)
                    .any(|a| a.base == b.base && subscripts.as_deref() == Some(&a.subscripts[..]))
            })
}

/// The ops between two in one block.
fn between(body: &Body<'_>, first: Op, second: Op) -> Vec<Op> {
    std::iter::successors(body.next_op(first), |&op| body.next_op(op))
        .take_while(|&op| op != second)
        .collect()
}

fn check(body: &Body<'_>, prover: &mut Prover<'_>, loops: [Scope; 2]) -> Result<(), Blocked> {
    let model = prover.model;
    let [first, second] = loops.map(|scope| &model.scopes[scope]);
    let moved = between(body, first.op, second.op);
    let passed = &model.accesses[first.accesses.end as usize..second.accesses.start as usize];
    for &op in &moved {
        let is_load = passed.iter().any(|access| {
            access.op == op && access.mode == Mode::Read && access.transfer.is_some()
        });
        if !body.regions(op).is_empty() || !(is_load || effects(body, op).is_empty()) {
            return Err(Blocked::by(Cause::SideEffects, op));
        }
    }
    let mut users = moved.iter().copied().chain(body.walk(second.op));
    if let Some(user) = users.find(|&op| {
        body.used_values(op)
            .any(|value| body.defining_op(value) == Some(first.op))
    }) {
        return Err(Blocked::by(Cause::CarriedValue, user));
    }
    let relation = Relation::Within(model.scopes.outside(loops[0]));
    let [earlier, later] = loops.map(|scope| model.accesses_in(scope));
    check_kept(prover, earlier, passed, relation, |_, _| vec![Vec::new()])?;
    let [a, b] = [first, second].map(|info| info.as_loop().expect("it is a loop").induction);
    check_kept(prover, earlier, later, relation, |_, _| {
        vec![vec![PairConstraint::backwards(a, b)]]
    })
}

pub(super) fn apply(body: &mut Body<'_>, model: &Model, loops: [Scope; 2]) {
    let [first, second] = loops.map(|scope| model.scopes[scope].op);
    for op in between(body, first, second) {
        body.remove(op);
        body.insert(Point::Before(first), op);
    }
    let mut args = vec![loop_args(body, first).0];
    let mut results = Vec::new();
    for initial in initial_values(body, second).to_vec() {
        let (current, result) = carry(body, first, initial);
        args.push(current);
        results.push(result);
    }
    let end = terminator(body, loop_body(body, first));
    let block = loop_body(body, second);
    for next in Builder::before(body, end).inline(block, &args) {
        carry_on(body, first, next);
    }
    replace_op(body, second, &results);
}
