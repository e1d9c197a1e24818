//! Prints an op by copying the text of the last one of its shape, and putting in the names of its own operands.

use inreg_ir::{Op, Value};
use smallvec::SmallVec;

use super::Printer;

/// Longer texts are mostly types, which are remembered anyway.
const LONGEST: usize = 160;
const MOST_NAMES: usize = 8;

/// The text of an op after its name, without its operands.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    text: [u8; LONGEST],
    length: u8,
    /// Where each name goes, and the index of its operand.
    names: [(u8, u8); MOST_NAMES],
    name_count: u8,
}

/// The values that have been printed, with where each name starts and ends.
pub(super) type Recording = SmallVec<[(Value, usize, usize); MOST_NAMES]>;

impl Printer<'_> {
    /// Prints what `print` prints for `op`.
    #[inline]
    pub(super) fn by_pattern(&mut self, op: Op, print: impl FnOnce(&mut Self)) {
        let body = self.body;
        let is_plain = body.edges(op).is_empty() && body.regions(op).is_empty();
        let Some(shape) = is_plain.then(|| body.shape(op)).flatten() else { return print(self) };
        if let Some(pattern) = self.memory.patterns.get(&shape) {
            let mut done = 0;
            for &(at, operand) in &pattern.names[..pattern.name_count.into()] {
                self.out.extend_from_slice(&pattern.text[std::mem::replace(&mut done, at.into())..at.into()]);
                self.memory.names.write(body.operands(op)[usize::from(operand)], &mut self.out);
            }
            return self.out.extend_from_slice(&pattern.text[done..pattern.length.into()]);
        }
        let start = self.out.len();
        self.recording = Some(Recording::new());
        print(self);
        if let Some(pattern) =
            self.recording.take().and_then(|names| generalize(&self.out, start, &names, body.operands(op)))
        {
            self.memory.patterns.insert(shape, pattern);
        }
    }
}

fn generalize(out: &[u8], start: usize, names: &Recording, operands: &[Value]) -> Option<Pattern> {
    // Another op may be indented differently.
    if out.len() - start > LONGEST || names.len() > MOST_NAMES || out[start..].contains(&b'\n') {
        return None;
    }
    let mut pattern =
        Pattern { text: [0; LONGEST], length: 0, names: [(0, 0); MOST_NAMES], name_count: names.len() as u8 };
    let mut append = |text: &[u8]| {
        pattern.text[pattern.length.into()..][..text.len()].copy_from_slice(text);
        pattern.length += text.len() as u8;
        pattern.length
    };
    let mut done = start;
    for (slot, &(value, name_start, name_end)) in pattern.names.iter_mut().zip(names) {
        // An operand that is there twice could be either of its uses.
        let mut uses = operands.iter().zip(0..).filter(|&(&operand, _)| operand == value);
        *slot = (append(&out[done..name_start]), uses.next().filter(|_| uses.next().is_none())?.1);
        done = name_end;
    }
    append(&out[done..]);
    Some(pattern)
}
