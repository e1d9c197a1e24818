//! `inreg opt`.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use inreg::{Diagnostic, Optimized, Options, Pipeline};

use crate::failure::{Failure, say};
use crate::input::Input;
use crate::source::Source;
use crate::{output, reports};

/// The line between the parts of a file under `--split-input-file`.
const SPLIT_MARKER: &str = "// -----";

#[derive(Args)]
#[command(args_override_self = true)]
pub(crate) struct Opt {
    #[command(flatten)]
    source: Source,
    /// Where to write the result, which is written whole or not at all
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Write text, even if the input is bitcode
    #[arg(short = 'S')]
    text: bool,
    /// Write nothing
    #[arg(long)]
    disable_output: bool,
    /// Treat each part between `// -----` lines as a file of its own
    #[arg(long)]
    split_input_file: bool,
    /// Print MLIR ops in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print MLIR locations
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print all LLVM IR from its parsed form, instead of copying what did not change
    #[arg(long)]
    reprint: bool,
    /// Verify after each pass, and not only the input
    #[arg(long)]
    verify_each: bool,
    /// Report where the time went
    #[arg(long, visible_alias = "time-passes")]
    mlir_timing: bool,
    /// Report what each pass did
    #[arg(long, visible_alias = "stats")]
    mlir_pass_statistics: bool,
}

impl Opt {
    fn options(&self, input: &Input) -> Options {
        let mut options = self.source.options(input);
        options.generic = self.mlir_print_op_generic;
        options.locations = self.mlir_print_debuginfo;
        options.reprint = self.reprint;
        options.verify_each = self.verify_each;
        options.timing = self.mlir_timing;
        options
    }

    pub(crate) fn run(&self, pipeline: &Pipeline) -> Result<(), Failure> {
        let start = Instant::now();
        let input = Input::read(&self.source.file)?;
        let mut steps = vec![("Input", start.elapsed())];
        let (cx, text, mut options) = (self.source.dialects.context()?, input.text(), self.options(&input));

        let (mut results, mut failure) = (Vec::new(), None);
        for part in if self.split_input_file { parts(text) } else { std::iter::once(0..text.len()).collect() } {
            let result = inreg::optimize(cx, &text[part.clone()], pipeline, &options);
            let result = result.map_err(|error| failure = Some(input.report(&error, part.start))).ok();
            if let Some(Optimized { report, .. }) = &result {
                input.warn(&report.warnings, part.start);
                steps.extend(reports::steps(report));
                if report.skipped_optnone > 0 {
                    say(&reports::optnone(report.skipped_optnone));
                }
                if self.mlir_pass_statistics {
                    say(&reports::statistics(report));
                }
            }
            results.push(result);
            if self.split_input_file {
                options.lines_before += memchr::memchr_iter(b'\n', &text[part]).count() as u32;
            }
        }

        // As with mlir-opt, the parts that succeeded still reach standard output.
        let writing = Instant::now();
        if let Some(llvm) = input.disassembler.as_ref().filter(|_| !self.text) {
            if let Some(result) = results.pop().flatten().filter(|_| !self.disable_output) {
                let bitcode = llvm.assemble(&self.output, |out| result.write_to(out))?;
                output::write(&self.output, |out| out.write_all(&bitcode))?;
            }
        } else if !self.disable_output && (failure.is_none() || self.output.as_os_str() == "-") {
            let mut too_long: Option<Diagnostic> = None;
            let written = output::write(&self.output, |out| {
                let written = results.into_iter().enumerate().try_for_each(|(index, result)| {
                    if index > 0 {
                        writeln!(out, "{SPLIT_MARKER}")?;
                    }
                    result.map_or(Ok(()), |result| result.write_to(out))
                });
                written.inspect_err(|error| too_long = error.get_ref().and_then(|inner| inner.downcast_ref()).cloned())
            });
            written.map_err(|failure| too_long.map_or(failure, |error| input.report(&error, 0)))?;
        }
        if self.mlir_timing {
            steps.push(("Output", writing.elapsed()));
            say(&reports::timing(start.elapsed(), &steps));
        }
        failure.map_or(Ok(()), Err)
    }
}

/// The parts of a text between its marker lines.
fn parts(text: &[u8]) -> Vec<Range<usize>> {
    let is_whole_line = |&at: &usize| {
        let line_start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
        text[line_start..]
            .split(|&byte| byte == b'\n')
            .next()
            .is_some_and(|line| line.trim_ascii() == SPLIT_MARKER.as_bytes())
    };
    let mut start = 0;
    let ends = memchr::memmem::find_iter(text, SPLIT_MARKER).filter(is_whole_line).chain([text.len()]);
    ends.map(|end| std::mem::replace(&mut start, end + SPLIT_MARKER.len())..end).collect()
}
