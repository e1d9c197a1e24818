//! The rules of memref's views and casts: the result's type must follow from the source's.

use std::iter::{once, repeat_n, zip};
use std::ops::Range;

use inreg_ir::decl::OpVerifier;
use inreg_ir::{
    AffineKind, Attr, Body, Check, Context, DYNAMIC, Op, Type, TypeKind, Verdict, ensure,
};
use smallvec::{SmallVec, smallvec};

use super::layout::product;
use super::{
    ExpandShapeOp, ExtractStridedMetadataOp, MemRef, RegroupingLike, ReshapeOp, Strides,
    TransposeOp, ViewOp, WindowLike, ranked,
};
use crate::rules::{
    expect_count, expect_type, expect_types, may_be_equal, mixed_list, shapes_agree,
};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("memref.cast", cast),
    ("memref.memory_space_cast", memory_space_cast),
    ("memref.view", view),
    ("memref.subview", subview),
    ("memref.reinterpret_cast", reinterpret_cast),
    ("memref.reshape", reshape),
    ("memref.collapse_shape", collapse_shape),
    ("memref.expand_shape", expand_shape),
    ("memref.transpose", transpose),
    ("memref.extract_strided_metadata", extract_strided_metadata),
];

type Numbers = SmallVec<[i64; 4]>;

/// The types of the source and the result.
fn ends(body: &Body<'_>, op: Op) -> [Type; 2] {
    [body.ty(body.operands(op)[0]), body.ty(body.result(op))]
}

/// The same, where both are declared to be ranked.
fn ranked_ends<'cx>(body: &Body<'cx>, op: Op) -> [MemRef<'cx>; 2] {
    [
        ranked(body, body.operands(op)[0]),
        ranked(body, body.result(op)),
    ]
}

fn strides_of(cx: &Context, memref: MemRef<'_>) -> Result<Strides, String> {
    memref.strides(cx).ok_or_else(|| {
        format!(
            "needs a strided layout in {}",
            cx.show_type(memref.intern(cx))
        )
    })
}

fn memory_space(cx: &Context, ty: Type) -> Option<Attr> {
    match cx.ty(ty) {
        TypeKind::MemRef { space, .. } | TypeKind::UnrankedMemRef { space, .. } => space,
        _ => None,
    }
}

fn same_space(body: &Body<'_>, op: Op) -> Verdict {
    let [from, to] = ends(body, op).map(|ty| memory_space(body.cx(), ty));
    ensure!(from == to, "cannot change the memory space");
    Ok(())
}

fn same_element(body: &Body<'_>, op: Op) -> Verdict {
    let [from, to] = ends(body, op).map(|ty| body.cx().element_or_self(ty));
    expect_type(body.cx(), "a result with elements of type", from, to)
}

pub(super) fn same_element_and_space(body: &Body<'_>, op: Op) -> Verdict {
    same_element(body, op).and_then(|()| same_space(body, op))
}

pub(super) fn without_layout(body: &Body<'_>, op: Op) -> Verdict {
    let cx = body.cx();
    for ty in ends(body, op) {
        let is_plain = MemRef::of(cx, ty).is_none_or(|memref| memref.has_identity_layout(cx));
        ensure!(
            is_plain,
            "needs the identity layout, which {} lacks",
            cx.show_type(ty)
        );
    }
    Ok(())
}

fn cannot_cast(body: &Body<'_>, op: Op) -> Verdict {
    let [from, to] = ends(body, op).map(|ty| body.cx().show_type(ty));
    Err(format!("cannot cast {from} to {to}"))
}

fn cast(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    same_element_and_space(body, op)?;
    let layouts_agree = |from: MemRef<'_>, to: MemRef<'_>| {
        from.strides(cx).zip(to.strides(cx)).is_some_and(|(a, b)| {
            may_be_equal(a.offset, b.offset) && shapes_agree(&a.strides, &b.strides)
        })
    };
    let fits = match ends(body, op).map(|ty| MemRef::of(cx, ty)) {
        [Some(from), Some(to)] => {
            shapes_agree(from.shape, to.shape)
                && (from.layout == to.layout || layouts_agree(from, to))
        }
        [from, to] => from.or(to).is_some(),
    };
    if fits { Ok(()) } else { cannot_cast(body, op) }
}

fn memory_space_cast(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    same_element(body, op)?;
    let [from, to] =
        ends(body, op).map(|ty| MemRef::of(cx, ty).map(|memref| (memref.shape, memref.layout)));
    if from == to {
        Ok(())
    } else {
        cannot_cast(body, op)
    }
}

fn view(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    without_layout(body, op)?;
    same_space(body, op)?;
    let sizes = ranked(body, body.result(op)).dynamic_sizes();
    expect_count(
        "size(s), one for each '?'",
        sizes,
        ViewOp::new(body, op).sizes().len(),
    )
}

/// The static offsets, sizes and strides of a window with `offset_count` offsets and `rank`
/// dimensions.
pub(crate) fn window(
    body: &Body<'_>,
    op: Op,
    offset_count: usize,
    rank: usize,
) -> Result<[Numbers; 3], String> {
    let list = |group, attr, count| {
        let numbers = mixed_list(body, op, group, attr)?;
        expect_count(group, count, numbers.len()).map(|()| numbers)
    };
    let offsets = list("offsets", WindowLike::STATIC_OFFSETS, offset_count)?;
    let sizes = list("sizes", WindowLike::STATIC_SIZES, rank)?;
    if let Some(negative) = offsets
        .iter()
        .chain(&sizes)
        .find(|&&number| number < 0 && number != DYNAMIC)
    {
        return Err(format!(
            "cannot have the negative offset or size {negative}"
        ));
    }
    Ok([
        offsets,
        sizes,
        list("strides", WindowLike::STATIC_STRIDES, rank)?,
    ])
}

fn subview(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    same_element_and_space(body, op)?;
    let [source, result] = ranked_ends(body, op);
    let [offsets, sizes, steps] = window(body, op, source.shape.len(), source.shape.len())?;
    let outer = strides_of(cx, source)?;
    let found = strides_of(cx, result)?;
    let wanted = outer.sliced(&offsets, &steps);
    let mut kept = zip(result.shape, &found.strides).peekable();
    let drops_only_ones =
        zip(&sizes, &wanted.strides).all(|dim| kept.next_if_eq(&dim).is_some() || *dim.0 == 1);
    if !drops_only_ones || kept.next().is_some() || wanted.offset != found.offset {
        let wanted = cx.show_type(
            MemRef {
                shape: &sizes,
                layout: Some(wanted.attr(cx)),
                ..source
            }
            .intern(cx),
        );
        return Err(format!(
            "needs the result type {wanted}, or that without some dimensions of size 1"
        ));
    }
    expect_within(source.shape, [&offsets, &sizes, &steps])
}

/// Checks that a window stays inside `shape`, as far as both are static.
pub(crate) fn expect_within(shape: &[i64], [offsets, sizes, steps]: [&[i64]; 3]) -> Verdict {
    for (dim, &bound) in shape.iter().enumerate() {
        let first = offsets[dim];
        let size = sizes[dim];
        let step = steps[dim];
        if bound != DYNAMIC && first != DYNAMIC {
            let span = if size == DYNAMIC || step == DYNAMIC {
                0
            } else {
                i128::from(size - 1) * i128::from(step)
            };
            let last = i128::from(first) + span.max(0);
            ensure!(
                last < i128::from(bound),
                "reaches position {last} of dimension {dim}, whose size is {bound}"
            );
        }
    }
    Ok(())
}

fn reinterpret_cast(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    same_element_and_space(body, op)?;
    let result = ranked(body, body.result(op));
    let [offsets, sizes, strides] = window(body, op, 1, result.shape.len())?;
    let layout = strides_of(cx, result)?;
    let in_type = [
        ("offset", &[layout.offset][..]),
        ("size", result.shape),
        ("stride", &layout.strides),
    ];
    for ((what, in_type), given) in zip(in_type, [offsets, sizes, strides]) {
        if let Some((claimed, _)) =
            zip(in_type, given).find(|&(&claimed, n)| claimed != DYNAMIC && claimed != n)
        {
            return Err(format!(
                "has the {what} {claimed} in its result's type, but is given another"
            ));
        }
    }
    Ok(())
}

fn reshape(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    same_element(body, op)?;
    without_layout(body, op)?;
    let Some(result) = MemRef::of(cx, body.ty(body.result(op))) else {
        return Ok(());
    };
    let rank = result.shape.len();
    let length = ranked(body, ReshapeOp::new(body, op).shape()).shape[0];
    ensure!(
        length == rank as i64,
        "has a result of rank {rank}, so its shape must have the static length {rank}"
    );
    Ok(())
}

/// For each dimension of `collapsed`, the dimensions of `expanded` that make it up.
pub(crate) fn groups(
    body: &Body<'_>,
    op: Op,
    collapsed: &[i64],
    expanded: &[i64],
) -> Result<Vec<Range<usize>>, String> {
    let cx = body.cx();
    let written = body
        .attr(op, RegroupingLike::REASSOCIATION)
        .and_then(|groups| cx.as_array(groups))
        .unwrap_or_default();
    expect_count("group(s) of dimensions", collapsed.len(), written.len())?;
    let mut groups = Vec::new();
    let mut end = 0;
    for (dims, &size) in zip(
        written.iter().filter_map(|&group| cx.as_array(group)),
        collapsed,
    ) {
        let group = end..end + dims.len();
        end = group.end;
        let is_next = dims
            .iter()
            .map(|&dim| cx.as_int(dim))
            .eq(group.clone().map(|dim| Some(dim as i64)));
        let Some(sizes) = expanded
            .get(group.clone())
            .filter(|sizes| is_next && !sizes.is_empty())
        else {
            return Err(format!(
                "needs its groups to list the dimensions below {}, in order",
                expanded.len()
            ));
        };
        let total = if sizes.contains(&DYNAMIC) {
            DYNAMIC
        } else {
            sizes.iter().copied().fold(1, product)
        };
        ensure!(
            total == size,
            "needs the sizes in group {} to multiply to that of its dimension",
            groups.len()
        );
        groups.push(group);
    }
    let is_scalar = collapsed.is_empty() && expanded.iter().all(|&size| size == 1);
    ensure!(
        end == expanded.len() || is_scalar,
        "leaves dimension {end} out of its groups"
    );
    Ok(groups)
}

/// Checks the result of a regrouping: an identity layout stays so, and any other becomes `strides`.
fn expect_regrouped(body: &Body<'_>, op: Op, strides: &Strides) -> Verdict {
    let cx = body.cx();
    let [source, result] = ranked_ends(body, op);
    let layout = (!source.has_identity_layout(cx)).then(|| strides.attr(cx));
    let wanted = MemRef {
        shape: result.shape,
        layout,
        ..source
    }
    .intern(cx);
    expect_type(cx, "the result type", wanted, body.ty(body.result(op)))
}

fn collapse_shape(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let [source, result] = ranked_ends(body, op);
    let inner = strides_of(cx, source)?;
    let sizes = source.shape;
    let mut collapsed = Strides {
        offset: inner.offset,
        strides: SmallVec::new(),
    };
    for group in groups(body, op, result.shape, sizes)? {
        // The innermost dimension that is stepped along gives the stride. If its size is dynamic,
        // it may be 1.
        let last = group
            .clone()
            .rfind(|&dim| sizes[dim] != 1)
            .unwrap_or(group.start);
        let mut stride = if sizes[last] == DYNAMIC && last != group.start {
            DYNAMIC
        } else {
            inner.strides[last]
        };
        collapsed.strides.push(stride);
        for dim in (group.start..group.end - 1).rev() {
            stride = product(stride, sizes[dim + 1]);
            let is_dense = sizes[dim] == 1 || may_be_equal(stride, inner.strides[dim]);
            ensure!(
                is_dense || source.layout.is_none(),
                "cannot join dimension {dim} to the next across a gap"
            );
        }
    }
    expect_regrouped(body, op, &collapsed)
}

fn expand_shape(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let [source, result] = ranked_ends(body, op);
    let outer = strides_of(cx, source)?;
    let mut expanded = Strides {
        offset: outer.offset,
        strides: smallvec![1; result.shape.len()],
    };
    for (group, mut stride) in zip(groups(body, op, source.shape, result.shape)?, outer.strides) {
        for dim in group.rev() {
            expanded.strides[dim] = stride;
            stride = product(stride, result.shape[dim]);
        }
    }
    expect_regrouped(body, op, &expanded)?;
    expect_output_shape(body, op, result.shape)
}

/// Checks the `output_shape` of an expansion against the `shape` of its result.
pub(crate) fn expect_output_shape(body: &Body<'_>, op: Op, shape: &[i64]) -> Verdict {
    let sizes = mixed_list(body, op, "output_shape", ExpandShapeOp::STATIC_OUTPUT_SHAPE)?;
    expect_count("size(s) in its output shape", shape.len(), sizes.len())?;
    let differing =
        zip(shape, sizes).position(|(&in_type, given)| in_type != DYNAMIC && in_type != given);
    differing.map_or(Ok(()), |dim| {
        Err(format!(
            "has an output shape that differs from its type in dimension {dim}"
        ))
    })
}

fn transpose(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    same_element_and_space(body, op)?;
    let [source, result] = ranked_ends(body, op);
    let map = body
        .attr(op, TransposeOp::PERMUTATION)
        .and_then(|map| cx.as_affine_map(map))
        .expect("the map is declared");
    let rank = source.shape.len();
    let layout = strides_of(cx, source)?;
    let mut dims: Vec<Option<(i64, i64)>> = zip(source.shape.iter().copied(), layout.strides)
        .map(Some)
        .collect();
    let take = |&result: &_| match cx.affine(result) {
        AffineKind::Dim(dim) => dims.get_mut(dim as usize)?.take(),
        _ => None,
    };
    let permuted: Option<(Numbers, Numbers)> = map.results.iter().map(take).collect();
    let Some((shape, strides)) =
        permuted.filter(|(shape, _)| shape.len() == rank && map.inputs() == rank)
    else {
        return Err(format!("needs a permutation of {rank} dimension(s)"));
    };
    let wanted = Strides {
        offset: layout.offset,
        strides,
    };
    let shown = || {
        cx.show_type(
            MemRef {
                shape: &shape,
                layout: Some(wanted.attr(cx)),
                ..source
            }
            .intern(cx),
        )
    };
    ensure!(
        *result.shape == *shape && strides_of(cx, result)? == wanted,
        "needs the result type {}",
        shown()
    );
    Ok(())
}

fn extract_strided_metadata(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let source = ranked(body, ExtractStridedMetadataOp::new(body, op).source());
    let base = MemRef {
        shape: &[],
        layout: None,
        ..source
    }
    .intern(cx);
    let wanted = once(base).chain(repeat_n(Type::INDEX, 1 + 2 * source.shape.len()));
    expect_types(cx, "the results", wanted, body.types(body.results(op)))
}
