//! `inreg run`, and the flags that it shares with `inreg check`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use annotate_snippets::{Group, Level};
use clap::Args;
use inreg_api::interp::{
    self, Cause, Console, Ending, Limits, RunOptions, Stats, Stop, VectorLength,
};
use inreg_api::ir::{Context, Module};
use inreg_api::{Diagnostic, Language};

use crate::dialects::Dialects;
use crate::failure::{Failure, say, show};
use crate::input::Input;
use crate::output;
use crate::source::From;

#[derive(Args)]
pub(crate) struct Shared {
    #[command(flatten)]
    pub(crate) dialects: Dialects,
    /// The input's language, if its content misleads
    #[arg(long, value_name = "LANGUAGE")]
    from: Option<From>,
    /// Stop a program after this many steps, of which most ops take one
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps, value_parser = quantity)]
    max_steps: u64,
    /// Stop a program that holds more than this many bytes, such as 512M or 4G
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().memory, value_parser = bytes)]
    max_memory: u64,
    /// Stop a program whose calls are nested deeper than this
    #[arg(long, value_name = "N", default_value_t = Limits::default().depth)]
    max_depth: usize,
}

/// A number that may end in K, M, G or T, which are powers of `unit`.
fn scaled(text: &str, unit: u64) -> Result<u64, String> {
    let power = ['k', 'm', 'g', 't']
        .iter()
        .position(|&suffix| text.to_ascii_lowercase().ends_with(suffix));
    let digits = &text[..text.len() - usize::from(power.is_some())];
    let number = digits
        .parse::<u64>()
        .ok()
        .and_then(|number| number.checked_mul(unit.pow(power.map_or(0, |power| power as u32 + 1))));
    number.ok_or_else(|| "expected a number below 2^64, such as 5000 or 20M".to_owned())
}

pub(crate) fn quantity(text: &str) -> Result<u64, String> {
    scaled(text, 1000)
}

fn bytes(text: &str) -> Result<u64, String> {
    scaled(text, 1024)
}

impl Shared {
    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        (limits.steps, limits.memory, limits.depth) =
            (self.max_steps, self.max_memory, self.max_depth);
        limits
    }

    pub(crate) fn language(&self, input: &Input) -> Language {
        self.from
            .map_or_else(|| Language::detect(input.text()), From::language)
    }

    pub(crate) fn parse<'cx>(
        &self,
        cx: &'cx Context,
        input: &Input,
    ) -> Result<Module<'cx>, Failure> {
        inreg_api::parse_as(cx, input.text(), self.language(input))
            .map_err(|error| input.report(&error, 0))
    }
}

#[derive(Args)]
#[command(args_override_self = true)]
pub(crate) struct Run {
    /// The program; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The function to start in; it takes no arguments, and its results are printed
    #[arg(short, long, value_name = "NAME", default_value = "main")]
    entry: String,
    /// The length of scalable vectors, in streaming mode and out of it: 128, 256, 512, 1024 or 2048
    #[arg(long, value_name = "BITS", default_value_t)]
    svl: VectorLength,
    /// Report the loads, stores, calls and steps that were executed
    #[arg(long)]
    stats: bool,
    /// Run a function on an input that `inreg check --save-input` wrote, and print all that it does
    #[arg(long, value_name = "INPUT", conflicts_with_all = ["entry", "svl", "stats"])]
    replay: Option<PathBuf>,
    #[command(flatten)]
    shared: Shared,
}

impl Run {
    pub(crate) fn run(&self) -> Result<(), Failure> {
        let cx = self.shared.dialects.context()?;
        let input = Input::read_quotable(cx, &self.file)?;
        let module = self.shared.parse(cx, &input)?;
        if let Some(note) = interp::note_on_schedule(&module.body) {
            show(&[input.quote(
                Group::with_title(Level::NOTE.primary_title(note.message())),
                note.offset() as usize,
            )]);
        }
        if let Some(saved) = &self.replay {
            return self.replay(&input, &module, &Input::read(saved)?);
        }
        // Standard output flushes at each line by itself, which only a terminal needs.
        let mut out = BufWriter::with_capacity(
            if io::stdout().is_terminal() {
                0
            } else {
                1 << 16
            },
            io::stdout().lock(),
        );
        let console = Console {
            out: &mut out,
            err: &mut io::stderr(),
        };
        let mut options = RunOptions::default();
        options.entry = self.entry.trim_start_matches('@').to_owned();
        (options.limits, options.vector_length) = (self.shared.limits(), self.svl);
        let run =
            interp::run(&module, &options, console).map_err(|error| input.report(&error, 0))?;

        let results = if let Ending::Returned(results) = &run.ending {
            &results[..]
        } else {
            &[]
        };
        let written = results
            .iter()
            .try_for_each(|result| writeln!(out, "{result}"))
            .and_then(|()| out.flush());
        written.map_err(|error| Failure::io("write", "the output", &error))?;
        if let Some(warning) = &run.warning {
            show(&[input.quote(
                Group::with_title(Level::WARNING.primary_title(warning.message())),
                warning.offset() as usize,
            )]);
        }
        let ending = match run.ending {
            Ending::Exited(status) if status as u8 != 0 => Err(Failure::Status(status as u8)),
            Ending::Stopped(stop) => Err(report_stop(&input, &stop)),
            _ => Ok(()),
        };
        if self.stats {
            let Stats {
                loads,
                stores,
                calls,
                steps,
                ..
            } = run.stats;
            say(&format!(
                "loads: {loads}\nstores: {stores}\ncalls: {calls}\nsteps: {steps}"
            ));
        }
        ending
    }

    fn replay(&self, input: &Input, module: &Module<'_>, saved: &Input) -> Result<(), Failure> {
        let mut options = RunOptions::default();
        options.limits = self.shared.limits();
        let replayed = interp::replay(module, &String::from_utf8_lossy(saved.text()), &options);
        let (mut lines, ending) = replayed.map_err(|error| input.report(&error, 0))?;
        if let Ending::Returned(results) = &ending {
            lines.extend_from_slice(results);
        }
        output::write(Path::new("-"), |out| {
            lines.iter().try_for_each(|line| writeln!(out, "{line}"))
        })?;
        match ending {
            Ending::Stopped(stop) => Err(report_stop(input, &stop)),
            _ => Ok(()),
        }
    }
}

/// Shows where a program stopped, and which flag would let it go on.
pub(crate) fn report_stop(
    input: &Input,
    Stop {
        cause, diagnostic, ..
    }: &Stop,
) -> Failure {
    let flag = match cause {
        Cause::Output(kind) => return Failure::io("write", "the output", &io::Error::from(*kind)),
        Cause::StepLimit => "--max-steps",
        Cause::MemoryLimit => "--max-memory",
        Cause::DepthLimit => "--max-depth",
        _ => return input.report(diagnostic, 0),
    };
    let error = Diagnostic::new(
        diagnostic.offset(),
        format!("{diagnostic}\n{flag} sets this limit"),
    );
    input.report(
        &diagnostic.notes().iter().fold(error, |error, note| {
            error.with_note(note.offset, &note.message)
        }),
        0,
    )
}
