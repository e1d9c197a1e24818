//! Emitting `memref` ops.

use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::mixed::Mixed;
use inreg_ir::{Builder, DYNAMIC, Point, Traits, Type, Value};

use crate::helpers::*;

/// Methods of a [`Builder`] for the ops of `memref`.
#[easy_ext::ext(MemRefOps)]
pub impl Builder<'_, '_> {
    /// `memref<SHAPE x ELEMENT>`, with the identity layout.
    fn memref_type(&self, shape: &[i64], element: Type) -> Type {
        MemRef {
            shape,
            element,
            layout: None,
            space: None,
        }
        .intern(self.cx())
    }

    /// `memref.alloca`, with a value for each dynamic size.
    fn alloca(&mut self, ty: Type, sizes: &[Value]) -> Value {
        memref::AllocaOp::build(self).dynamic_sizes(sizes).value(ty)
    }

    /// `memref.alloc`, with a value for each dynamic size.
    fn alloc(&mut self, ty: Type, sizes: &[Value]) -> Value {
        memref::AllocOp::build(self).dynamic_sizes(sizes).value(ty)
    }

    /// `memref.load`
    fn load(&mut self, memref: Value, indices: &[Value]) -> Value {
        let element = self.cx().element_or_self(self.ty(memref));
        memref::LoadOp::build(self, memref)
            .indices(indices)
            .value(element)
    }

    /// `memref.store`
    fn store(&mut self, value: Value, memref: Value, indices: &[Value]) {
        memref::StoreOp::build(self, value, memref)
            .indices(indices)
            .build(&[]);
    }

    /// The size of a dimension of a ranked memref: the number in its type, or else a `memref.dim`.
    fn size(&mut self, memref: Value, dim: usize) -> Mixed {
        match self
            .cx()
            .ty(self.ty(memref))
            .shape()
            .expect("the memref has a rank")[dim]
        {
            DYNAMIC => {
                let dim = self.index(dim as i64);
                Mixed::Dynamic(memref::DimOp::build(self, memref, dim).value(Type::INDEX))
            }
            size => Mixed::Static(size),
        }
    }

    /// The same, as a value.
    fn dim(&mut self, memref: Value, dim: usize) -> Value {
        let size = self.size(memref, dim);
        self.materialize(size, Type::INDEX)
    }

    /// The start of the function that the emitter is in, where an allocation runs only once.
    fn function_start(&self) -> Point {
        let block = match self.point {
            Point::Before(op) => self.body.block_of(op),
            Point::End(block) => Some(block),
        };
        let mut around =
            std::iter::successors(block.and_then(|b| self.body.block_owner(b)), |&op| {
                self.body.parent(op)
            });
        let entry = around
            .find(|&op| self.body.has(op, Traits::FUNCTION))
            .and_then(|op| self.body.entry_of(op, 0));
        entry.map_or(self.point, |entry| self.body.start_of(entry))
    }
}
