//! The omp dialect: OpenMP's constructs.

mod clauses;
mod loop_nest;
mod regions;

use inreg_ir::Context;
use inreg_mlir::Syntax;

declarations!("omp");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(
        cx,
        &[
            ("omp.clauses", clauses::verify),
            ("omp.region", regions::verify),
            ("omp.loop_nest", loop_nest::verify),
        ],
    );
    let syntax = Syntax::of(cx);
    clauses::register(syntax);
    loop_nest::register(syntax);
    regions::register(syntax);
}
