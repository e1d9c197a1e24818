//! Emitting `arith` ops. Integer arithmetic on constants, and by 0 or 1, is folded.

use inreg_base::Id;
use inreg_dialects::arith;
use inreg_dialects::mixed::Mixed;
use inreg_ir::{Attr, Builder, OpKind, Type, TypeKind, Value};

use crate::Compare;
use crate::helpers::*;

/// A value, or a number that takes the type of the other operand, or else `index`.
pub trait Operand: Copy {
    /// Which of the two it is.
    fn mixed(self) -> Mixed;
}

#[doc(hidden)]
impl Operand for Value {
    fn mixed(self) -> Mixed {
        Mixed::Dynamic(self)
    }
}

impl Operand for i64 {
    fn mixed(self) -> Mixed {
        Mixed::Static(self)
    }
}

impl Operand for Mixed {
    fn mixed(self) -> Mixed {
        self
    }
}

/// Methods of a [`Builder`] for the ops of `arith`, folding constants.
#[easy_ext::ext(ArithOps)]
pub impl Builder<'_, '_> {
    /// The `arith.constant` of an attribute that has a type.
    fn constant(&mut self, value: Attr) -> Value {
        let ty = self.cx().attr(value).ty().expect("a constant has a type");
        arith::ConstantOp::build(self, value).value(ty)
    }

    /// A constant of type `index`.
    fn index(&mut self, number: i64) -> Value {
        self.int(Type::INDEX, number)
    }

    /// A constant of an integer type, or a vector of them.
    fn int(&mut self, ty: Type, number: i64) -> Value {
        let cx = self.cx();
        let element = self.cx().element_or_self(ty);
        if ty == element {
            return self.constant(cx.int_attr(ty, number));
        }
        let width = cx
            .ty(element)
            .bit_width()
            .expect("the elements are integers");
        let mut bytes = number.to_le_bytes().to_vec();
        bytes.resize(width.div_ceil(8).max(1) as usize, (number >> 63) as u8);
        *bytes.last_mut().expect("there is a byte") &= u8::MAX >> (width.wrapping_neg() % 8);
        self.constant(cx.dense_attr(ty, &bytes))
    }

    /// A constant of a float type, or a vector of them.
    fn float(&mut self, ty: Type, number: f64) -> Value {
        let cx = self.cx();
        let element = self.cx().element_or_self(ty);
        let TypeKind::Float(kind) = cx.ty(element) else {
            panic!("the elements are floats")
        };
        let bits = kind.encode(number);
        self.constant(match ty == element {
            true => cx.float_attr(ty, bits),
            false => cx.dense_attr(ty, &bits.to_le_bytes()[..kind.width().div_ceil(8) as usize]),
        })
    }

    /// Zero, as an integer, a float or a vector of either.
    fn zero(&mut self, ty: Type) -> Value {
        if self.is_float(ty) {
            self.float(ty, 0.0)
        } else {
            self.int(ty, 0)
        }
    }

    /// Whether `ty` is a float, or has float elements.
    fn is_float(&self, ty: Type) -> bool {
        matches!(
            self.cx().ty(self.cx().element_or_self(ty)),
            TypeKind::Float(_)
        )
    }

    /// An operand as a value, of type `ty` if it is a number.
    fn materialize(&mut self, operand: impl Operand, ty: Type) -> Value {
        match operand.mixed() {
            Mixed::Static(number) => self.int(ty, number),
            Mixed::Dynamic(value) => value,
        }
    }

    /// The type of the first of some operands that is a value, or else `index`.
    fn common_type(&self, operands: &[Mixed]) -> Type {
        let ty = |operand: &Mixed| {
            if let Mixed::Dynamic(value) = operand {
                Some(self.ty(*value))
            } else {
                None
            }
        };
        operands.iter().find_map(ty).unwrap_or(Type::INDEX)
    }

    /// An op of two operands and a result that all have one type, such as `arith.mulf`.
    fn binary(&mut self, kind: OpKind, a: impl Operand, b: impl Operand) -> Value {
        let ty = self.common_type(&[a.mixed(), b.mixed()]);
        let x = a.mixed().constant(self.body);
        let y = b.mixed().constant(self.body);
        let folded = match (kind, x, y) {
            (arith::ADDI, Some(x), Some(y)) => x.checked_add(y).map(Mixed::Static),
            (arith::SUBI, Some(x), Some(y)) => x.checked_sub(y).map(Mixed::Static),
            (arith::MULI, Some(x), Some(y)) => x.checked_mul(y).map(Mixed::Static),
            (arith::MINSI, Some(x), Some(y)) => Some(Mixed::Static(x.min(y))),
            (arith::MAXSI, Some(x), Some(y)) => Some(Mixed::Static(x.max(y))),
            (arith::ADDI | arith::SUBI, _, Some(0))
            | (arith::MULI | arith::DIVSI | arith::DIVUI, _, Some(1))
            | (arith::MULI, Some(0), _) => Some(a.mixed()),
            (arith::ADDI, Some(0), _) | (arith::MULI, Some(1), _) | (arith::MULI, _, Some(0)) => {
                Some(b.mixed())
            }
            _ => None,
        };
        if let Some(folded) = folded {
            return self.materialize(folded, ty);
        }
        let operands = [self.materialize(a, ty), self.materialize(b, ty)];
        self.apply(kind, &operands, ty)
    }

    /// Like [`binary`](Self::binary), with the promise that the signed result does not wrap around.
    fn exact(&mut self, kind: OpKind, a: impl Operand, b: impl Operand) -> Value {
        let cx = self.cx();
        let op_count = self.body.op_count();
        let result = self.binary(kind, a, b);
        if let Some(op) = self
            .body
            .defining_op(result)
            .filter(|&op| op.index() >= op_count && self.body.kind(op) == kind)
        {
            let flags = arith::attrs::OverflowAttr::build(cx, arith::Overflow::NSW).build();
            self.body
                .set_attr(op, cx.name(arith::AddiOp::OVERFLOW_FLAGS), Some(flags));
        }
        result
    }

    /// `arith.addi`
    fn add(&mut self, a: impl Operand, b: impl Operand) -> Value {
        self.binary(arith::ADDI, a, b)
    }

    /// `arith.subi`
    fn sub(&mut self, a: impl Operand, b: impl Operand) -> Value {
        self.binary(arith::SUBI, a, b)
    }

    /// `arith.muli`
    fn mul(&mut self, a: impl Operand, b: impl Operand) -> Value {
        self.binary(arith::MULI, a, b)
    }

    /// `arith.minsi`
    fn min(&mut self, a: impl Operand, b: impl Operand) -> Value {
        self.binary(arith::MINSI, a, b)
    }

    /// `arith.maxsi`
    fn max(&mut self, a: impl Operand, b: impl Operand) -> Value {
        self.binary(arith::MAXSI, a, b)
    }

    /// `arith.andi`
    fn and(&mut self, a: impl Operand, b: impl Operand) -> Value {
        self.binary(arith::ANDI, a, b)
    }

    /// `arith.cmpi`
    fn compare(&mut self, predicate: Compare, a: impl Operand, b: impl Operand) -> Value {
        let cx = self.cx();
        let ty = self.common_type(&[a.mixed(), b.mixed()]);
        if let (Compare::Slt, Some(a), Some(b)) = (
            predicate,
            a.mixed().constant(self.body),
            b.mixed().constant(self.body),
        ) {
            return self.int(Type::I1, (a < b).into());
        }
        let a = self.materialize(a, ty);
        let b = self.materialize(b, ty);
        arith::CmpiOp::build(self, a, b, predicate).value(cx.with_element(ty, Type::I1))
    }

    /// `arith.cmpf`
    fn compare_floats(&mut self, predicate: arith::FloatPredicate, a: Value, b: Value) -> Value {
        let ty = self.cx().with_element(self.ty(a), Type::I1);
        arith::CmpfOp::build(self, a, b, predicate).value(ty)
    }

    /// An op whose one operand has the type of its result, such as `math.absf`.
    fn unary(&mut self, kind: OpKind, value: Value) -> Value {
        self.apply(kind, &[value], self.ty(value))
    }

    /// `arith.select`
    fn select(&mut self, condition: Value, a: impl Operand, b: impl Operand) -> Value {
        let ty = self.common_type(&[a.mixed(), b.mixed()]);
        match self.body.int_constant_of(condition) {
            Some(0) => self.materialize(b, ty),
            Some(_) => self.materialize(a, ty),
            None => {
                let a = self.materialize(a, ty);
                let b = self.materialize(b, ty);
                arith::SelectOp::build(self, condition, a, b).value(ty)
            }
        }
    }

    /// A cast such as `arith.extf` or `arith.index_cast`, unless the value has that type already.
    fn cast(&mut self, kind: OpKind, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty {
            value
        } else {
            self.apply(kind, &[value], ty)
        }
    }

    /// A number, or a vector of them, as a `ty`. Integers are taken to be signed, and a float
    /// stays a float.
    fn convert(&mut self, value: Value, ty: Type) -> Value {
        let cx = self.cx();
        let own = self.ty(value);
        let width = |ty| cx.ty(cx.element_or_self(ty)).bit_width();
        match (self.is_float(own), self.is_float(ty)) {
            _ if own == ty => value,
            (true, _) if width(own) < width(ty) => self.cast(arith::EXTF, value, ty),
            (true, _) if width(own) > width(ty) => self.cast(arith::TRUNCF, value, ty),
            (true, _) => {
                let wide = self.cast(arith::EXTF, value, cx.with_element(ty, Type::F32));
                self.cast(arith::TRUNCF, wide, ty)
            }
            (false, true) => self.cast(arith::SITOFP, value, ty),
            (false, false) => self.resize(value, ty),
        }
    }

    /// An integer or `index`, or a vector of them, sign-extended or truncated to `ty`.
    fn resize(&mut self, value: Value, ty: Type) -> Value {
        let width = |ty| self.cx().int_width(self.cx().element_or_self(ty));
        let kind = match (width(self.ty(value)), width(ty)) {
            (Some(from), Some(to)) if from < to => arith::EXTSI,
            (Some(_), Some(_)) => arith::TRUNCI,
            _ => arith::INDEX_CAST,
        };
        match self.body.int_constant_of(value) {
            Some(number) if self.ty(value) != ty => self.int(ty, number),
            _ => self.cast(kind, value, ty),
        }
    }
}
