//! Iterated dominance frontiers: the blocks where a slot's definitions meet.
//!
//! Sreedhar and Gao (POPL 1995) observe that the frontier of a block is the targets of the edges that leave its
//! dominator subtree for a block no deeper than itself. They walk the subtree to find those, which costs slots ×
//! blocks. Here the edges are listed in dominance order, so a subtree is a range, and a tree of minima finds the
//! shallow ones in logarithmic time each. An edge that is found is taken out until the slot is done.

use inreg_base::IdMap;
use inreg_ir::{Block, Body, Dominance, Position};

/// The depth of an edge that is taken out, or of a leaf with no edge.
const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Frontiers {
    is_built: bool,
    /// The edges that are not in the dominator tree: where the source starts, and the target.
    edges: Vec<(Position, Block)>,
    /// A binary heap of minima, whose leaves are the edges' depths.
    depths: Vec<u32>,
    taken: Vec<(usize, u32)>,
    reached: IdMap<Block, ()>,
    nodes: Vec<(usize, usize, usize)>,
}

impl Frontiers {
    /// Forgets the function.
    pub(crate) fn clear(&mut self) {
        self.is_built = false;
    }

    fn build(&mut self, body: &Body<'_>, dominance: &Dominance) {
        self.edges.clear();
        self.depths.clear();
        for &source in dominance.preorder().iter().filter(|&&block| dominance.is_reachable(block)) {
            for target in body.successors(source).iter().map(|edge| edge.target) {
                if dominance.level(target) <= dominance.level(source) {
                    self.edges.push((dominance.start(source), target));
                    // Half a level deeper for a back edge, so that a loop's header can skip those into itself.
                    self.depths.push(2 * dominance.level(target) + u32::from(dominance.dominates(target, source)));
                }
            }
        }
        let leaves = self.edges.len().next_power_of_two();
        self.depths.resize(2 * leaves, ABSENT);
        self.depths.rotate_right(leaves);
        for node in (1..leaves).rev() {
            self.depths[node] = self.depths[2 * node].min(self.depths[2 * node + 1]);
        }
        self.is_built = true;
    }

    /// Fills `merges` with the iterated frontier of `definitions`, as far as it lies strictly under `scope`, which
    /// dominates them all.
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
        let (mut definitions, mut next_merge) = (definitions.iter(), 0);
        while let Some(&root) = merges.get(next_merge).inspect(|_| next_merge += 1).or_else(|| definitions.next()) {
            let already_taken = self.taken.len();
            self.take_leaving(dominance, root, 2 * dominance.level(root) + u32::from(!self.reached.contains(root)));
            for target in self.taken[already_taken..].iter().map(|&(edge, _)| self.edges[edge].1) {
                if dominance.level(target) > dominance.level(scope) && self.reached.insert(target, ()).is_none() {
                    merges.push(target);
                }
            }
        }
        while let Some((edge, depth)) = self.taken.pop() {
            self.set_depth(edge, depth);
        }
    }

    /// Takes out the edges from the subtree of `root` whose depth is at most `deepest`.
    fn take_leaving(&mut self, dominance: &Dominance, root: Block, deepest: u32) {
        let first = self.edges.partition_point(|edge| edge.0 < dominance.start(root));
        let end = first + self.edges[first..].partition_point(|edge| edge.0 < dominance.end(root));
        self.nodes.push((1, 0, self.depths.len() / 2));
        while let Some((node, start, width)) = self.nodes.pop() {
            if self.depths[node] > deepest || start.max(first) >= end.min(start + width) {
                continue;
            } else if width == 1 {
                self.taken.push((start, self.depths[node]));
                self.set_depth(start, ABSENT);
            } else {
                self.nodes.extend([(2 * node + 1, start + width / 2, width / 2), (2 * node, start, width / 2)]);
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
