//! Drops what a round's edits left unused: computations, loads, empty loops and whole buffers.
//!
//! Code that was unused before the round stays, so that the output differs from the input only
//! where memory traffic went away. One backward sweep sees users before definitions, and regions
//! before their ops.

use inreg_base::IdMap;
use inreg_dialects::{affine, memref, scf};
use inreg_ir::{Body, Op, Traits, Value};
use rustc_hash::FxHashMap;

use super::Summary;
use crate::model::is_load_or_store;

#[derive(Default)]
pub(super) struct Cleanup {
    /// The values that lost a user before the sweep. They may have been replaced since.
    orphans: Vec<Value>,
    /// The ops that lost a user, or an op of their regions.
    touched: IdMap<Op, ()>,
    /// The ops whose regions hold an op that must run.
    has_effects: IdMap<Op, ()>,
    uses: IdMap<Value, u32>,
    /// The ops that free each allocation. They do not count as its uses.
    frees: FxHashMap<Op, Vec<Op>>,
    ops: Vec<Op>,
}

fn is_allocation(body: &Body<'_>, op: Op) -> bool {
    matches!(body.kind(op), memref::ALLOC | memref::ALLOCA)
}

/// The allocation that an op frees.
fn freed(body: &Body<'_>, op: Op) -> Option<Op> {
    let buffer = body
        .operands(op)
        .first()
        .filter(|_| body.kind(op) == memref::DEALLOC)?;
    body.defining_op(*buffer)
        .filter(|&source| is_allocation(body, source))
}

fn is_load(body: &Body<'_>, op: Op) -> bool {
    is_load_or_store(body, op) && !body.results(op).is_empty()
}

impl Cleanup {
    /// Removes an op that has no regions, and notes what that may leave unused.
    pub(super) fn remove(&mut self, body: &mut Body<'_>, op: Op) {
        self.orphans.extend(body.operands(op));
        self.touch(body.parent(op));
        body.remove(op);
    }

    fn touch(&mut self, op: Option<Op>) {
        if let Some(op) = op {
            self.touched.insert(op, ());
        }
    }

    /// Also applies the round's replacements to every operand.
    pub(super) fn run(&mut self, body: &mut Body<'_>, function: Op, summary: &mut Summary) {
        while let Some(orphan) = self.orphans.pop() {
            let orphan = body.resolve(orphan);
            self.touch(body.defining_op(orphan));
        }
        self.ops.extend(body.walk(function).skip(1));
        for &op in &self.ops {
            body.refresh(op);
            match freed(body, op) {
                Some(allocation) => self.frees.entry(allocation).or_default().push(op),
                None => body
                    .used_values(op)
                    .for_each(|v| _ = self.uses.insert(v, self.uses.get(v).unwrap_or(0) + 1)),
            }
        }
        while let Some(op) = self.ops.pop() {
            let is_unused = |&result: &Value| self.uses.get(result).unwrap_or(0) == 0;
            let is_optional = self.is_optional(body, op);
            if is_optional
                && self.touched.contains(op)
                && !body.has(op, Traits::TERMINATOR)
                && body.results(op).iter().all(is_unused)
            {
                self.drop_unused(body, op, summary);
            } else if self.frees.contains_key(&op)
                || !(is_optional
                    || freed(body, op)
                        .is_some_and(|buffer| body.block_of(buffer) == body.block_of(op)))
            {
                // A buffer that is freed beside its allocation counts at the allocation, once that
                // is known to stay.
                self.has_effects
                    .insert(body.parent(op).expect("the op is in the function"), ());
            }
        }
        self.touched.clear();
        self.has_effects.clear();
        self.uses.clear();
        self.frees.clear();
    }

    /// Whether an op need not run if its results are unused.
    fn is_optional(&self, body: &Body<'_>, op: Op) -> bool {
        match body.kind(op) {
            affine::FOR
            | affine::IF
            | affine::PARALLEL
            | scf::FOR
            | scf::IF
            | scf::PARALLEL
            | scf::REDUCE => !self.has_effects.contains(op),
            _ => {
                is_load(body, op)
                    || is_allocation(body, op)
                    || (body.has(op, Traits::PURE) && body.regions(op).is_empty())
            }
        }
    }

    fn drop_unused(&mut self, body: &mut Body<'_>, op: Op, summary: &mut Summary) {
        for inner in body.walk(op) {
            for used in body.used_values(inner) {
                self.uses
                    .insert(used, self.uses.get(used).expect("the use was counted") - 1);
                self.touch(body.defining_op(used));
            }
            summary.loads.extend(is_load(body, inner).then_some(inner));
            summary
                .buffers
                .extend(is_allocation(body, inner).then_some(inner));
        }
        self.touch(body.parent(op));
        body.remove(op);
        self.frees
            .remove(&op)
            .into_iter()
            .flatten()
            .for_each(|free| body.remove(free));
    }
}
