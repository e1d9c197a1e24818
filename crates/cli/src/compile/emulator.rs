//! Running an executable, under QEMU if this machine lacks its instructions.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use inreg_api::interp::VectorLength;
use inreg_driver::Target;

use super::toolchain::{on_path, variable, version};
use crate::failure::Failure;

const NAMES: [&str; 3] = ["qemu-aarch64", "qemu-aarch64-static", "qemu-execve-aarch64"];

const ADVICE: &str = "Install QEMU's user-mode emulator (on Debian and Ubuntu, qemu-user; on conda-forge, \
    qemu-execve-aarch64), or set QEMU to the path of one.";

/// How to start a program: directly, or by a QEMU with this `-cpu`.
pub(super) struct Launcher(Option<(PathBuf, String)>);

/// The oldest QEMU that is known to run a module rightly, and what an older one lacks.
fn oldest_qemu(target: Target, llvm_ir: &[u8]) -> ([u32; 2], &'static str) {
    let has = |word: &str| memchr::memmem::find(llvm_ir, word.as_bytes()).is_some();
    match target {
        _ if has("+sme2") || has("+sve2p1") => ([10, 1], "lacks SME2 and SVE2.1"),
        _ if has("mopa.wide.nxv16i8") || has("mops.wide.nxv16i8") => {
            ([10, 0], "computes 8-bit outer products wrongly")
        }
        Target::Sve => ([6, 1], "lacks parts of SVE"),
        _ => ([7, 2], "lacks SME"),
    }
}

fn runs_here(target: Target) -> bool {
    let has_feature = |features: String| {
        features
            .split_whitespace()
            .any(|feature| feature == target.name())
    };
    cfg!(all(target_arch = "aarch64", target_os = "linux"))
        && std::fs::read_to_string("/proc/cpuinfo").is_ok_and(has_feature)
}

impl Launcher {
    pub(super) fn find(
        target: Target,
        llvm_ir: &[u8],
        svl: Option<VectorLength>,
        vl: Option<VectorLength>,
    ) -> Result<Self, Failure> {
        let has_length = svl.or(vl).is_some();
        if target == Target::Host && has_length {
            return Err(Failure::Usage(
                "the host's vectors have one length\n--svl and --vl go with the targets sve, sme and sme2.".to_owned(),
            ));
        } else if target == Target::Host || (!has_length && runs_here(target)) {
            return Ok(Self(None));
        }
        let candidates = variable("QEMU").map_or_else(
            || NAMES.into_iter().filter_map(on_path).collect(),
            |qemu| vec![qemu],
        );
        let newest = candidates
            .iter()
            .filter_map(|qemu| Some((version(qemu)?, qemu)))
            .max();
        let Some((version, qemu)) = newest else {
            let fault = candidates
                .first()
                .map_or("there is none".to_owned(), |qemu| {
                    format!("{} does not run", qemu.display())
                });
            return Err(Failure::Message(format!(
                "running code for '{}' here needs QEMU, and {fault}\n{ADVICE}",
                target.name()
            )));
        };
        let (oldest @ [major, minor], fault) = oldest_qemu(target, llvm_ir);
        if version[..] < oldest[..] {
            let version = Vec::from_iter(version.iter().map(u32::to_string)).join(".");
            return Err(Failure::Message(format!(
                "{} is QEMU {version}, which {fault}; this program needs {major}.{minor} or later\n{ADVICE}",
                qemu.display()
            )));
        }
        let [svl, vl] = [svl, vl.or(svl)].map(|length| length.unwrap_or_default().bits() / 8);
        let streaming = if target == Target::Sve {
            String::new()
        } else {
            format!(",sme_fa64=off,sme-default-vector-length={svl}")
        };
        Ok(Self(Some((
            qemu.clone(),
            format!("max,sve-default-vector-length={vl}{streaming}"),
        ))))
    }

    /// Runs the program to its end, and passes its exit status on.
    pub(super) fn run(self, program: &Path, arguments: &[OsString]) -> Result<(), Failure> {
        let mut command = Command::new(self.0.as_ref().map_or(program, |(qemu, _)| qemu));
        if let Some((_, cpu)) = &self.0 {
            command.args(["-cpu", cpu]).arg(program);
        }
        let status = command
            .args(arguments)
            .status()
            .map_err(|error| Failure::io("run", "the program", &error))?;
        match status.code() {
            Some(0) => Ok(()),
            Some(code) => Err(Failure::Status(code as u8)),
            #[cfg(target_os = "linux")]
            None if std::os::unix::process::ExitStatusExt::signal(&status)
                == Some(libc::SIGPIPE) =>
            {
                Err(Failure::ClosedPipe)
            }
            None => Err(Failure::Message(format!(
                "the program was stopped by {status}"
            ))),
        }
    }
}
