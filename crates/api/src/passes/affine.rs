//! `--affine-scalrep`, and the passes that keep memory in registers across loops and branches.

use inreg_affine::{Optimizer, Options, Pass as Engine};

use crate::pass::{Change, Function, FunctionPass, OptionList, Pass, Statistic};
use crate::{Diagnostic, Outcome, PassInfo, Reason};

pub(super) static TABLE: &[&PassInfo] = &[
    PassInfo::of_function_pass::<AffineScalarReplacement>(),
    PassInfo::of_function_pass::<AffineHoistLoads>(),
    PassInfo::of_function_pass::<AffineCarryCells>(),
    PassInfo::of_function_pass::<AffineMergeBranches>(),
    PassInfo::of_function_pass::<AffineRotate>(),
];

pub(super) const LOADS: Statistic = ("loads", "Loads that were replaced or moved");
pub(super) const STORES: Statistic = ("stores", "Stores that were dropped or moved");
pub(super) const BUFFERS: Statistic = ("buffers", "Allocations that were dropped");
const STATISTICS: &[Statistic] = &[LOADS, STORES, BUFFERS];

pub(super) fn list_assume_no_alias(options: &mut Options, list: &mut OptionList<'_>) {
    list.switch(
        "assume-no-alias",
        "Assume that memref arguments overlap neither each other nor globals",
        &mut options.assume_no_alias,
    );
}

pub(super) fn list_all_options(options: &mut Options, list: &mut OptionList<'_>) {
    list_assume_no_alias(options, list);
    list.value(
        "register-budget",
        "The registers that rotation or a tile may fill in one loop",
        &mut options.register_budget,
    );
}

/// Defines passes that run one step of the affine optimizer. `$list` lists the options that the
/// step reads. The file that uses this supplies `STATISTICS` and `run`.
macro_rules! affine_passes {
    ($($type:ident($name:literal, $summary:literal, $list:ident) = $engine:expr;)*) => {$(
        #[doc = concat!("`--", $name, "`: ", $summary, ".")]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $type(pub Options);

        impl Pass for $type {
            const NAME: &str = $name;
            const TITLE: &str = stringify!($type);
            const SUMMARY: &str = $summary;
            const STATISTICS: &[Statistic] = STATISTICS;

            fn options(&mut self, list: &mut OptionList<'_>) {
                $list(&mut self.0, list);
            }
        }

        impl FunctionPass for $type {
            type Scratch = Option<Optimizer>;

            fn run(&self, function: &mut Function<'_, '_>, optimizer: &mut Self::Scratch) -> Result<Change, Diagnostic> {
                let optimizer = optimizer.get_or_insert_with(|| Optimizer::new(self.0));
                Ok(run(function, optimizer, $engine))
            }
        }
    )*};
}

pub(super) use affine_passes;

affine_passes! {
    AffineScalarReplacement(
        "affine-scalrep",
        "Forward stores to loads, and drop repeated loads, dead stores and unused buffers",
        list_assume_no_alias
    ) = Engine::ScalarReplacement;
    AffineHoistLoads(
        "affine-hoist-loads",
        "Move loads out of loops that do not change what they read",
        list_assume_no_alias
    ) = Engine::HoistLoads;
    AffineCarryCells(
        "affine-carry-cells",
        "Hold reductions, and other elements that a loop updates, in iter_args",
        list_assume_no_alias
    ) = Engine::CarryCells;
    AffineMergeBranches(
        "affine-merge-branches",
        "Take the value of a load from the branches of the if before it",
        list_assume_no_alias
    ) = Engine::MergeBranches;
    AffineRotate(
        "affine-rotate",
        "Pass elements that later trips load, as in stencils, through iter_args",
        list_all_options
    ) = Engine::Rotate;
}

fn run(function: &mut Function<'_, '_>, optimizer: &mut Optimizer, engine: Engine) -> Change {
    optimizer.explains = function.wants_remarks();
    let summary = optimizer.run(engine, function.body, function.symbols, function.op);
    for (statistic, removed) in [
        (LOADS, &summary.loads),
        (STORES, &summary.stores),
        (BUFFERS, &summary.buffers),
    ] {
        function.count(statistic, removed.len());
        for &op in removed {
            function.remark(op, |_| Outcome::Promoted);
        }
    }
    for refusal in &summary.refusals {
        let reason = Reason::new(refusal.cause.name(), refusal.cause.advice());
        function.remark(refusal.access, |body| {
            Outcome::kept(body, reason, refusal.blocker, &[])
        });
    }
    if summary.has_changes() {
        inreg_simplify::restore_affine_symbols(function.body, function.op);
    }
    Change::from(summary.has_changes())
}
