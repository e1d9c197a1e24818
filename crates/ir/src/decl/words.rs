//! The words of a dialect file.

use inreg_base::Diagnostic;

use super::Text;

static IS_IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-');
        byte += 1;
    }
    table
};

/// A cursor over one clause. Blanks, line breaks and `//` comments between words are skipped.
#[derive(Clone, Copy)]
pub(super) struct Words<'a> {
    file: &'a str,
    at: usize,
    end: usize,
}

impl<'a> Words<'a> {
    pub(super) fn new(file: &'a str, range: std::ops::Range<usize>) -> Self {
        let mut words = Self {
            file,
            at: range.start,
            end: range.end,
        };
        words.advance(0);
        words
    }

    pub(super) fn offset(&self) -> usize {
        self.at
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.file[self.at..self.end]
    }

    /// The text from `start` up to the cursor, on one line.
    pub(super) fn since(&self, start: usize) -> String {
        let code = self.file[start..self.at]
            .lines()
            .flat_map(|line| line.split("//").next());
        code.flat_map(str::split_whitespace)
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn advance(&mut self, by: usize) {
        self.at += by;
        loop {
            match self.file.as_bytes()[self.at..self.end] {
                [b' ' | b'\t'..=b'\r', ..] => self.at += 1,
                [b'/', b'/', ref comment @ ..] => {
                    self.at += 2 + memchr::memchr(b'\n', comment).unwrap_or(comment.len())
                }
                [0x80..=0xFF, ..] if self.rest().starts_with(char::is_whitespace) => {
                    self.at = self.end - self.rest().trim_start().len();
                }
                _ => return,
            }
        }
    }

    pub(super) fn error<T>(&self, message: impl Into<String>) -> Result<T, Diagnostic> {
        Err(Diagnostic::new(self.at as u32, message))
    }

    pub(super) fn is_done(&self) -> bool {
        self.at == self.end
    }

    pub(super) fn finish(&self) -> Result<(), Diagnostic> {
        if self.is_done() {
            Ok(())
        } else {
            self.error("expected the end of the clause")
        }
    }

    pub(super) fn eat(&mut self, punctuation: char) -> bool {
        let found = self.rest().starts_with(punctuation);
        if found {
            self.advance(1);
        }
        found
    }

    pub(super) fn expect(&mut self, punctuation: char) -> Result<(), Diagnostic> {
        if self.eat(punctuation) {
            Ok(())
        } else {
            self.error(format!("expected '{punctuation}'"))
        }
    }

    fn peek_word(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest
            .bytes()
            .position(|byte| !IS_IN_WORD[usize::from(byte)])
            .unwrap_or(rest.len())]
    }

    #[inline]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let rest = &self.file.as_bytes()[self.at..self.end];
        let found = rest.first() == word.as_bytes().first()
            && rest.starts_with(word.as_bytes())
            && rest
                .get(word.len())
                .is_none_or(|&byte| !IS_IN_WORD[usize::from(byte)]);
        if found {
            self.advance(word.len());
        }
        found
    }

    /// The name or the text in double quotes that is next, and how long it is written.
    pub(super) fn peek_name(&self) -> Result<(&'a str, usize), Diagnostic> {
        if let Some((quoted, _)) = self
            .rest()
            .strip_prefix('"')
            .and_then(|rest| rest.split_once('"'))
        {
            return Ok((quoted, quoted.len() + 2));
        }
        let word = self.peek_word();
        if word.is_empty() {
            self.error("expected a name")
        } else {
            Ok((word, word.len()))
        }
    }

    /// A name, or any text in double quotes.
    pub(super) fn word(&mut self) -> Result<&'a str, Diagnostic> {
        self.peek_name()
            .inspect(|&(_, length)| self.advance(length))
            .map(|(name, _)| name)
    }

    pub(super) fn integer(&mut self) -> Result<i64, Diagnostic> {
        let word = self.peek_word();
        let Ok(value) = word
            .strip_prefix("0x")
            .map_or_else(|| word.parse(), |hex| i64::from_str_radix(hex, 16))
        else {
            return self.error("expected an integer");
        };
        self.advance(word.len());
        Ok(value)
    }

    /// All that is left of the clause.
    pub(super) fn take_rest(&mut self) -> Text {
        let text = Text {
            offset: self.at as u32,
            text: self.rest().trim_end().to_owned(),
        };
        self.at = self.end;
        text
    }

    /// Splits a declaration into its first line and its clauses. A line that has the indentation of
    /// the first clause and then more continues the clause above it, so no width of a tab is
    /// assumed.
    pub(super) fn clauses(self) -> (Self, Vec<Self>) {
        let mut starts = vec![self.at];
        let mut indent = None;
        let mut at = self.at;
        for line in self.rest().split_inclusive('\n') {
            let code = line.trim_start();
            if at != self.at && !code.is_empty() && !code.starts_with("//") {
                let own = &line[..line.len() - code.len()];
                let continues = own
                    .strip_prefix(*indent.get_or_insert(own))
                    .is_some_and(|more| !more.is_empty());
                starts.extend((!continues).then_some(at));
            }
            at += line.len();
        }
        starts.push(self.end);
        let mut parts = starts
            .windows(2)
            .map(|pair| Self::new(self.file, pair[0]..pair[1]));
        (
            parts.next().expect("there is a first line"),
            parts.collect(),
        )
    }
}
