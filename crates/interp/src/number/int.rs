//! What each integer operation means.
//!
//! An operation is written once, on mathematical integers: `i128` stands for them up to 64 bits and
//! `BigInt` above. [`IntOp::exact`] gives the bits, and [`IntOp::unwritten`] says which of them
//! could change if the operands' unwritten bits did. The latter may name too many, never too few.

use std::cmp::Ordering;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Neg, Not, Rem, Shl, Shr, Sub};

use num_bigint::BigInt;

use crate::cell::{Cell, Tag, cells_for};
use crate::stop::{Fault, Result};

/// A mathematical integer, whose bits are those of an endless two's complement.
pub(crate) trait Z:
    Clone
    + Ord
    + From<u64>
    + Neg<Output = Self>
    + Not<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    fn times(self, other: Self) -> Self;
    /// Bits `64 * index` and up of a number that is not negative.
    fn word(&self, index: usize) -> u64;
    /// The number with these words, the most significant first.
    fn from_words(words: impl Iterator<Item = u64>) -> Self;
}

impl Z for i128 {
    /// The largest unsigned products wrap to negative numbers: their low bits are right, and they
    /// are still out of range.
    #[inline]
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }

    #[inline]
    fn word(&self, _: usize) -> u64 {
        *self as u64
    }

    #[inline]
    fn from_words(mut words: impl Iterator<Item = u64>) -> Self {
        words.next().unwrap_or(0).into()
    }
}

impl Z for BigInt {
    fn times(self, other: Self) -> Self {
        self * other
    }

    fn word(&self, index: usize) -> u64 {
        self.iter_u64_digits().nth(index).unwrap_or(0)
    }

    fn from_words(words: impl Iterator<Item = u64>) -> Self {
        BigInt::from_bytes_be(
            num_bigint::Sign::Plus,
            &words.flat_map(u64::to_be_bytes).collect::<Vec<_>>(),
        )
    }
}

bitflags::bitflags! {
    /// Promises about an operation. Its result is poison when one is broken.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Promises: u8 {
        const NO_SIGNED_WRAP = 1;
        const NO_UNSIGNED_WRAP = 2;
        /// A division or a right shift drops no set bit.
        const EXACT = 4;
        /// The operands of an `or` have no set bit in common.
        const DISJOINT = 8;
        const NOT_NEGATIVE = 16;
        /// The operand of a count of zeros is not zero.
        const NOT_ZERO = 32;
        const SAME_SIGN = 64;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

/// The outcomes of a comparison that make it true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Relation {
    pub(crate) less: bool,
    pub(crate) equal: bool,
    pub(crate) greater: bool,
}

impl Relation {
    pub(crate) const EQ: Self = Self {
        less: false,
        equal: true,
        greater: false,
    };
    pub(crate) const NE: Self = Self {
        less: true,
        equal: false,
        greater: true,
    };
    pub(crate) const LT: Self = Self {
        less: true,
        equal: false,
        greater: false,
    };
    pub(crate) const LE: Self = Self {
        less: true,
        equal: true,
        greater: false,
    };
    pub(crate) const GT: Self = Self {
        less: false,
        equal: false,
        greater: true,
    };
    pub(crate) const GE: Self = Self {
        less: false,
        equal: true,
        greater: true,
    };

    #[inline]
    pub(crate) fn holds(self, ordering: Ordering) -> bool {
        (self.less & ordering.is_lt())
            | (self.equal & ordering.is_eq())
            | (self.greater & ordering.is_gt())
    }
}

/// The operations whose result can leave the range of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ring {
    Add,
    Sub,
    Mul,
}

/// An operation on one to three integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IntOp {
    Wrapping(Ring),
    Saturating(Ring, Sign),
    Overflows(Ring, Sign),
    MulHigh(Sign),
    Div(Sign),
    CeilDiv(Sign),
    FloorDiv,
    Rem(Sign),
    /// The remainder that is never negative, by a positive divisor.
    Modulo,
    And,
    Or,
    Xor,
    Shl,
    Shr(Sign),
    FunnelLeft,
    FunnelRight,
    Min(Sign),
    Max(Sign),
    Compare(Relation, Sign),
    /// -1, 0 or 1.
    ThreeWay(Sign),
    Pow,
    Abs,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
    ReverseBits,
    /// To the width of the result.
    Resize(Sign),
}

/// An operand.
#[derive(Clone, Debug)]
pub(crate) struct Int<N> {
    bits: N,
    unwritten: N,
    width: u32,
}

#[inline]
fn mask<N: Z>(width: u32) -> N {
    (N::from(1) << width) - N::from(1)
}

#[inline]
pub(crate) fn range<N: Z>(sign: Sign, width: u32) -> (N, N) {
    match sign {
        Sign::Signed => (!mask::<N>(width - 1), mask(width - 1)),
        Sign::Unsigned => (N::from(0), mask(width)),
    }
}

#[inline]
fn fits<N: Z>(value: N, sign: Sign, width: u32) -> bool {
    let (least, most) = range(sign, width);
    least <= value && value <= most
}

#[inline]
fn interpret<N: Z>(bits: N, sign: Sign, width: u32) -> N {
    let top = N::from(u64::from(sign == Sign::Signed)) << (width - 1);
    (bits ^ top.clone()) - top
}

fn trailing_zeros<N: Z>(bits: &N, width: u32) -> u32 {
    let lowest = (0..cells_for(width)).find(|&index| bits.word(index) != 0);
    lowest.map_or(width, |index| {
        64 * index as u32 + bits.word(index).trailing_zeros()
    })
}

fn bit_length<N: Z>(bits: &N, width: u32) -> u32 {
    let highest = (0..cells_for(width)).rfind(|&index| bits.word(index) != 0);
    highest.map_or(0, |index| {
        64 * index as u32 + 64 - bits.word(index).leading_zeros()
    })
}

impl<N: Z> Int<N> {
    /// The number in some cells, whose width is not zero.
    #[inline]
    pub(crate) fn new(cells: &[Cell], width: u32) -> Self {
        let part = |of: fn(&Cell) -> u64| N::from_words(cells.iter().rev().map(of));
        Self {
            bits: part(|cell| cell.bits),
            unwritten: part(|cell| cell.unwritten),
            width,
        }
    }

    #[inline]
    pub(crate) fn value(&self, sign: Sign) -> N {
        interpret(self.bits.clone(), sign, self.width)
    }

    #[inline]
    fn bits(&self) -> N {
        self.bits.clone()
    }

    fn is_written(&self) -> bool {
        self.unwritten == N::from(0)
    }

    /// The least and the greatest value that its unwritten bits allow.
    fn bounds(&self, sign: Sign) -> (N, N) {
        let loose = self.unwritten.clone();
        let loose_sign =
            loose.clone() & (N::from(u64::from(sign == Sign::Signed)) << (self.width - 1));
        let least = self.bits() & !loose.clone();
        let most = self.bits() | loose;
        let value = |bits: N| interpret(bits ^ loose_sign.clone(), sign, self.width);
        (value(least), value(most))
    }
}

impl Ring {
    #[inline]
    fn apply<N: Z>(self, a: &Int<N>, b: &Int<N>, sign: Sign) -> N {
        match self {
            Ring::Add => a.value(sign) + b.value(sign),
            Ring::Sub => a.value(sign) - b.value(sign),
            Ring::Mul => a.value(sign).times(b.value(sign)),
        }
    }
}

/// The quotient rounded towards zero, and its remainder.
#[inline]
fn divide<N: Z>(a: &Int<N>, b: &Int<N>, sign: Sign) -> Result<(N, N)> {
    if b.bits == N::from(0) {
        return Err(Fault::undefined("division by zero"));
    }
    let quotient = a.value(sign) / b.value(sign);
    if !fits(quotient.clone(), sign, a.width) {
        return Err(Fault::undefined("division of the least integer by -1"));
    }
    Ok((
        quotient.clone(),
        a.value(sign) - quotient.times(b.value(sign)),
    ))
}

impl IntOp {
    fn divides(self) -> bool {
        matches!(
            self,
            Self::Div(_) | Self::CeilDiv(_) | Self::FloorDiv | Self::Rem(_) | Self::Modulo
        )
    }

    /// A number whose low `width` bits are the result, or `None` for poison.
    // Inlined so that a caller with a constant operation keeps just one arm.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn exact<N: Z>(
        self,
        promises: Promises,
        operands: &[Int<N>],
        width: u32,
    ) -> Result<Option<N>> {
        use Sign::{Signed, Unsigned};
        let a = &operands[0];
        let b = operands.get(1).unwrap_or(&operands[0]);
        let zero = || N::from(0);
        let one = || N::from(1);
        let flag = |holds: bool| N::from(u64::from(holds));
        let wraps = |result: &dyn Fn(Sign) -> N| {
            (promises.contains(Promises::NO_SIGNED_WRAP) && !fits(result(Signed), Signed, width))
                || (promises.contains(Promises::NO_UNSIGNED_WRAP)
                    && !fits(result(Unsigned), Unsigned, width))
        };
        let unless = |is_poison: bool, result: N| (!is_poison).then_some(result);
        let distance = || (b.bits < N::from(width.into())).then(|| b.bits.word(0) as u32);
        let words = || (0..cells_for(width)).map(|index| a.bits.word(index));
        let reversed =
            |turn: fn(u64) -> u64| N::from_words(words().map(turn)) >> (width.wrapping_neg() % 64);
        let zeros = |count: u32| {
            unless(
                promises.contains(Promises::NOT_ZERO) && count == width,
                N::from(count.into()),
            )
        };
        Ok(match self {
            Self::Wrapping(ring) => unless(
                wraps(&|sign| ring.apply(a, b, sign)),
                ring.apply(a, b, Unsigned),
            ),
            Self::Saturating(ring, sign) => {
                let (least, most) = range(sign, width);
                Some(ring.apply(a, b, sign).clamp(least, most))
            }
            Self::Overflows(ring, sign) => Some(flag(!fits(ring.apply(a, b, sign), sign, a.width))),
            Self::MulHigh(sign) => Some(Ring::Mul.apply(a, b, sign) >> width),
            Self::Div(sign) => {
                let (quotient, rest) = divide(a, b, sign)?;
                unless(
                    promises.contains(Promises::EXACT) && rest != zero(),
                    quotient,
                )
            }
            Self::CeilDiv(sign) => {
                let (quotient, rest) = divide(a, b, sign)?;
                Some(quotient + flag(rest != zero() && (rest < zero()) == (b.value(sign) < zero())))
            }
            Self::FloorDiv => {
                let (quotient, rest) = divide(a, b, Signed)?;
                Some(
                    quotient
                        - flag(rest != zero() && (rest < zero()) != (b.value(Signed) < zero())),
                )
            }
            Self::Rem(sign) => Some(divide(a, b, sign)?.1),
            Self::Modulo if b.value(Signed) < zero() => {
                return Err(Fault::undefined("'mod' by a negative number"));
            }
            Self::Modulo => divide(a, b, Signed)
                .map(|(_, rest)| Some(if rest < zero() { rest + b.bits() } else { rest }))?,
            Self::And => Some(a.bits() & b.bits()),
            Self::Or => unless(
                promises.contains(Promises::DISJOINT) && a.bits() & b.bits() != zero(),
                a.bits() | b.bits(),
            ),
            Self::Xor => Some(a.bits() ^ b.bits()),
            Self::Shl => {
                distance().and_then(|by| unless(wraps(&|sign| a.value(sign) << by), a.bits() << by))
            }
            Self::Shr(sign) => distance().and_then(|by| {
                unless(
                    promises.contains(Promises::EXACT) && a.bits() & mask(by) != zero(),
                    a.value(sign) >> by,
                )
            }),
            Self::FunnelLeft | Self::FunnelRight => {
                let by = (operands[2].bits() % N::from(width.into())).word(0) as u32;
                let left = if self == Self::FunnelLeft {
                    by
                } else {
                    width - by
                };
                Some(a.bits() << left | b.bits() >> (width - left))
            }
            Self::Min(sign) => Some(a.value(sign).min(b.value(sign))),
            Self::Max(sign) => Some(a.value(sign).max(b.value(sign))),
            Self::Compare(relation, sign) => unless(
                promises.contains(Promises::SAME_SIGN)
                    && (a.value(Signed) ^ b.value(Signed)) < zero(),
                flag(relation.holds(a.value(sign).cmp(&b.value(sign)))),
            ),
            Self::ThreeWay(sign) => {
                Some(flag(a.value(sign) > b.value(sign)) - flag(a.value(sign) < b.value(sign)))
            }
            Self::Pow if b.value(Signed) < zero() && a.bits == zero() => {
                return Err(Fault::undefined("zero to a negative power"));
            }
            Self::Pow
                if b.value(Signed) < zero()
                    && a.value(Signed) != one()
                    && a.value(Signed) != -one() =>
            {
                Some(zero())
            }
            Self::Pow => Some(
                (0..bit_length(&b.bits, width))
                    .rev()
                    .fold(one(), |power, bit| {
                        let square = power.clone().times(power) & mask(width);
                        if b.bits() >> bit & one() == one() {
                            square.times(a.bits()) & mask(width)
                        } else {
                            square
                        }
                    }),
            ),
            Self::Abs => {
                let magnitude = |_| a.value(Signed).max(-a.value(Signed));
                unless(wraps(&magnitude), magnitude(Signed))
            }
            Self::CountOnes => Some(N::from(
                words().map(|word| u64::from(word.count_ones())).sum(),
            )),
            Self::LeadingZeros => zeros(width - bit_length(&a.bits, width)),
            Self::TrailingZeros => zeros(trailing_zeros(&a.bits, width)),
            Self::SwapBytes => Some(reversed(u64::swap_bytes)),
            Self::ReverseBits => Some(reversed(u64::reverse_bits)),
            Self::Resize(sign) => unless(
                wraps(&|sign| a.value(sign))
                    || (promises.contains(Promises::NOT_NEGATIVE) && a.value(Signed) < zero()),
                a.value(sign),
            ),
        })
    }

    /// A mask of the bits of the result that depend on unwritten bits of the operands.
    fn unwritten<N: Z>(self, operands: &[Int<N>], width: u32) -> N {
        let a = &operands[0];
        let b = operands.get(1).unwrap_or(&operands[0]);
        let none = N::from(0);
        let all = mask::<N>(width);
        let either = a.unwritten.clone() | b.unwritten.clone();
        let (a_least, a_most) = a.bounds(Sign::Unsigned);
        let (b_least, b_most) = b.bounds(Sign::Unsigned);
        // An operation that only moves bits moves the masks of its first `count` operands in the
        // same way.
        let moved = |count: usize| {
            let as_mask = |(n, int): (usize, &Int<N>)| Int {
                bits: if n < count {
                    int.unwritten.clone()
                } else {
                    int.bits()
                },
                ..int.clone()
            };
            let masks: Vec<_> = operands.iter().enumerate().map(as_mask).collect();
            let is_fixed = operands[count..].iter().all(Int::is_written);
            self.exact(Promises::empty(), &masks, width)
                .ok()
                .flatten()
                .filter(|_| is_fixed)
                .unwrap_or(mask(width))
        };
        match self {
            Self::And => either & a_most & b_most,
            Self::Or => either & !a_least & !b_least,
            Self::Xor => either,
            // The extremes differ in every place that a carry can change.
            Self::Wrapping(Ring::Add) => either | ((a_least + b_least) ^ (a_most + b_most)),
            Self::Wrapping(Ring::Sub) => either | ((a_least - b_most) ^ (a_most - b_least)),
            Self::Wrapping(Ring::Mul) => {
                let lowest = |loose: &N, other: &N| {
                    trailing_zeros(loose, width) + trailing_zeros(other, width)
                };
                !mask::<N>(
                    lowest(&a.unwritten, &b_most)
                        .min(lowest(&b.unwritten, &a_most))
                        .min(width),
                )
            }
            Self::Rem(Sign::Unsigned) | Self::Modulo => mask(bit_length(&b_most, width)),
            Self::Shl | Self::Shr(_) | Self::SwapBytes | Self::ReverseBits | Self::Resize(_) => {
                moved(1)
            }
            Self::FunnelLeft | Self::FunnelRight => moved(2),
            Self::Compare(relation, sign) => {
                let (a_least, a_most) = a.bounds(sign);
                let (b_least, b_most) = b.bounds(sign);
                let may_be_equal = (a.bits() ^ b.bits()) & !either == none;
                let possible = [
                    (a_least < b_most, relation.less),
                    (may_be_equal, relation.equal),
                    (a_most > b_least, relation.greater),
                ];
                if possible.contains(&(true, true)) && possible.contains(&(true, false)) {
                    all
                } else {
                    none
                }
            }
            _ => all,
        }
    }

    /// The operation on numbers in cells, given with their widths, which are not zero.
    pub(crate) fn apply(
        self,
        promises: Promises,
        operands: &[(&[Cell], u32)],
        width: u32,
        result: &mut [Cell],
    ) -> Result {
        let is_poison = |(cells, _): &(&[Cell], u32)| cells[0].is_poison();
        if self.divides() && is_poison(&operands[1]) {
            return Err(Fault::undefined("division by poison"));
        } else if self.divides() && operands[1].0.iter().all(|cell| cell.bits == 0) {
            return Err(Fault::undefined("division by zero"));
        }
        if operands.iter().any(is_poison) {
            result.fill(Cell::POISON);
            Ok(())
        } else if width <= 64 && operands.iter().all(|&(_, width)| width <= 64) {
            self.apply_as::<i128>(promises, operands, width, result)
        } else {
            self.apply_as::<BigInt>(promises, operands, width, result)
        }
    }

    fn apply_as<N: Z>(
        self,
        promises: Promises,
        operands: &[(&[Cell], u32)],
        width: u32,
        result: &mut [Cell],
    ) -> Result {
        let operands: smallvec::SmallVec<[Int<N>; 3]> = operands
            .iter()
            .map(|&(cells, width)| Int::new(cells, width))
            .collect();
        let Some(bits) = self.exact(promises, &operands, width)? else {
            result.fill(Cell::POISON);
            return Ok(());
        };
        let unwritten = if operands.iter().all(Int::is_written) {
            N::from(0)
        } else {
            self.unwritten(&operands, width)
        };
        let bits = bits & mask(width);
        let unwritten = unwritten & mask(width);
        for (index, cell) in result.iter_mut().enumerate() {
            *cell = Cell {
                bits: bits.word(index),
                unwritten: unwritten.word(index),
                tag: Tag::NONE,
            };
        }
        Ok(())
    }
}
