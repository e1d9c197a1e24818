//! Integer and floating-point literals.

use inreg_dialects::llvm::LlvmType;
use inreg_ir::{Attr, Context, FloatKind, Type};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, Round, Status};

use crate::cursor::is_name_byte;
use crate::types::float_bits;

/// Converting a literal takes time that is quadratic in this.
const MAX_DIGITS: usize = 20_000;

/// The literal or keyword that starts `text`. Only a `+`, and the payload of a NaN, set it apart
/// from a name.
#[inline]
pub(super) fn literal(text: &[u8]) -> &[u8] {
    let end = text
        .iter()
        .position(|&byte| !is_name_byte(byte) && byte != b'+');
    match text.split_at(end.unwrap_or(text.len())) {
        (word @ [b'+' | b'-', .., b'n', b'a', b'n'], payload @ [b'(', ..]) => {
            let length = payload.iter().position(|&byte| byte == b')');
            &text[..word.len() + length.map_or(0, |length| length + 1)]
        }
        (word, _) => word,
    }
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

/// The encoding of a floating-point literal.
///
/// | Form | Meaning |
/// |---|---|
/// | `0x3FF8000000000000` | A double, which `ty` must hold exactly |
/// | `0xH3E00`, and `0xR`, `0xK`, `0xL`, `0xM` | The bits of one of the other types |
/// | `1.5e3`, `0x1.8p0` | The nearest number of `ty`. Before LLVM 23, it had to be exact |
/// | `f0x3FC00000` | The bits of any type, from LLVM 23 on |
/// | `+inf`, `-qnan`, `+nan(0x1)`, `+snan(0x1)` | Likewise from LLVM 23 on |
pub(super) fn float(ty: LlvmType<'_>, text: &[u8]) -> Option<u128> {
    let text = str::from_utf8(text)
        .ok()
        .filter(|text| text.len() <= MAX_DIGITS)?;
    if let Some(digits) = text.strip_prefix("f0x") {
        let length = float_bits(ty)? as usize / 4;
        return hexadecimal(digits, length).filter(|_| digits.len() == length);
    }
    if let Some(digits) = text
        .strip_prefix("0x")
        .filter(|digits| !digits.contains('.'))
    {
        return legacy_float(ty, digits);
    }
    match ty {
        LlvmType::Float(FloatKind::F16) => nearest::<Half>(text),
        LlvmType::Float(FloatKind::BF16) => nearest::<BFloat>(text),
        LlvmType::Float(FloatKind::F32) => {
            short_decimal(text, FloatKind::F32).or_else(|| nearest::<Single>(text))
        }
        LlvmType::Float(FloatKind::F64) => {
            short_decimal(text, FloatKind::F64).or_else(|| nearest::<Double>(text))
        }
        LlvmType::Float(FloatKind::F80) => nearest::<X87DoubleExtended>(text),
        LlvmType::Float(FloatKind::F128) => nearest::<Quad>(text),
        LlvmType::PpcFp128 => nearest::<DoubleDouble>(text),
        _ => None,
    }
}

fn hexadecimal(digits: &str, most: usize) -> Option<u128> {
    let is_plain = digits.len() <= most && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    u128::from_str_radix(digits, 16).ok().filter(|_| is_plain)
}

/// The quick way for the usual decimal: a finite number that `kind` holds just as a double does.
fn short_decimal(text: &str, kind: FloatKind) -> Option<u128> {
    let (whole, _) = text.split_once('.')?;
    let double: f64 = text
        .parse()
        .ok()
        .filter(|_| whole.ends_with(|c: char| c.is_ascii_digit()))?;
    let bits = kind.encode(double);
    // Up to LLVM 22, a double that is out of range is read as infinity or as zero.
    (kind.decode(bits) == double).then_some(bits)
}

/// The number of type `F` that is nearest to a literal, unless that overflows or vanishes.
fn nearest<F: Float>(text: &str) -> Option<u128> {
    let unsigned = text.strip_prefix(['+', '-']);
    let payload = |prefix| hexadecimal(unsigned?.strip_prefix(prefix)?.strip_suffix(')')?, 32);
    let magnitude = match unsigned {
        Some("inf") => F::INFINITY,
        Some("qnan") => F::qnan(None),
        Some(nan) if nan.starts_with("nan") => F::qnan(Some(payload("nan(0x")?)),
        Some(nan) if nan.starts_with("snan") => F::snan(Some(payload("snan(0x")?)),
        _ => {
            let digits = unsigned.unwrap_or(text);
            if !digits.starts_with(|c: char| c.is_ascii_digit()) || !digits.contains('.') {
                return None;
            }
            let rounded = F::from_str_r(digits, Round::NearestTiesToEven).ok()?;
            let vanishes = rounded.status.contains(Status::UNDERFLOW) && rounded.value.is_zero();
            if vanishes || rounded.status.contains(Status::OVERFLOW) {
                return None;
            }
            rounded.value
        }
    };
    Some(
        if text.starts_with('-') {
            -magnitude
        } else {
            magnitude
        }
        .to_bits(),
    )
}

/// What follows the `0x` of a literal that has no point.
fn legacy_float(ty: LlvmType<'_>, text: &str) -> Option<u128> {
    let double = match (text.split_at_checked(1)?, ty) {
        (("H", digits), LlvmType::Float(FloatKind::F16))
        | (("R", digits), LlvmType::Float(FloatKind::BF16)) => return hexadecimal(digits, 4),
        (("K", digits), LlvmType::Float(FloatKind::F80)) => return hexadecimal(digits, 20),
        // These two are written with the low word first.
        (("L", digits), LlvmType::Float(FloatKind::F128)) | (("M", digits), LlvmType::PpcFp128) => {
            return Some(hexadecimal(digits, 32)?.rotate_left(64));
        }
        _ => f64::from_bits(hexadecimal(text, 16)? as u64),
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
