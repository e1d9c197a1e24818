//! Looking ahead for what may start a new op or block, in text whose syntax is not known.
//!
//! Each look stops before the next place where another could start, so all of them together are
//! linear in the text.

use crate::parse::Parser;

/// How far back the start of a line is looked for.
const LONGEST_LOOK_BACK: usize = 4096;

/// What the tokens at some place look like.
#[derive(Clone, Copy)]
pub(super) enum Opening<'s> {
    /// `%a, %b:2 = dialect.op`. The op's name is at `name_at`.
    Results { name_at: usize },
    /// `dialect.op`, `"dialect.op"(`, or a known op without its dialect.
    Op { name: &'s str, is_declared: bool },
    /// `^name(%a: type):`, whose colon is at `end`.
    Label { end: usize },
    /// The definition of an alias, or a resource section.
    Definition,
}

impl<'s> Parser<'s, '_> {
    pub(super) fn opening(&self) -> Option<Opening<'s>> {
        match self.peek() {
            b'%' => self.results_opening(),
            b'^' => self.label_opening(),
            b'#' | b'!' => {
                (self.byte_at(self.after_name_at(self.at)) == b'=').then_some(Opening::Definition)
            }
            b'{' => self.at_str("{-#").then_some(Opening::Definition),
            _ => self.op_opening(self.at),
        }
    }

    /// The name of the op at `at`, in either form, or the empty string.
    pub(super) fn op_name_at(&self, at: usize) -> &'s str {
        if self.byte_at(at) != b'"' {
            return self.word_at(at);
        }
        let name = self.word_at(at + 1);
        let close = at + 1 + name.len();
        let is_generic =
            self.byte_at(close) == b'"' && self.byte_at(self.next_token(close + 1)) == b'(';
        if is_generic { name } else { "" }
    }

    pub(super) fn op_opening(&self, at: usize) -> Option<Opening<'s>> {
        let name = Some(self.op_name_at(at)).filter(|name| !name.is_empty())?;
        // Such a word is the name of an attribute or a parameter.
        if matches!(
            self.byte_at(self.next_token(at + name.len())),
            b'=' | b',' | b'>'
        ) {
            return None;
        }
        let is_declared = self.find_op(name).is_some() || self.syntax.legacy_ops.contains_key(name);
        (is_declared || name.contains('.')).then_some(Opening::Op { name, is_declared })
    }

    /// The token after the `%name`, `^name` or `#name` at `at`.
    fn after_name_at(&self, at: usize) -> usize {
        self.next_token(at + 1 + self.suffix_at(at).len())
    }

    fn results_opening(&self) -> Option<Opening<'s>> {
        let mut at = self.at;
        loop {
            (self.byte_at(at) == b'%').then_some(())?;
            at = self.after_name_at(at);
            if self.byte_at(at) == b':' {
                at = self.next_token(at + 1);
                let digits = self.text[at..]
                    .iter()
                    .take_while(|byte| byte.is_ascii_digit())
                    .count();
                at = self.next_token(at + digits);
            }
            let next = self.next_token((at + 1).min(self.text.len()));
            match self.byte_at(at) {
                b',' => at = next,
                b'=' if self.byte_at(next) == b'"' || self.op_opening(next).is_some() => {
                    return (!self.op_name_at(next).is_empty())
                        .then_some(Opening::Results { name_at: next });
                }
                _ => return None,
            }
        }
    }

    fn label_opening(&self) -> Option<Opening<'s>> {
        let mut at = self.after_name_at(self.at);
        if self.byte_at(at) == b'(' {
            at = self.next_token(self.after_parentheses(at)?);
        }
        (self.byte_at(at) == b':').then_some(())?;
        // After a successor, a colon leads to a type or a number.
        let next = self.next_token(at + 1);
        let word = self.word_at(next);
        let starts_op = matches!(self.byte_at(next), b'%' | b'"' | b'^' | b'}')
            || !(word.is_empty() || crate::parse::types::starts_type(word));
        starts_op.then_some(Opening::Label { end: at })
    }

    /// Where the parentheses at `at` end, unless there is a `^` in them.
    fn after_parentheses(&self, mut at: usize) -> Option<usize> {
        let mut depth = 0;
        loop {
            match *self.text.get(at)? {
                b'(' => depth += 1,
                b')' if depth == 1 => return Some(at + 1),
                b')' => depth -= 1,
                b'"' => at += self.string_length_at(at)? - 1,
                b'^' => return None,
                _ => {}
            }
            at = self.next_token(at + 1);
        }
    }

    /// How far the next token is indented, if it is the first of its line.
    pub(super) fn indentation(&self) -> Option<usize> {
        let before = &self.text[..self.at];
        let blanks = before
            .iter()
            .rev()
            .take_while(|byte| b" \t".contains(byte))
            .count();
        matches!(before[..before.len() - blanks], [] | [.., b'\n' | b'\r']).then_some(blanks)
    }

    /// How far the current line is indented. A very long one counts as not indented.
    pub(super) fn margin(&self) -> usize {
        let from = self.at.saturating_sub(LONGEST_LOOK_BACK);
        let newline = memchr::memrchr(b'\n', &self.text[from..self.at]);
        let start = newline.map(|at| from + at + 1).or((from == 0).then_some(0));
        start.map_or(0, |start| {
            self.text[start..]
                .iter()
                .take_while(|byte| b" \t".contains(byte))
                .count()
        })
    }
}
