//! One view of every structured op: `generic`, `map`, `reduce` and the named ops.

use inreg_ir::{
    AffineKind, AffineMap, Attr, Block, Body, Context, Op, OpKind, Type, TypeKind, Value, ensure,
};
use smallvec::{SmallVec, smallvec};

use super::named::{Named, maps, named};
use super::{
    BROADCAST, BroadcastOp, GENERIC, GenericOp, IteratorType, MAP, REDUCE, ReduceOp, TRANSPOSE,
    TransposeOp, WindowedLike, attrs,
};
use crate::mixed::numbers;
use crate::rules::{block, expect_count};

/// A perfect nest of loops, each counting from 0. At each point, `block` takes the element of each
/// operand that the operand's map selects, and yields the new elements of the outputs.
///
/// A scalar or a vector is its own element, and its map has no results. Go by `block` and not by
/// the op's name: the generic form lets a named op hold any region.
#[derive(Clone, Debug)]
pub struct Structured<'cx> {
    /// The op.
    pub op: Op,
    /// What it reads: memrefs, tensors and scalars.
    pub inputs: SmallVec<[Value; 4]>,
    /// The memrefs that it updates, or the tensors that its results start from.
    pub outputs: SmallVec<[Value; 2]>,
    /// From the loops' counters to subscripts: a map for each input, then one for each output. None
    /// has symbols.
    pub maps: SmallVec<[AffineMap<'cx>; 4]>,
    /// The kind of each loop, the outermost first.
    pub iterators: SmallVec<[IteratorType; 8]>,
    /// The one block of its region, which has an argument for each operand and ends in
    /// `linalg.yield`.
    pub block: Block,
}

/// Whether ops of this kind have a [`Structured`] view.
pub fn is_structured(kind: OpKind) -> bool {
    matches!(kind, GENERIC | MAP | REDUCE) || named(kind).is_some()
}

/// The shape that a structured op loops over in an operand of type `ty`.
pub(super) fn looped_shape(cx: &Context, ty: Type) -> &[i64] {
    match cx.ty(ty) {
        TypeKind::Tensor { shape, .. } | TypeKind::MemRef { shape, .. } => shape,
        _ => &[],
    }
}

/// What the region takes for an operand of type `ty`.
pub fn element(cx: &Context, ty: Type) -> Type {
    if matches!(cx.ty(ty), TypeKind::Vector { .. }) {
        ty
    } else {
        cx.element_or_self(ty)
    }
}

/// Whether each point of the loops selects another element, and all elements are selected.
pub fn is_permutation(cx: &Context, map: AffineMap<'_>) -> bool {
    let is_result = |dim| {
        map.results
            .iter()
            .any(|&result| cx.affine(result) == AffineKind::Dim(dim))
    };
    map.results.len() == map.dims as usize && (0..map.dims).all(is_result)
}

/// The map from `loops` counters to those at `dims`.
pub(super) fn projection(cx: &Context, loops: usize, dims: impl Iterator<Item = usize>) -> Attr {
    let results: Vec<_> = dims
        .map(|dim| cx.affine_expr(AffineKind::Dim(dim as u32)))
        .collect();
    cx.affine_map_attr(loops as u32, 0, &results)
}

impl<'cx> Structured<'cx> {
    /// The view of a verified op, if it is structured.
    pub fn of(body: &Body<'cx>, op: Op) -> Option<Self> {
        is_structured(body.kind(op)).then(|| Self::derive(body, op).expect("the op was verified"))
    }

    /// The inputs, then the outputs.
    pub fn operands(&self) -> impl Iterator<Item = Value> + Clone {
        self.inputs.iter().chain(&self.outputs).copied()
    }

    /// What says how often the loop `dim` runs: the first operand, and its dimension, that the loop
    /// alone indexes.
    pub fn extent(&self, cx: &Context, dim: usize) -> (Value, usize) {
        self.find_extent(cx, dim)
            .expect("the verifier found a size for each loop")
    }

    pub(super) fn find_extent(&self, cx: &Context, dim: usize) -> Option<(Value, usize)> {
        let is_counter = |&result: &_| cx.affine(result) == AffineKind::Dim(dim as u32);
        self.operands()
            .zip(&self.maps)
            .find_map(|(operand, map)| Some((operand, map.results.iter().position(is_counter)?)))
    }

    /// Whether the region uses the element of the operand at `index`.
    pub fn reads(&self, body: &Body<'_>, index: usize) -> bool {
        let argument = body.args(self.block)[index];
        body.walk(self.op)
            .skip(1)
            .any(|inner| body.used_values(inner).any(|used| used == argument))
    }

    /// The view of an op that meets its declaration, or why its attributes give it no loops.
    pub(super) fn derive(body: &Body<'cx>, op: Op) -> Result<Self, String> {
        let cx = body.cx();
        let group = |name| body.operand_group(op, name);
        let inputs = group("inputs");
        let outputs = group("outputs");
        let row = named(body.kind(op));
        if let Some(row) = row {
            expect_count(
                "input(s)",
                row.formula.inputs(cx, body.attrs(op)),
                inputs.len(),
            )?;
            expect_count("output(s)", 1, outputs.len())?;
        }
        let array = |name| body.attr(op, name).and_then(|items| cx.as_array(items));
        let declares_maps = body
            .decl(op)
            .is_some_and(|decl| decl.attr(GenericOp::INDEXING_MAPS).is_some());
        let maps = match (
            array(GenericOp::INDEXING_MAPS).filter(|_| declares_maps),
            row,
        ) {
            (Some(maps), _) => maps.to_vec(),
            (None, Some(row)) if !row.indexing.is_empty() => maps(
                cx,
                row.indexing,
                &window_steps(body, op, row, WindowedLike::STRIDES)?,
                &window_steps(body, op, row, WindowedLike::DILATIONS)?,
            ),
            (None, _) => maps_by_rank(body, op)?,
        };
        let maps: SmallVec<[_; 4]> = maps
            .into_iter()
            .filter_map(|map| cx.as_affine_map(map))
            .collect();
        expect_count(
            "indexing map(s), one for each operand",
            inputs.len() + outputs.len(),
            maps.len(),
        )?;
        let kind = |is_parallel| {
            if is_parallel {
                IteratorType::Parallel
            } else {
                IteratorType::Reduction
            }
        };
        let iterators = match (
            array(GenericOp::ITERATOR_TYPES).filter(|_| body.kind(op) == GENERIC),
            maps.last(),
        ) {
            (Some(kinds), _) => kinds
                .iter()
                .map(|&case| {
                    attrs::IteratorTypeAttr::of(cx, case)
                        .expect("the op meets its declaration")
                        .value()
                })
                .collect(),
            (None, output) => {
                let output = output.expect("the op has an output");
                let is_kept = |dim| {
                    output
                        .results
                        .iter()
                        .any(|&result| cx.affine(result) == AffineKind::Dim(dim))
                };
                (0..output.dims).map(|dim| kind(is_kept(dim))).collect()
            }
        };
        Ok(Self {
            op,
            inputs: inputs.into(),
            outputs: outputs.into(),
            maps,
            iterators,
            block: block(body, op, 0),
        })
    }
}

/// The strides or the dilations of a convolution or a pooling.
fn window_steps(
    body: &Body<'_>,
    op: Op,
    row: Named,
    name: &str,
) -> Result<SmallVec<[i64; 4]>, String> {
    let cx = body.cx();
    let rank = row.window_rank();
    let is_declared = body.decl(op).is_some_and(|decl| decl.attr(name).is_some());
    let Some(attr) = body.attr(op, name).filter(|_| is_declared) else {
        return Ok(smallvec![1; rank]);
    };
    let fits =
        |ty| cx.ty(ty).shape() == Some(&[rank as i64]) && cx.ty(ty).element() == Some(Type::I64);
    let steps = cx
        .attr(attr)
        .ty()
        .filter(|&ty| fits(ty))
        .and_then(|_| cx.as_ints(attr));
    steps
        .map(Iterator::collect)
        .ok_or_else(|| format!("needs '{name}' to be {rank} dense number(s) of type i64"))
}

/// The maps of an op that works at any rank.
fn maps_by_rank(body: &Body<'_>, op: Op) -> Result<Vec<Attr>, String> {
    let cx = body.cx();
    let operands = body.operands(op);
    let kind = body.kind(op);
    ensure!(!operands.is_empty(), "needs an input and an output");
    let rank_of = |value| looped_shape(cx, body.ty(value)).len();
    let rank = rank_of(if kind == REDUCE {
        operands[0]
    } else {
        operands[operands.len() - 1]
    });
    let identity = projection(cx, rank, 0..rank);
    let listed = |name| {
        let dims: Vec<usize> = numbers(body, op, name)
            .into_iter()
            .map(|dim| dim as usize)
            .collect();
        let is_valid = dims
            .iter()
            .enumerate()
            .all(|(at, dim)| *dim < rank && !dims[..at].contains(dim));
        ensure!(
            is_valid,
            "needs '{name}' to list distinct dimensions below {rank}"
        );
        Ok(dims)
    };
    let all_but =
        |dims: &[usize]| projection(cx, rank, (0..rank).filter(|dim| !dims.contains(dim)));
    Ok(match kind {
        BROADCAST => vec![all_but(&listed(BroadcastOp::DIMENSIONS)?), identity],
        REDUCE => {
            let dims = listed(ReduceOp::DIMENSIONS)?;
            let count = operands.len() / 2;
            ensure!(dims.is_sorted(), "needs its dimensions in increasing order");
            [vec![identity; count], vec![all_but(&dims); count]].concat()
        }
        TRANSPOSE => {
            let permutation = listed(TransposeOp::PERMUTATION)?;
            expect_count("dimension(s) in its permutation", rank, permutation.len())?;
            let inverse =
                (0..rank).filter_map(|dim| permutation.iter().position(|&source| source == dim));
            vec![projection(cx, rank, inverse), identity]
        }
        _ => {
            let is_scalar = |value| kind != MAP && rank_of(value) == 0;
            operands
                .iter()
                .map(|&value| {
                    if is_scalar(value) {
                        projection(cx, rank, 0..0)
                    } else {
                        identity
                    }
                })
                .collect()
        }
    })
}
