//! The floating-point formats, and conversion between them and `f64`.

use rustc_apfloat::ieee::{Double, Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

/// What a format does with its largest exponent.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Specials {
    /// Infinities and NaNs, as in IEEE 754.
    Ieee,
    /// No infinity; the NaN has every bit set.
    NanAllOnes,
    /// No infinity; the NaN takes the place of negative zero.
    NanNegativeZero,
    /// Every encoding is a number.
    Finite,
}

struct Encoding {
    exponent_bits: u32,
    fraction_bits: u32,
    bias: i32,
    specials: Specials,
}

macro_rules! float_kinds {
    ($($kind:ident $name:literal $width:literal: $exponent:literal $fraction:literal $bias:literal $specials:ident;)*) => {
        /// A floating-point format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FloatKind {
            $(#[doc = concat!("`", $name, "`")] $kind,)*
        }

        impl FloatKind {
            /// The format that MLIR spells `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$kind),)*
                    _ => None,
                }
            }

            /// How MLIR spells the format.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            /// The number of bits in an encoding.
            pub fn width(self) -> u32 {
                match self {
                    $(Self::$kind => $width,)*
                }
            }

            fn encoding(self) -> Encoding {
                match self {
                    $(Self::$kind => Encoding {
                        exponent_bits: $exponent,
                        fraction_bits: $fraction,
                        bias: $bias,
                        specials: Specials::$specials,
                    },)*
                }
            }
        }
    };
}

// kind, name, width: exponent bits, fraction bits, bias, specials
float_kinds! {
    F4E2M1FN "f4E2M1FN" 4: 2 1 1 Finite;
    F6E2M3FN "f6E2M3FN" 6: 2 3 1 Finite;
    F6E3M2FN "f6E3M2FN" 6: 3 2 3 Finite;
    F8E5M2 "f8E5M2" 8: 5 2 15 Ieee;
    F8E4M3 "f8E4M3" 8: 4 3 7 Ieee;
    F8E4M3FN "f8E4M3FN" 8: 4 3 7 NanAllOnes;
    F8E5M2FNUZ "f8E5M2FNUZ" 8: 5 2 16 NanNegativeZero;
    F8E4M3FNUZ "f8E4M3FNUZ" 8: 4 3 8 NanNegativeZero;
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8: 4 3 11 NanNegativeZero;
    F8E3M4 "f8E3M4" 8: 3 4 3 Ieee;
    F8E8M0FNU "f8E8M0FNU" 8: 8 0 127 NanAllOnes;
    BF16 "bf16" 16: 8 7 127 Ieee;
    F16 "f16" 16: 5 10 15 Ieee;
    TF32 "tf32" 19: 8 10 127 Ieee;
    F32 "f32" 32: 8 23 127 Ieee;
    F64 "f64" 64: 11 52 1023 Ieee;
    F80 "f80" 80: 15 64 16383 Ieee;
    F128 "f128" 128: 15 112 16383 Ieee;
}

impl FloatKind {
    /// The encoding nearest to `value`, ties to even.
    pub fn encode(self, value: f64) -> u128 {
        match self {
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits().into(),
            Self::F80 => convert::<Double, X87DoubleExtended>(value.to_bits().into()),
            Self::F128 => convert::<Double, Quad>(value.to_bits().into()),
            // A bare exponent: no sign, no zero, no subnormals.
            Self::F8E8M0FNU if value.is_nan() => 0xFF,
            Self::F8E8M0FNU => {
                ((value.abs() * (4.0 / 3.0)).log2().floor() + 127.0).clamp(0.0, 255.0) as u128
            }
            _ => self.encoding().encode(value).into(),
        }
    }

    /// The value of an encoding. It is exact except for `f80` and `f128`, and NaNs lose their
    /// payload.
    pub fn decode(self, bits: u128) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits as u64),
            Self::F80 => f64::from_bits(convert::<X87DoubleExtended, Double>(bits) as u64),
            Self::F128 => f64::from_bits(convert::<Quad, Double>(bits) as u64),
            Self::F8E8M0FNU if bits == 0xFF => f64::NAN,
            Self::F8E8M0FNU => power_of_two(bits as i32 - 127),
            _ => self.encoding().decode(bits as u32),
        }
    }
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u128) -> u128 {
    From::from_bits(bits).convert(&mut false).value.to_bits()
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// For the formats narrower than `f32`, all of whose values an `f64` holds exactly.
impl Encoding {
    fn sign_bit(&self) -> u32 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn largest_finite(&self) -> u32 {
        match self.specials {
            Specials::Ieee => self.sign_bit() - (1 << self.fraction_bits) - 1,
            Specials::NanAllOnes => self.sign_bit() - 2,
            Specials::NanNegativeZero | Specials::Finite => self.sign_bit() - 1,
        }
    }

    fn encode(&self, value: f64) -> u32 {
        let sign = if value.is_sign_negative() {
            self.sign_bit()
        } else {
            0
        };
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(1 - self.bias);
        let significand =
            (value.abs() / power_of_two(exponent - self.fraction_bits as i32)).round_ties_even();
        // The leading one, and a carry out of the fraction, add themselves to the exponent.
        let magnitude = (((exponent + self.bias - 1) as u32) << self.fraction_bits)
            .saturating_add(significand as u32);
        let overflows = !value.is_finite() || magnitude > self.largest_finite();
        match self.specials {
            Specials::NanNegativeZero if overflows => self.sign_bit(),
            Specials::NanNegativeZero if magnitude == 0 => 0,
            Specials::Ieee if value.is_nan() => {
                sign | (self.largest_finite() + 1) | 1 << (self.fraction_bits - 1)
            }
            Specials::Ieee | Specials::NanAllOnes if overflows => {
                sign | (self.largest_finite() + 1)
            }
            _ if overflows => sign | self.largest_finite(),
            _ => sign | magnitude,
        }
    }

    fn decode(&self, bits: u32) -> f64 {
        let magnitude = bits & (self.sign_bit() - 1);
        let exponent = magnitude >> self.fraction_bits;
        let fraction = magnitude & ((1 << self.fraction_bits) - 1);
        let value = match self.specials {
            Specials::NanNegativeZero if bits == self.sign_bit() => f64::NAN,
            Specials::Ieee if magnitude == self.largest_finite() + 1 => f64::INFINITY,
            _ if magnitude > self.largest_finite() => f64::NAN,
            _ => {
                let significand = fraction | u32::from(exponent != 0) << self.fraction_bits;
                f64::from(significand)
                    * power_of_two(exponent.max(1) as i32 - self.bias - self.fraction_bits as i32)
            }
        };
        if bits & self.sign_bit() != 0 {
            -value
        } else {
            value
        }
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::Half;

    use super::{FloatKind::*, *};

    #[test]
    fn every_narrow_number_survives_a_trip_through_f64() {
        for kind in [
            F4E2M1FN,
            F6E2M3FN,
            F8E5M2,
            F8E4M3FN,
            F8E5M2FNUZ,
            F8E4M3B11FNUZ,
            F8E8M0FNU,
            BF16,
            F16,
            TF32,
        ] {
            for bits in (0..1 << kind.width()).filter(|&bits| !kind.decode(bits).is_nan()) {
                assert_eq!(kind.encode(kind.decode(bits)), bits, "{kind:?}");
            }
        }
    }

    #[test]
    fn f16_rounds_as_an_independent_implementation_does() {
        for bits in 0..0x7C00 {
            let low = F16.decode(bits);
            let high = F16.decode(bits + 1).min(65536.0);
            let middle = (low + high) / 2.0;
            for value in [middle.next_down(), middle, -middle.next_up()] {
                assert_eq!(
                    F16.encode(value),
                    convert::<Double, Half>(value.to_bits().into()),
                    "{value}"
                );
            }
        }
    }
}
