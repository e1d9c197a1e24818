//! Taking out of a struct, an array or a vector what was put into it.

use inreg_dialects::mixed::numbers;
use inreg_dialects::{ll, llvm, vector};
use inreg_ir::{Body, Op, Type, TypeKind, Value};

use super::numbers::{constant, lane, small_int};
use super::{Folded, made_by};

/// How many insertions one extraction looks back through, so that long chains of both do not cost
/// their product.
const LOOK_BACK: usize = 256;

pub(super) fn extract_value(body: &Body<'_>, op: Op) -> Option<Folded> {
    let extraction = llvm::ExtractvalueOp::new(body, op);
    let whole = extraction.position();
    let mut container = extraction.container();
    let mut position = whole.as_slice();
    for step in 0.. {
        // Moving part of the way would only make every later sweep look back as far again.
        if step == LOOK_BACK {
            return None;
        }
        let first = *position.first()?;
        let maker = body.defining_op(container);
        match maker.map(|maker| (body.kind(maker), body.operands(maker), maker)) {
            Some((kind @ (llvm::MLIR_UNDEF | llvm::MLIR_POISON | llvm::MLIR_ZERO), ..)) => {
                let is_special = matches!(
                    llvm::LlvmType::of(body.cx(), body.ty(body.result(op))),
                    llvm::LlvmType::Target { .. } | llvm::LlvmType::Token | llvm::LlvmType::X86Amx
                );
                return (!is_special).then_some(Folded::Constant(kind, None));
            }
            Some((ll::AGGREGATE, members, _)) => {
                (container, position) = (members[first as usize], &position[1..])
            }
            Some((llvm::INSERTVALUE, &[rest, inserted], insertion)) => {
                let place = llvm::InsertvalueOp::new(body, insertion).position();
                match position.strip_prefix(place.as_slice()) {
                    Some(within) => (container, position) = (inserted, within),
                    None if place.starts_with(position) => break,
                    None => container = rest,
                }
            }
            _ => break,
        }
        if position.is_empty() {
            return Some(Folded::Value(container));
        }
    }
    let position = body
        .cx()
        .dense_array_attr(Type::I64, position.iter().copied());
    (container != extraction.container()).then_some(Folded::Member(container, position))
}

/// Putting a member back where it came from changes nothing.
pub(super) fn insert_value(body: &Body<'_>, op: Op) -> Option<Folded> {
    let insertion = llvm::InsertvalueOp::new(body, op);
    let extraction = llvm::ExtractvalueOp::of(body, body.defining_op(insertion.value())?)?;
    let is_same = extraction.container() == insertion.container()
        && extraction.position() == insertion.position();
    is_same.then_some(Folded::Value(insertion.container()))
}

pub(super) fn extract_element(body: &Body<'_>, op: Op) -> Option<Folded> {
    let lane_at = |index| usize::try_from(small_int(body, index)?).ok();
    let extraction = llvm::ExtractelementOp::new(body, op);
    let mut vector = extraction.vector();
    let wanted = lane_at(extraction.position())?;
    for _ in 0..LOOK_BACK {
        let maker = body.defining_op(vector)?;
        match (body.kind(maker), body.operands(maker)) {
            (llvm::INSERTELEMENT, &[_, value, index]) if lane_at(index)? == wanted => {
                return Some(Folded::Value(value));
            }
            (llvm::INSERTELEMENT, &[rest, ..]) => vector = rest,
            (ll::AGGREGATE, lanes) => return lanes.get(wanted).copied().map(Folded::Value),
            _ => break,
        }
    }
    None
}

/// Which lane a `vector.extract` or `vector.insert` names, in row-major order, if it is one lane of
/// a fixed vector.
fn lane_named(body: &Body<'_>, op: Op, vector: Value) -> Option<usize> {
    let TypeKind::Vector {
        shape, scalable: 0, ..
    } = body.cx().ty(body.ty(vector))
    else {
        return None;
    };
    let position = Some(numbers(body, op, vector::ExtractOp::STATIC_POSITION))
        .filter(|at| at.len() == shape.len())?;
    let step = |lane: i64, (&at, &size): (&i64, &i64)| {
        lane.checked_mul(size)?
            .checked_add((0..size).contains(&at).then_some(at)?)
    };
    usize::try_from(position.iter().zip(shape).try_fold(0, step)?).ok()
}

pub(super) fn extract_lane(body: &Body<'_>, op: Op) -> Option<Folded> {
    let mut source = body.operands(op)[0];
    let wanted = lane_named(body, op, source)?;
    for _ in 0..LOOK_BACK {
        let maker = body.defining_op(source)?;
        match (body.kind(maker), body.operands(maker)) {
            (vector::INSERT, &[value, rest]) if lane_named(body, maker, rest)? == wanted => {
                return Some(Folded::Value(value));
            }
            (vector::INSERT, &[_, rest]) => source = rest,
            (vector::FROM_ELEMENTS, lanes) => return Some(Folded::Value(lanes[wanted])),
            (vector::BROADCAST, &[scalar]) if body.cx().ty(body.ty(scalar)).shape().is_none() => {
                return Some(Folded::Value(scalar));
            }
            _ => return constant(body, op, &[lane(body, source, wanted)?]),
        }
    }
    None
}

/// All the lanes of a vector, in order, are that vector; constant lanes are a constant.
pub(super) fn from_elements(body: &Body<'_>, op: Op) -> Option<Folded> {
    let lanes = body.operands(op);
    let Some(first) = made_by(body, *lanes.first()?, vector::EXTRACT) else {
        return constant(
            body,
            op,
            &lanes
                .iter()
                .map(|&value| lane(body, value, 0))
                .collect::<Option<Vec<_>>>()?,
        );
    };
    let source = body.operands(first)[0];
    let is_in_place = |(index, &value)| {
        made_by(body, value, vector::EXTRACT).is_some_and(|op| {
            body.operands(op) == [source] && lane_named(body, op, source) == Some(index)
        })
    };
    lanes
        .iter()
        .enumerate()
        .all(is_in_place)
        .then_some(Folded::Value(source))
}
