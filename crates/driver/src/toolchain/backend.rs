//! From LLVM IR to machine code, by `llc` or `clang`. Both work through pipes, and neither
//! optimizes the IR.

use std::path::PathBuf;
use std::process::Command;

use super::find::{RELEASE, llvm_tools, version};
use super::{ToolError, process};
use crate::{Compiled, Target};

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
    kind: Kind,
    program: PathBuf,
}

impl<'a> Backend<'a> {
    /// Takes the first `llc` that is new enough, or else the first such `clang`. If all are too
    /// old, the first one may still serve for a simple module.
    pub(super) fn find(compiled: &'a Compiled) -> Result<Self, ToolError> {
        let named = |name, kind| llvm_tools(name).into_iter().map(move |path| (kind, path));
        let candidates: Vec<_> = named("llc", Kind::Llc)
            .chain(named("clang", Kind::Clang))
            .collect();
        let new_enough = candidates
            .iter()
            .find(|(_, program)| release(program) >= Some(OLDEST_RELEASE));
        let Some((kind, program)) = new_enough.or(candidates.first()).cloned() else {
            return Err(ToolError(format!(
                "machine code needs LLVM's llc or clang, and there is neither\n\
                 Install LLVM {RELEASE} (on Debian and Ubuntu, the package llvm-{RELEASE}), or set \
                 LLVM_BIN to its folder of programs.\n\
                 `--emit llvm-ir` needs nothing installed."
            )));
        };
        Ok(Self {
            compiled,
            kind,
            program,
        })
    }

    pub(super) fn translate(&self, llvm_ir: &[u8], code: Code) -> Result<Vec<u8>, ToolError> {
        let mut command = Command::new(&self.program);
        match self.kind {
            Kind::Llc => self.llc_arguments(&mut command, code),
            Kind::Clang => self.clang_arguments(&mut command, code),
        }
        command.args(["-O2", "-o", "-", "-"]);
        process::pipe(&mut command, llvm_ir).map_err(|complaint| {
            let summary = complaint.summary();
            ToolError(match release(&self.program) {
                Some(release @ ..RELEASE) => format!(
                    "{summary}\nIt is of LLVM {release}. Install LLVM {RELEASE}, or set LLVM_BIN \
                     to its folder of programs."
                ),
                _ => summary,
            })
        })
    }

    fn is_native(&self) -> bool {
        self.compiled.target == Target::Host && self.compiled.triple.is_host()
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
        if self.is_native() {
            llc.arg("-mcpu=native");
        }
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
        if self.is_native() {
            let is_x86 = self.compiled.triple.architecture() == "x86_64";
            clang.arg(if is_x86 {
                "-march=native"
            } else {
                "-mcpu=native"
            });
        }
        for feature in self.features() {
            clang.args(["-Xclang", "-target-feature", "-Xclang", feature]);
        }
    }
}

/// The release of LLVM that a program is of. A name such as `llc-22` saves starting it to ask.
fn release(program: &std::path::Path) -> Option<u32> {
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
