//! Loops, conditions and branches.

use super::Writer;
use super::index::{Index, Role, Variable, applied, between};
use super::memory::Place;
use crate::generators::lines::Lines;

impl Writer<'_> {
    /// One or two bounds near `usual`.
    fn bounds(&mut self, usual: i64) -> Vec<Index> {
        let count = if self.one_in(6) { 2 } else { 1 };
        let bound = |_| {
            let index = if self.choices.chance(40) {
                self.index()
            } else {
                Index::Constant(usual)
            }
            .plus(between(self.choices, 0..2));
            if index.range().0 >= -4 && index.range().1 <= 9 {
                index
            } else {
                Index::Constant(usual)
            }
        };
        (0..count).map(bound).collect()
    }

    pub(super) fn counted_loop(&mut self) {
        let usual = between(self.choices, 1..6);
        let lower = self.bounds(0);
        let upper = self.bounds(usual);
        let step = self.choices.pick(&[1, 1, 1, 1, 2, 3]);
        let lower = if self.choices.chance(50) {
            vec![Index::Constant(0)]
        } else {
            lower
        };
        let carries = self.one_in(6);
        self.write_loop(&lower, &upper, step, carries, |writer| writer.statements(4));
    }

    fn write_loop(
        &mut self,
        lower: &[Index],
        upper: &[Index],
        step: i64,
        carries: bool,
        inside: impl FnOnce(&mut Self),
    ) {
        let is_affine = self.goes_affine(&[lower, upper].concat());
        let name = self.name();
        let result = self.name();
        let current = self.name();
        let bounds = if is_affine {
            format!(
                "max {} to min {} step {step}",
                applied(lower, None),
                applied(upper, None)
            )
        } else {
            let [lower, upper, step] = [
                (lower, "maxsi"),
                (upper, "minsi"),
                (&[Index::Constant(step)], ""),
            ]
            .map(|(all, op)| {
                let values: Vec<_> = all.iter().map(|bound| self.compute(bound)).collect();
                values
                    .into_iter()
                    .reduce(|a, b| self.define(format!("arith.{op} {a}, {b} : index")))
                    .expect("a bound")
            });
            format!("{lower} to {upper} step {step}")
        };
        let dialect = if is_affine { "affine" } else { "scf" };
        self.line(match carries {
            true => format!(
                "{result} = {dialect}.for {name} = {bounds} iter_args({current} = %y) -> (i32) {{"
            ),
            false => format!("{dialect}.for {name} = {bounds} {{"),
        });
        let least = lower
            .iter()
            .map(|bound| bound.range().0)
            .max()
            .expect("a bound");
        let most = upper
            .iter()
            .map(|bound| bound.range().1 - 1)
            .min()
            .expect("a bound");
        let role = if is_affine {
            Role::Dimension
        } else {
            Role::Other
        };
        self.nested(|writer| {
            writer.visible.variables.push(Variable {
                name,
                role,
                range: (least, most.max(least)),
            });
            writer.visible.numbers.extend(carries.then_some(current));
            inside(writer);
            if carries {
                let next = writer.number();
                writer.line(format!("{dialect}.yield {next} : i32"));
            }
        });
        self.line("}");
        if carries {
            self.mix(&result);
        }
    }

    /// A nest that fills or reads most of a buffer, perhaps tile by tile or backwards.
    pub(super) fn sweep(&mut self) {
        let buffer = self.any_buffer();
        let stored = self.choices.chance(50).then(|| self.number());
        self.sweep_from(
            Place {
                buffer,
                subscripts: Vec::new(),
            },
            stored.as_deref(),
        );
    }

    fn sweep_from(&mut self, place: Place, stored: Option<&str>) {
        let Some(&size) = place.buffer.shape.get(place.subscripts.len()) else {
            if let Some(value) = stored {
                self.store_to(&place, value);
            } else {
                self.load_from(&place);
                self.line(format!(
                    "vector.print {} : i32",
                    self.visible.numbers[self.visible.numbers.len() - 1]
                ));
            }
            self.visible.places.push(place);
            return if self.one_in(4) {
                self.statements(2)
            };
        };
        let latest = |writer: &Self| {
            Index::Variable(writer.visible.variables[writer.visible.variables.len() - 1].clone())
        };
        let row = |writer: &mut Self| {
            let mut place = place;
            let index = if writer.one_in(4) {
                Index::Constant(size - 1).minus(latest(writer))
            } else {
                latest(writer)
            };
            place.subscripts.push(index);
            writer.sweep_from(place, stored);
        };
        let first = self.choices.pick(&[0, 0, 0, 1]);
        let end = self
            .choices
            .pick(&[size, size, size, size - 1, size.min(4)]);
        let first = [Index::Constant(first)];
        let end = Index::Constant(end);
        let step = self.choices.pick(&[1, 1, 1, 1, 2, 3]);
        if step == 1 || self.one_in(3) {
            return self.write_loop(&first, &[end], step, false, row);
        }
        self.write_loop(&first, std::slice::from_ref(&end), step, false, |writer| {
            let tile = latest(writer);
            let width = writer.choices.pick(&[step, step, step - 1]);
            writer.write_loop(
                std::slice::from_ref(&tile),
                &[tile.clone().plus(width), end.clone()],
                1,
                false,
                row,
            );
        });
    }

    /// An `i1` that depends on memory.
    fn coin(&mut self) -> String {
        let number = self.number();
        let half = self.define(format!("arith.divui {number}, %three : i32"));
        self.define(format!("arith.trunci {half} : i32 to i1"))
    }

    pub(super) fn conditional(&mut self) {
        let count = if self.one_in(4) { 2 } else { 1 };
        let tests: Vec<_> = (0..count)
            .map(|_| self.index().plus(between(self.choices, -3..1)))
            .collect();
        let are_equalities: Vec<_> = tests.iter().map(|_| self.one_in(4)).collect();
        let head = if self.one_in(6) {
            format!(
                "scf.if {}",
                if self.choices.chance(50) {
                    "%flag".to_owned()
                } else {
                    self.coin()
                }
            )
        } else if self.goes_affine(&tests) {
            let comparisons: Vec<_> = are_equalities
                .iter()
                .map(|&is| if is { " == 0" } else { " >= 0" })
                .collect();
            format!("affine.if {}", applied(&tests, Some(&comparisons)))
        } else {
            let compare = |test| {
                let lhs = self.compute(test);
                let lhs = self.perhaps_scaled_past_the_limit(lhs);
                let zero = self.compute(&Index::Constant(0));
                let predicate = self
                    .choices
                    .pick(&["eq", "ne", "slt", "sle", "sgt", "sge", "sge", "ugt", "ule"]);
                self.define(format!("arith.cmpi {predicate}, {lhs}, {zero} : index"))
            };
            let all: Vec<_> = tests.iter().map(compare).collect();
            let all = all
                .into_iter()
                .reduce(|a, b| self.define(format!("arith.andi {a}, {b} : i1")));
            format!("scf.if {}", all.expect("a test"))
        };
        self.line(format!("{head} {{"));
        self.nested(|writer| writer.statements(2));
        if self.choices.chance(50) {
            self.line("} else {");
            self.nested(|writer| writer.statements(2));
        }
        self.line("}");
    }

    /// A `while`, a parallel loop, or a loop that swaps two buffers.
    pub(super) fn other_region(&mut self) {
        let [zero, one, three] = [0, 1, 3].map(|value| self.compute(&Index::Constant(value)));
        let [result, name, before, first, second] = [(); 5].map(|()| self.name());
        let variable = |role| Variable {
            name: name.clone(),
            role,
            range: (0, 2),
        };
        match self.choices.below(3) {
            0 => {
                self.line(format!(
                    "{result} = scf.while ({before} = {zero}) : (index) -> index {{"
                ));
                self.nested(|writer| writer.statements(2));
                let more = self.define(format!("arith.cmpi slt, {before}, {three} : index"));
                self.line(format!(
                    "scf.condition({more}) {before} : index\n}} do {{\n^bb0({name}: index):"
                ));
                self.nested(|writer| {
                    writer.visible.variables.push(variable(Role::Other));
                    writer.statements(2);
                });
                let next = self.define(format!("arith.addi {name}, {one} : index"));
                self.line(format!("scf.yield {next} : index"));
            }
            1 => {
                let a = self.plain_buffer();
                let b = self.plain_buffer();
                let ty = "memref<16xi32>";
                let carried = format!("iter_args({first} = {a}, {second} = {b}) -> ({ty}, {ty})");
                self.line(format!(
                    "{result}:2 = affine.for {name} = 0 to 3 {carried} {{"
                ));
                self.nested(|writer| {
                    writer.visible.variables.push(variable(Role::Dimension));
                    [&first, &second]
                        .into_iter()
                        .for_each(|buffer| writer.add_plain_buffer(buffer));
                    writer.statements(4);
                    let next = writer.plain_buffer();
                    writer.line(format!("affine.yield {next}, {first} : {ty}, {ty}"));
                });
            }
            // Each trip keeps to an element of its own, so that there is no race.
            _ => {
                let buffer = self.any_buffer();
                self.line(format!("affine.parallel ({name}) = (0) to (3) {{"));
                self.nested(|writer| {
                    let own = Index::Variable(variable(Role::Dimension));
                    let place = Place {
                        subscripts: vec![own; buffer.shape.len()],
                        buffer,
                    };
                    for _ in 0..3 {
                        let value = writer.number();
                        if writer.choices.chance(50) {
                            writer.load_from(&place)
                        } else {
                            writer.store_to(&place, &value)
                        }
                    }
                });
            }
        }
        self.line("}");
    }

    /// Blocks with any edges among them. A counter that the edges pass along ends the cycles.
    pub(super) fn branches(&mut self) {
        let count = self.choices.within(2..=5);
        let [start, one] = [4, 1].map(|value| self.compute(&Index::Constant(value)));
        self.line("scf.execute_region {");
        for block in 0..count {
            let fuel = if block == 0 {
                start.clone()
            } else {
                self.name()
            };
            if block > 0 {
                self.line(format!("^b{block}({fuel}: index):"));
            }
            self.nested(|writer| {
                writer.statements(2);
                if block + 1 == count || (block > 0 && writer.one_in(8)) {
                    return writer.line("scf.yield");
                }
                let any = writer.choices.within(1..=count - 1);
                let later = writer.choices.within(block + 1..=count - 1);
                let left = writer.define(format!("arith.subi {fuel}, {one} : index"));
                let coin = writer.coin();
                let may_go_back = writer.define(format!("arith.cmpi sge, {left}, {one} : index"));
                let taken = writer.define(format!("arith.andi {coin}, {may_go_back} : i1"));
                let line = match writer.one_in(4) {
                    true => format!("cf.br ^b{later}({left} : index)"),
                    false => format!(
                        "cf.cond_br {taken}, ^b{any}({left} : index), ^b{later}({left} : index)"
                    ),
                };
                writer.line(line);
            });
        }
        self.line("}");
    }
}
