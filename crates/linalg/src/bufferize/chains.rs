//! Which results are updates of which tensors.
//!
//! A loop that yields an update of what it was given can work in one buffer throughout. So can a
//! choice whose branches all yield updates of one tensor.

use inreg_base::recurse;
use inreg_dialects::linalg::{self, is_structured};
use inreg_dialects::{bufferization, func, scf, tensor, vector};
use inreg_ir::decl::RoleKind;
use inreg_ir::{Body, Op, Traits, Value};
use rustc_hash::FxHashMap;

use super::functions::Callees;
use super::liveness::runs_once;

/// For each tensor that updates another, that other. The two have one shape.
#[derive(Default)]
pub(super) struct Chains(FxHashMap<Value, Value>);

impl Chains {
    pub(super) fn of(body: &Body<'_>, function: Op, callees: &Callees) -> Self {
        let mut this = Self::default();
        this.visit(body, function, callees);
        this
    }

    /// The tensor that a result updates.
    pub(super) fn destination(&self, result: Value) -> Option<Value> {
        self.0.get(&result).copied()
    }

    fn visit(&mut self, body: &Body<'_>, op: Op, callees: &Callees) {
        for inner in body
            .regions(op)
            .iter()
            .flat_map(|&region| body.blocks(region))
            .flat_map(|block| body.ops(block))
        {
            recurse(|| self.visit(body, inner, callees));
        }
        for (index, &result) in body.results(op).iter().enumerate() {
            if tensor::is_tensor(body.cx(), body.ty(result))
                && let Some(destination) = self.find(body, op, index, callees)
            {
                self.0.insert(result, destination);
            }
        }
    }

    fn find(&self, body: &Body<'_>, op: Op, index: usize, callees: &Callees) -> Option<Value> {
        let operands = body.operands(op);
        let yielded = |region| {
            let last = body
                .last_op(body.entry(region)?)
                .filter(|&last| body.has(last, Traits::YIELDS))?;
            Some(self.start_within(body, op, *body.operands(last).get(index)?))
        };
        match (body.kind(op), body.role(op)) {
            (tensor::CAST, _) => Some(tensor::CastOp::new(body, op).source()),
            (tensor::INSERT, _) => Some(tensor::InsertOp::new(body, op).tensor()),
            (tensor::INSERT_SLICE, _) => Some(tensor::InsertSliceOp::new(body, op).dest()),
            (linalg::SOFTMAX, _) => Some(linalg::SoftmaxOp::new(body, op).output()),
            (bufferization::MATERIALIZE_IN_DESTINATION, _) => {
                Some(bufferization::MaterializeInDestinationOp::new(body, op).dest())
            }
            (vector::TRANSFER_WRITE, _) => Some(vector::TransferWriteOp::new(body, op).base()),
            (vector::SCATTER, _) => Some(vector::ScatterOp::new(body, op).base()),
            (func::CALL, _) => {
                callees.summary(body, op)?.returns[index].map(|argument| operands[argument])
            }
            (scf::FORALL, _) => scf::ForallOp::new(body, op).outputs().get(index).copied(),
            (kind, _) if is_structured(kind) => {
                let outputs = linalg::Structured::of(body, op)?.outputs.into_iter();
                outputs
                    .filter(|&output| tensor::is_tensor(body.cx(), body.ty(output)))
                    .nth(index)
            }
            (_, Some(&RoleKind::Loop { carried, .. })) => {
                let inits = body.operands_at(op, carried);
                let args = body.args(body.entry_of(op, 0)?);
                (yielded(body.regions(op)[0])? == args[args.len() - inits.len() + index])
                    .then(|| inits[index])
            }
            _ if runs_once(body, op) => {
                let start = yielded(*body.regions(op).first()?)
                    .filter(|&start| !is_inside(body, op, start))?;
                body.regions(op)
                    .iter()
                    .all(|&region| yielded(region) == Some(start))
                    .then_some(start)
            }
            _ => None,
        }
    }

    /// Follows a chain back to its start, or to its first tensor outside `op`.
    fn start_within(&self, body: &Body<'_>, op: Op, mut value: Value) -> Value {
        while let Some(earlier) = self
            .destination(value)
            .filter(|_| is_inside(body, op, value))
        {
            value = earlier;
        }
        value
    }
}

/// For a value that a block directly inside `op` can use.
fn is_inside(body: &Body<'_>, op: Op, value: Value) -> bool {
    body.defining_block(value)
        .and_then(|block| body.block_owner(block))
        == Some(op)
}
