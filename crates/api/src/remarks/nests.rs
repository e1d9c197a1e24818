//! What became of a loop nest under the passes that reorder loops.

pub use inreg_affine::Transformation;
use inreg_affine::{NestReport, Step};
use inreg_ir::Body;

use super::{Reason, Site};

/// What was done to a nest. With no steps and no obstacles, nothing would have gained.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Nest {
    /// Each transformation with its loop, in order.
    pub steps: Vec<(Transformation, Site)>,
    /// Whether the new nest runs only if a test finds its memrefs apart.
    pub tests_overlap: bool,
    /// Whether it runs only if a test finds its bounds far from overflowing.
    pub tests_bounds: bool,
    /// What would have gained, and was not done.
    pub obstacles: Vec<NestObstacle>,
}

/// Why a nest, or one of its loops, stays as it is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NestObstacle {
    /// The transformation with its loop; `None` if nothing could be tried on the nest.
    pub step: Option<(Transformation, Site)>,
    /// The kind of obstacle.
    pub reason: Reason,
    /// The op that is in the way. For a dependence, the access that must run first.
    pub blocker: Site,
    /// For a dependence, the access that must run later.
    pub dependent: Option<Site>,
}

impl Nest {
    pub(crate) fn of(body: &Body<'_>, report: &NestReport) -> Self {
        let step = |step: Step| (step.transformation, Site::of(body, step.op));
        let obstacles = report.blocked.iter().map(|blocked| NestObstacle {
            step: blocked.step.map(step),
            reason: Reason::new(blocked.cause.name(), blocked.advice()),
            blocker: Site::of(body, blocked.blocker),
            dependent: blocked.dependent.map(|op| Site::of(body, op)),
        });
        Self {
            steps: report.steps.iter().copied().map(step).collect(),
            tests_overlap: report.tests_overlap,
            tests_bounds: report.tests_bounds,
            obstacles: obstacles.collect(),
        }
    }

    /// Adds what a later pass says about the same nest.
    pub(super) fn extend(&mut self, later: Self) {
        self.steps.extend(later.steps);
        self.obstacles.extend(later.obstacles);
        self.tests_overlap |= later.tests_overlap;
        self.tests_bounds |= later.tests_bounds;
    }
}
