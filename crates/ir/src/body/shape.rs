//! Ops that differ only in which values they use.

use inreg_base::Id;

use super::{Body, Op};

const WORDS: usize = 16;

/// An op's kind and attributes, and the types of its operands and results. Real code has few of these, so what follows
/// from one alone is worth remembering.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    words: [u32; WORDS],
}

/// Remembers something about each of the shapes that were seen lately.
pub struct ShapeCache<T> {
    entries: Vec<Option<(Shape, T)>>,
}

impl<T> Default for ShapeCache<T> {
    fn default() -> Self {
        Self { entries: Vec::new() }
    }
}

impl Body<'_> {
    /// The op's shape, unless it has too many parts. Edges and regions are not in it.
    #[inline]
    pub fn shape(&self, op: Op) -> Option<Shape> {
        let (operands, results, attrs, groups) =
            (self.operands(op), self.results(op), self.attrs(op), self.group_sizes(op));
        if 2 + operands.len() + results.len() + 2 * attrs.len() > WORDS || groups.len() > 4 {
            return None;
        }
        // Each count is below 16, so it takes four bits.
        let counts = [operands.len(), results.len(), attrs.len()].map(|count| count as u32);
        let counts = groups.iter().chain(&counts).fold(0, |packed, count| packed << 4 | count);
        let (mut words, mut length) = ([0; WORDS], 0);
        let mut push = |word: usize| {
            words[length % WORDS] = word as u32;
            length += 1;
        };
        push(self.kind(op).index());
        push(counts as usize);
        operands.iter().for_each(|&operand| push(self.ty(operand).index()));
        results.iter().for_each(|&result| push(self.ty(result).index()));
        for attr in attrs {
            push(attr.name.attr().index());
            push(attr.value.index());
        }
        Some(Shape { words })
    }
}

impl<T> ShapeCache<T> {
    const BITS: u32 = 10;

    #[inline]
    fn place(shape: &Shape) -> usize {
        let pairs = shape.words.as_chunks::<2>().0.iter().map(|&[low, high]| u64::from(high) << 32 | u64::from(low));
        let hash = pairs.fold(0u64, |hash, pair| (hash.rotate_left(23) ^ pair).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        (hash >> (64 - Self::BITS)) as usize
    }

    /// What was remembered about `shape`, unless another has taken its place.
    #[inline]
    pub fn get(&self, shape: &Shape) -> Option<&T> {
        self.entries.get(Self::place(shape))?.as_ref().filter(|entry| entry.0 == *shape).map(|entry| &entry.1)
    }

    /// Remembers something about `shape`.
    pub fn insert(&mut self, shape: Shape, value: T) {
        self.entries.resize_with(1 << Self::BITS, || None);
        self.entries[Self::place(&shape)] = Some((shape, value));
    }
}
