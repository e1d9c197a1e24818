//! `--affine-scalrep`, and the passes that keep memory in registers across loops and branches.

use inreg_affine::{Optimizer, Options, Pass as Engine};
use inreg_ir::{Body, Op};

use super::{Action, Log, Pass, PassInfo, PassOption, Settings, Words};
use crate::{Outcome, Reason};

const ASSUME_NO_ALIAS: PassOption = PassOption {
    name: "assume-no-alias",
    summary: "Assume that memref arguments overlap neither each other nor globals",
    default: Options::DEFAULT.assume_no_alias as u64,
    words: Words::None,
};

const REGISTER_BUDGET: PassOption = PassOption {
    name: "register-budget",
    summary: "The most values that rotation leaves one loop carrying",
    default: Options::DEFAULT.register_budget as u64,
    words: Words::None,
};

const STATISTICS: &[(&str, &str)] = &[
    ("loads", "Loads that were replaced or moved"),
    ("stores", "Stores that were dropped or moved"),
    ("buffers", "Allocations that were dropped"),
];

pub(super) static SCALREP: PassInfo = PassInfo {
    name: "affine-scalrep",
    title: "AffineScalarReplacement",
    summary: "Forward stores to loads, and drop repeated loads, dead stores and unused buffers",
    options: &[ASSUME_NO_ALIAS],
    statistics: STATISTICS,
    in_promote: true,
    action: Action::Function(|settings| start(Engine::ScalarReplacement, settings)),
};

pub(super) static HOIST_LOADS: PassInfo = PassInfo {
    name: "affine-hoist-loads",
    title: "AffineHoistLoads",
    summary: "Move loads out of loops that do not change what they read",
    action: Action::Function(|settings| start(Engine::HoistLoads, settings)),
    ..SCALREP
};

pub(super) static CARRY_CELLS: PassInfo = PassInfo {
    name: "affine-carry-cells",
    title: "AffineCarryCells",
    summary: "Hold reductions, and other elements that a loop updates, in iter_args",
    action: Action::Function(|settings| start(Engine::CarryCells, settings)),
    ..SCALREP
};

pub(super) static MERGE_BRANCHES: PassInfo = PassInfo {
    name: "affine-merge-branches",
    title: "AffineMergeBranches",
    summary: "Take the value of a load from the branches of the if before it",
    action: Action::Function(|settings| start(Engine::MergeBranches, settings)),
    ..SCALREP
};

pub(super) static ROTATE: PassInfo = PassInfo {
    name: "affine-rotate",
    title: "AffineRotate",
    summary: "Pass elements that later trips load, as in stencils, through iter_args",
    options: &[ASSUME_NO_ALIAS, REGISTER_BUDGET],
    action: Action::Function(|settings| start(Engine::Rotate, settings)),
    ..SCALREP
};

struct Affine {
    engine: Engine,
    optimizer: Optimizer,
}

fn start(engine: Engine, settings: &Settings) -> Box<dyn Pass> {
    let mut options = Options::default();
    options.assume_no_alias = settings.value(ASSUME_NO_ALIAS) != 0;
    options.register_budget = settings
        .value(REGISTER_BUDGET)
        .try_into()
        .unwrap_or(usize::MAX);
    Box::new(Affine {
        engine,
        optimizer: Optimizer::new(options),
    })
}

impl Pass for Affine {
    fn run(&mut self, body: &mut Body<'_>, function: Op, log: &mut Log<'_>) -> bool {
        self.optimizer.explains = log.ledger.is_some();
        let summary = self.optimizer.run(self.engine, body, function);
        for (index, removed) in [&summary.loads, &summary.stores, &summary.buffers]
            .into_iter()
            .enumerate()
        {
            log.statistics[index] += removed.len() as u64;
            removed
                .iter()
                .for_each(|&op| log.remark(body, op, || Outcome::Promoted));
        }
        for refusal in &summary.refusals {
            let reason = Reason::new(refusal.cause.name(), refusal.cause.advice());
            let kept = || Outcome::kept(body, reason, refusal.blocker, &[]);
            log.remark(body, refusal.access, kept);
        }
        summary.has_changes()
    }
}
