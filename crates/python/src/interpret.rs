//! `run` and `check`.

use std::num::NonZeroUsize;

use inreg::interp::{self, CheckOptions, Console, Ending, Limits, RunOptions, VectorLength};
use inreg::{Format, Language, Listing};
use pyo3::prelude::*;

use crate::input::{self, Input, Passes};
use crate::optimize::{Reading, warnings};
use crate::work;

/// The most steps, bytes of memory and nested calls; `None` for the default.
#[derive(FromPyObject)]
pub(crate) struct GivenLimits(Option<u64>, Option<u64>, Option<usize>);

impl GivenLimits {
    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.steps = self.0.unwrap_or(limits.steps);
        limits.memory = self.1.unwrap_or(limits.memory);
        limits.depth = self.2.unwrap_or(limits.depth);
        limits
    }
}

fn vector_length(bits: u32) -> PyResult<VectorLength> {
    bits.to_string().parse().map_err(input::value_error)
}

/// The output, the error output, the exit status, the results, the statistics and the warnings.
type Ran = (Vec<u8>, Vec<u8>, i32, Vec<String>, [u64; 4], Vec<String>);

#[pyfunction]
pub(crate) fn run(
    py: Python<'_>,
    input: Input,
    dialects: Vec<Input>,
    language: Option<String>,
    entry: String,
    svl: Option<u32>,
    limits: GivenLimits,
) -> PyResult<Ran> {
    let language =
        input::language(language.as_deref())?.unwrap_or_else(|| Language::detect(input.bytes()));
    let mut options = RunOptions::default();
    options.entry = entry;
    options.limits = limits.limits();
    options.vector_length = svl.map(vector_length).transpose()?.unwrap_or_default();
    work::interruptible(py, |interrupt| {
        options.interrupt = interrupt.clone();
        let mut out = Vec::new();
        let mut err = Vec::new();
        let run = input.with_context(&dialects, |cx| {
            let module = inreg::parse_as(cx, input.bytes(), language)
                .map_err(|error| input.error(&error))?;
            interp::run(
                &module,
                &options,
                Console {
                    out: &mut out,
                    err: &mut err,
                },
            )
            .map_err(|error| input.error(&error))
        })?;
        let (status, results) = match run.ending {
            Ending::Stopped(stop) => return Err(input.error(&stop.diagnostic)),
            Ending::Exited(status) => (status, Vec::new()),
            Ending::Returned(results) => (0, results),
            _ => (0, Vec::new()),
        };
        let stats = [
            run.stats.loads,
            run.stats.stores,
            run.stats.calls,
            run.stats.steps,
        ];
        Ok((
            out,
            err,
            status,
            results,
            stats,
            input.describe(run.warning.as_slice()),
        ))
    })
}

/// What to compare an input with.
#[derive(FromPyObject)]
pub(crate) enum Other {
    Version(Input),
    After(Passes),
}

/// The seed, the runs of each function, the only function, the most steps of a function, the vector
/// lengths, whether arguments never overlap, and the percentage of coverage to require.
#[derive(FromPyObject)]
pub(crate) struct Thoroughness(
    u64,
    Option<u32>,
    Option<String>,
    Option<u64>,
    Vec<u32>,
    bool,
    f64,
);

/// A function, what differs, its arguments, and what the two versions give.
type Difference = (String, String, Vec<String>, String, String);

/// The verdict, the percentage of coverage, the summary, the differences and the warnings.
type Checked = (bool, f64, String, Vec<Difference>, Vec<String>);

#[pyfunction]
pub(crate) fn check(
    py: Python<'_>,
    before: Input,
    other: Other,
    dialects: Vec<Input>,
    reading: Reading,
    thoroughness: Thoroughness,
    limits: GivenLimits,
) -> PyResult<Checked> {
    let Thoroughness(seed, runs, function, function_steps, lengths, assume_no_alias, min_coverage) =
        thoroughness;
    let mut reading = reading.options(&before)?;
    reading.verify_each = true;
    reading.format = Some(Format::Text);
    let mut options = CheckOptions::default();
    options.seed = seed;
    options.runs = runs.unwrap_or(options.runs);
    options.function = function;
    options.function_steps = function_steps.unwrap_or(options.function_steps);
    options.aliasing = !assume_no_alias;
    options.min_coverage = min_coverage / 100.0;
    options.limits = limits.limits();
    options.threads = reading
        .threads
        .or_else(|| std::thread::available_parallelism().ok())
        .map_or(1, NonZeroUsize::get);
    if !lengths.is_empty() {
        options.vector_lengths = lengths
            .into_iter()
            .map(vector_length)
            .collect::<PyResult<_>>()?;
    }
    work::interruptible(py, |interrupt| {
        options.interrupt = interrupt.clone();
        before.with_context(&dialects, |cx| {
            let parse = |name: &str, bytes: &[u8]| {
                let language = reading.language.unwrap_or_else(|| Language::detect(bytes));
                inreg::parse_as(cx, bytes, language)
                    .map_err(|error| input::error(&Listing::new(name, bytes), &error))
            };
            let first = parse(&before.0, before.bytes())?;
            let (second, warnings) = match &other {
                Other::Version(after) => (parse(&after.0, after.bytes())?, Vec::new()),
                Other::After(passes) => {
                    let pipeline = passes.pipeline()?;
                    options.aliasing &= !pipeline.turns_on("assume-no-alias");
                    let done = inreg::optimize(cx, before.bytes(), &pipeline, &reading)
                        .map_err(|error| before.error(&error))?;
                    (
                        parse("<after the passes>", &done.text)?,
                        warnings(&before, &done.report),
                    )
                }
            };
            let report = interp::check(&first, &second, &options, &|_, _| {})
                .map_err(|error| before.error(&error))?;
            let differences = report.differences().cloned().map(|found| {
                (
                    found.function,
                    found.subject,
                    found.inputs,
                    found.before,
                    found.after,
                )
            });
            let summary: String = report
                .differences()
                .map(ToString::to_string)
                .chain([report.to_string()])
                .collect();
            Ok((
                report.passed(),
                100.0 * report.coverage().share(),
                summary,
                differences.collect(),
                warnings,
            ))
        })
    })
}
