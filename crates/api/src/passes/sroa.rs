//! `--sroa`.

use inreg_ir::{Body, Op};
use inreg_slots::Sroa;

use super::{Action, Log, Pass, PassInfo, PassOption, Words, mem2reg};

const MODIFY_CFG: PassOption = PassOption {
    name: "modify-cfg",
    summary: "Let an access through a choice of pointers become a branch",
    default: 1,
    words: Words::None,
};
const PRESERVE_CFG: PassOption = PassOption {
    name: "preserve-cfg",
    summary: "Never add a block",
    default: 0,
    words: Words::None,
};

pub(super) static INFO: PassInfo = PassInfo {
    name: "sroa",
    title: "SROA",
    summary: "Split slots by the ranges that are accessed, and turn the pieces into values",
    options: &[MODIFY_CFG, PRESERVE_CFG],
    statistics: &[
        mem2reg::MERGES,
        mem2reg::PROMOTED,
        ("destructured slots", "Slots that were split"),
        ("pieces", "Slots that they were split into"),
        (
            "slots with memory benefit",
            "Split slots with a range that needed no piece",
        ),
    ],
    in_promote: true,
    action: Action::Function(|settings| {
        Box::new(Sroa::new(
            settings.value(MODIFY_CFG) != 0 && settings.value(PRESERVE_CFG) == 0,
        ))
    }),
};

impl Pass for Sroa {
    fn run(&mut self, body: &mut Body<'_>, function: Op, log: &mut Log<'_>) -> bool {
        let done = Sroa::run(self, body, function, log.symbols);
        mem2reg::report(body, &done.promotion, log);
        log.statistics[2] += done.split as u64;
        log.statistics[3] += done.pieces as u64;
        log.statistics[4] += done.shrunk as u64;
        done.changed
    }
}
