//! What the linalg, tensor and bufferization dialects of MLIR 19 to 21 spelled otherwise.

use inreg_ir::{Attr, Body, Builder, Op, Type, TypeKind};
use inreg_mlir::{Draft, LegacyForm, LegacyOp, Parsed, Parser, Syntax};

use super::structured::{element, projection};
use super::syntax::parse_named;
use super::{BATCH_MATMUL, MATMUL, PACK, UNPACK, formula};
use crate::bufferization::{TO_BUFFER, TO_TENSOR};

const ELEMENTWISE: LegacyOp =
    LegacyOp::Removed("write `linalg.elementwise`, or a named op such as `linalg.add`");

pub(super) fn register(syntax: &mut Syntax) {
    syntax.legacy_ops.extend([
        (
            "linalg.matmul_transpose_a",
            LegacyOp::Replaced(MATMUL, parse_transposed::<0, 0>),
        ),
        (
            "linalg.matmul_transpose_b",
            LegacyOp::Replaced(MATMUL, parse_transposed::<0, 1>),
        ),
        (
            "linalg.batch_matmul_transpose_a",
            LegacyOp::Replaced(BATCH_MATMUL, parse_transposed::<1, 0>),
        ),
        (
            "linalg.batch_matmul_transpose_b",
            LegacyOp::Replaced(BATCH_MATMUL, parse_transposed::<1, 1>),
        ),
        (
            "linalg.matmul_unsigned",
            LegacyOp::Removed("write `linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}`"),
        ),
        ("linalg.elemwise_unary", ELEMENTWISE),
        ("linalg.elemwise_binary", ELEMENTWISE),
        ("tensor.pack", LegacyOp::Moved(PACK)),
        ("tensor.unpack", LegacyOp::Moved(UNPACK)),
        ("bufferization.to_memref", LegacyOp::Moved(TO_BUFFER)),
    ]);
    syntax.legacy_forms.extend([
        (TO_TENSOR, parse_to_tensor as LegacyForm),
        (TO_BUFFER, parse_to_buffer),
    ]);
}

/// A product with so many batch dimensions, one of whose inputs is transposed.
fn parse_transposed<const BATCHES: usize, const INPUT: usize>(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
) -> Parsed<()> {
    let [m, n, k] = [0, 1, 2].map(|index| BATCHES + index);
    let mut dims = [[m, k], [k, n], [m, n]];
    dims[INPUT].reverse();
    let maps = dims.map(|dims| projection(p.cx, BATCHES + 3, (0..BATCHES).chain(dims)));
    draft.set_attr(super::MatmulOp::INDEXING_MAPS, p.cx.array_attr(&maps));
    parse_named(p, draft)
}

/// A `linalg.fill` converted its value to the type of the elements. That is now an op before it.
pub(super) fn convert_filler(body: &mut Body<'_>, op: Op) {
    let &[value, output] = body.operands(op) else {
        return;
    };
    let ty = element(body.cx(), body.ty(output));
    if let Ok(converted) = formula::convert(Builder::before(body, op), value, ty) {
        body.operands_mut(op)[0] = converted;
    }
}

/// `%value FLAGS : memref<...>`. Returns the types of the memref and of the tensor that it implies.
fn parse_conversion(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    operand: &str,
    flags: &[&str],
) -> Parsed<(Type, Type)> {
    let cx = p.cx;
    let value = p.value()?;
    draft.operands(operand).uses.push(value);
    flags
        .iter()
        .filter(|flag| p.eat_word(flag))
        .for_each(|flag| draft.set_attr(flag, Attr::UNIT));
    p.attr_dict(draft)?;
    p.expect(b':')?;
    let buffer = p.ty()?;
    let tensor = match cx.ty(buffer) {
        TypeKind::MemRef { shape, element, .. } => TypeKind::Tensor {
            shape,
            element,
            encoding: None,
        },
        TypeKind::UnrankedMemRef { element, .. } => TypeKind::UnrankedTensor { element },
        _ => return p.expected("a memref"),
    };
    Ok((buffer, cx.intern_type(tensor)))
}

fn parse_to_tensor(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let (buffer, tensor) = parse_conversion(p, draft, "buffer", &["restrict", "writable"])?;
    draft.operands("buffer").types.push(buffer);
    draft.results("result").push(tensor);
    Ok(())
}

fn parse_to_buffer(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let (buffer, tensor) = parse_conversion(p, draft, "tensor", &["read_only"])?;
    draft.operands("tensor").types.push(tensor);
    draft.results("buffer").push(buffer);
    Ok(())
}
