//! `call`, `invoke` and `callbr`. A call of an intrinsic that passes care about becomes that
//! intrinsic's op.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, OpKind, Type};
use smallvec::SmallVec;

use super::attributes::AttributeSet;
use super::{Reader, check};
use crate::cursor::{Cursor, Ident, Result, Span, error_at};
use crate::prelude::Global;
use crate::spelling::Mentioned;
use crate::vocabulary::{Intrinsic, Opcode, Param, TAIL_CALLS, is_calling_convention};

enum Callee<'s> {
    /// A function of this file, or an intrinsic that it does not declare.
    Direct {
        symbol: Attr,
        declared: Option<Global>,
        intrinsic: Option<Ident<'s>>,
    },
    /// A value. Where pointers are typed, its type is known only after the arguments, so it is read
    /// then.
    Indirect(Cursor<'s>),
}

impl<'s> Reader<'_, 's, '_> {
    /// Reads a call from its first word on, and returns the kind of op and the type of its result.
    pub(super) fn call(&mut self, opcode: Opcode) -> Result<(OpKind, Type)> {
        let keys = self.keys;
        let first_mention = self.spelling.mentions.len();
        if let Some(tail) = matches!(self.cursor.peek(), b't' | b'm' | b'n')
            .then(|| self.cursor.eat_one_of(TAIL_CALLS))
        {
            self.set_case(
                keys.tail_call,
                llvm::attrs::TAILCALLKIND,
                Type::I64,
                tail.unwrap_or(0) as i64,
            );
            self.cursor.expect_word("call")?;
        } else {
            self.cursor.advance(opcode.word.len());
        }
        let start = self.cursor.offset();
        let mut flags = 0;
        let mut space = None;
        let mut result_attrs = AttributeSet::EMPTY;
        if !self.at_plain_result() {
            flags = self.flags(opcode.flags);
            self.calling_convention()?;
            result_attrs = self.attribute_set()?;
            space = self.address_space()?;
        }
        let written = self.result_type()?;
        let (result, signature) = match self.view(written) {
            LlvmType::Function {
                result,
                params,
                variadic,
            } => (result, Some((params, variadic))),
            _ => (written, None),
        };
        self.require_float_for(flags, result, start)?;
        self.result_attributes(result_attrs, result, start)?;

        let callee_start = self.cursor.offset();
        let callee = self.callee()?;
        if let Callee::Direct {
            intrinsic: Some(Ident::Text(name)),
            symbol,
            ..
        } = &callee
            && let Some(kind) = name
                .strip_prefix(b"llvm.dbg.")
                .filter(|_| opcode.kind == llvm::CALL)
        {
            self.set(keys.intrinsic, *symbol);
            return Ok((self.debug_call(kind)?, self.common.void));
        }
        let types = self.arguments()?;
        if let Some((params, variadic)) = signature {
            let fits = if variadic {
                types.starts_with(params)
            } else {
                *types == *params
            };
            check(
                fits,
                callee_start,
                "the arguments do not match the type of the call",
            )?;
            if variadic {
                self.set_type(keys.variadic_type, written);
            }
        }
        let (params, variadic) = signature.unwrap_or((&types, false));
        let function = LlvmType::Function {
            result,
            params,
            variadic,
        };
        let address_space = space.unwrap_or(self.prelude.program_space);
        let pointee = if self.pointers.are_typed {
            function.intern(self.cx)
        } else {
            Type::I8
        };
        let address = self.pointers.to(pointee, address_space);
        if let Some(space) = space {
            self.set_int(keys.address_space, Type::I32, space.into());
        }
        match callee {
            Callee::Direct {
                declared: Some(global),
                ref intrinsic,
                ..
            } => {
                self.require(
                    global.address == address,
                    callee_start,
                    global.address,
                    || self.show(address),
                )?;
                let fits = intrinsic.is_none() || self.view(global.ty) == function;
                check(
                    fits,
                    callee_start,
                    "an intrinsic must be called with the types that it is declared with",
                )?;
            }
            Callee::Direct { .. } => {}
            Callee::Indirect(at) => self.indirect_callee(at, address, first_mention)?,
        }
        self.function_attributes()?;
        self.bundles()?;
        if opcode.kind != llvm::CALL {
            self.destinations(opcode.kind)?;
        }
        let Callee::Direct {
            symbol, intrinsic, ..
        } = callee
        else {
            return Ok((opcode.kind, result));
        };
        let kind = match intrinsic {
            Some(Ident::Text(name)) if opcode.kind == llvm::CALL => {
                self.as_intrinsic(&name, result, first_mention)
            }
            _ => None,
        };
        self.set(
            if kind.is_some() {
                keys.intrinsic
            } else {
                keys.callee
            },
            symbol,
        );
        Ok((kind.unwrap_or(opcode.kind), result))
    }

    #[inline]
    fn at_plain_result(&self) -> bool {
        matches!(
            self.cursor.rest(),
            [b'v', b'o', b'i', b'd', ..] | [b'p', b't', b'r', ..] | [b'i', b'0'..=b'9', ..]
        )
    }

    /// Reads the type that a function or a call gives, which may be `void`.
    #[inline]
    pub(super) fn result_type(&mut self) -> Result<Type> {
        if let [b'v', b'o', b'i', b'd', b'\n' | b',', ..]
        | [b'v', b'o', b'i', b'd', b' ', b'@' | b'%', ..] = self.cursor.rest()
        {
            self.cursor.advance(4);
            return Ok(self.common.void);
        }
        self.commonest_type().map_or_else(|| self.any_type(), Ok)
    }

    pub(super) fn result_attributes(
        &mut self,
        set: AttributeSet,
        result: Type,
        offset: usize,
    ) -> Result<()> {
        if set.dict != Attr::EMPTY_DICT {
            self.require_subject(set, result, offset)?;
            self.set_array(self.keys.res_attrs, &[set.dict]);
        }
        Ok(())
    }

    pub(super) fn calling_convention(&mut self) -> Result<()> {
        let word = self.cursor.peek_word();
        let text = self.text.len();
        if !is_calling_convention(word) {
            return Ok(());
        }
        self.cursor.advance(word.len());
        self.keep(word);
        let is_parenthesized = self.cursor.eat(b'(');
        if is_parenthesized || word == b"cc" {
            let number = self.cursor.number(u32::MAX.into())?;
            self.keep(if is_parenthesized {
                format!("({number})")
            } else {
                format!(" {number}")
            });
        }
        if is_parenthesized {
            self.cursor.expect(b')')?;
        }
        let convention = self.take_text(text);
        self.set(self.keys.convention, convention);
        Ok(())
    }

    /// Reads a direct callee, or skips any other.
    fn callee(&mut self) -> Result<Callee<'s>> {
        let at = self.cursor;
        match at.peek() {
            b'@' => {
                let ident = self.cursor.ident()?;
                let is_intrinsic =
                    matches!(&ident, Ident::Text(name) if name.starts_with(b"llvm."));
                let declared = match self.global_named(&ident, at.offset()) {
                    Ok(global) if !global.is_function => return Ok(Callee::Indirect(at)),
                    Ok(global) => Some(global),
                    Err(_) if is_intrinsic => None,
                    Err(error) => return Err(error),
                };
                let symbol = declared.map_or_else(
                    || self.cx.symbol_attr(self.cx.name(ident.encode())),
                    |f| f.symbol,
                );
                return Ok(Callee::Direct {
                    symbol,
                    declared,
                    intrinsic: is_intrinsic.then_some(ident),
                });
            }
            b'%' => _ = self.cursor.ident()?,
            _ if self.cursor.at_word("asm") => _ = self.assembly()?,
            _ => match Opcode::of(self.cursor.peek_word()) {
                Some(opcode) => _ = self.untyped_expression(opcode)?,
                None if matches!(self.cursor.word(), b"dso_local_equivalent" | b"no_cfi") => {
                    _ = self.global()?
                }
                None if self.cursor.since(at.offset()) == b"ptrauth" => {
                    self.cursor
                        .advance(self.bracketed_text().map_or(0, <[u8]>::len));
                }
                None => {}
            },
        }
        Ok(Callee::Indirect(at))
    }

    /// Reads the callee at `at`, and puts it before the arguments.
    fn indirect_callee(&mut self, at: Cursor<'s>, ty: Type, first_mention: usize) -> Result<()> {
        let after = std::mem::replace(&mut self.cursor, at);
        let callee = if at.at_word("asm") {
            let text = self.assembly()?;
            self.leaf(ll::ASM, ty, Some((self.keys.text, text)))
        } else {
            self.value(ty)?
        };
        self.push_operand(callee, Span::new(at.offset(), self.cursor.last_end()));
        self.cursor = after;
        self.operands.rotate_right(1);
        self.spelling.mentions[first_mention..].rotate_right(1);
        self.renumber_operands(first_mention);
        Ok(())
    }

    /// Tells the mentions of this call, of which each operand has one, where their operands now
    /// are.
    fn renumber_operands(&mut self, first_mention: usize) {
        for (mention, position) in self.spelling.mentions[first_mention..].iter_mut().zip(0..) {
            if let Mentioned::Operand { index, .. } = &mut mention.what {
                *index = position;
            }
        }
    }

    fn assembly(&mut self) -> Result<Attr> {
        let text = self.text.len();
        self.cursor.expect_word("asm")?;
        for word in ["sideeffect", "alignstack", "inteldialect", "unwind"] {
            self.keep_one_of(&[word]);
        }
        self.keep_string()?;
        self.cursor.expect(b',')?;
        self.keep(", ");
        self.keep_string()?;
        Ok(self.take_text(text))
    }

    /// Reads the arguments as operands, and returns their types.
    fn arguments(&mut self) -> Result<SmallVec<[Type; 8]>> {
        self.cursor.expect(b'(')?;
        let mut types = SmallVec::new();
        let mut dicts = SmallVec::<[Attr; 8]>::new();
        let mut first = true;
        while self.cursor.next_in_list(&mut first, b')')? {
            if self.flag("...", self.keys.forwards_varargs) {
                self.cursor.expect(b')')?;
                break;
            }
            let ty = self.ty()?;
            types.push(ty);
            if ty == self.common.metadata {
                dicts.push(self.metadata_argument()?);
            } else {
                dicts.push(self.attributes_of(ty)?);
                self.operand(ty)?;
            }
        }
        self.parameter_attributes(&dicts);
        Ok(types)
    }

    pub(super) fn parameter_attributes(&mut self, dicts: &[Attr]) {
        if dicts.iter().any(|&dict| dict != Attr::EMPTY_DICT) {
            self.set_array(self.keys.arg_attrs, dicts);
        }
    }

    /// A value that is passed as metadata is an operand like any other, marked by the attributes
    /// returned.
    fn metadata_argument(&mut self) -> Result<Attr> {
        let start = self.cursor.offset();
        let text = self.text.len();
        if self.cursor.peek() == b'!' {
            self.keep_metadata()?;
            let text = self.take_text(text);
            let value = self.leaf(
                ll::METADATA,
                self.common.metadata,
                Some((self.keys.text, text)),
            );
            self.push_operand(value, Span::new(start, self.cursor.last_end()));
            return Ok(Attr::EMPTY_DICT);
        }
        self.unordered_operand()?;
        Ok(self.cx.dict_attr(&mut [inreg_ir::NamedAttr {
            name: self.keys.as_metadata,
            value: Attr::UNIT,
        }]))
    }

    #[inline]
    fn bundles(&mut self) -> Result<()> {
        if !self.cursor.eat(b'[') {
            return Ok(());
        }
        let mut tags = Vec::new();
        let mut sizes = Vec::new();
        let mut first = true;
        let arguments = self.operands.len();
        while self.cursor.next_in_list(&mut first, b']')? {
            tags.push(self.cx.name(self.cursor.string()?).attr());
            self.cursor.expect(b'(')?;
            let mut first = true;
            let before = self.operands.len();
            while self.cursor.next_in_list(&mut first, b')')? {
                match self.ty()? {
                    ty if ty == self.common.metadata && self.cursor.peek() == b'!' => {
                        _ = self.metadata_argument()?
                    }
                    ty => _ = self.operand(ty)?,
                }
            }
            sizes.push((self.operands.len() - before) as i64);
        }
        if tags.is_empty() {
            return Err(error_at(
                self.cursor.last_end() - 1,
                "expected an operand bundle",
            ));
        }
        self.bundled_operands = self.operands.len() - arguments;
        self.set_array(self.keys.bundle_tags, &tags);
        self.set_dense_array(self.keys.bundle_sizes, Type::I32, &sizes);
        Ok(())
    }

    fn destinations(&mut self, kind: OpKind) -> Result<()> {
        self.cursor.expect_word("to")?;
        self.successor()?;
        if kind == ll::CALLBR {
            return self.successor_list();
        }
        self.cursor.expect_word("unwind")?;
        self.successor()
    }

    /// Turns the call into the op of its intrinsic, if it has one and the arguments are as that op
    /// needs.
    fn as_intrinsic(&mut self, name: &[u8], result: Type, first_mention: usize) -> Option<OpKind> {
        let intrinsic = Intrinsic::named(name, self.operands.len() - self.bundled_operands)?;
        let fits = |(&param, &value)| match (param, self.view(self.body.ty(value))) {
            (Param::Pointer, ty) => ty.address_space().is_some(),
            (Param::Length, ty) => matches!(ty, LlvmType::Int(_)),
            (Param::Plain, ty) => matches!(ty, LlvmType::Int(1 | 8) | LlvmType::Pointer { .. }),
            (Param::Immediate(_), ty) => {
                matches!(ty, LlvmType::Int(..=64)) && self.body.constant_of(value).is_some()
            }
        };
        let has_bundles = self
            .attrs
            .iter()
            .any(|attr| attr.name == self.keys.bundle_tags);
        if !intrinsic.params.iter().zip(&self.operands).all(fits)
            || intrinsic.has_result == (result == self.common.void)
            || (has_bundles && intrinsic.kind != llvm::INTR_ASSUME)
        {
            return None;
        }
        for (index, param) in intrinsic.params.iter().enumerate().rev() {
            if let Param::Immediate(key) = param {
                let key = self.name(key.as_bytes());
                let value = self.operands.remove(index);
                self.set(key, self.body.constant_of(value)?);
                self.spelling.mentions.remove(first_mention + index);
            }
        }
        self.renumber_operands(first_mention);
        Some(intrinsic.kind)
    }
}
