//! The emitter, and the ways to emit any op. The other files add those for one dialect each.

use inreg_base::recurse;
use inreg_dialects::{builtin, ub};
use inreg_ir::{
    Attr, Block, Body, Builder, Context, Location, NewOp, Op, OpBuilder, OpKind, Point, Region, Type, Value,
};
use smallvec::SmallVec;

use crate::Values;

/// Inserts ops at one point, in the order in which they are emitted.
///
/// ```text
/// let rows = e.mul(vscale, 4);
/// e.for_each((0, rows, 1), |e, row| { let x = e.load(from, &[row]); e.store(x, to, &[row]) });
/// ```
pub struct Emitter<'b, 'cx> {
    /// The body that gets the ops.
    pub body: &'b mut Body<'cx>,
    /// Where they go.
    pub point: Point,
    /// Where they are said to come from.
    pub location: Location,
}

impl<'b, 'cx> Emitter<'b, 'cx> {
    /// An emitter of ops that go just before `op` and share its location.
    pub fn before(body: &'b mut Body<'cx>, op: Op) -> Self {
        Self { point: Point::Before(op), location: body.location(op), body }
    }

    /// An emitter for another point, with the same location.
    pub fn at(&mut self, point: Point) -> Emitter<'_, 'cx> {
        Emitter { body: self.body, point, location: self.location }
    }

    /// The body's context.
    pub fn cx(&self) -> &'cx Context {
        self.body.cx()
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.body.ty(value)
    }

    /// The types of some values.
    pub fn types(&self, values: &[Value]) -> SmallVec<[Type; 4]> {
        self.body.types(values).collect()
    }

    /// Emits an op that has at most one optional or variadic operand group.
    pub fn op(&mut self, kind: OpKind, operands: &[Value], results: &[Type], attrs: &[(&str, Attr)]) -> Op {
        self.build(kind, results, |op| attrs.iter().fold(op.group(operands), |op, &(name, attr)| op.attr(name, attr)))
    }

    /// Emits such an op with one result, and returns that.
    pub fn value(&mut self, kind: OpKind, operands: &[Value], ty: Type, attrs: &[(&str, Attr)]) -> Value {
        let op = self.op(kind, operands, &[ty], attrs);
        self.body.result(op)
    }

    /// Emits any op, which `describe` gives its operand groups, attributes, regions and edges.
    pub fn build(
        &mut self,
        kind: OpKind,
        results: &[Type],
        describe: impl for<'a, 'c> FnOnce(OpBuilder<'a, 'c, 'cx>) -> OpBuilder<'a, 'c, 'cx>,
    ) -> Op {
        describe(Builder { body: self.body, point: self.point, location: self.location }.op(kind)).build(results)
    }

    /// Emits any op with one result, and returns that.
    pub fn build_value(
        &mut self,
        kind: OpKind,
        ty: Type,
        describe: impl for<'a, 'c> FnOnce(OpBuilder<'a, 'c, 'cx>) -> OpBuilder<'a, 'c, 'cx>,
    ) -> Value {
        let op = self.build(kind, &[ty], describe);
        self.body.result(op)
    }

    /// Emits an op with the kind and attributes of `op`, which has no regions or edges, on other operands.
    pub fn like(&mut self, op: Op, operands: &[Value], results: &[Type]) -> Op {
        self.like_with_regions(op, operands, results, &[])
    }

    fn like_with_regions(&mut self, op: Op, operands: &[Value], results: &[Type], regions: &[Region]) -> Op {
        let attrs = SmallVec::<[_; 4]>::from_slice(self.body.attrs(op));
        let group_sizes = SmallVec::<[_; 4]>::from_slice(self.body.group_sizes(op));
        let parts =
            NewOp { location: self.location, operands, group_sizes: &group_sizes, results, attrs: &attrs, regions };
        let new = self.body.create(self.body.kind(op), parts);
        self.body.insert(self.point, new);
        new
    }

    /// Emits a copy of `op` and of all that it holds. `copies` pairs values with those to use in their place, and
    /// gains the values that the copy defines. Each region must have one block at most.
    pub fn copy(&mut self, op: Op, copies: &mut rustc_hash::FxHashMap<Value, Value>) -> Op {
        self.body.refresh(op);
        let operands: Values = self.body.operands(op).iter().map(|value| *copies.get(value).unwrap_or(value)).collect();
        let regions: SmallVec<[Region; 2]> = (0..self.body.regions(op).len()).map(|_| self.body.new_region()).collect();
        let new = self.like_with_regions(op, &operands, &self.types(self.body.results(op)), &regions);
        copies.extend(self.body.results(op).iter().copied().zip(self.body.results(new).iter().copied()));
        for (index, &region) in regions.iter().enumerate() {
            let Some(old) = self.body.entry_of(op, index) else { continue };
            assert!(self.body.next_block(old).is_none(), "only regions of one block are copied");
            let block = self.append_block(region, &self.types(self.body.args(old)));
            copies.extend(self.body.args(old).iter().copied().zip(self.body.args(block).iter().copied()));
            for inner in self.body.ops(old).collect::<Vec<_>>() {
                let location = self.body.location(inner);
                recurse(|| Emitter { body: self.body, point: Point::End(block), location }.copy(inner, copies));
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

    /// Moves the ops of a block here, all but its terminator, with `args` for its arguments. Returns the
    /// terminator's operands.
    pub fn inline(&mut self, block: Block, args: &[Value]) -> Values {
        for (old, &new) in Values::from_slice(self.body.args(block)).into_iter().zip(args) {
            self.body.replace(old, new);
        }
        let terminator = self.body.last_op(block).expect("the block has a terminator");
        while let Some(op) = self.body.first_op(block).filter(|&op| op != terminator) {
            self.body.remove(op);
            self.body.insert(self.point, op);
        }
        self.body.refresh(terminator);
        Values::from_slice(self.body.operands(terminator))
    }

    /// `ub.poison`
    pub fn poison(&mut self, ty: Type) -> Value {
        self.value(ub::POISON, &[], ty, &[])
    }

    /// `value` as a `ty`, through a `builtin.unrealized_conversion_cast` unless that would undo another.
    pub fn unrealized_cast(&mut self, value: Value, ty: Type) -> Value {
        let cast = self.body.defining_op(value).filter(|&op| self.body.kind(op) == builtin::UNREALIZED_CONVERSION_CAST);
        match cast.map(|cast| (self.body.operands(cast), self.body.results(cast))) {
            _ if self.ty(value) == ty => value,
            Some((&[source], [_])) if self.ty(source) == ty => self.body.resolve(source),
            _ => self.value(builtin::UNREALIZED_CONVERSION_CAST, &[value], ty, &[]),
        }
    }
}
