//! Loop-invariant code motion: ops that compute the same on every iteration move in front of their
//! loop.
//!
//! ```text
//! scf.for %i ... {                     %n = arith.muli %a, %b
//!   %n = arith.muli %a, %b      =>     scf.for %i ... {
//!   ... }                                ... }
//! ```
//!
//! It knows the counted loops of scf and affine, and natural loops of blocks. Only a speculatable
//! op moves, as the loop may not run. Needs dominators; keeps the control-flow graph. The cost is
//! ops times the depth of loops.

use inreg_analysis::{Restrictions, effects, is_speculatable};
use inreg_dialects::{affine, scf, vector};
use inreg_ir::{Block, Body, Dominance, Loop, Loops, Op, Point, Value};

/// The pass, with scratch memory that is worth keeping from one function to the next.
#[derive(Default)]
pub struct Licm {
    dominance: Dominance,
    loops: Loops,
}

impl Licm {
    /// Works inside `function`, and returns how many times an op left a loop.
    pub fn run(&mut self, body: &mut Body<'_>, function: Op) -> usize {
        let is_loop = |&op: &Op| matches!(body.kind(op), scf::FOR | scf::PARALLEL | affine::FOR);
        let counted: Vec<Op> = body.walk(function).filter(is_loop).collect();
        let mut moved = 0;
        for &op in counted.iter().rev() {
            let block = body.entry_of(op, 0).expect("a loop has a body");
            moved += hoist(body, &[block], op, |inner| inner == block);
        }
        let has_branches = body
            .entry_of(function, 0)
            .is_some_and(|entry| body.next_block(entry).is_some());
        if has_branches {
            self.dominance.compute(body, body.regions(function));
            self.loops.compute(&self.dominance);
            for each in self.loops.inside_out() {
                moved += self.natural_loop(body, each);
            }
        }
        moved
    }

    fn natural_loop(&self, body: &mut Body<'_>, natural: Loop) -> usize {
        let Self { dominance, loops } = self;
        let is_inside = |block| loops.contains(natural, block);
        let sources = dominance.sources(loops.header(natural)).iter().copied();
        let entries: Vec<Block> = sources
            .filter(|&block| dominance.is_reachable(block) && !is_inside(block))
            .collect();
        let [entry] = entries[..] else { return 0 };
        // A branch that does more may define values of its own, as an invoke does.
        let Some(branch) = body
            .last_op(entry)
            .filter(|&op| effects(body, op).is_empty() && body.results(op).is_empty())
        else {
            return 0;
        };
        // What is in a side branch may never run, and would cost the loop a register.
        let latches: Vec<Block> = loops.latches(dominance, natural).collect();
        let mut blocks = loops.blocks(natural).to_vec();
        blocks.retain(|&block| {
            latches
                .iter()
                .all(|&latch| dominance.dominates(block, latch))
        });
        blocks.sort_by_key(|&block| dominance.start(block));
        hoist(body, &blocks, branch, is_inside)
    }
}

/// Moves each op of `blocks` that uses nothing from inside the loop to just before `anchor`.
fn hoist(
    body: &mut Body<'_>,
    blocks: &[Block],
    anchor: Op,
    is_inside: impl Fn(Block) -> bool,
) -> usize {
    let restrictions = Restrictions::at(body, anchor);
    let ops: Vec<Op> = blocks.iter().flat_map(|&block| body.ops(block)).collect();
    let mut moved = 0;
    for op in ops {
        let varies = |&value: &Value| body.defining_block(value).is_some_and(&is_inside);
        if !body.operands(op).iter().any(varies)
            && is_speculatable(body, op, restrictions)
            && !makes_tile(body, op)
        {
            body.remove(op);
            body.insert(Point::Before(anchor), op);
            moved += 1;
        }
    }
    moved
}

/// A tile that outlives an iteration takes a part of ZA, or has to be copied.
fn makes_tile(body: &Body<'_>, op: Op) -> bool {
    let is_tile = |ty| {
        vector::Vector::of(body.cx(), ty).is_some_and(|vector| vector.scalable.count_ones() > 1)
    };
    body.types(body.results(op)).any(is_tile)
}
