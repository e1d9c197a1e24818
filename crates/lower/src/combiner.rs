//! The ways in which reductions and atomic updates combine two values.

use inreg_dialects::arith::{self, AtomicKind};
use inreg_dialects::vector::CombiningKind;
use inreg_ir::{Builder, OpKind, Type, Value};
use inreg_rewrite::helpers::*;

/// The `arith` op that combines; `None` if the second value wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Combiner(pub(crate) Option<OpKind>);

impl Combiner {
    /// For an atomic update, or a reduction of `affine.parallel`.
    pub(crate) fn of_atomic(kind: AtomicKind) -> Self {
        Self(Some(match kind {
            AtomicKind::Assign => return Self(None),
            AtomicKind::Addf => arith::ADDF,
            AtomicKind::Addi => arith::ADDI,
            AtomicKind::Andi => arith::ANDI,
            AtomicKind::Maximumf => arith::MAXIMUMF,
            AtomicKind::Maxnumf => arith::MAXNUMF,
            AtomicKind::Maxs => arith::MAXSI,
            AtomicKind::Maxu => arith::MAXUI,
            AtomicKind::Minimumf => arith::MINIMUMF,
            AtomicKind::Minnumf => arith::MINNUMF,
            AtomicKind::Mins => arith::MINSI,
            AtomicKind::Minu => arith::MINUI,
            AtomicKind::Mulf => arith::MULF,
            AtomicKind::Muli => arith::MULI,
            AtomicKind::Ori => arith::ORI,
            AtomicKind::Xori => arith::XORI,
        }))
    }

    /// For a reduction of values of type `ty`.
    pub fn of(e: &Builder<'_, '_>, kind: CombiningKind, ty: Type) -> Self {
        let on_floats = e.is_float(ty);
        Self(Some(match kind {
            CombiningKind::Add if on_floats => arith::ADDF,
            CombiningKind::Mul if on_floats => arith::MULF,
            CombiningKind::Add => arith::ADDI,
            CombiningKind::Mul => arith::MULI,
            CombiningKind::Minui => arith::MINUI,
            CombiningKind::Minsi => arith::MINSI,
            CombiningKind::Minnumf => arith::MINNUMF,
            CombiningKind::Maxui => arith::MAXUI,
            CombiningKind::Maxsi => arith::MAXSI,
            CombiningKind::Maxnumf => arith::MAXNUMF,
            CombiningKind::And => arith::ANDI,
            CombiningKind::Or => arith::ORI,
            CombiningKind::Xor => arith::XORI,
            CombiningKind::Minimumf => arith::MINIMUMF,
            CombiningKind::Maximumf => arith::MAXIMUMF,
        }))
    }

    /// Emits the op.
    pub fn combine(self, e: &mut Builder<'_, '_>, a: Value, b: Value) -> Value {
        self.0.map_or(b, |kind| e.binary(kind, a, b))
    }

    /// The value of type `ty` that changes nothing when it is combined with another.
    pub fn identity(self, e: &mut Builder<'_, '_>, ty: Type) -> Value {
        match self.0 {
            Some(arith::ADDF) => e.float(ty, -0.0),
            Some(arith::MULF) => e.float(ty, 1.0),
            Some(arith::MAXIMUMF) => e.float(ty, f64::NEG_INFINITY),
            Some(arith::MINIMUMF) => e.float(ty, f64::INFINITY),
            Some(arith::MAXNUMF | arith::MINNUMF) => e.float(ty, f64::NAN),
            Some(arith::MULI) => e.int(ty, 1),
            Some(arith::ANDI | arith::MINUI) => e.int(ty, -1),
            Some(kind @ (arith::MINSI | arith::MAXSI)) => {
                let ones = e.int(ty, -1);
                let greatest = e.binary(arith::SHRUI, ones, 1);
                if kind == arith::MINSI {
                    greatest
                } else {
                    e.binary(arith::XORI, greatest, ones)
                }
            }
            _ => e.zero(ty),
        }
    }
}
