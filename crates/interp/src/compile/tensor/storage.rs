//! The memory of tensors.
//!
//! No memory can hold a tensor, so only a frame can refer to one, and those that a call has made
//! are known to its frame alone. Now and then it frees the ones that none of its cells points to.
//! At its end it frees them all, and returns copies.

use inreg_ir::{DYNAMIC, Type};
use rustc_hash::FxHashSet;

use crate::cell::{Cell, Tag};
use crate::compile::memref::Buffer;
use crate::compile::{Compiler, Val};
use crate::memory::{DEFAULT_ALIGN, Origin, Request};
use crate::stop::{Fault, Result};
use crate::view::{Extents, View};
use crate::world::World;

/// How many bytes are made between two collections, besides a charge for each tensor and for the
/// frame's size.
const BYTES_PER_COLLECTION: u64 = 1 << 20;
const BYTES_PER_TENSOR: u64 = 256;

/// The tensors that exist.
#[derive(Default)]
pub(crate) struct Tensors {
    /// The oldest first.
    live: Vec<Tag>,
    /// Since the last collection.
    bytes_made: u64,
}

impl Tensors {
    pub(crate) fn count(&self) -> usize {
        self.live.len()
    }
}

/// Frees the tensors after the oldest `height`, but for those that `cells` point to.
fn collect(height: usize, cells: &[Cell], world: &mut World<'_>) {
    let used = FxHashSet::from_iter(cells.iter().map(|cell| cell.tag));
    for tag in world.tensors.live.split_off(height) {
        if used.contains(&tag) {
            world.tensors.live.push(tag)
        } else {
            world.memory.release(tag, world.at)
        }
    }
}

/// Makes the tensors of one value.
#[derive(Clone)]
pub(super) struct Maker {
    pub(super) buffer: Buffer,
    /// What the type says of the sizes.
    shape: Option<Extents>,
    address_bits: u32,
}

impl Maker {
    /// Gives the value new memory of these sizes, which the program must free.
    pub(super) fn allocate(
        &self,
        sizes: Extents,
        cells: &mut [Cell],
        world: &mut World<'_>,
    ) -> Result<View> {
        let stated = self
            .shape
            .iter()
            .flatten()
            .chain(std::iter::repeat(&DYNAMIC));
        if sizes
            .iter()
            .zip(stated)
            .any(|(&size, &stated)| size < 0 || (stated != DYNAMIC && stated != size))
        {
            return Err(Fault::undefined(format!(
                "a result has the sizes {sizes:?}, which its type does not admit"
            )));
        }
        let mut view = View::dense(Cell::ZERO, sizes);
        let stride = self.buffer.stride;
        let size = view.count().saturating_mul(stride);
        let align = stride.next_power_of_two().clamp(DEFAULT_ALIGN, 4096);
        view.pointer = world.allocate(Request {
            origin: Origin::Heap,
            size,
            align,
            address_bits: self.address_bits,
        })?;
        view.write(&mut cells[self.buffer.reg..], self.buffer.rank)
            .map(|()| view)
    }

    /// Gives the value a new tensor of these sizes, with unwritten elements.
    pub(super) fn make(
        &self,
        sizes: Extents,
        cells: &mut [Cell],
        world: &mut World<'_>,
    ) -> Result<View> {
        let view = self.allocate(sizes, cells, world)?;
        world.tensors.live.push(view.pointer.tag);
        world.tensors.bytes_made += view.count() * self.buffer.stride + BYTES_PER_TENSOR;
        Ok(view)
    }
}

/// Copies elements of `size` bytes between two views that have equally many, in row-major order.
pub(super) fn copy_elements(from: &View, to: &View, size: u64, world: &mut World<'_>) -> Result {
    let is_dense =
        |view: &View| view.strides == View::dense(Cell::ZERO, view.sizes.clone()).strides;
    if is_dense(from) && is_dense(to) {
        return world.memory.copy(
            to.address(&[], size),
            from.address(&[], size),
            from.count().saturating_mul(size),
        );
    }
    world.spend(from.count())?;
    from.addresses(size)
        .zip(to.addresses(size))
        .try_for_each(|(from, to)| world.memory.copy(to, from, size))
}

impl Compiler<'_> {
    /// Notes how many tensors are older than the call, if the function makes any.
    pub(in crate::compile) fn start_tensors(&mut self) -> Result {
        let body = self.body;
        if body.walk(self.owner).any(|op| {
            body.results(op)
                .iter()
                .any(|&result| self.is_tensor(result))
        }) {
            let height = self.temporary(Type::I64)?;
            self.older_tensors = Some(height.reg);
            self.step(move |cells, world| {
                cells[height.reg] = Cell::new(world.tensors.live.len() as u64);
                Ok(())
            });
        }
        Ok(())
    }

    /// Frees what the frame has let go of, if enough has been made to pay for the search.
    pub(super) fn collect_tensors(&mut self) {
        let Some(height) = self.older_tensors else {
            return;
        };
        self.step(move |cells, world| {
            if world.tensors.bytes_made > BYTES_PER_COLLECTION + size_of_val(cells) as u64 {
                world.tensors.bytes_made = 0;
                collect(cells[height].bits as usize, cells, world);
            }
            Ok(())
        });
    }

    /// What to return in place of `values`. Each tensor is a copy of its own, so no sharing can be
    /// observed.
    pub(in crate::compile) fn end_tensors(&mut self, values: &[Val]) -> Result<Vec<Val>> {
        let mut returned = values.to_vec();
        let mut copies = Vec::new();
        for value in returned
            .iter_mut()
            .filter(|value| inreg_dialects::tensor::is_tensor(self.cx, value.ty))
        {
            let copy = self.temporary(value.ty)?;
            self.duplicate(copy, std::mem::replace(value, copy))?;
            copies.push(copy.reg + View::POINTER);
        }
        if let Some(height) = self.older_tensors {
            self.step(move |cells, world| {
                collect(
                    cells[height].bits as usize,
                    &Vec::from_iter(copies.iter().map(|&reg| cells[reg])),
                    world,
                );
                Ok(())
            });
        }
        Ok(returned)
    }

    pub(super) fn maker(&self, value: Val) -> Result<Maker> {
        let shape = self.cx.ty(value.ty).shape().map(Extents::from_slice);
        Ok(Maker {
            buffer: self.as_buffer(value)?,
            shape,
            address_bits: self.program.pointer_bits(),
        })
    }

    /// Gives `result` a tensor with unwritten elements.
    pub(super) fn make_tensor(
        &mut self,
        result: Val,
        sizes: impl Fn(&[Cell], &mut World<'_>) -> Result<Extents> + 'static,
    ) -> Result {
        let maker = self.maker(result)?;
        self.step(move |cells, world| maker.make(sizes(cells, world)?, cells, world).map(drop));
        Ok(())
    }

    /// Gives `result` a new tensor with the elements of a tensor or a memref.
    pub(in crate::compile) fn duplicate(&mut self, result: Val, source: Val) -> Result {
        let maker = self.maker(result)?;
        let source = self.as_buffer(source)?;
        self.step(move |cells, world| {
            let old = source.view(cells)?;
            copy_elements(
                &old,
                &maker.make(old.sizes.clone(), cells, world)?,
                source.stride,
                world,
            )
        });
        Ok(())
    }
}
