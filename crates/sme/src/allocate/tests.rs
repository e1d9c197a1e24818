//! The allocator on random programs, any graph included, and the checker on plans that are wrong.

use inreg_base::Id;
use inreg_ir::{Block, Location, Op, Type, Value};

use super::check::check;
use super::liveness::Liveness;
use super::loops::Loops;
use super::program::{Link, NodeData, NodePlan, Var, VarData, Vars};
use super::*;
use crate::za::{ROWS, Tile, Width};

const PRODUCT: Demand = Demand {
    in_place: true,
    needs_za: true,
    clobbers_za: false,
};
const ON_ROW: Demand = Demand {
    in_place: false,
    needs_za: false,
    clobbers_za: false,
};
const IN_ZA: Demand = Demand {
    needs_za: true,
    ..ON_ROW
};

#[derive(Default)]
struct Writer(Program);

impl Writer {
    fn var(&mut self, bytes: u8, is_constant: bool) -> Var {
        let value = Value::new(self.0.vars.len());
        let width = Width(bytes);
        self.0.vars.push(VarData {
            value,
            ty: Type::new(width.rank()),
            width: Some(width),
            is_constant,
        })
    }

    fn bytes(&self, var: Var) -> u8 {
        self.0.vars[var].width.unwrap().0
    }

    fn node(&mut self, params: &[u8]) -> Node {
        let block = Block::new(self.0.nodes.len());
        let params = params.iter().map(|&bytes| self.var(bytes, false)).collect();
        self.0.nodes.push(NodeData {
            block,
            params,
            steps: Vec::new(),
            links: Vec::new(),
            predecessors: Vec::new(),
        })
    }

    fn step(&mut self, node: Node, reads: &[Var], result: Option<u8>, demand: Demand) -> Vars {
        let writes: Vars = result
            .into_iter()
            .map(|bytes| self.var(bytes, false))
            .collect();
        let op = Op::new(self.0.nodes[node].steps.len());
        self.0.nodes[node].steps.push(Step {
            op,
            reads: reads.into(),
            writes: writes.clone(),
            demand,
        });
        writes
    }

    fn link(&mut self, source: Node, target: Node, args: &[Var]) {
        self.0.nodes[source].links.push(Link {
            target,
            args: args.into(),
        });
    }

    fn finish(mut self) -> Program {
        self.0.link_predecessors();
        // Loops are found in a body, so the graph gets one.
        let cx = inreg_dialects::context();
        let mut body = Body::new(&cx);
        let region = body.new_region();
        let point = Point::End(body.top());
        let e = &mut Builder {
            body: &mut body,
            point,
            location: Location::NOWHERE,
        };
        for node in Vec::from_iter(self.0.nodes.keys()) {
            self.0.nodes[node].block = e.append_block(region, &[]);
        }
        for node in self.0.nodes.values() {
            e.point = Point::End(node.block);
            let branch = e.op(cx.op_kind("test.branch"));
            let targets = node
                .links
                .iter()
                .map(|link| self.0.nodes[link.target].block);
            targets
                .fold(branch, |op, target| op.edge(target, &[]))
                .build(&[]);
        }
        self.0.loops = Loops::of(&body, &self.0.nodes);
        self.0
    }
}

/// Each node follows the one before it, and may also jump to any. Only the entry's values are seen
/// everywhere.
fn random_program(seed: u64, with_calls: bool) -> Program {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    let mut below = move |bound: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let widths = [&[1, 2, 4, 8, 16][..], &[4], &[4, 8, 16], &[2, 8, 8, 16]][below(4)];
    let mut writer = Writer::default();
    let mut everywhere: Vec<Var> = widths
        .iter()
        .map(|&bytes| writer.var(bytes, true))
        .collect();
    for _ in 0..1 + below(7) {
        writer.node(&Vec::from_iter(
            (0..below(4)).map(|_| widths[below(widths.len())]),
        ));
    }
    for node in writer.0.nodes.keys() {
        let mut visible = [&everywhere[..], &writer.0.nodes[node].params].concat();
        for _ in 0..below(8) {
            let var = visible[below(visible.len())];
            let bytes = widths[below(widths.len())];
            let needs_za = below(2) == 0;
            let own = Some(writer.bytes(var));
            visible.extend(match below(7) {
                0 | 1 => writer.step(node, &[], Some(bytes), Demand { needs_za, ..ON_ROW }),
                2 | 3 => writer.step(
                    node,
                    &[var],
                    own,
                    Demand {
                        needs_za,
                        ..PRODUCT
                    },
                ),
                4 if with_calls => writer.step(
                    node,
                    &[],
                    None,
                    Demand {
                        clobbers_za: true,
                        ..ON_ROW
                    },
                ),
                _ => writer.step(node, &[var], None, Demand { needs_za, ..ON_ROW }),
            });
        }
        let count = writer.0.nodes.len();
        let others = Vec::from_iter((0..below(3)).map(|_| below(count)));
        for target in [node.index() + 1]
            .into_iter()
            .chain(others)
            .filter(|target| (1..count).contains(target))
            .map(Node::new)
        {
            let mut pick = |&param: &Var| {
                let alike = Vec::from_iter(
                    visible
                        .iter()
                        .filter(|&&var| writer.bytes(var) == writer.bytes(param)),
                );
                *alike[below(alike.len())]
            };
            let args = Vec::from_iter(writer.0.nodes[target].params.iter().map(&mut pick));
            writer.link(node, target, &args);
        }
        if node == Program::ENTRY {
            everywhere = visible;
        }
    }
    writer.finish()
}

/// The most of ZA that is wanted at once.
fn pressure(program: &Program) -> u32 {
    let liveness = Liveness::of(program, &program.loops);
    let mut most = 0;
    for node in program.nodes.keys() {
        most = most.max(
            liveness
                .on_arrival(node)
                .vars()
                .map(|var| program.size(var))
                .sum(),
        );
        for (at, step) in program.nodes[node].steps.iter().enumerate() {
            let touched = step
                .reads
                .iter()
                .filter(|_| !step.demand.in_place)
                .chain(&step.writes)
                .copied();
            let all = std::collections::BTreeSet::from_iter(
                liveness.after(node, at).vars().chain(touched),
            );
            most = most.max(all.into_iter().map(|var| program.size(var)).sum());
        }
    }
    most
}

fn moves(plan: &NodePlan) -> usize {
    plan.steps
        .iter()
        .map(|step| &step.moves)
        .chain(&plan.links)
        .flatten()
        .filter(|copy| copy.from.is_some())
        .count()
}

#[test]
fn random_programs_get_right_plans() {
    let spilled = (0..600)
        .map(|seed| random_program(seed, true))
        .filter(|program| {
            let plan = plan(program);
            assert_eq!(check(program, &plan), Ok(()));
            !plan.slots.is_empty()
        });
    assert!(
        spilled.count() > 200,
        "too few programs were under pressure"
    );
}

#[test]
fn what_fits_is_never_spilled() {
    let mut full = 0;
    for (seed, program) in (0..2000).map(|seed| (seed, random_program(seed, false))) {
        let pressure = pressure(&program);
        assert!(
            pressure > ROWS || plan(&program).slots.is_empty(),
            "seed {seed}"
        );
        full += usize::from(pressure == ROWS);
    }
    assert!(full > 50, "too few programs filled ZA");
}

/// Four tiles that only live through a loop, in which two others accumulate.
fn loop_under_pressure() -> (Program, Node) {
    let mut writer = Writer::default();
    let entry = writer.node(&[]);
    let head = writer.node(&[4, 4]);
    let latch = writer.node(&[]);
    let exit = writer.node(&[]);
    let idle = [(); 4].map(|()| writer.step(entry, &[], Some(4), IN_ZA)[0]);
    let zero = writer.var(4, true);
    writer.link(entry, head, &[zero, zero]);
    writer.link(head, latch, &[]);
    let sums = [0, 1]
        .map(|at| writer.step(latch, &[writer.0.nodes[head].params[at]], Some(4), PRODUCT)[0]);
    writer.link(latch, head, &sums);
    writer.link(latch, exit, &[]);
    sums.iter()
        .chain(&idle)
        .for_each(|&var| _ = writer.step(exit, &[var], None, IN_ZA));
    (writer.finish(), head)
}

#[test]
fn spills_stay_outside_loops() {
    let (program, head) = loop_under_pressure();
    let plan = plan(&program);
    assert_eq!(plan.slots.len(), 2);
    assert_eq!(
        moves(&plan.nodes[head]) + moves(&plan.nodes[Node::new(head.index() + 1)]),
        0
    );
}

#[test]
fn the_checker_misses_no_dropped_move() {
    let (program, _) = loop_under_pressure();
    let right = plan(&program);
    let mut tried = 0;
    for node in program.nodes.keys() {
        for list in 0..right.nodes[node].steps.len() + right.nodes[node].links.len() {
            let mut wrong = right.clone();
            let NodePlan { steps, links, .. } = &mut wrong.nodes[node];
            if steps
                .iter_mut()
                .map(|step| &mut step.moves)
                .chain(links)
                .nth(list)
                .unwrap()
                .pop()
                .is_some()
            {
                assert!(check(&program, &wrong).is_err());
                tried += 1;
            }
        }
    }
    assert!(tried >= 3);
}

#[test]
fn the_checker_knows_which_tiles_overlap() {
    let mut writer = Writer::default();
    let node = writer.node(&[]);
    let half = writer.step(node, &[], Some(2), IN_ZA)[0];
    writer.step(node, &[], Some(8), IN_ZA);
    writer.step(node, &[half], None, IN_ZA);
    let program = writer.finish();
    let mut plan = plan(&program);
    assert_eq!(
        plan.nodes[node].steps[0].writes[0],
        Place::Za(Tile {
            width: Width(2),
            number: 0
        })
    );
    for number in 0..8 {
        plan.nodes[node].steps[1].writes[0] = Place::Za(Tile {
            width: Width(8),
            number,
        });
        assert_eq!(check(&program, &plan).is_ok(), number % 2 == 1);
    }
}
