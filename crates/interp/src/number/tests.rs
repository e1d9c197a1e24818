//! The integer operations against simpler judges: each other, Rust's own, and enumeration.

use fastrand::Rng;

use super::int::Sign::{Signed, Unsigned};
use super::int::{Int, IntOp, Promises, Relation, Ring, Z};
use crate::cell::{Cell, Tag, low_bits};

fn operations() -> Vec<IntOp> {
    use IntOp::*;
    let mut all = vec![
        FloorDiv,
        Modulo,
        And,
        Or,
        Xor,
        Shl,
        FunnelLeft,
        FunnelRight,
        Pow,
        Abs,
        CountOnes,
        LeadingZeros,
        TrailingZeros,
        ReverseBits,
    ];
    for sign in [Signed, Unsigned] {
        all.extend(
            [MulHigh, Div, CeilDiv, Rem, Shr, Min, Max, ThreeWay, Resize].map(|op| op(sign)),
        );
        all.extend(
            [Relation::EQ, Relation::NE, Relation::LT, Relation::GE]
                .map(|relation| Compare(relation, sign)),
        );
        all.extend(
            [Ring::Add, Ring::Sub, Ring::Mul]
                .into_iter()
                .flat_map(|ring| [Wrapping(ring), Overflows(ring, sign)]),
        );
        all.extend([Saturating(Ring::Add, sign), Saturating(Ring::Sub, sign)]);
    }
    all
}

/// `None` if it is undefined.
fn apply(op: IntOp, operands: [Cell; 3], width: u32) -> Option<Cell> {
    let mut result = [Cell::ZERO];
    let operands = operands
        .each_ref()
        .map(|cell| (std::slice::from_ref(cell), width));
    op.apply(Promises::empty(), &operands, width, &mut result)
        .ok()
        .map(|()| result[0])
}

fn near_an_edge(rng: &mut Rng) -> u64 {
    [0, 1 << 63, 1 << rng.u32(..64), rng.u64(..)][rng.usize(..4)]
        .wrapping_add_signed(rng.i64(-2..=2))
}

#[test]
fn the_narrow_path_agrees_with_big_integers() {
    fn exact<N: Z>(
        op: IntOp,
        promises: Promises,
        cells: [Cell; 3],
        width: u32,
    ) -> Option<Option<u64>> {
        let result = op
            .exact::<N>(promises, &cells.map(|cell| Int::new(&[cell], width)), width)
            .ok()?;
        Some(result.map(|result| (result & N::from(low_bits(width))).word(0)))
    }
    let mut rng = Rng::with_seed(1);
    for op in operations() {
        for _ in 0..150 {
            let width = [64, 64, 32, rng.u32(1..64)][rng.usize(..4)];
            let promises = Promises::from_bits_truncate(rng.u8(..) & rng.u8(..));
            let cells = [(); 3].map(|()| Cell::new(near_an_edge(&mut rng) & low_bits(width)));
            let big = exact::<num_bigint::BigInt>(op, promises, cells, width);
            assert_eq!(
                exact::<i128>(op, promises, cells, width),
                big,
                "{op:?} {promises:?} on i{width} {cells:?}"
            );
        }
    }
}

#[test]
fn operations_on_64_bits_agree_with_rust() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..500 {
        let a = near_an_edge(&mut rng);
        let b = near_an_edge(&mut rng);
        let x = a as i64;
        let y = b as i64;
        for (op, expected) in [
            (IntOp::Wrapping(Ring::Mul), Some(a.wrapping_mul(b))),
            (
                IntOp::Overflows(Ring::Mul, Unsigned),
                Some(a.checked_mul(b).is_none().into()),
            ),
            (
                IntOp::Overflows(Ring::Sub, Signed),
                Some(x.checked_sub(y).is_none().into()),
            ),
            (
                IntOp::Saturating(Ring::Add, Signed),
                Some(x.saturating_add(y) as u64),
            ),
            (
                IntOp::MulHigh(Unsigned),
                Some(((u128::from(a) * u128::from(b)) >> 64) as u64),
            ),
            (
                IntOp::Div(Signed),
                x.checked_div(y).map(|quotient| quotient as u64),
            ),
            (IntOp::Rem(Signed), x.checked_rem(y).map(|rest| rest as u64)),
            (IntOp::CeilDiv(Unsigned), (b != 0).then(|| a.div_ceil(b))),
            (IntOp::Modulo, (y > 0).then(|| x.rem_euclid(y) as u64)),
            (IntOp::LeadingZeros, Some(a.leading_zeros().into())),
            (IntOp::SwapBytes, Some(a.swap_bytes())),
        ] {
            assert_eq!(
                apply(op, [a, b, 0].map(Cell::new), 64),
                expected.map(Cell::new),
                "{op:?} on {a} and {b}"
            );
        }
    }
}

#[test]
fn no_bit_that_is_called_written_depends_on_unwritten_ones() {
    const WIDTH: u32 = 4;
    let mut rng = Rng::with_seed(3);
    for op in operations() {
        for _ in 0..100 {
            let cells = [(); 3].map(|()| Cell {
                bits: rng.u64(..16),
                unwritten: rng.u64(..16) & rng.u64(..16),
                tag: Tag::NONE,
            });
            let Some(result) = apply(op, cells, WIDTH).filter(|result| !result.is_poison()) else {
                continue;
            };
            for _ in 0..8 {
                let sample =
                    cells.map(|cell| Cell::new(cell.bits ^ (cell.unwritten & rng.u64(..))));
                if let Some(other) = apply(op, sample, WIDTH).filter(|other| !other.is_poison()) {
                    assert_eq!(
                        (result.bits ^ other.bits) & !result.unwritten,
                        0,
                        "{op:?} on {cells:?} and {sample:?}"
                    );
                }
            }
        }
    }
}
