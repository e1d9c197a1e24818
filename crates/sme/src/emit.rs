//! Emitting vector and arm_sme ops, and loops of blocks.

use inreg_dialects::arm_sme::{self, Layout, Product, Tile};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::{self, CombiningKind, Dim, Vector, vector_type};
use inreg_dialects::{arith, llvm, math};
use inreg_ir::{Attr, Builder, DYNAMIC, Op, OpKind, Point, Type, Value};
use inreg_lower::Combiner;
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};

use crate::types::{has_rows, is_tile, part_type, shape_of};

/// The number of elements along a dimension.
pub(crate) fn length(e: &mut Builder<'_, '_>, (size, is_scalable): Dim) -> Value {
    if !is_scalable || size == 0 {
        return e.index(size);
    }
    let vscale = e.value(vector::VSCALE, &[], Type::INDEX, &[]);
    e.mul(vscale, size)
}

/// A value of any content.
pub(crate) fn undefined(e: &mut Builder<'_, '_>, ty: Type) -> Value {
    if is_tile(e.cx(), ty) {
        e.value(arm_sme::GET_TILE, &[], ty, &[])
    } else {
        e.poison(ty)
    }
}

/// `scalar` in each lane of a `ty`, or itself if that is its type.
pub(crate) fn splat(e: &mut Builder<'_, '_>, scalar: Value, ty: Type) -> Value {
    e.cast(vector::BROADCAST, scalar, ty)
}

pub(crate) fn create_mask(e: &mut Builder<'_, '_>, dims: &[Dim], bounds: &[Value]) -> Value {
    e.value(
        vector::CREATE_MASK,
        bounds,
        vector_type(e.cx(), dims.iter().copied(), Type::I1),
        &[],
    )
}

/// The predicate with every lane of a slice on.
pub(crate) fn all_lanes(e: &mut Builder<'_, '_>, tile: Tile) -> Value {
    e.int(tile.predicate_type(e.cx()), 1)
}

/// The results of the op that `emit` makes, which is put in a `vector.mask` if there is a mask.
pub(crate) fn masked(
    e: &mut Builder<'_, '_>,
    mask: Option<Value>,
    emit: impl FnOnce(&mut Builder<'_, '_>) -> Op,
) -> Values {
    let mut op = emit(e);
    if let Some(mask) = mask {
        let (region, block) = e.new_region(&[]);
        let results = Values::from_slice(e.body.results(op));
        e.body.remove(op);
        e.body.insert(Point::End(block), op);
        e.at(Point::End(block))
            .emit(vector::YIELD, &results, &[], &[]);
        op = e.build(vector::MASK, &e.types(&results), |op| {
            op.operands(&[mask]).region(region)
        });
    }
    Values::from_slice(e.body.results(op))
}

/// Both conditions, of which either may be absent.
pub(crate) fn both(e: &mut Builder<'_, '_>, a: Option<Value>, b: Option<Value>) -> Option<Value> {
    a.zip(b).map(|(a, b)| e.and(a, b)).or(a).or(b)
}

/// The indices of a `vector.extract` or `vector.insert`, as values.
pub(crate) fn position(e: &mut Builder<'_, '_>, op: Op) -> Values {
    vector::position(e.body, op)
        .into_iter()
        .map(|index| e.materialize(index, Type::INDEX))
        .collect()
}

/// The operands and the attribute that spell a position in `vector`.
fn spell_position(e: &Builder<'_, '_>, vector: Vector<'_>, at: &[Value]) -> (Values, Attr) {
    let fixed = |(&index, &size): (&Value, &i64)| {
        Mixed::Dynamic(index)
            .constant(e.body)
            .filter(|n| (0..size).contains(n))
    };
    let numbers: Vec<_> = at
        .iter()
        .zip(vector.shape)
        .map(|pair| fixed(pair).unwrap_or(DYNAMIC))
        .collect();
    let dynamic = at
        .iter()
        .zip(&numbers)
        .filter(|&(_, &number)| number == DYNAMIC)
        .map(|(&index, _)| index)
        .collect();
    (dynamic, e.cx().dense_array_attr(Type::I64, numbers))
}

/// Reads a part of a vector: through a slice if it is a tile.
pub(crate) fn extract(e: &mut Builder<'_, '_>, source: Value, at: &[Value]) -> Value {
    let cx = e.cx();
    let shape = shape_of(e.body, source);
    let ty = part_type(cx, shape, at.len());
    if ty == e.ty(source) {
        return source;
    }
    if is_tile(cx, e.ty(source)) && has_rows(cx, e.ty(source)) {
        let row = extract_slice(e, source, at[0], Layout::Horizontal);
        return extract(e, row, &at[1..]);
    }
    let (dynamic, position) = spell_position(e, shape, at);
    e.build_value(vector::EXTRACT, ty, |op| {
        op.operands(&[source])
            .group(&dynamic)
            .attr("static_position", position)
    })
}

/// Replaces a part of a vector: through a slice if it is a tile.
pub(crate) fn insert(
    e: &mut Builder<'_, '_>,
    mut part: Value,
    whole: Value,
    at: &[Value],
) -> Value {
    let cx = e.cx();
    let ty = e.ty(whole);
    if e.ty(part) == ty {
        return part;
    }
    if is_tile(cx, ty) && has_rows(cx, ty) {
        if at.len() == 2 {
            let row = extract_slice(e, whole, at[0], Layout::Horizontal);
            part = insert(e, part, row, &at[1..]);
        }
        return insert_slice(e, part, whole, at[0], Layout::Horizontal);
    }
    let (dynamic, position) = spell_position(e, shape_of(e.body, whole), at);
    e.build_value(vector::INSERT, ty, |op| {
        op.operands(&[part, whole])
            .group(&dynamic)
            .attr("static_position", position)
    })
}

pub(crate) fn extract_slice(
    e: &mut Builder<'_, '_>,
    tile: Value,
    index: Value,
    layout: Layout,
) -> Value {
    let ty = part_type(e.cx(), shape_of(e.body, tile), 1);
    let layout = layout.attr(e.cx());
    e.build_value(arm_sme::EXTRACT_TILE_SLICE, ty, |op| {
        op.operands(&[tile, index]).attr("layout", layout)
    })
}

pub(crate) fn insert_slice(
    e: &mut Builder<'_, '_>,
    slice: Value,
    tile: Value,
    index: Value,
    layout: Layout,
) -> Value {
    let ty = e.ty(tile);
    let layout = layout.attr(e.cx());
    e.build_value(arm_sme::INSERT_TILE_SLICE, ty, |op| {
        op.operands(&[slice, tile, index]).attr("layout", layout)
    })
}

/// An `arm_sme.outerproduct` that adds, or a widening product of this kind.
pub(crate) fn product(e: &mut Builder<'_, '_>, kind: OpKind, parts: Product, ty: Type) -> Value {
    let mask = |side: usize| parts.masks.map(|masks| masks[side]);
    e.build_value(kind, ty, |op| {
        op.operands(&parts.factors)
            .group(mask(0).as_slice())
            .group(mask(1).as_slice())
            .group(parts.acc.as_slice())
    })
}

/// Loads a vector. The lanes that are off in a mask come from the value that is paired with it.
pub(crate) fn load(
    e: &mut Builder<'_, '_>,
    ty: Type,
    base: Value,
    at: &[Value],
    mask: Option<[Value; 2]>,
) -> Value {
    match mask {
        Some(mask) => e.build_value(vector::MASKEDLOAD, ty, |op| {
            op.operands(&[base]).group(at).operands(&mask)
        }),
        None => e.build_value(vector::LOAD, ty, |op| op.operands(&[base]).group(at)),
    }
}

pub(crate) fn store(
    e: &mut Builder<'_, '_>,
    value: Value,
    base: Value,
    at: &[Value],
    mask: Option<Value>,
) {
    match mask {
        Some(mask) => e.build(vector::MASKEDSTORE, &[], |op| {
            op.operands(&[base]).group(at).operands(&[mask, value])
        }),
        None => e.build(vector::STORE, &[], |op| {
            op.operands(&[value, base]).group(at)
        }),
    };
}

/// The type of a memref with the shape of a vector.
pub(crate) fn buffer_type(e: &Builder<'_, '_>, vector: Vector<'_>) -> Type {
    let shape: Vec<i64> = vector
        .dims()
        .map(|(size, is_scalable)| if is_scalable { DYNAMIC } else { size })
        .collect();
    e.memref_type(&shape, vector.element)
}

/// Such a memref on the stack, allocated once at the start of the function.
pub(crate) fn stack_buffer(e: &mut Builder<'_, '_>, vector: Vector<'_>) -> Value {
    let e = &mut e.at(e.function_start());
    let sizes: Values = vector
        .dims()
        .filter(|dim| dim.1)
        .map(|dim| length(e, dim))
        .collect();
    e.alloca(buffer_type(e, vector), &sizes)
}

pub(crate) fn combine(e: &mut Builder<'_, '_>, kind: CombiningKind, a: Value, b: Value) -> Value {
    Combiner::of(kind, e.is_float(e.ty(a))).combine(e, a, b)
}

/// Combines a product with `acc`. A sum of floats rounds once.
pub(crate) fn accumulate(
    e: &mut Builder<'_, '_>,
    kind: CombiningKind,
    [a, b]: [Value; 2],
    acc: Value,
) -> Value {
    if kind == CombiningKind::Add && e.is_float(e.ty(a)) {
        return e.value(math::FMA, &[a, b, acc], e.ty(a), &[]);
    }
    let product = combine(e, CombiningKind::Mul, a, b);
    combine(e, kind, product, acc)
}

/// The dialects in which a loop of blocks is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    Cf,
    Llvm,
}

/// A loop of blocks from 0 to `count`, an `i64` that must be positive. `body` gets the counter and
/// the carried values, and returns the next ones; it may split its block. The emitter must be
/// before an op, and stays there.
pub(crate) fn block_loop<'cx>(
    e: &mut Builder<'_, 'cx>,
    level: Level,
    count: Value,
    inits: &[Value],
    body: impl FnOnce(&mut Builder<'_, 'cx>, Value, &[Value]) -> Values,
) -> Values {
    let Point::Before(next) = e.point else {
        panic!("a loop of blocks goes before an op")
    };
    let before = e.body.block_of(next).expect("the op is in a block");
    let [zero, one] = [0, 1].map(|n| {
        if level == Level::Cf {
            e.int(Type::I64, n)
        } else {
            llvm_int(e, Type::I64, n)
        }
    });
    let after = e.body.split_block(before, Some(next));
    let head = e.body.split_block(before, None);
    let first: Values = std::iter::once(zero).chain(inits.iter().copied()).collect();
    let args: Values = e
        .types(&first)
        .into_iter()
        .map(|ty| e.body.add_arg(head, ty, e.location))
        .collect();
    let (jump, branch) = match level {
        Level::Cf => (inreg_dialects::cf::BR, inreg_dialects::cf::COND_BR),
        Level::Llvm => (llvm::BR, llvm::COND_BR),
    };
    e.at(Point::End(before))
        .build(jump, &[], |op| op.edge(head, &first));

    let latch = &mut e.at(Point::End(head));
    let counter = latch.value(
        if level == Level::Cf {
            arith::ADDI
        } else {
            llvm::ADD
        },
        &[args[0], one],
        Type::I64,
        &[],
    );
    let differs = [(
        "predicate",
        latch.cx().int_attr(Type::I64, Compare::Ne as i64),
    )];
    let again = latch.value(
        if level == Level::Cf {
            arith::CMPI
        } else {
            llvm::ICMP
        },
        &[counter, count],
        Type::I1,
        &differs,
    );
    let back = latch.build(branch, &[], |op| {
        op.operands(&[again])
            .edge(head, &[counter])
            .edge(after, &[])
    });
    let step = e.body.defining_op(counter).expect("an op made it");
    let results = body(&mut e.at(Point::Before(step)), args[0], &args[1..]);
    e.body.add_edge_args(back, 0, &results);
    results
}

/// An integer as an `llvm.mlir.constant`.
pub(crate) fn llvm_int(e: &mut Builder<'_, '_>, ty: Type, number: i64) -> Value {
    e.value(
        llvm::MLIR_CONSTANT,
        &[],
        ty,
        &[("value", e.cx().int_attr(ty, number))],
    )
}

/// The address `count` elements after `pointer`.
pub(crate) fn advance(
    e: &mut Builder<'_, '_>,
    pointer: Value,
    element: Type,
    count: Value,
) -> Value {
    if e.body.int_constant_of(count) == Some(0) {
        return pointer;
    }
    let indices = e
        .cx()
        .dense_array_attr(Type::I32, [llvm::GepIndex::DYNAMIC.into()]);
    let attrs = [
        ("rawConstantIndices", indices),
        ("elem_type", e.cx().type_attr(element)),
    ];
    e.value(
        llvm::GETELEMENTPTR,
        &[pointer, count],
        e.ty(pointer),
        &attrs,
    )
}
