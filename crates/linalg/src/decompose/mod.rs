//! Rewrites ops on tensors into the few that bufferization knows: `tensor.empty`, linalg's
//! structured ops, accesses to elements and slices, and views.
//!
//! ```text
//! %c = arith.addf %a, %b : tensor<4xf32>      %c = linalg.generic ins(%a, %b) outs(%empty) { arith.addf }
//! ```

mod gather;
mod lookup;
mod pack;
mod softmax;
mod winograd;

use inreg_dialects::mixed::Mixed;
use inreg_dialects::{arith, builtin, linalg, tensor};
use inreg_ir::{
    Attr, AttrKind, Body, Builder, Context, Op, Signedness, Traits, Type, TypeKind, Users, Value,
};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite, Values, rewrite};

use crate::Result;
use crate::bufferize::{cannot_bufferize, reads_elements};
use crate::emit::{self, Sizes, empty, extract, filled, insert, insert_at, mixed, size, tabulate};

/// A constant with more equal elements than this is filled in when the program runs, so that the
/// object file does not list them.
const LARGEST_SPLAT: u64 = 4096;

pub(crate) fn decompose(body: &mut Body<'_>, function: Op, users: &mut Users) -> Result {
    rewrite(body, function, |e, op| {
        let Some(ty) = tensor_result(e.body, op) else {
            return Ok(Rewrite::Keep);
        };
        Ok(Rewrite::from(match e.body.kind(op) {
            arith::SELECT if is_choice(e.body, op) => choice(e, op, ty),
            tensor::SPLAT => splat(e, op, ty),
            tensor::GENERATE => generate(e, op, ty),
            tensor::FROM_ELEMENTS => from_elements(e, op, ty),
            tensor::PAD => pad(e, op, ty),
            tensor::CONCAT => concat(e, op, ty),
            tensor::GATHER => gather::gather(e, op),
            tensor::SCATTER => gather::scatter(e, op),
            linalg::PACK => pack::pack(e, op),
            linalg::UNPACK => pack::unpack(e, op),
            _ if is_elementwise(e.body, op) => return elementwise(e, op).map(Rewrite::from),
            _ => match linalg::Winograd::of(e.body, op) {
                Some(view) => winograd::transform(e, op, &view)?,
                None => return Ok(Rewrite::Keep),
            },
        }))
    })?;
    // Elementwise ops have taken the scalars that they can by now.
    rewrite(body, function, |e, op| {
        Ok(Rewrite::from(fill_large_splat(e, op)))
    })?;
    sink_fills(body, function, users);
    Ok(())
}

/// The results of other ops that do what `op` does, if fusion or the kernels gain from those.
pub(crate) fn to_structured(e: &mut Builder<'_, '_>, op: Op) -> Option<Values> {
    let ty = tensor_result(e.body, op)?;
    let result = match e.body.kind(op) {
        arith::SELECT if is_choice(e.body, op) => return None,
        tensor::SPLAT => splat(e, op, ty),
        linalg::SOFTMAX => softmax::softmax(e, op)?,
        linalg::GENERIC => lookup::Lookup::of(e.body, op)?.emit(e),
        _ if is_elementwise(e.body, op) => return elementwise(e, op).ok(),
        _ => return None,
    };
    Some(Values::from_slice(&[result]))
}

/// The type of an op's first result, if that is a tensor.
fn tensor_result(body: &Body<'_>, op: Op) -> Option<Type> {
    body.types(body.results(op))
        .next()
        .filter(|&ty| tensor::is_tensor(body.cx(), ty))
}

fn is_elementwise(body: &Body<'_>, op: Op) -> bool {
    body.kind(op) == tensor::BITCAST || body.has(op, Traits::ELEMENTWISE)
}

/// Whether an `arith.select` picks a whole tensor.
fn is_choice(body: &Body<'_>, select: Op) -> bool {
    body.ty(arith::SelectOp::new(body, select).condition()) == Type::I1
}

fn choice(e: &mut Builder<'_, '_>, op: Op, ty: Type) -> Value {
    let select = arith::SelectOp::new(e.body, op);
    let [condition, then, otherwise] = [
        select.condition(),
        select.true_value(),
        select.false_value(),
    ];
    e.if_else(condition, &[ty], |_| [then], |_| [otherwise])[0]
}

fn splat(e: &mut Builder<'_, '_>, op: Op, ty: Type) -> Value {
    let splat = tensor::SplatOp::new(e.body, op);
    let scalar = splat.input();
    let sizes = Values::from_slice(splat.dynamic_sizes());
    let blank = tensor::EmptyOp::build(e).dynamic_sizes(&sizes).value(ty);
    filled(e, scalar, blank)
}

fn generate(e: &mut Builder<'_, '_>, op: Op, ty: Type) -> Value {
    let sizes = Values::from_slice(tensor::GenerateOp::new(e.body, op).dynamic_sizes());
    let blank = tensor::EmptyOp::build(e).dynamic_sizes(&sizes).value(ty);
    let block = e.body.entry_of(op, 0).expect("it has a block");
    tabulate(e, blank, |e, subscripts| e.inline(block, subscripts)[0])
}

fn fill_large_splat(e: &mut Builder<'_, '_>, op: Op) -> Option<Value> {
    let ty = tensor_result(e.body, op).filter(|_| e.body.kind(op) == arith::CONSTANT)?;
    e.cx()
        .ty(ty)
        .element_count()
        .filter(|&count| count > LARGEST_SPLAT)?;
    let scalar = splat_constant(e, e.body.result(op))?;
    let blank = tensor::EmptyOp::build(e).value(ty);
    Some(filled(e, scalar, blank))
}

/// Gives each op that accumulates into a filled tensor a fill of its own, just before it. That
/// costs no more than the copy which it would need, and a kernel can fold it in.
fn sink_fills(body: &mut Body<'_>, function: Op, users: &mut Users) {
    let ops: Vec<Op> = body
        .walk(function)
        .filter(|&op| linalg::is_structured(body.kind(op)) && !body.results(op).is_empty())
        .collect();
    for &op in &ops {
        let inputs = linalg::Structured::of(body, op).map_or(0, |view| view.inputs.len());
        for index in inputs..body.operands(op).len() {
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
    users.compute(body, function);
    for op in ops {
        if body.kind(op) == linalg::FILL && users.count(body.result(op)) == 0 {
            body.remove(op);
        }
    }
}

/// The one number that a constant tensor holds everywhere, as a new constant.
pub(crate) fn splat_constant(e: &mut Builder<'_, '_>, value: Value) -> Option<Value> {
    splat_element(e.body, value).map(|number| e.constant(number))
}

/// The same, as an attribute.
pub(crate) fn splat_element(body: &Body<'_>, value: Value) -> Option<Attr> {
    let cx = body.cx();
    let constant = body
        .constant_of(value)
        .filter(|_| tensor::is_tensor(cx, body.ty(value)))?;
    let AttrKind::Dense { ty, data } = cx.attr(constant) else {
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
    Some(number)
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

fn from_elements(e: &mut Builder<'_, '_>, op: Op, ty: Type) -> Value {
    let elements = Values::from_slice(tensor::FromElementsOp::new(e.body, op).elements());
    let shape = e.cx().ty(ty).shape().unwrap_or_default();
    let mut result = tensor::EmptyOp::build(e).value(ty);
    for (&element, position) in elements.iter().zip(0..) {
        let subscript =
            |dim| e.index(position / shape[dim + 1..].iter().product::<i64>() % shape[dim]);
        let subscripts: Values = (0..shape.len()).map(subscript).collect();
        result = insert(e, element, result, &subscripts);
    }
    result
}

fn pad(e: &mut Builder<'_, '_>, op: Op, ty: Type) -> Value {
    let view = tensor::PadOp::new(e.body, op);
    let source = view.source();
    let block = e.body.entry_of(op, 0).expect("it has a block");
    let low = mixed(&view.static_low(), view.low());
    let high = mixed(&view.static_high(), view.high());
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
    let joined = tensor::ConcatOp::new(e.body, op).dim() as usize;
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
