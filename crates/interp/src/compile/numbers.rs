//! Emitters of arithmetic, on scalars and lane by lane on vectors.
//!
//! The commonest scalar operations get closures of their own, in which the operation is a constant.
//! They call the same definitions as the general path, and leave anything but plain operands to it.

use inreg_dialects::arith::FloatPredicate;
use inreg_ir::{FloatKind, Type, TypeKind};
use num_bigint::BigInt;
use rustc_apfloat::Round;
use smallvec::SmallVec;

use super::{Compiler, Val};
use crate::cell::{Cell, Tag, bits_of, low_bits, normalize};
use crate::layout::Scalar;
use crate::number::float::{self, FloatOp, class};
use crate::number::int::{Int, IntOp, Promises, Relation, Ring, Sign, Z};
use crate::stop::{Fault, Result};
use crate::trace::{Operator, Probe};
use crate::world::World;

/// Wider arithmetic would take too long for a step.
const MAX_WIDTH: u32 = 1 << 14;

/// The classes of floats that fast-math flags rule out, among operands and results.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Excluded(u64);

impl Excluded {
    pub(super) fn new(nan: bool, infinite: bool) -> Self {
        Self((u64::from(nan) * class::NAN) | (u64::from(infinite) * class::INFINITE))
    }

    fn any(self, kind: FloatKind, floats: &[u128]) -> bool {
        self.0 != 0
            && floats
                .iter()
                .any(|&bits| float::classify(kind, bits) & self.0 != 0)
    }
}

fn mismatch() -> Fault {
    Fault::unsupported("this operation on such types")
}

fn float_kind(value: Val) -> Result<FloatKind> {
    if let Some(Scalar::Float(kind)) = value.scalar {
        Ok(kind)
    } else {
        Err(mismatch())
    }
}

impl Compiler<'_> {
    /// Applies a function to each lane. An operand with one lane takes part in all.
    pub(super) fn lanewise(
        &mut self,
        result: Val,
        operands: &[Val],
        each: impl Fn(&[&[Cell]], &mut [Cell], &mut World<'_>) -> Result + 'static,
    ) -> Result {
        let lanes = result.lanes();
        let operands = SmallVec::<[Val; 3]>::from(operands);
        let is_fit = |value: &Val| value.width() > 0 && [1, lanes].contains(&value.lanes());
        if operands
            .iter()
            .chain([&result])
            .any(|value| value.width() > MAX_WIDTH)
        {
            return Err(Fault::unsupported(format!(
                "arithmetic on integers of more than {MAX_WIDTH} bits"
            )));
        } else if !operands.iter().chain([&result]).all(is_fit) {
            return Err(mismatch());
        }
        let lane = |value: Val, lane: usize| {
            let size = value.scalar.map_or(1, Scalar::cells);
            let start = value.reg + if size == value.cells { 0 } else { lane * size };
            start..start + size
        };
        self.charge(result.cells * 4);
        self.step(move |cells, world| {
            let mut scratch = SmallVec::<[Cell; 2]>::from_elem(Cell::ZERO, lane(result, 0).len());
            for index in 0..lanes {
                let inputs = SmallVec::<[&[Cell]; 3]>::from_iter(
                    operands.iter().map(|&value| &cells[lane(value, index)]),
                );
                each(&inputs, &mut scratch, world)?;
                drop(inputs);
                cells[lane(result, index)].copy_from_slice(&scratch);
            }
            Ok(())
        });
        Ok(())
    }

    /// Like `lanewise`, for a function of which every bit depends on every bit. It gives `None` for
    /// poison.
    fn mixing(
        &mut self,
        result: Val,
        operands: &[Val],
        each: impl Fn(&[&[Cell]]) -> Result<Option<Words>> + 'static,
    ) -> Result {
        self.lanewise(result, operands, move |inputs, output, _| {
            let cells = || inputs.iter().copied().flatten();
            let unwritten = if cells().any(|cell| cell.unwritten != 0) {
                u64::MAX
            } else {
                0
            };
            let words = if cells().any(|cell| cell.is_poison()) {
                None
            } else {
                each(inputs)?
            };
            for (index, cell) in output.iter_mut().enumerate() {
                let word = |words: &Words| Cell {
                    bits: words.get(index).copied().unwrap_or(0),
                    unwritten,
                    tag: Tag::NONE,
                };
                *cell = words.as_ref().map_or(Cell::POISON, word);
            }
            normalize(output, result.width());
            Ok(())
        })
    }

    /// An integer operation. Pointers count as their addresses and floats as their bits.
    pub(super) fn int(
        &mut self,
        op: IntOp,
        promises: Promises,
        result: Val,
        operands: &[Val],
    ) -> Result {
        use IntOp::*;
        use Sign::{Signed, Unsigned};
        let widths = SmallVec::<[u32; 3]>::from_iter(operands.iter().map(|value| value.width()));
        let (arity, keeps_width) = match op {
            Resize(_) => (1, false),
            Abs | CountOnes | LeadingZeros | TrailingZeros | SwapBytes | ReverseBits => (1, true),
            Compare(..) | Overflows(..) | ThreeWay(_) => (2, false),
            FunnelLeft | FunnelRight => (3, true),
            _ => (2, true),
        };
        if widths.len() != arity
            || widths.iter().any(|&width| {
                width
                    != if keeps_width {
                        result.width()
                    } else {
                        widths[0]
                    }
            })
        {
            return Err(mismatch());
        }
        macro_rules! specialize {
            ($($variant:ident $(($($part:expr),*))?,)*) => {$(
                if op == $variant $(($($part),*))? {
                    return self.narrow_int(|| $variant $(($($part),*))?, promises, result, operands);
                }
            )*};
        }
        if operands
            .iter()
            .chain([&result])
            .all(|value| value.cells == 1 && value.scalar.is_some())
        {
            specialize!(
                Wrapping(Ring::Add),
                Wrapping(Ring::Sub),
                Wrapping(Ring::Mul),
                And,
                Or,
                Xor,
                Shl,
                Shr(Signed),
                Shr(Unsigned),
                Div(Signed),
                Div(Unsigned),
                Rem(Signed),
                Rem(Unsigned),
                Resize(Signed),
                Resize(Unsigned),
            );
            match op {
                Compare(relation, Signed) => {
                    return self.narrow_int(
                        move || Compare(relation, Signed),
                        promises,
                        result,
                        operands,
                    );
                }
                Compare(relation, Unsigned) => {
                    return self.narrow_int(
                        move || Compare(relation, Unsigned),
                        promises,
                        result,
                        operands,
                    );
                }
                _ if arity < 3 => return self.narrow_int(move || op, promises, result, operands),
                _ => {}
            }
        }
        self.lanewise(result, operands, move |inputs, output, _| {
            let inputs =
                SmallVec::<[_; 3]>::from_iter(inputs.iter().copied().zip(widths.iter().copied()));
            op.apply(promises, &inputs, result.width(), output)
        })
    }

    /// An operation on one or two integers of one cell each.
    fn narrow_int(
        &mut self,
        op: impl Fn() -> IntOp + Copy + 'static,
        promises: Promises,
        result: Val,
        operands: &[Val],
    ) -> Result {
        // The compiler does best with the usual widths as constants. Zero stands for any other.
        fn step<const FROM: u32, const TO: u32>(
            this: &mut Compiler<'_>,
            op: impl Fn() -> IntOp + 'static,
            promises: Promises,
            result: Val,
            operands: &[Val],
        ) {
            let target = result.reg;
            let a = operands[0].reg;
            let b = operands[operands.len() - 1].reg;
            let from = operands[0].width();
            let to = result.width();
            let arity = operands.len();
            this.step(move |cells, _| {
                // Clamping tells the compiler what the caller knows, which shortens the shifts of
                // an `i128`.
                let width = |fixed: u32, given: u32| {
                    if fixed == 0 {
                        (given - 1) % 64 + 1
                    } else {
                        fixed
                    }
                };
                let from = width(FROM, from);
                let to = width(TO, to);
                let a = cells[a];
                let b = cells[b];
                if a.unwritten | b.unwritten != 0 || a.is_poison() || b.is_poison() {
                    return op().apply(
                        promises,
                        &[(&[a][..], from), (&[b][..], from)][..arity],
                        to,
                        &mut cells[target..=target],
                    );
                }
                let exact = op().exact::<i128>(
                    promises,
                    &[Int::new(&[a], from), Int::new(&[b], from)],
                    to,
                )?;
                cells[target] =
                    exact.map_or(Cell::POISON, |exact| Cell::new(exact as u64 & low_bits(to)));
                Ok(())
            });
        }
        if let (IntOp::Div(_) | IntOp::Rem(_), &[_, divisor]) = (op(), operands) {
            self.probe(|_| Some(Probe::Divisor(divisor.reg)));
        }
        match (operands[0].width(), result.width()) {
            (64, 64) => step::<64, 64>(self, op, promises, result, operands),
            (32, 32) => step::<32, 32>(self, op, promises, result, operands),
            _ => step::<0, 0>(self, op, promises, result, operands),
        }
        self.probe_result(Operator::Int(op()), result, operands);
        Ok(())
    }

    /// An operation on two integers, in a new temporary.
    pub(super) fn int_value(&mut self, op: IntOp, a: Val, b: Val) -> Result<Val> {
        let is_test = matches!(op, IntOp::Compare(..) | IntOp::Overflows(..));
        let result = self.temporary(if is_test {
            self.cx.with_element(a.ty, Type::I1)
        } else {
            a.ty
        })?;
        self.int(op, Promises::empty(), result, &[a, b])
            .map(|()| result)
    }

    pub(super) fn float(
        &mut self,
        op: FloatOp,
        excluded: Excluded,
        result: Val,
        operands: &[Val],
    ) -> Result {
        let kind = float_kind(result)?;
        if operands.len() != op.arity()
            || operands.iter().any(|value| value.scalar != result.scalar)
        {
            return Err(mismatch());
        }
        if matches!(kind, FloatKind::F32 | FloatKind::F64)
            && result.cells == 1
            && excluded == Excluded::default()
        {
            match op {
                FloatOp::Add => return self.native_float(|| FloatOp::Add, result, operands),
                FloatOp::Sub => return self.native_float(|| FloatOp::Sub, result, operands),
                FloatOp::Mul => return self.native_float(|| FloatOp::Mul, result, operands),
                FloatOp::Div => return self.native_float(|| FloatOp::Div, result, operands),
                _ => {}
            }
        }
        self.mixing(result, operands, move |inputs| {
            let floats = std::array::from_fn(|index| bits_of(inputs[index.min(inputs.len() - 1)]));
            let result = op.apply(kind, floats)?;
            Ok(
                (!excluded.any(kind, &floats) && !excluded.any(kind, &[result]))
                    .then(|| words(result)),
            )
        })
    }

    /// An operation on two `f32`s or two `f64`s.
    fn native_float(
        &mut self,
        op: impl Fn() -> FloatOp + Copy + 'static,
        result: Val,
        operands: &[Val],
    ) -> Result {
        let target = result.reg;
        let a = operands[0].reg;
        let b = operands[1].reg;
        let width = result.width();
        self.step(move |cells, _| {
            let a = cells[a];
            let b = cells[b];
            let compute = |a: f64, b: f64| float::canonical(op().in_f64([a, b, 0.0]));
            let bits = match width {
                32 => (compute(
                    f32::from_bits(a.bits as u32).into(),
                    f32::from_bits(b.bits as u32).into(),
                ) as f32)
                    .to_bits()
                    .into(),
                _ => compute(f64::from_bits(a.bits), f64::from_bits(b.bits)).to_bits(),
            };
            cells[target] = match () {
                () if a.is_plain() && b.is_plain() => Cell::new(bits),
                () if a.is_poison() || b.is_poison() => Cell::POISON,
                () => Cell {
                    bits,
                    unwritten: low_bits(width),
                    tag: Tag::NONE,
                },
            };
            Ok(())
        });
        self.probe_result(Operator::Float(op()), result, operands);
        Ok(())
    }

    /// `a * b + c` with two roundings.
    pub(super) fn multiply_add(
        &mut self,
        excluded: Excluded,
        result: Val,
        operands: &[Val],
    ) -> Result {
        let (&[a, b, c], product) = (operands, self.temporary(result.ty)?) else {
            return Err(mismatch());
        };
        self.float(FloatOp::Mul, excluded, product, &[a, b])?;
        self.float(FloatOp::Add, excluded, result, &[product, c])
    }

    /// A float with its sign flipped, cleared, or taken from another. No other bit changes, even of
    /// a NaN.
    pub(super) fn change_sign(
        &mut self,
        change: SignChange,
        result: Val,
        operands: &[Val],
    ) -> Result {
        let width = float_kind(result)?.width();
        if width < 16 {
            // Some of these formats have no negative zero, or no sign.
            let op = match change {
                SignChange::Flip => FloatOp::Unary(|value| -value),
                SignChange::Clear => FloatOp::Unary(f64::abs),
                SignChange::Copy => FloatOp::Binary(f64::copysign),
            };
            return self.float(op, Excluded::default(), result, operands);
        }
        let mut mask = |bits: u128| {
            self.constant(
                self.cx.int_type(width),
                words(bits).into_iter().map(Cell::new),
            )
        };
        let sign = mask(1 << (width - 1))?;
        let rest = mask((1 << (width - 1)) - 1)?;
        let (op, operands) = match (change, operands) {
            (SignChange::Flip, &[value]) => (IntOp::Xor, [value, sign]),
            (SignChange::Clear, &[value]) => (IntOp::And, [value, rest]),
            (SignChange::Copy, &[a, b]) => (
                IntOp::Or,
                [
                    self.int_value(IntOp::And, a, rest)?,
                    self.int_value(IntOp::And, b, sign)?,
                ],
            ),
            _ => return Err(mismatch()),
        };
        self.int(op, Promises::empty(), result, &operands)
    }

    pub(super) fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        excluded: Excluded,
        result: Val,
        operands: &[Val],
    ) -> Result {
        const NEVER: Relation = Relation {
            less: false,
            equal: false,
            greater: false,
        };
        const ALWAYS: Relation = Relation {
            less: true,
            equal: true,
            greater: true,
        };
        use FloatPredicate as P;
        let relation = match predicate {
            P::False | P::Uno => NEVER,
            P::Oeq | P::Ueq => Relation::EQ,
            P::Ogt | P::Ugt => Relation::GT,
            P::Oge | P::Uge => Relation::GE,
            P::Olt | P::Ult => Relation::LT,
            P::Ole | P::Ule => Relation::LE,
            P::One | P::Une => Relation::NE,
            P::Ord | P::True => ALWAYS,
        };
        let kind = float_kind(operands[0])?;
        let if_unordered = matches!(
            predicate,
            P::Ueq | P::Ugt | P::Uge | P::Ult | P::Ule | P::Une | P::Uno | P::True
        );
        self.mixing(result, operands, move |inputs| {
            let a = bits_of(inputs[0]);
            let b = bits_of(inputs[1]);
            let holds = float::compare(kind, a, b)
                .map_or(if_unordered, |ordering| relation.holds(ordering));
            Ok((!excluded.any(kind, &[a, b])).then(|| words(holds.into())))
        })?;
        self.probe_result(Operator::CompareFloats(relation, kind), result, operands);
        Ok(())
    }

    /// Whether a float is in one of some [classes](class).
    pub(super) fn test_class(&mut self, classes: u64, result: Val, operand: Val) -> Result {
        let kind = float_kind(operand)?;
        self.mixing(result, &[operand], move |inputs| {
            Ok(Some(words(
                (float::classify(kind, bits_of(inputs[0])) & classes != 0).into(),
            )))
        })
    }

    pub(super) fn convert_float(&mut self, round: Round, result: Val, operand: Val) -> Result {
        let from = float_kind(operand)?;
        let to = float_kind(result)?;
        self.mixing(result, &[operand], move |inputs| {
            Ok(Some(words(float::convert(
                from,
                bits_of(inputs[0]),
                to,
                round,
            )?)))
        })?;
        self.probe_conversion(result, operand);
        Ok(())
    }

    pub(super) fn int_to_float(
        &mut self,
        sign: Sign,
        promises: Promises,
        result: Val,
        operand: Val,
    ) -> Result {
        let width = operand.width();
        let kind = float_kind(result)?;
        self.mixing(result, &[operand], move |inputs| {
            let is_negative = inputs[0][inputs[0].len() - 1].bits >> ((width - 1) % 64) != 0;
            let small = (width <= 64).then(|| Int::<i128>::new(inputs[0], width).value(sign));
            let bits = match small.filter(|value| value.abs() < 1 << f64::MANTISSA_DIGITS) {
                Some(exact) => kind.encode(exact as i64 as f64),
                None => {
                    float::from_integer(kind, &Int::<BigInt>::new(inputs[0], width).value(sign))?
                }
            };
            Ok((!(is_negative && promises.contains(Promises::NOT_NEGATIVE))).then(|| words(bits)))
        })?;
        self.probe_conversion(result, operand);
        Ok(())
    }

    /// The integer part of a float. One that is out of range is poison, or else the nearest that is
    /// in range.
    pub(super) fn float_to_int(
        &mut self,
        sign: Sign,
        saturates: bool,
        result: Val,
        operand: Val,
    ) -> Result {
        let kind = float_kind(operand)?;
        let width = result.width().clamp(1, MAX_WIDTH);
        let (least, most) = crate::number::int::range::<BigInt>(sign, width);
        let small = least
            .clone()
            .max(i32::MIN.into())
            .try_into()
            .unwrap_or(0i32)
            .into()..=f64::from(i32::try_from(&most).unwrap_or(i32::MAX));
        self.mixing(result, &[operand], move |inputs| {
            let approximate = kind.decode(bits_of(inputs[0]));
            if kind.width() <= 64 && width <= 64 && small.contains(&approximate) {
                return Ok(Some(words(approximate as i64 as u128)));
            }
            let value = match float::to_integer(kind, bits_of(inputs[0])) {
                Some(value) if (&least..=&most).contains(&&value) => value,
                _ if !saturates => return Ok(None),
                _ if approximate.is_nan() => BigInt::ZERO,
                _ => if approximate < 0.0 { &least } else { &most }.clone(),
            };
            let value = value & (&most - &least);
            Ok(Some(
                (0..result.scalar.map_or(1, Scalar::cells))
                    .map(|index| value.word(index))
                    .collect(),
            ))
        })?;
        self.probe_conversion(result, operand);
        Ok(())
    }

    /// A float operation whose second operand is a signed integer.
    pub(super) fn float_with_int(
        &mut self,
        op: fn(f64, i64) -> f64,
        result: Val,
        operands: &[Val],
    ) -> Result {
        let (kind, &[base, number]) = (float_kind(result)?, operands) else {
            return Err(mismatch());
        };
        if number.width() > 64 || base.scalar != result.scalar || kind.width() > 64 {
            return Err(mismatch());
        }
        self.mixing(result, operands, move |inputs| {
            let number = Int::<i128>::new(inputs[1], number.width()).value(Sign::Signed);
            Ok(Some(words(float::encode(
                kind,
                op(kind.decode(bits_of(inputs[0])), number as i64),
            ))))
        })
    }

    /// A float constant.
    pub(super) fn real(&mut self, ty: Type, value: f64) -> Result<Val> {
        let TypeKind::Float(kind) = self.cx.ty(ty) else {
            return Err(mismatch());
        };
        self.constant(
            ty,
            words(float::encode(kind, value)).into_iter().map(Cell::new),
        )
    }
}

#[derive(Clone, Copy)]
pub(super) enum SignChange {
    Flip,
    Clear,
    Copy,
}

/// The bits of a result, the low ones first.
type Words = SmallVec<[u64; 2]>;

fn words(bits: u128) -> Words {
    Words::from_buf([bits as u64, (bits >> 64) as u64])
}

/// A float to an integer power. A large power may be even as a float, so its parity sets the sign.
pub(super) fn integer_power(base: f64, power: i64) -> f64 {
    let result = libm::pow(base, power as f64);
    if power % 2 == 0 {
        result
    } else {
        result.copysign(base)
    }
}
