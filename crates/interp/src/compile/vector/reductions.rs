//! Reductions, scans and products.
//!
//! All but scans are a [`Nest`] of loops, of which some index the result. Those are done at once,
//! as operations on whole vectors, and the others run in order. A product of floats that is added
//! to a vector is rounded once, as on Arm; a dot product rounds each term, as its lowering to a
//! multiplication and a reduction does.

use std::iter::zip;

use inreg_dialects::vector::{self, CombiningKind, Contraction};
use inreg_ir::{Op, Type};
use rustc_apfloat::Round;

use super::{Window, strides};
use crate::compile::arith::Combiner;
use crate::compile::flow::Bounds;
use crate::compile::numbers::Excluded;
use crate::compile::{Compiler, Val};
use crate::layout::Scalar;
use crate::number::float::FloatOp;
use crate::number::int::Sign::{self, Signed, Unsigned};
use crate::number::int::{IntOp, Promises, Ring};
use crate::stop::Result;
use crate::view::Extents;

/// Loops over the lanes of some vectors.
pub(in crate::compile) struct Nest {
    /// How long each loop is.
    pub(in crate::compile) sizes: Extents,
    /// The loop that each dimension of the result follows.
    pub(in crate::compile) kept: Vec<usize>,
}

/// A vector, and the loop that each of its dimensions follows.
type Indexed<'a> = (Val, &'a [usize]);

fn is_float(value: Val) -> bool {
    matches!(value.scalar, Some(Scalar::Float(_)))
}

fn combiner(kind: CombiningKind, result: Val) -> Combiner {
    match kind {
        CombiningKind::Add if is_float(result) => Combiner::Float(FloatOp::Add),
        CombiningKind::Mul if is_float(result) => Combiner::Float(FloatOp::Mul),
        CombiningKind::Add => Combiner::Int(IntOp::Wrapping(Ring::Add)),
        CombiningKind::Mul => Combiner::Int(IntOp::Wrapping(Ring::Mul)),
        CombiningKind::Minui => Combiner::Int(IntOp::Min(Unsigned)),
        CombiningKind::Minsi => Combiner::Int(IntOp::Min(Signed)),
        CombiningKind::Maxui => Combiner::Int(IntOp::Max(Unsigned)),
        CombiningKind::Maxsi => Combiner::Int(IntOp::Max(Signed)),
        CombiningKind::And => Combiner::Int(IntOp::And),
        CombiningKind::Or => Combiner::Int(IntOp::Or),
        CombiningKind::Xor => Combiner::Int(IntOp::Xor),
        CombiningKind::Minnumf => Combiner::Float(FloatOp::MIN_NUMBER),
        CombiningKind::Maxnumf => Combiner::Float(FloatOp::MAX_NUMBER),
        CombiningKind::Minimumf => Combiner::Float(FloatOp::MINIMUM),
        CombiningKind::Maximumf => Combiner::Float(FloatOp::MAXIMUM),
    }
}

impl Compiler<'_> {
    /// Runs `update` for each point of the loops that the result does not follow. It is given the
    /// lanes of each input at that point, in the shape of the result.
    pub(in crate::compile) fn sweep(
        &mut self,
        nest: &Nest,
        result: Val,
        inputs: &[Indexed<'_>],
        update: impl FnOnce(&mut Self, &[Val]) -> Result,
    ) -> Result {
        let reduced =
            Vec::from_iter((0..nest.sizes.len()).filter(|each| !nest.kept.contains(each)));
        let lower = self.index(0)?;
        let step = self.index(1)?;
        let mut variables = Vec::new();
        let mut bounds = Vec::new();
        for &each in &reduced {
            variables.push(self.temporary(Type::INDEX)?);
            bounds.push(Bounds {
                lower,
                upper: self.index(nest.sizes[each])?,
                step,
                sign: Signed,
            });
        }
        self.loops(&variables, &bounds, |this| {
            let part = |&(input, loops): &Indexed<'_>| {
                let steps = strides(&Extents::from_iter(
                    loops.iter().map(|&each| nest.sizes[each]),
                ));
                let stride = |each: &usize| {
                    loops
                        .iter()
                        .position(|own| own == each)
                        .map_or(0, |at| steps[at])
                };
                let window = Window::new(
                    0,
                    nest.kept
                        .iter()
                        .map(|each| (nest.sizes[*each], stride(each))),
                );
                let moves =
                    zip(&variables, &reduced).map(|(variable, each)| (variable.reg, stride(each)));
                let part = this.temporary(
                    this.cx
                        .with_element(result.ty, this.cx.element_or_self(input.ty)),
                )?;
                this.read_window(part, input, window.moved_by(moves))
                    .map(|()| part)
            };
            let parts = inputs.iter().map(part).collect::<Result<Vec<_>>>()?;
            update(this, &parts)
        })
    }

    /// Like `sweep`, where `update` computes the next value of `result` into a place that it is
    /// given. A mask has a lane for each point of all the loops.
    fn masked_sweep(
        &mut self,
        nest: &Nest,
        (result, mask): (Val, Option<Val>),
        inputs: &[Indexed<'_>],
        update: impl FnOnce(&mut Self, Val, &[Val]) -> Result,
    ) -> Result {
        let all = Vec::from_iter(0..nest.sizes.len());
        let inputs = Vec::from_iter(
            inputs
                .iter()
                .copied()
                .chain(mask.map(|mask| (mask, &all[..]))),
        );
        self.sweep(nest, result, &inputs, |this, parts| {
            match (mask, parts.split_last()) {
                (Some(_), Some((&mask, parts))) => {
                    let next = this.temporary(result.ty)?;
                    update(this, next, parts)?;
                    this.select(result, mask, next, result)
                }
                _ => update(this, result, parts),
            }
        })
    }

    /// `value` with the elements of `like`.
    pub(in crate::compile) fn widened(&mut self, value: Val, like: Val, sign: Sign) -> Result<Val> {
        if value.scalar == like.scalar {
            return Ok(value);
        }
        let wide = self.temporary(
            self.cx
                .with_element(value.ty, self.cx.element_or_self(like.ty)),
        )?;
        match (is_float(value), is_float(wide)) {
            (true, _) => self.convert_float(Round::NearestTiesToEven, wide, value)?,
            (false, true) => self.int_to_float(sign, Promises::empty(), wide, value)?,
            (false, false) => self.plain_int(IntOp::Resize(sign), wide, &[value])?,
        }
        Ok(wide)
    }

    /// Combines `acc` with the product of two factors.
    pub(in crate::compile) fn accumulate(
        &mut self,
        how: Combiner,
        result: Val,
        acc: Val,
        factors: &[Val],
    ) -> Result {
        if let Combiner::Float(FloatOp::Add) = how {
            return self.float(
                FloatOp::Fma,
                Excluded::default(),
                result,
                &[factors[0], factors[1], acc],
            );
        }
        self.multiply_then(how, result, acc, factors)
    }

    fn multiply_then(&mut self, how: Combiner, result: Val, acc: Val, factors: &[Val]) -> Result {
        let product = self.temporary(result.ty)?;
        self.combine(
            combiner(CombiningKind::Mul, result),
            product,
            factors[0],
            factors[1],
        )?;
        self.combine(how, result, acc, product)
    }

    pub(super) fn reduction(&mut self, op: Op) -> Result {
        let operands = self.operands(op)?;
        let result = self.result(op)?;
        let mask = self.mask_around(op)?;
        let how = combiner(CombiningKind::of(self.body, op), result);
        let sizes = self.shape(operands[0]);
        let start = operands
            .get(1)
            .copied()
            .map_or_else(|| self.identity(how, result.ty), Ok)?;
        self.copy(result, start);
        let all = Vec::from_iter(0..sizes.len());
        let reduced = self.ints(self.body.attr(op, vector::MultiReductionOp::REDUCTION_DIMS));
        let is_kept = |each: &usize| {
            self.body.kind(op) != vector::REDUCTION && !reduced.contains(&(*each as i64))
        };
        let nest = Nest {
            sizes: sizes.into(),
            kept: all.iter().copied().filter(is_kept).collect(),
        };
        self.masked_sweep(
            &nest,
            (result, mask),
            &[(operands[0], &all)],
            |this, next, parts| this.combine(how, next, result, parts[0]),
        )
    }

    pub(super) fn contraction(&mut self, op: Op) -> Result {
        let operands = self.operands(op)?;
        let result = self.result(op)?;
        let mask = self.mask_around(op)?;
        let how = combiner(CombiningKind::of(self.body, op), result);
        let acc = operands.get(2).copied();
        let [lhs, rhs, kept] = match self.body.kind(op) {
            vector::CONTRACT => Contraction::of(self.body, op)
                .dims
                .map(|loops| loops.to_vec()),
            _ if self.shape(result).len() == 2 => [vec![0], vec![1], vec![0, 1]],
            _ => [vec![0], vec![], vec![0]],
        };
        let mut sizes =
            Extents::from_elem(1, lhs.iter().chain(&rhs).max().map_or(0, |last| last + 1));
        for (&each, &size) in
            zip(&lhs, self.shape(operands[0])).chain(zip(&rhs, self.shape(operands[1])))
        {
            sizes[each] = size;
        }
        let inputs = [
            (self.widened(operands[0], result, Signed)?, &lhs[..]),
            (self.widened(operands[1], result, Signed)?, &rhs),
        ];
        let start = acc.map_or_else(|| self.constant(result.ty, []), Ok)?;
        self.copy(result, start);
        self.masked_sweep(
            &Nest { sizes, kept },
            (result, mask),
            &inputs,
            |this, next, factors| match acc {
                Some(_) if this.shape(result).is_empty() => {
                    this.multiply_then(how, next, result, factors)
                }
                Some(_) => this.accumulate(how, next, result, factors),
                None => this.combine(
                    combiner(CombiningKind::Mul, result),
                    next,
                    factors[0],
                    factors[1],
                ),
            },
        )
    }

    /// As in MLIR's lowering, an inclusive scan ignores its initial value, and either kind ends
    /// with its last output.
    pub(super) fn scan(&mut self, op: Op) -> Result {
        let scan = vector::ScanOp::new(self.body, op);
        let source = self.val(scan.source())?;
        let initial = self.val(scan.initial_value())?;
        let results = self.results(op)?;
        let shape = self.shape(source);
        let along = scan.reduction_dim() as usize;
        let how = combiner(CombiningKind::of(self.body, op), source);
        let is_inclusive = scan.inclusive();
        let steps = strides(shape);
        let running = results[1];
        let next = self.temporary(initial.ty)?;
        let others = || {
            (0..shape.len())
                .filter(|&each| each != along)
                .map(|each| (shape[each], steps[each]))
        };
        let slice = |index: i64| Window::new(index * steps[along], others());
        for index in 0..shape[along] {
            match (index, is_inclusive) {
                (0, true) => self.read_window(running, source, slice(0))?,
                (0, false) => self.copy(running, initial),
                _ => {
                    self.read_window(next, source, slice(index - i64::from(!is_inclusive)))?;
                    self.combine(how, running, running, next)?;
                }
            }
            self.write_window(results[0], slice(index), running)?;
        }
        Ok(())
    }
}
