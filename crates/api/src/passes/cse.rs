//! `--cse`.

use inreg_ir::{Body, Op};
use inreg_simplify::Cse;

use super::{Action, Log, Pass, PassInfo};

pub(super) static INFO: PassInfo = PassInfo {
    name: "cse",
    title: "CSE",
    summary: "Replace an op by an earlier one that computes the same, and drop unused ops",
    options: &[],
    statistics: &[
        ("num-cse'd", "Ops that an earlier one replaced"),
        ("num-dce'd", "Unused ops that were dropped"),
    ],
    in_promote: true,
    action: Action::Function(|_| Box::new(Cse::default())),
};

impl Pass for Cse {
    fn run(&mut self, body: &mut Body<'_>, function: Op, log: &mut Log<'_>) -> bool {
        let changes = Cse::run(self, body, function);
        log.statistics[0] += changes.replaced as u64;
        log.statistics[1] += changes.dropped as u64;
        changes.any()
    }
}
