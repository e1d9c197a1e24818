//! Keeps the stack from growing when the scopes of `memref.alloca`s are lowered away.
//!
//! An allocation ends with the loop iteration or the `memref.alloca_scope` that it is in. So one of
//! a fixed size that runs once in its scope can have a single slot for the whole function. Around
//! any other, the scope saves and restores the stack pointer.

use inreg_dialects::llvm;
use inreg_dialects::{memref, scf};
use inreg_ir::{Body, Builder, Op, Traits};
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashSet;

/// Moves or brackets the allocations in each `scf.for` and `memref.alloca_scope`.
pub(crate) fn limit_to_scopes(body: &mut Body<'_>) {
    let mut bracketed = FxHashSet::default();
    for alloca in body
        .walk_all()
        .filter(|&op| body.kind(op) == memref::ALLOCA)
        .collect::<Vec<_>>()
    {
        let scope = body
            .ancestors(alloca)
            .find(|&op| body.has(op, Traits::ALLOCATION_SCOPE));
        let Some(scope) =
            scope.filter(|&op| matches!(body.kind(op), scf::FOR | memref::ALLOCA_SCOPE))
        else {
            continue;
        };
        let is_choice = |op| matches!(body.kind(op), scf::IF | scf::INDEX_SWITCH);
        let runs_once = body
            .ancestors(alloca)
            .take_while(|&op| op != scope)
            .all(is_choice);
        let is_sequential = |op| scf::declares(body.kind(op)) || memref::declares(body.kind(op));
        let is_alone = body
            .ancestors(scope)
            .take_while(|&op| !body.has(op, Traits::FUNCTION))
            .all(is_sequential);
        if body.operands(alloca).is_empty() && runs_once && is_alone {
            let start = Builder::before(body, alloca).function_start();
            body.remove(alloca);
            body.insert(start, alloca);
        } else if bracketed.insert(scope) {
            bracket(body, scope);
        }
    }
}

/// Saves and restores the stack pointer, unless an earlier step has.
fn bracket(body: &mut Body<'_>, scope: Op) {
    let block = body.entry_of(scope, 0).expect("a scope has a block");
    let (first, last) = body
        .first_op(block)
        .zip(body.last_op(block))
        .expect("the block has a terminator");
    if body.kind(first) == llvm::INTR_STACKSAVE
        && body.previous_op(last).is_some_and(|op| {
            body.kind(op) == llvm::INTR_STACKRESTORE && body.operands(op) == body.results(first)
        })
    {
        return;
    }
    // The descriptor of an unranked memref is on the stack too.
    if body
        .types(body.operands(last))
        .any(|ty| matches!(body.cx().ty(ty), inreg_ir::TypeKind::UnrankedMemRef { .. }))
    {
        return;
    }
    let e = &mut Builder::before(body, first);
    let pointer = e.pointer_type();
    let saved = llvm::IntrStacksaveOp::build(e).value(pointer);
    llvm::IntrStackrestoreOp::build(&mut Builder::before(body, last), saved).build(&[]);
}
