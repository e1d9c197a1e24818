//! Proves that unroll-and-jam keeps every dependence.
//!
//! Only two different copies in one tile can change their order. In each body that the copies
//! share, a run of an access has a phase: the segments count 0, 2, 4 and so on, and the shared
//! loops and `if`s between them 1, 3, 5. The later copy gets ahead if its phase is lower, or if
//! both are in one shared op and it is ahead inside that.

use inreg_ir::{Body, Op};

use super::Jam;
use super::shape::{Shape, Sharing};
use crate::Cause;
use crate::emit::control::{loop_args, loop_body};
use crate::model::linear::{Linear, Var};
use crate::model::scopes::Scope;
use crate::model::{Access, Model};
use crate::prove::problem::{Order, PairConstraint, Side};
use crate::prove::{Prover, Relation};
use crate::reorder::nests::counted;
use crate::reorder::order::check_kept;
use crate::reorder::report::Blocked;

pub(super) fn check(body: &Body<'_>, prover: &mut Prover<'_>, jam: &Jam) -> Result<(), Blocked> {
    let model = prover.model;
    let shape = &jam.shape;
    let op = model.scopes[shape.scope].op;
    check_carried_values(body, shape, op)?;
    let first_trip = prover.vars.unknown(model.scopes.outside(shape.scope));
    let tile = Tile::new(model, jam, first_trip).ok_or(Blocked::by(Cause::TooHard, op))?;
    let accesses = model.accesses_in(shape.scope);
    check_kept(
        prover,
        accesses,
        accesses,
        Relation::CarriedBy(shape.scope),
        |first, second| {
            let mut cases = Vec::new();
            tile.overtakings(shape.scope, [first, second], &tile.membership, &mut cases);
            cases
        },
    )
}

/// A value that the loop carries reaches a copy only when the copy before it has ended, so only the
/// last segment may use it.
fn check_carried_values(body: &Body<'_>, shape: &Shape, op: Op) -> Result<(), Blocked> {
    let carried = loop_args(body, op).1;
    let ops: Vec<Op> = body.ops(loop_body(body, op)).collect();
    let early = ops
        .iter()
        .rposition(|&op| shape.fuses(op))
        .map_or(0, |last| last + 1);
    let mut users = ops[..early].iter().flat_map(|&op| body.walk(op));
    match users.find(|&user| body.used_values(user).any(|value| carried.contains(&value))) {
        Some(user) => Err(Blocked::by(Cause::CarriedValue, user)),
        None => Ok(()),
    }
}

/// A loop or an `if` that the copies share.
struct Shared {
    /// The shared body that it is in, leaving aside assumed conditions.
    level: Scope,
    scope: Scope,
    /// Where the fused range starts and ends, on the sides where there are heads and tails.
    common: [Option<Linear>; 2],
}

/// Any one tile of the jammed loop.
struct Tile<'a> {
    model: &'a Model,
    /// In the order of the text.
    shared: Vec<Shared>,
    /// That both sides are in the tile.
    membership: Order,
}

impl<'a> Tile<'a> {
    fn new(model: &'a Model, Jam { shape, factor }: &Jam, first_trip: Var) -> Option<Self> {
        let scopes = &model.scopes;
        let is_assumed = |scope: Scope| {
            matches!(
                shape.shared.get(&scopes[scope].op),
                Some((_, Sharing::Assumed))
            )
        };
        let at_first_trip = |form: Linear| {
            let coefficient = form.coefficient(shape.induction);
            form.plus(coefficient.checked_neg()?, &shape.induction.into())?
                .plus(coefficient, &first_trip.into())
        };
        let mut shared = Vec::new();
        for (scope, sharing) in shape.shared.values() {
            let mut common = match sharing {
                Sharing::Loop(range) => shape.common(range, *factor)?,
                Sharing::Branch => [None, None],
                Sharing::Assumed => continue,
            };
            for bound in common.iter_mut().flatten() {
                *bound = at_first_trip(bound.clone())?;
            }
            let level = scopes
                .ancestors(scopes.outside(*scope))
                .find(|&outer| !is_assumed(outer))?;
            shared.push(Shared {
                level,
                scope: *scope,
                common,
            });
        }
        shared.sort_by_key(|shared| shared.scope);
        let last_trip = Linear::from(first_trip).offset(shape.reach(*factor)?)?;
        let membership = vec![
            PairConstraint::on(Side::First, shape.induction.into(), first_trip.into(), 0),
            PairConstraint::on(Side::Second, last_trip, shape.induction.into(), 0),
        ];
        Some(Self {
            model,
            shared,
            membership,
        })
    }

    /// The phases that an access can have in a shared body, each with its conditions.
    fn phases(&self, level: Scope, access: &Access, side: Side) -> Vec<(usize, Order)> {
        let mut phase = 0;
        for shared in self.shared.iter().filter(|shared| shared.level == level) {
            let inside = &self.model.scopes[shared.scope].alternatives;
            if access.site.position < inside.start {
                break;
            } else if access.site.position >= inside.end {
                phase += 2;
                continue;
            }
            let induction = || Linear::from(counted(self.model, shared.scope).0.induction);
            let below = |bound: &Linear| PairConstraint::on(side, bound.clone(), induction(), 1);
            let from = |bound: &Linear| PairConstraint::on(side, induction(), bound.clone(), 0);
            let [start, end] = &shared.common;
            let mut phases = vec![(
                phase + 1,
                start
                    .iter()
                    .map(from)
                    .chain(end.iter().map(below))
                    .collect(),
            )];
            phases.extend(start.iter().map(|start| (phase, vec![below(start)])));
            phases.extend(
                end.iter()
                    .map(|end| (phase + 2, start.iter().chain([end]).map(from).collect())),
            );
            return phases;
        }
        vec![(phase, Order::new())]
    }

    /// Adds the cases in which the second access runs before the first, when `given` puts both in
    /// one run of the shared body `level`.
    fn overtakings(&self, level: Scope, pair: [&Access; 2], given: &Order, cases: &mut Vec<Order>) {
        let scopes = &self.model.scopes;
        let [first, second] = pair;
        for (first_phase, first_conditions) in self.phases(level, first, Side::First) {
            for (second_phase, second_conditions) in self.phases(level, second, Side::Second) {
                let mut order = [&given[..], &first_conditions, &second_conditions].concat();
                if second_phase < first_phase {
                    cases.push(order);
                } else if second_phase == first_phase && first_phase % 2 == 1 {
                    let mut siblings = self.shared.iter().filter(|shared| shared.level == level);
                    let scope = siblings
                        .nth(first_phase / 2)
                        .expect("the phase is of a shared op")
                        .scope;
                    if let Some(inner) = scopes[scope].as_loop() {
                        cases.push(
                            [
                                &order[..],
                                &[PairConstraint::backwards(inner.induction, inner.induction)],
                            ]
                            .concat(),
                        );
                        order.push(PairConstraint::same(inner.induction));
                    }
                    // The copies take the same side of a shared `if`.
                    let bodies = scopes.branches(scope).unwrap_or([scope; 2]);
                    let holds_both = |&inner: &Scope| {
                        pair.iter()
                            .all(|access| scopes.encloses(inner, access.site.scope))
                    };
                    if let Some(inner) = bodies.into_iter().find(holds_both) {
                        self.overtakings(inner, pair, &order, cases);
                    }
                }
            }
        }
    }
}
