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
use inreg_ir::{Attr, Body, Builder, Op, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values, rewrite};
use rustc_hash::FxHashMap;

use crate::Lowered;
use crate::convention::{parameters_in_memory, results_in_memory};
use crate::emit::{buffer_type, stack_buffer};
use crate::memrefs::{flat_type, flatten_op};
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
        let old = func::FuncOp::new(e.body, function).function_type();
        let new = convert(e, old);
        let (inputs, results) = func::signature(e.body, function);
        let results: &[Type] = &results.iter().map(|&ty| convert(e, ty)).collect::<Vec<_>>();
        let is_stored = results_in_memory(cx, results);
        if new != old {
            set_function_type(e.body, function, new);
            move_attrs_past_buffers(
                e.body,
                function,
                &parameters_in_memory(cx, inputs),
                &is_stored,
            );
        }
        let mut outputs = Values::new();
        if let Some(entry) = e.body.entry_of(function, 0) {
            receive(&mut e.at(e.body.start_of(entry)), entry);
            for ty in chosen(results, &is_stored, Place::Memory) {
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

pub(crate) fn set_function_type(body: &mut Body<'_>, function: Op, ty: Type) {
    let cx = body.cx();
    body.set_attr(
        function,
        cx.name(func::FuncOp::FUNCTION_TYPE),
        Some(cx.type_attr(ty)),
    );
}

/// Makes the attributes of the parameters and the results of a function or a call follow a change
/// of its type. For each new one, a list has the position of the old one that it still is.
pub(crate) fn move_parameter_attrs(
    body: &mut Body<'_>,
    op: Op,
    params: &[Option<usize>],
    results: &[Option<usize>],
) {
    let cx = body.cx();
    for (name, origins) in [
        (func::FuncOp::ARG_ATTRS, params),
        (func::FuncOp::RES_ATTRS, results),
    ] {
        let Some(old) = body.attr(op, name).and_then(|list| cx.as_array(list)) else {
            continue;
        };
        let dict = |origin: &Option<usize>| origin.and_then(|at| old.get(at).copied());
        let new = Vec::from_iter(
            origins
                .iter()
                .map(|origin| dict(origin).unwrap_or(Attr::EMPTY_DICT)),
        );
        let says_something = new.iter().any(|&dict| dict != Attr::EMPTY_DICT);
        body.set_attr(
            op,
            cx.name(name),
            says_something.then(|| cx.array_attr(&new)),
        );
    }
}

/// The same, for the change that this pass makes. The flags say which values go through memory.
fn move_attrs_past_buffers(body: &mut Body<'_>, op: Op, is_passed: &[bool], is_stored: &[bool]) {
    let outputs = is_stored.iter().filter(|&&is| is).map(|_| None);
    let params = (0..is_passed.len()).map(|at| (!is_passed[at]).then_some(at));
    let results = (0..is_stored.len()).filter(|&at| !is_stored[at]).map(Some);
    move_parameter_attrs(
        body,
        op,
        &Vec::from_iter(params.chain(outputs)),
        &Vec::from_iter(results),
    );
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

/// Where a value is when it crosses a call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Memory,
    Registers,
}

/// The items that are in `place`, given for each whether it is in memory.
fn chosen<T: Copy>(items: &[T], in_memory: &[bool], place: Place) -> Vec<T> {
    let flagged = items.iter().zip(in_memory);
    flagged
        .filter(|&(_, &flag)| flag == (place == Place::Memory))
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
            e.store_vector(value, carrier, &origin, None);
        }
        None => e.store(value, carrier, &[]),
    }
}

fn take(e: &mut Builder<'_, '_>, ty: Type, carrier: Value) -> Value {
    let Some(vector) = oversized(e, ty) else {
        return e.load(carrier, &[]);
    };
    let origin = vec![e.index(0); vector.rank()];
    e.load_vector(ty, carrier, &origin, None)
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
        let outputs = chosen(&results, &is_stored, Place::Memory)
            .into_iter()
            .map(|ty| carrier(e, ty));
        let inputs: Vec<Type> = inputs.chain(outputs).collect();
        cx.intern_type(TypeKind::Function {
            inputs: &inputs,
            results: &chosen(&results, &is_stored, Place::Registers),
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
    for (value, &output) in chosen(e.body.operands(op), is_stored, Place::Memory)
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
    let new = e.like(op, &operands, &chosen(&types, &is_stored, Place::Registers));
    let callee = usize::from(e.body.kind(op) == func::CALL_INDIRECT);
    move_attrs_past_buffers(e.body, new, &is_passed[callee..], &is_stored);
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
