//! What became of each loop nest, and why.

use inreg_base::Id;
use inreg_ir::Op;

use crate::Cause;
use crate::refusal::Obstacle;

/// A way to change the order in which a nest runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transformation {
    /// Merging a loop into the one before it.
    Fuse,
    /// Splitting a loop's body over several loops.
    Distribute,
    /// Making a loop the innermost one.
    Interchange,
    /// Running this many trips of a loop at once, with their inner loops merged.
    UnrollJam(u32),
}

/// A transformation of one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// What it is.
    pub transformation: Transformation,
    /// The loop, or a copy of it with the same location.
    pub op: Op,
}

/// Why a nest or one of its loops stays as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocked {
    /// What was not done; `None` if nothing could be tried on the nest.
    pub step: Option<Step>,
    /// The kind of obstacle.
    pub cause: Cause,
    /// The op that is in the way. For a dependence, the access that must run first.
    pub blocker: Op,
    /// For a dependence, the access that must run later.
    pub dependent: Option<Op>,
}

impl Blocked {
    /// What is in the way and what would unblock the nest, for a person to read.
    pub fn advice(&self) -> (&'static str, &'static str) {
        match (self.cause, self.dependent) {
            (Cause::Overlaps, _) => (
                "it would reverse a dependence",
                "write the results to another memref, or skew the loops",
            ),
            (Cause::NotAffine, None) => (
                "a loop's bounds or step are not affine",
                "use 'index' bounds made of outer counters and values from before the nest",
            ),
            (Cause::Conditional, _) => (
                "a memref or an index that may be poison is used only under a condition",
                "move the condition out of the nest",
            ),
            (Cause::Region, _) => (
                "an op with regions is not a plain 'for' or 'if'",
                "use sequential loops with no attributes of their own",
            ),
            (cause, _) => cause.advice(),
        }
    }

    pub(super) fn by(cause: Cause, blocker: Op) -> Self {
        Self {
            step: None,
            cause,
            blocker,
            dependent: None,
        }
    }

    pub(super) fn of(self, transformation: Transformation, op: Op) -> Self {
        Self {
            step: Some(Step { transformation, op }),
            ..self
        }
    }
}

impl From<Obstacle> for Blocked {
    fn from(obstacle: Obstacle) -> Self {
        Self::by(obstacle.cause, obstacle.op)
    }
}

/// What a pass did to one nest. With no steps and no obstacles, it would not have gained.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NestReport {
    /// The outermost loop. It may be in no block now, but can still be read.
    pub root: Op,
    /// What was done, in order.
    pub steps: Vec<Step>,
    /// Whether the new nest runs only if a test finds its memrefs apart.
    pub tests_overlap: bool,
    /// Whether it runs only if a test finds its bounds far from overflowing.
    pub tests_bounds: bool,
    /// What would have gained, and was not done.
    pub blocked: Vec<Blocked>,
}

impl NestReport {
    pub(super) fn new(root: Op) -> Self {
        Self {
            root,
            steps: Vec::new(),
            tests_overlap: false,
            tests_bounds: false,
            blocked: Vec::new(),
        }
    }

    /// One report for each nest, from those of several stages.
    pub(super) fn merged(mut reports: Vec<Self>) -> Vec<Self> {
        reports.sort_by_key(|report| report.root.index());
        reports.dedup_by(|later, earlier| {
            let is_same = later.root == earlier.root;
            if is_same {
                earlier.steps.append(&mut later.steps);
                earlier.blocked.append(&mut later.blocked);
                earlier.tests_overlap |= later.tests_overlap;
                earlier.tests_bounds |= later.tests_bounds;
            }
            is_same
        });
        reports
    }

    pub(super) fn did(&mut self, transformation: Transformation, op: Op) {
        self.steps.push(Step { transformation, op });
    }
}
