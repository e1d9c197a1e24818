//! Folding, in sweeps that visit each definition before its uses.
//!
//! A sweep folds each op, takes the branches whose conditions are known, and replaces arguments and
//! results that can have only one value. So a whole chain of such steps takes one sweep, unless it
//! runs through the back edge of a loop or a block that has become unreachable. Dead code goes
//! after each sweep.

mod blocks;
mod constants;
mod regions;

use inreg_analysis::joins::{Edges, Join};
use inreg_analysis::{Columns, DeadCode, Restrictions, index_bits, is_transparent};
use inreg_base::{IdMap, recurse};
use inreg_dialects::affine::{self, Roles};
use inreg_dialects::arith;
use inreg_ir::{Block, Body, Op, Region, Type, Value};

use self::constants::Pool;
use crate::fold::{Folded, fold, same};
use crate::symbols::{is_mere_dimension, symbols};
use crate::{Changes, Scope, restore_affine_symbols};

/// The pass, with scratch memory that is worth keeping from one function to the next.
#[derive(Default)]
pub struct Canonicalizer {
    dead: DeadCode,
    reached: IdMap<Block, ()>,
    symbols: IdMap<Value, ()>,
}

impl Canonicalizer {
    /// Works inside `function`, which may be any op with regions, for at most so many `sweeps`.
    pub fn run(
        &mut self,
        body: &mut Body<'_>,
        function: Op,
        scope: Scope,
        sweeps: usize,
    ) -> Changes {
        let mut changes = Changes::default();
        let restrictions = Restrictions::within(body, function);
        let folds_index = matches!(index_bits(body, function), 32 | 64);
        for _ in 0..sweeps {
            let before = changes.count();
            self.symbols.clear();
            for (op, index) in symbols(body, function) {
                self.symbols.insert(body.operands(op)[index], ());
            }
            let mut sweep = Sweep {
                body,
                scope,
                changes: &mut changes,
                reached: &mut self.reached,
                symbols: &self.symbols,
                roles: Roles::default(),
                restrictions,
                folds_index,
            };
            sweep.regions_of(function, None);
            if changes.count() != before {
                body.refresh_inside(function);
                restore_affine_symbols(body, function);
            }
            let columns = if scope == Scope::Ops {
                Columns::OfOps
            } else {
                Columns::All
            };
            changes.dropped += self.dead.sweep(body, function, columns);
            if changes.count() == before {
                break;
            }
        }
        changes
    }
}

struct Sweep<'a, 'cx> {
    body: &'a mut Body<'cx>,
    scope: Scope,
    changes: &'a mut Changes,
    reached: &'a mut IdMap<Block, ()>,
    /// The values that an `affine.apply` takes as symbols.
    symbols: &'a IdMap<Value, ()>,
    roles: Roles,
    restrictions: Restrictions,
    /// Whether `index` has one of the two widths for which folds are checked.
    folds_index: bool,
}

impl Sweep<'_, '_> {
    /// `outer` has the constants of the regions, if they may use values from outside.
    fn regions_of(&mut self, op: Op, mut outer: Option<&mut Pool>) {
        for index in 0..self.body.regions(op).len() {
            let region = self.body.regions(op)[index];
            match (outer.as_deref_mut(), self.body.entry(region)) {
                (_, None) => {}
                (Some(pool), _) => self.region(region, pool),
                (None, Some(entry)) => self.region(region, &mut Pool::new(entry)),
            }
        }
    }

    fn region(&mut self, region: Region, pool: &mut Pool) {
        let entry = self.body.entry(region).expect("the region is not empty");
        if self.body.next_block(entry).is_none() {
            return self.block(entry, pool);
        }
        let order = self.reverse_postorder(entry);
        let edges = Edges::of(self.body, region);
        self.block(entry, pool);
        for &block in &order[1..] {
            self.trivial_arguments(block, &edges);
            self.block(block, pool);
        }
        // Now that back edges are folded too, inner loops first.
        order[1..]
            .iter()
            .rev()
            .for_each(|&block| self.trivial_arguments(block, &edges));
        if self.scope >= Scope::Blocks {
            self.simplify_graph(region, &order);
        }
    }

    fn block(&mut self, block: Block, pool: &mut Pool) {
        let mut next = self.body.first_op(block);
        while let Some(op) = next {
            next = self.body.next_op(op);
            self.body.refresh(op);
            if !self.body.regions(op).is_empty() {
                if self.may_fold(op)
                    && let Some(inlined) = self.decide(op)
                {
                    next = inlined.or(next);
                    continue;
                }
                let outer = is_transparent(self.body, op).then_some(&mut *pool);
                recurse(|| self.regions_of(op, outer));
                self.tidy(op);
            } else if let Some(earlier) = pool.share(self.body, op) {
                self.replace(op, earlier);
            } else if self.may_fold(op)
                && let Some(folded) = fold(self.body, op)
            {
                self.apply(op, folded, pool);
            }
        }
    }

    fn may_fold(&self, op: Op) -> bool {
        let body = &*self.body;
        let is_index = |&value: &Value| body.cx().element_or_self(body.ty(value)) == Type::INDEX;
        let counts_in_index = || {
            affine::declares(body.kind(op))
                || body
                    .operands(op)
                    .iter()
                    .chain(body.results(op))
                    .any(is_index)
        };
        !self.restrictions.pins(body, op) && (self.folds_index || !counts_in_index())
    }

    fn apply(&mut self, op: Op, folded: Folded, pool: &mut Pool) {
        let value = match folded {
            Folded::Value(value) => self.body.resolve(value),
            Folded::Constant(kind, attr) => pool.make(self.body, op, kind, attr),
            Folded::Member(container, position) => {
                self.body.operands_mut(op)[0] = container;
                self.body.set_attr(
                    op,
                    self.body
                        .cx()
                        .name(inreg_dialects::llvm::ExtractvalueOp::POSITION),
                    Some(position),
                );
                return self.changes.replaced += 1;
            }
            Folded::Nothing => return self.changes.drop_op(self.body, op),
        };
        let result = self.body.result(op);
        let hides_dimension = self.body.kind(op) == arith::ADDI
            && self.symbols.contains(result)
            && is_mere_dimension(self.body, &mut self.roles, op, value);
        // In a graph region, an op may be its own operand.
        if value != result && !hides_dimension {
            self.replace(op, value);
        }
    }

    fn replace(&mut self, op: Op, value: Value) {
        self.body.replace_later(self.body.result(op), value);
        self.body.remove(op);
        self.changes.replaced += 1;
    }

    fn trivial_arguments(&mut self, block: Block, edges: &Edges) {
        if self.scope >= Scope::Arguments
            && !self.body.args(block).is_empty()
            && let Some(join) = Join::of_block(self.body, block, edges.leading_to(block))
        {
            self.trivial_columns(&join, None);
        }
    }

    /// Replaces each column whose sources all give one value, or the column itself, by that value.
    /// For the join of an `owner`, the value must come from outside.
    fn trivial_columns(&mut self, join: &Join, owner: Option<Op>) {
        let mut keep = smallvec::SmallVec::<[bool; 16]>::from_elem(true, join.width(self.body));
        for (column, keep) in keep.iter_mut().enumerate() {
            let sinks = join.sinks(self.body, column);
            let is_outside = |body: &Body<'_>, value| {
                owner.is_none()
                    || body
                        .defining_block(value)
                        .and_then(|block| body.block_owner(block))
                        != owner
            };
            if let Some(only) = self
                .only_input(join, column, &sinks)
                .filter(|&only| is_outside(self.body, only))
            {
                sinks
                    .iter()
                    .for_each(|&sink| self.body.replace_later(sink, only));
                *keep = false;
            }
        }
        self.changes.replaced += join.retain(self.body, &keep);
    }

    fn only_input(&mut self, join: &Join, column: usize, sinks: &[Value]) -> Option<Value> {
        let mut only = None;
        for source in &join.sources {
            let input = self.body.resolve(source.values(self.body)[column]);
            if sinks.contains(&input) {
                continue;
            }
            let first = *only.get_or_insert(input);
            if first != input {
                // Of two equal constants, one that is in no block is available everywhere.
                let nowhere = [first, input]
                    .into_iter()
                    .find(|&value| self.body.defining_block(value).is_none());
                only = Some(nowhere.filter(|_| same(self.body, first, input))?);
            }
        }
        only
    }
}
