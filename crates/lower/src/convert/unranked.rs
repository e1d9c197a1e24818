//! Where the descriptors of unranked memrefs live.
//!
//! An unranked memref points to a descriptor on the stack. So that a loop does not grow the stack,
//! each op that makes one has a single slot for the whole function, and fills it again each time it
//! runs. The old content is dead by then unless a block argument carried it around the loop, so
//! each such argument gets a copy in a slot of its own.
//!
//! This fails where a memref may be kept in another way, such as in memory. Then every run of the
//! op takes new stack.

use inreg_dialects::{arith, cf, func, llvm, memref};
use inreg_ir::{Body, Type, Value};
use inreg_rewrite::Compare;
use inreg_rewrite::helpers::*;

use super::descriptor::{HEADER_WORDS, is_unranked};
use super::site::Site;
use crate::Dialects;

/// A slot for a descriptor of unknown rank has room for this rank. A higher one takes new stack.
const SLOT_RANK: i64 = 32;

/// Whether an op keeps an unranked memref in a way that a conversion of `dialects` cannot follow.
pub(super) fn may_be_kept(body: &Body<'_>, dialects: Dialects) -> bool {
    let is_followed = |op| match body.kind(op) {
        memref::STORE | memref::ALLOCA_SCOPE_RETURN | memref::ATOMIC_YIELD => false,
        arith::SELECT => true,
        kind if cf::declares(kind) => dialects.contains(Dialects::CF),
        kind => memref::declares(kind) || func::declares(kind),
    };
    let is_unranked = |value| is_unranked(body.cx(), body.ty(value));
    body.walk_all()
        .any(|op| body.used_values(op).any(is_unranked) && !is_followed(op))
}

impl Site<'_, '_> {
    fn descriptor_words(&mut self, rank: Value) -> Value {
        let lists = self.mul(rank, 2);
        self.add(lists, HEADER_WORDS)
    }

    pub(super) fn descriptor_bytes(&mut self, rank: Value) -> Value {
        let words = self.descriptor_words(rank);
        self.mul(words, 8)
    }

    /// Stack memory for a descriptor of this rank, an `i64`.
    pub(super) fn descriptor_slot(&mut self, rank: Value) -> Value {
        if self.conversion.keeps_unranked {
            let words = self.descriptor_words(rank);
            return self.stack(Type::I64, words);
        }
        let known_rank = self.body.int_constant_of(rank);
        let start = self.function_start();
        let mut at_start = self.at(start);
        let words = at_start.i64(HEADER_WORDS + 2 * known_rank.unwrap_or(SLOT_RANK));
        let slot = at_start.stack(Type::I64, words);
        if known_rank.is_some() {
            return slot;
        }
        let fits = self.compare(Compare::Ule, rank, SLOT_RANK);
        let words = self.descriptor_words(rank);
        let extra = self.select(fits, 0, words);
        let larger = self.stack(Type::I64, extra);
        self.select(fits, slot, larger)
    }

    pub(super) fn copy_descriptor_to_stack(&mut self, rank: Value, descriptor: Value) -> Value {
        let slot = self.descriptor_slot(rank);
        let bytes = self.descriptor_bytes(rank);
        llvm::IntrMemmoveOp::build(self, slot, descriptor, bytes, false).build(&[]);
        slot
    }

    /// Gives the unranked arguments of a block, each a rank and a descriptor, their own copies. One
    /// may point to another's slot, as when a loop swaps two, so all are set aside first.
    pub(super) fn copy_arguments(&mut self, arguments: &mut [&mut Vec<Value>]) {
        let rounds = if arguments.len() > 1 { 2 } else { 1 };
        for _ in 0..rounds {
            for parts in &mut *arguments {
                parts[1] = self.copy_descriptor_to_stack(parts[0], parts[1]);
            }
        }
    }

    /// The parts of an unranked memref that is poison. It must still be safe to copy.
    pub(super) fn undefined_unranked(&mut self) -> Vec<Value> {
        let rank = self.i64(0);
        vec![rank, self.descriptor_slot(rank)]
    }
}
