//! Functions, calls, and the module around them.
//!
//! A tensor is passed as a dense memref, which the caller keeps and the callee may overwrite. A
//! result is either one of the arguments, always the same one, or a new allocation that the caller
//! frees.

use std::collections::hash_map::Entry;

use inreg_dialects::tensor::is_tensor;
use inreg_dialects::{func, memref};
use inreg_ir::{Attr, AttrKind, Block, Body, Builder, Name, Op, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{UseCounts, Values, drop_unused};
use rustc_hash::{FxHashMap, FxHashSet};

use super::branches::localize_tensors;
use super::buffers::{Buffer, Bufferizer};
use super::cannot_bufferize;
use super::memrefs::{self, plain_type};
use super::ops::PENDING_CONSTANT;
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

/// By the name of the function, within one module.
#[derive(Default)]
pub(super) struct Summaries(FxHashMap<Name, Summary>);

impl Summaries {
    pub(super) fn of_callee(&self, body: &Body<'_>, call: Op) -> Option<&Summary> {
        self.0
            .get(&referenced(body, call).filter(|_| body.kind(call) == func::CALL)?)
    }
}

/// Replaces the tensors of a module, and of the modules in it, with memrefs.
pub fn bufferize(body: &mut Body<'_>) -> Result {
    let is_module = |&op: &Op| body.kind(op) == inreg_dialects::builtin::MODULE;
    let blocks: Vec<Block> = body
        .walk(module(body))
        .filter(is_module)
        .filter_map(|op| body.entry_of(op, 0))
        .collect();
    blocks
        .into_iter()
        .try_for_each(|block| bufferize_module(body, block))
}

fn bufferize_module(body: &mut Body<'_>, module: Block) -> Result {
    let mut functions: Vec<Op> = body
        .ops(module)
        .filter(|&op| body.has(op, inreg_ir::Traits::FUNCTION))
        .collect();
    functions.retain(|&function| mentions_tensors(body, function));
    let (order, opaque) = callees_first(body, &functions);
    let mut summaries = Summaries::default();
    for function in order {
        let name = name_of(body, function);
        refuse_encodings(body, function)?;
        let summary = match body.entry_of(function, 0) {
            Some(entry) => definition(body, function, entry, &summaries, opaque.contains(&name))?,
            None => declaration(body, function)?,
        };
        summaries.0.insert(name, summary);
        convert_signature(body, function);
    }
    define_constants(body, module, &functions);
    Ok(())
}

fn name_of(body: &Body<'_>, symbol: Op) -> Name {
    body.attr(symbol, "sym_name")
        .and_then(|name| body.cx().as_name(name))
        .expect("a function has a name")
}

/// The function that an op calls or takes the address of.
fn referenced(body: &Body<'_>, op: Op) -> Option<Name> {
    let attr = match body.kind(op) {
        func::CALL => "callee",
        func::CONSTANT => "value",
        _ => return None,
    };
    if let AttrKind::Symbol { root, .. } = body.cx().attr(body.attr(op, attr)?) {
        Some(root)
    } else {
        None
    }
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
        .chain(body.type_attr(function, "function_type"));
    types.any(|ty| plain_type(body.cx(), ty) != ty)
        || body.walk(function).any(|op| {
            body.decl(op)
                .is_some_and(|decl| decl.dialect() == "bufferization")
        })
}

/// An encoding, such as a sparse one, may change how the elements are stored.
fn refuse_encodings(body: &Body<'_>, function: Op) -> Result {
    let cx = body.cx();
    let signature = body.type_attr(function, "function_type");
    let is_encoded = |ty| {
        matches!(
            cx.ty(ty),
            TypeKind::Tensor {
                encoding: Some(_),
                ..
            }
        )
    };
    let takes_one = signature
        .and_then(|ty| cx.signature(ty))
        .is_some_and(|(inputs, _)| inputs.iter().copied().any(is_encoded));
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

/// The functions with each after those that it calls, and the names of those that some call cannot
/// have a summary of: they are called from within themselves, or through a value.
fn callees_first(body: &Body<'_>, functions: &[Op]) -> (Vec<Op>, FxHashSet<Name>) {
    let by_name: FxHashMap<Name, Op> = functions
        .iter()
        .map(|&function| (name_of(body, function), function))
        .collect();
    let mut order = Vec::new();
    let mut opaque = FxHashSet::default();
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
            for (op, name) in body
                .walk(function)
                .filter_map(|op| Some((op, referenced(body, op)?)))
            {
                let Some(&callee) = by_name.get(&name) else {
                    continue;
                };
                if body.kind(op) == func::CONSTANT || is_done.get(&callee) == Some(&false) {
                    opaque.insert(name);
                }
                pending.push((callee, false));
            }
        }
    }
    (order, opaque)
}

fn argument_attr(body: &Body<'_>, function: Op, index: usize, name: &str) -> Option<Attr> {
    body.cx().field(
        *body
            .cx()
            .as_array(body.attr(function, "arg_attrs")?)?
            .get(index)?,
        name,
    )
}

fn declaration(body: &Body<'_>, function: Op) -> Result<Summary> {
    let cx = body.cx();
    let ty = body.type_attr(function, "function_type");
    let (inputs, results) = ty.and_then(|ty| cx.signature(ty)).unwrap_or_default();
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
    let access = |index| {
        argument_attr(body, function, index, "bufferization.access")
            .and_then(|text| cx.as_string(text))
    };
    let writes = (0..inputs.len())
        .map(|index| !only_prints && !matches!(access(index), Some(b"read" | b"none")));
    Ok(Summary {
        writes: writes.collect(),
        returns: vec![None; results.len()],
    })
}

fn definition(
    body: &mut Body<'_>,
    function: Op,
    entry: Block,
    summaries: &Summaries,
    is_opaque: bool,
) -> Result<Summary> {
    decompose(body, function)?;
    localize_tensors(body, function);
    let cx = body.cx();
    let args = Values::from_slice(body.args(entry));
    let has_one_exit = body.next_block(entry).is_none();
    let result_count = body
        .type_attr(function, "function_type")
        .and_then(|ty| cx.signature(ty))
        .map_or(0, |(_, results)| results.len());
    let mut walk = Bufferizer::new(body, function, summaries);
    let mut parameters = Vec::<Option<Buffer>>::new();
    for (index, &arg) in args.iter().enumerate() {
        let is_writable = argument_attr(walk.body, function, index, "bufferization.writable")
            != Some(Attr::FALSE);
        let buffer = is_tensor(cx, walk.body.ty(arg)).then(|| walk.borrowed(arg, is_writable));
        if let Some(buffer) = buffer {
            walk.body.set_type(arg, plain_type(cx, walk.body.ty(arg)));
            walk.bind(arg, buffer);
            walk.parameters
                .extend((has_one_exit && !is_opaque).then_some(buffer.view));
        }
        parameters.push(buffer);
    }
    walk.regions(function, &[])?;
    let writes = parameters
        .iter()
        .map(|buffer| buffer.is_some_and(|buffer| walk.roots[buffer.root].is_written))
        .collect();
    let parameter = |index: usize| {
        let view = (*walk.returned.get(index)?)?;
        parameters
            .iter()
            .position(|buffer| buffer.is_some_and(|buffer| buffer.view == view))
    };
    let summary = Summary {
        writes,
        returns: (0..result_count).map(parameter).collect(),
    };
    let Bufferizer {
        replaced,
        replacements,
        ..
    } = walk;
    replaced.into_iter().for_each(|op| body.remove(op));
    replacements
        .into_iter()
        .for_each(|(old, new)| body.replace(old, new));
    body.refresh_inside(function);
    for value in values(body, function).collect::<Vec<_>>() {
        body.set_type(value, plain_type(cx, body.ty(value)));
    }
    drop_unused(body, function);
    drop_unused_buffers(body, function);
    Ok(summary)
}

/// Drops the allocations that are only freed, such as that of a `tensor.empty` which gave nothing
/// but its shape.
fn drop_unused_buffers(body: &mut Body<'_>, function: Op) {
    let uses = UseCounts::of(body, function);
    for free in body
        .walk(function)
        .filter(|&op| body.kind(op) == memref::DEALLOC)
        .collect::<Vec<_>>()
    {
        let buffer = body.operands(free)[0];
        if let Some(alloc) = body
            .defining_op(buffer)
            .filter(|&op| body.kind(op) == memref::ALLOC && uses.count(buffer) == 1)
        {
            body.remove(free);
            body.remove(alloc);
        }
    }
}

fn convert_signature(body: &mut Body<'_>, function: Op) {
    let cx = body.cx();
    let ty = body
        .type_attr(function, "function_type")
        .expect("a function has a type");
    body.set_attr(
        function,
        cx.name("function_type"),
        Some(cx.type_attr(plain_type(cx, ty))),
    );
}

/// Makes a global for each constant that is still used.
fn define_constants(body: &mut Body<'_>, module: Block, functions: &[Op]) {
    let cx = body.cx();
    let mut taken: FxHashSet<Attr> = body
        .ops(module)
        .filter_map(|op| body.attr(op, "sym_name"))
        .collect();
    let mut globals = FxHashMap::<Attr, Name>::default();
    let mut count = 0;
    let start = body.start_of(module);
    for op in functions
        .iter()
        .flat_map(|&function| body.walk(function))
        .collect::<Vec<_>>()
    {
        let is_pending = body.kind(op) == memref::GET_GLOBAL && body.attr(op, "name").is_none();
        let Some(value) = body.attr(op, PENDING_CONSTANT).filter(|_| is_pending) else {
            continue;
        };
        let name = *globals.entry(value).or_insert_with(|| {
            let mut names = (count..).map(|number| cx.name(format!("__constant_{number}")));
            let name = names
                .find(|name| taken.insert(name.attr()))
                .expect("there are enough numbers");
            count += 1;
            let attrs = [
                ("sym_name", name.attr()),
                ("sym_visibility", cx.name("private").attr()),
                ("type", cx.type_attr(body.ty(body.result(op)))),
                ("initial_value", value),
                ("constant", Attr::UNIT),
            ];
            Builder::before(body, op)
                .at(start)
                .emit(memref::GLOBAL, &[], &[], &attrs);
            name
        });
        body.set_attr(op, cx.name(PENDING_CONSTANT), None);
        body.set_attr(op, cx.name("name"), Some(cx.symbol_attr(name)));
    }
}

impl Bufferizer<'_, '_> {
    pub(super) fn call(&mut self, op: Op) {
        let cx = self.body.cx();
        let summary = self.summaries.of_callee(self.body, op);
        let operands = Values::from_slice(self.body.operands(op));
        let results = Values::from_slice(self.body.results(op));
        let mut passed = Vec::from_iter(
            operands
                .iter()
                .map(|&operand| self.find(operand).map(|buffer| self.dense(buffer))),
        );
        for index in 0..passed.len() {
            let Some(mut buffer) = passed[index] else {
                continue;
            };
            if summary.is_none_or(|summary| summary.writes[index]) {
                let is_shared = passed
                    .iter()
                    .flatten()
                    .filter(|other| other.root == buffer.root)
                    .count()
                    > 1;
                buffer = self.writable(buffer, true, is_shared);
                passed[index] = Some(buffer);
            }
            let ty = plain_type(cx, self.body.ty(operands[index]));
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
    }
}
