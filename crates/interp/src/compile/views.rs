//! The memref ops that make a view of the same memory, or ask about one, and their twins for
//! tensors.
//!
//! They are pure, so a memref that is poison gives poison. One that contradicts its new type, or
//! reaches outside its source, is undefined.

use inreg_dialects::{memref, tensor};
use inreg_ir::{AffineKind, DYNAMIC, Op, TypeKind};
use rustc_hash::FxHashSet;

use super::memref::{Buffer, out_of_range, sizes};
use super::{Compiler, Val};
use crate::cell::Cell;
use crate::memory::check_alignment;
use crate::stop::{Fault, Result};
use crate::view::{Extents, View};
use crate::world::World;

/// Reads an op through a view that `memref` and `tensor` both have.
macro_rules! either_twin {
    ($view:ident, $body:expr, $op:expr, |$name:ident| $read:expr) => {
        match memref::$view::of($body, $op) {
            Some($name) => $read,
            None => {
                let $name = tensor::$view::new($body, $op);
                $read
            }
        }
    };
}

pub(super) fn numbers(values: &[Val], cells: &[Cell], world: &mut World<'_>) -> Result<Extents> {
    values
        .iter()
        .map(|value| value.signed(cells, world, "a view's offset, size or stride is"))
        .collect()
}

/// Whether two views, whose elements have these sizes, have a byte in common.
pub(super) fn overlap(
    a: &View,
    a_size: u64,
    b: &View,
    b_size: u64,
    world: &mut World<'_>,
) -> Result<bool> {
    if a.pointer.tag != b.pointer.tag {
        return Ok(false);
    }
    world.spend(
        a.count()
            .saturating_mul(a_size)
            .saturating_add(b.count().saturating_mul(b_size)),
    )?;
    let bytes =
        |address: Cell, size: u64| (0..size).map(move |byte| address.bits.wrapping_add(byte));
    let taken = FxHashSet::from_iter(
        a.addresses(a_size)
            .flat_map(|address| bytes(address, a_size)),
    );
    Ok(b.addresses(b_size)
        .flat_map(|address| bytes(address, b_size))
        .any(|byte| taken.contains(&byte)))
}

/// Which dimensions of a subview its type keeps. Among those of size 1, the strides decide where
/// they can.
fn kept_dimensions(full: &View, pattern: &View) -> Vec<usize> {
    let mut kept = Vec::new();
    let mut droppable = full.sizes.len().saturating_sub(pattern.sizes.len());
    for (dimension, (&size, &stride)) in full.sizes.iter().zip(&full.strides).enumerate() {
        let is_next =
            pattern.sizes.get(kept.len()) == Some(&1) && pattern.strides[kept.len()] == stride;
        let units_left = full.sizes[dimension..]
            .iter()
            .take_while(|&&size| size == 1)
            .count();
        let units_wanted = pattern
            .sizes
            .iter()
            .skip(kept.len())
            .take_while(|&&size| size == 1)
            .count();
        if size == 1 && droppable > 0 && !is_next && units_left > units_wanted {
            droppable -= 1;
        } else {
            kept.push(dimension);
        }
    }
    kept
}

impl Compiler<'_> {
    pub(super) fn memref_view(&mut self, op: Op) -> Result {
        match self.body.kind(op) {
            memref::CAST | memref::MEMORY_SPACE_CAST | tensor::CAST | tensor::BITCAST => {
                self.derive(op, |view, _, _| Ok(view))
            }
            memref::ASSUME_ALIGNMENT => {
                let assumption = memref::AssumeAlignmentOp::new(self.body, op);
                let misalignment = assumption.alignment() as u64 - 1;
                let stride = self.buffer(assumption.memref())?.stride;
                // Lowerings differ on whether the promise is about the pointer or the first
                // element.
                self.derive(op, move |view, _, _| {
                    check_alignment(view.pointer, misalignment)
                        .or_else(|_| check_alignment(view.address(&[], stride), misalignment))?;
                    Ok(view)
                })
            }
            memref::DISTINCT_OBJECTS => self.distinct_objects(op),
            memref::SUBVIEW => self.subview(op),
            memref::REINTERPRET_CAST => {
                let [offsets, sizes, strides] = self.window(op)?;
                self.derive(op, move |view, cells, world| {
                    let offset = numbers(&offsets, cells, world)?
                        .first()
                        .copied()
                        .unwrap_or(0);
                    Ok(View {
                        offset,
                        sizes: numbers(&sizes, cells, world)?,
                        strides: numbers(&strides, cells, world)?,
                        ..view
                    })
                })
            }
            memref::VIEW => {
                let view = memref::ViewOp::new(self.body, op);
                let shift = self.val(view.byte_shift())?;
                let dynamic = self.vals(view.sizes())?;
                let result = self.result(op)?;
                let shape = View::of_type(self.cx, result.ty)?.sizes;
                self.derive(op, move |view, cells, world| {
                    Ok(View::dense(
                        view.address(&numbers(&[shift], cells, world)?, 1),
                        sizes(&shape, &dynamic, cells, world)?,
                    ))
                })
            }
            memref::RESHAPE | tensor::RESHAPE => self.reshape(op),
            memref::COLLAPSE_SHAPE | tensor::COLLAPSE_SHAPE => self.collapse_shape(op),
            memref::EXPAND_SHAPE | tensor::EXPAND_SHAPE => self.expand_shape(op),
            memref::TRANSPOSE => {
                let map = self
                    .cx
                    .as_affine_map(memref::TransposeOp::new(self.body, op).permutation());
                let dimension = |&expr| {
                    if let AffineKind::Dim(dim) = self.cx.affine(expr) {
                        Some(dim as usize)
                    } else {
                        None
                    }
                };
                let order =
                    Vec::from_iter(map.iter().flat_map(|map| map.results).filter_map(dimension));
                self.derive(op, move |view, _, _| Ok(select_dimensions(&view, &order)))
            }
            memref::DIM | tensor::DIM => {
                let index = self.val(either_twin!(DimOp, self.body, op, |dim| dim.index()))?;
                self.query(op, move |view, cells, world| {
                    let size = view
                        .sizes
                        .get(world.settle(cells[index.reg], "a dimension is")? as usize);
                    Ok(vec![
                        size.map_or(Cell::POISON, |&size| Cell::new(size as u64)),
                    ])
                })
            }
            memref::RANK | tensor::RANK => self.query(op, |view, _, _| {
                Ok(vec![Cell::new(view.sizes.len() as u64)])
            }),
            memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => self.query(op, |view, _, world| {
                Ok(vec![world.memory.expose(view.pointer)])
            }),
            memref::EXTRACT_STRIDED_METADATA => self.query(op, |view, _, _| {
                let base = [view.pointer, view.pointer, Cell::ZERO];
                Ok(base
                    .into_iter()
                    .chain(view.numbers().map(|number| Cell::new(number as u64)))
                    .collect())
            }),
            _ => Err(self.unsupported(op)),
        }
    }

    /// An op whose results are these cells, computed from its first operand.
    fn query(
        &mut self,
        op: Op,
        answer: impl Fn(View, &[Cell], &mut World<'_>) -> Result<Vec<Cell>> + 'static,
    ) -> Result {
        let source = self
            .val(self.body.operands(op)[0])
            .and_then(|source| self.as_buffer(source))?;
        // An `index` may be narrower than the numbers of a view.
        let cells_of = |result: Val| {
            result
                .range()
                .map(move |reg| (reg, result.scalar.map_or(64, |_| result.width())))
        };
        let targets = Vec::from_iter(self.results(op)?.into_iter().flat_map(cells_of));
        self.step(move |cells, world| {
            let answer = View::read(&cells[source.reg..], source.rank)
                .map(|view| answer(view, cells, world))
                .transpose()?;
            let answer = answer
                .into_iter()
                .flatten()
                .chain(std::iter::repeat(Cell::POISON));
            targets
                .iter()
                .zip(answer)
                .for_each(|(&(reg, width), cell)| {
                    cells[reg] = if width < 64 {
                        cell.truncate(width)
                    } else {
                        cell
                    }
                });
            Ok(())
        });
        Ok(())
    }

    /// An op whose result is a view that is computed from its first operand.
    fn derive(
        &mut self,
        op: Op,
        change: impl Fn(View, &[Cell], &mut World<'_>) -> Result<View> + 'static,
    ) -> Result {
        let result = self.result(op)?;
        let rank = self.as_buffer(result)?.rank;
        let pattern = rank
            .map(|_| View::of_type(self.cx, result.ty))
            .transpose()?;
        let shown = self.cx.show_type(result.ty);
        let is_tensor = tensor::is_tensor(self.cx, result.ty);
        self.query(op, move |view, cells, world| {
            let mut view = change(view, cells, world)?;
            if view.sizes.iter().any(|&size| size < 0) {
                return Err(Fault::undefined(format!(
                    "a memref is given the sizes {:?}",
                    view.sizes
                )));
            }
            if let Some(pattern) = pattern
                .as_ref()
                .filter(|pattern| pattern.sizes.len() == view.sizes.len())
            {
                // Where there is no second element, a stride means nothing.
                let is_empty = view.count() == 0;
                for ((stride, &size), &stated) in view
                    .strides
                    .iter_mut()
                    .zip(&view.sizes)
                    .zip(&pattern.strides)
                {
                    *stride = if (size == 1 || is_empty) && stated != DYNAMIC {
                        stated
                    } else {
                        *stride
                    };
                }
                if view
                    .numbers()
                    .zip(pattern.numbers())
                    .any(|(actual, stated)| stated != DYNAMIC && stated != actual)
                {
                    let View {
                        offset,
                        sizes,
                        strides,
                        ..
                    } = view;
                    if is_tensor {
                        return Err(Fault::undefined(format!(
                            "a tensor with sizes {sizes:?} is given the type {shown}"
                        )));
                    }
                    let actual =
                        format!("offset {offset}, sizes {sizes:?} and strides {strides:?}");
                    return Err(Fault::undefined(format!(
                        "a memref with {actual} is given the type {shown}"
                    )));
                }
            }
            let mut cells = vec![Cell::ZERO; result.cells];
            view.write(&mut cells, rank).map(|()| cells)
        })
    }

    pub(super) fn window(&mut self, op: Op) -> Result<[Vec<Val>; 3]> {
        either_twin!(WindowLike, self.body, op, |window| Ok([
            self.mixed(&window.static_offsets(), window.offsets())?,
            self.mixed(&window.static_sizes(), window.sizes())?,
            self.mixed(&window.static_strides(), window.strides())?,
        ]))
    }

    fn subview(&mut self, op: Op) -> Result {
        let [offsets, sizes, steps] = self.window(op)?;
        let subview = memref::SubviewOp::new(self.body, op);
        let mut full = View::of_type(self.cx, self.body.ty(subview.source()))?;
        full.sizes = subview.static_sizes().into_iter().collect();
        for (stride, step) in full.strides.iter_mut().zip(subview.static_strides()) {
            *stride = stride
                .checked_mul(step)
                .filter(|_| *stride != DYNAMIC && step != DYNAMIC)
                .unwrap_or(DYNAMIC);
        }
        let kept = kept_dimensions(
            &full,
            &View::of_type(self.cx, self.body.ty(self.body.result(op)))?,
        );
        self.derive(op, move |mut view, cells, world| {
            let offsets = numbers(&offsets, cells, world)?;
            let sizes = numbers(&sizes, cells, world)?;
            let steps = numbers(&steps, cells, world)?;
            for (dimension, ((&offset, &size), &step)) in
                offsets.iter().zip(&sizes).zip(&steps).enumerate()
            {
                let last = offset.saturating_add(size.saturating_sub(1).saturating_mul(step));
                let available = view.sizes[dimension];
                if let Some(outside) = [offset, last]
                    .into_iter()
                    .find(|index| size > 0 && !(0..available).contains(index))
                {
                    return Err(out_of_range(outside, dimension, available));
                }
                view.offset = view
                    .offset
                    .wrapping_add(offset.wrapping_mul(view.strides[dimension]));
                view.strides[dimension] = view.strides[dimension].wrapping_mul(step);
            }
            Ok(select_dimensions(&View { sizes, ..view }, &kept))
        })
    }

    fn reassociation(&self, op: Op) -> Vec<Vec<usize>> {
        let groups = either_twin!(RegroupingLike, self.body, op, |view| view.reassociation());
        groups
            .iter()
            .map(|&group| {
                self.ints(Some(group))
                    .into_iter()
                    .map(|dimension| dimension as usize)
                    .collect()
            })
            .collect()
    }

    fn collapse_shape(&mut self, op: Op) -> Result {
        let groups = self.reassociation(op);
        self.derive(op, move |view, _, _| {
            let mut collapsed = View {
                sizes: Extents::new(),
                strides: Extents::new(),
                ..view
            };
            for group in &groups {
                let mut size = 1i64;
                let mut stride = group.last().map_or(1, |&last| view.strides[last]);
                for &dimension in group
                    .iter()
                    .rev()
                    .filter(|&&dimension| view.sizes[dimension] != 1)
                {
                    if size == 1 {
                        stride = view.strides[dimension];
                    } else if view.count() > 0
                        && view.strides[dimension] != stride.wrapping_mul(size)
                    {
                        return Err(Fault::undefined(
                            "dimensions that are not contiguous are collapsed",
                        ));
                    }
                    size = size.saturating_mul(view.sizes[dimension]);
                }
                collapsed.sizes.push(size);
                collapsed.strides.push(stride);
            }
            Ok(collapsed)
        })
    }

    fn expand_shape(&mut self, op: Op) -> Result {
        let groups = self.reassociation(op);
        let shape = either_twin!(ExpandShapeOp, self.body, op, |view| self
            .mixed(&view.static_output_shape(), view.output_shape()))?;
        self.derive(op, move |view, cells, world| {
            let mut expanded = View {
                offset: view.offset,
                ..View::dense(view.pointer, numbers(&shape, cells, world)?)
            };
            for ((group, &size), &stride) in groups.iter().zip(&view.sizes).zip(&view.strides) {
                let mut inner = 1i64;
                for &dimension in group.iter().rev() {
                    expanded.strides[dimension] = stride.wrapping_mul(inner);
                    inner = inner.saturating_mul(expanded.sizes[dimension]);
                }
                if inner != size {
                    return Err(Fault::undefined(format!(
                        "a dimension of size {size} is expanded to {inner} elements"
                    )));
                }
            }
            Ok(expanded)
        })
    }

    fn reshape(&mut self, op: Op) -> Result {
        let shape = self.val(either_twin!(ReshapeOp, self.body, op, |reshape| reshape.shape()))?;
        let buffer = self.as_buffer(shape)?;
        let access = self.element_access(shape.ty)?;
        if access.layout.cells != 1
            || matches!(self.cx.ty(shape.ty), TypeKind::UnrankedMemRef { .. })
        {
            return Err(self.unsupported(op));
        }
        self.derive(op, move |view, cells, world| {
            let mut sizes = Extents::new();
            for address in buffer.view(cells)?.addresses(buffer.stride) {
                let mut size = [Cell::ZERO];
                world.spend(1)?;
                world.load(&access, address, &mut size)?;
                sizes.push(world.settle(size[0], "the size of a memref is")? as i64);
            }
            let reshaped = View {
                offset: view.offset,
                ..View::dense(view.pointer, sizes)
            };
            match (view.count(), reshaped.count()) {
                (old, new) if old != new => Err(Fault::undefined(format!(
                    "{old} elements are reshaped to {new}"
                ))),
                _ => Ok(reshaped),
            }
        })
    }

    fn distinct_objects(&mut self, op: Op) -> Result {
        let operands = self.operands(op)?;
        let results = self.results(op)?;
        let buffers = operands
            .iter()
            .map(|&operand| self.as_buffer(operand))
            .collect::<Result<Vec<Buffer>>>()?;
        self.step(move |cells, world| {
            let views = Vec::from_iter(
                buffers
                    .iter()
                    .filter_map(|buffer| Some((buffer.view(cells).ok()?, buffer.stride))),
            );
            for (index, (a, a_size)) in views.iter().enumerate() {
                for (b, b_size) in &views[..index] {
                    if overlap(a, *a_size, b, *b_size, world)? {
                        return Err(Fault::undefined(
                            "memrefs that are declared distinct overlap",
                        ));
                    }
                }
            }
            Ok(())
        });
        self.assign(&results, &operands)
    }
}

fn select_dimensions(view: &View, dimensions: &[usize]) -> View {
    let select = |list: &Extents| {
        dimensions
            .iter()
            .filter_map(|&dimension| list.get(dimension).copied())
            .collect()
    };
    View {
        sizes: select(&view.sizes),
        strides: select(&view.strides),
        ..*view
    }
}
