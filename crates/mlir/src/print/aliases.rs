//! Names the aliases as `mlir-opt` does.
//!
//! Aliases are sorted by depth, so that each is defined before it is used, then by name, then in
//! the order in which they were found. Equal names get suffixes.

use inreg_base::{IdVec, write_number};
use inreg_ir::Attr;

use super::search::{Search, Timing, Visit};

/// Stems are padded to this length, as a copy of a fixed length needs no call.
const PADDED: usize = 32;

/// The name of every alias of a file.
pub(super) struct AliasNames {
    /// Each with its `#` and its padding, and its length without that.
    stems: Vec<(Vec<u8>, usize)>,
    /// For each attribute with an alias, its index in `stems` and its suffix.
    names: IdVec<Attr, (u32, u32)>,
    /// The aliases that are defined before the module, in order.
    pub(super) early: Vec<Attr>,
    /// Those that are defined after it.
    pub(super) late: Vec<Attr>,
}

impl AliasNames {
    pub(super) fn new(
        Search {
            attrs: visits,
            stems,
            found,
            ..
        }: Search<'_>,
    ) -> Self {
        // Stems were told apart by address, and two attributes may share one spelling.
        let ranks: Vec<usize> = stems
            .iter()
            .map(|stem| stems.iter().filter(|other| *other < stem).count())
            .collect();
        // By depth, and then by rank.
        let mut groups: Vec<Vec<Vec<(Attr, u32, bool)>>> = Vec::new();
        for (attr, stem) in found {
            let Visit { depth, seen } = visits[attr];
            let group = grown_to(grown_to(&mut groups, depth as usize), ranks[stem as usize]);
            group.push((attr, stem, seen == Some(Timing::Late)));
        }

        let mut names = IdVec::default();
        let mut counts = vec![0; stems.len()];
        let mut early = Vec::new();
        let mut late = Vec::new();
        names.grow(visits.len(), (0, 0));
        for (rank, group) in groups
            .into_iter()
            .flat_map(|by_rank| by_rank.into_iter().enumerate())
        {
            for (attr, stem, is_late) in group {
                names[attr] = (stem, counts[rank]);
                counts[rank] += 1;
                if is_late { &mut late } else { &mut early }.push(attr);
            }
        }
        let pad = |stem: &&str| (format!("#{stem:PADDED$}").into_bytes(), 1 + stem.len());
        Self {
            stems: stems.iter().map(pad).collect(),
            names,
            early,
            late,
        }
    }

    #[inline]
    pub(super) fn write(&self, attr: Attr, out: &mut Vec<u8>) {
        let (stem, suffix) = self.names[attr];
        let (padded, length) = &self.stems[stem as usize];
        let end = out.len() + length;
        if *length <= PADDED {
            out.extend_from_slice(&padded[..PADDED])
        } else {
            out.extend_from_slice(padded)
        }
        out.truncate(end);
        if suffix > 0 {
            write_number(suffix, out);
        }
    }
}

/// The list at `index`, which is added if there are too few.
#[inline]
fn grown_to<T>(lists: &mut Vec<Vec<T>>, index: usize) -> &mut Vec<T> {
    if index >= lists.len() {
        lists.resize_with(index + 1, Vec::new);
    }
    &mut lists[index]
}
