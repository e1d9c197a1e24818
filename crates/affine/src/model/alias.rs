//! Which memrefs may share memory.
//!
//! Every memref points into an object: an allocation, a global, an argument, something unknown, or
//! a merge such as a `select` or a block argument. Views share the object of their source. A merge
//! is unified with all that flows into it, as in Steensgaard's analysis, and may be any object of
//! its class. Unknown ops and unknown memrefs reach arguments and globals, and other objects from
//! the point where those escape.

use inreg_base::{Id, IdVec, define_id};
use inreg_ir::Op;

use super::scopes::{Position, Scope};
use crate::Cause;

define_id! {
    /// The memory behind one or more memrefs.
    #[derive(PartialOrd, Ord)]
    pub(crate) struct Object
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Memory that is allocated in this scope, and that ends with the function if it is on the
    /// stack.
    Allocation {
        scope: Scope,
        is_on_stack: bool,
    },
    /// An argument marked `llvm.noalias`.
    Exclusive,
    Argument,
    Global,
    Unknown,
    Merge,
}

/// What a memref points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub(crate) object: Object,
    /// The result of `memref.distinct_objects` that it comes from.
    pub(crate) distinct: Option<(Op, u32)>,
}

impl Pointer {
    /// What an unknown op accesses.
    pub(crate) const ANYWHERE: Pointer = Pointer {
        object: Object::at(0),
        distinct: None,
    };
}

/// What an object may be, and who else may know of it.
#[derive(Clone, Copy)]
struct Reach {
    is_argument: bool,
    is_global: bool,
    is_unknown: bool,
    /// Whether the caller can read it.
    outlives: bool,
    /// Where unknown ops learn of it, or `Position::MAX`.
    escapes_from: Position,
}

impl Reach {
    fn of(origin: Origin) -> Self {
        Self {
            is_argument: origin == Origin::Argument,
            is_global: origin == Origin::Global,
            is_unknown: origin == Origin::Unknown,
            outlives: !matches!(origin, Origin::Allocation { .. } | Origin::Merge),
            escapes_from: Position::MAX,
        }
    }

    fn is_exposed_at(self, position: Position) -> bool {
        self.is_argument || self.is_global || self.is_unknown || self.escapes_from <= position
    }
}

struct ObjectInfo {
    origin: Origin,
    /// The next object on the way to the leader of its class.
    leader: Object,
    size: u32,
    /// For a leader, what holds for some object of the class.
    reach: Reach,
}

pub(crate) struct Aliases {
    objects: IdVec<Object, ObjectInfo>,
}

impl Default for Aliases {
    fn default() -> Self {
        let mut aliases = Self {
            objects: IdVec::default(),
        };
        aliases.add(Origin::Unknown);
        aliases
    }
}

/// Collecting facts.
impl Aliases {
    pub(super) fn add(&mut self, origin: Origin) -> Pointer {
        let leader = Object::new(self.objects.len());
        let object = self.objects.push(ObjectInfo {
            origin,
            leader,
            size: 1,
            reach: Reach::of(origin),
        });
        Pointer {
            object,
            distinct: None,
        }
    }

    pub(super) fn unify(&mut self, a: Pointer, b: Pointer) {
        let mut leaders = [self.class(a), self.class(b)];
        leaders.sort_by_key(|&leader| self.objects[leader].size);
        let [small, large] = leaders;
        if small != large {
            self.objects[small].leader = large;
            self.objects[large].size += self.objects[small].size;
            let other = self.objects[small].reach;
            let reach = &mut self.objects[large].reach;
            reach.is_argument |= other.is_argument;
            reach.is_global |= other.is_global;
            reach.is_unknown |= other.is_unknown;
            reach.outlives |= other.outlives;
            reach.escapes_from = reach.escapes_from.min(other.escapes_from);
        }
    }

    /// Records that the caller gets the memref, and that unknown ops get it too from `position`, if
    /// there is one.
    pub(super) fn expose(&mut self, pointer: Pointer, position: Option<Position>) {
        let class = self.class(pointer);
        let reach = &mut self.objects[class].reach;
        reach.outlives = true;
        reach.escapes_from = reach.escapes_from.min(position.unwrap_or(Position::MAX));
    }
}

/// Questions.
impl Aliases {
    pub(crate) fn origin(&self, pointer: Pointer) -> Origin {
        self.objects[pointer.object].origin
    }

    /// The leader of the pointer's class.
    pub(crate) fn class(&self, pointer: Pointer) -> Object {
        let mut object = pointer.object;
        while self.objects[object].leader != object {
            object = self.objects[object].leader;
        }
        object
    }

    fn reach(&self, pointer: Pointer) -> Reach {
        let class = self.objects[self.class(pointer)].reach;
        match self.origin(pointer) {
            Origin::Merge => class,
            origin => Reach {
                escapes_from: class.escapes_from,
                outlives: class.outlives,
                ..Reach::of(origin)
            },
        }
    }

    /// Whether nothing outside the pointer's class can ever alias any of it.
    pub(crate) fn is_private(&self, pointer: Pointer) -> bool {
        !self.objects[self.class(pointer)]
            .reach
            .is_exposed_at(Position::MAX - 1)
    }

    /// Whether the memory can be read after the function returns.
    pub(crate) fn outlives_function(&self, pointer: Pointer) -> bool {
        !matches!(
            self.origin(pointer),
            Origin::Allocation {
                is_on_stack: true,
                ..
            }
        ) && self.reach(pointer).outlives
    }

    /// Why accesses through two pointers, at these positions, may touch the same memory; `None` if
    /// they cannot.
    pub(crate) fn may_alias(
        &self,
        (a, at_a): (Pointer, Position),
        (b, at_b): (Pointer, Position),
    ) -> Option<Cause> {
        if a.distinct
            .zip(b.distinct)
            .is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
        {
            return None;
        }
        let has_merge = self.origin(a) == Origin::Merge || self.origin(b) == Origin::Merge;
        let left = self.reach(a);
        let right = self.reach(b);
        if a.object == b.object
            || (has_merge
                && (self.class(a) == self.class(b) || (left.is_global && right.is_global)))
            || (left.is_unknown && right.is_exposed_at(at_a))
            || (right.is_unknown && left.is_exposed_at(at_b))
        {
            let is_anywhere = a == Pointer::ANYWHERE || b == Pointer::ANYWHERE;
            return Some(if is_anywhere {
                Cause::UnknownEffects
            } else {
                Cause::MayAlias
            });
        }
        let meets =
            |one: Reach, other: Reach| one.is_argument && (other.is_argument || other.is_global);
        (meets(left, right) || meets(right, left)).then_some(Cause::ArgumentsMayAlias)
    }
}
