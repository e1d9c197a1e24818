//! Common subexpressions: value numbering with one hash table, over the ops in dominance order.
//!
//! ```text
//! %a = arith.addi %x, %y
//! %b = arith.addi %y, %x     =>     %a = arith.addi %x, %y
//! ```
//!
//! All that an op dominates follows it in that order without a gap. So an entry that fails to
//! dominate the op at hand will never serve again, and is overwritten. An op that reads memory
//! matches only within its block, and only while nothing may have written. Needs dominators; keeps
//! the control-flow graph.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use inreg_analysis::{Columns, DeadCode, Effects, Restrictions, effects, is_transparent};
use inreg_base::{Id, IdMap, recurse};
use inreg_ir::{Block, Body, Dominance, Op, Traits, Value};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::{Changes, restore_affine_symbols};

/// The pass, with scratch memory that is worth keeping from one function to the next.
#[derive(Default)]
pub struct Cse {
    dominance: Dominance,
    /// The op at each position, and the block in which its results can first be shared.
    order: Vec<Option<(Op, Block)>>,
    outermost: IdMap<Block, Block>,
    table: HashTable<Entry>,
    /// The first of the constants in no block that equal each one. Their uses keep their spelling.
    constants: IdMap<Value, Value>,
    dead: DeadCode,
}

/// What two like ops must also share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Setting {
    /// For a read, its block. Otherwise the entry of the innermost region that may be isolated.
    block: Block,
    /// For a read, how many ops before it may write.
    writes: usize,
}

struct Entry {
    hash: u64,
    op: Op,
    setting: Setting,
}

impl Cse {
    /// Works inside `function`, which may be any op with regions.
    pub fn run(&mut self, body: &mut Body<'_>, function: Op) -> Changes {
        let mut changes = Changes::default();
        let mut writes = 0;
        let restrictions = Restrictions::within(body, function);
        self.list(body, function);
        // Clearing costs the table's capacity, which one huge function must not set for all that
        // follow.
        self.table.clear();
        self.table.shrink_to(self.order.len(), |entry| entry.hash);
        self.constants.clear();
        for position in 0..self.order.len() {
            let Some((op, block)) = self.order[position] else {
                continue;
            };
            let outermost = Setting {
                block: self.outermost.get(block).unwrap_or(block),
                writes: 0,
            };
            let setting = match effects(body, op) {
                none if none.is_empty() => outermost,
                Effects::READS
                    if !body
                        .region_of(block)
                        .is_some_and(|region| body.may_be_graph(region)) =>
                {
                    Setting { block, writes }
                }
                other => {
                    writes += usize::from(other.intersects(Effects::CLOBBERS));
                    continue;
                }
            };
            if body.results(op).is_empty()
                || !body.regions(op).is_empty()
                || body.has(op, Traits::TERMINATOR)
                || restrictions.pins(body, op)
            {
                continue;
            }
            body.refresh(op);
            self.number_constants(body, op, outermost);
            if let Some(earlier) = self.find_or_add(body, op, setting) {
                for index in 0..body.results(op).len() {
                    body.replace_later(body.results(op)[index], body.results(earlier)[index]);
                }
                body.remove(op);
                changes.replaced += 1;
            }
        }
        if changes.any() {
            body.refresh_inside(function);
            restore_affine_symbols(body, function);
        }
        changes.dropped += self.dead.sweep(body, function, Columns::Keep);
        changes
    }

    fn list(&mut self, body: &Body<'_>, function: Op) {
        self.dominance.compute(body, body.regions(function));
        self.order.clear();
        self.outermost.clear();
        for &block in self.dominance.preorder() {
            let owner = body
                .block_owner(block)
                .filter(|&owner| owner != function && is_transparent(body, owner));
            let around = owner.and_then(|owner| self.outermost.get(body.block_of(owner)?));
            let entry = || body.region_of(block).and_then(|region| body.entry(region));
            self.outermost
                .insert(block, around.or_else(entry).unwrap_or(block));
            self.order.resize(
                self.order.len().max(self.dominance.end(block) as usize),
                None,
            );
            for op in body.ops(block) {
                self.order[self.dominance.position(op) as usize] = Some((op, block));
            }
        }
    }

    /// Gives one number to equal constants of LLVM IR among the operands of `op`.
    fn number_constants(&mut self, body: &Body<'_>, op: Op, setting: Setting) {
        for &operand in body.operands(op) {
            let constant = body
                .defining_op(operand)
                .filter(|&constant| body.block_of(constant).is_none());
            if let Some(constant) = constant.filter(|_| !self.constants.contains(operand)) {
                recurse(|| self.number_constants(body, constant, setting));
                let first = self
                    .find_or_add(body, constant, setting)
                    .unwrap_or(constant);
                self.constants.insert(operand, body.result(first));
            }
        }
    }

    /// An earlier op whose results can stand for those of `op`. If there is none, `op` is entered
    /// as one.
    fn find_or_add(&mut self, body: &Body<'_>, op: Op, setting: Setting) -> Option<Op> {
        let Self {
            table,
            constants,
            dominance,
            ..
        } = self;
        let operands = |op| {
            let mut numbers: SmallVec<[Value; 4]> = body
                .operands(op)
                .iter()
                .map(|&operand| constants.get(operand).unwrap_or(operand))
                .collect();
            if body.has(op, Traits::COMMUTATIVE) {
                numbers.sort_unstable();
            }
            numbers
        };
        let own = operands(op);
        let attrs = body.attrs(op);
        let hasher = FxBuildHasher;
        // Attributes are in no particular order.
        let attrs_hash = attrs
            .iter()
            .fold(0u64, |sum, attr| sum.wrapping_add(hasher.hash_one(attr)));
        let hash = hasher.hash_one((
            body.kind(op),
            setting,
            attrs_hash,
            body.ty(body.result(op)).index(),
            &own,
        ));
        let is_like = |entry: &Entry| {
            (entry.hash, entry.setting, body.kind(entry.op)) == (hash, setting, body.kind(op))
                && body.attrs(entry.op).len() == attrs.len()
                && body.attrs(entry.op).iter().all(|attr| attrs.contains(attr))
                && body
                    .types(body.results(entry.op))
                    .eq(body.types(body.results(op)))
                && operands(entry.op) == own
        };
        let Some(entry) = table.find_mut(hash, is_like) else {
            table.insert_unique(hash, Entry { hash, op, setting }, |entry| entry.hash);
            return None;
        };
        if let (Some(home), Some(_)) = (body.block_of(entry.op), body.block_of(op))
            && dominance.position(op) >= dominance.end(home)
        {
            entry.op = op;
            return None;
        }
        Some(entry.op)
    }
}
