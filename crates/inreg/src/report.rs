//! What passes did, and what they left alone.

use std::time::Duration;

use inreg_base::Times;
use inreg_ir::{Body, Op};

use crate::PassInfo;

/// The outcome of running a [`Pipeline`](crate::Pipeline).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// One entry for each pass of the pipeline, in order.
    pub passes: Vec<PassReport>,
    /// What became of each slot or access, function by function, if that was asked for.
    pub remarks: Vec<Remark>,
    /// The time that [`optimize`](crate::optimize) spent outside the passes.
    pub times: Times,
    /// How many functions of LLVM IR no pass ran on, because they are `optnone`.
    pub skipped_optnone: usize,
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

/// An op in the input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The op's name, such as `func.call`.
    pub op: String,
    /// Bytes from the start of the input to the op, or to the one that a pass made it from.
    pub offset: u32,
}

impl Site {
    pub(crate) fn of(body: &Body<'_>, op: Op) -> Self {
        Self { op: body.op_name(op).to_owned(), offset: body.location(op).offset }
    }
}

/// What a pass decided about one slot or access.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remark {
    /// The name of the pass.
    pub pass: &'static str,
    /// The name of the function.
    pub function: String,
    /// The allocation or access.
    pub subject: Site,
    /// The decision.
    pub outcome: Outcome,
}

/// A pass's decision.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// It is no longer in memory.
    Promoted,
    /// It stays in memory.
    #[non_exhaustive]
    Kept {
        /// The cause, as a word or a few joined by hyphens, such as `escapes`.
        reason: &'static str,
        /// The op that stands in the way.
        blocker: Site,
    },
}

impl Report {
    /// Adds the report of the same pipeline on a later part of the module.
    pub(crate) fn append(&mut self, later: Report) {
        for (total, part) in self.passes.iter_mut().zip(later.passes) {
            total.statistics.iter_mut().zip(part.statistics).for_each(|(sum, count)| *sum += count);
            total.time += part.time;
        }
        self.remarks.extend(later.remarks);
        self.skipped_optnone += later.skipped_optnone;
    }
}
