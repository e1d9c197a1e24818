//! What became of each slot and access, and why.

mod log;
mod nests;

use inreg_ir::{Attr, AttrKind, Body, Context, LocationKind, Op, Traits};

pub(crate) use self::log::RemarkLog;
pub use self::nests::{Nest, NestObstacle, Transformation};

/// A place in the program that the input was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The path that the compiler recorded.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1; 0 if it is not known.
    pub column: u32,
}

impl Origin {
    /// The first place in a file that a location names: for an inlined op, the callee's.
    pub(crate) fn of(cx: &Context, location: Attr) -> Option<Self> {
        /// Aliases can make a location of exponentially many parts.
        const MOST_PARTS: usize = 64;
        let mut unvisited = vec![location];
        for _ in 0..MOST_PARTS {
            let AttrKind::Location(kind) = cx.attr(unvisited.pop()?) else {
                continue;
            };
            match kind {
                LocationKind::File {
                    file,
                    line: line @ 1..,
                    column,
                    ..
                } => {
                    return Some(Self {
                        file: cx.show_name(file).into_owned(),
                        line,
                        column,
                    });
                }
                LocationKind::File { .. } | LocationKind::Unknown => {}
                LocationKind::Named { child, .. } => unvisited.push(child),
                LocationKind::CallSite { callee, caller } => unvisited.extend([caller, callee]),
                LocationKind::Fused { parts, .. } => {
                    unvisited.extend(parts.iter().take(MOST_PARTS).rev())
                }
                _ => unreachable!("every kind has an arm"),
            }
        }
        None
    }
}

/// An op in the input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The op's name, such as `func.call`.
    pub op: String,
    /// Bytes from the start of the input to the op, or to the one that a pass made it from.
    pub offset: u32,
    /// What its `loc(...)` says; or its `!dbg`, in a report from [`optimize`](crate::optimize).
    pub origin: Option<Origin>,
    /// The number of its `!dbg`.
    pub(crate) debug_node: Option<u32>,
    id: Op,
}

impl Site {
    pub(crate) fn of(body: &Body<'_>, op: Op) -> Self {
        let op_name = body.op_name(op).to_owned();
        let offset = body.location(op).offset;
        let mut site = Self {
            op: op_name,
            offset,
            origin: None,
            debug_node: None,
            id: op,
        };
        site.take_origin_of(body, op);
        site
    }

    fn take_origin_of(&mut self, body: &Body<'_>, op: Op) {
        let Some(location) = body.location(op).attr else {
            return;
        };
        self.debug_node = body
            .cx()
            .as_int(location)
            .and_then(|number| number.try_into().ok());
        self.origin = self
            .debug_node
            .map_or_else(|| Origin::of(body.cx(), location), |_| None);
    }

    fn has_origin(&self) -> bool {
        self.origin.is_some() || self.debug_node.is_some()
    }
}

/// What became of one slot or access.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remark {
    /// The name of the pass that had the last word; empty if none looked at it.
    pub pass: &'static str,
    /// The name of the function.
    pub function: String,
    /// The allocation or access. An allocation without an origin has that of its first user that
    /// has one.
    pub subject: Site,
    /// Whether it is an allocation.
    pub is_slot: bool,
    /// Whether it was cut into pieces. It is then kept if any of them is.
    pub is_split: bool,
    /// The decision.
    pub outcome: Outcome,
}

impl Remark {
    pub(crate) fn new(
        body: &Body<'_>,
        pass: &'static str,
        function: Op,
        subject: Op,
        outcome: Outcome,
    ) -> Self {
        // An op of an unknown dialect may be a module, with functions of its own inside.
        let may_be_function = |&op: &Op| body.decl(op).is_none() || body.has(op, Traits::FUNCTION);
        let holders = (!body.has(function, Traits::FUNCTION))
            .then(|| body.ancestors(subject).take_while(|&op| op != function));
        let name = holders
            .into_iter()
            .flatten()
            .filter(may_be_function)
            .chain([function])
            .find_map(|op| body.symbol_name(op));
        let function = name.map_or_else(String::new, |name| body.cx().show_name(name).into_owned());
        let is_slot = log::allocates(body, subject);
        Self {
            pass,
            function,
            subject: Site::of(body, subject),
            is_slot,
            is_split: false,
            outcome,
        }
    }

    /// Whether `inreg explain` lists it. Accesses that were removed are only counted.
    pub fn is_notable(&self) -> bool {
        self.is_slot || !matches!(self.outcome, Outcome::Promoted)
    }

    pub(crate) fn sites_mut(&mut self) -> impl Iterator<Item = &mut Site> {
        let kept = match &mut self.outcome {
            Outcome::Promoted | Outcome::Nest(_) => None,
            Outcome::Kept(kept) => Some(&mut **kept),
        };
        kept.into_iter()
            .flat_map(|kept| kept.chain.iter_mut().chain([&mut kept.blocker]))
            .chain([&mut self.subject])
    }
}

/// A pass's decision.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// It is no longer in memory.
    Promoted,
    /// It stays in memory.
    Kept(Box<Kept>),
    /// It is the outermost loop of a nest, which a pass tried to reorder.
    Nest(Box<Nest>),
}

impl Outcome {
    pub(crate) fn kept(body: &Body<'_>, reason: Reason, blocker: Op, chain: &[Op]) -> Self {
        let chain = chain.iter().map(|&op| Site::of(body, op)).collect();
        Self::Kept(Box::new(Kept {
            reason,
            blocker: Site::of(body, blocker),
            chain,
        }))
    }
}

/// Why something stays in memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kept {
    /// The kind of obstacle.
    pub reason: Reason,
    /// The op that stands in the way. It may be the allocation itself.
    pub blocker: Site,
    /// The ops through which the pointer gets from the allocation to the blocker, without those
    /// two.
    pub chain: Vec<Site>,
}

/// A kind of obstacle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reason {
    /// A stable word, or a few joined by hyphens, such as `escapes`.
    pub name: &'static str,
    /// What is in the way.
    pub meaning: &'static str,
    /// What would unblock it.
    pub remedy: &'static str,
}

impl Reason {
    pub(crate) const fn new(
        name: &'static str,
        (meaning, remedy): (&'static str, &'static str),
    ) -> Self {
        Self {
            name,
            meaning,
            remedy,
        }
    }
}
