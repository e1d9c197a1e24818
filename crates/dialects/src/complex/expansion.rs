//! An op on complex numbers, as a list of steps on real ones. The interpreter runs the steps, and
//! the lowering emits them as ops of arith and math.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Sub};

use inreg_ir::{Body, Op, OpKind, Type};

use super::formulas;
use crate::arith::{self, FloatPredicate};
use crate::math;

/// How to get one value. Each `usize` is the index of an earlier step.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// The real (0) or imaginary (1) part of the op's operand at an index.
    Part {
        /// The index of the operand.
        operand: usize,
        /// Which part.
        part: usize,
    },
    /// The op's signed integer operand at an index, as a float.
    Integer(usize),
    /// A constant.
    Number(f64),
    /// A float of another width.
    Convert(usize),
    /// An op of arith or math with one operand.
    Unary(OpKind, usize),
    /// An op of arith or math with two operands.
    Binary(OpKind, usize, usize),
    /// An `arith.cmpf`.
    Compare(FloatPredicate, usize, usize),
    /// A condition, and the values if it holds and if not.
    Select(usize, usize, usize),
}

/// What an op computes.
pub struct Expansion {
    /// The steps in order, each with the type of its value.
    pub steps: Vec<(Step, Type)>,
    /// The step that gives the result, or the two that give its parts.
    pub results: Vec<usize>,
}

impl Expansion {
    /// `None` for `constant`, `create` and `bitcast`, which compute nothing.
    pub fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let cx = body.cx();
        let kind = body.kind(op);
        let operands = body.operands(op);
        let part = super::part_type(cx, body.ty(*operands.first()?))?;
        // With several roundings in a row, a narrow type would lose digits and overflow early.
        let is_widened = !formulas::keeps_width(kind) && cx.ty(part).bit_width() < Some(64);
        let tape = &Tape {
            steps: RefCell::default(),
            ty: if is_widened { Type::F64 } else { part },
        };
        let input = |operand: usize| match super::part_type(cx, body.ty(operands[operand])) {
            Some(_) => [0, 1].map(|index| {
                tape.push(
                    Step::Part {
                        operand,
                        part: index,
                    },
                    part,
                )
                .convert(tape.ty)
            }),
            None => [tape.push(Step::Integer(operand), tape.ty), tape.number(0.0)],
        };
        let inputs: Vec<_> = (0..operands.len()).map(input).collect();
        let results = formulas::apply(kind, &inputs)?;
        let results = results
            .iter()
            .map(|result| result.convert(part).index)
            .collect();
        Some(Self {
            steps: tape.steps.take(),
            results,
        })
    }
}

/// Records the steps as a formula is evaluated.
struct Tape {
    steps: RefCell<Vec<(Step, Type)>>,
    /// The type that the formula works in.
    ty: Type,
}

impl Tape {
    fn push(&self, step: Step, ty: Type) -> Real<'_> {
        let mut steps = self.steps.borrow_mut();
        steps.push((step, ty));
        Real {
            tape: self,
            index: steps.len() - 1,
            ty,
        }
    }

    fn number(&self, value: f64) -> Real<'_> {
        self.push(Step::Number(value), self.ty)
    }
}

/// A float or a condition in a formula.
#[derive(Clone, Copy)]
pub(super) struct Real<'t> {
    tape: &'t Tape,
    index: usize,
    ty: Type,
}

/// A value, or a number to make a constant of.
pub(super) trait Operand<'t>: Copy {
    fn beside(self, other: Real<'t>) -> Real<'t>;
}

impl<'t> Operand<'t> for Real<'t> {
    fn beside(self, _: Real<'t>) -> Real<'t> {
        self
    }
}

impl<'t> Operand<'t> for f64 {
    fn beside(self, other: Real<'t>) -> Real<'t> {
        other.tape.number(self)
    }
}

impl<'t> Real<'t> {
    /// A condition stays as it is.
    fn convert(self, ty: Type) -> Self {
        if self.ty == ty || self.ty == Type::I1 {
            self
        } else {
            self.tape.push(Step::Convert(self.index), ty)
        }
    }

    pub(super) fn unary(self, kind: OpKind) -> Self {
        self.tape.push(Step::Unary(kind, self.index), self.ty)
    }

    pub(super) fn binary(self, kind: OpKind, other: impl Operand<'t>) -> Self {
        self.tape.push(
            Step::Binary(kind, self.index, other.beside(self).index),
            self.ty,
        )
    }

    pub(super) fn compare(self, predicate: FloatPredicate, other: impl Operand<'t>) -> Self {
        self.tape.push(
            Step::Compare(predicate, self.index, other.beside(self).index),
            Type::I1,
        )
    }

    /// This is the condition.
    pub(super) fn select(self, then: impl Operand<'t>, otherwise: impl Operand<'t>) -> Self {
        let step = Step::Select(
            self.index,
            then.beside(self).index,
            otherwise.beside(self).index,
        );
        self.tape.push(step, self.tape.ty)
    }

    pub(super) fn abs(self) -> Self {
        self.unary(math::ABSF)
    }

    pub(super) fn with_sign_of(self, other: Self) -> Self {
        self.binary(math::COPYSIGN, other)
    }
}

impl Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(arith::NEGF)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $kind:ident,)*) => {$(
        impl<'t, T: Operand<'t>> $name<T> for Real<'t> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(arith::$kind, other)
            }
        }
    )*};
}

operators!(Add add ADDF, Sub sub SUBF, Mul mul MULF, Div div DIVF, BitAnd bitand ANDI, BitOr bitor ORI,);
