//! The value of one slot at every position of the dominance order.
//!
//! A definition reaches an interval of that order, and those intervals nest, so one sweep with a
//! stack finds the innermost one everywhere.

use std::ops::Range;

use inreg_ir::Position;

/// A timeline with fewer changes is searched whole.
const FEWEST_INDEXED: usize = 256;

/// A value of the slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Definition {
    /// What it holds before any store.
    Default,
    /// What the access at an index stores.
    Store(u32),
    /// The meeting at an index, and which of its outputs.
    Merge(u32, u32),
}

#[derive(Default)]
pub(super) struct Timeline {
    /// The definitions that reach the sweep's position, with where each ends.
    open: Vec<(Position, Definition)>,
    /// The slot's value from each of these positions on.
    changes: Vec<(Position, Definition)>,
    /// For each run of `1 << shift` positions, how many changes come before it. A search of a long
    /// timeline would miss the cache at every step.
    index: Vec<u32>,
    shift: u32,
}

impl Timeline {
    pub(super) fn clear(&mut self) {
        self.changes.clear();
        self.index.clear();
    }

    /// Moves the sweep to `position`, and returns the slot's value there.
    #[inline]
    pub(super) fn advance(&mut self, position: Position) -> Definition {
        let innermost = |open: &[(Position, Definition)]| {
            open.last()
                .map_or(Definition::Default, |&(_, source)| source)
        };
        while let Some((end, _)) = self.open.pop_if(|(end, _)| *end <= position) {
            self.changes.push((end, innermost(&self.open)));
        }
        innermost(&self.open)
    }

    /// Moves the sweep to a definition.
    #[inline]
    pub(super) fn define(&mut self, reach: Range<Position>, source: Definition) {
        self.advance(reach.start);
        self.open.push((reach.end, source));
        self.changes.push((reach.start, source));
    }

    /// Ends the sweep. Every position is below `limit`.
    pub(super) fn finish(&mut self, limit: Position) {
        self.advance(Position::MAX);
        if self.changes.len() >= FEWEST_INDEXED {
            self.shift = (4 * u64::from(limit) / self.changes.len() as u64)
                .max(1)
                .ilog2();
            for (&(start, _), before) in self.changes.iter().zip(0..) {
                self.index.resize(
                    self.index.len().max((start >> self.shift) as usize + 1),
                    before,
                );
            }
            self.index.resize(
                (limit >> self.shift) as usize + 2,
                self.changes.len() as u32,
            );
        }
    }

    #[inline]
    pub(super) fn value_at(&self, position: Position) -> Definition {
        let run = (position >> self.shift) as usize;
        let (first, end) = match self.index.get(run..run + 2) {
            Some(&[first, end]) => (first as usize, end as usize),
            _ => (0, self.changes.len()),
        };
        let count =
            first + self.changes[first..end].partition_point(|&(start, _)| start <= position);
        self.changes[..count]
            .last()
            .map_or(Definition::Default, |&(_, source)| source)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_timeline_gives_the_innermost_definition() {
        // Each is nested in the one before it, or follows it after a gap of varying length.
        let starts = (0..400).map(|index| index * index / 8 + 10 * index);
        let reaches: Vec<_> = starts
            .flat_map(|start| [start..start + 8, start + 2..start + 5])
            .collect();
        let mut timeline = Timeline::default();
        let limit = reaches[reaches.len() - 2].end + 50;
        reaches
            .iter()
            .zip(0..)
            .for_each(|(reach, index)| timeline.define(reach.clone(), Definition::Store(index)));
        timeline.finish(limit);
        assert!(!timeline.index.is_empty());
        for position in (0..limit).step_by(3) {
            let innermost = reaches.iter().rposition(|reach| reach.contains(&position));
            assert!(
                timeline.value_at(position)
                    == innermost.map_or(Definition::Default, |at| Definition::Store(at as u32))
            );
        }
    }
}
