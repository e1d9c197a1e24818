//! Dependence analysis and scalar replacement for memrefs, in `affine` and `scf` loops.
//!
//! There are three layers. `model` reads a function into a tree of scopes and a list of accesses,
//! with linear subscripts and alias facts. `prove` answers questions about a model with the Omega
//! test. [`dependences`] and the [passes](Pass) ask those questions; a pass changes only what it
//! has a proof for, and says what stood in its way.

#![forbid(unsafe_code)]

mod dependence;
mod emit;
mod model;
mod passes;
mod prove;
mod refusal;

use inreg_analysis::Arguments;

pub use dependence::{Dependence, DependenceKind, Distance, Unanalyzed, dependences, try_dependences};
pub use passes::{Optimizer, Pass, Summary};
pub use refusal::{Cause, Refusal, Rewrite};

/// What the analyses may assume, and the passes may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Assumes that the memref arguments of a function share no memory with each other or with
    /// globals, and that no two elements of one argument do.
    pub assume_no_alias: bool,
    /// [`Pass::Rotate`] leaves no loop carrying more values than this.
    #[doc(hidden)]
    pub register_budget: usize,
}

impl Options {
    /// The options that assume nothing.
    pub const DEFAULT: Options = Options {
        assume_no_alias: false,
        register_budget: 16, };

fn arguments(self) -> Arguments { if self.assume_no_alias { Arguments::Distinct } else { Arguments::MayOverlap } }
}

impl Default for Options {
    fn default() -> Self {
        Self::DEFAULT
    }
}
