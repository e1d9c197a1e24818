//! Dominance, across nested regions, as intervals of one numbering.
//!
//! Each region gets a dominator tree by Semi-NCA (Georgiadis, "Linear-Time Algorithms for
//! Dominators and Related Problems", 2005). A preorder walk of the trees, which descends into an
//! op's regions where the op stands, then numbers every op. All that a block dominates lies between
//! its `start` and `end`, so a query is two comparisons. An unreachable block is the root of a tree
//! of its own.
//!
//! Nothing recurses, and the tables are reused from one function to the next.

use inreg_base::IdVec;

use crate::{Block, Body, Op, Region};

/// A place in the dominance order.
pub type Position = u32;

/// A control-flow edge, seen from its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predecessor {
    /// The terminator that the edge leaves.
    pub op: Op,
    /// The edge's index among that op's edges.
    pub edge: u32,
}

#[derive(Clone, Copy, Default)]
struct BlockInfo {
    start: Position,
    end: Position,
    level: u32,
    /// The block's number in the depth-first search of its region, from 1; 0 if it is unreachable.
    number: u32,
    first_predecessor: u32,
    predecessor_count: u32,
    /// Its part of `Dominance::targets`.
    first_target: u32,
    target_count: u32,
    first_child: Option<Block>,
    next_sibling: Option<Block>,
}

/// A block in Semi-NCA's search. The other fields are search numbers.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    ancestor: u32,
    semi: u32,
    label: u32,
    idom: u32,
}

enum Step {
    Region(Region, u32),
    /// A block and its later siblings.
    Block(Block, u32),
    /// An op of a block and those after it, and then the block's children.
    Ops(Block, Option<Op>),
    EndOfOp(Op),
    EndOfBlock(Block),
}

/// The dominance order of some regions and of all that they hold.
///
/// Answers are about the IR as it was when [`compute`](Self::compute) ran, and only about that part
/// of it.
#[derive(Default)]
pub struct Dominance {
    /// Each op's position, and the one after its regions.
    ops: IdVec<Op, (Position, Position)>,
    blocks: IdVec<Block, BlockInfo>,
    predecessors: Vec<Predecessor>,
    /// The block of each of those.
    sources: Vec<Block>,
    /// Where the edges of each block lead.
    targets: Vec<Block>,
    order: Vec<Block>,
    limit: Position,
    steps: Vec<Step>,
    /// The blocks of the region at hand, with their last ops.
    members: Vec<(Block, Option<Op>)>,
    vertices: Vec<Vertex>,
    search: Vec<(Block, u32)>,
    path: Vec<u32>,
}

impl Dominance {
    /// Numbers `regions`. Only a block's last op may have edges, and they must stay in its region.
    pub fn compute(&mut self, body: &Body<'_>, regions: &[Region]) {
        self.ops.grow(body.op_count(), (0, 0));
        self.blocks.grow(body.block_count(), BlockInfo::default());
        self.predecessors.clear();
        self.targets.clear();
        self.order.clear();
        self.limit = 0;
        self.steps
            .extend(regions.iter().rev().map(|&region| Step::Region(region, 0)));
        let mut next = None;
        while let Some(step) = next.or_else(|| self.steps.pop()) {
            next = self.take_step(body, step);
        }
        self.tick();
    }

    #[inline(always)]
    fn tick(&mut self) -> Position {
        self.limit += 1;
        self.limit
    }

    /// Returns the next step, unless that is the last of `steps`.
    #[inline(always)]
    fn take_step(&mut self, body: &Body<'_>, step: Step) -> Option<Step> {
        match step {
            Step::Region(region, level) => {
                let entry = body.entry(region)?;
                self.build_tree(body, region, entry);
                Some(Step::Block(entry, level))
            }
            Step::Block(block, level) => {
                let start = self.tick();
                let info = &mut self.blocks[block];
                (info.start, info.level) = (start, level);
                self.order.push(block);
                self.steps.push(Step::EndOfBlock(block));
                self.number_ops(body, block, body.first_op(block))
            }
            Step::Ops(block, first) => self.number_ops(body, block, first),
            Step::EndOfOp(op) => {
                self.ops[op].1 = self.tick();
                None
            }
            Step::EndOfBlock(block) => {
                let end = self.tick();
                let info = &mut self.blocks[block];
                info.end = end;
                Some(Step::Block(info.next_sibling?, info.level))
            }
        }
    }

    /// Numbers ops up to the first that has regions.
    #[inline(always)]
    fn number_ops(&mut self, body: &Body<'_>, block: Block, first: Option<Op>) -> Option<Step> {
        let BlockInfo {
            level, first_child, ..
        } = self.blocks[block];
        for op in std::iter::successors(first, |&op| body.next_op(op)) {
            let position = self.tick();
            self.ops[op] = (position, position);
            if !body.regions(op).is_empty() {
                self.steps.push(Step::Ops(block, body.next_op(op)));
                self.steps.push(Step::EndOfOp(op));
                let regions = body.regions(op).iter().rev();
                self.steps
                    .extend(regions.map(|&region| Step::Region(region, level + 1)));
                return None;
            }
        }
        Some(Step::Block(first_child?, level + 1))
    }

    /// The op's position. It is before those of the ops in its regions.
    #[inline]
    pub fn position(&self, op: Op) -> Position {
        self.ops[op].0
    }

    /// The last position that belongs to the op or its regions. Its results exist after it.
    #[inline]
    pub fn end_of_op(&self, op: Op) -> Position {
        self.ops[op].1
    }

    /// Whether the op is old enough to have a position, or has been given one.
    #[inline]
    pub fn has_numbered(&self, op: Op) -> bool {
        self.ops.get(op).is_some()
    }

    /// Gives an op that was inserted since the numbering the position of a neighbour.
    pub fn place(&mut self, op: Op, position: Position) {
        self.ops.grow(inreg_base::Id::index(op) + 1, (0, 0));
        self.ops[op] = (position, position);
    }

    /// The position before the block's first op.
    #[inline]
    pub fn start(&self, block: Block) -> Position {
        self.blocks[block].start
    }

    /// The position after all that the block dominates.
    #[inline]
    pub fn end(&self, block: Block) -> Position {
        self.blocks[block].end
    }

    /// The block's depth in the dominator tree, counted through the enclosing regions.
    #[inline]
    pub fn level(&self, block: Block) -> u32 {
        self.blocks[block].level
    }

    /// Whether a path leads to the block from the entry of its region.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.blocks[block].number != 0
    }

    /// Whether `block` is `other`, or is on every path to it. An unreachable block is dominated by
    /// no other block of its region.
    #[inline]
    pub fn dominates(&self, block: Block, other: Block) -> bool {
        (self.start(block)..self.end(block)).contains(&self.start(other))
    }

    /// The edges into the block, in the order of the text, from reachable blocks or not.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Predecessor] {
        let info = &self.blocks[block];
        &self.predecessors[info.first_predecessor as usize..][..info.predecessor_count as usize]
    }

    /// The blocks that those edges leave.
    #[inline]
    pub fn sources(&self, block: Block) -> &[Block] {
        let info = &self.blocks[block];
        &self.sources[info.first_predecessor as usize..][..info.predecessor_count as usize]
    }

    /// The blocks that the edges out of the block lead to.
    #[doc(hidden)]
    #[inline]
    pub fn targets(&self, block: Block) -> &[Block] {
        let info = &self.blocks[block];
        &self.targets[info.first_target as usize..][..info.target_count as usize]
    }

    /// The position after all others.
    pub fn limit(&self) -> Position {
        self.limit
    }

    /// Whether the block is among those that were numbered.
    pub fn covers(&self, block: Block) -> bool {
        self.order
            .binary_search_by_key(&self.start(block), |&other| self.start(other))
            .is_ok_and(|at| self.order[at] == block)
    }

    /// Every block, by increasing position.
    pub fn preorder(&self) -> &[Block] {
        &self.order
    }

    /// Links each block of the region to its children in the tree, and the entry to the unreachable
    /// blocks.
    fn build_tree(&mut self, body: &Body<'_>, region: Region, entry: Block) {
        if body.next_block(entry).is_none() {
            self.blocks[entry] = BlockInfo {
                number: 1,
                ..BlockInfo::default()
            };
            return;
        }
        self.list_edges(body, region);
        self.search_depth_first(entry);
        self.find_immediate_dominators();
        if self.vertices.len() <= self.members.len() {
            let mut last_root = entry;
            for &(block, _) in &self.members {
                if !self.is_reachable(block) {
                    self.blocks[std::mem::replace(&mut last_root, block)].next_sibling =
                        Some(block);
                }
            }
        }
        for vertex in self.vertices[2..].iter().rev() {
            let parent = self.vertices[vertex.idom as usize].block;
            self.blocks[vertex.block].next_sibling =
                self.blocks[parent].first_child.replace(vertex.block);
        }
    }

    /// Copies the region's edges into dense lists, by source and by target.
    fn list_edges(&mut self, body: &Body<'_>, region: Region) {
        let first_of_region = self.targets.len();
        self.members.clear();
        for block in body.blocks(region) {
            let edges = body.successors(block);
            self.blocks[block] = BlockInfo {
                first_target: self.targets.len() as u32,
                target_count: edges.len() as u32,
                ..BlockInfo::default()
            };
            edges.iter().for_each(|edge| self.targets.push(edge.target));
            self.members.push((block, body.last_op(block)));
        }
        for &target in &self.targets[first_of_region..] {
            self.blocks[target].predecessor_count += 1;
        }
        let mut total = self.predecessors.len() as u32;
        for &(block, _) in &self.members {
            let info = &mut self.blocks[block];
            info.first_predecessor = total;
            total += std::mem::take(&mut info.predecessor_count);
        }
        let filler = Predecessor {
            op: Op::at(0),
            edge: 0,
        };
        self.predecessors.resize(total as usize, filler);
        self.sources.resize(total as usize, body.top());
        let mut targets = self.targets[first_of_region..].iter();
        for &(source, last) in &self.members {
            let Some(op) = last else { continue };
            for (edge, &target) in (0..self.blocks[source].target_count).zip(&mut targets) {
                let info = &mut self.blocks[target];
                let at = (info.first_predecessor + info.predecessor_count) as usize;
                (self.predecessors[at], self.sources[at]) = (Predecessor { op, edge }, source);
                info.predecessor_count += 1;
            }
        }
    }

    fn search_depth_first(&mut self, entry: Block) {
        self.vertices.clear();
        self.vertices.push(Vertex {
            block: entry,
            ancestor: 0,
            semi: 0,
            label: 0,
            idom: 0,
        });
        self.search.push((entry, 0));
        while let Some((block, parent)) = self.search.pop() {
            let info = &mut self.blocks[block];
            if info.number != 0 {
                continue;
            }
            let number = self.vertices.len() as u32;
            info.number = number;
            self.vertices.push(Vertex {
                block,
                ancestor: parent,
                semi: number,
                label: number,
                idom: parent,
            });
            for index in (info.first_target..info.first_target + info.target_count).rev() {
                self.search.push((self.targets[index as usize], number));
            }
        }
    }

    fn find_immediate_dominators(&mut self) {
        for number in (2..self.vertices.len()).rev() {
            let info = self.blocks[self.vertices[number].block];
            let mut semi = self.vertices[number].idom;
            // A block's only predecessor is its parent.
            let others = if info.predecessor_count > 1 {
                info.predecessor_count
            } else {
                0
            };
            for index in info.first_predecessor..info.first_predecessor + others {
                let source = self.sources[index as usize];
                if self.is_reachable(source) {
                    semi = semi.min(self.least_semi(self.blocks[source].number, number as u32));
                }
            }
            self.vertices[number].semi = semi;
        }
        // The immediate dominator is the nearest common ancestor of the parent and the
        // semidominator.
        for number in 2..self.vertices.len() {
            let Vertex { semi, mut idom, .. } = self.vertices[number];
            while idom > semi {
                idom = self.vertices[idom as usize].idom;
            }
            self.vertices[number].idom = idom;
        }
    }

    /// The least semidominator on the tree path up from `vertex` while it is numbered above
    /// `limit`, compressing that path.
    fn least_semi(&mut self, vertex: u32, limit: u32) -> u32 {
        let vertices = &mut self.vertices;
        let mut top = vertex;
        while vertices[top as usize].ancestor > limit {
            self.path.push(top);
            top = vertices[top as usize].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let above = vertices[top as usize];
            let own = vertices[below as usize].label;
            if vertices[above.label as usize].semi < vertices[own as usize].semi {
                vertices[below as usize].label = above.label;
            }
            vertices[below as usize].ancestor = above.ancestor;
            top = below;
        }
        vertices[vertices[vertex as usize].label as usize].semi
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::{Context, NewOp};

    /// The successors of each block, by number.
    pub(crate) type Edges = Vec<Vec<usize>>;

    /// Whether a path leads from `from` to `to` without entering `avoided`.
    pub(crate) fn reaches(edges: &Edges, from: usize, to: usize, avoided: usize) -> bool {
        let mut seen = vec![false; edges.len()];
        let mut stack = vec![from];
        while let Some(block) = stack.pop() {
            if block != avoided && !std::mem::replace(&mut seen[block], true) {
                stack.extend(&edges[block]);
            }
        }
        seen[to]
    }

    pub(crate) fn random_graphs() -> impl Iterator<Item = Edges> {
        let mut seed = 1u64;
        let mut random = move |below: usize| {
            seed = seed
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            (seed >> 33) as usize % below
        };
        (0..2000).map(move |_| {
            let size = 2 + random(14);
            (0..size)
                .map(|_| (0..random(4)).map(|_| 1 + random(size - 1)).collect())
                .collect()
        })
    }

    pub(crate) fn graph<'cx>(cx: &'cx Context, edges: &Edges) -> (Body<'cx>, Region, Vec<Block>) {
        let mut body = Body::new(cx);
        let region = body.new_region();
        let blocks: Vec<_> = edges.iter().map(|_| body.new_block()).collect();
        for (&block, targets) in blocks.iter().zip(edges) {
            body.append_block(region, block);
            let branch = body.create(cx.op_kind("test.branch"), NewOp::default());
            for &target in targets {
                body.add_edge(branch, blocks[target], &[]);
            }
            body.insert(crate::Point::End(block), branch);
        }
        (body, region, blocks)
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let cx = Context::empty();
        let mut dominance = Dominance::default();
        for edges in random_graphs() {
            let (body, region, blocks) = graph(&cx, &edges);
            dominance.compute(&body, &[region]);
            for b in 0..blocks.len() {
                let reachable = reaches(&edges, 0, b, usize::MAX);
                assert_eq!(dominance.is_reachable(blocks[b]), reachable, "{edges:?}");
                for a in 0..blocks.len() {
                    let expected = a == b || (reachable && !reaches(&edges, 0, b, a));
                    assert_eq!(
                        dominance.dominates(blocks[a], blocks[b]),
                        expected,
                        "{a} over {b} in {edges:?}"
                    );
                }
            }
        }
    }
}
