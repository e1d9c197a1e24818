//! Reductions, contractions and scans. Each element is combined in the order of the source.

use inreg_dialects::vector::{self, CombiningKind, Contraction, Dim};
use inreg_ir::{Builder, Op, Value};
use inreg_lower::Combiner;
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};

use super::{Expander, loops};
use crate::emit::{accumulate, combine, extract, insert, undefined};
use crate::types::{has_rows, is_oversized, part_type, shape_of, touches};

/// A nest of loops that combines the product of its inputs into an accumulator.
struct Reduction {
    kind: CombiningKind,
    sizes: Vec<Dim>,
    /// One or two values, each with the loop that each of its dimensions follows.
    inputs: Vec<(Value, Vec<usize>)>,
    /// The loops that the result follows.
    parallel: Vec<usize>,
    acc: Value,
    /// It has a dimension for each loop.
    mask: Option<Value>,
}

impl Reduction {
    fn of(e: &mut Builder<'_, '_>, op: Op, mask: Option<Value>) -> Self {
        let kind = CombiningKind::of(e.body, op);
        let operands = Values::from_slice(e.body.operands(op));
        if e.body.kind(op) == vector::CONTRACT {
            let Contraction { dims, sizes, .. } = Contraction::of(e.body, op);
            let inputs = vec![
                (operands[0], dims[0].to_vec()),
                (operands[1], dims[1].to_vec()),
            ];
            return Self {
                kind,
                sizes: sizes.to_vec(),
                inputs,
                parallel: dims[2].to_vec(),
                acc: operands[2],
                mask,
            };
        }
        let source = shape_of(e.body, operands[0]);
        let reduced = vector::MultiReductionOp::of(e.body, op).map(|it| it.reduction_dims());
        let is_parallel = |&dim: &usize| {
            reduced
                .as_ref()
                .is_some_and(|it| !it.contains(&(dim as i64)))
        };
        let all = (0..source.rank()).collect();
        let parallel = (0..source.rank()).filter(is_parallel).collect();
        let acc = operands
            .get(1)
            .copied()
            .unwrap_or_else(|| Combiner::of(e, kind, source.element).identity(e, source.element));
        Self {
            kind,
            sizes: source.dims().collect(),
            inputs: vec![(operands[0], all)],
            parallel,
            acc,
            mask,
        }
    }
}

impl Expander<'_> {
    pub(super) fn reduce(&self, e: &mut Builder<'_, '_>, op: Op, mask: Option<Value>) -> Value {
        let reduction = Reduction::of(e, op, mask);
        let ty = e.ty(reduction.acc);
        let shape = shape_of(e.body, reduction.acc);
        // Whole rows can be combined if the result's rows run along the rows of all that varies
        // with them.
        let is_along_rows = |lanes: &usize| {
            let follows = |dims: &[usize]| dims.last() == Some(lanes) || !dims.contains(lanes);
            reduction.inputs.iter().all(|(_, dims)| follows(dims))
                && (mask.is_none() || lanes + 1 == reduction.sizes.len())
        };
        let by_rows = reduction.parallel.last().is_some_and(is_along_rows)
            && !touches(e.body, op, |cx, ty| !has_rows(cx, ty));
        let init = is_oversized(e.cx(), ty).then_some(reduction.acc);
        loops::build(e, ty, init, &|e, at, carried| {
            let acc = if init.is_some() {
                carried
            } else {
                reduction.acc
            };
            match by_rows || at.len() == shape.rank() {
                true => self.reduce_piece(e, &reduction, acc, at),
                false => loops::by_lanes(e, part_type(e.cx(), shape, at.len()), at, &|e, at| {
                    self.reduce_piece(e, &reduction, acc, at)
                }),
            }
        })
    }

    fn reduce_piece(
        &self,
        e: &mut Builder<'_, '_>,
        reduction: &Reduction,
        acc: Value,
        at: &[Value],
    ) -> Value {
        let reduced: Vec<usize> = (0..reduction.sizes.len())
            .filter(|dim| !reduction.parallel.contains(dim))
            .collect();
        let sizes: Vec<Dim> = reduced.iter().map(|&dim| reduction.sizes[dim]).collect();
        let init = extract(e, acc, at);
        let cx = e.cx();
        let ty = e.ty(init);
        loops::nest(
            e,
            &sizes,
            loops::Fixed::Unroll,
            &[init],
            &|e, inner, carried| {
                let mut point = vec![None; reduction.sizes.len()];
                reduction
                    .parallel
                    .iter()
                    .zip(at)
                    .chain(reduced.iter().zip(inner))
                    .for_each(|(&dim, &index)| point[dim] = Some(index));
                let factor = |(input, dims): &(Value, Vec<usize>)| {
                    let piece = self.piece(
                        e,
                        *input,
                        &dims
                            .iter()
                            .filter_map(|&dim| point[dim])
                            .collect::<Values>(),
                    );
                    let wide =
                        e.convert(piece, cx.with_element(e.ty(piece), cx.element_or_self(ty)));
                    e.splat(wide, ty)
                };
                let mut next = match reduction.inputs.iter().map(factor).collect::<Values>()[..] {
                    [a, b] => accumulate(e, reduction.kind, [a, b], carried[0]),
                    ref factors => combine(e, reduction.kind, carried[0], factors[0]),
                };
                if let Some(mask) = reduction.mask {
                    let on = self.piece(
                        e,
                        mask,
                        &point.iter().flatten().copied().collect::<Values>(),
                    );
                    next = e.select(on, next, carried[0]);
                }
                Values::from_slice(&[next])
            },
        )[0]
    }

    /// Both results of a `vector.scan`. The second is the last slice of the first.
    pub(super) fn scan(&self, e: &mut Builder<'_, '_>, op: Op) -> Values {
        let view = vector::ScanOp::new(e.body, op);
        let kind = view.kind();
        let source = view.source();
        let initial = view.initial_value();
        let along = view.reduction_dim() as usize;
        let is_inclusive = view.inclusive();
        let inits = [source, initial].map(|value| undefined(e, e.ty(value)));
        loops::nest(
            e,
            &shape_of(e.body, source).dims().collect::<Vec<_>>(),
            loops::Fixed::Loop,
            &inits,
            &|e, at, carried| {
                let across = [&at[..along], &at[along + 1..]].concat();
                let mut previous = Values::from_slice(at);
                let is_first = e.compare(Compare::Eq, at[along], 0);
                let earlier = e.sub(at[along], 1);
                previous[along] = e.select(is_first, 0, earlier);
                let term = self.piece(e, source, if is_inclusive { at } else { &previous });
                let first = if is_inclusive {
                    term
                } else {
                    self.piece(e, initial, &across)
                };
                let so_far = extract(e, carried[1], &across);
                let later = combine(e, kind, so_far, term);
                let value = e.select(is_first, first, later);
                Values::from_slice(&[
                    insert(e, value, carried[0], at),
                    insert(e, value, carried[1], &across),
                ])
            },
        )
    }
}
