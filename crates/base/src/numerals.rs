//! Decimal numbers in names, such as `%104` and `#loc7`. They are too short and too many for `itoa`
//! and `memcpy`.

const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);

/// The four digits of each number below 10,000, the first in the lowest byte.
static DIGITS: [u32; 10_000] = {
    let mut table = [0; 10_000];
    let mut n = 0;
    while n < 10_000 {
        table[n as usize] = (n / 1000) | (n / 100 % 10) << 8 | (n / 10 % 10) << 16 | (n % 10) << 24;
        n += 1;
    }
    table
};

/// Appends a number in decimal.
#[inline]
pub fn write_number(number: u32, out: &mut Vec<u8>) {
    let four = |number: u32| u64::from(DIGITS[number as usize]);
    let digits = match number {
        ..10_000 => four(number) << 32,
        10_000..100_000_000 => four(number / 10_000) | four(number % 10_000) << 32,
        _ => return write_long_number(number, out),
    };
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    let end = out.len() + 8 - zeros as usize;
    out.extend_from_slice(&((digits | ZEROS) >> (8 * zeros)).to_le_bytes());
    out.truncate(end);
}

#[cold]
fn write_long_number(number: u32, out: &mut Vec<u8>) {
    out.extend_from_slice(number.to_string().as_bytes());
}

/// The number that eight bytes start with, and how many digits it has among them.
#[inline]
pub fn leading_number(bytes: [u8; 8]) -> (u32, usize) {
    let digits = u64::from_le_bytes(bytes) ^ ZEROS;
    let count = non_digits(digits).trailing_zeros() / 8;
    (value(digits.unbounded_shl(64 - 8 * count)), count as usize)
}

/// The number that eight bytes end with, and how many digits it has among them.
#[inline]
pub fn trailing_number(bytes: [u8; 8]) -> (u32, usize) {
    let digits = u64::from_le_bytes(bytes) ^ ZEROS;
    let count = non_digits(digits).leading_zeros() / 8;
    (
        value(digits & u64::MAX.unbounded_shl(64 - 8 * count)),
        count as usize,
    )
}

/// The high bit of each byte that is above 9.
#[inline]
fn non_digits(digits: u64) -> u64 {
    const BYTES: u64 = u64::MAX / 0xFF;
    (((digits & (0x7F * BYTES)) + (0x80 - 10) * BYTES) | digits) & (0x80 * BYTES)
}

#[inline]
fn value(digits: u64) -> u32 {
    let quarters = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let halves = (quarters * 100 + (quarters >> 16)) & 0xFFFF_0000_FFFF;
    (halves * 10_000 + (halves >> 32)) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library() {
        let round = (0..10).flat_map(|power| [10u32.pow(power) - 1, 10u32.pow(power)]);
        for number in (0..10_000)
            .flat_map(|half| [half, half * 10_001])
            .chain(round)
            .chain([u32::MAX])
        {
            let mut text = b"%".to_vec();
            let expected = number.to_string();
            write_number(number, &mut text);
            assert_eq!(text[1..], *expected.as_bytes());
            if let Ok(padded) = format!("{expected:~>8}").as_bytes().try_into() {
                assert_eq!(trailing_number(padded), (number, expected.len()));
            }
            if let Ok(padded) = format!("{expected: <8}").as_bytes().try_into() {
                assert_eq!(leading_number(padded), (number, expected.len()));
            }
        }
    }

    #[test]
    fn any_other_byte_ends_a_number() {
        for other in (0..=255u8).filter(|byte| !byte.is_ascii_digit()) {
            assert_eq!(
                leading_number([b'4', b'2', other, b'1', other, other, b'9', b'9']),
                (42, 2)
            );
            assert_eq!(
                trailing_number([b'9', b'9', other, other, b'1', other, b'4', b'2']),
                (42, 2)
            );
            assert_eq!(
                (leading_number([other; 8]), trailing_number([other; 8])),
                ((0, 0), (0, 0))
            );
        }
    }
}
