//! Finds the nests that a guard or a new bound could make branch on poison.
//!
//! ```text
//! %bias = arith.select %has_bias, %given, %poison
//! affine.for ... { scf.if %has_bias { affine.load %bias[%j] } }
//! ```
//!
//! A reordered nest looks at its memrefs and at the symbols of its bounds before it starts. That is
//! safe for a value that every trip needs. One that is needed only under a condition must be known
//! not to be poison.

use inreg_dialects::{affine, arith, memref};
use inreg_ir::{Body, Def, Op, Traits, Value};
use rustc_hash::FxHashSet;

use super::report::Blocked;
use crate::Cause;
use crate::model::Model;
use crate::model::address::Base;
use crate::model::linear::Linear;
use crate::model::scopes::{Clause, Scope};
use crate::model::vars::{Role, VarKind, Vars};

/// How many ops deep [`is_defined`] looks.
const MOST_DEPTH: u32 = 6;

pub(super) fn check_inputs(
    body: &Body<'_>,
    model: &Model,
    vars: &Vars,
    root: Scope,
) -> Result<(), Blocked> {
    let scopes = &model.scopes;
    let mut inputs = Inputs {
        model,
        vars,
        root,
        needed: FxHashSet::default(),
        doubtful: Vec::new(),
    };
    for scope in scopes.descendants(root) {
        let (info, place) = (&scopes[scope], scopes.outside(scope));
        let bounds = info.as_loop().into_iter();
        let bounds = bounds.flat_map(|counted| counted.lower.iter().chain(&counted.upper));
        let conditions = info.clauses.iter().flat_map(Clause::constraints);
        for form in bounds.chain(conditions.map(|it| &it.form)) {
            inputs.add_form(form, place, info.op);
        }
    }
    for access in model.accesses_in(root) {
        let address = &model[access.plain().address];
        for subscript in &address.subscripts {
            inputs.add_form(subscript, access.site.scope, access.op);
        }
        if let Base::Value(base) = address.base
            && address.base_home < root
        {
            inputs.add(base, access.site.scope, access.op);
        }
    }
    let may_be_poison = |&&(value, _): &&(Value, Op)| {
        !inputs.needed.contains(&value) && !is_defined(body, value, MOST_DEPTH)
    };
    match inputs.doubtful.iter().find(may_be_poison) {
        Some(&(_, user)) => Err(Blocked::by(Cause::Conditional, user)),
        None => Ok(()),
    }
}

/// The values from before a nest that its addresses, bounds and conditions are made of.
struct Inputs<'a> {
    model: &'a Model,
    vars: &'a Vars,
    root: Scope,
    /// Those that the nest uses unless a loop with a fixed range is empty, which the guard tests.
    needed: FxHashSet<Value>,
    /// The others, each with its user.
    doubtful: Vec<(Value, Op)>,
}

impl Inputs<'_> {
    fn add_form(&mut self, form: &Linear, place: Scope, user: Op) {
        for var in form.vars() {
            let info = &self.vars[var];
            let is_input = info.home < self.root && matches!(info.role, Role::Symbol | Role::Other);
            match info.kind {
                VarKind::Value(value) | VarKind::Size { memref: value, .. } if is_input => {
                    self.add(value, place, user)
                }
                _ => (info.kind.operands().iter()).for_each(|it| self.add_form(it, place, user)),
            }
        }
    }

    fn add(&mut self, value: Value, place: Scope, user: Op) {
        let scopes = &self.model.scopes;
        let has_fixed_range = |scope: Scope| {
            scopes[scope].as_loop().is_some_and(|counted| {
                self.vars
                    .home(&counted.lower)
                    .max(self.vars.home(&counted.upper))
                    < self.root
            })
        };
        let mut around = scopes.below(scopes.outside(self.root), place);
        if around.all(has_fixed_range) {
            self.needed.insert(value);
        } else {
            self.doubtful.push((value, user));
        }
    }
}

/// Whether a value is made from constants, allocations and the function's arguments, by ops that
/// give no poison.
fn is_defined(body: &Body<'_>, value: Value, depth: u32) -> bool {
    let Def::Result { op, .. } = body.def(value) else {
        let block = body.defining_block(value);
        let function = block.and_then(|block| body.block_owner(block));
        return function
            .is_some_and(|it| body.has(it, Traits::FUNCTION) && body.entry_of(it, 0) == block);
    };
    let passes_on = match body.kind(op) {
        arith::CONSTANT | memref::ALLOC | memref::ALLOCA | memref::GET_GLOBAL => return true,
        arith::ADDI | arith::SUBI | arith::MULI => arith::WrappingLike::new(body, op)
            .overflow_flags()
            .is_empty(),
        arith::INDEX_CAST | arith::EXTSI | arith::MINSI | arith::MAXSI | arith::SELECT => true,
        affine::APPLY | affine::MIN | affine::MAX => true,
        memref::CAST | memref::DIM | memref::REINTERPRET_CAST | memref::SUBVIEW => true,
        _ => false,
    };
    let mut operands = body.operands(op).iter();
    passes_on && depth > 0 && operands.all(|&it| is_defined(body, it, depth - 1))
}
