//! `gather` and `scatter`, which move pieces from and to the places that a tensor lists.

use inreg_dialects::tensor;
use inreg_ir::{Builder, Op, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::emit::{empty, extract, insert, loop_nest, size, sizes, tabulate};

/// How the pieces of a `gather` or a `scatter` lie in the whole tensor.
struct Pieces {
    indices: Value,
    /// The dimensions of the whole that `indices` has coordinates for.
    picked: Vec<usize>,
    /// How many leading dimensions count pieces.
    batch: usize,
    /// For each further dimension, that of the whole.
    dims: Vec<usize>,
    rank: usize,
}

impl Pieces {
    fn of(
        e: &Builder<'_, '_>,
        indices: Value,
        picked: &[i64],
        whole: Value,
        pieces: Value,
    ) -> Self {
        let rank_of = |value| tensor::shape_of(e.body, value).len();
        let picked: Vec<usize> = picked.iter().map(|&dim| dim as usize).collect();
        let batch = rank_of(indices) - 1;
        let rank = rank_of(whole);
        let dims = (0..rank)
            .filter(|dim| rank_of(pieces) == batch + rank || !picked.contains(dim))
            .collect();
        Self {
            indices,
            picked,
            batch,
            dims,
            rank,
        }
    }

    /// The subscripts in the whole of an element of the pieces.
    fn locate(&self, e: &mut Builder<'_, '_>, subscripts: &[Value]) -> Values {
        let (piece, within) = subscripts.split_at(self.batch);
        let subscript = |dim| match self.picked.iter().position(|&picked| picked == dim) {
            Some(coordinate) => {
                let coordinate = e.index(coordinate as i64);
                let number = extract(e, self.indices, &[piece, &[coordinate]].concat());
                e.resize(number, Type::INDEX)
            }
            None => {
                within[self
                    .dims
                    .iter()
                    .position(|&kept| kept == dim)
                    .expect("only picked dimensions are dropped")]
            }
        };
        (0..self.rank).map(subscript).collect()
    }
}

pub(super) fn gather(e: &mut Builder<'_, '_>, op: Op) -> Value {
    let view = tensor::GatherOp::new(e.body, op);
    let source = view.source();
    let result = view.result();
    let pieces = Pieces::of(e, view.indices(), &view.gather_dims(), source, result);
    let blank = empty(e, e.ty(result), |e, dim| {
        match dim.checked_sub(pieces.batch) {
            Some(within) => size(e, source, pieces.dims[within]),
            None => size(e, pieces.indices, dim),
        }
    });
    tabulate(e, blank, |e, subscripts| {
        let place = pieces.locate(e, subscripts);
        extract(e, source, &place)
    })
}

pub(super) fn scatter(e: &mut Builder<'_, '_>, op: Op) -> Value {
    let view = tensor::ScatterOp::new(e.body, op);
    let [source, dest] = [view.source(), view.dest()];
    let pieces = Pieces::of(e, view.indices(), &view.scatter_dims(), dest, source);
    let extents = sizes(e, source);
    let updated = loop_nest(e, &extents, &[dest], |e, subscripts, carried| {
        let element = extract(e, source, subscripts);
        let place = pieces.locate(e, subscripts);
        Values::from_slice(&[insert(e, element, carried[0], &place)])
    });
    e.cast(tensor::CAST, updated[0], e.ty(e.body.result(op)))
}
