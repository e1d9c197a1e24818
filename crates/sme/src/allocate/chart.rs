//! A chart of what is in ZA and in memory, from each op on a tile to the next.

use std::collections::BTreeMap;

use inreg_base::Id;
use inreg_ir::{Body, Op, Symbols};
use inreg_rewrite::functions;

use super::liveness::Liveness;
use super::program::Var;
use super::webs::Webs;
use super::{Allocation, Move, Place, Tiles};
use crate::Lowered;
use crate::za::ROWS;

/// The tiles of one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chart {
    /// The function's name.
    pub function: String,
    /// Each group of values that share a place, which is numbered by its position here.
    pub ranges: Vec<LiveRange>,
    /// What happens, in the order of the blocks.
    pub lines: Vec<ChartLine>,
    /// How many slots in memory hold tiles.
    pub spill_slots: usize,
}

/// A tile, from the op that starts it through all that update it in place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LiveRange {
    /// Where it starts in the source.
    pub offset: u32,
    /// Its type.
    pub ty: String,
    /// Where it ever is, such as `za0.s` or `slot 1`.
    pub places: Vec<String>,
}

/// An op on a tile, or a move.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChartLine {
    /// Where it is in the source.
    pub offset: u32,
    /// How many loops it is in.
    pub depth: u32,
    /// The op's name, or `spill`, `fill`, `copy` or `zero`.
    pub action: String,
    /// The range that it is about, and where that is or goes.
    pub subject: Option<(usize, String)>,
    /// The range in each sixteenth of ZA afterwards. They are ordered so that each tile is a run.
    pub za: [Option<usize>; ROWS as usize],
    /// The ranges in memory afterwards.
    pub memory: Vec<usize>,
}

/// Charts each function that has tiles. No region may hold an op on a tile.
pub fn chart_tiles(body: &mut Body<'_>) -> Lowered<Vec<Chart>> {
    let symbols = Symbols::of(body)?;
    let mut charts = Vec::new();
    for function in functions(body) {
        if let Some((_, allocation)) = Tiles::allocate(body, function, &symbols)? {
            charts.push(chart(body, function, &allocation));
        }
    }
    Ok(charts)
}

fn chart(body: &Body<'_>, function: Op, allocation: &Allocation) -> Chart {
    let Allocation { program, plan } = allocation;
    let cx = body.cx();
    let loops = &program.loops;
    let liveness = Liveness::of(program, loops);
    let name = inreg_rewrite::symbol_name(body, function).map(|name| cx.show_name(name));
    let function = name.unwrap_or_default().into_owned();
    let chart = Chart {
        function,
        ranges: Vec::new(),
        lines: Vec::new(),
        spill_slots: plan.slots.len(),
    };
    let mut drawing = Drawing {
        body,
        allocation,
        webs: Webs::of(program, loops, &liveness),
        numbers: BTreeMap::new(),
        chart,
    };
    for node in program.nodes.keys() {
        let data = &program.nodes[node];
        let planned = &plan.nodes[node];
        let depth = loops.depth[node];
        let mut layout: BTreeMap<Var, Place> = planned.arrival.iter().copied().collect();
        for (at, (step, planned)) in data.steps.iter().zip(&planned.steps).enumerate() {
            layout.extend(planned.moves.iter().map(|copy| (copy.owner, copy.to)));
            if let Some((operand, _)) = step
                .tie()
                .filter(|&(operand, _)| !liveness.after(node, at).contains(operand))
            {
                layout.remove(&operand);
            }
            drawing.moves(step.op, depth, &planned.moves, &layout);
            layout.extend(
                step.writes
                    .iter()
                    .copied()
                    .zip(planned.writes.iter().copied()),
            );
            let subject = step
                .writes
                .iter()
                .zip(&planned.writes)
                .chain(step.reads.iter().zip(&planned.reads))
                .next();
            drawing.line(
                step.op,
                depth,
                body.op_name(step.op),
                subject.map(|(&var, &place)| (var, place)),
                &layout,
            );
            layout.retain(|&var, _| liveness.after(node, at).contains(var));
        }
        // Moves on an edge that only skips a loop would repeat those around the loop.
        let skips_loop = |target| {
            data.links.iter().any(|other| {
                other.target < target && loops.depth[other.target] > depth && other.target != node
            })
        };
        for (link, moves) in data
            .links
            .iter()
            .zip(&planned.links)
            .filter(|(link, _)| !skips_loop(link.target))
        {
            let branch = body.last_op(data.block).expect("the block has an edge");
            let arrival = plan.nodes[link.target].arrival.iter().copied().collect();
            drawing.moves(branch, depth.min(loops.depth[link.target]), moves, &arrival);
        }
    }
    drawing.chart
}

struct Drawing<'a, 'cx> {
    body: &'a Body<'cx>,
    allocation: &'a Allocation,
    webs: Webs,
    /// The number of each web's range.
    numbers: BTreeMap<Var, usize>,
    chart: Chart,
}

impl Drawing<'_, '_> {
    fn range(&mut self, var: Var, place: Place) -> usize {
        let leader = self.webs.leader(var);
        let ranges = &mut self.chart.ranges;
        let number = *self.numbers.entry(leader).or_insert_with(|| {
            let data = &self.allocation.program.vars[leader];
            let offset = self.body.value_location(data.value).offset;
            let ty = self.body.cx().show_type(data.ty);
            ranges.push(LiveRange {
                offset,
                ty,
                places: Vec::new(),
            });
            ranges.len() - 1
        });
        if !ranges[number].places.contains(&show(place)) {
            ranges[number].places.push(show(place));
        }
        number
    }

    fn moves(&mut self, op: Op, depth: u32, moves: &[Move], layout: &BTreeMap<Var, Place>) {
        for copy in moves
            .iter()
            .filter(|copy| !self.allocation.is_undefined(self.body, copy))
        {
            let action = match (copy.from, copy.to) {
                (None, _) => "zero",
                (Some(Place::Za(_)), Place::Memory(_)) => "spill",
                (Some(Place::Memory(_)), Place::Za(_)) => "fill",
                _ => "copy",
            };
            self.line(op, depth, action, Some((copy.owner, copy.to)), layout);
        }
    }

    fn line(
        &mut self,
        op: Op,
        depth: u32,
        action: &str,
        subject: Option<(Var, Place)>,
        layout: &BTreeMap<Var, Place>,
    ) {
        let mut za = [None; ROWS as usize];
        let mut memory = Vec::new();
        for (&var, &place) in layout {
            let range = self.range(var, place);
            match place {
                Place::Za(tile) => {
                    let rows = (0..ROWS as u8).filter(|row| tile.mask() >> row & 1 == 1);
                    rows.for_each(|row| za[usize::from(row.reverse_bits() >> 4)] = Some(range));
                }
                Place::Memory(_) => memory.push(range),
            }
        }
        memory.sort_unstable();
        let subject = subject.map(|(var, place)| (self.range(var, place), show(place)));
        let offset = self.body.location(op).offset;
        let action = action.to_string();
        self.chart.lines.push(ChartLine {
            offset,
            depth,
            action,
            subject,
            za,
            memory,
        });
    }
}

fn show(place: Place) -> String {
    match place {
        Place::Za(tile) => tile.to_string(),
        Place::Memory(slot) => format!("slot {}", slot.index()),
    }
}
