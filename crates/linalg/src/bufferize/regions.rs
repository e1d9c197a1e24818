//! Blocks, and the tensors that go into and out of them.
//!
//! A tensor crosses such a border in one of two ways. If it is an update of an earlier one, whose
//! memory is free, it *stays* in that memory, and the op no longer passes it. Otherwise it is
//! *handed on*: it travels as a dense allocation, which the receiver owns.

use inreg_base::recurse;
use inreg_dialects::tensor::is_tensor;
use inreg_dialects::{func, scf, tensor};
use inreg_ir::decl::RoleKind;
use inreg_ir::{Block, Builder, Op, Point, Traits, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::buffers::{Access, Buffer, Bufferizer, Contents, Old, Root, Sharing};
use super::liveness::runs_once;
use super::memrefs::{self, plain_type};
use crate::Result;

/// For each result of an op, the buffer in which it stays, if it does.
type Homes = [Option<Buffer>];

fn stays(homes: &Homes, index: usize) -> bool {
    homes.get(index).is_some_and(Option::is_some)
}

impl Bufferizer<'_, '_> {
    /// Rewrites an op with regions that takes or gives tensors.
    pub(super) fn control(&mut self, op: Op) -> Result {
        let results = Values::from_slice(self.body.results(op));
        let carried = match self.body.role(op) {
            Some(&(RoleKind::Loop { carried, .. } | RoleKind::While { carried })) => Some(carried),
            Some(RoleKind::Choice { .. }) => None,
            _ if self.body.kind(op) == scf::FORALL => {
                // Its outputs are its last operands.
                self.body.decl(op).map(|decl| decl.operands.len() - 1)
            }
            _ => return Err(self.unknown(op)),
        };
        let homes = match carried {
            Some(group) => self.enter_loop(op, group),
            None => self.enter_choice(op),
        };
        self.regions(op, &homes)?;
        self.body.retain_results(op, |index| !stays(&homes, index));
        for (index, &result) in results.iter().enumerate() {
            match homes.get(index) {
                Some(&Some(home)) => self.bind_written(result, home),
                _ => self.receive(result, self.current_block()),
            }
        }
        Ok(())
    }

    /// Makes a value, if it is a tensor, an allocation that `block` owns.
    pub(super) fn receive(&mut self, value: Value, block: Block) {
        let cx = self.body.cx();
        let ty = self.body.ty(value);
        if is_tensor(cx, ty) {
            self.body.set_type(value, plain_type(cx, ty));
            let buffer = self.owned(value, block);
            self.bind(value, buffer);
        }
    }

    /// What to pass for a value whose receiver will own it.
    fn hand_on(&mut self, value: Value, sharing: Sharing) -> Value {
        let Some(buffer) = self.find(value) else {
            return value;
        };
        let memref = self.surrender(buffer, sharing);
        let ty = self.dense_type(value);
        memrefs::cast(&mut self.emitter(), memref, ty)
    }

    fn enter_loop(&mut self, op: Op, group: usize) -> Vec<Option<Buffer>> {
        let inits = Values::from_slice(self.body.operands_at(op, group));
        let results = Values::from_slice(self.body.results(op));
        let first = self
            .body
            .operand_range(op, self.body.decl(op).expect("it has a role"), group)
            .start;
        let mut homes = Vec::<Option<Buffer>>::new();
        for (index, &init) in inits.iter().enumerate() {
            let shares = |this: &Self, other: Value| {
                this.find(other).map(|it| it.root) == this.find(init).map(|it| it.root)
            };
            homes.push(
                if results
                    .get(index)
                    .is_some_and(|&result| self.chains.destination(result).is_some())
                {
                    let old = self.buffer(init);
                    let others = homes
                        .iter()
                        .flatten()
                        .filter(|home| home.root == old.root)
                        .count();
                    Some(self.writable(old, Old::Read, Sharing::among(1 + others)))
                } else {
                    let sharers = inits.iter().filter(|&&other| shares(self, other)).count();
                    self.body.operands_mut(op)[first + index] =
                        self.hand_on(init, Sharing::among(sharers));
                    None
                },
            );
        }
        let block = self.body.entry_of(op, 0).expect("a loop has a block");
        let args = Values::from_slice(self.body.args(block));
        let counters = args.len() - inits.len();
        for (&arg, home) in args[counters..].iter().zip(&homes) {
            match *home {
                // Each iteration may write only what it is going to insert.
                Some(home) if self.body.kind(op) == scf::FORALL => {
                    let is_inserted = self
                        .liveness
                        .uses(arg)
                        .reads
                        .iter()
                        .any(|read| read.at > self.terminator_start(block));
                    let access = if is_inserted {
                        Access::Writable
                    } else {
                        Access::ReadOnly
                    };
                    let shared = self.borrowed(home.memref, access);
                    self.bind(
                        arg,
                        Buffer {
                            is_whole: false,
                            ..shared
                        },
                    );
                }
                Some(home) => self.bind_written(arg, home),
                None => {}
            }
        }
        self.body.retain_args(block, |index| {
            index < counters || !stays(&homes, index - counters)
        });
        self.body
            .retain_operands(op, group, |index| !stays(&homes, index));
        homes
    }

    fn terminator_start(&self, block: Block) -> u32 {
        self.liveness.start(
            self.body
                .last_op(block)
                .expect("the block has a terminator"),
        )
    }

    fn enter_choice(&mut self, op: Op) -> Vec<Option<Buffer>> {
        let mut homes = Vec::<Option<Buffer>>::new();
        for result in Values::from_slice(self.body.results(op)) {
            let old = self
                .chains
                .destination(result)
                .map(|destination| self.buffer(destination));
            let is_taken = |old: &Buffer| homes.iter().flatten().any(|home| home.root == old.root);
            let home =
                old.filter(|old| !is_taken(old) && self.is_free(*old, self.liveness.exit(op)));
            home.inspect(|home| self.roots[home.root].is_written = true);
            homes.push(home);
        }
        homes
    }

    /// Rewrites the blocks of an op.
    pub(super) fn regions(&mut self, op: Op, homes: &Homes) -> Result {
        let is_choice = runs_once(self.body, op);
        let outer = self.parallel_since;
        let is_sequential = matches!(
            self.body.role(op),
            Some(RoleKind::Choice { .. } | RoleKind::Loop { .. } | RoleKind::While { .. })
        );
        if !is_sequential && !self.body.has(op, Traits::FUNCTION) {
            self.parallel_since = self.liveness.start(op);
        }
        for block in self
            .body
            .regions(op)
            .iter()
            .flat_map(|&region| self.body.blocks(region))
            .collect::<Vec<_>>()
        {
            let end = self
                .body
                .last_op(block)
                .map_or(0, |last| self.liveness.exit(last) + 1);
            self.skipped.push(if is_choice {
                end..self.liveness.exit(op)
            } else {
                0..0
            });
            recurse(|| self.block(block, homes))?;
            self.skipped.pop();
            self.op = op;
        }
        self.parallel_since = outer;
        Ok(())
    }

    fn block(&mut self, block: Block, homes: &Homes) -> Result {
        let ops: Vec<Op> = self.body.ops(block).collect();
        let Some((&last, others)) = ops.split_last() else {
            return Ok(());
        };
        let outer = std::mem::take(&mut self.to_free);
        self.op = ops[0];
        for arg in Values::from_slice(self.body.args(block)) {
            self.receive(arg, block);
        }
        others.iter().try_for_each(|&op| self.rewrite(op))?;
        self.op = last;
        self.free_after_last_use(others);
        match self.body.kind(last) {
            scf::FORALL_IN_PARALLEL => self.insert_in_parallel(last)?,
            _ if !self.body.edges(last).is_empty() => self.branch(last)?,
            _ if self.body.has(last, Traits::YIELDS) => self.leave(last, homes)?,
            _ => self.rewrite(last)?,
        }
        // The region of an unknown op may have no terminator.
        let ends_block = self.body.decl(last).is_none() || self.body.has(last, Traits::TERMINATOR);
        self.free_all(if ends_block {
            Point::Before(last)
        } else {
            Point::End(block)
        });
        self.to_free = outer;
        Ok(())
    }

    /// Frees the current block's roots whose last use is in one of `ops`.
    fn free_after_last_use(&mut self, ops: &[Op]) {
        let ends: Vec<_> = ops.iter().map(|&op| self.liveness.exit(op)).collect();
        for &root in self.to_free.iter().rev() {
            if let Some(&user) = ops.get(ends.partition_point(|&end| end < self.roots[root].last))
                && let Some((memref, _)) = self.roots[root].owned.take()
            {
                let point = self.body.after(user);
                let location = self.body.location(user);
                memrefs::free(
                    &mut Builder {
                        body: self.body,
                        point,
                        location,
                    },
                    memref,
                );
            }
        }
        self.to_free
            .retain(|&root| self.roots[root].owned.is_some());
    }

    fn free_all(&mut self, point: Point) {
        for root in std::mem::take(&mut self.to_free) {
            if let Some((memref, _)) = self.roots[root].owned.take() {
                memrefs::free(&mut self.emitter().at(point), memref);
            }
        }
    }

    /// A terminator that gives values to the op around it.
    fn leave(&mut self, last: Op, homes: &Homes) -> Result {
        let values = Values::from_slice(self.body.operands(last));
        let lent = |this: &Self, value| {
            this.find(value)
                .map(|buffer| buffer.view)
                .filter(|view| this.parameters.contains(view))
        };
        let is_return = self.body.kind(last) == func::RETURN;
        if is_return {
            self.returned = values.iter().map(|&value| lent(self, value)).collect();
        }
        for (index, &value) in values
            .iter()
            .enumerate()
            .filter(|&(index, _)| !stays(homes, index))
        {
            self.body.operands_mut(last)[index] = if is_return && self.returned[index].is_some() {
                let memref = self.buffer(value).memref;
                let ty = self.dense_type(value);
                memrefs::cast(&mut self.emitter(), memref, ty)
            } else {
                self.hand_on(value, Sharing::Exclusive)
            };
        }
        // What could not be updated in place goes home only now, when the old elements have been
        // read.
        for (&value, home) in values.iter().zip(homes) {
            if let Some(home) = home.filter(|home| home.view != self.buffer(value).view) {
                self.copy(self.buffer(value), home.memref);
            }
        }
        if homes.iter().any(Option::is_some) {
            self.body
                .retain_operands(last, 0, |index| !stays(homes, index));
        }
        Ok(())
    }

    /// Each edge hands on its tensors and frees the rest, in a block of its own if there are
    /// several.
    fn branch(&mut self, last: Op) -> Result {
        if self
            .body
            .operands(last)
            .iter()
            .any(|&operand| self.find(operand).is_some())
        {
            return Err(self.unknown(last));
        }
        let block = self.current_block();
        let edges = self.body.edges(last).to_vec();
        let to_free: Vec<(Root, _)> = self
            .to_free
            .iter()
            .map(|&root| (root, self.roots[root].owned))
            .collect();
        for (index, &edge) in edges.iter().enumerate() {
            let values = Values::from_slice(self.body.edge_args(edge));
            let mark = self.body.previous_op(last);
            to_free
                .iter()
                .for_each(|&(root, owned)| self.roots[root].owned = owned);
            self.to_free = to_free.iter().map(|&(root, _)| root).collect();
            let passed = Values::from_iter(
                values
                    .iter()
                    .map(|&value| self.hand_on(value, Sharing::Exclusive)),
            );
            self.free_all(Point::Before(last));
            self.body.edge_args_mut(edge).copy_from_slice(&passed);
            if edges.len() > 1 && self.body.previous_op(last) != mark {
                let region = self
                    .body
                    .region_of(block)
                    .expect("the block is in a region");
                let detour = self.emitter().append_block(region, &[]);
                let jump = self
                    .emitter()
                    .at(Point::End(detour))
                    .branch(edge.target, &passed);
                let first = mark.map_or(self.body.first_op(block), |mark| self.body.next_op(mark));
                for op in std::iter::successors(first, |&op| self.body.next_op(op))
                    .take_while(|&op| op != last)
                    .collect::<Vec<_>>()
                {
                    self.body.remove(op);
                    self.body.insert(Point::Before(jump), op);
                }
                self.body.retain_edge_args(last, index, |_| false);
                self.body.set_edge_target(last, index, detour);
            }
        }
        Ok(())
    }

    /// The terminator of `scf.forall`. All its sources are read before any of them is inserted.
    fn insert_in_parallel(&mut self, last: Op) -> Result {
        let inserts: Vec<Op> = self.body.walk(last).skip(1).collect();
        if let Some(&other) = inserts
            .iter()
            .find(|&&op| self.body.kind(op) != tensor::PARALLEL_INSERT_SLICE)
        {
            return Err(self.unknown(other));
        }
        let targets: Vec<Buffer> = inserts
            .iter()
            .map(|&op| self.buffer(tensor::ParallelInsertSliceOp::new(self.body, op).dest()))
            .collect();
        let mut copies = Vec::new();
        for (&op, &target) in inserts.iter().zip(&targets) {
            let source = self.buffer(tensor::ParallelInsertSliceOp::new(self.body, op).source());
            let is_exposed = source.contents == Contents::Any
                && targets.iter().any(|target| target.root == source.root);
            let is_alone = targets
                .iter()
                .filter(|other| other.root == target.root)
                .count()
                == 1;
            if !(is_alone && self.is_in_place(op, source, target)) {
                copies.push((
                    op,
                    if is_exposed {
                        self.duplicate(source)
                    } else {
                        source
                    },
                    target,
                ));
            }
        }
        for (op, source, target) in copies {
            let place = self.slice(
                op,
                target,
                tensor::ParallelInsertSliceOp::new(self.body, op).source(),
            );
            self.copy(source, place.memref);
        }
        self.replaced.extend(inserts);
        Ok(())
    }
}
