//! Which variables are live at each point, and how soon each must be in ZA.
//!
//! This is the next-use distance of Braun and Hack ("Register Spilling and Live-Range Splitting for
//! SSA-Form Programs"), with two changes: only ops that cannot work on memory count, and the
//! distance is followed through parameters and through ops that work in place.

use inreg_base::IdVec;

use super::loops::Loops;
use super::program::{Node, Program, Step, Var};

/// How many steps lie ahead of the next op that needs a variable in ZA.
pub(crate) type Distance = u32;

/// The distance of a variable that never needs ZA again.
pub(crate) const NEVER: Distance = Distance::MAX;

/// What leaving a loop adds, so that all uses inside it come first.
const LOOP_EXIT: Distance = 1 << 16;

/// Live variables, in order. Constants are never live.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Live(Vec<(Var, Distance)>);

impl Live {
    pub(crate) fn distance(&self, var: Var) -> Option<Distance> {
        self.0
            .binary_search_by_key(&var, |entry| entry.0)
            .ok()
            .map(|at| self.0[at].1)
    }

    pub(crate) fn contains(&self, var: Var) -> bool {
        self.distance(var).is_some()
    }

    pub(crate) fn vars(&self) -> impl Iterator<Item = Var> {
        self.0.iter().map(|entry| entry.0)
    }

    fn add(&mut self, program: &Program, var: Var, distance: Distance) {
        match self.0.binary_search_by_key(&var, |entry| entry.0) {
            Ok(at) => self.0[at].1 = self.0[at].1.min(distance),
            Err(_) if program.vars[var].is_constant => {}
            Err(at) => self.0.insert(at, (var, distance)),
        }
    }

    fn before(&self, program: &Program, step: &Step) -> Live {
        let kept = self
            .0
            .iter()
            .filter(|entry| !step.writes.contains(&entry.0));
        let mut live = Live(
            kept.map(|&(var, distance)| (var, distance.saturating_add(1)))
                .collect(),
        );
        for &var in &step.reads {
            live.add(program, var, if step.demand.needs_za { 0 } else { NEVER });
        }
        if let Some((operand, result)) = step.tie() {
            live.add(program, operand, self.distance(result).unwrap_or(NEVER));
        }
        live
    }
}

/// For each node, what is live on arrival and then after each of its steps.
pub(crate) struct Liveness(IdVec<Node, Vec<Live>>);

impl Liveness {
    pub(crate) fn of(program: &Program, loops: &Loops) -> Self {
        let mut points = IdVec::default();
        points.grow(program.nodes.len(), vec![Live::default()]);
        let mut liveness = Liveness(points);
        loop {
            let mut changed = false;
            for node in program.nodes.keys().rev() {
                let mut points = vec![liveness.on_departure(program, loops, node)];
                for step in program.nodes[node].steps.iter().rev() {
                    points.push(points[points.len() - 1].before(program, step));
                }
                points.reverse();
                changed |= points[0] != *liveness.on_arrival(node);
                liveness.0[node] = points;
            }
            if !changed {
                return liveness;
            }
        }
    }

    fn on_departure(&self, program: &Program, loops: &Loops, node: Node) -> Live {
        let mut live = Live::default();
        for link in &program.nodes[node].links {
            let length = loops.depth[node]
                .saturating_sub(loops.depth[link.target])
                .saturating_mul(LOOP_EXIT);
            for &(var, distance) in &self.on_arrival(link.target).0 {
                live.add(
                    program,
                    program.source(link, var),
                    distance.saturating_add(length),
                );
            }
        }
        live
    }

    /// This has those of the node's parameters that are used.
    pub(crate) fn on_arrival(&self, node: Node) -> &Live {
        &self.0[node][0]
    }

    pub(crate) fn after(&self, node: Node, step: usize) -> &Live {
        &self.0[node][step + 1]
    }

    pub(crate) fn points(&self, node: Node) -> &[Live] {
        &self.0[node]
    }
}
