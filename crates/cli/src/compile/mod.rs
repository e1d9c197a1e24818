//! `inreg compile`.

mod linked;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use inreg_api::interp::VectorLength;
use inreg_api::ir::Module;
use inreg_driver::toolchain::{self, Artifact, Runner, ToolError, VectorLengths};
use inreg_driver::{CompileOptions, Compiled, Cpu, Target, Triple, Weights};

use crate::dialects::Dialects;
use crate::failure::{Failure, say};
use crate::input::Input;
use crate::output;
use crate::progress::Indicator;
use crate::source::From;

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Machine {
    /// This machine, with a vscale of 1
    Host,
    /// AArch64 with SVE
    Sve,
    /// AArch64 with SME, and no SVE outside streaming mode
    Sme,
    /// The same with SME2
    Sme2,
}

impl Machine {
    pub(crate) fn target(self) -> Target {
        [Target::Host, Target::Sve, Target::Sme, Target::Sme2][self as usize]
    }
}

#[derive(Args)]
pub(crate) struct Processor {
    /// The processor to compile for, such as x86-64-v3, znver4 or neoverse-n1; by default, native
    #[arg(long, value_name = "NAME", value_parser = processor_names(), hide_possible_values = true)]
    cpu: Option<String>,
}

fn processor_names() -> PossibleValuesParser {
    PossibleValuesParser::new(["native"].into_iter().chain(Cpu::all().map(Cpu::name)))
}

impl Processor {
    /// The processor, unless it is this machine's.
    pub(crate) fn cpu(&self) -> Option<Cpu> {
        self.cpu.as_deref().and_then(Cpu::from_name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// LLVM IR, which needs nothing installed
    LlvmIr,
    /// The prototypes of the public functions, for C and C++; it needs nothing installed
    Header,
    /// Assembly, from llc or clang
    Asm,
    /// An object file, from llc or clang
    Obj,
    /// An executable, which also needs a C compiler
    Exe,
    /// A shared library, which also needs a C compiler
    Shared,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub(crate) struct Compile {
    /// The input; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The machine to compile for
    #[arg(long, value_enum, default_value_t = Machine::Host)]
    target: Machine,
    /// The system to compile for, such as arm64-apple-macos or aarch64-linux-android35
    #[arg(long)]
    triple: Option<String>,
    #[command(flatten)]
    processor: Processor,
    /// Promise that the memref arguments of a public function never overlap
    #[arg(long)]
    assume_no_alias: bool,
    /// What to write; by default, what the output's extension suggests
    #[arg(long, value_enum)]
    emit: Option<Emit>,
    /// Where to write it, whole or not at all; by default, standard output
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The function that an executable starts in; by default, main
    #[arg(short, long, value_name = "NAME")]
    entry: Option<String>,
    /// Run the program, under QEMU if this machine cannot
    #[arg(long)]
    run: bool,
    /// The streaming vector length under QEMU, in bits
    #[arg(long, value_name = "BITS", requires = "run")]
    svl: Option<VectorLength>,
    /// The ordinary vector length under QEMU, in bits; by default, the streaming one
    #[arg(long, value_name = "BITS", requires = "run")]
    vl: Option<VectorLength>,
    /// An argument for the linker's driver, such as an object file or -lNAME
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    link: Vec<OsString>,
    #[command(flatten)]
    dialects: Dialects,
    /// The input's language, if its content misleads
    #[arg(long, value_name = "LANGUAGE")]
    from: Option<From>,
    /// Stop with a message at any access outside a memref
    #[arg(long)]
    check_bounds: bool,
    /// Verify after each pass, and not only the input
    #[arg(long)]
    verify_each: bool,
    /// Show the module after each stage, on standard error
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// The arguments of the program that is run
    #[arg(last = true, requires = "run")]
    arguments: Vec<OsString>,
}

fn show_stage(name: &str, module: &Module<'_>) {
    say(&format!(
        "// ----- after: {name}\n{}",
        inreg_api::print(module).unwrap_or_else(|error| format!("// invalid: {error}"))
    ));
}

impl Compile {
    fn emit(&self) -> Emit {
        let extension = self
            .output
            .as_ref()
            .filter(|path| path.as_os_str() != "-")
            .map(|path| path.extension().and_then(|word| word.to_str()));
        self.emit.unwrap_or(match extension {
            None if self.run => Emit::Exe,
            None | Some(Some("ll")) => Emit::LlvmIr,
            Some(Some("s" | "S")) => Emit::Asm,
            Some(Some("h")) => Emit::Header,
            Some(Some("o")) => Emit::Obj,
            Some(Some("so" | "dylib")) => Emit::Shared,
            Some(_) => Emit::Exe,
        })
    }

    fn options(&self) -> CompileOptions {
        let mut options = CompileOptions::default();
        options.target = self.target.target();
        options.triple = self.triple.as_ref().map(Triple::new);
        options.cpu = self.processor.cpu();
        options.assume_no_alias = self.assume_no_alias;
        let entry = self
            .entry
            .as_deref()
            .or((self.emit() == Emit::Exe || self.run).then_some("main"));
        options.entry = entry.map(|name| name.trim_start_matches('@').to_owned());
        options.language = self.from.map(From::language);
        options.check_bounds = self.check_bounds;
        options.verify_each = self.verify_each;
        options.observer = self.mlir_print_ir_after_all.then_some(show_stage);
        options
    }

    fn check_usage(&self) -> Result<(), Failure> {
        let has_length = self.svl.or(self.vl).is_some();
        let complaint = match self.emit() {
            Emit::Obj | Emit::Exe | Emit::Shared if self.output.is_none() && !self.run => {
                "an object file or an executable needs a name\n-o FILE gives it one."
            }
            Emit::Header if self.run => "a header cannot be run",
            _ if has_length && self.target.target() == Target::Host => {
                "the host's vectors have one length\n--svl and --vl go with the targets sve, sme and sme2."
            }
            _ => return Ok(()),
        };
        Err(Failure::Usage(complaint.to_owned()))
    }

    pub(crate) fn run(&self) -> Result<(), Failure> {
        self.check_usage()?;
        let emit = self.emit();
        let mut options = self.options();
        if let Some(output) = &self.output {
            let linked = linked::files(&self.link);
            let linked = linked.iter().map(PathBuf::as_path);
            output::Inputs::new(self.dialects.files().chain([&*self.file]).chain(linked))
                .spare(output)?;
        }
        let cx = self.dialects.context()?;
        let input = Input::read(&self.file)?;
        options.progress = input.progress(|_| ());
        if emit == Emit::Header {
            let header = inreg_driver::header(cx, input.text(), &options)
                .map_err(|error| input.report(&error, 0))?;
            return self.write(|out| out.write_all(header.as_bytes()));
        }
        if emit == Emit::LlvmIr && !self.run {
            return self.stream_llvm_ir(cx, &input, &options);
        }
        let compiled = match emit {
            Emit::LlvmIr | Emit::Asm => inreg_driver::compile(cx, input.text(), &options)
                .map(|whole| (whole, Weights::default())),
            _ => inreg_driver::compile_apart(cx, input.text(), &options),
        };
        let (compiled, weights) = compiled.map_err(|error| input.report(&error, 0))?;
        input.warn(&compiled.warnings, 0);
        // A model's text is twice as long as its weights.
        drop((input, options));
        self.build_and_run(&compiled, &weights)
    }

    /// Writes LLVM IR as it is made. That of a model is three times as long as its weights.
    fn stream_llvm_ir(
        &self,
        cx: &inreg_api::ir::Context,
        input: &Input,
        options: &inreg_driver::CompileOptions,
    ) -> Result<(), Failure> {
        let mut output = output::Output::open(self.output.as_deref().unwrap_or(Path::new("-")))?;
        match inreg_driver::compile_to(cx, input.text(), options, output.writer()) {
            Ok(warnings) => input.warn(&warnings, 0),
            Err(inreg_api::TransformError::Output(error)) => return Err(output.failure(&error)),
            Err(error) => return Err(input.report(&error.into_diagnostic(), 0)),
        }
        output.commit()
    }

    /// Nothing is written unless every tool is there and has succeeded.
    fn build_and_run(&self, compiled: &Compiled, weights: &Weights<'_>) -> Result<(), Failure> {
        let failure = |error: ToolError| Failure::Message(error.to_string());
        let build = |artifact| {
            let build = || toolchain::build_with(compiled, weights, artifact, &self.link);
            Indicator::during("making machine code", build).map_err(failure)
        };
        let lengths = VectorLengths {
            streaming: self.svl,
            ordinary: self.vl,
        };
        let runner = self.run.then(|| Runner::find(compiled, lengths));
        let runner = runner.transpose().map_err(failure)?;
        let program = (self.run || self.emit() == Emit::Exe).then(|| build(Artifact::Executable));
        let mut program = program.transpose()?;
        let build_and_write = |artifact| {
            let mut built = build(artifact)?;
            self.write(|out| built.write_to(out))
        };
        match (self.emit(), &mut program) {
            (Emit::LlvmIr, _) => self.write(|out| out.write_all(&compiled.llvm_ir))?,
            (Emit::Asm, _) => build_and_write(Artifact::Assembly)?,
            (Emit::Obj, _) => build_and_write(Artifact::Object)?,
            (Emit::Shared, _) => build_and_write(Artifact::SharedLibrary)?,
            (Emit::Exe, Some(program)) => self.write(|out| program.write_to(out))?,
            (Emit::Exe | Emit::Header, _) => unreachable!("a program is built, and a header not"),
        }
        let Some((runner, program)) = runner.zip(program) else {
            return Ok(());
        };
        let program = program.into_bytes().map_err(failure)?;
        pass_on(runner.run(&program, &self.arguments).map_err(failure)?)
    }

    fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        match (self.emit(), &self.output) {
            (Emit::Exe | Emit::Shared, Some(path)) => output::write_executable(path, write),
            (Emit::Obj | Emit::Exe | Emit::Shared, None) => Ok(()),
            (_, path) => output::write(path.as_deref().unwrap_or(Path::new("-")), write),
        }
    }
}

/// Ends the command as the program ended.
fn pass_on(status: ExitStatus) -> Result<(), Failure> {
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(Failure::Status(code as u8)),
        #[cfg(target_os = "linux")]
        None if std::os::unix::process::ExitStatusExt::signal(&status) == Some(libc::SIGPIPE) => {
            Err(Failure::ClosedPipe)
        }
        None => Err(Failure::Message(format!(
            "the program was stopped by {status}"
        ))),
    }
}
