//! Iterated dominance frontiers: the blocks where a slot's definitions meet.
//!
//! Sreedhar and Gao (POPL 1995) observe that the frontier of a block is the targets of the edges
//! that leave its dominator subtree for a block no deeper than itself. They walk the subtree to
//! find those, which costs slots × blocks. Here the edges are listed in dominance order, so a
//! subtree is a range, and a tree of minima finds the shallow ones in logarithmic time each. An
//! edge that is found is taken out until the slot is done.

use inreg_base::{IdMap, IdVec};
use inreg_ir::{Block, Body, Dominance, Position};

/// The depth of an edge that is taken out, or of a leaf with no edge.
const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Frontiers {
    is_built: bool,
    /// The targets of the edges that are not in the dominator tree.
    edges: Vec<Block>,
    /// For each block, where the edges from its subtree start and end.
    subtrees: IdVec<Block, (u32, u32)>,
    /// A binary heap of minima, whose leaves are the edges' depths: twice the least level of a
    /// block that needs the edge.
    depths: Vec<u32>,
    /// While building: each dominator of the current block with where it starts, and where the last
    /// edge to each block does.
    path: Vec<(Position, Block)>,
    latest_source: IdMap<Block, Position>,
    taken: Vec<(usize, u32)>,
    reached: IdMap<Block, ()>,
    nodes: Vec<usize>,
}

impl Frontiers {
    /// Forgets the function.
    pub(crate) fn clear(&mut self) {
        self.is_built = false;
    }

    fn build(&mut self, body: &Body<'_>, dominance: &Dominance) {
        self.edges.clear();
        self.depths.clear();
        self.latest_source.clear();
        self.subtrees.grow(body.block_count(), (0, 0));
        for &source in dominance.preorder() {
            self.leave_path(dominance.level(source) as usize);
            self.path.push((dominance.start(source), source));
            self.subtrees[source].0 = self.edges.len() as u32;
            for &target in dominance.targets(source) {
                if !dominance.is_reachable(source)
                    || dominance.level(target) > dominance.level(source)
                {
                    continue;
                }
                // Half a level deeper for a back edge, so that a loop's header can skip those into
                // itself.
                let depth =
                    2 * dominance.level(target) + u32::from(dominance.dominates(target, source));
                // The blocks that also dominate the previous edge to this target will find the
                // target by that one.
                let previous = self
                    .latest_source
                    .insert(target, dominance.start(source))
                    .unwrap_or(0);
                let shared_levels =
                    self.path.partition_point(|&(start, _)| start <= previous) as u32;
                self.edges.push(target);
                self.depths.push(depth.max(2 * shared_levels));
            }
        }
        self.leave_path(0);
        let leaves = self.edges.len().next_power_of_two();
        self.depths.resize(2 * leaves, ABSENT);
        self.depths.rotate_right(leaves);
        for node in (1..leaves).rev() {
            self.depths[node] = self.depths[2 * node].min(self.depths[2 * node + 1]);
        }
        self.is_built = true;
    }

    /// Ends the subtrees of the blocks on the path from `level` down.
    fn leave_path(&mut self, level: usize) {
        for (_, block) in self.path.drain(level.min(self.path.len())..) {
            self.subtrees[block].1 = self.edges.len() as u32;
        }
    }

    /// Fills `merges` with the iterated frontier of `definitions`, as far as it lies strictly under
    /// `scope`, which dominates them all.
    pub(crate) fn iterated(
        &mut self,
        body: &Body<'_>,
        dominance: &Dominance,
        scope: Block,
        definitions: &[Block],
        merges: &mut Vec<Block>,
    ) {
        if !self.is_built {
            self.build(body, dominance);
        }
        self.reached.clear();
        merges.clear();
        let mut definitions = definitions.iter();
        let mut next_merge = 0;
        while let Some(&root) = merges
            .get(next_merge)
            .inspect(|_| next_merge += 1)
            .or_else(|| definitions.next())
        {
            let already_taken = self.taken.len();
            self.take_leaving(
                root,
                2 * dominance.level(root) + u32::from(!self.reached.contains(root)),
            );
            for target in self.taken[already_taken..]
                .iter()
                .map(|&(edge, _)| self.edges[edge])
            {
                if dominance.level(target) > dominance.level(scope)
                    && self.reached.insert(target, ()).is_none()
                {
                    merges.push(target);
                }
            }
        }
        while let Some((edge, depth)) = self.taken.pop() {
            self.set_depth(edge, depth);
        }
    }

    /// Takes out the edges from the subtree of `root` whose depth is at most `deepest`.
    fn take_leaving(&mut self, root: Block, deepest: u32) {
        let leaves = self.depths.len() / 2;
        let (first, end) = self.subtrees[root];
        let mut left = leaves + first as usize;
        let mut right = leaves + end as usize;
        while left < right {
            self.nodes.extend((left % 2 == 1).then_some(left));
            self.nodes.extend((right % 2 == 1).then_some(right - 1));
            (left, right) = (left.div_ceil(2), right / 2);
        }
        while let Some(node) = self.nodes.pop() {
            if self.depths[node] > deepest {
                continue;
            } else if node >= leaves {
                self.taken.push((node - leaves, self.depths[node]));
                self.set_depth(node - leaves, ABSENT);
            } else {
                self.nodes.extend([2 * node + 1, 2 * node]);
            }
        }
    }

    fn set_depth(&mut self, edge: usize, mut depth: u32) {
        let mut node = self.depths.len() / 2 + edge;
        while node > 0 && std::mem::replace(&mut self.depths[node], depth) != depth {
            (depth, node) = (depth.min(self.depths[node ^ 1]), node / 2);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use inreg_ir::{Context, NewOp, Point};

    use super::*;

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let cx = Context::empty();
        let mut dominance = Dominance::default();
        let mut frontiers = Frontiers::default();
        let mut seed = 7u64;
        let mut found = Vec::new();
        let mut random = |below: usize| {
            seed = seed
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            (seed >> 33) as usize % below
        };
        let mut merge_count = 0;
        for _ in 0..1500 {
            let mut body = Body::new(&cx);
            let region = body.new_region();
            let size = 2 + random(20);
            let blocks: Vec<Block> = (0..size).map(|_| body.new_block()).collect();
            for (index, &block) in blocks.iter().enumerate() {
                body.append_block(region, block);
                let branch = body.create(cx.op_kind("test.branch"), NewOp::default());
                // Mostly forward, so that the tree is deep.
                for _ in 0..1 + random(2) {
                    let target = if random(3) == 0 {
                        1 + random(size - 1)
                    } else {
                        (index + 1 + random(2)).min(size - 1)
                    };
                    body.add_edge(branch, blocks[target], &[]);
                }
                body.insert(Point::End(block), branch);
            }
            dominance.compute(&body, &[region]);
            frontiers.clear();
            let reachable: Vec<Block> = blocks
                .iter()
                .copied()
                .filter(|&block| dominance.is_reachable(block))
                .collect();
            for _ in 0..4 {
                let definitions: Vec<Block> = (0..1 + random(3))
                    .map(|_| reachable[random(reachable.len())])
                    .collect();
                let mut expected = BTreeSet::new();
                let mut unvisited = definitions.clone();
                while let Some(root) = unvisited.pop() {
                    for edge in reachable
                        .iter()
                        .filter(|&&block| dominance.dominates(root, block))
                        .flat_map(|&block| body.successors(block))
                    {
                        if (edge.target == root || !dominance.dominates(root, edge.target))
                            && expected.insert(edge.target)
                        {
                            unvisited.push(edge.target);
                        }
                    }
                }
                frontiers.iterated(&body, &dominance, blocks[0], &definitions, &mut found);
                found.sort();
                assert_eq!(found, Vec::from_iter(expected));
                merge_count += found.len();
            }
        }
        assert!(
            merge_count > 10_000,
            "only {merge_count} merges were compared"
        );
    }
}
