//! Oversized vectors that are not tiles live in buffers on the stack.
//!
//! The tile allocator, given no ZA, decides which values share a buffer and where copies are
//! needed.

use inreg_base::{Id, IdVec};
use inreg_dialects::vector::{self, Vector, vector_type};
use inreg_dialects::{arith, memref, ub};
use inreg_ir::{Body, Builder, Context, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Values, drop_unused};

use crate::allocate::{
    Allocation, Client, Demand, Move, Place, Slot, StepPlan, drop_arguments, in_sequence,
};
use crate::emit::{position, stack_buffer};
use crate::types::{is_oversized, is_tile, part_type, shape_of, values_of};
use crate::za::Width;
use crate::{Lowered, cannot_lower};

/// Which oversized vectors live in buffers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Buffers {
    All,
    AllButTiles,
}

impl Client for Buffers {
    fn manages(&self, body: &Body<'_>, ty: Type) -> bool {
        is_oversized(body.cx(), ty) && (*self == Self::All || !is_tile(body.cx(), ty))
    }

    fn width(&self, _: &Body<'_>, _: Type) -> Option<Width> {
        None
    }

    fn is_constant(&self, body: &Body<'_>, op: Op) -> bool {
        body.kind(op) == ub::POISON
    }

    fn demand(&self, body: &Body<'_>, op: Op) -> Demand {
        Demand {
            in_place: body.kind(op) == vector::INSERT
                && self.manages(body, body.ty(body.result(op))),
            ..Demand::default()
        }
    }
}

pub(crate) fn keep_in_buffers(body: &mut Body<'_>, function: Op, which: Buffers) -> Lowered {
    let mut is_needed = false;
    for op in body.walk(function) {
        let Some(ty) = values_of(body, op)
            .map(|value| body.ty(value))
            .find(|&ty| which.manages(body, ty))
        else {
            continue;
        };
        if !matches!(body.kind(op), vector::EXTRACT | vector::INSERT | ub::POISON)
            || body.parent(op) != Some(function)
        {
            return Err(cannot_lower(
                body,
                op,
                format!("LLVM has no registers for {}", body.cx().show_type(ty)),
            ));
        }
        is_needed = true;
    }
    if !is_needed {
        return Ok(());
    }
    let allocation = Allocation::of(body, function, &which);
    let start = body
        .first_op(body.entry_of(function, 0).expect("the function has a body"))
        .expect("it has an op");
    let mut buffers = IdVec::default();
    for &ty in allocation.plan.slots.values() {
        buffers.push(new_buffer(&mut Builder::before(body, start), ty));
    }
    for (branch, moves) in allocation.edge_moves(body) {
        emit_moves(
            &mut Builder::before(body, branch),
            &allocation,
            &buffers,
            moves,
        );
    }
    for (step, planned) in allocation.steps() {
        let e = &mut Builder::before(body, step.op);
        emit_moves(e, &allocation, &buffers, &planned.moves);
        access(e, step.op, planned, &buffers);
    }
    drop_arguments(body, function, &which);
    body.refresh_inside(function);
    drop_unused(body, function);
    Ok(())
}

/// What stands for a `ty` in a buffer. An `i1` takes a byte, so that a row and its elements agree
/// on where each is, and a row of `[1]` of them is padded to the shortest vector of bytes.
fn stored_type(cx: &Context, ty: Type) -> Type {
    match Vector::of(cx, ty).filter(|vector| vector.element == Type::I1) {
        Some(vector) => {
            let padded = |(at, dim)| {
                if at + 1 == vector.rank() && dim == (1, true) {
                    (2, true)
                } else {
                    dim
                }
            };
            vector_type(cx, vector.dims().enumerate().map(padded), Type::I8)
        }
        None if ty == Type::I1 => Type::I8,
        None => ty,
    }
}

fn new_buffer(e: &mut Builder<'_, '_>, ty: Type) -> Value {
    stack_buffer(
        e,
        Vector::of(e.cx(), stored_type(e.cx(), ty)).expect("buffers hold vectors"),
    )
}

fn slot(place: Place) -> Slot {
    let Place::Memory(slot) = place else {
        panic!("only tiles are in ZA")
    };
    slot
}

fn emit_moves(
    e: &mut Builder<'_, '_>,
    allocation: &Allocation,
    buffers: &IdVec<Slot, Value>,
    moves: &[Move],
) {
    let mut spares = Values::new();
    for copy in in_sequence(moves, Slot::new(buffers.len())) {
        if slot(copy.to).index() >= buffers.len() {
            spares.push(new_buffer(e, allocation.program.vars[copy.source].ty));
        }
        let buffer = |place| {
            buffers
                .get(slot(place))
                .copied()
                .unwrap_or_else(|| spares[slot(place).index() - buffers.len()])
        };
        if let Some(from) = copy.from {
            memref::CopyOp::build(e, buffer(from), buffer(copy.to)).build(&[]);
        }
    }
}

/// Turns the extraction or insertion of a row or an element into a load or store.
fn access(e: &mut Builder<'_, '_>, op: Op, planned: &StepPlan, buffers: &IdVec<Slot, Value>) {
    let cx = e.cx();
    let is_read = e.body.kind(op) == vector::EXTRACT;
    let buffer = buffers[slot(planned.reads[0])];
    let (part, whole) = vector::part_and_whole(e.body, op).expect("only such ops are left");
    let shape = shape_of(e.body, whole);
    let mut at = position(e, op);
    let ty = part_type(cx, shape, at.len());
    // A position out of bounds gives poison, and must not reach other memory.
    for (index, dim) in at.iter_mut().zip(shape.dims()) {
        let size = e.length(dim);
        let last = e.sub(size, 1);
        *index = e.binary(arith::MINUI, *index, last);
    }
    let is_row = at.len() < shape.rank();
    let stored_type = stored_type(cx, ty);
    let padded_type = cx.with_element(stored_type, shape.element);
    at.extend(is_row.then(|| e.index(0)));
    if is_read {
        let stored = if is_row {
            e.load_vector(stored_type, buffer, &at, None)
        } else {
            e.load(buffer, &at)
        };
        let mut value = e.cast(arith::TRUNCI, stored, padded_type);
        if padded_type != ty {
            value = e.subvector(value, 0, ty);
        }
        e.body.replace_later(e.body.result(op), value);
    } else {
        let mut value = part;
        if padded_type != ty {
            let blank = e.zero(padded_type);
            value = e.with_subvector(blank, 0, value);
        }
        let stored = e.cast(arith::EXTUI, value, stored_type);
        if is_row {
            e.store_vector(stored, buffer, &at, None)
        } else {
            e.store(stored, buffer, &at)
        }
    }
    e.body.remove(op);
}
