//! Building ops at a point in a body.

use inreg_base::recurse;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    Attr, Block, Body, Context, Location, Name, NamedAttr, NewOp, Op, OpKind, Point, Region, Type,
    Value,
};

/// Inserts new ops at one point, in the order in which they are built.
///
/// ```text
/// let sum = builder.op(cx.op_kind("arith.addi")).operands(&[a, b]).value(Type::I32);
/// ```
pub struct Builder<'b, 'cx> {
    /// The body that gets the ops.
    pub body: &'b mut Body<'cx>,
    /// Where they go.
    pub point: Point,
    /// Where they are said to come from.
    pub location: Location,
}

impl<'b, 'cx> Builder<'b, 'cx> {
    /// A builder for ops that go just before `op` and share its location.
    pub fn before(body: &'b mut Body<'cx>, op: Op) -> Self {
        Self {
            point: Point::Before(op),
            location: body.location(op),
            body,
        }
    }

    /// The body's context.
    pub fn cx(&self) -> &'cx Context {
        self.body.cx()
    }

    /// A builder for another point, with the same location.
    pub fn at(&mut self, point: Point) -> Builder<'_, 'cx> {
        Builder {
            body: self.body,
            point,
            location: self.location,
        }
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.body.ty(value)
    }

    /// The types of some values.
    pub fn types(&self, values: &[Value]) -> SmallVec<[Type; 4]> {
        self.body.types(values).collect()
    }

    /// Builds an op with the kind and attributes of `op`, which has no regions or edges, on other
    /// operands.
    pub fn like(&mut self, op: Op, operands: &[Value], results: &[Type]) -> Op {
        self.like_with_regions(op, operands, results, &[])
    }

    fn like_with_regions(
        &mut self,
        op: Op,
        operands: &[Value],
        results: &[Type],
        regions: &[Region],
    ) -> Op {
        let attrs = SmallVec::<[_; 4]>::from_slice(self.body.attrs(op));
        let group_sizes = SmallVec::<[_; 4]>::from_slice(self.body.group_sizes(op));
        let parts = NewOp {
            location: self.location,
            operands,
            group_sizes: &group_sizes,
            results,
            attrs: &attrs,
            regions,
        };
        let new = self.body.create(self.body.kind(op), parts);
        self.body.insert(self.point, new);
        new
    }

    /// Builds a copy of `op` and of all that it holds. `copies` pairs values with those to use in
    /// their place, and gains the values that the copy defines. Each region must have one block at
    /// most.
    pub fn copy(&mut self, op: Op, copies: &mut FxHashMap<Value, Value>) -> Op {
        self.body.refresh(op);
        let operands: SmallVec<[Value; 4]> = self
            .body
            .operands(op)
            .iter()
            .map(|value| *copies.get(value).unwrap_or(value))
            .collect();
        let regions: SmallVec<[Region; 2]> = (0..self.body.regions(op).len())
            .map(|_| self.body.new_region())
            .collect();
        let new =
            self.like_with_regions(op, &operands, &self.types(self.body.results(op)), &regions);
        copies.extend(
            self.body
                .results(op)
                .iter()
                .copied()
                .zip(self.body.results(new).iter().copied()),
        );
        for (index, &region) in regions.iter().enumerate() {
            let Some(old) = self.body.entry_of(op, index) else {
                continue;
            };
            assert!(
                self.body.next_block(old).is_none(),
                "only regions of one block are copied"
            );
            let block = self.append_block(region, &self.types(self.body.args(old)));
            copies.extend(
                self.body
                    .args(old)
                    .iter()
                    .copied()
                    .zip(self.body.args(block).iter().copied()),
            );
            for inner in self.body.ops(old).collect::<Vec<_>>() {
                let location = self.body.location(inner);
                recurse(|| {
                    Builder {
                        body: self.body,
                        point: Point::End(block),
                        location,
                    }
                    .copy(inner, copies)
                });
            }
        }
        new
    }

    /// A region with no owner yet, and its one block, which has arguments of these types.
    pub fn new_region(&mut self, args: &[Type]) -> (Region, Block) {
        let region = self.body.new_region();
        (region, self.append_block(region, args))
    }

    /// A new block at the end of a region.
    pub fn append_block(&mut self, region: Region, args: &[Type]) -> Block {
        let block = self.body.new_block();
        self.body.append_block(region, block);
        for &ty in args {
            self.body.add_arg(block, ty, self.location);
        }
        block
    }

    /// Moves the ops of a block here, all but its terminator, with `args` for its arguments.
    /// Returns the terminator's operands.
    pub fn inline(&mut self, block: Block, args: &[Value]) -> SmallVec<[Value; 4]> {
        for (old, &new) in SmallVec::<[Value; 4]>::from_slice(self.body.args(block))
            .into_iter()
            .zip(args)
        {
            self.body.replace_later(old, new);
        }
        let terminator = self
            .body
            .last_op(block)
            .expect("the block has a terminator");
        while let Some(op) = self.body.first_op(block).filter(|&op| op != terminator) {
            self.body.remove(op);
            self.body.insert(self.point, op);
        }
        self.body.refresh(terminator);
        SmallVec::<[Value; 4]>::from_slice(self.body.operands(terminator))
    }

    /// Starts an op.
    #[inline]
    pub fn op(&mut self, kind: OpKind) -> OpBuilder<'_, 'b, 'cx> {
        OpBuilder {
            builder: self,
            kind,
            operands: SmallVec::new(),
            group_sizes: SmallVec::new(),
            attrs: SmallVec::new(),
            regions: SmallVec::new(),
            edges: Vec::new(),
        }
    }
}

/// An op that is being described. [`build`](Self::build) or [`value`](Self::value) inserts it.
#[must_use]
pub struct OpBuilder<'a, 'b, 'cx> {
    builder: &'a mut Builder<'b, 'cx>,
    kind: OpKind,
    operands: SmallVec<[Value; 4]>,
    group_sizes: SmallVec<[u32; 4]>,
    attrs: SmallVec<[NamedAttr; 2]>,
    regions: SmallVec<[Region; 2]>,
    edges: Vec<(Block, Vec<Value>)>,
}

impl<'cx> OpBuilder<'_, '_, 'cx> {
    /// The body's context.
    pub fn cx(&self) -> &'cx Context {
        self.builder.cx()
    }

    /// Adds operands that each make up a declared group.
    pub fn operands(mut self, values: &[Value]) -> Self {
        self.operands.extend_from_slice(values);
        self.group_sizes.extend(values.iter().map(|_| 1));
        self
    }

    /// Adds the operands of the next optional or variadic group. Empty groups at the end may be
    /// left out.
    pub fn group(mut self, values: &[Value]) -> Self {
        self.operands.extend_from_slice(values);
        self.group_sizes.push(values.len() as u32);
        self
    }

    /// Adds operands to the group at `index` in the op's declaration, whatever groups it already
    /// has.
    #[inline]
    pub fn group_at(mut self, index: usize, values: &[Value]) -> Self {
        if index == self.group_sizes.len() {
            values.iter().for_each(|&value| self.operands.push(value));
            self.group_sizes.push(values.len() as u32);
        } else {
            self.insert_operands(index, values);
        }
        self
    }

    fn insert_operands(&mut self, index: usize, values: &[Value]) {
        if self.group_sizes.len() <= index {
            self.group_sizes.resize(index + 1, 0);
        }
        let end: u32 = self.group_sizes[..=index].iter().sum();
        self.operands.insert_from_slice(end as usize, values);
        self.group_sizes[index] += values.len() as u32;
    }

    /// Adds an attribute, or nothing if it is `None`.
    pub fn attr(self, name: &str, value: impl Into<Option<Attr>>) -> Self {
        let Some(value) = value.into() else {
            return self;
        };
        let cx = self.builder.cx();
        let declared = cx.op_decl(self.kind).and_then(|decl| decl.attr(name));
        let key = declared.map_or_else(|| cx.name(name), |attr| attr.key);
        self.attr_by_key(key, Some(value))
    }

    /// Likewise, for a name that is interned.
    #[doc(hidden)]
    #[inline]
    pub fn attr_by_key(mut self, name: Name, value: Option<Attr>) -> Self {
        if let Some(value) = value {
            self.attrs.push(NamedAttr { name, value });
        }
        self
    }

    /// Adds a region that no op owns yet.
    pub fn region(mut self, region: Region) -> Self {
        self.regions.push(region);
        self
    }

    /// Adds a control-flow edge.
    pub fn edge(mut self, target: Block, args: &[Value]) -> Self {
        self.edges.push((target, args.to_vec()));
        self
    }

    /// Inserts the op, with results of these types.
    pub fn build(mut self, results: &[Type]) -> Op {
        let Builder {
            body,
            point,
            location,
        } = self.builder;
        let decl = body.cx().op_decl(self.kind);
        match decl.filter(|decl| decl.stores_group_sizes) {
            Some(decl) => self.group_sizes.resize(decl.operands.len(), 0),
            None => self.group_sizes.clear(),
        }
        let parts = NewOp {
            location: *location,
            operands: &self.operands,
            group_sizes: &self.group_sizes,
            results,
            attrs: &self.attrs,
            regions: &self.regions,
        };
        let op = body.create(self.kind, parts);
        for (target, args) in &self.edges {
            body.add_edge(op, *target, args);
        }
        body.insert(*point, op);
        op
    }

    /// Inserts the op with one result, and returns that.
    pub fn value(self, ty: Type) -> Value {
        // The result is the next value that the body makes.
        let result = inreg_base::Id::new(self.builder.body.value_count());
        self.build(&[ty]);
        result
    }
}
