//! Choosing the tensors that results start from, and so the buffers that they will have.
//!
//! Exporters hand one `tensor.empty`, or one filled tensor, to many ops. Bufferization would then
//! pass a few buffers from op to op, and no op could join the kernel before it.

use inreg_base::Id;
use inreg_dialects::linalg::Structured;
use inreg_dialects::tensor::{self, shape_of};
use inreg_ir::{Body, Builder, DYNAMIC, Op, Users, Value};
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashMap;

use super::draft::Draft;
use super::rules::filling;
use crate::emit;

/// For each tensor that updates a `tensor.empty`, through any number of structured ops, that op.
/// Nobody cares where such a tensor lives.
#[derive(Default)]
pub(super) struct Scratch(FxHashMap<Value, Op>);

impl Scratch {
    fn origin(&self, body: &Body<'_>, tensor: Value) -> Option<Op> {
        let empty = body
            .defining_op(tensor)
            .filter(|&op| body.kind(op) == tensor::EMPTY);
        empty.or_else(|| self.0.get(&tensor).copied())
    }

    /// Notes where the results of an op come from. Ops must come in order.
    pub(super) fn record(&mut self, body: &Body<'_>, op: Op) {
        let Some(view) =
            Structured::of(body, op).filter(|view| view.outputs.len() == body.results(op).len())
        else {
            return;
        };
        for (&result, &output) in body.results(op).iter().zip(&view.outputs) {
            if let Some(empty) = self.origin(body, output) {
                self.0.insert(result, empty);
            }
        }
    }

    /// A destination of its own for the output at `index`: a new `tensor.empty` if the op does not
    /// read it, or a new fill.
    pub(super) fn fresh(
        &self,
        e: &mut Builder<'_, '_>,
        draft: &Draft,
        index: usize,
    ) -> Option<Value> {
        let output = &draft.outputs[index];
        let empty = self.origin(e.body, output.value)?;
        let is_overwritten = draft.covers(e.cx(), output) && !draft.reads(e.body, output);
        let fill = if is_overwritten {
            None
        } else {
            Some(filling(e.body, output.value)?)
        };
        let location = e.body.value_location(output.value);
        let e = &mut Builder {
            location,
            ..e.at(e.point)
        };
        let blank = e.copy(empty, &mut FxHashMap::default());
        let blank = e.body.result(blank);
        Some(fill.map_or(blank, |scalar| emit::filled(e, scalar, blank)))
    }

    /// An input that an elementwise op can overwrite, as nothing else uses it.
    pub(super) fn reusable_input(
        &self,
        body: &Body<'_>,
        op: Op,
        draft: &Draft,
        users: &Users,
    ) -> Option<Value> {
        let output = &draft.outputs[0];
        let is_blank = body
            .defining_op(output.value)
            .is_some_and(|it| body.kind(it) == tensor::EMPTY);
        if !draft.is_elementwise(body.cx()) || !is_blank || draft.reads(body, output) {
            return None;
        }
        let candidates = draft.inputs.iter().filter(|input| {
            body.ty(input.value) == body.ty(output.value)
                && input.subscripts == output.subscripts
                && users.count(input.value) == 1
                && self.0.contains_key(&input.value)
                && body.defining_block(input.value) == body.block_of(op)
        });
        // The latest is the one whose kernel this op may join.
        candidates
            .map(|input| input.value)
            .max_by_key(|&value| self.0[&value].index())
    }

    /// The size that a `tensor.dim` asks for, if the tensor comes from a `tensor.empty`. A tensor
    /// whose size is asked for could not be fused away.
    pub(super) fn size(&self, e: &mut Builder<'_, '_>, op: Op) -> Option<Value> {
        let query = tensor::DimOp::of(e.body, op)?;
        let empty = tensor::EmptyOp::new(e.body, self.origin(e.body, query.source())?);
        let shape = shape_of(e.body, query.source());
        let dim = usize::try_from(e.body.int_constant_of(query.index())?).ok()?;
        Some(match *shape.get(dim)? {
            DYNAMIC => {
                empty.dynamic_sizes()[shape[..dim].iter().filter(|&&size| size == DYNAMIC).count()]
            }
            size => e.index(size),
        })
    }
}
