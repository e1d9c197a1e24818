//! Why an op has no tuned path.

use std::fmt;

/// What leaves an op to the scalar loops.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Place,
    NotStructured,
    TooManyLoops,
    Empty,
    NotMemref,
    Layout,
    Subscript,
    Backwards,
    Iterators,
    Overlap,
    ElementType,
    /// The name of an op in the region.
    Unvectorizable(String),
    NoContiguousLoop,
    StridedInput,
    /// The op is then tried without its epilogue, or without the broadcast before it.
    Neighbour,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Place => "it is not in a function of a module",
            Self::NotStructured => "it is not one nest of loops",
            Self::TooManyLoops => "it has more loops than a kernel is made for",
            Self::Empty => "one of its loops never runs",
            Self::NotMemref => "an operand is neither a memref nor a scalar",
            Self::Layout => "an operand has no strides, or is in another memory space",
            Self::Subscript => {
                "a subscript divides, or one loop indexes two dimensions of an operand"
            }
            Self::Backwards => "a loop walks backwards through an operand",
            Self::Iterators => {
                "a parallel loop stays on one element of an output, or a reduction does not"
            }
            Self::Overlap => "it writes memory that another of its iterations also uses",
            Self::ElementType => "it computes with a type that kernels have no vectors of",
            Self::Unvectorizable(name) => {
                return write!(f, "'{name}' in its region has no vector form");
            }
            Self::NoContiguousLoop => "no parallel loop walks every output contiguously",
            Self::StridedInput => {
                "an input is not contiguous along the loop in which the output is"
            }
            Self::Neighbour => "the op next to it cannot join its kernel",
        })
    }
}
