//! The built-in dialects, and the caller's own.

use std::borrow::Cow;

use inreg_ir::Context;
use inreg_slots::Interfaces;

use crate::Diagnostic;

/// A context with every built-in dialect.
pub fn context() -> Context {
    let mut cx = inreg_dialects::context();
    inreg_promote::register(&mut cx);
    cx
}

/// Loads a dialect file: its ops are then read, verified, printed, promoted and run as their
/// clauses say.
///
/// A file for `gpu`, `omp`, `complex`, `ml_program`, `fir` or `hlfir` takes the place of the
/// built-in one.
///
/// Rules that the file names must have been given to [`Context::add_op_rule`]. Traits that roles
/// cannot express are added afterwards, with [`Interfaces`].
///
/// ```
/// let mut cx = inreg::context();
/// inreg::load_dialect(&mut cx, "
/// inreg-ops 1
/// dialect note
/// op touch
///   operand buffer: memref
///   role marks $buffer
///   format $buffer attr-dict `:` type($buffer)
/// ")?;
/// let mut module = inreg::parse(&cx, "func.func @f() {
///   %slot = memref.alloca() : memref<i32>
///   note.touch %slot : memref<i32>
///   return
/// }")?;
/// "mem2reg".parse::<inreg::Pipeline>()?.run(&mut module.body)?;
/// assert!(!inreg::print(&module)?.contains("alloca"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// The first mistake, with its offset in `file`. The context must then not be used.
pub fn load_dialect(
    cx: &mut Context,
    file: impl Into<Cow<'static, str>>,
) -> Result<(), Diagnostic> {
    let loaded = cx.load_checked_dialect(file)?;
    if let Some(mistake) = inreg_mlir::format_mistakes(cx, &loaded).into_iter().next() {
        return Err(mistake);
    }
    Interfaces::add_roles(cx, &loaded.ops);
    Ok(())
}
