//! The attributes of parameters, results, calls and functions, in the form of
//! [`crate::attributes`].

use inreg_dialects::llvm::names;
use inreg_ir::{Attr, NamedAttr, Type};

use super::{Reader, check};
use crate::attributes::{Argument, keyword, keyword_entry, set_of, string_entry};
use crate::cursor::{Cursor, Result, find};
use crate::print::write_string;
use crate::scan::Item;

/// The length of the name of the attribute at the cursor, if one is there. A label may look like
/// one.
#[inline]
fn name_length(cursor: &Cursor<'_>) -> Option<usize> {
    let length = match cursor.peek() {
        b'a'..=b'z' => {
            let word = cursor.peek_word();
            keyword(word).map(|_| word.len())?
        }
        b'"' => crate::cursor::skip_prose(cursor.rest(), 0),
        b'#' => {
            1 + cursor.rest()[1..]
                .iter()
                .position(|byte| !byte.is_ascii_digit())
                .unwrap_or(cursor.rest().len() - 1)
        }
        _ => return None,
    };
    (length > 1 && cursor.peek_ahead(length) != b':').then_some(length)
}

impl<'s> Reader<'_, 's, '_> {
    /// Reads any number of attributes.
    #[inline]
    pub(super) fn attribute_set(&mut self) -> Result<Attr> {
        // clang says this, and no more, of most arguments.
        let is_commonest = matches!(
            self.cursor.rest().strip_prefix(b"noundef "),
            Some([b'%' | b'@' | b'0'..=b'9', ..])
        );
        if let Some(set) = self.memo.only_noundef.filter(|_| is_commonest) {
            self.cursor.advance("noundef".len());
            return Ok(set);
        }
        let Some(length) = name_length(&self.cursor) else {
            return Ok(Attr::EMPTY_DICT);
        };
        let set = self.remembered_set(length)?;
        if is_commonest {
            self.memo.only_noundef = Some(set);
        }
        Ok(set)
    }

    /// Finds where a set ends, so that it is parsed only the first time that it is spelled so.
    fn remembered_set(&mut self, first_length: usize) -> Result<Attr> {
        let before = self.cursor;
        // Most sets are those of an argument, and end at its name.
        let end = find(before.rest(), 0, |byte| {
            (byte == b'%') | (byte == b',') | (byte == b'\n')
        });
        if let Some(text) = before
            .rest()
            .get(..=end)
            .and_then(|text| text.strip_suffix(b" %"))
            && let Some(&known) = self.memo.attribute_sets.get(text)
        {
            self.cursor.advance(text.len());
            return Ok(known);
        }
        let mut next = Some(first_length);
        while let Some(length) = next {
            self.cursor.advance(length);
            match self.cursor.peek() {
                b'(' => self
                    .cursor
                    .advance(self.bracketed_text().map_or(0, <[u8]>::len)),
                b'0'..=b'9' if self.cursor.since(before.offset()).ends_with(b"align") => {
                    _ = self.cursor.word()
                }
                b'=' => {
                    self.cursor.advance(1);
                    self.cursor.string()?;
                }
                _ => {}
            }
            next = name_length(&self.cursor);
        }
        let text = self.cursor.since(before.offset());
        if let Some(&known) = self.memo.attribute_sets.get(text) {
            return Ok(known);
        }
        self.cursor = before;
        let set = self.parse_set()?;
        if self.cursor.since(before.offset()) == text {
            self.memo.attribute_sets.insert(text, set);
        }
        Ok(set)
    }

    fn parse_set(&mut self) -> Result<Attr> {
        let cx = self.cx;
        let mut entries = Vec::new();
        while name_length(&self.cursor).is_some() {
            match self.cursor.peek() {
                b'#' => {
                    let number = self.cursor.number_after(1, u32::MAX.into())? as u32;
                    // LLVM takes a group that is never defined for an empty one.
                    let group = self.prelude.attribute_groups.get(&number);
                    entries.extend(
                        group
                            .and_then(|&set| cx.as_entries(set))
                            .unwrap_or_default(),
                    );
                }
                b'"' => {
                    let key = self.cursor.string()?;
                    let mut value = Attr::UNIT;
                    if self.cursor.eat(b'=') {
                        value = cx.name(self.cursor.string()?).attr();
                    }
                    entries.push(string_entry(cx, key, value));
                }
                _ => {
                    let word = self.cursor.word();
                    let (argument, _) = keyword(word).expect("it has a length");
                    let value = self.attribute_argument(word, argument)?;
                    // Passes know only the older name.
                    if word == b"captures" && cx.as_string(value) == Some(b"none") {
                        entries.push(NamedAttr {
                            name: cx.name(names::NO_CAPTURE),
                            value: Attr::UNIT,
                        });
                    }
                    entries.push(keyword_entry(cx, word, value));
                }
            }
        }
        Ok(set_of(cx, entries))
    }

    fn attribute_argument(&mut self, word: &[u8], argument: Argument) -> Result<Attr> {
        let is_parenthesized = !matches!(argument, Argument::Nothing) && self.cursor.eat(b'(');
        let value = match argument {
            Argument::Number => {
                _ = is_parenthesized || self.cursor.eat(b'=');
                let number = if word.starts_with(b"align") {
                    self.alignment()?
                } else {
                    self.cursor.number(u64::MAX)?
                };
                self.cx.int_attr(Type::I64, number as i64)
            }
            Argument::Type if is_parenthesized => self.cx.type_attr(self.any_type()?),
            Argument::Type => return Err(self.cursor.expected("a type in parentheses")),
            Argument::Words if is_parenthesized => self.cx.name(self.words()?).attr(),
            Argument::Words | Argument::Nothing => Attr::UNIT,
        };
        if is_parenthesized {
            self.cursor.expect(b')')?;
        }
        Ok(value)
    }

    /// Reads words, numbers, strings and punctuation, up to a parenthesis that they did not open,
    /// and returns their canonical spelling.
    pub(super) fn words(&mut self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        let mut depth = 0usize;
        let mut follows_word = false;
        loop {
            let word = self.cursor.peek_word();
            match self.cursor.peek() {
                b')' if depth == 0 => return Ok(text),
                b'"' => write_string(&mut text, &self.cursor.string()?),
                byte @ (b'(' | b')' | b'[' | b']' | b',' | b':' | b'^' | b'|') => {
                    depth = depth + usize::from(byte == b'(') - usize::from(byte == b')');
                    self.cursor.advance(1);
                    text.push(byte);
                    text.extend(matches!(byte, b',' | b':').then_some(b' '));
                }
                _ if word.is_empty() => return Err(self.cursor.expected("')'")),
                _ => {
                    self.cursor.advance(word.len());
                    text.extend(follows_word.then_some(b' '));
                    text.extend_from_slice(word);
                }
            }
            follows_word = !word.is_empty();
        }
    }

    #[inline]
    pub(super) fn alignment(&mut self) -> Result<u64> {
        let start = self.cursor.offset();
        let alignment = self.cursor.number(1 << 32)?;
        check(
            alignment.is_power_of_two(),
            start,
            "an alignment must be a power of two",
        )?;
        Ok(alignment)
    }

    /// Reads `attributes #N = { ... }`.
    pub(crate) fn attribute_group(&mut self, item: Item) -> Result<(u32, Attr)> {
        self.open(item);
        self.cursor.expect_word("attributes")?;
        if self.cursor.peek() != b'#' {
            return Err(self.cursor.expected("'#' and a number"));
        }
        let number = self.cursor.number_after(1, u32::MAX.into())? as u32;
        self.cursor.expect(b'=')?;
        self.cursor.expect(b'{')?;
        let set = self.parse_set()?;
        if !self.cursor.eat(b'}') {
            return Err(self.cursor.expected("an attribute or '}'"));
        }
        self.close()?;
        Ok((number, set))
    }

    /// Reads the attributes of a function or a call, and sets those of the op that follow from
    /// them.
    #[inline]
    pub(super) fn function_attributes(&mut self) -> Result<()> {
        let set = self.attribute_set()?;
        self.set_function_attributes(set);
        Ok(())
    }

    #[inline]
    pub(super) fn set_function_attributes(&mut self, set: Attr) {
        if set != Attr::EMPTY_DICT {
            self.set(self.keys.attributes, set);
            let implied = self.memo.function_attributes.implied(self.cx, set);
            self.attrs.extend_from_slice(implied);
        }
    }
}
