//! Random programs of `affine` and `scf` loops over memrefs.
//!
//! Every access is in bounds, because subscripts know their range. A kernel uses only a few buffers
//! and repeats or shifts its earlier subscripts, so that most programs give the passes something to
//! get wrong.

mod control;
#[cfg(test)]
mod dependences;
mod index;
mod memory;
mod wrapping;

use self::index::{Index, Operator, Role, Variable};
use self::memory::{Buffer, Place};
use crate::Choices;
use crate::generators::lines::Lines;

/// The values that the kernel's symbols take.
const SYMBOLS: (i64, i64) = (-1, 5);

/// What the statements of a block may use.
#[derive(Clone)]
struct Visible {
    variables: Vec<Variable>,
    numbers: Vec<String>,
    buffers: Vec<Buffer>,
    places: Vec<Place>,
    depth: u32,
}

struct Writer<'a> {
    choices: &'a mut Choices,
    text: String,
    names: usize,
    statements_left: usize,
    /// In how many of a hundred cases an `scf` or `memref` op is written where an affine one could
    /// be.
    scf_share: u32,
    /// Whether calls, vectors, copies and unstructured control flow appear.
    is_wild: bool,
    /// The width of `index`.
    index_bits: u32,
    /// Whether subscripts and conditions go by way of numbers that overflow.
    wraps: bool,
    visible: Visible,
}

/// Functions for a module whose `index` has this width.
pub(super) fn generate(choices: &mut Choices, index_bits: u32) -> String {
    let symbol = |name: &str| Variable {
        name: name.to_owned(),
        role: Role::Symbol,
        range: SYMBOLS,
    };
    let visible = Visible {
        variables: vec![symbol("%n"), symbol("%m")],
        numbers: vec!["%x".to_owned(), "%y".to_owned()],
        buffers: Vec::new(),
        places: Vec::new(),
        depth: 0,
    };
    let statements_left = choices.within(6..=30);
    let scf_share = choices.pick(&[0, 0, 0, 30, 100]);
    let is_wild = choices.chance(33);
    let wraps = choices.chance(if index_bits == 64 { 25 } else { 75 });
    let mut writer = Writer {
        choices,
        index_bits,
        wraps,
        text: PRELUDE.to_owned(),
        names: 0,
        statements_left,
        scf_share,
        is_wild,
        visible,
    };
    writer.kernel();
    writer.text
}

const PRELUDE: &str = "\
memref.global @g : memref<16xi32> = dense<[3, 1, 4, 15, 9, 2, 6, 5, 35, 8, 97, 93, 23, 84, 62, 64]>
func.func @poke(%a: memref<16xi32>, %any: index) {
  %c16 = arith.constant 16 : index
  %at = arith.remui %any, %c16 : index
  %g = memref.get_global @g : memref<16xi32>
  %u = memref.load %a[%at] : memref<16xi32>
  %v = memref.load %g[%at] : memref<16xi32>
  %w = arith.addi %u, %v : i32
  vector.print %w : i32
  memref.store %w, %a[%at] : memref<16xi32>
  memref.store %u, %g[%at] : memref<16xi32>
  return
}
func.func private @may_leave(i32)
func.func @kernel(%a: memref<16xi32>, %b: memref<16xi32>, %c: memref<16xi32> {llvm.noalias},
                  %d: memref<8x8xi32> {llvm.noalias}, %any_n: index, %any_m: index, %x: i32, %y: i32, %flag: i1) {
  %three = arith.constant 3 : i32
";

impl AsMut<Choices> for Writer<'_> {
    fn as_mut(&mut self) -> &mut Choices {
        self.choices
    }
}

impl Lines for Writer<'_> {
    fn listing(&mut self) -> (&mut String, &mut usize, usize) {
        (
            &mut self.text,
            &mut self.names,
            self.visible.depth as usize + 1,
        )
    }
}

impl Writer<'_> {
    fn one_in(&mut self, cases: u32) -> bool {
        self.choices.chance(100 / cases)
    }

    /// Whether to write an affine op for these indices.
    fn goes_affine(&mut self, indices: &[Index]) -> bool {
        indices.iter().all(Index::is_affine) && !self.choices.chance(self.scf_share)
    }

    fn index(&mut self) -> Index {
        Index::random(self.choices, &self.visible.variables)
    }

    /// An index as a value.
    fn compute(&mut self, index: &Index) -> String {
        match index {
            Index::Constant(value) => self.define(format!("arith.constant {value} : index")),
            Index::Variable(variable) => variable.name.clone(),
            Index::Sum(terms) => {
                let lhs = self.compute(&terms[0]);
                let rhs = self.compute(&terms[1]);
                let sum = self.define(format!("arith.addi {lhs}, {rhs} : index"));
                self.perhaps_wrapped(sum)
            }
            &Index::Scaled(ref inner, operator, by) => {
                let is_natural = inner.range().0 >= 0;
                let op = match operator {
                    Operator::Times => "muli",
                    Operator::FloorDiv if is_natural => "divsi",
                    Operator::FloorDiv => "floordivsi",
                    Operator::CeilDiv => "ceildivsi",
                    Operator::Mod if is_natural => "remsi",
                    Operator::Mod => {
                        let multiple = inner
                            .clone()
                            .scaled(Operator::FloorDiv, by)
                            .scaled(Operator::Times, by);
                        return self.compute(&inner.clone().minus(multiple));
                    }
                };
                let lhs = self.compute(inner);
                let rhs = self.compute(&Index::Constant(by));
                self.define(format!("arith.{op} {lhs}, {rhs} : index"))
            }
        }
    }

    /// An `i32`: mostly the latest, sometimes one that many stores share.
    fn number(&mut self) -> String {
        let numbers = self.visible.numbers.clone();
        match self.choices.below(10) {
            0 => self.define("arith.constant 7 : i32"),
            1 | 2 => "%x".to_owned(),
            3 | 4 => self.choices.pick(&numbers),
            _ => numbers[numbers.len() - 1].clone(),
        }
    }

    /// Folds a number into the latest one, so that a wrong value shows.
    fn mix(&mut self, number: &str) {
        let latest = self.visible.numbers[self.visible.numbers.len() - 1].clone();
        let scaled = self.define(format!("arith.muli {latest}, %three : i32"));
        let sum = self.define(format!("arith.addi {scaled}, {number} : i32"));
        self.visible.numbers.extend([number.to_owned(), sum]);
    }

    fn statement(&mut self) {
        self.statements_left = self.statements_left.saturating_sub(1);
        let may_nest = self.visible.depth < 4 && self.statements_left > 0;
        match self.choices.below(if self.is_wild { 28 } else { 21 }) {
            7..13 => self.store(),
            13 => self.derive_buffer(),
            14..18 if may_nest => self.counted_loop(),
            18 | 19 if may_nest => self.conditional(),
            20 if may_nest => self.sweep(),
            21 | 22 => self.vector_access(),
            23 => self.whole_buffer_op(),
            24 if may_nest => self.other_region(),
            25 if may_nest => self.branches(),
            26 | 27 => self.call_that_may_leave(),
            _ => self.load(),
        }
    }

    /// A call that cannot reach the `llvm.noalias` buffers, but after which the caller may see
    /// them.
    fn call_that_may_leave(&mut self) {
        let number = self.number();
        self.line(format!("func.call @may_leave({number}) : (i32) -> ()"));
    }

    /// Writes a few statements, and prints what they computed.
    fn statements(&mut self, average: u32) {
        let known = self.visible.numbers.len();
        self.statement();
        Choices::repeat(self, average - 1, |writer| {
            if writer.statements_left > 0 {
                writer.statement()
            }
        });
        if self.visible.numbers.len() > known && !self.one_in(4) {
            self.line(format!(
                "vector.print {} : i32",
                self.visible.numbers[self.visible.numbers.len() - 1]
            ));
        }
    }

    /// Writes the inside of a region, whose values are not visible after it. Its places are, where
    /// their parts are.
    fn nested(&mut self, write: impl FnOnce(&mut Self)) {
        let outside = self.visible.clone();
        self.visible.depth += 1;
        write(self);
        let mut places = std::mem::replace(&mut self.visible, outside).places;
        places.retain(|place| place.is_in(&self.visible));
        self.visible.places = places;
    }

    fn kernel(&mut self) {
        // A `select` keeps the analysis from seeing how the symbols are computed.
        let [least, most, count] = [SYMBOLS.0, SYMBOLS.1, SYMBOLS.1 + 2]
            .map(|value| self.compute(&Index::Constant(value)));
        for symbol in ["n", "m"] {
            let natural = self.define(format!("arith.remui %any_{symbol}, {count} : index"));
            let is_spare = self.define(format!("arith.cmpi ugt, {natural}, {most} : index"));
            self.line(format!(
                "%{symbol} = arith.select {is_spare}, {least}, {natural} : index"
            ));
        }
        if self.wraps {
            self.add_distant_symbol();
        }
        let freed: Vec<_> = (0..self.choices.within(1..=3))
            .filter_map(|_| self.choose_buffer())
            .collect();
        (0..3).for_each(|_| self.statements(3));
        freed
            .iter()
            .for_each(|name| self.line(format!("memref.dealloc {name} : memref<16xi32>")));
        self.line("return\n}");
    }
}
