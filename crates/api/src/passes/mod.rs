//! The table of passes. Each entry is a file of this folder, which adapts an engine to an
//! [`Action`].

mod affine;
mod canonicalize;
mod cse;
mod kernels;
mod linalg;
mod lower;
mod mem2reg;
mod promote;
mod sme;
mod sroa;

use std::fmt;

use inreg_ir::{Body, Op, Symbols};

use crate::remarks::Ledger;
use crate::{Diagnostic, Outcome, Remark};

/// `--promote` runs those that are marked for it in this order.
static PASSES: &[&PassInfo] = &[
    &sroa::INFO,
    &mem2reg::INFO,
    &canonicalize::INFO,
    &cse::INFO,
    &affine::SCALREP,
    &affine::HOIST_LOADS,
    &affine::CARRY_CELLS,
    &affine::MERGE_BRANCHES,
    &affine::ROTATE,
];

/// The lowerings, a list for each file.
static LOWERINGS: &[&[PassInfo]] = &[linalg::PASSES, kernels::PASSES, lower::PASSES, sme::PASSES];

/// Every pass, in the order in which `--help` lists them.
pub fn passes() -> impl Iterator<Item = &'static PassInfo> + Clone {
    std::iter::once(&*promote::INFO)
        .chain(PASSES.iter().copied())
        .chain(LOWERINGS.iter().copied().flatten())
}

/// A description of a pass.
#[non_exhaustive]
pub struct PassInfo {
    /// Its name in a pipeline, which is also its flag.
    pub name: &'static str,
    /// Its name in reports of statistics and times.
    pub title: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// Its options.
    pub options: &'static [PassOption],
    /// The name and the meaning of each thing that it counts.
    pub statistics: &'static [(&'static str, &'static str)],
    /// Whether `--promote` runs it. It must then come to rest: say that it changed nothing when it
    /// gained nothing.
    pub in_promote: bool,
    pub(crate) action: Action,
}

/// How a pass runs.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// Inside one function at a time, without fail. This makes the state that one thread needs.
    Function(fn(&Settings) -> Box<dyn Pass>),
    /// On a whole module of MLIR, which is then not streamed.
    Module(ModulePass),
    /// As the pipeline with this text.
    Pipeline(fn(&Settings) -> String),
    /// As the pass with this name, which also gets the options.
    Alias(&'static str),
}

/// A pass that may change anything in a module, and fail.
pub(crate) type ModulePass = fn(&mut Body<'_>, &mut ModuleLog<'_>) -> Result<(), Diagnostic>;

/// What a [`ModulePass`] is told, and where it says what it did.
pub(crate) struct ModuleLog<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) warnings: &'a mut Vec<Diagnostic>,
}

impl PassInfo {
    const fn new(name: &'static str, summary: &'static str, action: Action) -> Self {
        Self {
            name,
            title: name,
            summary,
            options: &[],
            statistics: &[],
            in_promote: false,
            action,
        }
    }

    const fn module(name: &'static str, summary: &'static str, run: ModulePass) -> Self {
        Self::new(name, summary, Action::Module(run))
    }

    const fn pipeline(
        name: &'static str,
        summary: &'static str,
        text: fn(&Settings) -> String,
    ) -> Self {
        Self::new(name, summary, Action::Pipeline(text))
    }

    const fn alias(name: &'static str, summary: &'static str, pass: &'static str) -> Self {
        Self::new(name, summary, Action::Alias(pass))
    }

    const fn with_options(self, options: &'static [PassOption]) -> Self {
        Self { options, ..self }
    }

    /// Whether it is a step of lowering: it takes only MLIR, may fail, and may change the types of
    /// functions.
    pub fn lowers(&self) -> bool {
        !matches!(self.action, Action::Function(_))
    }

    /// The state that one thread needs, if the pass works inside functions.
    pub(crate) fn start(&self, settings: &Settings) -> Option<Box<dyn Pass>> {
        if let Action::Function(start) = self.action {
            Some(start(settings))
        } else {
            None
        }
    }
}

impl fmt::Debug for PassInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// An option of a pass, as in `mem2reg{region-simplify=false}`. It is a number, with `true` for 1
/// and `false` for 0.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassOption {
    /// Its name.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// Its value unless one is given.
    pub default: u64,
    /// What it takes besides numbers.
    pub(crate) words: Words,
}

impl PassOption {
    /// An option that is off unless it is given.
    const fn switch(name: &'static str, summary: &'static str) -> Self {
        Self {
            name,
            summary,
            default: 0,
            words: Words::None,
        }
    }

    /// An option of the peer's pass that has no effect here.
    const fn ignored(name: &'static str) -> Self {
        Self {
            name,
            summary: "Accepted for mlir-opt's sake",
            default: 0,
            words: Words::Ignored,
        }
    }
}

/// The values of an option that are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Words {
    None,
    /// Each of these stands for a number.
    Named(&'static [(&'static str, u64)]),
    /// Any text, as the option has no effect. It is there so that a peer's pipeline runs as it is.
    Ignored,
}

/// The value of each of a pass's options.
#[derive(Clone, Debug)]
pub(crate) struct Settings(pub(crate) Vec<(&'static str, u64)>);

impl Settings {
    fn value(&self, option: PassOption) -> u64 {
        self.0
            .iter()
            .find(|setting| setting.0 == option.name)
            .map_or(option.default, |setting| setting.1)
    }
}

/// A pass, with the scratch memory that it keeps from one function to the next.
pub(crate) trait Pass {
    /// Works inside `function`, an op with regions, and returns whether it changed anything.
    fn run(&mut self, body: &mut Body<'_>, function: Op, log: &mut Log<'_>) -> bool;
}

/// Where a pass says what it did.
pub(crate) struct Log<'a> {
    pub(crate) pass: &'static PassInfo,
    pub(crate) function: Op,
    /// Those of the function's body.
    pub(crate) symbols: &'a Symbols,
    /// A counter for each of the pass's statistics.
    pub(crate) statistics: &'a mut [u64],
    /// `None` unless someone will read the remarks.
    pub(crate) ledger: Option<&'a mut Ledger>,
}

impl Log<'_> {
    /// Runs the pass that this is the log of, and returns whether it changed anything.
    pub(crate) fn run(mut self, pass: &mut dyn Pass, body: &mut Body<'_>) -> bool {
        let op_count = body.op_count();
        let changed = pass.run(body, self.function, &mut self);
        if changed && body.kind(self.function) != inreg_dialects::llvm::FUNC {
            inreg_simplify::mend_affine_symbols(body, self.function);
        }
        if let Some(ledger) = self.ledger {
            ledger.record(body, self.pass.name, op_count);
        }
        changed
    }

    /// Records what became of `subject`, which may have been removed.
    pub(crate) fn remark(
        &mut self,
        body: &Body<'_>,
        subject: Op,
        outcome: impl FnOnce() -> Outcome,
    ) {
        if let Some(ledger) = &mut self.ledger {
            ledger.said.push(Remark::new(
                body,
                self.pass.name,
                self.function,
                subject,
                outcome(),
            ));
        }
    }
}
