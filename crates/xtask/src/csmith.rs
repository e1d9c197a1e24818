//! A differential test: csmith writes a program, clang makes LLVM IR of it, and that is compiled
//! and run twice, as it is and after inreg. The seed decides the program and clang's flags.

use std::fs::{self, File};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::tools;

/// Unoptimized IR in three forms: plain, with debug information, and with lifetime markers and
/// alias metadata.
const FRONT_END_FLAGS: [&[&str]; 3] = [
    &["-O0"],
    &["-O0", "-g"],
    &["-O2", "-Xclang", "-disable-llvm-passes"],
];

/// A program that runs longer is taken for one of those that never end, and is left out.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub(crate) struct Csmith {
    /// inreg's flags, as in --passes='-passes=sroa --reprint'
    #[arg(long, allow_hyphen_values = true)]
    passes: String,
    /// How many programs to compare
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// The first seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// More flags for csmith
    #[arg(long, allow_hyphen_values = true, default_value = "--max-funcs 5")]
    csmith_flags: String,
    /// The compiler, such as clang-14; by default, that of LLVM 22
    #[arg(long)]
    clang: Option<PathBuf>,
    /// The folder of csmith.h
    #[arg(long, default_value = "/usr/include/csmith")]
    include: PathBuf,
}

impl Csmith {
    pub(crate) fn run(&self) -> Result<()> {
        let inreg = std::path::absolute(tools::inreg()?)?;
        let scratch = tempfile::tempdir()?;
        let clang = self
            .clang
            .clone()
            .map_or_else(|| tools::llvm("clang"), Ok)?;
        let mut compared = 0;
        let mut changed = 0;
        let mut endless = 0;
        for seed in self.seed.. {
            if compared == self.count {
                break;
            }
            match self.compare(seed, &inreg, &clang, scratch.path()) {
                Ok(Some(differs)) => {
                    (compared, changed) = (compared + 1, changed + u64::from(differs))
                }
                Ok(None) => endless += 1,
                Err(error) => {
                    return Err(
                        error.context(format!("seed {seed}; see {}", scratch.keep().display()))
                    );
                }
            }
            if std::io::stderr().is_terminal() {
                eprint!("{compared} of {}\r", self.count);
            }
        }
        println!(
            "{compared} programs print the same; inreg changed {changed}; {endless} more ran too long to compare"
        );
        ensure!(changed > 0, "no program was changed, so nothing was tested");
        Ok(())
    }

    /// Whether inreg changed the program of this seed, unless it runs too long.
    fn compare(
        &self,
        seed: u64,
        inreg: &Path,
        clang: &Path,
        folder: &Path,
    ) -> Result<Option<bool>> {
        let step = |program: &Path, arguments: &[&[&str]]| {
            tools::run(
                Command::new(program)
                    .current_dir(folder)
                    .args(arguments.concat()),
            )
        };
        let words = |text| str::split_whitespace(text).collect::<Vec<_>>();
        let number = seed.to_string();
        let include = format!("-I{}", self.include.display());
        step(
            "csmith".as_ref(),
            &[
                &["--seed", &number, "-o", "program.c"],
                &words(&self.csmith_flags),
            ],
        )?;
        let flags = FRONT_END_FLAGS[(seed % 3) as usize];
        step(
            clang,
            &[
                flags,
                &[
                    "-w",
                    &include,
                    "-S",
                    "-emit-llvm",
                    "program.c",
                    "-o",
                    "before.ll",
                ],
            ],
        )?;
        step(clang, &[&["-w", "before.ll", "-o", "before"]])?;
        let Some(expected) = output_of(&folder.join("before"), PATIENCE)? else {
            return Ok(None);
        };

        step(
            inreg,
            &[
                &["opt", "--ignore-optnone", "before.ll", "-o", "after.ll"],
                &words(&self.passes),
            ],
        )?;
        // clang verifies the IR that it is given.
        step(clang, &[&["-w", "after.ll", "-o", "after"]])?;
        let printed = output_of(&folder.join("after"), 40 * PATIENCE)?
            .context("the program no longer ends")?;
        ensure!(
            printed == expected,
            "the program printed {expected:?}, and now prints {printed:?}"
        );
        Ok(Some(
            fs::read(folder.join("before.ll"))? != fs::read(folder.join("after.ll"))?,
        ))
    }
}

/// What a program prints, if it ends in time.
fn output_of(program: &Path, patience: Duration) -> Result<Option<String>> {
    let log = program.with_extension("txt");
    let start = Instant::now();
    let mut child = Command::new(program).stdout(File::create(&log)?).spawn()?;
    while start.elapsed() < patience {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(Some(fs::read_to_string(log)?)),
            Some(status) => bail!("{} failed: {status}", program.display()),
            None => std::thread::sleep(Duration::from_millis(2)),
        }
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}
