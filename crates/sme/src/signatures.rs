//! Tiles, and other oversized vectors, cross calls in memory.
//!
//! Such a parameter becomes a memref of its shape. Such a result becomes a memref too, after all the parameters, which
//! the callee fills. The caller owns both. So each function has all of ZA to itself.

use inreg_base::{Id, recurse};
use inreg_dialects::func;
use inreg_dialects::vector::Vector;
use inreg_ir::{Body, Op, Type, TypeKind, Value};
use inreg_rewrite::{Emitter, Rewrite, Values, rewrite};
use rustc_hash::FxHashMap;

use crate::Lowered;
use crate::cells::{flat_type, flatten_op};
use crate::emit::{buffer_type, load, stack_buffer, store};
use crate::types::is_oversized;

/// Rewrites the functions, calls and returns that have oversized vectors, and the memrefs that hold such vectors.
pub fn pass_in_memory(body: &mut Body<'_>) -> Lowered {
    let mut changed = false;
    for function in body.items().into_iter().filter(|&op| body.kind(op) == func::FUNC).collect::<Vec<_>>() {
        let first_new = body.op_count();
        rewrite(body, function, |e, op| if op.index() < first_new { flatten_op(e, op) } else { Ok(Rewrite::Keep) })?;
        let (cx, e) = (body.cx(), &mut Emitter::before(body, function));
        let old = e.body.type_attr(function, "function_type").expect("a function has a type");
        let new = convert(e, old);
        if new != old {
            retype_function(e.body, function, new);
        }
        let results = cx.signature(old).map_or(&[][..], |signature| signature.1);
        let mut outputs = Values::new();
        if let Some(entry) = e.body.entry_of(function, 0) {
            receive(&mut e.at(e.body.start_of(entry)), entry);
            for vector in results.iter().filter_map(|&ty| oversized(e, ty)).collect::<Vec<_>>() {
                outputs.push(e.body.add_arg(entry, buffer_type(e, vector), e.location));
            }
        }
        let mut buffers = FxHashMap::default();
        for op in body.walk(function).collect::<Vec<_>>() {
            let e = &mut Emitter::before(body, op);
            retype_values(e, op);
            let is_affected = crate::types::touches(e.body, op, is_oversized);
            match e.body.kind(op) {
                func::CALL | func::CALL_INDIRECT if is_affected => call(e, op, &mut buffers),
                func::RETURN if is_affected => give_back(e, op, &outputs),
                _ => {}
            }
            changed |= is_affected || new != old;
        }
    }
    if changed {
        body.refresh_all();
    }
    Ok(())
}

/// Gives a function another type. Attributes of its parameters and results would be out of step, so they go.
pub(crate) fn retype_function(body: &mut Body<'_>, function: Op, ty: Type) {
    body.set_attr(function, body.cx().name("function_type"), Some(body.cx().type_attr(ty)));
    drop_parameter_attrs(body, function);
}

pub(crate) fn drop_parameter_attrs(body: &mut Body<'_>, op: Op) {
    ["arg_attrs", "res_attrs"].into_iter().for_each(|name| body.set_attr(op, body.cx().name(name), None));
}

/// The results of an op, and the arguments of the blocks directly inside it.
pub(crate) fn defined_values(body: &Body<'_>, op: Op) -> Values {
    let blocks = body.regions(op).iter().flat_map(|&region| body.blocks(region));
    body.results(op).iter().chain(blocks.flat_map(|block| body.args(block))).copied().collect()
}

fn oversized<'cx>(e: &Emitter<'_, 'cx>, ty: Type) -> Option<Vector<'cx>> {
    Vector::of(e.cx(), ty).filter(|_| is_oversized(e.cx(), ty))
}

/// What the type of a function or of a memref becomes. Any other type stays.
fn convert(e: &Emitter<'_, '_>, ty: Type) -> Type {
    let Some((inputs, results)) = e.cx().signature(ty) else { return flat_type(e.cx(), ty).unwrap_or(ty) };
    let passed =
        |&ty: &Type| oversized(e, ty).map_or_else(|| recurse(|| convert(e, ty)), |vector| buffer_type(e, vector));
    let (outputs, results): (Vec<Type>, Vec<Type>) = results.iter().partition(|&&ty| is_oversized(e.cx(), ty));
    let inputs: Vec<Type> = inputs.iter().chain(&outputs).map(passed).collect();
    e.cx().intern_type(TypeKind::Function { inputs: &inputs, results: &results.iter().map(passed).collect::<Vec<_>>() })
}

fn retype_values(e: &mut Emitter<'_, '_>, op: Op) {
    for value in defined_values(e.body, op) {
        e.body.set_type(value, convert(e, e.ty(value)));
    }
}

fn origin(e: &mut Emitter<'_, '_>, ty: Type) -> Values {
    Values::from_elem(e.index(0), e.cx().ty(ty).shape().map_or(0, <[i64]>::len))
}

fn receive(e: &mut Emitter<'_, '_>, entry: inreg_ir::Block) {
    let old = Values::from_slice(e.body.args(entry));
    if !old.iter().any(|&arg| is_oversized(e.cx(), e.ty(arg))) {
        return;
    }
    for &arg in &old {
        let (ty, vector) = (e.ty(arg), oversized(e, e.ty(arg)));
        e.location = e.body.value_location(arg);
        let mut new = e.body.add_arg(entry, vector.map_or(ty, |vector| buffer_type(e, vector)), e.location);
        if vector.is_some() {
            let origin = origin(e, ty);
            new = load(e, ty, new, &origin, None);
        }
        e.body.replace(arg, new);
    }
    e.body.retain_args(entry, |at| at >= old.len());
}

fn give_back(e: &mut Emitter<'_, '_>, op: Op, outputs: &[Value]) {
    let operands = Values::from_slice(e.body.operands(op));
    let is_stored: Vec<bool> = operands.iter().map(|&value| is_oversized(e.cx(), e.ty(value))).collect();
    for ((&value, _), &output) in operands.iter().zip(&is_stored).filter(|pair| *pair.1).zip(outputs) {
        let origin = origin(e, e.ty(value));
        store(e, value, output, &origin, None);
    }
    e.body.retain_operands(op, 0, |at| !is_stored[at]);
}

/// `buffers` has those of the function so far, by their type and their position in a call.
fn call(e: &mut Emitter<'_, '_>, op: Op, buffers: &mut FxHashMap<(Type, usize), Value>) {
    let mut buffer = |e: &mut Emitter<'_, '_>, ty: Type, at: usize| {
        oversized(e, ty).map(|vector| *buffers.entry((ty, at)).or_insert_with(|| stack_buffer(e, vector)))
    };
    let (mut operands, results) = (Values::from_slice(e.body.operands(op)), Values::from_slice(e.body.results(op)));
    for (at, operand) in operands.iter_mut().enumerate() {
        if let Some(buffer) = buffer(e, e.ty(*operand), at) {
            let origin = origin(e, e.ty(*operand));
            store(e, std::mem::replace(operand, buffer), buffer, &origin, None);
        }
    }
    let outputs: Vec<_> =
        results.iter().zip(operands.len()..).map(|(&result, at)| buffer(e, e.ty(result), at)).collect();
    operands.extend(outputs.iter().flatten().copied());
    let kept: Vec<Type> = e.body.types(&results).filter(|&ty| !is_oversized(e.cx(), ty)).collect();
    let new = e.like(op, &operands, &kept);
    drop_parameter_attrs(e.body, new);
    let mut returned = Values::from_slice(e.body.results(new)).into_iter();
    for (result, output) in results.into_iter().zip(outputs) {
        let loaded = output.map(|output| {
            let origin = origin(e, e.ty(result));
            load(e, e.ty(result), output, &origin, None)
        });
        e.body.replace(result, loaded.or_else(|| returned.next()).expect("each other result is still returned"));
    }
    e.body.remove(op);
}
