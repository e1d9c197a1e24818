//! What the generator reports about each op.

use inreg_ir::Location;

/// The way in which a linalg op is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Path {
    /// Outer products, summed in the tiles of ZA.
    OuterProducts,
    /// Products summed in a block of vector registers.
    RegisterBlocks,
    /// A copy that turns rows into columns, block by block.
    Transposition,
    /// Its region, on whole vectors.
    Vectors,
    /// A fill or an elementwise op that the kernel of a neighbouring op does.
    Folded,
    /// A copy of contiguous memory, which the C library does.
    Memcpy,
    /// None of these: the op is left for the scalar loops.
    Loops,
}

impl Path {
    /// A stable word for it, or a few joined by hyphens.
    pub fn name(self) -> &'static str {
        match self {
            Self::OuterProducts => "outer-products",
            Self::RegisterBlocks => "register-blocks",
            Self::Transposition => "transposition",
            Self::Vectors => "vectors",
            Self::Folded => "folded",
            Self::Memcpy => "memcpy",
            Self::Loops => "loops",
        }
    }
}

/// What became of one linalg op or `memref.copy`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// The op's name.
    pub op: String,
    /// Where it was.
    pub location: Location,
    /// The name of its function.
    pub function: String,
    /// The path that it took.
    pub path: Path,
    /// The reason, as a clause.
    pub why: String,
    /// The name of the function that holds its kernel, if it has one. The names of the functions
    /// that the kernel calls start with that and an underscore.
    pub kernel: Option<String>,
}
