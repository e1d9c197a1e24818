//! Tiles, and other oversized vectors, cross calls in memory.
//!
//! Such a parameter becomes a memref of its shape. Such a result becomes a memref too, after all
//! the parameters, which the callee fills. The caller owns both. So each function has all of ZA to
//! itself.
//!
//! A vector for which [no registers are left](crate::convention) goes the same way, in a memref
//! that holds just it.

use inreg_base::Id;
use inreg_dialects::func;
use inreg_dialects::vector::Vector;
use inreg_ir::{Body, Builder, Op, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values, rewrite};
use rustc_hash::FxHashMap;

use crate::Lowered;
use crate::cells::{flat_type, flatten_op};
use crate::convention::{parameters_in_memory, results_in_memory};
use crate::emit::{buffer_type, load, stack_buffer, store};
use crate::types::is_oversized;

/// Rewrites the functions, calls and returns that have oversized vectors, and the memrefs that hold
/// such vectors.
pub fn pass_in_memory(body: &mut Body<'_>) -> Lowered {
    let mut changed = false;
    for function in body
        .items()
        .into_iter()
        .filter(|&op| body.kind(op) == func::FUNC)
        .collect::<Vec<_>>()
    {
        let first_new = body.op_count();
        rewrite(body, function, |e, op| {
            if op.index() < first_new {
                flatten_op(e, op)
            } else {
                Ok(Rewrite::Keep)
            }
        })?;
        let cx = body.cx();
        let e = &mut Builder::before(body, function);
        let old = e
            .body
            .type_attr(function, "function_type")
            .expect("a function has a type");
        let new = convert(e, old);
        if new != old {
            retype_function(e.body, function, new);
        }
        let results = cx.signature(old).map_or(&[][..], |signature| signature.1);
        let results: &[Type] = &results.iter().map(|&ty| convert(e, ty)).collect::<Vec<_>>();
        let is_stored = results_in_memory(cx, results);
        let mut outputs = Values::new();
        if let Some(entry) = e.body.entry_of(function, 0) {
            receive(&mut e.at(e.body.start_of(entry)), entry);
            for ty in chosen(results, &is_stored, true) {
                outputs.push(e.body.add_arg(entry, carrier(e, ty), e.location));
            }
        }
        let mut buffers = FxHashMap::default();
        for op in body.walk(function).collect::<Vec<_>>() {
            let e = &mut Builder::before(body, op);
            retype_values(e, op);
            match e.body.kind(op) {
                func::CALL | func::CALL_INDIRECT => changed |= call(e, op, &mut buffers),
                func::RETURN if !outputs.is_empty() => give_back(e, op, &is_stored, &outputs),
                _ => {}
            }
        }
        changed |= new != old;
    }
    if changed {
        body.refresh_all();
    }
    Ok(())
}

/// Gives a function another type. Attributes of its parameters and results would be out of step, so
/// they go.
pub(crate) fn retype_function(body: &mut Body<'_>, function: Op, ty: Type) {
    body.set_attr(
        function,
        body.cx().name("function_type"),
        Some(body.cx().type_attr(ty)),
    );
    drop_parameter_attrs(body, function);
}

pub(crate) fn drop_parameter_attrs(body: &mut Body<'_>, op: Op) {
    ["arg_attrs", "res_attrs"]
        .into_iter()
        .for_each(|name| body.set_attr(op, body.cx().name(name), None));
}

/// The results of an op, and the arguments of the blocks directly inside it.
pub(crate) fn defined_values(body: &Body<'_>, op: Op) -> Values {
    let blocks = body
        .regions(op)
        .iter()
        .flat_map(|&region| body.blocks(region));
    body.results(op)
        .iter()
        .chain(blocks.flat_map(|block| body.args(block)))
        .copied()
        .collect()
}

fn oversized<'cx>(e: &Builder<'_, 'cx>, ty: Type) -> Option<Vector<'cx>> {
    Vector::of(e.cx(), ty).filter(|_| is_oversized(e.cx(), ty))
}

/// The items whose flag is `wanted`.
fn chosen<T: Copy>(items: &[T], flags: &[bool], wanted: bool) -> Vec<T> {
    items
        .iter()
        .zip(flags)
        .filter(|&(_, &flag)| flag == wanted)
        .map(|(&item, _)| item)
        .collect()
}

/// The type of the memref in which a vector crosses a call.
fn carrier(e: &Builder<'_, '_>, ty: Type) -> Type {
    oversized(e, ty).map_or_else(|| e.memref_type(&[], ty), |vector| buffer_type(e, vector))
}

fn new_carrier(e: &mut Builder<'_, '_>, ty: Type) -> Value {
    match oversized(e, ty) {
        Some(vector) => stack_buffer(e, vector),
        None => {
            let e = &mut e.at(e.function_start());
            e.alloca(carrier(e, ty), &[])
        }
    }
}

fn put(e: &mut Builder<'_, '_>, value: Value, carrier: Value) {
    match oversized(e, e.ty(value)) {
        Some(vector) => {
            let origin = vec![e.index(0); vector.rank()];
            store(e, value, carrier, &origin, None);
        }
        None => e.store(value, carrier, &[]),
    }
}

fn take(e: &mut Builder<'_, '_>, ty: Type, carrier: Value) -> Value {
    let Some(vector) = oversized(e, ty) else {
        return e.load(carrier, &[]);
    };
    let origin = vec![e.index(0); vector.rank()];
    load(e, ty, carrier, &origin, None)
}

/// What the type of a function or of a memref becomes. Any other type stays.
fn convert(e: &Builder<'_, '_>, ty: Type) -> Type {
    let cx = e.cx();
    inreg_rewrite::convert_nested(ty, &|ty, inner| {
        let Some((inputs, results)) = cx.signature(ty) else {
            return flat_type(cx, ty).unwrap_or(ty);
        };
        let [inputs, results] =
            [inputs, results].map(|types| types.iter().map(|&ty| inner(ty)).collect::<Vec<_>>());
        let is_passed = parameters_in_memory(cx, &inputs);
        let is_stored = results_in_memory(cx, &results);
        let inputs = inputs
            .iter()
            .zip(is_passed)
            .map(|(&ty, in_memory)| if in_memory { carrier(e, ty) } else { ty });
        let outputs = chosen(&results, &is_stored, true)
            .into_iter()
            .map(|ty| carrier(e, ty));
        let inputs: Vec<Type> = inputs.chain(outputs).collect();
        cx.intern_type(TypeKind::Function {
            inputs: &inputs,
            results: &chosen(&results, &is_stored, false),
        })
    })
}

fn retype_values(e: &mut Builder<'_, '_>, op: Op) {
    for value in defined_values(e.body, op) {
        e.body.set_type(value, convert(e, e.ty(value)));
    }
}

fn receive(e: &mut Builder<'_, '_>, entry: inreg_ir::Block) {
    let old = Values::from_slice(e.body.args(entry));
    let is_passed = parameters_in_memory(e.cx(), &e.types(&old));
    if !is_passed.contains(&true) {
        return;
    }
    for (&arg, in_memory) in old.iter().zip(is_passed) {
        let ty = e.ty(arg);
        e.location = e.body.value_location(arg);
        let mut new = e.body.add_arg(
            entry,
            if in_memory { carrier(e, ty) } else { ty },
            e.location,
        );
        if in_memory {
            new = take(e, ty, new);
        }
        e.body.replace_later(arg, new);
    }
    e.body.retain_args(entry, |at| at >= old.len());
}

fn give_back(e: &mut Builder<'_, '_>, op: Op, is_stored: &[bool], outputs: &[Value]) {
    for (value, &output) in chosen(e.body.operands(op), is_stored, true)
        .into_iter()
        .zip(outputs)
    {
        put(e, value, output);
    }
    e.body.retain_operands(op, 0, |at| !is_stored[at]);
}

/// Returns whether the call changed. `buffers` has those of the function so far, by their type and
/// their position in a call.
fn call(e: &mut Builder<'_, '_>, op: Op, buffers: &mut FxHashMap<(Type, usize), Value>) -> bool {
    let mut operands = Values::from_slice(e.body.operands(op));
    let results = Values::from_slice(e.body.results(op));
    let cx = e.cx();
    let types = e.types(&results);
    let is_passed = parameters_in_memory(cx, &e.types(&operands));
    let is_stored = results_in_memory(cx, &types);
    if !is_passed.contains(&true) && !is_stored.contains(&true) {
        return false;
    }
    let mut buffer = |e: &mut Builder<'_, '_>, ty: Type, at: usize| {
        *buffers
            .entry((ty, at))
            .or_insert_with(|| new_carrier(e, ty))
    };
    for (at, operand) in operands
        .iter_mut()
        .enumerate()
        .filter(|&(at, _)| is_passed[at])
    {
        let buffer = buffer(e, e.ty(*operand), at);
        put(e, std::mem::replace(operand, buffer), buffer);
    }
    let outputs: Vec<_> = (0..results.len())
        .map(|at| is_stored[at].then(|| buffer(e, types[at], operands.len() + at)))
        .collect();
    operands.extend(outputs.iter().flatten().copied());
    let new = e.like(op, &operands, &chosen(&types, &is_stored, false));
    drop_parameter_attrs(e.body, new);
    let mut returned = Values::from_slice(e.body.results(new)).into_iter();
    for (result, output) in results.into_iter().zip(outputs) {
        let loaded = output.map(|output| take(e, e.ty(result), output));
        e.body.replace_later(
            result,
            loaded
                .or_else(|| returned.next())
                .expect("each other result is still returned"),
        );
    }
    e.body.remove(op);
    true
}
