//! `inreg-opt`, which is `inreg opt --reprint` as one word, for lit and other tools that substitute
//! a program for `opt` or `mlir-opt`.
//!
//! It starts the `inreg` beside it, and so adds no second copy of the compiler to build and to
//! install.

use std::env;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let name = format!("inreg{}", env::consts::EXE_SUFFIX);
    let beside = env::current_exe()
        .ok()
        .map(|own| own.with_file_name(&name))
        .filter(|path| path.exists());
    let mut command = Command::new(beside.unwrap_or_else(|| name.into()));
    // A CHECK line that is copied to the output would match itself.
    command
        .args(["opt", "--reprint"])
        .args(env::args_os().skip(1));
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => return ExitCode::from(status.code().map_or(1, |code| code as u8)),
        Err(error) => error,
    };
    eprintln!("error: cannot run inreg, which must be beside inreg-opt or on PATH: {error}");
    ExitCode::FAILURE
}
