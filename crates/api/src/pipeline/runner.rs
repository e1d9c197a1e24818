//! Runs a pipeline on a body: each pass on every function, and then the next pass.

use std::time::{Duration, Instant};

use inreg_dialects::llvm;
use inreg_ir::{Body, Op, Symbols, Verifier};

use super::Pipeline;
use crate::pass::{Counters, Function, Instance, WholeModule};
use crate::remarks::RemarkLog;
use crate::{Diagnostic, Options, Report};

/// One thread's instances of a pipeline's passes.
pub(crate) struct Runner<'a> {
    pipeline: &'a Pipeline,
    instances: Vec<Instance>,
    verifier: Option<Verifier>,
    remarks: bool,
    timing: bool,
    ignore_optnone: bool,
}

impl<'a> Runner<'a> {
    pub(super) fn new(pipeline: &'a Pipeline, options: &Options) -> Self {
        Self {
            pipeline,
            instances: pipeline
                .steps
                .iter()
                .map(|step| step.pass.instance())
                .collect(),
            verifier: options.verify_each.then(Verifier::default),
            remarks: options.remarks,
            timing: options.timing,
            ignore_optnone: options.ignore_optnone,
        }
    }

    pub(crate) fn run(&mut self, body: &mut Body<'_>) -> Result<Report, Diagnostic> {
        if let Some(pass) = self.pipeline.passes().find(|pass| pass.lowers())
            && inreg_ll::is_llvm_ir(body)
        {
            return Err(Diagnostic::unlocated(format!(
                "the pass '{}' works on MLIR, and this is LLVM IR",
                pass.name
            )));
        }
        let (functions, skipped) = self.functions(body);
        let mut report = self.run_passes(body, functions)?;
        report.skipped_optnone = skipped.len();
        if self.remarks && !skipped.is_empty() {
            report.remarks.extend(
                skipped
                    .iter()
                    .flat_map(|&function| RemarkLog::of_optnone(body, function).close()),
            );
            report.remarks.sort_by_key(|remark| remark.subject.offset);
        }
        Ok(report)
    }

    /// The ops of a module that have code inside them: those that passes run on, and those that
    /// they skip as `optnone`.
    fn functions(&self, body: &Body<'_>) -> (Vec<Op>, Vec<Op>) {
        let mut functions = body.items();
        functions.retain(|&op| {
            body.regions(op)
                .iter()
                .any(|&region| body.entry(region).is_some())
        });
        let mut skipped = Vec::new();
        if !self.ignore_optnone && !self.instances.is_empty() && inreg_ll::is_llvm_ir(body) {
            let is_optnone =
                |op: &mut Op| llvm::FuncOp::of(body, *op).is_some_and(llvm::FuncOp::optimize_none);
            skipped.extend(functions.extract_if(.., is_optnone));
        }
        (functions, skipped)
    }

    fn run_passes(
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
        // Indexing walks the whole module, so it waits until a pass on functions needs it.
        let mut symbols = is_streamed.then(Symbols::default);
        let explained = functions.iter().filter(|_| self.remarks);
        let mut logs: Vec<RemarkLog> = explained
            .map(|&function| RemarkLog::open(body, function))
            .collect();

        for (index, step) in self.pipeline.steps.iter().enumerate() {
            let start = self.timing.then(Instant::now);
            let totals = &mut report.passes[index];
            let name = totals.pass.name;
            let statistics = totals.pass.statistics;
            let warnings = &mut report.warnings;
            match &mut self.instances[index] {
                Instance::Function(pass) => {
                    let symbols = match &mut symbols {
                        Some(symbols) => symbols,
                        none => none.insert(Symbols::of(body)?),
                    };
                    for (position, &op) in functions.iter().enumerate() {
                        if step
                            .anchor
                            .as_ref()
                            .is_some_and(|anchor| anchor != body.op_name(op))
                        {
                            continue;
                        }
                        let counters = Counters {
                            statistics,
                            counts: &mut totals.statistics,
                        };
                        let remarks = logs.get_mut(position);
                        Function {
                            body,
                            op,
                            symbols,
                            pass: name,
                            counters,
                            warnings,
                            remarks,
                        }
                        .run(name, pass)?;
                    }
                }
                Instance::Module(pass) => {
                    // The functions that the logs follow may not outlive this pass.
                    report
                        .remarks
                        .extend(logs.drain(..).flat_map(RemarkLog::close));
                    let counters = Counters {
                        statistics,
                        counts: &mut totals.statistics,
                    };
                    inreg_mlir::as_module(body, |body| {
                        pass(&mut WholeModule {
                            body,
                            warnings,
                            counters,
                        })
                    })?;
                    functions = self.functions(body).0;
                    symbols = None;
                }
                Instance::Group(_) => unreachable!("a group's members take its place"),
            }
            totals.time = start.map_or(Duration::ZERO, |start| start.elapsed());
            self.verify_after(name, body)?;
        }
        report
            .remarks
            .extend(logs.into_iter().flat_map(RemarkLog::close));
        Ok(report)
    }

    fn verify_after(&mut self, pass: &str, body: &Body<'_>) -> Result<(), Diagnostic> {
        let Some(verifier) = &mut self.verifier else {
            return Ok(());
        };
        verify(verifier, body).map_err(|error| {
            Diagnostic::new(
                error.offset(),
                format!("the pass '{pass}' has a bug: after it, {error}"),
            )
        })
    }
}

/// Verifies a body by the rules of its language.
pub(super) fn verify(verifier: &mut Verifier, body: &Body<'_>) -> Result<(), Diagnostic> {
    match (inreg_ll::is_llvm_ir(body), body.outer()) {
        (false, _) => verifier.verify(body),
        (true, None) => inreg_ll::verify_body(body),
        // The stream verifies each function after the last pass, as it alone knows the globals.
        (true, Some(_)) => Ok(()),
    }
}
