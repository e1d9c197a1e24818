//! `inreg compile`.

mod emulator;
mod toolchain;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use inreg_api::interp::VectorLength;
use inreg_api::ir::Module;
use inreg_driver::{CompileOptions, Target};

use self::toolchain::Toolchain;
use crate::dialects::Dialects;
use crate::failure::{Failure, say};
use crate::input::Input;
use crate::source::From;
use crate::{output, run};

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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// LLVM IR, which needs nothing installed
    LlvmIr,
    /// The prototypes of the public functions, for C and C++; it needs nothing installed
    Header,
    /// Assembly, from llc
    Asm,
    /// An object file, from llc
    Obj,
    /// An executable, from llc and a C compiler
    Exe,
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
            Some(_) => Emit::Exe,
        })
    }

    fn options(&self) -> CompileOptions {
        let mut options = CompileOptions::default();
        options.target = self.target.target();
        let entry = self
            .entry
            .as_deref()
            .or((self.emit() == Emit::Exe || self.run).then_some("main"));
        options.entry = entry.map(|name| name.trim_start_matches('@').to_owned());
        options.language = self.from.map(From::language);
        options.verify_each = self.verify_each;
        options.observer = self.mlir_print_ir_after_all.then_some(show_stage);
        options
    }

    pub(crate) fn run(&self) -> Result<(), Failure> {
        let emit = self.emit();
        let options = self.options();
        let is_binary = matches!(emit, Emit::Obj | Emit::Exe);
        if is_binary && self.output.is_none() && !self.run {
            return Err(Failure::Usage(
                "an object file or an executable needs a name\n-o FILE gives it one.".to_owned(),
            ));
        }
        if emit == Emit::Header && self.run {
            return Err(Failure::Usage("a header cannot be run".to_owned()));
        }
        if let Some(output) = &self.output {
            let linked = self.link.iter().map(Path::new);
            output::Inputs::new(self.dialects.files().chain([&*self.file]).chain(linked))
                .spare(output)?;
        }
        let cx = self.dialects.context()?;
        let input = Input::read(&self.file)?;
        if emit == Emit::Header {
            let header = inreg_driver::header(cx, input.text(), &options)
                .map_err(|error| input.report(&error, 0))?;
            return output::write(self.output.as_deref().unwrap_or(Path::new("-")), |out| {
                out.write_all(header.as_bytes())
            });
        }
        let compiled = inreg_driver::compile(cx, input.text(), &options)
            .map_err(|error| run::report(&input, &error))?;
        input.warn(&compiled.warnings, 0);
        let llvm_ir = &compiled.llvm_ir[..];
        let target = options.target;
        let destination = self
            .output
            .as_deref()
            .or((!self.run || !is_binary).then_some(Path::new("-")));
        let write = |bytes: &[u8]| {
            destination.map_or(Ok(()), |path| {
                output::write(path, |out| out.write_all(bytes))
            })
        };
        if emit == Emit::LlvmIr && !self.run {
            return write(llvm_ir);
        }

        let launcher = self
            .run
            .then(|| emulator::Launcher::find(target, llvm_ir, self.svl, self.vl))
            .transpose()?;
        let toolchain = Toolchain::new(target, llvm_ir)?;
        let program = (emit == Emit::Exe || self.run)
            .then(|| toolchain.executable(&self.link))
            .transpose()?;
        let read = |path: &Path| {
            fs::read(path).map_err(|error| Failure::io("read", path.display(), &error))
        };
        match (emit, &program) {
            (Emit::LlvmIr, _) => write(llvm_ir)?,
            (Emit::Exe, Some(program)) => {
                let bytes = read(program)?;
                destination.map_or(Ok(()), |path| output::write_executable(path, &bytes))?;
            }
            _ => write(&read(&toolchain.machine_code(if emit == Emit::Asm {
                "asm"
            } else {
                "obj"
            })?)?)?,
        }
        launcher.zip(program).map_or(Ok(()), |(launcher, program)| {
            launcher.run(&program, &self.arguments)
        })
    }
}
