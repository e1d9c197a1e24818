//! `call`, `invoke` and `callbr`. A call of an intrinsic that passes care about becomes that
//! intrinsic's op.

use inreg_dialects::llvm::{self, LlvmType, TailCall};
use inreg_dialects::{Enum, ll};
use inreg_ir::{Attr, NamedAttr, OpKind, Type};
use smallvec::SmallVec;

use super::{Reader, check};
use crate::calls::{Intrinsic, Param, as_intrinsic};
use crate::conventions;
use crate::cursor::{Cursor, Ident, Result, Span, error_at};
use crate::module::detached_constant;
use crate::spelling::Mentioned;
use crate::vocabulary::Opcode;

enum Callee<'s> {
    /// A function of this file, or an intrinsic that it does not declare.
    Direct {
        symbol: Attr,
        /// The address space of one that is declared.
        space: Option<u32>,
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
        let tail = matches!(self.cursor.peek(), b't' | b'm' | b'n').then(|| self.eat_keyword());
        if let Some(tail) = tail.flatten().map(TailCall::number) {
            self.set_case(keys.tail_call, llvm::attrs::TAILCALLKIND, Type::I64, tail);
            self.cursor.expect_word("call")?;
        } else {
            self.cursor.advance(opcode.word.len());
        }
        let start = self.cursor.offset();
        let mut flags = 0;
        let mut space = None;
        if !self.at_plain_result() {
            flags = self.flags(opcode.flags);
            self.calling_convention()?;
            self.result_attributes()?;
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
        let (params, variadic) = signature.unwrap_or((&types, false));
        if variadic {
            self.set_type(keys.variadic_type, written);
        } else {
            let rule = "the arguments do not match the type of the call";
            check(*types == *params, callee_start, rule)?;
        }
        let space = space.unwrap_or(self.prelude.env.program_space);
        match callee {
            Callee::Direct { space: own, .. } => check(
                own.is_none_or(|own| own == space),
                callee_start,
                "the callee is in another address space than the call says",
            )?,
            Callee::Indirect(at) => {
                let function = LlvmType::Function {
                    result,
                    params,
                    variadic,
                };
                let pointee = self.pointers.are_typed.then(|| function.intern(self.cx));
                let address = self.pointers.to(pointee.unwrap_or(Type::I8), space);
                self.indirect_callee(at, address, first_mention)?
            }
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

    pub(super) fn result_attributes(&mut self) -> Result<()> {
        let set = self.attribute_set()?;
        if set != Attr::EMPTY_DICT {
            self.set_array(self.keys.res_attrs, &[set]);
        }
        Ok(())
    }

    pub(super) fn calling_convention(&mut self) -> Result<()> {
        let start = self.cursor.offset();
        let number = match self.cursor.peek_word() {
            [b'c', b'c'] | [b'c', b'c', b'0'..=b'9', ..] => {
                self.cursor.advance("cc".len());
                self.cursor.number(u32::MAX.into())? as u32
            }
            b"riscv_vls_cc" => {
                self.cursor.word();
                let mut bits = 128;
                if self.cursor.eat(b'(') {
                    bits = self.cursor.number(u64::MAX)?;
                    self.cursor.expect(b')')?;
                }
                let message = "the vector length must be a power of two from 32 to 65536";
                conventions::riscv_vls(bits).ok_or_else(|| error_at(start, message))?
            }
            word => {
                let Some(number) = conventions::number_of(word) else {
                    return Ok(());
                };
                self.cursor.advance(word.len());
                number
            }
        };
        self.attrs
            .extend(conventions::convention_attr(self.cx, number));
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
                    space: declared.map(|function| function.space),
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
            let attrs = self.assembly()?;
            detached_constant(&mut self.body, ll::ASM, ty, &[], &attrs)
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
            if let Mentioned::Operand(index) = &mut mention.what {
                *index = position;
            }
        }
    }

    /// Reads inline assembly, and returns the attributes of its op.
    fn assembly(&mut self) -> Result<Vec<NamedAttr>> {
        let keys = self.keys;
        let first = self.attrs.len();
        self.cursor.expect_word("asm")?;
        self.flag("sideeffect", keys.has_side_effects);
        self.flag("alignstack", keys.is_align_stack);
        self.flag("inteldialect", keys.is_intel);
        self.flag("unwind", keys.can_unwind);
        self.string_attr(keys.asm_string)?;
        self.cursor.expect(b',')?;
        self.string_attr(keys.constraints)?;
        Ok(self.attrs.split_off(first))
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
                dicts.push(self.attribute_set()?);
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
        if self.cursor.peek() == b'!' {
            let metadata = (self.keys.value, self.metadata()?.intern(self.cx));
            let value = self.leaf(ll::METADATA, self.common.metadata, Some(metadata));
            self.push_operand(value, Span::new(start, self.cursor.last_end()));
            return Ok(Attr::EMPTY_DICT);
        }
        self.typed_operand()?;
        Ok(self.cx.dict_attr(&mut [NamedAttr {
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
        let bundled = self.bundled_operands;
        let intrinsic = Intrinsic::named(name, self.operands.len() - bundled)?;
        let has_result = result != self.common.void;
        let (operands, attrs) = (&mut self.operands, &mut self.attrs);
        let kind = as_intrinsic(&self.body, name, operands, bundled, has_result, attrs)?;
        for (index, param) in intrinsic.params.iter().enumerate().rev() {
            if let Param::Immediate(_) = param {
                self.spelling.mentions.remove(first_mention + index);
            }
        }
        self.renumber_operands(first_mention);
        Some(kind)
    }
}
