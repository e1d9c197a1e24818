//! Ops on vectors that have no instruction in streaming mode become loops over their lanes.

use inreg_dialects::vector::{Vector, vector_type};
use inreg_dialects::{arm_sve, llvm};
use inreg_ir::{Body, Builder, Context, Op, OpKind, Point, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Bounds, Values};

use super::quirks::{calls_libm, convert_in_lane, is_faulty_conversion};
use crate::emit::{Level, block_loop};
use crate::types::{has_rows, is_scalable, shape_of, touches, values_of};
use crate::{Lowered, cannot_lower};

/// The intrinsics that streaming mode lacks, by how their names start after `llvm.`,
/// `llvm.aarch64.` or `llvm.aarch64.sve.`.
const FORBIDDEN: &[&str] = &[
    "smmla",
    "ummla",
    "usmmla",
    "bfmmla",
    "fmmla",
    "compact",
    "fadda",
    "fexpa",
    "ftmad",
    "ftsmul",
    "ftssel",
    "histcnt",
    "histseg",
    "match",
    "nmatch",
    "adr",
    "ldff1",
    "ldnf1",
    "rdffr",
    "setffr",
    "wrffr",
    "ld1.gather",
    "ldnt1.gather",
    "st1.scatter",
    "stnt1.scatter",
    "bdep",
    "bext",
    "bgrp",
    "experimental.vector.compress",
    "experimental.vector.histogram",
    "masked.gather",
    "masked.scatter",
    "vector.reduce.fadd",
    "vp.",
    "neon.",
];

pub(super) fn expand(body: &mut Body<'_>, function: Op) -> Lowered {
    let ops: Vec<Op> = body.walk(function).skip(1).collect();
    for &op in &ops {
        check(body, op)?;
    }
    let is_vector = |cx: &Context, ty| Vector::of(cx, ty).is_some();
    for &op in ops
        .iter()
        .rev()
        .filter(|&&op| touches(body, op, is_vector))
        .collect::<Vec<_>>()
    {
        let Some(results) = replacement(&mut Builder::before(body, op), op) else {
            continue;
        };
        if let Some(&result) = results.first() {
            body.replace_later(body.result(op), result);
        }
        body.remove(op);
    }
    for op in body
        .walk(function)
        .filter(|&op| is_faulty_conversion(body, op))
        .collect::<Vec<_>>()
    {
        let converted = convert_in_lane(&mut Builder::before(body, op), op);
        body.replace_later(body.result(op), converted);
        body.remove(op);
    }
    body.refresh_inside(function);
    Ok(())
}

fn check(body: &Body<'_>, op: Op) -> Lowered {
    let cx = body.cx();
    if let Some(value) = values_of(body, op)
        .find(|&value| is_scalable(cx, body.ty(value)) && !has_rows(cx, body.ty(value)))
    {
        return Err(cannot_lower(
            body,
            op,
            format!("LLVM has no registers for {}", cx.show_type(body.ty(value))),
        ));
    }
    let is_from_wide_integer =
        || cx.int_width(shape_of(body, body.operands(op)[0]).element) > Some(64);
    if matches!(body.kind(op), llvm::SITOFP | llvm::UITOFP)
        && shape_of(body, body.result(op)).element == Type::BF16
        && is_from_wide_integer()
    {
        return Err(cannot_lower(
            body,
            op,
            "llc cannot convert so wide an integer to bf16",
        ));
    }
    let called = llvm::CallIntrinsicOp::of(body, op).map(|call| cx.show_name(call.intrin()));
    let is_forbidden = match called {
        Some(name) => ["llvm.aarch64.sve.", "llvm.aarch64.", "llvm."]
            .iter()
            .find_map(|prefix| name.strip_prefix(prefix))
            .is_some_and(|name| FORBIDDEN.iter().any(|start| name.starts_with(start))),
        None if is_vector_predicated(body, op) => touches(body, op, is_scalable),
        None => matches!(
            body.kind(op),
            arm_sve::INTR_SMMLA | arm_sve::INTR_UMMLA | arm_sve::INTR_USMMLA | arm_sve::INTR_BFMMLA
        ),
    };
    match is_forbidden {
        true => Err(cannot_lower(
            body,
            op,
            "streaming mode has no such instruction",
        )),
        false => Ok(()),
    }
}

fn is_vector_predicated(body: &Body<'_>, op: Op) -> bool {
    llvm::PredicatedLike::of(body, op).is_some() || llvm::LaneChoiceLike::of(body, op).is_some()
}

fn replacement(e: &mut Builder<'_, '_>, op: Op) -> Option<Values> {
    use llvm::*;
    let operands = Values::from_slice(e.body.operands(op));
    let has_scalable = touches(e.body, op, is_scalable);
    Some(match e.body.kind(op) {
        INTR_VECTOR_REDUCE_FADD
        | INTR_VECTOR_REDUCE_FMUL
        | INTR_VECTOR_REDUCE_MUL
        | INSERTELEMENT
            if !has_scalable =>
        {
            return None;
        }
        INTR_MASKED_LOAD | INTR_MASKED_STORE if !touches(e.body, op, lacks_masked_access) => {
            return None;
        }
        INTR_VECTOR_REDUCE_FADD if !may_reassociate(e.body, op) => {
            reduce_in_order(e, FADD, operands[0], operands[1])
        }
        INTR_VECTOR_REDUCE_FMUL => reduce_in_order(e, FMUL, operands[0], operands[1]),
        INTR_VECTOR_REDUCE_MUL => {
            let one = e.llvm_int(e.ty(e.body.result(op)), 1);
            reduce_in_order(e, MUL, one, operands[0])
        }
        kind @ (INTR_MASKED_GATHER | INTR_MASKED_LOAD) => {
            let init = operands
                .get(2)
                .copied()
                .unwrap_or_else(|| e.llvm_poison(e.ty(e.body.result(op))));
            for_active_lanes(e, operands[1], &[init], |e, lane, carried| {
                let address = if kind == INTR_MASKED_LOAD {
                    advance(e, operands[0], init, lane)
                } else {
                    e.extract_element(operands[0], lane)
                };
                Values::from_slice(&[load_into(e, carried[0], lane, address)])
            })
        }
        kind @ (INTR_MASKED_SCATTER | INTR_MASKED_STORE) => {
            for_active_lanes(e, operands[2], &[], |e, lane, _| {
                let address = if kind == INTR_MASKED_STORE {
                    advance(e, operands[1], operands[0], lane)
                } else {
                    e.extract_element(operands[1], lane)
                };
                let value = e.extract_element(operands[0], lane);
                e.write(value, address);
                Values::new()
            })
        }
        INTR_MASKED_EXPANDLOAD => for_active_lanes(
            e,
            operands[1],
            &[operands[2], operands[0]],
            |e, lane, carried| {
                Values::from_slice(&[
                    load_into(e, carried[0], lane, carried[1]),
                    next_address(e, carried[1], carried[0]),
                ])
            },
        ),
        INTR_MASKED_COMPRESSSTORE => {
            for_active_lanes(e, operands[2], &[operands[1]], |e, lane, carried| {
                let value = e.extract_element(operands[0], lane);
                e.write(value, carried[0]);
                Values::from_slice(&[next_address(e, carried[0], operands[0])])
            })
            .into_iter()
            .skip(1)
            .collect()
        }
        INSERTELEMENT if shape_of(e.body, operands[0]).shape == [1] => {
            insert_in_narrow_predicate(e, &operands)
        }
        kind if calls_libm(kind) || is_faulty_conversion(e.body, op) => {
            lane_by_lane(e, op, &operands)
        }
        _ => return None,
    })
}

/// llc cannot load or store such a vector of a fixed size under a mask.
fn lacks_masked_access(cx: &Context, ty: Type) -> bool {
    Vector::of(cx, ty).is_some_and(|vector| {
        vector.scalable == 0 && (vector.shape == [1] || vector.element == Type::BF16)
    })
}

fn may_reassociate(body: &Body<'_>, op: Op) -> bool {
    let flags = llvm::IntrVectorReduceFaddOp::new(body, op).fastmath_flags();
    flags.contains(llvm::Fastmath::REASSOC)
}

fn load_into(e: &mut Builder<'_, '_>, vector: Value, lane: Value, address: Value) -> Value {
    let value = e.read(address, shape_of(e.body, vector).element);
    e.insert_element(vector, lane, value)
}

/// The address `count` elements of `vector` after `address`.
fn advance(e: &mut Builder<'_, '_>, address: Value, vector: Value, count: Value) -> Value {
    e.advance(
        address,
        shape_of(e.body, vector).element,
        count,
        Bounds::Unknown,
    )
}

fn next_address(e: &mut Builder<'_, '_>, address: Value, vector: Value) -> Value {
    let one = e.i64(1);
    advance(e, address, vector, one)
}

fn for_lanes<'cx>(
    e: &mut Builder<'_, 'cx>,
    vector: Value,
    inits: &[Value],
    body: impl FnOnce(&mut Builder<'_, 'cx>, Value, &[Value]) -> Values,
) -> Values {
    let (size, is_scalable) = shape_of(e.body, vector).dim(0);
    let mut count = e.llvm_int(Type::I64, size);
    if is_scalable {
        let vscale = llvm::IntrVscaleOp::build(e).value(Type::I64);
        count = llvm::MulOp::build(e, vscale, count).value(Type::I64);
    }
    block_loop(e, Level::Llvm, count, inits, body)
}

/// A loop whose body runs only for the lanes that are on in `mask`.
fn for_active_lanes<'cx>(
    e: &mut Builder<'_, 'cx>,
    mask: Value,
    inits: &[Value],
    body: impl FnOnce(&mut Builder<'_, 'cx>, Value, &[Value]) -> Values,
) -> Values {
    for_lanes(e, mask, inits, |e, lane, carried| {
        let (is_on, Point::Before(next)) = (e.extract_element(mask, lane), e.point) else {
            panic!("the loop has a latch")
        };
        let head = e.body.block_of(next).expect("the latch is in a block");
        let join = e.body.split_block(head, Some(next));
        let active = e.body.split_block(head, None);
        llvm::CondBrOp::build(&mut e.at(Point::End(head)), is_on)
            .edge(active, &[])
            .edge(join, carried)
            .build(&[]);
        let updated = body(&mut e.at(Point::End(active)), lane, carried);
        llvm::BrOp::build(&mut e.at(Point::End(active)))
            .edge(join, &updated)
            .build(&[]);
        e.types(carried)
            .into_iter()
            .map(|ty| e.body.add_arg(join, ty, e.location))
            .collect()
    })
}

fn reduce_in_order(e: &mut Builder<'_, '_>, kind: OpKind, start: Value, vector: Value) -> Values {
    for_lanes(e, vector, &[start], |e, lane, carried| {
        let term = e.extract_element(vector, lane);
        Values::from_slice(&[e.apply(kind, &[carried[0], term], e.ty(start))])
    })
}

fn lane_by_lane(e: &mut Builder<'_, '_>, op: Op, operands: &[Value]) -> Values {
    let ty = e.ty(e.body.result(op));
    let shape = shape_of(e.body, e.body.result(op));
    let init = e.llvm_poison(ty);
    for_lanes(e, init, &[init], |e, lane, carried| {
        let scalars: Values = operands
            .iter()
            .map(|&value| {
                if Vector::of(e.cx(), e.ty(value)).is_some() {
                    e.extract_element(value, lane)
                } else {
                    value
                }
            })
            .collect();
        let scalar = e.like(op, &scalars, &[shape.element]);
        Values::from_slice(&[e.insert_element(carried[0], lane, e.body.result(scalar))])
    })
}

/// llc can set a lane of a `vector<[1]xi1>` only as a part of a wider predicate.
pub(crate) fn insert_in_narrow_predicate(e: &mut Builder<'_, '_>, operands: &[Value]) -> Values {
    let wide_type = vector_type(e.cx(), [(2, true)], Type::I1);
    let narrow_type = e.ty(operands[0]);
    let blank = e.llvm_zero(wide_type);
    let wide = llvm::IntrVectorInsertOp::build(e, blank, operands[0], 0).value(wide_type);
    let wide = e.insert_element(wide, operands[2], operands[1]);
    Values::from_slice(&[llvm::IntrVectorExtractOp::build(e, wide, 0).value(narrow_type)])
}
