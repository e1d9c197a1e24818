//! The decimal digits of a float, rounded and laid out as `mlir-opt` has them.
//!
//! Rust's formatter would differ in the last digit. MLIR first cuts the exact value down to about
//! the digits that it wants, and rounds only if that has left one to spare.

use num_bigint::BigUint;

/// The most zeros that are written to avoid an exponent.
const MOST_ZEROS: i32 = 3;

/// `digits` times ten to the power of `exponent`.
pub(super) struct Decimal {
    sign: &'static str,
    /// The last is not a zero, unless it is the only one.
    digits: String,
    exponent: i32,
    precision: u32,
}

impl Decimal {
    /// A finite `value` in at most `precision` digits, which is 36 or less.
    pub(super) fn new(value: f64, precision: u32) -> Self {
        let (mut number, mut exponent) = leading_digits(value.abs(), precision);
        let length = number.checked_ilog10().map_or(0, |log| log + 1);
        if length > precision {
            let spare = length - precision;
            number = (number / 10u128.pow(spare - 1) + 5) / 10;
            exponent += spare as i32;
        }
        let mut digits = number.to_string();
        let significant = digits.trim_end_matches('0').len().max(1);
        exponent += (digits.len() - significant) as i32;
        digits.truncate(significant);
        Self {
            sign: if value.is_sign_negative() { "-" } else { "" },
            digits,
            exponent,
            precision,
        }
    }

    /// The power of ten that the first digit stands for.
    fn magnitude(&self) -> i32 {
        self.exponent + self.digits.len() as i32 - 1
    }

    /// `1.250000e+02`
    pub(super) fn padded(&self) -> String {
        let (first, rest) = self.digits.split_at(1);
        let width = self.precision as usize;
        format!(
            "{}{first}.{rest:0<width$}e{:+03}",
            self.sign,
            self.magnitude()
        )
    }

    /// `1250`, `1.25`, `0.00125` or `1.25E-9`
    pub(super) fn compact(&self) -> String {
        let Self { sign, digits, .. } = self;
        let magnitude = self.magnitude();
        let zeros = |count: i32| "0".repeat(count as usize);
        if self.exponent > MOST_ZEROS || !(-MOST_ZEROS..self.precision as i32).contains(&magnitude)
        {
            let (first, rest) = digits.split_at(1);
            format!("{sign}{first}.{rest:0<1}E{magnitude:+}")
        } else if self.exponent >= 0 {
            [sign, &digits[..], &zeros(self.exponent)].concat()
        } else if magnitude >= 0 {
            let (whole, fraction) = digits.split_at(magnitude as usize + 1);
            [sign, whole, ".", fraction].concat()
        } else {
            [sign, "0.", &zeros(-magnitude - 1), digits].concat()
        }
    }
}

/// A positive value as an integer and a power of ten, cut to `precision` digits or a few more.
fn leading_digits(value: f64, precision: u32) -> (u128, i32) {
    if value == 0.0 {
        return (0, 0);
    }
    let biased = (value.to_bits() >> 52) as i32;
    let significand = value.to_bits() & ((1 << 52) - 1) | u64::from(biased != 0) << 52;
    let zeros = significand.trailing_zeros();
    let odd = BigUint::from(significand >> zeros);
    let twos = biased.max(1) - 1075 + zeros as i32;
    // To halve is to multiply by five and move the point.
    let exact = match twos {
        0.. => odd << twos,
        _ => odd * BigUint::from(5u8).pow(twos.unsigned_abs()),
    };
    // MLIR counts 196 bits to 59 digits.
    let wanted_bits = (u64::from(precision) * 196).div_ceil(59);
    let cut = (exact.bits().saturating_sub(wanted_bits) * 59 / 196) as u32;
    let leading = exact / BigUint::from(10u8).pow(cut);
    let leading = leading.try_into().expect("36 digits leave bits to spare");
    (leading, twos.min(0) + cut as i32)
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
    use rustc_apfloat::{Float, FloatConvert};

    use super::*;

    #[test]
    fn agrees_with_the_port_of_llvms_formatter() {
        let mut seed = 1u64;
        let mut random = || {
            seed = seed
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            seed ^ seed >> 29
        };
        let mut values = vec![
            0.0,
            -0.0,
            f64::MAX,
            f64::MIN_POSITIVE,
            5e-324,
            999999.5,
            1234565.0,
        ];
        for power in -12..40 {
            values.extend([1.0, -1.25, 9.9999999].map(|scale| scale * 10f64.powi(power)));
        }
        for _ in 0..20 {
            values.push(f64::from_bits(random()));
            for _ in 0..25 {
                let bits = random();
                values.push((bits as i64 >> (bits % 64)) as f64 / (1u64 << (random() % 64)) as f64);
            }
        }
        for value in values.into_iter().filter(|value| value.is_finite()) {
            let double = Double::from_bits(value.to_bits().into());
            let extended: X87DoubleExtended = double.convert(&mut false).value;
            let quad: Quad = double.convert(&mut false).value;
            assert_eq!(
                Decimal::new(value, 6).padded(),
                format!("{double:#0$.6}", 0)
            );
            assert_eq!(Decimal::new(value, 17).compact(), double.to_string());
            assert_eq!(Decimal::new(value, 21).compact(), extended.to_string());
            assert_eq!(Decimal::new(value, 36).compact(), quad.to_string());
            let single = value as f32;
            if single.is_finite() {
                let expected = Single::from_bits(single.to_bits().into()).to_string();
                assert_eq!(Decimal::new(single.into(), 9).compact(), expected);
            }
        }
    }
}
