//! Turns forms and clauses into a question for the Omega test.
//!
//! A problem is about two points in the run of a function, its two sides. They have in common the
//! variables that are fixed in one run of a chosen scope; each has its own copy of the rest. A
//! disjunction is searched case by case, and a case that is already empty is not split further.

use inreg_base::recurse;
use inreg_omega::{Answer, Solver, System};
use smallvec::SmallVec;

use crate::model::linear::{Linear, Var};
use crate::model::scopes::{Clause, Constraint, Scope, Scopes};
use crate::model::vars::{Extreme, Role, VarKind, Vars};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    First,
    Second,
}

/// A comparison of two forms, each on either side of a problem.
#[derive(Clone)]
pub(crate) struct PairConstraint {
    greater: (Linear, Side),
    lesser: (Linear, Side),
    /// The least difference; `None` if they are equal.
    gap: Option<i64>,
}

/// Constraints that all hold, and that say how two runs lie in their loops.
pub(crate) type Order = Vec<PairConstraint>;

impl PairConstraint {
    /// `greater - lesser >= gap` on one side.
    pub(crate) fn on(side: Side, greater: Linear, lesser: Linear, gap: i64) -> Self {
        Self {
            greater: (greater, side),
            lesser: (lesser, side),
            gap: Some(gap),
        }
    }

    /// The variable has one value on both sides.
    pub(crate) fn same(var: Var) -> Self {
        Self {
            gap: None,
            ..Self::backwards(var, var)
        }
    }

    /// `first` on the first side is greater than `second` on the second.
    pub(crate) fn backwards(first: Var, second: Var) -> Self {
        Self {
            greater: (first.into(), Side::First),
            lesser: (second.into(), Side::Second),
            gap: Some(1),
        }
    }
}

/// A sum of columns. Its numbers are wide, so that building a problem cannot overflow.
#[derive(Clone, Default)]
pub(crate) struct Sum {
    terms: SmallVec<[(u32, i128); 4]>,
    constant: i128,
}

impl Sum {
    pub(crate) fn minus(mut self, other: &Sum) -> Sum {
        self.terms.extend(
            other
                .terms
                .iter()
                .map(|&(column, coefficient)| (column, -coefficient)),
        );
        self.offset(-other.constant)
    }

    pub(crate) fn negated(&self) -> Sum {
        Sum::default().minus(self)
    }

    pub(crate) fn offset(mut self, by: i128) -> Sum {
        self.constant += by;
        self
    }

    pub(crate) fn at_least(&self, least: i128) -> Row {
        Row {
            sum: self.clone().offset(-least),
            is_equality: false,
        }
    }

    pub(crate) fn at_most(&self, most: i128) -> Row {
        self.negated().at_least(-most)
    }

    pub(crate) fn is_zero(&self) -> Row {
        Row {
            sum: self.clone(),
            is_equality: true,
        }
    }
}

/// `sum == 0` or `sum >= 0`
#[derive(Clone)]
pub(crate) struct Row {
    sum: Sum,
    is_equality: bool,
}

impl Row {
    /// The cases in which the row does not hold.
    pub(crate) fn opposites(&self) -> impl Iterator<Item = Case> {
        [
            Some(self.sum.at_most(-1)),
            self.is_equality.then(|| self.sum.at_least(1)),
        ]
        .into_iter()
        .flatten()
        .map(|r| vec![r])
    }

    /// Returns false, and adds nothing, if a number is too large. That only admits more points.
    fn add_to(&self, system: &mut System) -> bool {
        let narrow =
            |&(column, coefficient): &(u32, i128)| Some((column, i64::try_from(coefficient).ok()?));
        let terms: Option<SmallVec<[_; 8]>> = self.sum.terms.iter().map(narrow).collect();
        let (Some(terms), Ok(constant)) = (terms, i64::try_from(self.sum.constant)) else {
            return false;
        };
        if self.is_equality {
            system.add_zero(terms, constant)
        } else {
            system.add_non_negative(terms, constant)
        }
        true
    }
}

/// Past these sizes a problem goes without its outer scopes, which only admits more points.
const MOST_COLUMNS: usize = 96;
const MOST_STEPS: u64 = 10_000;

/// Rows that all hold.
pub(crate) type Case = Vec<Row>;

pub(crate) struct Problem<'a> {
    scopes: &'a Scopes,
    vars: &'a Vars,
    shared: Scope,
    columns: Vec<(Var, Side)>,
    system: System,
    /// For each, one of its cases holds.
    choices: Vec<Vec<Case>>,
    /// Whether a row or a scope was left out.
    is_relaxed: bool,
    /// Whether some variable so far is not an affine function of symbols and induction variables.
    pub(crate) is_non_affine: bool,
    /// The work of building it, in the solver's steps.
    steps: u64,
}

impl<'a> Problem<'a> {
    /// A problem whose sides are in one run of `shared`.
    pub(crate) fn new(scopes: &'a Scopes, vars: &'a Vars, shared: Scope) -> Self {
        Self {
            scopes,
            vars,
            shared,
            columns: Vec::new(),
            system: System::default(),
            choices: Vec::new(),
            is_relaxed: false,
            is_non_affine: false,
            steps: 50,
        }
    }

    fn key(&self, var: Var, side: Side) -> (Var, Side) {
        (
            var,
            if self.scopes.encloses(self.vars[var].home, self.shared) {
                Side::First
            } else {
                side
            },
        )
    }

    fn column(&mut self, var: Var, side: Side) -> u32 {
        let key = self.key(var, side);
        self.steps += self.columns.len() as u64 / 8;
        if let Some(column) = self.columns.iter().position(|&known| known == key) {
            return column as u32;
        }
        let column = self.columns.len() as u32;
        self.columns.push(key);
        let times = |coefficient: i64| Sum {
            terms: [(column, coefficient.into())].into_iter().collect(),
            constant: 0,
        };
        let info = &self.vars[var];
        if let Some((dividend, divisor, remainders)) = info.kind.as_affine_quotient() {
            let remainder = self.sum(dividend, side).minus(&times(divisor));
            self.require(remainder.at_least(remainders.least));
            self.require(remainder.at_most(remainders.most));
        } else if let VarKind::Extremum { which, of, .. } = &info.kind {
            let gaps: Vec<Sum> = of
                .iter()
                .map(|form| self.sum(form, side).minus(&times(1)))
                .collect();
            for gap in &gaps {
                self.require(match which {
                    Extreme::Min => gap.at_least(0),
                    Extreme::Max => gap.at_most(0),
                });
            }
            self.require_one(gaps.iter().map(|gap| vec![gap.is_zero()]).collect());
        } else {
            self.is_non_affine |= info.role == Role::Other;
        }
        column
    }

    pub(crate) fn sum(&mut self, form: &Linear, side: Side) -> Sum {
        let terms = form
            .terms
            .iter()
            .map(|&(var, coefficient)| (self.column(var, side), coefficient.into()))
            .collect();
        Sum {
            terms,
            constant: form.constant.into(),
        }
    }

    /// How much greater the form is on the second side than on the first.
    pub(crate) fn growth(&mut self, form: &Linear) -> Sum {
        self.sum(form, Side::Second)
            .minus(&self.sum(form, Side::First))
    }

    fn row(&mut self, constraint: &Constraint, side: Side) -> Row {
        Row {
            sum: self.sum(&constraint.form, side),
            is_equality: constraint.is_equality,
        }
    }

    /// Requires that one of the cases holds.
    pub(crate) fn require_order(&mut self, cases: &[Order]) {
        let mut row = |term: &PairConstraint| Row {
            sum: self
                .sum(&term.greater.0, term.greater.1)
                .minus(&self.sum(&term.lesser.0, term.lesser.1))
                .offset(-i128::from(term.gap.unwrap_or(0))),
            is_equality: term.gap.is_none(),
        };
        let cases = cases
            .iter()
            .map(|case| case.iter().map(&mut row).collect())
            .collect();
        self.require_one(cases);
    }

    pub(crate) fn require(&mut self, row: Row) {
        self.steps += 10;
        self.is_relaxed |= !row.add_to(&mut self.system);
    }

    pub(crate) fn require_one(&mut self, cases: Vec<Case>) {
        self.choices.push(cases);
    }

    pub(crate) fn require_clause(&mut self, clause: &Clause, side: Side) {
        match clause {
            Clause::Holds(constraint) => {
                let row = self.row(constraint, side);
                self.require(row);
            }
            Clause::Fails(constraints) => {
                let rows: Vec<_> = constraints
                    .iter()
                    .map(|constraint| self.row(constraint, side))
                    .collect();
                self.require_one(rows.iter().flat_map(Row::opposites).collect());
            }
        }
    }

    /// Requires that one of the clauses does not hold on the first side.
    pub(crate) fn forbid(&mut self, clauses: &[Clause]) {
        let mut cases = Vec::new();
        for clause in clauses {
            let rows: Case = clause
                .constraints()
                .iter()
                .map(|constraint| self.row(constraint, Side::First))
                .collect();
            match clause {
                Clause::Holds(_) => cases.extend(rows[0].opposites()),
                Clause::Fails(_) => cases.push(rows),
            }
        }
        self.require_one(cases);
    }

    /// Requires that the scopes of the two sides run. This comes last, since it leaves out the
    /// loops that are sure to run and whose induction variables nothing mentions.
    pub(crate) fn require_scopes(&mut self, first: Scope, second: Scope) {
        let scopes = self.scopes;
        let shared = self.shared;
        let own = |scope, side| scopes.below(shared, scope).map(move |scope| (scope, side));
        let common = scopes.ancestors(shared).map(|scope| (scope, Side::First));
        for (scope, side) in own(first, Side::First)
            .chain(own(second, Side::Second))
            .chain(common)
        {
            self.steps += 4;
            if self.columns.len() > MOST_COLUMNS || self.steps > MOST_STEPS {
                self.is_relaxed = true;
                break;
            }
            let is_idle = scopes[scope].as_loop().is_some_and(|counted| {
                let exceeds = |start| {
                    counted
                        .upper
                        .iter()
                        .all(|upper| upper.as_constant() > Some(start))
                };
                counted.start.as_constant().is_some_and(exceeds)
                    && !self.columns.contains(&self.key(counted.induction, side))
            });
            if !is_idle {
                scopes[scope]
                    .clauses
                    .iter()
                    .for_each(|clause| self.require_clause(clause, side));
            }
        }
    }

    /// Whether there is a point that also meets `extra`.
    pub(crate) fn solve(
        &mut self,
        extra: Option<Row>,
        solver: &mut Solver,
        budget: &mut u64,
    ) -> Answer {
        *budget = budget.saturating_sub(std::mem::take(&mut self.steps));
        let mut search = Search {
            system: &mut self.system,
            solver,
            budget,
        };
        match search.case(extra.as_slice(), &self.choices) {
            Answer::NonEmpty if self.is_relaxed => Answer::Unknown,
            answer => answer,
        }
    }
}

struct Search<'a> {
    system: &'a mut System,
    solver: &'a mut Solver,
    budget: &'a mut u64,
}

impl Search<'_> {
    fn case(&mut self, rows: &[Row], choices: &[Vec<Case>]) -> Answer {
        if *self.budget == 0 {
            return Answer::Unknown;
        }
        *self.budget -= 1;
        let length = self.system.len();
        let left_out = rows.iter().filter(|row| !row.add_to(self.system)).count();
        let mut answer = self.solver.solve(self.system, self.budget);
        if let Some((cases, later)) = choices.split_first().filter(|_| answer != Answer::Empty) {
            answer = Answer::Empty;
            for case in cases {
                match recurse(|| self.case(case, later)) {
                    Answer::Empty => {}
                    other => {
                        answer = other;
                        break;
                    }
                }
            }
        }
        self.system.truncate(length);
        if answer == Answer::NonEmpty && left_out > 0 {
            Answer::Unknown
        } else {
            answer
        }
    }
}
