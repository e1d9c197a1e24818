//! The natural loops of control-flow graphs, as a forest.
//!
//! A loop is a header and the blocks that reach one of its back edges without passing it. Headers
//! are visited from the inside out, and a finished loop is then crossed in one step (Tarjan,
//! "Testing Flow Graph Reducibility", 1974), so the cost is nearly linear at any depth. A cycle
//! with several entries is no natural loop, and its blocks belong to the loop around it.

use std::ops::Range;

use inreg_base::{IdMap, IdVec, define_id};

use crate::{Block, Dominance};

define_id! {
    /// A loop of a [`Loops`].
    pub struct Loop
}

struct LoopInfo {
    header: Block,
    parent: Option<Loop>,
    /// While loops are being found, some loop around this one, or itself.
    shortcut: Loop,
    depth: u32,
    /// Its part of `Loops::blocks`, which contains those of its inner loops.
    blocks: Range<u32>,
}

/// The loops of all the regions that a [`Dominance`] has numbered. A loop has only blocks of its
/// header's region. An op that repeats its region, such as `scf.for`, says so by its role instead.
#[derive(Default)]
pub struct Loops {
    loops: IdVec<Loop, LoopInfo>,
    innermost: IdMap<Block, Loop>,
    blocks: Vec<Block>,
}

impl Loops {
    /// Forgets all loops, and finds those of the regions that `dominance` describes.
    pub fn compute(&mut self, dominance: &Dominance) {
        self.loops.clear();
        self.innermost.clear();
        let mut pending = Vec::new();
        // A header dominates the headers of its inner loops, so it is visited after them.
        for &header in dominance.preorder().iter().rev() {
            pending.extend(latches_of(dominance, header));
            if !pending.is_empty() {
                self.discover(dominance, header, &mut pending);
            }
        }
        self.list_blocks(dominance);
    }

    /// Every loop, each before the one around it.
    pub fn inside_out(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    /// The block that every path into the loop enters first.
    pub fn header(&self, of: Loop) -> Block {
        self.loops[of].header
    }

    /// The blocks of the loop that branch to its header, once for each edge.
    pub fn latches(&self, dominance: &Dominance, of: Loop) -> impl Iterator<Item = Block> {
        latches_of(dominance, self.header(of))
    }

    /// The loop around this one.
    pub fn parent(&self, of: Loop) -> Option<Loop> {
        self.loops[of].parent
    }

    /// The blocks of the loop and of its inner loops, the header first.
    pub fn blocks(&self, of: Loop) -> &[Block] {
        let Range { start, end } = self.loops[of].blocks;
        &self.blocks[start as usize..end as usize]
    }

    /// The innermost loop that holds the block.
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block)
    }

    /// How many loops hold the block.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |own| self.loops[own].depth)
    }

    /// Whether the block is in the loop or in one of its inner loops.
    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        self.innermost(block).is_some_and(|own| {
            self.loops[outer]
                .blocks
                .contains(&self.loops[own].blocks.start)
        })
    }

    /// Walks back from the latches in `pending` to `header`. Until `list_blocks` runs, the length
    /// of a loop's range counts its blocks.
    fn discover(&mut self, dominance: &Dominance, header: Block, pending: &mut Vec<Block>) {
        let new = inreg_base::Id::new(self.loops.len());
        self.loops.push(LoopInfo {
            header,
            parent: None,
            shortcut: new,
            depth: 1,
            blocks: 0..1,
        });
        self.innermost.insert(header, new);
        while let Some(block) = pending.pop() {
            let entered = match self.innermost(block).map(|own| self.outermost(own)) {
                Some(found) if found == new => continue,
                Some(inner) => {
                    self.loops[inner].parent = Some(new);
                    self.loops[inner].shortcut = new;
                    self.loops[new].blocks.end += self.loops[inner].blocks.end;
                    self.header(inner)
                }
                None => {
                    self.innermost.insert(block, new);
                    self.loops[new].blocks.end += 1;
                    block
                }
            };
            let sources = dominance.sources(entered).iter().copied();
            pending.extend(sources.filter(|&source| dominance.is_reachable(source)));
        }
    }

    /// The outermost loop found so far around `inner`. Halves the path to it.
    fn outermost(&mut self, mut inner: Loop) -> Loop {
        while self.loops[inner].shortcut != inner {
            let skip = self.loops[self.loops[inner].shortcut].shortcut;
            self.loops[inner].shortcut = skip;
            inner = skip;
        }
        inner
    }

    /// Gives each loop its range, and fills the ranges in dominance order.
    fn list_blocks(&mut self, dominance: &Dominance) {
        self.blocks.clear();
        for &block in dominance.preorder() {
            let Some(own) = self.innermost(block) else {
                continue;
            };
            if block == self.header(own) {
                // The header comes first. From here on, the range ends at what has been filled.
                let size = self.loops[own].blocks.end;
                let start = match self.parent(own) {
                    Some(parent) => {
                        self.loops[own].depth = self.loops[parent].depth + 1;
                        self.loops[parent].blocks.end += size;
                        self.loops[parent].blocks.end - size
                    }
                    None => {
                        self.blocks.resize(self.blocks.len() + size as usize, block);
                        self.blocks.len() as u32 - size
                    }
                };
                self.loops[own].blocks = start..start;
            }
            self.blocks[self.loops[own].blocks.end as usize] = block;
            self.loops[own].blocks.end += 1;
        }
    }
}

fn latches_of(dominance: &Dominance, header: Block) -> impl Iterator<Item = Block> {
    let sources = dominance.sources(header).iter().copied();
    sources.filter(move |&source| {
        dominance.is_reachable(source) && dominance.dominates(header, source)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;
    use crate::dominance::tests::{graph, random_graphs, reaches};

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let cx = Context::empty();
        let mut dominance = Dominance::default();
        let mut loops = Loops::default();
        let mut nested = 0;
        for edges in random_graphs() {
            let (body, region, blocks) = graph(&cx, &edges);
            dominance.compute(&body, &[region]);
            loops.compute(&dominance);
            let mut depths = vec![0; blocks.len()];
            for (header, &header_block) in blocks.iter().enumerate() {
                let is_latch = |&latch: &usize| {
                    edges[latch].contains(&header)
                        && dominance.is_reachable(blocks[latch])
                        && dominance.dominates(header_block, blocks[latch])
                };
                let latches: Vec<usize> = (0..blocks.len()).filter(is_latch).collect();
                let found = loops
                    .inside_out()
                    .find(|&each| loops.header(each) == header_block);
                assert_eq!(found.is_some(), !latches.is_empty(), "{edges:?}");
                let Some(found) = found else { continue };
                assert_eq!(loops.blocks(found)[0], header_block);
                for (member, &block) in blocks.iter().enumerate() {
                    let expected = member == header
                        || dominance.is_reachable(block)
                            && latches
                                .iter()
                                .any(|&latch| reaches(&edges, member, latch, header));
                    assert_eq!(loops.contains(found, block), expected, "{edges:?}");
                    assert_eq!(loops.blocks(found).contains(&block), expected, "{edges:?}");
                    depths[member] += u32::from(expected);
                }
            }
            assert!(
                blocks
                    .iter()
                    .map(|&block| loops.depth(block))
                    .eq(depths.iter().copied())
            );
            nested += usize::from(depths.iter().any(|&depth| depth > 1));
        }
        assert!(nested > 50, "only {nested} graphs had nested loops");
    }
}
