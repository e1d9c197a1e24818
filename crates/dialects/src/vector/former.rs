//! Ops that earlier versions of MLIR had, read as those that took their place.

use inreg_ir::{DYNAMIC, Type};
use inreg_mlir::{Draft, Former, Parsed, Parser, Syntax};

use super::syntax::parse_vector;
use super::{BROADCAST, EXTRACT, INSERT};

pub(super) fn register(syntax: &mut Syntax) {
    syntax.former_ops.extend([
        ("vector.splat", Former::Renamed(BROADCAST, parse_splat)),
        ("vector.extractelement", Former::Renamed(EXTRACT, parse_extractelement)),
        ("vector.insertelement", Former::Renamed(INSERT, parse_insertelement)),
    ]);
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

/// `%vector[%i : index] : vector`, as the operand `group`. Returns the type of an element.
fn parse_lane(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>, group: &str) -> Parsed<Type> {
    let (whole, mut count) = (p.value()?, 0);
    p.list(b'[', b']', |p| {
        count += 1;
        draft.operands("dynamic_position").uses.push(p.value()?);
        p.expect(b':')?;
        match (p.offset(), p.ty()?) {
            (_, Type::INDEX) => Ok(()),
            (start, _) => p.error_at(start, "a position is now an 'index'; convert this one with 'arith.index_cast'"),
        }
    })?;
    p.attr_dict(draft)?;
    p.expect(b':')?;
    let (ty, vector) = parse_vector(p)?;
    draft.add_operand(group, whole, ty);
    draft.set_attr("static_position", p.cx.dense_array_attr(Type::I64, std::iter::repeat_n(DYNAMIC, count)));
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
