//! The ops of the bufferization dialect, where tensors meet the program's own memrefs.

use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::{arith, bufferization, func, linalg};
use inreg_ir::decl::{EffectKind, Part};
use inreg_ir::{Body, Builder, DYNAMIC, Op, Traits, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};
use rustc_hash::FxHashSet;

use super::buffers::{Buffer, Bufferizer, Contents};
use super::{cannot_bufferize, memrefs};
use crate::Result;

impl Bufferizer<'_, '_> {
    pub(super) fn border(&mut self, op: Op) -> Result {
        let operands = Values::from_slice(self.body.operands(op));
        let results = Values::from_slice(self.body.results(op));
        match self.body.kind(op) {
            bufferization::ALLOC_TENSOR => {
                let buffer = match *self.body.operand_group(op, "copy") {
                    [source] => self.duplicate(self.buffer(source)),
                    _ => self.blank(
                        self.body.ty(results[0]),
                        &Values::from_slice(self.body.operand_group(op, "dynamic_sizes")),
                    ),
                };
                self.bind(results[0], buffer);
            }
            bufferization::TO_TENSOR => self.make_tensor(op, operands[0]),
            bufferization::TO_BUFFER => self.make_memref(op, self.buffer(operands[0]))?,
            bufferization::MATERIALIZE_IN_DESTINATION => {
                self.materialize(op, self.buffer(operands[0]), operands[1])
            }
            bufferization::CLONE => {
                let source = self.borrowed(operands[0], false);
                let clone = self.copy_out(source);
                self.replace_memref(op, clone)?;
            }
            bufferization::DEALLOC => {
                let spared = free_unless_retained(&mut self.emitter(), op);
                self.replacements.extend(results.into_iter().zip(spared));
            }
            // `dealloc_tensor`: a tensor is freed after its last use anyway.
            _ => {}
        }
        self.replaced.push(op);
        Ok(())
    }

    /// `to_tensor` needs no copy if the memref keeps its elements for as long as tensors are used.
    fn make_tensor(&mut self, op: Op, memref: Value) {
        let cx = self.body.cx();
        let result = self.body.result(op);
        let is_writable = ["restrict", "writable"]
            .iter()
            .all(|attr| self.body.attr(op, attr).is_some());
        let mut buffer = self.borrowed(memref, is_writable);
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
    fn make_memref(&mut self, op: Op, source: Buffer) -> Result {
        if escapes(self.body, op) {
            let given = self.surrender(source, false);
            return self.replace_memref(op, given);
        }
        let mut lent = self.dense(source);
        if self.body.attr(op, "read_only").is_none() {
            lent = self.writable(lent, true, false);
        }
        let end = self.liveness.start(
            self.body
                .last_op(self.current_block())
                .expect("the block has a terminator"),
        );
        let root = &mut self.roots[lent.root];
        (root.last, root.is_writable, root.is_foreign) = (root.last.max(end), false, true);
        self.replace_memref(op, lent.memref)
    }

    /// Replaces the result of `op` with a dense memref, if its type allows that.
    fn replace_memref(&mut self, op: Op, dense: Value) -> Result {
        let cx = self.body.cx();
        let result = self.body.result(op);
        let ty = self.body.ty(result);
        let mut dense = memrefs::with_shape(&mut self.emitter(), dense, ty);
        if let Some((own, wanted)) = MemRef::of(cx, self.body.ty(dense)).zip(MemRef::of(cx, ty)) {
            let numbers = |ty: MemRef<'_>| {
                ty.strides(cx)
                    .map(|layout| layout.strides.into_iter().chain([layout.offset]))
            };
            let fits = numbers(own)
                .zip(numbers(wanted))
                .is_some_and(|(a, b)| a.zip(b).all(|(a, b)| a == b || b == DYNAMIC));
            if !fits {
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

    fn materialize(&mut self, op: Op, source: Buffer, dest: Value) {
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
            return;
        };
        let mut target = old;
        if source.view != old.view {
            target = self.writable(old, false, source.root == old.root);
            self.copy(source, target.memref);
        }
        self.bind_written(self.body.result(op), target);
    }
}

/// Whether the memref that `op` gives, or a view of it, may be freed, stored or used after the end
/// of its block. A callee only borrows it.
fn escapes(body: &Body<'_>, op: Op) -> bool {
    let cx = body.cx();
    let block = body.block_of(op).expect("the op is in a block");
    let is_memref = |&value: &Value| {
        matches!(
            cx.ty(body.ty(value)),
            TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. }
        )
    };
    let mut views = FxHashSet::from_iter([body.result(op)]);
    for user in
        std::iter::successors(body.next_op(op), |&op| body.next_op(op)).flat_map(|op| body.walk(op))
    {
        if !body.used_values(user).any(|used| views.contains(&used)) {
            continue;
        }
        let results = body.results(user).iter().copied().filter(is_memref);
        match body.kind(user) {
            _ if only_accesses(body, user, &views) => {}
            func::CALL if !body.results(user).iter().any(is_memref) => {}
            kind if linalg::is_structured(kind) => {}
            memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => return true,
            _ if body.has(user, Traits::PURE)
                && body.op_name(user).starts_with("memref.")
                && !body.has(user, Traits::TERMINATOR) =>
            {
                views.extend(results);
            }
            _ => return true,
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

/// Whether an op does nothing with any of `memrefs` but to read or write its elements.
fn only_accesses(body: &Body<'_>, op: Op, memrefs: &FxHashSet<Value>) -> bool {
    let Some(decl) = body.decl(op) else {
        return false;
    };
    let is_accessed = |index: usize| {
        let effects = decl.effects.iter().filter(|effect| {
            matches!(effect.on, Some(Part::Operand(group)) if body.operand_range(op, decl, group).contains(&index))
        });
        effects
            .map(|effect| effect.kind != EffectKind::Frees)
            .reduce(|all, is_access| all && is_access)
            == Some(true)
    };
    body.used_values(op)
        .enumerate()
        .all(|(index, used)| !memrefs.contains(&used) || is_accessed(index))
}

/// `bufferization.dealloc`, which tells buffers apart by their addresses. Returns its results.
fn free_unless_retained(e: &mut Builder<'_, '_>, op: Op) -> Values {
    let [memrefs, conditions, retained] = ["memrefs", "conditions", "retained"]
        .map(|name| Values::from_slice(e.body.operand_group(op, name)));
    let address = |&memref: &Value| {
        e.value(
            memref::EXTRACT_ALIGNED_POINTER_AS_INDEX,
            &[memref],
            Type::INDEX,
            &[],
        )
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
