//! Types. One is first read with its named structs as bare names, since a `*` may yet follow it,
//! and is then completed.

use inreg_dialects::ll;
use inreg_dialects::llvm::LlvmType;
use inreg_ir::{FloatKind, Name, Type};
use smallvec::SmallVec;

use super::{Reader, check};
use crate::cursor::{Result, error_at, is_name_byte, skip_prose};
use crate::environment::default_space;
use crate::named_types::NamedType;
use crate::scan::Item;
use crate::types::{float_bits, map_parts};

const MAX_INT_WIDTH: u64 = 1 << 23;
/// A name for anything but a struct is spelled out when it is printed, so a chain of them could
/// double at each link.
const MAX_ABBREVIATED: usize = 4096;
const MAX_ADDRESS_SPACE: u64 = (1 << 24) - 1;

impl<'p> Reader<'p, '_, '_> {
    /// Reads the type of a value.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        self.commonest_type().map_or_else(|| self.rarer_type(), Ok)
    }

    #[inline(never)]
    fn rarer_type(&mut self) -> Result<Type> {
        let start = self.cursor.offset();
        let ty = self.any_type()?;
        let has_values = !matches!(
            self.view(ty),
            LlvmType::Void | LlvmType::Function { .. } | LlvmType::Label
        );
        self.require(has_values, start, ty, || "the type of a value")?;
        Ok(ty)
    }

    /// Takes one of the few types that are nine in ten of all, unless something may follow that
    /// changes it.
    #[inline(always)]
    pub(super) fn commonest_type(&mut self) -> Option<Type> {
        let bytes = self.cursor.rest().first_chunk::<7>()?;
        let (ty, length) = match bytes {
            [b'p', b't', b'r', ..] => (self.common.pointer, 3),
            [b'i', b'3', b'2', ..] => (Type::I32, 3),
            [b'i', b'6', b'4', ..] => (Type::I64, 3),
            [b'i', b'8', ..] => (Type::I8, 2),
            [b'i', b'1', ..] => (Type::I1, 2),
            _ => return None,
        };
        let ends = match bytes[length..] {
            [b',' | b')', ..] | [b' ', b'%' | b'@' | b'-' | b'0'..=b'9' | b'b'..=b'z', ..] => true,
            [b' ', b'a', second, ..] => second != b'd',
            _ => false,
        };
        ends.then(|| {
            self.cursor.advance(length);
            ty
        })
    }

    /// Reads any type, `void` and those of functions included.
    pub(super) fn any_type(&mut self) -> Result<Type> {
        let start = self.cursor.offset();
        let text = self.bracketed_text();
        let base = if let Some((text, &known)) =
            text.and_then(|text| self.memo.types.get_key_value(text))
        {
            self.cursor.advance(text.len());
            known
        } else {
            let ty = self.base_type()?;
            self.memo.types.extend(
                text.filter(|&text| text == self.cursor.since(start))
                    .map(|text| (text, ty)),
            );
            ty
        };
        let ty = self.suffixes(base, start)?;
        self.complete(ty)
    }

    /// Reads `addrspace(N)`, if it is next.
    #[inline]
    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.cursor.eat_word("addrspace") {
            return Ok(None);
        }
        self.cursor.expect(b'(')?;
        let start = self.cursor.offset();
        let space = match self.cursor.peek() {
            b'"' => match *self.cursor.string()? {
                [letter @ (b'A' | b'G' | b'P')] => default_space(&self.prelude.data_layout, letter),
                _ => return Err(error_at(start, r#"expected a number, "A", "G" or "P""#)),
            },
            _ => self.cursor.number(MAX_ADDRESS_SPACE)? as u32,
        };
        self.cursor.expect(b')')?;
        Ok(Some(space))
    }

    /// Reads `%name = type ...`.
    pub(crate) fn type_definition(&mut self, item: Item) -> Result<(Name, Type)> {
        self.open(item);
        let named = self.named_type()?;
        self.cursor.expect(b'=')?;
        self.cursor.expect_word("type")?;
        let ty = self.definition_of(named)?;
        self.close()?;
        Ok((named.name, *named.complete.get_or_init(|| ty)))
    }

    fn definition_of(&mut self, named: &NamedType) -> Result<Type> {
        if self.cursor.eat_word("opaque") {
            return Ok(LlvmType::OpaqueStruct(named.name).intern(self.cx));
        }
        let start = self.cursor.offset();
        if named.is_struct {
            return self.named_struct(named.name);
        }
        let ty = self.any_type()?;
        if self.show(ty).len() > MAX_ABBREVIATED {
            let message = format!(
                "only a struct's name may stand for more than {MAX_ABBREVIATED} bytes of type"
            );
            return Err(error_at(start, message));
        }
        Ok(ty)
    }

    fn named_struct(&mut self, name: Name) -> Result<Type> {
        let packed = self.cursor.eat(b'<');
        let mut fields = self.fields()?;
        if packed {
            self.cursor.expect(b'>')?;
        }
        for field in &mut fields {
            *field = self.nested(|this| this.complete(*field))?;
        }
        let ty = LlvmType::Struct {
            name: Some(name),
            packed,
            fields: &fields,
        };
        Ok(ty.intern(self.cx))
    }

    fn named_type(&mut self) -> Result<&'p NamedType> {
        let start = self.cursor.offset();
        let ident = self.cursor.ident()?;
        let named = self.prelude.types.by_ident(&ident);
        named.ok_or_else(|| error_at(start, format!("the type '%{ident}' is not defined")))
    }

    /// Gives the named structs in `ty` their fields, except behind pointers.
    fn complete(&mut self, ty: Type) -> Result<Type> {
        if let Some(known) = self.memo.complete_types.get(ty) {
            return Ok(known);
        }
        let complete = if let LlvmType::StructReference(name) = self.view(ty) {
            let named = self.prelude.types.by_name(name);
            match named.complete.get() {
                Some(&complete) => complete,
                None => self.read_at(named.definition, |this| this.definition_of(named))?,
            }
        } else {
            map_parts(self.cx, ty, |part| self.nested(|this| this.complete(part)))?
        };
        self.memo.complete_types.insert(ty, complete);
        Ok(complete)
    }

    fn reduced_type(&mut self) -> Result<Type> {
        let start = self.cursor.offset();
        let base = self.nested(Self::base_type)?;
        self.suffixes(base, start)
    }

    /// Reads the type of a field, an element or a parameter.
    fn part_type(&mut self, is_parameter: bool) -> Result<Type> {
        let start = self.cursor.offset();
        let ty = self.reduced_type()?;
        let fits = match self.view(ty) {
            LlvmType::Void | LlvmType::Function { .. } | LlvmType::Label => false,
            LlvmType::Metadata | LlvmType::Token => is_parameter,
            _ => true,
        };
        self.require(fits, start, ty, || "a type that can be part of another")?;
        Ok(ty)
    }

    /// Reads any number of `*`, `addrspace(N)*` and `(parameters)`.
    #[inline]
    fn suffixes(&mut self, mut ty: Type, start: usize) -> Result<Type> {
        for _ in 0..super::MAX_NESTING {
            ty = match self.cursor.peek() {
                b'(' => self.function_type(ty, start)?,
                b'*' | b'a' if self.at_star() => {
                    let space = self.address_space()?.unwrap_or(0);
                    let can_point = !matches!(
                        self.view(ty),
                        LlvmType::Void | LlvmType::Label | LlvmType::Metadata
                    );
                    self.require(
                        can_point,
                        start,
                        ty,
                        || "a type that a pointer can point to",
                    )?;
                    self.cursor.expect(b'*')?;
                    self.pointers.to(ty, space)
                }
                _ => return Ok(ty),
            };
        }
        Err(error_at(start, "this type nests too deeply"))
    }

    fn at_star(&self) -> bool {
        self.cursor.peek() == b'*' || self.cursor.at_word("addrspace")
    }

    fn function_type(&mut self, result: Type, start: usize) -> Result<Type> {
        self.require_result_type(result, start)?;
        self.cursor.expect(b'(')?;
        let mut params = SmallVec::<[Type; 8]>::new();
        let mut variadic = false;
        let mut first = true;
        while self.cursor.next_in_list(&mut first, b')')? {
            check(!variadic, self.cursor.offset(), "nothing may follow '...'")?;
            variadic = self.cursor.eat_word("...");
            if !variadic {
                params.push(self.nested(|this| this.part_type(true))?);
            }
        }
        Ok(LlvmType::Function {
            result,
            params: &params,
            variadic,
        }
        .intern(self.cx))
    }

    pub(super) fn require_result_type(&self, ty: Type, offset: usize) -> Result<()> {
        let fits = !matches!(
            self.view(ty),
            LlvmType::Function { .. } | LlvmType::Label | LlvmType::Metadata
        );
        self.require(fits, offset, ty, || "a type that a function can return")
    }

    fn base_type(&mut self) -> Result<Type> {
        match self.cursor.peek() {
            b'%' => {
                let start = self.cursor.offset();
                let named = self.named_type()?;
                if let Some(&reduced) = named.reduced.get() {
                    return Ok(reduced);
                }
                check(
                    named.definition <= start,
                    start,
                    "only a struct may be named before it is defined",
                )?;
                let reduced = self.read_at(named.definition, Self::reduced_type)?;
                Ok(*named.reduced.get_or_init(|| reduced))
            }
            b'{' => self.struct_type(false),
            b'[' => {
                self.cursor.advance(1);
                let count = self.cursor.number(u64::MAX)?;
                self.cursor.expect_word("x")?;
                let element = self.part_type(false)?;
                self.cursor.expect(b']')?;
                Ok(LlvmType::Array { count, element }.intern(self.cx))
            }
            b'<' => {
                self.cursor.advance(1);
                let ty = if self.cursor.peek() == b'{' {
                    self.struct_type(true)?
                } else {
                    self.vector_type()?
                };
                self.cursor.expect(b'>')?;
                Ok(ty)
            }
            _ => self.keyword_type(),
        }
    }

    fn struct_type(&mut self, packed: bool) -> Result<Type> {
        let ty = LlvmType::Struct {
            name: None,
            packed,
            fields: &self.fields()?,
        };
        Ok(ty.intern(self.cx))
    }

    /// Reads `{ type, ... }`.
    fn fields(&mut self) -> Result<SmallVec<[Type; 8]>> {
        self.cursor.expect(b'{')?;
        let mut fields = SmallVec::new();
        let mut first = true;
        while self.cursor.next_in_list(&mut first, b'}')? {
            fields.push(self.part_type(false)?);
        }
        Ok(fields)
    }

    fn vector_type(&mut self) -> Result<Type> {
        let scalable = self.cursor.eat_word("vscale");
        if scalable {
            self.cursor.expect_word("x")?;
        }
        let start = self.cursor.offset();
        let count = self.cursor.number(u32::MAX.into())?;
        check(count > 0, start, "a vector needs at least one lane")?;
        self.cursor.expect_word("x")?;
        let start = self.cursor.offset();
        let element = self.reduced_type()?;
        let lane = self.view(element);
        let fits = matches!(
            lane,
            LlvmType::Int(_) | LlvmType::Pointer { .. } | LlvmType::Target { .. }
        );
        self.require(
            fits || float_bits(lane).is_some(),
            start,
            element,
            || "an integer, a float or a pointer",
        )?;
        Ok(LlvmType::Vector {
            count,
            scalable,
            element,
        }
        .intern(self.cx))
    }

    /// Whether a type starts here. It tells a typed constant from the other things that metadata
    /// holds.
    pub(super) fn at_type(&self) -> bool {
        let word = self.cursor.peek_word();
        let is_keyword = matches!(
            word,
            [b'i', b'0'..=b'9', ..] | b"ptr" | b"target" | b"x86_mmx"
        );
        is_keyword || simple_type(word).is_some() || b"%{[<".contains(&self.cursor.peek())
    }

    fn keyword_type(&mut self) -> Result<Type> {
        let start = self.cursor.offset();
        let word = self.cursor.peek_word();
        if let [b'i', digits @ ..] = word
            && !digits.is_empty()
            && digits.iter().all(u8::is_ascii_digit)
        {
            let width = self.cursor.number_after(1, MAX_INT_WIDTH)?;
            check(width > 0, start, "an integer needs at least one bit")?;
            return Ok(self.cx.int_type(width as u32));
        }
        if !self.at_type() {
            return Err(self.cursor.expected("a type"));
        }
        self.cursor.advance(word.len());
        Ok(match word {
            b"void" => self.common.void,
            b"float" => Type::F32,
            b"double" => Type::F64,
            b"metadata" => self.common.metadata,
            b"ptr" => {
                let space = self.address_space()?.unwrap_or(0);
                check(
                    self.cursor.peek() != b'*',
                    start,
                    "a pointer to 'ptr' is written 'ptr' too",
                )?;
                self.pointers.to(Type::I8, space)
            }
            b"target" => self.target_type()?,
            b"x86_mmx" => self.cx.dialect_type(ll::types::X86_MMX, &[], &[]),
            _ => simple_type(word)
                .ok_or_else(|| error_at(start, "expected a type"))?
                .intern(self.cx),
        })
    }

    fn target_type(&mut self) -> Result<Type> {
        self.cursor.expect(b'(')?;
        let name = self.cx.name(self.cursor.string()?);
        let mut types = Vec::new();
        let mut ints = Vec::new();
        while self.cursor.next_in_list(&mut false, b')')? {
            if self.cursor.peek().is_ascii_digit() || !ints.is_empty() {
                ints.push(self.cursor.number(u32::MAX.into())? as i64);
            } else {
                types.push(self.reduced_type()?);
            }
        }
        Ok(LlvmType::Target {
            name,
            types: &types,
            ints: self.cx.dense_array_attr(Type::I32, ints),
        }
        .intern(self.cx))
    }
}

impl<'s> Reader<'_, 's, '_> {
    /// The text from the bracket at the cursor to the one that closes it. It is a key for
    /// [`super::Memo`].
    pub(super) fn bracketed_text(&self) -> Option<&'s [u8]> {
        let rest = self.cursor.rest();
        let mut at = 0;
        let mut depth = 0usize;
        while let Some(&byte) = rest.get(at) {
            match byte {
                b'[' | b'{' | b'<' | b'(' => depth += 1,
                _ if depth == 0 => return None,
                b']' | b'}' | b'>' | b')' if depth == 1 => return Some(&rest[..=at]),
                b']' | b'}' | b'>' | b')' => depth -= 1,
                _ => {}
            }
            at = if is_name_byte(byte) {
                at + 1
            } else {
                skip_prose(rest, at)
            };
        }
        None
    }
}

fn simple_type(word: &[u8]) -> Option<LlvmType<'static>> {
    Some(match word {
        b"void" => LlvmType::Void,
        b"half" => LlvmType::Float(FloatKind::F16),
        b"bfloat" => LlvmType::Float(FloatKind::BF16),
        b"float" => LlvmType::Float(FloatKind::F32),
        b"double" => LlvmType::Float(FloatKind::F64),
        b"x86_fp80" => LlvmType::Float(FloatKind::F80),
        b"fp128" => LlvmType::Float(FloatKind::F128),
        b"ppc_fp128" => LlvmType::PpcFp128,
        b"x86_amx" => LlvmType::X86Amx,
        b"token" => LlvmType::Token,
        b"label" => LlvmType::Label,
        b"metadata" => LlvmType::Metadata,
        _ => return None,
    })
}
