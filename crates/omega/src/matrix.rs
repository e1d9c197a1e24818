//! Dense rows of coefficients, and checked arithmetic on them.
//!
//! No entry is ever `i64::MIN`, so every entry can be negated.

use crate::eliminate::GaveUp;

/// Rows of one width. Column 0 is the constant, and each other column is a variable.
#[derive(Clone)]
pub(crate) struct Matrix {
    width: usize,
    entries: Vec<i64>,
}

impl Matrix {
    pub(crate) fn new(width: usize) -> Self {
        Self {
            width,
            entries: Vec::new(),
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// The number of entries, which is what one sweep costs.
    pub(crate) fn size(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn rows(&self) -> std::slice::ChunksExact<'_, i64> {
        self.entries.chunks_exact(self.width)
    }

    pub(crate) fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, i64> {
        self.entries.chunks_exact_mut(self.width)
    }

    /// Appends a copy of `row` and returns it.
    pub(crate) fn push(&mut self, row: &[i64]) -> &mut [i64] {
        let start = self.entries.len();
        self.entries.extend_from_slice(row);
        &mut self.entries[start..]
    }

    pub(crate) fn pop(&mut self) -> Option<Vec<i64>> {
        Some(
            self.entries
                .split_off(self.entries.len().checked_sub(self.width)?),
        )
    }
}

/// The result of checked arithmetic, if it can be an entry.
pub(crate) fn entry(result: Option<i64>) -> Result<i64, GaveUp> {
    result.filter(|&value| value != i64::MIN).ok_or(GaveUp)
}

/// Sets `row` to `scale * row + factor * other`.
pub(crate) fn combine(
    row: &mut [i64],
    scale: i64,
    factor: i64,
    other: &[i64],
) -> Result<(), GaveUp> {
    for (mine, &theirs) in row.iter_mut().zip(other) {
        let sum = i128::from(*mine) * i128::from(scale) + i128::from(theirs) * i128::from(factor);
        *mine = entry(i64::try_from(sum).ok())?;
    }
    Ok(())
}

/// The greatest common divisor of a row's coefficients; 0 if the row is only a constant.
pub(crate) fn coefficient_gcd(row: &[i64]) -> i64 {
    let mut gcd = 0;
    for &coefficient in &row[1..] {
        let mut other = coefficient.abs();
        while other != 0 {
            (gcd, other) = (other, gcd % other);
        }
        if gcd == 1 {
            break;
        }
    }
    gcd
}

/// Divides a row by a positive divisor of its coefficients, rounding its constant down.
pub(crate) fn divide(row: &mut [i64], divisor: i64) {
    if divisor > 1 {
        row.iter_mut()
            .for_each(|value| *value = value.div_euclid(divisor));
    }
}
