//! `--promote`: all the passes that keep loops as they are, repeated to a fixed point.

use super::{
    AffineCarryCells, AffineHoistLoads, AffineMergeBranches, AffineRotate, AffineScalarReplacement,
    Canonicalize, Cse, Mem2Reg, Sroa, affine, cleanup, slots,
};
use crate::pass::{Change, Function, FunctionInstance, FunctionPass, OptionList, Pass, Statistic};
use crate::{Diagnostic, Pipeline, dependence};

/// The most times that each pass runs on a function. Real programs need far fewer.
const MAX_ROUNDS: usize = 16;

/// `--promote`: repeats the memory passes, and the cleanups that feed them, until nothing changes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Promote {
    /// The options of SROA.
    pub sroa: Sroa,
    /// The options of canonicalization.
    pub canonicalize: Canonicalize,
    /// The options of the affine passes.
    pub affine: dependence::Options,
}

impl Promote {
    /// The passes that it repeats. Each must report no change once it has nothing to gain.
    pub(crate) fn members(&self) -> Pipeline {
        Pipeline::default()
            .then(self.sroa)
            .then(Mem2Reg)
            .then(self.canonicalize)
            .then(Cse)
            .then(AffineScalarReplacement(self.affine))
            .then(AffineHoistLoads(self.affine))
            .then(AffineCarryCells(self.affine))
            .then(AffineMergeBranches(self.affine))
            .then(AffineRotate(self.affine))
    }
}

impl Pass for Promote {
    const NAME: &str = "promote";
    const TITLE: &str = "Promote";
    const SUMMARY: &str =
        "Repeat all memory passes, and the cleanups that feed them, until nothing changes";
    const STATISTICS: &[Statistic] = &[
        slots::SPLIT,
        slots::PIECES,
        slots::SHRUNK,
        slots::MERGES,
        slots::PROMOTED,
        cleanup::FOLDED,
        cleanup::DEAD,
        cleanup::REPLACED,
        cleanup::UNUSED,
        affine::LOADS,
        affine::STORES,
        affine::BUFFERS,
    ];

    fn options(&mut self, list: &mut OptionList<'_>) {
        self.sroa.options(list);
        self.canonicalize.shared_options(list);
        affine::list_all_options(&mut self.affine, list);
    }
}

/// One thread's instances of the passes that [`Promote`] repeats, with their names.
#[derive(Default)]
pub struct Members(Vec<(&'static str, FunctionInstance)>);

impl FunctionPass for Promote {
    type Scratch = Members;

    fn run(
        &self,
        function: &mut Function<'_, '_>,
        Members(members): &mut Members,
    ) -> Result<Change, Diagnostic> {
        if members.is_empty() {
            *members = self.members().function_instances();
        }
        let count = members.len();
        let mut total = Change::Unchanged;
        // How many passes in a row have changed nothing.
        let mut idle = 0;
        for turn in (0..count).cycle().take(count * MAX_ROUNDS) {
            let (name, pass) = &mut members[turn];
            let change = function.run(name, pass)?;
            total = total.max(change);
            idle = if change == Change::Changed {
                0
            } else {
                idle + 1
            };
            if idle == count {
                break;
            }
        }
        Ok(total)
    }
}
