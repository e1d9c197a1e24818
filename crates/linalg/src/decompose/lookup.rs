//! Looking whole rows up in a table, as an embedding does.
//!
//! ```text
//! linalg.generic ins(%ids) outs(%out) {        scf.for %i {
//!   %j = linalg.index 1                          %id = tensor.extract %ids[%i]
//!   cf.assert %is_in_range                       cf.assert %is_in_range
//!   tensor.extract %table[%id, %j]               %row = tensor.extract_slice %table[%id, 0]
//! }                                              tensor.insert_slice %row into %out[%i, 0]
//! ```

use inreg_analysis::{Effects, effects};
use inreg_dialects::linalg::{self, IteratorType, Structured};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::{cf, tensor};
use inreg_ir::{AffineExpr, AffineKind, Body, Builder, DYNAMIC, Op, TypeKind, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashMap;

use crate::emit::{Sizes, Window, extract, loop_nest, sizes, windowed};

/// A `linalg.generic` that yields an element of a table. Only that element's last subscript depends
/// on the last loop, and is its counter.
pub(super) struct Lookup {
    /// Each input, with its argument in the region and its subscripts.
    inputs: Vec<(Value, Value, Vec<AffineExpr>)>,
    output: Value,
    /// The ops that find the row.
    ops: Vec<Op>,
    table: Value,
    row: Values,
    length: i64,
}

impl Lookup {
    pub(super) fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let cx = body.cx();
        let view = Structured::of(body, op)?;
        let mut ops = Vec::from_iter(body.ops(view.block));
        let yielded = linalg::YieldOp::of(body, ops.pop()?)?.values();
        let access = tensor::ExtractOp::of(body, ops.pop()?)?;
        let (&column, row) = access.indices().split_last()?;
        let counter = linalg::IndexOp::of(body, body.defining_op(column)?)?;
        let (&[output], Some((own, maps))) = (&view.outputs[..], view.maps.split_last()) else {
            return None;
        };
        let last = view.iterators.len().checked_sub(1)?;
        let length = *tensor::shape_of(body, output).last()?;
        let width = *tensor::shape_of(body, access.tensor()).last()?;
        let is_counter =
            |dim: usize, subscript| cx.affine(subscript) == AffineKind::Dim(dim as u32);
        let copies_rows = yielded == [body.result(access.op)]
            && counter.dim() as usize == last
            && !view.iterators.contains(&IteratorType::Reduction)
            && own.results.len() == last + 1
            && own
                .results
                .iter()
                .enumerate()
                .all(|(dim, &it)| is_counter(dim, it))
            && length > 1
            && (width == DYNAMIC || width >= length);

        ops.retain(|&op| op != counter.op);
        let varying = [column, *body.args(view.block).last()?];
        let finds_row = |&op: &Op| {
            let is_pure = effects(body, op).difference(Effects::CONTEXTUAL).is_empty();
            (is_pure || body.kind(op) == cf::ASSERT)
                && body.regions(op).is_empty()
                && linalg::IndexOp::of(body, op).is_none_or(|it| it.dim() as usize != last)
                && !body.operands(op).iter().any(|it| varying.contains(it))
        };
        let is_outer = |&subscript: &AffineExpr| {
            matches!(
                cx.affine(subscript),
                AffineKind::Dim(_) | AffineKind::Constant(_)
            ) && !is_counter(last, subscript)
        };
        let is_lookup = copies_rows
            && ops.iter().all(finds_row)
            && !row.iter().any(|it| varying.contains(it))
            && body.defining_block(access.tensor()) != Some(view.block)
            && view.operands().all(|it| tensor::is_tensor(cx, body.ty(it)))
            && maps.iter().flat_map(|map| map.results).all(is_outer);
        let inputs = view.inputs.iter().zip(body.args(view.block)).zip(maps);
        is_lookup.then(|| Self {
            inputs: inputs
                .map(|((&input, &argument), map)| (input, argument, map.results.to_vec()))
                .collect(),
            output,
            ops,
            table: access.tensor(),
            row: row.into(),
            length,
        })
    }

    pub(super) fn emit(&self, e: &mut Builder<'_, '_>) -> Value {
        let cx = e.cx();
        let ty = e.ty(self.output);
        let row_type = cx.intern_type(TypeKind::Tensor {
            shape: &[self.length],
            element: cx.element_or_self(ty),
            encoding: None,
        });
        let mut extents = sizes(e, self.output);
        extents.pop();
        loop_nest(e, &extents, &[self.output], |e, counters, carried| {
            let mut copies = FxHashMap::default();
            for (input, argument, subscripts) in &self.inputs {
                let index = |&subscript| match cx.affine(subscript) {
                    AffineKind::Dim(dim) => counters[dim as usize],
                    _ => e.index(cx.affine_constant(subscript).expect("it is plain")),
                };
                let indices = Values::from_iter(subscripts.iter().map(index));
                copies.insert(*argument, extract(e, *input, &indices));
            }
            for &op in &self.ops {
                match linalg::IndexOp::of(e.body, op) {
                    Some(index) => {
                        copies.insert(e.body.result(op), counters[index.dim() as usize]);
                    }
                    None => {
                        e.copy(op, &mut copies);
                    }
                }
            }
            let found = Values::from_iter(self.row.iter().map(|it| *copies.get(it).unwrap_or(it)));
            let [from, to] = [&found[..], counters].map(|it| self.row_at(it));
            let row = windowed!(tensor::ExtractSliceOp, from, e, self.table).value(row_type);
            Values::from_slice(
                &[windowed!(tensor::InsertSliceOp, to, e, row, carried[0]).value(ty)],
            )
        })[0]
    }

    fn row_at(&self, subscripts: &[Value]) -> Window {
        let offsets = subscripts.iter().map(|&it| Mixed::Dynamic(it));
        let mut sizes = Sizes::from_elem(Mixed::Static(1), subscripts.len());
        sizes.push(Mixed::Static(self.length));
        Window::dense(offsets.chain([Mixed::Static(0)]).collect(), sizes)
    }
}
