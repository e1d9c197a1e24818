//! `inreg opt` against its peers, as whole processes from file to file.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::measure::{Cost, medians};
use crate::{chart, tools};

/// The programs that are large enough to time.
const PROGRAMS: [&str; 4] = ["collections", "duktape", "json", "stb"];
const HEADLINES: [(Language, &str); 4] = [
    (Language::Mlir, "mem2reg"),
    (Language::Mlir, "sroa,mem2reg"),
    (Language::Ll, "mem2reg"),
    (Language::Ll, "sroa"),
];
const TEN_LINES: &str = "define i32 @larger(i32 %a, i32 %b) {
  %slot = alloca i32
  store i32 %a, ptr %slot
  %old = load i32, ptr %slot
  %less = icmp slt i32 %old, %b
  %new = select i1 %less, i32 %b, i32 %old
  store i32 %new, ptr %slot
  %result = load i32, ptr %slot
  ret i32 %result
}
";
const RUNS_OF_TEN_LINES: usize = 101;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Language {
    Mlir,
    Ll,
}

#[derive(Args)]
pub(crate) struct Race {
    /// The form of the programs; by default, each race of the README, and one on a short file
    language: Option<Language>,
    /// The passes that both run, with commas between them
    #[arg(long, default_value = "mem2reg", requires = "language")]
    passes: String,
    /// Read and write bytecode or bitcode, which the peer first makes of each program
    #[arg(long, requires = "language")]
    binary: bool,
    /// A folder that `bench/make-corpus` has filled; by default it is run on `target/corpus`
    #[arg(long)]
    corpus: Option<PathBuf>,
    /// How many times to run each
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// Draw the means into this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

/// What is the same for every race.
struct Track {
    inreg: PathBuf,
    corpus: PathBuf,
    scratch: tempfile::TempDir,
    is_binary: bool,
}

impl Race {
    pub(crate) fn run(&self) -> Result<()> {
        let corpus = self
            .corpus
            .clone()
            .unwrap_or_else(|| tools::root().join("target/corpus"));
        if self.corpus.is_none() {
            tools::run(Command::new(tools::root().join("bench/make-corpus")).arg(&corpus))?;
        }
        let track = Track {
            inreg: tools::inreg()?,
            corpus,
            scratch: tempfile::tempdir()?,
            is_binary: self.binary,
        };
        let races = self.language.map_or(HEADLINES.to_vec(), |language| {
            vec![(language, &*self.passes)]
        });
        let rows = races
            .into_iter()
            .map(|(language, passes)| track.race(language, passes, self.runs));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        if self.language.is_none() {
            track.race_on_ten_lines()?;
        }
        self.chart
            .as_ref()
            .map_or(Ok(()), |path| chart::draw(path, &rows))
    }
}

impl Track {
    /// Prints a table, and returns its means.
    fn race(&self, language: Language, passes: &str, runs: usize) -> Result<chart::Row> {
        let title = format!(
            "{}, {}",
            if language == Language::Mlir {
                "MLIR"
            } else {
                "LLVM IR"
            },
            passes.replace(',', " + ")
        );
        println!(
            "\n| {title} | MB | inreg, s | Peer, s | Faster | In processor time | Less memory | Slower than `cat` |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|--:|");
        let mut all_ratios = Vec::new();
        let show = |ratios: [f64; 4]| ratios.map(|ratio| format!("{ratio:.1}x")).join(" | ");
        for file in self.files(language)? {
            let [ours, theirs, copy] = self.time(language, passes, &file, runs)?;
            let ratios = [
                theirs.wall_seconds / ours.wall_seconds,
                theirs.processor_seconds / ours.processor_seconds,
                theirs.peak_megabytes / ours.peak_megabytes,
                ours.wall_seconds / copy.wall_seconds,
            ];
            let name = file.file_name().unwrap_or_default().display();
            let size = fs::metadata(&file)?.len() as f64 / 1e6;
            println!(
                "| {name} | {size:.0} | {:.3} | {:.2} | {} |",
                ours.wall_seconds,
                theirs.wall_seconds,
                show(ratios)
            );
            all_ratios.push(ratios);
        }
        let mean = |column: usize| {
            (all_ratios.iter().map(|row| row[column].ln()).sum::<f64>() / all_ratios.len() as f64)
                .exp()
        };
        println!(
            "| **Geometric mean** | | | | {} |",
            show(std::array::from_fn(mean))
        );
        Ok(chart::Row {
            title,
            elapsed: mean(0),
            processor: mean(1),
        })
    }

    fn race_on_ten_lines(&self) -> Result<()> {
        let file = self.scratch.path().join("short.ll");
        fs::write(&file, TEN_LINES)?;
        let [ours, theirs, _] = self
            .time(Language::Ll, "mem2reg", &file, RUNS_OF_TEN_LINES)?
            .map(|cost| cost.wall_seconds * 1e3);
        println!(
            "\nTen lines of LLVM IR: inreg {ours:.2} ms, opt {theirs:.1} ms, {:.1}x faster",
            theirs / ours
        );
        Ok(())
    }

    fn files(&self, language: Language) -> Result<Vec<PathBuf>> {
        let extension = if language == Language::Mlir {
            "mlir"
        } else {
            "ll"
        };
        let variants = |program| {
            ["", "-o2", "-g"]
                .map(|variant| self.corpus.join(format!("{program}{variant}.{extension}")))
        };
        let files: Vec<PathBuf> = PROGRAMS
            .into_iter()
            .flat_map(variants)
            .filter(|file| file.exists())
            .collect();
        ensure!(
            !files.is_empty(),
            "{} holds none of the programs",
            self.corpus.display()
        );
        Ok(files)
    }

    /// The costs of inreg, of the peer, and of copying the file.
    fn time(
        &self,
        language: Language,
        passes: &str,
        file: &Path,
        runs: usize,
    ) -> Result<[Cost; 3]> {
        let (peer, passes, mut flags): (_, Vec<String>, _) = match language {
            Language::Mlir => (
                "mlir-opt",
                passes.split(',').map(|pass| format!("--{pass}")).collect(),
                None,
            ),
            Language::Ll => ("opt", vec![format!("-passes={passes}")], Some("-S")),
        };
        let mut ours = Command::new(&self.inreg);
        let peer_path = tools::llvm(peer)?;
        let mut peer = Command::new(&peer_path);
        ours.arg("opt").args(&passes);
        // mlir-opt's passes fail on most programs with debug information, so there it only reads
        // and prints.
        if file.to_string_lossy().ends_with("-g.mlir") {
            flags = Some("--mlir-print-debuginfo");
        } else {
            peer.args(&passes);
        }
        let binary = self.scratch.path().join("binary");
        let mut file = file;
        if self.is_binary {
            flags = (language == Language::Mlir).then_some("--emit-bytecode");
            tools::run(
                Command::new(peer_path)
                    .args(flags)
                    .arg(file)
                    .arg("-o")
                    .arg(&binary),
            )?;
            file = &binary;
        }
        let output = self.scratch.path().join("out");
        let racers = [&mut ours, &mut peer]
            .map(|command| command.args(flags).arg(file).arg("-o").arg(&output));
        let [ours, theirs] = medians(racers, runs)?;
        let copied = File::create(self.scratch.path().join("copy"))?;
        let [copy] = medians([Command::new("cat").arg(file).stdout(copied)], runs)?;
        Ok([ours, theirs, copy])
    }
}
