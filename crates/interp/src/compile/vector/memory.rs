//! The vector ops that read and write memory. Each counts as one access, whatever its lanes.

use std::iter::zip;

use inreg_dialects::vector::{self, Masking, Transfer};
use inreg_ir::{Body, Op, Type, Value};

use super::{Window, strides};
use crate::cell::{Cell, sign_extend};
use crate::compile::memref::out_of_range;
use crate::compile::{Compiler, Direction, Val};
use crate::memory::{Access, check_alignment};
use crate::number::int::IntOp;
use crate::stop::Result;
use crate::view::{Extents, View, positions};
use crate::world::World;

/// A dimension of a vector that is read from or written to a memref.
#[derive(Clone, Copy)]
pub(in crate::compile) struct Axis {
    /// The dimension of the memref that it runs along; none if it is broadcast.
    pub(in crate::compile) along: Option<usize>,
    /// Whether lanes outside the memref are skipped, and not undefined.
    pub(in crate::compile) is_clipped: bool,
}

impl Axis {
    /// The axes of a vector that lies along the last of so many dimensions.
    pub(in crate::compile) fn innermost(rank: usize, dimensions: usize) -> Vec<Self> {
        (0..rank)
            .map(|axis| Self {
                along: (dimensions + axis).checked_sub(rank),
                is_clipped: false,
            })
            .collect()
    }
}

/// A vector that is loaded or stored.
pub(in crate::compile) struct Lanes {
    pub(in crate::compile) value: Val,
    /// Its leading dimensions. Any others are those of the memref's elements.
    pub(in crate::compile) axes: Vec<Axis>,
    /// It has the dimensions that are not broadcast, in the memref's order.
    pub(in crate::compile) mask: Option<Val>,
    pub(in crate::compile) direction: Direction,
}

/// How many lanes of a mask lie between the neighbours along each axis.
fn mask_strides(axes: &[Axis], shape: &[i64]) -> Extents {
    let mut order = Vec::from_iter((0..axes.len()).filter(|&axis| axes[axis].along.is_some()));
    order.sort_by_key(|&axis| axes[axis].along);
    let steps = strides(&Extents::from_iter(order.iter().map(|&axis| shape[axis])));
    (0..axes.len())
        .map(|axis| {
            order
                .iter()
                .position(|&own| own == axis)
                .map_or(0, |at| steps[at])
        })
        .collect()
}

/// Pays for an access of `value`, and reads its indices.
fn begin(
    value: Val,
    direction: Direction,
    indices: &[Val],
    cells: &[Cell],
    world: &mut World<'_>,
) -> Result<Extents> {
    world.spend(value.cells as u64)?;
    *(if direction == Direction::Write {
        &mut world.stats.stores
    } else {
        &mut world.stats.loads
    }) += 1;
    indices
        .iter()
        .map(|index| index.signed(cells, world, "an index is"))
        .collect()
}

fn move_lane(
    access: &Access,
    address: Cell,
    lane: &mut [Cell],
    direction: Direction,
    world: &mut World<'_>,
) -> Result {
    if direction == Direction::Write {
        access.store(&mut world.memory, address, lane)
    } else {
        access.load(&mut world.memory, address, lane)
    }
}

/// The operands of any vector op that reads or writes memory.
struct Parts<'b> {
    base: Value,
    indices: &'b [Value],
    /// How far each lane of a gather or a scatter is from the indices.
    distances: Option<Value>,
    mask: Option<Value>,
    pass_through: Option<Value>,
    stored: Option<Value>,
}

impl<'b> Parts<'b> {
    fn of(body: &'b Body<'_>, op: Op) -> Self {
        let at = |base, indices| Self {
            base,
            indices,
            distances: None,
            mask: None,
            pass_through: None,
            stored: None,
        };
        if let Some(load) = vector::LoadOp::of(body, op) {
            at(load.base(), load.indices())
        } else if let Some(store) = vector::StoreOp::of(body, op) {
            Self {
                stored: Some(store.value_to_store()),
                ..at(store.base(), store.indices())
            }
        } else if let Some(read) = vector::TransferReadOp::of(body, op) {
            Self {
                mask: read.mask(),
                ..at(read.base(), read.indices())
            }
        } else if let Some(write) = vector::TransferWriteOp::of(body, op) {
            Self {
                mask: write.mask(),
                stored: Some(write.value_to_store()),
                ..at(write.base(), write.indices())
            }
        } else if let Some(gather) = vector::GatherOp::of(body, op) {
            Self {
                distances: Some(gather.indices()),
                mask: Some(gather.mask()),
                pass_through: Some(gather.pass_thru()),
                ..at(gather.base(), gather.offsets())
            }
        } else if let Some(scatter) = vector::ScatterOp::of(body, op) {
            Self {
                distances: Some(scatter.indices()),
                mask: Some(scatter.mask()),
                stored: Some(scatter.value_to_store()),
                ..at(scatter.base(), scatter.offsets())
            }
        } else if let Some(read) = vector::MaskedReadLike::of(body, op) {
            Self {
                mask: Some(read.mask()),
                pass_through: Some(read.pass_thru()),
                ..at(read.base(), read.indices())
            }
        } else {
            let write = vector::MaskedWriteLike::new(body, op);
            Self {
                mask: Some(write.mask()),
                stored: Some(write.value_to_store()),
                ..at(write.base(), write.indices())
            }
        }
    }
}

impl Compiler<'_> {
    fn misalignment(&self, op: Op) -> u64 {
        self.body
            .int_attr(op, vector::AlignedLike::ALIGNMENT)
            .map_or(0, |align| align as u64 - 1)
    }

    /// The vector that an op stores or gives. What a masked load passes through is put there.
    fn accessed_vector(&mut self, op: Op, parts: &Parts<'_>) -> Result<(Val, Direction)> {
        if let Some(stored) = parts.stored {
            return Ok((self.val(stored)?, Direction::Write));
        }
        let result = self.result(op)?;
        if let Some(others) = self.optional(parts.pass_through)? {
            self.copy(result, others);
        }
        Ok((result, Direction::Read))
    }

    /// The lanes that are on both in the op's own mask and in that of a `vector.mask` around it.
    fn all_masks(&mut self, op: Op, parts: &Parts<'_>) -> Result<Option<Val>> {
        match (self.optional(parts.mask)?, self.mask_around(op)?) {
            (Some(own), Some(outer)) => self.int_value(IntOp::And, own, outer).map(Some),
            (own, outer) => Ok(own.or(outer)),
        }
    }

    pub(super) fn contiguous_access(&mut self, op: Op) -> Result {
        let parts = Parts::of(self.body, op);
        let indices = self.vals(parts.indices)?;
        let (value, direction) = self.accessed_vector(op, &parts)?;
        if matches!(self.body.kind(op), vector::LOAD | vector::STORE) {
            return self.move_element_or_vector(op, parts.base, indices, value, direction);
        }
        let memref = self.val(parts.base)?;
        let axes = Axis::innermost(self.shape(value).len(), indices.len());
        let mask = self.all_masks(op, &parts)?;
        if axes
            .iter()
            .zip(self.shape(value))
            .any(|(axis, &size)| axis.along.is_none() && size != 1)
        {
            return Err(self.unsupported(op));
        }
        self.move_lanes(
            op,
            memref,
            &indices,
            Lanes {
                value,
                axes,
                mask,
                direction,
            },
        )
    }

    /// Loads or stores an element, or a vector that lies along the last dimensions of a memref.
    /// Behind a cast that [changes the layout](vector::changes_layout), an element is such a vector.
    pub(in crate::compile) fn move_element_or_vector(
        &mut self,
        op: Op,
        mut memref: Value,
        mut indices: Vec<Val>,
        value: Val,
        direction: Direction,
    ) -> Result {
        let body = self.body;
        if let Some(scalars) = vector::scalars_behind(body, memref) {
            memref = scalars;
            let rank = self.cx.ty(body.ty(memref)).shape().map_or(0, <[_]>::len);
            indices.resize(rank, self.constant(Type::INDEX, [Cell::ZERO])?);
        }
        let (memref, indices) = (self.val(memref)?, &indices);
        if value.ty == self.cx.element_or_self(memref.ty) {
            return self.move_element(op, memref, indices, value, direction);
        }
        let axes = Axis::innermost(self.shape(value).len(), indices.len());
        if axes
            .iter()
            .zip(self.shape(value))
            .any(|(axis, &size)| axis.along.is_none() && size != 1)
        {
            return Err(self.unsupported(op));
        }
        self.move_lanes(
            op,
            memref,
            indices,
            Lanes {
                value,
                axes,
                mask: None,
                direction,
            },
        )
    }

    pub(super) fn transfer(&mut self, op: Op) -> Result {
        let Transfer {
            dims,
            in_bounds,
            padding,
            ..
        } = Transfer::of(self.body, op);
        let parts = Parts::of(self.body, op);
        let indices = self.vals(parts.indices)?;
        let axes = Vec::from_iter(dims.iter().zip(in_bounds).map(|(&along, is_inside)| Axis {
            along,
            is_clipped: !is_inside,
        }));
        let (value, direction) = self.accessed_vector(op, &parts)?;
        let mask = self.all_masks(op, &parts)?;
        let is_one_element = axes.is_empty() && mask.is_none();
        if is_one_element && vector::scalars_behind(self.body, parts.base).is_some() {
            return self.move_element_or_vector(op, parts.base, indices, value, direction);
        }
        let memref = self.val(parts.base)?;
        let shape = self.shape(value);
        if let Some(padding) = padding {
            let padding = self.val(padding)?;
            let copies = [
                ((value.lanes() / padding.lanes()) as i64, 0),
                (padding.lanes() as i64, 1),
            ];
            self.read_window(value, padding, Window::new(0, copies))?;
        }
        let steps = mask_strides(&axes, shape);
        self.move_lanes(
            op,
            memref,
            &indices,
            Lanes {
                value,
                axes,
                mask,
                direction,
            },
        )?;
        if let Some(Masking {
            mask,
            passthru: Some(others),
            ..
        }) = Masking::around(self.body, op)
        {
            let mask = self.val(mask)?;
            let others = self.val(others)?;
            let is_on = self.temporary(self.cx.with_element(value.ty, inreg_ir::Type::I1))?;
            self.read_window(
                is_on,
                mask,
                Window::new(0, shape.iter().copied().zip(steps)),
            )?;
            self.select(value, is_on, value, others)?;
        }
        Ok(())
    }

    /// Loads or stores the lanes that are neither masked off nor clipped.
    pub(in crate::compile) fn move_lanes(
        &mut self,
        op: Op,
        memref: Val,
        indices: &[Val],
        lanes: Lanes,
    ) -> Result {
        let Lanes {
            value,
            axes,
            mask,
            direction,
        } = lanes;
        let buffer = self.as_buffer(memref)?;
        let access = self.element_access(memref.ty)?;
        let shape = self
            .shape(value)
            .get(..axes.len())
            .ok_or_else(|| self.unsupported(op))?
            .to_vec();
        let covers_value =
            shape.iter().product::<i64>() as usize * access.layout.cells == value.cells;
        if access.layout.scalar() != value.scalar
            || !covers_value
            || buffer.rank != Some(indices.len())
        {
            return Err(self.unsupported(op));
        }
        let indices = indices.to_vec();
        let misalignment = self.misalignment(op);
        let steps = mask_strides(&axes, &shape);
        self.step(move |cells, world| {
            let view = buffer.view(cells)?;
            let start = begin(value, direction, &indices, cells, world)?;
            check_alignment(view.address(&start, buffer.stride), misalignment)?;
            let mut at = start.clone();
            let mut position = Extents::from_elem(0, axes.len());
            let mut flag = 0;
            for reg in value.range().step_by(access.layout.cells) {
                let is_on = match mask {
                    Some(mask) => world.settle(cells[mask.reg + flag as usize], "a mask is")? != 0,
                    None => true,
                };
                let is_cut = |axis: &Axis| {
                    axis.is_clipped
                        && axis
                            .along
                            .is_some_and(|along| at[along] >= view.sizes[along])
                };
                if is_on && !axes.iter().any(is_cut) {
                    if let Some(bad) =
                        (0..at.len()).find(|&each| !(0..view.sizes[each]).contains(&at[each]))
                    {
                        return Err(out_of_range(at[bad], bad, view.sizes[bad]));
                    }
                    move_lane(
                        &access,
                        view.address(&at, buffer.stride),
                        &mut cells[reg..],
                        direction,
                        world,
                    )?;
                }
                // On to the next lane, as an odometer turns.
                for axis in (0..axes.len()).rev() {
                    let next = (position[axis] + 1) % shape[axis];
                    flag += (next - std::mem::replace(&mut position[axis], next)) * steps[axis];
                    axes[axis]
                        .along
                        .inspect(|&along| at[along] = start[along].saturating_add(next));
                    if next != 0 {
                        break;
                    }
                }
            }
            Ok(())
        });
        Ok(())
    }

    /// Gathers and scatters, whose lanes are at given distances along the last dimension, and their
    /// kin that pack the lanes which are on, row by row. Only the allocation bounds them.
    pub(super) fn scattered_access(&mut self, op: Op) -> Result {
        let is_packed = matches!(
            self.body.kind(op),
            vector::EXPANDLOAD | vector::COMPRESSSTORE
        );
        let parts = Parts::of(self.body, op);
        let memref = self.val(parts.base)?;
        let start = self.vals(parts.indices)?;
        let distances = self.optional(parts.distances)?;
        let (value, direction) = self.accessed_vector(op, &parts)?;
        let mask = self.all_masks(op, &parts)?;
        let buffer = self.as_buffer(memref)?;
        let access = self.element_access(memref.ty)?;
        let mask = mask
            .filter(|_| distances.is_none_or(|each| each.width() <= 64))
            .ok_or_else(|| self.unsupported(op))?;
        let (rows, row_lanes) = match self.shape(value).split_last() {
            Some((&lanes, rows)) if is_packed && rows.len() < start.len() => {
                (rows.to_vec(), lanes as usize)
            }
            _ => (Vec::new(), value.lanes()),
        };
        self.step(move |cells, world| {
            let view = buffer.view(cells)?;
            let start = begin(value, direction, &start, cells, world)?;
            let step = buffer
                .stride
                .wrapping_mul(*view.strides.last().unwrap_or(&1) as u64);
            for (row, position) in positions(&rows).enumerate() {
                let mut at = start.clone();
                let mut moved = 0;
                zip(at.iter_mut().rev().skip(1), position.iter().rev())
                    .for_each(|(at, by)| *at = at.wrapping_add(*by));
                for lane in row * row_lanes..(row + 1) * row_lanes {
                    if world.settle(cells[mask.reg + lane], "a mask is")? == 0 {
                        continue;
                    }
                    let distance = match distances {
                        Some(each) => sign_extend(
                            world.settle(cells[each.reg + lane], "an index is")?,
                            each.width(),
                        ),
                        None => moved,
                    };
                    let address = view
                        .address(&at, buffer.stride)
                        .offset(step.wrapping_mul(distance as u64));
                    move_lane(
                        &access,
                        address,
                        &mut cells[value.reg + lane * access.layout.cells..],
                        direction,
                        world,
                    )?;
                    moved += 1;
                }
            }
            Ok(())
        });
        Ok(())
    }

    pub(super) fn type_cast(&mut self, op: Op) -> Result {
        let source = self.buffer(vector::TypeCastOp::new(self.body, op).memref())?;
        let result = self.result(op)?;
        let pattern = View::of_type(self.cx, result.ty)?;
        self.step(move |cells, _| {
            let view = View {
                pointer: source.view(cells)?.address(&[], source.stride),
                ..pattern.clone()
            };
            view.write(&mut cells[result.range()], Some(view.sizes.len()))
        });
        Ok(())
    }
}
