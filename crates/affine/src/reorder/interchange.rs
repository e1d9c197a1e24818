//! Makes one loop of a band the innermost. A band is a chain of loops in which only the last one
//! writes memory.
//!
//! ```text
//! affine.for %j = 0 to %n {              affine.for %i = 0 to %n {
//!   %x = affine.load %v[%j]                affine.for %j = 0 to min(%n, %i + 1) {
//!   affine.for %i = %j to %n {      =>       %x = affine.load %v[%j]
//!     S(%i, %j, %x)                          S(%i, %j, %x)
//!   }                                      }
//! }                                      }
//! ```
//!
//! Loads and computations between the loops sink into the body, from where scalar replacement
//! hoists what it can. It is legal unless a dependence that the moved loop carries goes backwards
//! in the loops that it moves past.

use inreg_analysis::effects;
use inreg_ir::{Body, Op, Point};

use super::nests::counted;
use super::order::check_kept;
use super::report::Blocked;
use super::writer::{Copies, Range, Writer};
use crate::Cause;
use crate::emit::control::{loop_args, loop_body};
use crate::model::linear::{Linear, Var};
use crate::model::scopes::{Branch, Scope, ScopeKind};
use crate::model::vars::Vars;
use crate::model::{Access, Mode, PlainAccess};
use crate::prove::problem::{Order, PairConstraint};
use crate::prove::{Prover, Relation};

pub(super) struct Interchange {
    /// The loops in their new order, with their new ranges.
    loops: Vec<(Op, Range)>,
    /// The ops of the new innermost body.
    statements: Vec<Op>,
}

pub(super) enum Declined {
    /// This loop has other statements, which distribution may take away.
    Imperfect(Scope),
    Blocked(Blocked),
}

impl From<Blocked> for Declined {
    fn from(blocked: Blocked) -> Self {
        Self::Blocked(blocked)
    }
}

/// Plans to move the first loop of `band` inside the others.
pub(super) fn plan(
    body: &Body<'_>,
    prover: &mut Prover<'_>,
    band: &[Scope],
) -> Result<Interchange, Declined> {
    let model = prover.model;
    let scopes = &model.scopes;
    let innermost = band[band.len() - 1];
    let ops: Vec<Op> = band.iter().map(|&scope| scopes[scope].op).collect();
    if let Some(&carrier) = ops.iter().find(|&&op| !body.results(op).is_empty()) {
        return Err(Blocked::by(Cause::CarriedValue, carrier).into());
    }
    let ranges = new_ranges(prover, band).ok_or(Blocked::by(Cause::NotAffine, ops[0]))?;
    prover.refill();
    // Distribution cannot help if the innermost body alone is in the way.
    let inside = model.accesses_in(innermost);
    check_order(prover, band, inside, inside)?;

    let mut links = Vec::new();
    for pair in band.windows(2).rev() {
        links.push(link(body, prover, pair[0], pair[1]).ok_or(Declined::Imperfect(pair[0]))?);
    }
    let all = model.accesses_in(band[0]);
    let sunk = &all[..all.len() - inside.len()];
    check_order(prover, band, sunk, inside)?;
    check_order(prover, band, inside, sunk)?;
    for load in sunk {
        // It will be made in each trip, so no trip may change what it reads.
        let relation = Relation::Within(load.site.scope);
        check_kept(
            prover,
            std::slice::from_ref(load),
            inside,
            relation,
            |_, _| vec![Vec::new()],
        )?;
    }
    let mut statements: Vec<Op> = links.into_iter().rev().flatten().collect();
    statements.extend(body.ops(loop_body(body, scopes[innermost].op)));
    let order = ops[1..].iter().chain(&ops[..1]).copied();
    Ok(Interchange {
        loops: order.zip(ranges).collect(),
        statements,
    })
}

/// The ops that run before the loop `inner` in a trip of `outer`, if they can all sink into it and
/// nothing else has an effect.
fn link(body: &Body<'_>, prover: &mut Prover<'_>, outer: Scope, inner: Scope) -> Option<Vec<Op>> {
    let model = prover.model;
    let scopes = &model.scopes;
    let entry = counted(model, inner).0.entry_condition()?;
    let mut path: Vec<Scope> = scopes.below(outer, inner).collect();
    path.reverse();
    let mut sunk = Vec::new();
    for next in path {
        let info = &scopes[next];
        let level = scopes.outside(next);
        // An `if` that only asks whether the loop runs, as scalar replacement adds, can go.
        if next != inner {
            let is_lone_then = matches!(info.kind, ScopeKind::Branch(Branch::Then))
                && body.entry_of(info.op, Branch::Else as usize).is_none();
            if !is_lone_then
                || !prover.is_covered(level, &entry, std::slice::from_ref(&info.clauses))
            {
                return None;
            }
        }
        let is_free = |op: Op| body.regions(op).is_empty() && effects(body, op).is_empty();
        let is_load =
            |op: Op| PlainAccess::of(body, op).is_some_and(|access| access.mode == Mode::Read);
        let mut ops = body.ops(scopes[level].block?);
        for op in ops.by_ref().take_while(|&op| op != info.op) {
            sunk.push((is_free(op) || is_load(op)).then_some(op)?);
        }
        if !ops.all(is_free) {
            return None;
        }
    }
    Some(sunk)
}

/// Fails if a dependence that the band's first loop carries would be reversed.
fn check_order(
    prover: &mut Prover<'_>,
    band: &[Scope],
    earlier: &[Access],
    later: &[Access],
) -> Result<(), Blocked> {
    let model = prover.model;
    let swapped = |first: &Access, second: &Access| {
        let mut cases: Vec<Order> = Vec::new();
        let mut same_so_far = Order::new();
        for &scope in &band[1..] {
            // A load that sinks will run in every trip of this loop.
            if [first, second]
                .iter()
                .any(|access| !model.scopes.encloses(scope, access.site.scope))
            {
                cases.push(same_so_far);
                break;
            }
            let induction = counted(model, scope).0.induction;
            cases.push(
                [
                    &same_so_far[..],
                    &[PairConstraint::backwards(induction, induction)],
                ]
                .concat(),
            );
            same_so_far.push(PairConstraint::same(induction));
        }
        cases
    };
    check_kept(
        prover,
        earlier,
        later,
        Relation::CarriedBy(band[0]),
        swapped,
    )
}

/// The ranges of the loops in their new order. A bound that mentions the moved variable becomes a
/// bound on that variable, and leaves behind the widest value that it can have.
fn new_ranges(prover: &Prover<'_>, band: &[Scope]) -> Option<Vec<Range>> {
    let model = prover.model;
    let vars = &prover.vars;
    let moved = counted(model, band[0]).0.induction;
    let old = Range::of(model, vars, band[0]);
    let lasts: Vec<Linear> = old
        .upper
        .iter()
        .map(|bound| bound.offset(-1))
        .collect::<Option<_>>()?;
    let mut own = old.clone();
    let mut ranges = Vec::new();
    for &scope in &band[1..] {
        let induction = Linear::from(counted(model, scope).0.induction);
        let range = Range::of(model, vars, scope);
        let mut widened = Range {
            lower: Vec::new(),
            upper: Vec::new(),
            step: range.step,
        };
        for bound in &range.lower {
            // induction >= sign * moved + rest
            match split(vars, bound, moved)? {
                (0, _) => widened.lower.push(bound.clone()),
                _ if range.step != 1 || old.step != 1 => return None,
                (1, rest) => {
                    widened.lower.extend(shifted(&rest, 1, &old.lower)?);
                    own.upper.push(induction.minus(&rest)?.offset(1)?);
                }
                (_, rest) => {
                    widened.lower.extend(shifted(&rest, -1, &lasts)?);
                    own.lower.push(rest.minus(&induction)?);
                }
            }
        }
        for bound in &range.upper {
            // induction < sign * moved + rest
            match split(vars, bound, moved)? {
                (0, _) => widened.upper.push(bound.clone()),
                _ if old.step != 1 => return None,
                (1, rest) => {
                    widened.upper.extend(shifted(&rest, 1, &lasts)?);
                    own.lower.push(induction.minus(&rest)?.offset(1)?);
                }
                (_, rest) => {
                    widened.upper.extend(shifted(&rest, -1, &old.lower)?);
                    own.upper.push(rest.minus(&induction)?);
                }
            }
        }
        ranges.push(widened);
    }
    ranges.push(own);
    Some(ranges)
}

/// A bound as `sign * var + rest`, if the sign is -1, 0 or 1.
fn split(vars: &Vars, bound: &Linear, var: Var) -> Option<(i64, Linear)> {
    let sign = bound.coefficient(var);
    if !(-1..=1).contains(&sign) || vars.is_nested(var, bound) {
        return None;
    }
    Some((sign, bound.plus(-sign, &var.into())?))
}

fn shifted(rest: &Linear, sign: i64, ends: &[Linear]) -> Option<Vec<Linear>> {
    ends.iter().map(|end| rest.plus(sign, end)).collect()
}

pub(super) fn apply(
    writer: &mut Writer<'_, '_>,
    Interchange { loops, statements }: &Interchange,
) -> Option<()> {
    let outermost = loops[loops.len() - 1].0;
    let mut copies = Copies::default();
    let mut point = Point::Before(outermost);
    let mut outer_blocks = Vec::new();
    for (old, range) in loops {
        let location = writer.body.location(*old);
        let (new, block) = writer.begin_loop(point, location, range, &[], &copies)?;
        copies.insert(
            loop_args(writer.body, *old).0,
            loop_args(writer.body, new).0,
        );
        outer_blocks.push((block, location));
        point = Point::End(block);
    }
    // The statements end with the innermost block's terminator.
    outer_blocks.pop();
    for &op in statements {
        writer.copy(point, op, &mut copies);
    }
    for (block, location) in outer_blocks {
        writer.end_loop(block, location, &[]);
    }
    writer.body.remove(outermost);
    Some(())
}
