//! What a function's values and blocks are called in the output.
//!
//! A name stays. The rest are numbered without gaps, as LLVM 14 requires, except that a value which
//! a pass made from `%x` is called `%x.0`, `%x.1` and so on.

use std::hash::BuildHasher;

use inreg_base::IdVec;
use inreg_ir::{Block, Body, Region, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::tokens::{is_plain_name, write_name};
use crate::module::{LocalNames, is_inline};

/// LLVM cuts names at 1,024 bytes, and would cut the suffix off a longer one.
const LONGEST_BASE: usize = 1000;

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
    /// Whether the body holds a whole module. Its tables then outlast one function, and two values
    /// in a function may have one name.
    is_for_module: bool,
    values: IdVec<Value, Called>,
    blocks: IdVec<Block, Option<u32>>,
    next_number: u32,
    /// A named value, and a suffix for its name.
    derived: Vec<(Value, u32)>,
    /// The named values of the body by the offsets of their locations, once they are needed.
    origins: Option<Vec<(u32, Value)>>,
    /// The next suffix to try after the name of a value.
    suffixes: FxHashMap<Value, u32>,
    /// The hashes of the function's names, once they are needed. A collision only costs a name.
    taken: Option<FxHashSet<u64>>,
    candidate: Vec<u8>,
}

impl Numbering {
    pub(super) fn for_module() -> Self {
        Self {
            is_for_module: true,
            ..Self::default()
        }
    }

    /// Numbers a function, and says whether all that have names keep them.
    pub(super) fn compute(&mut self, body: &Body<'_>, names: &LocalNames, region: Region) -> bool {
        if !self.is_for_module {
            self.values.clear();
            self.blocks.clear();
            self.origins = None;
        }
        self.values.grow(body.value_count(), Called::AsWritten);
        self.blocks.grow(body.block_count(), None);
        self.derived.clear();
        self.taken = None;
        self.next_number = 0;
        if !self.suffixes.is_empty() {
            self.suffixes = FxHashMap::default();
        }
        let mut seen = self.is_for_module.then(FxHashSet::default);
        let mut keeps_names = true;
        let mut keeps = |name: Option<&[u8]>| {
            name.is_some_and(|name| {
                let is_first = seen.as_mut().is_none_or(|seen| seen.insert(hash(name)));
                keeps_names &= is_first;
                is_first
            })
        };
        for_each_local(body, region, |local| match local {
            Local::Block(block) => {
                self.blocks[block] = (!keeps(names.block(block))).then(|| self.take_number())
            }
            Local::Value(value) if keeps(names.value(value)) => {
                self.values[value] = Called::AsWritten
            }
            Local::Value(value) => {
                let is_new = names.is_new(value);
                let derived = is_new.then(|| self.derive(body, names, region, value));
                self.values[value] = derived
                    .flatten()
                    .unwrap_or_else(|| Called::Number(self.take_number()));
            }
        });
        keeps_names
    }

    #[inline]
    fn take_number(&mut self) -> u32 {
        self.next_number += 1;
        self.next_number - 1
    }

    /// A free name after that of the instruction that `value` comes from, if that has a plain one.
    fn derive(
        &mut self,
        body: &Body<'_>,
        names: &LocalNames,
        region: Region,
        value: Value,
    ) -> Option<Called> {
        let offset = |value| body.value_location(value).offset;
        let origins = self.origins.get_or_insert_with(|| {
            let mut all = Vec::from_iter(names.named_values().map(|named| (offset(named), named)));
            all.sort();
            all
        });
        let first = origins.partition_point(|origin| origin.0 < offset(value));
        let &(_, origin) = origins
            .get(first)
            .filter(|origin| origin.0 == offset(value))?;
        let base = names.value(origin)?;
        if base.len() > LONGEST_BASE || !is_plain_name(base) {
            return None;
        }
        let taken = self.taken.get_or_insert_with(|| {
            let mut taken = FxHashSet::default();
            for_each_local(body, region, |local| {
                let name = match local {
                    Local::Block(block) => names.block(block),
                    Local::Value(value) => names.value(value),
                };
                let could_clash = |name: &&[u8]| name.last().is_some_and(u8::is_ascii_digit);
                taken.extend(name.filter(could_clash).map(hash));
            });
            taken
        });
        let suffix = self.suffixes.entry(origin).or_default();
        loop {
            self.candidate.clear();
            self.candidate.extend_from_slice(base);
            write_number(&mut self.candidate, b'.', *suffix);
            *suffix += 1;
            if taken.insert(hash(&self.candidate)) {
                self.derived.push((origin, *suffix - 1));
                return Some(Called::Derived(self.derived.len() as u32 - 1));
            }
        }
    }

    /// The number of a block that has no name.
    #[inline]
    pub(super) fn block_number(&self, block: Block) -> Option<u32> {
        self.blocks[block]
    }
}

fn hash(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

enum Local {
    Block(Block),
    Value(Value),
}

/// Visits a function's blocks and values in the order in which LLVM numbers them.
#[inline]
fn for_each_local(body: &Body<'_>, region: Region, mut visit: impl FnMut(Local)) {
    for block in body.blocks(region) {
        // Parameters come before the label of their block, and phis after theirs.
        let is_entry = body.entry(region) == Some(block);
        if !is_entry {
            visit(Local::Block(block));
        }
        body.args(block)
            .iter()
            .for_each(|&arg| visit(Local::Value(arg)));
        if is_entry {
            visit(Local::Block(block));
        }
        for op in body.ops(block).filter(|&op| !is_inline(body.kind(op))) {
            body.results(op)
                .iter()
                .for_each(|&result| visit(Local::Value(result)));
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    pub numbering: &'a Numbering,
    pub local: &'a LocalNames,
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
                let (origin, suffix) = self.numbering.derived[index as usize];
                out.push(b'%');
                out.extend_from_slice(self.local.value(origin).unwrap_or_default());
                write_number(out, b'.', suffix);
            }
            Called::AsWritten => {
                let Some(name) = self.local.value(value) else {
                    return false;
                };
                out.push(b'%');
                write_name(out, name);
            }
        }
        true
    }

    /// Writes the label of a block, without a `%` or a colon.
    pub(super) fn write_label(self, out: &mut Vec<u8>, block: Block) {
        match self.numbering.blocks[block] {
            Some(number) => inreg_base::write_number(number, out),
            None => write_name(out, self.local.block(block).unwrap_or_default()),
        }
    }
}

/// Writes a byte and then a number.
#[inline]
pub(super) fn write_number(out: &mut Vec<u8>, prefix: u8, number: u32) {
    out.push(prefix);
    inreg_base::write_number(number, out);
}
