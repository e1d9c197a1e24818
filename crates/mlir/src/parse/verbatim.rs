//! Ops whose custom syntax is not known, and which are kept as text.
//!
//! Such an op stands directly in a module and uses no value from outside. It ends where its
//! brackets are closed and a line starts like another op. Its aliases are looked up, since the
//! printer names them anew. Comments, blank lines and locations are dropped.

use inreg_ir::{Attr, NamedAttr, NewOp, Op};

use super::{Parsed, Parser};
use crate::VERBATIM_TEXT;

impl Parser<'_, '_> {
    /// Reads the op that starts here, if it is of such a dialect.
    #[cold]
    pub(super) fn verbatim_op(&mut self) -> Option<Parsed<Op>> {
        let cx = self.cx;
        let name = self.peek_word();
        let (dialect, _) = name.split_once('.')?;
        let is_in_module = self.region_depth == 0 || self.default_dialect == "builtin";
        (is_in_module
            && self.syntax.verbatim_dialects.contains(&dialect)
            && !cx.knows_dialect(dialect))
        .then(|| {
            let attrs = &[NamedAttr {
                name: cx.name(VERBATIM_TEXT),
                value: self.verbatim_text()?,
            }];
            Ok(self.body.create(
                cx.op_kind(name),
                NewOp {
                    attrs,
                    ..NewOp::default()
                },
            ))
        })
    }

    /// An array of strings, with what an alias stands for between each two.
    fn verbatim_text(&mut self) -> Parsed<Attr> {
        let start = self.offset();
        let margin = self.column();
        let mut pieces = Vec::new();
        let mut text = Vec::new();
        let mut open = Vec::new();
        loop {
            let from = self.at;
            let byte = self.peek();
            match byte {
                b'(' | b'[' | b'{' => open.push(if byte == b'(' { b')' } else { byte + 2 }),
                b')' | b']' | b'}' if open.pop() != Some(byte) => {
                    return self.error("this bracket closes nothing");
                }
                _ => {}
            }
            let mut length = match byte {
                b'"' => self.string_length()?,
                b'#' | b'!' | b'%' | b'^' | b'@' => 1 + self.peek_suffix().len(),
                _ => self.peek_word().len().max(1),
            };
            let token = &self.rest()[..length];
            if token == b"loc" && self.byte_at(from + length) == b'(' {
                length = self.location_length()?;
                text.truncate(text.trim_ascii_end().len());
            } else if let Some(aliased) = matches!(byte, b'#' | b'!')
                .then(|| self.alias_use())
                .transpose()?
                .flatten()
            {
                pieces.extend([self.cx.name(std::mem::take(&mut text)).attr(), aliased]);
            } else {
                text.extend_from_slice(token);
            }
            self.at = self.next_token(from + length);
            let gap = &self.text[from + length..self.at];
            let starts_line = gap.contains(&b'\n');
            if open.is_empty()
                && (self.at_end() || self.peek() == b'}' || (starts_line && self.at_statement()))
            {
                pieces.push(self.cx.name(text).attr());
                return Ok(self.cx.array_attr(&pieces));
            } else if self.at_end() {
                return self.error_at(start, "this op does not end");
            } else if starts_line {
                text.push(b'\n');
                text.resize(text.len() + self.column().saturating_sub(margin), b' ');
            } else if !gap.is_empty() {
                text.push(b' ');
            }
        }
    }

    /// How many blanks are before the next token.
    fn column(&self) -> usize {
        self.text[..self.at]
            .iter()
            .rev()
            .take_while(|&&byte| byte == b' ' || byte == b'\t')
            .count()
    }

    /// The length of the `loc(...)` that is next.
    fn location_length(&mut self) -> Parsed<usize> {
        let start = self.at;
        let mut depth = 0;
        while !self.at_end() {
            let byte = self.peek();
            self.at += if byte == b'"' {
                self.string_length()?
            } else {
                1
            };
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            if byte == b')' && depth == 0 {
                return Ok(std::mem::replace(&mut self.at, start) - start);
            }
        }
        self.error_at(start as u32, "this location does not end")
    }

    /// Whether an op or a definition starts here, rather than more of an op.
    fn at_statement(&self) -> bool {
        match self.peek() {
            b'%' | b'"' => true,
            b'#' | b'!' => {
                self.byte_at(self.next_token(self.at + 1 + self.peek_suffix().len())) == b'='
            }
            b'{' => self.at_str("{-#"),
            _ => self.peek_word().contains('.') || matches!(self.peek_word(), "module" | "func"),
        }
    }
}
