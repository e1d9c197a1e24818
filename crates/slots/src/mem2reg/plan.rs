//! Decides, without changing anything, which definition each load of a slot sees.
//!
//! A definition is a store or a merge.

use std::ops::Range;

use inreg_base::IdMap;
use inreg_ir::{Block, Body, Dominance, Op, Position, Type, Value};

use super::Obstacle;
use super::merges::{Inlet, Site, inlets};
use super::timeline::{Definition, Timeline};
use super::uses::{Agreed, Uses};
use crate::frontier::Frontiers;
use crate::{Access, Cause, Interfaces};

/// A place where definitions meet. It becomes a merge only if a load sees it.
pub(super) struct Meeting {
    pub(super) site: Site,
    /// Its index in `Plan::needed`.
    pub(super) rank: Option<usize>,
    /// Its part of `Plan::inputs`.
    pub(super) inputs: Range<usize>,
}

#[derive(Default)]
pub(super) struct Plan {
    /// For each access that loads, the value in the slot before it.
    pub(super) seen: Vec<Definition>,
    pub(super) meetings: Vec<Meeting>,
    /// The meetings that become merges.
    pub(super) needed: Vec<usize>,
    pub(super) inputs: Vec<Definition>,
    /// The ops between the slot and its accesses, and whether each holds a store.
    enclosing: IdMap<Op, bool>,
    defining_blocks: Vec<Block>,
    frontier: Vec<Block>,
    /// The outputs of the meetings, by where they start to reach.
    outputs: Vec<(Range<Position>, Definition)>,
    timeline: Timeline,
    /// The blocks whose predecessors have agreed to forward a type. It is kept for all the slots of
    /// a function.
    pub(super) forwarding: IdMap<Block, Type>,
}

pub(super) fn block_of(body: &Body<'_>, op: Op) -> Block {
    body.block_of(op).expect("the op is in a block")
}

#[inline]
pub(super) fn is_defined_after(
    body: &Body<'_>,
    dominance: &Dominance,
    value: Value,
    position: Position,
) -> bool {
    let is_later = |op: Op| {
        dominance.has_numbered(op)
            && dominance.end_of_op(op) > position
            && body
                .block_of(op)
                .is_some_and(|block| dominance.covers(block))
    };
    body.defining_op(value).is_some_and(is_later)
}

impl Plan {
    pub(super) fn make(
        &mut self,
        body: &Body<'_>,
        interfaces: &Interfaces,
        dominance: &Dominance,
        frontiers: &mut Frontiers,
        (allocation, element_type): (Op, Type),
        uses: &Uses,
    ) -> Result<(), Obstacle> {
        self.meetings.clear();
        self.enclosing.clear();
        self.defining_blocks.clear();
        let scope = block_of(body, allocation);
        for access in &uses.accesses {
            let block = access.block;
            if access.how.stores {
                self.defining_blocks.push(block);
            }
            if block != scope && body.region_of(block) != body.region_of(scope) {
                self.enter_regions(body, interfaces, scope, access)?;
            }
        }
        self.defining_blocks.dedup();
        self.needed.clear();
        if self.meetings.is_empty() && self.see_last_stores(dominance, uses) {
            return Ok(());
        }
        frontiers.iterated(
            body,
            dominance,
            scope,
            &self.defining_blocks,
            &mut self.frontier,
        );
        self.meetings
            .extend(self.frontier.iter().map(|&block| Meeting {
                site: Site::Block(block),
                rank: None,
                inputs: 0..0,
            }));
        self.sweep(body, interfaces, dominance, uses);
        self.connect(body, interfaces, dominance, element_type, uses)
    }

    /// Checks the ops between an access and the slot. One that holds a store is a definition
    /// itself, by its channels.
    fn enter_regions(
        &mut self,
        body: &Body<'_>,
        interfaces: &Interfaces,
        scope: Block,
        access: &Agreed<Access>,
    ) -> Result<(), Obstacle> {
        let stores = access.how.stores;
        for op in body
            .ancestors(access.op)
            .take_while(|&op| Some(op) != body.block_owner(scope))
        {
            if self
                .enclosing
                .get(op)
                .is_some_and(|has_store| has_store || !stores)
            {
                break;
            }
            self.enclosing.insert(op, stores);
            let Some(flow) = interfaces.region_flow(body, op) else {
                return Obstacle::at(op, Cause::OpaqueRegion);
            };
            if !stores {
                continue;
            }
            let channels = flow.channels(body, op).len();
            if channels == 0 {
                return Obstacle::at(op, Cause::ParallelStore);
            }
            let blocks = body
                .regions(op)
                .iter()
                .flat_map(|&region| body.blocks(region));
            if let Some(unknown) = blocks
                .filter_map(|block| body.last_op(block))
                .find(|&last| body.decl(last).is_none())
            {
                return Obstacle::at(unknown, Cause::OpaqueTerminator);
            }
            self.meetings.extend((0..channels).map(|index| Meeting {
                site: Site::Channel(op, index),
                rank: None,
                inputs: 0..0,
            }));
            self.defining_blocks.push(block_of(body, op));
        }
        Ok(())
    }

    /// Lets each load see the store before it in dominance order. That is right if each follows a
    /// store in its own block, or is dominated by the only block that stores, and this says whether
    /// they do. Most slots of real programs are like that, and need no merge.
    fn see_last_stores(&mut self, dominance: &Dominance, uses: &Uses) -> bool {
        let mut last_store = Definition::Default;
        let mut last_storing = None;
        self.seen.clear();
        for (access, index) in uses.accesses.iter().zip(0..) {
            let block = access.block;
            let is_decided = match last_storing {
                None => self.defining_blocks.is_empty(),
                Some(storing) => {
                    storing == block
                        || (self.defining_blocks.len() == 1 && dominance.dominates(storing, block))
                }
            };
            if access.how.loads && !is_decided {
                return false;
            }
            self.seen.push(last_store);
            if access.how.stores {
                (last_store, last_storing) = (Definition::Store(index), Some(block));
            }
        }
        true
    }

    fn sweep(
        &mut self,
        body: &Body<'_>,
        interfaces: &Interfaces,
        dominance: &Dominance,
        uses: &Uses,
    ) {
        let mut outputs = std::mem::take(&mut self.outputs);
        for (index, meeting) in self.meetings.iter().enumerate() {
            let outlets = meeting.site.outlets(body, interfaces).enumerate();
            outputs.extend(outlets.map(|(output, outlet)| {
                (
                    outlet.reach(body, dominance),
                    Definition::Merge(index as u32, output as u32),
                )
            }));
        }
        outputs.sort_unstable_by_key(|(reach, _)| std::cmp::Reverse(reach.start));
        self.seen.clear();
        self.timeline.clear();
        for (index, access) in uses.accesses.iter().enumerate() {
            let position = access.position;
            while let Some((reach, source)) = outputs.pop_if(|(reach, _)| reach.start < position) {
                self.timeline.define(reach, source);
            }
            let seen = self.timeline.advance(position);
            self.seen.push(seen);
            if access.how.stores {
                self.timeline.define(
                    position..dominance.end(access.block),
                    Definition::Store(index as u32),
                );
            }
        }
        while let Some((reach, source)) = outputs.pop() {
            self.timeline.define(reach, source);
        }
        self.timeline.finish(dominance.limit());
        self.outputs = outputs;
    }

    fn need(&mut self, source: Definition) {
        if let Definition::Merge(index, _) = source
            && let index = index as usize
            && self.meetings[index].rank.is_none()
        {
            self.meetings[index].rank = Some(self.needed.len());
            self.needed.push(index);
        }
    }

    /// Finds the inputs of the meetings that loads see, and of those that these inputs come from.
    fn connect(
        &mut self,
        body: &Body<'_>,
        interfaces: &Interfaces,
        dominance: &Dominance,
        ty: Type,
        uses: &Uses,
    ) -> Result<(), Obstacle> {
        self.inputs.clear();
        for (index, _) in uses
            .accesses
            .iter()
            .enumerate()
            .filter(|(_, access)| access.how.loads)
        {
            self.need(self.seen[index]);
        }
        let mut done = 0;
        while let Some(&index) = self.needed.get(done) {
            let start = self.inputs.len();
            match self.meetings[index].site {
                Site::Block(block) => {
                    if self.forwarding.get(block) != Some(ty) {
                        for from in dominance.predecessors(block) {
                            let branch = interfaces.branch(body, from.op);
                            if !branch.is_some_and(|branch| {
                                branch.can_forward(body, from.op, from.edge as usize, ty)
                            }) {
                                return Obstacle::at(from.op, Cause::OpaqueTerminator);
                            }
                        }
                        self.forwarding.insert(block, ty);
                    }
                    for (from, &source) in dominance
                        .predecessors(block)
                        .iter()
                        .zip(dominance.sources(block))
                    {
                        let taken = dominance
                            .is_reachable(source)
                            .then(|| dominance.position(from.op));
                        self.inputs
                            .push(taken.map_or(Definition::Default, |position| {
                                self.timeline.value_at(position)
                            }));
                    }
                }
                Site::Channel(op, channel) => {
                    if !interfaces
                        .region_flow(body, op)
                        .is_some_and(|flow| flow.can_carry(body, op, ty))
                    {
                        return Obstacle::at(op, Cause::OpaqueTerminator);
                    }
                    for inlet in inlets(body, interfaces, op, channel) {
                        let from = if let Inlet::Exit(exit) = inlet {
                            exit
                        } else {
                            op
                        };
                        self.inputs
                            .push(self.timeline.value_at(dominance.position(from)));
                    }
                }
            }
            self.meetings[index].inputs = start..self.inputs.len();
            (start..self.inputs.len()).for_each(|input| self.need(self.inputs[input]));
            done += 1;
        }
        Ok(())
    }
}
