//! The tokens of LLVM IR, read straight from the text.
//!
//! There is no token type: the grammar always knows what it wants next, and asks for it. A cursor
//! rests on the first byte of a token, past any blanks and comments.

use std::borrow::Cow;
use std::fmt;

pub(crate) use inreg_base::scan::find;
use inreg_base::{Diagnostic, escapes};

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

/// A range of the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    #[inline]
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// What follows a `%`, `@` or `$`, or precedes the colon of a label. `%0` and `%"0"` differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ident<'s> {
    Number(u32),
    Text(Cow<'s, [u8]>),
}

impl Ident<'_> {
    /// Whether it is `""`, which stands for the next number where something is defined.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::Text(text) if text.is_empty())
    }

    /// The name in the IR. A number follows a NUL, which no name in the text may hold.
    pub(crate) fn encode(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Number(number) => format!("\0{number}").into_bytes().into(),
            Self::Text(text) => Cow::Borrowed(text),
        }
    }
}

impl fmt::Display for Ident<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => String::from_utf8_lossy(text).fmt(f),
        }
    }
}

/// Whether a byte may be in a name without quotes. It has no branches, so that [`find`] vectorizes
/// it.
#[inline(always)]
pub(crate) const fn is_name_byte(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26)
        | (byte.wrapping_sub(b'0') < 10)
        | (byte.wrapping_sub(b'-') < 2)
        | (byte == b'_')
        | (byte == b'$')
}

/// [`is_name_byte`] as a table, which is quicker for a single byte.
static NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = is_name_byte(byte as u8);
        byte += 1;
    }
    table
};

/// The position after the string or comment that starts at `at`; after one byte if none does.
/// A line comment does not include its newline.
#[inline]
pub(crate) fn skip_prose(text: &[u8], at: usize) -> usize {
    match text[at..] {
        [b'"', ..] => (find(text, at + 1, |byte| byte == b'"') + 1).min(text.len()),
        [b';', ..] => find(text, at, |byte| (byte == b'\n') | (byte == b'\r')),
        [b'/', b'*', ..] => {
            memchr::memmem::find(&text[at + 2..], b"*/").map_or(text.len(), |end| at + end + 4)
        }
        _ => at + 1,
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor<'s> {
    /// The source, up to the end of what may be read.
    pub(crate) text: &'s [u8],
    at: usize,
    last_end: usize,
}

impl<'s> Cursor<'s> {
    #[inline]
    pub(crate) fn new(text: &'s [u8], at: usize) -> Self {
        let mut cursor = Self::at_token(text, at);
        cursor.advance_to(at);
        cursor
    }

    /// A cursor at a place where a token is known to start.
    #[inline]
    pub(crate) fn at_token(text: &'s [u8], at: usize) -> Self {
        Self {
            text,
            at,
            last_end: at,
        }
    }

    /// Where the next token starts.
    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.at
    }

    /// Where the last token ended.
    #[inline]
    pub(crate) fn last_end(&self) -> usize {
        self.last_end
    }

    /// The tokens that were read since `start`.
    #[inline]
    pub(crate) fn since(&self, start: usize) -> &'s [u8] {
        &self.text[start..self.last_end.max(start)]
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'s [u8] {
        &self.text[self.at..]
    }

    pub(crate) fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    /// The first byte of the next token, or NUL at the end.
    #[inline(always)]
    pub(crate) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline(always)]
    pub(crate) fn peek_ahead(&self, distance: usize) -> u8 {
        self.byte(self.at + distance)
    }

    /// Takes the next `length` bytes as a token.
    #[inline(always)]
    pub(crate) fn advance(&mut self, length: usize) {
        self.advance_to(self.at + length);
    }

    #[inline(always)]
    fn advance_to(&mut self, end: usize) {
        self.last_end = end;
        self.at = end + usize::from(self.byte(end) == b' ');
        if matches!(self.peek(), 0..=b' ' | b';' | b'/') {
            self.skip_trivia();
        }
    }

    #[inline(never)]
    fn skip_trivia(&mut self) {
        // Nearly always, this is the way to the next instruction.
        match self.rest().first_chunk() {
            Some([b'\n', b' ', b' ', b'%' | b'a'..=b'z']) => self.at += 3,
            _ => self.skip_any_trivia(),
        }
    }

    #[inline(never)]
    fn skip_any_trivia(&mut self) {
        let mut at = self.at;
        loop {
            at = match self.byte(at) {
                b' ' if self.byte(at + 2) == b' ' => find(self.text, at, |byte| byte != b' '),
                b' ' | b'\n' | b'\t' | b'\r' => at + 1,
                b';' => skip_prose(self.text, at),
                b'/' if self.byte(at + 1) == b'*' => skip_prose(self.text, at),
                _ => break,
            }
        }
        self.at = at;
    }

    /// The position after the line of the last token, if no other token is on it; else the token's
    /// end.
    #[inline]
    pub(crate) fn line_end(&self) -> usize {
        if self.byte(self.last_end) == b'\n' {
            return self.last_end + 1;
        }
        let stop = find(&self.text[..self.at], self.last_end, |byte| {
            (byte == b'\n') | (byte == b';') | (byte == b'/')
        });
        let newline = if self.byte(stop) == b';' {
            skip_prose(self.text, stop)
        } else {
            stop
        };
        if newline < self.at && self.byte(newline) == b'\n' {
            newline + 1
        } else {
            self.last_end
        }
    }

    #[inline(always)]
    pub(crate) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub(crate) fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) {
            Ok(())
        } else {
            Err(self.expected_byte(byte))
        }
    }

    /// Drives a list whose opening bracket was read: whether another item follows. `first` starts
    /// true.
    #[inline]
    pub(crate) fn next_in_list(&mut self, first: &mut bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if std::mem::take(first) || self.eat(b',') {
            return Ok(true);
        }
        Err(self.expected(&format!("',' or '{}'", char::from(close))))
    }

    /// Takes a comma, unless metadata attachments follow it.
    #[inline]
    pub(crate) fn eat_operand_comma(&mut self) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            *self = ahead;
        }
        found
    }

    /// The run of name bytes that starts the next token. It may be empty.
    #[inline(always)]
    pub(crate) fn peek_word(&self) -> &'s [u8] {
        &self.text[self.at..self.name_end(self.at)]
    }

    #[inline(always)]
    fn name_end(&self, start: usize) -> usize {
        find(self.text, start, |byte| !is_name_byte(byte))
    }

    #[inline]
    pub(crate) fn word(&mut self) -> &'s [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Whether the next token is this keyword. A label that is spelled like it is not.
    #[inline(always)]
    pub(crate) fn at_word(&self, word: &str) -> bool {
        let after = self.peek_ahead(word.len());
        self.rest().starts_with(word.as_bytes()) && !is_name_byte(after) && after != b':'
    }

    #[inline(always)]
    pub(crate) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline(always)]
    pub(crate) fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) {
            Ok(())
        } else {
            Err(self.expected(&format!("'{word}'")))
        }
    }

    /// Takes one of some keywords, and gives its index.
    #[inline]
    pub(crate) fn eat_one_of(&mut self, words: &[&str]) -> Option<usize> {
        let word = self.peek_word();
        let index = words.iter().position(|known| known.as_bytes() == word)?;
        self.advance(word.len());
        Some(index)
    }

    /// The decimal digits at `start`: their value, saturated, and their end.
    #[inline(always)]
    fn digits(&self, start: usize) -> (u64, usize) {
        if let Some(&bytes) = self
            .text
            .get(start..start + 8)
            .and_then(<[u8]>::first_chunk)
            && let (value, length @ ..8) = inreg_base::leading_number(bytes)
        {
            return (value.into(), start + length);
        }
        self.many_digits(start)
    }

    #[inline(never)]
    fn many_digits(&self, start: usize) -> (u64, usize) {
        let mut value = 0u64;
        let mut end = start;
        while let digit @ 0..=9 = self.byte(end).wrapping_sub(b'0') {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        if end - start > 19 {
            value = long_number(&self.text[start..end]);
        }
        (value, end)
    }

    /// A decimal number without a sign, after `skip` bytes of sigil, of at most `most`.
    #[inline]
    pub(crate) fn number_after(&mut self, skip: usize, most: u64) -> Result<u64> {
        match self.digits(self.at + skip) {
            (_, end) if end == self.at + skip => self.hexadecimal(skip, most),
            (value, _) if value > most => Err(self.above_limit(most)),
            (value, end) => {
                self.advance_to(end);
                Ok(value)
            }
        }
    }

    /// A number such as `u0x100`, which LLVM takes wherever it takes a decimal one without a sigil.
    #[cold]
    fn hexadecimal(&mut self, skip: usize, most: u64) -> Result<u64> {
        let word = self.peek_word();
        let digits = word.strip_prefix(b"u0x").filter(|_| skip == 0);
        let value =
            digits.and_then(|digits| u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
        match value {
            None => Err(self.expected("a number")),
            Some(value) if value > most => Err(self.above_limit(most)),
            Some(value) => {
                self.advance(word.len());
                Ok(value)
            }
        }
    }

    #[cold]
    fn above_limit(&self, most: u64) -> Diagnostic {
        self.error(format!("this number is above the limit of {most}"))
    }

    #[inline]
    pub(crate) fn number(&mut self, most: u64) -> Result<u64> {
        self.number_after(0, most)
    }

    /// A string, with its escapes decoded.
    pub(crate) fn string(&mut self) -> Result<Cow<'s, [u8]>> {
        self.string_after(0)
    }

    /// A string that follows `skip` bytes of prefix.
    pub(crate) fn string_after(&mut self, skip: usize) -> Result<Cow<'s, [u8]>> {
        if self.peek_ahead(skip) != b'"' {
            return Err(self.expected("a string"));
        }
        let start = self.at + skip + 1;
        let stop = find(self.text, start, |byte| (byte == b'"') | (byte == b'\\'));
        let end = if self.byte(stop) == b'"' {
            stop
        } else {
            find(self.text, stop, |byte| byte == b'"')
        };
        if end == self.text.len() {
            return Err(self.error("this string is never closed"));
        }
        self.advance_to(end + 1);
        let written = &self.text[start..end];
        Ok(if stop == end {
            written.into()
        } else {
            unescape(written).into()
        })
    }

    /// The name that follows the sigil at the cursor.
    #[inline(always)]
    pub(crate) fn ident(&mut self) -> Result<Ident<'s>> {
        self.ident_after(1)
    }

    #[inline(always)]
    pub(crate) fn ident_after(&mut self, skip: usize) -> Result<Ident<'s>> {
        let Some((number, length)) = self.peek_numeric_ident(skip) else {
            return self.textual_ident(skip);
        };
        self.advance(length);
        Ok(Ident::Number(number))
    }

    /// A name that is a number, after `skip` bytes of sigil, and the length of both.
    #[inline(always)]
    pub(crate) fn peek_numeric_ident(&self, skip: usize) -> Option<(u32, usize)> {
        let (number, end) = self.digits(self.at + skip);
        let is_whole = end > self.at + skip && !NAME_BYTES[usize::from(self.byte(end))];
        (is_whole && number < u64::from(u32::MAX)).then_some((number as u32, end - self.at))
    }

    fn textual_ident(&mut self, skip: usize) -> Result<Ident<'s>> {
        let before = *self;
        let start = self.at + skip;
        if self.byte(start) == b'"' {
            let text = self.string_after(skip)?;
            if text.contains(&0) {
                return Err(before.error("a name cannot hold a NUL"));
            }
            return Ok(Ident::Text(text));
        }
        let end = self.name_end(start);
        // Only a label may start with a digit and go on with letters.
        if end == start
            || (self.byte(start).is_ascii_digit() && (skip > 0 || self.digits(start).1 == end))
        {
            return Err(self.error("expected a name, or a number below 2^32"));
        }
        self.advance_to(end);
        Ok(Ident::Text(self.text[start..end].into()))
    }

    /// Whether the next token is a label, such as `entry:`, `7:` or `"a b":`.
    #[inline]
    pub(crate) fn at_label(&self) -> bool {
        let end = if self.peek() == b'"' {
            skip_prose(self.text, self.at)
        } else {
            self.name_end(self.at)
        };
        end > self.at && self.byte(end) == b':'
    }

    /// The name of a kind of metadata or node, after its `!`, as it is written.
    #[inline]
    pub(crate) fn metadata_name(&mut self) -> &'s [u8] {
        let start = self.at;
        self.advance_to(find(self.text, start + 1, |byte| {
            !(is_name_byte(byte) | (byte == b'\\'))
        }));
        &self.text[start..self.last_end]
    }

    #[cold]
    pub(crate) fn error(&self, message: impl Into<String>) -> Diagnostic {
        error_at(self.at, message)
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Diagnostic {
        self.expected(&format!("'{}'", char::from(byte)))
    }

    /// An error that says what the grammar wanted, and what is there instead.
    #[cold]
    pub(crate) fn expected(&self, what: &str) -> Diagnostic {
        if self.is_done() {
            return error_at(self.last_end, format!("expected {what} after this"));
        }
        // Such a character may look like a space, or like nothing.
        let first = self
            .rest()
            .utf8_chunks()
            .next()
            .and_then(|chunk| chunk.valid().chars().next());
        if let Some(character) = first.filter(|character| !character.is_ascii()) {
            let code = u32::from(character);
            return self.error(format!("expected {what}, found the character U+{code:04X}"));
        }
        let has_sigil = matches!(self.peek(), b'%' | b'@' | b'!' | b'#');
        let end = self
            .name_end(self.at + usize::from(has_sigil))
            .clamp(self.at + 1, self.at + 40);
        self.error(format!(
            "expected {what}, found '{}'",
            self.text[self.at..end].escape_ascii()
        ))
    }
}

#[cold]
pub(crate) fn error_at(offset: usize, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(offset as u32, message)
}

#[cold]
fn long_number(digits: &[u8]) -> u64 {
    String::from_utf8_lossy(digits).parse().unwrap_or(u64::MAX)
}

/// Decodes `\\` and `\XX`. Any other backslash stands for itself.
pub(crate) fn unescape(mut written: &[u8]) -> Vec<u8> {
    let hex = |digit: u8| char::from(digit).to_digit(16);
    let mut text = Vec::with_capacity(written.len());
    while let [first, ..] = *written {
        let (byte, length) = match *written {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => hex(high)
                .zip(hex(low))
                .map_or((first, 1), |(h, l)| ((h * 16 + l) as u8, 3)),
            _ => (first, 1),
        };
        text.push(byte);
        written = &written[length..];
        written = &written[escapes::decode_run(written, &mut text)..];
    }
    text
}
