//! Rewrites ops on tensors into the few that bufferization knows: `tensor.empty`, linalg's
//! structured ops, accesses to elements and slices, and views.
//!
//! ```text
//! %c = arith.addf %a, %b : tensor<4xf32>      %c = linalg.generic ins(%a, %b) outs(%empty) { arith.addf }
//! ```

mod relayout;
mod winograd;

use inreg_dialects::mixed::Mixed;
use inreg_dialects::{arith, builtin, linalg, tensor};
use inreg_ir::{AttrKind, Body, Builder, Context, Op, Signedness, Traits, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite, UseCounts, Values, rewrite};

use crate::Result;
use crate::bufferize::{cannot_bufferize, reads_elements};
use crate::emit::{self, Sizes, empty, extract, insert, insert_at, size, tabulate};

pub(crate) fn decompose(body: &mut Body<'_>, function: Op) -> Result {
    let changed = rewrite(body, function, |e, op| {
        let Some(ty) = e
            .body
            .types(e.body.results(op))
            .next()
            .filter(|&ty| tensor::is_tensor(e.cx(), ty))
        else {
            return Ok(Rewrite::Keep);
        };
        let kind = e.body.kind(op);
        let operands = Values::from_slice(e.body.operands(op));
        Ok(Rewrite::from(match kind {
            arith::SELECT if e.ty(operands[0]) == Type::I1 => {
                e.if_else(operands[0], &[ty], |_| [operands[1]], |_| [operands[2]])[0]
            }
            tensor::SPLAT => {
                let blank = e.value(tensor::EMPTY, &operands[1..], ty, &[]);
                filled(e, operands[0], blank)
            }
            tensor::GENERATE => {
                let blank = e.value(tensor::EMPTY, &operands, ty, &[]);
                let block = e.body.entry_of(op, 0).expect("it has a block");
                tabulate(e, blank, |e, subscripts| e.inline(block, subscripts)[0])
            }
            tensor::FROM_ELEMENTS => from_elements(e, &operands, ty),
            tensor::PAD => pad(e, op, ty),
            tensor::CONCAT => concat(e, op, ty),
            tensor::GATHER => relayout::gather(e, op),
            tensor::SCATTER => relayout::scatter(e, op),
            linalg::PACK => relayout::pack(e, op),
            linalg::UNPACK => relayout::unpack(e, op),
            _ if kind == tensor::BITCAST || e.body.has(op, Traits::ELEMENTWISE) => {
                return elementwise(e, op).map(Rewrite::from);
            }
            _ => match linalg::Winograd::of(e.body, op) {
                Some(view) => winograd::transform(e, op, &view)?,
                None => return Ok(Rewrite::Keep),
            },
        }))
    });
    changed.map(|_| sink_fills(body, function))
}

/// Gives each op that accumulates into a filled tensor a fill of its own, just before it. That
/// costs no more than the copy which it would need, and a kernel can fold it in.
fn sink_fills(body: &mut Body<'_>, function: Op) {
    let ops: Vec<Op> = body
        .walk(function)
        .filter(|&op| linalg::is_structured(body.kind(op)) && !body.results(op).is_empty())
        .collect();
    for &op in &ops {
        for index in body.operand_group(op, "inputs").len()..body.operands(op).len() {
            let fill = body
                .defining_op(body.operands(op)[index])
                .filter(|&fill| body.kind(fill) == linalg::FILL);
            if let Some(fill) = fill.filter(|_| reads_elements(body, op, index))
                && let &[value, old] = body.operands(fill)
            {
                let location = body.location(fill);
                body.operands_mut(op)[index] = filled(
                    &mut Builder {
                        location,
                        ..Builder::before(body, op)
                    },
                    value,
                    old,
                );
            }
        }
    }
    let uses = UseCounts::of(body, function);
    for op in ops {
        if body.kind(op) == linalg::FILL && uses.count(body.result(op)) == 0 {
            body.remove(op);
        }
    }
}

/// The one number that a constant tensor holds everywhere, as a new constant.
pub(crate) fn splat_constant(e: &mut Builder<'_, '_>, value: Value) -> Option<Value> {
    let cx = e.cx();
    let AttrKind::Dense { ty, data } = cx.attr(e.body.constant_of(value)?) else {
        return None;
    };
    let element = cx.element_or_self(ty);
    let mut bytes = [0; 16];
    bytes
        .get_mut(..data.len())
        .filter(|_| cx.dense_stride(element) == Some(data.len()))?
        .copy_from_slice(data);
    let bits = u128::from_le_bytes(bytes);
    let number = match cx.ty(element) {
        TypeKind::Float(_) => cx.float_attr(element, bits),
        TypeKind::Index
        | TypeKind::Integer {
            signedness: Signedness::Signless,
            ..
        } => cx.int_attr_from_words(element, &[bits as u64, (bits >> 64) as u64]),
        _ => return None,
    };
    Some(e.constant(number))
}

fn filled(e: &mut Builder<'_, '_>, value: Value, output: Value) -> Value {
    let fill = emit::fill(e, value, output);
    e.body.result(fill)
}

fn elementwise(e: &mut Builder<'_, '_>, op: Op) -> Result<Values> {
    let cx = e.cx();
    let operands = Values::from_slice(e.body.operands(op));
    let results = e.types(e.body.results(op));
    let is_tensor = |e: &Builder<'_, '_>, value| tensor::is_tensor(cx, e.ty(value));
    let is_unranked = |ty| matches!(cx.ty(ty), TypeKind::UnrankedTensor { .. });
    let has_no_rank = e
        .body
        .types(&operands)
        .chain(results.iter().copied())
        .any(is_unranked);
    let Some(&model) = operands
        .iter()
        .find(|&&operand| is_tensor(e, operand))
        .filter(|_| !has_no_rank)
    else {
        return Err(cannot_bufferize(e.body, op, "its tensors have no rank"));
    };
    // The result of another computation may lend its memory. An argument's would surprise the
    // caller.
    let is_computed = |e: &Builder<'_, '_>, value| {
        e.body
            .defining_op(value)
            .is_some_and(|op| linalg::is_structured(e.body.kind(op)))
    };
    let output = |&ty: &Type| {
        let lender = operands
            .iter()
            .copied()
            .find(|&operand| e.ty(operand) == ty && is_computed(e, operand));
        lender.unwrap_or_else(|| empty(e, ty, |e, dim| size(e, model, dim)))
    };
    let outputs: Values = results.iter().map(output).collect();
    let operands: Values = operands
        .iter()
        .map(|&operand| splat_constant(e, operand).unwrap_or(operand))
        .collect();
    let inputs: Values = operands
        .iter()
        .copied()
        .filter(|&operand| is_tensor(e, operand))
        .collect();
    Ok(emit::map(e, &inputs, &outputs, |e, args| {
        let mut elements = args.iter().copied();
        let types = e.types(&args[inputs.len()..]);
        let element = |&operand: &Value| {
            if is_tensor(e, operand) {
                elements.next()
            } else {
                Some(operand)
            }
        };
        let scalars: Values = operands.iter().filter_map(element).collect();
        if e.body.kind(op) == tensor::BITCAST {
            return Values::from_slice(&[bitcast(e, scalars[0], types[0])]);
        }
        let scalar = e.like(op, &scalars, &types);
        Values::from_slice(e.body.results(scalar))
    }))
}

/// arith knows only integers without a sign.
fn bitcast(e: &mut Builder<'_, '_>, value: Value, ty: Type) -> Value {
    let signless = |cx: &Context, ty| cx.int_width(ty).map_or(ty, |width| cx.int_type(width));
    let plain = e.cast(
        builtin::UNREALIZED_CONVERSION_CAST,
        value,
        signless(e.cx(), e.ty(value)),
    );
    let bits = e.cast(arith::BITCAST, plain, signless(e.cx(), ty));
    e.cast(builtin::UNREALIZED_CONVERSION_CAST, bits, ty)
}

fn from_elements(e: &mut Builder<'_, '_>, elements: &[Value], ty: Type) -> Value {
    let shape = e.cx().ty(ty).shape().unwrap_or_default();
    let mut result = e.value(tensor::EMPTY, &[], ty, &[]);
    for (&element, position) in elements.iter().zip(0..) {
        let subscript =
            |dim| e.index(position / shape[dim + 1..].iter().product::<i64>() % shape[dim]);
        let subscripts: Values = (0..shape.len()).map(subscript).collect();
        result = insert(e, element, result, &subscripts);
    }
    result
}

fn pad(e: &mut Builder<'_, '_>, op: Op, ty: Type) -> Value {
    let source = e.body.operand(op, "source");
    let block = e.body.entry_of(op, 0).expect("it has a block");
    let low = Mixed::list(e.body, op, "low", "static_low");
    let high = Mixed::list(e.body, op, "high", "static_high");
    let inner = emit::sizes(e, source);
    let blank = empty(e, ty, |e, dim| {
        let before = e.add(low[dim], inner[dim]);
        Mixed::Dynamic(e.add(before, high[dim]))
    });
    let only_adds = low
        .iter()
        .chain(&high)
        .all(|amount| amount.constant(e.body).is_none_or(|amount| amount >= 0));
    let last = e.body.last_op(block).expect("it has a terminator");
    let is_uniform = e
        .body
        .ops(block)
        .all(|inner| inner == last || e.body.has(inner, Traits::CONSTANT))
        && !e.body.args(block).contains(&e.body.operands(last)[0]);
    if only_adds && is_uniform {
        let padding = e.inline(block, &[])[0];
        let background = filled(e, padding, blank);
        return insert_at(e, source, background, low);
    }
    tabulate(e, blank, |e, subscripts| {
        let shifted: Values = subscripts
            .iter()
            .zip(&low)
            .map(|(&subscript, &low)| e.sub(subscript, low))
            .collect();
        let is_inside = all_below(e, &shifted, &inner);
        let element = e.cx().element_or_self(ty);
        e.if_else(
            is_inside,
            &[element],
            |e| [extract(e, source, &shifted)],
            |e| e.inline(block, subscripts),
        )[0]
    })
}

/// Whether each subscript is within its size.
fn all_below(e: &mut Builder<'_, '_>, subscripts: &[Value], sizes: &[Mixed]) -> Value {
    let tests: Values = subscripts
        .iter()
        .zip(sizes)
        .map(|(&at, &size)| e.compare(Compare::Ult, at, size))
        .collect();
    tests
        .into_iter()
        .reduce(|a, b| e.and(a, b))
        .unwrap_or_else(|| e.int(Type::I1, 1))
}

fn concat(e: &mut Builder<'_, '_>, op: Op, ty: Type) -> Value {
    let inputs = Values::from_slice(e.body.operands(op));
    let joined = e.body.int_attr(op, "dim").unwrap_or(0) as usize;
    let mut starts = vec![Mixed::Static(0)];
    for (index, &input) in inputs.iter().enumerate() {
        let length = size(e, input, joined);
        let end = e.add(starts[index], length);
        starts.push(
            e.body
                .int_constant_of(end)
                .map_or(Mixed::Dynamic(end), Mixed::Static),
        );
    }
    let blank = empty(e, ty, |e, dim| {
        if dim == joined {
            starts[inputs.len()]
        } else {
            size(e, inputs[0], dim)
        }
    });
    inputs
        .iter()
        .zip(&starts)
        .fold(blank, |result, (&input, &start)| {
            let shape = tensor::shape_of(e.body, input);
            let offsets: Sizes = (0..shape.len())
                .map(|dim| {
                    if dim == joined {
                        start
                    } else {
                        Mixed::Static(0)
                    }
                })
                .collect();
            insert_at(e, input, result, offsets)
        })
}
