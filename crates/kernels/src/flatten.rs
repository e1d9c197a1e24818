//! Filling the vectors of a convolution whose rows are much shorter than they are.
//!
//! The output gets gaps between its rows, so that those are as far apart as the input's. The whole
//! image is then one long row. What is computed for the gaps is thrown away:
//!
//! ```text
//! conv ins(%x : 10x10) outs(%y : 8x8)      %long = reinterpret_cast %x : 3x80, strides [10, 1]
//!                                          conv ins(%long) outs(%t : 1x78)
//!                                          %rows = reinterpret_cast %t : 8x8, strides [10, 1]
//!                                          memref.copy %rows, %y
//! ```

use inreg_analysis::{Aliases, is_memref};
use inreg_dialects::linalg::{self, Structured};
use inreg_dialects::memref::{self, MemRef, Strides};
use inreg_ir::{AffineKind, AffineMap, Body, Builder, Context, DYNAMIC, Op, Value};
use inreg_rewrite::helpers::*;

use crate::Machine;
use crate::group::Group;
use crate::machine::CACHE_LINE;
use crate::nest::{InnerStrides, Nest};
use crate::region::{Region, divides};

/// A group whose output's last two dimensions are worth joining.
pub(crate) struct Flattening {
    group: Group,
    /// The position of the image among the main op's operands.
    image: usize,
    /// How many elements the long row has.
    length: i64,
}

impl Flattening {
    pub(crate) fn plan(
        body: &Body<'_>,
        mut group: Group,
        machine: Machine,
        aliases: &Aliases,
    ) -> Option<Self> {
        let cx = body.cx();
        let op = Structured::of(body, group.main).filter(|_| machine.has_tiles())?;
        let (&[_, _], &[output]) = (&op.inputs[..], &op.outputs[..]) else {
            return None;
        };
        let static_type =
            |memref| MemRef::of(cx, body.ty(memref)).filter(|ty| !ty.shape.contains(&DYNAMIC));
        let sums = static_type(output).filter(|ty| is_row_major(cx, ty))?;
        let (&[.., height, width], &[.., down, across]) = (sums.shape, op.maps[2].results) else {
            return None;
        };
        let nest = Nest::of(body, &op, InnerStrides::Any)
            .ok()
            .filter(|it| it.operands.len() == 3)?;
        let [Some(down), Some(across)] = [down, across].map(|it| match cx.affine(it) {
            AffineKind::Dim(dim) => Some(&nest.loops[dim as usize]),
            _ => None,
        }) else {
            return None;
        };
        let image = usize::from(across.moves(1));
        let input = static_type(op.inputs[image]).filter(|ty| ty.has_identity_layout(cx))?;
        let &[.., rows, pitch] = input.shape else {
            return None;
        };
        // Each of the two loops must move one of the image's last two subscripts, by 1.
        let is_image = across.strides[image].is(1)
            && down.strides[image].is(pitch)
            && [down, across].iter().all(|it| !it.moves(1 - image))
            && 1 < width
            && width < pitch
            && 1 < height
            && height <= rows;
        let length = (height - 1).checked_mul(pitch)?.checked_add(width)?;
        let lanes = machine.likely_lanes(machine.length_of(cx, sums.element)?);
        let vectors_for = |count: i64| (count + lanes - 1) / lanes;
        let is_worth_it = width < lanes && 4 * vectors_for(length) <= 3 * height;
        let suits = |op| suits(body, op, output, machine, aliases);
        if !is_image || !is_worth_it || op.inputs.contains(&output) || !suits(group.main) {
            return None;
        }
        let is_flat = |&op: &Op| {
            let view = Structured::of(body, op).expect("a group's ops are structured");
            view.outputs[..] == [output] && ignores_rows(cx, &view, output) && suits(op)
        };
        group.fill.filter(is_flat)?;
        group.epilogue = group.epilogue.filter(is_flat);
        Some(Self {
            group,
            image,
            length,
        })
    }

    /// Returns the new group, and the copy that follows it.
    pub(crate) fn apply(self, body: &mut Body<'_>) -> (Group, Op) {
        let cx = body.cx();
        let group = self.group;
        let [image, output] = [self.image, 2].map(|index| body.operands(group.main)[index]);
        let [input, sums] =
            [image, output].map(|it| MemRef::of(cx, body.ty(it)).expect("it is a memref"));
        let (batch, &[height, width]) = sums.shape.split_last_chunk().expect("it has rows");
        let (channels, &[rows, pitch]) = input.shape.split_last_chunk().expect("it has rows");

        let e = &mut Builder::before(body, group.fill.expect("the plan has a fill"));
        let ty = e.memref_type(&[batch, &[1, self.length]].concat(), sums.element);
        let row = memref::AllocOp::build(e).alignment(CACHE_LINE).value(ty);
        for op in group.ops() {
            let operands = body.operands_mut(op).iter_mut();
            operands
                .filter(|it| **it == output)
                .for_each(|it| *it = row);
        }

        let e = &mut Builder::before(body, group.main);
        let shape = [channels, &[rows - height + 1, pitch - width + self.length]].concat();
        body.operands_mut(group.main)[self.image] = with_rows(e, image, &shape, pitch);

        let last = group.epilogue.unwrap_or(group.main);
        let after = body.after(last);
        let e = &mut Builder::before(body, last);
        let e = &mut e.at(after);
        let results = with_rows(e, row, sums.shape, pitch);
        let copy = memref::CopyOp::build(e, results, output).build(&[]);
        memref::DeallocOp::build(e, row).build(&[]);
        (group, copy)
    }
}

/// Whether each stride is known to pass over all of the next dimension, so that no two elements
/// share an address.
fn is_row_major(cx: &Context, ty: &MemRef<'_>) -> bool {
    let Some(layout) = ty.strides(cx) else {
        return false;
    };
    let mut dims = layout.strides.iter().zip(ty.shape).rev();
    let span = dims.try_fold(1, |span, (&stride, &size)| {
        stride.checked_mul(size).filter(|_| stride >= span)
    });
    span.is_some()
}

/// Whether an op of the group may also run for the gaps, and leave `output` alone until the end.
fn suits(body: &Body<'_>, op: Op, output: Value, machine: Machine, aliases: &Aliases) -> bool {
    let view = Structured::of(body, op).expect("a group's ops are structured");
    let is_harmless = |op| {
        body.kind(op) != linalg::INDEX && !divides(body, op) && !body.operands(op).contains(&output)
    };
    let is_apart = |operand| {
        operand == output
            || !is_memref(body, operand)
            || aliases.may_clobber(body, output, operand).is_none()
    };
    view.operands().all(is_apart)
        && Region::check(body, view.block, machine).is_ok()
        && body.ops(view.block).all(is_harmless)
}

/// Whether, in an elementwise op, only `output` depends on the loops of its last two dimensions.
fn ignores_rows(cx: &Context, op: &Structured<'_>, output: Value) -> bool {
    let own = *op.maps.last().expect("there is an output");
    let rows = &own.results[own.results.len() - 2..];
    let fits = |(operand, map): (Value, &AffineMap<'_>)| match operand == output {
        true => *map == own && linalg::is_permutation(cx, own),
        false => map.results.iter().all(|&it| match cx.affine(it) {
            AffineKind::Dim(_) => !rows.contains(&it),
            kind => matches!(kind, AffineKind::Constant(_)),
        }),
    };
    op.operands().zip(&op.maps).all(fits)
}

/// A view of a dense memref, with other sizes for its last two dimensions and rows that are `pitch`
/// apart.
fn with_rows(e: &mut Builder<'_, '_>, dense: Value, shape: &[i64], pitch: i64) -> Value {
    let cx = e.cx();
    let ty = MemRef::of(cx, e.ty(dense)).expect("it is a memref");
    let mut strides = ty.strides(cx).expect("it is dense").strides;
    strides[shape.len() - 2] = pitch;
    let layout = Strides { offset: 0, strides };
    let ty = MemRef {
        shape,
        layout: Some(layout.attr(cx)),
        ..ty
    };
    memref::ReinterpretCastOp::build(e, dense, &[0], shape, &layout.strides).value(ty.intern(cx))
}
