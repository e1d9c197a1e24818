//! The control-flow graph of a region: branches of the `cf` dialect that go one way, blocks that
//! nothing reaches, and blocks that only one `cf.br` reaches.

use inreg_analysis::joins::Edges;
use inreg_dialects::mixed::numbers;
use inreg_dialects::{cf, llvm};
use inreg_ir::{Block, Body, Builder, Op, Point, Region};
use rustc_hash::FxHashSet;

use super::Sweep;
use crate::fold::small_int;

impl Sweep<'_, '_> {
    /// The blocks that can be reached from `entry`, each before those that it dominates. They are
    /// left in `reached`.
    pub(super) fn reverse_postorder(&mut self, entry: Block) -> Vec<Block> {
        let mut order = Vec::new();
        let mut path = vec![(entry, self.body.successors(entry))];
        self.reached.clear();
        self.reached.insert(entry, ());
        while let Some((block, edges)) = path.last_mut() {
            // From the last edge to the first, so that the order is close to that of the text.
            let Some((edge, earlier)) = edges.split_last() else {
                order.push(*block);
                path.pop();
                continue;
            };
            *edges = earlier;
            if self.reached.insert(edge.target, ()).is_none() {
                path.push((edge.target, self.body.successors(edge.target)));
            }
        }
        order.reverse();
        order
    }

    /// `order` has the blocks that could be reached so far.
    pub(super) fn simplify_graph(&mut self, region: Region, order: &[Block]) {
        for &block in order {
            if let Some(branch) = self.body.last_op(block)
                && let Some(taken) = only_edge(self.body, branch)
            {
                let edge = self.body.edges(branch)[taken];
                let args = self.body.edge_args(edge).to_vec();
                Builder::before(self.body, branch)
                    .op(cf::BR)
                    .edge(edge.target, &args)
                    .build(&[]);
                self.body.remove(branch);
                self.changes.replaced += 1;
            }
        }
        let order = self.reverse_postorder(order[0]);
        if self.drop_unreachable(region) {
            self.merge_chains(region, &order);
        }
    }

    /// Returns whether every block that is left can be reached.
    fn drop_unreachable(&mut self, region: Region) -> bool {
        let body = &*self.body;
        let lost: Vec<Block> = body
            .blocks(region)
            .filter(|&block| !self.reached.contains(block))
            .collect();
        let is_tagged = |&block: &Block| body.ops(block).any(|op| body.kind(op) == llvm::BLOCKTAG);
        // Code elsewhere may take the address of a block with a tag.
        if lost.iter().any(is_tagged) {
            return false;
        }
        self.changes.dropped += lost.len();
        self.body
            .retain_blocks(region, |block| self.reached.contains(block));
        true
    }

    fn merge_chains(&mut self, region: Region, order: &[Block]) {
        let body = &mut *self.body;
        let mut merged = FxHashSet::default();
        let edges = Edges::of(body, region);
        for &block in order {
            while let Some(jump) = body
                .last_op(block)
                .filter(|&op| body.kind(op) == cf::BR && body.attrs(op).is_empty())
                && let edge = body.edges(jump)[0]
                && edges.leading_to(edge.target).nth(1).is_none()
            {
                for index in 0..body.edge_args(edge).len() {
                    body.replace_later(body.args(edge.target)[index], body.edge_args(edge)[index]);
                }
                body.remove(jump);
                while let Some(op) = body.first_op(edge.target) {
                    body.remove(op);
                    body.insert(Point::End(block), op);
                }
                merged.insert(edge.target);
            }
        }
        self.changes.replaced += merged.len();
        body.retain_blocks(region, |block| !merged.contains(&block));
    }
}

/// The index of an edge that can stand for all those of a conditional branch.
fn only_edge(body: &Body<'_>, branch: Op) -> Option<usize> {
    let kind = Some(body.kind(branch)).filter(|&kind| matches!(kind, cf::COND_BR | cf::SWITCH))?;
    let edges = body.edges(branch);
    if edges.iter().all(|&edge| {
        edge.target == edges[0].target && body.edge_args(edge) == body.edge_args(edges[0])
    }) {
        return Some(0);
    }
    let flag = small_int(body, body.operands(branch)[0])?;
    if kind == cf::COND_BR {
        return Some(usize::from(flag == 0));
    }
    let cases = Some(numbers(body, branch, cf::SwitchOp::CASE_VALUES))
        .filter(|cases| cases.len() + 1 == edges.len())?;
    Some(
        cases
            .iter()
            .position(|&case| case == flag)
            .map_or(0, |case| case + 1),
    )
}
