//! The format `function`, and the type of an indirect call.

use inreg_mlir::{Draft, FUNCTION_SYNTAX, Parsed, Parser, Printer, Subject, Syntax};

use super::CallIndirectOp;
use crate::signature::{parse_function, print_function};
use crate::syntax::directive;

pub(super) fn register(syntax: &mut Syntax) {
    syntax.directives.extend([
        (FUNCTION_SYNTAX, directive!(parse_function, print_function)),
        (
            "func.callee_type",
            directive!(parse_callee_type, print_callee_type),
        ),
    ]);
}

/// The callee's type, which gives those of the arguments and results.
fn parse_callee_type(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let ty = p.function_type()?;
    let (inputs, results) = p.cx.signature(ty).expect("it is a function type");
    draft.operands("callee").types.push(ty);
    draft.operands("callee_operands").types.extend(inputs);
    draft.results("results").extend(results);
    Ok(())
}

fn print_callee_type(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.ty(p
        .body
        .ty(CallIndirectOp::new(p.body, subject.op()).callee()));
}
