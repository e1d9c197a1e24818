//! Where the live variables are at one point, and how room is made for one more.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use inreg_base::IdVec;
use inreg_ir::Type;

use super::liveness::{Distance, Live, NEVER};
use super::program::{Place, Program, Slot, Var};
use super::webs::Webs;
use crate::za::{ROWS, Tile, Width};

/// No two variables in a layout overlap.
pub(super) type Layout = BTreeMap<Var, Place>;

/// Changes layouts. The moves that a change takes are found afterwards, by comparing.
pub(super) struct Placer<'a> {
    pub(super) program: &'a Program,
    pub(super) webs: Webs,
    pub(super) slots: IdVec<Slot, Type>,
}

fn tiles(layout: &Layout) -> impl Iterator<Item = (Var, Tile)> + Clone {
    layout
        .iter()
        .filter_map(|(&var, place)| Some((var, place.tile()?)))
}

fn taken(layout: &Layout) -> u16 {
    tiles(layout).fold(0, |taken, (_, tile)| taken | tile.mask())
}

impl Placer<'_> {
    /// Puts `var`, which has no place, in ZA if that takes evicting only variables that are needed
    /// later than `distance`; in any case if there is no distance. Otherwise it goes to memory.
    pub(super) fn place(
        &mut self,
        layout: &mut Layout,
        var: Var,
        distance: Option<Distance>,
        live: &Live,
    ) {
        let Some(width) = self.program.vars[var].width else {
            return self.put_in_memory(layout, var, live);
        };
        let Some(victims) = self.victims(layout, width, distance, live) else {
            return self.put_in_memory(layout, var, live);
        };
        for victim in victims {
            self.put_in_memory(layout, victim, live);
        }
        self.put_in_za(layout, var, width);
    }

    /// Belady's rule: those that are needed last go first.
    fn victims(
        &self,
        layout: &Layout,
        width: Width,
        distance: Option<Distance>,
        live: &Live,
    ) -> Option<Vec<Var>> {
        let mut free = ROWS - taken(layout).count_ones();
        let mut candidates: Vec<_> = tiles(layout)
            .map(|(var, _)| (live.distance(var).unwrap_or(NEVER), var))
            .collect();
        candidates.retain(|&(other, _)| distance.is_none_or(|distance| other > distance));
        candidates.sort_unstable();
        let mut victims = Vec::new();
        while free < width.rows() {
            let (_, victim) = candidates.pop()?;
            free += self.program.size(victim);
            victims.push(victim);
        }
        // A large victim may have made room for the small ones before it.
        victims.reverse();
        victims.retain(|&victim| {
            let is_spared = free - width.rows() >= self.program.size(victim);
            free -= if is_spared {
                self.program.size(victim)
            } else {
                0
            };
            !is_spared
        });
        Some(victims)
    }

    /// There must be enough free rows. If they do not make up a tile, smaller tiles move aside. As
    /// all sizes are powers of two, some tile of this width holds only smaller ones, and each of
    /// those finds room in the same way.
    pub(super) fn put_in_za(&mut self, layout: &mut Layout, var: Var, width: Width) {
        let taken = taken(layout);
        let preferred = self
            .webs
            .preference(var)
            .and_then(Place::tile)
            .filter(|tile| tile.mask() & taken == 0);
        if let Some(tile) = preferred.or_else(|| Tile::best_fit(width, taken)) {
            layout.insert(var, Place::Za(tile));
            return;
        }
        let inside =
            |tile: Tile| tiles(layout).filter(move |(_, other)| other.mask() & tile.mask() != 0);
        let movable = width
            .tiles()
            .filter(|&tile| inside(tile).all(|(_, other)| other.width > width));
        let tile = movable
            .min_by_key(|tile| (tile.mask() & taken).count_ones())
            .expect("there are enough free rows");
        let mut displaced: Vec<_> = inside(tile).collect();
        displaced.sort_by_key(|(_, tile)| Reverse(tile.width.rows()));
        layout.retain(|var, _| displaced.iter().all(|(other, _)| other != var));
        layout.insert(var, Place::Za(tile));
        for (var, tile) in displaced {
            self.put_in_za(layout, var, tile.width);
        }
    }

    /// Leaves the slots that other live variables will want back, to save copies from one slot to
    /// another.
    pub(super) fn put_in_memory(&mut self, layout: &mut Layout, var: Var, live: &Live) {
        let ty = self.program.vars[var].ty;
        let mut held: Vec<Place> = layout.values().copied().collect();
        held.extend(
            live.vars()
                .filter(|&other| other != var)
                .filter_map(|other| self.webs.preference(other)),
        );
        held.sort_unstable();
        let suitable = self
            .slots
            .keys()
            .filter(|&slot| self.slots[slot] == ty)
            .map(Place::Memory);
        let preferred = self
            .webs
            .preference(var)
            .filter(|place| place.tile().is_none());
        let free = preferred
            .into_iter()
            .chain(suitable)
            .find(|place| held.binary_search(place).is_err());
        let place = free.unwrap_or_else(|| Place::Memory(self.slots.push(ty)));
        layout.insert(var, place);
    }

    /// Gives `var` this place, if it is free.
    pub(super) fn try_put(&self, layout: &mut Layout, var: Var, place: Place) -> bool {
        let is_free = match place {
            Place::Za(tile) => tile.mask() & taken(layout) == 0,
            Place::Memory(_) => layout.values().all(|&held| held != place),
        };
        if is_free {
            layout.insert(var, place);
        }
        is_free
    }
}
