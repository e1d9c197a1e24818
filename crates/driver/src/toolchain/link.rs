//! Executables and shared libraries, by the driver of a C compiler.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;

use super::backend::{Backend, Code};
use super::find::{any_clang, on_path, variable};
use super::process::{self, Complaint};
use super::scratch::Scratch;
use super::{Artifact, Built, ToolError};
use crate::triple::System;
use crate::{Compiled, Target, runtime};

/// Symbols that show a module to need the C++ library.
const CPP_SYMBOLS: [&str; 5] = ["@__gxx_personality", "@__cxa_", "@_Zn", "@_ZSt", "@_ZNSt"];

pub(super) struct Linker<'a> {
    compiled: &'a Compiled,
    artifact: Artifact,
    program: PathBuf,
    /// What makes the program link for another machine.
    cross_arguments: Vec<String>,
    user_arguments: &'a [OsString],
}

impl<'a> Linker<'a> {
    pub(super) fn find(
        compiled: &'a Compiled,
        artifact: Artifact,
        user_arguments: &'a [OsString],
    ) -> Result<Self, ToolError> {
        let triple = &compiled.triple;
        let plain = |program| (program, Vec::new());
        let found = if triple.is_host() {
            variable("CC")
                .filter(|cc| cc.is_file())
                .or_else(|| on_path("cc"))
                .or_else(|| on_path("gcc"))
                .or_else(any_clang)
                .map(plain)
        } else {
            // Android's NDK names its compilers as `aarch64-linux-android35-clang`.
            let own_name = match triple.system() {
                System::Linux => format!("{}-linux-gnu-gcc", triple.architecture()),
                _ => format!("{triple}-clang"),
            };
            let for_clang = vec![format!("--target={triple}"), "-fuse-ld=lld".to_owned()];
            // Only a plain name may be looked up, as a triple can come from the input.
            let is_plain = !own_name.contains(std::path::is_separator);
            let own = is_plain.then(|| on_path(&own_name)).flatten();
            own.map(plain).or_else(|| Some((any_clang()?, for_clang)))
        };
        let (program, cross_arguments) = found.ok_or_else(|| {
            ToolError(format!(
                "linking needs a C compiler, and there is none\n{}\n`--emit obj` needs no linker.",
                advice(compiled)
            ))
        })?;
        Ok(Self {
            compiled,
            artifact,
            program,
            cross_arguments,
            user_arguments,
        })
    }

    /// Links the module with the parts of the runtime that nothing else defines.
    ///
    /// A linker looks in no library for a symbol that an object file defines, even weakly. So where
    /// the user names libraries, the runtime stays out until the linker reports what it lacks.
    pub(super) fn link(&self, backend: &Backend<'_>) -> Result<Built, ToolError> {
        if self.user_arguments.is_empty() {
            let mut whole = backend.translate_module(&self.compiled.llvm_ir, Code::Object)?;
            return self
                .attempt(&mut [&mut whole])?
                .map_err(|complaint| self.error(&complaint));
        }
        let mut module =
            backend.translate_module(&self.compiled.without_runtime(), Code::Object)?;
        let mut outcome = self.attempt(&mut [&mut module])?;
        let mut missing = BTreeSet::new();
        loop {
            let complaint = match outcome {
                Ok(linked) => return Ok(linked),
                Err(complaint) => complaint,
            };
            let known = missing.len();
            missing.extend(runtime::symbols_named_in(&complaint.said));
            if missing.len() == known {
                return Err(self.error(&complaint));
            }
            let runtime = runtime::module_of(&missing, &self.compiled.triple);
            let mut runtime = backend.translate(&runtime, Code::Object)?;
            outcome = self.attempt(&mut [&mut module, &mut runtime])?;
        }
    }

    /// Runs the linker once. The inner result is its verdict.
    fn attempt(&self, objects: &mut [&mut Built]) -> Result<Result<Built, Complaint>, ToolError> {
        let scratch = Scratch::new().map_err(ToolError::temporary_file)?;
        let mut command = scratch.command(&self.program);
        command.args(&self.cross_arguments);
        for (name, object) in ["module.o", "runtime.o"].into_iter().zip(objects) {
            let path = scratch.path(name);
            let written = File::create(&path).and_then(|mut file| object.write_to(&mut file));
            written.map_err(ToolError::temporary_file)?;
            command.arg(path);
        }
        let output = scratch.path("linked.out");
        command.args(self.user_arguments).args(self.own_arguments());
        command.arg("-o").arg(&output);
        Ok(match process::pipe(&mut command, b"") {
            Ok(_) => Ok(Built::of_file(&output)?),
            Err(complaint) => Err(complaint),
        })
    }

    fn own_arguments(&self) -> Vec<&'static str> {
        let system = self.compiled.triple.system();
        let mut arguments = Vec::new();
        if CPP_SYMBOLS
            .iter()
            .any(|symbol| self.compiled.mentions(symbol))
        {
            arguments.push(match system {
                System::MacOs | System::Android => "-lc++",
                System::Linux | System::Other => "-lstdc++",
            });
        }
        arguments.push("-lm");
        match (self.artifact, system) {
            // `-Bsymbolic` keeps a function of the loading program from replacing the module's own.
            (Artifact::SharedLibrary, System::Linux | System::Android) => {
                arguments.extend(["-shared", "-Wl,--no-undefined", "-Wl,-Bsymbolic"]);
            }
            (Artifact::SharedLibrary, _) => arguments.push("-shared"),
            // An emulator then needs no libraries of the target.
            (_, System::Linux)
                if self.compiled.target != Target::Host || !self.compiled.triple.is_host() =>
            {
                arguments.push("-static");
            }
            _ => {}
        }
        arguments
    }

    fn error(&self, complaint: &Complaint) -> ToolError {
        let advice = if complaint.said.to_lowercase().contains("undefined") {
            "`--link ARGUMENT` adds an object file or a library."
        } else {
            advice(self.compiled)
        };
        ToolError(format!("{}\n{advice}", complaint.summary()))
    }
}

fn advice(compiled: &Compiled) -> &'static str {
    match compiled.triple.system() {
        _ if compiled.triple.is_host() => {
            "Install a C compiler and library (on Debian and Ubuntu, build-essential), or set CC to \
             the path of one."
        }
        System::Android => "Put the folder of the Android NDK's compilers on the PATH.",
        System::MacOs => "Link on a Mac, or give its SDK with `--link --sysroot=FOLDER`.",
        System::Linux | System::Other => {
            "Install a C compiler and library for the target (for AArch64 on Debian and Ubuntu, \
             gcc-aarch64-linux-gnu and libc6-dev-arm64-cross)."
        }
    }
}
