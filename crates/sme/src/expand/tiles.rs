//! What SME can do to a whole tile or a slice: zero it, load and store it either way round, and so
//! transpose it.

use inreg_dialects::arm_sme::{self, Layout, Product, SliceAccess, Tile};
use inreg_dialects::{arith, ub, vector};
use inreg_ir::{AttrKind, Body, Builder, Op, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::access::Access;
use super::{Expander, Stage, bounds, is_all_ones, loops};
use crate::emit::{
    all_lanes, extract, extract_slice, insert, insert_slice, stack_buffer, undefined,
};
use crate::types::{has_dense_rows, has_rows, is_tile, shape_of};

/// Whether every bit of a value is known to be clear.
fn is_zero(body: &Body<'_>, value: Value) -> bool {
    match body.constant_of(value).map(|attr| body.cx().attr(attr)) {
        Some(AttrKind::Dense { data, .. }) => data.iter().all(|&byte| byte == 0),
        Some(AttrKind::Float { bits, .. }) => bits == [0; 2],
        Some(AttrKind::WideInt { words, .. }) => words.iter().all(|&word| word == 0),
        Some(AttrKind::Int { value, .. }) => value == 0,
        _ => false,
    }
}

fn zero_tile(e: &mut Builder<'_, '_>, ty: Type) -> Value {
    arm_sme::ZeroOp::build(e).value(ty)
}

/// Whether a load or a store of a whole tile may be left for a later stage.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WholeTile {
    Allowed,
    Forbidden,
}

/// An `arm_sme.tile_load`, or a `tile_store` of `stored`. A mask comes with the padding that a load
/// needs.
fn whole_tile(
    e: &mut Builder<'_, '_>,
    access: &Access,
    mask: Option<Value>,
    layout: Layout,
) -> Values {
    let base = access.base;
    let padding = access.padding.filter(|_| mask.is_some());
    let op = match access.stored {
        Some(tile) => arm_sme::TileStoreOp::build(e, tile, base)
            .indices(&access.indices)
            .mask(mask)
            .layout(layout)
            .build(&[]),
        None => arm_sme::TileLoadOp::build(e, base)
            .indices(&access.indices)
            .padding(padding)
            .mask(mask)
            .layout(layout)
            .build(&[access.ty]),
    };
    Values::from_slice(e.body.results(op))
}

impl Access {
    /// The same elements of memory, as the transposed tile.
    fn transposed(&self) -> Self {
        let mask_axes = self.mask_axes.iter().map(|axis| 1 - axis).collect();
        Self {
            axes: vec![self.axes[1], self.axes[0]],
            mask_axes,
            ..self.clone()
        }
    }
}

impl Expander<'_> {
    /// The results of an op that is not a load or store of a whole vector, if SME has a better way
    /// than by pieces.
    pub(super) fn on_tile(&self, e: &mut Builder<'_, '_>, op: Op) -> Option<Values> {
        let operands = Values::from_slice(e.body.operands(op));
        let tile = e
            .body
            .results(op)
            .first()
            .copied()
            .filter(|&result| is_tile(e.cx(), e.ty(result)));
        let value = match (e.body.kind(op), self.stage) {
            (_, Stage::Pieces) => return None,
            (arith::CONSTANT, _) if is_zero(e.body, tile?) => zero_tile(e, e.ty(tile?)),
            (vector::BROADCAST, _) if is_zero(e.body, operands[0]) => zero_tile(e, e.ty(tile?)),
            (vector::TRANSPOSE, _)
                if vector::TransposeOp::new(e.body, op).permutation()[..] == [1, 0] =>
            {
                self.transpose(e, operands[0], tile?)
            }
            (arm_sme::LOAD_TILE_SLICE | arm_sme::STORE_TILE_SLICE, _) => {
                return self.scattered_slice(e, op);
            }
            (_, Stage::Slices(target)) => {
                self.missing_product(e, op, Product::of(e.body, op)?, target)?
            }
            _ => return None,
        };
        Some(Values::from_slice(&[value]))
    }

    /// Goes through memory, which unlike a second tile is always there.
    fn transpose(&self, e: &mut Builder<'_, '_>, source: Value, result: Value) -> Value {
        let shape = shape_of(e.body, result);
        let origin = e.index(0);
        let axes = [0, 1].map(|dim| super::access::Axis {
            size: shape.dim(dim),
            along: Some(dim),
            in_bounds: true,
        });
        let mut access = Access {
            base: stack_buffer(e, shape),
            indices: Values::from_slice(&[origin; 2]),
            ty: e.ty(result),
            axes: axes.to_vec(),
            masks: Values::new(),
            mask_axes: vec![0, 1],
            stored: Some(source),
            padding: None,
            offsets: None,
        };
        self.by_slices(e, &access, Layout::Horizontal, WholeTile::Allowed);
        access.stored = None;
        self.by_slices(e, &access, Layout::Vertical, WholeTile::Allowed)[0]
    }

    /// A load or store of a tile whose rows or columns are dense in memory.
    pub(super) fn access_tile(
        &self,
        e: &mut Builder<'_, '_>,
        op: Op,
        access: &Access,
    ) -> Option<Values> {
        if self.stage == Stage::Pieces
            || !is_tile(e.cx(), access.ty)
            || !self.pads_alike(e, access)
            || access.axes.iter().any(|axis| axis.along.is_none())
        {
            return None;
        }
        let mut is_vertical = !access.has_dense_rows(e);
        let mut access = if is_vertical {
            access.transposed()
        } else {
            access.clone()
        };
        access.masks.retain(|mask| !is_all_ones(e.body, *mask));
        let is_whole = access.masks.is_empty() && access.axes.iter().all(|axis| axis.in_bounds);
        if !access.has_dense_rows(e) || !(is_whole || has_rows(e.cx(), access.ty)) {
            return None;
        }
        let is_transposition = |&op: &Op| {
            e.body.kind(op) == vector::TRANSPOSE
                && vector::TransposeOp::new(e.body, op).permutation()[0] == 1
        };
        if let Some(transpose) = access
            .stored
            .and_then(|tile| e.body.defining_op(tile))
            .filter(is_transposition)
        {
            e.body.refresh(transpose);
            (access.stored, is_vertical) = (Some(e.body.operands(transpose)[0]), !is_vertical);
        }
        let whole = if arm_sme::declares(e.body.kind(op)) {
            WholeTile::Forbidden
        } else {
            WholeTile::Allowed
        };
        Some(self.by_slices(
            e,
            &access,
            if is_vertical {
                Layout::Vertical
            } else {
                Layout::Horizontal
            },
            whole,
        ))
    }

    /// The rows of `access`, which are dense, go to or come from slices with this layout.
    fn by_slices(
        &self,
        e: &mut Builder<'_, '_>,
        access: &Access,
        layout: Layout,
        whole: WholeTile,
    ) -> Values {
        let tile = Tile::of(e.cx(), access.ty).expect("a tile is accessed");
        let size = access.axes[0].size;
        let extent = extent(e, access);
        if let Some(extent) = extent.filter(|_| {
            whole == WholeTile::Allowed && self.stage == Stage::Vector && access.indices.len() == 2
        }) {
            let mask = extent.iter().any(Option::is_some).then(|| {
                let bounds = extent.map(|bound| bound.unwrap_or_else(|| e.length(size)));
                e.create_mask(&[size; 2], &bounds)
            });
            return whole_tile(e, access, mask, layout);
        }
        let is_undefined = |value| {
            e.body
                .defining_op(value)
                .is_some_and(|op| e.body.kind(op) == ub::POISON)
        };
        let is_padded = extent != Some([None; 2])
            && access.padding.is_some_and(|padding| !is_undefined(padding));
        let pads_with_zero = is_padded
            && access
                .padding
                .is_some_and(|padding| is_zero(e.body, padding));
        let init = match access.stored {
            Some(_) => None,
            None if pads_with_zero => Some(zero_tile(e, access.ty)),
            None => Some(undefined(e, access.ty)),
        };
        let count = e.length(size);
        let Some([rows, columns]) = extent.filter(|_| !is_padded || pads_with_zero) else {
            return e.for_loop(
                (0, count, 1),
                init.as_slice(),
                |e, index, carried| match access.stored {
                    Some(stored) => {
                        self.store_piece(e, access, &[index], &|e, _| {
                            extract_slice(e, stored, index, layout)
                        });
                        None
                    }
                    None => {
                        let row = self.load_piece(e, access, &[index]);
                        Some(insert_slice(e, row, carried[0], index, layout))
                    }
                },
            );
        };
        let count = rows.map_or(count, |rows| e.min(rows, count));
        let mask = match columns {
            Some(columns) => e.create_mask(&[size], &[columns]),
            None => all_lanes(e, tile),
        };
        e.for_loop((0, count, 1), init.as_slice(), |e, index, carried| {
            let base = access.base;
            let indices = access.indices_at(e, &[index]);
            let op = match access.stored {
                Some(stored) => arm_sme::StoreTileSliceOp::build(e, stored, index, mask, base)
                    .indices(&indices)
                    .layout(layout)
                    .build(&[]),
                None => arm_sme::LoadTileSliceOp::build(e, base, mask, carried[0], index)
                    .indices(&indices)
                    .layout(layout)
                    .build(&[access.ty]),
            };
            Values::from_slice(e.body.results(op))
        })
    }

    /// A load or store of a slice that no instruction does: its elements are not adjacent, or it is
    /// a masked vertical load of 128-bit elements, which QEMU gets wrong.
    fn scattered_slice(&self, e: &mut Builder<'_, '_>, op: Op) -> Option<Values> {
        let SliceAccess {
            base, tile, mask, ..
        } = SliceAccess::of(e.body, op)?;
        let index = arm_sme::slice_index(e.body, op);
        let cx = e.cx();
        let layout = Layout::of(e.body, op);
        let is_load = e.body.kind(op) == arm_sme::LOAD_TILE_SLICE;
        let is_masked_column = is_load && layout == Layout::Vertical && !is_all_ones(e.body, mask);
        if has_dense_rows(cx, e.ty(base)) && (has_rows(cx, e.ty(tile)) || !is_masked_column) {
            return None;
        }
        let access = Access::of_slice(e, op, Tile::of(cx, e.ty(tile))?.slice_type(cx));
        let position = |lane: &[Value]| {
            if layout == Layout::Vertical {
                [lane[0], index]
            } else {
                [index, lane[0]]
            }
        };
        let carried = is_load.then_some(tile);
        Some(loops::nest(
            e,
            &[access.axes[0].size],
            loops::Fixed::Loop,
            carried.as_slice(),
            &|e, lane, carried| match carried {
                &[tile] => {
                    let element = self.load_piece(e, &access, lane);
                    Values::from_slice(&[insert(e, element, tile, &position(lane))])
                }
                _ => {
                    self.store_piece(e, &access, lane, &|e, lane| {
                        extract(e, tile, &position(lane))
                    });
                    Values::new()
                }
            },
        ))
    }
}

/// How many rows and columns are on, where that may not be all; `None` unless what is on is a box.
fn extent(e: &mut Builder<'_, '_>, access: &Access) -> Option<[Option<Value>; 2]> {
    let mut extent = [0, 1].map(|axis| access.room(e, access.axes[axis]));
    for &mask in &access.masks {
        for (&axis, bound) in access.mask_axes.iter().zip(bounds(e, mask)?) {
            extent[axis] = Some(extent[axis].map_or(bound, |room| e.min(room, bound)));
        }
    }
    Some(extent)
}
