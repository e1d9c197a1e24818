//! Constants, which are printed where they are used.

use std::io::Write;

use inreg_base::recurse;
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, AttrKind, Body, FloatKind, Location, Op, Type, Value};
use smallvec::SmallVec;

use super::tokens::write_escaped;
use super::types::braces;
use super::{Writer, write_string};
use crate::module::constant_from_attr;
use crate::types::float_bits;
use crate::vocabulary::Opcode;

impl Writer<'_, '_> {
    pub(super) fn constant(&mut self, value: Value) {
        let (body, keys) = (self.body, self.keys);
        let op = body.defining_op(value);
        let op = op.expect("a pass leaves no use of a value that is gone");
        let ty = body.ty(value);
        let operands = body.operands(op);
        match body.kind(op) {
            llvm::MLIR_CONSTANT => self.literal(op, ty),
            llvm::MLIR_UNDEF => self.put("undef"),
            llvm::MLIR_POISON => self.put("poison"),
            llvm::MLIR_NONE => self.put("none"),
            llvm::MLIR_ZERO => self.put(match LlvmType::of(self.cx, ty) {
                LlvmType::Pointer { .. } => "null",
                LlvmType::Int(1) => "false",
                LlvmType::Int(_) => "0",
                _ => "zeroinitializer",
            }),
            llvm::MLIR_ADDRESSOF => self.symbol(op, keys.global_name),
            llvm::DSO_LOCAL_EQUIVALENT => {
                self.put("dso_local_equivalent ");
                self.symbol(op, keys.function_name);
            }
            ll::NO_CFI => {
                self.put("no_cfi ");
                self.symbol(op, keys.function_name);
            }
            ll::AGGREGATE => self.enclosed(self.brackets(ty), operands),
            ll::SPLAT => self.enclosed(["splat (", ")"], operands),
            ll::PTRAUTH => self.enclosed(["ptrauth (", ")"], operands),
            ll::BLOCKADDRESS => {
                let address = ll::BlockaddressOp::new(body, op);
                let label = self
                    .session
                    .labels
                    .get(&(address.function(), address.label()));
                let label = label.copied().unwrap_or(address.label());
                self.put("blockaddress(");
                self.name(b'@', address.function());
                self.put(", ");
                self.name(b'%', label);
                self.put(")");
            }
            ll::ASM => self.assembly(op),
            ll::METADATA => self.metadata_attr(ll::MetadataOp::new(body, op).value()),
            kind => match Opcode::of_kind(kind) {
                Some(opcode) if body.location(op) == Location::NOWHERE => {
                    recurse(|| self.expression(op, opcode))
                }
                _ => self.foreign = Some(op),
            },
        }
    }

    /// Writes the type and the value of a constant that is an attribute.
    pub(super) fn constant_attr(&mut self, constant: Attr) {
        match self.cx.attr(constant).ty() {
            Some(ty) => {
                self.ty(ty);
                self.put(" ");
                self.scalar(ty, constant);
            }
            None => {
                let mut body = Body::new(self.cx);
                let value = constant_from_attr(&mut body, constant);
                Writer::new(&body, self.session, self.out).typed(value);
            }
        }
    }

    fn enclosed(&mut self, [open, close]: [&str; 2], operands: &[Value]) {
        self.put(open);
        recurse(|| self.typed_list(operands));
        self.put(close);
    }

    fn brackets(&self, ty: Type) -> [&'static str; 2] {
        match LlvmType::of(self.cx, ty) {
            LlvmType::Struct { packed, fields, .. } => braces(fields.len(), packed),
            LlvmType::Vector { .. } => ["<", ">"],
            _ => ["[", "]"],
        }
    }

    fn assembly(&mut self, op: Op) {
        let keys = self.keys;
        self.put("asm ");
        self.word_if(op, keys.has_side_effects, "sideeffect ");
        self.word_if(op, keys.is_align_stack, "alignstack ");
        self.word_if(op, keys.is_intel, "inteldialect ");
        self.word_if(op, keys.can_unwind, "unwind ");
        self.commas([keys.asm_string, keys.constraints], |this, key| {
            let text = this.text_attr(op, key);
            write_string(this.out, text.unwrap_or_default());
        });
    }

    /// Writes the `value` of a constant or a variable of type `ty`.
    pub(super) fn literal(&mut self, op: Op, ty: Type) {
        let value = self.attr(op, self.keys.value).expect("it has a value");
        match (self.cx.attr(value), LlvmType::of(self.cx, ty)) {
            (AttrKind::Int { .. } | AttrKind::WideInt { .. } | AttrKind::Float { .. }, _) => {
                self.scalar(ty, value)
            }
            (
                AttrKind::String(data) | AttrKind::Dense { data, .. },
                LlvmType::Array {
                    count,
                    element: Type::I8,
                },
            ) => {
                self.put("c\"");
                for _ in 0..count.checked_div(data.len() as u64).unwrap_or(0) {
                    write_escaped(self.out, data);
                }
                self.put("\"");
            }
            (
                AttrKind::Dense { data, .. },
                LlvmType::Vector {
                    scalable: true,
                    element,
                    ..
                },
            ) => {
                self.put("splat (");
                self.typed_number(element, data);
                self.put(")");
            }
            (
                AttrKind::Dense { data, .. },
                LlvmType::Array { count, element } | LlvmType::Vector { count, element, .. },
            ) => {
                // The data of a splat is one element.
                let elements = data
                    .chunks(self.cx.dense_stride(element).unwrap_or(1))
                    .cycle();
                let [open, close] = self.brackets(ty);
                self.put(open);
                self.commas(elements.take(count as usize), |this, bytes| {
                    this.typed_number(element, bytes)
                });
                self.put(close);
            }
            _ => self.foreign = Some(op),
        }
    }

    /// Writes an integer or float attribute as a `ty`.
    pub(super) fn scalar(&mut self, ty: Type, number: Attr) {
        match self.cx.attr(number) {
            AttrKind::Int { value, .. } => self.integer(ty, &[value as u64]),
            AttrKind::WideInt { words, .. } => self.integer(ty, words),
            AttrKind::Float { bits, .. } => self.float(ty, &bits),
            _ => self.put(self.cx.show_attr(number)),
        }
    }

    /// Writes a type and a number of that type, from its bytes in a dense attribute.
    pub(super) fn typed_number(&mut self, ty: Type, bytes: &[u8]) {
        self.ty(ty);
        self.put(" ");
        let words = words_of(bytes);
        if float_bits(LlvmType::of(self.cx, ty)).is_some() {
            self.float(ty, &words)
        } else {
            self.integer(ty, &words)
        }
    }

    /// `words` are the bits of the integer, the low ones first.
    fn integer(&mut self, ty: Type, words: &[u64]) {
        let width = match LlvmType::of(self.cx, ty) {
            LlvmType::Int(width) => width,
            _ => 64,
        };
        match *words {
            [word] if width == 1 => self.put(if word & 1 == 1 { "true" } else { "false" }),
            [word] => {
                let unused = 64 - width.min(64);
                self.number((word as i64) << unused >> unused)
            }
            [low, high] => {
                let unused = 128 - width.min(128);
                self.number((i128::from(high as i64) << 64 | i128::from(low)) << unused >> unused)
            }
            [low, ref high @ ..] if high.iter().all(|&word| word == 0) => self.number(low),
            _ => {
                self.put("u0x");
                for word in words.iter().rev().skip_while(|&&word| word == 0) {
                    self.format(format_args!("{word:016X}"));
                }
            }
        }
    }

    /// Writes a float in the forms that every release reads.
    fn float(&mut self, ty: Type, words: &[u64]) {
        let bits = (words.iter().rev()).fold(0, |bits, &word| bits << 64 | u128::from(word));
        // The two types of 128 bits are written with the low word first.
        let swapped = bits.rotate_left(64);
        let double = match LlvmType::of(self.cx, ty) {
            LlvmType::Float(FloatKind::F16) => return self.format(format_args!("0xH{bits:04X}")),
            LlvmType::Float(FloatKind::BF16) => return self.format(format_args!("0xR{bits:04X}")),
            LlvmType::Float(FloatKind::F80) => return self.format(format_args!("0xK{bits:020X}")),
            LlvmType::Float(FloatKind::F128) => {
                return self.format(format_args!("0xL{swapped:032X}"));
            }
            LlvmType::PpcFp128 => return self.format(format_args!("0xM{swapped:032X}")),
            // Converting a NaN might change its payload.
            LlvmType::Float(FloatKind::F32) if f32::from_bits(bits as u32).is_nan() => {
                f64::from_bits((bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29) as u64)
            }
            LlvmType::Float(FloatKind::F32) => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits as u64),
        };
        let short = format!("{double:.6e}");
        match short
            .split_once('e')
            .filter(|_| short.parse() == Ok(double))
        {
            Some((digits, exponent)) => {
                let exponent: i32 = exponent.parse().unwrap_or(0);
                self.format(format_args!("{digits}e{exponent:+03}"))
            }
            None => self.format(format_args!("0x{:016X}", double.to_bits())),
        }
    }

    fn format(&mut self, text: std::fmt::Arguments<'_>) {
        self.out
            .write_fmt(text)
            .expect("a vector takes every write");
    }
}

/// Little-endian bytes as words, the low ones first.
pub(crate) fn words_of(bytes: &[u8]) -> SmallVec<[u64; 2]> {
    let word =
        |bytes: &[u8]| (bytes.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.chunks(8).map(word).collect()
}
