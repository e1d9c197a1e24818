//! Coalescing: the groups of variables that should share a place, and a tile for each group.
//!
//! Two variables join one web if one is passed to or overwritten by the other, and no two members
//! would be live at once. Webs are then coloured, the largest tiles first. If all get a colour,
//! following it needs no move but those between webs. The colours are only preferences, so nothing
//! here can make an allocation wrong.

use std::cmp::Reverse;

use inreg_base::IdVec;
use rustc_hash::FxHashSet;

use super::liveness::Liveness;
use super::loops::Loops;
use super::program::{Place, Program, Var};
use crate::za::Tile;

/// A web is named by its first variable.
pub(crate) struct Webs {
    leaders: IdVec<Var, Var>,
    preferences: IdVec<Var, Option<Place>>,
}

/// For each web, the webs that are live at once with it.
type Conflicts = IdVec<Var, FxHashSet<Var>>;

impl Webs {
    pub(crate) fn of(program: &Program, loops: &Loops, liveness: &Liveness) -> Self {
        let mut webs = Webs {
            leaders: IdVec::default(),
            preferences: IdVec::default(),
        };
        for var in program.vars.keys() {
            webs.leaders.push(var);
            webs.preferences.push(None);
        }
        let mut conflicts = conflicts(program, liveness);
        for (a, b) in affinities(program, loops, liveness) {
            webs.join(a, b, &mut conflicts);
        }
        for var in program.vars.keys() {
            webs.leaders[var] = webs.leaders[webs.leaders[var]];
        }
        webs.colour(program, &conflicts);
        webs
    }

    pub(crate) fn leader(&self, mut var: Var) -> Var {
        while self.leaders[var] != var {
            var = self.leaders[var];
        }
        var
    }

    pub(crate) fn preference(&self, var: Var) -> Option<Place> {
        self.preferences[self.leader(var)]
    }

    pub(crate) fn prefer(&mut self, var: Var, place: Place) {
        let leader = self.leader(var);
        self.preferences[leader] = Some(place);
    }

    fn join(&mut self, a: Var, b: Var, conflicts: &mut Conflicts) {
        let a = self.leader(a);
        let b = self.leader(b);
        let kept = a.min(b);
        let merged = a.max(b);
        if kept == merged || conflicts[kept].contains(&merged) {
            return;
        }
        self.leaders[merged] = kept;
        for other in std::mem::take(&mut conflicts[merged]) {
            conflicts[other].remove(&merged);
            conflicts[other].insert(kept);
            conflicts[kept].insert(other);
        }
    }

    fn colour(&mut self, program: &Program, conflicts: &Conflicts) {
        let leaders = program.vars.keys().filter(|&var| self.leaders[var] == var);
        let mut order: Vec<_> = leaders
            .filter_map(|var| Some((program.vars[var].width?, var)))
            .collect();
        order.sort_unstable();
        for (width, web) in order {
            let neighbours = conflicts[web]
                .iter()
                .filter_map(|&other| self.preferences[other]?.tile());
            let taken = neighbours.fold(0, |taken, tile| taken | tile.mask());
            self.preferences[web] = Tile::best_fit(width, taken).map(Place::Za);
        }
    }
}

fn conflicts(program: &Program, liveness: &Liveness) -> Conflicts {
    let mut conflicts = Conflicts::default();
    conflicts.grow(program.vars.len(), FxHashSet::default());
    for node in program.nodes.keys() {
        let data = &program.nodes[node];
        let defined =
            std::iter::once(&data.params).chain(data.steps.iter().map(|step| &step.writes));
        for (vars, live) in defined.zip(liveness.points(node)) {
            for &var in vars {
                for other in live.vars().filter(|&other| other != var) {
                    conflicts[var].insert(other);
                    conflicts[other].insert(var);
                }
            }
        }
    }
    conflicts
}

/// The pairs that would need a move if they had different places, those in the deepest loops first.
fn affinities(
    program: &Program,
    loops: &Loops,
    liveness: &Liveness,
) -> impl Iterator<Item = (Var, Var)> {
    let mut pairs = Vec::new();
    for node in program.nodes.keys() {
        let data = &program.nodes[node];
        let depth = loops.depth[node];
        pairs.extend(
            data.steps
                .iter()
                .filter_map(|step| Some((depth, step.tie()?))),
        );
        for link in &data.links {
            let passed = link
                .args
                .iter()
                .copied()
                .zip(program.nodes[link.target].params.iter().copied());
            let used =
                passed.filter(|&(_, param)| liveness.on_arrival(link.target).contains(param));
            pairs.extend(used.map(|pair| (depth.min(loops.depth[link.target]), pair)));
        }
    }
    pairs.retain(|&(_, (source, _))| !program.vars[source].is_constant);
    pairs.sort_by_key(|&(depth, _)| Reverse(depth));
    pairs.into_iter().map(|(_, pair)| pair)
}
