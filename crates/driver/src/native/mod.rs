//! Compiling a module for this machine, loading it into this process, and calling its functions.
//!
//! Every argument is checked against the function's type, and the code [checks its own
//! bounds](crate::CompileOptions::check_bounds) if the options say so. A failed check is a
//! [`CallError`], after which all that the call allocated is freed.
//!
//! ```no_run
//! use inreg::native::{Argument, Library, Output, Scalar};
//!
//! let text = "func.func @twice(%x: i32) -> i32 { %y = arith.addi %x, %x : i32  return %y : i32 }";
//! // SAFETY: the module does only arithmetic.
//! let results = unsafe {
//!     let library = Library::load(&inreg::context(), text.as_bytes(), &Default::default(), &[])?;
//!     library.function("twice").unwrap().call(&[Argument::Scalar(Scalar::Int(21))])?
//! };
//! assert!(matches!(results[..], [Output::Scalar(Scalar::Int(42))]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![allow(unsafe_code)]

mod arguments;
mod call;
mod glue;
mod signature;
mod values;

use std::ffi::OsString;
use std::sync::Arc;
use std::{fmt, fs};

use inreg_api::{Diagnostic, Language};
use inreg_ir::{Context, Module};

pub use self::call::Function;
pub use self::signature::{ArrayType, Element, Parameter, ValueType};
use self::signature::{ConstantTensors, Exports};
pub use self::values::{Argument, Array, Output, OwnedArray, Scalar};
use crate::stages::{self, Phase};
use crate::toolchain::{Artifact, ToolError, build};
use crate::{CompileOptions, Compiled};

/// A compiled module. Its code stays loaded while any of its functions is alive.
pub struct Library {
    /// The public functions that can be called, in the order of the text.
    pub functions: Vec<Function>,
    /// The name of each other public function, and why it cannot be called.
    pub uncallable: Vec<(String, String)>,
    /// What is legal but may be slow.
    pub warnings: Vec<Diagnostic>,
}

/// Why a module was not loaded.
#[derive(Debug)]
#[non_exhaustive]
pub enum LoadError {
    /// The module is wrong, or cannot be lowered.
    Input(Diagnostic),
    /// The code generator or the linker is missing or has failed.
    Tool(ToolError),
    /// The system could not load the library.
    System(String),
}

/// Why a call gave no results.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallError {
    /// The number of arguments, or the type of one, is wrong. Nothing has run.
    Type(String),
    /// An argument has the right type, but not a shape or a value that the function can take.
    /// Nothing has run.
    Value(String),
    /// The code failed an assertion or a check. It may have written to its arguments before that.
    Failed(String),
    /// There was no memory for an allocation.
    OutOfMemory,
}

impl Library {
    /// Compiles MLIR for this machine and loads it. `link_arguments` go to the linker's driver.
    ///
    /// # Safety
    /// Loading runs the initializers of the module and of all that it is linked with.
    pub unsafe fn load(
        cx: &Context,
        text: &[u8],
        options: &CompileOptions,
        link_arguments: &[OsString],
    ) -> Result<Self, LoadError> {
        if options.language.unwrap_or_else(|| Language::detect(text)) == Language::LlvmIr {
            let message = "only MLIR can be loaded: LLVM IR does not state the sizes of its arrays";
            return Err(LoadError::Input(Diagnostic::unlocated(message)));
        }
        let mut module = inreg_api::parse_as(cx, text, Language::Mlir)?;
        let (compiled, exports) = compile(&mut module, options)?;

        let system = |error: &dyn fmt::Display| LoadError::System(error.to_string());
        let folder = tempfile::tempdir().map_err(|error| system(&error))?;
        let source = folder.path().join("glue.c");
        fs::write(&source, glue::source(&exports.signatures)).map_err(|error| system(&error))?;
        let own = ["-O1".into(), "-fPIC".into(), source.into_os_string()];
        let bytes = build(
            &compiled,
            Artifact::SharedLibrary,
            &[&own, link_arguments].concat(),
        )
        .map_err(LoadError::Tool)?;
        let path = folder.path().join(libloading::library_filename("module"));
        fs::write(&path, bytes).map_err(|error| system(&error))?;

        // SAFETY: the caller accepts that initializers run.
        let code =
            Arc::new(unsafe { libloading::Library::new(&path) }.map_err(|error| system(&error))?);
        let functions = exports
            .signatures
            .into_iter()
            .enumerate()
            .map(|(index, signature)| Function::find(&code, index, signature));
        Ok(Self {
            functions: functions
                .collect::<Result<_, _>>()
                .map_err(|error| system(&error))?,
            uncallable: exports.uncallable,
            warnings: compiled.warnings,
        })
    }

    /// The function with this name, which has no `@`.
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions
            .iter()
            .find(|function| function.name() == name)
    }
}

/// Compiles a module so that each public function can be called through the glue.
fn compile(
    module: &mut Module<'_>,
    options: &CompileOptions,
) -> Result<(Compiled, Exports), Diagnostic> {
    let constants = ConstantTensors::of(&module.body);
    let mut warnings = stages::run(module, options, ..=Phase::Bufferize)?;
    let exports = Exports::collect(&mut module.body, &constants)?;
    warnings.extend(stages::run(module, options, Phase::Optimize..)?);
    glue::redirect_allocations(&mut module.body);
    Ok((crate::finish(module, options, warnings)?, exports))
}

impl From<Diagnostic> for LoadError {
    fn from(error: Diagnostic) -> Self {
        Self::Input(error)
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(error) => error.fmt(f),
            Self::Tool(error) => error.fmt(f),
            Self::System(error) => write!(f, "cannot load the compiled module: {error}"),
        }
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(message) | Self::Value(message) | Self::Failed(message) => {
                f.write_str(message)
            }
            Self::OutOfMemory => f.write_str("out of memory"),
        }
    }
}

impl std::error::Error for LoadError {}
impl std::error::Error for CallError {}
