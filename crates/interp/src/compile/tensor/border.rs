//! The bufferization dialect. Each crossing between tensors and memrefs copies, which is what all
//! aliasing must refine.

use inreg_dialects::bufferization;
use inreg_ir::Op;

use super::storage::copy_elements;
use crate::cell::Cell;
use crate::compile::{Compiler, Val};
use crate::stop::{Fault, Result};

impl Compiler<'_> {
    pub(in crate::compile) fn bufferization(&mut self, op: Op) -> Result {
        let operands = self.operands(op)?;
        let results = self.results(op)?;
        match self.body.kind(op) {
            bufferization::ALLOC_TENSOR => match self.vals(
                bufferization::AllocTensorOp::new(self.body, op)
                    .copy()
                    .as_slice(),
            )?[..]
            {
                [source] => self.duplicate(results[0], source),
                _ => self.blank_of_type(results[0], operands),
            },
            bufferization::TO_TENSOR => self.duplicate(results[0], operands[0]),
            bufferization::TO_BUFFER | bufferization::CLONE => {
                let maker = self.maker(results[0])?;
                let source = self.as_buffer(operands[0])?;
                self.step(move |cells, world| {
                    let old = source.view(cells)?;
                    copy_elements(
                        &old,
                        &maker.allocate(old.sizes.clone(), cells, world)?,
                        source.stride,
                        world,
                    )
                });
                Ok(())
            }
            bufferization::MATERIALIZE_IN_DESTINATION => {
                self.materialize(operands[0], operands[1], results.first().copied())
            }
            bufferization::DEALLOC => self.free_unless_retained(op, results),
            _ => Ok(()),
        }
    }

    fn materialize(&mut self, source: Val, dest: Val, result: Option<Val>) -> Result {
        let from = self.as_buffer(source)?;
        let to = self.as_buffer(dest)?;
        self.step(
            move |cells, world| match (from.view(cells)?, to.view(cells)?) {
                (from, to) if from.sizes != to.sizes => Err(Fault::undefined(format!(
                    "a tensor of shape {:?} is put into shape {:?}",
                    from.sizes, to.sizes
                ))),
                (view, target) if result.is_none() => {
                    copy_elements(&view, &target, from.stride, world)
                }
                _ => Ok(()),
            },
        );
        result.map_or(Ok(()), |result| self.duplicate(result, source))
    }

    fn free_unless_retained(&mut self, op: Op, results: Vec<Val>) -> Result {
        let dealloc = bufferization::DeallocOp::new(self.body, op);
        let memrefs = self.vals(dealloc.memrefs())?;
        let conditions = self.vals(dealloc.conditions())?;
        let retained = self.vals(dealloc.retained())?;
        self.step(move |cells, world| {
            let pointer = |memref: &Val| cells[memref.reg + crate::view::View::POINTER];
            let mut claimed = Vec::new();
            let kept = Vec::from_iter(retained.iter().map(pointer));
            for (memref, condition) in memrefs.iter().zip(&conditions) {
                if world.settle(cells[condition.reg], "a condition is")? != 0
                    && !claimed.contains(&pointer(memref))
                {
                    claimed.push(pointer(memref));
                }
            }
            results.iter().zip(&kept).for_each(|(result, kept)| {
                cells[result.reg] = Cell::new(claimed.contains(kept).into())
            });
            claimed
                .into_iter()
                .filter(|pointer| !kept.contains(pointer))
                .try_for_each(|pointer| world.free(pointer))
        });
        Ok(())
    }
}
