//! `inreg check`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use inreg_api::interp::{self, Cause, CheckOptions, Report, VectorLength};
use inreg_api::ir::Context;
use inreg_api::{Options, Pipeline};

use crate::failure::{Failure, say};
use crate::input::Input;
use crate::output::Inputs;
use crate::progress::Indicator;
use crate::run::{self, Shared, quantity};
use crate::{output, reports};

const ASSUME_NO_ALIAS: &str = "assume-no-alias";

#[derive(Args)]
#[command(args_override_self = true)]
pub(crate) struct Check {
    /// The original; `-` is standard input
    #[arg(default_value = "-")]
    before: PathBuf,
    /// What a tool made of it; or else give passes, and inreg makes it
    after: Option<PathBuf>,
    /// Decides the inputs
    #[arg(long, value_name = "N", default_value_t = CheckOptions::default().seed)]
    seed: u64,
    /// How many seeded inputs each function is run on; the search for others grows with it
    #[arg(long, value_name = "N", default_value_t = CheckOptions::default().runs, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Check only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Discard a run of a function other than `@main` after this many steps
    #[arg(long, value_name = "N", default_value_t = CheckOptions::default().function_steps, value_parser = quantity)]
    max_function_steps: u64,
    /// Fail unless this share of the changed functions, and of the changed blocks, was exercised
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=100))]
    min_coverage: u8,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Write the input of the first difference to this file, for `inreg run --replay`
    #[arg(long, value_name = "FILE")]
    save_input: Option<PathBuf>,
    /// Try only these lengths of scalable vectors, and not all from 128 to 2048
    #[arg(long, value_name = "BITS", value_delimiter = ',')]
    svl: Vec<VectorLength>,
    /// Try no arguments that overlap each other or a global, and let the passes assume so
    #[arg(long)]
    assume_no_alias: bool,
    /// Optimize LLVM IR functions that are `optnone`, as all are under plain `clang -O0`
    #[arg(long)]
    ignore_optnone: bool,
    /// Use at most this many threads; the output is the same for any number
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    shared: Shared,
}

impl Check {
    pub(crate) fn run(&self, mut pipeline: Pipeline) -> Result<(), Failure> {
        let misuse = match &self.after {
            Some(_) if !pipeline.is_empty() => Some("give a second file or passes, not both"),
            Some(after) if after == Path::new("-") && *after == self.before => {
                Some("only one file can be standard input")
            }
            None if pipeline.is_empty() => Some("there is nothing to compare the file with"),
            _ => None,
        };
        if let Some(misuse) = misuse {
            return Err(Failure::Usage(format!(
                "{misuse}\n`inreg check FILE --promote` checks passes, and `inreg check BEFORE AFTER` any tool"
            )));
        }
        if let Some(saved) = &self.save_input {
            let read = [&self.before]
                .into_iter()
                .chain(&self.after)
                .map(PathBuf::as_path);
            Inputs::new(read.chain(self.shared.dialects.files()))
                .spare_from("--save-input", saved)?;
        }
        if self.assume_no_alias {
            pipeline
                .set_option(ASSUME_NO_ALIAS, "true")
                .expect("'true' is a value");
        }
        let cx = self.shared.dialects.context()?;
        let before = Input::read_quotable(cx, &self.before)?;
        let first = self.shared.parse(cx, &before)?;
        let after = self.after.as_ref().map_or_else(
            || self.optimize(cx, &before, &pipeline),
            |after| Input::read_quotable(cx, after),
        )?;
        let second = self.shared.parse(cx, &after)?;

        let indicator = Indicator::of_share("checking");
        let bar = indicator.bar();
        let progress = |done: usize, all: usize| {
            if let Some(bar) = &bar {
                bar.set_length(all as u64);
                bar.set_position(done as u64);
            }
        };
        let report = interp::check(&first, &second, &self.options(&pipeline), &progress);
        drop(indicator);
        let report = report.map_err(|error| before.report(&error, 0))?;

        let replay = report
            .differences()
            .find_map(|difference| difference.replay.as_ref());
        if let Some((path, text)) = self.save_input.as_ref().zip(replay) {
            output::write(path, |out| out.write_all(text.as_bytes()))?;
        }
        // The verdict stands even if nobody reads it.
        match self.print(&report, &before, &after) {
            Ok(()) | Err(Failure::ClosedPipe) if !report.passed() => Err(Failure::Reported),
            printed => printed,
        }
    }

    fn print(&self, report: &Report, before: &Input, after: &Input) -> Result<(), Failure> {
        let print = |text: &dyn std::fmt::Display| {
            output::write(Path::new("-"), |out| write!(out, "{text}"))
        };
        if self.json {
            let listing = before.listing();
            return print(&report.to_json(&|offset| listing.line_and_column(offset).0));
        }
        for difference in report.differences() {
            print(difference)?;
            if let Some(stop) = difference
                .stop
                .as_ref()
                .filter(|stop| stop.cause == Cause::Undefined)
            {
                _ = run::report_stop(after, stop);
            }
        }
        print(report)
    }

    fn options(&self, pipeline: &Pipeline) -> CheckOptions {
        let mut options = CheckOptions::default();
        (options.seed, options.runs) = (self.seed, self.runs);
        (options.limits, options.function_steps) = (self.shared.limits(), self.max_function_steps);
        options.function = self
            .function
            .as_ref()
            .map(|name| name.trim_start_matches('@').to_owned());
        options.aliasing = !self.assume_no_alias && !pipeline.turns_on(ASSUME_NO_ALIAS);
        if !self.svl.is_empty() {
            options.vector_lengths.clone_from(&self.svl);
        }
        options.min_coverage = f64::from(self.min_coverage) / 100.0;
        options.threads = self
            .threads
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get);
        options
    }

    /// The text that `inreg opt` would print, so that its printer is checked too.
    fn optimize(&self, cx: &Context, input: &Input, pipeline: &Pipeline) -> Result<Input, Failure> {
        let mut options = Options::default();
        (options.language, options.threads) = (Some(self.shared.language(input)), self.threads);
        options.format = Some(inreg_api::Format::Text);
        (options.verify_each, options.ignore_optnone) = (true, self.ignore_optnone);
        let optimized = inreg_api::optimize(cx, input.text(), pipeline, &options)
            .map_err(|error| input.report(&error, 0))?;
        if optimized.report.skipped_optnone > 0 {
            say(&reports::optnone(optimized.report.skipped_optnone));
        }
        Ok(Input::new(
            format!("<{} after the passes>", input.name),
            optimized.text,
        ))
    }
}
