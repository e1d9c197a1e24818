//! `cargo xtask`: the benchmarks, each of which runs inreg and a peer in turn, and the checks that
//! are too slow for tests.

#![forbid(unsafe_code)]

mod affine;
mod api;
mod chart;
mod compile;
mod csmith;
mod interpreter;
mod jobs;
mod kernels;
mod measure;
mod race;
mod tile;
mod tools;

use clap::Parser;

/// inreg's benchmarks. They need LLVM and MLIR 22; `LLVM_BIN` and `INREG` name other builds.
#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Compare the library's public API with its snapshot
    Api(api::Api),
    /// Race `inreg opt` against `mlir-opt` or `opt` on real programs
    Race(race::Race),
    /// Time every command and form of input at two sizes, beside the peers
    Jobs(jobs::Jobs),
    /// Race `inreg compile` against `mlir-opt` with `mlir-translate`, from SME programs to LLVM IR
    Compile(compile::Compile),
    /// Check that random C programs print the same after passes on their LLVM IR
    Csmith(csmith::Csmith),
    /// Race `--affine-scalrep` against `mlir-opt`'s on a long loop body
    Affine(affine::Affine),
    /// Time loop nests after `--affine-register-tile`, beside LLVM's `-O3` alone and with Polly
    Tile(tile::Tile),
    /// Race `inreg run` against `lli -force-interpreter` on a program that is all loops
    Interpreter(interpreter::Interpreter),
    /// Count the instructions of SME and SVE kernels under QEMU, beside a tuned kernel and
    /// `mlir-opt`'s
    Kernels(kernels::Kernels),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Api(api) => api.run(),
        Task::Race(race) => race.run(),
        Task::Jobs(jobs) => jobs.run(),
        Task::Compile(compile) => compile.run(),
        Task::Csmith(csmith) => csmith.run(),
        Task::Affine(affine) => affine.run(),
        Task::Tile(tile) => tile.run(),
        Task::Interpreter(interpreter) => interpreter.run(),
        Task::Kernels(kernels) => kernels.run(),
    }
}
