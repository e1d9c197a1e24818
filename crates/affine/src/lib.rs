//! Dependence analysis, scalar replacement and loop transformations for memrefs, in `affine` and
//! `scf` loops.
//!
//! | Module | Job |
//! |---|---|
//! | `model` | Reads a function into a tree of scopes and a list of accesses with linear subscripts |
//! | `prove` | Answers questions about a model with the Omega test |
//! | `emit` | Writes linear forms back as IR, with no new overflow |
//! | `dependence` | Lists the [`dependences`] |
//! | `passes` | Scalar replacement, which keeps the loops: each [`Pass`] |
//! | `reorder` | Register tiling and its parts, which change them: each [`Reordering`] |
//!
//! A pass changes only what it has a proof for, and says what stood in its way.

#![forbid(unsafe_code)]

mod dependence;
mod emit;
mod model;
mod passes;
mod prove;
mod refusal;
mod reorder;

use inreg_analysis::Arguments;

pub use dependence::{
    Dependence, DependenceKind, Distance, Unanalyzed, dependences, try_dependences,
};
pub use passes::{Optimizer, Pass, Summary};
pub use refusal::{Cause, Refusal, Rewrite};
pub use reorder::{Blocked, NestReport, Reordering, Step, Transformation};

/// What the analyses may assume, and the passes may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Assumes that the memref arguments of a function share no memory with each other or with
    /// globals, and that no two elements of one argument do.
    pub assume_no_alias: bool,
    /// The registers that a loop may fill. [`Pass::Rotate`] leaves no loop carrying more values
    /// than
    /// this, and [`Reordering::RegisterTile`] makes no tile that needs more.
    pub register_budget: usize,
    /// The size of the vectors that the back end will fill from a tile; 0 if it does not vectorize.
    pub vector_bytes: u32,
}

impl Options {
    /// The options that assume nothing.
    pub const DEFAULT: Options = Options {
        assume_no_alias: false,
        register_budget: 16,
        vector_bytes: 32,
    };

    fn arguments(self) -> Arguments {
        if self.assume_no_alias {
            Arguments::Distinct
        } else {
            Arguments::MayOverlap
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::DEFAULT
    }
}
