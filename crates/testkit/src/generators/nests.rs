//! Random loop nests for the passes that reorder loops.
//!
//! They look like numerical kernels: a few statements on arrays, in nests that are imperfect,
//! triangular or symbolic. Subscripts are mostly plain counters, so that many nests may be
//! reordered, and now and then shifted, so that many others just may not. Each update multiplies
//! before it adds, so any change in the order of one element's updates shows.

use crate::Choices;
use crate::generators::lines::Lines;

/// Counters stay below this, and subscripts below `SIDE`.
const TRIPS: i64 = 10;
const SIDE: i64 = 12;

/// An array that statements may use.
#[derive(Clone)]
struct Array {
    name: String,
    ty: String,
    rank: usize,
}

/// `sign * variable + constant`, or a constant.
#[derive(Clone)]
struct Term {
    variable: Option<(String, i64)>,
    constant: i64,
}

impl Term {
    fn constant(constant: i64) -> Self {
        Self {
            variable: None,
            constant,
        }
    }

    fn of(variable: &str, sign: i64, constant: i64) -> Self {
        Self {
            variable: Some((variable.to_owned(), sign)),
            constant,
        }
    }

    /// As an affine expression, with the variable's name for its own.
    fn text(&self) -> String {
        match &self.variable {
            Some((name, sign)) => format!("{name} * {sign} + {}", self.constant),
            None => self.constant.to_string(),
        }
    }
}

struct Writer<'a> {
    choices: &'a mut Choices,
    text: String,
    names: usize,
    is_affine: bool,
    /// Whether the nests are mostly perfect and have equal ranges, as fusion and interchange need.
    is_plain: bool,
    arrays: Vec<Array>,
    /// The induction variables and the numbers that are in reach.
    counters: Vec<String>,
    numbers: Vec<String>,
    loops_left: usize,
    /// The range of the latest loop at each depth, which a neighbour may repeat.
    ranges: Vec<(Vec<Term>, Vec<Term>, i64)>,
}

impl Lines for Writer<'_> {
    fn listing(&mut self) -> (&mut String, &mut usize, usize) {
        (&mut self.text, &mut self.names, self.counters.len() + 1)
    }
}

pub(super) fn generate(choices: &mut Choices) -> String {
    let is_affine = !choices.chance(25);
    let is_plain = choices.chance(40);
    let loops_left = choices.within(2..=6);
    let mut writer = Writer {
        choices,
        text: String::new(),
        names: 0,
        is_affine,
        is_plain,
        arrays: Vec::new(),
        counters: Vec::new(),
        numbers: vec!["%x".to_owned()],
        loops_left,
        ranges: Vec::new(),
    };
    writer.function();
    writer.text
}

impl Writer<'_> {
    fn function(&mut self) {
        let square = format!("memref<{SIDE}x{SIDE}xi32>");
        let row = format!("memref<{SIDE}xi32>");
        let noalias = if self.is_plain || self.choices.chance(30) {
            " {llvm.noalias}"
        } else {
            ""
        };
        self.text = format!(
            "func.func @kernel(%a: {square}{noalias}, %b: {square}{noalias}, %c: {square}{noalias}, %v: {row}{noalias},\n\
             {:18}%pool: memref<36x{SIDE}xi32>, %any_n: index, %any_m: index, %x: i32) -> i32 {{\n",
            ""
        );
        self.line("%three = arith.constant 3 : i32");
        // An `ori` hides from the analysis how small the symbols are.
        for (symbol, count) in [("n", TRIPS + 1), ("m", 4)] {
            let count = self.index(count);
            let small = self.define(format!("arith.remui %any_{symbol}, {count} : index"));
            self.line(format!("%{symbol} = arith.ori {small}, {small} : index"));
        }
        for (name, ty, rank) in [
            ("%a", &square, 2),
            ("%b", &square, 2),
            ("%c", &square, 2),
            ("%v", &row, 1),
        ] {
            self.arrays.push(Array {
                name: name.to_owned(),
                ty: ty.clone(),
                rank,
            });
        }
        if self.complicates(35) {
            self.arrays[0] = self.window();
            self.arrays[2] = self.window();
        }
        while self.loops_left > 0 {
            self.counted_loop();
        }
        self.line(format!(
            "return {} : i32\n}}",
            self.numbers[self.numbers.len() - 1]
        ));
    }

    /// A view of the pool whose offset and strides the analysis does not know. Two may overlap,
    /// touch or be apart, and the rows of one may overlap each other.
    fn window(&mut self) -> Array {
        let offset = self
            .choices
            .pick(&[0, 1, SIDE, SIDE * SIDE - 1, SIDE * SIDE, SIDE * SIDE]);
        let strides = self.choices.pick(&[
            [SIDE, 1],
            [SIDE, 1],
            [SIDE, 1],
            [SIDE - 1, 1],
            [2 * SIDE, 2],
            [1, SIDE],
            [0, 1],
        ]);
        let [offset, rows, columns] = [offset, strides[0], strides[1]].map(|number| {
            let constant = self.index(number);
            self.define(format!("arith.ori {constant}, {constant} : index"))
        });
        let ty = format!("memref<{SIDE}x{SIDE}xi32, strided<[?, ?], offset: ?>>");
        let name = self.define(format!(
            "memref.reinterpret_cast %pool to offset: [{offset}], sizes: [{SIDE}, {SIDE}], strides: [{rows}, {columns}] \
             : memref<36x{SIDE}xi32> to {ty}"
        ));
        Array { name, ty, rank: 2 }
    }

    /// True in `percent` of a hundred cases, or in far fewer for plain nests.
    fn complicates(&mut self, percent: u32) -> bool {
        self.choices
            .chance(if self.is_plain { percent / 5 } else { percent })
    }

    fn index(&mut self, value: i64) -> String {
        self.define(format!("arith.constant {value} : index"))
    }

    fn compute(&mut self, term: &Term) -> String {
        let constant = self.index(term.constant);
        match &term.variable {
            Some((name, 1)) => self.define(format!("arith.addi {constant}, {name} : index")),
            Some((name, _)) => self.define(format!("arith.subi {constant}, {name} : index")),
            None => constant,
        }
    }

    /// Some terms as a map or a set, applied to the counters and the symbols.
    fn applied(&self, kind: &str, results: &str) -> String {
        let operands = format!("({})[%n, %m]", self.counters.join(", "));
        format!(
            "{}{operands}",
            format!("affine_{kind}<{operands} {results}>").replace('%', "")
        )
    }

    fn counter(&mut self) -> String {
        self.choices.pick(&self.counters)
    }

    /// A bound from 0 to `TRIPS`, which is most often the constant `usual`.
    fn bound(&mut self, usual: i64, symbol: &str) -> Term {
        match self.choices.below(10) {
            0..5 => Term::constant(usual),
            5 | 6 => Term::of(symbol, 1, 0),
            _ if self.counters.is_empty() => Term::constant(usual),
            7 | 8 => Term::of(&self.counter(), 1, self.choices.pick(&[0, 1])),
            _ => Term::of(&self.counter(), -1, TRIPS - 1),
        }
    }

    fn range(&mut self) -> (Vec<Term>, Vec<Term>, i64) {
        let depth = self.counters.len();
        if depth < self.ranges.len() && self.choices.chance(if self.is_plain { 90 } else { 40 }) {
            let range = self.ranges[depth].clone();
            let is_in_reach = |term: &Term| {
                term.variable.as_ref().is_none_or(|(name, _)| {
                    self.counters.contains(name) || name == "%n" || name == "%m"
                })
            };
            if range.0.iter().chain(&range.1).all(is_in_reach) {
                return range;
            }
        }
        let start = self.choices.pick(&[0, 0, 0, 1]);
        let end = self.choices.pick(&[TRIPS, TRIPS, 9, 8, 7, 3]);
        let mut lower = vec![if self.choices.chance(50) {
            self.bound(start, "%m")
        } else {
            Term::constant(start)
        }];
        let mut upper = vec![self.bound(end, "%n")];
        if self.choices.chance(8) {
            lower.push(self.bound(2, "%m"));
        }
        if self.choices.chance(12) {
            upper.push(self.bound(6, "%n"));
        }
        let range = (lower, upper, self.choices.pick(&[1, 1, 1, 1, 1, 1, 1, 2]));
        self.ranges
            .resize(self.ranges.len().max(depth + 1), range.clone());
        self.ranges[depth] = range.clone();
        range
    }

    fn counted_loop(&mut self) {
        self.loops_left -= 1;
        let (lower, upper, step) = self.range();
        let [lower, upper] = [(lower, "max"), (upper, "min")].map(|(bounds, extreme)| {
            if self.is_affine {
                let results = super::list(bounds.iter().map(Term::text));
                return format!(
                    "{extreme} {}",
                    self.applied("map", &format!("-> ({results})"))
                );
            }
            let values: Vec<_> = bounds.iter().map(|bound| self.compute(bound)).collect();
            let combine = |a, b| self.define(format!("arith.{extreme}si {a}, {b} : index"));
            values
                .into_iter()
                .reduce(combine)
                .expect("there is a bound")
        });
        let step = if self.is_affine {
            step.to_string()
        } else {
            self.index(step)
        };
        let dialect = self.dialect("scf");
        let [counter, current, result] = [(); 3].map(|()| self.name());
        let header = format!("{dialect}.for {counter} = {lower} to {upper} step {step}");
        let carries = self.complicates(20);
        let known = self.numbers.len();
        if carries {
            let initial = self.choices.pick(&self.numbers);
            self.line(format!(
                "{result} = {header} iter_args({current} = {initial}) -> (i32) {{"
            ));
            // Mostly it is used only at the end, which allows more.
            self.numbers
                .extend(self.choices.chance(30).then(|| current.clone()));
        } else {
            self.line(format!("{header} {{"));
        }
        self.counters.push(counter);
        self.block();
        if carries {
            let product = self.product();
            let next = self.update(&current, &product);
            self.line(format!("{dialect}.yield {next} : i32"));
        }
        self.counters.pop();
        self.numbers.truncate(known);
        self.line("}");
        self.numbers.extend(carries.then_some(result));
    }

    fn dialect(&self, other: &'static str) -> &'static str {
        if self.is_affine { "affine" } else { other }
    }

    fn block(&mut self) {
        let depth = self.counters.len();
        if self.loops_left == 0 || depth == 3 || (depth == 2 && self.choices.chance(35)) {
            self.statement();
            if self.complicates(30) {
                self.statement();
            }
            return;
        }
        if self.complicates(30) {
            self.statement();
        }
        loop {
            if self.complicates(20) {
                self.conditional(Self::counted_loop);
            } else {
                self.counted_loop();
            }
            if self.complicates(30) {
                self.statement();
            }
            if self.loops_left == 0 || !self.complicates(40) {
                return;
            }
        }
    }

    fn conditional(&mut self, inside: fn(&mut Self)) {
        let variable = if self.choices.chance(20) {
            "%n".to_owned()
        } else {
            self.counter()
        };
        let (sign, constant) = self
            .choices
            .pick(&[(1, -1), (1, -2), (1, -6), (-1, 7), (-1, 8)]);
        let test = Term::of(&variable, sign, constant);
        if self.is_affine {
            self.line(format!(
                "affine.if {} {{",
                self.applied("set", &format!(": ({} >= 0)", test.text()))
            ));
        } else {
            let [value, zero] = [test, Term::constant(0)].map(|term| self.compute(&term));
            let flag = self.define(format!("arith.cmpi sge, {value}, {zero} : index"));
            self.line(format!("scf.if {flag} {{"));
        }
        let known = self.numbers.len();
        inside(self);
        self.numbers.truncate(known);
        if self.choices.chance(30) {
            self.line("} else {");
            self.statement();
            self.numbers.truncate(known);
        }
        self.line("}");
    }

    /// An element of an array, as the text of an access from the memref on.
    fn element(&mut self, array: usize) -> String {
        let array = self.arrays[array].clone();
        let first = self.choices.below(self.counters.len());
        let second = first + 1 + self.choices.below(2);
        let mut subscripts = Vec::new();
        for at in [first, second].into_iter().take(array.rank) {
            let counter = &self.counters[at % self.counters.len()];
            let term = match self.choices.below(20) {
                0..16 => Term::of(counter, 1, 1),
                16 => Term::of(counter, 1, 0),
                17 => Term::of(counter, 1, 2),
                18 => Term::of(counter, -1, TRIPS),
                _ => Term::constant(4),
            };
            subscripts.push(if self.is_affine {
                term.text()
            } else {
                self.compute(&term)
            });
        }
        format!("{}[{}] : {}", array.name, subscripts.join(", "), array.ty)
    }

    fn load(&mut self, element: &str) -> String {
        self.define(format!("{}.load {element}", self.dialect("memref")))
    }

    /// A product of two operands, mostly from the arrays that are seldom written.
    fn product(&mut self) -> String {
        let [lhs, rhs] = [(); 2].map(|()| {
            if self.choices.chance(25) {
                return self.numbers[self.numbers.len() - 1].clone();
            }
            let array = self.choices.pick(&[0, 0, 0, 1, 1, 1, 2, 3]);
            let element = self.element(array);
            self.load(&element)
        });
        self.define(format!("arith.muli {lhs}, {rhs} : i32"))
    }

    fn update(&mut self, old: &str, addend: &str) -> String {
        let scaled = self.define(format!("arith.muli {old}, %three : i32"));
        self.define(format!("arith.addi {scaled}, {addend} : i32"))
    }

    fn statement(&mut self) {
        if self.choices.chance(8) {
            return self.conditional(Self::statement);
        }
        let mut value = self.product();
        if self.choices.chance(15) {
            self.numbers.push(value.clone());
        }
        let array = self.choices.pick(&[2, 2, 2, 2, 3, 3, 0]);
        let element = self.element(array);
        if self.choices.chance(75) {
            let old = self.load(&element);
            value = self.update(&old, &value);
        }
        self.line(format!(
            "{}.store {value}, {element}",
            self.dialect("memref")
        ));
    }
}
