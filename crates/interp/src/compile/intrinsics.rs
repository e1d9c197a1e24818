//! LLVM's intrinsics. They are matched by name, since one may be an op of its own
//! (`llvm.intr.ctlz`) or a call (`@llvm.ctlz.i32`). Nothing has checked a call's types, so the
//! emitters do.

use inreg_dialects::llvm;
use inreg_ir::{Op, Value};
use rustc_apfloat::Round;

use super::arith::Combiner;
use super::numbers::SignChange;
use super::{Compiler, Val};
use crate::cell::Cell;
use crate::layout::Scalar;
use crate::number::float::FloatOp;
use crate::number::int::Sign::{self, Signed, Unsigned};
use crate::number::int::{IntOp, Promises, Relation, Ring};
use crate::stop::{Cause, Fault, Result};

/// Names that begin so have no effect on a run.
const IGNORED: [&str; 13] = [
    "dbg.",
    "donothing",
    "experimental.noalias",
    "fake.use",
    "invariant.end",
    "prefetch",
    "sideeffect",
    "va_end",
    "vaend",
    "x86.sse.sfence",
    "x86.sse2.lfence",
    "x86.sse2.mfence",
    "x86.sse2.pause",
];

/// What a masked access does.
#[derive(Clone, Copy)]
pub(super) struct Masked {
    pub(super) is_store: bool,
    /// Whether lanes that are off take no room in memory.
    pub(super) is_packed: bool,
}

/// The name of an intrinsic without the types that a call appends, as in `memcpy.p0.p0.i64`.
fn without_types(mut name: &str) -> &str {
    let is_type = |word: &str| {
        let digits = word.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
        !digits.is_empty()
            && ["i", "f", "bf", "p", "v", "nxv", "a"].contains(&&word[..word.len() - digits.len()])
    };
    while let Some((rest, _)) = name.rsplit_once('.').filter(|&(_, last)| is_type(last)) {
        name = rest;
    }
    name
}

/// `(Signed, "add")` for `sadd`.
fn split_sign(name: &str) -> Option<(Sign, &str)> {
    name.strip_prefix('s')
        .map(|rest| (Signed, rest))
        .or_else(|| Some((Unsigned, name.strip_prefix('u')?)))
}

fn ring(name: &str) -> Option<Ring> {
    [("add", Ring::Add), ("sub", Ring::Sub), ("mul", Ring::Mul)]
        .into_iter()
        .find_map(|(known, ring)| (name == known).then_some(ring))
}

fn int_op(name: &str) -> Option<IntOp> {
    Some(match name {
        "and" => IntOp::And,
        "or" => IntOp::Or,
        "xor" => IntOp::Xor,
        "bitreverse" => IntOp::ReverseBits,
        "bswap" => IntOp::SwapBytes,
        "ctpop" => IntOp::CountOnes,
        "fshl" => IntOp::FunnelLeft,
        "fshr" => IntOp::FunnelRight,
        "add" | "mul" => IntOp::Wrapping(ring(name)?),
        _ => match split_sign(name)? {
            (sign, "min") => IntOp::Min(sign),
            (sign, "max") => IntOp::Max(sign),
            (sign, "cmp") => IntOp::ThreeWay(sign),
            (sign, "add.sat") => IntOp::Saturating(Ring::Add, sign),
            (sign, "sub.sat") => IntOp::Saturating(Ring::Sub, sign),
            _ => return None,
        },
    })
}

fn reduction(name: &str) -> Option<Combiner> {
    Some(match name.strip_prefix("vector.reduce.")? {
        "fadd" => Combiner::Float(FloatOp::Add),
        "fmul" => Combiner::Float(FloatOp::Mul),
        "fmaximum" => Combiner::Float(FloatOp::MAXIMUM),
        "fminimum" => Combiner::Float(FloatOp::MINIMUM),
        name => int_op(name)
            .map(Combiner::Int)
            .or_else(|| FloatOp::named(name).map(Combiner::Float))?,
    })
}

impl Compiler<'_> {
    pub(super) fn intrinsic(&mut self, op: Op, full_name: &str, operands: &[Value]) -> Result {
        let name = without_types(full_name);
        let unknown = || Fault::unsupported(format!("the intrinsic 'llvm.{full_name}'"));
        if IGNORED.iter().any(|ignored| name.starts_with(ignored)) || name == "var.annotation" {
            return Ok(());
        }
        let arguments = &self.vals(operands)?[..];
        if let Some(compiled) = self.memory_intrinsic(op, name, arguments) {
            return compiled;
        }
        match (name, arguments) {
            _ if name.starts_with("aarch64.") => {
                self.arm_call(op, &name["aarch64.".len()..], arguments)
                    .ok_or_else(unknown)??;
            }
            ("trap" | "ubsantrap" | "debugtrap", _) => {
                self.fail(Fault::new(Cause::Abort, "the program trapped"))
            }
            ("assume", &[condition, ..]) if condition.cells == 1 => {
                self.step(move |cells, world| {
                    match world.settle(cells[condition.reg], "assumption of")? {
                        0 => Err(Fault::undefined("an assumption is false")),
                        _ => Ok(()),
                    }
                })
            }
            ("masked.load" | "masked.store" | "masked.gather" | "masked.scatter", _)
            | ("masked.expandload" | "masked.compressstore", _) => {
                self.masked_access(op, name, arguments)
                    .ok_or_else(unknown)??;
            }
            _ if self.body.results(op).is_empty() => return Err(unknown()),
            _ => {
                let result = self.result(op)?;
                let compiled = self.vector_intrinsic(op, name, result, arguments);
                compiled
                    .or_else(|| self.pure_intrinsic(op, name, result, arguments))
                    .ok_or_else(unknown)??;
            }
        }
        Ok(())
    }

    /// A number that the op has as an attribute, and the call as its last argument.
    pub(super) fn immediate(&self, op: Op, attr: &str) -> i64 {
        let argument = || self.body.int_constant_of(*self.body.operands(op).last()?);
        self.body.int_attr(op, attr).or_else(argument).unwrap_or(0)
    }

    fn pure_intrinsic(
        &mut self,
        op: Op,
        name: &str,
        result: Val,
        arguments: &[Val],
    ) -> Option<Result> {
        let excluded = self.llvm_fast_math(op);
        let promise = |attr, promise| {
            if self.immediate(op, attr) == 0 {
                Promises::empty()
            } else {
                promise
            }
        };
        Some(match (name, arguments) {
            ("invariant.start" | "is.constant", _) => self
                .constant(result.ty, [])
                .map(|zero| self.copy(result, zero)),
            (
                "expect"
                | "expect.with.probability"
                | "ssa.copy"
                | "annotation"
                | "ptr.annotation"
                | "threadlocal.address"
                | "launder.invariant.group"
                | "strip.invariant.group",
                &[value, ..],
            ) => self.assign(&[result], &[value]),
            ("abs", &[value, ..]) => self.int(
                IntOp::Abs,
                promise(llvm::IntrAbsOp::IS_INT_MIN_POISON, Promises::NO_SIGNED_WRAP),
                result,
                &[value],
            ),
            ("ctlz", &[value, ..]) => self.int(
                IntOp::LeadingZeros,
                promise(llvm::ZeroCountLike::IS_ZERO_POISON, Promises::NOT_ZERO),
                result,
                &[value],
            ),
            ("cttz", &[value, ..]) => self.int(
                IntOp::TrailingZeros,
                promise(llvm::ZeroCountLike::IS_ZERO_POISON, Promises::NOT_ZERO),
                result,
                &[value],
            ),
            ("is.fpclass", &[value, ..]) => self.test_class(
                self.immediate(op, llvm::IntrIsFpclassOp::BIT) as u64,
                result,
                value,
            ),
            _ if name.starts_with("x86.") => {
                self.x86_call(&name["x86.".len()..], result, arguments)?
            }
            ("sincos", &[value]) => self.two_parts([libm::sin, libm::cos], result, value),
            ("modf", &[value]) => {
                self.two_parts([|value| libm::modf(value).0, f64::trunc], result, value)
            }
            ("frexp", &[value]) => self.two_parts(
                [
                    |value| libm::frexp(value).0,
                    |value| libm::frexp(value).1.into(),
                ],
                result,
                value,
            ),
            ("fabs", _) => self.change_sign(SignChange::Clear, result, arguments),
            ("copysign", _) => self.change_sign(SignChange::Copy, result, arguments),
            ("fmuladd", _) => self.multiply_add(excluded, result, arguments),
            ("matrix.transpose", &[matrix]) => {
                let view = inreg_dialects::llvm::IntrMatrixTransposeOp::of(self.body, op)?;
                let [rows, columns] =
                    [view.rows(), view.columns()].map(|count| count.max(1) as usize);
                let lanes = Vec::from_iter(
                    matrix
                        .range()
                        .step_by((matrix.cells / matrix.lanes().max(1)).max(1)),
                );
                // A matrix holds one column after another.
                let source = |at| lanes.get(at % columns * rows + at / columns).copied();
                self.gather(result, (0..result.lanes()).map(source).collect());
                Ok(())
            }
            ("powi", _) => self.float_with_int(super::numbers::integer_power, result, arguments),
            ("ldexp", _) => self.float_with_int(
                |value, power| {
                    libm::ldexp(value, power.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
                },
                result,
                arguments,
            ),
            ("fptosi.sat", &[value]) => self.float_to_int(Signed, true, result, value),
            ("fptoui.sat", &[value]) => self.float_to_int(Unsigned, true, result, value),
            ("lround" | "llround" | "lrint" | "llrint", &[value]) => {
                self.temporary(value.ty).and_then(|rounded| {
                    let round = if name.ends_with("round") {
                        Round::NearestTiesToAway
                    } else {
                        Round::NearestTiesToEven
                    };
                    self.float(FloatOp::ToIntegral(round), excluded, rounded, arguments)?;
                    self.float_to_int(Signed, false, result, rounded)
                })
            }
            ("sshl.sat" | "ushl.sat", &[value, by]) if value.ty == result.ty => {
                self.saturating_shift(split_sign(name)?.0, result, value, by)
            }
            (_, &[ref start @ .., vector]) if name.starts_with("vector.reduce.") => {
                self.reduce(reduction(name)?, result, start.first().copied(), vector)
            }
            _ if name.ends_with(".with.overflow") => {
                let (sign, operation) = split_sign(name.trim_end_matches(".with.overflow"))?;
                let ring = ring(operation)?;
                let value = self.field(result, 0).ok()?;
                let flag = self.field(result, 1).ok()?;
                self.plain_int(IntOp::Wrapping(ring), value, arguments)
                    .and_then(|()| self.plain_int(IntOp::Overflows(ring, sign), flag, arguments))
            }
            _ if matches!(result.scalar, Some(Scalar::Float(_))) => {
                self.float(FloatOp::named(name)?, excluded, result, arguments)
            }
            _ => self.plain_int(int_op(name)?, result, arguments),
        })
    }

    /// Fills a struct with two functions of a float. A field may be an integer.
    fn two_parts(&mut self, functions: [fn(f64) -> f64; 2], result: Val, value: Val) -> Result {
        let part = self.temporary(value.ty)?;
        (0..).zip(functions).try_for_each(|(index, function)| {
            self.float(FloatOp::Unary(function), Default::default(), part, &[value])?;
            match self.field(result, index)? {
                field if field.ty == part.ty => self.assign(&[field], &[part]),
                field => self.float_to_int(Signed, true, field, part),
            }
        })
    }

    /// Folds the lanes of a vector in order.
    fn reduce(
        &mut self,
        combiner: Combiner,
        result: Val,
        start: Option<Val>,
        vector: Val,
    ) -> Result {
        let lanes = (0..vector.lanes()).map(|lane| self.lane(vector, lane));
        let values = start
            .map(Ok)
            .into_iter()
            .chain(lanes)
            .collect::<Result<Vec<_>>>()?;
        self.assign(&[result], &values[..1])?;
        values[1..]
            .iter()
            .try_for_each(|&value| self.combine(combiner, result, result, value))
    }

    fn saturating_shift(&mut self, sign: Sign, result: Val, value: Val, by: Val) -> Result {
        let element = self.cx.element_or_self(value.ty);
        let shifted = self.int_value(IntOp::Shl, value, by)?;
        let back = self.int_value(IntOp::Shr(sign), shifted, by)?;
        let fits = self.int_value(IntOp::Compare(Relation::EQ, sign), back, value)?;
        // The limit is the greatest number, with its bits flipped for a negative operand.
        let most = self.identity(Combiner::Int(IntOp::Min(sign)), element)?;
        let top = self.integer(element, i64::from(value.width()) - 1)?;
        let flips = if sign == Signed {
            self.int_value(IntOp::Shr(Signed), value, top)?
        } else {
            self.constant(value.ty, [])?
        };
        let limit = self.int_value(IntOp::Xor, flips, most)?;
        self.select(result, fits, shifted, limit)
    }

    fn masked_access(&mut self, op: Op, name: &str, arguments: &[Val]) -> Option<Result> {
        let is_store = name.ends_with("store") || name == "masked.scatter";
        // Older calls have an alignment before the mask.
        let arguments = Vec::from_iter(
            arguments
                .iter()
                .copied()
                .filter(|argument| argument.ty != inreg_ir::Type::I32),
        );
        let (value, pointers, mask, others) = match (is_store, &arguments[..]) {
            (true, &[value, pointers, mask]) => (value, pointers, mask, None),
            (false, &[pointers, mask, ref others @ ..]) => (
                self.result(op).ok()?,
                pointers,
                mask,
                others.first().copied(),
            ),
            _ => return None,
        };
        if !is_store {
            let others = others
                .map_or_else(
                    || self.constant(value.ty, vec![Cell::POISON; value.cells]),
                    Ok,
                )
                .ok()?;
            self.assign(&[value], &[others]).ok()?;
        }
        let is_packed = matches!(name, "masked.expandload" | "masked.compressstore");
        self.move_masked(
            value,
            pointers,
            mask,
            Masked {
                is_store,
                is_packed,
            },
        )
        .map(Ok)
    }

    /// Loads or stores the lanes that a mask selects, at one pointer or at a pointer each. It gives
    /// `None` for unfit types.
    pub(super) fn move_masked(
        &mut self,
        value: Val,
        pointers: Val,
        mask: Val,
        how: Masked,
    ) -> Option<()> {
        let access = self.access(self.cx.element_or_self(value.ty)).ok()?;
        let Masked {
            is_store,
            is_packed,
        } = how;
        if mask.cells != value.lanes()
            || ![1, mask.cells].contains(&pointers.cells)
            || !value.width().is_multiple_of(8)
            || value.cells == 0
        {
            return None;
        }
        self.step(move |cells, world| {
            world.spend(value.cells as u64)?;
            *(if is_store {
                &mut world.stats.stores
            } else {
                &mut world.stats.loads
            }) += 1;
            let mut next = cells[pointers.reg];
            for (lane, reg) in value.range().step_by(access.layout.cells).enumerate() {
                let pointer = if pointers.cells == 1 {
                    next
                } else {
                    cells[pointers.reg + lane]
                };
                let is_on = world.settle(cells[mask.reg + lane], "a mask is")? != 0;
                match is_store {
                    _ if !is_on => {}
                    true => access.store(&mut world.memory, pointer, &cells[reg..])?,
                    false => access.load(&mut world.memory, pointer, &mut cells[reg..])?,
                }
                next = next.offset(if is_on || !is_packed {
                    access.layout.size
                } else {
                    0
                });
            }
            Ok(())
        });
        Some(())
    }
}
