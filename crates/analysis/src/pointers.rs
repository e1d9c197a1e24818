//! Views, and what one op does with a memref that it is given.

use inreg_dialects::{affine, arith, memref};
use inreg_ir::decl::{Decl, EffectKind, Part};
use inreg_ir::{Body, Def, Op, Traits, TypeKind, Value};

use crate::effects::{affected, may_be_pointer};

/// Whether the value is a memref, with a rank or without.
pub fn is_memref(body: &Body<'_>, value: Value) -> bool {
    matches!(
        body.cx().ty(body.ty(value)),
        TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. }
    )
}

/// The memref whose memory `view` shares, if an op with a `view` clause makes it.
pub fn view_source(body: &Body<'_>, view: Value) -> Option<Value> {
    let Def::Result { op, index } = body.def(view) else {
        return None;
    };
    let source = match *body.operands_at(op, body.decl(op)?.view?) {
        [only] => only,
        ref several => *several.get(index as usize)?,
    };
    (is_memref(body, view) && is_memref(body, source)).then_some(source)
}

/// The memref at the start of a chain of views, which is `value` if that is no view.
pub fn view_root(body: &Body<'_>, value: Value) -> Value {
    // In a graph region, views can be of each other.
    let chain = std::iter::successors(Some(value), |&view| view_source(body, view));
    chain.take(body.op_count() + 1).last().unwrap_or(value)
}

/// What an op does with a memref among its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerUse {
    /// It asks for sizes only.
    Inspects,
    /// It reads or writes elements, and keeps no pointer.
    Accesses,
    /// It frees the memory.
    Frees,
    /// Its results are [views](view_source) of it.
    Views,
    /// It hands it on as a value, as a select, a loop or a yield does.
    Forwards,
    /// It gives it to the caller of the function.
    Returns,
    /// It may do anything with it, now or later.
    Escapes,
}

/// What `op` does with the memref that is its operand at `index`. The values that edges pass count
/// on after the operands, as in [`Body::used_values`].
pub fn pointer_use(body: &Body<'_>, op: Op, index: usize) -> PointerUse {
    let Some(decl) = body.decl(op) else {
        return PointerUse::Escapes;
    };
    let is_in = |group| body.operand_range(op, decl, group).contains(&index);
    if index >= body.operands(op).len() || body.kind(op) == arith::SELECT {
        return PointerUse::Forwards;
    } else if matches!(body.kind(op), memref::DIM | memref::RANK) {
        return PointerUse::Inspects;
    } else if decl.view.is_some_and(is_in) {
        let is_plain = |&result: &Value| is_memref(body, result) || !may_hold_pointer(body, result);
        return if body.results(op).iter().all(is_plain) {
            PointerUse::Views
        } else {
            PointerUse::Escapes
        };
    } else if decl.traits.contains(Traits::YIELDS) {
        let is_return = body
            .parent(op)
            .is_some_and(|owner| body.has(owner, Traits::FUNCTION));
        return if is_return {
            PointerUse::Returns
        } else {
            PointerUse::Forwards
        };
    } else if crate::joins::carried(body, op).is_some_and(is_in) {
        return PointerUse::Forwards;
    }
    let on_operand = decl
        .effects
        .iter()
        .filter(|effect| matches!(effect.on, Some(Part::Operand(group)) if is_in(group)));
    match on_operand
        .map(|effect| effect.kind == EffectKind::Frees)
        .max()
    {
        Some(_) if gives_out_pointer(body, op, decl) => PointerUse::Escapes,
        Some(true) => PointerUse::Frees,
        Some(false) => PointerUse::Accesses,
        None => PointerUse::Escapes,
    }
}

/// Whether an op gives its users or its regions something that may stand for a memref that it
/// accesses. A tensor may: it can be turned into that very buffer again.
fn gives_out_pointer(body: &Body<'_>, op: Op, decl: &Decl) -> bool {
    // What these give was in the memory, or is a view of another operand.
    if matches!(body.kind(op), affine::LOAD | memref::LOAD | memref::RESHAPE) {
        return false;
    }
    let entries = body
        .regions(op)
        .iter()
        .filter_map(|&region| body.entry(region));
    let mut given = entries
        .flat_map(|entry| body.args(entry))
        .chain(body.results(op));
    given.any(|&value| may_hold_pointer(body, value) && !allocates(body, op, decl, value))
}

fn may_hold_pointer(body: &Body<'_>, value: Value) -> bool {
    is_memref(body, value)
        || may_be_pointer(body, value)
        || inreg_dialects::tensor::is_tensor(body.cx(), body.ty(value))
}

/// Whether `result` names new memory each time that `op` runs.
pub(crate) fn allocates(body: &Body<'_>, op: Op, decl: &Decl, result: Value) -> bool {
    let mut allocations = decl
        .effects
        .iter()
        .filter(|effect| effect.kind == EffectKind::Allocates);
    allocations
        .any(|&effect| affected(body, op, effect).is_some_and(|values| values.contains(&result)))
}
