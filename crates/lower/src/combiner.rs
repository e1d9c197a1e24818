//! The ways in which reductions and atomic updates combine two values.

use inreg_dialects::arith;
use inreg_dialects::vector::CombiningKind;
use inreg_ir::{Builder, OpKind, Type, Value};
use inreg_rewrite::helpers::*;

/// The `arith` op that combines; `None` if the second value wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Combiner(pub(crate) Option<OpKind>);

impl Combiner {
    /// From a case of arith's enum `AtomicKind`.
    pub(crate) fn of_atomic(kind: i64) -> Self {
        use arith::*;
        const ASSIGN: i64 = 3;
        let ops = [
            ADDF, ADDI, ANDI, MAXIMUMF, MAXNUMF, MAXSI, MAXUI, MINIMUMF, MINNUMF, MINSI, MINUI,
            MULF, MULI, ORI, XORI,
        ];
        Self((kind != ASSIGN).then(|| ops[(kind - i64::from(kind > ASSIGN)) as usize]))
    }

    /// For a reduction of floats, or of integers.
    pub fn of(kind: CombiningKind, on_floats: bool) -> Self {
        Self(Some(match kind {
            CombiningKind::Add if on_floats => arith::ADDF,
            CombiningKind::Mul if on_floats => arith::MULF,
            CombiningKind::Add => arith::ADDI,
            CombiningKind::Mul => arith::MULI,
            CombiningKind::MinUI => arith::MINUI,
            CombiningKind::MinSI => arith::MINSI,
            CombiningKind::MinNumF => arith::MINNUMF,
            CombiningKind::MaxUI => arith::MAXUI,
            CombiningKind::MaxSI => arith::MAXSI,
            CombiningKind::MaxNumF => arith::MAXNUMF,
            CombiningKind::And => arith::ANDI,
            CombiningKind::Or => arith::ORI,
            CombiningKind::Xor => arith::XORI,
            CombiningKind::MinimumF => arith::MINIMUMF,
            CombiningKind::MaximumF => arith::MAXIMUMF,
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
