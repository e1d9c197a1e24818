//! From MLIR or LLVM IR to LLVM IR that `llc` compiles for a target, and that links with only the C
//! library.

mod entry;
mod header;
mod llvm_ir;
pub mod native;
mod runtime;
mod stages;
mod symbols;
mod target;
pub mod toolchain;
mod triple;

use inreg_dialects::llvm;
use inreg_ir::{Context, Module, Verifier};
#[doc(hidden)]
pub use inreg_kernels::{Choice, Path};
pub use inreg_rewrite::Target;
#[doc(hidden)]
pub use inreg_sme::{Chart, ChartLine, LiveRange};

use self::stages::{ALLOCATION, KERNELS, STAGES, Stage, Work};
pub use self::triple::Triple;
use inreg_api::{Diagnostic, Language, Options, Pipeline};

/// What [`compile`] makes, and of what.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CompileOptions {
    /// The machine to compile for.
    pub target: Target,
    /// The architecture and the operating system. By default they are what the module states, or
    /// else this machine's for the host, and Linux for the other targets.
    pub triple: Option<Triple>,
    /// Promises that the memref arguments of a public function never overlap each other.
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
    if options.language.unwrap_or_else(|| Language::detect(text)) == Language::LlvmIr {
        return finish(
            &mut llvm_ir::prepare(cx, text, options)?,
            options,
            Vec::new(),
        );
    }
    let mut module = inreg_api::parse_in_place(cx, text)?;
    let warnings = lower(&mut module, options, STAGES)?;
    finish(&mut module, options, warnings)
}

/// Writes a module that has been through all stages as LLVM IR, with the runtime that it needs.
fn finish(
    module: &mut Module<'_>,
    options: &CompileOptions,
    warnings: Vec<Diagnostic>,
) -> Result<Compiled, Diagnostic> {
    if !inreg_ll::is_llvm_ir(&module.body) {
        inreg_ll::add_line_tables(&mut module.body);
    }
    let environment = inreg_ll::finish(module)?;
    let body = &mut module.body;
    let cx = body.cx();
    let mut symbols = runtime::Symbols::default();
    for item in body.items() {
        let Some(name) = body
            .attr(item, "sym_name")
            .and_then(|name| cx.as_string(name))
        else {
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
    let mut text = Vec::new();
    inreg_ll::write(module, &environment, inreg_ll::Layout::Reprint, &mut text)
        .map_err(inreg_api::TransformError::into_diagnostic)?;
    let compiled = symbols.finish(text, options.target, triple);
    Ok(Compiled {
        warnings,
        ..compiled
    })
}

/// Takes a module of MLIR as far as [`compile`] does before it allocates SME's tiles, and charts
/// that allocation.
pub fn chart(
    module: &mut Module<'_>,
    options: &CompileOptions,
) -> Result<Vec<inreg_sme::Chart>, Diagnostic> {
    let end = STAGES
        .iter()
        .position(|stage| stage.name == ALLOCATION)
        .expect("a stage allocates tiles");
    lower(module, options, &STAGES[..end])?;
    if STAGES[end].targets.contains(&options.target) {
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
    lower(module, options, stages_before_kernels())?;
    let machine = inreg_kernels::Machine::of(options.target);
    inreg_kernels::generate(&mut module.body, machine, inreg_kernels::Fpcr::Extended)
}

/// A C header that declares the functions which [`compile`] makes of the same MLIR.
pub fn header(cx: &Context, text: &[u8], options: &CompileOptions) -> Result<String, Diagnostic> {
    if options.language.unwrap_or_else(|| Language::detect(text)) == Language::LlvmIr {
        return Err(Diagnostic::new(
            0,
            "a header is made from MLIR, and this is LLVM IR",
        ));
    }
    let mut module = inreg_api::parse_in_place(cx, text)?;
    lower(&mut module, options, stages_before_kernels())?;
    Ok(header::header(&module.body))
}

fn stages_before_kernels() -> &'static [Stage] {
    &STAGES[..STAGES
        .iter()
        .position(|stage| stage.name == KERNELS)
        .expect("a stage makes kernels")]
}

/// Runs those of the stages that are for the target, and returns their warnings.
fn lower(
    module: &mut Module<'_>,
    options: &CompileOptions,
    stages: &[Stage],
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let mut warnings = Vec::new();
    let mut settings = Options::default();
    settings.verify_each = options.verify_each;

    for stage in stages
        .iter()
        .filter(|stage| stage.targets.contains(&options.target))
    {
        let name = stage.name.replace("TARGET", options.target.name());
        match stage.work {
            Work::Passes => {
                let pipeline: Pipeline = name.parse().expect("the stages name passes of the table");
                warnings.extend(pipeline.run_on_valid(&mut module.body, &settings)?.warnings);
            }
            Work::Step(step) => {
                step(&mut module.body, options)?;
                if options.verify_each {
                    Verifier::default().verify(&module.body)?;
                }
            }
        }
        options.observer.inspect(|observe| observe(&name, module));
    }
    Ok(warnings)
}
