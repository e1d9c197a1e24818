//! Which values may be the dimensions and symbols of affine maps, by MLIR's rules.
//!
//! An op of a dialect that is not loaded gets the benefit of the doubt: it may be pure, or an
//! affine scope. So a role says what is well formed, and is no proof that a value stays the same in
//! a loop. Each value is classified once, whatever the depth of the loops around it.

use inreg_base::recurse;
use inreg_ir::{Body, DYNAMIC, Def, Op, Traits, Type, Value};
use rustc_hash::FxHashMap;

use super::{APPLY, DELINEARIZE_INDEX, FOR, LINEARIZE_INDEX, PARALLEL};
use crate::memref::{self, MemRef};
use crate::rules::{Purity, is_foreign};

/// What a value may be in an affine map. Each role includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Neither a dimension nor a symbol.
    None,
    /// An affine function of induction variables and symbols.
    Dimension,
    /// An index that is fixed throughout its affine scope.
    Symbol,
}

/// The roles of the values of one body, worked out on demand.
#[derive(Default)]
pub struct Roles {
    /// See [`Roles::for_writing`].
    is_strict: bool,
    known: FxHashMap<Value, Role>,
    /// For an op, the innermost foreign op that is it or is around it.
    foreign: FxHashMap<Op, Option<Op>>,
    depths: FxHashMap<Op, u32>,
    purity: Purity,
    /// For a `memref.cast`, the op that made the buffer, before any cast.
    makers: FxHashMap<Op, Option<Op>>,
}

impl Roles {
    /// The roles that MLIR is sure to allow, for code that writes affine ops. No op gets the benefit
    /// of the doubt, and a division, which may trap, gives no symbol.
    pub fn for_writing() -> Self {
        Self {
            is_strict: true,
            ..Self::default()
        }
    }

    /// Whether `user` may use `value` in the role `wanted`.
    pub fn allows(&mut self, body: &Body<'_>, user: Op, value: Value, wanted: Role) -> bool {
        body.ty(value) == Type::INDEX && self.role(body, value, body.parent(user), wanted) >= wanted
    }

    /// The role of `value` directly inside `place`. It may fall short of the best one once it is
    /// `enough`.
    fn role(&mut self, body: &Body<'_>, value: Value, place: Option<Op>, enough: Role) -> Role {
        let own = self.own_role(body, value);
        if own >= enough || body.ty(value) != Type::INDEX || self.is_strict {
            return own;
        }
        // All that is defined outside a scope is a symbol inside it. Declared scopes are isolated.
        let Some(scope) = place.and_then(|place| self.foreign_around(body, place)) else {
            return own;
        };
        let home = owner(body, value).map_or(0, |home| self.depth(body, home));
        if home < self.depth(body, scope) {
            Role::Symbol
        } else {
            own
        }
    }

    /// The role of `value` where it is defined.
    fn own_role(&mut self, body: &Body<'_>, value: Value) -> Role {
        let (op, home) = match body.def(value) {
            _ if body.ty(value) != Type::INDEX => return Role::None,
            _ if self.is_top_level(body, value) => return Role::Symbol,
            Def::Result { op, .. } => (op, body.parent(op)),
            Def::Argument { index, .. } => {
                return match (owner(body, value).map(|owner| body.kind(owner)), index) {
                    (Some(FOR), 0) | (Some(PARALLEL), _) => Role::Dimension,
                    _ => Role::None,
                };
            }
            Def::Pending | Def::Replaced(_) => return Role::None,
        };
        if let Some(&role) = self.known.get(&value) {
            return role;
        }
        // Dominance is checked later, so a value may yet depend on itself.
        self.known.insert(value, Role::None);
        let role = recurse(|| self.result_role(body, op, home));
        self.known.insert(value, role);
        role
    }

    fn result_role(&mut self, body: &Body<'_>, op: Op, home: Option<Op>) -> Role {
        if matches!(body.kind(op), memref::DIM | crate::tensor::DIM) {
            return if self.size_is_symbol(body, op) == Some(true) {
                Role::Symbol
            } else {
                Role::None
            };
        }
        let roles = body
            .operands(op)
            .iter()
            .map(|&operand| self.role(body, operand, home, Role::Symbol));
        match roles.min().unwrap_or(Role::Symbol) {
            Role::Symbol if self.is_pure(body, op) => Role::Symbol,
            Role::Dimension
                if matches!(body.kind(op), APPLY | LINEARIZE_INDEX | DELINEARIZE_INDEX) =>
            {
                Role::Dimension
            }
            _ => Role::None,
        }
    }

    fn is_top_level(&self, body: &Body<'_>, value: Value) -> bool {
        owner(body, value).is_none_or(|owner| {
            body.has(owner, Traits::AFFINE_SCOPE) || (!self.is_strict && is_foreign(body, owner))
        })
    }

    fn is_pure(&mut self, body: &Body<'_>, op: Op) -> bool {
        let cannot_trap = body.has(op, Traits::SPECULATABLE) && !body.has(op, Traits::DIVIDES);
        (cannot_trap || !self.is_strict) && self.purity.may_be_pure(body, op)
    }

    /// Whether the size that a `dim` op reads is a symbol; `None` if it cannot be traced.
    fn size_is_symbol(&mut self, body: &Body<'_>, dim: Op) -> Option<bool> {
        let &[shaped, index] = body.operands(dim) else {
            return None;
        };
        if self.is_top_level(body, shaped) {
            return Some(true);
        }
        let maker = self.maker(body, shaped)?;
        let sizes = match body.kind(maker) {
            memref::ALLOC => memref::AllocOp::new(body, maker).dynamic_sizes(),
            memref::VIEW => memref::ViewOp::new(body, maker).sizes(),
            memref::SUBVIEW => memref::SubviewOp::new(body, maker).sizes(),
            _ => return None,
        };
        let shape = MemRef::of(body.cx(), body.ty(body.result(maker)))?.shape;
        let index = usize::try_from(body.int_constant_of(index)?).ok()?;
        if *shape.get(index)? != DYNAMIC {
            return Some(true);
        }
        let size = *sizes.get(
            shape[..index]
                .iter()
                .filter(|&&size| size == DYNAMIC)
                .count(),
        )?;
        Some(self.role(body, size, body.parent(dim), Role::Symbol) == Role::Symbol)
    }

    /// The op that gives `buffer`, casts looked through.
    fn maker(&mut self, body: &Body<'_>, buffer: Value) -> Option<Op> {
        let op = body.defining_op(buffer)?;
        if body.kind(op) != memref::CAST {
            return Some(op);
        } else if let Some(&known) = self.makers.get(&op) {
            return known;
        }
        // A cast, too, may yet depend on itself.
        self.makers.insert(op, None);
        let maker = recurse(|| self.maker(body, memref::CastOp::new(body, op).source()));
        self.makers.insert(op, maker);
        maker
    }

    fn foreign_around(&mut self, body: &Body<'_>, op: Op) -> Option<Op> {
        inherit(body, op, &mut self.foreign, None, |op, outer| {
            if is_foreign(body, op) {
                Some(op)
            } else {
                outer
            }
        })
    }

    fn depth(&mut self, body: &Body<'_>, op: Op) -> u32 {
        inherit(body, op, &mut self.depths, 0, |_, outer| outer + 1)
    }
}

/// A fact about `op` that `step` derives from the same fact about its parent.
fn inherit<T: Copy>(
    body: &Body<'_>,
    op: Op,
    known: &mut FxHashMap<Op, T>,
    outermost: T,
    step: impl Fn(Op, T) -> T,
) -> T {
    let outwards = || std::iter::once(op).chain(body.ancestors(op));
    let unknown: Vec<Op> = outwards()
        .take_while(|op| !known.contains_key(op))
        .collect();
    let mut fact = outwards()
        .nth(unknown.len())
        .map_or(outermost, |op| known[&op]);
    for &op in unknown.iter().rev() {
        fact = step(op, fact);
        known.insert(op, fact);
    }
    fact
}

/// The op in whose region `value` is defined.
fn owner(body: &Body<'_>, value: Value) -> Option<Op> {
    body.block_owner(body.defining_block(value)?)
}
