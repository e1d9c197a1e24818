//! Makes scalable vectors fixed, with a `vscale` of 1, for targets that have none.

use inreg_dialects::vector::{self, Vector};
use inreg_ir::{AttrKind, Body, Builder, Context, Op, Type, TypeKind};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values, convert_nested_with, rewrite};
use rustc_hash::FxHashMap;

use crate::{Lowered, module};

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
        match e.body.decl(op).map(|decl| decl.dialect()) {
            Some("arm_sme") => Err(crate::cannot_lower(e.body, op, "it needs `--target sme`")),
            Some("arm_sve") => Err(crate::cannot_lower(e.body, op, "it needs `--target sve`")),
            _ if is_scalable || e.body.kind(op) == vector::VSCALE => Ok(replace(e, op)),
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
    let operands = Values::from_slice(e.body.operands(op));
    let list = |number| cx.array_attr(&[cx.int_attr(Type::I64, number)]);
    let start = || {
        [
            ("offsets", list(e.body.int_attr(op, "pos").unwrap_or(0))),
            ("strides", list(1)),
        ]
    };
    match e.body.kind(op) {
        vector::VSCALE => e.index(1).into(),
        vector::SCALABLE_INSERT => e
            .value(
                vector::INSERT_STRIDED_SLICE,
                &operands,
                e.ty(operands[1]),
                &start(),
            )
            .into(),
        vector::SCALABLE_EXTRACT => {
            let ty = e.ty(e.body.result(op));
            let size = ("sizes", list(cx.ty(ty).shape().expect("it is a vector")[0]));
            e.value(
                vector::EXTRACT_STRIDED_SLICE,
                &operands,
                ty,
                &[&start()[..], &[size]].concat(),
            )
            .into()
        }
        // Each row of a tile is printed by itself.
        vector::PRINT => match Vector::of(cx, e.ty(operands[0])) {
            Some(
                tile @ Vector {
                    shape: &[rows, _],
                    scalable: 0b11,
                    ..
                },
            ) => {
                for row in 0..rows {
                    let position = [("static_position", cx.dense_array_attr(Type::I64, [row]))];
                    let row = e.value(
                        vector::EXTRACT,
                        &operands,
                        tile.without_first(1).intern(cx),
                        &position,
                    );
                    e.like(op, &[row], &[]);
                }
                Rewrite::ERASE
            }
            _ => Rewrite::Keep,
        },
        _ => Rewrite::Keep,
    }
}
