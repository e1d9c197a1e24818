//! Leaving the allocation of a kernel's panels to its caller.
//!
//! ```text
//! func @kernel(%a, %b, %c) {             func @kernel(%a, %b, %c, %workspace: memref<8192xi8>) {
//!   %panels = memref.alloc(%bytes)         %panel = memref.view %workspace
//!   %panel = memref.view %panels
//! ```
//!
//! A call of `malloc` would leave streaming mode, and the caller has an arena anyway.

use inreg_dialects::{arith, memref, vector};
use inreg_ir::{Block, Body, Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;

/// The values that `vscale` can have.
const VSCALES: [i64; 5] = [1, 2, 4, 8, 16];

#[derive(Clone, Copy)]
pub(crate) struct Workspace {
    pub(crate) memref: Value,
    bytes: i64,
}

impl Workspace {
    /// Adds an argument to `entry` that has room, at every vector length, for any one allocation of
    /// `function` whose size is static. The kernel never has two at a time.
    pub(crate) fn add(e: &mut Builder<'_, '_>, function: Op, entry: Block) -> Option<Self> {
        let sizes = e
            .body
            .walk(function)
            .filter_map(|op| most_bytes(e.body, op));
        let bytes = sizes.max()?;
        let ty = e.memref_type(&[bytes], Type::I8);
        let workspace = Self {
            memref: e.body.add_arg(entry, ty, e.location),
            bytes,
        };
        workspace.replace_allocations(e.body, function);
        Some(workspace)
    }

    /// Stands in for those allocations of a function that it has room for.
    pub(crate) fn replace_allocations(self, body: &mut Body<'_>, function: Op) {
        for op in Vec::from_iter(body.walk(function)) {
            body.refresh(op);
            if most_bytes(body, op).is_some_and(|bytes| bytes <= self.bytes) {
                body.replace_later(body.result(op), self.memref);
                body.remove(op);
            } else if memref::DeallocOp::of(body, op).is_some_and(|it| it.memref() == self.memref) {
                body.remove(op);
            }
        }
    }
}

/// The size of an allocation of panels, if only the vector length decides it.
fn most_bytes(body: &Body<'_>, op: Op) -> Option<i64> {
    let &[bytes] = memref::AllocOp::of(body, op)?.dynamic_sizes() else {
        return None;
    };
    let mut sizes = VSCALES.into_iter().map(|it| evaluate(body, bytes, it));
    sizes.try_fold(0, |most, size| Some(size?.max(most)))
}

fn evaluate(body: &Body<'_>, value: Value, vscale: i64) -> Option<i64> {
    let op = body.defining_op(value)?;
    let operator: fn(i64, i64) -> Option<i64> = match body.kind(op) {
        vector::VSCALE => return Some(vscale),
        arith::ADDI => i64::checked_add,
        arith::SUBI => i64::checked_sub,
        arith::MULI => i64::checked_mul,
        arith::DIVUI => i64::checked_div,
        arith::MINSI => |a, b| Some(a.min(b)),
        arith::MAXSI => |a, b| Some(a.max(b)),
        _ => return body.int_constant_of(value),
    };
    let [a, b] = [0, 1].map(|index| evaluate(body, body.operands(op)[index], vscale));
    operator(a?, b?)
}
