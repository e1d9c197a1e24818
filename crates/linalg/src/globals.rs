//! `--convert-ml-program-globals`: the global tensors of `ml_program` become constants or memrefs.
//!
//! ```text
//! ml_program.global private @w(dense<..>)        (gone)
//! %w = ml_program.global_load_const @w           %w = arith.constant dense<..>
//!
//! ml_program.global public mutable @s(dense<0>)  memref.global @s = dense<0>
//! %s = ml_program.global_load @s                 %s = to_tensor (memref.get_global @s)
//! ml_program.global_store @s = %t                materialize_in_destination %t in (memref.get_global @s)
//! ```

use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::{bufferization, builtin, ml_program};
use inreg_ir::{Attr, AttrKind, Block, Body, Builder, Name, Op, Type, TypeKind};
use inreg_rewrite::error_at;
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashMap;

use crate::{Result, module};

/// Converts the globals of a module and of the modules in it. A private one that nothing uses goes.
pub fn convert_globals(body: &mut Body<'_>) -> Result {
    let modules = body
        .walk(module(body))
        .filter(|&op| body.kind(op) == builtin::MODULE);
    let blocks = Vec::from_iter(modules.filter_map(|op| body.entry_of(op, 0)));
    blocks
        .into_iter()
        .try_for_each(|block| convert_in(body, block))
}

fn convert_in(body: &mut Body<'_>, module: Block) -> Result {
    let cx = body.cx();
    let globals = Vec::from_iter(
        body.ops(module)
            .filter(|&op| body.kind(op) == ml_program::GLOBAL),
    );
    if globals.is_empty() {
        return Ok(());
    }
    let mut accesses = FxHashMap::<Name, Vec<Op>>::default();
    let items = body
        .ops(module)
        .filter(|&op| body.kind(op) != builtin::MODULE);
    for access in items
        .flat_map(|op| body.walk(op))
        .filter_map(|op| ml_program::AccessLike::of(body, op))
    {
        let is_graph = matches!(
            body.kind(access.op),
            ml_program::GLOBAL_LOAD_GRAPH | ml_program::GLOBAL_STORE_GRAPH
        );
        match cx.attr(access.global()) {
            AttrKind::Symbol { root, nested: [] } if !is_graph => {
                accesses.entry(root).or_default().push(access.op)
            }
            _ => {
                return Err(error_at(
                    body,
                    access.op,
                    "only plain loads and stores of a module's own globals are lowered",
                ));
            }
        }
    }
    for global in globals {
        let name = ml_program::GlobalOp::new(body, global).sym_name();
        convert(body, global, &accesses.remove(&name).unwrap_or_default())?;
        body.remove(global);
    }
    Ok(())
}

fn convert(body: &mut Body<'_>, op: Op, accesses: &[Op]) -> Result {
    let cx = body.cx();
    let global = ml_program::GlobalOp::new(body, op);
    let name = global.sym_name();
    let tensor = global.ty();
    let value = global.value();
    let is_mutable = global.is_mutable();
    let visibility = global
        .sym_visibility()
        .filter(|&it| it == cx.name("private"));
    if visibility.is_some() && accesses.is_empty() {
        return Ok(());
    }
    let is_typed = |value: Attr| {
        cx.attr(value).ty() == Some(tensor)
            && !matches!(
                cx.attr(value),
                AttrKind::Opaque { .. } | AttrKind::Dialect { .. }
            )
    };
    let ty = buffer_type(body, tensor).filter(|_| value.is_none_or(is_typed));
    let ty = ty.ok_or_else(|| error_at(body, op, "a global is lowered only if it is a tensor of a static shape, whose elements are listed or absent"))?;

    let constant = value.filter(|_| !is_mutable);
    if constant.is_none() || visibility.is_none() {
        memref::GlobalOp::build(&mut Builder::before(body, op), name, ty)
            .sym_visibility(visibility)
            .initial_value(value.unwrap_or(Attr::UNIT))
            .constant(constant.is_some())
            .build(&[]);
    }
    for &access in accesses {
        let e = &mut Builder::before(body, access);
        if let Some(stored) =
            ml_program::GlobalStoreOp::of(e.body, access).map(|store| store.value())
        {
            let buffer = memref::GetGlobalOp::build(e, name).value(ty);
            bufferization::MaterializeInDestinationOp::build(e, stored, buffer)
                .writable(true)
                .build(&[]);
        } else {
            let loaded = match constant {
                Some(constant) => e.constant(constant),
                None => {
                    let buffer = memref::GetGlobalOp::build(e, name).value(ty);
                    bufferization::ToTensorOp::build(e, buffer).value(tensor)
                }
            };
            body.replace(body.result(access), loaded);
        }
        body.remove(access);
    }
    Ok(())
}

fn buffer_type(body: &Body<'_>, tensor: Type) -> Option<Type> {
    let cx = body.cx();
    let TypeKind::Tensor {
        shape,
        element,
        encoding: None,
    } = cx.ty(tensor)
    else {
        return None;
    };
    cx.ty(tensor).element_count()?;
    Some(
        MemRef {
            shape,
            element,
            layout: None,
            space: None,
        }
        .intern(cx),
    )
}
