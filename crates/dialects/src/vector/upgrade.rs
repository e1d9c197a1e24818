//! Ops that earlier versions of MLIR had, read as those that took their place.

use inreg_ir::{Attr, Body, Builder, Context, DYNAMIC, NamedAttr, Op, OpKind, Type};
use inreg_mlir::{Draft, GenericAttrs, LegacyOp, Parsed, Parser, Syntax};

use super::syntax::parse_vector;
use super::{BROADCAST, EXTRACT, INSERT, SHUFFLE, TRANSFER_READ, TRANSFER_WRITE};
use crate::{arith, llvm};

pub(super) fn register(syntax: &mut Syntax) {
    syntax.legacy_ops.extend([
        ("vector.splat", LegacyOp::Renamed(BROADCAST, parse_splat)),
        (
            "vector.extractelement",
            LegacyOp::Replaced(EXTRACT, parse_extractelement),
        ),
        (
            "vector.insertelement",
            LegacyOp::Replaced(INSERT, parse_insertelement),
        ),
        (
            "vector.flat_transpose",
            LegacyOp::Renamed(llvm::INTR_MATRIX_TRANSPOSE, parse_flat_transpose),
        ),
        (
            "vector.matrix_multiply",
            LegacyOp::Moved(llvm::INTR_MATRIX_MULTIPLY),
        ),
    ]);
    syntax.upgrades.insert("vector", upgrade);
}

fn upgrade(cx: &Context, kind: OpKind, _operands: usize, attrs: &mut GenericAttrs) {
    match kind {
        SHUFFLE => {
            for mask in attrs
                .iter_mut()
                .filter(|attr| cx.bytes(attr.name) == b"mask")
            {
                let lanes: Option<Vec<i64>> = cx
                    .as_array(mask.value)
                    .and_then(|lanes| lanes.iter().map(|&lane| cx.as_int(lane)).collect());
                mask.value =
                    lanes.map_or(mask.value, |lanes| cx.dense_array_attr(Type::I64, lanes));
            }
        }
        TRANSFER_READ | TRANSFER_WRITE if cx.find(attrs, "in_bounds").is_none() => {
            let map = cx
                .find(attrs, "permutation_map")
                .and_then(|map| cx.as_affine_map(map));
            let none = map.map(|map| cx.array_attr(&vec![Attr::FALSE; map.results.len()]));
            attrs.extend(none.map(|value| NamedAttr {
                name: cx.name("in_bounds"),
                value,
            }));
        }
        _ => {}
    }
}

/// `%scalar : vector`
fn parse_splat(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let scalar = p.value()?;
    p.attr_dict(draft)?;
    p.expect(b':')?;
    let (ty, vector) = parse_vector(p)?;
    draft.add_operand("source", scalar, vector.element);
    draft.results("vector").push(ty);
    Ok(())
}

/// `%matrix {rows = ..., columns = ...} : vector -> vector`
fn parse_flat_transpose(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let matrix = p.value()?;
    p.attr_dict(draft)?;
    p.expect(b':')?;
    draft.add_operand("matrix", matrix, p.ty()?);
    p.expect_str("->")?;
    p.ty().map(|ty| draft.results("res").push(ty))
}

/// `%vector[%i : i32] : vector`, as the operand `group`. Returns the type of an element.
fn parse_lane(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>, group: &str) -> Parsed<Type> {
    let whole = p.value()?;
    let mut count = 0;
    p.list(b'[', b']', |p| {
        count += 1;
        let position = p.value()?;
        p.expect(b':')?;
        p.ty()
            .map(|ty| draft.add_operand("dynamic_position", position, ty))
    })?;
    p.attr_dict(draft)?;
    p.expect(b':')?;
    let (ty, vector) = parse_vector(p)?;
    draft.add_operand(group, whole, ty);
    p.fix_up_afterwards(cast_position);
    draft.set_attr(
        "static_position",
        p.cx.dense_array_attr(Type::I64, std::iter::repeat_n(DYNAMIC, count)),
    );
    Ok(vector.element)
}

fn parse_extractelement(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    parse_lane(p, draft, "source").map(|element| draft.results("result").push(element))
}

fn parse_insertelement(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let scalar = p.value()?;
    p.expect(b',')?;
    parse_lane(p, draft, "dest").map(|element| draft.add_operand("valueToStore", scalar, element))
}

/// A position could be any integer, and is now an `index`.
fn cast_position(body: &mut Body<'_>, op: Op) {
    if let &[position] = body.operand_group(op, "dynamic_position")
        && body.cx().int_width(body.ty(position)).is_some()
    {
        let index = Builder::before(body, op)
            .op(arith::INDEX_CASTUI)
            .operands(&[position])
            .value(Type::INDEX);
        *body
            .operands_mut(op)
            .last_mut()
            .expect("the position is last") = index;
    }
}
