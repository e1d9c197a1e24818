//! Reading a piece of a module in two steps: first all but the bodies of its functions, and later
//! those.

use std::ops::Range;

use inreg_ir::{Body, OpKind, Region};
use memchr::memmem::Finder;

use super::{Argument, Parsed, Parser, Placeholder, Reading};

/// A function's body that was skipped. It has an empty block for now.
pub(super) struct Deferred {
    region: Region,
    owner: Option<OpKind>,
    arguments: Box<[Argument]>,
    /// From its `{` to the token after its `}`.
    text: Range<u32>,
}

/// Ops whose functions are still empty. Any parser of the same text can complete them.
pub(crate) struct Outline<'cx> {
    pub(crate) body: Body<'cx>,
    default_dialect: &'cx str,
    deferred: Vec<Deferred>,
}

impl<'cx> Parser<'_, 'cx> {
    /// Reads the outline of the piece in `range`.
    pub(crate) fn outline(
        &mut self,
        range: Range<u32>,
        place: Placeholder<'cx>,
    ) -> Parsed<Outline<'cx>> {
        self.reading = Reading::Outline;
        self.default_dialect = place.default_dialect;
        self.body.clear();
        self.top_level_ops(range)?;
        self.settle()?;
        Ok(Outline {
            default_dialect: place.default_dialect,
            body: self.body.clone(),
            deferred: std::mem::take(&mut self.deferred),
        })
    }

    /// Replaces the body with the whole of what was outlined.
    pub(crate) fn complete(&mut self, outline: Outline<'cx>) -> Parsed<()> {
        self.default_dialect = outline.default_dialect;
        self.body.copy_from(&outline.body);
        self.body.reserve_for_text(
            outline
                .deferred
                .iter()
                .map(|deferred| deferred.text.len())
                .sum(),
        );
        for Deferred {
            region,
            owner,
            mut arguments,
            text,
        } in outline.deferred
        {
            // The other parser numbered names in its own way.
            for argument in &mut arguments {
                self.seek(argument.name.offset);
                argument.name = self.value_name()?;
            }
            (self.statement_start, self.current_op) = (text.start, owner);
            self.seek(text.start);
            self.expect(b'{')?;
            self.region_contents(region, &arguments, text.start)?;
            if self.offset() != text.end {
                return self.error("the function does not end where its indentation says");
            }
        }
        self.settle()
    }

    /// Skips the rest of a region that starts at `start`, and notes it for later.
    pub(super) fn defer(
        &mut self,
        region: Region,
        arguments: &[Argument],
        start: u32,
    ) -> Parsed<()> {
        match self.guess_closing_brace() {
            Some(length) => self.advance(length + 1),
            None => self.match_braces()?,
        }
        let text = start..self.offset();
        self.deferred.push(Deferred {
            region,
            owner: self.current_op,
            arguments: arguments.into(),
            text,
        });
        Ok(())
    }

    /// How far it is to the next `}` that is indented as the function is, if the body is indented
    /// further.
    fn guess_closing_brace(&mut self) -> Option<usize> {
        let indent = |at: usize| {
            let blanks = self.text[..at]
                .iter()
                .rev()
                .take_while(|&&byte| byte == b' ')
                .count();
            (at == blanks || self.text[at - blanks - 1] == b'\n').then_some(blanks)
        };
        let outer = indent(self.statement_start as usize)?;
        let inner = indent(self.at)?;
        if inner <= outer && self.peek() != b'^' {
            return None;
        }
        if self.closing_line.needle().len() != outer + 2 {
            self.closing_line = Finder::new(&format!("\n{:outer$}}}", "")).into_owned();
        }
        Some(self.closing_line.find(self.rest())? + outer + 1)
    }

    fn match_braces(&mut self) -> Parsed<()> {
        let mut depth = 1;
        while depth > 0 {
            let Some(length) = memchr::memchr3(b'{', b'}', b'"', self.rest()) else {
                return self.expected("'}'");
            };
            let before = &self.rest()[..length];
            let line = &before[memchr::memrchr(b'\n', before).unwrap_or(0)..];
            self.at += length;
            match self.peek() {
                // Outside a string, a slash can only start a comment.
                _ if line.contains(&b'/') => {
                    self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(1)
                }
                b'"' => self.at += self.string_length()?,
                brace => {
                    (depth, self.at) = (
                        if brace == b'{' { depth + 1 } else { depth - 1 },
                        self.at + 1,
                    )
                }
            }
        }
        self.advance(0);
        Ok(())
    }
}
