//! Text in, text out.

use std::io::Write;
use std::num::NonZeroUsize;

use inreg_base::timed;
use inreg_ir::{Attr, Body, Context, Module, Verifier};
use inreg_mlir::{PrintOptions, Source};

use crate::{
    Diagnostic, Format, Language, Pipeline, Progress, Report, TransformError, bitcode, bytecode,
    llvm_ir,
};

/// How [`optimize`] reads, works and prints.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The language of the input; by default, what its content suggests.
    pub language: Option<Language>,
    /// The format of the output. By default, LLVM IR keeps the format of the input, and MLIR comes
    /// out as text.
    pub format: Option<Format>,
    /// The input's name, for the locations of ops that have no `loc(...)`.
    pub file_name: String,
    /// How many lines of that file come before the input.
    pub lines_before: u32,
    /// The most threads to use; by default, one for each processor. The output does not depend on
    /// it.
    pub threads: Option<NonZeroUsize>,
    /// Print every MLIR op in its generic form.
    pub generic: bool,
    /// Print MLIR's locations.
    pub locations: bool,
    /// Spell MLIR's attributes out where they are used, and define no aliases.
    pub without_aliases: bool,
    /// Print all LLVM IR from its parsed form, and not only what changed.
    pub reprint: bool,
    /// A data layout for LLVM IR, which takes the place of the input's own.
    pub data_layout: Option<String>,
    /// Run passes on functions of LLVM IR that are `optnone`, too.
    pub ignore_optnone: bool,
    /// Verify after each pass too. LLVM IR is verified once more, after the last.
    pub verify_each: bool,
    /// Fill [`Report::remarks`].
    pub remarks: bool,
    /// Time each pass.
    pub timing: bool,
    /// Who is told how far the work on a text has come.
    pub progress: Progress,
}

impl Options {
    pub(crate) fn printing(&self) -> PrintOptions {
        PrintOptions {
            generic: self.generic,
            locations: self.locations,
            without_aliases: self.without_aliases,
        }
    }

    pub(crate) fn threads_for(&self, text: &[u8]) -> usize {
        /// A shorter text is done before the processors have been counted.
        const SHORTEST_SHARED: usize = 16 << 10;
        let available = || {
            (text.len() >= SHORTEST_SHARED)
                .then(std::thread::available_parallelism)?
                .ok()
        };
        self.threads.or_else(available).map_or(1, NonZeroUsize::get)
    }
}

/// The result of [`optimize`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// The result, in the language of the input and in the format that the options ask for.
    pub text: Vec<u8>,
    /// What the passes did.
    pub report: Report,
}

/// Reads and verifies `text`, runs the pipeline, and prints the result, several functions at a
/// time.
///
/// ```
/// let text = b"define i32 @f(i32 %x) {
///   %slot = alloca i32
///   store i32 %x, ptr %slot
///   %y = load i32, ptr %slot
///   ret i32 %y
/// }";
/// let done = inreg::optimize(&inreg::context(), text, &"sroa".parse()?, &Default::default())?;
/// assert_eq!(done.text, b"define i32 @f(i32 %x) {\n  ret i32 %x\n}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn optimize(
    cx: &Context,
    text: &[u8],
    pipeline: &Pipeline,
    options: &Options,
) -> Result<Optimized, Diagnostic> {
    let mut out = Vec::new();
    let report = optimize_to(cx, text, pipeline, options, &mut out)
        .map_err(TransformError::into_diagnostic)?;
    Ok(Optimized { text: out, report })
}

/// Like [`optimize`], but writes the result in pieces, so that it is never in memory as a whole.
/// After an error, `out` may have the start of it.
pub fn optimize_to<'cx>(
    cx: &'cx Context,
    text: &[u8],
    pipeline: &Pipeline,
    options: &Options,
    out: &mut (dyn Write + Send),
) -> Result<Report, TransformError> {
    cx.start_input();
    let is_binary =
        Format::detect(text) == Format::Binary || options.format == Some(Format::Binary);
    if options.language.unwrap_or_else(|| Language::detect(text)) == Language::LlvmIr {
        if is_binary {
            return bitcode::optimize_to(cx, text, pipeline, options, out);
        }
        return llvm_ir::optimize_to(cx, text, pipeline, options, out);
    }
    if is_binary {
        return bytecode::optimize_to(cx, text, pipeline, options, out);
    }
    let mut source = Source::new(&options.file_name, text, options.lines_before);
    source.progress = options.progress.clone();
    let threads = options.threads_for(text);
    let printing = options.printing();
    let worker = || {
        let mut runner = pipeline.runner(options);
        move |body: &mut Body<'cx>| runner.run(body)
    };
    let mut done = if pipeline.is_local() {
        inreg_mlir::transform(cx, &source, printing, threads, worker)?
    } else {
        inreg_mlir::transform_whole(cx, &source, printing, threads, worker())?
    };
    let kept_as_text = done.text.kept_as_text().to_vec();
    timed(&mut done.times.print, || done.text.write_to(out))?;
    Ok(Report {
        times: done.times,
        kept_as_text,
        ..pipeline.join(done.reports)
    })
}

/// Reads and verifies a whole file of either language.
///
/// ```
/// let cx = inreg::context();
/// let module = inreg::parse(&cx, "func.func @f(%x: i8) -> i8 { %y = arith.addi %x, %x : i8  return %y : i8 }")?;
/// let body = &module.body;
/// let sum = body.walk_all().find(|&op| body.op_name(op) == "arith.addi").unwrap();
/// assert_eq!(cx.int_width(body.ty(body.operand(sum, "lhs"))), Some(8));
///
/// let error = inreg::parse(&cx, "func.func @f() { return %z : i8 }").err().unwrap();
/// assert_eq!((error.message(), error.offset()), ("%z is not defined", 24));
/// # Ok::<(), inreg::Diagnostic>(())
/// ```
pub fn parse<'cx>(cx: &'cx Context, text: impl AsRef<[u8]>) -> Result<Module<'cx>, Diagnostic> {
    parse_as(cx, text.as_ref(), Language::detect(text.as_ref()))
}

/// Reads and verifies a whole file of a given language.
pub fn parse_as<'cx>(
    cx: &'cx Context,
    text: &[u8],
    language: Language,
) -> Result<Module<'cx>, Diagnostic> {
    cx.start_input();
    if language == Language::LlvmIr {
        return bitcode::parse(cx, text, Default::default());
    }
    let module = bytecode::read_owned(cx, text)?;
    Verifier::default().verify(&module.body).map(|()| module)
}

/// Reads and verifies MLIR, as text or bytecode. The module borrows the blobs of bytecode, which
/// [`parse`] must copy. `progress` is told of the large constants of text as they are decoded.
pub fn parse_in_place<'a>(
    cx: &'a Context,
    input: &'a [u8],
    progress: &Progress,
) -> Result<Module<'a>, Diagnostic> {
    cx.start_input();
    let module = bytecode::read(cx, input, progress)?;
    Verifier::default().verify(&module.body).map(|()| module)
}

/// Reads one attribute in MLIR's syntax. A type is an attribute too. This is how to make those of a
/// dialect.
///
/// ```
/// use inreg::ir::TypeKind;
///
/// let cx = inreg::context();
/// let ty = cx.as_type(inreg::parse_attr(&cx, "!llvm.array<4 x i8>")?).unwrap();
/// assert!(matches!(cx.ty(ty), TypeKind::Dialect { schema, .. } if cx.schema_name(schema) == "llvm.array"));
/// assert!(inreg::parse_attr(&cx, "1 : i8 and more").is_err());
/// # Ok::<(), inreg::Diagnostic>(())
/// ```
pub fn parse_attr(cx: &Context, text: &str) -> Result<Attr, Diagnostic> {
    inreg_mlir::parse_attr(cx, text)
}

/// Finds the first thing that is wrong with a module that was built or changed.
pub fn verify(module: &Module<'_>) -> Result<(), Diagnostic> {
    if inreg_ll::is_llvm_ir(&module.body) {
        inreg_ll::verify(module)
    } else {
        Verifier::default().verify(&module.body)
    }
}

/// Verifies a module and prints it in its own language. MLIR is printed without locations. Of LLVM
/// IR that was read as text, whatever has not changed comes back as it was written.
///
/// ```
/// let cx = inreg::context();
/// let mut module = inreg::parse(&cx, "define i8 @f(i8 %x, i8 %y) {\n  ret i8 %x ; first\n}\n")?;
/// let body = &mut module.body;
/// let exit = body.walk_all().find(|&op| body.op_name(op) == "llvm.return").unwrap();
/// body.operands_mut(exit)[0] = body.args(body.block_of(exit).unwrap())[1];
/// assert_eq!(inreg::print(&module)?, "define i8 @f(i8 %x, i8 %y) {\n  ret i8 %y ; first\n}\n");
/// # Ok::<(), inreg::Diagnostic>(())
/// ```
pub fn print(module: &Module<'_>) -> Result<String, Diagnostic> {
    if inreg_ll::is_llvm_ir(&module.body) {
        return print_llvm_ir(module);
    }
    verify(module)?;
    let text = inreg_mlir::print(module, &Source::new("", b"", 0), PrintOptions::default())?
        .into_text()?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Verifies a module of the llvm dialect or of LLVM IR, and prints it as LLVM IR, with its debug
/// information and other metadata.
pub fn print_llvm_ir(module: &Module<'_>) -> Result<String, Diagnostic> {
    let mut text = Vec::new();
    write_llvm_ir(module.clone(), &mut text).map_err(TransformError::into_diagnostic)?;
    Ok(String::from_utf8(text)
        .unwrap_or_else(|text| String::from_utf8_lossy(text.as_bytes()).into_owned()))
}

/// Like [`print_llvm_ir`], but copies no module, and writes the text in pieces. After an error,
/// `out` may have the start of it.
pub fn write_llvm_ir(mut module: Module<'_>, out: &mut dyn Write) -> Result<(), TransformError> {
    if !inreg_ll::is_llvm_ir(&module.body) {
        verify(&module)?;
    }
    let environment = inreg_ll::finish(&mut module)?;
    inreg_ll::write(&module, &environment, inreg_ll::Layout::AsRead, out)
}
