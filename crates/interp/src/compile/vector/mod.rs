//! The vector dialect.
//!
//! A function is compiled for one vector length, so a scalable vector is just a longer one here.
//! Only `vscale` itself is read as the program runs.

mod intrinsics;
mod lanes;
mod memory;
mod print;
mod reductions;

use inreg_dialects::vector::{self, Masking, Vector};
use inreg_ir::Op;

pub(super) use self::lanes::{Window, strides};
pub(super) use self::memory::{Axis, Lanes};
pub(super) use self::reductions::Nest;
use super::numbers::Excluded;
use super::{Compiler, Val};
use crate::cell::{Cell, Tag, sign_extend};
use crate::length::VectorLength;
use crate::number::float::FloatOp;
use crate::stop::Result;
use crate::view::{Extents, positions};

impl<'p> Compiler<'p> {
    pub(super) fn vector(&mut self, op: Op) -> Result {
        match self.body.kind(op) {
            vector::PRINT => self.print(op),
            vector::VSCALE => self
                .result(op)
                .map(|result| self.measure(result, |length| length.vscale() as u64)),
            vector::STEP => self.result(op).and_then(|result| self.count_lanes(result)),
            vector::FMA => {
                let operands = self.operands(op)?;
                let result = self.result(op)?;
                self.float(FloatOp::Fma, Excluded::default(), result, &operands)
            }
            vector::CREATE_MASK => {
                let bounds = self.operands(op)?;
                let result = self.result(op)?;
                self.prefix_mask(result, bounds);
                Ok(())
            }
            vector::CONSTANT_MASK => self.constant_mask(op),
            vector::MASK => self.mask(op),
            vector::REDUCTION | vector::MULTI_REDUCTION => self.reduction(op),
            vector::OUTERPRODUCT | vector::CONTRACT => self.contraction(op),
            vector::SCAN => self.scan(op),
            vector::TYPE_CAST => self.type_cast(op),
            vector::LOAD | vector::STORE | vector::MASKEDLOAD | vector::MASKEDSTORE => {
                self.contiguous_access(op)
            }
            vector::TRANSFER_READ | vector::TRANSFER_WRITE => self.transfer(op),
            vector::GATHER | vector::SCATTER | vector::EXPANDLOAD | vector::COMPRESSSTORE => {
                self.scattered_access(op)
            }
            _ => self.rearrangement(op),
        }
    }

    /// The shape of a vector at the current length. A scalar has no dimensions.
    pub(super) fn shape(&self, value: Val) -> &'p [i64] {
        self.cx.ty(self.fixed(value.ty)).shape().unwrap_or_default()
    }

    /// What a number of lanes in a dimension of `value` is multiplied by.
    pub(super) fn scale(&self, value: Val, dimension: usize) -> i64 {
        let is_scalable = Vector::of(self.cx, value.ty)
            .is_some_and(|vector| vector.scalable >> dimension & 1 != 0);
        if is_scalable {
            self.program.layouts.length().vscale()
        } else {
            1
        }
    }

    /// Gives a number that depends on the length at the time.
    pub(super) fn measure(&mut self, result: Val, number: impl Fn(VectorLength) -> u64 + 'static) {
        self.step(move |cells, world| {
            cells[result.range()].fill(Cell::ZERO);
            cells[result.reg] = Cell::new(number(world.length)).truncate(result.width());
            Ok(())
        });
    }

    /// Gives each lane its number.
    pub(super) fn count_lanes(&mut self, result: Val) -> Result {
        let rest = result.cells / result.lanes() - 1;
        let lane = |lane| {
            std::iter::once(Cell::new(lane).truncate(result.width()))
                .chain([Cell::ZERO].repeat(rest))
        };
        self.constant(result.ty, (0..result.lanes() as u64).flat_map(lane))
            .map(|steps| self.copy(result, steps))
    }

    /// Turns on the lanes whose position is below the signed bound in each dimension.
    pub(super) fn prefix_mask(&mut self, result: Val, bounds: Vec<Val>) {
        let shape = if self.shape(result).is_empty() {
            vec![1]
        } else {
            self.shape(result).to_vec()
        };
        self.charge(result.cells);
        self.step(move |cells, _| {
            let given = || bounds.iter().map(|bound| cells[bound.reg]);
            let limits = Extents::from_iter(
                bounds
                    .iter()
                    .map(|bound| sign_extend(cells[bound.reg].bits, bound.width())),
            );
            let is_poison = given().any(Cell::is_poison);
            let is_unwritten = given().any(|bound| bound.unwritten != 0);
            for (position, lane) in positions(&shape).zip(&mut cells[result.range()]) {
                let is_on = position
                    .iter()
                    .zip(&limits)
                    .all(|(index, limit)| index < limit);
                let flag = Cell {
                    bits: is_on.into(),
                    unwritten: is_unwritten.into(),
                    tag: Tag::NONE,
                };
                *lane = if is_poison { Cell::POISON } else { flag };
            }
            Ok(())
        });
    }

    fn constant_mask(&mut self, op: Op) -> Result {
        let result = self.result(op)?;
        let counts = vector::ConstantMaskOp::new(self.body, op).mask_dim_sizes();
        let bound = |(dimension, count)| self.index(count * self.scale(result, dimension));
        let bounds = counts
            .into_iter()
            .enumerate()
            .map(bound)
            .collect::<Result<_>>()?;
        self.prefix_mask(result, bounds);
        Ok(())
    }

    /// The op inside looks up its mask by itself.
    fn mask(&mut self, op: Op) -> Result {
        let masking = Masking::of(self.body, op);
        let results = self.results(op)?;
        self.inline(self.body.regions(op)[0], &results);
        match (masking.op, masking.passthru) {
            (None, Some(passthru)) => {
                let mask = self.val(masking.mask)?;
                let passthru = self.val(passthru)?;
                self.select(results[0], mask, results[0], passthru)
            }
            _ => Ok(()),
        }
    }

    /// The mask of the `vector.mask` that `op` is in.
    fn mask_around(&mut self, op: Op) -> Result<Option<Val>> {
        Masking::around(self.body, op)
            .map(|masking| self.val(masking.mask))
            .transpose()
    }
}
