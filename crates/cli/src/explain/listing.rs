//! The lines and names of the input, for quoting many places in it.
//!
//! A binary input has neither, so its byte offsets stand for the numbers of lines.

use std::borrow::Cow;

use inreg_api::Site;
use inreg_base::LineIndex;

use crate::input::Input;

/// The most bytes of a line that are quoted, and the most of those that come before the op.
const QUOTED: usize = 200;
const QUOTED_BEFORE: usize = 120;

pub(super) struct Listing<'a> {
    pub(super) name: &'a str,
    text: &'a [u8],
    lines: LineIndex,
    pub(super) is_binary: bool,
}

impl<'a> Listing<'a> {
    pub(super) fn new(input: &'a Input) -> Self {
        let is_binary = input.is_binary();
        let text = if is_binary { b"" } else { input.text() };
        Self {
            name: &input.name,
            text,
            lines: LineIndex::new(text),
            is_binary,
        }
    }

    fn clamp(&self, offset: u32) -> usize {
        self.text.len().min(offset as usize)
    }

    pub(super) fn line_and_column(&self, offset: u32) -> (u32, u32) {
        if self.is_binary {
            return (offset, 0);
        }
        self.lines.line_and_column(self.clamp(offset) as u32)
    }

    /// The line at an offset, without its indentation.
    pub(super) fn quote(&self, offset: u32) -> String {
        if self.is_binary {
            return String::new();
        }
        let line = self.lines.line(self.line_and_column(offset).0);
        excerpt(
            &self.text[line
                .start
                .max(self.clamp(offset).saturating_sub(QUOTED_BEFORE))
                ..line.end],
        )
    }

    /// What the input calls the op's first result, or else the op's name.
    pub(super) fn name_of<'s>(&'s self, site: &'s Site) -> Cow<'s, str> {
        self.result_at(site.offset)
            .unwrap_or(Cow::Borrowed(&site.op))
    }

    /// What the input calls the first result of the op at an offset.
    pub(super) fn result_at(&self, offset: u32) -> Option<Cow<'a, str>> {
        let (before, after) = self.text.split_at(self.clamp(offset));
        // An instruction of LLVM IR starts at its result, and an op of MLIR after it.
        let result = if after.starts_with(b"%") {
            Some(after)
        } else {
            result_before(before)
        };
        result.map(|result| String::from_utf8_lossy(leading_name(result)))
    }
}

/// The text from the last `%` on, if it ends with `=`.
fn result_before(text: &[u8]) -> Option<&[u8]> {
    let results = text.trim_ascii_end().strip_suffix(b"=")?;
    Some(&results[memchr::memrchr(b'%', results)?..])
}

/// The `%name` or `%"name"` that a text starts with.
fn leading_name(text: &[u8]) -> &[u8] {
    let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.$-".contains(byte);
    let length = match text {
        [_, b'"', rest @ ..] => memchr::memchr(b'"', rest).map_or(0, |end| end + 2),
        _ => text[1..].iter().take_while(is_letter).count(),
    };
    &text[..=length]
}

/// A line as a terminal should get it: trimmed, not too long, and without control characters.
pub(super) fn excerpt(line: &[u8]) -> String {
    let line = line.trim_ascii();
    let text = printable(&String::from_utf8_lossy(&line[..line.len().min(QUOTED)]));
    if line.len() > QUOTED {
        text + "..."
    } else {
        text
    }
}

pub(super) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
