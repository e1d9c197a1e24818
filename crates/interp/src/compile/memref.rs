//! The memref ops that allocate, read and write. Those that make views are in `views`.

use inreg_dialects::memref;
use inreg_ir::{DYNAMIC, FloatKind, Op, Type, TypeKind, Value};
use smallvec::SmallVec;

use super::arith::Combiner;
use super::views::overlap;
use super::{Compiler, Direction, Val};
use crate::cell::Cell;
use crate::code::Reg;
use crate::layout::Form;
use crate::memory::{Access, DEFAULT_ALIGN, Origin, Request};
use crate::stop::{Fault, Result};
use crate::trace::Probe;
use crate::view::{Extents, View};
use crate::world::World;

/// A memref in the frame.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub(super) reg: Reg,
    pub(super) rank: Option<usize>,
    /// The bytes from one element to the next.
    pub(super) stride: u64,
}

impl Buffer {
    /// The view that is about to be accessed.
    pub(super) fn view(self, cells: &[Cell]) -> Result<View> {
        View::read(&cells[self.reg..], self.rank).ok_or_else(poison_accessed)
    }

    /// The address of an element of a ranked memref. Each index must be within its own dimension.
    #[inline]
    fn element(self, indices: &[Reg], cells: &[Cell], world: &mut World<'_>) -> Result<Cell> {
        let (head, rest) = cells[self.reg..].split_at(View::SIZES);
        let (sizes, strides) = rest.split_at(indices.len());
        if head[View::POINTER].is_poison() {
            return Err(poison_accessed());
        }
        let mut offset = head[View::OFFSET].bits;
        for (dimension, ((&index, size), stride)) in
            indices.iter().zip(sizes).zip(strides).enumerate()
        {
            let index = world.settle(cells[index], "an index is")?;
            if index >= size.bits {
                return Err(out_of_range(index as i64, dimension, size.bits as i64));
            }
            offset = offset.wrapping_add(index.wrapping_mul(stride.bits));
        }
        Ok(head[View::POINTER].offset(offset.wrapping_mul(self.stride)))
    }
}

#[cold]
fn poison_accessed() -> Fault {
    Fault::undefined("access through a memref that is poison")
}

#[cold]
pub(super) fn out_of_range(index: i64, dimension: usize, size: i64) -> Fault {
    Fault::undefined(format!(
        "out of bounds: index {index} in dimension {dimension}, whose size is {size}"
    ))
}

/// A shape with the values of some operands in place of its dynamic sizes.
pub(super) fn sizes(
    shape: &[i64],
    dynamic: &[Val],
    cells: &[Cell],
    world: &mut World<'_>,
) -> Result<Extents> {
    let mut dynamic = dynamic.iter();
    let size = |&size: &i64| match (size == DYNAMIC).then(|| dynamic.next()).flatten() {
        None => Ok(size),
        Some(value) => match value.signed(cells, world, "the size of a memref is")? {
            size @ 0.. => Ok(size),
            size => Err(Fault::undefined(format!("the size of a memref is {size}"))),
        },
    };
    shape.iter().map(size).collect()
}

impl Compiler<'_> {
    pub(super) fn memref(&mut self, op: Op) -> Result {
        match self.body.kind(op) {
            memref::ALLOC | memref::REALLOC => self.allocate_memref(op, Origin::Heap)?,
            memref::ALLOCA => self.allocate_memref(op, Origin::Stack)?,
            memref::DEALLOC => {
                let buffer = self.buffer(memref::DeallocOp::new(self.body, op).memref())?;
                self.step(move |cells, world| world.free(buffer.view(cells)?.pointer));
            }
            memref::ALLOCA_SCOPE => {
                let height = self.temporary(Type::I64)?;
                let results = self.results(op)?;
                self.save_stack(height);
                self.inline(self.body.regions(op)[0], &results);
                self.restore_stack(height);
            }
            memref::GET_GLOBAL => {
                let result = self.result(op)?;
                let view = View::of_type(self.cx, result.ty)?;
                self.address(op, memref::GetGlobalOp::NAME)?;
                self.step(move |cells, _| {
                    View {
                        pointer: cells[result.reg],
                        ..view.clone()
                    }
                    .write(&mut cells[result.range()], Some(view.sizes.len()))
                });
            }
            memref::LOAD => {
                let load = memref::LoadOp::new(self.body, op);
                let indices = self.vals(load.indices())?;
                let value = self.result(op)?;
                self.move_element_or_vector(op, load.memref(), indices, value, Direction::Read)?;
            }
            memref::STORE => {
                let store = memref::StoreOp::new(self.body, op);
                let indices = self.vals(store.indices())?;
                let value = self.val(store.value())?;
                self.move_element_or_vector(op, store.memref(), indices, value, Direction::Write)?;
            }
            memref::ATOMIC_RMW | memref::GENERIC_ATOMIC_RMW => self.update_element(op)?,
            memref::COPY => self.copy_memref(op)?,
            memref::PREFETCH => {}
            _ => self.memref_view(op)?,
        }
        Ok(())
    }

    pub(super) fn save_stack(&mut self, height: Val) {
        self.step(move |cells, world| {
            cells[height.reg] = Cell::new(world.stack.len() as u64);
            Ok(())
        });
    }

    pub(super) fn restore_stack(&mut self, height: Val) {
        self.step(move |cells, world| {
            let height = world.settle(cells[height.reg], "the stack is restored to")?;
            world.pop_stack(height as usize);
            Ok(())
        });
    }

    pub(super) fn buffer(&mut self, value: Value) -> Result<Buffer> {
        self.val(value).and_then(|value| self.as_buffer(value))
    }

    pub(super) fn as_buffer(&self, value: Val) -> Result<Buffer> {
        match self.layout(value.ty)?.form {
            Form::MemRef { rank } => Ok(Buffer {
                reg: value.reg,
                rank,
                stride: self.layout(self.cx.element_or_self(value.ty))?.stride,
            }),
            _ => Err(Fault::unsupported(format!(
                "this op on {}",
                self.cx.show_type(value.ty)
            ))),
        }
    }

    /// How an element of a memref is read and written.
    pub(super) fn element_access(&self, memref: Type) -> Result<Access> {
        let element = self.cx.element_or_self(memref);
        let has_zero = match self.cx.ty(element) {
            TypeKind::Vector { .. } | TypeKind::Integer { .. } | TypeKind::Index => true,
            kind => matches!(kind, TypeKind::Float(kind) if kind != FloatKind::F8E8M0FNU),
        };
        self.access(element).map(|access| {
            if has_zero {
                access
            } else {
                access.unwritten_is_poison()
            }
        })
    }

    /// Loads or stores one element.
    pub(super) fn move_element(
        &mut self,
        op: Op,
        memref: Val,
        indices: &[Val],
        value: Val,
        direction: Direction,
    ) -> Result {
        let buffer = self.as_buffer(memref)?;
        let indices = SmallVec::<[Reg; 4]>::from_iter(indices.iter().map(|index| index.reg));
        let access = self
            .element_access(memref.ty)?
            .aligned(self.body.int_attr(op, memref::AccessHintsLike::ALIGNMENT));
        if buffer.rank != Some(indices.len()) || access.layout.ty != value.ty {
            return Err(self.unsupported(op));
        }
        self.charge(value.cells);
        if direction == Direction::Write {
            self.step(move |cells, world| {
                let address = buffer.element(&indices, cells, world)?;
                world.store(&access, address, &cells[value.reg..])
            });
            self.probe(|_| value.traced().map(Probe::Stored));
        } else {
            self.step(move |cells, world| {
                let address = buffer.element(&indices, cells, world)?;
                world.load(&access, address, &mut cells[value.reg..])
            });
            self.probe(|_| value.traced().map(Probe::Loaded));
        }
        Ok(())
    }

    pub(super) fn allocate_memref(&mut self, op: Op, origin: Origin) -> Result {
        let result = self.result(op)?;
        let mut dynamic = self.operands(op)?;
        let old = (self.body.kind(op) == memref::REALLOC)
            .then(|| self.as_buffer(dynamic.remove(0)))
            .transpose()?;
        let buffer = self.as_buffer(result)?;
        let pattern = View::of_type(self.cx, result.ty)?;
        let has_layout = matches!(
            self.cx.ty(result.ty),
            TypeKind::MemRef {
                layout: Some(_),
                ..
            }
        );
        if has_layout
            && pattern
                .strides
                .iter()
                .chain([&pattern.offset])
                .any(|&number| number < 0)
        {
            return Err(Fault::unsupported(
                "an allocation whose layout has dynamic or negative parts",
            ));
        }
        let natural = if buffer.stride.is_power_of_two() {
            buffer.stride.min(4096)
        } else {
            1
        };
        let align = self
            .body
            .int_attr(op, memref::AllocationLike::ALIGNMENT)
            .map_or(natural, |align| align as u64)
            .max(DEFAULT_ALIGN);
        let address_bits = self.program.pointer_bits();
        self.step(move |cells, world| {
            let sizes = sizes(&pattern.sizes, &dynamic, cells, world)?;
            let mut view = if has_layout {
                View {
                    sizes,
                    ..pattern.clone()
                }
            } else {
                View::dense(Cell::ZERO, sizes)
            };
            let request = Request {
                origin,
                size: view.span().saturating_mul(buffer.stride),
                align,
                address_bits,
            };
            view.pointer = match old {
                Some(old) => world.reallocate(old.view(cells)?.pointer, request)?,
                None => world.allocate(request)?,
            };
            view.write(&mut cells[buffer.reg..], buffer.rank)
        });
        Ok(())
    }

    fn update_element(&mut self, op: Op) -> Result {
        let simple = memref::AtomicRmwOp::of(self.body, op);
        let (memref, indices) = match simple {
            Some(update) => (update.memref(), update.indices()),
            None => {
                let update = memref::GenericAtomicRmwOp::new(self.body, op);
                (update.memref(), update.indices())
            }
        };
        let memref = self.val(memref)?;
        let indices = self.vals(indices)?;
        let result = self.result(op)?;
        let new = self.temporary(result.ty)?;
        self.move_element(op, memref, &indices, result, Direction::Read)?;
        if let Some(update) = simple {
            let value = self.val(update.value())?;
            self.combine(Combiner::of(update.kind()), new, result, value)?;
        } else {
            let (_, arguments) = self.entry(op, 0)?;
            self.assign(&arguments, &[result])?;
            self.inline(self.body.regions(op)[0], &[new]);
        }
        self.move_element(op, memref, &indices, new, Direction::Write)
    }

    fn copy_memref(&mut self, op: Op) -> Result {
        let copy = memref::CopyOp::new(self.body, op);
        let source = self.buffer(copy.source())?;
        let target = self.buffer(copy.target())?;
        self.step(move |cells, world| {
            let from = source.view(cells)?;
            let to = target.view(cells)?;
            let size = source.stride;
            if from.sizes != to.sizes {
                return Err(Fault::undefined(format!(
                    "a copy from shape {:?} to shape {:?}",
                    from.sizes, to.sizes
                )));
            }
            world.spend(from.count())?;
            (world.stats.loads, world.stats.stores) =
                (world.stats.loads + 1, world.stats.stores + 1);
            let is_itself =
                from.address(&[], size) == to.address(&[], size) && from.strides == to.strides;
            if !is_itself && overlap(&from, size, &to, size, world)? {
                return Err(Fault::undefined(
                    "the source and the target of a copy overlap",
                ));
            }
            from.addresses(size)
                .zip(to.addresses(size))
                .try_for_each(|(from, to)| world.memory.copy(to, from, size))
        });
        Ok(())
    }
}
