//! Makes scalable vectors fixed, with a `vscale` of 1, for targets that have none.

use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::{self, Vector};
use inreg_dialects::{arm_sme, arm_sve, llvm};
use inreg_ir::{AttrKind, Body, Builder, Context, Op, Type, TypeKind};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values, cannot_lower, convert_nested_with, module, rewrite};
use rustc_hash::FxHashMap;

use crate::Lowered;

/// Replaces `vector<[4]xf32>` by `vector<4xf32>` everywhere. The ops of Arm's dialects are an
/// error.
pub fn fix_vector_length(body: &mut Body<'_>) -> Lowered {
    let cx = body.cx();
    let module = module(body);
    let mut known = FxHashMap::default();
    let mut fixed = |ty| convert_nested_with(ty, &|ty, inner| fix(cx, ty, inner), &mut known);
    rewrite(body, module, |e, op| {
        let is_scalable = e
            .body
            .types(e.body.results(op))
            .chain(e.body.types(e.body.operands(op)))
            .any(|ty| fixed(ty) != ty);
        match e.body.kind(op) {
            kind if arm_sme::declares(kind) => {
                Err(cannot_lower(e.body, op, "it needs `--target sme`"))
            }
            kind if arm_sve::declares(kind) => {
                Err(cannot_lower(e.body, op, "it needs `--target sve`"))
            }
            vector::VSCALE | llvm::INTR_VSCALE => Ok(e.int(e.ty(e.body.result(op)), 1).into()),
            _ if is_scalable => Ok(replace(e, op)),
            _ => Ok(Rewrite::Keep),
        }
    })?;
    for op in body.walk(module).collect::<Vec<_>>() {
        let blocks = body
            .regions(op)
            .iter()
            .flat_map(|&region| body.blocks(region));
        for value in blocks
            .flat_map(|block| body.args(block))
            .chain(body.results(op))
            .copied()
            .collect::<Values>()
        {
            body.set_type(value, fixed(body.ty(value)));
        }
        for attr in body.attrs_mut(op) {
            attr.value = match cx.attr(attr.value) {
                AttrKind::Type(ty) if fixed(ty) != ty => cx.type_attr(fixed(ty)),
                AttrKind::Dense { ty, data } if fixed(ty) != ty => cx.dense_attr(fixed(ty), data),
                _ => attr.value,
            };
        }
    }
    Ok(())
}

/// A type with its vectors fixed, given what fixes the types inside it.
fn fix(cx: &Context, ty: Type, inner: &mut dyn FnMut(Type) -> Type) -> Type {
    let mut all = |types: &[Type]| types.iter().map(|&ty| inner(ty)).collect::<Vec<_>>();
    match cx.ty(ty) {
        TypeKind::Vector {
            shape,
            scalable: 1..,
            element,
        } => Vector {
            shape,
            scalable: 0,
            element,
        }
        .intern(cx),
        TypeKind::MemRef { element, .. } | TypeKind::UnrankedMemRef { element, .. } => {
            Some(inner(element))
                .filter(|&new| new != element)
                .map_or(ty, |new| cx.with_element(ty, new))
        }
        TypeKind::Function { inputs, results } => cx.intern_type(TypeKind::Function {
            inputs: &all(inputs),
            results: &all(results),
        }),
        TypeKind::Dialect {
            schema,
            fields,
            types,
        } => cx.intern_type(TypeKind::Dialect {
            schema,
            fields,
            types: &all(types),
        }),
        _ => ty,
    }
}

/// The ops that mean something else, or nothing, on fixed vectors.
fn replace(e: &mut Builder<'_, '_>, op: Op) -> Rewrite {
    let cx = e.cx();
    let list = |number| [cx.int_attr(Type::I64, number)];
    match e.body.kind(op) {
        vector::SCALABLE_INSERT => {
            let view = vector::ScalableInsertOp::new(e.body, op);
            let [lanes, row] = [view.value_to_store(), view.dest()];
            let start = list(view.pos() as i64);
            let ty = e.ty(row);
            vector::InsertStridedSliceOp::build(e, lanes, row, &start, &list(1))
                .value(ty)
                .into()
        }
        vector::SCALABLE_EXTRACT => {
            let view = vector::ScalableExtractOp::new(e.body, op);
            let row = view.source();
            let start = list(view.pos() as i64);
            let ty = e.ty(e.body.result(op));
            let size = list(cx.ty(ty).shape().expect("it is a vector")[0]);
            vector::ExtractStridedSliceOp::build(e, row, &start, &size, &list(1))
                .value(ty)
                .into()
        }
        // Each row of a tile is printed by itself.
        vector::PRINT => {
            let source = vector::PrintOp::new(e.body, op)
                .source()
                .expect("it has a vector");
            let is_tile = |vector: &Vector<'_>| vector.rank() == 2 && vector.scalable == 0b11;
            let Some(tile) = Vector::of(cx, e.ty(source)).filter(is_tile) else {
                return Rewrite::Keep;
            };
            for row in 0..tile.shape[0] {
                let row = e.extract_at(
                    source,
                    &[Mixed::Static(row)],
                    tile.without_first(1).intern(cx),
                );
                e.like(op, &[row], &[]);
            }
            Rewrite::ERASE
        }
        _ => Rewrite::Keep,
    }
}
