//! The cleanups that promotion feeds on and leaves work for, on MLIR and LLVM IR alike.
//!
//! - [`Cse`] replaces an op by an earlier one that computes the same.
//! - [`Canonicalizer`] folds constants, identities and branches, and drops what nothing needs.
//! - [`Licm`] moves loop-invariant ops in front of their loops.
//!
//! All take a valid function and leave it valid. None unrolls or lowers a loop, removes one
//! that may not end, or drops a value that debug information names. Each sweep is linear in the
//! size of the function.

#![forbid(unsafe_code)]

mod canonicalize;
mod cse;
mod fold;
mod licm;
mod symbols;

use inreg_ir::{Body, Op};

pub use self::canonicalize::Canonicalizer;
pub use self::cse::Cse;
pub use self::licm::Licm;
pub use self::symbols::restore_affine_symbols;

/// How much of a function's structure may change. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Ops, with their results and the values that their regions carry.
    Ops,
    /// The arguments of blocks that are branched to.
    Arguments,
    /// Blocks and the edges between them.
    Blocks,
}

/// What a cleanup did to a function.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// How many ops, arguments and results gave way to others.
    pub replaced: usize,
    /// How many ops, arguments, results and blocks were dropped because nothing needed them.
    pub dropped: usize,
}

impl Changes {
    /// Whether there were any.
    pub fn any(&self) -> bool {
        self.count() != 0
    }

    fn count(&self) -> usize {
        self.replaced + self.dropped
    }

    fn drop_op(&mut self, body: &mut Body<'_>, op: Op) {
        self.dropped += 1;
        body.remove(op);
    }
}
