//! Checks that each value is defined wherever it is used.

use inreg_base::Diagnostic;

use super::op_error;
use crate::{Block, Body, Def, Dominance, Op, Position, Traits, Value};

pub(super) fn check(body: &Body<'_>, dominance: &mut Dominance) -> Result<(), Diagnostic> {
    dominance.compute(body, body.region_of(body.top()).as_slice());
    // The isolated ops around the current one, by the positions that they span.
    let mut walls: Vec<(Op, Position, Position)> = Vec::new();
    for &block in dominance.preorder() {
        let start = dominance.start(block);
        while walls.last().is_some_and(|&(_, _, end)| end < start) {
            walls.pop();
        }
        if let Some(owner) = body.block_owner(block)
            && walls.last().is_none_or(|&(wall, ..)| wall != owner)
            && body.has(owner, Traits::ISOLATED)
        {
            walls.push((owner, dominance.position(owner), dominance.end_of_op(owner)));
        }
        let wall = walls.last().map_or(0, |&(_, start, _)| start);
        for op in body.ops(block) {
            let position = dominance.position(op);
            let mut is_fine = body.edges(op).is_empty();
            // Most values are from earlier in the same block.
            for &value in body.operands(op) {
                is_fine &= match body.def(value) {
                    Def::Result { op, .. } if body.block_of(op) == Some(block) => {
                        dominance.end_of_op(op) < position
                    }
                    _ => check_use(body, dominance, op, value, wall).is_ok(),
                };
            }
            if is_fine {
                continue;
            }
            for (index, value) in body.used_values(op).enumerate() {
                if let Err(problem) = check_use(body, dominance, op, value, wall) {
                    let error = op_error(body, op, &format!("operand #{index} {problem}"));
                    return Err(error.with_note(body.value_location(value).offset, "defined here"));
                }
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn check_use(
    body: &Body<'_>,
    dominance: &Dominance,
    user: Op,
    value: Value,
    wall: Position,
) -> Result<(), &'static str> {
    let (block, defined) = match body.def(value) {
        Def::Argument { block, .. } => (block, dominance.start(block)),
        Def::Result { op, .. } => match body.block_of(op) {
            Some(block) => (block, dominance.end_of_op(op)),
            None if body.has(op, Traits::PURE) && body.location(op) == crate::Location::NOWHERE => {
                return Ok(());
            }
            None => return Err("is defined by an op that was removed"),
        },
        Def::Pending | Def::Replaced(_) => return Err("is not defined"),
    };
    if dominance.start(block) < wall {
        return Err("is defined outside a region that is isolated from above");
    }
    let used = dominance.position(user);
    if (defined < used && used < dominance.end(block))
        || order_is_free(body, dominance, user, block)
    {
        return Ok(());
    }
    Err("does not dominate this use")
}

/// Whether `user` is inside the region of `defining`, at a place where the order of ops means
/// nothing.
fn order_is_free(body: &Body<'_>, dominance: &Dominance, user: Op, defining: Block) -> bool {
    let Some(region) = body.region_of(defining) else {
        return false;
    };
    let mut blocks = std::iter::once(user)
        .chain(body.ancestors(user))
        .filter_map(|op| body.block_of(op));
    let sibling = blocks.find(|&block| body.region_of(block) == Some(region));
    // The order of an unreachable block binds only the regions of its ops.
    let is_excused = |block| {
        !dominance.is_reachable(block) && (block != defining || body.block_of(user) == Some(block))
    };
    sibling.is_some_and(|block| is_excused(block) || body.may_be_graph(region))
}
