//! Metadata nodes, between a record and an [`inreg_ll::Node`].
//!
//! Strings, constants and nodes share one sequence of ids, and a function's own continue those of
//! the module. A record has a number for each field of its kind, where a node has the labelled
//! fields of the text. `layouts` is the table that relates the two.

mod decode;
mod encode;
pub(crate) mod expression;
mod index;
mod layouts;
mod vocabulary;

use inreg_ir::{Context, Name};
use inreg_ll::Metadata;
use rustc_hash::FxHashMap;

pub(crate) use self::encode::{Operand, Syntax};
pub(crate) use self::index::{Content, Item, MetadataIndex};
use self::layouts::LAYOUTS;
pub(crate) use self::layouts::{Layout, Size, VARIABLE_TYPE};
use self::vocabulary::Vocabulary;
use crate::bitstream::Record;

/// Converts nodes and records. It remembers the words that it has interned.
#[derive(Clone)]
pub(crate) struct NodeCodec<'cx> {
    cx: &'cx Context,
    /// The kind and the labels of each layout.
    names: Vec<(Name, Vec<Name>)>,
    words: FxHashMap<(Vocabulary, u64), Metadata>,
    numbers: FxHashMap<(Vocabulary, Name), Option<u64>>,
}

impl<'cx> NodeCodec<'cx> {
    pub(crate) fn new(cx: &'cx Context) -> Self {
        let intern = |layout: &Layout| {
            let labels = layout.fields.iter().map(|field| cx.name(field.label));
            (cx.name(layout.kind), labels.collect())
        };
        Self {
            cx,
            names: LAYOUTS.iter().map(intern).collect(),
            words: FxHashMap::default(),
            numbers: FxHashMap::default(),
        }
    }
}

/// A `!DILocation` that is not a node with an id. An instruction's is a record after it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct DebugLoc {
    /// The line, the column, the ids plus one of the scope and of `inlinedAt`, `isImplicitCode`,
    /// `atomGroup` and `atomRank`.
    operands: [u64; 7],
    /// How many of them are written. Only releases from LLVM 21 on have the last two.
    count: usize,
}

impl DebugLoc {
    const SCOPE: usize = 2;
    const LEAST_COUNT: usize = 5;

    /// From the operands of the record after an instruction.
    #[inline]
    pub(crate) fn new(operands: &[u64]) -> Self {
        Self {
            operands: std::array::from_fn(|index| operands.get(index).copied().unwrap_or(0)),
            count: if operands.len() > Self::LEAST_COUNT {
                7
            } else {
                Self::LEAST_COUNT
            },
        }
    }

    /// From the operands of a node's record, which start with a flag and have the scope's own id.
    pub(crate) fn of_node(operands: &[u64]) -> Self {
        let mut location = Self::new(operands.get(1..).unwrap_or_default());
        location.operands[Self::SCOPE] = location.operands[Self::SCOPE].wrapping_add(1);
        location
    }

    #[inline]
    pub(crate) fn operands(&self) -> &[u64] {
        &self.operands[..self.count]
    }

    /// The ids plus one of the nodes that it refers to, which are 0 for none.
    #[inline]
    pub(crate) fn scope_and_inlined_at(&self) -> [u64; 2] {
        [self.operands[Self::SCOPE], self.operands[Self::SCOPE + 1]]
    }

    /// The record of an equal node.
    pub(crate) fn to_node(self, offset: u32) -> Record {
        let mut operands = [&[0], self.operands()].concat();
        operands[1 + Self::SCOPE] = operands[1 + Self::SCOPE].wrapping_sub(1);
        Record {
            code: crate::codes::metadata::LOCATION,
            operands,
            blob: 0..0,
            offset,
        }
    }
}
