//! The ways to change a [`Body`]. None of them checks that the IR stays valid; the verifier does.

use std::sync::Arc;

use inreg_base::{Id, IdVec};

use super::pool::{List, Pool};
use super::{
    Block, BlockData, Body, Def, Edge, Extra, ExtraData, Location, Op, OpData, Outer, Region,
    RegionData, Value, ValueData,
};
use crate::{Attr, Context, Name, NamedAttr, OpKind, Traits, Type};

/// The parts of an op, for [`Body::create`]. A pass will find [`Builder`](crate::Builder) handier.
#[derive(Clone, Copy, Default)]
pub struct NewOp<'a> {
    /// Where the op comes from.
    pub location: Location,
    /// The operands of every group, in declared order, without the values that edges pass.
    pub operands: &'a [Value],
    /// The size of each operand group. Needed only if several groups are optional or variadic.
    pub group_sizes: &'a [u32],
    /// The types of the results.
    pub results: &'a [Type],
    /// The attributes, with distinct names.
    pub attrs: &'a [NamedAttr],
    /// Regions that no op owns yet.
    pub regions: &'a [Region],
}

/// A place to insert an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// Just before an op.
    Before(Op),
    /// After all that a block holds.
    End(Block),
}

/// Making things.
impl<'cx> Body<'cx> {
    /// A body with an empty top block.
    pub fn new(cx: &'cx Context) -> Self {
        let mut body = Self {
            cx,
            outer: None,
            ops: IdVec::default(),
            extras: IdVec::default(),
            values: IdVec::default(),
            blocks: IdVec::default(),
            regions: IdVec::default(),
            uses: Pool::default(),
            defs: Pool::default(),
            attrs: Pool::default(),
            edges: Pool::default(),
            region_lists: Pool::default(),
            group_sizes: Vec::new(),
            has_retyped: false,
            use_index: Default::default(),
        };
        body.clear();
        body
    }

    /// Empties the body, keeping its memory and its [`Outer`].
    #[doc(hidden)]
    pub fn clear(&mut self) {
        self.ops.clear();
        self.extras.clear();
        self.values.clear();
        self.blocks.clear();
        self.regions.clear();
        self.uses.0.clear();
        self.defs.0.clear();
        self.attrs.0.clear();
        self.edges.0.clear();
        self.region_lists.0.clear();
        self.group_sizes.clear();
        self.has_retyped = false;
        self.use_index.forget();
        let region = self.new_region();
        let top = self.new_block();
        self.append_block(region, top);
    }

    /// Makes room for the ops in a text of this length if it is huge, so that they are not copied
    /// as the body grows.
    #[doc(hidden)]
    pub fn reserve_for_text(&mut self, length: usize) {
        // Few texts have shorter lines than this, and some are mostly data.
        let ops = if length < 1 << 20 {
            0
        } else {
            (length / 24).min(1 << 22)
        };
        self.ops.reserve(ops);
        self.values.reserve(ops);
        self.uses.0.reserve(2 * ops);
        self.defs.0.reserve(ops);
        self.attrs.0.reserve(ops);
    }

    /// Makes this a copy of another body of the same context, keeping its memory and its [`Outer`].
    #[doc(hidden)]
    pub fn copy_from(&mut self, other: &Self) {
        self.ops.copy_from(&other.ops);
        self.extras.copy_from(&other.extras);
        self.values.copy_from(&other.values);
        self.blocks.copy_from(&other.blocks);
        self.regions.copy_from(&other.regions);
        self.uses.0.clone_from(&other.uses.0);
        self.defs.0.clone_from(&other.defs.0);
        self.attrs.0.clone_from(&other.attrs.0);
        self.edges.0.clone_from(&other.edges.0);
        self.region_lists.0.clone_from(&other.region_lists.0);
        self.group_sizes.clone_from(&other.group_sizes);
        self.has_retyped = other.has_retyped;
        self.use_index.forget();
    }

    /// Makes this a body for part of the module that `outer` describes.
    #[doc(hidden)]
    pub fn set_outer(&mut self, outer: Arc<Outer>) {
        self.outer = Some(outer);
    }

    /// A region with no blocks and no owner.
    pub fn new_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// A block in no region.
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Puts a block that is in no region at the end of one.
    pub fn append_block(&mut self, region: Region, block: Block) {
        self.blocks[block].region = Some(region);
        match self.regions[region].last.replace(block) {
            Some(last) => self.blocks[last].next = Some(block),
            None => self.regions[region].first = Some(block),
        }
    }

    /// Puts a new block just after `block`, and moves the op `first` and those after it there.
    pub fn split_block(&mut self, block: Block, first: Option<Op>) -> Block {
        let BlockData { region, next, .. } = self.blocks[block];
        let new = self.blocks.push(BlockData {
            region,
            next,
            ..BlockData::default()
        });
        self.blocks[block].next = Some(new);
        if let Some(region) = region.filter(|_| next.is_none()) {
            self.regions[region].last = Some(new);
        }
        let mut rest = first;
        while let Some(op) = rest {
            rest = self.next_op(op);
            self.remove(op);
            self.insert(Point::End(new), op);
        }
        new
    }

    /// Moves all the blocks of `from` to just after `block`, which is in another region.
    pub fn move_blocks_after(&mut self, from: Region, block: Block) {
        let BlockData { region, next, .. } = self.blocks[block];
        let (Some(first), Some(last)) = (
            self.regions[from].first.take(),
            self.regions[from].last.take(),
        ) else {
            return;
        };
        let mut moved = Some(first);
        while let Some(each) = moved {
            self.blocks[each].region = region;
            moved = self.blocks[each].next;
        }
        (self.blocks[block].next, self.blocks[last].next) = (Some(first), next);
        if let Some(region) = region.filter(|_| next.is_none()) {
            self.regions[region].last = Some(last);
        }
    }

    /// A value that ops can use before anything defines it: a forward reference, or a merge that
    /// may turn out needless. Later, [`add_results`](Self::add_results),
    /// [`add_args`](Self::add_args) or [`replace`](Self::replace) must settle it.
    #[inline]
    pub fn new_value(&mut self, ty: Type, location: Location) -> Value {
        self.values.push(ValueData {
            ty,
            def: Def::Pending,
            location,
        })
    }

    /// An op in no block.
    #[inline]
    #[doc(hidden)]
    pub fn create(&mut self, kind: OpKind, parts: NewOp<'_>) -> Op {
        let op = Op::new(self.ops.len());
        let results = parts.results.iter().zip(0..).map(|(&ty, index)| {
            self.values.push(ValueData {
                ty,
                def: Def::Result { op, index },
                location: parts.location,
            })
        });
        let results = self.defs.add(results);
        let stored = self.sizes_to_store(kind, parts.group_sizes);
        let has_extra = !stored.is_empty() || !parts.regions.is_empty();
        let extra = has_extra.then(|| self.add_extra(op, stored, parts.regions));
        self.ops.push(OpData {
            kind,
            block: None,
            previous: None,
            next: None,
            location: parts.location,
            operands: self.uses.add(parts.operands.iter().copied()),
            results,
            attrs: self.attrs.add(parts.attrs.iter().copied()),
            extra,
            shape: None,
        })
    }

    /// The sizes of an op's operand groups, if its declaration needs them stored.
    #[inline]
    fn sizes_to_store<'a>(&self, kind: OpKind, sizes: &'a [u32]) -> &'a [u32] {
        let storing = || self.cx.op_decl(kind).filter(|decl| decl.stores_group_sizes);
        if sizes.is_empty() {
            debug_assert!(storing().is_none(), "the op needs the size of each group");
            return &[];
        }
        storing().map_or(&[], |decl| {
            let name = &decl.name;
            assert_eq!(
                sizes.len(),
                decl.operands.len(),
                "{name} needs the size of each group"
            );
            sizes
        })
    }

    fn add_extra(&mut self, op: Op, group_sizes: &[u32], regions: &[Region]) -> Extra {
        for (&region, index) in regions.iter().zip(0..) {
            self.regions[region].owner = Some(op);
            self.regions[region].index = index;
        }
        let first_size = self.group_sizes.len() as u32;
        group_sizes
            .iter()
            .for_each(|&size| self.group_sizes.push(size));
        let regions = self.region_lists.add(regions.iter().copied());
        self.extras.push(ExtraData {
            edges: List::default(),
            regions,
            group_sizes: first_size,
        })
    }
}

/// Placing ops.
impl Body<'_> {
    /// The point just after an op that is in a block.
    pub fn after(&self, op: Op) -> Point {
        self.next_op(op).map_or_else(
            || Point::End(self.block_of(op).expect("the op is in a block")),
            Point::Before,
        )
    }

    /// The first point in a block that admits new ops: after those that must lead it, such as a
    /// landing pad.
    pub fn start_of(&self, block: Block) -> Point {
        self.ops(block)
            .find(|&op| !self.has(op, Traits::LEADS_BLOCK))
            .map_or(Point::End(block), Point::Before)
    }

    /// Puts an op that is in no block at `point`.
    #[inline]
    pub fn insert(&mut self, point: Point, op: Op) {
        let (block, next) = match point {
            Point::Before(next) => (
                self.block_of(next).expect("the point is in a block"),
                Some(next),
            ),
            Point::End(block) => (block, None),
        };
        let previous = match next {
            Some(next) => self.ops[next].previous.replace(op),
            None => self.blocks[block].last.replace(op),
        };
        match previous {
            Some(previous) => self.ops[previous].next = Some(op),
            None => self.blocks[block].first = Some(op),
        }
        let data = &mut self.ops[op];
        (data.block, data.previous, data.next) = (Some(block), previous, next);
    }

    /// Takes an op out of its block, if it is in one. It can still be read, and be inserted
    /// elsewhere.
    #[inline]
    pub fn remove(&mut self, op: Op) {
        let data = &mut self.ops[op];
        let (Some(block), previous, next) =
            (data.block.take(), data.previous.take(), data.next.take())
        else {
            return;
        };
        match previous {
            Some(previous) => self.ops[previous].next = next,
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.ops[next].previous = previous,
            None => self.blocks[block].last = previous,
        }
    }
}

/// Changing ops and blocks.
impl Body<'_> {
    /// Sets where an op comes from.
    pub fn set_location(&mut self, op: Op, location: Location) {
        self.ops[op].location = location;
    }

    /// Sets where a block argument comes from.
    pub fn set_value_location(&mut self, value: Value, location: Location) {
        self.values[value].location = location;
    }

    /// Changes the type of a value, and of nothing that defines or uses it.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value].ty = ty;
        self.has_retyped = true;
    }

    /// The op's operands, to change in place.
    pub fn operands_mut(&mut self, op: Op) -> &mut [Value] {
        self.set_shape(op, None);
        self.use_index.touch(self.ops[op].operands);
        self.uses.get_mut(self.ops[op].operands)
    }

    /// Appends values to the variadic operand group at `index` in the op's declaration.
    pub fn add_operands(&mut self, op: Op, index: usize, values: &[Value]) {
        self.set_shape(op, None);
        let decl = self
            .decl(op)
            .expect("only declared ops have operand groups");
        let end = self.operand_range(op, decl, index).end;
        if decl.stores_group_sizes {
            let sizes = self.extra(op).group_sizes as usize;
            self.group_sizes[sizes + index] += values.len() as u32;
        }
        self.uses.insert(&mut self.ops[op].operands, end, values);
        self.use_index.touch(self.ops[op].operands);
    }

    /// Appends [new values](Self::new_value) to the op's results.
    pub fn add_results(&mut self, op: Op, values: &[Value]) {
        self.set_shape(op, None);
        let list = &mut self.ops[op].results;
        for (&value, index) in values.iter().zip(list.len() as u32..) {
            self.values[value].def = Def::Result { op, index };
        }
        self.defs.insert(list, list.len(), values);
    }

    /// Appends [new values](Self::new_value) to the block's arguments.
    pub fn add_args(&mut self, block: Block, values: &[Value]) {
        let list = &mut self.blocks[block].args;
        for (&value, index) in values.iter().zip(list.len() as u32..) {
            self.values[value].def = Def::Argument { block, index };
        }
        self.defs.insert(list, list.len(), values);
    }

    /// Appends one argument to the block.
    pub fn add_arg(&mut self, block: Block, ty: Type, location: Location) -> Value {
        let value = self.new_value(ty, location);
        self.add_args(block, &[value]);
        value
    }

    /// Appends a control-flow edge to the op.
    #[inline]
    pub fn add_edge(&mut self, op: Op, target: Block, args: &[Value]) {
        let edge = Edge {
            target,
            args: self.uses.add(args.iter().copied()),
        };
        let extra = *self.ops[op]
            .extra
            .get_or_insert_with(|| self.extras.push(ExtraData::default()));
        let list = &mut self.extras[extra].edges;
        self.edges.insert(list, list.len(), &[edge]);
    }

    /// Appends values to those that the op's edge at `index` passes.
    pub fn add_edge_args(&mut self, op: Op, index: usize, values: &[Value]) {
        let list = &mut self.edges.get_mut(self.extra(op).edges)[index].args;
        self.uses.insert(list, list.len(), values);
    }

    /// Makes the op's edge at `index` lead to another block.
    pub fn set_edge_target(&mut self, op: Op, index: usize, target: Block) {
        self.edges.get_mut(self.extra(op).edges)[index].target = target;
    }

    /// The values that an edge passes, to change in place.
    pub fn edge_args_mut(&mut self, edge: Edge) -> &mut [Value] {
        self.use_index.touch(edge.args);
        self.uses.get_mut(edge.args)
    }

    /// The op's attributes, to change in place.
    #[doc(hidden)]
    pub fn attrs_mut(&mut self, op: Op) -> &mut [NamedAttr] {
        self.set_shape(op, None);
        self.attrs.get_mut(self.ops[op].attrs)
    }

    /// Sets an attribute of the op, or removes it.
    pub fn set_attr(&mut self, op: Op, name: Name, value: Option<Attr>) {
        self.set_shape(op, None);
        let list = &mut self.ops[op].attrs;
        self.attrs.retain(list, |_, attr| attr.name != name);
        if let Some(value) = value {
            self.attrs
                .insert(list, list.len(), &[NamedAttr { name, value }]);
        }
    }
}

/// Shortening lists. `keep` is given each item's position; what it drops must be unused, or
/// replaced.
impl Body<'_> {
    /// Drops some operands of the group at `index` in the op's declaration. Positions count from
    /// the group's start.
    pub fn retain_operands(&mut self, op: Op, index: usize, keep: impl Fn(usize) -> bool) {
        self.set_shape(op, None);
        let decl = self
            .decl(op)
            .expect("only declared ops have operand groups");
        let group = self.operand_range(op, decl, index);
        if decl.stores_group_sizes {
            let sizes = self.extra(op).group_sizes as usize;
            let kept = (0..group.len()).filter(|&at| keep(at)).count();
            self.group_sizes[sizes + index] = kept as u32;
        }
        self.use_index.touch(self.ops[op].operands);
        self.uses.retain(&mut self.ops[op].operands, |at, _| {
            !group.contains(&at) || keep(at - group.start)
        });
    }

    /// Drops some of the values that the op's edge at `index` passes.
    pub fn retain_edge_args(&mut self, op: Op, index: usize, keep: impl Fn(usize) -> bool) {
        self.use_index.touch(self.edges(op)[index].args);
        self.uses.retain(
            &mut self.edges.get_mut(self.extra(op).edges)[index].args,
            |at, _| keep(at),
        );
    }

    /// Drops some of the op's results.
    pub fn retain_results(&mut self, op: Op, keep: impl Fn(usize) -> bool) {
        self.set_shape(op, None);
        self.defs
            .retain(&mut self.ops[op].results, |at, _| keep(at));
        self.renumber(self.ops[op].results);
    }

    /// Drops some of the block's arguments.
    pub fn retain_args(&mut self, block: Block, keep: impl Fn(usize) -> bool) {
        self.defs
            .retain(&mut self.blocks[block].args, |at, _| keep(at));
        self.renumber(self.blocks[block].args);
    }

    fn renumber(&mut self, list: List) {
        for (&value, at) in self.defs.get(list).iter().zip(0..) {
            if let Def::Result { index, .. } | Def::Argument { index, .. } =
                &mut self.values[value].def
            {
                *index = at;
            }
        }
    }

    /// Takes the blocks that `keep` refuses out of a region. They keep their ops.
    pub fn retain_blocks(&mut self, region: Region, keep: impl Fn(Block) -> bool) {
        let mut next = self.regions[region].first.take();
        self.regions[region].last = None;
        while let Some(block) = next {
            next = self.blocks[block].next.take();
            self.blocks[block].region = None;
            if keep(block) {
                self.append_block(region, block);
            }
        }
    }
}
