//! The rules of tensor ops: mostly, that one shape follows from another.

use std::iter::{once, repeat_n};

use inreg_ir::decl::OpVerifier;
use inreg_ir::{Body, Check, Context, DYNAMIC, Op, Type, TypeKind, Value, Verdict, ensure};

use super::{BITCAST, EXPAND_SHAPE, EXTRACT_SLICE, dynamic_sizes, kept_dims, shape_of};
use super::{ConcatOp, ExtractOp, GatherOp, InsertOp, PadOp, ReshapeOp, ScatterOp};
use crate::memref::{expect_output_shape, expect_within, groups, window};
use crate::mixed::numbers;
use crate::rules::{
    expect_arguments, expect_count, expect_type, expect_types, may_be_equal, mixed_list,
    shapes_agree, terminator,
};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("tensor.dynamic_sizes", sizes),
    ("tensor.from_elements", from_elements),
    ("tensor.computed", computed),
    ("tensor.pad", pad),
    ("tensor.concat", concat),
    ("tensor.indices", indices),
    ("tensor.gather", gather),
    ("tensor.scatter", scatter),
    ("tensor.slice", slice),
    ("tensor.cast", cast),
    ("tensor.reshape", reshape),
    ("tensor.regrouping", regrouping),
];

fn expect_same_element(cx: &Context, a: Type, b: Type) -> Verdict {
    expect_type(
        cx,
        "elements of type",
        cx.element_or_self(a),
        cx.element_or_self(b),
    )
}

fn expect_same_shape(cx: &Context, a: Type, b: Type) -> Verdict {
    let agree = cx
        .ty(a)
        .shape()
        .zip(cx.ty(b).shape())
        .is_none_or(|(a, b)| shapes_agree(a, b));
    ensure!(
        agree,
        "needs {} and {} to have one shape",
        cx.show_type(a),
        cx.show_type(b)
    );
    Ok(())
}

/// Checks that two shaped types have the same elements, and shapes that can be equal at run time.
pub(crate) fn expect_alike(cx: &Context, a: Type, b: Type) -> Verdict {
    expect_same_element(cx, a, b).and_then(|()| expect_same_shape(cx, a, b))
}

/// A tensor like `value`, but of this shape, as a message should show it.
fn show_reshaped(body: &Body<'_>, value: Value, shape: &[i64]) -> String {
    let cx = body.cx();
    let element = body.cx().element_or_self(body.ty(value));
    cx.show_type(cx.intern_type(TypeKind::Tensor {
        shape,
        element,
        encoding: None,
    }))
}

/// The sum of sizes, which is dynamic if one of them is.
fn total(sizes: impl IntoIterator<Item = i64>) -> i64 {
    let sum = sizes.into_iter().try_fold(0i64, |sum, size| {
        (size != DYNAMIC).then(|| sum.saturating_add(size))
    });
    sum.unwrap_or(DYNAMIC)
}

fn sizes(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let wanted = dynamic_sizes(cx, body.ty(body.result(op)));
    expect_count(
        "size(s), one for each '?'",
        wanted,
        body.operands(op).len() - usize::from(body.kind(op) == super::SPLAT),
    )
}

fn from_elements(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let count = cx
        .ty(body.ty(body.result(op)))
        .element_count()
        .unwrap_or(u64::MAX);
    expect_count("element(s)", count as usize, body.operands(op).len())
}

fn computed(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let result = body.result(op);
    let last = terminator(body, op, 0);
    expect_arguments(
        body,
        op,
        0,
        repeat_n(Type::INDEX, shape_of(body, result).len()),
    )?;
    expect_types(
        cx,
        "its region to yield",
        once(cx.element_or_self(body.ty(result))),
        body.types(body.operands(last)),
    )
}

fn pad(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let source = PadOp::new(body, op).source();
    let result = body.result(op);
    expect_same_element(cx, body.ty(source), body.ty(result))?;
    let low = mixed_list(body, op, "low", PadOp::STATIC_LOW)?;
    let high = mixed_list(body, op, "high", PadOp::STATIC_HIGH)?;
    let inner = shape_of(body, source);
    expect_count("low amount(s)", inner.len(), low.len())?;
    expect_count("high amount(s)", inner.len(), high.len())?;
    let padded: Vec<i64> = (0..inner.len())
        .map(|dim| total([low[dim], inner[dim], high[dim]]))
        .collect();
    ensure!(
        padded.iter().all(|&size| size >= 0 || size == DYNAMIC),
        "takes more from a dimension than it has"
    );
    let found = shape_of(body, result);
    let is_known = |(&padded, &found): (&i64, &i64)| padded == DYNAMIC || padded == found;
    let fits = padded.len() == found.len() && padded.iter().zip(found).all(is_known);
    ensure!(
        fits,
        "needs the result type {}",
        show_reshaped(body, result, &padded)
    );
    Ok(())
}

fn concat(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let inputs = body.operands(op);
    let result = body.result(op);
    let mut shape = shape_of(body, result).to_vec();
    let dim = ConcatOp::new(body, op).dim() as usize;
    ensure!(!inputs.is_empty(), "needs at least one input");
    ensure!(
        dim < shape.len(),
        "cannot join along dimension {} of {}",
        dim as i64,
        shape.len()
    );
    for &input in inputs {
        expect_same_element(cx, body.ty(result), body.ty(input))?;
        expect_count(
            "dimension(s) in each input",
            shape.len(),
            shape_of(body, input).len(),
        )?;
        for (other, &size) in shape_of(body, input)
            .iter()
            .enumerate()
            .filter(|&(other, _)| other != dim)
        {
            ensure!(
                may_be_equal(shape[other], size),
                "has the sizes {} and {size} in dimension {other}",
                shape[other]
            );
            shape[other] = shape[other].max(size);
        }
    }
    let joined = total(inputs.iter().map(|&input| shape_of(body, input)[dim]));
    ensure!(
        may_be_equal(joined, shape[dim]),
        "needs a result of size {joined} in dimension {dim}"
    );
    Ok(())
}

fn indices(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (tensor, indices) = match ExtractOp::of(body, op) {
        Some(extract) => (extract.tensor(), extract.indices()),
        None => (
            InsertOp::new(body, op).tensor(),
            InsertOp::new(body, op).indices(),
        ),
    };
    expect_count("subscript(s)", shape_of(body, tensor).len(), indices.len())
}

fn gather(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let view = GatherOp::new(body, op);
    expect_pieces(
        body,
        op,
        GatherOp::GATHER_DIMS,
        [view.source(), view.indices(), view.result()],
    )
}

fn scatter(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let view = ScatterOp::new(body, op);
    let dest = view.dest();
    expect_pieces(
        body,
        op,
        ScatterOp::SCATTER_DIMS,
        [dest, view.indices(), view.source()],
    )?;
    ensure!(
        view.unique(),
        "needs 'unique', as no two pieces may land in one place"
    );
    expect_alike(cx, body.ty(dest), body.ty(body.result(op)))
}

/// Checks that `pieces` holds a piece of `whole` for each set of coordinates.
fn expect_pieces(
    body: &Body<'_>,
    op: Op,
    attr: &str,
    [whole, indices, pieces]: [Value; 3],
) -> Verdict {
    expect_same_element(body.cx(), body.ty(whole), body.ty(pieces))?;
    let dims = numbers(body, op, attr);
    let shape = shape_of(body, whole);
    let is_ordered =
        dims.is_sorted_by(|a, b| a < b) && dims.iter().all(|&dim| (dim as usize) < shape.len());
    ensure!(
        is_ordered && !dims.is_empty(),
        "needs '{attr}' to list dimensions below {}, in order",
        shape.len()
    );
    let Some((_, batch)) = shape_of(body, indices)
        .split_last()
        .filter(|(last, _)| **last == dims.len() as i64)
    else {
        return Err(format!(
            "needs indices whose last dimension has the size {}",
            dims.len()
        ));
    };
    let wanted = |picked: Option<i64>| -> Vec<i64> {
        let piece = shape.iter().zip(0..).filter_map(|(&size, dim)| {
            if dims.contains(&dim) {
                picked
            } else {
                Some(size)
            }
        });
        batch.iter().copied().chain(piece).collect()
    };
    let full = wanted(Some(1));
    let reduced = wanted(None);
    let found = shape_of(body, pieces);
    let show = |shape| show_reshaped(body, pieces, shape);
    ensure!(
        found == full || found == reduced,
        "needs pieces of type {} or {}",
        show(&full),
        show(&reduced)
    );
    Ok(())
}

fn slice(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (whole, part) = match (body.kind(op), body.operands(op)) {
        (EXTRACT_SLICE, operands) => (operands[0], body.result(op)),
        (_, operands) => (operands[1], operands[0]),
    };
    expect_same_element(cx, body.ty(whole), body.ty(part))?;
    let shape = shape_of(body, whole);
    let [offsets, sizes, steps] = window(body, op, shape.len(), shape.len())?;
    ensure!(
        kept_dims(&sizes, shape_of(body, part)).is_some(),
        "needs a slice of type {}, or that without some dimensions of size 1",
        show_reshaped(body, part, &sizes)
    );
    expect_within(shape, [&offsets, &sizes, &steps])
}

fn cast(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let from = body.ty(body.operands(op)[0]);
    let to = body.ty(body.result(op));
    if body.kind(op) != BITCAST {
        return expect_alike(cx, from, to);
    }
    let width = |ty| cx.ty(cx.element_or_self(ty)).bit_width();
    ensure!(
        width(from) == width(to),
        "cannot change the width of the elements"
    );
    expect_same_shape(cx, from, to)
}

fn reshape(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let source = body.ty(body.operands(op)[0]);
    let result = body.ty(body.result(op));
    expect_same_element(cx, source, result)?;
    let Some(rank) = cx.ty(result).shape().map(<[i64]>::len) else {
        return Ok(());
    };
    if let (Some(before), Some(after)) =
        (cx.ty(source).element_count(), cx.ty(result).element_count())
    {
        ensure!(
            before == after,
            "cannot turn {before} element(s) into {after}"
        );
    }
    let length = shape_of(body, ReshapeOp::new(body, op).shape())[0];
    ensure!(
        length == rank as i64,
        "has a result of rank {rank}, so its shape must have the static length {rank}"
    );
    Ok(())
}

fn regrouping(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let source = body.operands(op)[0];
    let result = body.result(op);
    expect_same_element(cx, body.ty(source), body.ty(result))?;
    let source = shape_of(body, source);
    let result = shape_of(body, result);
    if body.kind(op) == EXPAND_SHAPE {
        groups(body, op, source, result).and_then(|_| expect_output_shape(body, op, result))
    } else {
        groups(body, op, result, source).map(drop)
    }
}
