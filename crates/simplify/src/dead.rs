//! Dead code, by marking what is needed and sweeping the rest, so that dead cycles go too.
//!
//! An op is needed if it has an effect, if a result is, or if an op inside it is. A column of a
//! [`Join`] is needed if one of its sinks is. A write to a local memref is needed only if something
//! else needs that memref.

use inreg_base::IdMap;
use inreg_dialects::{affine, memref, vector};
use inreg_ir::{Block, Body, Op, Traits, Value};

use crate::effects::{Effect, effect};
use crate::joins::{Edges, Join, Source};
use crate::{Changes, Scope};

#[derive(Default)]
pub(crate) struct DeadCode {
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
    /// For each buffer the last op that only writes it, and for each such op the one before.
    last_write: IdMap<Value, Op>,
    earlier_write: IdMap<Op, Op>,
    /// For each op of the function, whether it is needed.
    needed_ops: IdMap<Op, bool>,
    needed_values: IdMap<Value, ()>,
    pending_ops: Vec<Op>,
    pending_values: Vec<Value>,
}

impl DeadCode {
    /// Drops the ops inside `function` that nothing needs, and with a `scope`, such columns of
    /// joins too.
    pub(crate) fn sweep(
        &mut self,
        body: &mut Body<'_>,
        function: Op,
        scope: Option<Scope>,
        changes: &mut Changes,
    ) {
        self.survey(body, function, scope);
        self.mark(body, function);
        let mut keep = Vec::new();
        for join in &self.joins {
            keep.clear();
            keep.extend(
                (0..join.width(body))
                    .map(|column| self.needed_values.contains(join.sinks(body, column)[0])),
            );
            changes.dropped += join.retain(body, &keep);
        }
        let is_needed = |op| self.needed_ops.get(op) == Some(true);
        for &op in &self.ops {
            if !is_needed(op) && body.parent(op).is_some_and(is_needed) {
                changes.drop_op(body, op);
            }
        }
    }

    fn survey(&mut self, body: &Body<'_>, function: Op, scope: Option<Scope>) {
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
        for op in body.walk(function) {
            self.needed_ops.insert(op, false);
            if let Some(scope) = scope.filter(|_| !body.regions(op).is_empty()) {
                self.add_joins(body, op, op != function, scope);
            }
            if op == function {
                self.need(op);
                continue;
            }
            self.ops.push(op);
            if !self.track_buffers(body, op) && effect(body, op) >= Effect::Informs {
                self.need(op);
            }
        }
    }

    fn add_joins(&mut self, body: &Body<'_>, op: Op, with_own: bool, scope: Scope) {
        if with_own {
            Join::of_op(body, op)
                .into_iter()
                .for_each(|join| self.add_join(body, join));
        }
        for &region in body
            .regions(op)
            .iter()
            .filter(|_| scope >= Scope::Arguments)
        {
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
            if let Source::Operands(op) = *source {
                self.passed.insert(op, width as u32);
            }
        }
        self.joins.push(join);
    }

    /// Returns whether all that the op does is to write or free a local buffer.
    fn track_buffers(&mut self, body: &Body<'_>, op: Op) -> bool {
        let buffer_at = |index: usize| self.buffers.get(body.operands(op)[index]);
        let written = match body.kind(op) {
            memref::ALLOC | memref::ALLOCA => {
                self.buffers.insert(body.result(op), body.result(op));
                None
            }
            memref::CAST
            | memref::SUBVIEW
            | memref::VIEW
            | memref::COLLAPSE_SHAPE
            | memref::EXPAND_SHAPE => {
                buffer_at(0).map(|buffer| self.buffers.insert(body.result(op), buffer));
                None
            }
            memref::DEALLOC => buffer_at(0),
            memref::STORE | memref::COPY | affine::STORE | affine::VECTOR_STORE | vector::STORE => {
                buffer_at(1)
            }
            _ => None,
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
