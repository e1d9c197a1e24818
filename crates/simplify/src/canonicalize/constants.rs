//! Each constant is made once, at the start of the outermost region that all its users can see
//! into.

use inreg_ir::{Attr, Block, Body, Builder, Op, OpKind, Point, Value};
use rustc_hash::FxHashMap;

use crate::fold::Leaf;

pub(super) struct Pool {
    home: Block,
    /// The last constant at the start of `home`.
    last: Option<Op>,
    known: FxHashMap<Leaf, Value>,
}

impl Pool {
    pub(super) fn new(home: Block) -> Self {
        Self {
            home,
            last: None,
            known: FxHashMap::default(),
        }
    }

    /// If `op` is a constant, returns an earlier one like it, or else moves it among the others.
    pub(super) fn share(&mut self, body: &mut Body<'_>, op: Op) -> Option<Value> {
        let leaf = Leaf::of(body, op)?;
        let result = body.result(op);
        let first = *self.known.entry(leaf).or_insert(result);
        if first != result {
            return Some(first);
        }
        let point = self.end(body);
        if point != Point::Before(op) {
            body.remove(op);
            body.insert(point, op);
        }
        self.last = Some(op);
        None
    }

    /// A constant of this kind and value to stand for the result of `folded`.
    pub(super) fn make(
        &mut self,
        body: &mut Body<'_>,
        folded: Op,
        kind: OpKind,
        value: Option<Attr>,
    ) -> Value {
        let ty = body.ty(body.result(folded));
        let point = self.end(body);
        let location = body.location(folded);
        let op = Builder {
            body,
            point,
            location,
        }
        .op(kind)
        .attr(inreg_dialects::arith::ConstantOp::VALUE, value)
        .build(&[ty]);
        self.share(body, op)
            .inspect(|_| body.remove(op))
            .unwrap_or_else(|| body.result(op))
    }

    fn end(&self, body: &Body<'_>) -> Point {
        self.last
            .map_or_else(|| body.start_of(self.home), |last| body.after(last))
    }
}
