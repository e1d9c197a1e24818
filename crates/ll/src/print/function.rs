//! A function's body. An instruction that is as it was read is copied from the source, comments and
//! all, with the values and numbers that changed spliced in.

use inreg_base::IdVec;
use inreg_ir::{Block, Body, Op, Predecessor, Region, Value};

use super::numbering::{Names, Numbering, is_inline, write_number};
use super::{Declaration, Writer};
use crate::cursor::{Cursor, Result, Span, error_at, find, is_name_byte};
use crate::prelude::Prelude;
use crate::read::Reader;
use crate::spelling::{Line, Mentioned, Phi};
use crate::vocabulary::Flags;

/// Where LLVM starts the comment after a label.
const COMMENT_COLUMN: usize = 50;

/// Scratch memory for printing one function after another.
#[derive(Default)]
pub(crate) struct FunctionPrinter {
    numbering: Numbering,
    /// For each block with arguments, the edges that lead to it, in the order of the text.
    predecessors: IdVec<Block, Span>,
    edges: Vec<(Block, Predecessor)>,
    /// The intrinsics that the functions so far call and the file does not declare.
    pub declarations: Vec<Declaration>,
}

impl FunctionPrinter {
    /// Prints the function that `reader` read last.
    pub(crate) fn print(
        &mut self,
        reader: &Reader<'_, '_, '_>,
        prelude: &Prelude<'_>,
        function: Op,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let body = &reader.body;
        let spelling = &reader.spelling;
        let source = prelude.source;
        let region = body.regions(function)[0];
        self.numbering.compute(reader, source, region);
        self.find_predecessors(body, region);
        let names = Names {
            numbering: &self.numbering,
            spelling,
            source,
        };
        let mut writer = Writer::new(body, prelude, out);
        writer.names = Some(names);
        writer.declarations = std::mem::take(&mut self.declarations);
        let mut splicer = Splicer {
            writer,
            names,
            reuses_text: !reader.is_for_reprint,
            pending: Span::default(),
        };

        if !splicer.splice(&spelling.header, &[], 0) {
            splicer.structure().function_header(function);
            splicer.writer.put("\n");
        }
        for (index, block) in body.blocks(region).enumerate() {
            splicer.label(block, index == 0);
            if index > 0 && !body.args(block).is_empty() {
                splicer.phis(block, &self.edges[self.predecessors[block].range()]);
            }
            for op in body.ops(block) {
                let is_copied = spelling
                    .line(body, op)
                    .is_some_and(|line| splicer.splice(line, body.operands(op), 0));
                if !is_copied && !is_inline(body.kind(op)) {
                    splicer.structure().instruction(op);
                }
            }
        }
        if splicer.reuses_text {
            splicer.start_line(spelling.footer);
            splicer.pending.end = spelling.footer.end;
            splicer.flush();
        } else {
            splicer.writer.put("}\n");
        }
        self.declarations = splicer.writer.declarations;
        splicer.writer.foreign.map_or(Ok(()), |op| {
            let offset =
                Some(body.location(op).offset).filter(|&offset| (offset as usize) < source.len());
            let message = format!(
                "a pass left '{}' where LLVM IR cannot say it",
                body.op_name(op)
            );
            Err(error_at(
                offset.unwrap_or(spelling.header.text.start) as usize,
                message,
            ))
        })
    }

    /// The new number of a block of the last function, if it has no name.
    pub(crate) fn block_number(&self, block: Block) -> Option<u32> {
        self.numbering.block_number(block)
    }

    fn find_predecessors(&mut self, body: &Body<'_>, region: Region) {
        self.edges.clear();
        for op in body.blocks(region).filter_map(|block| body.last_op(block)) {
            let edges = body
                .edges(op)
                .iter()
                .zip(0..)
                .filter(|(edge, _)| !body.args(edge.target).is_empty());
            self.edges
                .extend(edges.map(|(edge, index)| (edge.target, Predecessor { op, edge: index })));
        }
        self.edges.sort_by_key(|&(target, _)| target);
        self.predecessors.clear();
        self.predecessors.grow(body.block_count(), Span::default());
        let mut start = 0;
        for run in self.edges.chunk_by(|a, b| a.0 == b.0) {
            self.predecessors[run[0].0] = Span::new(start, start + run.len());
            start += run.len();
        }
    }
}

struct Splicer<'a> {
    writer: Writer<'a>,
    names: Names<'a>,
    reuses_text: bool,
    /// Source that belongs at the end of the output. It is copied late, so that neighbours are one
    /// copy.
    pending: Span,
}

impl<'a> Splicer<'a> {
    #[inline]
    fn flush(&mut self) {
        let out = &mut *self.writer.out;
        let text = &self.names.source[self.pending.start as usize..];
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
    fn structure(&mut self) -> &mut Writer<'a> {
        self.flush();
        if self.writer.out.last().is_some_and(|&byte| byte != b'\n') && self.pending.end != 0 {
            self.writer.put("\n");
        }
        &mut self.writer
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

    /// Copies a line whose op now has these operands, or whose phi is the argument at `position`.
    /// It fails, and writes nothing, if the text cannot hold what changed.
    #[inline]
    fn splice(&mut self, line: &Line, operands: &[Value], position: usize) -> bool {
        let body = self.writer.body;
        let spelling = self.names.spelling;
        let mentions = &spelling.mentions[line.mentions.range()];
        let fits = |mention: &crate::spelling::Mention| match mention.what {
            Mentioned::Operand { index, was } => {
                let now = operands[index as usize];
                now == was || (body.ty(now) == body.ty(was) && !mention.text.is_empty())
            }
            _ => true,
        };
        if !self.reuses_text || !mentions.iter().all(fits) {
            return false;
        }
        self.start_line(line.text);
        for mention in mentions {
            let (now, was) = match mention.what {
                Mentioned::Definition(value) => (value, value),
                Mentioned::Operand { index, was } => (operands[index as usize], was),
                Mentioned::Incoming(index) => {
                    let entry = &spelling.incoming[index as usize];
                    (
                        entry
                            .current(body, position)
                            .expect("the caller checked the edges"),
                        entry.value,
                    )
                }
                Mentioned::Block(block) => {
                    self.skip(mention.text);
                    write_number(
                        self.writer.out,
                        b'%',
                        self.names.numbering.block_number(block).unwrap_or(0),
                    );
                    continue;
                }
            };
            if now != was || !self.names.is_as_written(now) {
                self.skip(mention.text);
                self.writer.value(now);
            }
        }
        self.pending.end = line.text.end;
        true
    }

    fn label(&mut self, block: Block, is_entry: bool) {
        let names = self.names;
        let text = self.names.spelling.block(block);
        let is_written = !text.line.is_empty();
        if !self.reuses_text || !is_written {
            // A block that was read without a label still needs none.
            if (is_entry && !text.is_named) || (self.reuses_text && text.was_read) {
                return;
            }
            let writer = self.structure();
            writer.put(if is_entry { "" } else { "\n" });
            names.write_label(writer.out, block);
            return writer.put(":\n");
        }
        self.start_line(text.line);
        let mut width = text.label.range().len();
        if !text.is_named {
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
        let source = &self.names.source[..end];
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
        for at in comment + OPENING.len()..end {
            if source[at] == b'%' && source.get(at + 1).is_some_and(u8::is_ascii_digit) {
                let mut cursor = Cursor::new(source, at);
                let old = cursor.number_after(1, u32::MAX.into()).ok();
                let is_whole = source
                    .get(cursor.last_end())
                    .is_none_or(|&byte| !is_name_byte(byte));
                let block = old
                    .filter(|_| is_whole)
                    .and_then(|old| self.names.spelling.numbered_block(old as u32));
                if let Some(new) = block.and_then(|block| self.names.numbering.block_number(block))
                {
                    self.skip(Span::new(at, cursor.last_end()));
                    write_number(self.writer.out, b'%', new);
                }
            }
        }
    }

    fn phis(&mut self, block: Block, edges: &[(Block, Predecessor)]) {
        let body = self.writer.body;
        let spelling = self.names.spelling;
        let written = &spelling.phis[spelling.block(block).phis.range()];
        for (position, &arg) in body.args(block).iter().enumerate() {
            // Passes keep the order of arguments, so the phi is where it was unless one before it
            // is gone.
            let is_own = |phi: &&Phi| phi.value == arg;
            let phi = written.get(position).filter(is_own);
            let phi = phi.or_else(|| {
                if spelling.is_new(arg) {
                    None
                } else {
                    written.iter().find(is_own)
                }
            });
            let entries = phi
                .map(|phi| &spelling.incoming[phi.incoming.range()])
                .filter(|entries| {
                    entries.len() == edges.len()
                        && entries
                            .iter()
                            .all(|entry| entry.current(body, position).is_some())
                });
            if phi
                .zip(entries)
                .is_some_and(|(phi, _)| self.splice(&phi.line, &[], position))
            {
                continue;
            }
            let (attrs, location) = phi.map_or((&[][..], None), |phi| {
                (&spelling.attrs[phi.line.attrs.range()], phi.line.location)
            });
            let writer = self.structure();
            writer.put("  ");
            writer.value(arg);
            writer.put(" = phi");
            writer.flags(attrs, Flags::FastMath);
            writer.put(" ");
            writer.ty(body.ty(arg));
            for (index, &(_, edge)) in edges.iter().enumerate() {
                let edge = entries
                    .and_then(|entries| entries[index].edge)
                    .unwrap_or(edge);
                writer.put(if index == 0 { " [ " } else { ", [ " });
                writer.value(body.edge_args(body.edges(edge.op)[edge.edge as usize])[position]);
                writer.put(", ");
                writer.block(body.block_of(edge.op).expect("a terminator is in a block"));
                writer.put(" ]");
            }
            writer.attachments(attrs, location);
            writer.put("\n");
        }
    }
}
