//! The table of passes. Each entry is a file of this folder, which adapts an engine to [`Pass`].

mod affine;
mod canonicalize;
mod cse;
mod mem2reg;
mod promote;
mod sroa;

use std::fmt;

use inreg_ir::{Body, Op, Symbols};

use crate::remarks::Ledger;
use crate::{Outcome, Remark};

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

/// Every pass, in the order in which `--help` lists them.
pub fn passes() -> impl Iterator<Item = &'static PassInfo> + Clone {
    std::iter::once(&*promote::INFO).chain(PASSES.iter().copied())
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
    /// Whether `--promote` runs it. It must then come to rest: say that it changed nothing when it gained nothing.
    pub in_promote: bool,
    /// Makes the state that one thread needs to run it.
    pub(crate) start: fn(&Settings) -> Box<dyn Pass>,
}

impl fmt::Debug for PassInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// An option of a pass, as in `mem2reg{region-simplify=false}`. It is a number, with `true` for 1 and `false` for 0.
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
        self.0.iter().find(|setting| setting.0 == option.name).map_or(option.default, |setting| setting.1)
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
    pub(crate) fn remark(&mut self, body: &Body<'_>, subject: Op, outcome: impl FnOnce() -> Outcome) {
        if let Some(ledger) = &mut self.ledger {
            ledger.said.push(Remark::new(body, self.pass.name, self.function, subject, outcome()));
        }
    }
}
