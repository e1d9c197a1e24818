//! `--affine-register-tile`, and each of its transformations as a pass of its own.

use inreg_affine::{Optimizer, Options, Reordering, Transformation};

use super::affine::{affine_passes, list_all_options, list_assume_no_alias};
use crate::pass::{Change, Function, FunctionPass, OptionList, Pass, Statistic};
use crate::{Diagnostic, Nest, Outcome, PassInfo};

pub(super) static TABLE: &[&PassInfo] = &[
    PassInfo::of_function_pass::<AffineRegisterTile>(),
    PassInfo::of_function_pass::<AffineLoopFusion>(),
    PassInfo::of_function_pass::<AffineLoopDistribute>(),
    PassInfo::of_function_pass::<AffineLoopInterchange>(),
    PassInfo::of_function_pass::<AffineLoopUnrollAndJam>(),
];

const FUSED: Statistic = ("fused", "Loops that were merged into the one before");
const DISTRIBUTED: Statistic = ("distributed", "Loops that were split into several");
const INTERCHANGED: Statistic = ("interchanged", "Loops that were made innermost");
const JAMMED: Statistic = ("jammed", "Loops that were unrolled and jammed");
const GUARDED: Statistic = ("guarded", "Nests that got a test at run time");
const STATISTICS: &[Statistic] = &[FUSED, DISTRIBUTED, INTERCHANGED, JAMMED, GUARDED];

fn list_tile_options(options: &mut Options, list: &mut OptionList<'_>) {
    list_all_options(options, list);
    list.value(
        "vector-bytes",
        "The size of the vectors that the back end will fill; 0 if it does not vectorize",
        &mut options.vector_bytes,
    );
}

affine_passes! {
    AffineRegisterTile(
        "affine-register-tile",
        "Reorder, unroll and jam loop nests so that their elements can stay in registers",
        list_tile_options
    ) = Reordering::RegisterTile;
    AffineLoopFusion(
        "affine-loop-fusion",
        "Merge neighbouring loops that have the same range and share a memref",
        list_assume_no_alias
    ) = Reordering::Fuse;
    AffineLoopDistribute(
        "affine-loop-distribute",
        "Give each statement of a loop a loop of its own",
        list_assume_no_alias
    ) = Reordering::Distribute;
    AffineLoopInterchange(
        "affine-loop-interchange",
        "Make innermost the loop of a nest that is cheapest there",
        list_assume_no_alias
    ) = Reordering::Interchange;
}

/// `--affine-loop-unroll-jam`: runs several trips of each nest's outermost loop at once.
#[derive(Clone, Copy, Debug)]
pub struct AffineLoopUnrollAndJam {
    /// How many trips. A loop that is known to make fewer is jammed whole.
    pub factor: u32,
    /// What the dependence analysis may assume.
    pub options: Options,
}

impl Default for AffineLoopUnrollAndJam {
    fn default() -> Self {
        Self {
            factor: 4,
            options: Options::default(),
        }
    }
}

impl Pass for AffineLoopUnrollAndJam {
    const NAME: &str = "affine-loop-unroll-jam";
    const TITLE: &str = "AffineLoopUnrollAndJam";
    const SUMMARY: &str =
        "Unroll the outermost loop of each nest, and fuse the copies of its inner loops";
    const STATISTICS: &[Statistic] = STATISTICS;

    fn options(&mut self, list: &mut OptionList<'_>) {
        list_assume_no_alias(&mut self.options, list);
        list.value(
            "unroll-jam-factor",
            "How many trips run at once",
            &mut self.factor,
        );
    }
}

impl FunctionPass for AffineLoopUnrollAndJam {
    type Scratch = Option<Optimizer>;

    fn run(
        &self,
        function: &mut Function<'_, '_>,
        optimizer: &mut Self::Scratch,
    ) -> Result<Change, Diagnostic> {
        let optimizer = optimizer.get_or_insert_with(|| Optimizer::new(self.options));
        Ok(run(function, optimizer, Reordering::UnrollJam(self.factor)))
    }
}

fn run(
    function: &mut Function<'_, '_>,
    optimizer: &mut Optimizer,
    reordering: Reordering,
) -> Change {
    let reports = optimizer.reorder(reordering, function.body, function.symbols, function.op);
    for report in &reports {
        for step in &report.steps {
            let statistic = match step.transformation {
                Transformation::Fuse => FUSED,
                Transformation::Distribute => DISTRIBUTED,
                Transformation::Interchange => INTERCHANGED,
                Transformation::UnrollJam(_) => JAMMED,
            };
            function.count(statistic, 1);
        }
        function.count(
            GUARDED,
            usize::from(report.tests_overlap || report.tests_bounds),
        );
        function.remark(report.root, |body| {
            Outcome::Nest(Box::new(Nest::of(body, report)))
        });
    }
    let has_changes = reports.iter().any(|report| !report.steps.is_empty());
    if has_changes {
        inreg_simplify::restore_affine_symbols(function.body, function.op);
    }
    Change::from(has_changes)
}
