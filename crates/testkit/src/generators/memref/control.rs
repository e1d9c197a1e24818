//! Branches and regions.

use super::super::cfg::{self, Exit};
use super::super::list;
use super::{Scope, TYPES, Writer};
use crate::generators::lines::Lines;

type Types = [&'static str];

impl Writer<'_> {
    /// `%a, %b : i32, f32`, or nothing.
    fn operands(&mut self, types: &Types) -> String {
        let values = Vec::from_iter(types.iter().map(|ty| self.value(ty)));
        if types.is_empty() {
            String::new()
        } else {
            format!("{} : {}", list(values), list(types))
        }
    }

    /// Brings new values into scope, and gives their names.
    fn bind(&mut self, types: &Types) -> Vec<String> {
        let names = Vec::from_iter(types.iter().map(|_| self.name()));
        self.scope
            .values
            .extend(names.iter().cloned().zip(types.iter().copied()));
        names
    }

    fn some_types(&mut self) -> Vec<&'static str> {
        let types = [(); 2].map(|()| self.choices.weighted(&TYPES));
        types[..self.choices.weighted(&[(3, 0), (2, 1), (1, 2)])].into()
    }

    /// The blocks of a region, which `terminator` leaves with values of some types.
    pub(super) fn blocks(&mut self, most: usize, terminator: &str, results: &Types) {
        let blocks = cfg::generate(self.choices, most);
        let region = self.name().replace("%v", "^r");
        let arguments = Vec::from_iter(
            blocks
                .iter()
                .enumerate()
                .map(|(index, _)| &["i32"][..usize::from(index % 3 == 2)]),
        );
        let mut scopes: Vec<Scope> = Vec::new();
        for (index, block) in blocks.iter().enumerate() {
            if index > 0 {
                self.scope = scopes[block.parent].clone();
                let names = self.bind(arguments[index]);
                self.line(format!(
                    "{region}b{index}{}:",
                    String::from_iter(names.iter().map(|name| format!("({name}: i32)")))
                ));
            }
            self.statements();
            let edges = Vec::from_iter(block.targets.iter().map(|&target| {
                match self.operands(arguments[target]).as_str() {
                    "" => format!("{region}b{target}"),
                    operands => format!("{region}b{target}({operands})"),
                }
            }));
            let line = match block.exit {
                Exit::Leave => {
                    self.load();
                    format!("{terminator} {}", self.operands(results))
                }
                Exit::Jump => format!("cf.br {}", edges[0]),
                Exit::Branch => format!("cf.cond_br {}, {}", self.condition(), list(edges)),
                Exit::Loop => format!("cf.cond_br {}, {}", self.again(), list(edges)),
                Exit::Switch => {
                    let bits = self.value("i32");
                    let flag = self.define(format!("arith.trunci {bits} : i32 to i2"));
                    let cases = ["default", "0", "1", "-1"]
                        .iter()
                        .zip(edges)
                        .map(|(case, edge)| format!("{case}: {edge}"));
                    format!("cf.switch {flag} : i2, [{}]", list(cases))
                }
            };
            self.line(line);
            scopes.push(self.scope.clone());
        }
    }

    /// Adds a line that opens a region, and the region. `inside` holds the scope to use there.
    fn nest(&mut self, opening: String, inside: Scope, body: impl FnOnce(&mut Self)) {
        self.line(opening);
        let outside = std::mem::replace(&mut self.scope, inside);
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.scope = outside;
    }

    fn yielding(&mut self, opening: String, inside: Scope, terminator: &str, types: &Types) {
        self.nest(opening, inside, |this| {
            this.statements();
            let operands = this.operands(types);
            this.line(format!("{terminator} {operands}"));
        });
    }

    /// New names for a loop's variable and the values that it carries, `%a = %initial, ...`, and
    /// the scope inside.
    fn carried(&mut self, types: &Types, is_affine: bool) -> (String, String, Scope) {
        let initial = Vec::from_iter(types.iter().map(|ty| self.value(ty)));
        let outside = self.scope.clone();
        let counter = self.name();
        let names = self.bind(types);
        self.scope.counters.push((counter.clone(), is_affine));
        let bindings = list(
            names
                .iter()
                .zip(initial)
                .map(|(name, initial)| format!("{name} = {initial}")),
        );
        (
            counter,
            bindings,
            std::mem::replace(&mut self.scope, outside),
        )
    }

    /// An op with regions.
    pub(super) fn region(&mut self) {
        let types = &self.some_types()[..];
        let here = self.scope.clone();
        let results = Vec::from_iter(types.iter().map(|_| self.name()));
        let (head, tail) = match types {
            [] => (String::new(), String::new()),
            _ => (
                format!("{} = ", list(&results)),
                format!(" -> ({})", list(types)),
            ),
        };
        let iter_args = |bindings: String| {
            if types.is_empty() {
                bindings
            } else {
                format!(" iter_args({bindings}){tail}")
            }
        };
        match self.choices.weighted(&[
            (6, 0),
            (3, 1),
            (4, 2),
            (3, 3),
            (3, 4),
            (2, 5),
            (2, 6),
            (1, 7),
            (2, 8),
        ]) {
            kind @ (0 | 1) => {
                let (opening, terminator) = match kind {
                    0 => (format!("scf.if {}", self.condition()), "scf.yield"),
                    _ => (self.affine_condition(), "affine.yield"),
                };
                self.yielding(
                    format!("{head}{opening}{tail} {{"),
                    here.clone(),
                    terminator,
                    types,
                );
                if self.choices.chance(50) || !types.is_empty() {
                    self.yielding("} else {".to_owned(), here, terminator, types);
                }
            }
            2 => {
                let [lower, step] = [0, 1].map(|least| {
                    let number = least + usize::from(self.choices.chance(15));
                    self.index(number)
                });
                let upper = if self.choices.chance(50) {
                    "%n".to_owned()
                } else {
                    self.index(3)
                };
                let (counter, bindings, inside) = self.carried(types, false);
                let opening = format!(
                    "{head}scf.for {counter} = {lower} to {upper} step {step}{} {{",
                    iter_args(bindings)
                );
                self.yielding(opening, inside, "scf.yield", types);
            }
            3 => {
                let upper = self.choices.pick(&["2", "3", "%n", "0"]);
                let (counter, bindings, inside) = self.carried(types, true);
                self.yielding(
                    format!(
                        "{head}affine.for {counter} = 0 to {upper}{} {{",
                        iter_args(bindings)
                    ),
                    inside,
                    "affine.yield",
                    types,
                );
            }
            4 => self.while_loop(&head, types),
            5 => {
                let value = self.dynamic_index(4);
                self.line(format!(
                    "{head}scf.index_switch {value}{}",
                    tail.replace(['(', ')'], "")
                ));
                for opening in ["case 1 {", "} case 2 {", "} default {"] {
                    self.yielding(opening.to_owned(), here.clone(), "scf.yield", types);
                }
            }
            6 => self.nest(format!("{head}scf.execute_region{tail} {{"), here, |this| {
                this.blocks(5, "scf.yield", types)
            }),
            7 => self.yielding(
                format!("{head}memref.alloca_scope{tail} {{"),
                here,
                "memref.alloca_scope.return",
                types,
            ),
            _ => return self.parallel_loop(),
        }
        self.line("}");
        self.scope
            .values
            .extend(results.into_iter().zip(types.iter().copied()));
    }

    fn affine_condition(&mut self) -> String {
        let counters = self
            .scope
            .counters
            .iter()
            .filter(|counter| counter.1)
            .map(|counter| counter.0.clone());
        let counter = self.choices.any(counters);
        let test = self.choices.pick(&["- 1 >= 0", "- 1 == 0", "mod 2 == 0"]);
        format!(
            "affine.if affine_set<(d0) : (d0 {test})>({})",
            counter.unwrap_or("%n".to_owned())
        )
    }

    /// An `scf.while` whose two regions carry different types.
    fn while_loop(&mut self, head: &str, results: &Types) {
        let carried = &self.some_types()[..];
        let (_, bindings, mut inside) = self.carried(carried, false);
        inside.counters.pop();
        self.nest(
            format!(
                "{head}scf.while ({bindings}) : ({}) -> ({}) {{",
                list(carried),
                list(results)
            ),
            inside,
            |this| {
                this.statements();
                let again = this.again();
                let operands = this.operands(results);
                this.line(format!("scf.condition({again}) {operands}"));
            },
        );
        self.nest("} do {".to_owned(), self.scope.clone(), |this| {
            let arguments = this
                .bind(results)
                .into_iter()
                .zip(results)
                .map(|(name, ty)| format!("{name}: {ty}"));
            this.line(format!("^body({}):", list(arguments)));
            this.statements();
            let operands = this.operands(carried);
            this.line(format!("scf.yield {operands}"));
        });
    }

    /// A parallel loop with no race: it has at most one trip, or only reads and reduces.
    fn parallel_loop(&mut self) {
        let kind = self.choices.below(4);
        let (counter, _, inside) = self.carried(&[], false);
        let trips = self.choices.pick(&[1, 1, 0]);
        let opening = match kind {
            0 => format!("scf.forall ({counter}) in ({trips}) {{"),
            1 => format!("affine.parallel ({counter}) = (0) to ({trips}) {{"),
            2 => format!(
                "scf.parallel ({counter}) = ({}) to ({}) step ({}) {{",
                self.index(0),
                self.index(trips),
                self.index(1)
            ),
            _ => {
                let total = self.name();
                self.nest(
                    format!("{total} = affine.parallel ({counter}) = (0) to (3) reduce (\"addi\") -> i32 {{"),
                    inside,
                    |this| {
                        let value = this.read_integer();
                        this.line(format!("affine.yield {value} : i32"));
                    },
                );
                self.line("}");
                return self.observe(&total, "i32");
            }
        };
        self.nest(opening, inside, Self::statements);
        self.line("}");
    }
}
