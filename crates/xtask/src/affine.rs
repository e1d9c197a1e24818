//! `--affine-scalrep` against the peer's, on one unrolled loop body.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Args;

use crate::measure::medians;
use crate::tools;

#[derive(Args)]
pub(crate) struct Affine {
    /// How many stores, and as many loads, the loop has
    #[arg(default_values_t = [100, 300, 1000])]
    sizes: Vec<usize>,
    /// How many times to run each
    #[arg(long, default_value_t = 1)]
    runs: usize,
}

/// A loop in which the store at offset `k` is followed by a load at offset `k / 2`.
fn unrolled_block(size: usize) -> String {
    let ty = format!("memref<{}xi32>", size + 4);
    let mut text = format!("func.func @f(%x: i32) -> i32 {{\n%m = memref.alloca() : {ty}\n");
    text += "affine.for %i = 0 to 4 {\n  %v0 = arith.addi %x, %x : i32\n";
    for k in 0..size {
        _ = writeln!(text, "  affine.store %v{k}, %m[%i + {k}] : {ty}");
        _ = writeln!(text, "  %l{k} = affine.load %m[%i + {}] : {ty}", k / 2);
        _ = writeln!(text, "  %v{} = arith.addi %v{k}, %l{k} : i32", k + 1);
    }
    text + &format!("}}\n%result = affine.load %m[{size}] : {ty}\nreturn %result : i32\n}}\n")
}

impl Affine {
    pub(crate) fn run(&self) -> Result<()> {
        let inreg = tools::inreg()?;
        let scratch = tempfile::tempdir()?;
        let [input, our_output, their_output] =
            ["in", "ours", "theirs"].map(|name| scratch.path().join(name));
        println!(
            "| Pairs | inreg, s | mlir-opt, s | Faster | In processor time | Accesses left | By mlir-opt |"
        );
        println!("|--:|--:|--:|--:|--:|--:|--:|");
        for &size in &self.sizes {
            fs::write(&input, unrolled_block(size))?;
            let mut ours = Command::new(&inreg);
            let mut peer = Command::new(tools::llvm("mlir-opt")?);
            let commands = [(ours.arg("opt"), &our_output), (&mut peer, &their_output)].map(
                |(command, output)| {
                    command
                        .arg("--affine-scalrep")
                        .arg(&input)
                        .arg("-o")
                        .arg(output)
                },
            );
            let [ours, theirs] = medians(commands, self.runs)?;
            let accesses = |text: String| {
                text.matches("affine.load").count() + text.matches("affine.store").count()
            };
            let [left, left_by_peer] = [
                fs::read_to_string(&our_output)?,
                fs::read_to_string(&their_output)?,
            ]
            .map(accesses);
            ensure!(
                left <= left_by_peer,
                "inreg leaves {left} accesses, and mlir-opt only {left_by_peer}"
            );
            let wall = theirs.wall_seconds / ours.wall_seconds;
            let processor = theirs.processor_seconds / ours.processor_seconds;
            let ours = ours.wall_seconds;
            let theirs = theirs.wall_seconds;
            println!(
                "| {size} | {ours:.3} | {theirs:.2} | {wall:.0}x | {processor:.0}x | {left} | {left_by_peer} |"
            );
        }
        Ok(())
    }
}
