//! Constants, which are printed where they are used.

use inreg_base::recurse;
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, AttrKind, FloatKind, Type, Value};

use super::{Writer, write_name, write_string};
use crate::types::float_bits;
use crate::vocabulary::Opcode;

impl Writer<'_> {
    pub(super) fn constant(&mut self, value: Value) {
        let body = self.body;
        let keys = self.keys;
        let op = body
            .defining_op(value)
            .expect("a pass leaves no use of a value that is gone");
        let ty = body.ty(value);
        let operands = body.operands(op);
        match body.kind(op) {
            llvm::MLIR_CONSTANT => self.literal(
                ty,
                self.attr(op, keys.value).expect("a constant has a value"),
            ),
            llvm::MLIR_UNDEF => self.put("undef"),
            llvm::MLIR_POISON => self.put("poison"),
            llvm::MLIR_NONE => self.put("none"),
            llvm::MLIR_ZERO => self.put(match LlvmType::of(self.cx, ty) {
                LlvmType::Pointer { .. } => "null",
                LlvmType::Int(1) => "false",
                LlvmType::Int(_) => "0",
                _ => "zeroinitializer",
            }),
            llvm::MLIR_ADDRESSOF => self.symbol(self.attr(op, keys.global_name)),
            kind @ (llvm::DSO_LOCAL_EQUIVALENT | ll::NO_CFI) => {
                self.put(if kind == ll::NO_CFI {
                    "no_cfi "
                } else {
                    "dso_local_equivalent "
                });
                self.symbol(self.attr(op, keys.function_name));
            }
            ll::AGGREGATE => recurse(|| self.aggregate(ty, operands, Self::typed)),
            kind @ (ll::SPLAT | ll::PTRAUTH) => {
                self.put(if kind == ll::SPLAT {
                    "splat ("
                } else {
                    "ptrauth ("
                });
                recurse(|| self.typed_list(operands));
                self.put(")");
            }
            ll::BLOCKADDRESS => {
                self.put("blockaddress(");
                self.symbol(self.attr(op, keys.function));
                self.put(", %");
                let label = self.text_attr(op, keys.label).unwrap_or_default();
                write_name(self.out, label);
                self.put(")");
            }
            kind @ (ll::ASM | ll::METADATA) => {
                self.put(if kind == ll::ASM { "asm " } else { "" });
                self.put(self.text_attr(op, keys.text).unwrap_or_default());
            }
            kind => match Opcode::of_kind(kind)
                .filter(|_| body.location(op) == inreg_ir::Location::NOWHERE)
            {
                Some(opcode) => recurse(|| self.operation(op, opcode, true)),
                None => self.foreign = Some(op),
            },
        }
    }

    pub(super) fn typed_list(&mut self, values: &[Value]) {
        self.commas(values.iter().copied(), Self::typed);
    }

    fn aggregate<T: Copy>(&mut self, ty: Type, elements: &[T], write: fn(&mut Self, T)) {
        let [open, close] = match LlvmType::of(self.cx, ty) {
            LlvmType::Struct { packed, .. } => return self.braces(elements, packed, write),
            LlvmType::Vector { .. } => ["<", ">"],
            _ => ["[", "]"],
        };
        self.put(open);
        self.commas(elements.iter().copied(), write);
        self.put(close);
    }

    /// Writes the `value` of an `llvm.mlir.constant` of type `ty`.
    pub(super) fn literal(&mut self, ty: Type, value: Attr) {
        match self.cx.attr(value) {
            AttrKind::Int { value, .. } => self.integer(ty, &[value as u64]),
            AttrKind::WideInt { words, .. } => self.integer(ty, words),
            AttrKind::Float { bits, .. } => {
                self.float(ty, u128::from(bits[1]) << 64 | u128::from(bits[0]))
            }
            AttrKind::String(text) => {
                self.put("c");
                write_string(self.out, text);
            }
            _ => self.listed(ty, value),
        }
    }

    /// Writes a type and a number of that type, from its bytes in a dense attribute.
    pub(super) fn typed_number(&mut self, (ty, bytes): (Type, &[u8])) {
        self.ty(ty);
        self.put(" ");
        self.dense_number(ty, bytes);
    }

    pub(super) fn dense_number(&mut self, ty: Type, bytes: &[u8]) {
        let word = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |word, &byte| word << 8 | u64::from(byte))
        };
        let words: Vec<u64> = bytes.chunks(8).map(word).collect();
        if float_bits(LlvmType::of(self.cx, ty)).is_some() {
            return self.float(
                ty,
                words
                    .iter()
                    .rev()
                    .fold(0, |bits, &word| bits << 64 | u128::from(word)),
            );
        }
        self.integer(ty, &words);
    }

    /// `words` are the bits of the integer, the low ones first.
    fn integer(&mut self, ty: Type, words: &[u64]) {
        let width = if ty == Type::I32 {
            32
        } else {
            self.cx.int_width(ty).unwrap_or(64)
        };
        match *words {
            [word] if width == 1 => self.put(if word & 1 == 1 { "true" } else { "false" }),
            [word] => self.number((word as i64) << (64 - width.min(64)) >> (64 - width.min(64))),
            [low, high] => self.number(
                (i128::from(high as i64) << 64 | i128::from(low)) << (128 - width) >> (128 - width),
            ),
            [low, ref high @ ..] if high.iter().all(|&word| word == 0) => self.number(low),
            _ => {
                self.put("u0x");
                words
                    .iter()
                    .rev()
                    .skip_while(|&&word| word == 0)
                    .for_each(|word| self.put(format!("{word:016X}")));
            }
        }
    }

    fn float(&mut self, ty: Type, bits: u128) {
        let double = match LlvmType::of(self.cx, ty) {
            LlvmType::Float(FloatKind::F16) => return self.put(format!("0xH{bits:04X}")),
            LlvmType::Float(FloatKind::BF16) => return self.put(format!("0xR{bits:04X}")),
            LlvmType::Float(FloatKind::F80) => return self.put(format!("0xK{bits:020X}")),
            LlvmType::Float(FloatKind::F128) => {
                return self.put(format!("0xL{:032X}", bits.rotate_left(64)));
            }
            LlvmType::PpcFp128 => return self.put(format!("0xM{:032X}", bits.rotate_left(64))),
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
            Some((digits, exponent)) => self.put(format!(
                "{digits}e{:+03}",
                exponent.parse::<i32>().unwrap_or(0)
            )),
            None => self.put(format!("0x{:016X}", double.to_bits())),
        }
    }
}
