//! Rules of casts, and of the ops on vectors and aggregates.

use inreg_ir::{Check, Context, Op, Type, Value, Verdict, ensure};

use super::{operand_type, result_type};
use crate::llvm::{
    ExtractvalueOp, InsertvalueOp, IntrMaskedGatherOp, IntrMaskedScatterOp, IntrVectorInsertOp,
    IntrVectorInterleave2Op, LlvmType, ShufflevectorOp, member_type,
};

/// A vector's element count, and whether it is scalable.
fn lanes(cx: &Context, ty: Type) -> Option<(u64, bool)> {
    match LlvmType::of(cx, ty) {
        LlvmType::Vector {
            count, scalable, ..
        } => Some((count, scalable)),
        _ => None,
    }
}

pub(super) fn extension(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let from = operand_type(check, op);
    let to = result_type(check, op);
    let width = |ty| cx.int_width(cx.element_or_self(ty));
    let is_fit = width(from) < width(to) && lanes(cx, from) == lanes(cx, to);
    ensure!(
        is_fit,
        "needs wider integers in the same shape, but casts {} to {}",
        cx.show_type(from),
        cx.show_type(to)
    );
    Ok(())
}

pub(super) fn bitcast(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let from = operand_type(check, op);
    let to = result_type(check, op);
    let space = |ty| LlvmType::of(cx, cx.element_or_self(ty)).address_space();
    let (Some(from_space), Some(to_space)) = (space(from), space(to)) else {
        ensure!(
            space(from) == space(to),
            "cannot cast between a pointer and anything else"
        );
        return Ok(());
    };
    ensure!(
        lanes(cx, from).is_some() == lanes(cx, to).is_some(),
        "cannot cast between a pointer and a vector of them"
    );
    ensure!(
        from_space == to_space,
        "cannot change the address space; 'llvm.addrspacecast' does"
    );
    Ok(())
}

pub(super) fn extractvalue(check: &Check<'_>, op: Op) -> Verdict {
    let extraction = ExtractvalueOp::new(check.body, op);
    member(
        check,
        extraction.container(),
        &extraction.position(),
        extraction.res(),
    )
}

pub(super) fn insertvalue(check: &Check<'_>, op: Op) -> Verdict {
    let insertion = InsertvalueOp::new(check.body, op);
    member(
        check,
        insertion.container(),
        &insertion.position(),
        insertion.value(),
    )
}

/// Checks that `value` has the type of the member at `position`.
fn member(check: &Check<'_>, container: Value, position: &[i64], value: Value) -> Verdict {
    let cx = check.cx;
    let container = check.body.ty(container);
    let found = check.body.ty(value);
    let wanted = member_type(cx, container, position.iter().copied());
    let wanted = wanted
        .ok_or_else(|| format!("has a position that is not in {}", cx.show_type(container)))?;
    ensure!(
        wanted == found,
        "has a value of {} for a member of {}",
        cx.show_type(found),
        cx.show_type(wanted)
    );
    Ok(())
}

pub(super) fn shufflevector(check: &Check<'_>, op: Op) -> Verdict {
    let shuffle = ShufflevectorOp::new(check.body, op);
    if let Some((_, true)) = lanes(check.cx, check.body.ty(shuffle.v1())) {
        ensure!(
            shuffle.mask().iter().all(|&lane| lane == 0),
            "can only broadcast lane 0 of a scalable vector"
        );
    }
    Ok(())
}

/// Every operand has the element type of `model`.
pub(super) fn same_elements(check: &Check<'_>, op: Op, model: Value) -> Verdict {
    let cx = check.cx;
    let body = check.body;
    let wanted = cx.element_or_self(body.ty(model));
    for ty in body.types(body.operands(op)) {
        ensure!(
            cx.element_or_self(ty) == wanted,
            "mixes {} with {}",
            cx.show_type(wanted),
            cx.show_type(ty)
        );
    }
    Ok(())
}

pub(super) fn sincos(check: &Check<'_>, op: Op) -> Verdict {
    let ty = operand_type(check, op);
    let is_pair = matches!(LlvmType::of(check.cx, result_type(check, op)), LlvmType::Struct { fields, .. } if fields == [ty, ty]);
    ensure!(
        is_pair,
        "must give a struct of two {}",
        check.cx.show_type(ty)
    );
    Ok(())
}

/// `vector.insert` and `vector.extract`.
pub(super) fn subvector(check: &Check<'_>, op: Op) -> Verdict {
    const MOST_BITS: u64 = 1 << 17;
    let cx = check.cx;
    let [whole, part] = match IntrVectorInsertOp::of(check.body, op) {
        Some(insertion) => {
            [insertion.dstvec(), insertion.srcvec()].map(|value| check.body.ty(value))
        }
        None => [operand_type(check, op), result_type(check, op)],
    };
    let [whole_is_scalable, part_is_scalable] =
        [whole, part].map(|ty| matches!(lanes(cx, ty), Some((_, true))));
    ensure!(
        whole_is_scalable || !part_is_scalable,
        "cannot have a scalable part of a fixed-length vector"
    );
    for ty in [whole, part] {
        let lane_bits = cx.ty(cx.element_or_self(ty)).bit_width().unwrap_or(0);
        let bits = lanes(cx, ty).map_or(0, |(count, _)| count.saturating_mul(lane_bits.into()));
        ensure!(
            bits <= MOST_BITS,
            "takes vectors of at most {MOST_BITS} bits, not {}",
            cx.show_type(ty)
        );
    }
    Ok(())
}

pub(super) fn interleave(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let half = check
        .body
        .ty(IntrVectorInterleave2Op::new(check.body, op).vec1());
    let whole = result_type(check, op);
    let doubled = lanes(cx, half).map(|(count, scalable)| (count.saturating_mul(2), scalable));
    let is_fit =
        lanes(cx, whole) == doubled && cx.element_or_self(half) == cx.element_or_self(whole);
    ensure!(
        is_fit,
        "must give a vector twice as long as {}, not {}",
        cx.show_type(half),
        cx.show_type(whole)
    );
    Ok(())
}

/// `masked.gather` and `masked.scatter`.
pub(super) fn pointer_per_lane(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let body = check.body;
    let (data, pointers) = match IntrMaskedGatherOp::of(body, op) {
        Some(gather) => (gather.res(), gather.ptrs()),
        None => {
            let scatter = IntrMaskedScatterOp::new(body, op);
            (scatter.value(), scatter.ptrs())
        }
    };
    ensure!(
        lanes(cx, body.ty(data)) == lanes(cx, body.ty(pointers)),
        "needs one pointer for each lane of its data"
    );
    Ok(())
}
