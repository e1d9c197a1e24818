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
    /// An op and those after it.
    Ops(Op, u32),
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
    order: Vec<Block>,
    limit: Position,
    steps: Vec<Step>,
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
        self.order.clear();
        self.steps
            .extend(regions.iter().rev().map(|&region| Step::Region(region, 0)));
        let mut clock = 0;
        let mut tick = || {
            clock += 1;
            clock
        };
        while let Some(step) = self.steps.pop() {
            match step {
                Step::Region(region, level) => {
                    if let Some(entry) = body.entry(region) {
                        self.build_tree(body, region, entry);
                        self.steps.push(Step::Block(entry, level));
                    }
                }
                Step::Block(block, level) => {
                    let info = &mut self.blocks[block];
                    (info.start, info.level) = (tick(), level);
                    self.order.push(block);
                    self.steps
                        .extend(info.next_sibling.map(|sibling| Step::Block(sibling, level)));
                    self.steps.push(Step::EndOfBlock(block));
                    self.steps
                        .extend(info.first_child.map(|child| Step::Block(child, level + 1)));
                    self.steps
                        .extend(body.first_op(block).map(|op| Step::Ops(op, level)));
                }
                Step::Ops(first, level) => {
                    for op in std::iter::successors(Some(first), |&op| body.next_op(op)) {
                        let position = tick();
                        self.ops[op] = (position, position);
                        if !body.regions(op).is_empty() {
                            self.steps
                                .extend(body.next_op(op).map(|next| Step::Ops(next, level)));
                            self.steps.push(Step::EndOfOp(op));
                            self.steps.extend(
                                body.regions(op)
                                    .iter()
                                    .rev()
                                    .map(|&r| Step::Region(r, level + 1)),
                            );
                            break;
                        }
                    }
                }
                Step::EndOfOp(op) => self.ops[op].1 = tick(),
                Step::EndOfBlock(block) => self.blocks[block].end = tick(),
            }
        }
        self.limit = tick();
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
        for block in body.blocks(region) {
            self.blocks[block] = BlockInfo::default();
        }
        if body.next_block(entry).is_none() {
            self.blocks[entry].number = 1;
            return;
        }
        self.list_predecessors(body, region);
        self.search_depth_first(body, entry);
        self.find_immediate_dominators();
        let mut last_root = entry;
        for block in body.blocks(region) {
            if !self.is_reachable(block) {
                self.blocks[std::mem::replace(&mut last_root, block)].next_sibling = Some(block);
            }
        }
        for vertex in self.vertices[2..].iter().rev() {
            let parent = self.vertices[vertex.idom as usize].block;
            self.blocks[vertex.block].next_sibling =
                self.blocks[parent].first_child.replace(vertex.block);
        }
    }

    fn list_predecessors(&mut self, body: &Body<'_>, region: Region) {
        for edge in body.blocks(region).flat_map(|block| body.successors(block)) {
            self.blocks[edge.target].predecessor_count += 1;
        }
        let mut total = self.predecessors.len() as u32;
        for block in body.blocks(region) {
            let info = &mut self.blocks[block];
            info.first_predecessor = total;
            total += std::mem::take(&mut info.predecessor_count);
        }
        self.predecessors.resize(
            total as usize,
            Predecessor {
                op: Op::at(0),
                edge: 0,
            },
        );
        self.sources.resize(total as usize, body.top());
        for (source, op) in body
            .blocks(region)
            .filter_map(|block| Some((block, body.last_op(block)?)))
        {
            for (target, edge) in body.edges(op).iter().map(|edge| edge.target).zip(0..) {
                let info = &mut self.blocks[target];
                let at = (info.first_predecessor + info.predecessor_count) as usize;
                (self.predecessors[at], self.sources[at]) = (Predecessor { op, edge }, source);
                info.predecessor_count += 1;
            }
        }
    }

    fn search_depth_first(&mut self, body: &Body<'_>, entry: Block) {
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
            if !self.is_reachable(block) {
                let number = self.vertices.len() as u32;
                self.blocks[block].number = number;
                self.vertices.push(Vertex {
                    block,
                    ancestor: parent,
                    semi: number,
                    label: number,
                    idom: parent,
                });
                self.search.extend(
                    body.successors(block)
                        .iter()
                        .rev()
                        .map(|edge| (edge.target, number)),
                );
            }
        }
    }

    fn find_immediate_dominators(&mut self) {
        for number in (2..self.vertices.len()).rev() {
            let info = self.blocks[self.vertices[number].block];
            let mut semi = self.vertices[number].idom;
            for index in info.first_predecessor..info.first_predecessor + info.predecessor_count {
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
