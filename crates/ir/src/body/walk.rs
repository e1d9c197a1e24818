//! Visiting ops in the order of the text, with no stack.

use super::{Body, Op, Region};

/// Whether a walk goes into the regions of the op that it is at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Regions {
    Enter,
    Skip,
}

struct Walk<'b, 'cx> {
    body: &'b Body<'cx>,
    next: Option<Op>,
    /// The op that the walk stays inside.
    root: Option<Op>,
}

impl Iterator for Walk<'_, '_> {
    type Item = Op;

    // A call would cost more than the step.
    #[inline(always)]
    fn next(&mut self) -> Option<Op> {
        let op = self.next?;
        self.next = self.body.next_in_walk(op, Regions::Enter, self.root);
        Some(op)
    }
}

impl Body<'_> {
    /// `root` and every op inside it, in the order of the text.
    pub fn walk(&self, root: Op) -> impl Iterator<Item = Op> {
        Walk {
            body: self,
            next: Some(root),
            root: Some(root),
        }
    }

    /// Every op of the body, in the order of the text.
    pub fn walk_all(&self) -> impl Iterator<Item = Op> {
        Walk {
            body: self,
            next: self.first_op(self.top()),
            root: None,
        }
    }

    #[inline(always)]
    pub(super) fn next_in_walk(&self, op: Op, regions: Regions, root: Option<Op>) -> Option<Op> {
        let data = &self.ops[op];
        let has_regions = |extra| self.extras[extra].regions.len() > 0;
        let first_of_next_block = || self.first_op(self.next_block(data.block?)?);
        if Some(op) != root
            && !data.extra.is_some_and(has_regions)
            && let Some(next) = data.next.or_else(first_of_next_block)
        {
            return Some(next);
        }
        self.next_in_other_region(op, regions, root)
    }

    #[inline(never)]
    fn next_in_other_region(&self, mut op: Op, regions: Regions, root: Option<Op>) -> Option<Op> {
        let first_from = |block| {
            std::iter::successors(block, |&b| self.next_block(b)).find_map(|b| self.first_op(b))
        };
        let first_in = |regions: &[Region]| {
            regions
                .iter()
                .find_map(|&region| first_from(self.entry(region)))
        };
        if regions == Regions::Enter
            && let Some(inner) = first_in(self.regions(op))
        {
            return Some(inner);
        }
        while Some(op) != root {
            let block = self.block_of(op)?;
            if let Some(next) = self
                .next_op(op)
                .or_else(|| first_from(self.next_block(block)))
            {
                return Some(next);
            }
            op = self.block_owner(block)?;
            let regions = self.regions(op);
            let done = self.regions[self.region_of(block)?].index as usize;
            if let Some(next) = first_in(&regions[done + 1..]) {
                return Some(next);
            }
        }
        None
    }
}
