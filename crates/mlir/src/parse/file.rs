//! The top level of a file.

use std::ops::Range;

use inreg_base::{Diagnostic, Progress};
use inreg_ir::{Body, Context, Location, Module, NamedAttr, NewOp, Op, OpKind, Point, Resources};

use super::{Parsed, Parser};

/// A second reading is rare. A further one takes an error that hid something from the first.
const MOST_READINGS: usize = 8;

/// Reads a whole file on this thread. The module is not verified.
pub fn parse<'cx>(cx: &'cx Context, text: &[u8]) -> Parsed<Module<'cx>> {
    parse_with_progress(cx, text, &Progress::default())
}

/// Like [`parse`], and tells `progress` of the large constants that are read.
pub fn parse_with_progress<'cx>(
    cx: &'cx Context,
    text: &[u8],
    progress: &Progress,
) -> Parsed<Module<'cx>> {
    if u32::try_from(text.len() + 1).is_err() {
        return Err(Diagnostic::new(0, "the input is 4 GiB or larger"));
    }
    let mut parser = Parser::new(cx, text, None);
    parser.progress = progress.clone();
    let mut resources = parser.file();
    // What an op that is kept as text means may show only further down: see `text`.
    for _ in 1..MOST_READINGS {
        if !parser.needs_another_reading() {
            break;
        }
        parser = parser.corrected();
        resources = parser.file();
    }
    let resources = resources?;
    wrap_in_module(&mut parser.body);
    let mut module = Module::new(parser.body);
    module.resources = resources;
    Ok(module)
}

impl<'cx> Parser<'_, 'cx> {
    fn file(&mut self) -> Parsed<Resources<'cx>> {
        let mut resources = Resources::default();
        self.body.reserve_for_text(self.text.len());
        while !self.at_end() {
            match self.peek() {
                b'#' | b'!' => self.define_alias()?,
                b'{' if self.at_str("{-#") => self.resources(&mut resources)?,
                _ => self.top_level_op()?,
            }
        }
        self.settle().map(|()| resources)
    }

    fn top_level_op(&mut self) -> Parsed<()> {
        self.statement_start = self.offset();
        self.op_or_piece(self.body.top())
    }

    /// Resolves all that was used before it was defined.
    pub(super) fn settle(&mut self) -> Parsed<()> {
        self.settle_text()?;
        self.settle_names()?;
        self.settle_late_locations()
    }

    /// Reads the ops in `range`, which must end between two of them.
    pub(super) fn top_level_ops(&mut self, range: Range<u32>) -> Parsed<()> {
        self.seek(range.start);
        while self.offset() < range.end {
            self.top_level_op()?;
        }
        if self.offset() == range.end {
            Ok(())
        } else {
            self.error("an op runs over the end of its piece")
        }
    }
}

/// Puts the top-level ops into a module, unless they are just one.
pub fn wrap_in_module(body: &mut Body<'_>) {
    let module = body.cx().op_kind("builtin.module");
    let only = body
        .first_op(body.top())
        .filter(|&first| body.next_op(first).is_none());
    if only.is_none_or(|op| body.kind(op) != module) {
        wrap(body, module, Location::NOWHERE, &[]);
    }
}

/// Moves the top-level ops into the one region of a new op.
pub(crate) fn wrap(
    body: &mut Body<'_>,
    kind: OpKind,
    location: Location,
    attrs: &[NamedAttr],
) -> Op {
    let top = body.top();
    let region = body.new_region();
    let block = body.new_block();
    body.append_block(region, block);
    while let Some(op) = body.first_op(top) {
        body.remove(op);
        body.insert(Point::End(block), op);
    }
    let parts = NewOp {
        location,
        attrs,
        regions: &[region],
        ..NewOp::default()
    };
    let op = body.create(kind, parts);
    body.insert(Point::End(top), op);
    op
}
