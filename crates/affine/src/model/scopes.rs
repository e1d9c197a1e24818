//! The tree of scopes: when, and how often, each block of a function runs.
//!
//! A scope is a block, with all that it holds or dominates. Accesses are numbered in the order of
//! the tree, which is the order in which they run until some scope repeats.

use std::ops::{Index, Range};

use inreg_base::{Id, IdVec, define_id};
use inreg_ir::{Block, Op};

use super::linear::{Linear, Var};

define_id! {
    /// A scope. Ids are in preorder.
    #[derive(PartialOrd, Ord)]
    pub(crate) struct Scope
}

impl Scope {
    /// The function's body.
    pub(crate) const ROOT: Scope = Scope::at(0);
}

/// A point between accesses: the number of accesses before it.
pub(crate) type Position = u32;

/// `form == 0` or `form >= 0`
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Constraint {
    pub(crate) form: Linear,
    pub(crate) is_equality: bool,
}

impl Constraint {
    /// `lhs - rhs >= gap`
    pub(crate) fn exceeds(lhs: &Linear, rhs: &Linear, gap: i64) -> Option<Self> {
        Some(Self {
            form: lhs.minus(rhs)?.offset(gap.checked_neg()?)?,
            is_equality: false,
        })
    }

    pub(crate) fn equal(lhs: &Linear, rhs: &Linear) -> Option<Self> {
        Some(Self {
            form: lhs.minus(rhs)?,
            is_equality: true,
        })
    }
}

/// One of the conditions under which something runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Clause {
    Holds(Constraint),
    /// At least one of these does not hold.
    Fails(Vec<Constraint>),
}

impl Clause {
    /// The clause that holds unless all of `constraints` do.
    pub(crate) fn unless(constraints: Vec<Constraint>) -> Self {
        match &constraints[..] {
            [only] if !only.is_equality => {
                Constraint::exceeds(&0.into(), &only.form, 1).map(Self::Holds)
            }
            _ => None,
        }
        .unwrap_or(Self::Fails(constraints))
    }

    pub(crate) fn constraints(&self) -> &[Constraint] {
        match self {
            Self::Holds(constraint) => std::slice::from_ref(constraint),
            Self::Fails(constraints) => constraints,
        }
    }

    pub(crate) fn constraints_mut(&mut self) -> &mut [Constraint] {
        match self {
            Self::Holds(constraint) => std::slice::from_mut(constraint),
            Self::Fails(constraints) => constraints,
        }
    }
}

/// One counted loop, or one dimension of a parallel loop.
pub(crate) struct Loop {
    pub(crate) induction: Var,
    /// It starts at the greatest of these, which is `start`, and stops short of the least of
    /// `upper`.
    pub(crate) lower: Vec<Linear>,
    pub(crate) upper: Vec<Linear>,
    pub(crate) start: Linear,
    /// `None` if it is known only at run time.
    pub(crate) step: Option<i64>,
    pub(crate) is_parallel: bool,
}

impl Loop {
    /// The constraints that hold just when the loop runs at least once.
    pub(crate) fn entry_condition(&self) -> Option<Vec<Clause>> {
        let pairs = self
            .upper
            .iter()
            .flat_map(|upper| self.lower.iter().map(move |lower| (upper, lower)));
        pairs
            .map(|(upper, lower)| Constraint::exceeds(upper, lower, 1).map(Clause::Holds))
            .collect()
    }
}

/// One side of an `if`. Its number is that of its region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Branch {
    Then = 0,
    Else = 1,
}

impl Branch {
    pub(crate) const BOTH: [Self; 2] = [Self::Then, Self::Else];
}

pub(crate) enum ScopeKind {
    /// It runs at most once in a run of its parent.
    Block,
    /// As `Block`, for one side of an `affine.if` or `scf.if`. Both have scopes, even if `else` has
    /// no block.
    Branch(Branch),
    Loop(Box<Loop>),
    /// It runs any number of times, as the body of a `while` does.
    Cycle,
    /// A region of an unknown op. It may run at any time, and may not be allowed to use values from
    /// outside.
    Opaque,
}

pub(crate) struct ScopeInfo {
    pub(crate) kind: ScopeKind,
    /// The op whose region it is in.
    pub(crate) op: Op,
    pub(crate) block: Option<Block>,
    pub(crate) parent: Option<Scope>,
    /// What holds whenever it runs.
    pub(crate) clauses: Vec<Clause>,
    /// Whether it is also sure to run whenever the clauses hold.
    pub(crate) is_exact: bool,
    pub(crate) accesses: Range<Position>,
    /// `accesses`, with those of the neighbours that never run in the same run of the parent.
    pub(crate) alternatives: Range<Position>,
    /// The ops inside it that may end the program or never finish, numbered in order like accesses.
    pub(crate) stops: Range<u32>,
    /// The last scope inside it.
    pub(crate) last: Scope,
}

impl ScopeInfo {
    pub(crate) fn as_loop(&self) -> Option<&Loop> {
        match &self.kind {
            ScopeKind::Loop(counted) => Some(counted),
            _ => None,
        }
    }

    /// The loop, if it can carry values from one trip to the next.
    pub(crate) fn as_sequential_loop(&self) -> Option<&Loop> {
        self.as_loop().filter(|counted| !counted.is_parallel)
    }

    pub(crate) fn repeats(&self) -> bool {
        !matches!(self.kind, ScopeKind::Block | ScopeKind::Branch(_))
    }
}

#[derive(Default)]
pub(crate) struct Scopes(pub(super) IdVec<Scope, ScopeInfo>);

impl Index<Scope> for Scopes {
    type Output = ScopeInfo;

    fn index(&self, scope: Scope) -> &ScopeInfo {
        &self.0[scope]
    }
}

impl Scopes {
    /// Whether `inner` is `outer` or is inside it.
    pub(crate) fn encloses(&self, outer: Scope, inner: Scope) -> bool {
        (outer..=self[outer].last).contains(&inner)
    }

    /// `scope` and the scopes around it, from the inside out.
    pub(crate) fn ancestors(&self, scope: Scope) -> impl Iterator<Item = Scope> + Clone + '_ {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// `scope` and the scopes inside it, in preorder.
    pub(crate) fn descendants(&self, scope: Scope) -> impl Iterator<Item = Scope> + use<> {
        (scope.index()..=self[scope].last.index()).map(Scope::new)
    }

    /// The scopes that are directly inside `scope`, in order.
    pub(crate) fn children(&self, scope: Scope) -> impl Iterator<Item = Scope> + '_ {
        std::iter::successors(self.descendants(scope).nth(1), |&child| {
            self.next_sibling(child)
        })
    }

    /// The scope that follows `scope` directly inside the same one.
    pub(crate) fn next_sibling(&self, scope: Scope) -> Option<Scope> {
        let last = self[scope].last;
        (last < self[self[scope].parent?].last).then(|| Scope::new(last.index() + 1))
    }

    /// The ancestors of `scope` that are strictly inside `outer`.
    pub(crate) fn below(
        &self,
        outer: Scope,
        scope: Scope,
    ) -> impl Iterator<Item = Scope> + Clone + '_ {
        self.ancestors(scope)
            .take_while(move |&inner| inner != outer)
    }

    /// The child of `outer` that encloses `scope`, unless they are the same.
    pub(crate) fn child_towards(&self, outer: Scope, scope: Scope) -> Option<Scope> {
        self.below(outer, scope).last()
    }

    /// The outermost scope that repeats among those [`below`](Self::below) `outer`.
    pub(crate) fn outermost_repeat(&self, outer: Scope, scope: Scope) -> Option<Scope> {
        self.below(outer, scope)
            .filter(|&inner| self[inner].repeats())
            .last()
    }

    /// The innermost scope that encloses both.
    pub(crate) fn common(&self, a: Scope, b: Scope) -> Scope {
        self.ancestors(a)
            .find(|&outer| self.encloses(outer, b))
            .expect("the root encloses every scope")
    }

    /// The parent of a scope that is not the root.
    pub(crate) fn outside(&self, scope: Scope) -> Scope {
        self[scope].parent.expect("the scope is not the root")
    }

    /// The `then` and `else` scopes of the op that `scope` is a branch of, if it is one.
    pub(crate) fn branches(&self, scope: Scope) -> Option<[Scope; 2]> {
        let ScopeKind::Branch(side) = self[scope].kind else {
            return None;
        };
        Some(match side {
            Branch::Then => [scope, Scope::new(self[scope].last.index() + 1)],
            Branch::Else => [
                self.child_towards(self.outside(scope), Scope::new(scope.index() - 1))?,
                scope,
            ],
        })
    }
}
