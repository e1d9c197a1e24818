//! The vector dialect, for vectors of a fixed size.

use inreg_dialects::vector;
use inreg_ir::{AffineKind, Attr, Op, Signedness, TypeKind};

use super::memref::out_of_range;
use super::{Compiler, Val};
use crate::cell::Cell;
use crate::layout::Scalar;
use crate::library;
use crate::memory::check_alignment;
use crate::stop::Result;
use crate::view::{Extents, positions};
use crate::world::Stream;

/// A dimension of a vector that is read from or written to a memref.
#[derive(Clone, Copy)]
struct Axis {
    /// The dimension of the memref that it runs along; none if it is broadcast.
    along: Option<usize>,
    /// Whether lanes outside the memref are skipped, and not undefined.
    is_clipped: bool,
}

/// The row-major number of a position in a shape.
fn flatten(position: impl IntoIterator<Item = (i64, i64)>) -> usize {
    position.into_iter().fold(0, |lane, (index, size)| lane * size + index) as usize
}

impl<'p> Compiler<'p> {
    pub(super) fn vector(&mut self, op: Op) -> Result {
        match self.body.kind(op) {
            vector::PRINT => self.print(op)?,
            vector::BROADCAST => {
                let (source, result) = (self.operand(op, "source")?, self.result(op)?);
                let (from, to, size) = (self.shape(source), self.shape(result), source.scalar.map_or(1, Scalar::cells));
                let lane = |position: Extents| {
                    flatten(position[to.len() - from.len()..].iter().zip(from).map(|(&at, &size)| (at % size, size)))
                };
                self.gather(result, positions(to).map(|position| Some(source.reg + size * lane(position))).collect());
            }
            vector::FROM_ELEMENTS => {
                let (elements, result) = (self.operands(op)?, self.result(op)?);
                self.gather(result, elements.iter().map(|element| Some(element.reg)).collect());
            }
            vector::EXTRACT => {
                let (source, position) =
                    (self.operand(op, "source")?, self.mixed(op, "static_position", "dynamic_position")?);
                let result = self.result(op)?;
                self.move_part(source, &position, result, false);
            }
            vector::INSERT => {
                let (part, position) =
                    (self.operand(op, "valueToStore")?, self.mixed(op, "static_position", "dynamic_position")?);
                let (dest, result) = (self.operand(op, "dest")?, self.result(op)?);
                self.copy(result, dest);
                self.move_part(result, &position, part, true);
            }
            kind @ (vector::LOAD | vector::STORE | vector::TRANSFER_READ | vector::TRANSFER_WRITE) => {
                let (memref, indices) = (self.operand(op, "base")?, self.group(op, "indices")?);
                let is_store = matches!(kind, vector::STORE | vector::TRANSFER_WRITE);
                let value = if is_store { self.operand(op, "valueToStore")? } else { self.result(op)? };
                match kind {
                    vector::LOAD | vector::STORE => {
                        self.move_element_or_vector(op, memref, &indices, value, is_store)?
                    }
                    _ => self.transfer(op, memref, &indices, value, is_store)?,
                }
            }
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    /// The shape of a vector. A scalar has no dimensions.
    fn shape(&self, value: Val) -> &'p [i64] {
        self.cx.ty(value.ty).shape().unwrap_or_default()
    }

    /// Loads or stores an element, or a vector that lies along the last dimensions of a memref.
    pub(super) fn move_element_or_vector(
        &mut self,
        op: Op,
        memref: Val,
        indices: &[Val],
        value: Val,
        is_store: bool,
    ) -> Result {
        if value.ty == self.cx.element_or_self(memref.ty) {
            return self.move_element(op, memref, indices, value, is_store);
        }
        let rank = self.shape(value).len();
        let axis = |dimension: usize| Axis { along: (indices.len() + dimension).checked_sub(rank), is_clipped: false };
        let axes = Vec::from_iter((0..rank).map(axis));
        if axes.iter().zip(self.shape(value)).any(|(axis, &size)| axis.along.is_none() && size != 1) {
            return Err(self.unsupported(op));
        }
        self.move_lanes(op, (memref, indices), value, axes, None, is_store)
    }

    fn transfer(&mut self, op: Op, memref: Val, indices: &[Val], value: Val, is_store: bool) -> Result {
        let map = self.body.attr(op, "permutation_map").and_then(|map| self.cx.as_affine_map(map));
        let in_bounds = self.body.attr(op, "in_bounds").and_then(|flags| self.cx.as_array(flags)).unwrap_or_default();
        let axes = map.iter().flat_map(|map| map.results).enumerate().map(|(dimension, &expr)| Axis {
            along: if let AffineKind::Dim(along) = self.cx.affine(expr) { Some(along as usize) } else { None },
            is_clipped: in_bounds.get(dimension) != Some(&Attr::TRUE),
        });
        let (axes, mask) = (axes.collect(), self.group(op, "mask")?.pop());
        if !is_store {
            let padding = self.operand(op, "padding")?;
            self.gather(value, vec![Some(padding.reg); value.lanes()]);
        }
        self.move_lanes(op, (memref, indices), value, axes, mask, is_store)
    }

    /// Loads or stores the lanes that are neither masked off nor clipped.
    fn move_lanes(
        &mut self,
        op: Op,
        (memref, indices): (Val, &[Val]),
        value: Val,
        axes: Vec<Axis>,
        mask: Option<Val>,
        is_store: bool,
    ) -> Result {
        let (buffer, access) = (self.as_buffer(memref)?, self.element_access(memref.ty)?);
        let (shape, indices) = (self.shape(value).to_vec(), indices.to_vec());
        if access.layout.ty != self.cx.element_or_self(value.ty) || axes.len() != shape.len() {
            return Err(self.unsupported(op));
        }
        // A mask has the dimensions that are not broadcast, in the memref's order.
        let mut masked = Vec::from_iter((0..axes.len()).filter(|&axis| axes[axis].along.is_some()));
        masked.sort_by_key(|&axis| axes[axis].along);
        let misalignment = self.body.int_attr(op, "alignment").map_or(0, |align| align as u64 - 1);
        self.step(move |cells, world| {
            world.spend(value.cells as u64)?;
            *(if is_store { &mut world.stats.stores } else { &mut world.stats.loads }) += 1;
            let view = buffer.view(cells)?;
            let start = indices.iter().map(|index| Ok(world.settle(cells[index.reg], "an index is")? as i64));
            let start = start.collect::<Result<Extents>>()?;
            check_alignment(view.address(&start, buffer.stride), misalignment)?;
            for (position, reg) in positions(&shape).zip(value.range().step_by(access.layout.cells)) {
                let flag = mask
                    .map(|mask| cells[mask.reg + flatten(masked.iter().map(|&axis| (position[axis], shape[axis])))]);
                let (mut at, mut is_active) =
                    (start.clone(), world.settle(flag.unwrap_or(Cell::new(1)), "a mask is")? != 0);
                for (axis, &offset) in axes.iter().zip(&position) {
                    let Some(along) = axis.along else { continue };
                    at[along] = at[along].saturating_add(offset);
                    is_active &= !axis.is_clipped || at[along] < view.sizes[along];
                }
                match (0..at.len()).find(|&dimension| !(0..view.sizes[dimension]).contains(&at[dimension])) {
                    _ if !is_active => {}
                    Some(dimension) => return Err(out_of_range(at[dimension], dimension, view.sizes[dimension])),
                    None if is_store => {
                        access.store(&mut world.memory, view.address(&at, buffer.stride), &cells[reg..])?
                    }
                    None => access.load(&mut world.memory, view.address(&at, buffer.stride), &mut cells[reg..])?,
                }
            }
            Ok(())
        });
        Ok(())
    }

    fn print(&mut self, op: Op) -> Result {
        const PUNCTUATION: [&str; 5] = ["", "\n", ", ", "( ", " )"];
        let punctuation = self.body.attr(op, "punctuation").map_or("\n", |_| PUNCTUATION[self.case(op, "punctuation")]);
        let literal = self.body.attr(op, "stringLiteral").and_then(|text| self.cx.as_string(text));
        let ending = literal.unwrap_or(punctuation.as_bytes()).to_vec();
        let source = self.operands(op)?.pop().map(|source| {
            let element = self.cx.ty(self.cx.element_or_self(source.ty));
            let is_unsigned = matches!(
                element,
                TypeKind::Index
                    | TypeKind::Integer { signedness: Signedness::Unsigned, .. }
                    | TypeKind::Integer { width: 1, .. }
            );
            let shape = match self.cx.ty(source.ty).shape() {
                Some([]) => vec![1],
                shape => shape.unwrap_or_default().to_vec(),
            };
            (source, shape, is_unsigned)
        });
        self.step(move |cells, world| {
            let mut text = Vec::new();
            if let Some((source @ Val { scalar: Some(scalar), .. }, shape, is_unsigned)) = &source {
                for (position, lane) in positions(shape).zip(cells[source.range()].chunks(scalar.cells())) {
                    let opened = position.iter().rev().take_while(|&&index| index == 0).count();
                    let closed =
                        position.iter().zip(shape).rev().take_while(|&(&index, &size)| index + 1 == size).count();
                    lane.iter().try_for_each(|&cell| world.settle(cell, "printing").map(drop))?;
                    let (comma, number) = (
                        if opened < shape.len() { ", " } else { "" },
                        library::show_number(*scalar, lane, *is_unsigned),
                    );
                    text.extend(format!("{comma}{}{number}{}", "( ".repeat(opened), " )".repeat(closed)).bytes());
                }
            }
            text.extend(&ending);
            world.print(Stream::Out, &text)
        });
        Ok(())
    }
}
