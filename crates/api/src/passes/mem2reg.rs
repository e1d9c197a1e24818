//! `--mem2reg`.

use inreg_ir::{Body, Op};
use inreg_slots::{Mem2Reg, Promotion};

use super::{Action, Log, Pass, PassInfo, PassOption};
use crate::{Outcome, Reason};

pub(super) const MERGES: (&str, &str) = ("new block args", "Merges of values that were added");
pub(super) const PROMOTED: (&str, &str) = ("promoted slots", "Slots that became values");

pub(super) static INFO: PassInfo = PassInfo {
    name: "mem2reg",
    title: "Mem2Reg",
    summary: "Turn slots that are only loaded and stored whole into values",
    options: &[PassOption {
        name: "region-simplify",
        summary: "Accepted for mlir-opt's sake; no block is ever merged or removed",
        default: 1,
        words: super::canonicalize::REGION_SIMPLIFY.words,
    }],
    statistics: &[MERGES, PROMOTED],
    in_promote: true,
    action: Action::Function(|_| Box::new(Mem2Reg::default())),
};

impl Pass for Mem2Reg {
    fn run(&mut self, body: &mut Body<'_>, function: Op, log: &mut Log<'_>) -> bool {
        let promotion = self.promote_all(body, function);
        report(body, &promotion, log);
        !promotion.promoted.is_empty()
    }
}

/// For a pass whose first statistics are [`MERGES`] and [`PROMOTED`].
pub(super) fn report(body: &Body<'_>, promotion: &Promotion, log: &mut Log<'_>) {
    log.statistics[0] += promotion.merges as u64;
    log.statistics[1] += promotion.promoted.len() as u64;
    for &allocation in &promotion.promoted {
        log.remark(body, allocation, || Outcome::Promoted);
    }
    for refusal in &promotion.refused {
        let reason = || Reason::new(refusal.cause.name(), refusal.cause.advice());
        let kept = || Outcome::kept(body, reason(), refusal.blocker, &refusal.chain(body));
        log.remark(body, refusal.allocation, kept);
    }
}
