//! The arena that holds ops, values, blocks and regions, and the ways to read it.
//!
//! Everything is addressed by a four-byte id. Short lists (operands, results, attributes) are ranges of
//! shared pools, and order is a linked list of ids, so nothing is allocated per op and a body can be
//! [cleared](Body::clear) and reused. There are no use-lists: see [`Body::replace`].

mod edit;
mod pool;
mod prefetch;
mod shape;

use std::ops::Range;
use std::sync::Arc;

use inreg_base::{IdVec, define_id};

pub use self::edit::{NewOp, Point};
use self::pool::{List, Pool};
pub use self::shape::{Shape, ShapeCache};
use crate::decl::{Arity, Decl};
use crate::{Attr, Context, NamedAttr, OpKind, Signedness, Symbols, Traits, Type, TypeKind};

define_id! {
    /// An operation in a [`Body`]. Ids grow in order of creation.
    #[derive(PartialOrd, Ord)]
    pub struct Op
}
define_id! {
    /// An SSA value in a [`Body`]: an op's result or a block's argument.
    #[derive(PartialOrd, Ord)]
    pub struct Value
}
define_id! {
    /// A block in a [`Body`].
    #[derive(PartialOrd, Ord)]
    pub struct Block
}
define_id! {
    /// A region in a [`Body`].
    #[derive(PartialOrd, Ord)]
    pub struct Region
}

/// Where an op or a block argument comes from. A pass gives a new op the location of the one it replaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// Bytes from the start of the text that was read. Diagnostics point here.
    pub offset: u32,
    /// The location that the text itself gave, such as `loc("a.c":1:2)`.
    pub attr: Option<Attr>,
}

impl Location {
    /// The location of a constant that belongs to no block, as those of LLVM IR do. A pure op with this
    /// location may be used from anywhere.
    pub const NOWHERE: Location = Location { offset: u32::MAX, attr: None };
}

/// What defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Def {
    /// A result of an op.
    Result { op: Op, index: u32 },
    /// An argument of a block.
    Argument { block: Block, index: u32 },
    /// Nothing yet: see [`Body::new_value`].
    Pending,
    /// Nothing any more: see [`Body::replace`].
    Replaced(Value),
}

/// A control-flow edge out of a terminator. [`Body::edge_args`] gives the values that it passes.
///
/// The edges of an undeclared op pass nothing that we know of: all its operands are ordinary ones.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The block that control goes to.
    pub target: Block,
    args: List,
}

#[derive(Clone)]
struct OpData {
    kind: OpKind,
    block: Option<Block>,
    previous: Option<Op>,
    next: Option<Op>,
    location: Location,
    operands: List,
    results: List,
    attrs: List,
    extra: Option<Extra>,
    shape: Option<Shape>,
}

const _: () = assert!(size_of::<OpData>() == 56);

define_id!(struct Extra);

/// The parts that most ops lack.
#[derive(Clone, Copy, Default)]
struct ExtraData {
    edges: List,
    regions: List,
    /// Where `group_sizes` has the op's sizes, if its declaration needs them stored.
    group_sizes: u32,
}

#[derive(Clone)]
struct ValueData {
    ty: Type,
    def: Def,
    /// Meaningful for block arguments; a result has its op's location.
    location: Location,
}

#[derive(Clone, Default)]
struct BlockData {
    region: Option<Region>,
    next: Option<Block>,
    first: Option<Op>,
    last: Option<Op>,
    args: List,
}

#[derive(Clone, Default)]
struct RegionData {
    owner: Option<Op>,
    first: Option<Block>,
    last: Option<Block>,
}

/// What a body that holds only some of a module's ops knows about the rest.
#[derive(Default)]
pub struct Outer {
    /// The attributes of the module, such as its data layout.
    pub attrs: Vec<NamedAttr>,
    /// Every symbol of the module.
    pub symbols: Symbols,
}

/// An arena of IR. Its [top block](Body::top) holds either a whole module, as one `builtin.module` op,
/// or some of a module's functions and globals, with an [`Outer`] that stands for the rest.
///
/// Using an id with another body than the one that made it gives nonsense or a panic.
#[derive(Clone)]
pub struct Body<'cx> {
    cx: &'cx Context,
    outer: Option<Arc<Outer>>,
    ops: IdVec<Op, OpData>,
    extras: IdVec<Extra, ExtraData>,
    values: IdVec<Value, ValueData>,
    blocks: IdVec<Block, BlockData>,
    regions: IdVec<Region, RegionData>,
    /// Operands and edge arguments. They are apart from `defs` so that one sweep can replace values.
    uses: Pool<Value>,
    /// Results and block arguments.
    defs: Pool<Value>,
    attrs: Pool<NamedAttr>,
    edges: Pool<Edge>,
    region_lists: Pool<Region>,
    group_sizes: Vec<u32>,
    /// Whether a value that ops may use has changed its type, so that no shape can be trusted.
    has_retyped: bool,
}

/// A whole file in memory.
#[derive(Clone)]
#[non_exhaustive]
pub struct Module<'cx> {
    /// Its top block holds one `builtin.module` op.
    pub body: Body<'cx>,
    /// The text of the file's `{-# ... #-}` sections, which hold resources.
    pub resources: Vec<u8>,
}

impl<'cx> Module<'cx> {
    /// A module that has no resources.
    pub fn new(body: Body<'cx>) -> Self {
        Self { body, resources: Vec::new() }
    }
}

/// The body as a whole.
impl<'cx> Body<'cx> {
    /// The context that the body's types, attributes and op kinds belong to.
    #[inline]
    pub fn cx(&self) -> &'cx Context {
        self.cx
    }

    /// The block that holds the outermost ops.
    #[inline]
    pub fn top(&self) -> Block {
        Block::at(0)
    }

    /// The rest of the module, if this body holds only a part of it.
    #[doc(hidden)]
    pub fn outer(&self) -> Option<&Outer> {
        self.outer.as_deref()
    }

    /// An upper bound on the ids of ops, which is also the id of the next one.
    #[doc(hidden)]
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    /// An upper bound on the ids of values.
    #[doc(hidden)]
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// An upper bound on the ids of blocks.
    #[doc(hidden)]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The ops of a module, nested modules looked through: its functions, globals and the like.
    pub fn items(&self) -> Vec<Op> {
        let mut items = Vec::new();
        let mut next = self.first_op(self.top());
        while let Some(op) = next {
            let is_table = self.has(op, Traits::SYMBOL_TABLE);
            if !is_table {
                items.push(op);
            }
            next = self.next_in_walk(op, is_table, None);
        }
        items
    }
}

/// Ops.
impl<'cx> Body<'cx> {
    #[inline]
    fn extra(&self, op: Op) -> ExtraData {
        self.ops[op].extra.map_or_else(ExtraData::default, |extra| self.extras[extra])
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
        self.decl(op).is_some_and(|decl| decl.traits.contains(traits))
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
        self.operands(op).iter().chain(self.edges(op).iter().flat_map(|&edge| self.edge_args(edge))).copied()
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

    /// The size of each of the op's operand groups, if its number of operands alone does not tell; else nothing.
    #[inline]
    #[doc(hidden)]
    pub fn group_sizes(&self, op: Op) -> &[u32] {
        let count = self.decl(op).filter(|decl| decl.stores_group_sizes).map_or(0, |decl| decl.operands.len());
        &self.group_sizes[self.extra(op).group_sizes as usize..][..count]
    }

    /// The operands in the group that the op's declaration calls `name`.
    #[inline]
    pub fn operand_group(&self, op: Op, name: &str) -> &[Value] {
        let decl = self.decl(op).expect("only declared ops have named operands");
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
        let (decl, results) = (self.decl(op).expect("only declared ops have named results"), self.results(op));
        &results[Arity::range(&decl.results, results.len(), decl.result_index(name))]
    }

    /// The op's attributes, declared or not, in no particular order. One at its declared default is absent.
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
        let inner = self.ancestors(op).find_map(|ancestor| self.attr(ancestor, name));
        inner.or_else(|| self.cx.find(&self.outer()?.attrs, name))
    }

    /// The control-flow edges out of the op. Two edges to one block stay distinct.
    #[inline]
    pub fn edges(&self, op: Op) -> &[Edge] {
        self.ops[op].extra.map_or(&[], |extra| self.edges.get(self.extras[extra].edges))
    }

    /// The values that an edge passes to the arguments of its target.
    #[inline]
    pub fn edge_args(&self, edge: Edge) -> &[Value] {
        self.uses.get(edge.args)
    }

    /// The op's regions.
    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        self.ops[op].extra.map_or(&[], |extra| self.region_lists.get(self.extras[extra].regions))
    }

    /// The block that holds the op. An erased op has none, and neither has a constant read from LLVM IR.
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

    /// `root` and every op inside it, in the order of the text.
    pub fn walk(&self, root: Op) -> impl Iterator<Item = Op> {
        std::iter::successors(Some(root), move |&op| self.next_in_walk(op, true, Some(root)))
    }

    /// Every op of the body, in the order of the text.
    pub fn walk_all(&self) -> impl Iterator<Item = Op> {
        std::iter::successors(self.first_op(self.top()), |&op| self.next_in_walk(op, true, None))
    }

    #[inline]
    fn next_in_walk(&self, op: Op, descend: bool, root: Option<Op>) -> Option<Op> {
        match self.next_op(op) {
            Some(next) if self.regions(op).is_empty() && Some(op) != root => Some(next),
            _ => self.next_in_other_block(op, descend, root),
        }
    }

    fn next_in_other_block(&self, mut op: Op, descend: bool, root: Option<Op>) -> Option<Op> {
        if Some(op) != root
            && self.regions(op).is_empty()
            && let Some(first) = self.next_block(self.block_of(op)?).and_then(|block| self.first_op(block))
        {
            return Some(first);
        }
        let first_from = |block| std::iter::successors(block, |&b| self.next_block(b)).find_map(|b| self.first_op(b));
        let first_in = |regions: &[Region]| regions.iter().find_map(|&region| first_from(self.entry(region)));
        if descend && let Some(inner) = first_in(self.regions(op)) {
            return Some(inner);
        }
        while Some(op) != root {
            let block = self.block_of(op)?;
            if let Some(next) = self.next_op(op).or_else(|| first_from(self.next_block(block))) {
                return Some(next);
            }
            op = self.block_owner(block)?;
            let regions = self.regions(op);
            let done = regions.iter().position(|&region| Some(region) == self.region_of(block))?;
            if let Some(next) = first_in(&regions[done + 1..]) {
                return Some(next);
            }
        }
        None
    }
}

/// Values.
impl Body<'_> {
    /// The value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The types of some values.
    #[inline]
    pub fn types<'a>(&'a self, values: &'a [Value]) -> impl ExactSizeIterator<Item = Type> + Clone + 'a {
        values.iter().map(|&value| self.ty(value))
    }

    /// What defines the value.
    #[inline]
    pub fn def(&self, value: Value) -> Def {
        self.values[value].def
    }

    /// The op that the value is a result of.
    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        match self.def(value) {
            Def::Result { op, .. } => Some(op),
            _ => None,
        }
    }

    /// The block that holds the value's op, or that the value is an argument of.
    #[inline]
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.def(value) {
            Def::Result { op, .. } => self.block_of(op),
            Def::Argument { block, .. } => Some(block),
            Def::Pending | Def::Replaced(_) => None,
        }
    }

    /// Where the value comes from.
    pub fn value_location(&self, value: Value) -> Location {
        self.defining_op(value).map_or(self.values[value].location, |op| self.location(op))
    }

    /// The `value` attribute of the constant op that defines the value, whether or not it is in a block.
    pub fn constant_of(&self, value: Value) -> Option<Attr> {
        self.attr(self.defining_op(value).filter(|&op| self.has(op, Traits::CONSTANT))?, "value")
    }

    /// The sign-extended value of an integer constant that fits 64 bits.
    pub fn int_constant_of(&self, value: Value) -> Option<i64> {
        let (cx, attr, ty) = (self.cx, self.constant_of(value)?, self.ty(value));
        let (number, written) = (cx.as_int(attr)?, cx.attr(attr).ty()?);
        if written == ty {
            return Some(number);
        }
        // The attribute has another width than the result. `true` and unsigned numbers are extended with zeros.
        let number = match cx.ty(written) {
            TypeKind::Integer { width: width @ 1, .. }
            | TypeKind::Integer { width: width @ ..64, signedness: Signedness::Unsigned } => {
                number & ((1u64 << width) - 1) as i64
            }
            _ => number,
        };
        cx.ty(ty).bit_width().and_then(|_| cx.as_int(cx.int_attr(ty, number)))
    }
}

/// Blocks and regions.
impl Body<'_> {
    /// The block's arguments.
    #[inline]
    pub fn args(&self, block: Block) -> &[Value] {
        self.defs.get(self.blocks[block].args)
    }

    /// The block's ops, in order.
    #[inline]
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> + Clone {
        std::iter::successors(self.first_op(block), |&op| self.next_op(op))
    }

    /// The block's first op.
    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first
    }

    /// The block's last op, which is its terminator if it needs one.
    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last
    }

    /// The control-flow edges out of the block.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Edge] {
        self.last_op(block).map_or(&[], |op| self.edges(op))
    }

    /// The next block in the same region.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next
    }

    /// The region that holds the block.
    #[inline]
    pub fn region_of(&self, block: Block) -> Option<Region> {
        self.blocks[block].region
    }

    /// The op whose region holds the block.
    #[inline]
    pub fn block_owner(&self, block: Block) -> Option<Op> {
        self.owner(self.region_of(block)?)
    }

    /// The region's blocks, in order.
    #[inline]
    pub fn blocks(&self, region: Region) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(self.entry(region), |&block| self.next_block(block))
    }

    /// The region's first block.
    #[inline]
    pub fn entry(&self, region: Region) -> Option<Block> {
        self.regions[region].first
    }

    /// The first block of the op's region at `index`.
    pub fn entry_of(&self, op: Op, index: usize) -> Option<Block> {
        self.entry(*self.regions(op).get(index)?)
    }

    /// The op that the region belongs to.
    #[inline]
    pub fn owner(&self, region: Region) -> Option<Op> {
        self.regions[region].owner
    }

    /// Whether the region's ops may be unordered: it is declared so, or is the one block of an unknown op.
    #[doc(hidden)]
    pub fn may_be_graph(&self, region: Region) -> bool {
        let decl = self.owner(region).and_then(|owner| self.decl(owner));
        self.regions[region].first == self.regions[region].last
            && decl.is_none_or(|decl| decl.traits.contains(Traits::GRAPH))
    }
}
