//! Dead code, by marking what is needed and sweeping the rest, so that dead cycles go too.
//!
//! An op is needed if it has an effect, if a result is, or if an op inside it is. A column of a
//! [`Join`] is needed if one of its sinks is. A write to a local memref is needed only if something
//! else needs that memref.

use std::cell::RefCell;

use inreg_base::IdMap;
use inreg_dialects::{affine, memref, vector};
use inreg_ir::{Block, Body, Op, Traits, Value};

use crate::joins::{Edges, Join, Row};
use crate::{Effects, Place, Restrictions, accesses, effects, view_source};

/// Which results and arguments a sweep may drop from ops and blocks that stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Columns {
    /// None.
    Keep,
    /// The results of ops with regions, and the values that those carry.
    OfOps,
    /// Those, and the arguments of blocks that are branched to.
    All,
}

/// Drops the ops inside `root` that have no effect at all and no region, and that nothing needs.
pub fn drop_unused(body: &mut Body<'_>, root: Op) {
    drop_unused_if(body, root, |_, _| true);
}

/// Like [`drop_unused`], for only the ops that `admits` accepts. It must not itself drop ops.
pub fn drop_unused_if(body: &mut Body<'_>, root: Op, admits: impl Fn(&Body<'_>, Op) -> bool) {
    thread_local! {
        /// The tables are as large as the body, so making them for each function would be
        /// quadratic.
        static SCRATCH: RefCell<DeadCode> = RefCell::default();
    }
    let may_go = |body: &Body<'_>, op| {
        (effects(body, op) - Effects::CONTEXTUAL).is_empty()
            && body.regions(op).is_empty()
            && admits(body, op)
    };
    SCRATCH.with_borrow_mut(|dead| dead.sweep_if(body, root, Columns::Keep, may_go));
}

/// The sweep, with scratch memory that is worth keeping from one function to the next.
#[derive(Default)]
pub struct DeadCode {
    /// The ops that may go, and after a search, those that nothing needs.
    ops: Vec<Op>,
    joins: Vec<Join>,
    /// The join and the column of each sink.
    columns: IdMap<Value, (u32, u32)>,
    /// How many of an op's last operands are a source.
    passed: IdMap<Op, u32>,
    /// The blocks whose arguments are a sink.
    joined: IdMap<Block, ()>,
    /// The local buffer that a memref is, or is a view of.
    buffers: IdMap<Value, Value>,
    has_buffers: bool,
    /// For each buffer the last op that only writes it, and for each such op the one before.
    last_write: IdMap<Value, Op>,
    earlier_write: IdMap<Op, Op>,
    /// For each op of the function, whether it is needed.
    needed_ops: IdMap<Op, bool>,
    needed_values: IdMap<Value, ()>,
    /// For a sweep among candidates, the one that makes each value.
    makers: IdMap<Value, Op>,
    pending_ops: Vec<Op>,
    pending_values: Vec<Value>,
}

impl DeadCode {
    /// Drops the ops inside `function` that nothing needs, and such `columns` too. Returns how many
    /// of both went. No replacement may be pending.
    pub fn sweep(&mut self, body: &mut Body<'_>, function: Op, columns: Columns) -> usize {
        self.sweep_if(body, function, columns, |_, _| true)
    }

    /// Like [`sweep`](Self::sweep), but every op that `may_go` refuses counts as needed.
    pub fn sweep_if(
        &mut self,
        body: &mut Body<'_>,
        function: Op,
        columns: Columns,
        may_go: impl Fn(&Body<'_>, Op) -> bool,
    ) -> usize {
        self.search(body, function, columns, may_go);
        let mut dropped = 0;
        let mut keep = Vec::new();
        for join in &self.joins {
            keep.clear();
            keep.extend(
                (0..join.width(body))
                    .map(|column| self.needed_values.contains(join.sinks(body, column)[0])),
            );
            dropped += join.retain(body, &keep);
        }
        // What is inside an op that goes stays inside it.
        for &op in &self.ops {
            if body
                .parent(op)
                .is_some_and(|parent| self.needed_ops.get(parent) == Some(true))
            {
                body.remove(op);
                dropped += 1;
            }
        }
        dropped
    }

    /// Drops those of some `candidates` inside `function` that nothing needs. They must have no
    /// regions. It is quicker than [`sweep_if`](Self::sweep_if) when they are few.
    pub fn sweep_among(&mut self, body: &mut Body<'_>, function: Op, candidates: &[Op]) {
        self.clear();
        for &op in candidates
            .iter()
            .filter(|&&op| effects(body, op).is_removable())
        {
            self.ops.push(op);
            self.needed_ops.insert(op, false);
            for &result in body.results(op) {
                self.makers.insert(result, op);
            }
        }
        if self.ops.is_empty() {
            return;
        }
        for user in body.walk(function) {
            if !self.needed_ops.contains(user) {
                for value in body.used_values(user) {
                    if let Some(maker) = self.makers.get(value) {
                        self.need(maker);
                    }
                }
            }
        }
        self.mark(body, function);
        self.ops
            .retain(|&op| self.needed_ops.get(op) == Some(false));
        for &op in &self.ops {
            body.remove(op);
        }
    }

    /// The ops that a sweep would drop now, in the order of the text. This changes nothing.
    pub fn find(&mut self, body: &Body<'_>, function: Op) -> &[Op] {
        self.search(body, function, Columns::Keep, |_, _| true);
        &self.ops
    }

    /// The ops that the last sweep dropped, with those inside them, in the order of the text.
    pub fn dropped(&self) -> &[Op] {
        &self.ops
    }

    fn search(
        &mut self,
        body: &Body<'_>,
        function: Op,
        columns: Columns,
        may_go: impl Fn(&Body<'_>, Op) -> bool,
    ) {
        self.survey(body, function, columns, may_go);
        self.mark(body, function);
        self.ops
            .retain(|&op| self.needed_ops.get(op) == Some(false));
    }

    fn survey(
        &mut self,
        body: &Body<'_>,
        function: Op,
        columns: Columns,
        may_go: impl Fn(&Body<'_>, Op) -> bool,
    ) {
        self.clear();
        let restrictions = Restrictions::within(body, function);
        for op in body.walk(function) {
            self.needed_ops.insert(op, false);
            if columns != Columns::Keep && !body.regions(op).is_empty() {
                if op != function {
                    for join in Join::of_op(body, op) {
                        self.add_join(body, join);
                    }
                }
                if columns == Columns::All {
                    self.add_block_joins(body, op);
                }
            }
            if op != function
                && may_go(body, op)
                && !restrictions.pins(body, op)
                && (self.track_buffers(body, op) || effects(body, op).is_removable())
            {
                self.ops.push(op);
            } else {
                self.need(op);
            }
        }
    }

    fn clear(&mut self) {
        self.ops.clear();
        self.joins.clear();
        self.columns.clear();
        self.passed.clear();
        self.joined.clear();
        self.buffers.clear();
        self.last_write.clear();
        self.earlier_write.clear();
        self.needed_ops.clear();
        self.needed_values.clear();
        self.makers.clear();
        self.has_buffers = false;
    }

    fn add_block_joins(&mut self, body: &Body<'_>, op: Op) {
        for &region in body.regions(op) {
            let mut edges = None;
            for block in body
                .blocks(region)
                .skip(1)
                .filter(|&block| !body.args(block).is_empty())
            {
                let edges = edges.get_or_insert_with(|| Edges::of(body, region));
                if let Some(join) = Join::of_block(body, block, edges.leading_to(block)) {
                    self.joined.insert(block, ());
                    self.add_join(body, join);
                }
            }
        }
    }

    fn add_join(&mut self, body: &Body<'_>, join: Join) {
        let width = join.width(body);
        for column in 0..width {
            for sink in join.sinks(body, column) {
                self.columns
                    .insert(sink, (self.joins.len() as u32, column as u32));
            }
        }
        for source in &join.sources {
            if let Row::Operands(op) = *source {
                self.passed.insert(op, width as u32);
            }
        }
        self.joins.push(join);
    }

    /// Returns whether all that the op does is to write or free a local buffer.
    fn track_buffers(&mut self, body: &Body<'_>, op: Op) -> bool {
        let written = match body.kind(op) {
            memref::ALLOC | memref::ALLOCA => {
                self.buffers.insert(body.result(op), body.result(op));
                self.has_buffers = true;
                None
            }
            _ if !self.has_buffers => None,
            memref::DEALLOC
            | memref::STORE
            | memref::COPY
            | affine::STORE
            | affine::VECTOR_STORE
            | vector::STORE => accesses(body, op)
                .iter()
                .find_map(|access| match access.place {
                    Place::Memref(memref) if access.effect != Effects::READS => {
                        self.buffers.get(memref)
                    }
                    _ => None,
                }),
            _ => {
                if let [view] = *body.results(op)
                    && let Some(buffer) =
                        view_source(body, view).and_then(|source| self.buffers.get(source))
                {
                    self.buffers.insert(view, buffer);
                }
                None
            }
        };
        if let Some(earlier) = written.and_then(|buffer| self.last_write.insert(buffer, op)) {
            self.earlier_write.insert(op, earlier);
        }
        written.is_some()
    }

    fn need(&mut self, op: Op) {
        // An op that is outside the function, or in no block, was not surveyed and is not swept.
        if self.needed_ops.get(op) == Some(false) {
            self.needed_ops.insert(op, true);
            self.pending_ops.push(op);
        }
    }

    fn need_value(&mut self, value: Value) {
        if self.needed_values.insert(value, ()).is_none() {
            self.pending_values.push(value);
        }
    }

    fn mark(&mut self, body: &Body<'_>, function: Op) {
        while let Some(op) = self.pending_ops.pop() {
            if op != function {
                self.mark_uses(body, op);
                body.parent(op)
                    .into_iter()
                    .for_each(|parent| self.need(parent));
            }
            for block in body
                .regions(op)
                .iter()
                .flat_map(|&region| body.blocks(region))
            {
                body.last_op(block)
                    .filter(|&last| body.has(last, Traits::TERMINATOR))
                    .inspect(|&end| self.need(end));
            }
            while let Some(value) = self.pending_values.pop() {
                self.mark_origins(body, value);
            }
        }
    }

    fn mark_uses(&mut self, body: &Body<'_>, op: Op) {
        let operands = body.operands(op);
        let own = &operands[..operands.len() - self.passed.get(op).unwrap_or(0) as usize];
        own.iter().for_each(|&value| self.need_value(value));
        for &edge in body.edges(op) {
            if !self.joined.contains(edge.target) {
                body.edge_args(edge)
                    .iter()
                    .for_each(|&value| self.need_value(value));
            }
        }
    }

    fn mark_origins(&mut self, body: &Body<'_>, value: Value) {
        body.defining_op(value).inspect(|&op| self.need(op));
        if let Some((join, column)) = self.columns.get(value) {
            let join = &self.joins[join as usize];
            let column = column as usize;
            let sources = join
                .sources
                .iter()
                .map(|source| source.values(body)[column]);
            for linked in sources.chain(join.sinks(body, column)) {
                if self.needed_values.insert(linked, ()).is_none() {
                    self.pending_values.push(linked);
                }
            }
        }
        let mut write = self.last_write.get(value);
        while let Some(op) = write {
            self.need(op);
            write = self.earlier_write.get(op);
        }
    }
}
