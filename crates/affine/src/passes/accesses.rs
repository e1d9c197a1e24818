//! Makes the loads and stores that passes add.
//!
//! An access that only moves is copied as it is, if it is sure to run and its operands are in reach.
//! One that may not run could have poison or too small a view for an operand. Any other is written
//! from its address: as an affine op if the one that it stands for was one and its subscripts can
//! be [written safely](crate::emit::expressions), and otherwise with subscripts in `arith`.

use inreg_dialects::{Build, affine, memref, ub, vector};
use inreg_ir::{Builder, Def, Op, Point, Type, Value};
use rustc_hash::FxHashMap;

use super::Round;
use crate::emit::arithmetic::{base_value, compute};
use crate::emit::expressions::{Known, Operands};
use crate::model::linear::Linear;
use crate::model::scopes::Scope;
use crate::model::{Access, Mode, PlainAccess};

impl Round<'_, '_> {
    /// Loads the address of `like` at a point just before, inside or just after the op of `scope`.
    /// `like` must run whenever that point is reached.
    pub(super) fn load_again(&mut self, point: Point, like: &Access, scope: Scope) -> Value {
        if like.mode == Mode::Read && self.has_operands_before(like, scope) {
            let copy = self
                .builder(point, like)
                .copy(like.op, &mut FxHashMap::default());
            return self.body.result(copy);
        }
        self.load(point, like, &self.model[like.plain().address].subscripts)
    }

    /// Loads what `like` accesses, but at `subscripts`, which are in bounds.
    pub(super) fn load(&mut self, point: Point, like: &Access, subscripts: &[Linear]) -> Value {
        let op = self.transfer(point, like, subscripts, None);
        self.body.result(op)
    }

    /// Stores to the address of the store `like`, just after the op of `scope`. `like` must have
    /// run by then.
    pub(super) fn store_again(&mut self, point: Point, like: &Access, scope: Scope, value: Value) {
        if self.has_operands_before(like, scope) {
            self.body.refresh(like.op);
            let old = PlainAccess::of(self.body, like.op).expect("it is a store");
            let operands = [&[value, old.memref], old.indices].concat();
            self.builder(point, like).like(like.op, &operands, &[]);
        } else {
            self.store(point, like, value);
        }
    }

    /// Stores to the address of `like`.
    pub(super) fn store(&mut self, point: Point, like: &Access, value: Value) {
        let subscripts = &self.model[like.plain().address].subscripts;
        self.transfer(point, like, subscripts, Some(value));
    }

    /// Whether the memref and the indices of an access are defined before the op of `scope`.
    fn has_operands_before(&self, access: &Access, scope: Scope) -> bool {
        let model = self.model;
        let start = model.dominance.position(model.scopes[scope].op);
        let is_before = |&value: &Value| {
            let is_in_reach = model
                .scopes
                .encloses(model.home_of(self.body, value), model.scopes.outside(scope));
            is_in_reach
                && match self.body.def(value) {
                    Def::Result { op, .. } => {
                        model.dominance.has_numbered(op) && model.dominance.end_of_op(op) < start
                    }
                    Def::Argument { .. } => true,
                    Def::Pending | Def::Replaced(_) => false,
                }
        };
        PlainAccess::of(self.body, access.op)
            .is_some_and(|plain| plain.indices.iter().chain([&plain.memref]).all(is_before))
    }

    fn transfer(
        &mut self,
        point: Point,
        like: &Access,
        subscripts: &[Linear],
        stored: Option<Value>,
    ) -> Op {
        let vars = &self.prover.vars;
        let address = &self.model[like.plain().address];
        let base_type = address.base.ty(self.body);
        let mut operands = Operands::default();
        let write = |(form, &size)| {
            operands.form(self.body, vars, form, Known::Total(vars.subscripts(size)))
        };
        let results = affine::Access::of(self.body, like.op).and_then(|_| {
            subscripts
                .iter()
                .zip(base_type.shape)
                .map(write)
                .collect::<Option<Vec<_>>>()
        });
        let map = results.map(|results| operands.map(self.body.cx(), &results));

        let builder = &mut Builder {
            location: self.body.location(like.op),
            body: self.body,
            point,
        };
        let base = base_value(builder, address.base);
        let indices = &match map {
            Some(_) => operands.build(builder, vars),
            None => subscripts
                .iter()
                .map(|form| compute(builder, vars, form))
                .collect(),
        };
        let is_vector = base_type.element != address.ty;
        let loaded = &[address.ty];
        match (stored, map) {
            (None, Some(map)) if is_vector => affine::VectorLoadOp::build(builder, base, map)
                .indices(indices)
                .build(loaded),
            (None, Some(map)) => affine::LoadOp::build(builder, base, map)
                .indices(indices)
                .build(loaded),
            (None, None) if is_vector => vector::LoadOp::build(builder, base)
                .indices(indices)
                .build(loaded),
            (None, None) => memref::LoadOp::build(builder, base)
                .indices(indices)
                .build(loaded),
            (Some(value), Some(map)) if is_vector => {
                affine::VectorStoreOp::build(builder, value, base, map)
                    .indices(indices)
                    .build(&[])
            }
            (Some(value), Some(map)) => affine::StoreOp::build(builder, value, base, map)
                .indices(indices)
                .build(&[]),
            (Some(value), None) if is_vector => vector::StoreOp::build(builder, value, base)
                .indices(indices)
                .build(&[]),
            (Some(value), None) => memref::StoreOp::build(builder, value, base)
                .indices(indices)
                .build(&[]),
        }
    }

    /// A value for a register that is written before it is read.
    pub(super) fn placeholder(&mut self, before: Op, ty: Type) -> Value {
        ub::PoisonOp::build(&mut Builder::before(self.body, before)).value(ty)
    }
}

impl<'cx> Round<'_, 'cx> {
    fn builder(&mut self, point: Point, like: &Access) -> Builder<'_, 'cx> {
        Builder {
            location: self.body.location(like.op),
            body: self.body,
            point,
        }
    }
}
