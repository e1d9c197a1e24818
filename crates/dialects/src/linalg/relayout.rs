//! The linalg ops that are not one nest of loops: `pack`, `unpack` and `softmax`.

use inreg_ir::decl::OpVerifier;
use inreg_ir::{Body, Check, DYNAMIC, Op, TypeKind, Verdict, ensure};
use smallvec::SmallVec;

use super::PACK;
use super::rules::expect_results;
use super::{PackOp, RelayoutLike, SoftmaxOp};
use crate::mixed::{Mixed, numbers};
use crate::rules::{expect_count, expect_type, mixed_list, shapes_agree};
use crate::tensor::{expect_alike, shape_of};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("linalg.relayout", relayout),
    ("linalg.softmax", softmax),
    ("linalg.winograd", super::winograd::verify),
];

/// How `pack` and `unpack` relate a plain tensor to its packed form, which has a dimension that
/// counts tiles for each plain one, and then the dimensions of a tile.
pub struct Tiling {
    /// For each dimension that counts tiles, the plain dimension that it belongs to.
    pub outer: SmallVec<[usize; 4]>,
    /// For each dimension of a tile, the plain dimension that it cuts, and its size.
    pub inner: SmallVec<[(usize, Mixed); 4]>,
}

impl Tiling {
    /// The tiling of a verified `pack` or `unpack`.
    pub fn of(body: &Body<'_>, op: Op) -> Self {
        let dims = |name| numbers(body, op, name).into_iter().map(|dim| dim as usize);
        let rank = shape_of(body, body.operands(op)[usize::from(body.kind(op) != PACK)]).len();
        let permuted: SmallVec<_> = dims(RelayoutLike::OUTER_DIMS_PERM).collect();
        Self {
            outer: if permuted.is_empty() {
                (0..rank).collect()
            } else {
                permuted
            },
            inner: dims(RelayoutLike::INNER_DIMS_POS)
                .zip(Mixed::list(
                    body,
                    op,
                    "inner_tiles",
                    RelayoutLike::STATIC_INNER_TILES,
                ))
                .collect(),
        }
    }
}

/// Checks an operand of an op whose first two have one type of element.
pub(super) fn expect_shape(body: &Body<'_>, op: Op, group: &str, shape: &[i64]) -> Verdict {
    let cx = body.cx();
    let value = body.operand(op, group);
    let [first, second] = [0, 1].map(|index| cx.element_or_self(body.ty(body.operands(op)[index])));
    expect_type(cx, "elements of type", first, second)?;
    let wanted = || {
        cx.show_type(cx.intern_type(TypeKind::Tensor {
            shape,
            element: first,
            encoding: None,
        }))
    };
    ensure!(
        shapes_agree(shape, shape_of(body, value)),
        "needs '{group}' to be of type {}",
        wanted()
    );
    Ok(())
}

fn relayout(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (plain, packed) = if body.kind(op) == PACK {
        ("source", "dest")
    } else {
        ("dest", "source")
    };
    let sizes = shape_of(body, body.operand(op, plain));
    let tiles = mixed_list(body, op, "inner_tiles", RelayoutLike::STATIC_INNER_TILES)?;
    for name in [RelayoutLike::OUTER_DIMS_PERM, RelayoutLike::INNER_DIMS_POS] {
        let dims = numbers(body, op, name);
        let is_valid = dims
            .iter()
            .enumerate()
            .all(|(at, dim)| (*dim as usize) < sizes.len() && !dims[..at].contains(dim));
        ensure!(
            is_valid,
            "needs '{name}' to list distinct dimensions below {}",
            sizes.len()
        );
    }
    expect_count(
        "tile size(s)",
        numbers(body, op, RelayoutLike::INNER_DIMS_POS).len(),
        tiles.len(),
    )?;
    let tiling = Tiling::of(body, op);
    expect_count(
        "dimension(s) in 'outer_dims_perm'",
        sizes.len(),
        tiling.outer.len(),
    )?;
    let mut counts = sizes.to_vec();
    let is_padded = PackOp::of(body, op).is_none_or(|pack| pack.padding_value().is_some());
    for (&(dim, size), &tile) in tiling.inner.iter().zip(&tiles) {
        let known = size.constant(body);
        ensure!(
            known.is_none_or(|size| size > 0),
            "needs tiles of a positive size"
        );
        let position = tiling
            .outer
            .iter()
            .position(|&outer| outer == dim)
            .expect("it is a permutation");
        // Whole tiles make the size a multiple of their size, and of their number.
        let factor = known.or(shape_of(body, body.operand(op, packed))
            .get(position)
            .copied()
            .filter(|&count| count > 0));
        let is_whole =
            sizes[dim] == DYNAMIC || factor.is_none_or(|factor| sizes[dim] % factor == 0);
        ensure!(
            is_whole || is_padded,
            "needs a padding value, as its tiles do not divide the size {}",
            sizes[dim]
        );
        counts[dim] = if sizes[dim] == DYNAMIC || tile == DYNAMIC {
            DYNAMIC
        } else {
            (sizes[dim] as u64).div_ceil(tile as u64) as i64
        };
    }
    let shape: Vec<i64> = tiling
        .outer
        .iter()
        .map(|&dim| counts[dim])
        .chain(tiles.iter().copied())
        .collect();
    expect_shape(body, op, packed, &shape)?;
    ensure!(
        shape_of(body, body.operand(op, packed)).ends_with(&tiles),
        "needs the type of '{packed}' to end in its tile sizes"
    );
    Ok(())
}

fn softmax(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let view = SoftmaxOp::new(body, op);
    let input = view.input();
    let dim = view.dimension();
    expect_alike(cx, body.ty(input), body.ty(view.output()))?;
    let rank = shape_of(body, input).len();
    ensure!(
        (dim as usize) < rank,
        "cannot work along dimension {dim} of {rank}"
    );
    expect_results(body, op, "output")
}
