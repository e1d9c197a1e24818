//! Reading the shell of a file: its modules, without the pieces that threads take.

use std::ops::Range;

use inreg_ir::{Block, Body, Op};

use super::{Parsed, Parser};
use crate::print::add_placeholder;

/// An op that stands for a piece.
#[derive(Clone, Copy)]
pub(crate) struct Placeholder<'cx> {
    pub(crate) op: Op,
    /// The dialect of the piece's ops that are written without one.
    pub(crate) default_dialect: &'cx str,
}

impl<'s, 'cx> Parser<'s, 'cx> {
    /// Reads some runs of top-level ops, with a placeholder for each of the `pieces` in them.
    pub(crate) fn shell(
        mut self,
        runs: &[Range<u32>],
        pieces: &'s [Range<u32>],
    ) -> Parsed<(Body<'cx>, Vec<Placeholder<'cx>>)> {
        self.skipped = pieces;
        for run in runs {
            self.top_level_ops(run.clone())?;
        }
        self.settle()?;
        match self.skipped.first() {
            None => Ok((self.body, self.placeholders)),
            Some(piece) => self.error_at(piece.start, "no op starts here"),
        }
    }

    /// Reads an op, or skips the piece that starts here.
    #[inline]
    pub(super) fn op_or_piece(&mut self, block: Block) -> Parsed<()> {
        match self.skipped {
            [piece, rest @ ..] if piece.start == self.offset() => {
                self.skipped = rest;
                self.seek(piece.end);
                self.add_placeholder(block);
                Ok(())
            }
            _ => self.op(block),
        }
    }

    #[cold]
    fn add_placeholder(&mut self, block: Block) {
        let op = add_placeholder(&mut self.body, block);
        self.placeholders.push(Placeholder {
            op,
            default_dialect: self.default_dialect,
        });
    }
}
