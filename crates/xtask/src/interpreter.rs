//! `inreg run` against `lli -force-interpreter`, on a program that is all loops.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use clap::Args;

use crate::measure::medians;
use crate::tools;

#[derive(Args)]
pub(crate) struct Interpreter {
    /// How many times to run each
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

impl Interpreter {
    pub(crate) fn run(&self) -> Result<()> {
        let inreg = tools::inreg()?;
        let scratch = tempfile::tempdir()?;
        let source = tools::root().join("bench/programs/loops.c");
        let program = scratch.path().join("loops.ll");
        println!(
            "| Compiled with | inreg, s | lli, s | Faster | In processor time |\n|---|--:|--:|--:|--:|"
        );
        for level in ["-O0", "-O1"] {
            // lli's interpreter has few of the intrinsics that optimizing brings in.
            let flags = [
                level,
                "-ffp-contract=off",
                "-fno-builtin",
                "-S",
                "-emit-llvm",
                "-o",
            ];
            tools::run(
                Command::new(tools::llvm("clang")?)
                    .args(flags)
                    .arg(&program)
                    .arg(&source),
            )?;
            let mut ours = Command::new(&inreg);
            let mut peer = Command::new(tools::llvm("lli")?);
            ours.arg("run").arg(&program);
            peer.arg("-force-interpreter").arg(&program);
            ensure!(
                ours.output()?.stdout == peer.output()?.stdout,
                "the two print different results"
            );
            let [ours, theirs] = medians(
                [ours.stdout(Stdio::null()), peer.stdout(Stdio::null())],
                self.runs,
            )?;
            let wall = theirs.wall_seconds / ours.wall_seconds;
            let processor = theirs.processor_seconds / ours.processor_seconds;
            let ours = ours.wall_seconds;
            let theirs = theirs.wall_seconds;
            println!("| `{level}` | {ours:.3} | {theirs:.2} | {wall:.1}x | {processor:.1}x |");
        }
        Ok(())
    }
}
