//! Emitting linalg and tensor ops.

use inreg_dialects::linalg::{self, IteratorKind};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::{memref, tensor};
use inreg_ir::{
    AffineKind, Attr, Builder, Context, DYNAMIC, Op, OpBuilder, Point, Region, Type, Value,
};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;
use smallvec::SmallVec;

/// A number for each dimension.
pub(crate) type Sizes = SmallVec<[Mixed; 4]>;

/// The offsets, sizes and strides of a slice.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Window(pub(crate) [Sizes; 3]);

const WINDOW_LISTS: [(&str, &str); 3] = [
    ("offsets", "static_offsets"),
    ("sizes", "static_sizes"),
    ("strides", "static_strides"),
];

impl Window {
    pub(crate) fn of(body: &inreg_ir::Body<'_>, op: Op) -> Self {
        Self(WINDOW_LISTS.map(|(group, attr)| Mixed::list(body, op, group, attr)))
    }

    /// A window with strides of 1.
    pub(crate) fn dense(offsets: Sizes, sizes: Sizes) -> Self {
        let strides = sizes.iter().map(|_| Mixed::Static(1)).collect();
        Self([offsets, sizes, strides])
    }

    /// Gives an op the three lists.
    pub(crate) fn describe<'a, 'b, 'cx>(
        &self,
        cx: &Context,
        op: OpBuilder<'a, 'b, 'cx>,
    ) -> OpBuilder<'a, 'b, 'cx> {
        self.0
            .iter()
            .zip(WINDOW_LISTS)
            .fold(op, |op, (list, (_, attr))| {
                op.group(&dynamic_part(list))
                    .attr(attr, cx.dense_array_attr(Type::I64, static_part(list)))
            })
    }
}

/// The numbers of a list, with `DYNAMIC` for each value.
pub(crate) fn static_part(list: &[Mixed]) -> SmallVec<[i64; 4]> {
    list.iter()
        .map(|item| {
            if let Mixed::Static(number) = *item {
                number
            } else {
                DYNAMIC
            }
        })
        .collect()
}

/// The values of a list.
pub(crate) fn dynamic_part(list: &[Mixed]) -> Values {
    list.iter()
        .filter_map(|item| {
            if let Mixed::Dynamic(value) = *item {
                Some(value)
            } else {
                None
            }
        })
        .collect()
}

/// The size of a dimension of a ranked tensor or memref.
pub(crate) fn size(e: &mut Builder<'_, '_>, array: Value, dim: usize) -> Mixed {
    match tensor::shape_of(e.body, array)[dim] {
        DYNAMIC => {
            let kind = if tensor::is_tensor(e.cx(), e.ty(array)) {
                tensor::DIM
            } else {
                memref::DIM
            };
            let dim = e.index(dim as i64);
            Mixed::Dynamic(e.value(kind, &[array, dim], Type::INDEX, &[]))
        }
        size => Mixed::Static(size),
    }
}

/// The sizes of a ranked tensor or memref.
pub(crate) fn sizes(e: &mut Builder<'_, '_>, array: Value) -> Sizes {
    (0..tensor::shape_of(e.body, array).len())
        .map(|dim| size(e, array, dim))
        .collect()
}

/// A value for each `?` in a ranked type. `size` gives it from the dimension.
pub(crate) fn dynamic_sizes<'cx>(
    e: &mut Builder<'_, 'cx>,
    ty: Type,
    mut size: impl FnMut(&mut Builder<'_, 'cx>, usize) -> Mixed,
) -> Values {
    let shape = e.cx().ty(ty).shape().expect("the type has a rank");
    let value = |dim| {
        let size = size(e, dim);
        e.materialize(size, Type::INDEX)
    };
    (0..shape.len())
        .filter(|&dim| shape[dim] == DYNAMIC)
        .map(value)
        .collect()
}

/// `tensor.empty`, with its dynamic sizes from `size`.
pub(crate) fn empty<'cx>(
    e: &mut Builder<'_, 'cx>,
    ty: Type,
    size: impl FnMut(&mut Builder<'_, 'cx>, usize) -> Mixed,
) -> Value {
    let sizes = dynamic_sizes(e, ty, size);
    e.value(tensor::EMPTY, &sizes, ty, &[])
}

/// `tensor.extract`
pub(crate) fn extract(e: &mut Builder<'_, '_>, source: Value, indices: &[Value]) -> Value {
    e.value(
        tensor::EXTRACT,
        &[&[source], indices].concat(),
        e.cx().element_or_self(e.ty(source)),
        &[],
    )
}

/// `tensor.insert`
pub(crate) fn insert(
    e: &mut Builder<'_, '_>,
    scalar: Value,
    dest: Value,
    indices: &[Value],
) -> Value {
    e.value(
        tensor::INSERT,
        &[&[scalar, dest], indices].concat(),
        e.ty(dest),
        &[],
    )
}

/// `tensor.insert_slice` of all of `source`, at `offsets`.
pub(crate) fn insert_at(
    e: &mut Builder<'_, '_>,
    source: Value,
    dest: Value,
    mut offsets: Sizes,
) -> Value {
    let cx = e.cx();
    let sizes = sizes(e, source);
    for (dim, &bound) in tensor::shape_of(e.body, dest).iter().enumerate() {
        // An empty part may start at the very end, which a static offset is not allowed to.
        if let [offset, size] = static_part(&[offsets[dim], sizes[dim]])[..]
            && bound != DYNAMIC
            && offset.saturating_add(size.max(1)) > bound
        {
            offsets[dim] = Mixed::Dynamic(e.index(offset));
        }
    }
    let window = Window::dense(offsets, sizes);
    e.build_value(tensor::INSERT_SLICE, e.ty(dest), |op| {
        window.describe(cx, op.operands(&[source, dest]))
    })
}

/// `linalg.fill` of a tensor or a memref.
pub(crate) fn fill(e: &mut Builder<'_, '_>, value: Value, output: Value) -> Op {
    let region = element_region(e, &[value, output], |_, args| {
        Values::from_slice(&args[..1])
    });
    let results = results(e, &[output]);
    e.build(linalg::FILL, &results, |op| {
        op.group(&[value]).group(&[output]).region(region)
    })
}

/// A `linalg.generic` that computes the elements of `outputs` from those at the same place in
/// `inputs`.
pub(crate) fn map<'cx>(
    e: &mut Builder<'_, 'cx>,
    inputs: &[Value],
    outputs: &[Value],
    compute: impl FnOnce(&mut Builder<'_, 'cx>, &[Value]) -> Values,
) -> Values {
    let cx = e.cx();
    let rank = tensor::shape_of(e.body, outputs[0]).len() as u32;
    let operands = [inputs, outputs].concat();
    let dims: Vec<_> = (0..rank)
        .map(|dim| cx.affine_expr(AffineKind::Dim(dim)))
        .collect();
    let maps = vec![cx.affine_map_attr(rank, 0, &dims); operands.len()];
    let region = element_region(e, &operands, compute);
    generic(
        e,
        [inputs, outputs],
        &maps,
        &vec![IteratorKind::Parallel; dims.len()],
        region,
    )
}

/// A `linalg.generic` that computes each element of the tensor `output` from its subscripts.
pub(crate) fn tabulate<'cx>(
    e: &mut Builder<'_, 'cx>,
    output: Value,
    compute: impl FnOnce(&mut Builder<'_, 'cx>, &[Value]) -> Value,
) -> Value {
    let cx = e.cx();
    let rank = tensor::shape_of(e.body, output).len() as i64;
    map(e, &[], &[output], |e, _| {
        let counter = |dim| {
            e.value(
                linalg::INDEX,
                &[],
                Type::INDEX,
                &[("dim", cx.int_attr(Type::I64, dim))],
            )
        };
        let subscripts: Values = (0..rank).map(counter).collect();
        Values::from_slice(&[compute(e, &subscripts)])
    })[0]
}

/// `linalg.generic`
pub(crate) fn generic(
    e: &mut Builder<'_, '_>,
    [inputs, outputs]: [&[Value]; 2],
    maps: &[Attr],
    iterators: &[IteratorKind],
    region: Region,
) -> Values {
    let cx = e.cx();
    let results = results(e, outputs);
    let case = |&kind: &IteratorKind| {
        cx.dialect_attr(
            linalg::attrs::ITERATOR_TYPE,
            &[("value", cx.int_attr(Type::I32, kind as i64))],
        )
    };
    let iterators = cx.array_attr(&iterators.iter().map(case).collect::<Vec<_>>());
    let op = e.build(linalg::GENERIC, &results, |op| {
        let op = op.group(inputs).group(outputs).region(region);
        op.attr("indexing_maps", cx.array_attr(maps))
            .attr("iterator_types", iterators)
    });
    Values::from_slice(e.body.results(op))
}

/// The region of a structured op. `compute` gets an element of each operand, and returns what is
/// yielded.
pub(crate) fn element_region<'cx>(
    e: &mut Builder<'_, 'cx>,
    operands: &[Value],
    compute: impl FnOnce(&mut Builder<'_, 'cx>, &[Value]) -> Values,
) -> Region {
    let types: Vec<Type> = operands
        .iter()
        .map(|&operand| linalg::element(e.cx(), e.ty(operand)))
        .collect();
    let (region, block) = e.new_region(&types);
    let args = Values::from_slice(e.body.args(block));
    let mut inner = e.at(Point::End(block));
    let yielded = compute(&mut inner, &args);
    inner.emit(linalg::YIELD, &yielded, &[], &[]);
    region
}

fn results(e: &Builder<'_, '_>, outputs: &[Value]) -> Vec<Type> {
    e.body
        .types(outputs)
        .filter(|&ty| tensor::is_tensor(e.cx(), ty))
        .collect()
}

/// A loop for each of `extents`, the first outermost. `inner` gets their counters and the carried
/// values, and returns the next ones.
pub(crate) fn loop_nest<'cx>(
    e: &mut Builder<'_, 'cx>,
    extents: &[Mixed],
    inits: &[Value],
    inner: impl FnOnce(&mut Builder<'_, 'cx>, &[Value], &[Value]) -> Values,
) -> Values {
    if extents.is_empty() {
        return inner(e, &[], inits);
    }
    let zero = e.index(0);
    let one = e.index(1);
    let ends: Values = extents
        .iter()
        .map(|&extent| e.materialize(extent, Type::INDEX))
        .collect();
    let mut counters = Values::new();
    let mut carried = Values::from_slice(inits);
    let mut point = e.point;
    // Each loop is made empty, and the next goes before its terminator.
    let mut results = None;
    let mut last = None;
    for end in ends {
        let mut args = Values::new();
        let mut block = None;
        let made = e
            .at(point)
            .for_loop((zero, end, one), &carried, |e, counter, values| {
                (args, block) = (Values::from_slice(values), e.body.defining_block(counter));
                counters.push(counter);
                args.clone()
            });
        last.inspect(|&outer| e.body.operands_mut(outer).copy_from_slice(&made));
        results.get_or_insert(made);
        last = block.and_then(|block| e.body.last_op(block));
        (carried, point) = (
            args,
            Point::Before(last.expect("the loop has a terminator")),
        );
    }
    let next = inner(&mut e.at(point), &counters, &carried);
    last.inspect(|&innermost| e.body.operands_mut(innermost).copy_from_slice(&next));
    results.unwrap_or_default()
}
