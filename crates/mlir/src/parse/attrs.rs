//! The builtin attributes.

use inreg_ir::{Attr, AttrKind, DYNAMIC, Name, NamedAttr};
use smallvec::SmallVec;

use super::{Draft, Parsed, Parser};

const KEYWORDS: [&str; 12] = [
    "true",
    "false",
    "unit",
    "loc",
    "array",
    "dense",
    "dense_resource",
    "sparse",
    "affine_map",
    "affine_set",
    "strided",
    "distinct",
];

impl Parser<'_, '_> {
    /// Whether an attribute is next.
    pub fn at_attr(&self) -> bool {
        matches!(self.peek(), b'"' | b'[' | b'@' | b'#')
            || self.at_brace()
            || self.at_number()
            || self.at_type()
            || KEYWORDS.contains(&self.peek_word())
    }

    /// Reads an attribute.
    pub fn attr(&mut self) -> Parsed<Attr> {
        let cx = self.cx;
        match self.peek() {
            b'0'..=b'9' | b'-' => {
                let literal = self.literal()?;
                let ty = if self.eat(b':') {
                    self.ty()?
                } else {
                    literal.default_type()
                };
                self.number_attr(literal, ty)
            }
            b'"' => {
                let text = self.string_name()?;
                let typed = self
                    .eat(b':')
                    .then(|| self.ty())
                    .transpose()?
                    .filter(|&ty| ty != inreg_ir::Type::NONE);
                Ok(typed.map_or(text.attr(), |ty| {
                    cx.intern_attr(AttrKind::TypedString { text, ty })
                }))
            }
            b'@' => self.symbol(),
            b'#' => self.dialect_attr(),
            b'{' => self.dict(),
            b'[' => self.nested(|p| {
                let mut items = SmallVec::<[Attr; 8]>::new();
                p.list(b'[', b']', |p| p.attr().map(|item| items.push(item)))?;
                Ok(cx.array_attr(&items))
            }),
            _ if KEYWORDS.contains(&self.peek_word()) => self.nested(Self::keyword_attr),
            _ if self.at_type() => Ok(cx.type_attr(self.ty()?)),
            _ => self.expected("an attribute"),
        }
    }

    fn keyword_attr(&mut self) -> Parsed<Attr> {
        match self.word()? {
            "true" => Ok(Attr::TRUE),
            "false" => Ok(Attr::FALSE),
            "unit" => Ok(Attr::UNIT),
            "loc" => self.enclosed(b'(', b')', Self::location),
            "array" => self.enclosed(b'<', b'>', Self::dense_array),
            "dense" => self.dense(None),
            "dense_resource" => self.dense_resource(None),
            "sparse" => self.sparse(None),
            "affine_map" => self.enclosed(b'<', b'>', Self::affine_map),
            "affine_set" => self.enclosed(b'<', b'>', Self::integer_set),
            "strided" => self.enclosed(b'<', b'>', Self::strided),
            _ => self.distinct(),
        }
    }

    /// Reads `@name` or `@name::@nested`.
    pub fn symbol(&mut self) -> Parsed<Attr> {
        let root = self.symbol_name()?;
        let mut nested = SmallVec::<[Name; 2]>::new();
        while self.eat_str("::") {
            nested.push(self.symbol_name()?);
        }
        Ok(self.cx.intern_attr(AttrKind::Symbol {
            root,
            nested: &nested,
        }))
    }

    /// Reads `{name = value, ...}`.
    #[inline]
    pub fn dict(&mut self) -> Parsed<Attr> {
        let spelling = if self.peek() == b'{' {
            self.spelling(self.at)
        } else {
            None
        };
        self.attr_by_spelling(spelling, Self::new_dict)
    }

    /// The attribute that `spelling`, which starts here, stood for before; else what `read` makes
    /// of it.
    #[inline]
    pub(super) fn attr_by_spelling(
        &mut self,
        spelling: Option<&[u8]>,
        read: fn(&mut Self) -> Parsed<Attr>,
    ) -> Parsed<Attr> {
        if let Some((spelling, &attr)) =
            spelling.and_then(|key| Some((key, self.attrs_by_spelling.get(key)?)))
        {
            self.advance(spelling.len());
            return Ok(attr);
        }
        let start = self.at;
        let attr = self.nested(read)?;
        if let Some(spelling) = spelling.filter(|spelling| self.has_read(start, spelling)) {
            self.attrs_by_spelling
                .insert(&self.text[start..][..spelling.len()], attr);
        }
        Ok(attr)
    }

    fn new_dict(&mut self) -> Parsed<Attr> {
        let cx = self.cx;
        let start = self.offset();
        let mut entries = SmallVec::<[NamedAttr; 16]>::new();
        self.list(b'{', b'}', |p| {
            if p.at_str("\"\"") || (p.peek() != b'"' && p.peek_word().is_empty()) {
                return p.expected("the name of an attribute");
            }
            let name = p.word_or_string()?;
            entries.push(NamedAttr {
                name,
                value: if p.eat(b'=') { p.attr()? } else { Attr::UNIT },
            });
            Ok(())
        })?;
        let dict = cx.dict_attr(&mut entries);
        match entries.windows(2).find(|pair| pair[0].name == pair[1].name) {
            Some(pair) => self.error_at(
                start,
                format!("this dictionary has '{}' twice", cx.show_name(pair[0].name)),
            ),
            None => Ok(dict),
        }
    }

    /// Reads `{name = value, ...}`, if it is next, into the attributes of an op.
    #[inline]
    pub fn attr_dict(&mut self, draft: &mut Draft<'_>) -> Parsed<()> {
        if !self.at_brace() {
            return Ok(());
        }
        let cx = self.cx;
        let start = self.offset();
        let entries = cx.as_entries(self.dict()?).unwrap_or_default();
        if let Some(twice) = draft
            .attrs
            .iter()
            .find(|given| entries.iter().any(|entry| entry.name == given.name))
        {
            return self.error_at(
                start,
                format!(
                    "the attribute '{}' is given twice",
                    cx.show_name(twice.name)
                ),
            );
        }
        draft.attrs.extend_from_slice(entries);
        Ok(())
    }

    /// Reads `attributes {name = value, ...}`, if it is next, into the attributes of an op.
    pub fn attr_dict_with_keyword(&mut self, draft: &mut Draft<'_>) -> Parsed<()> {
        match self.eat_word("attributes") {
            true if self.peek() != b'{' => self.expected("'{'"),
            true => self.attr_dict(draft),
            false => Ok(()),
        }
    }

    fn strided(&mut self) -> Parsed<Attr> {
        let size = |p: &mut Self| {
            if p.eat(b'?') {
                Ok(DYNAMIC)
            } else {
                p.integer()
            }
        };
        let mut strides = SmallVec::<[i64; 4]>::new();
        let mut offset = 0;
        self.list(b'[', b']', |p| size(p).map(|stride| strides.push(stride)))?;
        if self.eat(b',') {
            self.expect_word("offset")?;
            self.expect(b':')?;
            offset = size(self)?;
        }
        Ok(self.cx.intern_attr(AttrKind::Strided {
            offset,
            strides: &strides,
        }))
    }

    fn distinct(&mut self) -> Parsed<Attr> {
        let start = self.offset();
        let id = self
            .distinct_base
            .wrapping_add(self.enclosed(b'[', b']', Self::integer)?);
        let referenced = self.enclosed(b'<', b'>', |p| {
            if p.peek() == b'>' {
                Ok(Attr::UNIT)
            } else {
                p.attr()
            }
        })?;
        let attr = self.cx.intern_attr(AttrKind::Distinct { id, referenced });
        if !self.aliases().claim_distinct(id, attr) {
            return self.error_at(
                start,
                format!("distinct[{id}] already stands for another attribute"),
            );
        }
        Ok(attr)
    }
}
