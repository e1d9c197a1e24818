//! The single steps of fusion. Each takes the draft of an op, and gives a better one if it can.

use inreg_dialects::arith;
use inreg_dialects::tensor::is_tensor;
use inreg_ir::{AffineExpr, AffineKind, Body, Builder, Op, Type, Users, Value};
use inreg_rewrite::helpers::*;

use super::draft::{Draft, Operand};
use crate::decompose::splat_element;

/// Limits on a fused op. They keep its values in registers, and the pass linear.
const MOST_OPS: usize = 64;
const MOST_INPUTS: usize = 12;
/// Enough for an extension, a zero point, a conversion and a scale.
const MOST_CONVERTING_OPS: usize = 4;

/// Indexes a dimension of size 1 by a loop that runs once, where the op has a 0. Exporters write
/// `(0, d1)` for `(d0, d1)`, which would hide that the op is elementwise.
pub(super) fn name_unit_loops(body: &Body<'_>, draft: &Draft) -> Option<Draft> {
    let cx = body.cx();
    let is_unit =
        Vec::from_iter((0..draft.iterators.len()).map(|dim| draft.extent(body, dim) == Some(1)));
    if !is_unit.contains(&true) {
        return None;
    }
    let mut new = draft.clone();
    let mut changed = false;
    for input in &mut new.inputs {
        for (dim, &size) in input.shape(body).iter().enumerate() {
            let is_free = |&counter: &usize| {
                is_unit[counter] && input.loops(cx).all(|it| it != Some(counter))
            };
            if size == 1
                && cx.affine_constant(input.subscripts[dim]) == Some(0)
                && let Some(counter) = (0..is_unit.len()).find(is_free)
            {
                input.subscripts[dim] = cx.affine_expr(AffineKind::Dim(counter as u32));
                changed = true;
            }
        }
    }
    changed.then_some(new)
}

/// Drops an input that is unused, or that repeats another.
pub(super) fn drop_input(body: &Body<'_>, draft: &Draft) -> Option<Draft> {
    let needed = draft.needed(body);
    draft.inputs.iter().enumerate().find_map(|(index, input)| {
        let others = draft.inputs[..index].iter();
        let same = others
            .chain(&draft.inputs[index + 1..])
            .position(|it| it.value == input.value && it.subscripts == input.subscripts)
            // A sum of squares stays a product of two inputs only if it is written so.
            .filter(|_| !draft.reduces());
        if same.is_none() && input.is_among(&needed) {
            return None;
        }
        let mut new = draft.without_input(body, index)?;
        if let Some(same) = same {
            new.inputs[same]
                .arguments
                .extend_from_slice(&input.arguments);
        }
        Some(new)
    })
}

/// Drops an output that nothing needs, such as the position that comes with a maximum. Returns its
/// number too.
pub(super) fn drop_output(
    body: &Body<'_>,
    op: Op,
    draft: &Draft,
    users: &Users,
) -> Option<(Draft, usize)> {
    let is_unused =
        |&index: &usize| draft.outputs.len() > 1 && users.count(body.results(op)[index]) == 0;
    (0..draft.outputs.len())
        .filter(is_unused)
        .find_map(|index| {
            let mut new = draft.clone();
            let output = new.outputs.remove(index);
            new.yielded.remove(index);
            (!new.reads(body, &output) && new.has_extents(body)).then_some((new, index))
        })
}

/// Whether the op may sum products of two tensors. A kernel for that wants both in memory, and
/// takes them in any layout.
pub(super) fn may_contract(body: &Body<'_>, draft: &Draft) -> bool {
    let tensors = draft
        .inputs
        .iter()
        .filter(|it| is_tensor(body.cx(), body.ty(it.value)));
    draft.reduces() && tensors.count() == 2
}

/// The draft of the elementwise op that computes a tensor.
fn producer(body: &Body<'_>, tensor: Value) -> Option<(Op, Draft)> {
    let op = body.defining_op(tensor)?;
    Some((
        op,
        Draft::of(body, op).filter(|draft| draft.is_elementwise(body.cx()))?,
    ))
}

/// Uses a scalar for an input whose elements are all equal.
///
/// ```text
/// %c = arith.constant dense<2.0> : tensor<8xf32>     %two = arith.constant 2.0 : f32
/// linalg.mul ins(%x, %c)                             linalg.generic ins(%x) { arith.mulf %in, %two }
/// ```
pub(super) fn absorb_uniform(e: &mut Builder<'_, '_>, draft: &Draft) -> Option<Draft> {
    if may_contract(e.body, draft) {
        return None;
    }
    draft.inputs.iter().enumerate().find_map(|(index, input)| {
        let mut new = draft.without_input(e.body, index)?;
        let scalar = match splat_element(e.body, input.value) {
            Some(number) => e.constant(number),
            None => filling(e.body, input.value)?,
        };
        new.bindings
            .extend(input.arguments.iter().map(|&argument| (argument, scalar)));
        Some(new)
    })
}

/// The scalar that an op has filled a tensor with.
pub(super) fn filling(body: &Body<'_>, tensor: Value) -> Option<Value> {
    let (op, draft) = producer(body, tensor)?;
    let yielded = draft.yielded[0];
    match draft.inputs.iter().find(|it| it.arguments[0] == yielded) {
        Some(input) => (body.ty(input.value) == body.ty(yielded)).then_some(input.value),
        None => (body.defining_block(yielded) != body.entry_of(op, 0)).then_some(yielded),
    }
}

/// Whether a producer only turns narrow integers, such as quantized weights, into factors that a
/// sum of products can convert as it packs or loads them.
fn is_widened_factor(body: &Body<'_>, sum: &Draft, input: &Operand, producer: &Draft) -> bool {
    let cx = body.cx();
    let element = |it: &Operand| cx.element_or_self(body.ty(it.value));
    let [source] = &producer.inputs[..] else {
        return false;
    };
    let is_narrow = is_tensor(cx, body.ty(source.value))
        && cx.int_width(element(source)).is_some_and(|bits| bits <= 8);
    let is_cheap = |&op: &Op| {
        use arith::{EXTSI, EXTUI, MULF, SITOFP, SUBF, SUBI, UITOFP};
        matches!(
            body.kind(op),
            EXTSI | EXTUI | SITOFP | UITOFP | SUBI | SUBF | MULF
        )
    };
    // The other input's floats are broadcast one by one, so each would be converted alone.
    let along = sum.outputs[0].contiguous_loop(body);
    let is_in_vectors = along.is_some() && input.loops(cx).any(|dim| dim == along);
    is_narrow
        && producer.ops.len() <= MOST_CONVERTING_OPS
        && producer.ops.iter().all(is_cheap)
        && !producer.reads(body, &producer.outputs[0])
        && element(input) == element(&sum.outputs[0])
        && (element(input) == Type::F32 && is_in_vectors || element(input) == Type::I32)
}

/// Computes an input's elements where they are used.
///
/// ```text
/// %t = linalg.transpose ins(%w)                linalg.generic ins(%x, %w)
/// linalg.matmul ins(%x, %t)                      with (n, k) for the subscripts of %w
///
/// %s = linalg.add ins(%a, %b)                  linalg.generic ins(%a, %b) { addf; exp }
/// linalg.exp ins(%s)
/// ```
///
/// A producer that only copies may have other users. One that computes must not, and is never
/// computed twice for one element, unless it only widens the factors of a sum of products.
pub(super) fn absorb_producer(
    body: &Body<'_>,
    op: Op,
    draft: &Draft,
    users: &Users,
) -> Option<Draft> {
    let cx = body.cx();
    (0..draft.inputs.len()).find_map(|index| {
        let input = &draft.inputs[index];
        let (source, producer) = producer(body, input.value)?;
        let output = &producer.outputs[0];
        let needed = producer.needed(body);
        let read = Vec::from_iter(producer.operands().filter(|it| it.is_among(&needed)));
        if !input.is_plain(cx) || !read.iter().all(|it| it.is_plain(cx)) {
            return None;
        }
        let along = output.contiguous_loop(body);
        let keeps_rows = |it: &&Operand| {
            it.contiguous_loop(body) == along || it.loops(cx).all(|dim| dim != along)
        };
        let only_copies =
            producer.ops.is_empty() && matches!(read[..], [it] if !it.subscripts.is_empty());
        let is_welcome = if only_copies {
            may_contract(body, draft) || read.iter().all(keeps_rows)
        } else if may_contract(body, draft) {
            users.count(input.value) == 1 && is_widened_factor(body, draft, input, &producer)
        } else {
            let own_uses = draft
                .outputs
                .iter()
                .filter(|it| it.value == input.value)
                .count()
                + 1;
            !draft.reduces()
                && draft.covers(cx, input)
                && input.contiguous_loop(body) == draft.outputs[0].contiguous_loop(body)
                && read.iter().all(keeps_rows)
                && users.count(input.value) as usize == own_uses
                && body.block_of(source) == body.block_of(op)
                && draft.ops.len() + producer.ops.len() <= MOST_OPS
                && draft.inputs.len() + read.len() <= MOST_INPUTS
        };
        if !is_welcome {
            return None;
        }

        // What each loop of the producer is in terms of the consumer's.
        let mut counters = input.subscripts.clone();
        for (dim, &subscript) in output.loops(cx).zip(&input.subscripts) {
            counters[dim?] = subscript;
        }
        let compose = |&subscript: &AffineExpr| match cx.affine(subscript) {
            AffineKind::Dim(dim) => counters[dim as usize],
            _ => subscript,
        };
        let moved = read.iter().map(|&it| Operand {
            subscripts: it.subscripts.iter().map(compose).collect(),
            ..it.clone()
        });
        let mut new = draft.clone();
        new.inputs.splice(index..=index, moved);
        new.ops.splice(..0, producer.ops.iter().copied());
        new.bindings.extend(
            input
                .arguments
                .iter()
                .map(|&argument| (argument, producer.yielded[0])),
        );
        for (&op, &dim) in &producer.counters {
            let AffineKind::Dim(own) = cx.affine(counters[dim]) else {
                return None;
            };
            new.counters.insert(op, own as usize);
        }
        for own in new
            .outputs
            .iter_mut()
            .filter(|it| it.value == input.value && !only_copies)
        {
            (draft.covers(cx, own) && !draft.reads(body, own)).then(|| own.value = output.value)?;
        }
        new.has_extents(body).then_some(new)
    })
}
