//! inreg moves values out of memory and into registers, in MLIR and in LLVM IR.
//!
//! ```
//! let text = "func.func @f(%x: i32) -> i32 {
//!   %slot = memref.alloca() : memref<i32>
//!   memref.store %x, %slot[] : memref<i32>
//!   %y = memref.load %slot[] : memref<i32>
//!   return %y : i32
//! }";
//! let cx = inreg::context();
//! let mut module = inreg::parse(&cx, text)?;
//! "mem2reg".parse::<inreg::Pipeline>()?.run(&mut module.body)?;
//! assert!(inreg::print(&module)?.contains("return %arg0 : i32"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`optimize`] does the same from text to text, on several threads and in a fraction of the memory.
//! To promote the ops of a dialect of your own, or to promote chosen slots from your own pass, see [`slots`].

mod compile;
mod dialect;
mod language;
mod llvm_ir;
mod optimize;
mod passes;
mod pipeline;
mod remarks;
mod report;

/// The dependences between the accesses of a function, exact over the integers.
pub mod dependence {
    pub use inreg_affine::{Cause, Dependence, DependenceKind, Distance, Options, dependences};
}

/// Running a module, and checking that one version of it refines another.
///
/// ```
/// use inreg::interp::{CheckOptions, check};
///
/// let cx = inreg::context();
/// let before = inreg::parse(&cx, "func.func @f(%x: i32, %y: i32) -> i32 { return %x : i32 }")?;
/// let after = inreg::parse(&cx, "func.func @f(%x: i32, %y: i32) -> i32 { return %y : i32 }")?;
/// let report = check(&before, &after, &CheckOptions::default(), &|_done, _all| {})?;
/// assert_eq!(report.differences().next().unwrap().subject, "result 0");
/// # Ok::<(), inreg::Diagnostic>(())
/// ```
pub mod interp {
    pub use inreg_interp::{
        Cause, CheckOptions, Console, Difference, Ending, FunctionReport, Limits, Report, Run, RunOptions, Skip, Stats,
        Stop, VectorLength, check, run,
    };
}

/// What [`compile`] makes of linalg ops, and how C calls the result.
pub mod kernels {
    pub use inreg_kernels::{Choice, Path};

    pub use crate::compile::{choices, header};
}

/// Where a compiled function keeps its SME tiles.
pub mod tiles {
    pub use inreg_sme::{Chart, ChartLine, LiveRange};

    pub use crate::compile::chart;
}

pub use inreg_base::{Diagnostic, Note, Times};
pub use inreg_dialects::context;
#[doc(inline)]
pub use {inreg_dialects as dialects, inreg_ir as ir, inreg_slots as slots};

pub use self::compile::{CompileOptions, Compiled, Target, compile};
pub use self::dialect::load_dialect;
pub use self::language::Language;
pub use self::optimize::{Optimized, Options, optimize, parse, parse_as, print, print_llvm_ir};
pub use self::passes::{PassInfo, PassOption, passes};
pub use self::pipeline::{Pipeline, PipelineError};
pub use self::remarks::{Kept, Origin, Outcome, Reason, Remark, Site};
pub use self::report::{PassReport, Report};
