//! The encodings of the builtin attributes.
//!
//! Each is held to the rules that the parser of text applies, as later stages rely on those.

use inreg_ir::{Attr, AttrKind, LocationKind, Name, NamedAttr, Type, TypeKind};
use smallvec::SmallVec;

use super::cursor::{Cursor, error};
use super::entries::{Decoder, Decoding, distinct_id};
use crate::Parsed;
use crate::encoding::{LEFT_IN_INPUT, attr as code};

/// A tensor with more bytes than this stays in the input, if decoding is lazy.
const LONGEST_COPIED: usize = 1 << 20;

type List<T> = SmallVec<[T; 8]>;

impl<'s> Decoder<'_, 's, '_> {
    pub(super) fn builtin_attr(&mut self, index: usize, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let cx = self.cx;
        let start = at.offset();
        let kind = match at.varint()? {
            code::ARRAY => return Ok(cx.array_attr(&at.list::<_, 8>(|at| self.attr(at))?)),
            code::DICTIONARY => return self.dictionary(at),
            code::STRING => return Ok(self.string(at)?.attr()),
            code::TYPED_STRING => match (self.string(at)?, self.ty(at)?) {
                (text, Type::NONE) => return Ok(text.attr()),
                (text, ty) => AttrKind::TypedString { text, ty },
            },
            code::FLAT_SYMBOL => return Ok(cx.symbol_attr(self.name(at)?)),
            code::SYMBOL => return self.nested_symbol(at),
            code::TYPE => AttrKind::Type(self.ty(at)?),
            code::UNIT => AttrKind::Unit,
            code::INTEGER => return self.integer(at),
            code::FLOAT => return self.float(at),
            code::CALL_SITE => AttrKind::Location(LocationKind::CallSite {
                callee: self.location(at)?,
                caller: self.location(at)?,
            }),
            code::FILE_POINT => file_location(self.name(at)?, 2, at)?,
            code::FILE_RANGE => file_location(self.name(at)?, at.varint()?, at)?,
            fused @ (code::FUSED | code::FUSED_WITH_METADATA) => {
                let parts: List<_> = at.list(|at| self.location(at))?;
                let metadata = (fused == code::FUSED_WITH_METADATA).then(|| self.attr(at));
                return Ok(cx.intern_attr(AttrKind::Location(LocationKind::Fused {
                    metadata: metadata.transpose()?,
                    parts: &parts,
                })));
            }
            code::NAMED_LOCATION => AttrKind::Location(LocationKind::Named {
                name: self.name(at)?,
                child: self.location(at)?,
            }),
            code::UNKNOWN_LOCATION => return Ok(Attr::UNKNOWN_LOCATION),
            code::DENSE_RESOURCE => return self.dense_resource(at),
            code::DENSE_ARRAY => return self.dense_array(at),
            code::DENSE => return self.dense(index, at),
            code::DENSE_STRINGS => return self.dense_strings(at),
            code::SPARSE => return self.sparse(at),
            code::DISTINCT => AttrKind::Distinct {
                id: distinct_id(index),
                referenced: self.attr(at)?,
            },
            other => return self.unknown_code(start, "builtin attribute", other),
        };
        Ok(cx.intern_attr(kind))
    }

    pub(super) fn unknown_code<T>(&self, offset: u32, what: &str, code: u64) -> Parsed<T> {
        let hint = self.input.release_hint();
        error(offset, format!("no {what} has the code {code}{hint}"))
    }

    fn dictionary(&mut self, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let start = at.offset();
        let mut entries: List<_> = at.list(|at| {
            Ok(NamedAttr {
                name: self.name(at)?,
                value: self.attr(at)?,
            })
        })?;
        // Sorting compares the names, which may be long and alike.
        let length: usize = entries.iter().map(|e| self.cx.bytes(e.name).len()).sum();
        self.spend(length / 64, start)?;
        let dictionary = self.cx.dict_attr(&mut entries);
        if entries.first().is_some_and(|e| e.name == Name::PROPERTIES)
            || entries.windows(2).any(|pair| pair[0].name == pair[1].name)
        {
            return error(start, "this dictionary has an empty or a repeated name");
        }
        Ok(dictionary)
    }

    fn nested_symbol(&mut self, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let cx = self.cx;
        let root = self.name(at)?;
        let nested: List<_> = at.list(|at| {
            self.attr_as(at, "a plain symbol", |attr| match cx.attr(attr) {
                AttrKind::Symbol { root, nested: [] } => Some(root),
                _ => None,
            })
        })?;
        Ok(cx.intern_attr(AttrKind::Symbol {
            root,
            nested: &nested,
        }))
    }

    fn integer(&mut self, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let start = at.offset();
        let ty = self.ty(at)?;
        let width = match self.cx.ty(ty) {
            TypeKind::Integer { width, .. } => width,
            TypeKind::Index => 64,
            _ => return error(start, "expected an integer type"),
        };
        self.cx
            .admit_integer(width)
            .or_else(|why| error(start, why))?;
        Ok(self.cx.int_attr_from_words(ty, &words(width, at)?))
    }

    fn float(&mut self, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let start = at.offset();
        let ty = self.ty(at)?;
        let TypeKind::Float(kind) = self.cx.ty(ty) else {
            return error(start, "expected a float type");
        };
        let mut words = words(kind.width(), at)?;
        words.resize(2, 0);
        let bits = u128::from(words[1]) << 64 | u128::from(words[0]);
        Ok(self
            .cx
            .float_attr(ty, bits & u128::MAX >> (128 - kind.width())))
    }

    /// A type of static shape, and its number of elements.
    fn static_type(&mut self, at: &mut Cursor<'s>) -> Parsed<(Type, u64)> {
        let start = at.offset();
        let ty = self.ty(at)?;
        self.spend(self.cx.ty(ty).shape().map_or(0, <[_]>::len) / 8, start)?;
        match self.cx.ty(ty).element_count() {
            Some(count) => Ok((ty, count)),
            None => error(start, "expected a tensor, vector or memref of static shape"),
        }
    }

    fn dense_resource(&mut self, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let start = at.offset();
        let ty = self.ty(at)?;
        let handles = &self.input.file.resource_handles;
        match handles[at.index(handles.len(), "resource")?] {
            Some(key) if self.cx.ty(ty).element().is_some() => {
                let key = self.input.string(key);
                Ok(self.cx.intern_attr(AttrKind::DenseResource { ty, key }))
            }
            _ => error(start, "expected a type with elements, and a blob"),
        }
    }

    fn dense_array(&mut self, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let start = at.offset();
        let element = self.ty(at)?;
        let count = at.varint()?;
        let data = at.sized_part()?.rest();
        let stride = match self.cx.ty(element).bit_width() {
            Some(1) if data.iter().all(|&byte| byte <= 1) => 1,
            Some(width @ 8..=512) if width % 8 == 0 && element != Type::INDEX => width / 8,
            _ => {
                return error(
                    start,
                    "an array holds i1, or integers or floats of whole bytes",
                );
            }
        };
        if count.checked_mul(stride.into()) != Some(data.len() as u64) {
            return error(start, "the number of bytes does not suit the array");
        }
        Ok(self.cx.intern_attr(AttrKind::DenseArray { element, data }))
    }

    /// The bytes of all elements or of one, with `i1` packed eight to a byte.
    fn dense(&mut self, index: usize, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let cx = self.cx;
        let start = at.offset();
        let (ty, count) = self.static_type(at)?;
        let data = at.sized_part()?.rest();
        let element = cx.element_or_self(ty);
        let Some(stride) = cx.dense_stride(element) else {
            return error(start, "expected a type whose elements are numbers");
        };
        let width = cx.int_width(element);
        let length = data.len() as u64;
        let fits = match width {
            Some(0) => length == 0,
            Some(1) => matches!(data, [0 | 0xFF]) || length == count.div_ceil(8),
            _ => data.len() == stride || Some(length) == count.checked_mul(stride as u64),
        };
        if !fits {
            return error(start, "the number of bytes does not suit the type");
        }
        let is_tensor = matches!(cx.ty(ty), TypeKind::Tensor { .. });
        if self.input.decoding == Decoding::Lazy && is_tensor && data.len() > LONGEST_COPIED {
            let key = cx.name(format!("{LEFT_IN_INPUT}{index}"));
            return Ok(cx.intern_attr(AttrKind::DenseResource { ty, key }));
        }
        Ok(match (width, data) {
            (Some(0), _) if count > 0 => cx.dense_attr(ty, &[0]),
            (Some(1), [splat @ (0 | 0xFF)]) => cx.dense_attr(ty, &[splat & 1]),
            (Some(1), _) => {
                let bits = (0..count as usize).map(|bit| data[bit / 8] >> (bit % 8) & 1);
                cx.dense_attr(ty, &Vec::from_iter(bits))
            }
            _ => cx.dense_attr(ty, data),
        })
    }

    fn dense_strings(&mut self, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let cx = self.cx;
        let start = at.offset();
        let (ty, count) = self.static_type(at)?;
        if cx.dense_stride(cx.element_or_self(ty)).is_some() {
            return error(start, "expected a type whose elements are not numbers");
        }
        let is_splat = at.varint()? != 0;
        let strings = (0..if is_splat { 1 } else { count }).map(|_| self.string(at));
        let mut strings = strings.collect::<Parsed<Vec<_>>>()?;
        if strings.windows(2).all(|pair| pair[0] == pair[1]) {
            strings.truncate(1);
        }
        Ok(cx.intern_attr(AttrKind::DenseStrings {
            ty,
            strings: &strings,
        }))
    }

    fn sparse(&mut self, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let cx = self.cx;
        let start = at.offset();
        let (ty, _) = self.static_type(at)?;
        let indices = self.attr(at)?;
        let values = self.attr(at)?;
        let shape = cx.ty(ty).shape().unwrap_or_default();
        let shape_of = |attr, element| {
            let kind = cx.ty(cx.attr(attr).ty()?);
            kind.shape().filter(|_| kind.element() == Some(element))
        };
        let index_shape = shape_of(indices, Type::I64);
        let fits = match (index_shape, shape_of(values, cx.element_or_self(ty))) {
            (Some(&[count, rank]), Some(&[given])) => count == given && rank == shape.len() as i64,
            (Some(&[count]), Some(&[given])) => count == given && shape.len() == 1,
            _ => false,
        };
        let is_elements = |attr| match cx.attr(attr) {
            AttrKind::Dense { .. } | AttrKind::DenseStrings { .. } => true,
            AttrKind::DenseResource { key, .. } => {
                cx.bytes(key).starts_with(LEFT_IN_INPUT.as_bytes())
            }
            _ => false,
        };
        if !(fits && is_elements(indices) && is_elements(values)) {
            return error(
                start,
                "expected one value for each index, and indices of the type's rank",
            );
        }
        if let AttrKind::Dense { data, .. } = cx.attr(indices) {
            // The rows of a splat are all alike.
            let distinct = shape.len().max(data.len() / size_of::<i64>());
            self.spend(distinct, start)?;
            let coordinates = cx.as_ints(indices).into_iter().flatten().take(distinct);
            let mut pairs = coordinates.zip(shape.iter().cycle());
            if !pairs.all(|(coordinate, &size)| (0..size).contains(&coordinate)) {
                return error(start, "an index lies outside the type's shape");
            }
        }
        Ok(cx.intern_attr(AttrKind::Sparse {
            ty,
            indices,
            values,
        }))
    }
}

/// The bits of a number of this width, the low word first.
fn words(width: u32, at: &mut Cursor<'_>) -> Parsed<List<u64>> {
    let word = |at: &mut Cursor<'_>| Ok(at.signed()? as u64);
    match width {
        ..=8 => Ok(List::from_elem(at.byte()?.into(), 1)),
        9..=64 => Ok(List::from_elem(word(at)?, 1)),
        _ => at.list(word),
    }
}

/// A location in a file, of which `count` numbers are stored.
fn file_location(file: Name, count: u64, at: &mut Cursor<'_>) -> Parsed<AttrKind<'static>> {
    if count > 4 {
        return error(at.offset(), "a location has at most four numbers");
    }
    let mut numbers = [0; 4];
    for number in &mut numbers[..count as usize] {
        *number = at.u32()?;
    }
    let [line, column, third, fourth] = numbers;
    let (end_line, end_column) = match count {
        4 => (third, fourth),
        3 => (line, third),
        _ => (line, column),
    };
    Ok(AttrKind::Location(LocationKind::File {
        file,
        line,
        column,
        end_line,
        end_column,
    }))
}
