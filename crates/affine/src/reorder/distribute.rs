//! Splits the body of a loop over several loops.
//!
//! ```text
//! affine.for %i = 0 to %n {        affine.for %i = 0 to %n { S(%i) }
//!   S(%i)                     =>   affine.for %i = 0 to %n { T(%i) }
//!   T(%i)
//! }
//! ```
//!
//! The body may be cut between two statements if nothing before the cut depends on what comes after
//! it in an earlier trip, and if the only values that cross are ones that can be computed again.

use inreg_analysis::effects;
use inreg_ir::{Body, Builder, Op};
use rustc_hash::FxHashMap;

use super::order::check_kept;
use super::report::{Blocked, Transformation};
use super::writer::Copies;
use crate::Cause;
use crate::emit::control::loop_body;
use crate::model::Mode;
use crate::model::scopes::Scope;
use crate::prove::{Prover, Relation};

/// Each piece copies what the loop computes from its induction variable, so their number is
/// bounded.
const MOST_PIECES: usize = 16;

/// Where to cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cuts {
    /// After every statement that writes.
    Everywhere,
    /// Only before and after inner loops.
    AroundLoops,
}

pub(super) struct Distribution {
    pub(super) op: Op,
    /// For each op of the body, its piece; `None` if every piece computes it.
    pieces: Vec<Option<usize>>,
}

/// The finest legal distribution of a loop. It fails with `None` if the loop has one statement.
pub(super) fn plan(
    body: &Body<'_>,
    prover: &mut Prover<'_>,
    scope: Scope,
    cuts: Cuts,
) -> Result<Distribution, Option<Blocked>> {
    let model = prover.model;
    let op = model.scopes[scope].op;
    let ops: Vec<Op> = body.ops(loop_body(body, op)).collect();
    let holders: FxHashMap<Op, usize> = ops
        .iter()
        .zip(0..)
        .flat_map(|(&op, index)| body.walk(op).map(move |inner| (inner, index)))
        .collect();
    let accesses = model.accesses_in(scope);

    // For each op, whether it can be computed again, and the last op that needs it if it cannot.
    let mut is_repeatable: Vec<bool> = Vec::new();
    let mut last_user: Vec<usize> = (0..ops.len()).collect();
    for (index, &op) in ops.iter().enumerate() {
        let mut repeatable = body.regions(op).is_empty() && effects(body, op).is_empty();
        for value in body.walk(op).flat_map(|inner| body.used_values(inner)) {
            let source = body
                .defining_op(value)
                .and_then(|source| holders.get(&source));
            if let Some(&source) =
                source.filter(|&&source| source < index && !is_repeatable[source])
            {
                last_user[source] = index;
                repeatable = false;
            }
        }
        is_repeatable.push(repeatable);
    }
    let mut writers: Vec<usize> = accesses
        .iter()
        .filter(|access| access.mode == Mode::Write)
        .map(|access| holders[&access.op])
        .collect();
    writers.dedup();

    prover.refill();
    let mut starts = Vec::new();
    let mut obstacle = None;
    for pair in writers.windows(2) {
        let has_region = |index: usize| !body.regions(ops[index]).is_empty();
        if starts.len() + 1 == MOST_PIECES
            || (cuts == Cuts::AroundLoops && !(pair[0]..=pair[1]).any(has_region))
        {
            continue;
        }
        let start = pair[0] + 1;
        let crossing = (0..start).find(|&index| last_user[index] >= start);
        let (before, after) =
            accesses.split_at(accesses.partition_point(|access| holders[&access.op] < start));
        let verdict = match crossing {
            _ if !body.results(op).is_empty() => Err(Blocked::by(Cause::CarriedValue, op)),
            Some(source) => Err(Blocked::by(Cause::CarriedValue, ops[last_user[source]])),
            None => check_kept(prover, after, before, Relation::CarriedBy(scope), |_, _| {
                vec![Vec::new()]
            }),
        };
        match verdict {
            Ok(()) => starts.push(start),
            Err(blocked) => {
                obstacle = obstacle.or(Some(blocked.of(Transformation::Distribute, op)))
            }
        }
    }
    if starts.is_empty() {
        return Err(obstacle);
    }
    let piece = |index: usize| {
        (!is_repeatable[index]).then(|| starts.partition_point(|&start| start <= index))
    };
    Ok(Distribution {
        op,
        pieces: (0..ops.len()).map(piece).collect(),
    })
}

pub(super) fn apply(body: &mut Body<'_>, Distribution { op, pieces }: &Distribution) {
    let last = pieces
        .iter()
        .flatten()
        .copied()
        .max()
        .expect("there are two pieces");
    for piece in 0..=last {
        let copy = Builder::before(body, *op).copy(*op, &mut Copies::default());
        let ops: Vec<Op> = body.ops(loop_body(body, copy)).collect();
        for (inner, owner) in ops.into_iter().zip(pieces) {
            if owner.is_some_and(|owner| owner != piece) {
                body.remove(inner);
            }
        }
    }
    body.remove(*op);
}
