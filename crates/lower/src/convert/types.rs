//! What types become, as in MLIR's default calling convention.
//!
//! | Type | Becomes |
//! |---|---|
//! | `index`, `ui8`, a float that LLVM lacks | A signless integer |
//! | `vector<2x[4]xf32>`, `vector<f32>` | An array of rows; a vector of one lane |
//! | `memref<?x4xf32>` | A struct of the allocated and the aligned pointer, the offset, the sizes and the strides |
//! | `memref<*xf32>` | A struct of the rank and a pointer to such a struct |

use inreg_analysis::index_bits;
use inreg_base::recurse;
use inreg_dialects::llvm::{DataLayout, LlvmType};
use inreg_dialects::memref::MemRef;
use inreg_dialects::vector::Vector;
use inreg_dialects::{func, memref};
use inreg_ir::{Attr, Body, Context, Type, TypeKind};
use inreg_rewrite::cannot_lower;

use super::descriptor::is_memref;
use crate::Lowered;

/// A type, or why there is none, as the end of a sentence about the old one.
type Converted = Result<Type, &'static str>;

/// Fails at the first use of `index` or of a memref that the data layout makes other than 64 bits
/// wide, as it would get the wrong size.
pub(super) fn check_widths(body: &Body<'_>) -> Lowered {
    let cx = body.cx();
    for item in body.items() {
        let index_bits = index_bits(body, item);
        let pointer_bits = DataLayout::of(body, item).pointer_bits(0);
        if (index_bits, pointer_bits) == (64, 64) {
            continue;
        }
        for op in body.walk(item) {
            let signature = func::FuncOp::of(body, op).map(|_| func::signature(body, op));
            let (inputs, results) = signature.unwrap_or_default();
            let mut types = Vec::from_iter(
                body.types(body.results(op))
                    .chain(body.types(body.operands(op))),
            );
            types.extend(inputs.iter().chain(results));
            types.extend(memref::GlobalOp::of(body, op).map(|global| global.ty()));
            let has_memref = types.iter().any(|&ty| is_memref(cx, ty));
            let has_index = types
                .iter()
                .any(|&ty| cx.element_or_self(ty) == Type::INDEX);
            let (what, bits) = match (has_memref, has_index) {
                (true, _) | (_, true) if index_bits != 64 => ("index", index_bits),
                (true, _) => ("a pointer", pointer_bits),
                _ => continue,
            };
            let why =
                format!("the data layout gives {what} {bits} bits, and inreg lowers only to 64");
            return Err(cannot_lower(body, op, why));
        }
    }
    Ok(())
}

pub(crate) fn convert_type(cx: &Context, ty: Type) -> Converted {
    const FOREIGN: &str = "has no counterpart in LLVM";
    Ok(match cx.ty(ty) {
        TypeKind::Index => Type::I64,
        TypeKind::Integer { width: 0, .. } => return Err(FOREIGN),
        TypeKind::Integer { width, .. } => cx.int_type(width),
        TypeKind::Float(kind) if matches!(LlvmType::of(cx, ty), LlvmType::Foreign(_)) => {
            cx.int_type(kind.width())
        }
        TypeKind::Float(_) => ty,
        TypeKind::Complex(part) => record(cx, &[convert_type(cx, part)?; 2]),
        TypeKind::Function { .. } => LlvmType::POINTER.intern(cx),
        TypeKind::Vector {
            shape,
            scalable,
            element,
        } => {
            return vector(
                cx,
                ty,
                Vector {
                    shape,
                    scalable,
                    element,
                },
            );
        }
        TypeKind::MemRef {
            shape,
            element,
            space,
            ..
        } => {
            MemRef::of(cx, ty)
                .and_then(|memref| memref.strides(cx))
                .ok_or("has a layout that is not strided")?;
            recurse(|| convert_type(cx, element))
                .map_err(|_| "has elements that LLVM cannot hold")?;
            descriptor(cx, pointer(cx, space)?, shape.len())
        }
        TypeKind::UnrankedMemRef { element, space } => {
            recurse(|| convert_type(cx, element))
                .map_err(|_| "has elements that LLVM cannot hold")?;
            pointer(cx, space)?;
            record(cx, &[Type::I64, LlvmType::POINTER.intern(cx)])
        }
        TypeKind::Tensor { .. } | TypeKind::UnrankedTensor { .. } => {
            return Err("is a tensor; bufferize it first");
        }
        _ if matches!(LlvmType::of(cx, ty), LlvmType::Foreign(_)) => return Err(FOREIGN),
        _ => ty,
    })
}

fn vector(cx: &Context, ty: Type, vector: Vector<'_>) -> Converted {
    let element = convert_type(cx, vector.element)?;
    let mut dims = vector.dims().rev();
    let (count, scalable) = dims.next().unwrap_or((1, false));
    if vector.rank() == 1 && element == vector.element {
        return Ok(ty);
    }
    dims.try_fold(
        LlvmType::Vector {
            count: count as u64,
            scalable,
            element,
        }
        .intern(cx),
        |element, dim| match dim {
            (count, false) => Ok(LlvmType::Array {
                count: count as u64,
                element,
            }
            .intern(cx)),
            _ => Err("is scalable before its last dimension, which only the tiles of SME can be"),
        },
    )
}

pub(super) fn record(cx: &Context, fields: &[Type]) -> Type {
    LlvmType::Struct {
        name: None,
        packed: false,
        fields,
    }
    .intern(cx)
}

/// The pointer into a memref's memory space.
pub(super) fn pointer(cx: &Context, space: Option<Attr>) -> Converted {
    let space = space.map_or(Some(0), |space| {
        cx.as_int(space).and_then(|space| space.try_into().ok())
    });
    Ok(LlvmType::Pointer {
        space: space.ok_or("has a memory space that is not a number")?,
        pointee: None,
    }
    .intern(cx))
}

/// The struct that describes a memref of this rank.
pub(super) fn descriptor(cx: &Context, pointer: Type, rank: usize) -> Type {
    let list = LlvmType::Array {
        count: rank as u64,
        element: Type::I64,
    }
    .intern(cx);
    record(
        cx,
        &[pointer, pointer, Type::I64, list, list][..if rank == 0 { 3 } else { 5 }],
    )
}

/// How a converted value is held in a memref. SVE stores only whole predicates, so a shorter one
/// takes a byte a lane.
pub(super) fn stored_type(cx: &Context, ty: Type) -> Type {
    match LlvmType::of(cx, ty) {
        LlvmType::Vector {
            count,
            scalable: true,
            element: Type::I1,
        } if count % 16 != 0 => cx.with_element(ty, Type::I8),
        LlvmType::Array { count, element } => LlvmType::Array {
            count,
            element: recurse(|| stored_type(cx, element)),
        }
        .intern(cx),
        _ => ty,
    }
}

/// The bytes that a number takes on every target, if it is one of at most 128 bits.
pub(super) fn number_size(cx: &Context, ty: Type) -> Option<i64> {
    cx.ty(ty)
        .bit_width()
        .filter(|&bits| bits <= 128)
        .map(|bits| bits.div_ceil(8).next_power_of_two().into())
}
