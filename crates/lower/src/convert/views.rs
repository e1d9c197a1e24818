//! Views of memrefs and questions about them, which are arithmetic on descriptors.

use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::{arith, llvm};
use inreg_ir::{AffineKind, DYNAMIC, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Bounds, Compare, Rewrite, Values};

use super::descriptor::{Descriptor, HEADER_WORDS, is_unranked};
use super::site::Site;
use super::types::pointer;
use crate::Lowered;

impl Site<'_, '_> {
    pub(super) fn memref(&mut self) -> Lowered<Rewrite> {
        let view = match self.kind() {
            memref::ALLOC | memref::ALLOCA => return self.allocate(),
            memref::REALLOC => return self.reallocate(),
            memref::DEALLOC => return self.deallocate(self.source()).map(|()| Rewrite::ERASE),
            memref::GET_GLOBAL => return self.global_memref(),
            memref::LOAD | memref::STORE | memref::ATOMIC_RMW | memref::PREFETCH => {
                return self.access();
            }
            memref::COPY => return self.copy_memref(),
            memref::ASSUME_ALIGNMENT | memref::DISTINCT_OBJECTS => {
                return Ok(Values::from_slice(self.body.operands(self.op)).into());
            }
            memref::DIM | memref::RANK | memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => {
                let answer = self.query()?;
                return self.finish(&[answer]);
            }
            memref::EXTRACT_STRIDED_METADATA => return self.metadata(),
            memref::CAST | memref::MEMORY_SPACE_CAST => return self.cast_memref(),
            memref::SUBVIEW => self.subview()?,
            memref::REINTERPRET_CAST => {
                let source = self.descriptor(self.source())?;
                let [offsets, sizes, strides] = self.window()?;
                Descriptor {
                    offset: offsets[0],
                    sizes,
                    strides,
                    ..source
                }
            }
            memref::VIEW => {
                let source = self.source();
                let op = memref::ViewOp::new(self.body, self.op);
                let dynamic = Values::from_slice(op.sizes());
                let shift = self.whole(op.byte_shift())?;
                let start = self.address(source, &[shift], Bounds::Unknown)?;
                let dynamic = self.all_whole(&dynamic)?;
                let allocated = self.descriptor(source)?.allocated;
                let sizes = self.result_sizes(&dynamic);
                self.dense(allocated, start, sizes)
            }
            memref::TRANSPOSE => {
                let cx = self.cx();
                let map = cx
                    .as_affine_map(memref::TransposeOp::new(self.body, self.op).permutation())
                    .expect("it is declared a map");
                let dim = |&expr| {
                    if let AffineKind::Dim(dim) = cx.affine(expr) {
                        Some(dim as usize)
                    } else {
                        None
                    }
                };
                self.descriptor(self.source())?
                    .with_dims(map.results.iter().filter_map(dim))
            }
            memref::COLLAPSE_SHAPE => self.collapse()?,
            memref::EXPAND_SHAPE => self.expand_shape()?,
            memref::RESHAPE => self.reshape()?,
            memref::DMA_START | memref::DMA_WAIT => {
                return Err(self.error("no target has a DMA engine"));
            }
            _ => return Ok(Rewrite::Keep),
        };
        self.finish_with(&view)
    }

    /// The memref that a view or a query is of, which each has as its first operand.
    fn source(&self) -> Value {
        self.body.operands(self.op)[0]
    }

    fn query(&mut self) -> Lowered<Value> {
        let source = self.source();
        if self.kind() == memref::EXTRACT_ALIGNED_POINTER_AS_INDEX {
            let aligned = self.descriptor(source)?.aligned;
            return Ok(self.cast(llvm::PTRTOINT, aligned, Type::I64));
        } else if is_unranked(self.cx(), self.ty(source)) {
            let parts = self.parts(source)?;
            if self.kind() == memref::RANK {
                return Ok(parts[0]);
            }
            let sizes = self.word(parts[1], HEADER_WORDS);
            let dim = self.whole(memref::DimOp::new(self.body, self.op).index())?;
            let address = self.advance(sizes, Type::I64, dim, Bounds::Unknown);
            return Ok(self.read(address, Type::I64));
        }
        let sizes = self.descriptor(source)?.sizes;
        if self.kind() == memref::RANK {
            return Ok(self.i64(sizes.len() as i64));
        }
        let dim = self.whole(memref::DimOp::new(self.body, self.op).index())?;
        if let Some(&size) = self
            .body
            .int_constant_of(dim)
            .and_then(|dim| sizes.get(dim as usize))
        {
            return Ok(size);
        }
        Ok(sizes
            .iter()
            .zip(0..)
            .skip(1)
            .fold(sizes[0], |chosen, (&size, at)| {
                let is_asked = self.compare(Compare::Eq, dim, at);
                self.select(is_asked, size, chosen)
            }))
    }

    fn metadata(&mut self) -> Lowered<Rewrite> {
        let parts = self.descriptor(self.source())?.parts();
        let ty = self.old_type();
        let zero = self.i64(0);
        let base = self.wrap(ty, vec![parts[0], parts[1], zero]);
        self.finish(&[&[base], &parts[2..]].concat())
    }

    /// `memref.cast` and `memref.memory_space_cast`.
    fn cast_memref(&mut self) -> Lowered<Rewrite> {
        let cx = self.cx();
        let source = self.source();
        let ty = self.old_type();
        self.new_type()?;
        if is_unranked(cx, ty) && is_unranked(cx, self.ty(source)) {
            if ty != self.ty(source) && self.kind() == memref::MEMORY_SPACE_CAST {
                return self.cast_unranked_space(source);
            }
            let parts = self.parts(source)?;
            return Ok(self.wrap(ty, parts).into());
        }
        let mut view =
            self.descriptor_with_rank(source, cx.ty(ty).shape().map_or(0, <[i64]>::len))?;
        if let TypeKind::MemRef { space, .. } = cx.ty(ty) {
            let pointer = pointer(cx, space).expect("the type was converted");
            [view.allocated, view.aligned] =
                [view.allocated, view.aligned].map(|old| self.pointer_cast(old, pointer));
        }
        self.finish_with(&view)
    }

    /// A copy of the descriptor, with its two pointers cast.
    fn cast_unranked_space(&mut self, source: Value) -> Lowered<Rewrite> {
        let ty = self.old_type();
        let TypeKind::UnrankedMemRef { space, .. } = self.cx().ty(ty) else {
            unreachable!("the result is unranked")
        };
        let pointer = pointer(self.cx(), space).expect("the type was converted");
        let old = self.descriptor(source)?;
        let parts = self.parts(source)?;
        let copy = self.copy_descriptor_to_stack(parts[0], parts[1]);
        for (old, word) in [old.allocated, old.aligned].into_iter().zip(0..) {
            let new = self.pointer_cast(old, pointer);
            let address = self.word(copy, word);
            self.write(new, address);
        }
        Ok(self.wrap(ty, vec![parts[0], copy]).into())
    }

    fn numbers(&mut self, items: &[Mixed]) -> Lowered<Values> {
        let convert = |&item| match item {
            Mixed::Static(number) => Ok(self.i64(number)),
            Mixed::Dynamic(value) => self.whole(value),
        };
        items.iter().map(convert).collect()
    }

    /// The op's offsets, sizes and strides.
    fn window(&mut self) -> Lowered<[Values; 3]> {
        let op = memref::WindowLike::new(self.body, self.op);
        let offsets = Mixed::merge(&op.static_offsets(), op.offsets());
        let sizes = Mixed::merge(&op.static_sizes(), op.sizes());
        let strides = Mixed::merge(&op.static_strides(), op.strides());
        Ok([
            self.numbers(&offsets)?,
            self.numbers(&sizes)?,
            self.numbers(&strides)?,
        ])
    }

    fn subview(&mut self) -> Lowered<Descriptor> {
        self.new_type()?;
        let mut view = self.descriptor(self.source())?;
        let [offsets, sizes, steps] = self.window()?;
        for ((stride, offset), step) in view.strides.iter_mut().zip(offsets).zip(steps) {
            let skipped = self.mul(offset, *stride);
            (view.offset, *stride) = (self.add(view.offset, skipped), self.mul(*stride, step));
        }
        // Which dimension of size 1 is dropped makes no difference, as no step is taken along it.
        let kept = MemRef::of(self.cx(), self.old_type())
            .expect("it is declared to be a ranked memref")
            .shape;
        let stated = memref::SubviewOp::new(self.body, self.op).static_sizes();
        let mut next = kept.iter().peekable();
        let dims = (0..stated.len()).filter(|&dim| {
            next.next_if(|&&size| size == stated[dim] || stated[dim] != 1)
                .is_some()
        });
        Ok(Descriptor { sizes, ..view }.with_dims(dims))
    }

    /// For each dimension of the memref that has fewer, those of the other that it is made of.
    fn reassociation(&self) -> Vec<Vec<usize>> {
        let cx = self.cx();
        let list = |attr| cx.as_array(attr).unwrap_or_default().iter().copied();
        let group = |group| {
            list(group)
                .filter_map(|dim| Some(cx.as_int(dim)? as usize))
                .collect()
        };
        let groups = memref::RegroupingLike::new(self.body, self.op).reassociation();
        groups.iter().copied().map(group).collect()
    }

    fn collapse(&mut self) -> Lowered<Descriptor> {
        let source = self.descriptor(self.source())?;
        let is_dense =
            MemRef::of(self.cx(), self.ty(self.source())).is_some_and(|ty| ty.layout.is_none());
        let mut view = source.with_dims(std::iter::empty());
        for group in self.reassociation() {
            view.sizes.push(
                self.product(
                    &group
                        .iter()
                        .map(|&dim| source.sizes[dim])
                        .collect::<Values>(),
                ),
            );
            // The stride is that of the innermost dimension whose size is not 1.
            view.strides.push(
                group[1..]
                    .iter()
                    .fold(source.strides[group[0]], |outer, &dim| {
                        match self.body.int_constant_of(source.sizes[dim]) {
                            Some(1) => outer,
                            None if !is_dense => {
                                let is_unit = self.compare(Compare::Eq, source.sizes[dim], 1);
                                self.select(is_unit, outer, source.strides[dim])
                            }
                            _ => source.strides[dim],
                        }
                    }),
            );
        }
        Ok(view)
    }

    fn expand_shape(&mut self) -> Lowered<Descriptor> {
        let source = self.descriptor(self.source())?;
        let op = memref::ExpandShapeOp::new(self.body, self.op);
        let sizes = self.numbers(&Mixed::merge(&op.static_output_shape(), op.output_shape()))?;
        let mut strides = Values::from_elem(self.i64(1), sizes.len());
        for (group, mut stride) in self
            .reassociation()
            .into_iter()
            .zip(source.strides.iter().copied())
        {
            for dim in group.into_iter().rev() {
                strides[dim] = stride;
                stride = self.mul(stride, sizes[dim]);
            }
        }
        Ok(Descriptor {
            sizes,
            strides,
            ..source
        })
    }

    fn reshape(&mut self) -> Lowered<Descriptor> {
        let source = self.descriptor(self.source())?;
        let shape = memref::ReshapeOp::new(self.body, self.op).shape();
        let Some(&[rank]) = self
            .cx()
            .ty(self.ty(shape))
            .shape()
            .filter(|shape| *shape != [DYNAMIC])
        else {
            return Err(self.error("the rank of its result is known only at run time"));
        };
        let element = self.element_of(self.ty(shape))?;
        let mut sizes = Values::new();
        for dim in 0..rank {
            let dim = self.i64(dim);
            let address = self.address(shape, &[dim], Bounds::Inside)?;
            let size = self.read(address, element);
            sizes.push(if element == Type::I1 {
                self.cast(arith::EXTUI, size, Type::I64)
            } else {
                self.resize(size, Type::I64)
            });
        }
        Ok(Descriptor {
            offset: source.offset,
            ..self.dense(source.allocated, source.aligned, sizes)
        })
    }
}
