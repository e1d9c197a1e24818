//! Emitting vector and arm_sme ops, and loops of blocks.

use inreg_dialects::arm_sme::{self, Layout, Product, Tile};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::{self, CombiningKind, Vector};
use inreg_dialects::{arith, cf, llvm, math};
use inreg_ir::{Builder, DYNAMIC, Op, OpKind, Point, Type, Value};
use inreg_lower::Combiner;
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};

use crate::types::{has_rows, is_tile, part_type, shape_of};

/// A value of any content.
pub(crate) fn undefined(e: &mut Builder<'_, '_>, ty: Type) -> Value {
    if is_tile(e.cx(), ty) {
        arm_sme::GetTileOp::build(e).value(ty)
    } else {
        e.poison(ty)
    }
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
        vector::YieldOp::build(&mut e.at(Point::End(block)))
            .operands(&results)
            .build(&[]);
        let types = e.types(&results);
        op = vector::MaskOp::build(e, mask).region(region).build(&types);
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

/// A position in `vector`, with the constants that are inside it as numbers.
fn spell_position(e: &Builder<'_, '_>, vector: Vector<'_>, at: &[Value]) -> Vec<Mixed> {
    let spell = |(&index, &size): (&Value, &i64)| match e.body.int_constant_of(index) {
        Some(number) if (0..size).contains(&number) => Mixed::Static(number),
        _ => Mixed::Dynamic(index),
    };
    at.iter().zip(vector.shape).map(spell).collect()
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
    e.extract_at(source, &spell_position(e, shape, at), ty)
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
    e.insert_at(part, whole, &spell_position(e, shape_of(e.body, whole), at))
}

pub(crate) fn extract_slice(
    e: &mut Builder<'_, '_>,
    tile: Value,
    index: Value,
    layout: Layout,
) -> Value {
    let ty = part_type(e.cx(), shape_of(e.body, tile), 1);
    arm_sme::ExtractTileSliceOp::build(e, tile, index)
        .layout(layout)
        .value(ty)
}

pub(crate) fn insert_slice(
    e: &mut Builder<'_, '_>,
    slice: Value,
    tile: Value,
    index: Value,
    layout: Layout,
) -> Value {
    let ty = e.ty(tile);
    arm_sme::InsertTileSliceOp::build(e, slice, tile, index)
        .layout(layout)
        .value(ty)
}

/// An `arm_sme.outerproduct` that adds, or a widening product of this kind.
pub(crate) fn product(e: &mut Builder<'_, '_>, kind: OpKind, parts: Product, ty: Type) -> Value {
    let mask = |side: usize| parts.masks.map(|masks| masks[side]);
    // All products declare these operands, in this order.
    let optional = [mask(0), mask(1), parts.acc];
    let op = e.op(kind).operands(&parts.factors);
    optional
        .iter()
        .fold(op, |op, operand| op.group(operand.as_slice()))
        .value(ty)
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
        .map(|dim| e.length(dim))
        .collect();
    e.alloca(buffer_type(e, vector), &sizes)
}

pub(crate) fn combine(e: &mut Builder<'_, '_>, kind: CombiningKind, a: Value, b: Value) -> Value {
    Combiner::of(e, kind, e.ty(a)).combine(e, a, b)
}

/// Combines a product with `acc`. A sum of floats rounds once.
pub(crate) fn accumulate(
    e: &mut Builder<'_, '_>,
    kind: CombiningKind,
    [a, b]: [Value; 2],
    acc: Value,
) -> Value {
    if kind == CombiningKind::Add && e.is_float(e.ty(a)) {
        return e.apply(math::FMA, &[a, b, acc], e.ty(a));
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
    let [zero, one] = [0, 1].map(|number| match level {
        Level::Cf => e.int(Type::I64, number),
        Level::Llvm => e.i64(number),
    });
    let after = e.body.split_block(before, Some(next));
    let head = e.body.split_block(before, None);
    let first: Values = std::iter::once(zero).chain(inits.iter().copied()).collect();
    let args: Values = e
        .types(&first)
        .into_iter()
        .map(|ty| e.body.add_arg(head, ty, e.location))
        .collect();
    let (jump, add, branch) = match level {
        Level::Cf => (cf::BR, arith::ADDI, cf::COND_BR),
        Level::Llvm => (llvm::BR, llvm::ADD, llvm::COND_BR),
    };
    e.at(Point::End(before))
        .op(jump)
        .edge(head, &first)
        .build(&[]);

    let latch = &mut e.at(Point::End(head));
    let counter = latch.apply(add, &[args[0], one], Type::I64);
    let again = match level {
        Level::Cf => latch.compare(Compare::Ne, counter, count),
        Level::Llvm => {
            llvm::IcmpOp::build(latch, counter, count, llvm::ICmpPredicate::Ne).value(Type::I1)
        }
    };
    let back = latch
        .op(branch)
        .operands(&[again])
        .edge(head, &[counter])
        .edge(after, &[])
        .build(&[]);
    let step = e.body.defining_op(counter).expect("an op made it");
    let results = body(&mut e.at(Point::Before(step)), args[0], &args[1..]);
    e.body.add_edge_args(back, 0, &results);
    results
}
