//! Finds the accesses that may concern a site, without looking at the others.
//!
//! Accesses are sorted by what they can alias. A run of neighbours from one [family](Family) is
//! stepped over at once, which is what keeps a long unrolled block linear.

use std::ops::Range;

use inreg_analysis::{Object, Origin, Pointer};

use crate::model::address::{Address, Family};

use crate::model::scopes::{Position, Scope};
use crate::model::{Access, Mode, Model, Site};

/// A list of accesses. Each access is in one or two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum List {
    /// Those of one class of objects.
    Class(Object),
    /// Those through arguments, unknown memrefs and merges that are not private.
    Vague,
    /// Those of all objects that are not private.
    Exposed,
    /// The reads that a caller can make if an op unwinds to it.
    Caller,
}

struct Entry {
    key: (List, Mode, Position),
    family: Option<Family>,
    /// The indices of the neighbours that share its list, mode and family.
    run: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Forward,
    Backward,
}

impl Direction {
    /// Narrows a range to what comes after `position` in this direction.
    pub(crate) fn pass(self, range: &mut Range<Position>, position: Position) {
        match self {
            Self::Forward => range.start = position + 1,
            Self::Backward => range.end = position,
        }
    }

    /// The index of the first item, in this direction, whose key is in `keys`.
    fn first<T, K: Ord>(
        self,
        sorted: &[T],
        key: impl Fn(&T) -> K,
        keys: &Range<K>,
    ) -> Option<usize> {
        let at = match self {
            Self::Forward => sorted.partition_point(|item| key(item) < keys.start),
            Self::Backward => sorted
                .partition_point(|item| key(item) < keys.end)
                .checked_sub(1)?,
        };
        keys.contains(&key(sorted.get(at)?)).then_some(at)
    }

    fn nearest(self, positions: impl IntoIterator<Item = Option<Position>>) -> Option<Position> {
        let positions = positions.into_iter().flatten();
        if self == Self::Forward {
            positions.min()
        } else {
            positions.max()
        }
    }
}

pub(crate) struct Index<'m> {
    model: &'m Model,
    by_list: Vec<Entry>,
    by_address: Vec<(Address, Mode, Position)>,
    by_scope: Vec<(Address, Mode, Scope, Position)>,
}

/// The lists that an access at a site is in.
fn own_lists(model: &Model, site: Site) -> [Option<List>; 2] {
    let aliases = model.aliases();
    let class = Some(List::Class(aliases.class(site.pointer)));
    match aliases.origin(site.pointer) {
        _ if site.pointer == Pointer::CALLER => [Some(List::Caller), None],
        _ if aliases.is_private(site.pointer) => [class, None],
        Origin::Argument | Origin::Unknown | Origin::Merge => {
            [Some(List::Vague), Some(List::Exposed)]
        }
        _ => [class, Some(List::Exposed)],
    }
}

/// The lists that hold all that a site can alias.
fn rival_lists(model: &Model, site: Site) -> [Option<List>; 3] {
    let aliases = model.aliases();
    let class = Some(List::Class(aliases.class(site.pointer)));
    let origin = aliases.origin(site.pointer);
    // An op that may unwind is unknown code, so it already counts as reading all that has escaped.
    // Beyond that, a caller sees only the `llvm.noalias` arguments that it passed.
    let caller = matches!(origin, Origin::Exclusive | Origin::Merge).then_some(List::Caller);
    match origin {
        _ if aliases.is_private(site.pointer) => [class, None, caller],
        Origin::Argument | Origin::Unknown | Origin::Merge => [Some(List::Exposed), None, caller],
        _ => [class, Some(List::Vague), caller],
    }
}

impl<'m> Index<'m> {
    /// Indexes the accesses that `keep` accepts.
    pub(crate) fn new(model: &'m Model, keep: impl Fn(&Access) -> bool) -> Self {
        let mut index = Self {
            model,
            by_list: Vec::new(),
            by_address: Vec::new(),
            by_scope: Vec::new(),
        };
        for &Access { mode, site, .. } in model.accesses.iter().filter(|access| keep(access)) {
            let family = site.address.and_then(|address| model[address].family);
            let entry = |list| Entry {
                key: (list, mode, site.position),
                family,
                run: 0..0,
            };
            index
                .by_list
                .extend(own_lists(model, site).into_iter().flatten().map(entry));
            index
                .by_address
                .extend(site.address.map(|address| (address, mode, site.position)));
            index.by_scope.extend(
                site.address
                    .map(|address| (address, mode, site.scope, site.position)),
            );
        }
        index.by_list.sort_unstable_by_key(|entry| entry.key);
        index.by_address.sort_unstable();
        index.by_scope.sort_unstable();
        let mut start = 0;
        for run in index
            .by_list
            .chunk_by_mut(|a, b| (a.key.0, a.key.1, a.family) == (b.key.0, b.key.1, b.family))
        {
            let end = start + run.len();
            run.iter_mut().for_each(|entry| entry.run = start..end);
            start = end;
        }
        index
    }

    /// The first access in `range` that may touch the site's memory, when both are in one run of
    /// `within`.
    pub(crate) fn rival(
        &self,
        site: Site,
        mode: Mode,
        within: Scope,
        range: Range<Position>,
        direction: Direction,
    ) -> Option<&'m Access> {
        if range.is_empty() {
            return None;
        }
        let model = self.model;
        let fixed = site
            .address
            .filter(|&address| model.scopes.encloses(model[address].home, within));
        let family = fixed.and_then(|address| model[address].family);
        let in_list = |list: Option<List>| {
            let keys = (list?, mode, range.start)..(list?, mode, range.end);
            let mut entry =
                &self.by_list[direction.first(&self.by_list, |entry| entry.key, &keys)?];
            if family.is_some() && entry.family == family {
                let past = if direction == Direction::Forward {
                    entry.run.end
                } else {
                    entry.run.start.checked_sub(1)?
                };
                entry = self.by_list.get(past)?;
            }
            keys.contains(&entry.key).then_some(entry.key.2)
        };
        let others = rival_lists(model, site).map(in_list);
        let same = fixed.and_then(|address| self.nearest_at(address, mode, range, direction));
        direction
            .nearest(others.into_iter().chain([same]))
            .map(|position| &model[position])
    }

    fn nearest_at(
        &self,
        address: Address,
        mode: Mode,
        range: Range<Position>,
        way: Direction,
    ) -> Option<Position> {
        let keys = (address, mode, range.start)..(address, mode, range.end);
        way.first(&self.by_address, |&key| key, &keys)
            .map(|at| self.by_address[at].2)
    }

    /// The last load or store of an address in `range`.
    pub(crate) fn last_at(&self, address: Address, range: Range<Position>) -> Option<&'m Access> {
        let last = [Mode::Read, Mode::Write]
            .map(|mode| self.nearest_at(address, mode, range.clone(), Direction::Backward));
        Direction::Backward
            .nearest(last)
            .map(|position| &self.model[position])
    }

    /// Every load and store of an address in `range`, in order.
    pub(crate) fn all_at(&self, address: Address, range: Range<Position>) -> Vec<&'m Access> {
        let find = |mode, position| {
            self.by_address
                .partition_point(|&key| key < (address, mode, position))
        };
        let of = |mode| &self.by_address[find(mode, range.start)..find(mode, range.end)];
        let mut all: Vec<_> = of(Mode::Read)
            .iter()
            .chain(of(Mode::Write))
            .map(|key| &self.model[key.2])
            .collect();
        all.sort_by_key(|access| access.site.position);
        all
    }

    /// The first access of an address in `range` that has one of `modes` and is directly in
    /// `scope`.
    pub(crate) fn directly_in(
        &self,
        scope: Scope,
        address: Address,
        modes: &[Mode],
        range: Range<Position>,
        direction: Direction,
    ) -> Option<&'m Access> {
        let first = |&mode: &Mode| {
            let keys = (address, mode, scope, range.start)..(address, mode, scope, range.end);
            direction
                .first(&self.by_scope, |&key| key, &keys)
                .map(|at| self.by_scope[at].3)
        };
        direction
            .nearest(modes.iter().map(first))
            .map(|position| &self.model[position])
    }
}
