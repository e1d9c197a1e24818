//! `--arm-sme-vector-legalization`: a vector of several tiles becomes one value for each, in
//! row-major order.
//!
//! The parts pass through functions, loops and branches. An op that cannot work on parts keeps its
//! whole vectors, which are put together before it and taken apart after it, in memory.

mod contractions;
mod ops;

use inreg_dialects::arm_sme::Tile;
use inreg_dialects::vector::{self, Vector, vector_type};
use inreg_dialects::{func, scf};
use inreg_ir::decl::Arity;
use inreg_ir::{Body, Builder, Context, Def, Op, Type, TypeKind, Users, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Values, drop_unused};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::emit::{extract, insert, undefined};
use crate::signatures::{defined_values, move_parameter_attrs, set_function_type};
use crate::types::{part_type, shape_of};

/// A vector of more tiles than this stays whole, since nearly all of it would be in memory anyway.
const MOST_TILES: i64 = 64;

/// How a vector is cut into tiles.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Grid {
    /// The size of a tile's side when `vscale` is 1.
    lanes: i64,
    counts: [i64; 2],
}

impl Grid {
    fn of(cx: &Context, ty: Type) -> Option<Self> {
        let vector =
            Vector::of(cx, ty).filter(|vector| vector.rank() == 2 && vector.scalable == 0b11)?;
        let lanes = Tile::holding(cx, vector.element)?.lanes();
        let counts = [vector.shape[0] / lanes, vector.shape[1] / lanes];
        let is_exact = vector.shape.iter().all(|size| size % lanes == 0);
        (is_exact && (2..=MOST_TILES).contains(&counts[0].saturating_mul(counts[1])))
            .then_some(Self { lanes, counts })
    }

    /// The row and the column of each tile.
    fn tiles(self) -> impl Iterator<Item = [i64; 2]> {
        (0..self.counts[0])
            .flat_map(move |row| (0..self.counts[1]).map(move |column| [row, column]))
    }

    fn part_type(self, cx: &Context, whole: Type) -> Type {
        vector_type(cx, [(self.lanes, true); 2], cx.element_or_self(whole))
    }

    /// The index of the first lane of the tile at `position` along a dimension.
    fn start(self, e: &mut Builder<'_, '_>, position: i64) -> Value {
        e.length((position * self.lanes, true))
    }

    /// The lanes of a vector of one dimension that go with the tile at `position`.
    fn segment(self, e: &mut Builder<'_, '_>, row: Value, position: i64) -> Value {
        let ty = vector_type(e.cx(), [(self.lanes, true)], shape_of(e.body, row).element);
        if ty == e.ty(row) {
            row
        } else {
            e.subvector(row, position * self.lanes, ty)
        }
    }
}

/// For each value that `types` are split into, its position among them, unless it is a part.
fn origins(cx: &Context, types: &[Type]) -> Vec<Option<usize>> {
    let each = |(at, &ty)| match Grid::of(cx, ty) {
        Some(grid) => vec![None; grid.tiles().count()],
        None => vec![Some(at)],
    };
    types.iter().enumerate().flat_map(each).collect()
}

/// Splits the vectors of every function, and first turns contractions into outer products where
/// that gives tiles.
pub fn split_into_tiles(body: &mut Body<'_>) {
    let mut users = Users::default();
    for function in body
        .items()
        .into_iter()
        .filter(|&op| body.kind(op) == func::FUNC)
        .collect::<Vec<_>>()
    {
        contractions::to_outer_products(body, function);
        let old = func::FuncOp::new(body, function).function_type();
        let new = convert(body.cx(), old);
        if new != old {
            let (inputs, results) = func::signature(body, function);
            let [inputs, results] = [inputs, results].map(|types| origins(body.cx(), types));
            move_parameter_attrs(body, function, &inputs, &results);
            set_function_type(body, function, new);
        }
        let changes = |value: &Value| {
            Grid::of(body.cx(), body.ty(*value)).is_some()
                || convert(body.cx(), body.ty(*value)) != body.ty(*value)
        };
        if body
            .walk(function)
            .any(|op| defined_values(body, op).iter().any(changes))
        {
            Splitter::default().run(body, function, &mut users);
        }
    }
}

/// What a function type becomes. Any other type stays.
fn convert(cx: &Context, ty: Type) -> Type {
    inreg_rewrite::convert_nested(ty, &|ty, inner| {
        let Some((inputs, results)) = cx.signature(ty) else {
            return ty;
        };
        let mut parts = |&ty: &Type| match Grid::of(cx, ty) {
            Some(grid) => vec![grid.part_type(cx, ty); grid.tiles().count()],
            None => vec![inner(ty)],
        };
        let [inputs, results] =
            [inputs, results].map(|types| types.iter().flat_map(&mut parts).collect::<Vec<_>>());
        cx.intern_type(TypeKind::Function {
            inputs: &inputs,
            results: &results,
        })
    })
}

/// Whether the op only hands on its last operands, its results and the arguments of its regions.
fn is_carrier(body: &Body<'_>, op: Op) -> bool {
    let is_call = matches!(
        body.kind(op),
        func::FUNC | func::CALL | func::CALL_INDIRECT | func::RETURN
    );
    let is_region = matches!(
        body.kind(op),
        scf::FOR | scf::IF | scf::WHILE | scf::INDEX_SWITCH | scf::EXECUTE_REGION
    );
    is_call || is_region || matches!(body.kind(op), scf::YIELD | scf::CONDITION)
}

#[derive(Default)]
struct Splitter {
    /// The parts of each value that is split. They exist before anything defines them.
    parts: FxHashMap<Value, Values>,
}

impl Splitter {
    fn run(mut self, body: &mut Body<'_>, function: Op, users: &mut Users) {
        let all: Vec<Op> = body
            .walk(function)
            .filter(|&op| !vector::is_masked(body, op))
            .collect();
        let by_parts: FxHashSet<Op> = all
            .iter()
            .copied()
            .filter(|&op| ops::grid_of(body, op).is_some())
            .collect();
        for &op in &all {
            for value in defined_values(body, op) {
                let is_branched_to = |block| {
                    body.region_of(block).and_then(|region| body.entry(region)) != Some(block)
                };
                let is_passed =
                    matches!(body.def(value), Def::Argument { block, .. } if is_branched_to(block));
                let ty = body.ty(value);
                let is_split = is_passed || is_carrier(body, op) || by_parts.contains(&op);
                body.set_type(value, convert(body.cx(), ty));
                if let Some(grid) = Grid::of(body.cx(), ty).filter(|_| is_split) {
                    let ty = grid.part_type(body.cx(), ty);
                    let location = body.value_location(value);
                    self.parts.insert(
                        value,
                        grid.tiles().map(|_| body.new_value(ty, location)).collect(),
                    );
                }
            }
        }
        // A comparison is made again on parts by each user that is split. So it comes last, if it
        // is still needed.
        let (comparisons, others): (Vec<Op>, Vec<Op>) =
            all.iter().partition(|&&op| ops::compares_parts(body, op));
        for op in others {
            let e = &mut Builder::before(body, op);
            if by_parts.contains(&op) {
                self.split_op(e, op);
            } else {
                self.pass_parts(e, op);
            }
        }
        by_parts.into_iter().for_each(|op| body.remove(op));
        users.compute(body, function);
        for op in comparisons {
            match users.count(body.result(op)) {
                0 => body.remove(op),
                _ => self.pass_parts(&mut Builder::before(body, op), op),
            }
        }
        body.refresh_inside(function);
        drop_unused(body, function);
    }

    /// Makes an op that stays hand on parts where it can, and gives it whole vectors where it
    /// cannot.
    fn pass_parts(&self, e: &mut Builder<'_, '_>, op: Op) {
        let groups = e.body.decl(op).map_or(0, |decl| decl.operands.len());
        let has_grid = |e: &Builder<'_, '_>| {
            crate::types::touches(e.body, op, |cx, ty| Grid::of(cx, ty).is_some())
        };
        if !is_carrier(e.body, op) {
            let users = if e.body.kind(op) == vector::MASK {
                e.body.walk(op).collect()
            } else {
                vec![op]
            };
            for user in users {
                for at in 0..e.body.operands(user).len() {
                    e.body.operands_mut(user)[at] = self.whole(e, e.body.operands(user)[at]);
                }
            }
        } else if has_grid(e) {
            let callee = usize::from(e.body.kind(op) == func::CALL_INDIRECT);
            let [inputs, results] = [&e.body.operands(op)[callee..], e.body.results(op)]
                .map(|values| origins(e.cx(), &e.types(values)));
            move_parameter_attrs(e.body, op, &inputs, &results);
            let last = groups.checked_sub(1).zip(e.body.decl(op));
            if let Some((last, decl)) =
                last.filter(|&(last, decl)| decl.operands[last].arity == Arity::Many)
            {
                let passed =
                    Values::from_slice(&e.body.operands(op)[e.body.operand_range(op, decl, last)]);
                let passed = self.flatten(e, &passed);
                e.body.retain_operands(op, last, |_| false);
                e.body.add_operands(op, last, &passed);
            }
            let results = self.defined_parts(e.body.results(op));
            e.body.retain_results(op, |_| false);
            e.body.add_results(op, &results);
        }
        for index in 0..e.body.edges(op).len() {
            let passed = self.flatten(
                e,
                &Values::from_slice(e.body.edge_args(e.body.edges(op)[index])),
            );
            e.body.retain_edge_args(op, index, |_| false);
            e.body.add_edge_args(op, index, &passed);
        }
        for block in e
            .body
            .regions(op)
            .iter()
            .flat_map(|&region| e.body.blocks(region))
            .collect::<Vec<_>>()
        {
            let args = self.defined_parts(e.body.args(block));
            e.body.retain_args(block, |_| false);
            e.body.add_args(block, &args);
        }
    }

    fn defined_parts(&self, values: &[Value]) -> Values {
        values
            .iter()
            .flat_map(|value| {
                self.parts
                    .get(value)
                    .map_or(std::slice::from_ref(value), |parts| parts)
            })
            .copied()
            .collect()
    }

    /// The values, with parts in the place of each that has a grid.
    fn flatten(&self, e: &mut Builder<'_, '_>, values: &[Value]) -> Values {
        let mut all = Values::new();
        for &value in values {
            match Grid::of(e.cx(), e.ty(value)) {
                Some(grid) => all.extend(
                    grid.tiles()
                        .map(|coordinates| self.part(e, value, grid, coordinates)),
                ),
                None => all.push(value),
            }
        }
        all
    }

    /// `value` itself, or if it is split, a vector that is put together from its parts.
    fn whole(&self, e: &mut Builder<'_, '_>, value: Value) -> Value {
        let (Some(parts), Some(grid)) = (self.parts.get(&value), Grid::of(e.cx(), e.ty(value)))
        else {
            return value;
        };
        let row_type = part_type(e.cx(), shape_of(e.body, value), 1);
        let rows = grid.start(e, 1);
        let init = undefined(e, e.ty(value));
        e.fold_loop((0, rows, 1), init, |e, index, mut whole| {
            for (position, band) in (0..).zip(parts.chunks(grid.counts[1] as usize)) {
                let mut row = undefined(e, row_type);
                for (column, &part) in (0..).zip(band) {
                    let segment = extract(e, part, &[index]);
                    row = e.with_subvector(row, column * grid.lanes, segment);
                }
                let start = grid.start(e, position);
                let index = e.add(start, index);
                whole = insert(e, row, whole, &[index]);
            }
            whole
        })
    }

    /// A copy of the part of a whole vector at these coordinates.
    fn window(
        &self,
        e: &mut Builder<'_, '_>,
        value: Value,
        grid: Grid,
        coordinates: [i64; 2],
    ) -> Value {
        let whole = self.whole(e, value);
        let rows = grid.start(e, 1);
        let start = grid.start(e, coordinates[0]);
        let init = undefined(e, grid.part_type(e.cx(), e.ty(value)));
        e.fold_loop((0, rows, 1), init, |e, index, part| {
            let from = e.add(start, index);
            let row = extract(e, whole, &[from]);
            let segment = grid.segment(e, row, coordinates[1]);
            insert(e, segment, part, &[index])
        })
    }
}
