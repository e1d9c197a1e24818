//! Finds the nests whose statements may be reordered.
//!
//! Such a nest holds only `for`s, `if`s, plain loads and stores, and ops with no effect. So it
//! cannot stop halfway, and only its dependences can tell one order from another.

use inreg_analysis::effects;
use inreg_base::Id;
use inreg_dialects::{affine, scf};
use inreg_ir::{Body, Op, Type, TypeKind};

use super::Reordering;
use super::report::Blocked;
use crate::Cause;
use crate::emit::control::loop_args;
use crate::emit::expressions::{Known, Operands};
use crate::model::linear::Linear;
use crate::model::scopes::{Loop, Scope, ScopeKind};
use crate::model::vars::{Extreme, Role, VarKind, Vars};
use crate::model::{Model, PlainAccess};

/// The limits of a nest. They bound the work for each, which is quadratic in its accesses.
pub(super) const MOST_DEPTH: usize = 8;
const MOST_ACCESSES: usize = 256;
const MOST_OPS: usize = 4096;

/// The loop of a scope that is known to be one of a nest, and its step.
pub(super) fn counted(model: &Model, scope: Scope) -> (&Loop, i64) {
    let counted = model.scopes[scope].as_loop().expect("the scope is a loop");
    (
        counted,
        counted.step.expect("a nest's loops have constant steps"),
    )
}

/// Whether there is a loop strictly inside a scope.
pub(super) fn has_inner_loop(model: &Model, scope: Scope) -> bool {
    model
        .scopes
        .descendants(scope)
        .skip(1)
        .any(|inner| model.scopes[inner].as_loop().is_some())
}

/// The loops in a scope that no other loop in it encloses.
pub(super) fn outermost_loops(model: &Model, scope: Scope) -> Vec<Scope> {
    let mut loops: Vec<Scope> = Vec::new();
    for inner in model.scopes.descendants(scope).skip(1) {
        if model.scopes[inner].as_loop().is_some()
            && !loops
                .last()
                .is_some_and(|&last| model.scopes.encloses(last, inner))
        {
            loops.push(inner);
        }
    }
    loops
}

/// The bounds on one side of a loop. A bound that is itself a maximum or a minimum, as `scf` must
/// write several, is taken apart.
pub(super) fn flat_bounds(vars: &Vars, bounds: &[Linear], side: Extreme) -> Vec<Linear> {
    let parts = |bound: &Linear| match (&bound.terms[..], bound.constant) {
        (&[(var, 1)], 0) => match &vars[var].kind {
            VarKind::Extremum {
                which,
                of,
                symbol: None,
            } if *which == side => Some(flat_bounds(vars, of, side)),
            _ => None,
        },
        _ => None,
    };
    bounds
        .iter()
        .flat_map(|bound| parts(bound).unwrap_or_else(|| vec![bound.clone()]))
        .collect()
}

/// Whether an affine map can state a form, and compute it even where the program did not. A symbol
/// as a divisor may be zero there.
pub(super) fn is_affine(body: &Body<'_>, vars: &Vars, form: &Linear) -> bool {
    let may_trap = |var| {
        let kind = &vars[var].kind;
        matches!(
            kind,
            VarKind::Quotient(_) | VarKind::CeilQuotient(_) | VarKind::Remainder(_)
        ) && kind.as_affine_quotient().is_none()
    };
    !vars.any(form, &may_trap)
        && Operands::default()
            .form(body, vars, form, Known::Safe)
            .is_some()
}

/// What is known about a scope and all that is inside it.
#[derive(Clone, Copy, Default)]
struct Contents {
    /// What keeps its statements in order.
    pinned_by: Option<Blocked>,
    /// A loop whose bounds no affine map can state.
    irregular: Option<Op>,
    /// The innermost scope that defines a symbol of some loop's bounds, with that loop.
    latest_symbol: Option<(Scope, Op)>,
    /// The outermost `scf` loop whose induction variable is in some loop's bounds, with that loop.
    earliest_induction: Option<(Scope, Op)>,
    depth: usize,
    ops: usize,
}

/// What each scope of a function holds.
pub(super) struct Survey<'m> {
    model: &'m Model,
    contents: Vec<Contents>,
    /// Whether each scope is in a region of an unknown op, which may not allow what is built there.
    is_foreign: Vec<bool>,
}

impl<'m> Survey<'m> {
    pub(super) fn new(
        body: &Body<'_>,
        model: &'m Model,
        vars: &Vars,
        reordering: Reordering,
    ) -> Self {
        let scopes = &model.scopes;
        let mut contents: Vec<_> = scopes
            .descendants(Scope::ROOT)
            .map(|scope| own_contents(body, model, vars, scope, reordering))
            .collect();
        for index in (1..contents.len()).rev() {
            let inner = contents[index];
            let parent = scopes.outside(Scope::new(index));
            let outer = &mut contents[parent.index()];
            outer.pinned_by = inner.pinned_by.or(outer.pinned_by);
            outer.irregular = outer.irregular.or(inner.irregular);
            outer.latest_symbol = outer
                .latest_symbol
                .into_iter()
                .chain(inner.latest_symbol)
                .max_by_key(|entry| entry.0);
            outer.earliest_induction = outer
                .earliest_induction
                .into_iter()
                .chain(inner.earliest_induction)
                .min_by_key(|entry| entry.0);
            outer.depth = outer
                .depth
                .max(inner.depth + usize::from(scopes[parent].as_loop().is_some()));
            outer.ops += inner.ops;
        }
        let mut is_foreign: Vec<bool> = Vec::new();
        for scope in scopes.descendants(Scope::ROOT) {
            let inherited = scopes[scope]
                .parent
                .is_some_and(|parent| is_foreign[parent.index()]);
            is_foreign.push(inherited || matches!(scopes[scope].kind, ScopeKind::Opaque));
        }
        Self {
            model,
            contents,
            is_foreign,
        }
    }

    /// Fails unless the statements in a loop may be reordered, as far as their dependences allow.
    pub(super) fn check_contents(&self, scope: Scope) -> Result<(), Blocked> {
        let info = &self.model.scopes[scope];
        let contents = &self.contents[scope.index()];
        if self.is_foreign[scope.index()] {
            return Err(Blocked::by(Cause::Region, info.op));
        }
        contents.pinned_by.map_or(Ok(()), Err)?;
        if contents.depth > MOST_DEPTH
            || contents.ops > MOST_OPS
            || info.accesses.len() > MOST_ACCESSES
        {
            return Err(Blocked::by(Cause::TooLarge, info.op));
        }
        Ok(())
    }

    /// Fails unless all of a nest's bounds are affine in its own induction variables, and in values
    /// that are known before it.
    fn check_bounds(&self, root: Scope) -> Result<(), Blocked> {
        let contents = &self.contents[root.index()];
        let late = contents.latest_symbol.filter(|entry| entry.0 >= root);
        let outside = contents.earliest_induction.filter(|entry| entry.0 < root);
        let culprit = contents.irregular.or(late.or(outside).map(|entry| entry.1));
        culprit.map_or(Ok(()), |op| Err(Blocked::by(Cause::NotAffine, op)))
    }

    /// The outermost loops of at least this depth, each with its obstacle if it has one. The loops
    /// inside a loop that has an obstacle are listed too.
    pub(super) fn nests(&self, least_depth: usize) -> Vec<(Scope, Result<(), Blocked>)> {
        let scopes = &self.model.scopes;
        let mut nests: Vec<(Scope, Result<(), Blocked>)> = Vec::new();
        for scope in scopes.descendants(Scope::ROOT) {
            let is_taken = nests
                .last()
                .is_some_and(|(root, verdict)| verdict.is_ok() && scopes.encloses(*root, scope));
            if !is_taken
                && scopes[scope].as_loop().is_some()
                && self.contents[scope.index()].depth >= least_depth
            {
                nests.push((
                    scope,
                    self.check_contents(scope)
                        .and_then(|()| self.check_bounds(scope)),
                ));
            }
        }
        nests
    }
}

/// What a scope holds, leaving aside the scopes inside it.
fn own_contents(
    body: &Body<'_>,
    model: &Model,
    vars: &Vars,
    scope: Scope,
    reordering: Reordering,
) -> Contents {
    let info = &model.scopes[scope];
    let mut contents = Contents::default();
    let is_structure = |op| matches!(body.kind(op), affine::FOR | affine::IF | scf::FOR | scf::IF);
    // An attribute that is not declared may say something of the loop that its copies would belie.
    let is_annotated = body.decl(info.op).is_none_or(|decl| {
        body.attrs(info.op)
            .iter()
            .any(|attr| decl.attrs.iter().all(|declared| declared.key != attr.name))
    });
    if !is_structure(info.op)
        || is_annotated
        || !matches!(info.kind, ScopeKind::Loop(_) | ScopeKind::Branch(_))
    {
        contents.pinned_by = Some(Blocked::by(Cause::Region, info.op));
    }
    for op in info.block.into_iter().flat_map(|block| body.ops(block)) {
        contents.ops += 1;
        let is_movable = is_structure(op)
            || (body.regions(op).is_empty()
                && (effects(body, op).is_empty() || PlainAccess::of(body, op).is_some()));
        // Whoever wrote vector code has chosen its tiles, and the cost model knows only scalars.
        let is_shaped = |ty| {
            matches!(
                body.cx().ty(ty),
                TypeKind::Vector { .. } | TypeKind::Tensor { .. }
            )
        };
        let is_tiled = reordering == Reordering::RegisterTile
            && body
                .types(body.results(op))
                .chain(body.types(body.operands(op)))
                .any(is_shaped);
        let cause = if is_tiled {
            Some(Cause::Vectors)
        } else {
            (!is_movable).then_some(Cause::SideEffects)
        };
        contents.pinned_by = contents
            .pinned_by
            .or(cause.map(|cause| Blocked::by(cause, op)));
    }
    let Some(counted) = info.as_loop() else {
        return contents;
    };
    contents.depth = 1;
    let bounds = [
        flat_bounds(vars, &counted.lower, Extreme::Max),
        flat_bounds(vars, &counted.upper, Extreme::Min),
    ]
    .concat();
    if counted.is_parallel
        || counted.step.is_none()
        || body.ty(loop_args(body, info.op).0) != Type::INDEX
        || !bounds.iter().all(|bound| is_affine(body, vars, bound))
    {
        contents.irregular = Some(info.op);
    }
    let mut pending: Vec<_> = bounds.iter().flat_map(Linear::vars).collect();
    while let Some(var) = pending.pop() {
        pending.extend(vars[var].kind.operands().iter().flat_map(Linear::vars));
        let entry = Some((vars[var].home, info.op));
        match vars[var].role {
            Role::Symbol => {
                contents.latest_symbol = contents
                    .latest_symbol
                    .into_iter()
                    .chain(entry)
                    .max_by_key(|entry| entry.0)
            }
            Role::Induction => {
                contents.earliest_induction = contents
                    .earliest_induction
                    .into_iter()
                    .chain(entry)
                    .min_by_key(|entry| entry.0)
            }
            Role::Dimension | Role::Other => {}
        }
    }
    contents
}
