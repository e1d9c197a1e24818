//! Merges: the places where different values of a slot meet.
//!
//! At a block, a merge has an input for each predecessor and one output, the future argument. At a
//! channel of an op with regions, it has an input for each source and an output for each sink.

use std::ops::Range;

use inreg_base::{IdMap, IdVec, define_id};
use inreg_ir::{Block, Body, Dominance, Op, Position, Region, Value};

use super::Slot;
use crate::{Channel, Interfaces};

define_id!(pub(super) struct Merge);

/// Where a merge is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Site {
    Block(Block),
    /// An op, and the index of one of its channels.
    Channel(Op, usize),
}

/// Where an input of a merge at a channel comes from.
#[derive(Clone, Copy)]
pub(super) enum Inlet {
    /// The operand group at an index.
    Operands(usize),
    EmptyRegion(Region),
    /// A terminator that yields.
    Exit(Op),
}

/// Where an output of a merge is defined.
#[derive(Clone, Copy)]
pub(super) enum Outlet {
    Arguments(Block),
    Results(Op),
}

fn channel(body: &Body<'_>, interfaces: &Interfaces, op: Op, index: usize) -> Channel {
    interfaces
        .region_flow(body, op)
        .expect("only such an op has channels")
        .channels(body, op)[index]
}

/// The sources of a channel, in the order of its merges' inputs.
pub(super) fn inlets(
    body: &Body<'_>,
    interfaces: &Interfaces,
    op: Op,
    index: usize,
) -> impl Iterator<Item = Inlet> {
    let channel = channel(body, interfaces, op, index);
    let yields = move |&last: &Op| {
        interfaces
            .region_exit(body, last)
            .is_some_and(|exit| exit.yields(body, last))
    };
    let of_region = move |&region: &Region| {
        let exits = body
            .blocks(region)
            .filter_map(|block| body.last_op(block))
            .filter(yields)
            .map(Inlet::Exit);
        exits.chain(
            body.entry(region)
                .is_none()
                .then_some(Inlet::EmptyRegion(region)),
        )
    };
    channel
        .from_operands
        .map(Inlet::Operands)
        .into_iter()
        .chain(channel.from_regions.of(body, op).iter().flat_map(of_region))
}

impl Site {
    /// Where the site's merges define their outputs, in order.
    pub(super) fn outlets(
        self,
        body: &Body<'_>,
        interfaces: &Interfaces,
    ) -> impl Iterator<Item = Outlet> {
        let (regions, last) = match self {
            Site::Block(block) => (&[][..], Some(Outlet::Arguments(block))),
            Site::Channel(op, index) => {
                let channel = channel(body, interfaces, op, index);
                (
                    channel.to_regions.of(body, op),
                    channel.to_results.then_some(Outlet::Results(op)),
                )
            }
        };
        regions
            .iter()
            .filter_map(|&region| body.entry(region))
            .map(Outlet::Arguments)
            .chain(last)
    }

    /// A key that sorts sites in dominance order.
    pub(super) fn order(self, dominance: &Dominance) -> (Position, usize) {
        match self {
            Site::Block(block) => (dominance.start(block), 0),
            Site::Channel(op, index) => (dominance.position(op), index),
        }
    }
}

impl Outlet {
    /// The positions at which the output is the slot's value, unless a later definition hides it.
    pub(super) fn reach(self, body: &Body<'_>, dominance: &Dominance) -> Range<Position> {
        match self {
            Outlet::Arguments(block) => dominance.start(block)..dominance.end(block),
            Outlet::Results(op) => {
                dominance.end_of_op(op)..dominance.end(super::plan::block_of(body, op))
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    /// Not yet known to be needed.
    Undecided,
    /// Its outputs were replaced by its only input.
    Folded,
    Kept,
}

pub(super) struct MergeData {
    pub(super) site: Site,
    pub(super) slot: Slot,
    pub(super) fate: Fate,
    pub(super) inputs: Range<usize>,
    pub(super) outputs: Range<usize>,
}

/// The merges of all the promoted slots of a function.
#[derive(Default)]
pub(super) struct Merges {
    pub(super) list: IdVec<Merge, MergeData>,
    /// The inputs and outputs of the merges. An input may have been replaced since.
    pub(super) values: Vec<Value>,
    /// For each output, its merge and the position of its definition.
    pub(super) by_output: IdMap<Value, (Merge, Position)>,
}

impl Merges {
    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.values.clear();
        self.by_output.clear();
    }

    pub(super) fn inputs(&self, merge: Merge) -> &[Value] {
        &self.values[self.list[merge].inputs.clone()]
    }

    pub(super) fn outputs(&self, merge: Merge) -> &[Value] {
        &self.values[self.list[merge].outputs.clone()]
    }

    pub(super) fn is_kept(&self, merge: Merge) -> bool {
        self.list[merge].fate == Fate::Kept
    }

    /// An op that passes values to the merge.
    pub(super) fn carrier(&self, merge: Merge, dominance: &Dominance) -> Op {
        match self.list[merge].site {
            Site::Block(block) => dominance.predecessors(block)[0].op,
            Site::Channel(op, _) => op,
        }
    }
}
