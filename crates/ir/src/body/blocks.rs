//! What blocks and regions hold.

use super::{Block, Body, Edge, Op, Region, Value};
use crate::Traits;

impl Body<'_> {
    /// The block's arguments.
    #[inline]
    pub fn args(&self, block: Block) -> &[Value] {
        self.defs.get(self.blocks[block].args)
    }

    /// The block's ops, in order.
    #[inline]
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> + Clone {
        std::iter::successors(self.first_op(block), |&op| self.next_op(op))
    }

    /// The block's first op.
    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first
    }

    /// The block's last op, which is its terminator if it needs one.
    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last
    }

    /// The control-flow edges out of the block.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Edge] {
        self.last_op(block).map_or(&[], |op| self.edges(op))
    }

    /// The next block in the same region.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next
    }

    /// The region that holds the block.
    #[inline]
    pub fn region_of(&self, block: Block) -> Option<Region> {
        self.blocks[block].region
    }

    /// The op whose region holds the block.
    #[inline]
    pub fn block_owner(&self, block: Block) -> Option<Op> {
        self.owner(self.region_of(block)?)
    }

    /// The region's blocks, in order.
    #[inline]
    pub fn blocks(&self, region: Region) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(self.entry(region), |&block| self.next_block(block))
    }

    /// The region's first block.
    #[inline]
    pub fn entry(&self, region: Region) -> Option<Block> {
        self.regions[region].first
    }

    /// The first block of the op's region at `index`.
    pub fn entry_of(&self, op: Op, index: usize) -> Option<Block> {
        self.entry(*self.regions(op).get(index)?)
    }

    /// The op that the region belongs to.
    #[inline]
    pub fn owner(&self, region: Region) -> Option<Op> {
        self.regions[region].owner
    }

    /// Whether the region's ops may be unordered: it is declared so, or is the one block of an
    /// unknown op.
    #[doc(hidden)]
    pub fn may_be_graph(&self, region: Region) -> bool {
        let decl = self.owner(region).and_then(|owner| self.decl(owner));
        self.regions[region].first == self.regions[region].last
            && decl.is_none_or(|decl| decl.traits.contains(Traits::GRAPH))
    }
}
