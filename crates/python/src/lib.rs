//! `inreg._native`, which converts between Python's values and those of the Rust API.
//!
//! The signatures, the documentation and the classes that users see are in `python/inreg`.
#![cfg(feature = "extension")]

mod arrays;
mod input;
mod interpret;
mod native;
mod optimize;
mod work;

use std::ffi::OsString;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command with these words, the first of which is its name, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| inreg_cli::main(words))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<native::Function>()?;
    #[cfg(debug_assertions)]
    module.add_function(wrap_pyfunction!(work::panic_for_test, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(input::read, module)?)?;
    module.add_function(wrap_pyfunction!(optimize::optimize, module)?)?;
    module.add_function(wrap_pyfunction!(optimize::explain, module)?)?;
    module.add_function(wrap_pyfunction!(interpret::check, module)?)?;
    module.add_function(wrap_pyfunction!(interpret::run, module)?)?;
    module.add_function(wrap_pyfunction!(native::load, module)?)
}
