//! Emitting linalg and tensor ops.

use inreg_dialects::linalg::{self, IteratorType};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::{memref, tensor};
use inreg_ir::{AffineKind, Attr, Body, Builder, DYNAMIC, Op, Point, Region, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;
use smallvec::SmallVec;

/// A number for each dimension.
pub(crate) type Sizes = SmallVec<[Mixed; 4]>;

/// The part of an array that a slice is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    pub(crate) offsets: Sizes,
    pub(crate) sizes: Sizes,
    pub(crate) strides: Sizes,
}

/// Starts the op `$op` on these operands and a window. All ops with a window have these setters.
macro_rules! windowed {
    ($op:ty, $window:expr, $($operand:expr),*) => {{
        let lists = [&$window.offsets, &$window.sizes, &$window.strides];
        let [offsets, sizes, strides] = lists.map(|list| $crate::emit::static_part(list));
        let values = lists.map(|list| $crate::emit::dynamic_part(list));
        <$op>::build($($operand,)* &offsets, &sizes, &strides).offsets(&values[0]).sizes(&values[1]).strides(&values[2])
    }};
}
pub(crate) use windowed;

impl Window {
    /// The window of a tensor op that has one.
    pub(crate) fn of(body: &Body<'_>, op: Op) -> Self {
        let op = tensor::WindowLike::new(body, op);
        Self {
            offsets: mixed(&op.static_offsets(), op.offsets()),
            sizes: mixed(&op.static_sizes(), op.sizes()),
            strides: mixed(&op.static_strides(), op.strides()),
        }
    }

    /// A window with strides of 1.
    pub(crate) fn dense(offsets: Sizes, sizes: Sizes) -> Self {
        let strides = sizes.iter().map(|_| Mixed::Static(1)).collect();
        Self {
            offsets,
            sizes,
            strides,
        }
    }
}

/// A list from its numbers, with the next of `values` for each that is `DYNAMIC`.
pub(crate) fn mixed(numbers: &[i64], values: &[Value]) -> Sizes {
    let mut values = values.iter();
    let item = |&number: &i64| match number {
        DYNAMIC => Mixed::Dynamic(*values.next().expect("the verifier counted the operands")),
        _ => Mixed::Static(number),
    };
    numbers.iter().map(item).collect()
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
            let dim = e.index(dim as i64);
            Mixed::Dynamic(if tensor::is_tensor(e.cx(), e.ty(array)) {
                tensor::DimOp::build(e, array, dim).value(Type::INDEX)
            } else {
                memref::DimOp::build(e, array, dim).value(Type::INDEX)
            })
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
    tensor::EmptyOp::build(e).dynamic_sizes(&sizes).value(ty)
}

/// `tensor.extract`
pub(crate) fn extract(e: &mut Builder<'_, '_>, source: Value, indices: &[Value]) -> Value {
    let element = e.cx().element_or_self(e.ty(source));
    tensor::ExtractOp::build(e, source)
        .indices(indices)
        .value(element)
}

/// `tensor.insert`
pub(crate) fn insert(
    e: &mut Builder<'_, '_>,
    scalar: Value,
    dest: Value,
    indices: &[Value],
) -> Value {
    let ty = e.ty(dest);
    tensor::InsertOp::build(e, scalar, dest)
        .indices(indices)
        .value(ty)
}

/// `tensor.insert_slice` of all of `source`, at `offsets`.
pub(crate) fn insert_at(
    e: &mut Builder<'_, '_>,
    source: Value,
    dest: Value,
    mut offsets: Sizes,
) -> Value {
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
    let ty = e.ty(dest);
    windowed!(tensor::InsertSliceOp, window, e, source, dest).value(ty)
}

/// `linalg.fill` of a tensor or a memref.
pub(crate) fn fill(e: &mut Builder<'_, '_>, value: Value, output: Value) -> Op {
    let region = element_region(e, &[value, output], |_, args| {
        Values::from_slice(&args[..1])
    });
    let results = results(e, &[output]);
    linalg::FillOp::build(e)
        .inputs(&[value])
        .outputs(&[output])
        .region(region)
        .build(&results)
}

/// The result of such a fill of a tensor.
pub(crate) fn filled(e: &mut Builder<'_, '_>, value: Value, output: Value) -> Value {
    let fill = fill(e, value, output);
    e.body.result(fill)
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
        &vec![IteratorType::Parallel; dims.len()],
        region,
    )
}

/// A `linalg.generic` that computes each element of the tensor `output` from its subscripts.
pub(crate) fn tabulate<'cx>(
    e: &mut Builder<'_, 'cx>,
    output: Value,
    compute: impl FnOnce(&mut Builder<'_, 'cx>, &[Value]) -> Value,
) -> Value {
    let rank = tensor::shape_of(e.body, output).len() as i64;
    map(e, &[], &[output], |e, _| {
        let counter = |dim| linalg::IndexOp::build(e, dim).value(Type::INDEX);
        let subscripts: Values = (0..rank).map(counter).collect();
        Values::from_slice(&[compute(e, &subscripts)])
    })[0]
}

/// `linalg.generic`
pub(crate) fn generic(
    e: &mut Builder<'_, '_>,
    [inputs, outputs]: [&[Value]; 2],
    maps: &[Attr],
    iterators: &[IteratorType],
    region: Region,
) -> Values {
    let cx = e.cx();
    let results = results(e, outputs);
    let case = |&kind| linalg::attrs::IteratorTypeAttr::build(cx, kind).build();
    let iterators = Vec::from_iter(iterators.iter().map(case));
    let op = linalg::GenericOp::build(e, maps, &iterators)
        .inputs(inputs)
        .outputs(outputs)
        .region(region)
        .build(&results);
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
    linalg::YieldOp::build(&mut inner)
        .values(&yielded)
        .build(&[]);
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
                args = Values::from_slice(values);
                block = e.body.defining_block(counter);
                counters.push(counter);
                args.clone()
            });
        last.inspect(|&outer| e.body.operands_mut(outer).copy_from_slice(&made));
        results.get_or_insert(made);
        last = block.and_then(|block| e.body.last_op(block));
        carried = args;
        point = Point::Before(last.expect("the loop has a terminator"));
    }
    let next = inner(&mut e.at(point), &counters, &carried);
    last.inspect(|&innermost| e.body.operands_mut(innermost).copy_from_slice(&next));
    results.unwrap_or_default()
}
