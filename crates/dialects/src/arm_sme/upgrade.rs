//! Ops that earlier versions of MLIR had: those that were renamed, and those from before tiles were
//! values.

use inreg_mlir::{Draft, LegacyOp, Parsed, Parser, Syntax};

use super::{EXTRACT_TILE_SLICE, INSERT_TILE_SLICE, attrs};
use crate::arm_sme::OrientedLike;

const TILES_ARE_VALUES: LegacyOp = LegacyOp::Removed(
    "tiles are values, which 'arm_sme.get_tile' makes\n\
     Write `%tile = arm_sme.get_tile : vector<[4]x[4]xi32>`. Each op that changes a tile gives a new one, and tile \
     allocation chooses the ids.",
);

pub(super) fn register(syntax: &mut Syntax) {
    syntax.legacy_ops.extend([
        (
            "arm_sme.move_vector_to_tile_slice",
            LegacyOp::Renamed(INSERT_TILE_SLICE, parse_move_to_tile),
        ),
        (
            "arm_sme.move_tile_slice_to_vector",
            LegacyOp::Renamed(EXTRACT_TILE_SLICE, parse_move_from_tile),
        ),
        ("arm_sme.get_tile_id", TILES_ARE_VALUES),
        ("arm_sme.cast_tile_to_vector", TILES_ARE_VALUES),
        ("arm_sme.cast_vector_to_tile", TILES_ARE_VALUES),
    ]);
}

/// `%tile, %i` or `%tile[%i]`, a layout, attributes and a colon.
fn parse_slice(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    draft.operands("tile").uses.push(p.value()?);
    let index = if p.eat(b',') {
        p.value()?
    } else {
        p.enclosed(b'[', b']', Parser::value)?
    };
    draft.operands("tile_slice_index").uses.push(index);
    if p.eat_word("layout") {
        draft.set_attr(OrientedLike::LAYOUT, p.attr_body(attrs::LAYOUT)?);
    }
    p.attr_dict(draft)?;
    p.expect(b':')
}

/// `%vector, %tile, %i : vector into tile`
fn parse_move_to_tile(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let vector = p.value()?;
    p.expect(b',')?;
    parse_slice(p, draft)?;
    draft.add_operand("vector", vector, p.ty()?);
    p.expect_word("into")?;
    p.ty().map(|ty| draft.results("result").push(ty))
}

/// `%tile[%i] : vector from tile`
fn parse_move_from_tile(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    parse_slice(p, draft)?;
    draft.results("result").push(p.ty()?);
    p.expect_word("from")?;
    p.ty().map(|ty| draft.operands("tile").types.push(ty))
}
