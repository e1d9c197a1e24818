//! A Winograd transform, as one `linalg.generic` with its two matrices for inputs.

use inreg_dialects::linalg::{IteratorType, Winograd, WinogradLike};
use inreg_dialects::{arith, tensor};
use inreg_ir::{AttrKind, Builder, Op, TypeKind, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::Result;
use crate::bufferize::cannot_bufferize;
use crate::emit::{element_region, filled, generic};

pub(super) fn transform(e: &mut Builder<'_, '_>, op: Op, view: &Winograd<'_>) -> Result<Value> {
    let cx = e.cx();
    let operands = WinogradLike::new(e.body, op);
    let input = operands.input();
    let mut output = operands.output();
    let element = cx.element_or_self(e.ty(input));
    let TypeKind::Float(kind) = cx.ty(element) else {
        return Err(cannot_bufferize(e.body, op, "its elements are not floats"));
    };
    let [left, right] = view.matrices.each_ref().map(|rows| {
        let ty = cx.intern_type(TypeKind::Tensor {
            shape: &[rows.len() as i64, rows[0].len() as i64],
            element,
            encoding: None,
        });
        let bytes = |&entry: &f64| {
            kind.encode(entry)
                .to_le_bytes()
                .into_iter()
                .take(kind.width().div_ceil(8) as usize)
        };
        e.constant(cx.dense_attr(
            ty,
            &rows.iter().flatten().flat_map(bytes).collect::<Vec<u8>>(),
        ))
    });
    if !view.accumulates {
        let zero = e.zero(element);
        output = filled(e, zero, output);
    }
    let region = element_region(e, &[left, right, input, output], |e, args| {
        let weight = e.binary(arith::MULF, args[0], args[1]);
        let term = e.binary(arith::MULF, weight, args[2]);
        Values::from_slice(&[e.binary(arith::ADDF, args[3], term)])
    });
    let maps: Vec<_> = view
        .maps
        .iter()
        .map(|&map| cx.intern_attr(AttrKind::AffineMap(map)))
        .collect();
    let mut iterators = vec![IteratorType::Parallel; view.maps[0].dims as usize - 2];
    iterators.extend([IteratorType::Reduction; 2]);
    let result = generic(
        e,
        [&[left, right, input], &[output]],
        &maps,
        &iterators,
        region,
    )[0];
    Ok(e.cast(tensor::CAST, result, e.ty(e.body.result(op))))
}
