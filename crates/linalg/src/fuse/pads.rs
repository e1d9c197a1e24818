//! Computing the source of a pad in the middle of the padded tensor, so that it is not copied.
//!
//! ```text
//! %empty = tensor.empty()                    %border = linalg.fill ins(%zero)
//! %y = linalg.exp ins(%x) outs(%empty)       %middle = tensor.extract_slice %border[1, 1]
//! %p = tensor.pad %y low[1, 1] high[1, 1]    %y = linalg.exp ins(%x) outs(%middle)
//!                                            %p = tensor.insert_slice %y into %border[1, 1]
//! ```
//!
//! Any elements may stand in for those of a `tensor.empty`, so this changes no result.

use inreg_dialects::linalg::Structured;
use inreg_dialects::mixed::Mixed;
use inreg_dialects::tensor::{self, shape_of};
use inreg_ir::{Attr, Body, Builder, DYNAMIC, Op, Traits, Users, Value};
use inreg_rewrite::helpers::*;

use super::draft::Draft;
use super::rules::may_contract;
use crate::emit::{self, Window, windowed};

/// How many ops may update a tensor between its `tensor.empty` and its pad.
const LONGEST_CHAIN: usize = 8;

/// Fuses `op` with what computes its source, if it is a pad of a static size by a constant.
pub(super) fn fuse_pad(body: &mut Body<'_>, op: Op, users: &Users) -> Option<()> {
    let pad = tensor::PadOp::of(body, op)?;
    let source = pad.source();
    let [low, high] = [pad.static_low(), pad.static_high()];
    let shapes = [source, body.result(op)].map(|it| shape_of(body, it));
    let is_static = shapes
        .iter()
        .all(|it| !it.contains(&DYNAMIC) && !it.contains(&0))
        && low.iter().chain(&high).all(|&amount| amount >= 0);
    if !is_static || users.count(source) != 1 {
        return None;
    }
    let padding = padding(body, op)?;
    let first = first_update(body, source, op)?;
    if !suits_slice(body, first, source, users) {
        return None;
    }

    // A fill between a sum of products and its epilogue would keep them apart.
    let inputs = Structured::of(body, first)?.inputs.to_vec();
    let is_sum = |&input: &Value| draft_of(body, input).is_some_and(|it| may_contract(body, &it));
    let sum = inputs.into_iter().find(is_sum);
    let start = sum
        .and_then(|it| first_update(body, it, op))
        .unwrap_or(first);

    let numbers = |list: &[i64]| list.iter().map(|&it| Mixed::Static(it)).collect();
    let window = Window::dense(numbers(&low), numbers(shapes[0]));
    let [inner, outer] = [source, body.result(op)].map(|it| body.ty(it));
    let e = &mut Builder {
        location: body.location(op),
        ..Builder::before(body, start)
    };
    let padding = e.constant(padding);
    let blank = tensor::EmptyOp::build(e).value(outer);
    let border = emit::filled(e, padding, blank);
    let middle = windowed!(tensor::ExtractSliceOp, window, e, border).value(inner);
    *body.operands_mut(first).last_mut()? = middle;
    let padded = emit::insert_at(
        &mut Builder::before(body, op),
        source,
        border,
        window.offsets,
    );
    body.replace(body.result(op), padded);
    body.remove(op);
    Some(())
}

/// The constant that a pad's region yields, if it does nothing else.
fn padding(body: &Body<'_>, pad: Op) -> Option<Attr> {
    let block = body.entry_of(pad, 0)?;
    let last = body.last_op(block)?;
    let is_plain = |op| op == last || body.has(op, Traits::CONSTANT);
    let constant = body.constant_of(*body.operands(last).first()?)?;
    let is_number = body.cx().attr(constant).ty() == Some(body.ty(body.operands(last)[0]));
    (is_number && body.ops(block).all(is_plain)).then_some(constant)
}

fn draft_of(body: &Body<'_>, tensor: Value) -> Option<Draft> {
    Draft::of(body, body.defining_op(tensor)?).filter(|draft| draft.outputs.len() == 1)
}

/// The op that starts from a `tensor.empty`, if `tensor` is its result or updates that, and all of
/// this is in the block of `pad`.
fn first_update(body: &Body<'_>, mut tensor: Value, pad: Op) -> Option<Op> {
    for _ in 0..LONGEST_CHAIN {
        let op = body
            .defining_op(tensor)
            .filter(|&op| body.block_of(op) == body.block_of(pad))?;
        tensor = draft_of(body, tensor)?.outputs[0].value;
        if body.kind(body.defining_op(tensor)?) == tensor::EMPTY {
            return Some(op);
        }
    }
    None
}

/// Whether the updates from `first` to `tensor` can all happen in place, and lose nothing by gaps
/// between the rows. A pointwise convolution would: its vectors run on from row to row.
fn suits_slice(body: &Body<'_>, first: Op, mut tensor: Value, users: &Users) -> bool {
    while let Some((op, draft)) = body.defining_op(tensor).zip(draft_of(body, tensor)) {
        if may_contract(body, &draft) && draft.inputs.iter().all(|it| it.is_plain(body.cx())) {
            return false;
        }
        tensor = draft.outputs[0].value;
        if op == first || users.of(tensor).any(|user| user != op) {
            return op == first;
        }
    }
    false
}
