//! The loops of a program, by node. They only steer choices, so it does no harm that a cycle with
//! several entries counts as none.

use std::cell::RefCell;

use inreg_base::IdVec;
use inreg_ir::{Block, Body, Dominance};
use rustc_hash::FxHashMap;

use super::program::{Node, NodeData};

#[derive(Default)]
pub(crate) struct Loops {
    /// The nodes of the loop that each node heads, nested loops included; none if it heads no loop.
    pub(crate) members: IdVec<Node, Vec<Node>>,
    /// How many loops each node is in.
    pub(crate) depth: IdVec<Node, u32>,
}

impl Loops {
    /// `nodes` are all the blocks of a region of `body`.
    pub(crate) fn of(body: &Body<'_>, nodes: &IdVec<Node, NodeData>) -> Self {
        thread_local! {
            /// The tables are as large as the body, so making them for each function would be
            /// quadratic.
            static SCRATCH: RefCell<(Dominance, inreg_ir::Loops)> = RefCell::default();
        }
        let node_of: FxHashMap<Block, Node> =
            nodes.keys().map(|node| (nodes[node].block, node)).collect();
        let region = nodes
            .values()
            .next()
            .and_then(|entry| body.region_of(entry.block));
        SCRATCH.with_borrow_mut(|(dominance, forest)| {
            dominance.compute(body, region.as_slice());
            forest.compute(dominance);
            let mut loops = Self::default();
            for &NodeData { block, .. } in nodes.values() {
                let headed = forest
                    .innermost(block)
                    .filter(|&it| forest.header(it) == block);
                let blocks = headed.map_or(&[][..], |it| forest.blocks(it));
                loops
                    .members
                    .push(blocks.iter().map(|block| node_of[block]).collect());
                loops.depth.push(forest.depth(block));
            }
            loops
        })
    }
}
