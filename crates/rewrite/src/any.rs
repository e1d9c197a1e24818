//! Ops whose kind is known only at run time, and the ops of `builtin` and `ub`.

use inreg_dialects::{Build, builtin, ub};
use inreg_ir::{Builder, OpKind, Type, Value};

/// Methods of a [`Builder`] for any op.
#[easy_ext::ext(AnyOps)]
pub impl Builder<'_, '_> {
    /// Emits an op of a kind that is chosen at run time, with one result and no attributes.
    fn apply(&mut self, kind: OpKind, operands: &[Value], ty: Type) -> Value {
        self.op(kind).group(operands).value(ty)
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
