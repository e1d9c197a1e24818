//! The ops that one kernel can do together:
//!
//! ```text
//! linalg.fill ins(%zero) outs(%c)              the sums start from its value
//!                                              (a broadcast, such as of a bias, may stand here too)
//! linalg.matmul ins(%a, %b) outs(%c)           the main op
//! linalg.add ins(%c, %bias) outs(%c)           the epilogue, applied before the sums are stored
//! ```

use inreg_analysis::{Effects, effects_within, is_memref};
use inreg_dialects::linalg::{self, IteratorType, Structured};
use inreg_dialects::{cf, memref};
use inreg_ir::{AffineKind, Body, Op, Users, Value};

/// How many ops away a neighbour is looked for, which keeps the pass linear.
const REACH: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Group {
    pub(crate) fill: Option<Op>,
    pub(crate) main: Op,
    pub(crate) epilogue: Option<Op>,
}

impl Group {
    /// `op` with all the neighbours that may join it.
    pub(crate) fn around(body: &Body<'_>, op: Op, users: &Users) -> Self {
        let view = Structured::of(body, op)
            .filter(|view| reduces(view) && writes_whole_output(body, view));
        let mut group = Self {
            fill: view.as_ref().and_then(|view| preceding_fill(body, view)),
            main: op,
            epilogue: None,
        };
        group.epilogue = view.and_then(|view| group.following_epilogue(body, &view, users));
        group
    }

    /// The group, and then the smaller ones to try if no kernel can do it.
    pub(crate) fn with_parts(self, body: &Body<'_>) -> Vec<Self> {
        let is_broadcast = self.fill.is_some_and(|op| body.kind(op) != linalg::FILL);
        let fills = [self.fill].into_iter().chain(is_broadcast.then_some(None));
        let epilogues = [self.epilogue]
            .into_iter()
            .chain(self.epilogue.map(|_| None));
        let parts = |epilogue| {
            fills.clone().map(move |fill| Self {
                fill,
                epilogue,
                ..self
            })
        };
        epilogues.flat_map(parts).collect()
    }

    /// Its ops, in order.
    pub(crate) fn ops(self) -> impl Iterator<Item = Op> + Clone {
        [self.fill, Some(self.main), self.epilogue]
            .into_iter()
            .flatten()
    }

    /// The memrefs that its ops write.
    pub(crate) fn written(self, body: &Body<'_>) -> Vec<Value> {
        let outputs = |op| match Structured::of(body, op) {
            Some(view) => view.outputs.to_vec(),
            None => vec![memref::CopyOp::new(body, op).target()],
        };
        self.ops().flat_map(outputs).collect()
    }

    /// Makes room for one op in the group's place, and returns the op that it must go before. A
    /// buffer that was freed between the ops is now freed after them.
    pub(crate) fn close_up(self, body: &mut Body<'_>) -> Op {
        let last = self.epilogue.unwrap_or(self.main);
        let between = std::iter::successors(self.ops().next(), |&op| body.next_op(op));
        let frees = between
            .take_while(|&op| op != last)
            .filter(|&op| body.kind(op) == memref::DEALLOC);
        for free in Vec::from_iter(frees) {
            body.remove(free);
            body.insert(body.after(last), free);
        }
        last
    }

    /// An elementwise op that reads the sums, and either overwrites them or is the last to use
    /// them.
    fn following_epilogue(
        self,
        body: &Body<'_>,
        main: &Structured<'_>,
        users: &Users,
    ) -> Option<Op> {
        let next = Structured::of(body, neighbour(body, main.op, Body::next_op)?)?;
        let sums = main.outputs[0];
        if reduces(&next) || next.outputs.len() != 1 || !next.operands().any(|it| it == sums) {
            return None;
        }
        let is_local = body.defining_op(sums).is_some_and(|op| {
            body.kind(op) == memref::ALLOC && body.block_of(op) == body.block_of(main.op)
        });
        let is_ours = |user| {
            user == next.op
                || self.ops().any(|op| op == user)
                || matches!(body.kind(user), memref::DEALLOC | memref::DIM)
        };
        (next.outputs[0] == sums || is_local && users.of(sums).all(is_ours)).then_some(next.op)
    }
}

pub(crate) fn reduces(op: &Structured<'_>) -> bool {
    op.iterators.contains(&IteratorType::Reduction)
}

fn writes_whole_output(body: &Body<'_>, op: &Structured<'_>) -> bool {
    let is_counter = |&subscript| matches!(body.cx().affine(subscript), AffineKind::Dim(_));
    matches!(&op.maps[op.inputs.len()..], [map] if map.results.iter().all(is_counter))
}

/// The nearest op in one direction that reads or writes memory, if a kernel can pass all between.
fn neighbour<'cx>(body: &Body<'cx>, op: Op, step: fn(&Body<'cx>, Op) -> Option<Op>) -> Option<Op> {
    let others = std::iter::successors(step(body, op), |&other| step(body, other));
    others.take(REACH).find(|&other| !can_pass(body, other))
}

/// Whether a kernel that comes before an op may run after it, if what the op frees is freed later.
pub(crate) fn can_pass(body: &Body<'_>, op: Op) -> bool {
    body.regions(op).is_empty()
        && (matches!(body.kind(op), memref::DEALLOC | cf::ASSERT)
            || Effects::ALLOCATES.contains(effects_within(body, op)))
}

/// A fill of all that `op` writes, or a broadcast to it.
fn preceding_fill(body: &Body<'_>, op: &Structured<'_>) -> Option<Op> {
    let fill = neighbour(body, op.op, Body::previous_op)?;
    let fill =
        Structured::of(body, fill).filter(|it| it.inputs.len() == 1 && it.outputs.len() == 1)?;
    let is_broadcast = is_memref(body, fill.inputs[0])
        && !reduces(&fill)
        && fill.maps[0].results.len() < fill.maps[1].results.len()
        && fill.outputs == op.outputs;
    if body.kind(fill.op) != linalg::FILL && !is_broadcast {
        return None;
    }
    // The region may convert the scalar.
    let argument = body.args(fill.block)[0];
    let yields_input = linalg::YieldOp::of(body, body.first_op(fill.block)?)?.values()
        == [argument]
        && (is_broadcast || body.ty(fill.inputs[0]) == body.ty(argument));
    let whole = |op: &Structured<'_>| -> Value {
        let cast = body
            .defining_op(op.outputs[0])
            .and_then(|cast| memref::CastOp::of(body, cast));
        cast.map_or(op.outputs[0], |cast| cast.source())
    };
    (whole(&fill) == whole(op) && yields_input).then_some(fill.op)
}
