//! The Omega test: variables are eliminated one by one until only constants are left.
//!
//! Equalities go first, by changes of variable that keep the integer points. Inequalities are
//! projected as Fourier and Motzkin do. That is exact for integers when every lower or every upper
//! bound of the variable has coefficient 1. Otherwise the projection is bracketed by the real
//! shadow, which holds it, and the dark shadow, which it holds; what lies between is searched as
//! splinters, the planes next to each lower bound.

use std::cmp::Ordering;

use crate::System;
use crate::matrix::{Matrix, coefficient_gcd, combine, divide, entry};

/// The budget ran out, or a number overflowed.
pub(crate) struct GaveUp;

/// Each inexact elimination nests one call. The search is exponential in them, so no budget reaches
/// this depth with an answer to show for it.
const MOST_NESTING: u32 = 64;

#[derive(Clone)]
pub(crate) struct Problem {
    /// Rows that are zero.
    equalities: Matrix,
    /// Rows that are not negative.
    inequalities: Matrix,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shadow {
    Real,
    Dark,
}

fn spend(budget: &mut u64, steps: usize) -> Result<(), GaveUp> {
    *budget = budget.saturating_sub(steps as u64 + 1);
    if *budget == 0 { Err(GaveUp) } else { Ok(()) }
}

impl Problem {
    pub(crate) fn new(system: &System, budget: &mut u64) -> Result<Self, GaveUp> {
        let width = system
            .terms
            .iter()
            .map(|&(variable, _)| variable as usize + 2)
            .max()
            .unwrap_or(1);
        spend(budget, width.saturating_mul(system.len()))?;
        let mut problem = Self {
            equalities: Matrix::new(width),
            inequalities: Matrix::new(width),
        };
        let zeros = vec![0; width];
        let mut start = 0;
        for row in &system.rows {
            let dense = if row.is_equality {
                &mut problem.equalities
            } else {
                &mut problem.inequalities
            }
            .push(&zeros);
            dense[0] = entry(Some(row.constant))?;
            for &(variable, coefficient) in &system.terms[start..row.end] {
                let sum = &mut dense[variable as usize + 1];
                *sum = entry(sum.checked_add(coefficient))?;
            }
            start = row.end;
        }
        Ok(problem)
    }

    pub(crate) fn has_solution(mut self, budget: &mut u64, nesting: u32) -> Result<bool, GaveUp> {
        if nesting == MOST_NESTING {
            return Err(GaveUp);
        }
        loop {
            while let Some(equality) = self.equalities.pop() {
                if !self.eliminate_equality(equality, budget)? {
                    return Ok(false);
                }
            }
            spend(budget, self.inequalities.size())?;
            if !self.tighten() {
                return Ok(false);
            }
            if self.equalities.size() > 0 {
                continue;
            }
            let Some((column, is_exact)) = self.cheapest_column() else {
                return Ok(true);
            };
            if !is_exact {
                return self.search(column, budget, nesting + 1);
            }
            self = self.project(column, Shadow::Real, budget)?;
        }
    }

    /// Removes a variable by way of `equality`. Returns whether the equality has an integer
    /// solution.
    fn eliminate_equality(
        &mut self,
        mut equality: Vec<i64>,
        budget: &mut u64,
    ) -> Result<bool, GaveUp> {
        let gcd = coefficient_gcd(&equality);
        if gcd == 0 || equality[0] % gcd != 0 {
            return Ok(equality[0] == 0);
        }
        divide(&mut equality, gcd);
        loop {
            spend(budget, self.equalities.size() + self.inequalities.size())?;
            let columns = (1..equality.len()).filter(|&column| equality[column] != 0);
            let column = columns
                .min_by_key(|&column| equality[column].abs())
                .expect("the coefficients' gcd is 1");
            let pivot = equality[column];
            // With a unit pivot this substitutes for the variable. With any other it is a step of
            // Euclid's algorithm: `x := x - sum(quotient * y)` leaves remainders as the other
            // coefficients.
            let mut quotients: Vec<i64> = equality.iter().map(|&value| value / pivot).collect();
            let is_last_step = pivot.abs() == 1;
            quotients[column] = i64::from(is_last_step);
            for row in self
                .equalities
                .rows_mut()
                .chain(self.inequalities.rows_mut())
                .chain([&mut equality[..]])
            {
                if row[column] != 0 {
                    combine(row, 1, -row[column], &quotients)?;
                }
            }
            if is_last_step {
                return Ok(true);
            }
        }
    }

    /// Rounds each inequality to the integers and keeps the tightest of parallel ones. Opposite
    /// ones that touch become an equality. Returns false if it finds a contradiction.
    fn tighten(&mut self) -> bool {
        let mut kept = Matrix::new(self.inequalities.width());
        // Each row, with the sign of its first coefficient.
        let mut rows: Vec<(i64, &[i64])> = Vec::new();
        for row in self.inequalities.rows_mut() {
            divide(row, coefficient_gcd(row));
            match row[1..].iter().find(|&&coefficient| coefficient != 0) {
                Some(first) => rows.push((first.signum(), row)),
                None if row[0] < 0 => return false,
                None => {}
            }
        }
        let direction = |a: &(i64, &[i64]), b: &(i64, &[i64])| -> Ordering {
            a.1[1..]
                .iter()
                .map(|value| value * a.0)
                .cmp(b.1[1..].iter().map(|value| value * b.0))
        };
        rows.sort_unstable_by(direction);
        for parallel in rows.chunk_by(|a, b| direction(a, b).is_eq()) {
            let tightest = |sign| {
                parallel
                    .iter()
                    .filter(|row| row.0 == sign)
                    .map(|row| row.1)
                    .min_by_key(|row| row[0])
            };
            let lower = tightest(1);
            let upper = tightest(-1);
            match lower.zip(upper) {
                Some((lower, upper)) if lower[0] < -upper[0] => return false,
                Some((lower, upper)) if lower[0] == -upper[0] => _ = self.equalities.push(lower),
                _ => lower
                    .into_iter()
                    .chain(upper)
                    .for_each(|row| _ = kept.push(row)),
            }
        }
        self.inequalities = kept;
        true
    }

    /// The variable to eliminate next, and whether its real shadow is exact.
    fn cheapest_column(&self) -> Option<(usize, bool)> {
        let cost = |column: usize| {
            // For lower and upper bounds: how many there are, and their largest coefficient.
            let [mut lower, mut upper] = [(0i64, 0i64); 2];
            for coefficient in self
                .inequalities
                .rows()
                .map(|row| row[column])
                .filter(|&value| value != 0)
            {
                let side = if coefficient > 0 {
                    &mut lower
                } else {
                    &mut upper
                };
                *side = (side.0 + 1, side.1.max(coefficient.abs()));
            }
            let inexactness = lower.1.min(upper.1).max(1) - 1;
            let new_rows = lower.0 * upper.0 - lower.0 - upper.0;
            (lower.0 + upper.0 > 0).then_some((inexactness, new_rows, column))
        };
        let (inexactness, _, column) = (1..self.inequalities.width()).filter_map(cost).min()?;
        Some((column, inexactness == 0))
    }

    /// The inequalities without one variable: each of its lower bounds is set against each upper
    /// one.
    fn project(&self, column: usize, shadow: Shadow, budget: &mut u64) -> Result<Self, GaveUp> {
        let mut projected = Matrix::new(self.inequalities.width());
        for lower in self.inequalities.rows().filter(|row| row[column] >= 0) {
            if lower[column] == 0 {
                projected.push(lower);
                continue;
            }
            for upper in self.inequalities.rows().filter(|row| row[column] < 0) {
                spend(budget, upper.len())?;
                let a = lower[column];
                let b = -upper[column];
                let row = projected.push(lower);
                combine(row, b, a, upper)?;
                if shadow == Shadow::Dark {
                    row[0] = entry(
                        (a - 1)
                            .checked_mul(b - 1)
                            .and_then(|margin| row[0].checked_sub(margin)),
                    )?;
                }
            }
        }
        Ok(Self {
            equalities: self.equalities.clone(),
            inequalities: projected,
        })
    }

    /// Decides a problem by way of a variable that has no exact projection.
    fn search(mut self, column: usize, budget: &mut u64, nesting: u32) -> Result<bool, GaveUp> {
        if !self
            .project(column, Shadow::Real, budget)?
            .has_solution(budget, nesting)?
        {
            return Ok(false);
        }
        if self
            .project(column, Shadow::Dark, budget)?
            .has_solution(budget, nesting)?
        {
            return Ok(true);
        }
        // Splinters are as many as the lower bounds' coefficients are large, so mirror the variable
        // if that helps.
        let largest =
            |rows: &Matrix, sign: i64| rows.rows().map(|row| row[column] * sign).max().unwrap_or(1);
        if largest(&self.inequalities, 1) > largest(&self.inequalities, -1) {
            self.inequalities
                .rows_mut()
                .for_each(|row| row[column] = -row[column]);
        }
        let steepest = i128::from(largest(&self.inequalities, -1));
        for lower in self.inequalities.rows().filter(|row| row[column] > 0) {
            let a = i128::from(lower[column]);
            for distance in 0..=(steepest * a - steepest - a).div_euclid(steepest) as i64 {
                let mut splinter = self.clone();
                splinter.equalities.push(lower)[0] = entry(lower[0].checked_sub(distance))?;
                if splinter.has_solution(budget, nesting)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
