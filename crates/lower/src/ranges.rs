//! What values an `index` or an `i64` can have, from a short look at the ops that compute it.
//!
//! Lowerings use this to leave out a test that cannot fail, such as the guard of a loop from 0 to
//! `vscale * 4`.

use inreg_dialects::{arith, arm_sme, builtin, llvm, memref, scf, vector};
use inreg_ir::{Body, Def, Op, Type, Value};

/// How many ops deep the search goes.
const DEPTH: u32 = 6;
/// No architecture has longer vectors than 65,536 bits.
const MOST_VSCALE: i64 = 1024;

/// Inclusive bounds on a signed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub least: i64,
    pub most: i64,
}

impl Range {
    const ANY: Self = Self::new(i64::MIN, i64::MAX);
    const NOT_NEGATIVE: Self = Self::new(0, i64::MAX);

    const fn new(least: i64, most: i64) -> Self {
        Self { least, most }
    }

    /// The range of a value. `index` must have 64 bits.
    pub(crate) fn of(body: &Body<'_>, value: Value) -> Self {
        Self::within(body, value, DEPTH)
    }

    fn within(body: &Body<'_>, value: Value, depth: u32) -> Self {
        if let Some(number) = body.int_constant_of(value) {
            return Self::new(number, number);
        }
        if depth == 0 || !matches!(body.ty(value), Type::INDEX | Type::I64) {
            return Self::ANY;
        }
        let inner = |value| Self::within(body, value, depth - 1);
        let found = match body.def(value) {
            Def::Result { op, .. } => Self::of_result(body, op, &inner),
            Def::Argument { block, .. } => body
                .block_owner(block)
                .and_then(|owner| scf::ForOp::of(body, owner))
                .filter(|owner| body.args(block)[0] == value && !owner.unsigned_cmp())
                .map(|it| Self::new(inner(it.lower_bound()).least, inner(it.upper_bound()).most)),
            Def::Replaced(new) => Some(inner(new)),
Def::Pending => None,
        };
        found.unwrap_or(Self::ANY)
    }

    fn of_result(body: &Body<'_>, op: Op, inner: &dyn Fn(Value) -> Self) -> Option<Self> {
        let kind = body.kind(op);
        let (a, b) = match (kind, body.operands(op)) {
            (vector::VSCALE | llvm::INTR_VSCALE, _) => return Some(Self::new(1, MOST_VSCALE)),
            (arm_sme::INTR_CNTSD, _) => return Some(Self::new(2, 2 * MOST_VSCALE)),
            (memref::DIM, _) => return Some(Self::NOT_NEGATIVE),
            (builtin::UNREALIZED_CONVERSION_CAST | arith::INDEX_CAST, &[source])
                if matches!(body.ty(source), Type::INDEX | Type::I64) =>
            {
                return Some(inner(source));
            }
            (arith::SELECT, &[_, a, b]) => (inner(a), inner(b)),
            (_, &[a, b]) if arith::declares(kind) || llvm::declares(kind) => (inner(a), inner(b)),
            _ => return None,
        };
        let are_natural = a.least >= 0 && b.least >= 0;
        Some(match kind {
            arith::SELECT => Self::new(a.least.min(b.least), a.most.max(b.most)),
            arith::ADDI | llvm::ADD => {
                Self::new(a.least.checked_add(b.least)?, a.most.checked_add(b.most)?)
            }
            arith::SUBI | llvm::SUB => {
                Self::new(a.least.checked_sub(b.most)?, a.most.checked_sub(b.least)?)
            }
            arith::MULI | llvm::MUL if are_natural => {
                Self::new(a.least.checked_mul(b.least)?, a.most.checked_mul(b.most)?)
            }
            arith::MINSI | llvm::INTR_SMIN => Self::new(a.least.min(b.least), a.most.min(b.most)),
            arith::MAXSI | llvm::INTR_SMAX => Self::new(a.least.max(b.least), a.most.max(b.most)),
            arith::ANDI if b.least >= 0 => Self::new(0, b.most),
            arith::ANDI | arith::REMUI | arith::DIVUI | arith::SHRUI | arith::SHRSI
                if a.least >= 0 =>
            {
                Self::new(0, a.most)
            }
            arith::DIVSI | arith::REMSI if are_natural => Self::new(0, a.most),
            _ => return None,
        })
    }
}
