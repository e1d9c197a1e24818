//! `inreg opt` against its peers, as whole processes from a text file to a text file.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::measure::{Cost, medians};
use crate::tools;

/// The programs that are large enough to time.
const PROGRAMS: [&str; 4] = ["collections", "duktape", "json", "stb"];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Language {
    Mlir,
    Ll,
}

#[derive(Args)]
pub(crate) struct Race {
    /// The form of the programs
    #[arg(default_value = "mlir")]
    language: Language,
    /// The passes that both run, with commas between them
    #[arg(long, default_value = "mem2reg")]
    passes: String,
    /// A folder that `bench/make-corpus` has filled; by default it is run on `target/corpus`
    #[arg(long)]
    corpus: Option<PathBuf>,
    /// How many times to run each
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

impl Race {
    pub(crate) fn run(&self) -> Result<()> {
        let (inreg, scratch) = (tools::inreg()?, tempfile::tempdir()?);
        println!(
            "| File | MB | inreg, s | Peer, s | Faster | In processor time | Less memory |\n|---|--:|--:|--:|--:|--:|--:|"
        );
        let mut all_ratios = Vec::new();
        for file in self.files()? {
            let [ours, theirs] = self.time(&inreg, &file, &scratch.path().join("out"))?;
            let ratios @ [wall, processor, memory] = [
                theirs.wall_seconds / ours.wall_seconds,
                theirs.processor_seconds / ours.processor_seconds,
                theirs.peak_megabytes / ours.peak_megabytes,
            ];
            let (name, size) =
                (file.file_name().unwrap_or_default().display(), fs::metadata(&file)?.len() as f64 / 1e6);
            let (ours, theirs) = (ours.wall_seconds, theirs.wall_seconds);
            println!("| {name} | {size:.0} | {ours:.3} | {theirs:.2} | {wall:.1}x | {processor:.1}x | {memory:.1}x |");
            all_ratios.push(ratios);
        }
        let mean = |column: usize| {
            (all_ratios.iter().map(|row| row[column].ln()).sum::<f64>() / all_ratios.len() as f64).exp()
        };
        println!("| **Geometric mean** | | | | **{:.1}x** | **{:.1}x** | **{:.1}x** |", mean(0), mean(1), mean(2));
        Ok(())
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        let corpus = self.corpus.clone().unwrap_or_else(|| tools::root().join("target/corpus"));
        if self.corpus.is_none() {
            tools::run(Command::new(tools::root().join("bench/make-corpus")).arg(&corpus))?;
        }
        let extension = if self.language == Language::Mlir { "mlir" } else { "ll" };
        let variants =
            |program| ["", "-o2", "-g"].map(|variant| corpus.join(format!("{program}{variant}.{extension}")));
        let files: Vec<PathBuf> = PROGRAMS.into_iter().flat_map(variants).filter(|file| file.exists()).collect();
        ensure!(!files.is_empty(), "{} holds none of the programs", corpus.display());
        Ok(files)
    }

    fn time(&self, inreg: &Path, file: &Path, output: &Path) -> Result<[Cost; 2]> {
        let (mut passes, mut flags): (Vec<String>, _) =
            (self.passes.split(',').map(|pass| format!("--{pass}")).collect(), None);
        let mut peer = Command::new(tools::llvm(if self.language == Language::Mlir { "mlir-opt" } else { "opt" })?);
        if self.language == Language::Ll {
            (passes, flags) = (vec![format!("-passes={}", self.passes)], Some("-S"));
        }
        // mlir-opt's passes fail on most programs with debug information, so there it only reads and prints.
        if file.to_string_lossy().ends_with("-g.mlir") {
            flags = Some("--mlir-print-debuginfo");
        } else {
            peer.args(&passes);
        }
        let mut ours = Command::new(inreg);
        ours.arg("opt").args(&passes);
        medians([&mut ours, &mut peer].map(|command| command.args(flags).arg(file).arg("-o").arg(output)), self.runs)
    }
}
