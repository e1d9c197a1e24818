//! Why an access stays in memory.

use inreg_ir::Op;

/// What stands in the way of a rewrite, or makes a dependence uncertain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Only that an argument may share memory with another argument or a global, or that its
    /// elements may share memory with each other.
    /// [`Options::assume_no_alias`](crate::Options::assume_no_alias) lifts it.
    ArgumentsMayAlias,
    /// Another op uses the same memory, or memory that may be the same, in a way that subscripts do
    /// not describe.
    MayAlias,
    /// A call or an unknown op can reach the memory.
    UnknownEffects,
    /// Another access touches the same element.
    Overlaps,
    /// A subscript is not affine.
    NotAffine,
    /// The solver spent its budget, or a number overflowed.
    TooHard,
    /// The loop may run without making the access.
    Conditional,
    /// The loop would carry more values than the option `register-budget` allows.
    RegisterBudget,
    /// The value would have to cross a region that cannot carry it, such as that of a parallel
    /// loop.
    Region,
    /// An op in a nest does more than load, store and compute.
    SideEffects,
    /// A value that a loop carries or gives is needed before the new order would have it.
    CarriedValue,
    /// A loop holds other statements beside its inner loop.
    Imperfect,
    /// A nest, or what it would become, is past the limits on size.
    TooLarge,
    /// A nest already computes on vectors or tensors.
    Vectors,
}

impl Cause {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::ArgumentsMayAlias => "arguments-may-alias",
            Self::MayAlias => "may-alias",
            Self::UnknownEffects => "unknown-effects",
            Self::Overlaps => "overlaps",
            Self::NotAffine => "not-affine",
            Self::TooHard => "too-hard",
            Self::Conditional => "conditional",
            Self::RegisterBudget => "register-budget",
            Self::Region => "region",
            Self::SideEffects => "side-effects",
            Self::CarriedValue => "carried-value",
            Self::Imperfect => "imperfect",
            Self::TooLarge => "too-large",
            Self::Vectors => "vectors",
        }
    }

    /// What is in the way and what would unblock the access, for a person to read.
    pub fn advice(self) -> (&'static str, &'static str) {
        match self {
            Self::ArgumentsMayAlias => (
                "an argument may share memory with another, or with a global",
                "pass --assume-no-alias if no caller makes them overlap",
            ),
            Self::MayAlias => (
                "another op may touch the same memory through another name",
                "make both accesses through one memref",
            ),
            Self::UnknownEffects => (
                "a call or an undeclared op can reach the memory",
                "inline the call, or declare the op's effects in a dialect file",
            ),
            Self::Overlaps => (
                "another access may touch the same element",
                "split off the iterations in which the two meet",
            ),
            Self::NotAffine => (
                "a subscript is not affine",
                "compute it from loop counters and constants alone",
            ),
            Self::TooHard => (
                "the solver gave up on the subscripts",
                "use fewer divisions or smaller coefficients",
            ),
            Self::Conditional => (
                "the loop may run without making the access",
                "move the access out of its condition, or give the loop constant bounds",
            ),
            Self::RegisterBudget => (
                "the loop would carry too many values",
                "raise --register-budget",
            ),
            Self::Region => (
                "the value would have to cross a region that cannot carry it",
                "make the loop sequential",
            ),
            Self::SideEffects => (
                "an op does more than load, store and compute",
                "move the op out of the nest, or inline the call",
            ),
            Self::CarriedValue => (
                "a value is needed before the new order would compute it",
                "keep the value in a memref, with an element for each trip",
            ),
            Self::Imperfect => (
                "the loop holds other statements beside its inner loop",
                "give those statements a loop of their own",
            ),
            Self::Vectors => (
                "the nest already computes on vectors or tensors",
                "choose a factor with --affine-loop-unroll-jam",
            ),
            Self::TooLarge => (
                "the nest is, or would become, too large",
                "split the nest, or ask for a smaller factor",
            ),
        }
    }
}

/// A way to remove an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rewrite {
    /// Giving a load the value of an earlier access.
    Forward,
    /// Dropping a store that is overwritten.
    DropStore,
    /// Moving a load out of a loop in which its address does not change.
    Hoist,
    /// Moving a store out of such a loop.
    Sink,
    /// Giving a load the value of an access in an earlier trip of a loop.
    Rotate,
}

/// A rewrite that looked possible and was not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The load or store that stays.
    pub access: Op,
    /// What would have removed it.
    pub rewrite: Rewrite,
    /// Why that was not done.
    pub cause: Cause,
    /// The op that is in the way.
    pub blocker: Op,
}

/// The part of a [`Refusal`] that a proof gives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Obstacle {
    pub(crate) cause: Cause,
    pub(crate) op: Op,
}
