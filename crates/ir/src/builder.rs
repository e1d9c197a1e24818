//! Building ops at a point in a body.

use smallvec::SmallVec;

use crate::{Attr, Block, Body, Context, Location, NamedAttr, NewOp, Op, OpKind, Point, Region, Type, Value};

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
        Self { point: Point::Before(op), location: body.location(op), body }
    }

    /// The body's context.
    pub fn cx(&self) -> &'cx Context {
        self.body.cx()
    }

    /// Starts an op.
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

impl OpBuilder<'_, '_, '_> {
    /// Adds operands that each make up a declared group.
    pub fn operands(mut self, values: &[Value]) -> Self {
        self.operands.extend_from_slice(values);
        self.group_sizes.extend(values.iter().map(|_| 1));
        self
    }

    /// Adds the operands of the next optional or variadic group. Empty groups at the end may be left out.
    pub fn group(mut self, values: &[Value]) -> Self {
        self.operands.extend_from_slice(values);
        self.group_sizes.push(values.len() as u32);
        self
    }

    /// Adds an attribute, or nothing if it is `None`.
    pub fn attr(mut self, name: &str, value: impl Into<Option<Attr>>) -> Self {
        if let Some(value) = value.into() {
            let cx = self.builder.cx();
            let declared = cx.op_decl(self.kind).and_then(|decl| decl.attr(name));
            self.attrs.push(NamedAttr { name: declared.map_or_else(|| cx.name(name), |attr| attr.key), value });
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
        let Builder { body, point, location } = self.builder;
        self.group_sizes.resize(body.cx().op_decl(self.kind).map_or(0, |decl| decl.operands.len()), 0);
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
