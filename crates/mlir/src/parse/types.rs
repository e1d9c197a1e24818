//! The builtin types.

use inreg_ir::{Attr, AttrKind, DYNAMIC, FloatKind, Signedness, Type, TypeKind};
use smallvec::SmallVec;

use super::{Parsed, Parser};

/// The type that a single word spells. An integer's width is not yet checked.
fn scalar(word: &str) -> Option<TypeKind<'static>> {
    let integer = |prefix, signedness| {
        let digits = word
            .strip_prefix(prefix)
            .filter(|d| !d.is_empty() && d.bytes().all(|b| b.is_ascii_digit()))?;
        Some(TypeKind::Integer {
            width: digits.parse().unwrap_or(u32::MAX),
            signedness,
        })
    };
    match word {
        "index" => Some(TypeKind::Index),
        "none" => Some(TypeKind::None),
        _ => integer("i", Signedness::Signless)
            .or_else(|| integer("si", Signedness::Signed))
            .or_else(|| integer("ui", Signedness::Unsigned))
            .or_else(|| FloatKind::from_name(word).map(TypeKind::Float)),
    }
}

/// Whether a builtin type starts with this word.
pub(super) fn starts_type(word: &str) -> bool {
    matches!(word, "memref" | "tensor" | "vector" | "complex" | "tuple") || scalar(word).is_some()
}

impl Parser<'_, '_> {
    /// Whether a type is next.
    pub fn at_type(&self) -> bool {
        matches!(self.peek(), b'!' | b'(') || starts_type(self.peek_word())
    }

    /// Reads a type.
    #[inline]
    pub fn ty(&mut self) -> Parsed<Type> {
        let name_length = match self.peek() {
            b'(' => return self.nested(Self::function_type),
            b'!' => 1 + self.suffix_at(self.at).len(),
            _ => {
                let word = self.word_bytes_at(self.at);
                let common = match word {
                    b"i1" => Some(Type::I1),
                    b"i8" => Some(Type::I8),
                    b"i32" => Some(Type::I32),
                    b"i64" => Some(Type::I64),
                    b"f32" => Some(Type::F32),
                    b"f64" => Some(Type::F64),
                    b"index" => Some(Type::INDEX),
                    _ => None,
                };
                if let Some(ty) = common {
                    self.advance(word.len());
                    return Ok(ty);
                }
                word.len()
            }
        };
        self.type_by_spelling(name_length)
    }

    fn type_by_spelling(&mut self, name_length: usize) -> Parsed<Type> {
        let start = self.at;
        let after_name = self.at + name_length;
        let spelling = match (self.byte_at(after_name), self.byte_at(after_name + 1)) {
            (b'<', _) => self.spelling(after_name),
            (b' ', b'<') => None,
            _ => Some(&self.text[start..after_name]),
        };
        if let Some((spelling, &ty)) =
            spelling.and_then(|key| Some((key, self.types_by_spelling.get(key)?)))
        {
            self.advance(spelling.len());
            return Ok(ty);
        }
        let ty = self.nested(Self::new_type)?;
        if let Some(spelling) = spelling.filter(|spelling| self.has_read(start, spelling)) {
            self.types_by_spelling.insert(spelling, ty);
        }
        Ok(ty)
    }

    fn new_type(&mut self) -> Parsed<Type> {
        if self.peek() == b'!' {
            return self.dialect_type();
        } else if !self.at_type() {
            return self.expected("a type");
        }
        let start = self.offset();
        let word = self.word()?;
        match scalar(word) {
            Some(TypeKind::Integer { width, .. }) if width > Type::MAX_INTEGER_WIDTH => self
                .error_at(
                    start,
                    format!("an integer has at most {} bits", Type::MAX_INTEGER_WIDTH),
                ),
            Some(kind) => Ok(self.cx.intern_type(kind)),
            None => self.enclosed(b'<', b'>', |p| match word {
                "memref" => p.memref(),
                "tensor" => p.tensor(),
                "vector" => p.vector(),
                "tuple" => {
                    let mut types = Vec::new();
                    p.types(&mut types)
                        .map(|()| p.cx.intern_type(TypeKind::Tuple(&types)))
                }
                _ => {
                    let is_number = |kind: TypeKind<'_>| {
                        matches!(kind, TypeKind::Integer { .. } | TypeKind::Float(_))
                    };
                    p.element_type("complex number", is_number)
                        .map(|part| p.cx.intern_type(TypeKind::Complex(part)))
                }
            }),
        }
    }

    /// Reads any number of types, with commas between them.
    #[inline]
    pub fn types(&mut self, types: &mut Vec<Type>) -> Parsed<()> {
        if self.at_type() {
            self.commas(|p| p.ty().map(|ty| types.push(ty)))
        } else {
            Ok(())
        }
    }

    /// Reads what follows `->`: one type, or a list in parentheses.
    #[inline]
    pub fn result_types(&mut self, types: &mut impl Extend<Type>) -> Parsed<()> {
        let mut one = |p: &mut Self| p.ty().map(|ty| types.extend([ty]));
        if self.peek() == b'(' {
            self.list(b'(', b')', one)
        } else {
            one(self)
        }
    }

    /// Reads `(inputs) -> results` without interning it.
    #[inline]
    pub fn signature(
        &mut self,
        inputs: &mut impl Extend<Type>,
        results: &mut impl Extend<Type>,
    ) -> Parsed<()> {
        self.list(b'(', b')', |p| p.ty().map(|ty| inputs.extend([ty])))?;
        self.expect_str("->")?;
        self.result_types(results)
    }

    /// Reads a function type, or an alias of one.
    pub fn function_type(&mut self) -> Parsed<Type> {
        if self.peek() == b'!' {
            let start = self.offset();
            let ty = self.ty()?;
            return self.cx.signature(ty).map_or_else(
                || self.error_at(start, "expected a function type"),
                |_| Ok(ty),
            );
        }
        let mut inputs = SmallVec::<[Type; 8]>::new();
        let mut results = SmallVec::<[Type; 2]>::new();
        self.signature(&mut inputs, &mut results)?;
        Ok(self.cx.intern_type(TypeKind::Function {
            inputs: &inputs,
            results: &results,
        }))
    }

    /// Reads a decimal size, even if an `x` and more digits follow it, as in `0x4xf32`.
    pub fn size(&mut self) -> Parsed<i64> {
        let digits = self
            .rest()
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        match str::from_utf8(&self.rest()[..digits])
            .ok()
            .and_then(|text| text.parse().ok())
        {
            None if digits == 0 => self.expected("a size"),
            None => self.error("this size is too large"),
            Some(size) => {
                self.advance(digits);
                Ok(size)
            }
        }
    }

    /// Reads `4x?x`, or `*x` for `None`.
    fn dimensions(&mut self) -> Parsed<Option<SmallVec<[i64; 4]>>> {
        if self.eat(b'*') {
            return self.expect(b'x').map(|()| None);
        }
        let mut shape = SmallVec::new();
        while matches!(self.peek(), b'0'..=b'9' | b'?') {
            shape.push(if self.eat(b'?') {
                DYNAMIC
            } else {
                self.size()?
            });
            self.expect(b'x')?;
        }
        Ok(Some(shape))
    }

    fn element_type(
        &mut self,
        container: &str,
        admits: impl Fn(TypeKind<'_>) -> bool,
    ) -> Parsed<Type> {
        let start = self.offset();
        let element = self.ty()?;
        if admits(self.cx.ty(element)) {
            return Ok(element);
        }
        self.error_at(
            start,
            format!("a {container} cannot hold {}", self.cx.show_type(element)),
        )
    }

    fn vector(&mut self) -> Parsed<Type> {
        let mut shape = SmallVec::<[i64; 4]>::new();
        let mut scalable = 0u64;
        while matches!(self.peek(), b'0'..=b'9' | b'[') {
            let start = self.offset();
            let is_scalable = self.peek() == b'[';
            let size = if is_scalable {
                self.enclosed(b'[', b']', Self::size)?
            } else {
                self.size()?
            };
            if size == 0 || shape.len() == 64 {
                return self.error_at(
                    start,
                    "a vector has at most 64 dimensions, each of at least one element",
                );
            }
            scalable |= u64::from(is_scalable) << shape.len();
            shape.push(size);
            self.expect(b'x')?;
        }
        let element = self.element_type("vector", |kind| {
            kind.bit_width().is_some()
                || matches!(kind, TypeKind::Dialect { .. } | TypeKind::Opaque { .. })
        })?;
        Ok(self.cx.intern_type(TypeKind::Vector {
            shape: &shape,
            scalable,
            element,
        }))
    }

    fn tensor(&mut self) -> Parsed<Type> {
        use TypeKind as K;
        let shape = self.dimensions()?;
        let element = self.element_type("tensor", |kind| {
            kind.bit_width().is_some()
                || matches!(
                    kind,
                    K::Complex(_) | K::Vector { .. } | K::Dialect { .. } | K::Opaque { .. }
                )
        })?;
        let Some(shape) = shape else {
            return Ok(self.cx.intern_type(K::UnrankedTensor { element }));
        };
        let encoding = if self.eat(b',') {
            Some(self.attr()?)
        } else {
            None
        };
        Ok(self.cx.intern_type(K::Tensor {
            shape: &shape,
            element,
            encoding,
        }))
    }

    fn memref(&mut self) -> Parsed<Type> {
        use TypeKind as K;
        let cx = self.cx;
        let shape = self.dimensions()?;
        let element = self.element_type("memref", |kind| {
            !matches!(
                kind,
                K::None
                    | K::Tuple(_)
                    | K::Function { .. }
                    | K::Tensor { .. }
                    | K::UnrankedTensor { .. }
            )
        })?;
        let mut layout = None::<Attr>;
        let mut space = None::<Attr>;
        while self.eat(b',') {
            let start = self.offset();
            let attr = self.attr()?;
            let rank = match cx.attr(attr) {
                _ if space.is_some() => {
                    return self.error_at(start, "nothing can follow a memref's memory space");
                }
                AttrKind::AffineMap(map) => map.dims as usize,
                AttrKind::Strided { strides, .. } => strides.len(),
                AttrKind::Int { .. }
                | AttrKind::WideInt { .. }
                | AttrKind::String(_)
                | AttrKind::Dict(_)
                | AttrKind::Dialect { .. }
                | AttrKind::Opaque { .. } => {
                    space = Some(attr);
                    continue;
                }
                _ => return self.error_at(start, "expected a layout or a memory space"),
            };
            if shape.as_ref().map(SmallVec::len) != Some(rank) {
                return self.error_at(start, format!("this layout is for a memref of rank {rank}"));
            }
            layout = Some(attr).filter(|&attr| {
                !cx.as_affine_map(attr)
                    .is_some_and(|map| map.is_identity(cx))
            });
        }
        let space = space.filter(|&space| cx.as_int(space) != Some(0));
        Ok(cx.intern_type(match &shape {
            Some(shape) => K::MemRef {
                shape,
                element,
                layout,
                space,
            },
            None => K::UnrankedMemRef { element, space },
        }))
    }
}
