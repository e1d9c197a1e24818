//! Running an executable, under QEMU if this machine lacks its instructions.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

use inreg_api::interp::VectorLength;

use super::ToolError;
use super::find::{on_path, variable, version};
use super::scratch::Scratch;
use crate::cpu::processor_has;
use crate::triple::System;
use crate::{Compiled, Target};

const QEMU_NAMES: [&str; 3] = ["qemu-aarch64", "qemu-aarch64-static", "qemu-execve-aarch64"];

const ADVICE: &str = "Install QEMU's user-mode emulator (on Debian and Ubuntu, qemu-user; on \
    conda-forge, qemu-execve-aarch64), or set QEMU to the path of one.";

/// The vector lengths to emulate. If either is given, a program for Arm always runs under QEMU.
#[derive(Clone, Copy, Debug, Default)]
pub struct VectorLengths {
    /// The length in streaming mode.
    pub streaming: Option<VectorLength>,
    /// The length outside streaming mode; by default, the streaming one.
    pub ordinary: Option<VectorLength>,
}

/// A way to run the executable of a module on this machine.
#[derive(Clone, Debug)]
pub struct Runner {
    qemu: Option<Qemu>,
}

#[derive(Clone, Debug)]
struct Qemu {
    program: PathBuf,
    /// The value of its `-cpu` flag.
    cpu: String,
}

impl Runner {
    /// Chooses the processor itself if it has the module's instructions, or else QEMU.
    pub fn find(compiled: &Compiled, lengths: VectorLengths) -> Result<Self, ToolError> {
        let Compiled { target, triple, .. } = compiled;
        let has_length = lengths.streaming.or(lengths.ordinary).is_some();
        let has_target = || !has_length && processor_has(&target.name().to_uppercase());
        if triple.is_host() && (*target == Target::Host || has_target()) {
            if let Some(cpu) = compiled.cpu.filter(|cpu| !cpu.instructions.is_here()) {
                return Err(ToolError(format!(
                    "this machine cannot run code for '{cpu}', which needs {}",
                    cpu.instructions.describe()
                )));
            }
            return Ok(Self { qemu: None });
        }
        if triple.system() != System::Linux || triple.architecture() != "aarch64" {
            return Err(ToolError(format!(
                "this machine cannot run code for '{triple}' with the target '{}'",
                target.name()
            )));
        }
        let bytes = |length: Option<VectorLength>| length.unwrap_or_default().bits() / 8;
        let mut cpu = format!(
            "max,sve-default-vector-length={}",
            bytes(lengths.ordinary.or(lengths.streaming))
        );
        if target.has_sme() {
            cpu += &format!(
                ",sme_fa64=off,sme-default-vector-length={}",
                bytes(lengths.streaming)
            );
        }
        let program = find_qemu(compiled)?;
        Ok(Self {
            qemu: Some(Qemu { program, cpu }),
        })
    }

    /// Runs an executable from [`build`](super::build) to its end, with the standard streams of
    /// this process.
    pub fn run(&self, executable: &[u8], arguments: &[OsString]) -> Result<ExitStatus, ToolError> {
        self.try_run(executable, arguments)
            .map_err(|error| ToolError(format!("cannot run the program: {error}")))
    }

    fn try_run(&self, executable: &[u8], arguments: &[OsString]) -> io::Result<ExitStatus> {
        let scratch = Scratch::new()?;
        let path = scratch.write(
            &format!("program{}", std::env::consts::EXE_SUFFIX),
            executable,
        )?;
        let file = File::open(&path)?;
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        let mut command = match &self.qemu {
            None => scratch.command(&path),
            Some(Qemu { program, cpu }) => {
                let mut command = scratch.command(program);
                command.args(["-cpu", cpu]);
                // QEMU, which exists only on Linux, opens the file after its name is gone.
                #[cfg(unix)]
                command.arg(format!(
                    "/proc/{}/fd/{}",
                    std::process::id(),
                    std::os::fd::AsRawFd::as_raw_fd(&file)
                ));
                command
            }
        };
        let mut child = command.args(arguments).spawn()?;
        // On Unix a running program needs no name, so nothing is left however this process ends.
        if cfg!(unix) {
            drop(scratch);
        }
        child.wait()
    }
}

fn find_qemu(compiled: &Compiled) -> Result<PathBuf, ToolError> {
    let candidates = variable("QEMU").map_or_else(
        || QEMU_NAMES.into_iter().filter_map(on_path).collect(),
        |qemu| vec![qemu],
    );
    let newest = candidates
        .iter()
        .filter_map(|qemu| Some((version(qemu)?, qemu)))
        .max();
    let Some((version, qemu)) = newest else {
        let fault = match candidates.first() {
            Some(qemu) => format!("{} does not run", qemu.display()),
            None => "there is none".to_owned(),
        };
        return Err(ToolError(format!(
            "running code for '{}' here needs QEMU, and {fault}\n{ADVICE}",
            compiled.target.name()
        )));
    };
    let (oldest @ [major, minor], fault) = oldest_qemu(compiled);
    if version[..] < oldest[..] {
        let version = Vec::from_iter(version.iter().map(u32::to_string)).join(".");
        return Err(ToolError(format!(
            "{} is QEMU {version}, which {fault}; this program needs {major}.{minor} or later\n{ADVICE}",
            qemu.display()
        )));
    }
    Ok(qemu.clone())
}

/// The oldest QEMU that is known to run a module correctly, and what is wrong with an older one.
fn oldest_qemu(compiled: &Compiled) -> ([u32; 2], &'static str) {
    let has = |word| compiled.mentions(word);
    if has("+sme2") || has("+sve2p1") {
        ([10, 1], "lacks SME2 and SVE2.1")
    } else if has("mopa.wide.nxv16i8") || has("mops.wide.nxv16i8") {
        ([10, 0], "computes 8-bit outer products wrongly")
    } else if compiled.target.has_sme() {
        ([7, 2], "lacks SME")
    } else {
        ([6, 1], "lacks parts of SVE")
    }
}
