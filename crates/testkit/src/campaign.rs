//! Running passes on many programs of one generator.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::{Add, Range};
use std::panic::{AssertUnwindSafe, catch_unwind};

use inreg::interp::{CheckOptions, Skip, check};
use inreg::ir::Context;
use inreg::{Options, Pipeline};
use inreg_base::parallel;

use crate::shrink::shrink;
use crate::{Choices, Generator};

/// A context only grows, so each serves this many programs.
const PROGRAMS_PER_CONTEXT: usize = 200;

/// Rewrites the text of a program, or says what went wrong.
pub(crate) type Rewrite<'a> = dyn Fn(&Context, &str) -> Result<String, String> + Sync + 'a;

/// Which programs to try, and how.
#[derive(Clone)]
pub struct Campaign {
    /// What makes the programs.
    pub generator: Generator,
    /// One program is made from each.
    pub seeds: Range<u64>,
    /// How many inputs each function is run on. Those of scalable programs take the vector lengths
    /// in turn, from the least.
    pub runs: u32,
    /// How many programs are tried at a time.
    pub threads: usize,
}

/// How useful the programs were.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The programs that passed.
    pub programs: u64,
    /// Those among them that the passes changed. Only these are run.
    pub changed: u64,
    /// The runs in which both versions were compared.
    pub compared: u64,
    /// The runs that proved nothing, as when the original was undefined.
    pub discarded: u64,
}

/// A program on which the passes go wrong.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The seed of the program before it was shrunk.
    pub seed: u64,
    /// The shrunk program.
    pub program: String,
    /// What goes wrong on that, with the result of the passes if there is one.
    pub problem: String,
}

/// What can go wrong. Shrinking keeps to one kind, so that it does not wander off to another bug.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The generator is at fault.
    BadProgram,
    BadRewrite,
    Miscompiled,
}

pub(crate) fn optimize(cx: &Context, text: &str, pipeline: &Pipeline) -> Result<String, String> {
    let mut options = Options::default();
    (options.threads, options.verify_each) = (Some(NonZeroUsize::MIN), true);
    let optimized = inreg::optimize(cx, text.as_bytes(), pipeline, &options)
        .map_err(|error| error.to_string())?;
    Ok(String::from_utf8_lossy(&optimized.text).into_owned())
}

impl Campaign {
    /// Tries a pipeline on every program, and calls `progress` after each.
    ///
    /// # Errors
    /// The failure with the lowest seed.
    pub fn test(
        &self,
        pipeline: &Pipeline,
        progress: &(dyn Fn() + Sync),
    ) -> Result<Tally, Failure> {
        self.judge_all(
            &|cx, text| optimize(cx, text, pipeline),
            !pipeline.turns_on("assume-no-alias"),
            progress,
        )
    }

    /// Like [`test`](Self::test), for any rewriting of text, such as another tool's.
    pub fn test_rewrite(
        &self,
        rewrite: &(dyn Fn(&str) -> Result<String, String> + Sync),
        progress: &(dyn Fn() + Sync),
    ) -> Result<Tally, Failure> {
        self.judge_all(&|_, text| rewrite(text), true, progress)
    }

    fn judge_all(
        &self,
        rewrite: &Rewrite<'_>,
        aliasing: bool,
        progress: &(dyn Fn() + Sync),
    ) -> Result<Tally, Failure> {
        let judge = |cx: &Context, text: &str, seed| {
            let mut options = CheckOptions::default();
            (
                options.seed,
                options.runs,
                options.aliasing,
                options.function_steps,
            ) = (seed, self.runs, aliasing, 100_000);
            // The other functions of a whole program are right only for what it passes them.
            options.function = text.contains("@main(").then(|| "main".to_owned());
            let verdict = catch_unwind(AssertUnwindSafe(|| judge(cx, text, rewrite, &options)));
            verdict.unwrap_or_else(|_| Err((Kind::BadRewrite, "it panics".to_owned())))
        };
        let count = self.seeds.end.saturating_sub(self.seeds.start) as usize;
        let tallies = parallel::try_map(
            self.threads,
            count,
            || (inreg::context(), 0),
            |(cx, served), index| {
                *served += 1;
                if *served % PROGRAMS_PER_CONTEXT == 0 {
                    *cx = inreg::context();
                }
                let seed = self.seeds.start + index as u64;
                let verdict = judge(
                    cx,
                    &(self.generator.generate)(&mut Choices::seeded(seed)),
                    seed,
                );
                progress();
                verdict.map_err(|(kind, problem)| (seed, kind, problem))
            },
        );
        tallies
            .map(|tallies| tallies.into_iter().fold(Tally::default(), Tally::add))
            .map_err(|(seed, kind, mut problem)| {
                let cx = inreg::context();
                let program = shrink(self.generator, seed, |text| {
                    let again = judge(&cx, text, seed).err().filter(|again| again.0 == kind);
                    again.map(|again| problem = again.1).is_some()
                });
                Failure {
                    seed,
                    program,
                    problem,
                }
            })
    }
}

fn judge(
    cx: &Context,
    text: &str,
    rewrite: &Rewrite<'_>,
    options: &CheckOptions,
) -> Result<Tally, (Kind, String)> {
    let before = inreg::parse(cx, text).map_err(|error| {
        let line = text[..error.offset() as usize].matches('\n').count() + 1;
        (
            Kind::BadProgram,
            format!("the program is invalid at line {line}: {error}"),
        )
    })?;
    let rewritten = rewrite(cx, text).map_err(|problem| (Kind::BadRewrite, problem))?;
    if Ok(&rewritten) == optimize(cx, text, &Pipeline::default()).as_ref() {
        return Ok(Tally {
            programs: 1,
            ..Tally::default()
        });
    }
    let wrong = |kind, problem: &dyn fmt::Display| {
        (kind, format!("{problem}\nThe result is:\n{rewritten}"))
    };
    let after = inreg::parse(cx, &rewritten).map_err(|error| wrong(Kind::BadRewrite, &error))?;
    let report = check(&before, &after, options, &|_, _| {})
        .map_err(|error| wrong(Kind::BadRewrite, &error))?;
    if let Some(difference) = report.differences().next() {
        return Err(wrong(Kind::Miscompiled, difference));
    }
    let mut discarded = 0;
    for (skip, &runs) in report
        .functions
        .iter()
        .flat_map(|function| &function.skipped)
    {
        // What cannot be run would otherwise pass for ever.
        if matches!(skip, Skip::Unsupported(_) | Skip::Retyped) {
            return Err(wrong(Kind::BadRewrite, skip));
        }
        discarded += u64::from(runs);
    }
    Ok(Tally {
        programs: 1,
        changed: 1,
        compared: report.compared(),
        discarded,
    })
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            programs: self.programs + other.programs,
            changed: self.changed + other.changed,
            compared: self.compared + other.compared,
            discarded: self.discarded + other.discarded,
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            programs,
            changed,
            compared,
            discarded,
        } = self;
        write!(
            f,
            "{programs} programs, {changed} changed, {compared} runs compared, {discarded} discarded"
        )
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "seed {} fails. Shrunk, the program is:\n{}\n{}",
            self.seed, self.program, self.problem
        )
    }
}
