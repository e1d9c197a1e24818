//! What an op has, and where it is.

use std::ops::Range;

use super::{Block, Body, Edge, ExtraData, Location, Op, Region, Value};
use crate::decl::{Arity, Decl};
use crate::{Attr, NamedAttr, OpKind, Traits, Type};

impl<'cx> Body<'cx> {
    #[inline]
    pub(super) fn extra(&self, op: Op) -> ExtraData {
        self.ops[op]
            .extra
            .map_or_else(ExtraData::default, |extra| self.extras[extra])
    }

    /// Which op this is, such as `arith.addi`.
    #[inline]
    pub fn kind(&self, op: Op) -> OpKind {
        self.ops[op].kind
    }

    /// The op's full name.
    pub fn op_name(&self, op: Op) -> &'cx str {
        self.cx.op_name(self.kind(op))
    }

    /// The op's declaration, unless its dialect is unknown.
    #[inline]
    #[doc(hidden)]
    pub fn decl(&self, op: Op) -> Option<&'cx Decl> {
        self.cx.op_decl(self.kind(op))
    }

    /// Whether the op is declared, with all of `traits`.
    #[inline]
    pub fn has(&self, op: Op, traits: Traits) -> bool {
        self.decl(op)
            .is_some_and(|decl| decl.traits.contains(traits))
    }

    /// Where the op comes from.
    #[inline]
    pub fn location(&self, op: Op) -> Location {
        self.ops[op].location
    }

    /// The op's operands, without the values that its edges pass.
    #[inline]
    pub fn operands(&self, op: Op) -> &[Value] {
        self.uses.get(self.ops[op].operands)
    }

    /// Every value that the op uses: its operands, then the arguments of its edges.
    pub fn used_values(&self, op: Op) -> impl Iterator<Item = Value> {
        self.operands(op)
            .iter()
            .chain(self.edges(op).iter().flat_map(|&edge| self.edge_args(edge)))
            .copied()
    }

    /// Which of the op's operands belong to the group at `index` in its declaration.
    #[inline]
    #[doc(hidden)]
    pub fn operand_range(&self, op: Op, decl: &Decl, index: usize) -> Range<usize> {
        if !decl.stores_group_sizes {
            return Arity::range(&decl.operands, self.ops[op].operands.len(), index);
        }
        let sizes = &self.group_sizes[self.extra(op).group_sizes as usize..][..=index];
        let end = sizes.iter().sum::<u32>() as usize;
        end - sizes[index] as usize..end
    }

    /// The size of each of the op's operand groups, if its number of operands alone does not tell;
    /// else nothing.
    #[inline]
    #[doc(hidden)]
    pub fn group_sizes(&self, op: Op) -> &[u32] {
        let count = self
            .decl(op)
            .filter(|decl| decl.stores_group_sizes)
            .map_or(0, |decl| decl.operands.len());
        &self.group_sizes[self.extra(op).group_sizes as usize..][..count]
    }

    /// The operands in the group that the op's declaration calls `name`.
    #[inline]
    pub fn operand_group(&self, op: Op, name: &str) -> &[Value] {
        let decl = self
            .decl(op)
            .expect("only declared ops have named operands");
        &self.operands(op)[self.operand_range(op, decl, decl.operand_index(name))]
    }

    /// The one operand that the op's declaration calls `name`.
    #[inline]
    pub fn operand(&self, op: Op, name: &str) -> Value {
        self.operand_group(op, name)[0]
    }

    /// The op's results.
    #[inline]
    pub fn results(&self, op: Op) -> &[Value] {
        self.defs.get(self.ops[op].results)
    }

    /// The first result of an op that has one.
    #[inline]
    pub fn result(&self, op: Op) -> Value {
        self.results(op)[0]
    }

    /// The results in the group that the op's declaration calls `name`.
    pub fn result_group(&self, op: Op, name: &str) -> &[Value] {
        let decl = self.decl(op).expect("only declared ops have named results");
        let results = self.results(op);
        &results[Arity::range(&decl.results, results.len(), decl.result_index(name))]
    }

    /// The op's attributes, declared or not, in no particular order. One at its declared default is
    /// absent.
    #[inline]
    pub fn attrs(&self, op: Op) -> &[NamedAttr] {
        self.attrs.get(self.ops[op].attrs)
    }

    /// The op's attribute `name`.
    #[inline]
    pub fn attr(&self, op: Op, name: &str) -> Option<Attr> {
        self.cx.find(self.attrs(op), name)
    }

    /// The op's attribute `name`, if it is an integer or a case of an enum.
    pub fn int_attr(&self, op: Op, name: &str) -> Option<i64> {
        self.cx.as_int(self.attr(op, name)?)
    }

    /// The op's attribute `name`, if it is a type.
    pub fn type_attr(&self, op: Op, name: &str) -> Option<Type> {
        self.cx.as_type(self.attr(op, name)?)
    }

    /// The attribute `name` of the nearest op around `op` that has it, the outer module included.
    pub fn enclosing_attr(&self, op: Op, name: &str) -> Option<Attr> {
        let inner = self
            .ancestors(op)
            .find_map(|ancestor| self.attr(ancestor, name));
        inner.or_else(|| self.cx.find(&self.outer()?.attrs, name))
    }

    /// The control-flow edges out of the op. Two edges to one block stay distinct.
    #[inline]
    pub fn edges(&self, op: Op) -> &[Edge] {
        self.ops[op]
            .extra
            .map_or(&[], |extra| self.edges.get(self.extras[extra].edges))
    }

    /// The values that an edge passes to the arguments of its target.
    #[inline]
    pub fn edge_args(&self, edge: Edge) -> &[Value] {
        self.uses.get(edge.args)
    }

    /// The op's regions.
    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        self.ops[op].extra.map_or(&[], |extra| {
            self.region_lists.get(self.extras[extra].regions)
        })
    }

    /// The block that holds the op. An erased op has none, and neither has a constant read from
    /// LLVM IR.
    #[inline]
    pub fn block_of(&self, op: Op) -> Option<Block> {
        self.ops[op].block
    }

    /// The op whose region holds this op.
    #[inline]
    pub fn parent(&self, op: Op) -> Option<Op> {
        self.block_owner(self.block_of(op)?)
    }

    /// The ops around this op, from the inside out.
    pub fn ancestors(&self, op: Op) -> impl Iterator<Item = Op> {
        std::iter::successors(self.parent(op), |&op| self.parent(op))
    }

    /// The next op in the same block.
    #[inline]
    pub fn next_op(&self, op: Op) -> Option<Op> {
        self.ops[op].next
    }

    /// The previous op in the same block.
    #[inline]
    pub fn previous_op(&self, op: Op) -> Option<Op> {
        self.ops[op].previous
    }
}
