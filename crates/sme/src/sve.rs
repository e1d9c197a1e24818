//! Oversized vectors on a processor with SVE and no ZA. All of them live on the stack, tiles too.

use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::vector_type;
use inreg_dialects::{arm_sme, llvm};
use inreg_ir::{Body, Builder, Op, Traits, Type};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, functions, rewrite};

use crate::streaming::{has_za, insert_in_narrow_predicate, is_streaming};
use crate::to_llvm::{Buffers, keep_in_buffers};
use crate::types::{is_oversized, touches};
use crate::{Lowered, Stage, cannot_lower, expand, needs_branches, pass_in_memory};

/// Leaves oversized vectors to ops that take or replace one row or element, and out of signatures.
pub fn expand_for_sve(body: &mut Body<'_>) -> Lowered {
    if let Some(op) = body.walk_all().find(|&op| arm_sme::declares(body.kind(op))) {
        return Err(cannot_lower(body, op, "it needs `--target sme`"));
    }
    let needs_sme = |&op: &Op| {
        let attrs = body.attrs(op);
        body.has(op, Traits::FUNCTION)
            && (is_streaming(body.cx(), attrs) || has_za(body.cx(), attrs))
    };
    if let Some(function) = body.walk_all().find(needs_sme) {
        return Err(cannot_lower(
            body,
            function,
            "streaming mode and ZA need `--target sme`",
        ));
    }
    if !is_left_to_llc(body) {
        pass_in_memory(body)?;
        expand_into_pieces(body)?;
    }
    Ok(())
}

/// Gives those vectors their buffers, after all other ops on vectors have been expanded.
pub fn keep_in_buffers_for_sve(body: &mut Body<'_>) -> Lowered {
    if is_left_to_llc(body) {
        return Ok(());
    }
    // Picking a row at a position that is not constant has become a selection among rows.
    expand_into_pieces(body)?;
    if needs_branches(body) {
        inreg_lower::convert_scf_to_cf(body)?;
    }
    functions(body)
        .into_iter()
        .try_for_each(|function| keep_in_buffers(body, function, Buffers::All))
}

/// On the llvm dialect: sets the lanes of a `vector<[1]xi1>` in a way that llc can select.
pub fn legalize_for_sve(body: &mut Body<'_>) -> Lowered {
    rewrite_all(body, |e, op| {
        let is_narrow = |ty| ty == vector_type(e.cx(), [(1, true)], Type::I1);
        if e.body.kind(op) != llvm::INSERTELEMENT || !is_narrow(e.ty(e.body.result(op))) {
            return Rewrite::Keep;
        }
        let operands = e.body.operands(op).to_vec();
        insert_in_narrow_predicate(e, &operands).into()
    })
}

fn expand_into_pieces(body: &mut Body<'_>) -> Lowered {
    expand(body, Stage::Pieces);
    rewrite_all(body, without_za)
}

fn rewrite_all(body: &mut Body<'_>, pattern: fn(&mut Builder<'_, '_>, Op) -> Rewrite) -> Lowered {
    functions(body)
        .into_iter()
        .try_for_each(|function| rewrite(body, function, |e, op| Ok(pattern(e, op))).map(drop))
}

/// Code in the llvm dialect keeps types such as `vector<[1]xi64>`, which llc widens.
fn is_left_to_llc(body: &Body<'_>) -> bool {
    body.walk_all()
        .any(|op| llvm::declares(body.kind(op)) && touches(body, op, is_oversized))
}

/// The op of another dialect that does what one of [`Stage::Pieces`] does to a tile.
fn without_za(e: &mut Builder<'_, '_>, op: Op) -> Rewrite {
    if let Some(slice) = arm_sme::ExtractTileSliceOp::of(e.body, op) {
        let row = [Mixed::Dynamic(slice.tile_slice_index())];
        e.extract_at(slice.tile(), &row, e.ty(slice.result()))
            .into()
    } else if let Some(slice) = arm_sme::InsertTileSliceOp::of(e.body, op) {
        let row = [Mixed::Dynamic(slice.tile_slice_index())];
        e.insert_at(slice.vector(), slice.tile(), &row).into()
    } else if e.body.kind(op) == arm_sme::GET_TILE {
        e.poison(e.ty(e.body.result(op))).into()
    } else {
        Rewrite::Keep
    }
}
