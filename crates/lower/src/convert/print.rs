//! `vector.print` of a scalar, as calls of the runtime.

use inreg_dialects::arith;
use inreg_dialects::vector::{self, Punctuation};
use inreg_ir::{Signedness, Type, TypeKind, Value};
use inreg_rewrite::Rewrite;
use inreg_rewrite::helpers::*;

use super::site::Site;
use crate::Lowered;

impl Site<'_, '_> {
    pub(super) fn convert_print(&mut self) -> Lowered<Rewrite> {
        let op = vector::PrintOp::new(self.body, self.op);
        let literal = op.string_literal().map(|text| self.cx().bytes(text));
        let punctuation = op.punctuation();
        if let Some(source) = op.source() {
            self.print_number(source)?;
        }
        let (function, text) = match (literal, punctuation) {
            (None, Punctuation::NoPunctuation) => return Ok(Rewrite::ERASE),
            (Some(b"\n"), _) | (None, Punctuation::Newline) => ("printNewline", None),
            (Some(text), _) => ("printString", Some(self.c_string(text))),
            (None, Punctuation::Comma) => ("printComma", None),
            (None, Punctuation::Open) => ("printOpen", None),
            (None, Punctuation::Close) => ("printClose", None),
        };
        self.call_library(function, text.as_slice(), None)?;
        Ok(Rewrite::ERASE)
    }

    fn print_number(&mut self, source: Value) -> Lowered {
        let old = self.ty(source);
        let value = self.whole(source)?;
        let (function, cast, ty) = match self.cx().ty(old) {
            TypeKind::Float(kind) if self.ty(value) == old => match kind.width() {
                ..=32 => ("printF32", arith::EXTF, Type::F32),
                _ => ("printF64", arith::TRUNCF, Type::F64),
            },
            TypeKind::Index | TypeKind::Integer { width: 1, .. } => {
                ("printU64", arith::EXTUI, Type::I64)
            }
            TypeKind::Integer {
                signedness: Signedness::Unsigned,
                ..
            } => ("printU64", arith::EXTUI, Type::I64),
            TypeKind::Integer { .. } => ("printI64", arith::EXTSI, Type::I64),
            _ => {
                return Err(self.error(format_args!(
                    "the runtime cannot print {}",
                    self.cx().show_type(old)
                )));
            }
        };
        let value = self.cast(cast, value, ty);
        self.call_library(function, &[value], None).map(drop)
    }
}
