//! `--loop-invariant-code-motion`: ops that compute the same on every iteration move in front of
//! their loop.
//!
//! It knows the counted loops of scf and affine, and natural loops of blocks. Only an op that
//! cannot fail moves, as the loop may not run. Needs dominators; keeps the control-flow graph. The
//! cost is ops times the depth of loops.

use inreg_base::IdMap;
use inreg_dialects::{affine, arith, index, llvm, math, memref, scf, vector};
use inreg_ir::{Block, Body, Dominance, Op, Point, Traits, Value};

/// The pass, with scratch memory that is worth keeping from one function to the next.
#[derive(Default)]
pub struct Hoister {
    dominance: Dominance,
    /// The header of the last loop that was found to hold each block.
    loop_of: IdMap<Block, Block>,
}

impl Hoister {
    /// Works inside `function`, and returns how many times an op left a loop.
    pub fn run(&mut self, body: &mut Body<'_>, function: Op) -> usize {
        let is_loop = |&op: &Op| matches!(body.kind(op), scf::FOR | scf::PARALLEL | affine::FOR);
        let loops: Vec<Op> = body.walk(function).filter(is_loop).collect();
        let mut moved = 0;
        for &op in loops.iter().rev() {
            let block = body.entry_of(op, 0).expect("a loop has a body");
            moved += hoist(body, &[block], Point::Before(op), |inner| inner == block);
        }
        let has_branches = body
            .entry_of(function, 0)
            .is_some_and(|entry| body.next_block(entry).is_some());
        moved
            + if has_branches {
                self.natural_loops(body, function)
            } else {
                0
            }
    }

    fn natural_loops(&mut self, body: &mut Body<'_>, function: Op) -> usize {
        let Self { dominance, loop_of } = self;
        let region = body.regions(function)[0];
        dominance.compute(body, &[region]);
        *loop_of = IdMap::default();
        let mut moved = 0;
        // Inner loops come later in the order of dominance.
        for &header in dominance.preorder().iter().rev() {
            let sources = |body: &Body<'_>, block| {
                let blocks = dominance
                    .predecessors(block)
                    .iter()
                    .filter_map(|edge| body.block_of(edge.op));
                blocks
                    .filter(|&block| dominance.is_reachable(block))
                    .collect::<Vec<_>>()
            };
            if body.region_of(header) != Some(region) || !dominance.is_reachable(header) {
                continue;
            }
            let (mut pending, entries): (Vec<_>, Vec<_>) = sources(body, header)
                .into_iter()
                .partition(|&block| dominance.dominates(header, block));
            let (false, &[entry]) = (pending.is_empty(), &entries[..]) else {
                continue;
            };
            let Some(branch) = body.last_op(entry).filter(|&op| body.has(op, Traits::PURE)) else {
                continue;
            };
            let mut blocks = vec![header];
            loop_of.insert(header, header);
            while let Some(block) = pending.pop() {
                if loop_of.get(block) != Some(header) {
                    loop_of.insert(block, header);
                    blocks.push(block);
                    pending.extend(sources(body, block));
                }
            }
            // What is in a side branch may never run, and would cost the loop a register.
            let latches: Vec<Block> = sources(body, header)
                .into_iter()
                .filter(|&block| block != entry)
                .collect();
            blocks.retain(|&block| {
                latches
                    .iter()
                    .all(|&latch| dominance.dominates(block, latch))
            });
            blocks.sort_by_key(|&block| dominance.start(block));
            moved += hoist(body, &blocks, Point::Before(branch), |block| {
                loop_of.get(block) == Some(header)
            });
        }
        moved
    }
}

/// Moves to `point` each op of `blocks` that uses nothing from inside the loop.
fn hoist(
    body: &mut Body<'_>,
    blocks: &[Block],
    point: Point,
    is_inside: impl Fn(Block) -> bool,
) -> usize {
    let mut moved = 0;
    for op in blocks
        .iter()
        .flat_map(|&block| body.ops(block))
        .collect::<Vec<_>>()
    {
        let varies = |&value: &Value| body.defining_block(value).is_some_and(&is_inside);
        if !body.operands(op).iter().any(varies) && cannot_fail(body, op) {
            body.remove(op);
            body.insert(point, op);
            moved += 1;
        }
    }
    moved
}

/// Whether an op only computes its results, for any operands.
fn cannot_fail(body: &Body<'_>, op: Op) -> bool {
    if !body.has(op, Traits::PURE)
        || body.has(op, Traits::TERMINATOR)
        || !body.regions(op).is_empty()
    {
        return false;
    }
    let constant = |at: usize| body.int_constant_of(body.operands(op)[at]);
    // A tile that outlives an iteration takes a part of ZA, or has to be copied.
    let is_tile = |ty| {
        vector::Vector::of(body.cx(), ty).is_some_and(|vector| vector.scalable.count_ones() > 1)
    };
    match body.kind(op) {
        _ if body.types(body.results(op)).any(is_tile) => false,
        arith::DIVSI
        | arith::DIVUI
        | arith::REMSI
        | arith::REMUI
        | arith::CEILDIVSI
        | arith::CEILDIVUI
        | arith::FLOORDIVSI
        | index::DIVS
        | index::DIVU
        | index::REMS
        | index::REMU
        | index::CEILDIVS
        | index::CEILDIVU
        | index::FLOORDIVS
        | llvm::SDIV
        | llvm::UDIV
        | llvm::SREM
        | llvm::UREM => constant(1).is_some_and(|divisor| divisor > 0),
        memref::DIM => {
            constant(1).is_some()
                && body
                    .cx()
                    .ty(body.ty(body.operands(op)[0]))
                    .shape()
                    .is_some()
        }
        math::IPOWI | llvm::INTR_THREADLOCAL_ADDRESS => false,
        _ => match body.decl(op).map(|decl| decl.dialect()) {
            Some("llvm") => {
                !body.op_name(op).contains(".vp.") && !body.op_name(op).contains(".constrained.")
            }
            dialect => matches!(
                dialect,
                Some("arith" | "index" | "math" | "vector" | "ub" | "arm_sve")
            ),
        },
    }
}
