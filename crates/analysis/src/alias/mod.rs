//! Which memrefs of a function may share memory, and who else can reach it.
//!
//! Every memref points into an object: an allocation, a global, an argument, something unknown, or
//! a merge such as a `select` or a block argument. Views share the object of their source. A merge
//! is unified with all that flows into it, as in Steensgaard's analysis, and may be any object of
//! its class. Unknown ops and unknown memrefs reach arguments and globals, and other objects from
//! the point where those escape.
//!
//! `build` collects these facts in one walk of the function. `arguments` finds out from a module's
//! calls what each function may assume.

mod arguments;
mod build;

use inreg_base::{Id, IdVec, define_id};
use inreg_ir::{Body, Op, Symbols, Value};
use rustc_hash::FxHashMap;

pub use self::arguments::ArgumentOverlap;
use crate::{Place, view_source};

/// What may be assumed about the memref arguments of a function that lack `llvm.noalias`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arguments {
    /// Nothing.
    #[default]
    MayOverlap,
    /// No two overlap, and none overlaps a global.
    Distinct,
}

define_id! {
    /// The memory behind one or more memrefs.
    #[derive(PartialOrd, Ord)]
    pub struct Object
}

/// Where an [`Object`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// This op allocates it, and it lasts until it is freed.
    Heap(Op),
    /// This op allocates it, and it ends with the function at the latest.
    Stack(Op),
    /// An argument marked `llvm.noalias`.
    Exclusive,
    /// Any other argument.
    Argument,
    /// A global variable.
    Global,
    /// A global that nothing writes.
    Constant,
    /// It was loaded, or given by an unknown op, so it may be any memory that has escaped.
    Unknown,
    /// It is one of the other objects of its class.
    Merge,
}

/// What a memref points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// The object.
    pub object: Object,
    /// The result of `memref.distinct_objects` that it comes from.
    distinct: Option<(Op, u32)>,
}

impl Pointer {
    /// What an unknown op or another thread accesses.
    pub const ANYWHERE: Pointer = Pointer::to(Object::at(0));
    /// What a caller can read once the function has returned or [unwound](crate::Effects::UNWINDS).
    pub const CALLER: Pointer = Pointer::to(Object::at(1));
    /// A memref that is newer than the analysis, and so may be any object.
    const UNSEEN: Pointer = Pointer::to(Object::at(2));

    const fn to(object: Object) -> Self {
        Self {
            object,
            distinct: None,
        }
    }
}

/// A place in the text of the function. Whatever escapes in a loop counts as escaping at its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(u32);

impl Position {
    /// Before every op.
    pub const START: Position = Position(0);
    /// After every op. Asking here is always safe.
    pub const END: Position = Position(u32::MAX - 1);
    const NEVER: Position = Position(u32::MAX);
}

/// Why two accesses may touch the same memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    /// They are, or may be, through the same object.
    Object,
    /// One is by unknown code, another thread or a caller.
    UnknownCode,
    /// Only because an argument may overlap another, or a global.
    Arguments,
}

/// What an object may be, and who else may know of it.
#[derive(Clone, Copy)]
struct Reach {
    is_argument: bool,
    is_global: bool,
    is_unknown: bool,
    /// Whether the caller can read it.
    outlives: bool,
    /// Where unknown code learns of it.
    escapes_from: Position,
}

impl Reach {
    fn of(origin: Origin) -> Self {
        Self {
            is_argument: origin == Origin::Argument,
            is_global: matches!(origin, Origin::Global | Origin::Constant),
            is_unknown: origin == Origin::Unknown,
            outlives: !matches!(origin, Origin::Heap(_) | Origin::Stack(_) | Origin::Merge),
            escapes_from: Position::NEVER,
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

/// The aliasing of one function's memrefs. It stays right while a pass removes ops, adds accesses
/// and makes views, but not if it lets a memref escape or moves an op across an escape.
pub struct Aliases {
    arguments: Arguments,
    objects: IdVec<Object, ObjectInfo>,
    pointers: FxHashMap<Value, Pointer>,
    /// The first and the last position of each op.
    positions: FxHashMap<Op, (Position, Position)>,
}

impl Aliases {
    /// Analyzes `function`, which may be any op with regions, in nearly linear time.
    pub fn of(body: &Body<'_>, symbols: &Symbols, function: Op, arguments: Arguments) -> Self {
        let mut aliases = Self {
            arguments,
            objects: IdVec::default(),
            pointers: FxHashMap::default(),
            positions: FxHashMap::default(),
        };
        for special in [Pointer::ANYWHERE, Pointer::CALLER, Pointer::UNSEEN] {
            assert_eq!(aliases.add(Origin::Unknown), special);
        }
        build::collect(&mut aliases, body, symbols, function);
        aliases
    }

    /// What a memref points into. One that is newer than the analysis may be anything, unless it is
    /// a view of an older one.
    pub fn pointer(&self, body: &Body<'_>, memref: Value) -> Pointer {
        std::iter::successors(Some(memref), |&view| view_source(body, view))
            .take(body.op_count() + 1)
            .find_map(|value| self.pointers.get(&value).copied())
            .unwrap_or(Pointer::UNSEEN)
    }

    /// What an [`Access`](crate::Access) points into.
    pub fn pointer_to(&self, body: &Body<'_>, place: Place) -> Pointer {
        match place {
            Place::Memref(memref) => self.pointer(body, memref),
            Place::Anywhere => Pointer::ANYWHERE,
        }
    }

    /// Where an op starts; the end of the function for one that is newer than the analysis.
    pub fn position(&self, op: Op) -> Position {
        self.positions.get(&op).map_or(Position::END, |span| span.0)
    }

    /// The last position that belongs to an op or its regions.
    pub fn end_of(&self, op: Op) -> Position {
        self.positions.get(&op).map_or(Position::END, |span| span.1)
    }

    /// Where the pointer's object comes from.
    pub fn origin(&self, pointer: Pointer) -> Origin {
        self.objects[pointer.object].origin
    }

    /// The leader of the pointer's class: the objects that some merge joins.
    pub fn class(&self, pointer: Pointer) -> Object {
        let mut object = pointer.object;
        while self.objects[object].leader != object {
            object = self.objects[object].leader;
        }
        object
    }

    /// Whether no pointer outside this one's class, and no unknown code, can reach any of it while
    /// the function runs.
    pub fn is_private(&self, pointer: Pointer) -> bool {
        !self.objects[self.class(pointer)]
            .reach
            .is_exposed_at(Position::END)
    }

    /// Whether the memory can be read after the function has returned or unwound.
    pub fn outlives_function(&self, pointer: Pointer) -> bool {
        !matches!(self.origin(pointer), Origin::Stack(_)) && self.reach(pointer).outlives
    }

    /// Why accesses through two pointers, at these positions, may touch the same memory; `None` if
    /// they cannot.
    pub fn may_alias(
        &self,
        (a, at_a): (Pointer, Position),
        (b, at_b): (Pointer, Position),
    ) -> Option<Overlap> {
        if a.distinct
            .zip(b.distinct)
            .is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
        {
            return None;
        } else if a == Pointer::UNSEEN || b == Pointer::UNSEEN {
            return Some(Overlap::Object);
        } else if a == Pointer::CALLER || b == Pointer::CALLER {
            let is_seen = self.outlives_function(a) && self.outlives_function(b);
            return is_seen.then_some(Overlap::UnknownCode);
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
                Overlap::UnknownCode
            } else {
                Overlap::Object
            });
        }
        let meets =
            |one: Reach, other: Reach| one.is_argument && (other.is_argument || other.is_global);
        (self.arguments == Arguments::MayOverlap && (meets(left, right) || meets(right, left)))
            .then_some(Overlap::Arguments)
    }

    /// Why a write through one memref, anywhere in the function, may change what the other holds;
    /// `None` if it cannot.
    pub fn may_clobber(&self, body: &Body<'_>, a: Value, b: Value) -> Option<Overlap> {
        let [a, b] = [a, b].map(|memref| self.pointer(body, memref));
        if self.origin(a) == Origin::Constant || self.origin(b) == Origin::Constant {
            return None;
        }
        self.may_alias((a, Position::END), (b, Position::END))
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
}

/// Collecting facts.
impl Aliases {
    fn add(&mut self, origin: Origin) -> Pointer {
        Pointer::to(self.objects.push(ObjectInfo {
            origin,
            leader: Object::new(self.objects.len()),
            size: 1,
            reach: Reach::of(origin),
        }))
    }

    /// Joins two classes. The smaller goes under the larger, which keeps paths logarithmic.
    fn unify(&mut self, a: Pointer, b: Pointer) {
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

    /// What holds for the pointer's class, to add to.
    fn reach_mut(&mut self, pointer: Pointer) -> &mut Reach {
        let class = self.class(pointer);
        &mut self.objects[class].reach
    }
}
