//! Tile allocation. It never refuses a program: what does not fit in ZA waits in memory.
//!
//! A function without nested regions is [read] as a [`Program`]. [`liveness`] says how soon each
//! value needs ZA, [`webs`] picks tiles that need no copies, and [`assign`] walks the function and
//! gives a [`Plan`]. In a debug build, [`check`] judges each plan. Nothing is changed until a
//! client applies the plan.
//!
//! Values are spilled only where those that are live outgrow ZA, or around a call that shares it.
//! The cost is the number of ops times the number of values that are live at once.

mod annotate;
mod assign;
mod chart;
mod check;
mod layout;
mod liveness;
mod loops;
mod program;
mod read;
#[cfg(test)]
mod tests;
mod tiles;
mod webs;

use inreg_base::Id;
use inreg_dialects::{arm_sme, ub};
use inreg_ir::{Block, Body, Builder, Op, Point};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

pub use self::annotate::allocate_tiles;
pub use self::chart::{Chart, ChartLine, LiveRange, chart_tiles};
use self::liveness::Liveness;
pub(crate) use self::program::{Demand, Move, Node, Place, Plan, Program, Slot, Step, StepPlan};
pub(crate) use self::read::Client;
pub(crate) use self::tiles::{Tiles, spill_warning};
use self::webs::Webs;

/// A function's values, and where they are.
pub(crate) struct Allocation {
    pub(crate) program: Program,
    pub(crate) plan: Plan,
}

impl Allocation {
    pub(crate) fn of(body: &mut Body<'_>, function: Op, client: &dyn Client) -> Self {
        let program = read::read(body, function, client);
        Self {
            plan: plan(&program),
            program,
        }
    }

    /// Each step with its plan, from the last to the first, in which order splitting blocks costs
    /// least.
    pub(crate) fn steps(&self) -> impl Iterator<Item = (&Step, &StepPlan)> {
        let of_node = |node| {
            self.program.nodes[node]
                .steps
                .iter()
                .zip(&self.plan.nodes[node].steps)
                .rev()
        };
        self.program.nodes.keys().rev().flat_map(of_node)
    }

    /// Each list of moves along an edge that copies a defined value, with a branch that runs only
    /// on that edge.
    pub(crate) fn edge_moves(&self, body: &mut Body<'_>) -> Vec<(Op, &[Move])> {
        let mut all = Vec::new();
        for node in self.program.nodes.keys() {
            for (index, moves) in self.plan.nodes[node].links.iter().enumerate() {
                if moves.iter().any(|copy| !self.is_undefined(body, copy)) {
                    all.push((
                        own_branch(body, self.program.nodes[node].block, index),
                        &moves[..],
                    ));
                }
            }
        }
        all
    }

    /// Whether it makes no difference what a move writes.
    pub(crate) fn is_undefined(&self, body: &Body<'_>, copy: &Move) -> bool {
        let maker = body.defining_op(self.program.vars[copy.source].value);
        maker.is_some_and(|op| matches!(body.kind(op), arm_sme::GET_TILE | ub::POISON))
    }
}

fn plan(program: &Program) -> Plan {
    let loops = &program.loops;
    let liveness = Liveness::of(program, loops);
    let plan = assign::assign(
        program,
        loops,
        &liveness,
        Webs::of(program, loops, &liveness),
    );
    debug_assert_eq!(
        check::check(program, &plan),
        Ok(()),
        "the allocation is wrong"
    );
    plan
}

/// The branch of a block if it has just one edge; or else a new one, in a block of its own on the
/// edge at `index`.
fn own_branch(body: &mut Body<'_>, block: Block, index: usize) -> Op {
    let branch = body.last_op(block).expect("the block has an edge");
    if body.edges(branch).len() == 1 {
        return branch;
    }
    let edge = body.edges(branch)[index];
    let args = Values::from_slice(body.edge_args(edge));
    let middle = body.split_block(block, None);
    body.retain_edge_args(branch, index, |_| false);
    body.set_edge_target(branch, index, middle);
    Builder::before(body, branch)
        .at(Point::End(middle))
        .branch(edge.target, &args)
}

/// Drops the block arguments that `client` manages, once nothing uses them, and what the edges pass
/// to them.
pub(crate) fn drop_arguments(body: &mut Body<'_>, function: Op, client: &dyn Client) {
    let kept = |body: &Body<'_>, values: &[_]| -> Vec<bool> {
        body.types(values)
            .map(|ty| !client.manages(body, ty))
            .collect()
    };
    for (at, block) in body
        .blocks(body.regions(function)[0])
        .collect::<Vec<_>>()
        .into_iter()
        .enumerate()
    {
        let keeps = kept(body, body.args(block));
        body.retain_args(block, |index| at == 0 || keeps[index]);
        for index in 0..body.successors(block).len() {
            let keeps = kept(body, body.edge_args(body.successors(block)[index]));
            body.retain_edge_args(
                body.last_op(block).expect("the block has an edge"),
                index,
                |at| keeps[at],
            );
        }
    }
}

/// The same moves, in an order in which they can happen one at a time. Cycles go through slots from
/// `spare` on.
pub(crate) fn in_sequence(moves: &[Move], mut spare: Slot) -> Vec<Move> {
    let overlap = |a: Place, b: Place| {
        a == b
            || a.tile()
                .zip(b.tile())
                .is_some_and(|(a, b)| a.mask() & b.mask() != 0)
    };
    let mut pending = moves.to_vec();
    let mut ordered = Vec::new();
    while !pending.is_empty() {
        let reader_of = |place| {
            pending
                .iter()
                .position(|other| other.from.is_some_and(|from| overlap(from, place)))
        };
        if let Some(ready) = pending.iter().position(|copy| reader_of(copy.to).is_none()) {
            ordered.push(pending.remove(ready));
        } else {
            let blocker = reader_of(pending[0].to).expect("no move is ready");
            ordered.push(Move {
                to: Place::Memory(spare),
                ..pending[blocker]
            });
            pending[blocker] = Move {
                source: pending[blocker].owner,
                from: Some(Place::Memory(spare)),
                ..pending[blocker]
            };
            spare = Slot::new(spare.index() + 1);
        }
    }
    ordered
}
