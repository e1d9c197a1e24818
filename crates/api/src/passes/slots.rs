//! `--sroa` and `--mem2reg`.

use inreg_slots::Promotion;

use crate::pass::{Change, Function, FunctionPass, OptionList, Pass, Statistic};
use crate::{Diagnostic, Outcome, PassInfo, Reason};

pub(super) static TABLE: &[&PassInfo] = &[
    PassInfo::of_function_pass::<Sroa>(),
    PassInfo::of_function_pass::<Mem2Reg>(),
];

pub(super) const MERGES: Statistic = ("new block args", "Merges of values that were added");
pub(super) const PROMOTED: Statistic = ("promoted slots", "Slots that became values");
pub(super) const SPLIT: Statistic = ("destructured slots", "Slots that were split");
pub(super) const PIECES: Statistic = ("pieces", "Slots that they were split into");
pub(super) const SHRUNK: Statistic = (
    "slots with memory benefit",
    "Split slots with a range that needed no piece",
);

/// `--mem2reg`: turns slots that are only loaded and stored whole into values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mem2Reg;

impl Pass for Mem2Reg {
    const NAME: &str = "mem2reg";
    const TITLE: &str = "Mem2Reg";
    const SUMMARY: &str = "Turn slots that are only loaded and stored whole into values";
    const STATISTICS: &[Statistic] = &[MERGES, PROMOTED];

    fn options(&mut self, list: &mut OptionList<'_>) {
        // No block is ever merged or removed.
        list.without_effect("region-simplify");
    }
}

impl FunctionPass for Mem2Reg {
    type Scratch = inreg_slots::Mem2Reg;

    fn run(
        &self,
        function: &mut Function<'_, '_>,
        engine: &mut Self::Scratch,
    ) -> Result<Change, Diagnostic> {
        let promotion = engine.run(function.body, function.op, function.symbols);
        report(function, &promotion);
        Ok(Change::from(!promotion.promoted.is_empty()))
    }
}

/// `--sroa`: splits slots by the ranges that are accessed, and turns the pieces into values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sroa {
    /// Never add a block. Otherwise an access through a choice of pointers may become a branch.
    pub preserve_cfg: bool,
}

impl Pass for Sroa {
    const NAME: &str = "sroa";
    const TITLE: &str = "SROA";
    const SUMMARY: &str =
        "Split slots by the ranges that are accessed, and turn the pieces into values";
    const STATISTICS: &[Statistic] = &[MERGES, PROMOTED, SPLIT, PIECES, SHRUNK];

    fn options(&mut self, list: &mut OptionList<'_>) {
        list.switch("preserve-cfg", "Never add a block", &mut self.preserve_cfg);
        list.negated_switch(
            "modify-cfg",
            "Let an access through a choice of pointers become a branch",
            &mut self.preserve_cfg,
        );
    }
}

impl FunctionPass for Sroa {
    type Scratch = Option<inreg_slots::Sroa>;

    fn run(
        &self,
        function: &mut Function<'_, '_>,
        engine: &mut Self::Scratch,
    ) -> Result<Change, Diagnostic> {
        let engine = engine.get_or_insert_with(|| inreg_slots::Sroa::new(!self.preserve_cfg));
        let done = engine.run(function.body, function.op, function.symbols);
        report(function, &done.promotion);
        function.count(SPLIT, done.split);
        function.count(PIECES, done.pieces);
        function.count(SHRUNK, done.shrunk);
        Ok(Change::from(done.changed))
    }
}

fn report(function: &mut Function<'_, '_>, promotion: &Promotion) {
    function.count(MERGES, promotion.merges);
    function.count(PROMOTED, promotion.promoted.len());
    for &allocation in &promotion.promoted {
        function.remark(allocation, |_| Outcome::Promoted);
    }
    for refusal in &promotion.refused {
        function.remark(refusal.allocation, |body| {
            let reason = Reason::new(refusal.cause.name(), refusal.cause.advice());
            Outcome::kept(body, reason, refusal.blocker, &refusal.chain(body))
        });
    }
}
