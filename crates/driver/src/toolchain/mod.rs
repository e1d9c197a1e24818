//! Machine code, linking and emulation. This is the only part of inreg that starts other programs.
//!
//! [`build`] turns the result of [`compile`](crate::compile) into the bytes of a file, and a
//! [`Runner`] runs an executable.
//!
//! ```no_run
//! use inreg::toolchain::{Artifact, build};
//!
//! let text = "func.func @same(%x: i32) -> i32 { return %x : i32 }";
//! let compiled = inreg::compile(&inreg::context(), text.as_bytes(), &Default::default())?;
//! std::fs::write("same.so", build(&compiled, Artifact::SharedLibrary, &[])?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
mod built;
mod find;
mod link;
mod process;
mod run;
mod scratch;

use std::ffi::OsString;
use std::{fmt, io};

use self::backend::{Backend, Code};
pub use self::built::Built;
pub use self::find::find_llvm_tool;
use self::link::Linker;
pub use self::run::{Runner, VectorLengths};
use crate::{Compiled, Weights};

/// A kind of file that [`build`] makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Artifact {
    /// Assembly text.
    Assembly,
    /// An object file.
    Object,
    /// A program. The module must have been compiled with an entry.
    Executable,
    /// A library that `dlopen` loads. Every function that it calls must be in the C library or in
    /// the linker's arguments.
    SharedLibrary,
}

/// A program is missing or has failed. The first line says which, and the others what to do.
#[derive(Clone, Debug)]
pub struct ToolError(String);

impl ToolError {
    fn temporary_file(error: io::Error) -> Self {
        Self(format!("cannot use a temporary file: {error}"))
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ToolError {}

/// Makes a file of compiled code, and returns its bytes. `link_arguments`, such as object files and
/// `-lz`, go to the linker's driver if the artifact is linked.
pub fn build(
    compiled: &Compiled,
    artifact: Artifact,
    link_arguments: &[OsString],
) -> Result<Vec<u8>, ToolError> {
    build_with(compiled, &Weights::default(), artifact, link_arguments)?.into_bytes()
}

/// Like [`build`], for the result of [`compile_apart`](crate::compile_apart).
pub fn build_with(
    compiled: &Compiled,
    weights: &Weights<'_>,
    artifact: Artifact,
    link_arguments: &[OsString],
) -> Result<Built, ToolError> {
    let backend = Backend::find(compiled, weights)?;
    match artifact {
        Artifact::Assembly => backend.translate_module(&compiled.llvm_ir, Code::Assembly),
        Artifact::Object => backend.translate_module(&compiled.llvm_ir, Code::Object),
        Artifact::Executable | Artifact::SharedLibrary => {
            Linker::find(compiled, artifact, link_arguments)?.link(&backend)
        }
    }
}
