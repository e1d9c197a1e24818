//! The irregular ops, taken apart. All of this assumes verified IR.

use std::iter::zip;

use inreg_ir::{AffineKind, Body, Op, Value, ensure};
use smallvec::{SmallVec, smallvec};

use super::{
    CombiningKind, ContractOp, Dim, ExtractOp, InsertOp, IteratorType, MASK, MaskOp, ReductionOp,
    TransferLike, TransferReadOp, TransferWriteOp, Vector, YIELD,
};
use crate::mixed::Mixed;
use crate::rules::expect_count;
use crate::views::support::wrapped_case;

/// The indices of a `vector.extract` or `vector.insert`.
pub fn position(body: &Body<'_>, op: Op) -> SmallVec<[Mixed; 4]> {
    let (numbers, values) = match ExtractOp::of(body, op) {
        Some(extract) => (extract.static_position(), extract.dynamic_position()),
        None => {
            let insert = InsertOp::new(body, op);
            (insert.static_position(), insert.dynamic_position())
        }
    };
    Mixed::merge(&numbers, values)
}

/// What a `vector.extract` gives or a `vector.insert` takes, and the vector that it is a part of.
pub fn part_and_whole(body: &Body<'_>, op: Op) -> Option<(Value, Value)> {
    let extracted = ExtractOp::of(body, op).map(|it| (it.result(), it.source()));
    extracted.or_else(|| InsertOp::of(body, op).map(|it| (it.value_to_store(), it.dest())))
}

impl CombiningKind {
    /// The kind of a reduction, a scan or a product.
    pub fn of(body: &Body<'_>, op: Op) -> Self {
        let kind = body.attr(op, ReductionOp::KIND);
        kind.map_or(Self::Add, |kind| wrapped_case(body.cx(), kind))
    }

    pub(super) fn suits_integers(self) -> bool {
        !matches!(
            self,
            Self::Minnumf | Self::Maxnumf | Self::Minimumf | Self::Maximumf
        )
    }

    pub(super) fn suits_floats(self) -> bool {
        matches!(self, Self::Add | Self::Mul) || !self.suits_integers()
    }
}

/// A `vector.transfer_read` or `vector.transfer_write`.
#[derive(Clone, Debug)]
pub struct Transfer {
    /// The memref or tensor.
    pub base: Value,
    /// Where the first lane is.
    pub indices: SmallVec<[Value; 4]>,
    /// What is read or written.
    pub vector: Value,
    /// What a read gives for lanes that are off or out of bounds. A write has none.
    pub padding: Option<Value>,
    /// Its own operand, not that of a `vector.mask` around it. Either has the dimensions that are
    /// not broadcast, in the order that they have in memory.
    pub mask: Option<Value>,
    /// For each dimension of the vector, the one of `base` that it runs along, unless it is
    /// broadcast. Dimensions that an element of `base` covers are left out.
    pub dims: SmallVec<[Option<usize>; 4]>,
    /// For each of those, whether it is promised to stay inside `base`.
    pub in_bounds: SmallVec<[bool; 4]>,
}

impl Transfer {
    /// The parts of a transfer.
    pub fn of(body: &Body<'_>, op: Op) -> Self {
        let cx = body.cx();
        let (base, indices, vector, padding, mask) = match TransferReadOp::of(body, op) {
            Some(it) => (
                it.base(),
                it.indices(),
                it.vector(),
                Some(it.padding()),
                it.mask(),
            ),
            None => {
                let it = TransferWriteOp::new(body, op);
                (
                    it.base(),
                    it.indices(),
                    it.value_to_store(),
                    None,
                    it.mask(),
                )
            }
        };
        let transfer = TransferLike::new(body, op);
        let map = cx
            .as_affine_map(transfer.permutation_map())
            .expect("it is declared a map");
        let in_bounds = transfer.in_bounds().iter();
        Self {
            base,
            indices: indices.into(),
            vector,
            padding,
            mask,
            dims: map
                .results
                .iter()
                .map(|&result| as_dim(cx.affine(result)))
                .collect(),
            in_bounds: in_bounds.map(|&flag| cx.as_int(flag) != Some(0)).collect(),
        }
    }
}

fn as_dim(expr: AffineKind) -> Option<usize> {
    match expr {
        AffineKind::Dim(dim) => Some(dim as usize),
        _ => None,
    }
}

/// A `vector.mask`.
#[derive(Clone, Copy, Debug)]
pub struct Masking {
    /// Which points of the op's iteration space are on.
    pub mask: Value,
    /// What the result holds where the mask is off.
    pub passthru: Option<Value>,
    /// The op that is masked. Without one, the region only yields values from outside.
    pub op: Option<Op>,
}

impl Masking {
    /// The parts of a `vector.mask`.
    pub fn of(body: &Body<'_>, op: Op) -> Self {
        let first = body.entry_of(op, 0).and_then(|block| body.first_op(block));
        let view = MaskOp::new(body, op);
        Self {
            mask: view.mask(),
            passthru: view.passthru(),
            op: first.filter(|&op| body.kind(op) != YIELD),
        }
    }

    /// The parts of the `vector.mask` that `op` is directly inside, if it is.
    pub fn around(body: &Body<'_>, op: Op) -> Option<Self> {
        body.parent(op)
            .filter(|&parent| body.kind(parent) == MASK)
            .map(|parent| Self::of(body, parent))
    }
}

/// Whether `op` is directly inside a `vector.mask`, and so cannot be rewritten by itself.
pub fn is_masked(body: &Body<'_>, op: Op) -> bool {
    Masking::around(body, op).is_some()
}

/// The loops of a `vector.contract`.
#[derive(Clone, Debug)]
pub struct Contraction {
    /// For `lhs`, `rhs` and `acc`, the loop that each of their dimensions follows.
    pub dims: [SmallVec<[usize; 4]>; 3],
    /// For each loop, whether it is a reduction.
    pub is_reduction: SmallVec<[bool; 4]>,
    /// How long each loop is.
    pub sizes: SmallVec<[Dim; 4]>,
}

impl Contraction {
    /// The loops of a contraction.
    pub fn of(body: &Body<'_>, op: Op) -> Self {
        Self::checked(body, op).expect("the op was verified")
    }

    /// The loops, or what is wrong with the maps of an op that meets its declaration.
    pub(super) fn checked(body: &Body<'_>, op: Op) -> Result<Self, String> {
        let cx = body.cx();
        let contract = ContractOp::new(body, op);
        let maps = contract.indexing_maps();
        let iterators = contract.iterator_types();
        expect_count("maps", 3, maps.len())?;
        let mut dims = <[SmallVec<[usize; 4]>; 3]>::default();
        let mut sizes: SmallVec<[Option<Dim>; 4]> = smallvec![None; iterators.len()];
        for (at, (&map, ty)) in zip(maps, body.types(body.operands(op))).enumerate() {
            let map = cx.as_affine_map(map).expect("the maps are declared");
            let operand = Vector::of(cx, ty).unwrap_or(Vector::scalar(ty));
            ensure!(map.symbols == 0, "cannot have symbols in its maps");
            expect_count(
                &format!("dimension(s) in map #{at}"),
                iterators.len(),
                map.dims as usize,
            )?;
            expect_count(
                &format!("result(s) in map #{at}"),
                operand.rank(),
                map.results.len(),
            )?;
            for (&result, size) in zip(map.results, operand.dims()) {
                let dim = as_dim(cx.affine(result)).filter(|dim| !dims[at].contains(dim));
                let dim = dim.ok_or_else(|| {
                    format!("needs distinct dimensions as the results of map #{at}")
                })?;
                ensure!(
                    at < 2 || sizes[dim].is_some(),
                    "needs each loop to run along one of its first two operands"
                );
                ensure!(
                    *sizes[dim].get_or_insert(size) == size,
                    "has operands that disagree on the size of loop {dim}"
                );
                dims[at].push(dim);
            }
        }
        let sizes = sizes.into_iter().collect::<Option<_>>();
        let sizes = sizes.ok_or("needs each loop to run along one of its first two operands")?;
        let is_reduction = iterators
            .iter()
            .map(|&iterator| wrapped_case::<IteratorType>(cx, iterator) == IteratorType::Reduction)
            .collect();
        Ok(Self {
            dims,
            is_reduction,
            sizes,
        })
    }
}
