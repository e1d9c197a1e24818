//! The body of a function: blocks of instructions, of which the phis become the block's arguments.

use inreg_base::did_you_mean;
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Block, Location, NewOp, OpKind, Point, Region, Type};

use super::locals::Written;
use super::{Reader, check};
use crate::cursor::{Result, Span, error_at, find};
use crate::spelling::{Line, Mention, Mentioned};
use crate::vocabulary::{Flags, Form, Opcode};

impl<'s> Reader<'_, 's, '_> {
    /// Reads the blocks, up to any `uselistorder`. The header's line ended at `line_start`, and the
    /// end of the last instruction's is returned.
    pub(super) fn blocks(&mut self, region: Region, mut line_start: usize) -> Result<usize> {
        loop {
            let start = self.cursor.offset();
            let mut written = None;
            let mut line = Span::default();
            if self.cursor.at_label() {
                written = Some((
                    self.cursor.ident_after(0)?,
                    Span::new(start, self.cursor.last_end()),
                ));
                self.cursor.expect(b':')?;
                line = self.take_line(&mut line_start);
            }
            let block = self.define_block(written, start, line)?;
            self.body.append_block(region, block);
            while !self.instruction(block, &mut line_start)? {}
            if self.cursor.peek() == b'}' || self.cursor.at_word("uselistorder") {
                return Ok(line_start);
            }
        }
    }

    /// Reads the `uselistorder` directives that end a function, and returns where the line of the
    /// last one ends.
    pub(super) fn use_orders(&mut self) -> Result<Option<usize>> {
        let mut end = None;
        while self.cursor.eat_word("uselistorder") {
            let ty = self.any_type()?;
            match self.view(ty) {
                LlvmType::Label => _ = self.block_reference()?,
                _ => _ = self.value(ty)?,
            }
            self.use_order()?;
            end = Some(self.cursor.line_end());
        }
        Ok(end)
    }

    /// The text from `line_start` to the end of the line that was just read, where the next then
    /// starts.
    #[inline]
    fn take_line(&self, line_start: &mut usize) -> Span {
        let end = self.cursor.line_end();
        Span::new(std::mem::replace(line_start, end), end)
    }

    /// Reads one instruction or debug record, and says whether it ends the block.
    #[inline]
    fn instruction(&mut self, block: Block, line_start: &mut usize) -> Result<bool> {
        self.operands.clear();
        self.attrs.clear();
        self.successors.clear();
        self.bundled_operands = 0;
        let start = self.cursor.offset();
        let mentions = self.spelling.mentions.len();
        let mut written = None;
        if self.cursor.peek() == b'%' {
            written = Some((
                self.cursor.ident()?,
                Span::new(start, self.cursor.last_end()),
            ));
            self.cursor.expect(b'=')?;
        }
        let (word, opcode) = self.peek_opcode();
        let (kind, ty, attr) = match opcode {
            Some(opcode) => {
                let (kind, ty) = self.after_name(opcode, word)?;
                (kind, ty, self.attachments(ty)?)
            }
            None if word == b"phi" => {
                return self.phi(block, written, start, line_start).map(|()| false);
            }
            None if self.cursor.peek() == b'#' => {
                let (kind, location) = self.debug_record()?;
                (kind, self.common.void, Some(location))
            }
            None => return Err(self.not_an_instruction(word)),
        };

        let location = Location {
            offset: start as u32,
            attr,
        };
        let group_sizes = [
            self.operands.len() - self.bundled_operands,
            self.bundled_operands,
        ]
        .map(|size| size as u32);
        let parts = NewOp {
            location,
            operands: &self.operands,
            group_sizes: if is_common(kind) { &[] } else { &group_sizes },
            attrs: &self.attrs,
            ..NewOp::default()
        };
        let op = self.body.create(kind, parts);
        if ty == self.common.void {
            check(
                written.is_none(),
                start,
                "this instruction has no result to name",
            )?;
        } else {
            let result = self.define(written, ty, location)?;
            self.body.add_results(op, &[result]);
        }
        for &target in &self.successors {
            self.body.add_edge(op, target, &[]);
        }
        self.body.insert(Point::End(block), op);
        let line = self.finish_line(line_start, mentions);
        self.spelling
            .lines
            .grow(self.body.op_count() - 1, Line::default());
        self.spelling.lines.push(line);
        Ok(!self.successors.is_empty() || leaves_function(kind))
    }

    /// The next word, and the instruction that it names unless it is a label.
    #[inline(always)]
    fn peek_opcode(&self) -> (&'s [u8], Option<Opcode>) {
        // A space nearly always follows, and that is quicker to find than the end of a name.
        let rest = self.cursor.rest();
        let spaced = &rest[..find(rest, 0, |byte| byte <= b' ')];
        if let Some(opcode) = Opcode::of(spaced) {
            return (spaced, Some(opcode));
        }
        let word = self.cursor.peek_word();
        (
            word,
            Opcode::of(word).filter(|_| self.cursor.peek_ahead(word.len()) != b':'),
        )
    }

    #[inline(always)]
    fn after_name(&mut self, opcode: Opcode, word: &[u8]) -> Result<(OpKind, Type)> {
        if opcode.form == Form::Call {
            return self.call(opcode);
        }
        self.cursor.advance(word.len());
        match opcode.form {
            Form::Memory => Ok((opcode.kind, self.memory_instruction(opcode.kind)?)),
            Form::Control => self.control_instruction(opcode.kind),
            _ => Ok((opcode.kind, self.operation(opcode)?)),
        }
    }

    #[cold]
    fn not_an_instruction(&self, word: &[u8]) -> inreg_base::Diagnostic {
        if self.cursor.at_label() || self.cursor.peek() == b'}' {
            return self
                .cursor
                .error("the block before this needs a terminator, such as 'br' or 'ret'");
        }
        let error = self.cursor.expected("an instruction");
        let hint = did_you_mean(&String::from_utf8_lossy(word), Opcode::words());
        error_at(error.offset() as usize, format!("{error}{hint}"))
    }

    /// Notes how the instruction that was just read was written.
    #[inline]
    fn finish_line(&mut self, line_start: &mut usize, first_mention: usize) -> Line {
        let spelling = &mut self.spelling;
        // The result is defined last, but is written first.
        if let [
            _,
            ..,
            Mention {
                what: Mentioned::Definition(_),
                ..
            },
        ] = spelling.mentions[first_mention..]
        {
            let mentions = &mut spelling.mentions[first_mention..];
            (1..mentions.len())
                .rev()
                .for_each(|index| mentions.swap(index, index - 1));
        }
        Line {
            mentions: Span::new(first_mention, spelling.mentions.len()),
            text: self.take_line(line_start),
        }
    }

    fn phi(
        &mut self,
        block: Block,
        written: Written<'s>,
        start: usize,
        line_start: &mut usize,
    ) -> Result<()> {
        check(
            self.body.first_op(block).is_none(),
            start,
            "a 'phi' must precede the other instructions of its block",
        )?;
        check(
            Some(block) != self.locals.entry,
            start,
            "the first block cannot have a 'phi'",
        )?;
        let mentions = self.spelling.mentions.len();
        self.cursor.word();
        let flags = self.flags(Flags::FastMath);
        let ty = self.ty()?;
        self.require_float_for(flags, ty, start)?;
        let mut has_more = self.cursor.peek() == b'[';
        let mut index = 0;
        while has_more {
            self.cursor.expect(b'[')?;
            let offset = self.cursor.offset();
            let value = self.value(ty)?;
            self.spelling.mentions.push(Mention {
                text: Span::new(offset, self.cursor.last_end()),
                what: Mentioned::Operand(index),
            });
            self.cursor.expect(b',')?;
            let from = self.block_reference()?;
            self.cursor.expect(b']')?;
            self.phis.add_entry(value, from, offset as u32);
            has_more = self.cursor.eat_operand_comma();
            index += 1;
        }
        let location = Location {
            offset: start as u32,
            attr: self.attachments(ty)?,
        };
        let value = self.define(written, ty, location)?;
        self.phis.add(value, block, &self.attrs);
        let line = self.finish_line(line_start, mentions);
        self.spelling.phis.push(line);
        Ok(())
    }
}

/// Whether an op is one of those that make up most of a function. None of them has operand bundles.
#[inline]
fn is_common(kind: OpKind) -> bool {
    matches!(
        kind,
        llvm::LOAD | llvm::STORE | llvm::ALLOCA | llvm::GETELEMENTPTR | llvm::BR
    )
}

/// Whether an instruction ends its block even if it has no edges.
#[inline]
fn leaves_function(kind: OpKind) -> bool {
    matches!(
        kind,
        llvm::RETURN | llvm::UNREACHABLE | llvm::RESUME | llvm::INDIRECTBR | ll::CLEANUPRET
    )
}
