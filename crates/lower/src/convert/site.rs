//! One op that is being converted.

use std::ops::{Deref, DerefMut};

use inreg_base::Diagnostic;
use inreg_ir::{Attr, Body, Builder, Op, OpKind, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values, cannot_lower};

use super::{Conversion, convert_type};
use crate::Lowered;

/// An op, and an emitter just before it.
pub(super) struct Site<'a, 'cx> {
    pub emitter: Builder<'a, 'cx>,
    pub op: Op,
    pub conversion: &'a mut Conversion,
}

impl<'a, 'cx> Deref for Site<'a, 'cx> {
    type Target = Builder<'a, 'cx>;

    fn deref(&self) -> &Self::Target {
        &self.emitter
    }
}

impl DerefMut for Site<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.emitter
    }
}

impl<'a, 'cx> Site<'a, 'cx> {
    pub(super) fn run<T>(
        body: &'a mut Body<'cx>,
        op: Op,
        conversion: &'a mut Conversion,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        work(&mut Self {
            emitter: Builder::before(body, op),
            op,
            conversion,
        })
    }

    pub(super) fn kind(&self) -> OpKind {
        self.body.kind(self.op)
    }

    pub(super) fn attr(&self, name: &str) -> Option<Attr> {
        self.body.attr(self.op, name)
    }

    pub(super) fn error(&self, why: impl std::fmt::Display) -> Diagnostic {
        cannot_lower(self.body, self.op, why)
    }

    /// What a type becomes.
    pub(super) fn converted(&self, ty: Type) -> Lowered<Type> {
        convert_type(self.cx(), ty)
            .map_err(|why| self.error(format_args!("{} {why}", self.cx().show_type(ty))))
    }

    /// The type of the op's first result, as it is.
    pub(super) fn old_type(&self) -> Type {
        self.ty(self.body.result(self.op))
    }

    /// What that becomes.
    pub(super) fn new_type(&self) -> Lowered<Type> {
        self.converted(self.old_type())
    }

    /// Some values, converted.
    pub(super) fn all_whole(&mut self, values: &[Value]) -> Lowered<Values> {
        values.iter().map(|&value| self.whole(value)).collect()
    }

    /// All operands, converted.
    pub(super) fn operands(&mut self) -> Lowered<Values> {
        self.all_whole(&Values::from_slice(self.body.operands(self.op)))
    }

    /// Replaces the op by converted values, one for each result.
    pub(super) fn finish(&mut self, values: &[Value]) -> Lowered<Rewrite> {
        let types = self.types(self.body.results(self.op));
        Ok(Rewrite::Replace(
            values
                .iter()
                .zip(types)
                .map(|(&value, ty)| self.unrealized_cast(value, ty))
                .collect(),
        ))
    }

    /// Replaces the op by one of another kind that has the same operands and result.
    pub(super) fn replace_by(&mut self, kind: OpKind) -> Lowered<Rewrite> {
        let operands = self.operands()?;
        let ty = self.new_type()?;
        let result = self.apply(kind, &operands, ty);
        self.finish(&[result])
    }
}
