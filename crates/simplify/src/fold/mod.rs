//! What one op without regions comes to, given what defines its operands.
//!
//! A fold never makes a program less defined. An op whose result would be poison, or that would
//! have undefined behaviour, is left as it is; so is one whose result depends on the target.

mod aggregates;
mod floats;
mod indices;
mod integers;
mod numbers;
mod vectors;

use inreg_dialects::{affine, arith, builtin, cf, index, llvm, memref};
use inreg_ir::{Attr, Body, NamedAttr, Op, OpKind, Traits, Type, Value};

pub(crate) use self::indices::{affine_condition, affine_loop_is_empty};
pub(crate) use self::integers::scf_loop_is_empty;
pub(crate) use self::numbers::small_int;
use self::numbers::uniform;

/// What takes the place of an op.
pub(crate) enum Folded {
    Value(Value),
    /// An op of this kind, with this `value` attribute and the type of the result.
    Constant(OpKind, Option<Attr>),
    /// The same `llvm.extractvalue`, from this container at this position.
    Member(Value, Attr),
    /// The op has no results and does nothing.
    Nothing,
}

/// All there is to a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Leaf(OpKind, Type, Option<NamedAttr>);

impl Leaf {
    pub(crate) fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let kind = body.kind(op);
        let attrs = body.attrs(op);
        let is_constant = matches!(
            kind,
            llvm::MLIR_UNDEF | llvm::MLIR_POISON | llvm::MLIR_ZERO | llvm::MLIR_ADDRESSOF
        ) || body.has(op, Traits::CONSTANT | Traits::PURE);
        let is_plain = is_constant
            && body.operands(op).is_empty()
            && body.results(op).len() == 1
            && attrs.len() <= 1;
        is_plain.then(|| Self(kind, body.ty(body.result(op)), attrs.first().copied()))
    }
}

/// Whether two values are one, or are the same constant.
pub(crate) fn same(body: &Body<'_>, a: Value, b: Value) -> bool {
    let leaf = |value| Leaf::of(body, body.defining_op(value)?);
    a == b || leaf(a).is_some_and(|first| Some(first) == leaf(b))
}

/// The op that defines `value`, if it is of this kind.
fn made_by(body: &Body<'_>, value: Value, kind: OpKind) -> Option<Op> {
    body.defining_op(value).filter(|&op| body.kind(op) == kind)
}

pub(crate) fn fold(body: &Body<'_>, op: Op) -> Option<Folded> {
    let operands = body.operands(op);
    let folded = match body.kind(op) {
        arith::SELECT | llvm::SELECT => select(body, op),
        arith::CMPI | index::CMP | llvm::ICMP => integers::comparison(body, op),
        arith::CMPF | llvm::FCMP => floats::comparison(body, op),
        arith::NEGF | llvm::FNEG => floats::negation(body, op),
        arith::BITCAST | llvm::BITCAST => {
            round_trip(body, op).or_else(|| numbers::bitcast(body, op))
        }
        memref::CAST | builtin::UNREALIZED_CONVERSION_CAST => round_trip(body, op),
        llvm::FREEZE => uniform(body, operands[0]).map(|_| Folded::Value(operands[0])),
        llvm::GETELEMENTPTR => indices::element_pointer(body, op),
        affine::APPLY | affine::MIN | affine::MAX => indices::affine_map(body, op),
        memref::DIM => indices::dimension(body, op),
        memref::RANK => indices::rank(body, op),
        memref::COPY => (operands[0] == operands[1]).then_some(Folded::Nothing),
        cf::ASSERT => (small_int(body, operands[0])? != 0).then_some(Folded::Nothing),
        llvm::EXTRACTVALUE => aggregates::extract_value(body, op),
        llvm::INSERTVALUE => aggregates::insert_value(body, op),
        llvm::EXTRACTELEMENT => aggregates::extract_element(body, op),
        _ => integers::binary(body, op)
            .or_else(|| integers::cast(body, op))
            .or_else(|| floats::binary(body, op))
            .or_else(|| floats::conversion(body, op))
            .or_else(|| vectors::fold(body, op)),
    };
    folded.filter(|folded| !matches!(*folded, Folded::Value(value) if body.ty(value) != body.ty(body.result(op))))
}

fn select(body: &Body<'_>, op: Op) -> Option<Folded> {
    let &[condition, yes, no] = body.operands(op) else {
        return None;
    };
    let is_flag = body.ty(condition) == body.ty(yes)
        && (uniform(body, yes), uniform(body, no)) == (Some(1), Some(0));
    Some(Folded::Value(match uniform(body, condition) {
        Some(0) => no,
        Some(_) => yes,
        None if is_flag => condition,
        None => same(body, yes, no).then_some(yes)?,
    }))
}

/// A cast that keeps all of its operand does nothing if it keeps the type too, alone or after
/// another like it.
fn round_trip(body: &Body<'_>, op: Op) -> Option<Folded> {
    let input = |cast| match (body.operands(cast), body.results(cast)) {
        (&[input], &[_]) => Some(input),
        _ => None,
    };
    let inputs = std::iter::successors(input(op), |&value| {
        input(made_by(body, value, body.kind(op))?)
    });
    inputs
        .take(2)
        .find(|&value| body.ty(value) == body.ty(body.result(op)))
        .map(Folded::Value)
}
