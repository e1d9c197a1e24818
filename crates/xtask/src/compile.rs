//! `inreg compile` against `mlir-opt` with `mlir-translate`, from MLIR to LLVM IR for SME.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use clap::Args;

use crate::measure::medians;
use crate::tools;

#[derive(Args)]
pub(crate) struct Compile {
    /// The programs, such as those of MLIR's tests in `Integration/Dialect/Vector/CPU/ArmSME`
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// How many times to run each
    #[arg(long, default_value_t = 11)]
    runs: usize,
}

impl Compile {
    pub(crate) fn run(&self) -> Result<()> {
        let inreg = tools::inreg()?;
        let scratch = tempfile::tempdir()?;
        let [our_output, lowered, their_output] =
            ["ours.ll", "theirs.mlir", "theirs.ll"].map(|name| scratch.path().join(name));
        let optimizer = tools::llvm("mlir-opt")?;
        let translator = tools::llvm("mlir-translate")?;
        let assembler = tools::llvm("llvm-as")?;
        let show = |name: &str, [ours, theirs, our_processor, their_processor]: [f64; 4]| {
            let wall = theirs / ours;
            let processor = their_processor / our_processor;
            println!(
                "| {name} | {:.1} | {:.0} | {wall:.0}x | {processor:.0}x |",
                ours * 1e3,
                theirs * 1e3
            );
        };
        println!(
            "| Program | inreg, ms | The peers, ms | Faster | In processor time |\n|---|--:|--:|--:|--:|"
        );
        let mut totals = [0.0; 4];
        for file in &self.files {
            let [mut ours, mut lower, mut translate] =
                [&inreg, &optimizer, &translator].map(Command::new);
            ours.args(["compile", "--target", "sme", "--emit", "llvm-ir"])
                .arg(file)
                .arg("-o")
                .arg(&our_output);
            lower
                .args(["--test-lower-to-arm-sme", "--test-lower-to-llvm"])
                .arg(file)
                .arg("-o")
                .arg(&lowered);
            translate
                .arg("--mlir-to-llvmir")
                .arg(&lowered)
                .arg("-o")
                .arg(&their_output);
            let [ours, lower, translate] =
                medians([&mut ours, &mut lower, &mut translate], self.runs)?;
            tools::run(
                Command::new(&assembler)
                    .arg("--disable-output")
                    .arg(&our_output),
            )?;
            let seconds = [
                ours.wall_seconds,
                lower.wall_seconds + translate.wall_seconds,
                ours.processor_seconds,
                lower.processor_seconds + translate.processor_seconds,
            ];
            show(
                &file.file_stem().unwrap_or_default().to_string_lossy(),
                seconds,
            );
            totals
                .iter_mut()
                .zip(seconds)
                .for_each(|(total, part)| *total += part);
        }
        show("All", totals);
        Ok(())
    }
}
