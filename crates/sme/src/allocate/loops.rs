//! The loops of a program. They only steer choices, so any answer for an irreducible graph will do.

use inreg_base::IdVec;

use super::program::{Node, Program};

pub(crate) struct Loops {
    /// The nodes of the loop that each node heads, nested loops included; none if it heads no loop.
    pub(crate) members: IdVec<Node, Vec<Node>>,
    /// How many loops each node is in.
    pub(crate) depth: IdVec<Node, u32>,
}

impl Loops {
    pub(crate) fn of(program: &Program) -> Self {
        let mut loops = Loops {
            members: IdVec::default(),
            depth: IdVec::default(),
        };
        let mut last_header: IdVec<Node, Option<Node>> = IdVec::default();
        loops.depth.grow(program.nodes.len(), 0);
        last_header.grow(program.nodes.len(), None);
        for header in program.nodes.keys() {
            let sources = |node: Node| {
                program.nodes[node]
                    .predecessors
                    .iter()
                    .map(|&(source, _)| source)
            };
            let mut pending: Vec<Node> = sources(header).filter(|&latch| latch >= header).collect();
            let mut members = Vec::new();
            while let Some(node) = pending.pop() {
                if last_header[node].replace(header) != Some(header) {
                    members.push(node);
                    loops.depth[node] += 1;
                    pending
                        .extend(sources(node).filter(|&source| node != header && source >= header));
                }
            }
            loops.members.push(members);
        }
        loops
    }
}
