//! Functions, calls, and the module around them.
//!
//! A tensor is passed as a memref, which the caller keeps. A function that only the module can call
//! may overwrite it, as its callers then copy where they must. Any other needs the argument to be
//! marked writable. A result is either one of the arguments, always the same one, or a new
//! allocation that the caller frees.

use std::collections::hash_map::Entry;

use inreg_analysis::{Columns, DeadCode, drop_unused};
use inreg_dialects::tensor::is_tensor;
use inreg_dialects::{bufferization, builtin, func, memref};
use inreg_ir::{Block, Body, Name, Op, Traits, TypeKind, Users, Value};
use inreg_rewrite::Values;
use rustc_hash::{FxHashMap, FxHashSet};

use super::branches::localize_tensors;
use super::buffers::{Access, Buffer, Bufferizer, Old, Sharing};
use super::cannot_bufferize;
use super::constants::PendingConstants;
use super::memrefs::{self, admits, is_plain, plain_type};
use super::signature::{
    BoundaryLayout, Signature, is_marked_writable, name_of, only_reads, types_of,
};
use crate::decompose::decompose;
use crate::{Result, module};

/// What a call must know of its callee. Without one, it may overwrite every argument, and its
/// results are new.
pub(super) struct Summary {
    /// Whether it may overwrite each argument.
    writes: Vec<bool>,
    /// For each result, the argument that it is.
    pub(super) returns: Vec<Option<usize>>,
}

/// What is known of the functions of one module, by their names.
#[derive(Default)]
pub(super) struct Callees {
    signatures: FxHashMap<Name, Signature>,
    summaries: FxHashMap<Name, Summary>,
}

impl Callees {
    pub(super) fn summary(&self, body: &Body<'_>, call: Op) -> Option<&Summary> {
        self.summaries.get(&func::CallOp::of(body, call)?.callee())
    }

    fn signature(&self, body: &Body<'_>, call: Op) -> Option<&Signature> {
        self.signatures.get(&func::CallOp::of(body, call)?.callee())
    }
}

/// Replaces the tensors of a module, and of the modules in it, with memrefs.
pub fn bufferize(body: &mut Body<'_>, layout: BoundaryLayout) -> Result {
    let modules = body
        .walk(module(body))
        .filter(|&op| body.kind(op) == builtin::MODULE);
    let blocks = Vec::from_iter(modules.filter_map(|op| body.entry_of(op, 0)));
    blocks
        .into_iter()
        .try_for_each(|block| bufferize_module(body, block, layout))
}

/// What the functions of a module share while they are bufferized.
#[derive(Default)]
struct Shared {
    callees: Callees,
    constants: PendingConstants,
    /// The functions that are called from within themselves.
    recursive: FxHashSet<Name>,
    /// Those whose address is taken, so that anyone may call them.
    escaping: FxHashSet<Name>,
    users: Users,
    dead_code: DeadCode,
}

fn bufferize_module(body: &mut Body<'_>, module: Block, layout: BoundaryLayout) -> Result {
    let is_wanted = |&op: &Op| body.has(op, Traits::FUNCTION) && mentions_tensors(body, op);
    let functions = Vec::from_iter(body.ops(module).filter(is_wanted));
    let mut shared = Shared::default();
    for &function in &functions {
        refuse_encodings(body, function)?;
        let signature = Signature::of(body, function, layout)?;
        shared
            .callees
            .signatures
            .insert(name_of(body, function), signature);
    }
    for op in functions.iter().flat_map(|&function| body.walk(function)) {
        let taken = func::ConstantOp::of(body, op).map(|constant| constant.value());
        shared.escaping.extend(taken);
        let has_layouts =
            match func::CallIndirectOp::of(body, op).map(|call| body.ty(call.callee())) {
                Some(ty) => layout != BoundaryLayout::Identity && plain_type(body.cx(), ty) != ty,
                None => taken
                    .and_then(|name| shared.callees.signatures.get(&name))
                    .is_some_and(|it| !it.is_plain),
            };
        if has_layouts {
            return Err(cannot_bufferize(
                body,
                op,
                "a call through a value passes tensors only with the identity layout",
            ));
        }
    }
    for function in callees_first(body, &functions, &mut shared.recursive) {
        let name = name_of(body, function);
        let summary = match body.entry_of(function, 0) {
            Some(entry) => definition(body, function, entry, &mut shared)?,
            None => declaration(body, function)?,
        };
        shared.callees.summaries.insert(name, summary);
        shared.callees.signatures[&name].apply(body, function);
        for call in Vec::from_iter(body.walk(function)) {
            if let Some(signature) = shared.callees.signature(body, call) {
                signature.apply_to_call(body, call);
            }
        }
    }
    shared.constants.define(body, module);
    Ok(())
}

/// The results and block arguments in a function.
fn values<'a>(body: &'a Body<'_>, function: Op) -> impl Iterator<Item = Value> + 'a {
    body.walk(function).flat_map(move |op| {
        let blocks = body
            .regions(op)
            .iter()
            .flat_map(|&region| body.blocks(region));
        blocks
            .flat_map(|block| body.args(block))
            .chain(body.results(op))
            .copied()
    })
}

fn mentions_tensors(body: &Body<'_>, function: Op) -> bool {
    let mut types = values(body, function)
        .map(|value| body.ty(value))
        .chain(body.type_attr(function, func::FuncOp::FUNCTION_TYPE));
    types.any(|ty| plain_type(body.cx(), ty) != ty)
        || body
            .walk(function)
            .any(|op| bufferization::declares(body.kind(op)))
}

/// An encoding, such as a sparse one, may change how the elements are stored.
fn refuse_encodings(body: &Body<'_>, function: Op) -> Result {
    let cx = body.cx();

    let is_encoded = |ty| {
        matches!(
            cx.ty(ty),
            TypeKind::Tensor {
                encoding: Some(_),
                ..
            }
        )
    };
    let takes_one = types_of(body, function).0.iter().copied().any(is_encoded);
    let first = takes_one.then_some(function).or_else(|| {
        body.walk(function)
            .find(|&op| body.types(body.results(op)).any(is_encoded))
    });
    first.map_or(Ok(()), |op| {
        Err(cannot_bufferize(
            body,
            op,
            "a tensor with an encoding has no known layout",
        ))
    })
}

/// The functions with each after those that it calls. Adds to `recursive` those that some call
/// reaches before they are done, and so can have no summary of.
fn callees_first(body: &Body<'_>, functions: &[Op], recursive: &mut FxHashSet<Name>) -> Vec<Op> {
    let by_name: FxHashMap<Name, Op> = functions
        .iter()
        .map(|&function| (name_of(body, function), function))
        .collect();
    let mut order = Vec::new();

    let mut is_done = FxHashMap::<Op, bool>::default();
    let mut pending: Vec<(Op, bool)> = functions
        .iter()
        .rev()
        .map(|&function| (function, false))
        .collect();
    while let Some((function, is_leaving)) = pending.pop() {
        if is_leaving {
            is_done.insert(function, true);
            order.push(function);
        } else if let Entry::Vacant(unseen) = is_done.entry(function) {
            unseen.insert(false);
            pending.push((function, true));
            for call in body
                .walk(function)
                .filter_map(|op| func::CallOp::of(body, op))
            {
                let Some(&callee) = by_name.get(&call.callee()) else {
                    continue;
                };
                if is_done.get(&callee) == Some(&false) {
                    recursive.insert(call.callee());
                }
                pending.push((callee, false));
            }
        }
    }
    order
}

fn declaration(body: &Body<'_>, function: Op) -> Result<Summary> {
    let cx = body.cx();
    let (inputs, results) = types_of(body, function);
    if results.iter().any(|&ty| is_tensor(cx, ty)) {
        return Err(cannot_bufferize(
            body,
            function,
            "it has no body that says who frees the tensor it returns",
        ));
    }
    let only_prints = cx
        .bytes(name_of(body, function))
        .starts_with(b"printMemref");

    let writes = (0..inputs.len()).map(|index| !only_prints && !only_reads(body, function, index));
    Ok(Summary {
        writes: writes.collect(),
        returns: vec![None; results.len()],
    })
}

fn definition(
    body: &mut Body<'_>,
    function: Op,
    entry: Block,
    shared: &mut Shared,
) -> Result<Summary> {
    decompose(body, function, &mut shared.users)?;
    localize_tensors(body, function);
    let cx = body.cx();
    let name = name_of(body, function);
    let signature = &shared.callees.signatures[&name];
    let escapes = shared.escaping.contains(&name);
    let is_public = inreg_analysis::is_exported(body, function);
    let has_one_exit = body.next_block(entry).is_none();
    let may_return_arguments = has_one_exit && !escapes && !shared.recursive.contains(&name);

    let args = Values::from_slice(body.args(entry));
    let mut walk = Bufferizer::new(body, function, &shared.callees, &mut shared.constants);
    let mut parameters = vec![None::<Buffer>; args.len()];
    for (index, (&arg, &ty)) in args.iter().zip(&signature.inputs).enumerate() {
        if !is_tensor(cx, walk.body.ty(arg)) {
            continue;
        }
        let marking = is_marked_writable(walk.body, function, index);
        let is_writable = marking.unwrap_or(!is_public && !escapes);
        let buffer = walk.borrowed(
            arg,
            if is_writable {
                Access::Writable
            } else {
                Access::ReadOnly
            },
        );
        walk.body.set_type(arg, ty);
        walk.bind(arg, buffer);
        walk.parameters
            .extend((may_return_arguments && is_plain(cx, ty)).then_some(buffer.view));
        walk.protected
            .extend((marking.is_none() && is_public).then_some(buffer.root));
        parameters[index] = Some(buffer);
    }
    walk.regions(function, &[])?;

    let is_written =
        |buffer: &Option<Buffer>| buffer.is_some_and(|it| walk.roots[it.root].is_written);
    let parameter = |index: usize| {
        let view = (*walk.returned.get(index)?)?;
        parameters
            .iter()
            .position(|buffer| buffer.is_some_and(|it| it.view == view))
    };
    let summary = Summary {
        writes: parameters.iter().map(is_written).collect(),
        returns: (0..signature.results.len()).map(parameter).collect(),
    };
    let Bufferizer {
        replaced,
        replacements,
        ..
    } = walk;
    replaced.into_iter().for_each(|op| body.remove(op));
    replacements
        .into_iter()
        .for_each(|(old, new)| body.replace_later(old, new));
    body.refresh_inside(function);
    for value in Vec::from_iter(values(body, function)) {
        body.set_type(value, plain_type(cx, body.ty(value)));
    }
    drop_unused(body, function);
    // A `tensor.empty` may have given nothing but its shape.
    let manages_memory =
        |body: &Body<'_>, op| matches!(body.kind(op), memref::ALLOC | memref::DEALLOC);
    shared
        .dead_code
        .sweep_if(body, function, Columns::Keep, manages_memory);
    Ok(summary)
}

impl Bufferizer<'_, '_> {
    pub(super) fn call(&mut self, op: Op) -> Result {
        let cx = self.body.cx();
        let summary = self.callees.summary(self.body, op);
        let operands = Values::from_slice(self.body.operands(op));
        let results = Values::from_slice(self.body.results(op));
        let types = match self.callees.signature(self.body, op) {
            Some(signature) => signature.inputs.clone(),
            None => operands
                .iter()
                .map(|&operand| self.dense_type(operand))
                .collect(),
        };
        let pass = |(&operand, &ty): (&Value, &_)| {
            let buffer = self.find(operand)?;
            let fits = !is_plain(cx, ty) && admits(cx, ty, self.body.ty(buffer.memref));
            Some(if fits { buffer } else { self.dense(buffer) })
        };
        let mut passed = Vec::from_iter(operands.iter().zip(&types).map(pass));
        for (index, &ty) in types.iter().enumerate() {
            let Some(mut buffer) = passed[index] else {
                continue;
            };
            if summary.is_none_or(|summary| summary.writes[index]) {
                let sharers = passed
                    .iter()
                    .flatten()
                    .filter(|other| other.root == buffer.root)
                    .count();
                buffer = self.writable(buffer, Old::Read, Sharing::among(sharers));
                passed[index] = Some(buffer);
            }
            if !is_plain(cx, ty) && !admits(cx, ty, self.body.ty(buffer.memref)) {
                let why = format!(
                    "the layout of its callee's argument {index} does not admit a dense buffer"
                );
                return Err(cannot_bufferize(self.body, op, why));
            }
            self.body.operands_mut(op)[index] =
                memrefs::cast(&mut self.emitter(), buffer.memref, ty);
        }
        for (index, &result) in results.iter().enumerate() {
            match summary.and_then(|summary| passed[summary.returns[index]?]) {
                Some(buffer) => {
                    self.body
                        .set_type(result, plain_type(cx, self.body.ty(result)));
                    self.bind_written(result, buffer);
                }
                None => self.receive(result, self.current_block()),
            }
        }
        Ok(())
    }
}
