//! The ops that move each element of a tensor to a place that they compute.

use inreg_dialects::{linalg, tensor};
use inreg_ir::{Op, Type};

use super::storage::copy_elements;
use crate::cell::{Cell, sign_extend};
use crate::compile::memref::out_of_range;
use crate::compile::views::numbers;
use crate::compile::{Compiler, Direction, Val};
use crate::number::int::{IntOp, Relation, Ring, Sign};
use crate::stop::{Fault, Result};
use crate::view::{Extents, View, positions};

/// The address of an element, which must exist.
fn element(view: &View, position: &[i64], size: u64) -> Result<Cell> {
    match (0..position.len()).find(|&dim| !(0..view.sizes[dim]).contains(&position[dim])) {
        Some(dim) => Err(out_of_range(position[dim], dim, view.sizes[dim])),
        None => Ok(view.address(position, size)),
    }
}

impl Compiler<'_> {
    pub(super) fn pad(&mut self, op: Op, source: Val, result: Val) -> Result {
        let pad = tensor::PadOp::new(self.body, op);
        let low = self.mixed(&pad.static_low(), pad.low())?;
        let high = self.mixed(&pad.static_high(), pad.high())?;
        let inner = self.as_buffer(source)?;
        let before = low.clone();
        self.make_tensor(result, move |cells, world| {
            let sizes = inner.view(cells)?.sizes;
            let low = numbers(&before, cells, world)?;
            let high = numbers(&high, cells, world)?;
            Ok((0..sizes.len())
                .map(|dim| {
                    low[dim]
                        .saturating_add(sizes[dim])
                        .saturating_add(high[dim])
                })
                .collect())
        })?;
        let bounds = self.bounds_of(source)?;
        let element = self.temporary(self.cx.element_or_self(result.ty))?;
        self.tabulate(op, result, |this, subscripts| {
            let outside = this.label();
            let done = this.label();
            let mut shifted = Vec::new();
            for ((&subscript, &low), bounds) in subscripts.iter().zip(&low).zip(&bounds) {
                shifted.push(this.int_value(IntOp::Wrapping(Ring::Sub), subscript, low)?);
                let is_inside = this.int_value(
                    IntOp::Compare(Relation::LT, Sign::Unsigned),
                    shifted[shifted.len() - 1],
                    bounds.upper,
                )?;
                this.require(is_inside, outside);
            }
            this.move_element(op, source, &shifted, element, Direction::Read)?;
            this.jump(done);
            this.bind(outside);
            this.yielded_at(op, subscripts)
                .map(|padding| this.copy(element, padding))?;
            this.bind(done);
            Ok(element)
        })
    }

    pub(super) fn concat(&mut self, op: Op, inputs: &[Val], result: Val) -> Result {
        let inputs = inputs
            .iter()
            .map(|&input| self.as_buffer(input))
            .collect::<Result<Vec<_>>>()?;
        let maker = self.maker(result)?;
        let dim = tensor::ConcatOp::new(self.body, op).dim() as usize;
        self.step(move |cells, world| {
            let parts = inputs
                .iter()
                .map(|input| input.view(cells))
                .collect::<Result<Vec<_>>>()?;
            let mut sizes = parts[0].sizes.clone();
            sizes[dim] = parts
                .iter()
                .fold(0, |sum, part| sum.saturating_add(part.sizes[dim]));
            let mut rest = maker.make(sizes, cells, world)?;
            parts.iter().try_for_each(|part| {
                rest.sizes[dim] = part.sizes[dim];
                if rest.sizes != part.sizes {
                    return Err(Fault::undefined(format!(
                        "tensors of shapes {:?} and {:?} are joined",
                        parts[0].sizes, part.sizes
                    )));
                }
                copy_elements(part, &rest, maker.buffer.stride, world)?;
                rest.offset += part.sizes[dim] * rest.strides[dim];
                Ok(())
            })
        });
        Ok(())
    }

    /// `pack` and `unpack`
    pub(super) fn relayout(&mut self, op: Op) -> Result {
        let relayout = linalg::RelayoutLike::new(self.body, op);
        let source = self.val(relayout.source())?;
        let dest = self.val(relayout.dest())?;
        let result = self.result(op)?;
        let pack = linalg::PackOp::of(self.body, op);
        let is_pack = pack.is_some();
        self.duplicate(result, dest)?;
        let padding = self.optional(pack.and_then(linalg::PackOp::padding_value))?;
        if let Some(padding) = padding {
            self.tabulate(op, result, |_, _| Ok(padding))?;
        }
        let (plain, packed) = if is_pack {
            (source, result)
        } else {
            (result, source)
        };
        let plain = self.as_buffer(plain)?;
        let packed = self.as_buffer(packed)?;
        let dynamic_tiles = pack.map_or_else(
            || linalg::UnpackOp::new(self.body, op).inner_tiles(),
            linalg::PackOp::inner_tiles,
        );
        let tiles = self.mixed(&relayout.static_inner_tiles(), dynamic_tiles)?;
        let order = relayout.outer_dims_perm().unwrap_or_default();
        let cut = relayout.inner_dims_pos();
        self.step(move |cells, world| {
            let size = plain.stride;
            let plain = plain.view(cells)?;
            let packed = packed.view(cells)?;
            let tiles = numbers(&tiles, cells, world)?;
            if let Some(tile) = tiles.iter().find(|&&tile| tile <= 0) {
                return Err(Fault::undefined(format!("the size of a tile is {tile}")));
            }
            if is_pack && padding.is_none() && packed.count() > plain.count() {
                return Err(Fault::undefined(format!(
                    "a tensor of shape {:?} does not fill one of shape {:?}, and there is no padding",
                    plain.sizes, packed.sizes
                )));
            }
            world.spend(plain.count())?;
            positions(&plain.sizes).try_for_each(|position| {
                let mut place = position.clone();
                let mut within = Extents::new();
                for (&dim, &tile) in cut.iter().zip(&tiles) {
                    within.push(position[dim as usize] % tile);
                    place[dim as usize] /= tile;
                }
                if !order.is_empty() {
                    place = order.iter().map(|&dim| place[dim as usize]).collect();
                }
                place.extend(within);
                let loose = plain.address(&position, size);
                let tiled = element(&packed, &place, size)?;
                if is_pack {
                    world.memory.copy(tiled, loose, size)
                } else {
                    world.memory.copy(loose, tiled, size)
                }
            })
        });
        Ok(())
    }

    /// `gather` and `scatter`
    pub(super) fn move_pieces(&mut self, op: Op) -> Result {
        let (source, list, picked, dest) = match tensor::GatherOp::of(self.body, op) {
            Some(gather) => (
                gather.source(),
                gather.indices(),
                gather.gather_dims(),
                None,
            ),
            None => {
                let scatter = tensor::ScatterOp::new(self.body, op);
                (
                    scatter.source(),
                    scatter.indices(),
                    scatter.scatter_dims(),
                    Some(scatter.dest()),
                )
            }
        };
        let source = self.val(source)?;
        let list = self.val(list)?;
        let result = self.result(op)?;
        let is_gather = dest.is_none();
        let (whole, pieces) = if is_gather {
            (source, result)
        } else {
            (result, source)
        };
        let whole = self.as_buffer(whole)?;
        let pieces = self.as_buffer(pieces)?;
        let indices = self.as_buffer(list)?;
        let batch = indices.rank.unwrap_or(1) - 1;
        let rank = whole.rank.unwrap_or(0);
        let is_picked = |dim: usize| picked.contains(&(dim as i64));
        let dims = Vec::from_iter(
            (0..rank).filter(|&dim| pieces.rank == Some(batch + rank) || !is_picked(dim)),
        );
        if is_gather {
            let inner = Vec::from_iter(dims.iter().map(|&dim| (!is_picked(dim)).then_some(dim)));
            self.make_tensor(result, move |cells, _| {
                let outer = indices.view(cells)?.sizes;
                let sizes = whole.view(cells)?.sizes;
                Ok(outer[..batch]
                    .iter()
                    .copied()
                    .chain(inner.iter().map(|dim| dim.map_or(1, |dim| sizes[dim])))
                    .collect())
            })?;
        } else if let Some(dest) = self.optional(dest)? {
            self.duplicate(result, dest)?;
        }
        let number = self.cx.element_or_self(list.ty);
        let access = self.access(number)?;
        let width = if number == Type::INDEX {
            64
        } else {
            self.cx.int_width(number).unwrap_or(0)
        };
        if width > 64 {
            return Err(self.unsupported(op));
        }
        self.step(move |cells, world| {
            let size = whole.stride;
            let whole = whole.view(cells)?;
            let pieces = pieces.view(cells)?;
            let list = indices.view(cells)?;
            world.spend(pieces.count())?;
            positions(&pieces.sizes).try_for_each(|position| {
                let mut place = Extents::from_elem(0, rank);
                dims.iter()
                    .zip(&position[batch..])
                    .for_each(|(&dim, &index)| place[dim] = index);
                for (&dim, coordinate) in picked.iter().zip(0..) {
                    let mut cell = [Cell::ZERO];
                    world.load(
                        &access,
                        element(
                            &list,
                            &[&position[..batch], &[coordinate]].concat(),
                            indices.stride,
                        )?,
                        &mut cell,
                    )?;
                    place[dim as usize] = sign_extend(world.settle(cell[0], "an index is")?, width);
                }
                let far = element(&whole, &place, size)?;
                let near = pieces.address(&position, size);
                if is_gather {
                    world.memory.copy(near, far, size)
                } else {
                    world.memory.copy(far, near, size)
                }
            })
        });
        Ok(())
    }
}
