//! Choosing the instructions that multiply, and the shape of the block that they sum in.

use inreg_dialects::{arith, arm_sme};
use inreg_ir::{Builder, Context, OpKind, Type, Value};
use inreg_rewrite::helpers::*;

use super::groups::MultiplyAdd;
use crate::Machine;
use crate::product::{Conversion, Product};

/// Where a block of the result stays while it is summed.
#[derive(Clone, Copy, Debug)]
pub(super) enum Engine {
    /// In the tiles of ZA. A step of the reduction is an outer product for each tile, and takes
    /// `ways` of its iterations.
    Tiles {
        add: OuterProduct,
        ways: i64,
        zero_point: Option<ZeroPoint>,
    },
    /// In vector registers. A step multiplies vectors of columns by a scalar for each row.
    Registers,
    /// In groups of ZA's vectors, for one row. Outside the sweep, the block is in registers.
    Groups(MultiplyAdd),
}

/// An op that adds an outer product to a tile, or subtracts it.
#[derive(Clone, Copy, Debug)]
pub(super) struct OuterProduct {
    pub(super) kind: OpKind,
    /// Emits it for the rows, the columns and a tile.
    pub(super) emit: fn(&mut Builder<'_, '_>, Value, Value, Value) -> Value,
}

macro_rules! outer_product {
    ($kind:ident, $op:ident) => {
        OuterProduct {
            kind: arm_sme::$kind,
            emit: |e, rows, columns, tile| {
                let ty = e.ty(tile);
                arm_sme::$op::build(e, rows, columns).acc(tile).value(ty)
            },
        }
    };
}

/// A number that is subtracted from one input. As `(a - z) * b` is `a * b - z * b`, each step
/// subtracts a second outer product.
#[derive(Clone, Copy, Debug)]
pub(super) struct ZeroPoint {
    pub(super) side: usize,
    pub(super) value: i64,
    pub(super) subtract: OuterProduct,
}

/// Whether the outer products of `bf16` may be used. By default they take subnormal numbers for
/// zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bf16 {
    /// Two at a time, as they are.
    InPairs,
    /// Widened to `f32` first.
    Widened,
}

impl Engine {
    /// The first factor gives the rows. The sums have the type `accumulator`.
    pub(super) fn choose(
        cx: &Context,
        product: &Product,
        accumulator: Type,
        machine: Machine,
        bf16: Bf16,
    ) -> Self {
        if !machine.has_tiles() {
            return Self::Registers;
        }
        let tiles = |add, ways| Self::Tiles {
            add,
            ways,
            zero_point: None,
        };
        let [rows, columns] = product.factors;
        let only_extends = product
            .factors
            .iter()
            .all(|factor| factor.conversion != Conversion::Other);
        let narrow = (only_extends && rows.element == columns.element && !product.is_fused)
            .then_some(rows.element);
        match (narrow, accumulator) {
            (Some(Type::F16), Type::F32) => tiles(outer_product!(FMOPA_2WAY, Fmopa2wayOp), 2),
            (Some(Type::BF16), Type::F32) if bf16 == Bf16::InPairs => {
                tiles(outer_product!(FMOPA_2WAY, Fmopa2wayOp), 2)
            }
            (_, Type::F32 | Type::F64) => tiles(outer_product!(OUTERPRODUCT, OuterproductOp), 1),
            (Some(Type::I8), Type::I32) | (Some(Type::I16), Type::I64) => {
                Self::for_integers(cx, product).unwrap_or(Self::Registers)
            }
            _ => Self::Registers,
        }
    }

    fn for_integers(cx: &Context, product: &Product) -> Option<Self> {
        let mut kinds = [arith::EXTSI; 2];
        let mut offset = None;
        for (side, factor) in product.factors.iter().enumerate() {
            let Conversion::Extend { kind, zero_point } = factor.conversion else {
                return None;
            };
            let count = 1 << cx.int_width(factor.element)?;
            let least = if kind == arith::EXTSI { -count / 2 } else { 0 };
            let fits = (least..least + count).contains(&zero_point);
            if zero_point != 0 && (!fits || offset.replace((side, zero_point)).is_some()) {
                return None;
            }
            kinds[side] = kind;
        }
        let [add, subtract] = match kinds {
            [arith::EXTSI, arith::EXTSI] => [
                outer_product!(SMOPA_4WAY, Smopa4wayOp),
                outer_product!(SMOPS_4WAY, Smops4wayOp),
            ],
            [arith::EXTSI, _] => [
                outer_product!(SUMOPA_4WAY, Sumopa4wayOp),
                outer_product!(SUMOPS_4WAY, Sumops4wayOp),
            ],
            [_, arith::EXTSI] => [
                outer_product!(USMOPA_4WAY, Usmopa4wayOp),
                outer_product!(USMOPS_4WAY, Usmops4wayOp),
            ],
            _ => [
                outer_product!(UMOPA_4WAY, Umopa4wayOp),
                outer_product!(UMOPS_4WAY, Umops4wayOp),
            ],
        };
        let zero_point = offset.map(|(side, value)| ZeroPoint {
            side,
            value,
            subtract,
        });
        Some(Self::Tiles {
            add,
            ways: 4,
            zero_point,
        })
    }

    pub(super) fn uses_tiles(self) -> bool {
        matches!(self, Self::Tiles { .. })
    }

    pub(super) fn ways(self) -> i64 {
        match self {
            Self::Tiles { ways, .. } | Self::Groups(MultiplyAdd { ways, .. }) => ways,
            Self::Registers => 1,
        }
    }
}

/// The rows and the vectors of the block of registers that takes the least time for an output of so
/// many rows and vectors. `None` stands for many.
pub(super) fn register_block(registers: i64, [rows, vectors]: [Option<i64>; 2]) -> [i64; 2] {
    /// Two multiply-adds start in a cycle and each takes four, so fewer sums than this leave the
    /// processor waiting.
    const SUMS_IN_FLIGHT: i64 = 8;
    /// A multiple of every side that a block can have.
    const MANY: i64 = 840;
    let extents = [rows, vectors].map(|extent| extent.filter(|&it| it < MANY).unwrap_or(MANY));
    // A step is bound by its multiply-adds, by their latency or by its loads. Beyond that, a vector
    // costs more than a scalar: it comes from the second level of cache.
    let step = |rows: i64, vectors: i64| {
        8 * (rows * vectors).max(SUMS_IN_FLIGHT).max(rows + vectors) + rows + 3 * vectors
    };
    let time = |block: &[i64; 2]| {
        let [down, across] = [0, 1].map(|side| {
            let edge = extents[side] % block[side];
            [
                (extents[side] / block[side], block[side]),
                (edge.min(1), edge),
            ]
        });
        let pairs = down
            .iter()
            .flat_map(|down| across.iter().map(move |across| (down, across)));
        pairs
            .map(|(down, across)| down.0 * across.0 * step(down.1, across.1))
            .sum::<i64>()
    };
    // Each row also takes a general register, and each step a vector register for each column and
    // one for a row's scalar.
    let fits = |&[rows, vectors]: &[i64; 2]| {
        let factors = if rows == 1 { 2 } else { vectors + 1 };
        rows * vectors + factors <= registers && (rows <= 6 || vectors == 1)
    };
    let blocks = (1..=SUMS_IN_FLIGHT)
        .flat_map(|rows| (1..=SUMS_IN_FLIGHT).map(move |vectors| [rows, vectors]));
    blocks.filter(fits).min_by_key(time).expect("one sum fits")
}

#[cfg(test)]
mod tests {
    use super::register_block;

    #[test]
    fn blocks_suit_the_registers_and_the_output() {
        assert_eq!(register_block(16, [None, None]), [6, 2]);
        assert_eq!(register_block(32, [None, None]), [6, 4]);
        assert_eq!(register_block(16, [Some(1), None]), [1, 8]);
        assert_eq!(register_block(16, [None, Some(1)]), [8, 1]);
        assert_eq!(register_block(16, [Some(16), Some(3)]), [4, 3]);
    }
}
