//! Guesses, from how lines start, where a file can be cut.
//!
//! Neither strings nor comments span lines, so a line's first word is a real token. That it is at
//! the top level is only a guess from its indentation. The parser confirms it, by ending each piece
//! exactly there.

use std::ops::Range;

use inreg_ir::{Context, Traits};
use memchr::memmem::Finder;

use crate::parse::{AliasName, AliasTable, is_word_byte};

/// A piece should fit the processor's cache once it is parsed, yet be worth handing to a thread.
const PIECE_LENGTH: u32 = 24 << 10;

/// The parts of a file. Each range runs up to the first token of what follows.
pub(super) struct Layout<'s> {
    /// Where the first part starts.
    pub(super) start: u32,
    pub(super) aliases: AliasTable<'s>,
    /// Where each alias's definition ends.
    pub(super) alias_ends: Vec<u32>,
    /// The `module` op around the pieces, if it is written out.
    pub(super) module: Option<Range<u32>>,
    /// Runs of the module's ops.
    pub(super) pieces: Vec<Range<u32>>,
    pub(super) resources: Vec<Range<u32>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Nothing,
    Alias,
    ModuleStart,
    Piece,
    ModuleEnd,
    Resources,
}

impl Layout<'_> {
    fn close(&mut self, part: Part, range: Range<u32>) {
        match part {
            Part::Nothing => self.start = range.end,
            Part::Alias => self.alias_ends.push(range.end),
            Part::ModuleStart => self.module = Some(range),
            Part::Piece => self.pieces.push(range),
            Part::ModuleEnd => self
                .module
                .iter_mut()
                .for_each(|module| module.end = range.end),
            Part::Resources => self.resources.push(range),
        }
    }
}

/// The name of the op that a line starts with, in either form.
fn op_name(line: &[u8]) -> &str {
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    str::from_utf8(&line[..line.iter().take_while(|&&byte| is_word_byte(byte)).count()])
        .unwrap_or_default()
}

/// `None` if the file has no shape that is worth trying.
pub(super) fn split<'s>(cx: &Context, text: &'s [u8]) -> Option<Layout<'s>> {
    let length = u32::try_from(text.len() + 1).ok()? - 1;
    let aliases = AliasTable::new(text.len());
    let mut layout = Layout {
        start: 0,
        aliases,
        alias_ends: Vec::new(),
        module: None,
        pieces: Vec::new(),
        resources: Vec::new(),
    };
    let mut part = Part::Nothing;
    let mut start = 0;
    let mut item_indent = 0;
    // The module's contents are most of the text, and only a line or two of each piece needs a
    // look.
    let last_closing_line = memchr::memrchr_iter(b'}', text)
        .filter_map(|at| at.checked_sub(1))
        .find(|&at| text[at] == b'\n')
        .unwrap_or(0);
    let mut next_line = Some(0);
    let mut closing_line = Finder::new("");
    while let Some(line_start) = next_line {
        let line = &text[line_start..];
        let wants_cut = line_start as u32 - start >= PIECE_LENGTH;
        let may_leap = part == Part::Piece
            && layout.module.is_some()
            && !wants_cut
            && line_start < last_closing_line;
        let from = if may_leap {
            last_closing_line.min((start + PIECE_LENGTH) as usize)
        } else {
            line_start
        };
        next_line = memchr::memchr(b'\n', &text[from..]).map(|length| from + length + 1);
        // Debug information is a long run of these.
        if part == Part::Alias && matches!(line, [b'#', b'a'..=b'z', ..]) {
            layout
                .aliases
                .declare(AliasName::at(text, line_start), line_start as u32)?;
            layout.alias_ends.push(line_start as u32);
            start = line_start as u32;
            continue;
        }
        let indent = line
            .iter()
            .take_while(|&&byte| byte == b' ' || byte == b'\t')
            .count();
        let code = &line[indent..];
        let offset = (line_start + indent) as u32;
        let in_module = layout.module.is_some();
        let defines_symbol = || {
            cx.op_decl(cx.find_op(op_name(code))?)
                .filter(|decl| decl.traits.contains(Traits::SYMBOL))
        };
        let next = match (code, part) {
            ([] | [b'\n' | b'\r' | b'/', ..], _) => continue,
            ([b'{', b'-', b'#', ..], _) => Part::Resources,
            ([b'#', b'-', ..], _) => continue,
            ([b'#' | b'!', ..], _) if indent == 0 => {
                layout
                    .aliases
                    .declare(AliasName::at(text, offset as usize), offset)?;
                Part::Alias
            }
            (_, Part::Resources | Part::ModuleEnd) => continue,
            (_, Part::Alias)
                if indent > 0 || !(code[0].is_ascii_alphabetic() || code[0] == b'"') =>
            {
                continue;
            }
            (_, Part::Nothing | Part::Alias) if in_module => return None,
            (_, Part::Nothing | Part::Alias)
                if layout.pieces.is_empty()
                    && matches!(op_name(code), "module" | "builtin.module") =>
            {
                Part::ModuleStart
            }
            (_, Part::Nothing | Part::Alias | Part::ModuleStart) => {
                item_indent = indent;
                Part::Piece
            }
            ([b'}', ..], Part::Piece) if in_module && indent == 0 && item_indent > 0 => {
                Part::ModuleEnd
            }
            (_, Part::Piece)
                if wants_cut && indent == item_indent && defines_symbol().is_some() =>
            {
                Part::Piece
            }
            (_, Part::Piece)
                if in_module && indent > item_indent && line_start < last_closing_line =>
            {
                // Inside a function, which ends where the indentation does.
                if closing_line.needle().len() != item_indent + 2 {
                    closing_line = Finder::new(&format!("\n{:item_indent$}}}", "")).into_owned();
                }
                let length = closing_line.find(&text[line_start..last_closing_line]);
                next_line =
                    Some(length.map_or(last_closing_line, |length| line_start + length) + 1);
                continue;
            }
            (_, Part::Piece) => continue,
        };
        layout.close(part, start..offset);
        (part, start) = (next, offset);
    }
    layout.close(part, start..length);
    let is_contiguous = layout
        .pieces
        .windows(2)
        .all(|pair| pair[0].end == pair[1].start);
    let is_enclosed = |module: &Range<u32>| {
        is_contiguous
            && layout
                .pieces
                .last()
                .is_some_and(|last| last.end < module.end)
    };
    (layout.pieces.len() > 1 && layout.module.as_ref().is_none_or(is_enclosed)).then_some(layout)
}
