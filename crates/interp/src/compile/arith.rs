//! The arith, index and math dialects, and the builtin cast.

use inreg_dialects::arith::{self, AtomicKind, FastMath, IntPredicate, Overflow, RoundingMode};
use inreg_dialects::ll;
use inreg_dialects::{Enum, builtin, index, llvm, math};
use inreg_ir::{Op, OpKind, Type};
use rustc_apfloat::Round;

use super::numbers::{Excluded, SignChange};
use super::{Compiler, Val};
use crate::layout::Scalar;
use crate::number::float::{FloatOp, class};
use crate::number::int::Sign::{Signed, Unsigned};
use crate::number::int::{IntOp, Promises, Relation, Ring};
use crate::stop::{Fault, Result};

/// An operation that folds many values into one.
#[derive(Clone, Copy)]
pub(super) enum Combiner {
    Int(IntOp),
    Float(FloatOp),
    /// Keeps the later value.
    Assign,
}

impl Combiner {
    pub(super) fn of(kind: AtomicKind) -> Self {
        match kind {
            AtomicKind::Addf => Self::Float(FloatOp::Add),
            AtomicKind::Addi => Self::Int(IntOp::Wrapping(Ring::Add)),
            AtomicKind::Andi => Self::Int(IntOp::And),
            AtomicKind::Assign => Self::Assign,
            AtomicKind::Maximumf => Self::Float(FloatOp::MAXIMUM),
            AtomicKind::Maxnumf => Self::Float(FloatOp::MAX_NUMBER),
            AtomicKind::Maxs => Self::Int(IntOp::Max(Signed)),
            AtomicKind::Maxu => Self::Int(IntOp::Max(Unsigned)),
            AtomicKind::Minimumf => Self::Float(FloatOp::MINIMUM),
            AtomicKind::Minnumf => Self::Float(FloatOp::MIN_NUMBER),
            AtomicKind::Mins => Self::Int(IntOp::Min(Signed)),
            AtomicKind::Minu => Self::Int(IntOp::Min(Unsigned)),
            AtomicKind::Mulf => Self::Float(FloatOp::Mul),
            AtomicKind::Muli => Self::Int(IntOp::Wrapping(Ring::Mul)),
            AtomicKind::Ori => Self::Int(IntOp::Or),
            AtomicKind::Xori => Self::Int(IntOp::Xor),
        }
    }
}

/// A predicate of `index` or `llvm` as that of `arith`. All three number their predicates alike.
pub(super) fn as_in_arith<E: Enum>(predicate: impl Enum) -> E {
    E::from_number(predicate.number()).expect("the dialects have the same predicates")
}

pub(super) fn comparison(predicate: IntPredicate) -> IntOp {
    let (relation, sign) = match predicate {
        IntPredicate::Eq => (Relation::EQ, Unsigned),
        IntPredicate::Ne => (Relation::NE, Unsigned),
        IntPredicate::Slt => (Relation::LT, Signed),
        IntPredicate::Sle => (Relation::LE, Signed),
        IntPredicate::Sgt => (Relation::GT, Signed),
        IntPredicate::Sge => (Relation::GE, Signed),
        IntPredicate::Ult => (Relation::LT, Unsigned),
        IntPredicate::Ule => (Relation::LE, Unsigned),
        IntPredicate::Ugt => (Relation::GT, Unsigned),
        IntPredicate::Uge => (Relation::GE, Unsigned),
    };
    IntOp::Compare(relation, sign)
}

fn rounding(mode: Option<RoundingMode>) -> Round {
    match mode {
        None | Some(RoundingMode::ToNearestEven) => Round::NearestTiesToEven,
        Some(RoundingMode::Downward) => Round::TowardNegative,
        Some(RoundingMode::Upward) => Round::TowardPositive,
        Some(RoundingMode::TowardZero) => Round::TowardZero,
        Some(RoundingMode::ToNearestAway) => Round::NearestTiesToAway,
    }
}

fn int_op(kind: OpKind) -> Option<IntOp> {
    Some(match kind {
        arith::ADDI | index::ADD => IntOp::Wrapping(Ring::Add),
        arith::SUBI | index::SUB => IntOp::Wrapping(Ring::Sub),
        arith::MULI | index::MUL => IntOp::Wrapping(Ring::Mul),
        arith::DIVSI | index::DIVS => IntOp::Div(Signed),
        arith::DIVUI | index::DIVU => IntOp::Div(Unsigned),
        arith::CEILDIVSI | index::CEILDIVS => IntOp::CeilDiv(Signed),
        arith::CEILDIVUI | index::CEILDIVU => IntOp::CeilDiv(Unsigned),
        arith::FLOORDIVSI | index::FLOORDIVS => IntOp::FloorDiv,
        arith::REMSI | index::REMS => IntOp::Rem(Signed),
        arith::REMUI | index::REMU => IntOp::Rem(Unsigned),
        arith::ANDI | index::AND => IntOp::And,
        arith::ORI | index::OR => IntOp::Or,
        arith::XORI | index::XOR => IntOp::Xor,
        arith::SHLI | index::SHL => IntOp::Shl,
        arith::SHRSI | index::SHRS => IntOp::Shr(Signed),
        arith::SHRUI | index::SHRU => IntOp::Shr(Unsigned),
        arith::MAXSI | index::MAXS => IntOp::Max(Signed),
        arith::MAXUI | index::MAXU => IntOp::Max(Unsigned),
        arith::MINSI | index::MINS => IntOp::Min(Signed),
        arith::MINUI | index::MINU => IntOp::Min(Unsigned),
        arith::EXTSI | arith::INDEX_CAST | index::CASTS => IntOp::Resize(Signed),
        arith::EXTUI | arith::TRUNCI | arith::INDEX_CASTUI | index::CASTU => {
            IntOp::Resize(Unsigned)
        }
        math::ABSI => IntOp::Abs,
        math::CTLZ => IntOp::LeadingZeros,
        math::CTTZ => IntOp::TrailingZeros,
        math::CTPOP => IntOp::CountOnes,
        math::IPOWI => IntOp::Pow,
        _ => return None,
    })
}

pub(super) fn float_op(kind: OpKind) -> Option<FloatOp> {
    Some(match kind {
        arith::ADDF => FloatOp::Add,
        arith::SUBF => FloatOp::Sub,
        arith::MULF => FloatOp::Mul,
        arith::DIVF => FloatOp::Div,
        arith::REMF => FloatOp::Rem,
        arith::MAXIMUMF => FloatOp::MAXIMUM,
        arith::MINIMUMF => FloatOp::MINIMUM,
        arith::MAXNUMF => FloatOp::MAX_NUMBER,
        arith::MINNUMF => FloatOp::MIN_NUMBER,
        _ => return None,
    })
}

impl Compiler<'_> {
    pub(super) fn arith(&mut self, op: Op) -> Result {
        let kind = self.body.kind(op);
        let operands = &self.operands(op)?;
        let results = self.results(op)?;
        let &result = results.first().ok_or_else(|| self.unsupported(op))?;
        let promises = self.promises(op);
        let fast_math: FastMath = self.case(op, arith::FastLike::FASTMATH).unwrap_or_default();
        let excluded = Excluded::new(
            fast_math.contains(FastMath::NNAN),
            fast_math.contains(FastMath::NINF),
        );
        if let Some(operation) = int_op(kind) {
            return self.int(operation, promises, result, operands);
        }
        match kind {
            builtin::UNREALIZED_CONVERSION_CAST => self.unrealized_cast(op, &results, operands),
            arith::SELECT => self.select(result, operands[0], operands[1], operands[2]),
            arith::CMPI => self.int(
                comparison(arith::CmpiOp::new(self.body, op).predicate()),
                promises,
                result,
                operands,
            ),
            index::CMP => self.int(
                comparison(as_in_arith(index::CmpOp::new(self.body, op).pred())),
                promises,
                result,
                operands,
            ),
            index::SIZEOF => self
                .index(self.program.layouts.index_bits.into())
                .map(|width| self.copy(result, width)),
            arith::ADDUI_EXTENDED | arith::MULSI_EXTENDED | arith::MULUI_EXTENDED => {
                let (low, high) = match kind {
                    arith::ADDUI_EXTENDED => (Ring::Add, IntOp::Overflows(Ring::Add, Unsigned)),
                    _ => (
                        Ring::Mul,
                        IntOp::MulHigh(if kind == arith::MULSI_EXTENDED {
                            Signed
                        } else {
                            Unsigned
                        }),
                    ),
                };
                self.int(IntOp::Wrapping(low), promises, result, operands)?;
                self.int(high, promises, results[1], operands)
            }
            arith::CMPF => self.compare_floats(
                arith::CmpfOp::new(self.body, op).predicate(),
                excluded,
                result,
                operands,
            ),
            arith::NEGF => self.change_sign(SignChange::Flip, result, operands),
            math::ABSF => self.change_sign(SignChange::Clear, result, operands),
            math::COPYSIGN => self.change_sign(SignChange::Copy, result, operands),
            arith::SITOFP => self.int_to_float(Signed, promises, result, operands[0]),
            arith::UITOFP => self.int_to_float(Unsigned, promises, result, operands[0]),
            arith::FPTOSI => self.float_to_int(Signed, false, result, operands[0]),
            arith::FPTOUI => self.float_to_int(Unsigned, false, result, operands[0]),
            arith::EXTF | arith::TRUNCF => self.convert_float(
                rounding(
                    arith::TruncfOp::of(self.body, op).and_then(arith::TruncfOp::roundingmode),
                ),
                result,
                operands[0],
            ),
            arith::BITCAST => self.bitcast(result, operands[0]),
            math::FPOWI => self.float_with_int(super::numbers::integer_power, result, operands),
            math::ISFINITE => self.test_class(class::FINITE, result, operands[0]),
            math::ISINF => self.test_class(class::INFINITE, result, operands[0]),
            math::ISNAN => self.test_class(class::NAN, result, operands[0]),
            math::ISNORMAL => self.test_class(class::NORMAL, result, operands[0]),
            math::SINCOS => {
                self.float(FloatOp::Unary(libm::sin), excluded, result, operands)?;
                self.float(FloatOp::Unary(libm::cos), excluded, results[1], operands)
            }
            math::RSQRT => {
                let one = self.real(self.cx.element_or_self(result.ty), 1.0)?;
                let root = self.temporary(result.ty)?;
                self.float(FloatOp::Unary(f64::sqrt), excluded, root, operands)?;
                self.float(FloatOp::Div, excluded, result, &[one, root])
            }
            math::CLAMPF => {
                let capped = self.temporary(result.ty)?;
                self.float(
                    FloatOp::MINIMUM,
                    excluded,
                    capped,
                    &[operands[0], operands[2]],
                )?;
                self.float(FloatOp::MAXIMUM, excluded, result, &[capped, operands[1]])
            }
            _ => {
                let function = || FloatOp::named(self.body.op_name(op).strip_prefix("math.")?);
                let operation = float_op(kind)
                    .or_else(function)
                    .ok_or_else(|| self.unsupported(op))?;
                self.float(operation, excluded, result, operands)
            }
        }
    }

    /// The flags of an integer op of arith or llvm.
    pub(super) fn promises(&self, op: Op) -> Promises {
        let overflow: Overflow = self
            .case(op, arith::WrappingLike::OVERFLOW_FLAGS)
            .unwrap_or_default();
        let mut promises = Promises::empty();
        promises.set(Promises::NO_SIGNED_WRAP, overflow.contains(Overflow::NSW));
        promises.set(Promises::NO_UNSIGNED_WRAP, overflow.contains(Overflow::NUW));
        promises.set(Promises::EXACT, self.has(op, arith::ExactLike::IS_EXACT));
        promises.set(Promises::DISJOINT, self.has(op, llvm::OrOp::IS_DISJOINT));
        promises.set(
            Promises::NOT_NEGATIVE,
            self.has(op, llvm::NonNegativeLike::NON_NEG),
        );
        promises.set(Promises::SAME_SIGN, self.has(op, ll::SAME_SIGN));
        promises
    }

    /// The casts that a partial lowering leaves, between types whose cells mean the same.
    fn unrealized_cast(&mut self, op: Op, results: &[Val], operands: &[Val]) -> Result {
        let scalars = |values: &[Val]| -> Result<Vec<Scalar>> {
            let layouts = values
                .iter()
                .map(|value| self.layout(value.ty))
                .collect::<Result<Vec<_>>>()?;
            Ok(layouts
                .iter()
                .flat_map(|layout| layout.scalars())
                .map(|(_, scalar)| scalar)
                .collect())
        };
        if results.len() != operands.len() || scalars(results)? != scalars(operands)? {
            return Err(Fault::unsupported(format!(
                "'{}' between these types",
                self.body.op_name(op)
            )));
        }
        self.assign(results, operands)
    }

    pub(super) fn combine(
        &mut self,
        combiner: Combiner,
        result: Val,
        earlier: Val,
        later: Val,
    ) -> Result {
        match combiner {
            Combiner::Int(op) => self.int(op, Promises::empty(), result, &[earlier, later]),
            Combiner::Float(op) => self.float(op, Excluded::default(), result, &[earlier, later]),
            Combiner::Assign => self.assign(&[result], &[later]),
        }
    }

    /// The value that a reduction starts from.
    pub(super) fn identity(&mut self, combiner: Combiner, ty: Type) -> Result<Val> {
        match combiner {
            Combiner::Float(FloatOp::Add) => self.real(ty, 0.0),
            Combiner::Float(FloatOp::Extreme {
                keeps_nan: false, ..
            }) => self.real(ty, f64::NAN),
            Combiner::Float(FloatOp::Extreme { wanted, .. }) => self.real(
                ty,
                if wanted.is_lt() {
                    f64::INFINITY
                } else {
                    -f64::INFINITY
                },
            ),
            Combiner::Float(_) => self.real(ty, 1.0),
            _ if self.cx.int_width(ty).is_none() && ty != Type::INDEX => {
                Err(Fault::unsupported("such a reduction"))
            }
            Combiner::Int(IntOp::Wrapping(Ring::Mul)) => self.integer(ty, 1),
            Combiner::Int(IntOp::And | IntOp::Min(Unsigned)) => self.integer(ty, -1),
            Combiner::Int(op @ (IntOp::Min(Signed) | IntOp::Max(Signed))) => {
                let ones = self.integer(ty, -1)?;
                let one = self.integer(ty, 1)?;
                let most = self.int_value(IntOp::Shr(Unsigned), ones, one)?;
                if op == IntOp::Min(Signed) {
                    Ok(most)
                } else {
                    self.int_value(IntOp::Xor, most, ones)
                }
            }
            Combiner::Int(_) | Combiner::Assign => self.integer(ty, 0),
        }
    }
}
