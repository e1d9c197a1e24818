//! The LLVM IR side of [`optimize`](crate::optimize) and [`parse`](crate::parse).

use inreg_ir::{Context, Module};

use crate::{Diagnostic, Optimized, Options, Pipeline};

pub(crate) fn parse<'cx>(_cx: &'cx Context, _text: &[u8]) -> Result<Module<'cx>, Diagnostic> {
    Err(Diagnostic::new(0, "this build does not read LLVM IR"))
}

pub(crate) fn optimize<'a>(
    _cx: &'a Context,
    _text: &'a [u8],
    _pipeline: &Pipeline,
    _options: &Options,
) -> Result<Optimized<'a>, Diagnostic> {
    Err(Diagnostic::new(0, "this build does not read LLVM IR"))
}
