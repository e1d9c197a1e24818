//! Dependence analysis against enumeration: on a nest with no symbols, it must give just the
//! dependences that running the nest shows, with the same distances.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::Choices;
use inreg::dependence::{Cause, Dependence, Options, dependences};

use super::index::{Index, Role, Variable, applied, between};

enum Node {
    Access {
        number: usize,
        is_store: bool,
        subscripts: [Index; 2],
        lanes: i64,
    },
    Loop {
        name: String,
        lower: Vec<Index>,
        upper: Vec<Index>,
        step: i64,
        body: Vec<Node>,
    },
    If {
        tests: Vec<(Index, bool)>,
        branches: [Vec<Node>; 2],
    },
}

/// Makes random nodes, and writes them as it goes.
struct Nest {
    choices: Choices,
    text: String,
    variables: Vec<Variable>,
    accesses: usize,
}

impl Nest {
    fn indices(&mut self, around: i64) -> Vec<Index> {
        let count = 1 + usize::from(self.choices.chance(25));
        let index = |_| match self.variables.is_empty() || self.choices.chance(33) {
            true => Index::Constant(around + between(&mut self.choices, -1..2)),
            false => Index::random(&mut self.choices, &self.variables)
                .plus(around + between(&mut self.choices, -1..2)),
        };
        (0..count).map(index).collect()
    }

    fn block(&mut self, depth: usize) -> Vec<Node> {
        let nodes = (0..self.choices.within(1..=2))
            .map(|_| self.node(depth))
            .collect();
        self.text += "}\n";
        nodes
    }

    fn node(&mut self, depth: usize) -> Node {
        match if depth < 3 {
            self.choices.below(3 + 2 * depth)
        } else {
            3
        } {
            0 | 1 => {
                let name = format!("%i{depth}");
                let step = between(&mut self.choices, -1..4).max(1);
                let lower = self.indices(0);
                let upper = self.indices(3);
                let bounds = format!(
                    "max {} to min {}",
                    applied(&lower, None),
                    applied(&upper, None)
                );
                _ = writeln!(self.text, "affine.for {name} = {bounds} step {step} {{");
                self.variables.push(Variable {
                    name: name.clone(),
                    role: Role::Dimension,
                    range: (0, 0),
                });
                let body = self.block(depth + 1);
                self.variables.pop();
                Node::Loop {
                    name,
                    lower,
                    upper,
                    step,
                    body,
                }
            }
            2 => {
                let indices = self.indices(-1);
                let tests: Vec<_> = indices
                    .iter()
                    .map(|index| (index.clone(), self.choices.chance(25)))
                    .collect();
                let comparisons: Vec<_> = tests
                    .iter()
                    .map(|test| if test.1 { " == 0" } else { " >= 0" })
                    .collect();
                _ = writeln!(
                    self.text,
                    "affine.if {} {{",
                    applied(&indices, Some(&comparisons))
                );
                let then = self.block(depth + 1);
                self.text += "else {\n";
                Node::If {
                    tests,
                    branches: [then, self.block(depth + 1)],
                }
            }
            _ => {
                let row = if self.choices.chance(33) {
                    self.indices(0).swap_remove(0)
                } else {
                    Index::Constant(0)
                };
                let subscripts = [row, self.indices(0).swap_remove(0)];
                let is_store = self.choices.chance(50);
                let lanes = if self.choices.chance(25) { 3 } else { 1 };
                let (prefix, value, ty) = if lanes == 1 {
                    ("", "%x", "")
                } else {
                    ("vector_", "%v", ", vector<3xi32>")
                };
                let op = if is_store {
                    format!("store {value},")
                } else {
                    "load".to_owned()
                };
                _ = writeln!(
                    self.text,
                    "affine.{prefix}{op} %a[{}, {}] : memref<?x?xi32>{ty}",
                    subscripts[0], subscripts[1]
                );
                self.accesses += 1;
                Node::Access {
                    number: self.accesses - 1,
                    is_store,
                    subscripts,
                    lanes,
                }
            }
        }
    }
}

/// The loops around one run of an access, with the values of their induction variables.
type Trips<'a> = Vec<(&'a Node, &'a str, i64)>;

/// For each element, who touched it, whether to write it, and when.
type History<'a> = BTreeMap<[i64; 2], Vec<(usize, bool, Trips<'a>)>>;

fn run<'a>(nodes: &'a [Node], trips: &mut Trips<'a>, history: &mut History<'a>) {
    for node in nodes {
        let value = |index: &Index| {
            index.value(&|name| {
                trips
                    .iter()
                    .find(|trip| trip.1 == name)
                    .expect("in scope")
                    .2
            })
        };
        match node {
            &Node::Access {
                number,
                is_store,
                ref subscripts,
                lanes,
            } => {
                for lane in 0..lanes {
                    let element = [value(&subscripts[0]), value(&subscripts[1]) + lane];
                    history
                        .entry(element)
                        .or_default()
                        .push((number, is_store, trips.clone()));
                }
            }
            Node::Loop {
                name,
                lower,
                upper,
                step,
                body,
            } => {
                let start = lower.iter().map(value).max();
                let end = upper.iter().map(value).min();
                for induction in
                    (start.expect("a bound")..end.expect("a bound")).step_by(*step as usize)
                {
                    trips.push((node, name, induction));
                    run(body, trips, history);
                    trips.pop();
                }
            }
            Node::If { tests, branches } => {
                let fails = tests.iter().any(|(index, is_equality)| {
                    value(index) < 0 || (*is_equality && value(index) > 0)
                });
                run(&branches[usize::from(fails)], trips, history);
            }
        }
    }
}

/// The least and greatest distances for each source, target and carrier.
type Table = BTreeMap<(usize, usize, Option<usize>), Vec<(i64, i64)>>;

fn enumerated(nodes: &[Node]) -> Table {
    let mut history = History::new();
    let mut table = Table::new();
    run(nodes, &mut Vec::new(), &mut history);
    for runs in history.values() {
        for (index, source) in runs.iter().enumerate() {
            for target in runs[index + 1..]
                .iter()
                .filter(|target| source.1 || target.1)
            {
                let common = source
                    .2
                    .iter()
                    .zip(&target.2)
                    .take_while(|(a, b)| std::ptr::eq(a.0, b.0));
                let distances: Vec<_> = common.map(|(a, b)| (b.2 - a.2, b.2 - a.2)).collect();
                let carrier = distances.iter().position(|distance| distance.0 != 0);
                let known = table
                    .entry((source.0, target.0, carrier))
                    .or_insert(distances.clone());
                known
                    .iter_mut()
                    .zip(distances)
                    .for_each(|(known, new)| *known = (known.0.min(new.0), known.1.max(new.1)));
            }
        }
    }
    table
}

/// Set `INREG_CASES` for a longer run.
#[test]
fn agree_with_enumeration() {
    let cases = std::env::var("INREG_CASES").map_or(40, |cases| cases.parse().expect("a number"));
    let cx = inreg::context();
    let mut total = 0;
    let mut too_hard = 0;
    for seed in 0..cases {
        let text = "func.func @f(%a: memref<?x?xi32>, %x: i32, %v: vector<3xi32>) {\n".to_owned();
        let mut nest = Nest {
            choices: Choices::seeded(seed),
            text,
            variables: Vec::new(),
            accesses: 0,
        };
        let nodes = [nest.node(0)];
        let text = nest.text + "return\n}\n";
        let body = inreg::parse(&cx, &text)
            .unwrap_or_else(|error| panic!("{error} in\n{text}"))
            .body;
        let function = body.items()[0];
        let accesses: Vec<_> = body
            .walk(function)
            .filter(|&op| inreg_dialects::affine::Access::of(&body, op).is_some())
            .collect();
        let number = |op| {
            accesses
                .iter()
                .position(|&access| access == op)
                .expect("only accesses depend")
        };
        let listed =
            dependences(&body, function, Options::default()).expect("the function has a body");
        let key = |dependence: &Dependence| {
            (
                number(dependence.source),
                number(dependence.target),
                dependence.carrier,
            )
        };
        // Where the solver gives up it may list too much, but never too little.
        if listed
            .iter()
            .any(|dependence| dependence.doubt == Some(Cause::TooHard))
        {
            let keys: Vec<_> = listed.iter().map(key).collect();
            assert!(
                enumerated(&nodes).keys().all(|real| keys.contains(real)),
                "seed {seed}:\n{text}"
            );
            too_hard += 1;
            continue;
        }
        let mut found = Table::new();
        for dependence in &listed {
            assert_eq!(dependence.doubt, None, "seed {seed}:\n{text}");
            let distances = dependence
                .distances
                .iter()
                .map(|distance| distance.least.zip(distance.most).expect("bounds"));
            found.insert(key(dependence), distances.collect());
        }
        assert_eq!(found, enumerated(&nodes), "seed {seed}:\n{text}");
        total += found.len() as u64;
    }
    println!("{cases} nests have {total} dependences; {too_hard} were too hard");
    assert!(too_hard <= cases / 100);
    assert!(total > cases, "most nests have some");
}
