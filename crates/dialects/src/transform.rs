//! Schedules in the transform dialect, which tell another compiler how to optimize the rest of the
//! file.
//!
//! inreg does not follow them. It keeps their text, so that a file can go on to a tool that does.

use inreg_base::Diagnostic;
use inreg_ir::{Body, Context, Op, Traits};
use inreg_mlir::Syntax;

pub(crate) fn register(cx: &mut Context) {
    Syntax::of(cx).schedule_dialect = "transform";
}

/// The ops that make up the schedules of a whole module, in order. A nested module that holds
/// nothing else counts as one.
pub fn schedules(body: &Body<'_>) -> Vec<Op> {
    let is_schedule = |op| body.op_name(op).starts_with("transform.");
    let outermost = |op| {
        let holds_only_schedules = |&module: &Op| {
            body.parent(module).is_some()
                && body.has(module, Traits::SYMBOL_TABLE)
                && body
                    .entry_of(module, 0)
                    .is_some_and(|block| body.ops(block).all(is_schedule))
        };
        body.parent(op).filter(holds_only_schedules).unwrap_or(op)
    };
    let mut found: Vec<Op> = body
        .items()
        .into_iter()
        .filter(|&op| is_schedule(op))
        .map(outermost)
        .collect();
    found.dedup();
    found
}

/// What to tell someone who runs or compiles a module that has a schedule.
pub fn note_on_schedule(body: &Body<'_>) -> Option<Diagnostic> {
    let first = *schedules(body).first()?;
    Some(Diagnostic::new(
        body.location(first).offset,
        "this transform schedule is skipped; inreg needs none",
    ))
}
