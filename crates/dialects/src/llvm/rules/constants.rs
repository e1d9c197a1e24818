//! Rules of constants and of the addresses of symbols.

use inreg_ir::{Attr, AttrKind, Check, Context, Op, Type, TypeKind, Verdict, ensure};
use rustc_hash::FxHashSet;

use super::globals::linkage;
use super::{resolve, resolve_name, result_type};
use crate::llvm::constraints::is_spirv;
use crate::llvm::{
    BlockaddressOp, DsoLocalEquivalentOp, FUNC, Linkage, LlvmType, MLIR_ALIAS, MLIR_GLOBAL,
    MLIR_IFUNC, MlirAddressofOp, MlirConstantOp, MlirGlobalOp, attrs, schema_of,
};

pub(super) fn constant(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let value = MlirConstantOp::new(check.body, op).value();
    let ty = result_type(check, op);
    let is_fit = match (cx.attr(value), LlvmType::of(cx, ty)) {
        (AttrKind::Int { .. } | AttrKind::WideInt { .. }, result) => {
            matches!(result, LlvmType::Int(_))
        }
        (AttrKind::String(text), _) => is_string_type(cx, ty, text),
        (AttrKind::Array(items), LlvmType::Struct { fields, .. }) => {
            let is_field = |(&item, &field): (&Attr, &Type)| {
                cx.attr(item).ty() == Some(field) && cx.ty(field).bit_width().is_some()
            };
            items.len() == fields.len() && items.iter().zip(fields).all(is_field)
        }
        (AttrKind::Array(_), LlvmType::Array { .. }) => is_array_of_structs(cx, value, ty),
        (_, LlvmType::Struct { .. } | LlvmType::OpaqueStruct(_) | LlvmType::Target { .. }) => false,
        (AttrKind::Float { ty: float, .. }, _) => holds(cx, Flattened::of(cx, ty).element, float),
        (AttrKind::Dense { ty: shaped, data }, _) => {
            return elements(
                cx,
                ty,
                shaped,
                cx.dense_stride(cx.element_or_self(shaped)) == Some(data.len()),
            );
        }
        (
            AttrKind::DenseStrings { ty: shaped, .. } | AttrKind::DenseResource { ty: shaped, .. },
            _,
        )
        | (AttrKind::Sparse { ty: shaped, .. }, _) => return elements(cx, ty, shaped, false),
        _ => false,
    };
    ensure!(
        is_fit,
        "cannot make {} from {}",
        cx.show_type(ty),
        cx.show_attr(value)
    );
    Ok(())
}

pub(super) fn is_string_type(cx: &Context, ty: Type, text: &[u8]) -> bool {
    LlvmType::of(cx, ty)
        == LlvmType::Array {
            count: text.len() as u64,
            element: Type::I8,
        }
}

/// Nested arrays and vectors, as one sequence.
struct Flattened {
    count: Option<u64>,
    scalable: bool,
    element: Type,
}

impl Flattened {
    fn of(cx: &Context, ty: Type) -> Self {
        let mut flat = Self {
            count: Some(1),
            scalable: false,
            element: ty,
        };
        loop {
            let (count, scalable, element) = match LlvmType::of(cx, flat.element) {
                LlvmType::Array { count, element } => (count, false, element),
                LlvmType::Vector {
                    count,
                    scalable,
                    element,
                } => (count, scalable, element),
                _ => return flat,
            };
            let count = flat.count.and_then(|outer| outer.checked_mul(count));
            flat = Self {
                count,
                scalable: flat.scalable || scalable,
                element,
            };
        }
    }
}

/// Whether numbers of type `written` can be those of a constant of `element`s. An integer can hold
/// a float's bits, which is how floats that LLVM lacks are written.
fn holds(cx: &Context, element: Type, written: Type) -> bool {
    match (cx.ty(written), cx.ty(element)) {
        (TypeKind::Float(_), TypeKind::Float(_)) => written == element,
        (TypeKind::Float(kind), TypeKind::Integer { width, .. }) => kind.width() == width,
        (TypeKind::Integer { .. }, element) => matches!(element, TypeKind::Integer { .. }),
        _ => true,
    }
}

fn elements(cx: &Context, ty: Type, shaped: Type, is_splat: bool) -> Verdict {
    let flat = Flattened::of(cx, ty);
    if flat.scalable {
        ensure!(
            is_splat,
            "needs the same value in every lane of a scalable vector"
        );
        return Ok(());
    }
    let is_fit = flat.element != ty
        && flat.count == cx.ty(shaped).element_count()
        && holds(cx, flat.element, cx.element_or_self(shaped));
    ensure!(
        is_fit,
        "cannot make {} from the elements of {}",
        cx.show_type(ty),
        cx.show_type(shaped)
    );
    Ok(())
}

/// Whether `value` has the shape of `ty`, down to the number of fields in each struct.
fn is_array_of_structs(cx: &Context, value: Attr, ty: Type) -> bool {
    let mut pending = vec![(value, ty)];
    let mut seen = FxHashSet::default();
    while let Some((value, ty)) = pending.pop() {
        match (cx.as_array(value), LlvmType::of(cx, ty)) {
            (Some(items), LlvmType::Struct { fields, .. }) if items.len() == fields.len() => {}
            (Some(items), LlvmType::Array { count, element }) if items.len() as u64 == count => {
                let parts = items.iter().map(|&item| (item, element));
                pending.extend(parts.filter(|&part| seen.insert(part)));
            }
            (None, LlvmType::Array { .. } | LlvmType::Struct { .. })
                if matches!(schema_of(cx, value), Some(attrs::ZERO | attrs::UNDEF)) => {}
            _ => return false,
        }
    }
    true
}

pub(super) fn zero(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let ty = result_type(check, op);
    if let LlvmType::Target { name, .. } = LlvmType::of(cx, ty) {
        ensure!(
            is_spirv(cx, name),
            "cannot make {}, which has no zero",
            cx.show_type(ty)
        );
    }
    Ok(())
}

pub(super) fn addressof(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let name = check
        .body
        .attr(op, MlirAddressofOp::GLOBAL_NAME)
        .expect("the declaration requires it");
    let symbol = resolve(
        check,
        op,
        name,
        &[MLIR_GLOBAL, FUNC, MLIR_ALIAS, MLIR_IFUNC],
    )?;
    if symbol.kind == MLIR_GLOBAL {
        let space = cx
            .find(symbol.attrs, MlirGlobalOp::ADDR_SPACE)
            .and_then(|space| cx.as_int(space))
            .unwrap_or(0);
        let is_fit = LlvmType::of(cx, result_type(check, op))
            .address_space()
            .map(i64::from)
            == Some(space);
        ensure!(
            is_fit,
            "must give a pointer into address space {space}, where {} is",
            cx.show_attr(name)
        );
    }
    Ok(())
}

pub(super) fn dso_local_equivalent(check: &Check<'_>, op: Op) -> Verdict {
    let symbol = resolve_name(
        check,
        op,
        DsoLocalEquivalentOp::new(check.body, op).function_name(),
        &[FUNC, MLIR_ALIAS],
    )?;
    ensure!(
        linkage(check.cx, symbol.attrs) != Linkage::ExternWeak,
        "cannot refer to an 'extern_weak' function"
    );
    Ok(())
}

/// The function's own rule finds the tag, when the op is inside it.
pub(super) fn blockaddress(check: &Check<'_>, op: Op) -> Verdict {
    let address = BlockaddressOp::new(check.body, op).block_addr();
    let address = attrs::BlockaddressAttr::of(check.cx, address).expect("it is declared one");
    ensure!(
        resolve_name(check, op, address.function(), &[FUNC])?.has_body,
        "refers to a function that has no blocks"
    );
    Ok(())
}
