//! Integers of any width: in enumerators, in ranges and in constants.

use num_bigint::{BigInt, BigUint, Sign};

use crate::Result;
use crate::bitstream::{Fields, from_signed, to_signed};

/// Converting to decimal takes quadratic time, so a number that is shown in decimal has a limit.
const MAX_DECIMAL_BITS: u32 = 1 << 16;

/// Whether the highest bit of a number is a sign.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signedness {
    Signed,
    Unsigned,
}

/// The 64-bit words of an integer, the low one first. Each is stored as a signed number.
pub(crate) fn decode_words(operands: &[u64]) -> impl Iterator<Item = u64> {
    operands.iter().map(|&operand| to_signed(operand) as u64)
}

/// The inverse of [`decode_words`]. High words that are zero are left out.
pub(crate) fn encode_words(words: &[u64]) -> impl Iterator<Item = u64> {
    let count = words.iter().rposition(|&word| word != 0).unwrap_or(0) + 1;
    (words.iter().take(count)).map(|&word| from_signed(word as i64))
}

/// Reads the width of a number that [`read`] then reads.
pub(crate) fn read_width(fields: &mut Fields<'_>) -> Result<u32> {
    check_width(fields.next()?, fields)
}

pub(crate) fn check_width(width: u64, fields: &Fields<'_>) -> Result<u32> {
    if !(1..=MAX_DECIMAL_BITS.into()).contains(&width) {
        let message = format!("this number must have from 1 to {MAX_DECIMAL_BITS} bits");
        return Err(fields.error(message));
    }
    Ok(width as u32)
}

/// Reads a number of `width` bits from the next `count` operands.
pub(crate) fn read(
    fields: &mut Fields<'_>,
    count: u64,
    width: u32,
    signedness: Signedness,
) -> Result<BigInt> {
    let words = decode_words(fields.take(count)?).take(width.div_ceil(64) as usize);
    let bytes: Vec<u8> = words.flat_map(u64::to_le_bytes).collect();
    let modulus = BigInt::from(1) << width;
    let number = BigInt::from(BigUint::from_bytes_le(&bytes)) % &modulus;
    let is_negative = signedness == Signedness::Signed && number.bit((width - 1).into());
    Ok(if is_negative {
        number - modulus
    } else {
        number
    })
}

/// The operands for a number of `width` bits.
pub(crate) fn encode(number: &BigInt, width: u32) -> Vec<u64> {
    let mask = (BigInt::from(1) << width) - 1;
    let bits: BigInt = number & &mask;
    let mut words = bits.to_u64_digits().1;
    words.push(0);
    encode_words(&words).collect()
}

/// A width that holds a number: at least 64 bits, as front ends give to enumerators.
pub(crate) fn width_for(number: &BigInt, signedness: Signedness) -> u32 {
    let magnitude = match number.sign() {
        Sign::Minus => (!number).bits(),
        _ => number.bits(),
    };
    let sign = u64::from(signedness == Signedness::Signed);
    (magnitude + sign).max(1).next_multiple_of(64) as u32
}

/// Reads a decimal number.
pub(crate) fn parse(digits: &[u8]) -> Option<BigInt> {
    BigInt::parse_bytes(digits, 10).filter(|number| number.bits() < MAX_DECIMAL_BITS.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_come_back_at_the_width_that_is_chosen_for_them() {
        let texts = ["0", "-1", "9223372036854775808", "-9223372036854775809"];
        for number in texts.map(|text| parse(text.as_bytes()).unwrap()) {
            let width = width_for(&number, Signedness::Signed);
            let operands = encode(&number, width);
            let mut fields = Fields {
                rest: &operands,
                offset: 0,
            };
            let count = operands.len() as u64;
            let back = read(&mut fields, count, width, Signedness::Signed);
            assert_eq!(back.unwrap(), number);
        }
    }
}
