//! The dialects that inreg knows.
//!
//! Each is a file in `ops/`, which says all that data can say, and a module here with a constant
//! for each of its declarations and the Rust that the file names: irregular syntax and rules.

#![forbid(unsafe_code)]

use inreg_ir::Context;
use inreg_ir::decl::{Heading, IndexedFile, IndexedItem};

/// Includes the constants and [`views`] that `build/` generates for a dialect.
macro_rules! declarations {
    ($dialect:literal) => {
        #[allow(missing_docs, unused, unreachable_pub, clippy::all)]
        #[doc(hidden)]
        pub mod generated {
            use crate::views::support::*;
            include!(concat!(env!("OUT_DIR"), "/", $dialect, ".rs"));
        }
        pub use self::generated::*;
    };
}

pub mod affine;
pub mod arith;
pub mod arm_sme;
pub mod arm_sve;
pub mod bufferization;
pub mod builtin;
pub mod cf;
pub mod complex;
pub mod fir;
pub mod func;
pub mod gpu;
pub mod hlfir;
pub mod index;
pub mod linalg;
pub mod ll;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod mixed;
pub mod ml_program;
pub mod omp;
mod rules;
pub mod scf;
mod signature;
mod syntax;
pub mod tensor;
pub mod transform;
pub mod ub;
pub mod vector;
pub mod views;

pub use self::views::{Build, Enum};

include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// A context with every built-in dialect.
pub fn context() -> Context {
    let mut cx = Context::empty();
    cx.load_built_in_dialects(NAMES, KEYS, FILES);
    llvm::intern_pointer(&cx);
    rules::register(&mut cx);
    syntax::register(&mut cx);
    index::register(&mut cx);
    builtin::register(&mut cx);
    func::register(&mut cx);
    arith::register(&mut cx);
    math::register(&mut cx);
    cf::register(&mut cx);
    scf::register(&mut cx);
    memref::register(&mut cx);
    affine::register(&mut cx);
    vector::register(&mut cx);
    arm_sme::register(&mut cx);
    arm_sve::register(&mut cx);
    linalg::register(&mut cx);
    tensor::register(&mut cx);
    transform::register(&mut cx);
    bufferization::register(&mut cx);
    llvm::register(&mut cx);
    complex::register(&mut cx);
    ml_program::register(&mut cx);
    gpu::register(&mut cx);
    omp::register(&mut cx);
    fir::register(&mut cx);
    hlfir::register(&mut cx);

    cx
}
