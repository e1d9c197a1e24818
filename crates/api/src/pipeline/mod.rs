//! A list of passes.

mod runner;
mod text;

use std::fmt;
use std::time::Duration;

use inreg_ir::{Body, Verifier};

pub(crate) use self::runner::Runner;
pub use self::text::PipelineError;
use crate::pass::{Configured, FunctionInstance, FunctionPass, Instance, ModulePass, Scope};
use crate::{Diagnostic, Options, PassInfo, PassReport, Report};

/// Passes to run in order.
///
/// Build one from [passes](mod@crate::passes) with [`then`](Self::then), or parse one as `opt` or
/// `mlir-opt` spells it: `mem2reg,sroa`, `function(sroa<modify-cfg>)` or
/// `builtin.module(func.func(mem2reg{region-simplify=false}))`.
#[derive(Clone, Default)]
pub struct Pipeline {
    steps: Vec<Step>,
}

#[derive(Clone)]
struct Step {
    pass: Box<dyn Configured>,
    /// The only kind of op to run in, such as `func.func`.
    anchor: Option<String>,
}

impl Pipeline {
    /// This pipeline, and then a function pass.
    #[must_use]
    pub fn then(mut self, pass: impl FunctionPass) -> Self {
        self.steps.push(Step {
            pass: <dyn Configured>::of_function_pass(pass),
            anchor: None,
        });
        self
    }

    /// This pipeline, and then a module pass.
    #[must_use]
    pub fn then_on_module(mut self, pass: impl ModulePass) -> Self {
        self.steps.push(Step {
            pass: <dyn Configured>::of_module_pass(pass),
            anchor: None,
        });
        self
    }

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
        self.steps.iter().map(|step| step.pass.info())
    }

    /// Keeps only the first `count` passes.
    pub fn truncate(&mut self, count: usize) {
        self.steps.truncate(count);
    }

    /// Verifies a body and runs the passes on every function of it, on this thread. The body is
    /// verified again after each pass, and the report has remarks. The `optnone` functions of LLVM
    /// IR are skipped.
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
        runner::verify(&mut Verifier::default(), body)?;
        self.run_on_valid(body, options)
    }

    /// Like [`run_with`](Self::run_with), for a body that is known to be valid.
    pub fn run_on_valid(
        &self,
        body: &mut Body<'_>,
        options: &Options,
    ) -> Result<Report, Diagnostic> {
        self.runner(options).run(body)
    }

    pub(crate) fn runner(&self, options: &Options) -> Runner<'_> {
        Runner::new(self, options)
    }

    /// The first pass that must see the whole module.
    pub(crate) fn module_pass(&self) -> Option<&'static PassInfo> {
        self.passes().find(|pass| pass.scope != Scope::Function)
    }

    /// Whether the passes can take the functions of an MLIR module a few at a time.
    pub(crate) fn is_local(&self) -> bool {
        self.passes()
            .all(|pass| matches!(pass.scope, Scope::Function | Scope::LocalLowering))
    }

    /// The name of each pass, which must be a function pass, and an instance of it.
    pub(crate) fn function_instances(&self) -> Vec<(&'static str, FunctionInstance)> {
        let instance = |step: &Step| match step.pass.instance() {
            Instance::Function(instance) => (step.pass.info().name, instance),
            _ => panic!("{} is a function pass", step.pass.info().name),
        };
        self.steps.iter().map(instance).collect()
    }

    /// Whether it has no pass of a user's own.
    pub(crate) fn is_built_in(&self) -> bool {
        self.passes().all(PassInfo::is_built_in)
    }

    /// One report for a module, from those for its parts.
    pub(crate) fn join(&self, parts: impl IntoIterator<Item = Report>) -> Report {
        let blank = |pass: &'static PassInfo| PassReport {
            pass,
            statistics: vec![0; pass.statistics.len()],
            time: Duration::ZERO,
        };
        let mut report = Report {
            passes: self.passes().map(blank).collect(),
            ..Report::default()
        };
        parts.into_iter().for_each(|part| report.append(part));
        report
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.passes()).finish()
    }
}
