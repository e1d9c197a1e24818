//! Outer products into tiles, as the instructions define them.

use inreg_ir::Type;

use crate::compile::arith::Combiner;
use crate::compile::numbers::SignChange;
use crate::compile::vector::Nest;
use crate::compile::{Compiler, Val};
use crate::layout::Scalar;
use crate::number::float::FloatOp;
use crate::number::int::Sign::{self, Signed, Unsigned};
use crate::number::int::{IntOp, Ring};
use crate::stop::{Fault, Result};

/// What the name of an instruction says of it.
#[derive(Clone, Copy)]
pub(super) struct Mnemonic {
    pub(super) signs: [Sign; 2],
    pub(super) subtracts: bool,
}

impl Mnemonic {
    /// Reads a name such as `usmops_4way` or `mopa.wide`.
    pub(super) fn of(name: &str) -> Option<Self> {
        let (prefix, rest) = name.split_once("mop")?;
        Some(Self {
            signs: signs(prefix)?,
            subtracts: rest.starts_with('s'),
        })
    }
}

/// How the two factors of an instruction whose name starts so are extended.
pub(super) fn signs(prefix: &str) -> Option<[Sign; 2]> {
    match prefix {
        "" | "f" | "bf" | "s" => Some([Signed, Signed]),
        "u" => Some([Unsigned, Unsigned]),
        "su" => Some([Signed, Unsigned]),
        "us" => Some([Unsigned, Signed]),
        _ => None,
    }
}

impl Compiler<'_> {
    /// Adds to each element of a tile the dot product of as many lanes of each factor as are
    /// narrower than it. Lanes that are off count as zero, and an element that meets no pair of
    /// lanes that are on stays as it is.
    pub(super) fn update_tile(
        &mut self,
        tile: Val,
        Mnemonic { signs, subtracts }: Mnemonic,
        factors: [Val; 2],
        masks: Option<[Val; 2]>,
    ) -> Result {
        let side = self.shape(tile)[0];
        let lanes = factors[0].lanes();
        if factors
            .iter()
            .chain(masks.iter().flatten())
            .any(|each| each.lanes() != lanes)
            || lanes as i64 % side != 0
        {
            return Err(Fault::unsupported("an outer product of such vectors"));
        }
        let nest = Nest {
            sizes: [side, side, lanes as i64 / side][..].into(),
            kept: vec![0, 1],
        };
        let is_float = matches!(tile.scalar, Some(Scalar::Float(_)));
        let mut wide = factors;
        for (index, factor) in wide.iter_mut().enumerate() {
            *factor = self
                .widened(*factor, tile, signs[index])
                .and_then(|wide| self.copied(wide))?;
            if index == 0 && subtracts && is_float {
                self.change_sign(SignChange::Flip, *factor, &[*factor])?;
            }
            if let Some(masks) = masks {
                let zero = self.constant(factor.ty, [])?;
                self.select(*factor, masks[index], *factor, zero)?;
            }
        }
        let how = match is_float {
            true => Combiner::Float(FloatOp::Add),
            false => Combiner::Int(IntOp::Wrapping(if subtracts {
                Ring::Sub
            } else {
                Ring::Add
            })),
        };
        // Narrow floats are summed among themselves before they meet the tile.
        let sums_apart = is_float && nest.sizes[2] > 1;
        let sum = self.copied(tile)?;
        if sums_apart {
            self.real(self.cx.element_or_self(tile.ty), -0.0)
                .and_then(|zero| self.splat(sum, zero))?;
        }
        let indexed = |[lhs, rhs]: [Val; 2]| [(lhs, &[0, 2][..]), (rhs, &[1, 2][..])];
        self.sweep(&nest, sum, &indexed(wide), |this, factors| {
            this.accumulate(how, sum, sum, factors)
        })?;
        if sums_apart {
            self.combine(how, sum, tile, sum)?;
        }
        let Some(masks) = masks else {
            return self.assign(&[tile], &[sum]);
        };
        let is_met = self
            .constant(self.cx.with_element(tile.ty, Type::I1), [])
            .and_then(|none| self.copied(none))?;
        self.sweep(&nest, is_met, &indexed(masks), |this, masks| {
            this.int_value(IntOp::And, masks[0], masks[1])
                .and_then(|both| this.plain_int(IntOp::Or, is_met, &[is_met, both]))
        })?;
        self.select(tile, is_met, sum, tile)
    }
}
