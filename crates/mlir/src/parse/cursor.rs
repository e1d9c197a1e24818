//! Punctuation, words, strings and lists. Each method also skips the blanks and comments after what
//! it reads.

use std::borrow::Cow;

use inreg_base::{Diagnostic, escapes};
use inreg_ir::Name;

use super::{Parsed, Parser};
use crate::scan;

const DEEPEST_SPELLING: u32 = 64;

const WORD_START: u8 = 1;
const WORD: u8 = 2;
/// May follow `%`, `^`, `#` or `!`.
const SUFFIX: u8 = 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => WORD_START | WORD | SUFFIX,
            b'0'..=b'9' | b'$' | b'.' => WORD | SUFFIX,
            b'-' => SUFFIX,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn is(class: u8, byte: u8) -> bool {
    CLASSES[byte as usize] & class != 0
}

/// Whether a byte may be in a bare word, other than first.
#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    is(WORD, byte)
}

/// Whether a byte may be in the name after `%`, `^`, `#` or `!`.
#[inline]
pub(super) fn is_suffix_byte(byte: u8) -> bool {
    is(SUFFIX, byte)
}

/// A word or a name, which the scanner has found to be ASCII. Hot paths stay with the bytes.
#[inline]
fn as_str(word: &[u8]) -> &str {
    str::from_utf8(word).unwrap_or_default()
}

/// Where we are.
impl<'s> Parser<'s, '_> {
    /// Bytes from the start of the text to the next token.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.at as u32
    }

    /// Goes to a token whose [`offset`](Self::offset) is known.
    #[inline]
    pub fn seek(&mut self, offset: u32) {
        self.at = offset as usize;
    }

    /// The first byte of the next token, or 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte_at(self.at)
    }

    pub(crate) fn at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    pub(super) fn byte_at(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn rest(&self) -> &'s [u8] {
        &self.text[self.at..]
    }

    /// Moves over `length` bytes, and on to the next token.
    #[inline(always)]
    pub(crate) fn advance(&mut self, length: usize) {
        let mut at = self.at + length;
        at += usize::from(self.byte_at(at) == b' ');
        self.at = at;
        if matches!(self.byte_at(at), b' ' | b'\n' | b'\t' | b'\r' | b'/' | 0) {
            self.at = self.next_token(at);
        }
    }

    /// Where the first token at or after `at` starts.
    pub(super) fn next_token(&self, mut at: usize) -> usize {
        loop {
            match self.byte_at(at) {
                b'\n' => at += 1 + scan::blank_length(self.text, at + 1),
                b' ' | b'\t' | b'\r' => at += 1,
                0 if at < self.text.len() => at += 1,
                b'/' if self.byte_at(at + 1) == b'/' => {
                    at = memchr::memchr2(b'\n', b'\r', &self.text[at..])
                        .map_or(self.text.len(), |length| at + length);
                }
                _ => return at,
            }
        }
    }

    /// The name after the sigil that is here, such as `x` in `%x`. It is empty if there is none.
    #[inline]
    pub(super) fn peek_suffix(&self) -> &'s str {
        as_str(self.suffix_at(self.at))
    }

    /// The name after the sigil at `at`. One that starts with a digit has only digits.
    #[inline]
    pub(super) fn suffix_at(&self, at: usize) -> &'s [u8] {
        let run = self.bytes_at(at + 1, scan::suffix_length(self.text, at + 1));
        match run.iter().position(|byte| !byte.is_ascii_digit()) {
            Some(digits @ 1..) => &run[..digits],
            _ => run,
        }
    }

    #[inline(always)]
    fn bytes_at(&self, at: usize, length: usize) -> &'s [u8] {
        self.text.get(at..at + length).unwrap_or_default()
    }

    /// The text from here to the bracket that closes the one at `open`, if that is on the same
    /// line.
    ///
    /// This is only a guess at where a type or attribute ends, to look it up by.
    #[inline]
    pub(super) fn spelling(&self, open: usize) -> Option<&'s [u8]> {
        let text = self.text;
        let mut at = open;
        let mut depth = 0;
        loop {
            at += scan::unstructured_length(text, at);
            match text.get(at)? {
                // Each level of a deeper text would scan all the others again.
                b'<' | b'{' if depth == DEEPEST_SPELLING => return None,
                b'<' | b'{' => depth += 1,
                b'>' if text[at - 1] == b'-' => {}
                b'>' | b'}' if depth == 1 => return Some(&text[self.at..=at]),
                b'>' | b'}' => depth -= 1,
                b'"' => at += 1 + memchr::memchr(b'"', &text[at + 1..])?,
                _ => return None,
            }
            at += 1;
        }
    }

    /// Whether what was read since `start` would be read the same way anywhere further on.
    pub(super) fn is_settled_since(&self, start: usize) -> bool {
        !self
            .last_unresolved
            .is_some_and(|at| (start..self.at).contains(&at))
    }

    /// Whether what was read since `start` is just `spelling`, and can be remembered by it.
    pub(super) fn has_read(&mut self, start: usize, spelling: &[u8]) -> bool {
        let end = std::mem::replace(&mut self.at, start);
        self.advance(spelling.len());
        std::mem::replace(&mut self.at, end) == end && self.is_settled_since(start)
    }
}

/// Errors.
impl Parser<'_, '_> {
    /// An error at the next token.
    #[cold]
    pub fn error<T>(&self, message: impl Into<String>) -> Parsed<T> {
        self.error_at(self.offset(), message)
    }

    /// An error at an earlier [`offset`](Self::offset).
    #[cold]
    pub fn error_at<T>(&self, offset: u32, message: impl Into<String>) -> Parsed<T> {
        Err(Diagnostic::new(offset, message))
    }

    /// The error "expected `what`, found ...".
    #[cold]
    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match (
            as_str(self.bytes_at(self.at, scan::word_length(self.text, self.at))),
            self.rest().utf8_chunks().next(),
        ) {
            (_, None) => "the end of the input".to_owned(),
            ("", Some(chunk)) => match chunk.valid().chars().next() {
                Some(character) => format!("{character:?}"),
                None => format!("the byte {:#04x}", self.peek()),
            },
            (word, _) => format!("'{}'", &word[..word.len().min(60)]),
        };
        self.error(format!("expected {what}, found {found}"))
    }
}

/// Punctuation and words. `at_` looks, `eat` reads if it is there, and `expect` fails if it is not.
impl<'s> Parser<'s, '_> {
    /// Whether a dictionary or a region is next. A resource section, which may follow any op at the
    /// top level, starts with a brace too.
    #[inline]
    pub fn at_brace(&self) -> bool {
        self.peek() == b'{' && self.byte_at(self.at + 1) != b'-'
    }

    /// Reads one byte of punctuation if it is next.
    #[inline]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    /// Reads one byte of punctuation.
    #[inline]
    pub fn expect(&mut self, punctuation: u8) -> Parsed<()> {
        if self.eat(punctuation) {
            Ok(())
        } else {
            self.expected_quoted(&[punctuation])
        }
    }

    #[cold]
    fn expected_quoted(&self, what: &[u8]) -> Parsed<()> {
        self.expected(&format!("'{}'", String::from_utf8_lossy(what)))
    }

    /// Whether the text goes on with exactly these bytes.
    #[inline]
    pub fn at_str(&self, text: &str) -> bool {
        self.has_str_at(self.at, text)
    }

    #[inline(always)]
    pub(super) fn has_str_at(&self, at: usize, text: &str) -> bool {
        let rest = &self.text[at..];
        // These are a few bytes long, and mostly differ in the first: a call to `memcmp` costs
        // more.
        rest.len() >= text.len()
            && text
                .bytes()
                .zip(rest)
                .all(|(wanted, &found)| wanted == found)
    }

    /// Reads longer punctuation, such as `->`, if it is next.
    #[inline]
    pub fn eat_str(&mut self, text: &str) -> bool {
        let found = self.at_str(text);
        if found {
            self.advance(text.len());
        }
        found
    }

    /// Reads longer punctuation.
    #[inline]
    pub fn expect_str(&mut self, text: &str) -> Parsed<()> {
        if self.eat_str(text) {
            Ok(())
        } else {
            self.expected_quoted(text.as_bytes())
        }
    }

    /// The bare word that is next, or the empty string.
    #[inline]
    pub fn peek_word(&self) -> &'s str {
        self.word_at(self.at)
    }

    #[inline]
    pub(super) fn word_at(&self, at: usize) -> &'s str {
        as_str(self.word_bytes_at(at))
    }

    #[inline]
    pub(crate) fn word_bytes_at(&self, at: usize) -> &'s [u8] {
        if is(WORD_START, self.byte_at(at)) {
            self.bytes_at(at, scan::word_length(self.text, at))
        } else {
            &[]
        }
    }

    /// Whether this word is next.
    #[inline]
    pub fn at_word(&self, word: &str) -> bool {
        self.at_str(word) && !is(WORD, self.byte_at(self.at + word.len()))
    }

    /// Reads this word if it is next.
    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    /// Reads this word.
    #[inline]
    pub fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) {
            Ok(())
        } else {
            self.expected_quoted(word.as_bytes())
        }
    }

    /// Reads any bare word.
    #[inline]
    pub fn word(&mut self) -> Parsed<&'s str> {
        let word = self.peek_word();
        if word.is_empty() {
            return self.expected("a word");
        }
        self.advance(word.len());
        Ok(word)
    }
}

/// Strings.
impl<'s> Parser<'s, '_> {
    /// Reads a string literal, and undoes its escapes.
    pub fn string(&mut self) -> Parsed<Cow<'s, [u8]>> {
        if self.peek() != b'"' {
            return self.expected("a string");
        }
        let text = self.text;
        let mut from = self.at + 1;
        let mut unescaped = Vec::new();
        loop {
            let stop = memchr::memchr3(b'"', b'\\', b'\n', &text[from..])
                .map_or(text.len(), |length| from + length);
            let digit = |at: usize| {
                (self.byte_at(at) as char)
                    .to_digit(16)
                    .map(|digit| digit as u8)
            };
            let (byte, length) = match (self.byte_at(stop), self.byte_at(stop + 1)) {
                (b'"', _) => {
                    self.advance(stop + 1 - self.at);
                    if unescaped.is_empty() {
                        return Ok(Cow::Borrowed(&text[from..stop]));
                    }
                    unescaped.extend_from_slice(&text[from..stop]);
                    return Ok(Cow::Owned(unescaped));
                }
                (b'\\', same @ (b'"' | b'\\')) => (same, 2),
                (b'\\', b'n') => (b'\n', 2),
                (b'\\', b't') => (b'\t', 2),
                (b'\\', _) => match digit(stop + 1).zip(digit(stop + 2)) {
                    Some((high, low)) => (high << 4 | low, 3),
                    None => {
                        return self.error_at(
                            stop as u32,
                            "an escape is \\\\, \\\", \\n, \\t or two hex digits",
                        );
                    }
                },
                _ => return self.error("this string does not end on its line"),
            };
            unescaped.extend_from_slice(&text[from..stop]);
            unescaped.push(byte);
            from = stop + length;
            from += escapes::decode_run(&text[from..], &mut unescaped);
        }
    }

    /// Reads a string literal and interns it.
    pub fn string_name(&mut self) -> Parsed<Name> {
        Ok(self.cx.name(self.string()?))
    }

    /// Reads a bare word or a string literal, and interns it.
    pub fn word_or_string(&mut self) -> Parsed<Name> {
        if self.peek() == b'"' {
            self.string_name()
        } else {
            match self.word_bytes_at(self.at) {
                [] => self.expected("a word"),
                word => {
                    self.advance(word.len());
                    Ok(self.cx.name(word))
                }
            }
        }
    }

    /// Reads `@name` or `@"name"`.
    pub fn symbol_name(&mut self) -> Parsed<Name> {
        let next = self.byte_at(self.at + 1);
        if self.peek() != b'@' || !(next == b'"' || is(WORD_START, next)) {
            return self.expected("a symbol, such as @name");
        }
        self.at += 1;
        self.word_or_string()
    }

    /// Reads the text between the `quote` that is here and the next one, which has no escapes.
    pub(crate) fn between(&mut self, quote: u8) -> Parsed<&'s str> {
        let rest = &self.rest()[1..];
        let Some(inner) =
            memchr::memchr(quote, rest).and_then(|length| str::from_utf8(&rest[..length]).ok())
        else {
            return self.error("this quotation does not end");
        };
        self.advance(inner.len() + 2);
        Ok(inner)
    }
}

/// Lists.
impl Parser<'_, '_> {
    /// Reads one or more items with commas between them.
    #[inline]
    pub fn commas(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        loop {
            item(self)?;
            if !self.eat(b',') {
                return Ok(());
            }
        }
    }

    /// Reads any number of items between two brackets.
    #[inline]
    pub fn list(
        &mut self,
        open: u8,
        close: u8,
        item: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        self.enclosed(open, close, |p| {
            if p.peek() == close {
                Ok(())
            } else {
                p.commas(item)
            }
        })
    }

    /// Reads something between two brackets.
    #[inline]
    pub fn enclosed<T>(
        &mut self,
        open: u8,
        close: u8,
        inside: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(open)?;
        let value = inside(self)?;
        self.expect(close).map(|()| value)
    }
}
