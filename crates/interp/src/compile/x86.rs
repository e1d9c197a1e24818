//! The intrinsics of SSE and SSE2 that clang leaves as calls. It turns most others into plain
//! instructions.

use inreg_dialects::arith::FloatPredicate;
use inreg_dialects::vector::vector_type;
use inreg_ir::Type;
use rustc_apfloat::Round;

use super::numbers::{Excluded, SignChange};
use super::vector::{Nest, Window};
use super::{Compiler, Val};
use crate::cell::Cell;
use crate::number::float::FloatOp;
use crate::number::int::Sign::{self, Signed, Unsigned};
use crate::number::int::{IntOp, Relation, Ring};
use crate::stop::Result;

impl Compiler<'_> {
    /// A call of `llvm.x86.NAME`. It gives `None` for an unknown name, or unfit arguments.
    pub(super) fn x86_call(
        &mut self,
        name: &str,
        result: Val,
        arguments: &[Val],
    ) -> Option<Result> {
        let name = name.strip_prefix("sse2.").or(name.strip_prefix("sse."))?;
        let (stem, suffix) = name.split_once('.').unwrap_or((name, ""));
        let is_number = |value: &Val| (8..=64).contains(&value.width());
        if !arguments.iter().chain([&result]).all(is_number) {
            return None;
        }
        Some(match (stem, arguments) {
            ("psll" | "pslli", &[value, count]) => self.shift_all(IntOp::Shl, result, value, count),
            ("psrl" | "psrli", &[value, count]) => {
                self.shift_all(IntOp::Shr(Unsigned), result, value, count)
            }
            ("psra" | "psrai", &[value, count]) => {
                self.shift_all(IntOp::Shr(Signed), result, value, count)
            }
            ("cvtps2dq" | "cvtss2si" | "cvtss2si64" | "cvtsd2si" | "cvtsd2si64", &[value]) => {
                self.convert_or_least(Round::NearestTiesToEven, result, value)
            }
            ("cvttps2dq" | "cvttss2si" | "cvttss2si64" | "cvttsd2si" | "cvttsd2si64", &[value]) => {
                self.convert_or_least(Round::TowardZero, result, value)
            }
            (_, &[a, b]) if a.ty == b.ty => match (stem, suffix) {
                ("packsswb" | "packssdw", _) => self.pack(Signed, result, [a, b]),
                ("packuswb", _) => self.pack(Unsigned, result, [a, b]),
                ("pmulh", _) => self.high_product(Signed, result, [a, b]),
                ("pmulhu", _) => self.high_product(Unsigned, result, [a, b]),
                ("pmadd", _) => self.sums_of_products(Signed, result, [a, b]),
                ("pavg", _) => self.average(result, [a, b]),
                ("psad", _) => self.sums_of_distances(result, [a, b]),
                ("min", "ps" | "pd") => self.first_if(FloatPredicate::Olt, result, [a, b]),
                ("max", "ps" | "pd") => self.first_if(FloatPredicate::Ogt, result, [a, b]),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn with_lanes_of(&mut self, value: Val, element: Type) -> Result<Val> {
        self.temporary(self.cx.with_element(value.ty, element))
    }

    fn resized(&mut self, sign: Sign, value: Val, width: u32) -> Result<Val> {
        let result = self.with_lanes_of(value, self.cx.int_type(width))?;
        self.plain_int(IntOp::Resize(sign), result, &[value])
            .map(|()| result)
    }

    fn int_value_with(&mut self, op: IntOp, value: Val, number: i64) -> Result<Val> {
        let number = self.integer(self.cx.int_type(value.width()), number)?;
        self.int_value(op, value, number)
    }

    /// Shifts each lane by one count, which is a number or the low half of a vector. It may be so
    /// large that all bits leave.
    fn shift_all(&mut self, op: IntOp, result: Val, value: Val, mut count: Val) -> Result {
        if count.lanes() > 1 {
            let halves = self.temporary(vector_type(self.cx, [(2, false)], Type::I64))?;
            self.bitcast(halves, count)?;
            count = self.lane(halves, 0)?;
        }
        let last = i64::from(value.width()) - 1;
        let clamped = self.int_value_with(IntOp::Min(Unsigned), count, last)?;
        let by = self.resized(Unsigned, clamped, value.width())?;
        self.plain_int(op, result, &[value, by])?;
        if op == IntOp::Shr(Signed) {
            return Ok(());
        }
        let keeps_bits = self.int_value(IntOp::Compare(Relation::EQ, Unsigned), clamped, count)?;
        let zero = self.constant(result.ty, [])?;
        self.select(result, keeps_bits, result, zero)
    }

    /// Joins two vectors of signed numbers, and saturates each to half its width.
    fn pack(&mut self, sign: Sign, result: Val, halves: [Val; 2]) -> Result {
        let lanes = halves[0].lanes() as i64;
        let element = self.cx.element_or_self(halves[0].ty);
        let both = self.temporary(vector_type(self.cx, [(2 * lanes, false)], element))?;
        for (start, half) in [0, lanes].into_iter().zip(halves) {
            self.write_window(both, Window::new(start, [(lanes, 1)]), half)?;
        }
        let (least, most) = crate::number::int::range::<i128>(sign, result.width());
        let raised = self.int_value_with(IntOp::Max(Signed), both, least as i64)?;
        let clamped = self.int_value_with(IntOp::Min(Signed), raised, most as i64)?;
        self.plain_int(IntOp::Resize(Unsigned), result, &[clamped])
    }

    fn high_product(&mut self, sign: Sign, result: Val, [a, b]: [Val; 2]) -> Result {
        let width = a.width();
        let a = self.resized(sign, a, 2 * width)?;
        let b = self.resized(sign, b, 2 * width)?;
        let product = self.int_value(IntOp::Wrapping(Ring::Mul), a, b)?;
        let high = self.int_value_with(IntOp::Shr(Unsigned), product, width.into())?;
        self.plain_int(IntOp::Resize(Unsigned), result, &[high])
    }

    /// It rounds up, and cannot overflow: `(a | b) - (a ^ b) / 2`.
    fn average(&mut self, result: Val, [a, b]: [Val; 2]) -> Result {
        let either = self.int_value(IntOp::Or, a, b)?;
        let one = self.int_value(IntOp::Xor, a, b)?;
        let half = self.int_value_with(IntOp::Shr(Unsigned), one, 1)?;
        self.plain_int(IntOp::Wrapping(Ring::Sub), result, &[either, half])
    }

    /// Each lane of the result is the dot product of the narrow lanes in its place.
    fn sums_of_products(&mut self, sign: Sign, result: Val, [a, b]: [Val; 2]) -> Result {
        let sizes = [result.lanes(), a.lanes() / result.lanes()].map(|size| size as i64);
        let nest = Nest {
            sizes: sizes[..].into(),
            kept: vec![0],
        };
        let zero = self.constant(result.ty, [])?;
        self.dot_products(
            &nest,
            [result, zero],
            [sign; 2],
            [(a, &[0, 1]), (b, &[0, 1])],
        )
    }

    fn sums_of_distances(&mut self, result: Val, [a, b]: [Val; 2]) -> Result {
        let greater = self.int_value(IntOp::Max(Unsigned), a, b)?;
        let lesser = self.int_value(IntOp::Min(Unsigned), a, b)?;
        let distance = self.int_value(IntOp::Wrapping(Ring::Sub), greater, lesser)?;
        let ones = self.constant(a.ty, vec![Cell::new(1); a.cells])?;
        self.sums_of_products(Unsigned, result, [distance, ones])
    }

    /// The first operand where a comparison holds. So a NaN, or two zeros, give the second.
    fn first_if(&mut self, predicate: FloatPredicate, result: Val, [a, b]: [Val; 2]) -> Result {
        let holds = self.with_lanes_of(a, Type::I1)?;
        self.compare_floats(predicate, Excluded::default(), holds, &[a, b])?;
        self.select(result, holds, a, b)
    }

    /// Converts all lanes, or only the first for a scalar result. A NaN, or a number that is out of
    /// range, gives the least integer.
    fn convert_or_least(&mut self, round: Round, result: Val, value: Val) -> Result {
        let value = if result.lanes() == 1 {
            self.lane(value, 0)?
        } else {
            value
        };
        let rounded = self.temporary(value.ty)?;
        self.float(
            FloatOp::ToIntegral(round),
            Excluded::default(),
            rounded,
            &[value],
        )?;
        self.float_to_int(Signed, true, result, rounded)?;
        self.change_sign(SignChange::Clear, rounded, &[rounded])?;
        let top = result.width() - 1;
        let limit = self.real(self.cx.element_or_self(value.ty), 2f64.powi(top as i32))?;
        let fits = self.with_lanes_of(value, Type::I1)?;
        self.compare_floats(
            FloatPredicate::Olt,
            Excluded::default(),
            fits,
            &[rounded, limit],
        )?;
        let least = self.constant(result.ty, vec![Cell::new(1 << top); result.cells])?;
        self.select(result, fits, result, least)
    }
}
