//! How a function was written: what the printer needs, beside the IR, to give back what no pass
//! touched.
//!
//! Each instruction is a [`Line`] of the source, with the places where it [mentions](Mention)
//! values and blocks. The reader also notes what each op was like, so passes need not say what they
//! change.

use inreg_base::{Id, IdVec};
use inreg_ir::{Attr, Block, Body, NamedAttr, Op, Predecessor, Value};

use crate::cursor::Span;

/// An instruction's text, with the comments above it and the rest of its last line.
#[derive(Clone, Copy, Default)]
pub(crate) struct Line {
    pub text: Span,
    /// A range of [`Spelling::mentions`].
    pub mentions: Span,
    /// A range of [`Spelling::attrs`].
    pub attrs: Span,
    /// Its `!dbg`.
    pub location: Option<Attr>,
    /// How many operands and edges its op had.
    pub arity: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Mention {
    /// Empty for an operand that the text leaves out.
    pub text: Span,
    pub what: Mentioned,
}

#[derive(Clone, Copy)]
pub(crate) enum Mentioned {
    /// The number of a result or a parameter.
    Definition(Value),
    Operand {
        index: u32,
        was: Value,
    },
    /// The value of an entry of [`Spelling::incoming`].
    Incoming(u32),
    /// A numbered block.
    Block(Block),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockText {
    /// The label's line. It is empty if the block has no label.
    pub line: Span,
    /// The label, without its colon.
    pub label: Span,
    pub is_named: bool,
    /// False for a block that a pass made.
    pub was_read: bool,
    /// A range of [`Spelling::phis`], in the order of the block's arguments.
    pub phis: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Phi {
    pub value: Value,
    pub line: Line,
    /// A range of [`Spelling::incoming`].
    pub incoming: Span,
}

/// An entry of a phi.
#[derive(Clone, Copy)]
pub(crate) struct Incoming {
    pub value: Value,
    pub block: Block,
    pub offset: u32,
    /// The edge that carries the value. It is known once the whole function is read.
    pub edge: Option<Predecessor>,
}

#[derive(Default)]
pub(crate) struct Spelling {
    /// From `define` to the line of the opening brace.
    pub header: Line,
    /// From the last instruction to the end of the item, without any `uselistorder`.
    pub footer: Span,
    /// Constants, and ops that passes made, have no line or an empty one.
    pub lines: IdVec<Op, Line>,
    /// How many of those are not empty.
    pub line_count: usize,
    pub blocks: IdVec<Block, BlockText>,
    /// The numbered blocks, by increasing number.
    pub block_numbers: Vec<(u32, Block)>,
    /// With the `%`. An unnamed value has none or an empty one.
    pub names: IdVec<Value, Span>,
    /// How many values the reader made.
    pub value_count: usize,
    pub phis: Vec<Phi>,
    pub incoming: Vec<Incoming>,
    pub mentions: Vec<Mention>,
    pub attrs: Vec<NamedAttr>,
    /// Whether debug records are written as calls, as up to LLVM 18.
    pub has_debug_calls: bool,
}

impl Spelling {
    pub(crate) fn clear(&mut self) {
        self.lines.clear();
        self.line_count = 0;
        self.blocks.clear();
        self.block_numbers.clear();
        self.names.clear();
        self.phis.clear();
        self.incoming.clear();
        self.mentions.clear();
        self.attrs.clear();
        self.has_debug_calls = false;
    }

    #[inline]
    pub(crate) fn name(&self, value: Value) -> Option<Span> {
        self.names
            .get(value)
            .copied()
            .filter(|name| !name.is_empty())
    }

    /// Whether a pass made the value.
    #[inline]
    pub(crate) fn is_new(&self, value: Value) -> bool {
        value.index() >= self.value_count
    }

    pub(crate) fn block(&self, block: Block) -> BlockText {
        self.blocks.get(block).copied().unwrap_or_default()
    }

    pub(crate) fn numbered_block(&self, number: u32) -> Option<Block> {
        let index = self
            .block_numbers
            .binary_search_by_key(&number, |&(number, _)| number)
            .ok()?;
        Some(self.block_numbers[index].1)
    }

    /// The line of an op that is as it was read, except perhaps for the values that it uses.
    #[inline]
    pub(crate) fn line(&self, body: &Body<'_>, op: Op) -> Option<&Line> {
        self.lines.get(op).filter(|line| {
            !line.text.is_empty()
                && line.arity as usize == body.operands(op).len() + body.edges(op).len()
                && line.location == body.location(op).attr
                && self.attrs[line.attrs.range()] == *body.attrs(op)
        })
    }

    /// Whether no pass changed the function whose blocks these are.
    pub(crate) fn is_intact(&self, body: &Body<'_>, blocks: impl Iterator<Item = Block>) -> bool {
        let mut end = self.header.text.end;
        let mut count = 0;
        let mut follows =
            |text: Span| text.is_empty() || std::mem::replace(&mut end, text.end) == text.start;
        for (index, block) in blocks.enumerate() {
            let text = self.block(block);
            let phis = &self.phis[text.phis.range()];
            if !follows(text.line)
                || (index > 0 && !phis.iter().map(|phi| &phi.value).eq(body.args(block)))
            {
                return false;
            }
            for (position, phi) in phis.iter().enumerate() {
                let is_intact =
                    |entry: &Incoming| entry.current(body, position) == Some(entry.value);
                if !follows(phi.line.text)
                    || !self.incoming[phi.incoming.range()].iter().all(is_intact)
                {
                    return false;
                }
            }
            for op in body.ops(block) {
                let is_intact = |mention: &Mention| match mention.what {
                    Mentioned::Operand { index, was } => body.operands(op)[index as usize] == was,
                    _ => true,
                };
                match self.line(body, op) {
                    Some(line)
                        if follows(line.text)
                            && self.mentions[line.mentions.range()].iter().all(is_intact) => {}
                    _ => return false,
                }
                count += 1;
            }
        }
        count == self.line_count
    }
}

impl Incoming {
    /// What its edge now passes to the argument at `position`, unless the edge is gone.
    #[inline]
    pub(crate) fn current(&self, body: &Body<'_>, position: usize) -> Option<Value> {
        let edge = self
            .edge
            .filter(|edge| body.block_of(edge.op) == Some(self.block))?;
        body.edge_args(body.edges(edge.op)[edge.edge as usize])
            .get(position)
            .copied()
    }
}
