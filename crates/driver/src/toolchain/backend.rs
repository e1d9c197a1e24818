//! From LLVM IR to machine code, by `llc` or `clang`. Neither optimizes the IR. They work
//! through pipes, unless the module has weights apart.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::find::{RELEASE, llvm_tools, version};
use super::scratch::Scratch;
use super::{Built, ToolError, process};
use crate::{Compiled, Target, Weights};

/// The first release of LLVM that has all that SME code needs.
const OLDEST_RELEASE: u32 = 19;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Code {
    Assembly,
    Object,
}

#[derive(Clone, Copy)]
enum Kind {
    Llc,
    Clang,
}

pub(super) struct Backend<'a> {
    compiled: &'a Compiled,
    weights: &'a Weights<'a>,
    kind: Kind,
    program: PathBuf,
    release: Option<u32>,
}

impl<'a> Backend<'a> {
    /// Takes the first `llc`, or else `clang`, that is of inreg's own release or later; failing
    /// that, the first that is new enough. If all are too old, one may still serve for a simple
    /// module.
    pub(super) fn find(
        compiled: &'a Compiled,
        weights: &'a Weights<'a>,
    ) -> Result<Self, ToolError> {
        let named = |name, kind| llvm_tools(name).into_iter().map(move |path| (kind, path));
        let mut best: Option<Self> = None;
        for (kind, program) in named("llc", Kind::Llc).chain(named("clang", Kind::Clang)) {
            let release = release(&program);
            let backend = Self {
                compiled,
                weights,
                kind,
                program,
                release,
            };
            if release >= Some(RELEASE) {
                return Ok(backend);
            }
            let is_new_enough = |it: &Self| it.release >= Some(OLDEST_RELEASE);
            if best
                .as_ref()
                .is_none_or(|best| is_new_enough(&backend) && !is_new_enough(best))
            {
                best = Some(backend);
            }
        }
        let Some(backend) = best else {
            return Err(ToolError(format!(
                "machine code needs LLVM's llc or clang, and there is neither\n\
                 Install LLVM {RELEASE} (on Debian and Ubuntu, the package llvm-{RELEASE}), or set \
                 LLVM_BIN to its folder of programs.\n\
                 `--emit llvm-ir` needs nothing installed."
            )));
        };
        Ok(backend)
    }

    /// Translates the compiled module, with or without its runtime, and defines its weights.
    pub(super) fn translate_module(&self, llvm_ir: &[u8], code: Code) -> Result<Built, ToolError> {
        if self.weights.0.is_empty() {
            return self.translate(llvm_ir, code);
        }
        let scratch = Scratch::new().map_err(ToolError::temporary_file)?;
        let mut text = [llvm_ir, b"\n"].concat();
        for (number, weight) in self.weights.0.iter().enumerate() {
            let file = scratch.write(&format!("weights-{number}"), weight.bytes);
            let file = file.map_err(ToolError::temporary_file)?;
            text.extend(weight.definition(&file, &self.compiled.triple).bytes());
        }
        // For a pipe, the tool would first make all of its output in memory.
        let output = scratch.path("module");
        self.run(scratch.command(&self.program), &text, code, &output)?;
        Built::of_file(&output)
    }

    pub(super) fn translate(&self, llvm_ir: &[u8], code: Code) -> Result<Built, ToolError> {
        self.run(Command::new(&self.program), llvm_ir, code, Path::new("-"))
            .map(Built::of_bytes)
    }

    /// Returns the tool's standard output.
    fn run(
        &self,
        mut command: Command,
        llvm_ir: &[u8],
        code: Code,
        output: &Path,
    ) -> Result<Vec<u8>, ToolError> {
        match self.kind {
            Kind::Llc => self.llc_arguments(&mut command, code),
            Kind::Clang => self.clang_arguments(&mut command, code),
        }
        command.args(["-O2", "-", "-o"]).arg(output);
        process::pipe(&mut command, &self.in_own_words(llvm_ir)).map_err(|complaint| {
            let summary = complaint.summary();
            ToolError(match self.release {
                Some(release @ ..RELEASE) => format!(
                    "{summary}\nIt is of LLVM {release}. Install LLVM {RELEASE}, or set LLVM_BIN \
                     to its folder of programs."
                ),
                _ => summary,
            })
        })
    }

    /// LLVM 19 has one intrinsic under an older name. Apple numbers its clang otherwise, and every
    /// later release reads that name too.
    fn in_own_words<'t>(&self, llvm_ir: &'t [u8]) -> Cow<'t, [u8]> {
        const NAME: &[u8] = b"@llvm.stepvector.";
        if self.release > Some(OLDEST_RELEASE) {
            return llvm_ir.into();
        }
        let mut text = Vec::with_capacity(llvm_ir.len());
        for line in llvm_ir.split_inclusive(|&byte| byte == b'\n') {
            // What follows a quote may be the user's own text.
            match memchr::memmem::find(line, NAME).filter(|&at| !line[..at].contains(&b'"')) {
                Some(at) => text.extend(
                    [
                        &line[..at],
                        b"@llvm.experimental.stepvector.",
                        &line[at + NAME.len()..],
                    ]
                    .concat(),
                ),
                None => text.extend(line),
            }
        }
        text.into()
    }

    /// The processor for functions that state none, unless it is the triple's baseline.
    fn cpu(&self) -> Option<&'static str> {
        let is_native = self.compiled.target == Target::Host && self.compiled.triple.is_host();
        match self.compiled.cpu {
            Some(cpu) => cpu.instructions.level(),
            None => is_native.then_some("native"),
        }
    }

    fn features(&self) -> &'static [&'static str] {
        match self.compiled.triple.architecture() {
            // Their conversion to bf16 takes subnormal numbers for zero.
            "x86_64" => &["-avx512bf16", "-avxneconvert"],
            _ => self.compiled.target.features(),
        }
    }

    fn llc_arguments(&self, llc: &mut Command, code: Code) {
        llc.arg("-relocation-model=pic").arg(match code {
            Code::Assembly => "-filetype=asm",
            Code::Object => "-filetype=obj",
        });
        llc.arg(format!("-mtriple={}", self.compiled.triple));
        llc.args(self.cpu().map(|cpu| format!("-mcpu={cpu}")));
        llc.arg(format!("-mattr={}", self.features().join(",")));
    }

    fn clang_arguments(&self, clang: &mut Command, code: Code) {
        clang.arg(match code {
            Code::Assembly => "-S",
            Code::Object => "-c",
        });
        clang.args(["-x", "ir", "-fPIC", "-Xclang", "-disable-llvm-passes"]);
        clang.arg(format!("--target={}", self.compiled.triple));
        clang.arg("-Wno-override-module");
        let is_x86 = self.compiled.triple.architecture() == "x86_64";
        let flag = if is_x86 { "-march" } else { "-mcpu" };
        clang.args(self.cpu().map(|cpu| format!("{flag}={cpu}")));
        for feature in self.features() {
            clang.args(["-Xclang", "-target-feature", "-Xclang", feature]);
        }
    }
}

/// The release of LLVM that a program is of. A name such as `llc-22` saves starting it to ask.
fn release(program: &Path) -> Option<u32> {
    let in_name = || {
        program
            .file_stem()?
            .to_str()?
            .rsplit_once('-')?
            .1
            .parse()
            .ok()
    };
    in_name().or_else(|| version(program)?.first().copied())
}
