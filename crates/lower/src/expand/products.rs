//! Contractions, outer products, reductions and scans.
//!
//! The first three are one nest of loops, whose steps combine a term into an accumulator. One loop
//! runs along the lanes of a row and the others are unrolled, so each element gets its terms in the
//! order of the loops.

use inreg_dialects::arith;
use inreg_dialects::vector::{self, CombiningKind, Contraction, Dim};
use inreg_ir::{Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Values, cannot_lower};
use smallvec::{SmallVec, smallvec};

use super::MOST_STEPS;
use super::rows::{
    self, for_lanes, from_lanes, join, lane, last_dim, line, line_type, ordinal, part, positions,
    shape, shape_of,
};
use crate::Lowered;
use crate::combiner::Combiner;

/// The loop that each dimension of a vector follows.
type Loops = SmallVec<[usize; 4]>;

struct Nest {
    sizes: SmallVec<[Dim; 4]>,
    /// One value, or two to multiply.
    factors: Vec<(Value, Loops)>,
    accumulator: Option<Value>,
    result_loops: Loops,
    kind: CombiningKind,
}

impl Nest {
    fn of(e: &Builder<'_, '_>, op: Op) -> Self {
        let operands = e.body.operands(op);
        let kind = CombiningKind::of(e.body, op);
        let (sizes, factors, result_loops) = match e.body.kind(op) {
            vector::CONTRACT => {
                let Contraction {
                    dims: [lhs, rhs, result],
                    sizes,
                    ..
                } = Contraction::of(e.body, op);
                (sizes, vec![(operands[0], lhs), (operands[1], rhs)], result)
            }
            vector::OUTERPRODUCT => {
                let result = shape(e, e.body.result(op));
                let factors = vec![
                    (operands[0], smallvec![0]),
                    (operands[1], (1..result.rank()).collect()),
                ];
                (
                    result.dims().collect(),
                    factors,
                    (0..result.rank()).collect(),
                )
            }
            _ => {
                let source = shape(e, operands[0]);
                let reduced = vector::MultiReductionOp::new(e.body, op).reduction_dims();
                let kept = (0..source.rank())
                    .filter(|&dim| !reduced.contains(&(dim as i64)))
                    .collect();
                (
                    source.dims().collect(),
                    vec![(operands[0], (0..source.rank()).collect())],
                    kept,
                )
            }
        };
        Self {
            sizes,
            accumulator: operands.get(factors.len()).copied(),
            factors,
            result_loops,
            kind,
        }
    }

    /// The loop that runs along lanes.
    fn lane_loop(&self) -> usize {
        let last = self.sizes.len() - 1;
        let preferred = if self.factors.len() == 1 {
            last
        } else {
            self.result_loops.last().copied().unwrap_or(last)
        };
        self.sizes.iter().position(|dim| dim.1).unwrap_or(preferred)
    }

    fn emit(&self, e: &mut Builder<'_, '_>, ty: Type, mask: Option<Value>) -> Value {
        let along = self.lane_loop();
        let result = shape_of(e, ty);
        let row = line_type(e, self.sizes[along], result.element);
        let combiner = Combiner::of(e, self.kind, ty);
        let is_reduced = !self.result_loops.contains(&along);
        // The accumulator is kept as rows, or as scalars if the lanes are reduced.
        let outer = &result.shape[..result.rank() - usize::from(!is_reduced)];
        let mut totals = Vec::from_iter(
            positions(outer).map(|at| self.accumulator.map(|whole| part(e, whole, &at))),
        );
        let unrolled = Vec::from_iter(
            self.sizes
                .iter()
                .enumerate()
                .map(|(each, dim)| if each == along { 1 } else { dim.0 }),
        );
        let every_loop = Vec::from_iter(0..self.sizes.len());
        for point in positions(&unrolled) {
            let factor = |(whole, loops): &(Value, Loops)| {
                let lanes = line(e, *whole, loops, along, &point);
                let wide = e.cx().with_element(e.ty(lanes), result.element);
                let lanes = e.convert(lanes, wide);
                e.splat(lanes, row)
            };
            let factors: Values = self.factors.iter().map(factor).collect();
            let mask = mask.map(|mask| line(e, mask, &every_loop, along, &point));
            let position = Vec::from_iter(self.result_loops.iter().map(|&each| point[each]));
            let total = &mut totals[ordinal(&position, outer) as usize];
            let new = match (*total, &factors[..]) {
                (Some(old), &[a, b]) if !is_reduced && combiner.0 == Some(arith::ADDF) => {
                    vector::FmaOp::build(e, a, b, old).value(row)
                }
                (old, _) => {
                    let product = Combiner::of(e, CombiningKind::Mul, ty);
                    let term = factors
                        .iter()
                        .copied()
                        .reduce(|a, b| product.combine(e, a, b))
                        .expect("there is a factor");
                    if is_reduced {
                        *total = Some(reduce(e, self.kind, term, old, mask));
                        continue;
                    }
                    old.map_or(term, |old| combiner.combine(e, old, term))
                }
            };
            *total = Some(mask.map_or(new, |mask| {
                let old = total.unwrap_or_else(|| e.zero(row));
                e.select(mask, new, old)
            }));
        }
        let totals: Values = totals
            .into_iter()
            .map(|total| total.expect("each element has a term"))
            .collect();
        join(e, ty, outer, &totals)
    }
}

/// A `vector.reduction` of the lanes of `row` that are on.
fn reduce(
    e: &mut Builder<'_, '_>,
    kind: CombiningKind,
    row: Value,
    total: Option<Value>,
    mask: Option<Value>,
) -> Value {
    let cx = e.cx();
    let ty = e.ty(row);
    let row = mask.map_or(row, |mask| {
        let identity = Combiner::of(e, kind, ty).identity(e, ty);
        e.select(mask, row, identity)
    });
    vector::ReductionOp::build(e, row, kind)
        .acc(total)
        .value(cx.element_or_self(ty))
}

/// One of the ops that are nests, perhaps under a `vector.mask`; nothing if LLVM has it as it is.
pub(super) fn expand(
    e: &mut Builder<'_, '_>,
    op: Op,
    mask: Option<Value>,
) -> Lowered<Option<Value>> {
    if e.body.kind(op) == vector::REDUCTION {
        return Ok(reduction(e, op, mask));
    }
    let nest = Nest::of(e, op);
    let ty = e.ty(e.body.result(op));
    if nest.sizes.iter().filter(|dim| dim.1).count() > 1 {
        return Err(cannot_lower(
            e.body,
            op,
            "more than one of its loops is scalable",
        ));
    } else if nest
        .sizes
        .iter()
        .fold(1i64, |steps, dim| steps.saturating_mul(dim.0))
        > MOST_STEPS
    {
        return Err(cannot_lower(
            e.body,
            op,
            "it is too large to unroll; tile it first",
        ));
    }
    Ok(Some(nest.emit(e, ty, mask)))
}

fn reduction(e: &mut Builder<'_, '_>, op: Op, mask: Option<Value>) -> Option<Value> {
    let view = vector::ReductionOp::new(e.body, op);
    let row = view.vector();
    let total = view.acc();
    let kind = view.kind();
    let lanes = last_dim(shape(e, row));
    let ty = e.ty(e.body.result(op));
    if mask.is_some() {
        let reduced = reduce(e, kind, row, total, mask);
        let new = e.body.defining_op(reduced).expect("it was just emitted");
        // For a minimum or a maximum, the lanes that are off hold a NaN or an infinity, which the
        // flags may rule out.
        let flags = e
            .body
            .attr(op, vector::ReductionOp::FASTMATH)
            .filter(|_| matches!(kind, CombiningKind::Add | CombiningKind::Mul));
        e.body
            .set_attr(new, e.cx().name(vector::ReductionOp::FASTMATH), flags);
        return Some(reduced);
    }
    // SVE has no instruction for a product, or for a sum of bf16.
    (lanes.1 && (kind == CombiningKind::Mul || (kind, ty) == (CombiningKind::Add, Type::BF16)))
        .then(|| {
            let combiner = Combiner::of(e, kind, ty);
            let start = total.unwrap_or_else(|| combiner.identity(e, ty));
            for_lanes(e, lanes, &[start], |e, at, total| {
                let term = lane(e, row, at);
                smallvec![combiner.combine(e, total[0], term)]
            })[0]
        })
}

/// `vector.scan`; nothing if it runs along a scalable dimension.
pub(super) fn scan(e: &mut Builder<'_, '_>, op: Op) -> Option<Values> {
    let view = vector::ScanOp::new(e.body, op);
    let source = view.source();
    let initial = view.initial_value();
    let vector = shape(e, source);
    let dim = view.reduction_dim() as usize;
    let is_inclusive = view.inclusive();
    let combiner = Combiner::of(e, CombiningKind::of(e.body, op), vector.element);
    if vector.dim(dim).1 {
        return None;
    }
    // The parts are rows, unless the scan runs along them.
    let by_lanes = dim + 1 == vector.rank();
    let sizes = if by_lanes {
        vector.shape
    } else {
        rows::leading(vector)
    };
    let mut parts = Values::new();
    let mut last = Values::new();
    for mut position in positions(sizes) {
        let at = position[dim];
        let new = if at > 0 {
            position[dim] -= 1;
            let previous = parts[ordinal(&position, sizes) as usize];
            position[dim] += i64::from(is_inclusive);
            let term = part(e, source, &position);
            combiner.combine(e, previous, term)
        } else if is_inclusive {
            part(e, source, &position)
        } else {
            position.remove(dim);
            part(e, initial, &position)
        };
        parts.push(new);
        last.extend((at + 1 == sizes[dim]).then_some(new));
    }
    let others = [&sizes[..dim], &sizes[dim + 1..]].concat();
    let types = [e.ty(source), e.ty(initial)];
    let mut whole = |ty, sizes: &[i64], parts: &[Value]| match by_lanes {
        true => from_lanes(e, ty, |_, at| parts[ordinal(at, sizes) as usize]),
        false => join(e, ty, sizes, parts),
    };
    Some(smallvec![
        whole(types[0], sizes, &parts),
        whole(types[1], &others, &last)
    ])
}
