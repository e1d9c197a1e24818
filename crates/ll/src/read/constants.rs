//! Constants. Each is a pure op in no block; an expression is the op of the instruction that it
//! looks like.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, OpKind, Type, Value};

use super::{Reader, numbers};
use crate::block_addresses::BlockAddress;
use crate::cursor::{Ident, Result, error_at};
use crate::environment::Global;
use crate::module::{constant_to_attr, detached_constant};
use crate::types::float_bits;
use crate::vocabulary::{Form, Opcode};

impl<'s> Reader<'_, 's, '_> {
    /// Reads a local value or a constant.
    #[inline]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.cursor.peek() == b'%' && self.nesting == 0 {
            self.local(ty)
        } else {
            self.constant(ty)
        }
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Value> {
        let start = self.cursor.offset();
        let text = match self.cursor.peek() {
            b'@' => return self.address_of_global(ty),
            b'%' => return Err(self.cursor.expected("a constant")),
            _ => numbers::literal(self.cursor.rest()),
        };
        if let Some(&known) = self.constants.get(&(ty, text)) {
            self.cursor.advance(text.len());
            return Ok(known);
        }
        if let Some((kind, attr)) = self.literal(ty, text)? {
            self.cursor.advance(text.len());
            let value = self.leaf(kind, ty, attr.map(|attr| (self.keys.value, attr)));
            self.constants.insert((ty, text), value);
            return Ok(value);
        }
        let operands = self.operands.len();
        let attrs = self.attrs.len();
        let (kind, found) = self.nested(|this| this.compound(ty, text))?;
        self.require(found == ty, start, found, || {
            format!("a constant of type {}", self.show(ty))
        })?;
        let (own_operands, own_attrs) = (&self.operands[operands..], &self.attrs[attrs..]);
        let value = detached_constant(&mut self.body, kind, ty, own_operands, own_attrs);
        self.operands.truncate(operands);
        self.attrs.truncate(attrs);
        Ok(value)
    }

    /// Reads a type and a constant.
    pub(super) fn typed_constant(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    /// Reads a type and a constant, for a place that has no operands.
    pub(super) fn constant_attr(&mut self) -> Result<Attr> {
        let value = self.typed_constant()?;
        Ok(constant_to_attr(&self.body, value))
    }

    /// The constant `1` of an `alloca` that does not say how many.
    pub(super) fn one(&mut self) -> Value {
        let key = (Type::I32, b"1".as_slice());
        self.constants.get(&key).copied().unwrap_or_else(|| {
            let one = self.leaf(
                llvm::MLIR_CONSTANT,
                Type::I32,
                Some((self.keys.value, self.cx.int_attr(Type::I32, 1))),
            );
            *self.constants.entry(key).or_insert(one)
        })
    }

    /// The op for a constant that is the one token `text`, if it is such a constant.
    fn literal(&self, ty: Type, text: &[u8]) -> Result<Option<(OpKind, Option<Attr>)>> {
        let view = self.view(ty);
        let has_values = !matches!(
            view,
            LlvmType::Metadata | LlvmType::Label | LlvmType::OpaqueStruct(_)
        );
        let number = |attr: Option<Attr>| attr.map(|attr| (llvm::MLIR_CONSTANT, Some(attr)));
        if let LlvmType::Int(width) = view
            && !text.starts_with(b"%")
        {
            self.cx
                .admit_integer(width)
                .map_err(|why| self.cursor.error(why))?;
        }
        let constant = match (text, view) {
            (b"undef", _) => (view != LlvmType::Metadata).then_some((llvm::MLIR_UNDEF, None)),
            (b"poison", _) => (view != LlvmType::Metadata).then_some((llvm::MLIR_POISON, None)),
            (b"zeroinitializer", LlvmType::Int(_)) => number(Some(self.cx.int_attr(ty, 0))),
            (b"none" | b"zeroinitializer", LlvmType::Token) => Some((llvm::MLIR_NONE, None)),
            (b"zeroinitializer", _) => has_values.then_some((llvm::MLIR_ZERO, None)),
            (b"null", LlvmType::Pointer { .. }) => Some((llvm::MLIR_ZERO, None)),
            (b"true" | b"false", LlvmType::Int(1)) => {
                number(Some(Attr::from_bool(text == b"true")))
            }
            (b"none" | b"null" | b"true" | b"false", _) => None,
            ([b'0'..=b'9' | b'-' | b'+', ..] | [b'u' | b's' | b'f', b'0', ..], _) => match view {
                LlvmType::Int(width) => number(numbers::integer(self.cx, ty, width, text)),
                _ if float_bits(view).is_none() => None,
                _ => number(numbers::float(view, text).map(|bits| self.cx.float_attr(ty, bits))),
            },
            _ => return Ok(None),
        };
        constant.map(Some).ok_or_else(|| {
            self.cursor
                .expected(&format!("a constant of type {}", self.show(ty)))
        })
    }

    /// Reads `@name`.
    #[inline]
    pub(super) fn global(&mut self) -> Result<Global> {
        if self.cursor.peek() != b'@' {
            return Err(self.cursor.expected("the name of a global"));
        }
        let start = self.cursor.offset();
        let ident = self.cursor.ident()?;
        self.global_named(&ident, start)
    }

    #[inline]
    pub(super) fn global_named(&self, ident: &Ident<'s>, offset: usize) -> Result<Global> {
        self.prelude
            .globals
            .get(ident)
            .map(|&(global, _)| global)
            .ok_or_else(|| error_at(offset, format!("'@{ident}' is not defined")))
    }

    fn address_of_global(&mut self, ty: Type) -> Result<Value> {
        let start = self.cursor.offset();
        let global = self.global()?;
        let key = (ty, self.cursor.since(start));
        Ok(self.constants.get(&key).copied().unwrap_or_else(|| {
            let value = self.leaf(
                llvm::MLIR_ADDRESSOF,
                ty,
                Some((self.keys.global_name, global.symbol)),
            );
            *self.constants.entry(key).or_insert(value)
        }))
    }

    /// Reads the parts of a constant of several tokens, which starts with `word` and ought to be a
    /// `ty`.
    fn compound(&mut self, ty: Type, word: &[u8]) -> Result<(OpKind, Type)> {
        match (word, self.cursor.peek()) {
            (_, b'[' | b'{' | b'<') => self.aggregate(ty).map(|()| (ll::AGGREGATE, ty)),
            (b"c", _) => {
                let text = self.cursor.string_after(1)?;
                self.set(self.keys.value, self.cx.name(&text).attr());
                let ty = LlvmType::Array {
                    count: text.len() as u64,
                    element: Type::I8,
                }
                .intern(self.cx);
                Ok((llvm::MLIR_CONSTANT, ty))
            }
            (b"splat", _) => {
                self.cursor.word();
                self.cursor.expect(b'(')?;
                self.typed_operand()?;
                self.cursor.expect(b')').map(|()| (ll::SPLAT, ty))
            }
            (b"blockaddress", _) => self.block_address().map(|()| (ll::BLOCKADDRESS, ty)),
            (b"dso_local_equivalent" | b"no_cfi", _) => {
                self.cursor.word();
                let function = self.global()?;
                self.set(self.keys.function_name, function.symbol);
                Ok((
                    if word == b"no_cfi" {
                        ll::NO_CFI
                    } else {
                        llvm::DSO_LOCAL_EQUIVALENT
                    },
                    ty,
                ))
            }
            (b"ptrauth", _) => {
                self.cursor.word();
                self.cursor.expect(b'(')?;
                let pointer = self.typed_operand()?;
                while self.cursor.next_in_list(&mut false, b')')? {
                    self.typed_operand()?;
                }
                Ok((ll::PTRAUTH, pointer))
            }
            _ => match Opcode::of(word) {
                Some(opcode)
                    if !matches!(opcode.form, Form::Memory | Form::Call | Form::Control) =>
                {
                    self.cursor.word();
                    Ok((opcode.kind, self.operation(opcode)?))
                }
                _ => Err(self.cursor.expected("a value")),
            },
        }
    }

    /// Reads a constant expression that is not preceded by its type, as the target of an alias may
    /// be.
    pub(super) fn untyped_expression(&mut self, opcode: Opcode) -> Result<Value> {
        let before = self.cursor;
        let operands = self.operands.len();
        let attrs = self.attrs.len();
        self.cursor.word();
        let ty = self.nested(|this| this.operation(opcode))?;
        self.operands.truncate(operands);
        self.attrs.truncate(attrs);
        self.cursor = before;
        self.constant(ty)
    }

    fn aggregate(&mut self, ty: Type) -> Result<()> {
        let (open, close): (&[u8], &[u8]) = match self.view(ty) {
            LlvmType::Array { .. } => (b"[", b"]"),
            LlvmType::Vector { .. } => (b"<", b">"),
            LlvmType::Struct { packed: false, .. } => (b"{", b"}"),
            LlvmType::Struct { packed: true, .. } => (b"<{", b"}>"),
            _ => {
                let wanted = format!("a constant of type {}", self.show(ty));
                return Err(self.cursor.expected(&wanted));
            }
        };
        open.iter()
            .try_for_each(|&bracket| self.cursor.expect(bracket))?;
        let mut first = true;
        while self.cursor.next_in_list(&mut first, close[0])? {
            self.typed_operand()?;
        }
        close[1..]
            .iter()
            .try_for_each(|&bracket| self.cursor.expect(bracket))
    }

    fn block_address(&mut self) -> Result<()> {
        let start = self.cursor.offset();
        self.cursor.word();
        let address = BlockAddress::read(&mut self.cursor)?;
        let function = self.global_named(&address.function, start)?;
        self.set(self.keys.function, function.symbol);
        self.set(self.keys.label, self.cx.name(address.label.encode()).attr());
        Ok(())
    }
}
