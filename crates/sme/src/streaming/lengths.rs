//! Programs that change the streaming length, by calling `@setArmSVLBits`.
//!
//! A streaming function sizes its frame by the length at its entry, so it must not see that change.
//! Where such calls are at the top level of a function, each stretch of vector code between them
//! becomes a function of its own.

use inreg_dialects::{arm_sme, func, linalg, memref, vector};
use inreg_ir::{Attr, Body, Builder, Op, Point, Traits, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Values, drop_unused, functions, symbol_name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::signatures::defined_values;
use crate::types::{callee, is_scalable, touches};

/// References to the functions that may change the length, directly or through their callees.
pub(super) struct LengthChangers(FxHashSet<Attr>);

impl LengthChangers {
    pub(super) fn of(body: &Body<'_>) -> Self {
        let cx = body.cx();
        let mut callers = FxHashMap::<Attr, Vec<Attr>>::default();
        for function in functions(body) {
            let reference = symbol_name(body, function).map(|name| cx.symbol_attr(name));
            for callee in body.walk(function).filter_map(|op| callee(body, op)) {
                callers.entry(callee).or_default().extend(reference);
            }
        }
        let mut changers = FxHashSet::default();
        let mut pending = vec![cx.symbol_attr(cx.name("setArmSVLBits"))];
        while let Some(changer) = pending.pop() {
            changers.insert(changer);
            pending.extend(callers.remove(&changer).unwrap_or_default());
        }
        Self(changers)
    }

    pub(super) fn is_called_by(&self, body: &Body<'_>, op: Op) -> bool {
        callee(body, op).is_some_and(|callee| self.0.contains(&callee))
    }
}

/// Outlines the vector code of each function of one block that changes the length.
pub fn isolate_length_changes(body: &mut Body<'_>) {
    let changers = LengthChangers::of(body);
    for function in functions(body) {
        let entry = body
            .entry_of(function, 0)
            .filter(|&entry| body.next_block(entry).is_none());
        let changes_length = |op| body.walk(op).any(|op| changers.is_called_by(body, op));
        let Some(entry) =
            entry.filter(|_| body.kind(function) == func::FUNC && changes_length(function))
        else {
            continue;
        };
        let stays = |op| {
            body.has(op, Traits::CONSTANT)
                || (body.kind(op) == memref::ALLOCA && body.operands(op).is_empty())
        };
        let ops: Vec<Op> = body.ops(entry).filter(|&op| !stays(op)).collect();
        let stretches: Vec<&[Op]> = ops
            .split(|&op| changes_length(op) || body.has(op, Traits::TERMINATOR))
            .collect();
        for stretch in stretches {
            let is_vector_code = |op| {
                touches(body, op, is_scalable)
                    || matches!(body.kind(op), vector::VSCALE | arm_sme::STREAMING_VL)
                    || linalg::declares(body.kind(op))
            };
            if stretch
                .iter()
                .flat_map(|&op| body.walk(op))
                .any(is_vector_code)
            {
                outline(body, function, stretch);
            }
        }
        drop_unused(body, function);
    }
}

fn outline(body: &mut Body<'_>, function: Op, stretch: &[Op]) {
    let cx = body.cx();
    let inside: Vec<Op> = stretch.iter().flat_map(|&op| body.walk(op)).collect();
    let is_inside: FxHashSet<Op> = inside.iter().copied().collect();
    let defined: FxHashSet<Value> = inside
        .iter()
        .flat_map(|&op| defined_values(body, op))
        .collect();
    let mut seen = FxHashSet::default();
    let used = inside.iter().flat_map(|&op| body.used_values(op));
    let (constants, inputs): (Values, Values) = used
        .filter(|value| !defined.contains(value) && seen.insert(*value))
        .partition(|&value| body.constant_of(value).is_some());
    let used_later = body
        .walk(function)
        .filter(|op| !is_inside.contains(op))
        .flat_map(|op| body.used_values(op));
    let outputs: Values = used_later
        .filter(|value| defined.contains(value) && seen.insert(*value))
        .collect();
    let has_stack_memory = stretch.iter().any(|&op| body.kind(op) == memref::ALLOCA);
    let stored = inside
        .iter()
        .filter(|&&op| body.kind(op) == memref::STORE)
        .map(|&op| body.ty(body.operands(op)[0]));
    let stores_memref = stored
        .into_iter()
        .any(|ty| memref::MemRef::of(cx, ty).is_some());
    if has_stack_memory
        && (stores_memref
            || body
                .types(&outputs)
                .any(|ty| cx.ty(ty).bit_width().is_none()))
    {
        return;
    }

    let e = &mut Builder::before(body, stretch[stretch.len() - 1]);
    let stem = cx.bytes(func::FuncOp::new(e.body, function).sym_name());
    let mut names =
        (0..).map(|number| cx.name([stem, format!(".stretch{number}").as_bytes()].concat()));
    let siblings: Vec<_> = e
        .body
        .block_of(function)
        .into_iter()
        .flat_map(|block| e.body.ops(block))
        .filter_map(|op| symbol_name(e.body, op))
        .collect();
    let name = names
        .find(|name| !siblings.contains(name))
        .expect("there are always more names");
    let input_types = e.types(&inputs);
    let output_types = e.types(&outputs);
    let results = e.call(name, &inputs, &output_types);
    let (region, block) = e.new_region(&input_types);
    let mut renamed: FxHashMap<Value, Value> = inputs
        .iter()
        .copied()
        .zip(e.body.args(block).iter().copied())
        .collect();
    for constant in constants {
        let maker = e
            .body
            .defining_op(constant)
            .expect("an op makes each constant");
        e.at(Point::End(block)).copy(maker, &mut renamed);
    }
    for &op in stretch {
        e.body.remove(op);
        e.body.insert(Point::End(block), op);
    }
    func::ReturnOp::build(&mut e.at(Point::End(block)))
        .operands(&outputs)
        .build(&[]);
    rename(e.body, &inside, &renamed);
    let later: Vec<Op> = e.body.walk(function).collect();
    rename(e.body, &later, &outputs.into_iter().zip(results).collect());
    let ty = cx.intern_type(TypeKind::Function {
        inputs: &input_types,
        results: &output_types,
    });
    func::FuncOp::build(&mut e.at(Point::Before(function)), name, ty)
        .sym_visibility(cx.name("private"))
        .region(region)
        .build(&[]);
}

fn rename(body: &mut Body<'_>, ops: &[Op], names: &FxHashMap<Value, Value>) {
    let update = |value: &mut Value| *value = *names.get(value).unwrap_or(value);
    for &op in ops {
        body.operands_mut(op).iter_mut().for_each(update);
        for edge in body.edges(op).to_vec() {
            body.edge_args_mut(edge).iter_mut().for_each(update);
        }
    }
}
