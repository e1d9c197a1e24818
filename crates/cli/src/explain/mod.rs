//! `inreg explain`.

mod dependences;
mod kernels;
mod nests;
mod text;
mod tiles;

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use inreg_api::did_you_mean;
use inreg_api::ir::{Body, Module, Op, Traits};
use inreg_api::{Language, Pipeline};
use inreg_driver::CompileOptions;

use self::dependences::Dependences;
use crate::compile::{Machine, Processor};
use crate::failure::Failure;
use crate::input::Input;
use crate::output;
use crate::progress::Indicator;
use crate::source::Source;

#[derive(Args)]
#[command(args_override_self = true, mut_arg("cpu", |cpu| cpu.requires("target")))]
pub(crate) struct Explain {
    /// The input; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    source: Source,
    /// Where to write the explanation
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Print one JSON array, with an object for each slot and for each access that a pass had to
    /// leave
    #[arg(long)]
    json: bool,
    /// Explain only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// List everything, however long that gets
    #[arg(long)]
    all: bool,
    /// Draw the function's control flow for Graphviz, with the stores, loads and merges of its
    /// slots
    #[arg(long, requires = "function", conflicts_with = "json")]
    dot: bool,
    /// Draw only this slot
    #[arg(long, value_name = "NAME", requires = "dot")]
    slot: Option<String>,
    /// List the dependences between the accesses of the input, and run no pass
    #[arg(long, conflicts_with = "dot")]
    dependences: bool,
    /// Say which path each linalg op takes when `inreg compile` compiles for this machine, after
    /// the passes, and chart the tiles; a kernel's only with --all
    #[arg(long, value_enum, conflicts_with_all = ["dot", "dependences"])]
    target: Option<Machine>,
    #[command(flatten)]
    processor: Processor,
}

impl Explain {
    pub(crate) fn run(&self, pipeline: Pipeline) -> Result<(), Failure> {
        output::Inputs::new(self.source.dialects.files().chain([&*self.file]))
            .spare(&self.output)?;
        let cx = self.source.dialects.context()?;
        let input = Input::read_quotable(cx, &self.file)?;
        let mut options = self.source.options(&input);
        let parse = |language: Option<Language>| {
            let language = language.unwrap_or_else(|| Language::detect(input.text()));
            inreg_api::parse_as(cx, input.text(), language).map_err(|error| input.report(&error, 0))
        };
        if let Some(name) = self.function_name().filter(|_| self.dot) {
            let module = parse(options.language)?;
            let listing = input.listing();
            let function = find_function(&module.body, name)?;
            let drawing =
                inreg_api::Drawing::new(&module.body, &listing, function, self.slot.as_deref())
                    .map_err(|error| Failure::Message(error.to_string()))?;
            return output::write(&self.output, |out| drawing.write(out));
        }
        if self.dependences {
            return self.list_dependences(&parse(options.language)?.body, &input, &pipeline);
        }
        if let Some(machine) = self.target {
            return self.explain_target(
                [parse(options.language)?, parse(options.language)?],
                machine,
                &input,
                &pipeline,
            );
        }
        options.remarks = true;
        if input.is_binary() && Language::detect(input.text()) == Language::Mlir {
            // Only bytecode can hold what other dialects have encoded in their own way.
            options.format = Some(inreg_api::Format::Binary);
        }
        let report = Indicator::during("optimizing", || {
            inreg_api::optimize_to(cx, input.text(), &pipeline, &options, &mut std::io::sink())
        });
        let report = report.map_err(|error| input.report(&error.into_diagnostic(), 0))?;
        crate::dialects::note_text(report.kept_as_text);
        let mut remarks = report.remarks;
        if let Some(name) = self.function_name() {
            if remarks.iter().all(|remark| remark.function != name) {
                let module =
                    inreg_api::parse(cx, input.text()).map_err(|error| input.report(&error, 0))?;
                find_function(&module.body, name)?;
            }
            remarks.retain(|remark| remark.function == name);
        }
        let listing = input.listing();
        output::write(&self.output, |out| {
            let mut out = BufWriter::with_capacity(1 << 16, out);
            if self.json {
                listing.write_remarks_as_json(&mut out, &remarks)?;
            } else {
                let (loops, memory): (Vec<_>, Vec<_>) = remarks
                    .into_iter()
                    .partition(|remark| nests::as_nest(remark).is_some());
                text::write(
                    &mut out,
                    &listing,
                    &memory,
                    self.all || self.function.is_some(),
                )?;
                nests::write_text(&mut out, &listing, &loops)?;
            }
            out.flush()
        })
    }

    fn list_dependences(
        &self,
        body: &Body<'_>,
        input: &Input,
        pipeline: &Pipeline,
    ) -> Result<(), Failure> {
        let functions = match self.function_name() {
            Some(name) => vec![find_function(body, name)?],
            None => body
                .walk_all()
                .filter(|&op| body.has(op, Traits::FUNCTION))
                .collect(),
        };
        let mut options = inreg_api::dependence::Options::default();
        options.assume_no_alias = pipeline.turns_on("assume-no-alias");
        let dependences = Dependences {
            body,
            symbols: inreg_api::ir::Symbols::of(body).map_err(|error| input.report(&error, 0))?,
            functions,
            options,
            listing: &input.listing(),
        };
        output::write(&self.output, |out| {
            let mut out = BufWriter::new(out);
            if self.json {
                dependences.write_json(&mut out)
            } else {
                dependences.write_text(&mut out)
            }?;
            out.flush()
        })
    }

    /// Each of two copies of the module is lowered as far as one question needs.
    fn explain_target(
        &self,
        [mut early, mut module]: [Module<'_>; 2],
        machine: Machine,
        input: &Input,
        pipeline: &Pipeline,
    ) -> Result<(), Failure> {
        let mut options = CompileOptions::default();
        let name = self.function_name();
        options.target = machine.target();
        options.cpu = self.processor.cpu();
        name.map(|name| find_function(&module.body, name))
            .transpose()?;
        let choices = pipeline
            .run(&mut early.body)
            .and_then(|_| inreg_driver::choices(&mut early, &options));
        let mut choices = choices.map_err(|error| input.report(&error, 0))?;
        choices.retain(|choice| name.is_none_or(|name| choice.function == name));
        let charts = pipeline
            .run(&mut module.body)
            .and_then(|_| inreg_driver::chart(&mut module, &options));
        let mut charts = charts.map_err(|error| input.report(&error, 0))?;
        charts.retain(
            |chart| match kernels::has_tiles(&choices, &chart.function) {
                true => self.all,
                false => name.is_none_or(|name| chart.function == name),
            },
        );
        let listing = input.listing();
        output::write(&self.output, |out| {
            let mut out = BufWriter::new(out);
            if self.json {
                kernels::write_json(&mut out, &listing, &choices)?;
                tiles::finish_json(&mut out, &listing, &charts, choices.len())?;
            } else {
                kernels::write_text(&mut out, &listing, &choices)?;
                if choices.is_empty() || !charts.is_empty() {
                    out.write_all(if choices.is_empty() { b"" } else { b"\n" })?;
                    tiles::write_text(&mut out, &listing, &charts)?;
                }
            }
            out.flush()
        })
    }

    fn function_name(&self) -> Option<&str> {
        self.function
            .as_deref()
            .map(|name| name.strip_prefix('@').unwrap_or(name))
    }
}

fn name_of<'a>(body: &'a Body<'_>, op: Op) -> Option<&'a str> {
    str::from_utf8(body.cx().bytes(body.symbol_name(op)?)).ok()
}

fn find_function(body: &Body<'_>, name: &str) -> Result<Op, Failure> {
    let is_in_unknown_op = |&op: &Op| {
        !body.regions(op).is_empty()
            && body
                .parent(op)
                .is_some_and(|parent| body.decl(parent).is_none())
    };
    let mut items = body.items();
    items.extend(body.walk_all().filter(is_in_unknown_op));
    items
        .iter()
        .copied()
        .find(|&op| name_of(body, op) == Some(name))
        .ok_or_else(|| {
            let nearest = did_you_mean(name, items.iter().filter_map(|&op| name_of(body, op)));
            Failure::Message(format!("there is no function '{name}'{nearest}"))
        })
}

/// Text of the user's as a terminal should get it.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Writes `before`, and then `text` as a string of JSON.
fn string(out: &mut impl Write, before: &str, text: &str) -> std::io::Result<()> {
    out.write_all(before.as_bytes())?;
    Ok(serde_json::to_writer(out, text)?)
}
