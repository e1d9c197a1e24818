//! `--canonicalize`.

use inreg_ir::{Body, Op};
use inreg_simplify::{Canonicalizer, Scope};

use super::{Action, Log, Pass, PassInfo, PassOption, Settings, Words};

pub(super) const REGION_SIMPLIFY: PassOption = PassOption {
    name: "region-simplify",
    summary: "Whether blocks and their arguments may be merged and removed",
    default: 1,
    words: Words::Named(&[("disabled", 0), ("normal", 1), ("aggressive", 1)]),
};

const MAX_ITERATIONS: PassOption = PassOption {
    name: "max-iterations",
    summary: "The most sweeps of folding over one function; -1 for no limit",
    default: 10,
    words: Words::Named(&[("-1", u64::MAX)]),
};

pub(super) static INFO: PassInfo = PassInfo {
    name: "canonicalize",
    title: "Canonicalizer",
    summary: "Fold constants and identities, and drop dead code, arguments and results",
    options: &[
        REGION_SIMPLIFY,
        MAX_ITERATIONS,
        PassOption::ignored("max-num-rewrites"),
        PassOption::ignored("top-down"),
        PassOption::ignored("test-convergence"),
        PassOption::ignored("disable-patterns"),
        PassOption::ignored("enable-patterns"),
    ],
    statistics: &[
        (
            "folded",
            "Ops, arguments and results that gave way to simpler ones",
        ),
        (
            "dead",
            "Ops, arguments, results and blocks that nothing needed",
        ),
    ],
    in_promote: true,
    action: Action::Function(start),
};

struct Canonicalize {
    engine: Canonicalizer,
    scope: Scope,
    sweeps: usize,
}

fn start(settings: &Settings) -> Box<dyn Pass> {
    Box::new(Canonicalize {
        engine: Canonicalizer::default(),
        scope: if settings.value(REGION_SIMPLIFY) == 0 {
            Scope::Ops
        } else {
            Scope::Blocks
        },
        sweeps: settings
            .value(MAX_ITERATIONS)
            .try_into()
            .unwrap_or(usize::MAX),
    })
}

impl Pass for Canonicalize {
    fn run(&mut self, body: &mut Body<'_>, function: Op, log: &mut Log<'_>) -> bool {
        // Text outside a function of LLVM IR may name its blocks.
        let scope = if inreg_ll::is_llvm_ir(body) {
            self.scope.min(Scope::Arguments)
        } else {
            self.scope
        };
        let changes = self.engine.run(body, function, scope, self.sweeps);
        log.statistics[0] += changes.replaced as u64;
        log.statistics[1] += changes.dropped as u64;
        changes.any()
    }
}
