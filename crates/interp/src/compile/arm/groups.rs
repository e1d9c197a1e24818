//! SME2's intrinsics on four registers at a time. Several results are the fields of one struct.

use inreg_dialects::arm_sme::Tile;
use inreg_ir::{Op, Type};
use rustc_apfloat::Round;

use super::products::signs;
use crate::compile::arith::Combiner;
use crate::compile::numbers::Excluded;
use crate::compile::vector::Nest;
use crate::compile::{Compiler, Direction, Val};
use crate::layout::Scalar;
use crate::number::float::FloatOp;
use crate::number::int::Sign::{self, Signed, Unsigned};
use crate::number::int::{IntOp, Promises, Ring};
use crate::stop::Result;

const GROUP: usize = 4;

fn combiner(name: &str) -> Option<Combiner> {
    Some(match name {
        "add" => Combiner::Int(IntOp::Wrapping(Ring::Add)),
        "smax" => Combiner::Int(IntOp::Max(Signed)),
        "smin" => Combiner::Int(IntOp::Min(Signed)),
        "umax" => Combiner::Int(IntOp::Max(Unsigned)),
        "umin" => Combiner::Int(IntOp::Min(Unsigned)),
        "fmax" => Combiner::Float(FloatOp::MAXIMUM),
        "fmin" => Combiner::Float(FloatOp::MINIMUM),
        "fmaxnm" => Combiner::Float(FloatOp::MAX_NUMBER),
        "fminnm" => Combiner::Float(FloatOp::MIN_NUMBER),
        _ => return None,
    })
}

impl Compiler<'_> {
    fn four_results(&mut self, op: Op) -> Option<Vec<Val>> {
        let record = self.result(op).ok()?;
        (0..GROUP as u64)
            .map(|index| self.field(record, index).ok())
            .collect()
    }

    /// `sve.NAME.x4`, which does the same to each register. It gives `None` for an unknown name, or
    /// unfit arguments.
    pub(super) fn on_four_registers(
        &mut self,
        op: Op,
        name: &str,
        arguments: &[Val],
    ) -> Option<Result> {
        let (registers, others) = arguments.split_at_checked(GROUP)?;
        for (result, &value) in self.four_results(op)?.into_iter().zip(registers) {
            if let Err(fault) = self.on_register(name, result, value, others)? {
                return Some(Err(fault));
            }
        }
        Some(Ok(()))
    }

    fn on_register(
        &mut self,
        name: &str,
        result: Val,
        value: Val,
        others: &[Val],
    ) -> Option<Result> {
        let mut round = |round| {
            self.float(
                FloatOp::ToIntegral(round),
                Excluded::default(),
                result,
                &[value],
            )
        };
        Some(match (name, others) {
            ("frintn", []) => round(Round::NearestTiesToEven),
            ("frinta", []) => round(Round::NearestTiesToAway),
            ("frintm", []) => round(Round::TowardNegative),
            ("frintp", []) => round(Round::TowardPositive),
            ("scvtf", []) => self.int_to_float(Signed, Promises::empty(), result, value),
            ("ucvtf", []) => self.int_to_float(Unsigned, Promises::empty(), result, value),
            ("fcvtzs", []) => self.float_to_int(Signed, true, result, value),
            ("fcvtzu", []) => self.float_to_int(Unsigned, true, result, value),
            (_, &[other]) => self.combine(
                combiner(name.strip_suffix(".single")?)?,
                result,
                value,
                other,
            ),
            (_, &[least, most]) => {
                let [raise, lower] = match name.strip_suffix("clamp.single")? {
                    "f" => ["fmaxnm", "fminnm"],
                    "s" => ["smax", "smin"],
                    "u" => ["umax", "umin"],
                    _ => return None,
                }
                .map(combiner);
                let (raise, lower) = raise.zip(lower)?;
                self.combine(raise, result, value, least)
                    .and_then(|()| self.combine(lower, result, result, most))
            }
            _ => return None,
        })
    }

    /// `sme.read.hor.vg4` and `sme.read.ver.vg4`: four slices, from a multiple of four on.
    pub(super) fn read_four_slices(
        &mut self,
        op: Op,
        tile: i64,
        index: Val,
        is_vertical: bool,
    ) -> Option<Result> {
        let results = self.four_results(op)?;
        Some((0..).zip(results).try_for_each(|(number, result)| {
            let mask = self.integer(Type::I32, -(GROUP as i64))?;
            let number = self.integer(Type::I32, number)?;
            let first = self.int_value(IntOp::And, index, mask)?;
            let index = self.int_value(IntOp::Or, first, number)?;
            self.move_za_slice((tile, index, is_vertical), result, false)
        }))
    }

    /// `sme.NAME.vg1x4`, on a group of ZA's rows. It gives `None` for an unknown name, or unfit
    /// arguments.
    pub(super) fn on_group(&mut self, op: Op, name: &str, arguments: &[Val]) -> Option<Result> {
        let (&group, registers) = arguments.split_first()?;
        let move_all = |this: &mut Self, registers: &[Val], direction| {
            (0..)
                .zip(registers)
                .try_for_each(|(member, &value)| this.move_member(group, member, value, direction))
        };
        Some(match (name, registers) {
            ("read", []) => {
                let results = self.four_results(op)?;
                move_all(self, &results, Direction::Read)
            }
            ("write", [_, _, _, _]) => move_all(self, registers, Direction::Write),
            (_, &[a, b, c, d, single]) => {
                let dot = match name {
                    "fmla.single" => None,
                    _ => Some(signs(name.strip_suffix("dot.single.za32")?)?),
                };
                (0..).zip([a, b, c, d]).try_for_each(|(member, value)| {
                    self.add_to_member(group, member, dot, [value, single])
                })
            }
            _ => return None,
        })
    }

    /// The members of a group are a quarter of ZA apart.
    fn move_member(&mut self, group: Val, member: i64, value: Val, direction: Direction) -> Result {
        let tile = Tile::holding(self.cx, Type::I8).expect("a tile holds bytes");
        let bytes = self.temporary(tile.slice_type(self.cx))?;
        let quarter = (bytes.lanes() / GROUP) as i64;
        let distance = self.integer(Type::I32, quarter)?;
        let start = self.integer(Type::I32, member * quarter)?;
        let first = self.int_value(IntOp::Rem(Unsigned), group, distance)?;
        let row = (
            0,
            self.int_value(IntOp::Wrapping(Ring::Add), first, start)?,
            false,
        );
        match direction {
            Direction::Read => self
                .move_za_slice(row, bytes, false)
                .and_then(|()| self.bitcast(value, bytes)),
            Direction::Write => self
                .bitcast(bytes, value)
                .and_then(|()| self.move_za_slice(row, bytes, true)),
        }
    }

    /// Adds the products of lanes, or with `dot` their sums within each 32 bits.
    fn add_to_member(
        &mut self,
        group: Val,
        member: i64,
        dot: Option<[Sign; 2]>,
        [a, b]: [Val; 2],
    ) -> Result {
        const ADD: Combiner = Combiner::Float(FloatOp::Add);
        let is_float = matches!(a.scalar, Some(Scalar::Float(_)));
        let word = if is_float { Type::F32 } else { Type::I32 };
        let words = Tile::holding(self.cx, word)
            .expect("a tile holds words")
            .slice_type(self.cx);
        let sums = self.temporary(if dot.is_some() { words } else { a.ty })?;
        self.move_member(group, member, sums, Direction::Read)?;
        let sizes = [sums.lanes(), a.lanes() / sums.lanes().max(1)].map(|size| size as i64);
        let nest = Nest {
            sizes: sizes[..].into(),
            kept: vec![0],
        };
        let factors = [(a, &[0, 1][..]), (b, &[0, 1][..])];
        match dot {
            None => self.accumulate(ADD, sums, sums, &[a, b])?,
            // Narrow floats are summed among themselves before they meet ZA.
            Some(signs) if is_float => {
                let products = self.temporary(words)?;
                let zero = self.real(word, -0.0)?;
                self.splat(products, zero)?;
                self.dot_products(&nest, [products; 2], signs, factors)?;
                self.combine(ADD, sums, sums, products)?;
            }
            Some(signs) => self.dot_products(&nest, [sums; 2], signs, factors)?,
        }
        self.move_member(group, member, sums, Direction::Write)
    }
}
