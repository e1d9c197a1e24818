//! Ops whose kind is known only at run time, and the ops of `builtin` and `ub`.

use inreg_dialects::{Build, builtin, ub};
use inreg_ir::{Attr, Builder, Op, OpBuilder, OpKind, Type, Value};

/// Methods of a [`Builder`] for any op.
#[easy_ext::ext(AnyOps)]
pub impl<'cx> Builder<'_, 'cx> {
    /// Emits an op of a kind that is chosen at run time, with one result and no attributes.
    fn apply(&mut self, kind: OpKind, operands: &[Value], ty: Type) -> Value {
        self.op(kind).group(operands).value(ty)
    }

    /// Emits an op that has at most one optional or variadic operand group.
    fn emit(
        &mut self,
        kind: OpKind,
        operands: &[Value],
        results: &[Type],
        attrs: &[(&str, Attr)],
    ) -> Op {
        self.build(kind, results, |op| {
            attrs
                .iter()
                .fold(op.group(operands), |op, &(name, attr)| op.attr(name, attr))
        })
    }

    /// Emits such an op with one result, and returns that.
    fn value(
        &mut self,
        kind: OpKind,
        operands: &[Value],
        ty: Type,
        attrs: &[(&str, Attr)],
    ) -> Value {
        let op = self.emit(kind, operands, &[ty], attrs);
        self.body.result(op)
    }

    /// Emits any op, which `describe` gives its operand groups, attributes, regions and edges.
    fn build(
        &mut self,
        kind: OpKind,
        results: &[Type],
        describe: impl for<'a, 'c> FnOnce(OpBuilder<'a, 'c, 'cx>) -> OpBuilder<'a, 'c, 'cx>,
    ) -> Op {
        describe(
            Builder {
                body: self.body,
                point: self.point,
                location: self.location,
            }
            .op(kind),
        )
        .build(results)
    }

    /// Emits any op with one result, and returns that.
    fn build_value(
        &mut self,
        kind: OpKind,
        ty: Type,
        describe: impl for<'a, 'c> FnOnce(OpBuilder<'a, 'c, 'cx>) -> OpBuilder<'a, 'c, 'cx>,
    ) -> Value {
        let op = self.build(kind, &[ty], describe);
        self.body.result(op)
    }

    /// `ub.poison`
    fn poison(&mut self, ty: Type) -> Value {
        ub::PoisonOp::build(self).value(ty)
    }

    /// `value` as a `ty`, through a `builtin.unrealized_conversion_cast` unless that would undo
    /// another.
    fn unrealized_cast(&mut self, value: Value, ty: Type) -> Value {
        let cast = self
            .body
            .defining_op(value)
            .filter(|&op| self.body.kind(op) == builtin::UNREALIZED_CONVERSION_CAST);
        match cast.map(|cast| (self.body.operands(cast), self.body.results(cast))) {
            _ if self.ty(value) == ty => value,
            Some((&[source], [_])) if self.ty(source) == ty => self.body.resolve(source),
            _ => builtin::UnrealizedConversionCastOp::build(self)
                .inputs(&[value])
                .value(ty),
        }
    }
}
