//! Text in, text out.

use std::io::{self, Write};
use std::num::NonZeroUsize;

use inreg_ir::{Body, Context, Module, Verifier};
use inreg_mlir::{PrintOptions, Source};

use crate::{Diagnostic, Language, Pipeline, Report, llvm_ir};

/// How [`optimize`] reads, works and prints.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The language of the input; by default, what its content suggests.
    pub language: Option<Language>,
    /// The input's name, for the locations of ops that have no `loc(...)`.
    pub file_name: String,
    /// How many lines of that file come before the input.
    pub lines_before: u32,
    /// The most threads to use; by default, one for each processor. The output does not depend on it.
    pub threads: Option<NonZeroUsize>,
    /// Print every MLIR op in its generic form.
    pub generic: bool,
    /// Print MLIR's locations.
    pub locations: bool,
    /// Print all LLVM IR from its parsed form, and not only what changed.
    pub reprint: bool,
    /// Run passes on functions of LLVM IR that are `optnone`, too.
    pub ignore_optnone: bool,
    /// Verify after each pass too. LLVM IR is verified once more, after the last.
    pub verify_each: bool,
    /// Fill [`Report::remarks`].
    pub remarks: bool,
    /// Time each pass.
    pub timing: bool,
}

impl Options {
    pub(crate) fn thread_count(&self) -> usize {
        self.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }
}

/// Writes a text that is complete but not yet in one piece.
pub(crate) type Writer<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

/// The result of [`optimize`].
pub struct Optimized<'a> {
    pub(crate) writer: Writer<'a>,
    /// What the passes did.
    pub report: Report,
}

impl Optimized<'_> {
    /// Writes the new text, in the language of the input. If aliases make it unreasonably long, the error holds a
    /// [`Diagnostic`].
    pub fn write_to(self, out: &mut dyn Write) -> io::Result<()> {
        (self.writer)(out)
    }

    /// The new text.
    pub fn into_text(self) -> Result<Vec<u8>, Diagnostic> {
        let mut text = Vec::new();
        self.write_to(&mut text).map(|()| text).map_err(|error| error.downcast().expect("a vector takes every write"))
    }
}

/// Reads and verifies `text`, runs the pipeline, and prints the result, several functions at a time.
pub fn optimize<'a>(
    cx: &'a Context,
    text: &'a [u8],
    pipeline: &Pipeline,
    options: &Options,
) -> Result<Optimized<'a>, Diagnostic> {
    if options.language.unwrap_or_else(|| Language::detect(text)) == Language::LlvmIr {
        return llvm_ir::optimize(cx, text, pipeline, options);
    }
    let source = Source::new(&options.file_name, text, options.lines_before);
    let printing = PrintOptions { generic: options.generic, locations: options.locations };
    let worker = || {
        let mut runner = pipeline.runner(options);
        move |body: &mut Body<'a>| runner.run(body)
    };
    let done = match pipeline.module_pass() {
        Some(_) => inreg_mlir::transform_whole(cx, &source, printing, worker())?,
        None => inreg_mlir::transform(cx, &source, printing, options.thread_count(), worker)?,
    };
    let report = Report { times: done.times, ..pipeline.join(done.reports) };
    Ok(Optimized { writer: Box::new(move |out| done.text.write_to(out)), report })
}

/// Reads and verifies a whole file of either language.
pub fn parse<'cx>(cx: &'cx Context, text: impl AsRef<[u8]>) -> Result<Module<'cx>, Diagnostic> {
    parse_as(cx, text.as_ref(), Language::detect(text.as_ref()))
}

/// Reads and verifies a whole file of a given language.
pub fn parse_as<'cx>(cx: &'cx Context, text: &[u8], language: Language) -> Result<Module<'cx>, Diagnostic> {
    if language == Language::LlvmIr {
        return llvm_ir::parse(cx, text);
    }
    let module = inreg_mlir::parse(cx, text)?;
    Verifier::default().verify(&module.body).map(|()| module)
}

/// Verifies a module and prints it as MLIR, without locations.
pub fn print(module: &Module<'_>) -> Result<String, Diagnostic> {
    Verifier::default().verify(&module.body)?;
    let text = inreg_mlir::print(module, &Source::new("", b"", 0), PrintOptions::default())?.into_text()?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Verifies a module that was built in the llvm dialect, and prints it as LLVM IR.
///
/// Metadata, such as debug information, is left out. To change LLVM IR that was read as text, use [`optimize`], which
/// loses nothing.
pub fn print_llvm_ir(module: &Module<'_>) -> Result<String, Diagnostic> {
    Verifier::default().verify(&module.body)?;
    Ok(String::from_utf8_lossy(&inreg_ll::export(&mut module.body.clone())?).into_owned())
}
