//! Names values and blocks as MLIR does.
//!
//! A region's own values are numbered first. Each region nested in it then counts on from there, so
//! sibling regions reuse numbers, except in the generic form, where no number is used twice.
//!
//! An op that is kept as text may define names inside itself. Those stay as they are written, and
//! the values of its function are named around them.

use inreg_base::{Id, IdVec, write_number};
use inreg_ir::decl::Arity;
use inreg_ir::{Attr, Block, Body, Op, Region, Traits, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Printer;
use super::holes::Hole;
use super::patterns::Recorded;
use crate::Syntax;
use crate::format::Format;
use crate::text::KeptText;

type Word = SmallVec<[u8; 24]>;

#[derive(Clone, Copy)]
enum Stem {
    /// `%7`
    Number(u32),
    /// `%arg7`
    Argument(u32),
    /// `%cst`, as an index into `words`.
    Word(u32),
}

/// A value's name. Several results may share a stem, as `%7#0` and `%7#1`.
#[derive(Clone, Copy)]
struct Label {
    stem: Stem,
    member: u32,
    members: u32,
}

#[derive(Clone, Copy, Default)]
struct Counters {
    value: u32,
    argument: u32,
    conflict: u32,
}

/// How many values and how many arguments have numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct NameCounts {
    pub(super) values: u32,
    pub(super) arguments: u32,
}

fn next(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}

/// A region to number, with what it inherits from the one around it.
struct Pending {
    region: Region,
    counters: Counters,
    /// The length of `in_scope`.
    height: usize,
    function: Option<Op>,
}

impl Pending {
    fn new(region: Region, function: Option<Op>) -> Self {
        Self {
            region,
            counters: Counters::default(),
            height: 0,
            function,
        }
    }
}

#[derive(Default)]
pub(super) struct ValueNames {
    labels: IdVec<Value, Label>,
    block_numbers: IdVec<Block, u32>,
    words: Vec<Word>,
    /// The words that the current region and those around it use, as a set and as a stack of
    /// indices.
    taken: FxHashSet<Word>,
    in_scope: Vec<usize>,

    pending: Vec<Pending>,
    counters: Counters,
    suggestion: String,
    /// The ops that are kept as text, each with its function.
    pub(super) text_ops: Vec<(Op, Option<Op>)>,
    /// The names inside those, for each function, and under `None` for all that is outside
    /// functions.
    reserved: FxHashSet<(Option<Op>, Word)>,
    /// The outermost op around the current region that is not a symbol table.
    function: Option<Op>,
    /// Whether numbers are left as holes, since other parts of the module come before them.
    is_relative: bool,
    /// Whether any results share a stem.
    has_groups: bool,
}

impl ValueNames {
    /// Names the results of `ops`, which are in one block, and all that is inside them.
    pub(super) fn assign(
        &mut self,
        body: &Body<'_>,
        ops: impl Iterator<Item = Op> + Clone,
        syntax: &Syntax,
        generic: bool,
    ) {
        self.is_relative = false;
        self.reserved.clear();
        self.number_all(body, ops.clone(), syntax, generic);
        // Most bodies have no text, and finding that out beforehand would take a walk of its own.
        for &(op, function) in &self.text_ops {
            for name in KeptText::of(body, op).inner_names() {
                self.reserved
                    .extend([(function, name.into()), (None, name.into())]);
            }
        }
        if !self.reserved.is_empty() {
            self.number_all(body, ops, syntax, generic);
        }
    }

    /// Whether a value's name has a number after it, as `%7#1` has.
    #[inline]
    pub(super) fn is_in_group(&self, value: Value) -> bool {
        self.has_groups && self.labels[value].members > 1
    }

    /// Lets the numbers of the generic form count on from those of other parts, and returns how
    /// many there are. That cannot be done around the names inside a text.
    pub(super) fn make_relative(&mut self) -> Option<NameCounts> {
        self.is_relative = true;
        self.text_ops.is_empty().then_some(NameCounts {
            values: self.counters.value,
            arguments: self.counters.argument,
        })
    }

    fn number_all(
        &mut self,
        body: &Body<'_>,
        ops: impl Iterator<Item = Op>,
        syntax: &Syntax,
        generic: bool,
    ) {
        let format_of = |op| {
            let declared = syntax.op(body.cx(), body.kind(op));
            declared.filter(|_| !generic).map(|(_, format)| format)
        };
        self.text_ops.clear();
        self.labels.grow(
            body.value_count(),
            Label {
                stem: Stem::Number(0),
                member: 0,
                members: 1,
            },
        );
        self.block_numbers.grow(body.block_count(), 0);
        self.words.clear();
        self.taken.clear();
        self.in_scope.clear();
        self.counters = Counters::default();
        self.function = None;
        self.has_groups = false;
        ops.for_each(|op| self.number_op(body, op, format_of));
        self.pass_on_scope(0);
        while let Some(Pending {
            region,
            counters,
            height,
            function,
        }) = self.pending.pop()
        {
            self.function = function;
            if !generic {
                self.counters = counters;
            }
            for word in self.in_scope.drain(height..) {
                self.taken.remove(&self.words[word]);
            }
            let first_nested = self.pending.len();
            self.number_region(body, region, format_of);
            self.pass_on_scope(first_nested);
        }
    }

    /// Lets the pending regions from `first` on inherit from the one that was just numbered.
    fn pass_on_scope(&mut self, first: usize) {
        for nested in &mut self.pending[first..] {
            nested.counters = self.counters;
            nested.height = self.in_scope.len();
        }
    }

    fn number_region<'a>(
        &mut self,
        body: &Body<'_>,
        region: Region,
        format_of: impl Fn(Op) -> Option<&'a Format> + Copy,
    ) {
        let namer = body
            .owner(region)
            .and_then(format_of)
            .and_then(|format| format.argument_namer);
        for (block, number) in body.blocks(region).zip(0..) {
            self.block_numbers[block] = number;
            for (index, &argument) in body.args(block).iter().enumerate() {
                let stem = match namer
                    .filter(|_| number == 0)
                    .and_then(|namer| namer(body, block, index))
                {
                    Some(word) => self.unique(word.as_bytes().into()),
                    None if number == 0 => self.next_argument(),
                    None => self.next_number(),
                };
                self.label(&[argument], stem);
            }
            for op in body.ops(block) {
                self.number_op(body, op, format_of);
            }
        }
    }

    #[inline(always)]
    fn number_op<'a>(
        &mut self,
        body: &Body<'_>,
        op: Op,
        format_of: impl Fn(Op) -> Option<&'a Format>,
    ) {
        for &nested in body.regions(op) {
            let function = self
                .function
                .or_else(|| (!body.has(op, Traits::SYMBOL_TABLE)).then_some(op));
            self.pending.push(Pending::new(nested, function));
        }
        if body.is_kept_as_text(op) {
            self.number_text_results(body, op);
        } else if !body.results(op).is_empty() {
            let format = format_of(op).filter(|format| format.names_results);
            self.number_results(body, op, format);
        }
    }

    /// Each result that has a name starts a group. The results before the first such share a
    /// number.
    #[inline]
    fn number_results(&mut self, body: &Body<'_>, op: Op, format: Option<&Format>) {
        let results = body.results(op);
        let mut start = 0;
        let mut stem = None;
        for index in 0..if format.is_some() { results.len() } else { 0 } {
            if let Some(word) = format.and_then(|format| self.suggest(body, op, index, format)) {
                if index > 0 {
                    self.label_group(&results[start..index], stem);
                }
                (start, stem) = (index, Some(self.unique(word)));
            }
        }
        self.label_group(&results[start..], stem);
    }

    /// Some dialects give a meaning to the names of results, so those of a text stay if they can.
    #[cold]
    fn number_text_results(&mut self, body: &Body<'_>, op: Op) {
        self.text_ops.push((op, self.function));
        let mut results = body.results(op);
        for (name, count) in KeptText::of(body, op).result_groups() {
            let number = name.strip_prefix(b"arg").unwrap_or(name);
            let is_word = number.is_empty() || !number.iter().all(u8::is_ascii_digit);
            let stem = is_word.then(|| self.unique(name.into()));
            self.label_group(
                results
                    .split_off(..count)
                    .expect("no pass changes the results of a text"),
                stem,
            );
        }
    }

    #[inline]
    fn next_number(&mut self) -> Stem {
        while self.is_reserved_number("", self.counters.value) {
            self.counters.value += 1;
        }
        Stem::Number(next(&mut self.counters.value))
    }

    fn next_argument(&mut self) -> Stem {
        while self.is_reserved_number("arg", self.counters.argument) {
            self.counters.argument += 1;
        }
        Stem::Argument(next(&mut self.counters.argument))
    }

    #[inline]
    fn is_reserved_number(&self, prefix: &str, number: u32) -> bool {
        !self.reserved.is_empty() && self.is_reserved(format!("{prefix}{number}").as_bytes())
    }

    #[inline]
    fn is_reserved(&self, name: &[u8]) -> bool {
        !self.reserved.is_empty() && self.reserved.contains(&(self.function, name.into()))
    }

    fn suggest(&mut self, body: &Body<'_>, op: Op, index: usize, format: &Format) -> Option<Word> {
        self.suggestion.clear();
        format
            .result_namer
            .inspect(|namer| namer(body, op, index, &mut self.suggestion));
        if !self.suggestion.is_empty() {
            return Some(self.suggestion.as_bytes().into());
        }
        let groups = &body.decl(op)?.results;
        let group = (0..groups.len())
            .find(|&at| Arity::range(groups, body.results(op).len(), at).next() == Some(index))?;
        Some(groups[group].printed_name.as_ref()?.as_bytes().into())
    }

    #[inline]
    fn label_group(&mut self, values: &[Value], stem: Option<Stem>) {
        let stem = stem.unwrap_or_else(|| self.next_number());
        self.label(values, stem);
    }

    #[inline]
    fn label(&mut self, values: &[Value], stem: Stem) {
        self.has_groups |= values.len() > 1;
        for (&value, member) in values.iter().zip(0..) {
            self.labels[value] = Label {
                stem,
                member,
                members: values.len() as u32,
            };
        }
    }

    fn unique(&mut self, mut word: Word) -> Stem {
        let length = word.len();
        while self.is_reserved(&word) || !self.taken.insert(word.clone()) {
            word.truncate(length);
            word.push(b'_');
            word.extend_from_slice(
                itoa::Buffer::new()
                    .format(next(&mut self.counters.conflict))
                    .as_bytes(),
            );
        }
        self.in_scope.push(self.words.len());
        self.words.push(word);
        Stem::Word(self.words.len() as u32 - 1)
    }
}

/// Writing names.
impl ValueNames {
    #[inline]
    fn write_stem(&self, stem: Stem, out: &mut Vec<u8>) {
        out.push(b'%');
        match stem {
            Stem::Number(number) => self.write_number(number, Hole::Value, out),
            Stem::Argument(number) => {
                out.extend_from_slice(b"arg");
                self.write_number(number, Hole::Argument, out);
            }
            Stem::Word(index) => out.extend_from_slice(&self.words[index as usize]),
        }
    }

    #[inline]
    fn write_number(&self, number: u32, hole: Hole, out: &mut Vec<u8>) {
        if self.is_relative {
            out.extend_from_slice(&hole.encode(Attr::new(number as usize)));
        } else {
            write_number(number, out);
        }
    }

    #[inline]
    pub(super) fn write(&self, value: Value, out: &mut Vec<u8>) {
        let label = self.labels[value];
        self.write_stem(label.stem, out);
        if label.members > 1 {
            out.push(b'#');
            write_number(label.member, out);
        }
    }
}

impl Printer<'_> {
    /// Prints a value's name.
    #[inline]
    pub fn value(&mut self, value: Value) {
        let start = self.out.len();
        self.memory.names.write(value, &mut self.out);
        self.record(Recorded::Value(value), start);
    }

    /// Prints the names of values, with commas between them.
    #[inline]
    pub fn values(&mut self, values: &[Value]) {
        self.commas(values, |p, &value| p.value(value));
    }

    /// Prints a block's name.
    pub fn block_name(&mut self, block: Block) {
        self.str("^bb");
        write_number(self.block_number(block), &mut self.out);
    }

    pub(super) fn block_number(&self, block: Block) -> u32 {
        self.memory.names.block_numbers[block]
    }

    /// Prints `%a, %b:2 = `.
    #[inline]
    pub(super) fn result_names(&mut self, results: &[Value]) {
        let mut index = 0;
        while let Some(&first) = results.get(index) {
            let label = self.memory.names.labels[first];
            self.memory.names.write_stem(label.stem, &mut self.out);
            if label.members > 1 {
                self.byte(b':');
                self.int(label.members);
            }
            index += label.members as usize;
            if index < results.len() {
                self.str(", ")
            } else {
                self.str(" = ")
            }
        }
    }
}
