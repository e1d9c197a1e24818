//! A list of passes, and running it.

mod text;

use std::time::{Duration, Instant};

use inreg_ir::{Body, Op, Symbols, Verifier};

pub use self::text::PipelineError;
use crate::passes::{Action, Log, ModuleLog, Pass, Settings};
use crate::remarks::Ledger;
use crate::{Diagnostic, Options, PassInfo, PassReport, Report};

/// Passes to run in order.
///
/// It is parsed from either peer's spelling: `mem2reg,sroa`, `function(sroa<modify-cfg>)` or
/// `builtin.module(func.func(mem2reg{region-simplify=false}))`.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
struct Step {
    pass: &'static PassInfo,
    settings: Settings,
    /// The only kind of op to run in, such as `func.func`.
    anchor: Option<String>,
}

impl Pipeline {
    /// Whether there are no passes.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Adds the passes of another pipeline after these.
    pub fn append(&mut self, later: Pipeline) {
        self.steps.extend(later.steps);
    }

    /// The passes, in order. One that stands for others, such as `test-lower-to-llvm`, has been
    /// replaced by those.
    pub fn passes(&self) -> impl Iterator<Item = &'static PassInfo> {
        self.steps.iter().map(|step| step.pass)
    }

    /// Keeps only the first `count` passes.
    pub fn truncate(&mut self, count: usize) {
        self.steps.truncate(count);
    }

    /// The first pass that must see the whole module.
    pub(crate) fn module_pass(&self) -> Option<&'static PassInfo> {
        self.passes()
            .find(|pass| matches!(pass.action, Action::Module(_)))
    }

    /// Verifies a body and runs the passes on every function of it, on this thread. The body is
    /// verified again after each pass, and the report has remarks. LLVM IR is not verified again,
    /// and its `optnone` functions are skipped.
    pub fn run(&self, body: &mut Body<'_>) -> Result<Report, Diagnostic> {
        self.run_with(
            body,
            &Options {
                verify_each: true,
                remarks: true,
                ..Options::default()
            },
        )
    }

    /// Likewise, but as the options `verify_each`, `remarks`, `timing` and `ignore_optnone` say.
    pub fn run_with(&self, body: &mut Body<'_>, options: &Options) -> Result<Report, Diagnostic> {
        if !inreg_ll::is_llvm_ir(body) {
            Verifier::default().verify(body)?;
        }
        self.runner(options).run(body)
    }

    /// Like [`run_with`](Self::run_with), for a body that is known to be valid.
    pub fn run_on_valid(
        &self,
        body: &mut Body<'_>,
        options: &Options,
    ) -> Result<Report, Diagnostic> {
        self.runner(options).run(body)
    }

    pub(crate) fn runner<'a>(&'a self, options: &Options) -> Runner<'a> {
        Runner {
            pipeline: self,
            passes: self
                .steps
                .iter()
                .map(|step| step.pass.start(&step.settings))
                .collect(),
            verifier: options.verify_each.then(Verifier::default),
            remarks: options.remarks,
            timing: options.timing,
            ignore_optnone: options.ignore_optnone,
        }
    }

    /// One report for a module, from those for its parts.
    pub(crate) fn join(&self, parts: impl IntoIterator<Item = Report>) -> Report {
        let blank = |&Step { pass, .. }| PassReport {
            pass,
            statistics: vec![0; pass.statistics.len()],
            time: Duration::ZERO,
        };
        let mut report = Report {
            passes: self.steps.iter().map(blank).collect(),
            ..Report::default()
        };
        parts.into_iter().for_each(|part| report.append(part));
        report
    }
}

/// One thread's instances of a pipeline's passes.
pub(crate) struct Runner<'a> {
    pipeline: &'a Pipeline,
    /// `None` for a pass on the whole module.
    passes: Vec<Option<Box<dyn Pass>>>,
    verifier: Option<Verifier>,
    remarks: bool,
    timing: bool,
    ignore_optnone: bool,
}

impl Runner<'_> {
    pub(crate) fn run(&mut self, body: &mut Body<'_>) -> Result<Report, Diagnostic> {
        if let Some(pass) = self
            .pipeline
            .module_pass()
            .filter(|_| inreg_ll::is_llvm_ir(body))
        {
            return Err(Diagnostic::new(
                0,
                format!(
                    "the pass '{}' works on MLIR, and this is LLVM IR",
                    pass.name
                ),
            ));
        }
        let mut functions = functions(body);
        let mut skipped = Vec::new();
        if !self.ignore_optnone && !self.passes.is_empty() && inreg_ll::is_llvm_ir(body) {
            skipped
                .extend(functions.extract_if(.., |op| body.attr(*op, "optimize_none").is_some()));
        }
        let mut report = Report {
            skipped_optnone: skipped.len(),
            ..self.run_on(body, functions)?
        };
        if self.remarks && !skipped.is_empty() {
            report.remarks.extend(
                skipped
                    .iter()
                    .flat_map(|&function| Ledger::open(body, function, true).close()),
            );
            report.remarks.sort_by_key(|remark| remark.subject.offset);
        }
        Ok(report)
    }

    fn run_on(
        &mut self,
        body: &mut Body<'_>,
        mut functions: Vec<Op>,
    ) -> Result<Report, Diagnostic> {
        let mut report = self.pipeline.join([]);
        // What the top block of a streamed body names is all in its outer module.
        let is_streamed = body.outer().is_some()
            && functions
                .iter()
                .all(|&function| body.parent(function).is_none());
        let mut symbols = if is_streamed {
            Symbols::default()
        } else {
            Symbols::of(body)?
        };
        let explained = functions.iter().filter(|_| self.remarks);
        let mut ledgers: Vec<Ledger> = explained
            .map(|&function| Ledger::open(body, function, false))
            .collect();
        for ((step, pass), totals) in self
            .pipeline
            .steps
            .iter()
            .zip(&mut self.passes)
            .zip(&mut report.passes)
        {
            let start = self.timing.then(Instant::now);
            if let Some(pass) = pass {
                for (index, &function) in functions.iter().enumerate() {
                    if step
                        .anchor
                        .as_ref()
                        .is_none_or(|anchor| anchor == body.op_name(function))
                    {
                        let statistics = &mut totals.statistics[..];
                        let ledger = ledgers.get_mut(index);
                        Log {
                            pass: step.pass,
                            function,
                            symbols: &symbols,
                            statistics,
                            ledger,
                        }
                        .run(pass.as_mut(), body);
                    }
                }
            } else if let Action::Module(run) = step.pass.action {
                // The functions that the ledgers follow may not outlive this pass.
                report
                    .remarks
                    .extend(ledgers.drain(..).flat_map(Ledger::close));
                run(
                    body,
                    &mut ModuleLog {
                        settings: &step.settings,
                        warnings: &mut report.warnings,
                    },
                )?;
                (functions, symbols) = (self::functions(body), Symbols::of(body)?);
            }
            totals.time = start.map_or(Duration::ZERO, |start| start.elapsed());
            // LLVM IR has rules of its own, which only its reader checks.
            let verifier = self
                .verifier
                .as_mut()
                .filter(|_| !inreg_ll::is_llvm_ir(body));
            if let Some(Err(error)) = verifier.map(|verifier| verifier.verify(body)) {
                let message = format!(
                    "a bug in inreg: after the pass '{}', {error}",
                    step.pass.name
                );
                return Err(Diagnostic::new(error.offset(), message));
            }
        }
        report
            .remarks
            .extend(ledgers.into_iter().flat_map(Ledger::close));
        Ok(report)
    }
}

/// The ops of a module that have something inside them.
fn functions(body: &Body<'_>) -> Vec<Op> {
    let mut items = body.items();
    items.retain(|&op| {
        body.regions(op)
            .iter()
            .any(|&region| body.entry(region).is_some())
    });
    items
}
