//! What passes did, and what they left alone.

use std::time::Duration;

use inreg_base::Times;

use crate::{Diagnostic, PassInfo, Remark};

/// The outcome of running a [`Pipeline`](crate::Pipeline).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// One entry for each pass of the pipeline, in order.
    pub passes: Vec<PassReport>,
    /// If that was asked for: what in the end became of each slot, and of each access that a pass
    /// considered, in the order of the input.
    pub remarks: Vec<Remark>,
    /// What is legal but may be a mistake or slow, such as a tile that is spilled.
    pub warnings: Vec<Diagnostic>,
    /// The time that [`optimize`](crate::optimize) spent outside the passes.
    pub times: Times,
    /// How many functions of LLVM IR no pass ran on, because they are `optnone`.
    pub skipped_optnone: usize,
    /// The dialects whose ops [`optimize`](crate::optimize) kept as text, since their custom syntax
    /// is not known. For a declared op that has no format it lists the op. The names are sorted.
    pub kept_as_text: Vec<String>,
}

/// What one pass did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassReport {
    /// The pass.
    pub pass: &'static PassInfo,
    /// A number for each of [`PassInfo::statistics`].
    pub statistics: Vec<u64>,
    /// The time that it took, summed over threads, if that was asked for.
    pub time: Duration,
}

impl Report {
    /// Adds the report of the same pipeline on a later part of the module.
    pub(crate) fn append(&mut self, later: Report) {
        for (total, part) in self.passes.iter_mut().zip(later.passes) {
            total
                .statistics
                .iter_mut()
                .zip(part.statistics)
                .for_each(|(sum, count)| *sum += count);
            total.time += part.time;
        }
        self.remarks.extend(later.remarks);
        self.warnings.extend(later.warnings);
        self.skipped_optnone += later.skipped_optnone;
    }
}
