//! Why an op has no tuned path.

use std::fmt;

/// What leaves an op to the scalar loops.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Target,
    Function,
    NotStructured,
    TooManyLoops,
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
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Target => "only the targets sve, sme and sme2 have tuned paths",
            Self::Function => {
                "its function shares ZA with its callers, or must not change the streaming mode"
            }
            Self::NotStructured => "it is not one nest of loops",
            Self::TooManyLoops => "it has more loops than a kernel is made for",
            Self::NotMemref => "an operand is neither a memref nor a scalar",
            Self::Layout => "an operand has no strides, or is in another memory space",
            Self::Subscript => {
                "a subscript divides, or one loop indexes two dimensions of an operand"
            }
            Self::Backwards => "a loop walks backwards through an operand",
            Self::Iterators => {
                "a parallel loop stays on one element of an output, or a reduction does not"
            }
            Self::Overlap => "it writes a buffer whose other elements it also uses",
            Self::ElementType => "it computes with a type that SVE vectors do not hold",
            Self::Unvectorizable(name) => {
                return write!(f, "'{name}' in its region has no SVE instruction");
            }
            Self::NoContiguousLoop => "no parallel loop walks every output contiguously",
            Self::StridedInput => {
                "an input is not contiguous along the loop in which the output is"
            }
        })
    }
}
