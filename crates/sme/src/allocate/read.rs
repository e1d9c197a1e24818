//! Reading a function as a [`Program`].

use inreg_base::Id;
use inreg_ir::{Block, Body, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::loops::Loops;
use super::program::{Demand, Link, Node, NodeData, Program, Step, Var, VarData, Vars};
use crate::za::Width;

/// What is to be allocated.
pub(crate) trait Client {
    /// Whether values of this type need a place.
    fn manages(&self, body: &Body<'_>, ty: Type) -> bool;

    /// The width of the tiles that can hold such a value.
    fn width(&self, body: &Body<'_>, ty: Type) -> Option<Width>;

    /// Whether the op makes a value that costs less to make again than to keep.
    fn is_constant(&self, body: &Body<'_>, op: Op) -> bool;

    fn demand(&self, body: &Body<'_>, op: Op) -> Demand;
}

/// Drops the blocks that cannot be reached. The ops in nested regions must not touch what `client`
/// manages.
pub(crate) fn read(body: &mut Body<'_>, function: Op, client: &dyn Client) -> Program {
    let blocks = reverse_postorder(
        body,
        body.entry_of(function, 0).expect("the function has a body"),
    );
    let nodes: FxHashMap<Block, Node> = blocks
        .iter()
        .enumerate()
        .map(|(at, &block)| (block, Node::new(at)))
        .collect();
    body.retain_blocks(body.regions(function)[0], |block| {
        nodes.contains_key(&block)
    });

    let mut reader = Reader {
        body,
        client,
        program: Program::default(),
        vars: FxHashMap::default(),
    };
    for block in blocks {
        let params = reader.define(body.args(block), false);
        let steps = body.ops(block).filter_map(|op| reader.step(op)).collect();
        let links = body.successors(block).iter();
        let links = links.map(|&edge| Link {
            target: nodes[&edge.target],
            args: reader.find(body.edge_args(edge)),
        });
        let node = NodeData {
            block,
            params,
            steps,
            links: links.collect(),
            predecessors: Vec::new(),
        };
        reader.program.nodes.push(node);
    }
    let mut program = reader.program;
    program.link_predecessors();
    program.loops = Loops::of(body, &program.nodes);
    program
}

impl Program {
    pub(super) fn link_predecessors(&mut self) {
        for node in self.nodes.keys() {
            for index in 0..self.nodes[node].links.len() {
                let target = self.nodes[node].links[index].target;
                self.nodes[target].predecessors.push((node, index));
            }
        }
    }
}

/// Later edges are explored first, so that the order is that of the text where it can be.
fn reverse_postorder(body: &Body<'_>, entry: Block) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::from_iter([entry]);
    let mut stack = vec![(entry, body.successors(entry).iter().rev())];
    while let Some((block, edges)) = stack.last_mut() {
        match edges.find(|edge| seen.insert(edge.target)) {
            Some(edge) => stack.push((edge.target, body.successors(edge.target).iter().rev())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

struct Reader<'a, 'cx> {
    body: &'a Body<'cx>,
    client: &'a dyn Client,
    program: Program,
    vars: FxHashMap<Value, Var>,
}

impl Reader<'_, '_> {
    fn define(&mut self, values: &[Value], is_constant: bool) -> Vars {
        let mut vars = Vars::new();
        for (&value, ty) in values.iter().zip(self.body.types(values)) {
            if self.client.manages(self.body, ty) {
                let width = self.client.width(self.body, ty);
                let var = self.program.vars.push(VarData {
                    value,
                    ty,
                    width,
                    is_constant,
                });
                self.vars.insert(value, var);
                vars.push(var);
            }
        }
        vars
    }

    fn find(&self, values: &[Value]) -> Vars {
        values
            .iter()
            .filter_map(|value| self.vars.get(value).copied())
            .collect()
    }

    fn step(&mut self, op: Op) -> Option<Step> {
        let is_constant = self.client.is_constant(self.body, op);
        let reads = self.find(self.body.operands(op));
        let writes = self.define(self.body.results(op), is_constant);
        let demand = self.client.demand(self.body, op);
        let matters = !reads.is_empty() || !writes.is_empty() || demand.clobbers_za;
        (matters && !is_constant).then_some(Step {
            op,
            reads,
            writes,
            demand,
        })
    }
}
