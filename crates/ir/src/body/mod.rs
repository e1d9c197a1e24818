//! The arena that holds ops, values, blocks and regions.
//!
//! Everything is addressed by a four-byte id. Short lists (operands, results, attributes) are
//! ranges of shared pools, and order is a linked list of ids, so nothing is allocated per op and a
//! body can be [cleared](Body::clear) and reused. There are no use-lists: a pass that needs
//! them builds [`Users`](crate::Users).

mod blocks;
mod compare;
mod edit;
mod ops;
mod pool;
mod prefetch;
mod replace;
mod shape;
mod values;
mod walk;

use std::sync::{Arc, OnceLock};

use inreg_base::{IdVec, define_id};

pub use self::edit::{NewOp, Point};
use self::pool::{List, Pool};
pub use self::shape::{Shape, ShapeCache};
use crate::{Attr, Context, NamedAttr, OpKind, Resources, Symbols, Traits, Type};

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

/// Where an op or a block argument comes from. A pass gives a new op the location of the one it
/// replaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// Bytes from the start of the text that was read. Diagnostics point here.
    pub offset: u32,
    /// The location that the text itself gave, such as `loc("a.c":1:2)`.
    pub attr: Option<Attr>,
}

impl Location {
    /// The location of a constant that belongs to no block, as those of LLVM IR do. A pure op with
    /// this location may be used from anywhere.
    pub const NOWHERE: Location = Location {
        offset: u32::MAX,
        attr: None,
    };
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
    /// Its index among the regions of its owner.
    index: u32,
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
    /// Which of the context's data layouts the attributes state, once the llvm dialect has asked.
    pub layout: OnceLock<usize>,
}

impl Outer {
    /// The rest of a module that has these attributes and symbols.
    pub fn new(attrs: Vec<NamedAttr>, symbols: Symbols) -> Self {
        let layout = OnceLock::new();
        Self {
            attrs,
            symbols,
            layout,
        }
    }
}

/// An arena of IR. Its [top block](Body::top) holds a module, as one `builtin.module` op. While a
/// file is streamed, it holds some of the module's functions and globals instead.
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
    /// Operands and edge arguments. They are apart from `defs` so that one sweep can replace
    /// values.
    uses: Pool<Value>,
    /// Results and block arguments.
    defs: Pool<Value>,
    attrs: Pool<NamedAttr>,
    edges: Pool<Edge>,
    region_lists: Pool<Region>,
    group_sizes: Vec<u32>,
    /// Whether a value that ops may use has changed its type, so that no shape can be trusted.
    has_retyped: bool,
    use_index: replace::LazyUseIndex,
}

/// A whole file in memory.
#[derive(Clone)]
#[non_exhaustive]
pub struct Module<'cx> {
    /// Its top block holds one `builtin.module` op.
    pub body: Body<'cx>,
    /// The blobs and other data that the file keeps apart from its ops.
    pub resources: Resources<'cx>,
    /// What a module of LLVM IR owns beside its ops, such as metadata. `inreg_ll::Tables` reads it.
    #[doc(hidden)]
    pub tables: Option<Arc<dyn std::any::Any + Send + Sync>>,
}

impl<'cx> Module<'cx> {
    /// A module that has no resources.
    pub fn new(body: Body<'cx>) -> Self {
        Self {
            body,
            resources: Resources::default(),
            tables: None,
        }
    }
}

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
            let regions = if is_table {
                walk::Regions::Enter
            } else {
                walk::Regions::Skip
            };
            next = self.next_in_walk(op, regions, None);
        }
        items
    }
}
