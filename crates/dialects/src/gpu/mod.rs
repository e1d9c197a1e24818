//! The gpu dialect.

mod kernels;
mod syntax;

use inreg_ir::{Body, Context, Op, TypeKind};
use inreg_mlir::Syntax;

use crate::syntax::{wrapped_enum, wrapped_number};

declarations!("gpu");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, kernels::RULES);
    cx.hooks_mut()
        .type_derivations
        .insert("gpu.matrix_element", |cx, matrix| match cx.ty(matrix) {
            TypeKind::Dialect {
                schema: types::MMA_MATRIX,
                fields,
                ..
            } => cx.as_type(cx.find(fields, "element")?),
            _ => None,
        });
    let syntax = Syntax::of(cx);
    kernels::register(syntax);
    syntax::register(syntax);
    for kind in [
        THREAD_ID,
        BLOCK_ID,
        BLOCK_DIM,
        GRID_DIM,
        GLOBAL_ID,
        CLUSTER_ID,
        CLUSTER_DIM,
        CLUSTER_BLOCK_ID,
        CLUSTER_DIM_BLOCKS,
    ] {
        syntax.result_namers.insert(kind, name_index);
    }
}

/// `%thread_id_x`
fn name_index(body: &Body<'_>, op: Op, _: usize, name: &mut String) {
    let cx = body.cx();
    let dimension = wrapped_number(cx, body.attr(op, "dimension"));
    let axis = wrapped_enum(cx, attrs::DIM)
        .name(dimension)
        .unwrap_or_default();
    name.extend([&body.op_name(op)["gpu.".len()..], "_", axis]);
}
