//! Integer and floating-point literals.

use inreg_ir::{Attr, Context, FloatKind, Type};

use crate::cursor::is_name_byte;
use inreg_dialects::llvm::LlvmType;

/// Converting a literal takes time that is quadratic in this.
const MAX_DIGITS: usize = 20_000;

/// The literal or keyword that starts `text`. Only an exponent's `+` sets it apart from a name.
#[inline]
pub(super) fn literal(text: &[u8]) -> &[u8] {
    &text[..text
        .iter()
        .position(|&byte| !is_name_byte(byte) && byte != b'+')
        .unwrap_or(text.len())]
}

/// `-12`, `u0xFF` or `s0xFF`. As in LLVM, it wraps to the width of `ty`.
pub(super) fn integer(cx: &Context, ty: Type, width: u32, text: &[u8]) -> Option<Attr> {
    let (is_negated, radix, digits) = match text {
        [b'-', digits @ ..] => (true, 10, digits),
        [b'u' | b's', b'0', b'x', digits @ ..] => (false, 16, digits),
        digits => (false, 10, digits),
    };
    if digits.is_empty() || digits.len() > MAX_DIGITS {
        return None;
    }
    let mut words = smallvec::SmallVec::<[u64; 2]>::from_slice(&[0]);
    for &digit in digits {
        let mut carry = u128::from(char::from(digit).to_digit(radix)?);
        for word in &mut words {
            carry += u128::from(*word) * u128::from(radix);
            (*word, carry) = (carry as u64, carry >> 64);
        }
        words.extend((carry != 0).then_some(carry as u64));
    }
    // The highest bit that is set in an `s0x` is its sign.
    let top = words.len() - 1;
    let unused = words[words.len() - 1].leading_zeros();
    let is_extended = text[0] == b's' && unused < 64;
    if is_extended {
        words[top] |= !(u64::MAX >> unused);
    }
    words.resize(
        width.div_ceil(64) as usize,
        if is_extended { u64::MAX } else { 0 },
    );
    let mut carry = true;
    for word in words.iter_mut().filter(|_| is_negated) {
        (*word, carry) = (!*word).overflowing_add(carry.into());
    }
    Some(cx.int_attr_from_words(ty, &words))
}

/// The encoding of `1.5e3`, of a double in hexadecimal, or of `0xK...` and its kin, if `ty` holds
/// it exactly.
pub(super) fn float(ty: LlvmType<'_>, text: &[u8]) -> Option<u128> {
    let text = str::from_utf8(text).ok()?;
    let hex = |digits: &str, most: usize| {
        u128::from_str_radix(digits, 16)
            .ok()
            .filter(|_| digits.len() <= most)
    };
    let double = match (
        text.strip_prefix("0x")
            .and_then(|rest| Some((rest, rest.split_at_checked(1)?))),
        ty,
    ) {
        (Some((_, ("H", digits))), LlvmType::Float(FloatKind::F16))
        | (Some((_, ("R", digits))), LlvmType::Float(FloatKind::BF16)) => return hex(digits, 4),
        (Some((_, ("K", digits))), LlvmType::Float(FloatKind::F80)) => return hex(digits, 20),
        // These two are written with the low word first.
        (Some((_, ("L", digits))), LlvmType::Float(FloatKind::F128))
        | (Some((_, ("M", digits))), LlvmType::PpcFp128) => {
            return Some(hex(digits, 32)?.rotate_left(64));
        }
        (Some((digits, _)), _) => f64::from_bits(hex(digits, 16)? as u64),
        (None, _) if text.contains('.') => text.parse().ok()?,
        (None, _) => return None,
    };
    match ty {
        LlvmType::Float(FloatKind::F64) => Some(double.to_bits().into()),
        LlvmType::Float(FloatKind::F32) if double.is_nan() => {
            let bits = double.to_bits();
            (bits.trailing_zeros() >= 29)
                .then_some((bits >> 63 << 31 | (bits >> 29) & 0x7FFF_FFFF).into())
        }
        LlvmType::Float(kind @ (FloatKind::F32 | FloatKind::F16 | FloatKind::BF16)) => {
            let bits = kind.encode(double);
            (double.is_nan() || kind.decode(bits) == double).then_some(bits)
        }
        _ => None,
    }
}
