//! What a function's values and blocks are called in the output.
//!
//! A name from the source stays. The rest are numbered without gaps, as LLVM 14 requires, except
//! that a value which a pass made from `%x` is called `%x.0`, `%x.1` and so on.

use inreg_base::IdVec;
use inreg_dialects::{ll, llvm};
use inreg_ir::{Block, Body, Op, OpKind, Region, Value};
use rustc_hash::FxHashMap;

use crate::cursor::{Cursor, Span};
use crate::read::Reader;
use crate::spelling::Spelling;

#[derive(Clone, Copy)]
enum Called {
    /// It keeps its name, or is a constant.
    AsWritten,
    Number(u32),
    /// An index into [`Numbering::derived`].
    Derived(u32),
}

#[derive(Default)]
pub(super) struct Numbering {
    values: IdVec<Value, Called>,
    blocks: IdVec<Block, Option<u32>>,
    /// A name of the source, and a suffix.
    derived: Vec<(Span, u32)>,
    /// The next suffix to try, by where the name is.
    suffixes: FxHashMap<u32, u32>,
    candidate: Vec<u8>,
    /// What comes before the number of a block.
    label_prefix: &'static str,
}

/// Whether ops of this kind are printed where they are used, even if a pass put them in a block.
#[inline]
pub(super) fn is_inline(kind: OpKind) -> bool {
    use llvm::*;
    matches!(
        kind,
        MLIR_CONSTANT
            | MLIR_UNDEF
            | MLIR_POISON
            | MLIR_ZERO
            | MLIR_NONE
            | MLIR_ADDRESSOF
            | ll::METADATA
    )
}

impl Numbering {
    /// Numbers all the functions of a module that has no text. Blocks get names, which any function
    /// can refer to.
    pub(super) fn for_export(body: &Body<'_>, items: &[Op]) -> Self {
        let mut numbering = Self {
            label_prefix: "b",
            ..Self::default()
        };
        numbering.values.grow(body.value_count(), Called::AsWritten);
        numbering.blocks.grow(body.block_count(), None);
        for &function in items.iter().filter(|&&item| body.kind(item) == llvm::FUNC) {
            let mut numbers = 0..;
            for (block, label) in body.blocks(body.regions(function)[0]).zip(0..) {
                numbering.blocks[block] = Some(label);
                let results = body
                    .ops(block)
                    .filter(|&op| !is_inline(body.kind(op)))
                    .flat_map(|op| body.results(op));
                for (&value, number) in body.args(block).iter().chain(results).zip(&mut numbers) {
                    numbering.values[value] = Called::Number(number);
                }
            }
        }
        numbering
    }

    pub(super) fn compute(&mut self, reader: &Reader<'_, '_, '_>, source: &[u8], region: Region) {
        let (body, spelling): (&Body<'_>, _) = (&reader.body, &reader.spelling);
        self.values.clear();
        self.values.grow(body.value_count(), Called::AsWritten);
        self.blocks.clear();
        self.blocks.grow(body.block_count(), None);
        self.derived.clear();
        if !self.suffixes.is_empty() {
            self.suffixes = FxHashMap::default();
        }
        let mut next = 0;
        let mut take = || {
            next += 1;
            next - 1
        };
        for (index, block) in body.blocks(region).enumerate() {
            let mut call = |this: &mut Self, value: Option<Value>| match value {
                None => this.blocks[block] = (!spelling.block(block).is_named).then(&mut take),
                Some(value) if spelling.name(value).is_some() => {}
                Some(value) => {
                    let derived = spelling
                        .is_new(value)
                        .then(|| this.derive(reader, source, value))
                        .flatten();
                    this.values[value] = derived.unwrap_or_else(|| Called::Number(take()));
                }
            };
            // Parameters come before the label of their block, and phis after theirs.
            if index > 0 {
                call(self, None);
            }
            body.args(block)
                .iter()
                .for_each(|&arg| call(self, Some(arg)));
            if index == 0 {
                call(self, None);
            }
            for op in body.ops(block).filter(|&op| !is_inline(body.kind(op))) {
                body.results(op)
                    .iter()
                    .for_each(|&result| call(self, Some(result)));
            }
        }
    }

    /// A free name after that of the instruction that `value` comes from, if that has a plain one.
    fn derive(
        &mut self,
        reader: &Reader<'_, '_, '_>,
        source: &[u8],
        value: Value,
    ) -> Option<Called> {
        let offset = reader.body.value_location(value).offset;
        let [b'%', b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.', ..] = source.get(offset as usize..)?
        else {
            return None;
        };
        let base = Cursor::new(source, offset as usize + 1).peek_word();
        // LLVM cuts names at 1,024 bytes, and with them the suffix.
        if base.len() > 1000 {
            return None;
        }
        let suffix = self.suffixes.entry(offset).or_default();
        loop {
            self.candidate.clear();
            self.candidate.extend_from_slice(base);
            write_number(&mut self.candidate, b'.', *suffix);
            *suffix += 1;
            if !reader.locals.has_name(&self.candidate) {
                self.derived.push((
                    Span::new(offset as usize, offset as usize + 1 + base.len()),
                    *suffix - 1,
                ));
                return Some(Called::Derived(self.derived.len() as u32 - 1));
            }
        }
    }

    pub(super) fn block_number(&self, block: Block) -> Option<u32> {
        self.blocks[block]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    pub numbering: &'a Numbering,
    pub spelling: &'a Spelling,
    pub source: &'a [u8],
}

impl Names<'_> {
    #[inline]
    pub(super) fn is_as_written(self, value: Value) -> bool {
        matches!(self.numbering.values[value], Called::AsWritten)
    }

    /// Writes the name of a value, unless it has none because it is a constant.
    #[inline]
    pub(super) fn write_value(self, out: &mut Vec<u8>, value: Value) -> bool {
        match self.numbering.values[value] {
            Called::Number(number) => write_number(out, b'%', number),
            Called::Derived(index) => {
                let (base, suffix) = self.numbering.derived[index as usize];
                out.extend_from_slice(&self.source[base.range()]);
                write_number(out, b'.', suffix);
            }
            Called::AsWritten => match self.spelling.name(value) {
                Some(name) => out.extend_from_slice(&self.source[name.range()]),
                None => return false,
            },
        }
        true
    }

    /// Writes the label of a block, without a `%` or a colon.
    pub(super) fn write_label(self, out: &mut Vec<u8>, block: Block) {
        out.extend_from_slice(self.numbering.label_prefix.as_bytes());
        match self.numbering.blocks[block] {
            Some(number) => inreg_base::write_number(number, out),
            None => out.extend_from_slice(&self.source[self.spelling.block(block).label.range()]),
        }
    }
}

/// Writes a byte and then a number.
#[inline]
pub(super) fn write_number(out: &mut Vec<u8>, prefix: u8, number: u32) {
    out.push(prefix);
    inreg_base::write_number(number, out);
}
