//! Memrefs on the heap and on the stack.
//!
//! ```text
//! %m = memref.alloc(%n) : memref<?xf64>
//!
//! %bytes = %n * 8, or 2^64 - 1 if that is less
//! %allocated = llvm.call @inreg.malloc(%bytes)
//! ```
//!
//! A size saturates, so one that is too large or negative asks for more than `malloc` can give.
//! `@inreg.malloc` stops the program if it gets nothing. That test is in a function of its own
//! because the op may be in a region that cannot hold branches.

use inreg_dialects::llvm::{self, Linkage, LlvmType};
use inreg_dialects::memref::{self, MemRef};
use inreg_ir::{DYNAMIC, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Bounds, Compare, Rewrite, Values};

use super::descriptor::Descriptor;
use super::site::Site;
use super::types::{number_size, pointer, record};
use crate::Lowered;
use crate::ranges::Range;

/// How `malloc` aligns, and so what a program may take for granted of any memref.
pub(super) const LEAST_ALIGNMENT: i64 = 16;
/// No stack has room for this many bytes, and a smaller size cannot wrap the stack pointer around.
const MOST_STACK: i64 = 1 << 40;

impl<'cx> Site<'_, 'cx> {
    /// The type of the op's result, and that of its pointers.
    pub(super) fn result_memref(&self) -> Lowered<(MemRef<'cx>, Type)> {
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
        let size = |&size| match size {
            DYNAMIC => *dynamic.next().expect("they were counted"),
            _ => self.i64(size),
        };
        shape.iter().map(size).collect()
    }

    pub(super) fn pointer_cast(&mut self, address: Value, ty: Type) -> Value {
        self.cast(llvm::ADDRSPACECAST, address, ty)
    }

    /// The most that an `i64` can be as an unsigned number.
    fn most(&self, value: Value) -> u64 {
        match Range::of(self.body, value) {
            Range { least, greatest } if least >= 0 || least == greatest => greatest as u64,
            _ => u64::MAX,
        }
    }

    fn saturating_mul(&mut self, a: Value, b: Value) -> Value {
        if self.most(a).checked_mul(self.most(b)).is_some() {
            return self.mul(a, b);
        } else if self
            .body
            .int_constant_of(a)
            .and(self.body.int_constant_of(b))
            .is_some()
        {
            return self.i64(-1);
        }
        let pair = record(self.cx(), &[Type::I64, Type::I1]);
        let pair = self.apply(llvm::INTR_UMUL_WITH_OVERFLOW, &[a, b], pair);
        let product = self.member(pair, &[0]);
        let overflows = self.member(pair, &[1]);
        self.select(overflows, -1, product)
    }

    fn saturating_add(&mut self, a: Value, b: Value) -> Value {
        match self.most(a).checked_add(self.most(b)) {
            Some(_) => self.add(a, b),
            None => self.apply(llvm::INTR_UADD_SAT, &[a, b], Type::I64),
        }
    }

    /// The layout of the result of an allocation, with no pointers yet, and how many elements it
    /// spans.
    fn layout(&mut self, ty: MemRef<'_>, sizes: Values) -> Lowered<(Descriptor, Value)> {
        let zero = self.i64(0);
        let mut descriptor = self.dense(zero, zero, sizes);
        if ty.layout.is_none() {
            let one = self.i64(1);
            let count = descriptor
                .sizes
                .iter()
                .fold(one, |count, &size| self.saturating_mul(count, size));
            return Ok((descriptor, count));
        }
        let stated = ty.strides(self.cx()).expect("the type was converted");
        if stated.offset < 0 || stated.strides.iter().any(|&stride| stride < 0) {
            return Err(self
                .error("its layout has a stride or an offset that is negative or not a constant"));
        }
        descriptor.offset = self.i64(stated.offset);
        descriptor.strides = stated
            .strides
            .iter()
            .map(|&stride| self.i64(stride))
            .collect();
        let one = self.i64(1);
        let mut count = self.saturating_add(descriptor.offset, one);
        for (&size, &stride) in descriptor.sizes.iter().zip(&descriptor.strides) {
            let last = match self.body.int_constant_of(size) {
                Some(size) => self.i64(size.max(1) - 1),
                None => self.apply(llvm::INTR_USUB_SAT, &[size, one], Type::I64),
            };
            let reach = self.saturating_mul(last, stride);
            count = self.saturating_add(count, reach);
        }
        Ok((descriptor, count))
    }

    /// How memory for values of a converted type is aligned unless the op says. As in MLIR, a
    /// fixed vector is aligned to its size, which code from elsewhere may rely on.
    pub(super) fn natural_alignment(&self, ty: Type) -> i64 {
        const PAGE: u64 = 4096;
        let cx = self.cx();
        let mut rows: u64 = 1;
        let mut row = ty;
        while let LlvmType::Array { count, element } = LlvmType::of(cx, row) {
            rows = rows.saturating_mul(count);
            row = element;
        }
        let LlvmType::Vector {
            count,
            scalable: false,
            element,
        } = LlvmType::of(cx, row)
        else {
            return LEAST_ALIGNMENT;
        };
        let bits = cx.ty(element).bit_width().unwrap_or(64);
        let row_bytes = count
            .saturating_mul(bits.into())
            .div_ceil(8)
            .min(1 << 30)
            .next_power_of_two();
        let whole = rows.saturating_mul(row_bytes).min(PAGE).next_power_of_two();
        LEAST_ALIGNMENT.max(row_bytes.max(whole) as i64)
    }

    /// Calls `malloc` or `aligned_alloc`, whose last argument is the size, and stops if that fails.
    fn allocate_or_fail(&mut self, function: &str, args: &[Value]) -> Lowered<Value> {
        let pointer = self.pointer_type();
        let checked = format!("inreg.{function}");
        self.define_once(
            &checked,
            Linkage::Private,
            &self.types(args),
            Some(pointer),
            |site, args| {
                let memory = site
                    .call_library(function, args, Some(pointer))?
                    .expect("it has a result");
                let has_memory = site.is_not_null(memory);
                // For no bytes, null is a success.
                let is_empty = site.compare(Compare::Eq, args[args.len() - 1], 0);
                let is_served = site.apply(llvm::OR, &[has_memory, is_empty], Type::I1);
                let message = site.c_string(b"out of memory: a buffer cannot be allocated");
                site.require(is_served, message)?;
                llvm::ReturnOp::build(site).arg(memory).build(&[]);
                Ok(())
            },
        )?;
        Ok(self
            .call_library(&checked, args, Some(pointer))?
            .expect("it has a result"))
    }

    pub(super) fn malloc(&mut self, bytes: Value) -> Lowered<Value> {
        self.allocate_or_fail("malloc", &[bytes])
    }

    /// The allocated and the aligned pointer.
    fn on_heap(&mut self, bytes: Value, alignment: i64) -> Lowered<[Value; 2]> {
        if alignment <= LEAST_ALIGNMENT {
            return Ok([self.malloc(bytes)?; 2]);
        }
        let slack = self.i64(alignment - 1);
        let padded = self.saturating_add(bytes, slack);
        // Whoever gets a bare pointer can free only that.
        if self.conversion.has_bare_pointers {
            let args = [self.i64(alignment), self.and(padded, -alignment)];
            return Ok([self.allocate_or_fail("aligned_alloc", &args)?; 2]);
        }
        let allocated = self.malloc(padded)?;
        let address = self.cast(llvm::PTRTOINT, allocated, Type::I64);
        let negated = self.sub(0, address);
        let padding = self.and(negated, slack);
        Ok([
            allocated,
            self.advance(allocated, Type::I8, padding, Bounds::Unknown),
        ])
    }

    fn on_stack(&mut self, element: Type, count: Value, alignment: Option<i64>) -> Lowered<Value> {
        let size = number_size(self.cx(), element);
        let is_one_number = size.is_some() && self.body.int_constant_of(count) == Some(1);
        // A vector or a descriptor is taken to have a page, which errs on the side of testing.
        if self.most(count).saturating_mul(size.unwrap_or(4096) as u64) >= MOST_STACK as u64 {
            const CHECK: &str = "inreg.check_stack";
            self.define_once(CHECK, Linkage::Private, &[Type::I64], None, |site, args| {
                let fits = site.compare(Compare::Ult, args[0], MOST_STACK);
                let message = site.c_string(b"out of memory: a buffer is too large for the stack");
                site.require(fits, message)?;
                llvm::ReturnOp::build(site).build(&[]);
                Ok(())
            })?;
            let bytes = self.saturating_bytes(element, count);
            self.call_library(CHECK, &[bytes], None)?;
        }
        let alignment = alignment.or((!is_one_number).then(|| self.natural_alignment(element)));
        let pointer = self.pointer_type();
        Ok(llvm::AllocaOp::build(self, count, element)
            .alignment(alignment.unwrap_or(0))
            .value(pointer))
    }

    fn saturating_bytes(&mut self, element: Type, count: Value) -> Value {
        let one = self.i64(1);
        let size = self.bytes(element, one);
        self.saturating_mul(count, size)
    }

    fn allocation(
        &mut self,
        dynamic_sizes: &[Value],
        alignment: Option<i64>,
    ) -> Lowered<Descriptor> {
        let (ty, pointer) = self.result_memref()?;
        if alignment.is_some_and(|bytes| bytes < 0 || bytes.count_ones() > 1) {
            return Err(self.error("its alignment is not a power of two"));
        }
        let dynamic_sizes = self.all_whole(dynamic_sizes)?;
        let sizes = self.result_sizes(&dynamic_sizes);
        let element = self.element_of(self.old_type())?;
        let (descriptor, count) = self.layout(ty, sizes)?;
        let pointers = if self.kind() == memref::ALLOCA {
            [self.on_stack(element, count, alignment)?; 2]
        } else {
            let bytes = self.saturating_bytes(element, count);
            self.on_heap(
                bytes,
                alignment.unwrap_or_else(|| self.natural_alignment(element)),
            )?
        };
        let [allocated, aligned] = pointers.map(|address| self.pointer_cast(address, pointer));
        Ok(Descriptor {
            allocated,
            aligned,
            ..descriptor
        })
    }

    /// `memref.alloc` and `memref.alloca`.
    pub(super) fn allocate(&mut self) -> Lowered<Rewrite> {
        let op = memref::AllocationLike::new(self.body, self.op);
        let descriptor =
            self.allocation(&Values::from_slice(op.dynamic_sizes()), op.alignment())?;
        self.finish_with(&descriptor)
    }

    /// `memref.realloc`
    pub(super) fn reallocate(&mut self) -> Lowered<Rewrite> {
        let op = memref::ReallocOp::new(self.body, self.op);
        let source = op.source();
        let new = self.allocation(op.dynamic_result_size().as_slice(), op.alignment())?;
        let old = self.descriptor(source)?;
        let element = self.element_of(self.old_type())?;
        let kept = self.min(old.sizes[0], new.sizes[0]);
        let bytes = self.bytes(element, kept);
        llvm::IntrMemcpyOp::build(self, new.aligned, old.aligned, bytes, false).build(&[]);
        self.deallocate(source)?;
        self.finish_with(&new)
    }

    pub(super) fn deallocate(&mut self, memref: Value) -> Lowered {
        let allocated = self.descriptor(memref)?.allocated;
        let allocated = self.pointer_cast(allocated, self.pointer_type());
        self.call_library("free", &[allocated], None).map(drop)
    }
}
