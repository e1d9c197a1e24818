//! Prints an op by copying the text of the last one of its shape, and putting in its own operands,
//! edges and symbol.

use std::ops::Range;
use std::rc::Rc;

use inreg_ir::{Attr, AttrKind, Block, Body, Op, Shape, Value};
use smallvec::SmallVec;

use super::Printer;

/// Longer texts are mostly types, which are remembered anyway.
const LONGEST: usize = 1024;
const PADDING: usize = 64;

/// What differs between ops of one shape.
#[derive(Clone, Copy)]
enum Blank {
    Operand(u8),
    /// The symbol in the attribute at an index.
    Symbol(u8),
    /// The edge at an index, with the values that it passes.
    Edge(u8),
}

/// The text of an op.
pub(super) struct Pattern {
    /// It is followed by padding, as a copy of a fixed length needs no call.
    text: Box<[u8]>,
    /// The dialect whose name would have been left out.
    default_dialect: Box<str>,
    /// Each with its place in the text.
    blanks: SmallVec<[(u16, Blank); 4]>,
    edge_count: usize,
}

/// Something that was printed, and may be a blank.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Recorded {
    Value(Value),
    Symbol,
    Edge(Block),
}

/// Those of one op, with where each is.
pub(super) type Recording = Vec<(Recorded, Range<usize>)>;

impl Printer<'_> {
    /// Prints an op without the names of its results and without its location.
    #[inline]
    pub fn bare_op(&mut self, op: Op) {
        let body = self.body;
        // The generic form counts the values on edges.
        let is_plain =
            body.regions(op).is_empty() && (body.edges(op).is_empty() || !self.options.generic);
        let Some(shape) = body
            .shape(op)
            .filter(|_| is_plain && !self.may_repeat_group(op))
        else {
            return self.spell_op(op);
        };
        let is_same = |a: &str, b: &str| a.len() == b.len() && (a.is_empty() || a == b);
        let fits = |pattern: &&Rc<Pattern>| {
            is_same(&pattern.default_dialect, self.default_dialect)
                && pattern.edge_count == body.edges(op).len()
        };
        let Some(pattern) = self.memory.patterns.get(shape).filter(fits).map(Rc::clone) else {
            return self.spell_and_learn(op, shape);
        };
        let start = self.out.len();
        let mut done = 0;
        for &(at, blank) in &pattern.blanks {
            pattern.copy(
                std::mem::replace(&mut done, at.into())..at.into(),
                &mut self.out,
            );
            match blank {
                Blank::Operand(index) => self
                    .memory
                    .names
                    .write(body.operands(op)[usize::from(index)], &mut self.out),
                Blank::Symbol(index) => write_symbol(body, op, index, &mut self.out),
                Blank::Edge(index) => self.edge(body.edges(op)[usize::from(index)]),
            }
        }
        pattern.copy(done..pattern.text.len() - PADDING, &mut self.out);
        if cfg!(debug_assertions) {
            let copied = self.out.split_off(start);
            self.spell_op(op);
            assert!(
                self.is_overfull() || copied == self.out[start..],
                "an op that is changed loses its shape"
            );
        }
    }

    /// Notes what has been printed since `start`, if a pattern is being learned.
    #[inline]
    pub(super) fn record(&mut self, what: Recorded, start: usize) {
        if let Some(recording) = &mut self.recording {
            recording.push((what, start..self.out.len()));
        }
    }

    #[inline(never)]
    fn spell_and_learn(&mut self, op: Op, shape: Shape) {
        let start = self.out.len();
        self.recording = Some(Recording::new());
        self.spell_op(op);
        if let Some(pattern) = self
            .recording
            .take()
            .and_then(|parts| self.generalize(op, start, &parts))
        {
            self.memory.patterns.insert(shape, Rc::new(pattern));
        }
    }

    fn generalize(&self, op: Op, start: usize, parts: &Recording) -> Option<Pattern> {
        let body = self.body;
        let out = &self.out;
        // Another op may be indented differently.
        if out.len() - start > LONGEST || memchr::memchr(b'\n', &out[start..]).is_some() {
            return None;
        }
        // A symbol is a blank only if the op has one, and that is the one symbol in the text.
        let is_symbol =
            |attr: Attr| matches!(self.cx.attr(attr), AttrKind::Symbol { nested: [], .. });
        let symbols = body
            .attrs(op)
            .iter()
            .zip(0..)
            .filter(|(attr, _)| is_symbol(attr.value));
        let mut symbol = None;
        if symbols.clone().next().is_some() {
            let index = only(symbols)?.1;
            let written = only(parts.iter().filter(|part| part.0 == Recorded::Symbol))?;
            let mut own = Vec::new();
            write_symbol(body, op, index, &mut own);
            symbol = Some((own == out[written.1.clone()]).then_some(Blank::Symbol(index))?);
        }
        let mut text = Vec::with_capacity(out.len() - start + PADDING);
        let mut blanks = SmallVec::new();
        let mut done = start;
        let mut edges = body.edges(op).iter().zip(0..=u8::MAX);
        for (what, range) in parts {
            let blank = match (what, symbol) {
                // An operand that is there twice could be either of its uses.
                (Recorded::Value(value), _) => Blank::Operand(
                    only(
                        body.operands(op)
                            .iter()
                            .zip(0..)
                            .filter(|used| used.0 == value),
                    )?
                    .1,
                ),
                (Recorded::Edge(target), _) => {
                    Blank::Edge(edges.next().filter(|edge| edge.0.target == *target)?.1)
                }
                (Recorded::Symbol, Some(symbol)) => symbol,
                (Recorded::Symbol, None) => continue,
            };
            text.extend_from_slice(&out[done..range.start]);
            blanks.push((text.len() as u16, blank));
            done = range.end;
        }
        text.extend_from_slice(&out[done..]);
        text.extend_from_slice(&[0; PADDING]);
        let default_dialect = self.default_dialect.into();
        let edge_count = body.edges(op).len();
        edges.next().is_none().then(|| Pattern {
            text: text.into(),
            default_dialect,
            blanks,
            edge_count,
        })
    }
}

impl Pattern {
    #[inline(always)]
    fn copy(&self, part: Range<usize>, out: &mut Vec<u8>) {
        let end = out.len() + part.len();
        match part.len() {
            ..=PADDING => out.extend_from_slice(&self.text[part.start..part.start + PADDING]),
            _ => out.extend_from_slice(&self.text[part]),
        }
        out.truncate(end);
    }
}

fn write_symbol(body: &Body<'_>, op: Op, index: u8, out: &mut Vec<u8>) {
    let AttrKind::Symbol { root, .. } = body.cx().attr(body.attrs(op)[usize::from(index)].value)
    else {
        unreachable!("the shape has a symbol there")
    };
    super::strings::write_symbol_or_hole(body.cx(), root, out);
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
