//! `--convert-linalg-to-loops`: linalg ops on memrefs become `scf.for` loops around loads and
//! stores.
//!
//! ```text
//! linalg.matvec ins(%a, %x) outs(%y)    scf.for %i { scf.for %k { %y[%i] = %y[%i] + %a[%i, %k] * %x[%k] } }
//! ```
//!
//! The loops keep the op's order, and each iteration loads and stores, so operands that overlap
//! behave as they are defined to.

use inreg_dialects::linalg::{self, Structured};
use inreg_dialects::memref::MemRef;
use inreg_dialects::{affine, arith, math, tensor};
use inreg_ir::{AffineKind, AffineMap, Body, Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values, error_at, rewrite};

use crate::emit::{Sizes, loop_nest, sizes};
use crate::{Result, module};

/// Lowers every linalg op that works on memrefs. Those on tensors stay, for bufferization to come.
pub fn convert_linalg_to_loops(body: &mut Body<'_>) -> Result {
    let changed = rewrite(body, module(body), |e, op| {
        if e.body
            .types(e.body.operands(op))
            .any(|ty| tensor::is_tensor(e.cx(), ty))
        {
            return Ok(Rewrite::Keep);
        }
        match Structured::of(e.body, op) {
            Some(view) => structured(e, &view),
            None if e.body.kind(op) == linalg::SOFTMAX => softmax(e, op)?,
            None => return Ok(Rewrite::Keep),
        }
        Ok(Rewrite::ERASE)
    });
    changed.map(drop)
}

fn structured<'cx>(e: &mut Builder<'_, 'cx>, view: &Structured<'cx>) {
    let extent = |dim| {
        let (operand, at) = view.extent(e.cx(), dim);
        e.size(operand, at)
    };
    let extents: Sizes = (0..view.iterators.len()).map(extent).collect();
    let is_memref = |e: &Builder<'_, '_>, operand| MemRef::of(e.cx(), e.ty(operand)).is_some();
    loop_nest(e, &extents, &[], |e, counters, _| {
        let mut elements = Values::new();
        for (index, (operand, &map)) in view.operands().zip(&view.maps).enumerate() {
            // An operand whose element is unused stands in for it.
            elements.push(if is_memref(e, operand) && view.reads(e.body, index) {
                let subscripts = subscripts(e, map, counters);
                e.load(operand, &subscripts)
            } else {
                operand
            });
        }
        for index in e
            .body
            .ops(view.block)
            .filter(|&op| e.body.kind(op) == linalg::INDEX)
            .collect::<Vec<_>>()
        {
            let dim = linalg::IndexOp::new(e.body, index).dim();
            e.body
                .replace_later(e.body.result(index), counters[dim as usize]);
            e.body.remove(index);
        }
        let yielded = e.inline(view.block, &elements);
        for ((&output, &map), value) in view
            .outputs
            .iter()
            .zip(&view.maps[view.inputs.len()..])
            .zip(yielded)
        {
            if is_memref(e, output) {
                let subscripts = subscripts(e, map, counters);
                e.store(value, output, &subscripts);
            }
        }
        Values::new()
    });
}

fn subscripts(e: &mut Builder<'_, '_>, map: AffineMap<'_>, counters: &[Value]) -> Values {
    let subscript = |&expr| match e.cx().affine(expr) {
        AffineKind::Dim(dim) => counters[dim as usize],
        AffineKind::Constant(number) => e.index(number),
        _ => {
            let map = e.cx().affine_map_attr(map.dims, 0, &[expr]);
            affine::ApplyOp::build(e, map)
                .map_operands(counters)
                .value(Type::INDEX)
        }
    };
    map.results.iter().map(subscript).collect()
}

/// Three sweeps along each line: its maximum, the exponentials of the differences from that with
/// their sum, and the quotients.
fn softmax(e: &mut Builder<'_, '_>, op: Op) -> Result {
    let view = linalg::SoftmaxOp::new(e.body, op);
    let [input, output] = [view.input(), view.output()];
    let dim = view.dimension() as usize;
    let ty = e.cx().element_or_self(e.ty(input));
    if !e.is_float(ty) {
        return Err(error_at(
            e.body,
            op,
            "cannot lower 'linalg.softmax': its elements are not floats",
        ));
    }
    let mut extents = sizes(e, input);
    let line = (0, extents.remove(dim), 1);
    loop_nest(e, &extents, &[], |e, counters, _| {
        let at = |position| [&counters[..dim], &[position], &counters[dim..]].concat();
        let lowest = e.float(ty, f64::NEG_INFINITY);
        let zero = e.zero(ty);
        let largest = e.fold_loop(line, lowest, |e, position, largest| {
            let element = e.load(input, &at(position));
            e.binary(arith::MAXNUMF, largest, element)
        });
        let sum = e.fold_loop(line, zero, |e, position, sum| {
            let element = e.load(input, &at(position));
            let difference = e.binary(arith::SUBF, element, largest);
            let power = math::ExpOp::build(e, difference).value(ty);
            e.store(power, output, &at(position));
            e.binary(arith::ADDF, sum, power)
        });
        e.for_each(line, |e, position| {
            let power = e.load(output, &at(position));
            let share = e.binary(arith::DIVF, power, sum);
            e.store(share, output, &at(position));
        });
        Values::new()
    });
    Ok(())
}
