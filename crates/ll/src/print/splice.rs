//! The body of a function that has a source text. An instruction that is as it was read is copied,
//! comments and all, with the values and numbers that changed spliced in.

use inreg_dialects::llvm;
use inreg_ir::{Block, Op, Value};

use super::Writer;
use super::function::{Cache, Sources};
use super::numbering::{Names, write_number};
use crate::cursor::{Cursor, Span, find, is_name_byte};
use crate::module::is_inline;
use crate::spelling::{FunctionText, Line, Mentioned};

/// Where LLVM starts the comment after a label.
const COMMENT_COLUMN: usize = 50;

pub(super) struct Splicer<'w, 'a, 'e> {
    pub writer: &'w mut Writer<'a, 'e>,
    pub names: Names<'a>,
    pub sources: Sources<'a>,
    pub cache: &'a Cache<'a>,
    pub text: &'a FunctionText,
    /// Source that belongs at the end of the output. It is copied late, so that neighbours are one
    /// copy.
    pub pending: Span,
}

impl<'a, 'e> Splicer<'_, 'a, 'e> {
    pub(super) fn function(&mut self, function: Op) {
        let body = self.writer.body;
        let edits = &self.cache.edits;
        let region = llvm::FuncOp::new(body, function).body();
        let entry = body.entry(region).expect("the function has a body");
        let has_same_header = edits.is_alike(function)
            && edits.before.entry(region) == Some(entry)
            && edits.has_same_arguments(entry);
        if has_same_header {
            self.splice(&self.text.header, |_| {
                unreachable!("a header has no operands")
            });
        } else {
            self.structure().function_header(function);
            self.writer.put("\n");
        }
        for block in body.blocks(region) {
            self.label(block, entry);
            if block != entry {
                (0..body.args(block).len()).for_each(|position| self.phi(block, position));
            }
            for op in body.ops(block) {
                if !self.instruction(op) && !is_inline(body.kind(op)) {
                    self.structure().instruction(op);
                }
            }
        }
        self.start_line(self.text.footer);
        self.pending.end = self.text.footer.end;
        self.flush();
    }

    /// Copies the line of an op. It fails, and writes nothing, if that cannot hold what changed.
    #[inline]
    fn instruction(&mut self, op: Op) -> bool {
        let Cache {
            spelling, edits, ..
        } = self.cache;
        let Some(line) = spelling.line(op).filter(|_| edits.is_alike(op)) else {
            return false;
        };
        let was = edits.before.operands(op);
        let now = self.writer.body.operands(op);
        // The text of an `alloca` may leave its count out.
        if self.writer.body.kind(op) == llvm::ALLOCA && !edits.is_same_value(was[0], now[0]) {
            return false;
        }
        self.splice(line, |index| (was[index], now[index]));
        true
    }

    fn phi(&mut self, block: Block, position: usize) {
        let body = self.writer.body;
        let Sources { phis, predecessors } = self.sources;
        let phi = body.args(block)[position];
        let index = phis
            .index(phi)
            .filter(|_| self.cache.edits.is_alike_argument(phi));
        let line = index.and_then(|index| self.cache.spelling.phis.get(index));
        let entries = phis.entries_as_read(body, predecessors.of(block), block, position);
        match line.zip(entries) {
            Some((line, entries)) => self.splice(line, |index| {
                let entry = entries[index];
                (entry.value, entry.current(body, position))
            }),
            None => {
                let sources = self.sources;
                self.structure().phi(sources, block, position)
            }
        }
    }

    /// Copies a line. `operand` gives the value that the line was read with at an index, and the
    /// value that is there now.
    #[inline]
    fn splice(&mut self, line: &Line, operand: impl Fn(usize) -> (Value, Value)) {
        let cache = self.cache;
        self.start_line(line.text);
        for mention in &cache.spelling.mentions[line.mentions.range()] {
            let (was, now) = match mention.what {
                Mentioned::Definition(value) => (value, value),
                Mentioned::Operand(index) => operand(index as usize),
                Mentioned::Block(block) => {
                    let number = self.names.numbering.block_number(block);
                    self.skip(mention.text);
                    write_number(self.writer.out, b'%', number.unwrap_or(0));
                    continue;
                }
            };
            let is_stale = !cache.edits.is_same_value(was, now) || !self.names.is_as_written(now);
            if is_stale && !mention.text.is_empty() {
                self.skip(mention.text);
                // `i32%x` and `%"x"to` need no space, but a constant there would.
                self.space_if_in_word(mention.text.start - 1);
                self.writer.value(now);
                self.space_if_in_word(mention.text.end);
            }
        }
        self.pending.end = line.text.end;
    }

    /// Writes a space if the source has part of a word at `offset`.
    #[inline]
    fn space_if_in_word(&mut self, offset: u32) {
        let byte = self.cache.source.get(offset as usize);
        if byte.is_some_and(|&byte| byte != b' ' && is_name_byte(byte)) {
            self.writer.put(" ");
        }
    }

    fn label(&mut self, block: Block, entry: Block) {
        let names = self.names;
        let text = self.cache.spelling.block(block);
        if text.line.is_empty() {
            // A block that was read without a label still needs none.
            if !text.was_read {
                self.structure().label(block, entry);
            }
            return;
        }
        self.start_line(text.line);
        let mut width = text.label.range().len();
        if names.numbering.block_number(block).is_some() {
            self.skip(text.label);
            let start = self.writer.out.len();
            names.write_label(self.writer.out, block);
            width = self.writer.out.len() - start;
        }
        self.predecessor_comment(text.label, text.line.end as usize, width);
        self.pending.end = text.line.end;
    }

    /// Keeps LLVM's `; preds = %1, %7` after a label true, and in its column. The label is now
    /// `width` long.
    fn predecessor_comment(&mut self, label: Span, end: usize, width: usize) {
        const OPENING: &[u8] = b"; preds = ";
        let source = &self.cache.source[..end];
        let colon_end = label.end as usize + 1;
        let comment = find(source, colon_end, |byte| byte != b' ');
        if !source[comment..].starts_with(OPENING) {
            return;
        }
        if width != label.range().len() && comment - label.start as usize == COMMENT_COLUMN {
            self.skip(Span::new(colon_end, comment));
            self.writer.out.resize(
                self.writer.out.len() + COMMENT_COLUMN.saturating_sub(width + 1).max(1),
                b' ',
            );
        }
        let mut at = comment + OPENING.len();
        while at < end {
            let mut length = 1;
            if source[at] == b'%'
                && let Some(old) = Cursor::at_token(self.cache.source, at).peek_numeric_ident(1)
            {
                length = old.1;
                let block = self.cache.spelling.numbered_block(self.text, old.0);
                if let Some(new) = block.and_then(|block| self.names.numbering.block_number(block))
                {
                    self.skip(Span::new(at, at + length));
                    write_number(self.writer.out, b'%', new);
                }
            }
            at += length;
        }
    }

    #[inline]
    fn flush(&mut self) {
        let out = &mut *self.writer.out;
        let text = &self.cache.source[self.pending.start as usize..];
        let length = (self.pending.end - self.pending.start) as usize;
        // A copy of a fixed length needs no call.
        match text.first_chunk::<64>().filter(|_| length <= 64) {
            Some(chunk) => {
                let end = out.len() + length;
                out.extend_from_slice(chunk);
                out.truncate(end);
            }
            None => out.extend_from_slice(&text[..length]),
        }
        self.pending.start = self.pending.end;
    }

    /// The writer, at the start of a line.
    #[inline]
    fn structure(&mut self) -> &mut Writer<'a, 'e> {
        self.flush();
        if self.writer.out.last().is_some_and(|&byte| byte != b'\n') && self.pending.end != 0 {
            self.writer.put("\n");
        }
        self.writer
    }

    /// Prepares to copy `text`.
    #[inline]
    fn start_line(&mut self, text: Span) {
        if self.pending.end != text.start {
            self.structure();
            self.pending = Span {
                start: text.start,
                end: text.start,
            };
        }
    }

    /// Copies up to `text`, and leaves that out.
    #[inline]
    fn skip(&mut self, text: Span) {
        self.pending.end = text.start;
        self.flush();
        self.pending = Span {
            start: text.end,
            end: text.end,
        };
    }
}
