//! The `inreg` command. It is the only part of inreg that reads files or writes to a terminal.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;
mod arguments;
mod bitcode;
mod check;
mod compile;
mod dialects;
mod explain;
mod failure;
mod heap;
mod input;
mod opt;
mod output;
mod reports;
mod run;
mod source;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::failure::Failure;

/// Moves values out of memory and into registers, in MLIR and LLVM IR.
#[derive(Parser)]
#[command(name = "inreg", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Read and verify a file, run passes in the order given, and print the same language
    #[command(after_help = arguments::pass_help())]
    Opt(opt::Opt),
    /// Say what the passes, by default --promote, make of each slot, and why any stays in memory
    #[command(after_help = arguments::pass_help())]
    Explain(explain::Explain),
    /// Interpret a program, and stop where it does something undefined
    Run(run::Run),
    /// Run a file before and after some passes, or two files, and report any difference in behaviour
    #[command(after_help = arguments::pass_help())]
    Check(check::Check),
    /// Optimize a file and lower it to LLVM IR, an object file or an executable, for this machine or for Arm SVE or SME
    Compile(compile::Compile),
}

fn run() -> Result<(), Failure> {
    let command = Cli::command();
    let (words, pipeline) = arguments::separate_passes(&command, std::env::args_os())?;
    let cli = Cli::from_arg_matches(&command.get_matches_from(words)).unwrap_or_else(|error| error.exit());
    match cli.command {
        Command::Opt(opt) => opt.run(&pipeline),
        Command::Explain(explain) => explain.run(pipeline),
        Command::Compile(compile) => compile.run(),
        Command::Run(run) => run.run(),
        Command::Check(check) => check.run(pipeline),
    }
}

fn main() -> ExitCode {
    run().map_or_else(Failure::exit, |()| ExitCode::SUCCESS)
}
