//! Typed views of the built-in ops and attributes, with their builders and enums.
//!
//! Each op has a constant such as `arith::ADDI`, and a view such as `arith::AddiOp`. A view's
//! methods are named after the op's operands, results and attributes in MLIR. Its `build` takes the
//! required operands and attributes, and has a setter for each of the others.
//!
//! ```
//! use inreg::dialects::{Build, arith, func};
//! use inreg::ir::{Builder, Type};
//!
//! let cx = inreg::context();
//! let mut module = inreg::parse(&cx, "func.func @f(%x: i32) -> i32 { return %x : i32 }")?;
//! let body = &mut module.body;
//! let exit = body.walk_all().find_map(|op| func::ReturnOp::of(body, op)).unwrap();
//! let x = exit.operands()[0];
//! let exit = exit.op;
//! let square = arith::MuliOp::build(&mut Builder::before(body, exit), x, x)
//!     .overflow_flags(arith::Overflow::NSW)
//!     .value(Type::I32);
//! body.operands_mut(exit)[0] = square;
//! assert!(inreg::print(&module)?.contains("arith.muli %arg0, %arg0 overflow<nsw>"));
//! # Ok::<(), inreg::Diagnostic>(())
//! ```

pub use inreg_dialects::{Build, Enum};

/// Re-exports what is generated for some dialects, and nothing that is written by hand.
macro_rules! dialects {
    ($($name:ident)*) => {$(
        #[doc = concat!("The dialect `", stringify!($name), "`.")]
        pub mod $name {
            pub use inreg_dialects::$name::generated::*;
        }
    )*};
}

dialects!(affine arith arm_sme arm_sve bufferization builtin cf complex fir func gpu hlfir index linalg llvm math memref ml_program omp scf tensor ub vector);
