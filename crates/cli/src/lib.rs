//! The `inreg` command. It is the only part of inreg that reads files or writes to a terminal.

mod arguments;

mod check;
mod compile;
mod dialects;
mod explain;
mod failure;
mod import;
mod input;
mod manual;
mod opt;
mod output;
mod progress;
mod reports;
mod run;
mod source;

use std::ffi::OsString;
use std::time::Instant;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::failure::Failure;

/// Moves values out of memory and into registers, in MLIR and LLVM IR.
#[derive(Parser)]
#[command(name = "inreg", version, propagate_version = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Read and verify a file, run passes in the order given, and print the same language
    Opt(opt::Opt),
    /// Say what the passes, by default --promote, make of each slot, and why any stays in memory
    Explain(explain::Explain),
    /// Interpret a program, and stop where it does something undefined
    Run(run::Run),
    /// Run a file before and after some passes, or two files, and report any difference in
    /// behaviour
    Check(check::Check),
    /// Optimize a file and lower it to LLVM IR, an object file or an executable, for this machine
    /// or for Arm SVE or SME
    Compile(compile::Compile),
    /// Write a dialect file from a dialect's TableGen records
    ImportDialect(import::ImportDialect),
    /// Print a script that completes inreg's commands, flags and passes in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, for `man -l -`
    Man,
}

fn run(words: impl Iterator<Item = OsString>) -> Result<(), Failure> {
    let start = Instant::now();
    let mut command = Cli::command();
    let (words, pipeline) = arguments::separate_passes(&command, words)?;
    if words
        .iter()
        .any(|word| ["-h", "--help", "help"].iter().any(|help| word == help))
    {
        command = arguments::with_pass_help(command);
    }
    let cli = Cli::from_arg_matches(&command.get_matches_from(words))
        .unwrap_or_else(|error| error.exit());
    match cli.command {
        Command::Opt(opt) => opt.run(&pipeline, start),
        Command::Explain(explain) => explain.run(pipeline),
        Command::Compile(compile) => compile.run(),
        Command::Run(run) => run.run(),
        Command::Check(check) => check.run(pipeline),
        Command::ImportDialect(import) => import.run(),
        Command::Completions { shell } => manual::completions(Cli::command(), shell),
        Command::Man => manual::man(Cli::command()),
    }
}

/// Runs the command with these words, the first of which is its name, and returns its exit status.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    // A write past the limit on the size of files then fails, as one to a full disk does, and is
    // reported.
    #[cfg(target_os = "linux")]
    // SAFETY: ignoring a signal installs no handler.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    run(words.into_iter()).map_or_else(Failure::exit, |()| 0)
}
