//! Rewriting ops one at a time, until no pattern applies.
//!
//! Ops are offered in the order of the text, outer ones first. What a pattern emits is offered
//! next, so a lowering may go by small steps, as long as each makes progress. The cost is linear in
//! the ops that were there or emitted.

use inreg_base::{Diagnostic, Id};
use inreg_dialects::func;
use inreg_ir::{Body, Builder, Name, Op, Traits, Value};

use crate::Values;

/// What a pattern made of an op.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rewrite {
    /// The op stays, perhaps changed in place.
    Keep,
    /// The op goes, with all that is still inside it, and these values stand for its results.
    Replace(Values),
}

impl Rewrite {
    /// An op without results goes.
    pub const ERASE: Rewrite = Rewrite::Replace(Values::new_const());
}

impl From<Value> for Rewrite {
    fn from(value: Value) -> Self {
        Self::Replace(Values::from_slice(&[value]))
    }
}

impl From<Values> for Rewrite {
    fn from(values: Values) -> Self {
        Self::Replace(values)
    }
}

impl<T: Into<Rewrite>> From<Option<T>> for Rewrite {
    fn from(replacement: Option<T>) -> Self {
        replacement.map_or(Self::Keep, T::into)
    }
}

/// Offers each op inside `root` to `pattern`, with its operands up to date and an emitter just
/// before it. Returns whether any was replaced. After an error the body is fit only to be dropped.
///
/// A pattern may also move or [remove](Body::remove) other ops, and [replace](Body::replace) their
/// results.
pub fn rewrite<'cx>(
    body: &mut Body<'cx>,
    root: Op,
    mut pattern: impl FnMut(&mut Builder<'_, 'cx>, Op) -> Result<Rewrite, Diagnostic>,
) -> Result<bool, Diagnostic> {
    let mut pending: Vec<Op> = body.walk(root).skip(1).collect();
    pending.reverse();
    let mut changed = false;
    let first_op_count = body.op_count();
    while let Some(op) = pending.pop() {
        if body.block_of(op).is_none() {
            continue;
        }
        body.refresh(op);
        let op_count = body.op_count();
        if let Rewrite::Replace(values) = pattern(&mut Builder::before(body, op), op)? {
            assert_eq!(
                values.len(),
                body.results(op).len(),
                "{} gets a value for each result",
                body.op_name(op)
            );
            for (index, new) in values.into_iter().enumerate() {
                body.replace_later(body.results(op)[index], new);
            }
            erase(body, op);
            changed = true;
        }
        pending.extend((op_count..body.op_count()).rev().map(Op::new));
    }
    if changed || body.op_count() != first_op_count {
        body.refresh_inside(root);
    }
    Ok(changed)
}

/// Removes an op and those inside it, so that none of them is offered later.
fn erase(body: &mut Body<'_>, op: Op) {
    if body.regions(op).is_empty() {
        return body.remove(op);
    }
    body.walk(op)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|op| body.remove(op));
}

/// The `builtin.module` op of a body that holds a whole module.
pub fn module(body: &Body<'_>) -> Op {
    body.first_op(body.top())
        .expect("the body holds a whole module")
}

/// The error for an op that has no lowering in this form.
#[cold]
pub fn cannot_lower(body: &Body<'_>, op: Op, why: impl std::fmt::Display) -> Diagnostic {
    error_at(
        body,
        op,
        format!("cannot lower '{}': {why}", body.op_name(op)),
    )
}

/// The name of a function, a global or another symbol.
pub fn symbol_name(body: &Body<'_>, op: Op) -> Option<Name> {
    body.cx().as_name(body.attr(op, func::FuncOp::SYM_NAME)?)
}

/// The functions of a module that have bodies.
pub fn functions(body: &Body<'_>) -> Vec<Op> {
    let mut items = body.items();
    items.retain(|&op| body.has(op, Traits::FUNCTION) && body.entry_of(op, 0).is_some());
    items
}

/// An error at an op.
#[cold]
pub fn error_at(body: &Body<'_>, op: Op, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(body.location(op).offset, message)
}
