//! The lines and names of an input, for quoting places in it.

mod dot;
mod json;
mod nests;

use std::borrow::Cow;

use inreg_base::LineIndex;

pub use self::dot::Drawing;
use crate::{Diagnostic, Format, Site};

/// The most bytes of a line that are quoted, and the most of those that come before the op.
const QUOTED: usize = 200;
const QUOTED_BEFORE: usize = 120;

/// Turns the byte offsets of [`Diagnostic`]s and [`Remark`](crate::Remark)s into lines, columns and
/// names.
///
/// A binary input has none of those, so its byte offsets stand for the numbers of lines.
///
/// ```
/// let text = "func.func @f() {\n  return %z : i8\n}";
/// let error = inreg::parse(&inreg::context(), text).err().unwrap();
/// let shown = inreg::Listing::new("f.mlir", text.as_bytes()).describe(&error);
/// assert_eq!(shown, "f.mlir:2:10: %z is not defined\n    return %z : i8");
/// ```
pub struct Listing<'a> {
    /// What messages call the input.
    pub name: &'a str,
    text: &'a [u8],
    lines: LineIndex,
    is_binary: bool,
}

impl<'a> Listing<'a> {
    /// Indexes the lines of an input.
    pub fn new(name: &'a str, input: &'a [u8]) -> Self {
        let is_binary = Format::detect(input) == Format::Binary;
        let text = if is_binary { b"" } else { input };
        Self {
            name,
            text,
            lines: LineIndex::new(text),
            is_binary,
        }
    }

    /// Whether the input is bitcode or bytecode.
    pub fn is_binary(&self) -> bool {
        self.is_binary
    }

    /// An error or a warning as plain text, with its place, its source line and its notes.
    pub fn describe(&self, diagnostic: &Diagnostic) -> String {
        let (title, advice) = diagnostic
            .message()
            .split_once('\n')
            .unwrap_or((diagnostic.message(), ""));
        let mut lines = vec![self.locate(diagnostic.location(), title)];
        lines.extend(advice.lines().map(str::to_owned));
        lines.extend(
            diagnostic
                .notes()
                .iter()
                .map(|note| self.locate(Some(note.offset), &format!("note: {}", note.message))),
        );
        lines.join("\n")
    }

    fn locate(&self, offset: Option<u32>, message: &str) -> String {
        let name = self.name;
        match offset {
            Some(offset) if self.is_binary => format!("{name}, at byte {offset}: {message}"),
            Some(offset) if offset as usize <= self.text.len() => {
                let (line, column) = self.line_and_column(offset);
                format!(
                    "{name}:{line}:{column}: {message}\n    {}",
                    self.quote(offset)
                )
            }
            _ => format!("{name}: {message}"),
        }
    }

    /// A line, counted from 1, as [`quote`](Self::quote) shows it.
    pub fn quote_line(&self, line: u32) -> Option<String> {
        let last = self.lines.line_and_column(self.text.len() as u32).0;
        (1..=last)
            .contains(&line)
            .then(|| excerpt(&self.text[self.lines.line(line)]))
    }

    fn clamp(&self, offset: u32) -> usize {
        self.text.len().min(offset as usize)
    }

    /// Both count from 1, and the column counts bytes.
    pub fn line_and_column(&self, offset: u32) -> (u32, u32) {
        if self.is_binary {
            return (offset, 0);
        }
        self.lines.line_and_column(self.clamp(offset) as u32)
    }

    /// The line at an offset, without its indentation.
    pub fn quote(&self, offset: u32) -> String {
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
    pub fn name_of<'s>(&'s self, site: &'s Site) -> Cow<'s, str> {
        self.result_at(site.offset)
            .unwrap_or(Cow::Borrowed(&site.op))
    }

    /// What the input calls the first result of the op at an offset.
    pub fn result_at(&self, offset: u32) -> Option<Cow<'a, str>> {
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
fn excerpt(line: &[u8]) -> String {
    let line = line.trim_ascii();
    let text =
        String::from_utf8_lossy(&line[..line.len().min(QUOTED)]).replace(char::is_control, " ");
    if line.len() > QUOTED {
        text + "..."
    } else {
        text
    }
}
