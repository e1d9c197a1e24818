//! The expected figures follow from the "Data Layout" section of LLVM's language reference.

use inreg_ir::{Context, FloatKind, Type};

use crate::llvm::{DataLayout, LlvmType};

const X86_64: &str =
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

fn layout<'cx>(cx: &'cx Context, text: &str) -> DataLayout<'cx> {
    assert_eq!(DataLayout::check_string(text.as_bytes()), Ok(()));
    DataLayout::stated_by(cx, &[cx.name(text).attr()])
}

fn structure(cx: &Context, packed: bool, fields: &[Type]) -> Type {
    LlvmType::Struct {
        name: None,
        packed,
        fields,
    }
    .intern(cx)
}

/// Bits, store size, allocation size and alignment.
fn figures(layout: DataLayout<'_>, ty: Type) -> Option<[u64; 4]> {
    Some([
        layout.size_in_bits(ty)?,
        layout.store_size(ty)?,
        layout.alloc_size(ty)?,
        layout.abi_align(ty)?,
    ])
}

#[test]
fn scalars_and_vectors() {
    let cx = &crate::context();
    let vector = |count, element| LlvmType::Vector {
        count,
        scalable: false,
        element,
    };
    for (ty, expected) in [
        (LlvmType::Int(1), [1, 1, 1, 1]),
        (LlvmType::Int(24), [24, 3, 4, 4]),
        (LlvmType::Int(65), [65, 9, 16, 16]),
        (LlvmType::Int(136), [136, 17, 32, 16]),
        (LlvmType::Float(FloatKind::F80), [80, 10, 16, 16]),
        (LlvmType::POINTER, [64, 8, 8, 8]),
        (
            LlvmType::Pointer {
                space: 270,
                pointee: Some(Type::I8),
            },
            [32, 4, 4, 4],
        ),
        (
            LlvmType::Pointer {
                space: 7,
                pointee: None,
            },
            [64, 8, 8, 8],
        ),
        (vector(3, Type::F32), [96, 12, 16, 16]),
        (vector(9, Type::I1), [9, 2, 2, 2]),
    ] {
        assert_eq!(LlvmType::of(cx, ty.intern(cx)), ty);
        assert_eq!(
            figures(layout(cx, X86_64), ty.intern(cx)),
            Some(expected),
            "{ty:?}"
        );
    }
}

#[test]
fn structs_are_padded_unless_packed() {
    let cx = &crate::context();
    let fields = [Type::I8, Type::I64, cx.int_type(24)];
    let padded = structure(cx, false, &fields);
    let packed = structure(cx, true, &fields);
    for (text, ty, offsets, expected) in [
        (X86_64, padded, [0, 8, 16], [192, 24, 24, 8]),
        (X86_64, packed, [0, 1, 9], [104, 13, 13, 1]),
        ("e", padded, [0, 4, 12], [128, 16, 16, 4]),
        ("i64:64-a:128", padded, [0, 8, 16], [192, 24, 32, 16]),
    ] {
        assert_eq!(layout(cx, text).field_offsets(ty), Some(&offsets[..]));
        assert_eq!(figures(layout(cx, text), ty), Some(expected));
    }
}

#[test]
fn some_types_have_no_size() {
    let cx = &crate::context();
    let scalable = LlvmType::Vector {
        count: 4,
        scalable: true,
        element: Type::I32,
    }
    .intern(cx);
    for ty in [
        LlvmType::Void,
        LlvmType::OpaqueStruct(cx.name("file")),
        LlvmType::Foreign(Type::INDEX),
        LlvmType::Array {
            count: 2,
            element: scalable,
        },
        LlvmType::Array {
            count: 1 << 58,
            element: Type::I64,
        },
        LlvmType::Array {
            count: u64::MAX,
            element: Type::I16,
        },
    ] {
        assert_eq!(
            layout(cx, X86_64).size_in_bits(ty.intern(cx)),
            None,
            "{ty:?}"
        );
    }
}

#[test]
fn deep_and_widely_shared_types_are_measured_once() {
    let cx = &crate::context();
    let deep = (0..20_000).fold(Type::I32, |element, _| {
        LlvmType::Array { count: 1, element }.intern(cx)
    });
    let doubled = (0..50).fold(Type::I8, |half, _| structure(cx, false, &[half, half]));
    assert_eq!(layout(cx, "e").alloc_size(deep), Some(4));
    assert_eq!(layout(cx, "e").alloc_size(doubled), Some(1 << 50));
}

#[test]
fn pointers_and_byte_order() {
    let cx = &crate::context();
    let layout = layout(cx, "E-p:32:32-p7:160:256:256:32-pu3:64:64-ni:7:8-n16:32");
    assert!(layout.is_big_endian());
    assert_eq!(
        [0, 1, 7].map(|space| (layout.pointer_bits(space), layout.index_bits(space))),
        [(32, 32), (32, 32), (160, 32)]
    );
    assert_eq!(
        [0, 3, 7, 9].map(|space| layout.is_non_integral(space)),
        [false, true, true, false]
    );
    assert_eq!(layout.legal_int_widths(), [16, 32]);
}

#[test]
fn an_inner_spec_refines_an_outer_one() {
    let cx = &crate::context();
    let spec = |entries| inreg_mlir::parse_attr(cx, &format!("#dlti.dl_spec<{entries}>")).unwrap();
    let outer = spec(r#""dlti.endianness" = "big", !llvm.ptr = dense<64> : vector<3xi64>"#);
    let inner = spec(
        "!llvm.ptr = dense<[32, 32, 32, 16]> : vector<4xi64>, i64 = dense<64> : vector<2xi64>",
    );
    let layout = DataLayout::stated_by(cx, &[inner, outer]);
    assert!(layout.is_big_endian());
    assert_eq!(
        (
            layout.pointer_bits(0),
            layout.index_bits(0),
            layout.abi_align(Type::I64)
        ),
        (32, 16, Some(8))
    );
}

#[test]
fn malformed_strings() {
    for text in [
        "x",
        "e-",
        "i64",
        "i0:8",
        "i32:24",
        "i32:64:32",
        "p:32:32:32:64",
        "p:0:8",
        "ni:0",
        "i99999999999:8",
    ] {
        assert!(DataLayout::check_string(text.as_bytes()).is_err(), "{text}");
    }
}

#[test]
fn only_types_without_pointers_and_padding_are_portable() {
    let cx = &crate::context();
    let unknown = DataLayout::stated_by(cx, &[]);
    assert!(!unknown.knows_sizes() && !unknown.knows_byte_order());
    let pair = |a, b| structure(cx, false, &[a, b]);
    assert!(unknown.is_portable(pair(Type::I32, Type::F32)));
    assert!(unknown.is_portable(structure(cx, true, &[Type::I8, Type::I64])));
    assert!(!unknown.is_portable(pair(Type::I32, Type::I64)));
    assert!(!unknown.is_portable(pair(Type::I64, Type::I32)));
    assert!(unknown.is_portable(cx.int_type(24)));
    assert!(!unknown.is_portable_element(cx.int_type(24)));
}
