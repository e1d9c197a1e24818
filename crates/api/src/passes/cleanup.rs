//! `--canonicalize`, `--cse` and `--loop-invariant-code-motion`.

use inreg_simplify::{Canonicalizer, Scope};

use crate::pass::{Change, Function, FunctionPass, OptionList, Pass, Statistic};
use crate::{Diagnostic, PassInfo};

pub(super) static TABLE: &[&PassInfo] = &[
    PassInfo::of_function_pass::<Canonicalize>(),
    PassInfo::of_function_pass::<Cse>(),
    PassInfo::of_function_pass::<LoopInvariantCodeMotion>(),
];

pub(super) const FOLDED: Statistic = (
    "folded",
    "Ops, arguments and results that gave way to simpler ones",
);
pub(super) const DEAD: Statistic = (
    "dead",
    "Ops, arguments, results and blocks that nothing needed",
);
pub(super) const REPLACED: Statistic = ("num-cse'd", "Ops that an earlier one replaced");
pub(super) const UNUSED: Statistic = ("num-dce'd", "Unused ops that were dropped");

/// `--canonicalize`: folds constants and identities, and drops dead code, arguments and results.
#[derive(Clone, Copy, Debug)]
pub struct Canonicalize {
    /// Whether blocks and their arguments may be merged and removed.
    pub region_simplify: bool,
    /// The most sweeps of folding over one function. A negative number means no limit.
    pub max_iterations: i64,
}

impl Default for Canonicalize {
    fn default() -> Self {
        Self {
            region_simplify: true,
            max_iterations: 10,
        }
    }
}

impl Canonicalize {
    /// The options that `--promote` has too.
    pub(super) fn shared_options(&mut self, list: &mut OptionList<'_>) {
        list.choice(
            "region-simplify",
            "Whether blocks and their arguments may be merged and removed",
            &mut self.region_simplify,
            &[
                ("false", false),
                ("true", true),
                ("aggressive", true),
                ("normal", true),
                ("disabled", false),
            ],
        );
        list.value(
            "max-iterations",
            "The most sweeps of folding over one function; -1 for no limit",
            &mut self.max_iterations,
        );
    }
}

impl Pass for Canonicalize {
    const NAME: &str = "canonicalize";
    const TITLE: &str = "Canonicalizer";
    const SUMMARY: &str =
        "Fold constants and identities, and drop dead code, arguments and results";
    const STATISTICS: &[Statistic] = &[FOLDED, DEAD];

    fn options(&mut self, list: &mut OptionList<'_>) {
        self.shared_options(list);
        for name in [
            "max-num-rewrites",
            "top-down",
            "test-convergence",
            "disable-patterns",
            "enable-patterns",
        ] {
            list.without_effect(name);
        }
    }
}

impl FunctionPass for Canonicalize {
    type Scratch = Canonicalizer;

    fn run(
        &self,
        function: &mut Function<'_, '_>,
        engine: &mut Canonicalizer,
    ) -> Result<Change, Diagnostic> {
        let scope = if !self.region_simplify {
            Scope::Ops
        } else if inreg_ll::is_llvm_ir(function.body) {
            // Text outside a function of LLVM IR may name its blocks.
            Scope::Arguments
        } else {
            Scope::Blocks
        };
        let sweeps = self.max_iterations.try_into().unwrap_or(usize::MAX);
        let changes = engine.run(function.body, function.op, scope, sweeps);
        function.count(FOLDED, changes.replaced);
        function.count(DEAD, changes.dropped);
        Ok(Change::from(changes.any()))
    }
}

/// `--cse`: replaces an op by an earlier one that computes the same, and drops unused ops.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cse;

impl Pass for Cse {
    const NAME: &str = "cse";
    const TITLE: &str = "CSE";
    const SUMMARY: &str =
        "Replace an op by an earlier one that computes the same, and drop unused ops";
    const STATISTICS: &[Statistic] = &[REPLACED, UNUSED];
}

impl FunctionPass for Cse {
    type Scratch = inreg_simplify::Cse;

    fn run(
        &self,
        function: &mut Function<'_, '_>,
        engine: &mut Self::Scratch,
    ) -> Result<Change, Diagnostic> {
        let changes = engine.run(function.body, function.op);
        function.count(REPLACED, changes.replaced);
        function.count(UNUSED, changes.dropped);
        Ok(Change::from(changes.any()))
    }
}

/// `--loop-invariant-code-motion`: moves ops that compute the same on each iteration out of their
/// loop.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoopInvariantCodeMotion;

impl Pass for LoopInvariantCodeMotion {
    const NAME: &str = "loop-invariant-code-motion";
    const SUMMARY: &str = "Move ops that compute the same on each iteration out of their loop";
}

impl FunctionPass for LoopInvariantCodeMotion {
    type Scratch = inreg_simplify::Licm;

    fn run(
        &self,
        function: &mut Function<'_, '_>,
        engine: &mut Self::Scratch,
    ) -> Result<Change, Diagnostic> {
        Ok(Change::from(engine.run(function.body, function.op) > 0))
    }
}
