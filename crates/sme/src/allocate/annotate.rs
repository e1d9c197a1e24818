//! Writing an allocation into the IR, as `tile_id` attributes and `arm_sme.copy_tile` ops.
//!
//! Ids from 16 on are slots in memory. A copy is a new value, so a tile that ever moves is passed
//! on to each block where paths meet.

use inreg_base::{Diagnostic, Id, IdVec};
use inreg_dialects::arm_sme;
use inreg_ir::{Body, Builder, Op, Symbols, Type, Value};
use inreg_rewrite::functions;
use rustc_hash::{FxHashMap, FxHashSet};

use super::program::Var;
use super::{Allocation, Move, Node, Place, Slot, Tiles, in_sequence, own_branch, spill_warning};
use crate::Lowered;
use crate::types::is_tile;

/// The value that stands for each variable that has moved.
type Names = FxHashMap<Var, Value>;

/// Gives each op on a tile its `tile_id`. No region may hold such an op. A function that spills
/// gets a warning.
pub fn allocate_tiles(body: &mut Body<'_>, warnings: &mut Vec<Diagnostic>) -> Lowered {
    let symbols = Symbols::of(body)?;
    for function in functions(body) {
        if let Some((_, allocation)) = Tiles::allocate(body, function, &symbols)? {
            warnings.extend(spill_warning(body, &allocation));
            annotate(body, function, &allocation);
        }
    }
    Ok(())
}

fn annotate(body: &mut Body<'_>, function: Op, allocation: &Allocation) {
    let Allocation { program, plan } = allocation;
    let extra = extra_params(allocation);
    let mut arrivals: IdVec<Node, Names> = IdVec::default();
    for node in program.nodes.keys() {
        let mut add = |var: Var| {
            let location = body.value_location(program.vars[var].value);
            body.add_arg(program.nodes[node].block, program.vars[var].ty, location)
        };
        arrivals.push(extra[node].iter().map(|&var| (var, add(var))).collect());
    }
    for node in program.nodes.keys() {
        let data = &program.nodes[node];
        let mut names = std::mem::take(&mut arrivals[node]);
        for (step, planned) in data.steps.iter().zip(&plan.nodes[node].steps) {
            let copies = emit_moves(
                &mut Builder::before(body, step.op),
                allocation,
                &planned.moves,
                &names,
            );
            let forked = step
                .tie()
                .and_then(|(operand, result)| Some((operand, *copies.get(&result)?)));
            names.extend(
                copies
                    .into_iter()
                    .filter(|(var, _)| !step.writes.contains(var)),
            );
            let mut values = step.reads.iter().map(|&var| match forked {
                Some((operand, copy)) if operand == var => copy,
                _ => name(allocation, &names, var),
            });
            for at in 0..body.operands(step.op).len() {
                if is_tile(body.cx(), body.ty(body.operands(step.op)[at])) {
                    body.operands_mut(step.op)[at] = values.next().expect("each tile is read");
                }
            }
            if let Some(&place) = planned.writes.iter().chain(&planned.reads).next()
                && arm_sme::declares(body.kind(step.op))
            {
                set_id(body, step.op, place);
            }
        }
        for (index, (link, moves)) in data.links.iter().zip(&plan.nodes[node].links).enumerate() {
            let (branch, index) = match moves.is_empty() {
                true => (
                    body.last_op(data.block).expect("the block has an edge"),
                    index,
                ),
                false => (own_branch(body, data.block, index), 0),
            };
            let copies = emit_moves(
                &mut Builder::before(body, branch),
                allocation,
                moves,
                &names,
            );
            let passed = |var: Var| match copies.get(&var) {
                Some(&copy) => copy,
                None => name(allocation, &names, program.source(link, var)),
            };
            let edge = body.edges(branch)[index];
            let mut params = program.nodes[link.target].params.iter();
            for at in 0..body.edge_args(edge).len() {
                if is_tile(body.cx(), body.ty(body.edge_args(edge)[at])) {
                    body.edge_args_mut(edge)[at] =
                        passed(*params.next().expect("each tile has a parameter"));
                }
            }
            body.add_edge_args(
                branch,
                index,
                &extra[link.target]
                    .iter()
                    .map(|&var| passed(var))
                    .collect::<Vec<_>>(),
            );
            if program.nodes[link.target].predecessors.len() == 1 {
                let live = plan.nodes[link.target].arrival.iter().map(|&(var, _)| var);
                let inherited = live.filter(|var| !program.nodes[link.target].params.contains(var));
                arrivals[link.target] = inherited.map(|var| (var, passed(var))).collect();
            }
        }
    }
    // A constant that is still used goes only to parameters that nothing reads, so it needs no
    // tile.
    let used: FxHashSet<Value> = body
        .walk(function)
        .flat_map(|op| body.used_values(op))
        .collect();
    for var in program
        .vars
        .values()
        .filter(|var| var.is_constant && !used.contains(&var.value))
    {
        body.remove(
            body.defining_op(var.value)
                .expect("an op makes each constant"),
        );
    }
}

/// For each node where paths meet, the live variables that are not its parameters, and that move
/// somewhere.
fn extra_params(Allocation { program, plan }: &Allocation) -> IdVec<Node, Vec<Var>> {
    let lists = plan
        .nodes
        .values()
        .flat_map(|node| node.steps.iter().map(|step| &step.moves).chain(&node.links));
    let moved: FxHashSet<Var> = lists.flatten().map(|copy| copy.owner).collect();
    let mut extra = IdVec::default();
    for (data, planned) in program.nodes.values().zip(plan.nodes.values()) {
        let live = planned
            .arrival
            .iter()
            .map(|&(var, _)| var)
            .filter(|_| data.predecessors.len() > 1);
        extra.push(
            live.filter(|var| moved.contains(var) && !data.params.contains(var))
                .collect(),
        );
    }
    extra
}

fn name(allocation: &Allocation, names: &Names, var: Var) -> Value {
    names
        .get(&var)
        .copied()
        .unwrap_or(allocation.program.vars[var].value)
}

/// Returns the new value of each owner.
fn emit_moves(
    e: &mut Builder<'_, '_>,
    allocation: &Allocation,
    moves: &[Move],
    names: &Names,
) -> Names {
    let mut copies = Names::default();
    let spare = Slot::new(allocation.plan.slots.len());
    for copy in in_sequence(moves, spare) {
        let source = &allocation.program.vars[copy.source];
        let op = match copy.from {
            Some(Place::Memory(slot)) if slot >= spare => {
                arm_sme::CopyTileOp::build(e, copies[&copy.owner]).build(&[source.ty])
            }
            Some(_) => arm_sme::CopyTileOp::build(e, name(allocation, names, copy.source))
                .build(&[source.ty]),
            None => e.like(
                e.body
                    .defining_op(source.value)
                    .expect("an op makes each constant"),
                &[],
                &[source.ty],
            ),
        };
        set_id(e.body, op, copy.to);
        copies.insert(copy.owner, e.body.result(op));
    }
    copies
}

fn set_id(body: &mut Body<'_>, op: Op, place: Place) {
    body.set_attr(
        op,
        body.cx().name(arm_sme::TILE_ID),
        Some(body.cx().int_attr(Type::I32, place.id())),
    );
}
