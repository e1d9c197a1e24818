//! Attributes that hold many elements: `array`, `dense`, `dense_resource` and `sparse`.
//!
//! The type comes after the elements, so those are read twice: first for their shape, then for
//! their values.

use inreg_ir::{Attr, AttrKind, Type, TypeKind};

use super::{Parsed, Parser};

/// The most bytes of elements that one byte of text may stand for, lest `[0, 0, ...]` of a huge
/// integer type fill the memory.
const MAX_EXPANSION: usize = 64;

/// Elements that were skipped over.
struct Elements {
    start: u32,
    count: usize,
    /// The lengths of the nested lists, or `None` for a single element.
    shape: Option<Vec<i64>>,
}

/// Which shapes the type of some elements may have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Static,
    Any,
}

impl Parser<'_, '_> {
    /// `i32: 1, 2`
    pub(super) fn dense_array(&mut self) -> Parsed<Attr> {
        let start = self.offset();
        let element = self.ty()?;
        let mut data = Vec::new();
        let width = self
            .cx
            .ty(element)
            .bit_width()
            .filter(|_| element != Type::INDEX);
        if !width.is_some_and(|width| {
            width == 1 || (width % 8 == 0 && width as usize <= 8 * MAX_EXPANSION)
        }) {
            return self.error_at(
                start,
                "an array holds i1, or integers or floats of whole bytes",
            );
        }
        if self.eat(b':') {
            let kind = self.cx.ty(element);
            self.commas(|p| p.element_of_kind(element, kind, &mut data))?;
        }
        Ok(self.cx.intern_attr(AttrKind::DenseArray {
            element,
            data: &data,
        }))
    }

    /// Reads `dense<...>`, `dense_resource<...>` or `sparse<...>` without its type, which is `ty`;
    /// or an alias.
    pub fn elements_of_type(&mut self, ty: Type) -> Parsed<Attr> {
        match () {
            () if self.eat_word("dense") => self.dense(Some(ty)),
            () if self.eat_word("dense_resource") => self.dense_resource(Some(ty)),
            () if self.eat_word("sparse") => self.sparse(Some(ty)),
            () if self.peek() == b'#' => self.attr(),
            () => self.expected("elements, such as dense<0>"),
        }
    }

    pub(super) fn dense(&mut self, known: Option<Type>) -> Parsed<Attr> {
        let elements = self.enclosed(b'<', b'>', Self::skip_elements)?;
        let ty = self.shaped_type(known, Shape::Static)?;
        self.read_elements(&elements, ty)
    }

    pub(super) fn dense_resource(&mut self, known: Option<Type>) -> Parsed<Attr> {
        let key = self.enclosed(b'<', b'>', Self::word_or_string)?;
        Ok(self.cx.intern_attr(AttrKind::DenseResource {
            ty: self.shaped_type(known, Shape::Any)?,
            key,
        }))
    }

    pub(super) fn sparse(&mut self, known: Option<Type>) -> Parsed<Attr> {
        let cx = self.cx;
        let start = self.offset();
        let (indices, values) = self.enclosed(b'<', b'>', |p| {
            let indices = p.skip_elements()?;
            if p.peek() != b'>' {
                p.expect(b',')?;
            }
            Ok((indices, p.skip_elements()?))
        })?;
        let ty = self.shaped_type(known, Shape::Static)?;
        let shape = cx.ty(ty).shape().unwrap_or_default();
        let tensor = |shape: &[i64], element| {
            cx.intern_type(TypeKind::Tensor {
                shape,
                element,
                encoding: None,
            })
        };
        let index_shape = indices
            .shape
            .clone()
            .unwrap_or_else(|| vec![indices.count as i64, shape.len() as i64]);
        let value_shape = values.shape.clone().unwrap_or_else(|| vec![index_shape[0]]);
        let is_list = index_shape.len() == 1 && shape.len() == 1;
        if value_shape != index_shape[..1] || !(is_list || index_shape[1..] == [shape.len() as i64])
        {
            return self.error_at(
                start,
                "expected one value for each index, and indices of the type's rank",
            );
        }
        let indices = self.read_elements(&indices, tensor(&index_shape, Type::I64))?;
        let values = self.read_elements(&values, tensor(&value_shape, cx.element_or_self(ty)))?;
        if cx
            .as_ints(indices)
            .into_iter()
            .flatten()
            .zip(shape.iter().cycle())
            .any(|(at, &size)| at < 0 || at >= size)
        {
            return self.error_at(start, "an index lies outside the type's shape");
        }
        Ok(cx.intern_attr(AttrKind::Sparse {
            ty,
            indices,
            values,
        }))
    }

    /// `: type`, unless that is known.
    fn shaped_type(&mut self, known: Option<Type>, shape: Shape) -> Parsed<Type> {
        known.map_or_else(|| self.expect(b':'), |_| Ok(()))?;
        let start = self.offset();
        let ty = known.map_or_else(|| self.ty(), Ok)?;
        match self.cx.ty(ty).element_count() {
            Some(_) => Ok(ty),
            None if shape == Shape::Any && self.cx.ty(ty).element().is_some() => Ok(ty),
            None => self.error_at(start, "expected a tensor, vector or memref of static shape"),
        }
    }

    fn skip_elements(&mut self) -> Parsed<Elements> {
        let start = self.offset();
        let mut count = 0;
        let shape = if self.peek() == b'>' {
            Vec::new()
        } else {
            self.skip_list(&mut count)?
        };
        Ok(Elements {
            start,
            count,
            shape: Some(shape).filter(|shape| !shape.is_empty()),
        })
    }

    /// Skips a list or an element, and returns its shape.
    fn skip_list(&mut self, count: &mut usize) -> Parsed<Vec<i64>> {
        if self.peek() != b'[' {
            *count += 1;
            return self.skip_element().map(|()| Vec::new());
        }
        let mut shape = vec![0];
        self.nested(|p| {
            p.list(b'[', b']', |p| {
                let start = p.offset();
                if p.peek() != b'[' && shape.len() == 1 {
                    *count += 1;
                    p.skip_element()?;
                } else if shape[0] == 0 {
                    shape.extend(p.skip_list(count)?);
                } else if shape[1..] != p.skip_list(count)? {
                    return p.error_at(start, "this has another shape than the items before it");
                }
                shape[0] += 1;
                Ok(())
            })
        })?;
        Ok(shape)
    }

    #[inline]
    fn skip_element(&mut self) -> Parsed<()> {
        let skip_part = |p: &mut Self| match p.peek() {
            b'"' => p.string_length().map(|length| p.advance(length)),
            b't' | b'f' if p.eat_word("true") || p.eat_word("false") => Ok(()),
            _ => p.skip_number(),
        };
        if self.peek() == b'(' {
            self.list(b'(', b')', skip_part)
        } else {
            skip_part(self)
        }
    }

    fn read_elements(&mut self, elements: &Elements, ty: Type) -> Parsed<Attr> {
        let cx = self.cx;
        let end = self.offset();
        let element = cx.element_or_self(ty);
        let count = cx.ty(ty).element_count().unwrap_or(0);
        self.seek(elements.start);
        let fits = match &elements.shape {
            Some(shape) => cx.ty(ty).shape() == Some(shape),
            None => elements.count > 0 || count == 0,
        };
        if !fits {
            return self.error(format!(
                "these elements do not have the shape of {}",
                cx.show_type(ty)
            ));
        }
        let attr = match cx.dense_stride(element) {
            None => {
                let mut strings = Vec::new();
                self.each_element(elements, |p| {
                    p.string_name().map(|string| strings.push(string))
                })?;
                let is_splat = strings.windows(2).all(|pair| pair[0] == pair[1]);
                strings.truncate(if is_splat { 1 } else { usize::MAX });
                cx.intern_attr(AttrKind::DenseStrings {
                    ty,
                    strings: &strings,
                })
            }
            Some(stride) if self.peek() == b'"' => {
                cx.dense_attr(ty, &self.hex_elements(element, stride, count)?)
            }
            Some(stride) if stride > MAX_EXPANSION && elements.count > 1 => {
                return self.error("these elements are too wide");
            }
            Some(_) => {
                let mut data = Vec::new();
                let kind = cx.ty(element);
                self.each_element(elements, |p| p.element_of_kind(element, kind, &mut data))?;
                cx.dense_attr(ty, &data)
            }
        };
        self.seek(end);
        Ok(attr)
    }

    fn each_element(
        &mut self,
        elements: &Elements,
        mut read: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        (0..elements.count).try_for_each(|_| {
            while self.eat(b'[') || self.eat(b']') || self.eat(b',') {}
            read(self)
        })
    }

    /// The bytes that pairs of hexadecimal digits stand for. They may be most of a large file.
    pub(super) fn hex_bytes(&self, digits: &[u8]) -> Option<Vec<u8>> {
        const STEP: usize = 1 << 20;
        digits.len().is_multiple_of(2).then_some(())?;
        let mut data = vec![0; digits.len() / 2];
        for (digits, bytes) in digits.chunks(2 * STEP).zip(data.chunks_mut(STEP)) {
            // The decoder would pass over a `0x`, but then finds too few digits.
            const_hex::decode_to_slice(digits, bytes).ok()?;
            self.progress.advance(digits.len());
        }
        Some(data)
    }

    /// `"0x..."`: the bytes of all `count` elements or of one, with `i1` packed eight to a byte.
    fn hex_elements(&mut self, element: Type, stride: usize, count: u64) -> Parsed<Vec<u8>> {
        let start = self.offset();
        let text = self.string()?;
        let digits = text.strip_prefix(b"0x");
        let Some(data) = digits.and_then(|digits| self.hex_bytes(digits)) else {
            return self.error_at(start, "expected \"0x\" and pairs of hex digits");
        };
        let length = data.len() as u64;
        match self.cx.int_width(element) {
            Some(1) if matches!(data[..], [0 | 0xFF]) => Ok(vec![data[0] & 1]),
            Some(1) if length == count.div_ceil(8) => Ok((0..count as usize)
                .map(|bit| data[bit / 8] >> (bit % 8) & 1)
                .collect()),
            width
                if width != Some(1)
                    && (data.len() == stride
                        || Some(length) == count.checked_mul(stride as u64)) =>
            {
                Ok(data)
            }
            _ => self.error_at(start, "the number of bytes does not suit the type"),
        }
    }
}
