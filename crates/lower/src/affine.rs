//! `--lower-affine`: affine ops become arith, scf, memref and vector ops.

use inreg_base::recurse;
use inreg_dialects::affine::{self, Access, Applied, Condition, Loop};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::{Enum, arith, memref, vector};
use inreg_ir::{
    AffineExpr, AffineKind, AffineOperator, Attr, Body, Builder, Op, OpKind, Type, Value,
};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite, Values, cannot_lower, module, rewrite};

use crate::Lowered;
use crate::combiner::Combiner;
use crate::expand::has_unit_stride;
use crate::parallel::{Range, loop_nest};

/// Lowers every op of the affine dialect but its DMA transfers.
pub fn lower_affine(body: &mut Body<'_>) -> Lowered {
    rewrite(body, module(body), lower).map(drop)
}

/// Expressions with their operands, apart from the body that is about to change.
pub(crate) struct Formulas {
    results: Vec<AffineExpr>,
    dims: usize,
    operands: Values,
}

impl From<Applied<'_>> for Formulas {
    fn from(Applied { map, operands }: Applied<'_>) -> Self {
        Self {
            results: map.results.to_vec(),
            dims: map.dims as usize,
            operands: operands.into(),
        }
    }
}

impl Formulas {
    pub(crate) fn emit(&self, e: &mut Builder<'_, '_>) -> Values {
        let emit = |&expr| {
            let result = self.expression(e, expr);
            e.materialize(result, Type::INDEX)
        };
        self.results.iter().map(emit).collect()
    }

    /// The least or the greatest of the results.
    fn extremum(&self, e: &mut Builder<'_, '_>, kind: OpKind) -> Value {
        self.emit(e)
            .into_iter()
            .reduce(|a, b| e.binary(kind, a, b))
            .expect("the map has a result")
    }

    fn expression(&self, e: &mut Builder<'_, '_>, expr: AffineExpr) -> Mixed {
        Mixed::Dynamic(match e.cx().affine(expr) {
            AffineKind::Constant(number) => return Mixed::Static(number),
            AffineKind::Dim(at) => self.operands[at as usize],
            AffineKind::Symbol(at) => self.operands[self.dims + at as usize],
            AffineKind::Binary(operator, lhs, rhs) => {
                let (lhs, rhs) = recurse(|| (self.expression(e, lhs), self.expression(e, rhs)));
                apply(e, operator, lhs, rhs)
            }
        })
    }
}

/// One operator. A divisor is positive, and a remainder is never negative.
fn apply(e: &mut Builder<'_, '_>, operator: AffineOperator, lhs: Mixed, rhs: Mixed) -> Value {
    let power_of_two = rhs
        .constant(e.body)
        .filter(|&divisor| divisor > 0 && divisor.count_ones() == 1);
    match (operator, power_of_two) {
        (AffineOperator::Add, _) => e.add(lhs, rhs),
        (AffineOperator::Mul, _) => e.mul(lhs, rhs),
        (AffineOperator::Mod, Some(divisor)) => e.and(lhs, divisor - 1),
        (AffineOperator::FloorDiv, Some(divisor)) => {
            e.binary(arith::SHRSI, lhs, i64::from(divisor.ilog2()))
        }
        (AffineOperator::FloorDiv, None) => e.binary(arith::FLOORDIVSI, lhs, rhs),
        (AffineOperator::CeilDiv, _) => e.binary(arith::CEILDIVSI, lhs, rhs),
        (AffineOperator::Mod, None) => {
            let remainder = e.binary(arith::REMSI, lhs, rhs);
            let is_negative = e.compare(Compare::Slt, remainder, 0);
            let raised = e.add(remainder, rhs);
            e.select(is_negative, raised, remainder)
        }
    }
}

fn lower(e: &mut Builder<'_, '_>, op: Op) -> Lowered<Rewrite> {
    let applied = Applied::of(e.body, op).map(Formulas::from);
    Ok(match (e.body.kind(op), applied) {
        (affine::MIN, Some(map)) => map.extremum(e, arith::MINSI).into(),
        (affine::APPLY | affine::MAX, Some(map)) => map.extremum(e, arith::MAXSI).into(),
        (affine::FOR | affine::PARALLEL, _) => loops(e, op).into(),
        (affine::IF, _) => condition(e, op).into(),
        (affine::LOAD | affine::STORE | affine::VECTOR_LOAD | affine::VECTOR_STORE, _) => {
            access(e, op)
        }
        (affine::LINEARIZE_INDEX, _) => linearize(e, op).into(),
        (affine::DELINEARIZE_INDEX, _) => delinearize(e, op).into(),
        (affine::PREFETCH, _) => {
            let view = affine::PrefetchOp::new(e.body, op);
            let map = e
                .cx()
                .as_affine_map(view.map())
                .expect("it is declared a map");
            let subscripts = Formulas::from(Applied {
                map,
                operands: view.indices(),
            });
            let base = view.memref();
            let (is_write, locality, is_data) =
                (view.is_write(), view.locality_hint(), view.is_data_cache());
            let indices = subscripts.emit(e);
            memref::PrefetchOp::build(e, base, is_write, locality, is_data)
                .indices(&indices)
                .build(&[]);
            Rewrite::ERASE
        }
        (affine::DMA_START | affine::DMA_WAIT, _) => {
            return Err(cannot_lower(e.body, op, "no target has a DMA engine"));
        }
        _ => Rewrite::Keep,
    })
}

fn loops(e: &mut Builder<'_, '_>, op: Op) -> Values {
    let bounds = |each: &Loop<'_>| {
        (
            Formulas::from(each.lower),
            Formulas::from(each.upper),
            each.step,
        )
    };
    let bounds: Vec<_> = Loop::all_of(e.body, op).iter().map(bounds).collect();
    let range = |(lower, upper, step): &(Formulas, Formulas, i64)| -> Range {
        let from = lower.extremum(e, arith::MAXSI);
        let below = upper.extremum(e, arith::MINSI);
        (
            Mixed::Dynamic(from),
            Mixed::Dynamic(below),
            Mixed::Static(*step),
        )
    };
    let ranges: Vec<Range> = bounds.iter().map(range).collect();
    let block = e.body.entry_of(op, 0).expect("a loop has a body");
    if e.body.kind(op) == affine::FOR {
        let inits = Values::from_slice(affine::ForOp::new(e.body, op).inits());
        return loop_nest(e, &ranges, &inits, &mut |e, counter, carried| {
            e.inline(block, &[counter, carried].concat())
        });
    }
    let combiners: Vec<Combiner> = affine::ParallelOp::new(e.body, op)
        .reductions()
        .iter()
        .filter_map(|&kind| arith::AtomicKind::from_number(e.cx().as_int(kind)?))
        .map(Combiner::of_atomic)
        .collect();
    let types = e.types(e.body.results(op));
    let inits: Values = combiners
        .iter()
        .zip(types)
        .map(|(combiner, ty)| start(e, *combiner, ty))
        .collect();
    loop_nest(e, &ranges, &inits, &mut |e, counters, totals| {
        let parts = e.inline(block, counters);
        (0..parts.len())
            .map(|at| combiners[at].combine(e, totals[at], parts[at]))
            .collect()
    })
}

/// What a reduction of nothing gives. A sum is a positive zero.
fn start(e: &mut Builder<'_, '_>, combiner: Combiner, ty: Type) -> Value {
    if combiner.0 == Some(arith::ADDF) {
        e.zero(ty)
    } else {
        combiner.identity(e, ty)
    }
}

fn condition(e: &mut Builder<'_, '_>, op: Op) -> Values {
    let Condition { set, operands } = Condition::of(e.body, op).expect("the op is a condition");
    let (results, equalities): (_, Vec<_>) = set
        .constraints
        .iter()
        .map(|each| (each.expr, each.is_equality))
        .unzip();
    let values = Formulas {
        results,
        dims: set.dims as usize,
        operands: operands.into(),
    }
    .emit(e);
    let test = |(value, is_equality)| {
        e.compare(
            if is_equality {
                Compare::Eq
            } else {
                Compare::Sge
            },
            value,
            0,
        )
    };
    let tests: Values = values.into_iter().zip(equalities).map(test).collect();
    let holds = tests
        .into_iter()
        .reduce(|a, b| e.and(a, b))
        .unwrap_or_else(|| e.int(Type::I1, 1));
    let then = e
        .body
        .entry_of(op, 0)
        .expect("a condition has a first region");
    let Some(otherwise) = e.body.entry_of(op, 1) else {
        e.if_then(holds, |e| _ = e.inline(then, &[]));
        return Values::new();
    };
    e.if_else(
        holds,
        &e.types(e.body.results(op)),
        |e| e.inline(then, &[]),
        |e| e.inline(otherwise, &[]),
    )
}

fn access(e: &mut Builder<'_, '_>, op: Op) -> Rewrite {
    let Access {
        memref,
        subscripts,
        value,
        is_store,
    } = Access::of(e.body, op).expect("the op is an access");
    let indices = Formulas::from(subscripts).emit(e);
    let ty = e.ty(value);
    match (e.body.kind(op), is_store) {
        (affine::LOAD, _) => return e.load(memref, &indices).into(),
        (affine::STORE, _) => e.store(value, memref, &indices),
        _ if !has_unit_stride(e, memref) && e.cx().element_or_self(e.ty(memref)) != ty => {
            return transfer(e, op, memref, &indices, value);
        }
        (_, false) => return e.load_vector(ty, memref, &indices, None).into(),
        (_, true) => e.store_vector(value, memref, &indices, None),
    }
    Rewrite::ERASE
}

/// An access of a vector whose lanes may not be adjacent, which `vector.load` cannot express.
fn transfer(
    e: &mut Builder<'_, '_>,
    op: Op,
    base: Value,
    indices: &[Value],
    vector: Value,
) -> Rewrite {
    let cx = e.cx();
    let ty = e.ty(vector);
    let rank = cx.ty(ty).shape().map_or(0, <[i64]>::len);
    let dims = indices.len().saturating_sub(rank)..indices.len();
    let dims = Vec::from_iter(dims.map(|dim| cx.affine_expr(AffineKind::Dim(dim as u32))));
    let map = cx.affine_map_attr(indices.len() as u32, 0, &dims);
    let in_bounds = vec![Attr::TRUE; dims.len()];
    if e.body.kind(op) == affine::VECTOR_STORE {
        vector::TransferWriteOp::build(e, vector, base, map, &in_bounds)
            .indices(indices)
            .build(&[]);
        return Rewrite::ERASE;
    }
    let padding = e.poison(cx.element_or_self(ty));
    vector::TransferReadOp::build(e, base, padding, map, &in_bounds)
        .indices(indices)
        .value(ty)
        .into()
}

/// The sizes of all dimensions but the outermost, which the basis may leave out.
fn inner_sizes(basis: &[Mixed], rank: usize) -> &[Mixed] {
    &basis[basis.len() - rank.saturating_sub(1)..]
}

fn linearize(e: &mut Builder<'_, '_>, op: Op) -> Value {
    let view = affine::LinearizeIndexOp::new(e.body, op);
    let indices = Values::from_slice(view.multi_index());
    let basis = Mixed::merge(&view.static_basis(), view.dynamic_basis());
    let Some((&first, rest)) = indices.split_first() else {
        return e.index(0);
    };
    rest.iter()
        .zip(inner_sizes(&basis, indices.len()))
        .fold(first, |sum, (&index, &size)| {
            let scaled = e.mul(sum, size);
            e.add(scaled, index)
        })
}

fn delinearize(e: &mut Builder<'_, '_>, op: Op) -> Values {
    let view = affine::DelinearizeIndexOp::new(e.body, op);
    let basis = Mixed::merge(&view.static_basis(), view.dynamic_basis());
    let mut rest = view.linear_index();
    let mut indices = Values::new();
    for &size in inner_sizes(&basis, e.body.results(op).len()).iter().rev() {
        indices.push(apply(e, AffineOperator::Mod, Mixed::Dynamic(rest), size));
        rest = apply(e, AffineOperator::FloorDiv, Mixed::Dynamic(rest), size);
    }
    indices.push(rest);
    indices.reverse();
    indices
}
