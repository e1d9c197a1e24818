//! Ops that take or give tensors.
//!
//! A tensor is a dense [`View`] of memory that never changes once the tensor is made, so whatever
//! reads a memref reads a tensor too. An op that updates one starts from a copy. `storage` frees
//! those that no value refers to any more.

mod border;
mod relayout;
mod storage;

use inreg_dialects::tensor::{self, is_tensor};
use inreg_dialects::{arith, linalg, scf, vector};
use inreg_ir::{Op, Traits, Type, Value};

pub(crate) use self::storage::Tensors;
use self::storage::copy_elements;
use super::flow::Bounds;
use super::memref::{out_of_range, sizes};
use super::views::numbers;
use super::{Compiler, Direction, Val};
use crate::cell::Cell;
use crate::number::int::Sign;
use crate::stop::{Fault, Result};
use crate::view::{Extents, View, positions};
use crate::world::World;

/// The elements of `whole` that an op's offsets, sizes and strides select.
fn window(
    whole: View,
    lists: &[Vec<Val>; 3],
    cells: &[Cell],
    world: &mut World<'_>,
) -> Result<View> {
    let [offsets, sizes, steps] = lists.each_ref().map(|list| numbers(list, cells, world));
    let offsets = offsets?;
    let sizes = sizes?;
    let steps = steps?;
    let mut strides = whole.strides.clone();
    let mut offset = whole.offset;
    for dim in 0..sizes.len() {
        let last =
            offsets[dim].saturating_add(sizes[dim].saturating_sub(1).saturating_mul(steps[dim]));
        let is_outside = |index: &i64| sizes[dim] != 0 && !(0..whole.sizes[dim]).contains(index);
        if sizes[dim] < 0 {
            return Err(Fault::undefined(format!(
                "the size of a slice is {}",
                sizes[dim]
            )));
        } else if let Some(outside) = [offsets[dim], last].into_iter().find(is_outside) {
            return Err(out_of_range(outside, dim, whole.sizes[dim]));
        }
        offset = offset.wrapping_add(offsets[dim].wrapping_mul(strides[dim]));
        strides[dim] = strides[dim].wrapping_mul(steps[dim]);
    }
    Ok(View {
        offset,
        sizes,
        strides,
        ..whole
    })
}

impl Compiler<'_> {
    pub(super) fn is_tensor(&self, value: Value) -> bool {
        is_tensor(self.cx, self.body.ty(value))
    }

    /// Compiles an op that has a tensor among its results.
    pub(super) fn tensor_producer(&mut self, op: Op) -> Result {
        self.collect_tensors();
        let result = self.result(op)?;
        let operands = self.body.operands(op);
        match self.body.kind(op) {
            arith::CONSTANT => {
                let count = self
                    .cx
                    .ty(result.ty)
                    .element_count()
                    .ok_or_else(|| self.unsupported(op))?;
                self.blank_of_type(result, Vec::new())?;
                let pointer = self.part(result, View::POINTER, Type::I64)?;
                let value = self.body.constant_of(self.body.result(op));
                let value = value.ok_or_else(|| self.unsupported(op))?;
                self.store_elements(pointer, 0, self.cx.element_or_self(result.ty), count, value)
            }
            arith::SELECT if !self.is_tensor(operands[0]) => self.arith(op),
            vector::TRANSFER_WRITE | vector::SCATTER => {
                let base = inreg_dialects::vector::Transfer::of(self.body, op).base;
                self.val(base).and_then(|old| self.duplicate(result, old))?;
                self.with_values(&[(base, result)], |this| this.vector(op))
            }
            scf::FORALL => self.forall_on_tensors(op),
            linalg::PACK | linalg::UNPACK => self.relayout(op),
            _ if self.body.has(op, Traits::ELEMENTWISE) => self.elementwise_on_tensors(op),
            _ => self.by_dialect(op),
        }
    }

    pub(super) fn tensor(&mut self, op: Op) -> Result {
        let operands = self.operands(op)?;
        if self.body.kind(op) == tensor::PARALLEL_INSERT_SLICE {
            return self.insert_slice(op, operands[0], operands[1]);
        }
        let result = self.result(op)?;
        match self.body.kind(op) {
            tensor::EMPTY => self.blank_of_type(result, operands),
            tensor::SPLAT => {
                self.blank_of_type(result, operands[1..].to_vec())?;
                self.tabulate(op, result, |_, _| Ok(operands[0]))
            }
            tensor::GENERATE => {
                self.blank_of_type(result, operands)?;
                self.tabulate(op, result, |this, subscripts| {
                    this.yielded_at(op, subscripts)
                })
            }
            tensor::FROM_ELEMENTS => {
                self.blank_of_type(result, Vec::new())?;
                positions(self.cx.ty(result.ty).shape().unwrap_or_default())
                    .zip(operands)
                    .try_for_each(|(position, element)| {
                        let subscripts = position
                            .iter()
                            .map(|&index| self.index(index))
                            .collect::<Result<Vec<_>>>()?;
                        self.move_element(op, result, &subscripts, element, Direction::Write)
                    })
            }
            tensor::EXTRACT => {
                self.move_element(op, operands[0], &operands[1..], result, Direction::Read)
            }
            tensor::INSERT => {
                self.duplicate(result, operands[1])?;
                self.move_element(op, result, &operands[2..], operands[0], Direction::Write)
            }
            tensor::EXTRACT_SLICE => self.extract_slice(op, operands[0], result),
            tensor::INSERT_SLICE => self
                .duplicate(result, operands[1])
                .and_then(|()| self.insert_slice(op, operands[0], result)),
            tensor::PAD => self.pad(op, operands[0], result),
            tensor::CONCAT => self.concat(op, &operands, result),
            tensor::GATHER | tensor::SCATTER => self.move_pieces(op),
            _ => self.memref_view(op),
        }
    }

    /// Compiles something while other values stand for these.
    fn with_values(
        &mut self,
        standins: &[(Value, Val)],
        compile: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let own = standins
            .iter()
            .map(|&(value, _)| Ok((value, self.target(value)?)))
            .collect::<Result<Vec<_>>>()?;
        self.values.extend(standins.iter().copied());
        let compiled = compile(self);
        self.values.extend(own);
        compiled
    }

    /// A tensor with unwritten elements, and these values for the `?` in its type.
    fn blank_of_type(&mut self, result: Val, dynamic: Vec<Val>) -> Result {
        let shape = View::of_type(self.cx, result.ty)?.sizes;
        self.make_tensor(result, move |cells, world| {
            sizes(&shape, &dynamic, cells, world)
        })
    }

    /// The bounds of a loop over each dimension of a ranked tensor or memref.
    pub(super) fn bounds_of(&mut self, array: Val) -> Result<Vec<Bounds>> {
        let rank = self
            .as_buffer(array)?
            .rank
            .ok_or_else(|| Fault::unsupported("this op on tensors without a rank"))?;
        (0..rank)
            .map(|dim| {
                self.part(array, View::SIZES + dim, Type::INDEX)
                    .and_then(|size| self.up_to(size))
            })
            .collect()
    }

    /// The bounds of a loop that counts from zero.
    pub(super) fn up_to(&mut self, upper: Val) -> Result<Bounds> {
        Ok(Bounds {
            lower: self.index(0)?,
            upper,
            step: self.index(1)?,
            sign: Sign::Signed,
        })
    }

    /// Runs `body` for each combination of counters within `bounds`.
    pub(super) fn count(
        &mut self,
        bounds: &[Bounds],
        body: impl FnOnce(&mut Self, &[Val]) -> Result,
    ) -> Result {
        let counters = bounds
            .iter()
            .map(|_| self.temporary(Type::INDEX))
            .collect::<Result<Vec<_>>>()?;
        self.loops(&counters, bounds, |this| body(this, &counters))
    }

    /// Sets each element of a tensor that is being made.
    pub(super) fn tabulate(
        &mut self,
        op: Op,
        tensor: Val,
        element: impl FnOnce(&mut Self, &[Val]) -> Result<Val>,
    ) -> Result {
        let bounds = self.bounds_of(tensor)?;
        self.count(&bounds, |this, subscripts| {
            let element = element(this, subscripts)?;
            this.move_element(op, tensor, subscripts, element, Direction::Write)
        })
    }

    /// What the region of a `generate` or a `pad` gives for some subscripts.
    fn yielded_at(&mut self, op: Op, subscripts: &[Val]) -> Result<Val> {
        let (block, arguments) = self.entry(op, 0)?;
        self.assign(&arguments, subscripts)?;
        self.straight(block).map(|values| values[0])
    }

    fn elementwise_on_tensors(&mut self, op: Op) -> Result {
        let body = self.body;
        let inputs = Vec::from_iter(
            self.body
                .operands(op)
                .iter()
                .copied()
                .filter(|&value| self.is_tensor(value)),
        );
        let model = self.val(*inputs.first().ok_or_else(|| self.unsupported(op))?)?;
        let mut arrays = Vec::new();
        let mut elements = Vec::new();
        for &value in inputs.iter().chain(body.results(op)) {
            // An operand that is there twice has one element.
            let known = elements
                .iter()
                .find(|&&(other, _)| other == value)
                .map(|&(_, element)| element);
            arrays.push(self.val(value)?);
            elements.push((
                value,
                known.map_or_else(
                    || self.temporary(self.cx.element_or_self(body.ty(value))),
                    Ok,
                )?,
            ));
        }
        let shaper = self.as_buffer(model)?;
        for &result in &arrays[inputs.len()..] {
            self.make_tensor(result, move |cells, _| Ok(shaper.view(cells)?.sizes))?;
        }
        let bounds = self.bounds_of(model)?;
        self.count(&bounds, |this, subscripts| {
            let mut pairs = arrays.iter().zip(&elements);
            pairs
                .by_ref()
                .take(inputs.len())
                .try_for_each(|(&array, &(_, element))| {
                    this.move_element(op, array, subscripts, element, Direction::Read)
                })?;
            this.with_values(&elements, |this| this.by_dialect(op))?;
            pairs.try_for_each(|(&array, &(_, element))| {
                this.move_element(op, array, subscripts, element, Direction::Write)
            })
        })
    }

    fn extract_slice(&mut self, op: Op, source: Val, result: Val) -> Result {
        let lists = self.window(op)?;
        let source = self.as_buffer(source)?;
        let maker = self.maker(result)?;
        let shape = self.cx.ty(result.ty).shape().unwrap_or_default();
        let kept = tensor::kept_dims(
            &tensor::WindowLike::new(self.body, op).static_sizes(),
            shape,
        )
        .ok_or_else(|| self.unsupported(op))?;
        self.step(move |cells, world| {
            let part = window(source.view(cells)?, &lists, cells, world)?;
            let new = maker.make(
                kept.iter().map(|&dim| part.sizes[dim]).collect(),
                cells,
                world,
            )?;
            copy_elements(&part, &new, source.stride, world)
        });
        Ok(())
    }

    /// Writes into a tensor that is being made.
    fn insert_slice(&mut self, op: Op, source: Val, target: Val) -> Result {
        let lists = self.window(op)?;
        let source = self.as_buffer(source)?;
        let target = self.as_buffer(target)?;
        self.step(move |cells, world| {
            let from = source.view(cells)?;
            let to = window(target.view(cells)?, &lists, cells, world)?;
            let essential = |view: &View| {
                Extents::from_iter(view.sizes.iter().copied().filter(|&size| size != 1))
            };
            if essential(&from) != essential(&to) {
                return Err(Fault::undefined(format!(
                    "a tensor of shape {:?} is inserted as {:?}",
                    from.sizes, to.sizes
                )));
            }
            copy_elements(&from, &to, source.stride, world)
        });
        Ok(())
    }

    /// The turns run in order, and each sees what the earlier ones have inserted.
    fn forall_on_tensors(&mut self, op: Op) -> Result {
        let outputs = self.vals(scf::ForallOp::new(self.body, op).outputs())?;
        let results = self.results(op)?;
        let (block, arguments) = self.entry(op, 0)?;
        results
            .iter()
            .zip(outputs)
            .try_for_each(|(&result, output)| self.duplicate(result, output))?;
        let (counters, shared) = arguments.split_at(arguments.len() - results.len());
        self.assign(shared, &results)?;
        let bounds = self.forall_bounds(op)?;
        self.loops(counters, &bounds, |this| {
            let last = this
                .block_up_to_last(block)
                .ok_or_else(|| this.unsupported(op))?;
            this.body
                .walk(last)
                .skip(1)
                .for_each(|insert| this.guarded(insert, |this| this.op(insert)));
            Ok(())
        })
    }
}
