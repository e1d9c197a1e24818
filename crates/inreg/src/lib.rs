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
//! [`optimize`] does the same from text to text, on several threads and in a fraction of the
//! memory. To promote the ops of a dialect of your own, or to promote chosen slots from your own
//! pass, see [`slots`].
//!
//! | To | Use |
//! |---|---|
//! | Read | [`parse`], [`parse_attr`], [`load_dialect`] |
//! | Query and build | [`ir`], [`dialects`], [`llvm`], [`dependence`], [`verify`] |
//! | Run passes | [`Pipeline`], [`passes`](mod@passes), [`optimize`], [`slots`] |
//! | Write a pass | [`pass`] |
//! | Compile and call | [`compile`], [`toolchain`], [`native`] |
//! | Interpret | [`interp`] |
//! | Print | [`print()`], [`print_llvm_ir`], [`write_llvm_ir`], [`header`], [`Listing`] |
//!
//! A release that changes what these pages show gives the upgrade step in its changelog. The
//! `inreg-*` crates that this one depends on promise nothing.

#![forbid(unsafe_code)]

#[doc(inline)]
pub use inreg_api::*;
#[doc(inline)]
pub use inreg_driver::*;
