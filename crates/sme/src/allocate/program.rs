//! What the allocator sees of a function, and what it answers.

use inreg_base::{Id, IdVec, define_id};
use inreg_ir::{Block, Op, Type, Value};
use smallvec::SmallVec;

use super::loops::Loops;
use crate::za::{Tile, Width};

define_id! {
    /// A value that needs a place.
    #[derive(PartialOrd, Ord)]
    pub(crate) struct Var
}
define_id! {
    /// A block. Nodes are numbered in reverse postorder.
    #[derive(PartialOrd, Ord)]
    pub(crate) struct Node
}
define_id! {
    /// A buffer on the stack.
    #[derive(PartialOrd, Ord)]
    pub(crate) struct Slot
}

pub(crate) type Vars = SmallVec<[Var; 2]>;

/// A function in SSA form, with only the ops that touch variables.
#[derive(Default)]
pub(crate) struct Program {
    pub(crate) vars: IdVec<Var, VarData>,
    pub(crate) nodes: IdVec<Node, NodeData>,
    pub(crate) loops: Loops,
}

pub(crate) struct VarData {
    pub(crate) value: Value,
    pub(crate) ty: Type,
    /// `None` if ZA cannot hold it.
    pub(crate) width: Option<Width>,
    /// It is zero or undefined. No step defines it, and it is made anew wherever it is needed.
    pub(crate) is_constant: bool,
}

pub(crate) struct NodeData {
    pub(crate) block: Block,
    pub(crate) params: Vars,
    pub(crate) steps: Vec<Step>,
    /// One for each edge of the block, in order.
    pub(crate) links: Vec<Link>,
    /// The links that lead here, each as its source and its position there.
    pub(crate) predecessors: Vec<(Node, usize)>,
}

pub(crate) struct Link {
    pub(crate) target: Node,
    pub(crate) args: Vars,
}

pub(crate) struct Step {
    pub(crate) op: Op,
    pub(crate) reads: Vars,
    pub(crate) writes: Vars,
    pub(crate) demand: Demand,
}

/// What an op asks of the places of its variables.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demand {
    /// Its first result overwrites its last operand.
    pub(crate) in_place: bool,
    /// It cannot work on memory. Such an op has one variable, or one pair that shares a place.
    pub(crate) needs_za: bool,
    /// Nothing in ZA survives it.
    pub(crate) clobbers_za: bool,
}

impl Step {
    /// The operand that it overwrites, and the result that takes its place.
    pub(crate) fn tie(&self) -> Option<(Var, Var)> {
        self.demand
            .in_place
            .then(|| (self.reads[self.reads.len() - 1], self.writes[0]))
    }
}

impl Program {
    pub(crate) const ENTRY: Node = Node::at(0);

    /// The variable's share of ZA, in sixteenths.
    pub(crate) fn size(&self, var: Var) -> u32 {
        self.vars[var].width.map_or(0, Width::rows)
    }

    /// The variable that gives `var` its value along a link: an argument if `var` is a parameter,
    /// or else itself.
    pub(crate) fn source(&self, link: &Link, var: Var) -> Var {
        self.nodes[link.target]
            .params
            .iter()
            .position(|&param| param == var)
            .map_or(var, |at| link.args[at])
    }
}

/// Where a variable is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Za(Tile),
    Memory(Slot),
}

impl Place {
    /// Its `tile_id`. Those of slots start after the last tile's.
    pub(crate) fn id(self) -> i64 {
        match self {
            Place::Za(tile) => tile.number.into(),
            Place::Memory(slot) => i64::from(Width::QUAD.0) + slot.index() as i64,
        }
    }

    pub(crate) fn tile(self) -> Option<Tile> {
        if let Place::Za(tile) = self {
            Some(tile)
        } else {
            None
        }
    }
}

/// A copy of a whole variable. The moves of a list happen at once: all read before any writes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub(crate) source: Var,
    /// `None` for a constant.
    pub(crate) from: Option<Place>,
    /// Who has the copy: `source` itself, the parameter that it is passed to, or the result that
    /// will overwrite it.
    pub(crate) owner: Var,
    pub(crate) to: Place,
}

/// An allocation. It has the shape of its program.
#[derive(Clone, Default)]
pub(crate) struct Plan {
    pub(crate) nodes: IdVec<Node, NodePlan>,
    /// The type of what each slot holds.
    pub(crate) slots: IdVec<Slot, Type>,
}

#[derive(Clone, Default)]
pub(crate) struct NodePlan {
    /// The variables that are live on arrival, in order, with their places.
    pub(crate) arrival: Vec<(Var, Place)>,
    pub(crate) steps: Vec<StepPlan>,
    /// The moves along each link.
    pub(crate) links: Vec<Vec<Move>>,
}

#[derive(Clone, Default)]
pub(crate) struct StepPlan {
    /// What happens just before the op.
    pub(crate) moves: Vec<Move>,
    pub(crate) reads: SmallVec<[Place; 2]>,
    pub(crate) writes: SmallVec<[Place; 2]>,
}
