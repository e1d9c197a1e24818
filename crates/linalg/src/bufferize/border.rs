//! The ops of the bufferization dialect, where tensors meet the program's own memrefs.

use inreg_analysis::{PointerUse, is_memref, pointer_use};
use inreg_dialects::bufferization::{
    self, AllocTensorOp, CloneOp, DeallocOp, MaterializeInDestinationOp, ToBufferOp, ToTensorOp,
};
use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::{arith, func};
use inreg_ir::{Body, Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};
use rustc_hash::FxHashSet;

use super::buffers::{Access, Bufferizer, Contents, Old, Sharing};
use super::{cannot_bufferize, memrefs};
use crate::Result;

impl Bufferizer<'_, '_> {
    pub(super) fn border(&mut self, op: Op) -> Result {
        match self.body.kind(op) {
            bufferization::ALLOC_TENSOR => self.allocate_tensor(op)?,
            bufferization::TO_TENSOR => self.make_tensor(op),
            bufferization::TO_BUFFER => self.make_memref(op)?,
            bufferization::MATERIALIZE_IN_DESTINATION => self.materialize(op)?,
            bufferization::CLONE => {
                let source = self.borrowed(CloneOp::new(self.body, op).input(), Access::ReadOnly);
                let clone = self.copy_out(source);
                self.replace_memref(op, clone)?;
            }
            bufferization::DEALLOC => {
                let spared = free_unless_retained(&mut self.emitter(), op);
                self.replacements
                    .extend(self.body.results(op).iter().copied().zip(spared));
            }
            // `dealloc_tensor`: a tensor is freed after its last use anyway.
            _ => {}
        }
        self.replaced.push(op);
        Ok(())
    }

    fn allocate_tensor(&mut self, op: Op) -> Result {
        let view = AllocTensorOp::new(self.body, op);
        if view
            .memory_space()
            .is_some_and(|space| self.body.cx().as_int(space) != Some(0))
        {
            return Err(cannot_bufferize(
                self.body,
                op,
                "tensors are allocated only in the default memory space",
            ));
        }
        let result = view.result();
        let sizes = Values::from_slice(view.dynamic_sizes());
        let buffer = match view.copy() {
            Some(source) => self.duplicate(self.buffer(source)),
            None => self.blank(self.body.ty(result), &sizes),
        };
        self.bind(result, buffer);
        Ok(())
    }

    /// `to_tensor` needs no copy if the memref keeps its elements for as long as tensors are used.
    fn make_tensor(&mut self, op: Op) {
        let cx = self.body.cx();
        let view = ToTensorOp::new(self.body, op);
        let [memref, result] = [view.buffer(), view.result()];
        let access = if view.restrict() && view.writable() {
            Access::Writable
        } else {
            Access::ReadOnly
        };
        let mut buffer = self.borrowed(memref, access);
        self.roots[buffer.root].is_foreign = true;
        let is_strided =
            MemRef::of(cx, self.body.ty(memref)).is_some_and(|ty| ty.strides(cx).is_some());
        if !is_strided || !self.liveness.memory_is_stable_after(op) {
            buffer = self.duplicate(buffer);
        }
        self.bind_written(result, buffer);
    }

    /// `to_buffer` lends the tensor's memory until the end of the block. A memref that may outlive
    /// that is given away.
    fn make_memref(&mut self, op: Op) -> Result {
        let source = self.buffer(ToBufferOp::new(self.body, op).tensor());
        if outlives_block(self.body, op) {
            let given = self.surrender(source, Sharing::Exclusive);
            return self.replace_memref(op, given);
        }
        let mut lent = self.dense(source);
        if !ToBufferOp::new(self.body, op).read_only() {
            lent = self.writable(lent, Old::Read, Sharing::Exclusive);
        }
        let end = self.liveness.start(
            self.body
                .last_op(self.current_block())
                .expect("the block has a terminator"),
        );
        let root = &mut self.roots[lent.root];
        root.last = root.last.max(end);
        root.is_writable = false;
        root.is_foreign = true;
        self.replace_memref(op, lent.memref)
    }

    /// Replaces the result of `op` with a dense memref, if its type allows that.
    fn replace_memref(&mut self, op: Op, dense: Value) -> Result {
        let cx = self.body.cx();
        let result = self.body.result(op);
        let ty = self.body.ty(result);
        let mut dense = memrefs::with_shape(&mut self.emitter(), dense, ty);
        if let Some((own, wanted)) = MemRef::of(cx, self.body.ty(dense)).zip(MemRef::of(cx, ty)) {
            if !memrefs::admits(cx, ty, self.body.ty(dense)) {
                return Err(cannot_bufferize(
                    self.body,
                    op,
                    "the layout of its result does not admit a dense buffer",
                ));
            }
            dense = self.emitter().cast(
                memref::MEMORY_SPACE_CAST,
                dense,
                MemRef {
                    space: wanted.space,
                    ..own
                }
                .intern(cx),
            );
        } else if !memrefs::is_plain(cx, ty) {
            return Err(cannot_bufferize(
                self.body,
                op,
                "its result has a memory space and no rank",
            ));
        }
        let new = memrefs::cast(&mut self.emitter(), dense, ty);
        self.replacements.push((result, new));
        Ok(())
    }

    fn materialize(&mut self, op: Op) -> Result {
        let view = MaterializeInDestinationOp::new(self.body, op);
        let source = self.buffer(view.source());
        let dest = view.dest();
        let Some(old) = self.find(dest) else {
            if source.memref != dest {
                let may_overlap =
                    self.roots[source.root].is_foreign && source.contents == Contents::Any;
                let source = if may_overlap {
                    self.duplicate(source)
                } else {
                    source
                };
                self.copy(source, dest);
            }
            return Ok(());
        };
        let mut target = old;
        if source.view != old.view {
            if self.protected.contains(&old.root) {
                let why = "its destination is an argument of a public function, and lacks '{bufferization.writable = true}'";
                return Err(cannot_bufferize(self.body, op, why));
            }
            let sharing = if source.root == old.root {
                Sharing::Shared
            } else {
                Sharing::Exclusive
            };
            target = self.writable(old, Old::Overwritten, sharing);
            self.copy(source, target.memref);
        }
        self.bind_written(self.body.result(op), target);
        Ok(())
    }
}

/// Whether the memref that `op` gives, or a view of it, may be freed, stored or used after the end
/// of its block. A callee only borrows it.
fn outlives_block(body: &Body<'_>, op: Op) -> bool {
    let block = body.block_of(op).expect("the op is in a block");
    let mut views = FxHashSet::from_iter([body.result(op)]);
    let later = std::iter::successors(body.next_op(op), |&op| body.next_op(op));
    for user in later.flat_map(|op| body.walk(op)) {
        let results = body
            .results(user)
            .iter()
            .copied()
            .filter(|&it| is_memref(body, it));
        for (index, used) in body.used_values(user).enumerate() {
            if !views.contains(&used) {
                continue;
            }
            match pointer_use(body, user, index) {
                PointerUse::Inspects | PointerUse::Accesses => {}
                PointerUse::Views => views.extend(results.clone()),
                // A tensor that leaves its block is copied.
                _ if body.kind(user) == bufferization::TO_TENSOR => {}
                _ if body.kind(user) == func::CALL && results.clone().next().is_none() => {}
                _ => return true,
            }
        }
    }
    let others = body
        .region_of(block)
        .into_iter()
        .flat_map(|region| body.blocks(region))
        .filter(|&other| other != block);
    let mut users = others
        .flat_map(|other| body.ops(other))
        .flat_map(|op| body.walk(op));
    users.any(|user| body.used_values(user).any(|used| views.contains(&used)))
}

/// `bufferization.dealloc`, which tells buffers apart by their addresses. Returns its results.
fn free_unless_retained(e: &mut Builder<'_, '_>, op: Op) -> Values {
    let view = DeallocOp::new(e.body, op);
    let [memrefs, conditions, retained] =
        [view.memrefs(), view.conditions(), view.retained()].map(Values::from_slice);
    let address = |&memref: &Value| {
        memref::ExtractAlignedPointerAsIndexOp::build(e, memref).value(Type::INDEX)
    };
    let addresses: Values = memrefs.iter().chain(&retained).map(address).collect();
    let (candidates, kept) = addresses.split_at(memrefs.len());
    // Whether one of the first `count` memrefs is at `address` and is to be freed.
    let is_claimed = |e: &mut Builder<'_, '_>, address, count: usize| {
        let none = e.int(Type::I1, 0);
        candidates[..count]
            .iter()
            .zip(&conditions)
            .fold(none, |any, (&other, &condition)| {
                let is_same = e.compare(Compare::Eq, address, other);
                let claims = e.and(is_same, condition);
                e.binary(arith::ORI, any, claims)
            })
    };
    for (index, &memref) in memrefs.iter().enumerate() {
        let earlier = is_claimed(e, candidates[index], index);
        let is_spared = kept.iter().fold(earlier, |any, &other| {
            let is_same = e.compare(Compare::Eq, candidates[index], other);
            e.binary(arith::ORI, any, is_same)
        });
        let is_freed = e.select(is_spared, 0, conditions[index]);
        e.if_then(is_freed, |e| memrefs::free(e, memref));
    }
    kept.iter()
        .map(|&address| is_claimed(e, address, memrefs.len()))
        .collect()
}
