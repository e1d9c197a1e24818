//! The three transforms of Winograd's convolution F(m, r), which computes `m` outputs of a filter
//! with `r` taps from `m + r - 1` products. Each multiplies tiles by a constant matrix along both
//! axes, but leaves an axis of size 1 alone.

use inreg_ir::{AffineMap, Body, Check, DYNAMIC, Op, Verdict, ensure};

use super::named::maps;
use super::relayout::expect_shape;
use super::{WINOGRAD_FILTER_TRANSFORM, WINOGRAD_INPUT_TRANSFORM, WINOGRAD_OUTPUT_TRANSFORM};
use crate::tensor::{expect_alike, shape_of};

/// Rows of integers, and the number that divides them all.
type Table = (&'static [&'static [i8]], u8);

/// One F(m, r), with the matrices for the filter, the input and the output, scaled as MLIR scales
/// them.
struct Size {
    m: i64,
    r: i64,
    tables: [Table; 3],
}

#[rustfmt::skip]
const SIZES: [Size; 3] = [
    Size { m: 2, r: 3, tables: [
        (&[&[-2, 0, 0], &[1, -1, 1], &[1, 1, 1], &[0, 0, 2]], 2),
        (&[&[-1, 0, 1, 0], &[0, -1, 1, 0], &[0, 1, 1, 0], &[0, -1, 0, 1]], 1),
        (&[&[1, 1, 1, 0], &[0, -1, 1, 1]], 1),
    ] },
    Size { m: 4, r: 3, tables: [
        (&[&[12, 0, 0], &[-4, 4, -4], &[-4, -4, -4], &[1, -2, 4], &[1, 2, 4], &[0, 0, 12]], 12),
        (&[&[4, 0, -5, 0, 1, 0], &[0, 4, -4, -1, 1, 0], &[0, -4, -4, 1, 1, 0],
           &[0, 4, -2, -4, 2, 0], &[0, -4, -2, 4, 2, 0], &[0, 4, 0, -5, 0, 1]], 16),
        (&[&[4, 8, 8, 4, 4, 0], &[0, -8, 8, -8, 8, 0], &[0, 8, 8, 16, 16, 0], &[0, -8, 8, -32, 32, 16]], 1),
    ] },
    Size { m: 2, r: 5, tables: [
        (&[&[60, 0, 0, 0, 0], &[10, -10, 10, -10, 10], &[-10, -10, -10, -10, -10],
           &[-16, 8, -4, 2, -1], &[1, 2, 4, 8, 16], &[0, 0, 0, 0, 60]], 60),
        (&[&[2, 3, -4, -3, 2, 0], &[0, 2, 1, -5, 2, 0], &[0, -2, -5, -1, 2, 0],
           &[0, 4, -2, -4, 2, 0], &[0, -2, -4, 2, 4, 0], &[0, 2, 3, -4, -3, 2]], 16),
        (&[&[8, 16, 16, 32, 16, 0], &[0, -16, 16, -16, 32, 8]], 1),
    ] },
];

/// A transform as a nest of loops, which adds `left * input * right` to the output. The innermost
/// four loops run over the rows of the two matrices, and then over their columns.
pub struct Winograd<'cx> {
    /// The rows of `left` and of `right`.
    pub matrices: [Vec<Vec<f64>>; 2],
    /// The indexing maps of `left`, `right`, the input and the output.
    pub maps: Vec<AffineMap<'cx>>,
    /// Whether the output starts from its old elements, and not from zero.
    pub accumulates: bool,
}

impl<'cx> Winograd<'cx> {
    /// The view of a verified op, if it is one of the transforms.
    pub fn of(body: &Body<'cx>, op: Op) -> Option<Self> {
        let (table, indexing) = match body.kind(op) {
            WINOGRAD_FILTER_TRANSFORM => (0, "fcijab: ia jb fabc ijcf"),
            WINOGRAD_INPUT_TRANSFORM => (1, "npqcijab: ia jb n[pa][qb]c ijpqnc"),
            WINOGRAD_OUTPUT_TRANSFORM => (2, "npqfijab: ia jb abpqnf n[pi][qj]f"),
            _ => return None,
        };
        let cx = body.cx();
        let size = size_of(body, op);
        let used = used_axes(body, op);
        let (rows, divisor) = size.tables[table];
        let matrix = || {
            rows.iter()
                .map(|row| {
                    row.iter()
                        .map(|&entry| f64::from(entry) / f64::from(divisor))
                        .collect()
                })
                .collect()
        };
        let maps = maps(
            cx,
            indexing,
            &used.map(|used| if used { size.m } else { 1 }),
            &[1, 1],
        );
        Some(Self {
            matrices: used.map(|used| if used { matrix() } else { vec![vec![1.0]] }),
            maps: maps
                .into_iter()
                .filter_map(|map| cx.as_affine_map(map))
                .collect(),
            accumulates: table == 2,
        })
    }
}

fn size_of(body: &Body<'_>, op: Op) -> &'static Size {
    &SIZES[super::WinogradLike::new(body, op).fmr() as usize]
}

/// Whether each axis is transformed.
fn used_axes(body: &Body<'_>, op: Op) -> [bool; 2] {
    let (operand, first) = match body.kind(op) {
        WINOGRAD_FILTER_TRANSFORM => ("input", 1),
        WINOGRAD_INPUT_TRANSFORM => ("output", 0),
        _ => ("input", 0),
    };
    [first, first + 1].map(|dim| shape_of(body, body.operand(op, operand))[dim] != 1)
}

pub(super) fn verify(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let &Size { m, r, .. } = size_of(body, op);
    let used = used_axes(body, op);
    let input = shape_of(body, super::WinogradLike::new(body, op).input());
    let spans = used.map(|used| if used { m + r - 1 } else { 1 });
    let along = |first: usize, change: &dyn Fn(i64) -> i64| {
        [0, 1].map(|axis| {
            Some(input[first + axis])
                .filter(|&size| used[axis] && size != DYNAMIC)
                .map_or(input[first + axis], change)
        })
    };
    let (wanted_input, output) = match body.kind(op) {
        WINOGRAD_FILTER_TRANSFORM => {
            ensure!(
                used.contains(&true),
                "needs a filter with {r} taps along some axis"
            );
            (
                [&input[..1], &along(1, &|_| r), &input[3..]].concat(),
                [spans, [input[3], input[0]]].concat(),
            )
        }
        WINOGRAD_INPUT_TRANSFORM => (
            input.to_vec(),
            [
                spans,
                along(1, &|size| (size - r + 1).max(0) / m),
                [input[0], input[3]],
            ]
            .concat(),
        ),
        _ => (
            [&spans, &input[2..]].concat(),
            [
                &input[4..5],
                &along(2, &|tiles| tiles.saturating_mul(m)),
                &input[5..],
            ]
            .concat(),
        ),
    };
    expect_shape(body, op, "input", &wanted_input)?;
    expect_shape(body, op, "output", &output)?;
    expect_alike(
        cx,
        body.ty(super::WinogradLike::new(body, op).output()),
        body.ty(body.result(op)),
    )
}
