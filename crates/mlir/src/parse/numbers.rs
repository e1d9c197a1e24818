//! Integer and floating-point literals.

use inreg_base::leading_number;
use inreg_ir::{Attr, Signedness, Type, TypeKind};
use num_bigint::{BigInt, BigUint};

use super::{Parsed, Parser};

/// Converting a longer decimal literal would take quadratic time.
const MAX_DIGITS: usize = 100_000;

/// A number whose type is not known yet.
#[derive(Clone, Copy)]
pub(super) struct Literal<'s> {
    offset: u32,
    negative: bool,
    form: Form,
    digits: &'s [u8],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Decimal,
    Hex,
    Fraction,
}

impl Literal<'_> {
    fn radix(self) -> u32 {
        if self.form == Form::Hex { 16 } else { 10 }
    }

    /// The magnitude of an integer, if it fits.
    #[inline]
    fn small(self) -> Option<u64> {
        if self.form == Form::Decimal && self.digits.len() < 20 {
            return Some(
                self.digits
                    .iter()
                    .fold(0, |value, digit| value * 10 + u64::from(digit - b'0')),
            );
        }
        let step = |value: u64, &digit: &u8| {
            value
                .checked_mul(self.radix().into())?
                .checked_add((digit as char).to_digit(16)?.into())
        };
        if self.form == Form::Fraction {
            None
        } else {
            self.digits.iter().try_fold(0, step)
        }
    }

    fn big(self) -> Option<BigUint> {
        BigUint::parse_bytes(self.digits, self.radix())
    }

    /// The type that the literal has when the text gives none.
    pub(super) fn default_type(self) -> Type {
        if self.form == Form::Fraction {
            Type::F64
        } else {
            Type::I64
        }
    }
}

impl<'s> Parser<'s, '_> {
    /// Whether a number is next.
    #[inline]
    pub fn at_number(&self) -> bool {
        self.peek().is_ascii_digit() || (self.peek() == b'-' && !self.at_str("->"))
    }

    #[inline]
    pub(super) fn literal(&mut self) -> Parsed<Literal<'s>> {
        let offset = self.offset();
        let negative = self.eat(b'-');
        let rest = self.rest();
        let run = |from: usize, is_digit: fn(&u8) -> bool| {
            from + rest[from..].iter().take_while(|b| is_digit(b)).count()
        };
        let mut form = Form::Decimal;
        let mut start = 0;
        let mut end = run(0, u8::is_ascii_digit);
        match rest[end..] {
            _ if end == 0 => return self.expected("a number"),
            [b'x', digit, ..] if rest[..end] == *b"0" && digit.is_ascii_hexdigit() => {
                (form, start, end) = (Form::Hex, 2, run(2, u8::is_ascii_hexdigit));
            }
            [b'.', ..] => {
                (form, end) = (Form::Fraction, run(end + 1, u8::is_ascii_digit));
                if let [b'e' | b'E', b'0'..=b'9', ..]
                | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = rest[end..]
                {
                    end = run(end + 2, u8::is_ascii_digit);
                }
            }
            _ => {}
        }
        if end > MAX_DIGITS {
            return self.error(format!("this number has more than {MAX_DIGITS} digits"));
        }
        self.advance(end);
        Ok(Literal {
            offset,
            negative,
            form,
            digits: &rest[start..end],
        })
    }

    /// The value and the length of the literal that is next, if it is just a few decimal digits, as
    /// most are.
    #[inline(always)]
    fn peek_short_natural(&self) -> Option<(u32, usize)> {
        self.short_natural_at(self.at)
    }

    /// Likewise with a sign, which takes no branch: half of a model's weights have one.
    #[inline(always)]
    fn peek_short_integer(&self) -> Option<(i64, usize)> {
        let sign = usize::from(self.peek() == b'-');
        let (number, length) = self.short_natural_at(self.at + sign)?;
        Some((i64::from(number) * (1 - 2 * sign as i64), sign + length))
    }

    #[inline(always)]
    fn short_natural_at(&self, at: usize) -> Option<(u32, usize)> {
        let bytes = *self.text.get(at..)?.first_chunk()?;
        let (number, length) = leading_number(bytes);
        (length > 0 && !matches!(bytes.get(length)?, b'.' | b'x')).then_some((number, length))
    }

    #[inline]
    pub(super) fn skip_number(&mut self) -> Parsed<()> {
        match self.peek_short_integer() {
            Some((_, length)) => self.advance(length),
            None => _ = self.literal()?,
        }
        Ok(())
    }

    /// Reads an integer that fits `T`.
    #[inline]
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        if let Some((number, length)) = self.peek_short_natural()
            && let Ok(value) = T::try_from(number.into())
        {
            self.advance(length);
            return Ok(value);
        }
        self.any_integer()
    }

    fn any_integer<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let literal = self.literal()?;
        let value = literal.small().map(|small| {
            if literal.negative {
                -i128::from(small)
            } else {
                small.into()
            }
        });
        match value.map(T::try_from) {
            Some(Ok(value)) => Ok(value),
            _ if literal.form == Form::Fraction => {
                self.error_at(literal.offset, "expected an integer")
            }
            _ => self.error_at(literal.offset, "this integer is out of range"),
        }
    }

    /// Reads a number, with no `: type` after it, as an attribute of type `ty`.
    #[inline]
    pub fn number_of_type(&mut self, ty: Type) -> Parsed<Attr> {
        if let (Type::I32 | Type::I64, Some((number, length))) = (ty, self.peek_short_natural()) {
            self.advance(length);
            return Ok(self.cx.int_attr(ty, number.into()));
        }
        let literal = self.literal()?;
        self.number_attr(literal, ty)
    }

    #[inline]
    pub(super) fn number_attr(&self, literal: Literal<'_>, ty: Type) -> Parsed<Attr> {
        Ok(match self.encode(literal, ty)? {
            Encoded::Small(value) => self.cx.int_attr(ty, value),
            Encoded::Wide(words) => self.cx.int_attr_from_words(ty, &words),
            Encoded::Float(bits) => self.cx.float_attr(ty, bits),
        })
    }

    /// Reads one element of a dense attribute and appends its bytes.
    pub fn element(&mut self, ty: Type, data: &mut Vec<u8>) -> Parsed<()> {
        self.element_of_kind(ty, self.cx.ty(ty), data)
    }

    /// Likewise, for a caller that has looked the type up once for many elements.
    #[inline]
    pub(super) fn element_of_kind(
        &mut self,
        ty: Type,
        kind: TypeKind<'_>,
        data: &mut Vec<u8>,
    ) -> Parsed<()> {
        match kind {
            TypeKind::Integer { width: 1, .. } if self.eat_word("true") => data.push(1),
            TypeKind::Integer { width: 1, .. } if self.eat_word("false") => data.push(0),
            TypeKind::Integer {
                width: width @ (8 | 16 | 32 | 64),
                signedness,
            } => match self.peek_short_integer() {
                Some((value, length)) if holds(width, signedness, value) => {
                    let end = data.len() + width as usize / 8;
                    data.extend_from_slice(&value.to_le_bytes());
                    data.truncate(end);
                    self.advance(length);
                }
                _ => return self.any_element(ty, data),
            },
            _ => return self.any_element(ty, data),
        }
        Ok(())
    }

    fn any_element(&mut self, ty: Type, data: &mut Vec<u8>) -> Parsed<()> {
        if let TypeKind::Complex(part) = self.cx.ty(ty) {
            self.enclosed(b'(', b',', |p| p.element(part, data))?;
            return self.element(part, data).and_then(|()| self.expect(b')'));
        }
        let width = self.cx.ty(ty).bit_width().unwrap_or(0);
        let end = data.len() + width.div_ceil(8).max(1) as usize;
        let literal = self.literal()?;
        match self.encode(literal, ty)? {
            Encoded::Small(value) => data.extend_from_slice(&value.to_le_bytes()),
            Encoded::Wide(words) => data.extend(words.iter().flat_map(|word| word.to_le_bytes())),
            Encoded::Float(bits) => data.extend_from_slice(&bits.to_le_bytes()),
        }
        data.resize(end, 0);
        data[end - 1] &= u8::MAX >> (width.wrapping_neg() % 8);
        Ok(())
    }

    #[inline]
    fn encode(&self, literal: Literal<'_>, ty: Type) -> Parsed<Encoded> {
        let refuse = |why: &str| {
            self.error_at(
                literal.offset,
                format!("this is no value of type {}: {why}", self.cx.show_type(ty)),
            )
        };
        let (width, signedness) = match self.cx.ty(ty) {
            TypeKind::Integer { width, signedness } => (width, signedness),
            TypeKind::Index => (64, Signedness::Signed),
            TypeKind::Float(kind) => {
                return match literal.form {
                    Form::Decimal => refuse("a float needs a decimal point"),
                    Form::Hex if literal.negative => {
                        refuse("the sign belongs in the bits of a hexadecimal float")
                    }
                    Form::Hex => match literal
                        .big()
                        .filter(|bits| bits.bits() <= kind.width().into())
                    {
                        Some(bits) => Ok(Encoded::Float(
                            bits.try_into().expect("no float is wider than 128 bits"),
                        )),
                        None => refuse("it has too many bits"),
                    },
                    Form::Fraction => {
                        let value = str::from_utf8(literal.digits)
                            .ok()
                            .and_then(|text| text.parse::<f64>().ok());
                        let value = value.expect("the digits were checked");
                        Ok(Encoded::Float(kind.encode(if literal.negative {
                            -value
                        } else {
                            value
                        })))
                    }
                };
            }
            _ => return refuse("that is not a type of number"),
        };
        if literal.form == Form::Fraction {
            return refuse("it has a decimal point");
        }
        let fits = |bits, is_negative| has_room(width, signedness, bits, is_negative);
        if let Some(small) = literal.small().filter(|_| width <= 64) {
            let is_negative = literal.negative && small != 0;
            if fits(
                (64 - (small - u64::from(is_negative)).leading_zeros()).into(),
                is_negative,
            ) {
                return Ok(Encoded::Small(if is_negative {
                    small.wrapping_neg()
                } else {
                    small
                } as i64));
            }
        } else if let Some(big) = literal.big() {
            self.cx
                .admit_integer(width)
                .or_else(|why| self.error_at(literal.offset, why))?;
            let is_negative = literal.negative && big.bits() != 0;
            if fits((&big - u32::from(is_negative)).bits(), is_negative) {
                let unsigned = if is_negative {
                    (BigInt::from(1) << width) - BigInt::from(big)
                } else {
                    big.into()
                };
                return Ok(Encoded::Wide(unsigned.to_u64_digits().1));
            }
        }
        refuse("it is out of range")
    }
}

/// Whether an integer type has room for a number of so many bits, not counting its sign. -n has as
/// many as n - 1. It takes no branch on the sign.
#[inline]
fn has_room(width: u32, signedness: Signedness, bits: u64, is_negative: bool) -> bool {
    let needs_sign = is_negative | ((signedness == Signedness::Signed) & (bits > 0));
    !(is_negative & (signedness == Signedness::Unsigned))
        & (bits + u64::from(needs_sign) <= width.into())
}

/// [`has_room`] for a number that is at hand.
#[inline]
fn holds(width: u32, signedness: Signedness, value: i64) -> bool {
    let bits = 64 - (value ^ (value >> 63)).leading_zeros();
    has_room(width, signedness, bits.into(), value < 0)
}

enum Encoded {
    Small(i64),
    Wide(Vec<u64>),
    Float(u128),
}
