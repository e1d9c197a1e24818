//! From MLIR or LLVM IR to LLVM IR that `llc` compiles for a target, and that links with only the C
//! library.

mod abi;
mod cpu;
mod entry;
mod header;
mod legality;
mod llvm_ir;
pub mod native;
mod runtime;
mod stages;
mod symbols;
mod target;
pub mod toolchain;
mod triple;
mod weights;

use std::io::Write;

use inreg_dialects::llvm;
use inreg_ir::{Context, Module};
#[doc(hidden)]
pub use inreg_kernels::{Choice, Path};
pub use inreg_rewrite::Target;
#[doc(hidden)]
pub use inreg_sme::{Chart, ChartLine, LiveRange};

pub use self::cpu::Cpu;
use self::stages::Phase;
pub use self::triple::Triple;
pub use self::weights::Weights;
use inreg_api::{Diagnostic, Language, Progress, TransformError};

/// What [`compile`] makes, and of what.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CompileOptions {
    /// The machine to compile for.
    pub target: Target,
    /// The architecture and the operating system. By default they are what the module states, or
    /// else this machine's for the host, and Linux for the other targets.
    pub triple: Option<Triple>,
    /// The processor. By default it is this machine's for the host, or the least that another
    /// triple or target allows.
    pub cpu: Option<Cpu>,
    /// Promises that the memref arguments of a public function never overlap each other or a
    /// global, unless they are only read.
    pub assume_no_alias: bool,
    /// Check at run time that each access stays inside its memref, and stop with a message if not.
    pub check_bounds: bool,
    /// The function that a program starts in. With one, the result has C's `main`; without, it is a
    /// library.
    pub entry: Option<String>,
    /// The language of the input; by default, what its content suggests.
    pub language: Option<Language>,
    /// Verify the module after each stage.
    pub verify_each: bool,
    /// Is told of the input's large constants as they are decoded, so that their text can go.
    pub progress: Progress,
    /// Is given the name of each stage of lowering MLIR, and the module after it.
    #[doc(hidden)]
    pub observer: Option<fn(&str, &Module<'_>)>,
}

/// The result of [`compile`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The text of the module, with the parts of the runtime that it uses.
    pub llvm_ir: Vec<u8>,
    /// What is legal but may be slow, such as a tile that is spilled.
    pub warnings: Vec<Diagnostic>,
    /// The instruction set that the code uses.
    pub target: Target,
    /// The architecture and the operating system that it is for.
    pub triple: Triple,
    /// The processor that it is for, if the options named one.
    pub cpu: Option<Cpu>,
    runtime: runtime::Appendix,
}

impl Compiled {
    fn mentions(&self, text: &str) -> bool {
        memchr::memmem::find(&self.llvm_ir, text.as_bytes()).is_some()
    }
}

/// Reads and verifies `text`, optimizes it, and lowers it to LLVM IR.
///
/// ```
/// let text = "func.func @twice(%x: index) -> index { %y = index.add %x, %x  return %y : index }";
/// let compiled = inreg::compile(&inreg::context(), text.as_bytes(), &Default::default())?;
/// assert!(String::from_utf8_lossy(&compiled.llvm_ir).contains("add i64 %0, %0"));
/// # Ok::<(), inreg::Diagnostic>(())
/// ```
pub fn compile(
    cx: &Context,
    text: &[u8],
    options: &CompileOptions,
) -> Result<Compiled, Diagnostic> {
    let options = &mut options.clone();
    let (mut module, warnings) = prepare(cx, text, options)?;
    finish(&mut module, options, warnings)
}

/// Like [`compile`], but the LLVM IR only declares the large constants. [`toolchain::build_with`]
/// puts them in the object file, which for a model takes a fraction of the time and the memory.
pub fn compile_apart<'cx>(
    cx: &'cx Context,
    text: &[u8],
    options: &CompileOptions,
) -> Result<(Compiled, Weights<'cx>), Diagnostic> {
    let options = &mut options.clone();
    let (mut module, warnings) = prepare(cx, text, options)?;
    let mut weights = Weights::default();
    if !inreg_ll::is_llvm_ir(&module.body) {
        let triple = target::triple_of(&module.body, options)?;
        weights = Weights::take(cx, &mut module.body, &triple);
    }
    Ok((finish(&mut module, options, warnings)?, weights))
}

/// Like [`compile`], but writes the LLVM IR in pieces, so that the text of large constants is never
/// in memory as a whole. Returns the warnings.
pub fn compile_to(
    cx: &Context,
    text: &[u8],
    options: &CompileOptions,
    out: &mut dyn Write,
) -> Result<Vec<Diagnostic>, TransformError> {
    let options = &mut options.clone();
    let (mut module, warnings) = prepare(cx, text, options)?;
    write(&mut module, options, out).map(|_| warnings)
}

/// Reads `text` and takes it through all stages, for the target that it leaves in `options`.
/// Returns the warnings too.
fn prepare<'a>(
    cx: &'a Context,
    text: &'a [u8],
    options: &mut CompileOptions,
) -> Result<(Module<'a>, Vec<Diagnostic>), Diagnostic> {
    if options.language.unwrap_or_else(|| Language::detect(text)) == Language::LlvmIr {
        return Ok((llvm_ir::prepare(cx, text, options)?, Vec::new()));
    }
    let mut module = inreg_api::parse_in_place(cx, text, &options.progress)?;
    *options = target::with_best_target(&module.body, options)?;
    let warnings = stages::run(&mut module, options, ..)?;
    Ok((module, warnings))
}

/// The result for a module that has been through all stages.
fn finish(
    module: &mut Module<'_>,
    options: &CompileOptions,
    warnings: Vec<Diagnostic>,
) -> Result<Compiled, Diagnostic> {
    let mut llvm_ir = Vec::new();
    let (triple, runtime) =
        write(module, options, &mut llvm_ir).map_err(TransformError::into_diagnostic)?;
    Ok(Compiled {
        llvm_ir,
        warnings,
        target: options.target,
        triple,
        cpu: options.cpu,
        runtime,
    })
}

/// Writes a module that has been through all stages as LLVM IR, with the runtime that it needs.
fn write(
    module: &mut Module<'_>,
    options: &CompileOptions,
    out: &mut dyn Write,
) -> Result<(Triple, runtime::Appendix), TransformError> {
    if !inreg_ll::is_llvm_ir(&module.body) {
        inreg_ll::add_line_tables(&mut module.body);
    }
    let environment = inreg_ll::finish(module)?;
    let body = &mut module.body;
    let cx = body.cx();
    let mut symbols = runtime::Symbols::default();
    for item in body.items() {
        let Some(name) = inreg_rewrite::symbol_name(body, item).map(|name| cx.bytes(name)) else {
            continue;
        };
        if symbols.meet(
            name,
            body.kind(item) == llvm::FUNC && body.entry_of(item, 0).is_none(),
        ) {
            body.remove(item);
        }
    }
    let triple = target::triple_of(body, options)?;
    // The input's own text may be of a later release than the llc that will read this.
    let layout = inreg_ll::Layout::Reprint;
    let appendix = symbols.append_to((options.target, &triple), out, |out| {
        inreg_ll::write(module, &environment, layout, out)
    })?;
    Ok((triple, appendix))
}

/// Takes a module of MLIR as far as [`compile`] does before it allocates SME's tiles, and charts
/// that allocation.
pub fn chart(
    module: &mut Module<'_>,
    options: &CompileOptions,
) -> Result<Vec<inreg_sme::Chart>, Diagnostic> {
    let options = &target::with_best_target(&module.body, options)?;
    stages::run(module, options, ..Phase::Convert)?;
    if options.target.has_sme() {
        inreg_sme::chart_tiles(&mut module.body)
    } else {
        Ok(Vec::new())
    }
}

/// Takes a module of MLIR as far as [`compile`] does to choose a path for each linalg op, and
/// returns those choices.
pub fn choices(
    module: &mut Module<'_>,
    options: &CompileOptions,
) -> Result<Vec<inreg_kernels::Choice>, Diagnostic> {
    let options = &target::with_best_target(&module.body, options)?;
    stages::run(module, options, ..Phase::Kernels)?;
    let kernels = stages::kernel_options(&module.body, options)?;
    inreg_kernels::generate(&mut module.body, kernels.machine, kernels.intrinsics)
}

/// A C header that declares the functions which [`compile`] makes of the same MLIR.
pub fn header(cx: &Context, text: &[u8], options: &CompileOptions) -> Result<String, Diagnostic> {
    if options.language.unwrap_or_else(|| Language::detect(text)) == Language::LlvmIr {
        return Err(Diagnostic::unlocated(
            "a header is made from MLIR, and this is LLVM IR",
        ));
    }
    let mut module = inreg_api::parse_in_place(cx, text, &options.progress)?;
    let options = &target::with_best_target(&module.body, options)?;
    stages::run(&mut module, options, ..Phase::Kernels)?;
    let needs = target::needs(&module.body, options)?;
    Ok(header::header(&module.body, options.target, needs))
}
