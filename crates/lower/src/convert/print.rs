//! `vector.print` of a scalar, and a failed `cf.assert`, as calls.

use inreg_dialects::{arith, llvm};
use inreg_ir::{Signedness, Type, TypeKind, Value};
use inreg_rewrite::Rewrite;
use inreg_rewrite::helpers::*;

use super::site::Site;
use crate::Lowered;

impl Site<'_, '_> {
    pub(super) fn print(&mut self) -> Lowered<Rewrite> {
        const PUNCTUATION: [&str; 4] = ["printNewline", "printComma", "printOpen", "printClose"];
        let cx = self.cx();
        if let Some(&source) = self.body.operands(self.op).first() {
            self.print_number(source)?;
        }
        let punctuation = self
            .attr("punctuation")
            .and_then(|attr| cx.as_int(cx.field(attr, "value")?))
            .unwrap_or(1);
        let literal = self
            .attr("stringLiteral")
            .and_then(|text| cx.as_string(text));
        if literal == Some(b"\n") {
            self.call_library("printNewline", &[], None)?;
        } else if let Some(text) = literal {
            let text = self.c_string(text);
            self.call_library("printString", &[text], None)?;
        } else if punctuation > 0 {
            self.call_library(PUNCTUATION[punctuation as usize - 1], &[], None)?;
        }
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

    /// An assertion of `false`. Any other was expanded to one in a condition.
    pub(super) fn failed_assertion(&mut self) -> Lowered<Rewrite> {
        let message = self
            .attr("msg")
            .and_then(|text| self.cx().as_string(text))
            .unwrap_or_default();
        let message = self.c_string(message);
        let pointer = self.pointer_type();
        self.call_library("puts", &[message], Some(Type::I32))?;
        let every_stream = self.value(llvm::MLIR_ZERO, &[], pointer, &[]);
        self.call_library("fflush", &[every_stream], Some(Type::I32))?;
        self.call_library("abort", &[], None)
            .map(|_| Rewrite::ERASE)
    }
}
