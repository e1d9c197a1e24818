//! The memref types of tensors, and the memref ops that bufferization emits.

use inreg_dialects::memref::{self, MemRef, Strides};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::tensor::kept_dims;
use inreg_ir::{Builder, Context, DYNAMIC, Type, TypeKind, Value};
use inreg_rewrite::convert_nested;
use inreg_rewrite::helpers::*;

use crate::emit::{Window, dynamic_sizes, static_part, windowed};

/// A cache line, and the widest vector that is loaded whole.
const ALIGNMENT: i64 = 64;

/// `ty` with a memref of the identity layout in place of each tensor.
pub(super) fn plain_type(cx: &Context, ty: Type) -> Type {
    convert_nested(ty, &|ty, inner| match cx.ty(ty) {
        TypeKind::Tensor { shape, element, .. } => MemRef {
            shape,
            element,
            layout: None,
            space: None,
        }
        .intern(cx),
        TypeKind::UnrankedTensor { element } => cx.intern_type(TypeKind::UnrankedMemRef {
            element,
            space: None,
        }),
        TypeKind::Function { inputs, results } => {
            let [inputs, results]: [Vec<Type>; 2] =
                [inputs, results].map(|types| types.iter().map(|&ty| inner(ty)).collect());
            cx.intern_type(TypeKind::Function {
                inputs: &inputs,
                results: &results,
            })
        }
        _ => ty,
    })
}

/// Whether a memref type says that its elements are dense, in the default memory space. No other
/// memref is ever given an unranked type here.
pub(super) fn is_plain(cx: &Context, ty: Type) -> bool {
    matches!(
        cx.ty(ty),
        TypeKind::MemRef {
            layout: None,
            space: None,
            ..
        } | TypeKind::UnrankedMemRef { space: None, .. }
    )
}

/// Whether a memref of type `own` has an offset and strides that the type `wanted` allows.
pub(super) fn admits(cx: &Context, wanted: Type, own: Type) -> bool {
    let numbers = |ty| {
        let layout = MemRef::of(cx, ty)?.strides(cx)?;
        Some(layout.strides.into_iter().chain([layout.offset]))
    };
    let both = numbers(wanted).zip(numbers(own));
    both.is_some_and(|(wanted, own)| {
        wanted
            .zip(own)
            .all(|(wanted, own)| wanted == own || wanted == DYNAMIC)
    })
}

pub(super) fn allocate(e: &mut Builder<'_, '_>, ty: Type, sizes: &[Value]) -> Value {
    memref::AllocOp::build(e)
        .dynamic_sizes(sizes)
        .alignment(ALIGNMENT)
        .value(ty)
}

/// A new, dense memref with the shape of another.
pub(super) fn allocate_like(e: &mut Builder<'_, '_>, model: Value) -> Value {
    let cx = e.cx();
    let element = e.cx().element_or_self(e.ty(model));
    if let Some(shape) = cx.ty(e.ty(model)).shape() {
        let ty = e.memref_type(shape, element);
        let sizes = dynamic_sizes(e, ty, |e, dim| e.size(model, dim));
        return allocate(e, ty, &sizes);
    }
    let rank = memref::RankOp::build(e, model).value(Type::INDEX);
    let one = e.index(1);
    let shape = e.alloc(e.memref_type(&[DYNAMIC], Type::INDEX), &[rank]);
    let count = e.fold_loop((0, rank, 1), one, |e, dim, count| {
        let size = memref::DimOp::build(e, model, dim).value(Type::INDEX);
        e.store(size, shape, &[dim]);
        e.mul(count, size)
    });
    let flat = allocate(e, e.memref_type(&[DYNAMIC], element), &[count]);
    let unranked = cx.intern_type(TypeKind::UnrankedMemRef {
        element,
        space: None,
    });
    let new = memref::ReshapeOp::build(e, flat, shape).value(unranked);
    free(e, shape);
    new
}

pub(super) fn copy(e: &mut Builder<'_, '_>, source: Value, target: Value) {
    // A program that never gets here may disagree with itself about static sizes.
    let source = with_shape(e, source, e.ty(target));
    memref::CopyOp::build(e, source, target).build(&[]);
}

pub(super) fn free(e: &mut Builder<'_, '_>, memref: Value) {
    memref::DeallocOp::build(e, memref).build(&[]);
}

/// `memref.cast`, by way of an unranked type if the two contradict each other.
pub(super) fn cast(e: &mut Builder<'_, '_>, value: Value, ty: Type) -> Value {
    let cx = e.cx();
    let agree = |a: &[i64], b: &[i64]| {
        a.len() == b.len()
            && a.iter()
                .zip(b)
                .all(|(&a, &b)| a == b || a.min(b) == DYNAMIC)
    };
    let value = match (MemRef::of(cx, e.ty(value)), MemRef::of(cx, ty)) {
        (
            Some(MemRef {
                shape,
                element,
                space,
                ..
            }),
            Some(to),
        ) if !agree(shape, to.shape) => e.cast(
            memref::CAST,
            value,
            cx.intern_type(TypeKind::UnrankedMemRef { element, space }),
        ),
        _ => value,
    };
    e.cast(memref::CAST, value, ty)
}

/// A memref under the shape of the type `like`, with its own layout. It keeps its rank if `like`
/// has none.
pub(super) fn with_shape(e: &mut Builder<'_, '_>, value: Value, like: Type) -> Value {
    let cx = e.cx();
    let Some(shape) = cx.ty(like).shape() else {
        return value;
    };
    let own = MemRef::of(cx, e.ty(value)).filter(|own| own.shape.len() == shape.len());
    let space = match cx.ty(e.ty(value)) {
        TypeKind::MemRef { space, .. } | TypeKind::UnrankedMemRef { space, .. } => space,
        _ => None,
    };
    let ty = MemRef {
        shape,
        element: cx.element_or_self(like),
        layout: own.and_then(|own| own.layout),
        space,
    };
    cast(e, value, ty.intern(cx))
}

/// `memref.subview`, which keeps the dimensions that make up `shape`.
pub(super) fn subview(
    e: &mut Builder<'_, '_>,
    source: Value,
    window: &Window,
    shape: &[i64],
) -> Value {
    let cx = e.cx();
    let [offsets, sizes, steps] =
        [&window.offsets, &window.sizes, &window.strides].map(|list| static_part(list));
    let whole = MemRef::of(cx, e.ty(source)).expect("a slice is of a ranked tensor");
    let Strides { offset, strides } = whole
        .strides(cx)
        .expect("a tensor's buffer is strided")
        .sliced(&offsets, &steps);
    let kept = kept_dims(&sizes, shape).expect("the slice was verified");
    let layout = Strides {
        offset,
        strides: kept.iter().map(|&dim| strides[dim]).collect(),
    };
    let ty = MemRef {
        shape,
        layout: Some(layout.attr(cx)),
        ..whole
    }
    .intern(cx);
    windowed!(memref::SubviewOp, window, e, source).value(ty)
}

/// The elements of a plain memref, in order, under the plain type `ty` with these sizes.
pub(super) fn reshape(e: &mut Builder<'_, '_>, source: Value, ty: Type, sizes: &[Mixed]) -> Value {
    let mut strides = crate::emit::Sizes::from_elem(Mixed::Static(1), sizes.len());
    for dim in (1..sizes.len()).rev() {
        strides[dim - 1] = match (strides[dim], sizes[dim]) {
            (Mixed::Static(stride), Mixed::Static(size @ 1..)) => {
                Mixed::Static(stride.saturating_mul(size))
            }
            (stride, size) => Mixed::Dynamic(e.mul(stride, size)),
        };
    }
    let window = Window {
        offsets: [Mixed::Static(0)][..].into(),
        sizes: sizes.into(),
        strides,
    };
    windowed!(memref::ReinterpretCastOp, window, e, source).value(ty)
}
