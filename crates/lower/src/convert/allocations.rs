//! Where memrefs come from: the heap, the stack and globals.

use inreg_dialects::arith;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::memref::{self, MemRef};
use inreg_ir::{Attr, AttrKind, DYNAMIC, Point, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::descriptor::Descriptor;
use super::site::{Bounds, Site};
use super::symbols::Linkage;
use super::types::pointer;
use crate::Lowered;

/// How `malloc` aligns, and so what a program may take for granted of any memref.
const LEAST_ALIGNMENT: i64 = 16;

impl<'cx> Site<'_, 'cx> {
    fn result_memref(&self) -> Lowered<(MemRef<'cx>, Type)> {
        self.new_type()?;
        let ty = MemRef::of(self.cx(), self.old_type())
            .expect("the result is declared to be a ranked memref");
        Ok((
            ty,
            pointer(self.cx(), ty.space).expect("the type was converted"),
        ))
    }

    /// The sizes of the result, of which `dynamic` are those that its type does not state.
    pub(super) fn result_sizes(&mut self, dynamic: &[Value]) -> Values {
        let shape = self.cx().ty(self.old_type()).shape().unwrap_or_default();
        let mut dynamic = dynamic.iter();
        let size = |&size| {
            if size == DYNAMIC {
                *dynamic.next().expect("they were counted")
            } else {
                self.i64(size)
            }
        };
        shape.iter().map(size).collect()
    }

    pub(super) fn malloc(&mut self, bytes: Value) -> Lowered<Value> {
        Ok(self
            .call_library("malloc", &[bytes], Some(self.pointer_type()))?
            .expect("it has a result"))
    }

    pub(super) fn pointer_cast(&mut self, address: Value, ty: Type) -> Value {
        self.cast(llvm::ADDRSPACECAST, address, ty)
    }

    /// The layout of the result of an allocation, with `placeholder` for its pointers, and how many
    /// elements it spans.
    fn layout(
        &mut self,
        ty: MemRef<'_>,
        sizes: Values,
        placeholder: Value,
    ) -> Lowered<(Descriptor, Value)> {
        let mut descriptor = self.dense(placeholder, placeholder, sizes);
        if ty.layout.is_none() {
            let count = self.product(&descriptor.sizes);
            return Ok((descriptor, count));
        }
        let stated = ty.strides(self.cx()).expect("the type was converted");
        if stated.dynamic_count() > 0
            || stated.offset < 0
            || stated.strides.iter().any(|&stride| stride < 0)
        {
            return Err(self
                .error("its layout has a stride or an offset that is negative or not a constant"));
        }
        descriptor.offset = self.i64(stated.offset);
        descriptor.strides = stated
            .strides
            .iter()
            .map(|&stride| self.i64(stride))
            .collect();
        let mut count = self.add(descriptor.offset, 1);
        for (&size, &stride) in descriptor.sizes.iter().zip(&descriptor.strides) {
            let last = self.sub(size, 1);
            let last = self.max(last, 0);
            let reach = self.mul(last, stride);
            count = self.add(count, reach);
        }
        Ok((descriptor, count))
    }

    fn allocation(&mut self) -> Lowered<Descriptor> {
        let (ty, pointer) = self.result_memref()?;
        let dynamic = self.group(if self.kind() == memref::REALLOC {
            "dynamicResultSize"
        } else {
            "dynamicSizes"
        })?;
        let sizes = self.result_sizes(&dynamic);
        let element = self.element_of(self.old_type())?;
        let placeholder = self.i64(0);
        let (descriptor, count) = self.layout(ty, sizes, placeholder)?;
        let alignment = self.body.int_attr(self.op, "alignment");
        let cx = self.cx();
        let plain = self.pointer_type();
        if self.kind() == memref::ALLOCA {
            let is_one_number =
                self.body.int_constant_of(count) == Some(1) && cx.ty(element).bit_width().is_some();
            let alignment = alignment.or((!is_one_number).then_some(LEAST_ALIGNMENT));
            let slot = self.build_value(llvm::ALLOCA, plain, |op| {
                let op = op
                    .operands(&[count])
                    .attr("elem_type", cx.type_attr(element));
                op.attr(
                    "alignment",
                    alignment.map(|bytes| cx.int_attr(Type::I64, bytes)),
                )
            });
            let slot = self.pointer_cast(slot, pointer);
            return Ok(Descriptor {
                allocated: slot,
                aligned: slot,
                ..descriptor
            });
        }
        let slack = alignment
            .filter(|&bytes| bytes > LEAST_ALIGNMENT)
            .map_or(0, |bytes| bytes - 1);
        let bytes = self.bytes(element, count);
        let bytes = self.add(bytes, slack);
        let allocated = self.malloc(bytes)?;
        let mut aligned = allocated;
        if slack > 0 {
            let number = self.value(llvm::PTRTOINT, &[allocated], Type::I64, &[]);
            let negated = self.sub(0, number);
            let padding = self.binary(arith::ANDI, negated, slack);
            aligned = self.advance(allocated, Type::I8, padding, Bounds::Unknown);
        }
        let [allocated, aligned] =
            [allocated, aligned].map(|address| self.pointer_cast(address, pointer));
        Ok(Descriptor {
            allocated,
            aligned,
            ..descriptor
        })
    }

    /// `memref.alloc`, `memref.alloca` and `memref.realloc`.
    pub(super) fn allocate(&mut self) -> Lowered<Rewrite> {
        let new = self.allocation()?;
        if self.kind() == memref::REALLOC {
            let old = self.descriptor(self.old_operand(0))?;
            let element = self.element_of(self.old_type())?;
            let kept = self.min(old.sizes[0], new.sizes[0]);
            let bytes = self.bytes(element, kept);
            self.transfer(llvm::INTR_MEMCPY, new.aligned, old.aligned, bytes);
            self.deallocate()?;
        }
        self.finish_with(&new)
    }

    /// Frees the op's first operand.
    pub(super) fn deallocate(&mut self) -> Lowered<Rewrite> {
        let allocated = self.descriptor(self.old_operand(0))?.allocated;
        let allocated = self.pointer_cast(allocated, self.pointer_type());
        self.call_library("free", &[allocated], None)
            .map(|_| Rewrite::ERASE)
    }

    /// `memref.get_global`
    pub(super) fn global_memref(&mut self) -> Lowered<Rewrite> {
        let (_, pointer) = self.result_memref()?;
        let symbol = self.attr("name").expect("it is declared");
        let sizes = self.result_sizes(&[]);
        let address = self.address_of(symbol, pointer);
        let descriptor = self.dense(address, address, sizes);
        self.finish_with(&descriptor)
    }

    /// `memref.global`
    pub(super) fn global(&mut self) -> Lowered {
        let cx = self.cx();
        let old = self
            .body
            .type_attr(self.op, "type")
            .expect("it is declared");
        self.converted(old)?;
        let memref = MemRef::of(cx, old).expect("it is declared to be a memref");
        let element = self.element_of(old)?;
        if !memref.has_identity_layout(cx) {
            return Err(self.error("its layout is not the identity"));
        }
        let array = |element, &count| {
            LlvmType::Array {
                count: count as u64,
                element,
            }
            .intern(cx)
        };
        let ty = memref.shape.iter().rev().fold(element, array);
        let initial = self.attr("initial_value");
        let value = match initial.map(|initial| (initial, cx.attr(initial))) {
            None | Some((_, AttrKind::Unit)) => None,
            Some((_, AttrKind::Dense { data, .. }))
                if memref.shape.is_empty() && cx.ty(element).bit_width().is_some() =>
            {
                Some(self.number_attr(element, data))
            }
            Some((initial, _)) => Some(self.signless_elements(initial, element)),
        };
        let (region, block) = if initial == Some(Attr::UNIT) {
            let (region, block) = self.new_region(&[]);
            (region, Some(block))
        } else {
            (self.body.new_region(), None)
        };
        let is_private = self
            .attr("sym_visibility")
            .and_then(|word| cx.as_string(word))
            == Some(b"private");
        let linkage = if is_private && initial.is_some() {
            Linkage::Private
        } else {
            Linkage::External
        };
        let alignment = self
            .attr("alignment")
            .unwrap_or_else(|| cx.int_attr(Type::I64, LEAST_ALIGNMENT));
        let space = memref
            .space
            .and_then(|space| cx.as_int(space))
            .map(|space| cx.int_attr(Type::I32, space));
        let name = self.attr("sym_name");
        let constant = self.attr("constant");
        let old = self.op;
        let global = self.build(llvm::MLIR_GLOBAL, &[], |op| {
            let op = op
                .attr("sym_name", name)
                .attr("linkage", linkage.attr(cx))
                .attr("constant", constant);
            let op = op
                .attr("global_type", cx.type_attr(ty))
                .attr("value", value)
                .attr("alignment", alignment);
            op.attr("addr_space", space).region(region)
        });
        if let Some(block) = block {
            let mut e = self.at(Point::End(block));
            let unwritten = e.value(llvm::MLIR_UNDEF, &[], ty, &[]);
            e.emit(llvm::RETURN, &[unwritten], &[], &[]);
        }
        self.conversion.declarations.add(self.emitter.body, global);
        self.body.remove(old);
        Ok(())
    }

    /// A `dense<...>` of numbers with the same bits and shape, whose elements have the converted
    /// type `element`.
    pub(super) fn signless_elements(&self, elements: Attr, element: Type) -> Attr {
        let cx = self.cx();
        match cx.attr(elements) {
            AttrKind::Dense { ty, data }
                if !matches!(cx.ty(cx.element_or_self(ty)), TypeKind::Complex(_)) =>
            {
                cx.intern_attr(AttrKind::Dense {
                    ty: cx.with_element(ty, element),
                    data,
                })
            }
            _ => elements,
        }
    }

    /// The number of the converted type `ty` that has these bytes in a `dense<...>`.
    pub(super) fn number_attr(&self, ty: Type, bytes: &[u8]) -> Attr {
        let word = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |word, &byte| word << 8 | u128::from(byte))
        };
        if self.is_float(ty) {
            return self.cx().float_attr(ty, word(bytes));
        }
        self.cx().int_attr_from_words(
            ty,
            &bytes
                .chunks(8)
                .map(|bytes| word(bytes) as u64)
                .collect::<Vec<_>>(),
        )
    }
}
