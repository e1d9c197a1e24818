//! Guesses, from how lines start, where a file can be cut.
//!
//! Neither strings nor comments span lines, so a line's first word is a real token. That it starts
//! an op of a module is only a guess from its indentation. The parser confirms it, by ending each
//! piece exactly there.
//!
//! ```text
//! #map = ...                    an alias
//! module {                      the shell
//!   func.func @a ...            a piece
//!   func.func @b ...
//!   gpu.module @kernels {       the shell, as this module is too large for one piece
//!     gpu.func @c ...           a piece
//!     gpu.func @d ...           a piece
//!   }                           the shell
//! }
//! ```

use std::ops::Range;

use inreg_ir::decl::Decl;
use inreg_ir::{Context, Traits};
use memchr::memmem::Finder;

use crate::parse::{AliasName, AliasTable, is_word_byte};

/// A piece should fit the processor's cache once it is parsed, yet be worth handing to a thread.
const PIECE_LENGTH: usize = 24 << 10;
/// A nested module of this length is cut into pieces.
const LONG_MODULE: usize = 4 * PIECE_LENGTH;
/// The text of a module is searched once for each module around it.
const DEEPEST_MODULE: usize = 8;

/// The parts of a file. Each range runs up to the first token of what follows.
pub(super) struct Layout<'s> {
    /// Where the first part starts.
    pub(super) start: u32,
    pub(super) aliases: AliasTable<'s>,
    /// Where each alias's definition ends.
    pub(super) alias_ends: Vec<u32>,
    /// The runs of top-level ops.
    pub(super) ops: Vec<Range<u32>>,
    /// The runs of ops inside those that threads take. What is left is the shell.
    pub(super) pieces: Vec<Range<u32>>,
    pub(super) resources: Vec<Range<u32>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Nothing,
    Alias,
    Ops,
    Resources,
}

impl Layout<'_> {
    fn close(&mut self, part: Part, range: Range<u32>) {
        match part {
            Part::Nothing => self.start = range.end,
            Part::Alias => self.alias_ends.push(range.end),
            Part::Ops => self.ops.push(range),
            Part::Resources => self.resources.push(range),
        }
    }
}

/// `None` if the file has no shape that is worth trying.
pub(super) fn split<'s>(cx: &Context, text: &'s [u8]) -> Option<Layout<'s>> {
    let length = u32::try_from(text.len() + 1).ok()? - 1;
    let mut layout = Layout {
        start: 0,
        aliases: AliasTable::new(text.len()),
        alias_ends: Vec::new(),
        ops: Vec::new(),
        pieces: Vec::new(),
        resources: Vec::new(),
    };
    let mut cutter = Cutter {
        cx,
        text,
        pieces: Vec::new(),
    };
    let mut module_contents = None;
    let mut part = Part::Nothing;
    let mut start = 0;
    let mut next_line = 0;
    while next_line < text.len() {
        let line = cutter.line(next_line);
        next_line = line.end;
        let offset = line.code as u32;
        let is_indented = line.indent > 0;
        let next = match (&text[line.code..], part) {
            ([b'#', b'-', ..], _) => continue,
            ([b'#' | b'!', ..], _) if !is_indented => {
                let name = AliasName::at(text, line.code);
                layout.aliases.declare(name, offset)?;
                Part::Alias
            }
            ([b'{', b'-', b'#', ..], _) => Part::Resources,
            (_, Part::Resources | Part::Ops) => continue,
            _ if cutter.is_blank(line) => continue,
            ([b'a'..=b'z' | b'A'..=b'Z' | b'"', ..], Part::Alias) if !is_indented => Part::Ops,
            (_, Part::Alias) => continue,
            (_, Part::Nothing) => Part::Ops,
        };
        layout.close(part, start..offset);
        part = next;
        start = offset;
        // Most files are one module, which ends at the last brace that starts a line.
        if part == Part::Ops
            && layout.ops.is_empty()
            && matches!(cutter.op_name(line), "module" | "builtin.module")
        {
            let closing = last_closing_line(text).filter(|&closing| closing >= line.end)?;
            module_contents = Some(cutter.next_code(line.end)..closing);
            next_line = closing;
        }
    }
    layout.close(part, start..length);
    match (module_contents, &layout.ops[..]) {
        (Some(contents), [_]) => cutter.cut(contents, 0),
        (Some(_), _) => return None,
        (None, runs) => {
            for run in runs {
                cutter.cut(run.start as usize..run.end as usize, 0);
            }
        }
    }
    layout.pieces = cutter.pieces;
    (layout.pieces.len() > 1).then_some(layout)
}

fn last_closing_line(text: &[u8]) -> Option<usize> {
    memchr::memrchr_iter(b'}', text).find(|&at| at > 0 && text[at - 1] == b'\n')
}

/// Whether the ops inside this one can be handled apart from it and from each other.
pub(super) fn is_module(decl: &Decl) -> bool {
    let traits = Traits::SYMBOL_TABLE | Traits::NO_TERMINATOR;
    // A rule in Rust might want to see them all.
    decl.traits.contains(traits) && (!decl.has_op_rules() || decl.dialect() == "builtin")
}

#[derive(Clone, Copy)]
struct Line {
    indent: usize,
    /// Where the indentation ends.
    code: usize,
    /// Where the next line starts.
    end: usize,
}

/// Cuts runs of ops into pieces.
struct Cutter<'a> {
    cx: &'a Context,
    text: &'a [u8],
    pieces: Vec<Range<u32>>,
}

impl<'a> Cutter<'a> {
    /// Cuts the ops in `run`, which is inside `depth` nested modules.
    fn cut(&mut self, run: Range<usize>, depth: usize) {
        let line_start = memchr::memrchr(b'\n', &self.text[..run.start]).map_or(0, |at| at + 1);
        let indent = run.start - line_start;
        let closing_line = format!("\n{:indent$}}}", "");
        let closing_line = Finder::new(&closing_line);
        let mut start = run.start;
        while start < run.end {
            let end = self.next_symbol(start + PIECE_LENGTH..run.end, indent, &closing_line);
            let may_hold_module = end - start > LONG_MODULE && depth < DEEPEST_MODULE;
            let module =
                may_hold_module.then(|| self.long_module(start..end, indent, &closing_line));
            let Some((header, closing)) = module.flatten() else {
                self.push(start..end);
                start = end;
                continue;
            };
            self.push(start..header.code);
            self.cut(self.next_code(header.end)..closing.code, depth + 1);
            start = self.next_code(closing.end);
        }
    }

    fn push(&mut self, piece: Range<usize>) {
        if !piece.is_empty() {
            self.pieces.push(piece.start as u32..piece.end as u32);
        }
    }

    /// Where the first op in `range` starts that has this indentation and defines a symbol, or else
    /// where the range ends.
    fn next_symbol(&self, range: Range<usize>, indent: usize, closing_line: &Finder<'_>) -> usize {
        let mut at = self.line(range.start.min(range.end)).end;
        while at < range.end {
            let line = self.line(at);
            let is_symbol = |decl: &Decl| decl.traits.contains(Traits::SYMBOL);
            if line.code >= range.end {
                break;
            } else if line.indent == indent && self.decl(line).is_some_and(is_symbol) {
                return line.code;
            } else if line.indent > indent {
                // This is inside a function, which ends where the indentation does.
                let length = closing_line.find(&self.text[at..range.end]);
                at = length.map_or(range.end, |length| at + length + 1);
            } else {
                at = line.end;
            }
        }
        range.end
    }

    /// The first and the last line of a long module that starts in the first part of `piece`.
    fn long_module(
        &self,
        piece: Range<usize>,
        indent: usize,
        closing_line: &Finder<'_>,
    ) -> Option<(Line, Line)> {
        let first = self.line(piece.start - indent);
        let lines = std::iter::successors(Some(first), |line| Some(self.line(line.end)));
        let header = lines
            .take_while(|line| line.code - line.indent <= piece.start + PIECE_LENGTH)
            .filter(|&line| line.indent == indent && self.decl(line).is_some_and(is_module))
            .last()?;
        let length = closing_line.find(self.text.get(header.code..piece.end)?)?;
        let is_open = self.text[..header.end].trim_ascii_end().ends_with(b"{");
        (is_open && length > LONG_MODULE).then(|| (header, self.line(header.code + length + 1)))
    }

    #[inline(always)]
    fn line(&self, start: usize) -> Line {
        let rest = &self.text[start..];
        let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t');
        let indent = rest.iter().take_while(is_blank).count();
        Line {
            indent,
            code: start + indent,
            end: memchr::memchr(b'\n', rest).map_or(self.text.len(), |at| start + at + 1),
        }
    }

    /// Whether a line is empty or a comment.
    fn is_blank(&self, line: Line) -> bool {
        matches!(self.text[line.code..], [] | [b'\n' | b'\r' | b'/', ..])
    }

    /// Where the first token is, from the line that starts at `at` on.
    fn next_code(&self, at: usize) -> usize {
        let mut line = self.line(at);
        while self.is_blank(line) && line.code < self.text.len() {
            line = self.line(line.end);
        }
        line.code
    }

    /// The name of the op that a line starts with, in either form.
    fn op_name(&self, line: Line) -> &'a str {
        let code = &self.text[line.code..];
        let code = code.strip_prefix(b"\"").unwrap_or(code);
        let length = code.iter().take_while(|&&byte| is_word_byte(byte)).count();
        str::from_utf8(&code[..length]).unwrap_or_default()
    }

    fn decl(&self, line: Line) -> Option<&'a Decl> {
        let name = match self.op_name(line) {
            "module" => "builtin.module",
            name => name,
        };
        self.cx.op_decl(self.cx.find_op(name)?)
    }
}
