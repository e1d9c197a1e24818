//! What starts with `!` or `#`: aliases, and the types and attributes of dialects, known or not.

use inreg_base::did_you_mean;
use inreg_ir::decl::Category;
use inreg_ir::{Attr, AttrKind, Name, Schema, Type, TypeKind};

use super::{Draft, Parsed, Parser};

/// What a name with a dialect in it turned out to be.
enum Named {
    /// Declared; the cursor is at its body. `wrapped` if it is written `!dialect<name ...>`.
    Declared {
        schema: Schema,
        wrapped: bool,
    },
    Opaque {
        dialect: Name,
        body: Vec<u8>,
    },
}

impl<'cx> Parser<'_, 'cx> {
    /// Reads an alias, if that is what is next.
    #[inline(always)]
    pub(super) fn alias_use(&mut self) -> Parsed<Option<Attr>> {
        let name = self.peek_alias();
        if name.has_dot || self.byte_at(self.at + name.text.len()) == b'<' {
            return Ok(None);
        }
        let Some(value) = self.alias(name) else {
            return self.error(format!("the alias '{}' is not defined", name.show()));
        };
        self.advance(name.text.len());
        Ok(Some(value))
    }

    pub(super) fn dialect_type(&mut self) -> Parsed<Type> {
        if let Some(alias) = self.alias_use()? {
            return Ok(self
                .cx
                .as_type(alias)
                .expect("an alias that starts with '!' is a type"));
        }
        let start = self.offset();
        let named = match self.dialect_name(Category::Type) {
            Ok(named) => named,
            Err(unknown) => return self.legacy_type(start).unwrap_or(Err(unknown)),
        };
        match named {
            Named::Declared {
                schema,
                wrapped: false,
            } => self.type_body(schema),
            Named::Declared { schema, .. } => self
                .type_body(schema)
                .and_then(|ty| self.expect(b'>').map(|()| ty)),
            Named::Opaque { dialect, body } => Ok(self.cx.intern_type(TypeKind::Opaque {
                dialect,
                body: &body,
            })),
        }
    }

    #[inline]
    pub(crate) fn dialect_attr(&mut self) -> Parsed<Attr> {
        if let Some(alias) = self.alias_use()? {
            return Ok(alias);
        }
        self.spelled_dialect_attr()
    }

    #[inline(never)]
    fn spelled_dialect_attr(&mut self) -> Parsed<Attr> {
        let after_name = self.at + 1 + self.suffix_at(self.at).len();
        let spelling = if self.byte_at(after_name) == b'<' {
            self.spelling(after_name)
        } else {
            None
        };
        // A type may follow, and is then part of the attribute.
        let is_whole = |spelling: &&[u8]| {
            self.text[self.at + spelling.len()..]
                .trim_ascii_start()
                .first()
                != Some(&b':')
        };
        self.attr_by_spelling(spelling.filter(is_whole), Self::new_dialect_attr)
    }

    pub(super) fn new_dialect_attr(&mut self) -> Parsed<Attr> {
        match self.dialect_name(Category::Attr)? {
            Named::Declared {
                schema,
                wrapped: false,
            } => self.attr_body(schema),
            Named::Declared { schema, .. } => self
                .attr_body(schema)
                .and_then(|attr| self.expect(b'>').map(|()| attr)),
            Named::Opaque { dialect, body } => {
                let ty = self
                    .eat(b':')
                    .then(|| self.ty())
                    .transpose()?
                    .filter(|&ty| ty != Type::NONE);
                Ok(self.cx.intern_attr(AttrKind::Opaque {
                    dialect,
                    body: &body,
                    ty,
                }))
            }
        }
    }

    fn dialect_name(&mut self, category: Category) -> Parsed<Named> {
        let cx = self.cx;
        let start = self.at;
        let written = self.peek_suffix();
        let (dialect, wrapped) = written
            .bytes()
            .position(|byte| byte == b'.')
            .map_or((written, true), |dot| (&written[..dot], false));
        if !dialect.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            || dialect.bytes().any(|byte| byte == b'-')
        {
            return self.error("expected the name of a dialect");
        }
        self.advance(1 + written.len() + usize::from(wrapped));
        let name = if wrapped {
            &format!("{dialect}.{}", self.peek_word())
        } else {
            written
        };
        if let Some(schema) = cx.find_schema(category, name) {
            self.advance(if wrapped { self.peek_word().len() } else { 0 });
            return Ok(Named::Declared { schema, wrapped });
        } else if cx.knows_types_of(dialect) {
            let decls = cx
                .schemas()
                .map(|schema| cx.schema(schema))
                .filter(|decl| decl.category == category);
            let what = if category == Category::Type {
                "type"
            } else {
                "attribute"
            };
            let suggestion = did_you_mean(name, decls.map(|decl| &*decl.name));
            return self.error_at(
                start as u32,
                format!("there is no {what} '{name}'{suggestion}"),
            );
        }
        self.at = start + 1 + written.len();
        let mut body = written.as_bytes()[dialect.len() + usize::from(!wrapped)..].to_vec();
        if self.peek() == b'<' {
            self.opaque_body(&mut body, |p, body, _, value| {
                // The alias's name will not survive.
                let Some(text) = crate::print::spell_out(cx, value) else {
                    return p.error("this alias is too long once it is spelled out");
                };
                body.extend_from_slice(&text);
                Ok(())
            })?;
        }
        self.advance(0);
        if wrapped {
            body = body[1..body.len() - 1].to_vec();
        }
        Ok(Named::Opaque {
            dialect: cx.name(dialect),
            body,
        })
    }

    /// Copies a text in balanced brackets. `on_alias` is given the name and the value of each alias
    /// in
    /// it, in place of the copying.
    pub(super) fn opaque_body(
        &mut self,
        body: &mut Vec<u8>,
        mut on_alias: impl FnMut(&Self, &mut Vec<u8>, &[u8], Attr) -> Parsed<()>,
    ) -> Parsed<()> {
        let mut closers = Vec::new();
        loop {
            let mut length = 1;
            match self.peek() {
                b'-' if self.at_str("->") => length = 2,
                b'(' => closers.push(b')'),
                open @ (b'<' | b'[' | b'{') => closers.push(open + 2),
                close @ (b'>' | b')' | b']' | b'}') if closers.last() == Some(&close) => {
                    _ = closers.pop()
                }
                b'>' | b')' | b']' | b'}' | 0 => {
                    return self.expected(&format!("'{}'", closers[closers.len() - 1] as char));
                }
                b'"' => length = self.string_length()?,
                b'#' | b'!' => {
                    let name = self.peek_alias();
                    length = name.text.len();
                    if let Some(value) = self
                        .alias(name)
                        .filter(|_| self.byte_at(self.at + length) != b'<')
                    {
                        on_alias(self, body, name.text, value)?;
                        self.at += length;
                        continue;
                    } else if !name.has_dot {
                        self.last_unresolved = Some(self.at);
                    }
                }
                _ => {}
            }
            body.extend_from_slice(&self.rest()[..length]);
            self.at += length;
            if closers.is_empty() {
                return Ok(());
            }
        }
    }

    /// The length of the string literal that is next, with its quotes.
    pub(super) fn string_length(&self) -> Parsed<usize> {
        self.string_length_at(self.at)
            .map_or_else(|| self.error("this string does not end on its line"), Ok)
    }

    pub(super) fn string_length_at(&self, at: usize) -> Option<usize> {
        let rest = &self.text[at..];
        let mut length = 1;
        while let Some(stop) = rest
            .get(length..)
            .and_then(|rest| memchr::memchr3(b'"', b'\\', b'\n', rest))
        {
            match rest[length + stop] {
                b'"' => return Some(length + stop + 1),
                b'\\' => length += stop + 2,
                _ => break,
            }
        }
        None
    }

    /// Reads what follows the name of a declared type.
    pub fn type_body(&mut self, schema: Schema) -> Parsed<Type> {
        let cx = self.cx;
        self.schema_body(schema, |draft| {
            cx.intern_type(TypeKind::Dialect {
                schema,
                fields: &draft.attrs,
                types: &draft.types,
            })
        })
    }

    /// Reads what follows the name of a declared attribute.
    pub fn attr_body(&mut self, schema: Schema) -> Parsed<Attr> {
        let cx = self.cx;
        self.schema_body(schema, |draft| {
            cx.intern_attr(AttrKind::Dialect {
                schema,
                fields: &draft.attrs,
            })
        })
    }

    fn schema_body<T>(
        &mut self,
        schema: Schema,
        intern: impl FnOnce(&Draft<'cx>) -> T,
    ) -> Parsed<T> {
        let start = self.offset();
        let (decl, format) = self.syntax.schema(self.cx, schema);
        let mut draft = self.new_draft(decl, start);
        self.nested(|p| p.elements(format.elements.as_deref().unwrap_or_default(), &mut draft))?;
        draft.drop_defaults(format);
        let mut declared = decl.attrs.iter();
        if !draft
            .attrs
            .iter()
            .all(|field| declared.any(|next| next.key == field.name))
        {
            draft.attrs.sort_by_key(|field| decl.attr_index(field.name));
        }
        decl.verify_fields(self.cx, &draft.attrs)
            .or_else(|why| self.error_at(start, format!("'{}' {why}", decl.name)))?;
        let value = intern(&draft);
        self.spare_drafts.push(draft);
        Ok(value)
    }
}
