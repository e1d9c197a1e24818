//! Finding, and if need be building, what a benchmark runs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The root of the repository.
pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs a command to its end, and fails if it does.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}

/// The release build of inreg.
pub(crate) fn inreg() -> Result<PathBuf> {
    if let Some(path) = env::var_os("INREG") {
        return Ok(path.into());
    }
    let target = root().join("target");
    run(Command::new(env!("CARGO"))
        .current_dir(root())
        .args(["build", "--release", "-p", "inreg", "--target-dir"])
        .arg(&target))?;
    Ok(target.join("release/inreg"))
}

/// One of LLVM's or MLIR's programs.
pub(crate) fn llvm(name: &str) -> Result<PathBuf> {
    inreg::toolchain::find_llvm_tool(name)
        .with_context(|| format!("there is no {name}: install LLVM and MLIR 22, or set LLVM_BIN"))
}
