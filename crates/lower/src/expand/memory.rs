//! Loads and stores of vectors, as one for each row.

use inreg_dialects::vector;
use inreg_ir::{Builder, Op, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::rows::{join, leading, positions, row, row_type, shape};

/// An access other than a transfer, perhaps under a `vector.mask`.
pub(super) fn expand(e: &mut Builder<'_, '_>, op: Op, outer_mask: Option<Value>) -> Rewrite {
    let kind = e.body.kind(op);
    let decl = e.body.decl(op).expect("it is declared");
    let whole = e
        .body
        .results(op)
        .first()
        .copied()
        .unwrap_or_else(|| e.body.operand(op, "valueToStore"));
    let ty = e.ty(whole);
    let sizes = leading(shape(e, whole));
    let is_element = e.cx().element_or_self(e.ty(e.body.operand(op, "base"))) == ty;
    if (sizes.is_empty() || is_element) && outer_mask.is_none() {
        return Rewrite::Keep;
    }
    let mut operands = Values::from_slice(e.body.operands(op));
    if let Some(outer) = outer_mask {
        let own = e
            .body
            .operand_range(op, decl, decl.operand_index("mask"))
            .start;
        operands[own] = e.and(operands[own], outer);
    }
    // Every row of a gather starts from the same element.
    let is_scattered = matches!(kind, vector::GATHER | vector::SCATTER);
    let end = e
        .body
        .operand_range(op, decl, decl.operand_index("indices"))
        .end;
    let results = Vec::from_iter(e.body.results(op).iter().map(|_| row_type(e, ty)));
    let mut loaded = Values::new();
    for position in positions(sizes) {
        let mut rows: Values = operands
            .iter()
            .map(|&operand| row(e, operand, &position))
            .collect();
        for (index, &offset) in rows[..end]
            .iter_mut()
            .rev()
            .skip(1)
            .zip(position.iter().rev())
            .filter(|_| !is_scattered)
        {
            *index = e.add(*index, offset);
        }
        let new = e.like(op, &rows, &results);
        // The promise is about the first row.
        e.body.set_attr(new, e.cx().name("alignment"), None);
        loaded.extend_from_slice(e.body.results(new));
    }
    if loaded.is_empty() {
        Rewrite::ERASE
    } else {
        join(e, ty, sizes, &loaded).into()
    }
}
