//! The walk that gives every variable a place at every point.
//!
//! Nodes are visited in reverse postorder. A node starts from the layout of a predecessor, each
//! step changes the layout as little as it can, and the differences that remain across links become
//! moves. The head of a loop sets aside as much of ZA as the loop needs, so what merely lives
//! through a loop is spilled before it and not inside.

use inreg_base::IdVec;
use rustc_hash::FxHashSet;

use super::layout::{Layout, Placer};
use super::liveness::{Live, Liveness, NEVER};
use super::loops::Loops;
use super::program::{Link, Move, Node, NodePlan, Place, Plan, Program, Step, StepPlan, Var};
use super::webs::Webs;
use crate::za::ROWS;

pub(crate) fn assign(program: &Program, loops: &Loops, liveness: &Liveness, webs: Webs) -> Plan {
    let placer = Placer {
        program,
        webs,
        slots: IdVec::default(),
    };
    let mut walk = Walk {
        program,
        loops,
        liveness,
        placer,
        departures: IdVec::default(),
    };
    let mut nodes: IdVec<Node, NodePlan> = IdVec::default();
    for node in program.nodes.keys() {
        let mut layout = walk.arrive(node);
        let arrival = layout.iter().map(|(&var, &place)| (var, place)).collect();
        let steps = program.nodes[node].steps.iter().enumerate();
        let steps = steps
            .map(|(at, step)| walk.step(&mut layout, step, liveness.after(node, at)))
            .collect();
        nodes.push(NodePlan {
            arrival,
            steps,
            links: Vec::new(),
        });
        walk.departures.push(layout);
    }
    for node in program.nodes.keys() {
        let moves_along = |link: &Link| {
            let wanted = nodes[link.target].arrival.iter().copied();
            moves(&walk.departures[node], wanted, |var| {
                Some(program.source(link, var))
            })
        };
        nodes[node].links = program.nodes[node].links.iter().map(moves_along).collect();
    }
    Plan {
        nodes,
        slots: walk.placer.slots,
    }
}

/// The moves that put each of `wanted` in its place. `source` says whose value it is to have, if
/// any yet.
fn moves(
    layout: &Layout,
    wanted: impl Iterator<Item = (Var, Place)>,
    source: impl Fn(Var) -> Option<Var>,
) -> Vec<Move> {
    let all = wanted.filter_map(|(owner, to)| {
        source(owner).map(|source| Move {
            source,
            from: layout.get(&source).copied(),
            owner,
            to,
        })
    });
    all.filter(|copy| copy.from != Some(copy.to)).collect()
}

struct Walk<'a> {
    program: &'a Program,
    loops: &'a Loops,
    liveness: &'a Liveness,
    placer: Placer<'a>,
    /// The layout at the end of each node so far.
    departures: IdVec<Node, Layout>,
}

impl Walk<'_> {
    fn step(&mut self, layout: &mut Layout, step: &Step, live: &Live) -> StepPlan {
        let before = layout.clone();
        let tie = step.tie();
        let overwritten = |var: Var| tie.is_some_and(|(operand, _)| operand == var);
        if let Some((operand, result)) = tie.filter(|&(operand, _)| !live.contains(operand))
            && let Some(place) = layout.remove(&operand)
        {
            layout.insert(result, place);
        }
        for &var in step
            .reads
            .iter()
            .filter(|&&var| !overwritten(var))
            .chain(&step.writes)
        {
            if step.demand.needs_za && layout.get(&var).is_some_and(|place| place.tile().is_none())
            {
                layout.remove(&var);
            }
            if !layout.contains_key(&var) {
                let distance = (!step.demand.needs_za).then(|| live.distance(var).unwrap_or(NEVER));
                self.placer.place(layout, var, distance, live);
            }
        }
        if step.demand.clobbers_za {
            let in_za = |var: &Var| layout[var].tile().is_some();
            for var in layout.keys().copied().filter(in_za).collect::<Vec<_>>() {
                self.placer.put_in_memory(layout, var, live);
            }
        }
        let source = |var| match tie {
            Some((operand, result)) if var == result => Some(operand),
            _ => (!step.writes.contains(&var)).then_some(var),
        };
        let plan = StepPlan {
            moves: moves(
                &before,
                layout.iter().map(|(&var, &place)| (var, place)),
                source,
            ),
            reads: step
                .reads
                .iter()
                .map(|&var| {
                    layout[if overwritten(var) {
                        &step.writes[0]
                    } else {
                        &var
                    }]
                })
                .collect(),
            writes: step.writes.iter().map(|var| layout[var]).collect(),
        };
        layout.retain(|&var, _| live.contains(var));
        plan
    }

    fn arrive(&mut self, node: Node) -> Layout {
        let program = self.program;
        let live = self.liveness.on_arrival(node);
        let mut layout = Layout::new();
        let mut homeless = Vec::new();
        let visited = program.nodes[node]
            .predecessors
            .iter()
            .filter(|&&(source, _)| source < node);
        let busiest = visited
            .rev()
            .max_by_key(|&&(source, _)| self.loops.depth[source]);
        // Variables are numbered in order of definition, so of a live value and a parameter that
        // copies it, the parameter is what moves.
        for var in live.vars() {
            let inherited = busiest.and_then(|&(source, index)| {
                self.departures[source]
                    .get(&program.source(&program.nodes[source].links[index], var))
                    .copied()
            });
            if !inherited.is_some_and(|place| self.placer.try_put(&mut layout, var, place)) {
                homeless.push(var);
            }
        }
        homeless.sort_by_key(|&var| live.distance(var));
        for var in homeless {
            self.placer
                .place(&mut layout, var, live.distance(var), live);
        }
        if !self.loops.members[node].is_empty() {
            self.prepare_for_loop(node, &mut layout);
        }
        if program.nodes[node].predecessors.len() > 1 {
            layout
                .iter()
                .for_each(|(&var, &place)| self.placer.webs.prefer(var, place));
        }
        layout
    }

    /// Brings into ZA what the loop at `header` needs there, and leaves only as much else as never
    /// gets in its way.
    fn prepare_for_loop(&mut self, header: Node, layout: &mut Layout) {
        let program = self.program;
        let live = self.liveness.on_arrival(header);
        let busy = self.busy_webs(header);
        let is_busy = |var: Var| busy.contains(&self.placer.webs.leader(var));
        let mut room_for_idle = match self.pressure(header, |_| true) <= ROWS {
            true => ROWS,
            false => ROWS.saturating_sub(self.pressure(header, is_busy)),
        };
        let mut order: Vec<_> = live
            .vars()
            .map(|var| (!is_busy(var), live.distance(var), var))
            .collect();
        order.sort_unstable();
        let mut room = ROWS;
        let mut incoming = Vec::new();
        for (is_idle, distance, var) in order {
            let size = program.size(var);
            let is_in_za = layout[&var].tile().is_some();
            let wants_za = is_in_za || (!is_idle && distance != Some(NEVER));
            if wants_za && size <= room && (!is_idle || size <= room_for_idle) {
                room -= size;
                room_for_idle -= if is_idle { size } else { 0 };
                incoming.extend(
                    program.vars[var]
                        .width
                        .filter(|_| !is_in_za)
                        .map(|width| (width, var)),
                );
            } else if is_in_za {
                self.placer.put_in_memory(layout, var, live);
            }
        }
        incoming.sort_unstable();
        for (width, var) in incoming {
            self.placer.put_in_za(layout, var, width);
        }
    }

    /// The webs that the loop needs in ZA, or starts anew.
    fn busy_webs(&self, header: Node) -> FxHashSet<Var> {
        let program = self.program;
        let webs = &self.placer.webs;
        let mut busy = FxHashSet::default();
        let starts = |source: Var, var: Var| webs.leader(source) != webs.leader(var);
        for data in self.loops.members[header]
            .iter()
            .map(|&node| &program.nodes[node])
        {
            for step in &data.steps {
                let reads = step
                    .reads
                    .iter()
                    .filter(|_| step.demand.needs_za && !step.demand.in_place);
                let is_new = step.demand.needs_za
                    || step
                        .tie()
                        .is_none_or(|(operand, result)| starts(operand, result));
                busy.extend(
                    reads
                        .chain(step.writes.iter().filter(|_| is_new))
                        .map(|&var| webs.leader(var)),
                );
            }
            for link in data
                .links
                .iter()
                .filter(|link| self.loops.depth[link.target] >= self.loops.depth[header])
            {
                let passed = link.args.iter().zip(&program.nodes[link.target].params);
                busy.extend(
                    passed
                        .filter(|&(&arg, &param)| starts(arg, param))
                        .map(|(_, &param)| webs.leader(param)),
                );
            }
        }
        busy
    }

    /// The most of ZA that the variables that `counts` take at any point of the loop.
    fn pressure(&self, header: Node, counts: impl Fn(Var) -> bool) -> u32 {
        let size = |var: Var| {
            if counts(var) {
                self.program.size(var)
            } else {
                0
            }
        };
        let mut most = 0;
        for &node in &self.loops.members[header] {
            most = most.max(self.liveness.on_arrival(node).vars().map(size).sum());
            for (at, step) in self.program.nodes[node].steps.iter().enumerate() {
                let live = self.liveness.after(node, at);
                let touched = step
                    .reads
                    .iter()
                    .filter(|_| !step.demand.in_place)
                    .chain(&step.writes);
                let needed: u32 = live
                    .vars()
                    .chain(touched.copied().filter(|&var| !live.contains(var)))
                    .map(size)
                    .sum();
                most = most.max(if step.demand.clobbers_za {
                    needed + ROWS
                } else {
                    needed
                });
            }
        }
        most
    }
}
