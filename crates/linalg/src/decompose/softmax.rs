//! `linalg.softmax` on tensors, as four structured ops along its dimension:
//!
//! ```text
//! %largest = max(%x)    %powers = exp(%x - %largest)    %sum = sum(%powers)    %powers / %sum
//! ```

use inreg_dialects::linalg::{self, IteratorType};
use inreg_dialects::tensor::{is_tensor, shape_of};
use inreg_dialects::{arith, math, tensor};
use inreg_ir::{AffineKind, Builder, Op, OpKind, TypeKind, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::emit::{element_region, empty, filled, generic, size};

pub(super) fn softmax(e: &mut Builder<'_, '_>, op: Op) -> Option<Value> {
    let cx = e.cx();
    let view = linalg::SoftmaxOp::of(e.body, op)?;
    let [input, output] = [view.input(), view.output()];
    let along = view.dimension() as usize;
    let result = *view.result().first()?;
    let element = cx.element_or_self(e.ty(input));
    if !e.is_float(element) || ![input, output].iter().all(|&it| is_tensor(cx, e.ty(it))) {
        return None;
    }
    let shape = shape_of(e.body, input);
    let all = Vec::from_iter(0..shape.len());
    let kept = Vec::from_iter(all.iter().copied().filter(|&dim| dim != along));
    let [whole, reduced] = [&all, &kept].map(|dims| {
        let subscripts = Vec::from_iter(
            dims.iter()
                .map(|&dim| cx.affine_expr(AffineKind::Dim(dim as u32))),
        );
        cx.affine_map_attr(shape.len() as u32, 0, &subscripts)
    });
    let parallel = vec![IteratorType::Parallel; shape.len()];

    let reduce = |e: &mut Builder<'_, '_>, source: Value, kind: OpKind, start: f64| {
        let shape = &Vec::from_iter(kept.iter().map(|&dim| shape[dim]));
        let ty = cx.intern_type(TypeKind::Tensor {
            shape,
            element,
            encoding: None,
        });
        let blank = empty(e, ty, |e, dim| size(e, input, kept[dim]));
        let start = e.float(element, start);
        let start = filled(e, start, blank);
        let region = element_region(e, &[source, start], |e, args| {
            Values::from_slice(&[e.binary(kind, args[1], args[0])])
        });
        let mut iterators = parallel.clone();
        iterators[along] = IteratorType::Reduction;
        generic(
            e,
            [&[source], &[start]],
            &[whole, reduced],
            &iterators,
            region,
        )[0]
    };
    let largest = reduce(e, input, arith::MAXNUMF, f64::NEG_INFINITY);
    let region = element_region(e, &[input, largest, output], |e, args| {
        let difference = e.binary(arith::SUBF, args[0], args[1]);
        Values::from_slice(&[math::ExpOp::build(e, difference).value(element)])
    });
    let maps = [whole, reduced, whole];
    let powers = generic(e, [&[input, largest], &[output]], &maps, &parallel, region)[0];
    let sum = reduce(e, powers, arith::ADDF, 0.0);
    let region = element_region(e, &[powers, sum, powers], |e, args| {
        Values::from_slice(&[e.binary(arith::DIVF, args[0], args[1])])
    });
    let shares = generic(e, [&[powers, sum], &[powers]], &maps, &parallel, region)[0];
    Some(e.cast(tensor::CAST, shares, e.ty(result)))
}
