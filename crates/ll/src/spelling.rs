//! How functions were written: what the printer needs, beside the IR, to copy what has not changed.
//!
//! Each instruction is a [`Line`] of the source, with the places where it [mentions](Mention)
//! values and blocks.

use inreg_base::IdVec;
use inreg_ir::{Block, Op, Value};

use crate::cursor::Span;

/// An instruction's text, with the comments above it and the rest of its last line.
#[derive(Clone, Copy, Default)]
pub(crate) struct Line {
    pub text: Span,
    /// A range of [`Spelling::mentions`].
    pub mentions: Span,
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
    /// An operand of an op, or the value of an entry of a phi, by its index.
    Operand(u32),
    /// A numbered block.
    Block(Block),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockText {
    /// The label's line. It is empty if the block has no label.
    pub line: Span,
    /// The label, without its colon.
    pub label: Span,
    /// False for a block that a pass made.
    pub was_read: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct FunctionText {
    pub op: Op,
    /// From `define` to the line of the opening brace.
    pub header: Line,
    /// From the last instruction to the end of the item, without any `uselistorder`.
    pub footer: Span,
    /// A range of [`Spelling::block_numbers`].
    pub block_numbers: Span,
    /// Whether it has `uselistorder` directives, which a change to any function may make wrong.
    pub has_use_orders: bool,
    /// Whether debug records are written as calls, as up to LLVM 18.
    pub has_debug_calls: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Spelling {
    /// In the order of their ops.
    pub functions: Vec<FunctionText>,
    /// Constants, and ops that passes made, have no line or an empty one.
    pub lines: IdVec<Op, Line>,
    /// By the order of [`Phis`](crate::Phis).
    pub phis: Vec<Line>,
    pub blocks: IdVec<Block, BlockText>,
    /// The numbered blocks of each function, by increasing number.
    pub block_numbers: Vec<(u32, Block)>,
    pub mentions: Vec<Mention>,
}

impl Spelling {
    pub(crate) fn clear(&mut self) {
        self.functions.clear();
        self.lines.clear();
        self.phis.clear();
        self.blocks.clear();
        self.block_numbers.clear();
        self.mentions.clear();
    }

    pub(crate) fn function(&self, op: Op) -> Option<&FunctionText> {
        let index = self.functions.binary_search_by_key(&op, |text| text.op);
        Some(&self.functions[index.ok()?])
    }

    #[inline]
    pub(crate) fn line(&self, op: Op) -> Option<&Line> {
        self.lines.get(op).filter(|line| !line.text.is_empty())
    }

    pub(crate) fn block(&self, block: Block) -> BlockText {
        self.blocks.get(block).copied().unwrap_or_default()
    }

    pub(crate) fn numbered_block(&self, function: &FunctionText, number: u32) -> Option<Block> {
        let blocks = &self.block_numbers[function.block_numbers.range()];
        let index = blocks.binary_search_by_key(&number, |&(number, _)| number);
        Some(blocks[index.ok()?].1)
    }

    /// Where the operand at `index` of an op is written.
    pub(crate) fn operand(&self, op: Op, index: usize) -> Option<u32> {
        let mut mentions = self.mentions[self.line(op)?.mentions.range()].iter();
        let found = mentions.find(
            |mention| matches!(mention.what, Mentioned::Operand(own) if own as usize == index),
        );
        found
            .filter(|found| !found.text.is_empty())
            .map(|found| found.text.start)
    }
}
