//! Makes a function with typed pointers valid again after passes, which ignore pointees.
//!
//! ```text
//! %a = alloca i32 : ptr          %a = alloca i32              ; an i32*
//! load float, %a            =>   %c = bitcast i32* %a to float*
//!                                load float, float* %c
//! ```

use inreg_dialects::llvm::{self, Gep, LlvmType};
use inreg_ir::{Body, Builder, Location, NewOp, Op, Type, Value};
use smallvec::SmallVec;

use crate::read::Reader;
use crate::spelling::{Mentioned, Spelling};
use crate::types::{Pointers, split_lanes, with_lanes};
use crate::vocabulary::{INTRINSICS, Param};

pub(crate) fn retype(reader: &mut Reader<'_, '_, '_>, function: Op) {
    let Reader {
        body,
        pointers,
        spelling,
        ..
    } = reader;
    let ops: Vec<Op> = body.walk(function).skip(1).collect();
    for &op in &ops {
        if let Some(pointee) = pointee_of_result(body, op) {
            let result = body.result(op);
            body.set_type(result, pointing_to(body, pointers, result, pointee));
        }
    }
    for &op in &ops {
        // Two edges to one block must go on passing one value.
        let mut casts = SmallVec::<[(Value, Type, Value); 4]>::new();
        let mut cast = |body: &mut Body<'_>, value: Value, wanted: Type| {
            if body.ty(value) == wanted
                || split_lanes(body.cx(), wanted).1.address_space().is_none()
            {
                return value;
            }
            let known = casts
                .iter()
                .find(|cast| (cast.0, cast.1) == (value, wanted))
                .map(|cast| cast.2);
            known.unwrap_or_else(|| {
                casts.push((value, wanted, bitcast(body, op, value, wanted)));
                casts[casts.len() - 1].2
            })
        };
        for (index, wanted) in operand_types(body, pointers, spelling, op) {
            body.operands_mut(op)[index] = cast(body, body.operands(op)[index], wanted);
        }
        for edge in body.edges(op).to_vec() {
            for index in 0..body.edge_args(edge).len() {
                let wanted = body.ty(body.args(edge.target)[index]);
                body.edge_args_mut(edge)[index] = cast(body, body.edge_args(edge)[index], wanted);
            }
        }
    }
}

/// The type of `pointer`, but for its pointee.
fn pointing_to(
    body: &Body<'_>,
    pointers: &mut Pointers<'_>,
    pointer: Value,
    pointee: Type,
) -> Type {
    let (lanes, lane) = split_lanes(body.cx(), body.ty(pointer));
    with_lanes(
        body.cx(),
        lanes,
        pointers.to(pointee, lane.address_space().unwrap_or(0)),
    )
}

/// What the result of an op must point to, if the op decides that.
fn pointee_of_result(body: &Body<'_>, op: Op) -> Option<Type> {
    if body.kind(op) == llvm::ALLOCA {
        return body.type_attr(op, "elem_type");
    }
    let gep = Gep::of(body, op)?;
    gep.indices()
        .skip(1)
        .try_fold(gep.element_type(), |ty, index| {
            match LlvmType::of(body.cx(), ty) {
                LlvmType::Array { element, .. } | LlvmType::Vector { element, .. } => Some(element),
                view => view.member(u64::try_from(index.constant(body)?).ok()?),
            }
        })
}

/// The operands whose types the op decides, by index.
fn operand_types(
    body: &Body<'_>,
    pointers: &mut Pointers<'_>,
    spelling: &Spelling,
    op: Op,
) -> SmallVec<[(usize, Type); 4]> {
    let cx = body.cx();
    let operands = body.operands(op);
    let kind = body.kind(op);
    if matches!(
        kind,
        llvm::INTR_DBG_DECLARE
            | llvm::INTR_DBG_VALUE
            | inreg_dialects::ll::DBG_RECORD
            | llvm::BITCAST
    ) {
        return SmallVec::new();
    }
    if let Some(line) = spelling.line(body, op) {
        let written = spelling.mentions[line.mentions.range()]
            .iter()
            .filter_map(|mention| match mention.what {
                Mentioned::Operand { index, was } => Some((index as usize, body.ty(was))),
                _ => None,
            });
        return written.collect();
    }
    let result = || body.ty(body.result(op));
    let mut pointer =
        |index: usize, pointee| (index, pointing_to(body, pointers, operands[index], pointee));
    match kind {
        llvm::LOAD => [pointer(0, result())].into_iter().collect(),
        llvm::STORE => [pointer(1, body.ty(operands[0]))].into_iter().collect(),
        llvm::GETELEMENTPTR => body
            .type_attr(op, "elem_type")
            .map(|ty| pointer(0, ty))
            .into_iter()
            .collect(),
        llvm::SELECT => [(1, result()), (2, result())].into_iter().collect(),
        llvm::FREEZE => [(0, result())].into_iter().collect(),
        llvm::ICMP | llvm::SHUFFLEVECTOR => [(1, body.ty(operands[0]))].into_iter().collect(),
        llvm::INSERTELEMENT => [(0, result()), (1, cx.element_or_self(result()))]
            .into_iter()
            .collect(),
        llvm::INSERTVALUE => {
            let position = body
                .attr(op, "position")
                .and_then(|position| cx.as_ints(position));
            position
                .and_then(|position| llvm::member_type(cx, result(), position))
                .map(|ty| (1, ty))
                .into_iter()
                .collect()
        }
        _ => {
            let params = INTRINSICS
                .iter()
                .find(|intrinsic| intrinsic.kind == kind)
                .map_or(&[][..], |found| found.params);
            let values = params
                .iter()
                .filter(|param| !matches!(param, Param::Immediate(_)))
                .enumerate();
            values
                .filter(|(_, param)| **param == Param::Pointer)
                .map(|(index, _)| pointer(index, Type::I8))
                .collect()
        }
    }
}

/// `value` as a `ty`, for `user`. A constant stays one, as a landing pad or a pad's block may need.
fn bitcast(body: &mut Body<'_>, user: Op, value: Value, ty: Type) -> Value {
    let constant = body
        .defining_op(value)
        .filter(|&op| body.block_of(op).is_none() || super::numbering::is_inline(body.kind(op)));
    let (kind, operands) = match constant.map(|op| body.kind(op)) {
        Some(kind @ (llvm::MLIR_UNDEF | llvm::MLIR_POISON | llvm::MLIR_ZERO)) => (kind, &[][..]),
        Some(_) => (llvm::BITCAST, &[value][..]),
        None => {
            return Builder::before(body, user)
                .op(llvm::BITCAST)
                .operands(&[value])
                .value(ty);
        }
    };
    let op = body.create(
        kind,
        NewOp {
            location: Location::NOWHERE,
            operands,
            results: &[ty],
            ..NewOp::default()
        },
    );
    body.result(op)
}
