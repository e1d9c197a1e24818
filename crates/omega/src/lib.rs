//! Exact emptiness of sets of integer points, by Pugh's Omega test.
//!
//! A [`System`] is a conjunction of linear constraints on unbounded integer variables. A [`Solver`]
//! says whether any point meets them all. The problem is NP-complete, so the caller gives a budget
//! of steps; a spent budget or an overflow gives [`Answer::Unknown`], never a wrong answer.
//!
//! ```
//! use inreg_omega::{Answer, Solver, System};
//!
//! // 3i + 5j = 7 has rational solutions with i, j >= 0, but no integer one.
//! let mut system = System::default();
//! system.add_zero([(0, 3), (1, 5)], -7);
//! system.add_non_negative([(0, 1)], 0);
//! system.add_non_negative([(1, 1)], 0);
//! assert_eq!(Solver::default().solve(&system, &mut 10_000), Answer::Empty);
//! ```

#![forbid(unsafe_code)]

mod eliminate;
mod matrix;

use rustc_hash::FxHashMap;

use crate::eliminate::{GaveUp, Problem};

/// Whether a system has an integer solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// It has none.
    Empty,
    /// It has one.
    NonEmpty,
    /// The budget ran out, or a number grew past 64 bits.
    Unknown,
}

/// A conjunction of linear constraints. Variables are numbered from zero, and should be numbered
/// densely.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct System {
    rows: Vec<Row>,
    /// The variables and coefficients of every row, one row after another.
    terms: Vec<(u32, i64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Row {
    /// Where its terms end.
    end: usize,
    constant: i64,
    is_equality: bool,
}

impl System {
    /// Adds `sum(coefficient * variable) + constant == 0`. A variable may appear more than once.
    pub fn add_zero(&mut self, terms: impl IntoIterator<Item = (u32, i64)>, constant: i64) {
        self.add(terms, constant, true);
    }

    /// Adds `sum(coefficient * variable) + constant >= 0`. A variable may appear more than once.
    pub fn add_non_negative(&mut self, terms: impl IntoIterator<Item = (u32, i64)>, constant: i64) {
        self.add(terms, constant, false);
    }

    fn add(
        &mut self,
        terms: impl IntoIterator<Item = (u32, i64)>,
        constant: i64,
        is_equality: bool,
    ) {
        self.terms.extend(terms);
        self.rows.push(Row {
            end: self.terms.len(),
            constant,
            is_equality,
        });
    }

    /// The number of constraints.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no constraints, so that every point is a solution.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Keeps the first `len` constraints.
    pub fn truncate(&mut self, len: usize) {
        self.rows.truncate(len);
        self.terms
            .truncate(self.rows.last().map_or(0, |row| row.end));
    }
}

/// Solves systems, and remembers its answers: the loops of one program ask the same few questions
/// many times.
#[derive(Default)]
pub struct Solver {
    answers: FxHashMap<System, Answer>,
}

/// Keeps the memory of a solver bounded.
const MOST_ANSWERS: usize = 1 << 12;

impl Solver {
    /// Whether the system has an integer solution. Takes the steps that it spends from `budget`; a
    /// step is about one operation on one coefficient.
    pub fn solve(&mut self, system: &System, budget: &mut u64) -> Answer {
        *budget = budget.saturating_sub(system.terms.len() as u64);
        if let Some(&answer) = self.answers.get(system) {
            return answer;
        }
        let answer = match Problem::new(system, budget)
            .and_then(|problem| problem.has_solution(budget, 0))
        {
            Ok(true) => Answer::NonEmpty,
            Ok(false) => Answer::Empty,
            Err(GaveUp) => return Answer::Unknown,
        };
        if self.answers.len() == MOST_ANSWERS {
            self.answers.clear();
        }
        self.answers.insert(system.clone(), answer);
        answer
    }
}
