//! Floating-point numbers, spelled as MLIR spells them: with six digits if those give the value
//! back, else with all the digits that its format can need, else as bits.

use inreg_ir::{FloatKind, Type, TypeKind};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};

use super::Printer;
use super::decimal::Decimal;

/// The decimal spelling of a number, if it has one that the parser reads back exactly.
fn decimal(kind: FloatKind, bits: u128) -> Option<String> {
    let value = kind.decode(bits);
    let reads_back = |text: &String| text.parse().is_ok_and(|parsed| kind.encode(parsed) == bits);
    if !value.is_finite() {
        return None;
    }
    let short = Decimal::new(value, 6).padded();
    let long = || {
        let precision = match kind {
            FloatKind::F32 => 9,
            FloatKind::F80 => 21,
            FloatKind::F128 => 36,
            _ => 17,
        };
        Decimal::new(value, precision).compact()
    };
    // The parser reads any float as an `f64`, but MLIR wants the short form to be exact at full
    // precision.
    let is_exact = |text: &String| match kind {
        FloatKind::F80 => text
            .parse()
            .is_ok_and(|parsed: X87DoubleExtended| parsed.to_bits() == bits),
        FloatKind::F128 => text
            .parse()
            .is_ok_and(|parsed: Quad| parsed.to_bits() == bits),
        _ => true,
    };
    Some(short)
        .filter(reads_back)
        .filter(is_exact)
        .or_else(|| Some(long()).filter(|text| text.contains('.') && reads_back(text)))
}

impl Printer<'_> {
    /// Prints a float of type `ty`, and returns whether it had to be in hexadecimal.
    pub(super) fn float(&mut self, ty: Type, bits: u128) -> bool {
        let TypeKind::Float(kind) = self.cx.ty(ty) else {
            unreachable!("a float attribute has a float type")
        };
        let decimal = decimal(kind, bits);
        let is_hex = decimal.is_none();
        self.str(&decimal.unwrap_or_else(|| format!("0x{bits:X}")));
        is_hex
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings() {
        for (kind, value, expected) in [
            (FloatKind::F32, 0.0, Some("0.000000e+00")),
            (FloatKind::F32, -5.2, Some("-5.200000e+00")),
            (FloatKind::F32, 0.1234567891, Some("0.123456791")),
            (FloatKind::F32, 16777216.0, None),
            (FloatKind::F64, 1e100, Some("1.000000e+100")),
            (
                FloatKind::F64,
                std::f64::consts::PI,
                Some("3.1415926535897931"),
            ),
            (FloatKind::F16, 0.1, Some("9.997550e-02")),
            (FloatKind::F80, 0.5, Some("5.000000e-01")),
            (FloatKind::F80, 0.1, Some("0.100000000000000005551")),
            (FloatKind::F64, f64::INFINITY, None),
        ] {
            assert_eq!(decimal(kind, kind.encode(value)).as_deref(), expected);
        }
    }
}
