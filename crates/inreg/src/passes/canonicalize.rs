//! `--canonicalize`.

use inreg_ir::{Body, Op};
use inreg_simplify::{Canonicalizer, Scope};

use super::{Log, Pass, PassInfo, PassOption, Settings, Words};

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

const fn ignored(name: &'static str) -> PassOption {
    PassOption { name, summary: "Accepted for mlir-opt's sake", default: 0, words: Words::Ignored }
}

pub(super) static INFO: PassInfo = PassInfo {
    name: "canonicalize",
    title: "Canonicalizer",
    summary: "Fold constants and identities, and drop dead code, arguments and results",
    options: &[
        REGION_SIMPLIFY,
        MAX_ITERATIONS,
        ignored("max-num-rewrites"),
        ignored("top-down"),
        ignored("test-convergence"),
        ignored("disable-patterns"),
        ignored("enable-patterns"),
    ],
    statistics: &[
        ("folded", "Ops, arguments and results that gave way to simpler ones"),
        ("dead", "Ops, arguments, results and blocks that nothing needed"),
    ],
    in_promote: true,
    start,
};

struct Canonicalize {
    engine: Canonicalizer,
    scope: Scope,
    sweeps: usize,
}

fn start(settings: &Settings) -> Box<dyn Pass> {
    Box::new(Canonicalize {
        engine: Canonicalizer::default(),
        scope: if settings.value(REGION_SIMPLIFY) == 0 { Scope::Ops } else { Scope::Blocks },
        sweeps: settings.value(MAX_ITERATIONS).try_into().unwrap_or(usize::MAX),
    })
}

impl Pass for Canonicalize {
    fn run(&mut self, body: &mut Body<'_>, function: Op, log: &mut Log<'_>) -> bool {
        // Text outside a function of LLVM IR may name its blocks.
        let scope = if inreg_ll::is_llvm_ir(body) { self.scope.min(Scope::Arguments) } else { self.scope };
        let changes = self.engine.run(body, function, scope, self.sweeps);
        log.statistics[0] += changes.replaced as u64;
        log.statistics[1] += changes.dropped as u64;
        changes.any()
    }
}
