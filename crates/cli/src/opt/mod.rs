//! `inreg opt`.

mod dumps;
mod expectations;
mod files;

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use inreg_api::ir::Context;
use inreg_api::{Diagnostic, Format, Language, Options, Pipeline, Report, TransformError};

use self::dumps::Dumps;
use self::expectations::Expectations;
use self::files::Files;
use crate::dialects;
use crate::failure::{Failure, say};
use crate::input::Input;
use crate::output::{self, Output};
use crate::progress::Indicator;
use crate::reports;
use crate::source::Source;

/// The line between the parts of a file under `--split-input-file`.
const SPLIT_MARKER: &str = "// -----";

/// A context only grows, so one that has seen this many bytes makes way for a new one.
const BYTES_PER_CONTEXT: usize = 16 << 20;
/// Some tables of a part are as long as its context, which all earlier parts have added to.
const PARTS_PER_CONTEXT: usize = 500;

/// A shorter text is done before anyone waits for it.
const SHORTEST_FOLLOWED: usize = 64 << 10;

#[derive(Args)]
#[command(args_override_self = true)]
pub(crate) struct Opt {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    source: Source,
    /// Write text, even if the input is bitcode
    #[arg(short = 'S')]
    text: bool,
    /// Write MLIR as bytecode
    #[arg(long, conflicts_with_all = ["text", "split_input_file"])]
    emit_bytecode: bool,
    /// Write LLVM IR as bitcode, even if the input is text
    #[arg(long, conflicts_with_all = ["text", "split_input_file", "emit_bytecode"])]
    emit_bitcode: bool,
    /// Write nothing
    #[arg(long)]
    disable_output: bool,
    /// Treat each part between `// -----` lines as a file of its own
    #[arg(long)]
    split_input_file: bool,
    /// Give LLVM IR this data layout, in place of its own
    #[arg(long, value_name = "LAYOUT", value_parser = parse_layout)]
    data_layout: Option<String>,
    /// Print MLIR ops in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print MLIR locations
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Spell MLIR attributes out where they are used, and define no aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Print all LLVM IR from its parsed form, instead of copying what did not change
    #[arg(long)]
    reprint: bool,
    /// Verify after each pass, and not only the input
    #[arg(long)]
    verify_each: bool,
    #[command(flatten)]
    expectations: Expectations,
    #[command(flatten)]
    dumps: Dumps,
    /// Report where the time went
    #[arg(long, visible_alias = "time-passes")]
    mlir_timing: bool,
    /// Report what each pass did
    #[arg(long, visible_alias = "stats")]
    mlir_pass_statistics: bool,
}

fn parse_layout(layout: &str) -> Result<String, String> {
    inreg_api::llvm::DataLayout::check_string(layout.as_bytes())?;
    let is_plain = layout
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-:".contains(&byte));
    if is_plain {
        Ok(layout.to_owned())
    } else {
        Err("a layout has only letters, digits, '-' and ':'".to_owned())
    }
}

/// One input on its way.
struct Job<'a> {
    opt: &'a Opt,
    cx: &'a Context,
    pipeline: &'a Pipeline,
    input: &'a Input,
    options: Options,
    /// A progress bar would then be mixed with the output.
    writes_to_terminal: bool,
    steps: Vec<(&'static str, Duration)>,
    kept_as_text: BTreeSet<String>,
}

impl Opt {
    /// A file that fails does not stop the others. The command began at `start`.
    pub(crate) fn run(&self, pipeline: &Pipeline, mut start: Instant) -> Result<(), Failure> {
        self.dumps.check(pipeline)?;
        let files = self.files.pairs()?;
        self.spare_inputs(&files)?;
        let _held_open = self.files.shared_device().map(Output::open).transpose()?;
        // Freeing the last would only delay the exit.
        let mut cx = ManuallyDrop::new(self.source.dialects.load()?);
        let mut bytes = 0;
        let mut status = Ok(());
        for (path, destination) in &files {
            if bytes > BYTES_PER_CONTEXT {
                (*cx, bytes) = (self.source.dialects.load()?, 0);
            }
            match self.run_on(&cx, pipeline, (path, destination), start, &mut bytes) {
                Err(failure @ (Failure::Message(_) | Failure::Reported)) => {
                    status = Err(failure.reported())
                }
                Err(Failure::ClosedPipe) => break,
                other => other?,
            }
            start = Instant::now();
        }
        status
    }

    /// An input may be replaced only by a new version of itself, and only if the user names it.
    fn spare_inputs(&self, files: &[(&Path, PathBuf)]) -> Result<(), Failure> {
        let is_new_version = self.files.replace_themselves()
            && !self.expectations.are_checked()
            && !files.iter().any(|file| output::is_descriptor(&file.1));
        let sources = files.iter().map(|file| file.0).filter(|_| !is_new_version);
        let inputs = output::Inputs::new(self.source.dialects.files().chain(sources));
        files
            .iter()
            .try_for_each(|(_, destination)| inputs.spare(destination))
    }

    fn run_on(
        &self,
        cx: &Context,
        pipeline: &Pipeline,
        (path, destination): (&Path, &Path),
        start: Instant,
        bytes: &mut usize,
    ) -> Result<(), Failure> {
        let start_up = start.elapsed();
        let input = Input::read(path)?;
        *bytes += input.text().len();
        let options = self.options(&input);
        let language = options
            .language
            .unwrap_or_else(|| Language::detect(input.text()));
        if self.data_layout.is_some() && language != Language::LlvmIr {
            return Err(Failure::Message(format!(
                "--data-layout is for LLVM IR, and {} is MLIR",
                input.name
            )));
        }
        self.check_format(&input, language, destination)?;
        let mut job = Job {
            opt: self,
            cx,
            pipeline,
            input: &input,
            options,
            writes_to_terminal: self.writes_to_stdout(destination) && io::stdout().is_terminal(),
            steps: vec![
                ("Start-up", start_up),
                ("Input", start.elapsed() - start_up),
            ],
            kept_as_text: BTreeSet::new(),
        };
        job.write_parts(match self.disable_output {
            true => Output::nowhere(),
            false => Output::open(destination)?,
        })?;
        dialects::note_text(job.kept_as_text);
        if self.mlir_timing {
            say(&reports::timing(start.elapsed(), &job.steps));
        }
        Ok(())
    }

    /// Fails if the output is to be binary, and cannot be.
    fn check_format(
        &self,
        input: &Input,
        language: Language,
        destination: &Path,
    ) -> Result<(), Failure> {
        let name = &input.name;
        let format = match language {
            Language::LlvmIr if self.emit_bytecode => {
                let message = format!("--emit-bytecode is for MLIR, and {name} is LLVM IR");
                return Err(Failure::Message(message));
            }
            Language::Mlir if self.emit_bitcode => {
                let message = format!("--emit-bitcode is for LLVM IR, and {name} is MLIR");
                return Err(Failure::Message(message));
            }
            _ if self.emit_bytecode => "bytecode",
            _ if self.emit_bitcode || (input.is_bitcode() && !self.text) => "bitcode",
            _ => return Ok(()),
        };
        let is_stdout = self.writes_to_stdout(destination);
        if is_stdout && self.files.are_several() {
            Err(Failure::Usage(format!(
                "the {format} of several files cannot share one output\n\
                 -S writes text; -o FOLDER/ and --in-place write a file for each."
            )))
        } else if is_stdout && io::stdout().is_terminal() {
            Err(Failure::Message(format!(
                "{format} is not written to a terminal\n-S writes text, and -o names a file."
            )))
        } else {
            Ok(())
        }
    }

    fn writes_to_stdout(&self, destination: &Path) -> bool {
        destination == Path::new("-") && !self.disable_output
    }

    fn options(&self, input: &Input) -> Options {
        let mut options = self.source.options(input);
        options.data_layout.clone_from(&self.data_layout);
        if self.emit_bytecode || self.emit_bitcode {
            options.format = Some(Format::Binary);
        } else if self.text {
            options.format = Some(Format::Text);
        }
        options.generic = self.mlir_print_op_generic;
        options.locations = self.mlir_print_debuginfo;
        options.without_aliases = self.mlir_print_local_scope;
        options.reprint = self.reprint;
        options.verify_each = self.verify_each;
        options.timing = self.mlir_timing;
        options
    }
}

impl Job<'_> {
    /// As with mlir-opt, the parts that succeed reach standard output even if others fail.
    fn write_parts(&mut self, mut output: Output) -> Result<(), Failure> {
        let text = self.input.text();
        let mut status = Ok(());
        let parts = if self.opt.split_input_file && !self.input.is_binary() {
            parts(text)
        } else {
            std::iter::once(0..text.len()).collect()
        };
        let mut fresh_context = None;
        for (index, part) in parts.into_iter().enumerate() {
            if index % PARTS_PER_CONTEXT == PARTS_PER_CONTEXT - 1 {
                fresh_context = Some(self.opt.source.dialects.load()?);
            }
            let cx = fresh_context.as_ref().unwrap_or(self.cx);
            if index > 0 {
                writeln!(output.writer(), "{SPLIT_MARKER}")
                    .map_err(|error| output.failure(&error))?;
            }
            // LLVM IR is written before all of it has been read, and nobody may see the start of a
            // wrong file.
            let language = self
                .options
                .language
                .unwrap_or_else(|| Language::detect(&text[part.clone()]));
            let is_held = language == Language::LlvmIr
                && (!output.is_tentative() || self.opt.expectations.are_checked());
            let mut held = Vec::new();
            let result = self.optimize(
                cx,
                part.clone(),
                if is_held { &mut held } else { output.writer() },
            );
            let result = match result
                .and_then(|report| Ok(output.writer().write_all(&held).map(|()| report)?))
            {
                Err(TransformError::Output(error)) => return Err(output.failure(&error)),
                result => result.map_err(TransformError::into_diagnostic),
            };
            status = self.conclude(part.clone(), &result).and(status);
            if self.opt.split_input_file {
                self.options.lines_before += memchr::memchr_iter(b'\n', &text[part]).count() as u32;
            }
        }
        status?;
        let start = Instant::now();
        output.commit()?;
        self.steps.push(("Output", start.elapsed()));
        Ok(())
    }

    fn optimize(
        &self,
        cx: &Context,
        part: Range<usize>,
        out: &mut (dyn Write + Send),
    ) -> Result<Report, TransformError> {
        let text = &self.input.text()[part];
        self.opt.dumps.show(cx, text, self.pipeline, &self.options);
        let mut options = self.options.clone();
        let is_shown = text.len() >= SHORTEST_FOLLOWED && !self.writes_to_terminal;
        let indicator = is_shown.then(|| Indicator::of_share("optimizing"));
        let bar = indicator.as_ref().and_then(Indicator::bar);
        bar.iter().for_each(|bar| bar.set_length(text.len() as u64));
        let advance = move |bytes| bar.iter().for_each(|bar| bar.inc(bytes as u64));
        options.progress = self.input.progress(advance);
        inreg_api::optimize_to(cx, text, self.pipeline, &options, out)
    }

    /// Says what there is to say about a part, and whether it counts as a success.
    fn conclude(
        &mut self,
        part: Range<usize>,
        result: &Result<Report, Diagnostic>,
    ) -> Result<(), Failure> {
        if let Ok(report) = result {
            self.steps.extend(reports::steps(report));
            self.kept_as_text
                .extend(report.kept_as_text.iter().cloned());
            if self.opt.files.are_several()
                && (report.skipped_optnone > 0 || self.opt.mlir_pass_statistics)
            {
                say(&format!("{}:", self.input.name));
            }
            if report.skipped_optnone > 0 {
                say(&reports::optnone(report.skipped_optnone));
            }
            if self.opt.mlir_pass_statistics {
                say(&reports::statistics(report));
            }
        }
        if self.opt.expectations.are_checked() {
            return self.opt.expectations.check(self.input, part, result);
        }
        let report = result
            .as_ref()
            .map_err(|error| self.input.report(error, part.start))?;
        self.input.warn(&report.warnings, part.start);
        Ok(())
    }
}

/// The parts of a text between its marker lines.
fn parts(text: &[u8]) -> Vec<Range<usize>> {
    let is_whole_line = |&at: &usize| {
        let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\r');
        let before = text[..at].iter().rev().find(|byte| !is_blank(byte));
        let after = text[at + SPLIT_MARKER.len()..]
            .iter()
            .find(|byte| !is_blank(byte));
        [before, after]
            .into_iter()
            .flatten()
            .all(|&byte| byte == b'\n')
    };
    let mut start = 0;
    let ends = memchr::memmem::find_iter(text, SPLIT_MARKER)
        .filter(is_whole_line)
        .chain([text.len()]);
    ends.map(|end| std::mem::replace(&mut start, end + SPLIT_MARKER.len())..end)
        .collect()
}
