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

use super::functions::Summaries;
use super::liveness::runs_once;

/// For each tensor that updates another, that other. The two have one shape.
#[derive(Default)]
pub(super) struct Chains(FxHashMap<Value, Value>);

impl Chains {
    pub(super) fn of(body: &Body<'_>, function: Op, summaries: &Summaries) -> Self {
        let mut this = Self::default();
        this.visit(body, function, summaries);
        this
    }

    /// The tensor that a result updates.
    pub(super) fn destination(&self, result: Value) -> Option<Value> {
        self.0.get(&result).copied()
    }

    fn visit(&mut self, body: &Body<'_>, op: Op, summaries: &Summaries) {
        for inner in body
            .regions(op)
            .iter()
            .flat_map(|&region| body.blocks(region))
            .flat_map(|block| body.ops(block))
        {
            recurse(|| self.visit(body, inner, summaries));
        }
        for (index, &result) in body.results(op).iter().enumerate() {
            if tensor::is_tensor(body.cx(), body.ty(result))
                && let Some(destination) = self.find(body, op, index, summaries)
            {
                self.0.insert(result, destination);
            }
        }
    }

    fn find(&self, body: &Body<'_>, op: Op, index: usize, summaries: &Summaries) -> Option<Value> {
        let operands = body.operands(op);
        let yielded = |region| {
            let last = body
                .last_op(body.entry(region)?)
                .filter(|&last| body.has(last, Traits::YIELDS))?;
            Some(self.start_within(body, op, *body.operands(last).get(index)?))
        };
        match (body.kind(op), body.role(op)) {
            (tensor::CAST, _) => Some(operands[0]),
            (
                tensor::INSERT
                | tensor::INSERT_SLICE
                | linalg::SOFTMAX
                | bufferization::MATERIALIZE_IN_DESTINATION,
                _,
            ) => Some(operands[1]),
            (vector::TRANSFER_WRITE | vector::SCATTER, _) => Some(body.operand(op, "base")),
            (func::CALL, _) => {
                summaries.of_callee(body, op)?.returns[index].map(|argument| operands[argument])
            }
            (kind, _) if kind == scf::FORALL || is_structured(kind) => {
                let outputs = body.operand_group(op, "outputs").iter();
                outputs
                    .filter(|&&output| tensor::is_tensor(body.cx(), body.ty(output)))
                    .nth(index)
                    .copied()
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
