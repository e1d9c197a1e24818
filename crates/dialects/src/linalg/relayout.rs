//! The linalg ops that are not one nest of loops: `pack`, `unpack`, `softmax` and the Winograd transforms.

use inreg_ir::decl::OpVerifier;
use inreg_ir::{Body, Check, DYNAMIC, Op, TypeKind, Verdict, ensure};
use smallvec::SmallVec;

use super::rules::expect_results;
use super::{PACK, WINOGRAD_FILTER_TRANSFORM, WINOGRAD_INPUT_TRANSFORM};
use crate::mixed::{Mixed, numbers};
use crate::rules::{expect_count, expect_type, mixed_list, shapes_agree};
use crate::tensor::{expect_alike, shape_of};

pub(super) const RULES: &[(&str, OpVerifier)] =
    &[("linalg.relayout", relayout), ("linalg.softmax", softmax), ("linalg.winograd", winograd)];

/// How `pack` and `unpack` relate a plain tensor to its packed form, which has a dimension that counts tiles for each
/// plain one, and then the dimensions of a tile.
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
        let permuted: SmallVec<_> = dims("outer_dims_perm").collect();
        Self {
            outer: if permuted.is_empty() { (0..rank).collect() } else { permuted },
            inner: dims("inner_dims_pos").zip(Mixed::list(body, op, "inner_tiles", "static_inner_tiles")).collect(),
        }
    }
}

fn expect_shape(body: &Body<'_>, op: Op, group: &str, shape: &[i64]) -> Verdict {
    let (cx, value) = (body.cx(), body.operand(op, group));
    let [first, second] = [0, 1].map(|index| cx.element_or_self(body.ty(body.operands(op)[index])));
    expect_type(cx, "elements of type", first, second)?;
    let wanted = || cx.show_type(cx.intern_type(TypeKind::Tensor { shape, element: first, encoding: None }));
    ensure!(shapes_agree(shape, shape_of(body, value)), "needs '{group}' to be of type {}", wanted());
    Ok(())
}

fn relayout(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (plain, packed) = if body.kind(op) == PACK { ("source", "dest") } else { ("dest", "source") };
    let (sizes, tiles) =
        (shape_of(body, body.operand(op, plain)), mixed_list(body, op, "inner_tiles", "static_inner_tiles")?);
    for name in ["outer_dims_perm", "inner_dims_pos"] {
        let dims = numbers(body, op, name);
        let is_valid =
            dims.iter().enumerate().all(|(at, dim)| (*dim as usize) < sizes.len() && !dims[..at].contains(dim));
        ensure!(is_valid, "needs '{name}' to list distinct dimensions below {}", sizes.len());
    }
    expect_count("tile size(s)", numbers(body, op, "inner_dims_pos").len(), tiles.len())?;
    let tiling = Tiling::of(body, op);
    expect_count("dimension(s) in 'outer_dims_perm'", sizes.len(), tiling.outer.len())?;
    let (mut counts, is_padded) =
        (sizes.to_vec(), body.kind(op) != PACK || !body.operand_group(op, "padding_value").is_empty());
    for (&(dim, size), &tile) in tiling.inner.iter().zip(&tiles) {
        let known = size.constant(body);
        ensure!(known.is_none_or(|size| size > 0), "needs tiles of a positive size");
        let position = tiling.outer.iter().position(|&outer| outer == dim).expect("it is a permutation");
        // Whole tiles make the size a multiple of their size, and of their number.
        let factor =
            known.or(shape_of(body, body.operand(op, packed)).get(position).copied().filter(|&count| count > 0));
        let is_whole = sizes[dim] == DYNAMIC || factor.is_none_or(|factor| sizes[dim] % factor == 0);
        ensure!(is_whole || is_padded, "needs a padding value, as its tiles do not divide the size {}", sizes[dim]);
        counts[dim] = if sizes[dim] == DYNAMIC || tile == DYNAMIC {
            DYNAMIC
        } else {
            (sizes[dim] as u64).div_ceil(tile as u64) as i64
        };
    }
    let shape: Vec<i64> = tiling.outer.iter().map(|&dim| counts[dim]).chain(tiles.iter().copied()).collect();
    expect_shape(body, op, packed, &shape)?;
    ensure!(
        shape_of(body, body.operand(op, packed)).ends_with(&tiles),
        "needs the type of '{packed}' to end in its tile sizes"
    );
    Ok(())
}

fn softmax(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (input, dim) = (body.operand(op, "input"), body.int_attr(op, "dimension").unwrap_or(0));
    expect_alike(cx, body.ty(input), body.ty(body.operand(op, "output")))?;
    let rank = shape_of(body, input).len();
    ensure!((dim as usize) < rank, "cannot work along dimension {dim} of {rank}");
    expect_results(body, op, "output")
}

/// F(m, r) computes `m` outputs of a filter with `r` taps from `m + r - 1` inputs. An axis of size 1 is left alone.
fn winograd(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (m, r) = [(2, 3), (4, 3), (2, 5)][body.int_attr(op, "fmr").unwrap_or(0) as usize];
    let (input, output, span) = (shape_of(body, body.operands(op)[0]), body.operands(op)[1], m + r - 1);
    let is_used = |size: i64, full: i64| {
        ensure!(size == full || size == 1 || size == DYNAMIC, "needs an axis of size {full} or 1, not {size}");
        Ok(size != 1)
    };
    let scaled = |size: i64, by: &dyn Fn(i64) -> i64| if size == DYNAMIC { size } else { by(size) };
    let shape = match body.kind(op) {
        WINOGRAD_FILTER_TRANSFORM => {
            let used = [is_used(input[1], r)?, is_used(input[2], r)?];
            ensure!(used.contains(&true), "needs a filter with {r} taps along some axis");
            used.map(|used| if used { span } else { 1 }).into_iter().chain([input[3], input[0]]).collect()
        }
        WINOGRAD_INPUT_TRANSFORM => {
            let used = [0, 1].map(|axis| shape_of(body, output)[axis] != 1);
            let tiles = [0, 1]
                .map(|axis| scaled(input[1 + axis], &|size| if used[axis] { (size - r + 1).max(0) / m } else { size }));
            [used.map(|used| if used { span } else { 1 }), tiles, [input[0], input[3]]].concat()
        }
        _ => {
            let used = [is_used(input[0], span)?, is_used(input[1], span)?];
            let size =
                |axis: usize| scaled(input[2 + axis], &|tiles| tiles.saturating_mul(if used[axis] { m } else { 1 }));
            vec![input[4], size(0), size(1), input[5]]
        }
    };
    expect_shape(body, op, "output", &shape)?;
    expect_alike(cx, body.ty(output), body.ty(body.result(op)))
}
