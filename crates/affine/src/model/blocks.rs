//! Scopes for a region of several blocks.
//!
//! They follow the dominator tree. A run of a block's scope lasts until control leaves the blocks
//! that it dominates, or comes back to it. Within that run its children start in reverse postorder,
//! each at most once, except that a loop's header repeats and that children which form an
//! irreducible loop repeat together.

use inreg_ir::{Block, Body, Dominance, Op, Region};
use rustc_hash::{FxHashMap, FxHashSet};

use super::build::{NewScope, Reader};
use super::scopes::ScopeKind;

/// A reachable block. Blocks are named by their index in reverse postorder.
struct Node {
    block: Block,
    parent: usize,
    children: Vec<usize>,
    predecessors: usize,
    is_header: bool,
    has_irreducible_children: bool,
    /// The least depth in the tree that the block's own terminator goes to; 0 if it leaves the
    /// region.
    own_exit: usize,
    /// The same for all the blocks that it dominates.
    exit: usize,
    /// 1 for the entry.
    depth: usize,
}

fn reverse_postorder(body: &Body<'_>, entry: Block) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::from_iter([entry]);
    let mut stack = vec![(entry, 0)];
    while let Some((block, next)) = stack.pop() {
        match body.successors(block).iter().nth_back(next) {
            Some(edge) => {
                stack.push((block, next + 1));
                stack.extend(seen.insert(edge.target).then_some((edge.target, 0)));
            }
            None => order.push(block),
        }
    }
    order.reverse();
    order
}

fn tree(body: &Body<'_>, dominance: &Dominance, entry: Block) -> Vec<Node> {
    let order = reverse_postorder(body, entry);
    let numbers: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    let node = |&block| Node {
        block,
        parent: 0,
        children: Vec::new(),
        predecessors: 0,
        is_header: false,
        has_irreducible_children: false,
        own_exit: 0,
        exit: 0,
        depth: (dominance.level(block) - dominance.level(entry)) as usize + 1,
    };
    let mut nodes: Vec<Node> = order.iter().map(node).collect();
    let mut preorder: Vec<usize> = (0..nodes.len()).collect();
    preorder.sort_by_key(|&number| dominance.start(order[number]));
    let mut path = Vec::new();
    for number in preorder {
        path.truncate(nodes[number].depth - 1);
        nodes[number].parent = path.last().copied().unwrap_or(0);
        path.push(number);
    }
    for (number, &block) in order.iter().enumerate() {
        let targets = body
            .successors(block)
            .iter()
            .map(|edge| numbers[&edge.target]);
        // An unknown terminator may leave the region as well as take one of its edges.
        let is_known = body
            .last_op(block)
            .is_some_and(|op| body.decl(op).is_some());
        let exit = targets
            .clone()
            .map(|target| nodes[target].depth)
            .min()
            .filter(|_| is_known)
            .unwrap_or(0);
        (nodes[number].own_exit, nodes[number].exit) = (exit, exit);
        for target in targets {
            let parent = nodes[target].parent;
            if dominance.dominates(order[target], block) {
                nodes[target].is_header = true;
            } else {
                nodes[target].predecessors += 1;
                nodes[parent].has_irreducible_children |= target <= number;
            }
        }
    }
    for number in (1..nodes.len()).rev() {
        let Node { parent, exit, .. } = nodes[number];
        nodes[parent].exit = nodes[parent].exit.min(exit);
        nodes[parent].children.push(number);
    }
    nodes.iter_mut().for_each(|node| node.children.reverse());
    nodes
}

impl Reader<'_, '_> {
    /// Reads a region into the current scope. Blocks that cannot be reached are left out.
    pub(super) fn region(&mut self, region: Region) {
        let Some((entry, owner)) = self.body.entry(region).zip(self.body.owner(region)) else {
            return;
        };
        match self.body.successors(entry) {
            [] => self.block(entry),
            _ => self.subtree(&tree(self.body, &self.model.dominance, entry), 0, owner),
        }
    }

    fn subtree(&mut self, nodes: &[Node], number: usize, owner: Op) {
        self.block(nodes[number].block);
        if nodes[number].has_irreducible_children {
            self.model.stops.push(owner);
            self.scoped(NewScope::inexact(ScopeKind::Cycle, owner), |reader| {
                reader.children(nodes, number, owner)
            });
        } else {
            self.children(nodes, number, owner);
        }
    }

    fn children(&mut self, nodes: &[Node], number: usize, owner: Op) {
        let parent = &nodes[number];
        let start = self.position();
        let is_ordered = !parent.has_irreducible_children;
        let mut stays_inside = is_ordered && parent.own_exit > parent.depth;
        for &child in &parent.children {
            let node = &nodes[child];
            // If no path leads out past the others, they all lead to the last.
            let is_exact =
                stays_inside && !node.is_header && Some(&child) == parent.children.last();
            stays_inside &= node.exit > parent.depth;
            let kind = if node.is_header {
                ScopeKind::Cycle
            } else {
                ScopeKind::Block
            };
            let scope = self.scoped(
                NewScope {
                    is_exact,
                    ..NewScope::inexact(kind, owner)
                },
                |reader| {
                    reader.model.stops.extend(node.is_header.then_some(owner));
                    reader.subtree(nodes, child, owner);
                },
            );
            if is_ordered && node.predecessors == 1 {
                self.model.scopes.0[scope].alternatives.start = start;
            }
        }
    }
}
