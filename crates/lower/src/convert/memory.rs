//! Loads, stores and copies, of elements and of vectors with one dimension.

use inreg_base::recurse;
use inreg_dialects::arith::AtomicKind;
use inreg_dialects::llvm::{self, AtomicOperation, LlvmType, Ordering};
use inreg_dialects::memref;
use inreg_dialects::vector::{self, MemoryAccess};
use inreg_ir::{Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Bounds, Rewrite, Values};

use super::descriptor::is_unranked;
use super::site::Site;
use super::types::{number_size, stored_type};
use crate::Lowered;

impl Site<'_, '_> {
    /// The alignment that the op states, or else that of the numbers in `ty`: no more is known of a
    /// vector's address.
    fn alignment(&self, mut ty: Type) -> Option<i64> {
        while let LlvmType::Array { element, .. } | LlvmType::Vector { element, .. } =
            LlvmType::of(self.cx(), ty)
        {
            ty = element;
        }
        let natural = || number_size(self.cx(), ty).or(self.cx().int_width(ty).map(|_| 8));
        self.body
            .int_attr(self.op, memref::LoadOp::ALIGNMENT)
            .or_else(natural)
    }

    /// A value with wider or narrower integer lanes, to go to memory or coming from it.
    fn relane(&mut self, value: Value, ty: Type) -> Value {
        let cx = self.cx();
        let from = self.ty(value);
        match LlvmType::of(cx, ty) {
            _ if from == ty => value,
            LlvmType::Array { count, element } => {
                let row = |at| {
                    let row = self.member(value, &[at]);
                    recurse(|| self.relane(row, element))
                };
                let rows: Values = (0..count as i64).map(row).collect();
                self.aggregate(ty, &rows)
            }
            _ => {
                let width = |ty| cx.int_width(cx.element_or_self(ty));
                self.cast(
                    if width(from) < width(ty) {
                        llvm::ZEXT
                    } else {
                        llvm::TRUNC
                    },
                    value,
                    ty,
                )
            }
        }
    }

    fn load_result(&mut self, address: Value, stored: Type) -> Lowered<Rewrite> {
        let alignment = self.alignment(stored);
        let is_nontemporal = self.is_nontemporal();
        let ty = self.new_type()?;
        let loaded = llvm::LoadOp::build(self, address)
            .alignment(alignment)
            .nontemporal(is_nontemporal)
            .value(stored);
        let loaded = self.relane(loaded, ty);
        let old = self.old_type();
        let parts = self.unpack(old, loaded);
        Ok(self.wrap(old, parts).into())
    }

    fn store_value(&mut self, value: Value, address: Value, stored: Type) -> Lowered<Rewrite> {
        let alignment = self.alignment(stored);
        let is_nontemporal = self.is_nontemporal();
        let value = self.whole(value)?;
        let value = self.relane(value, stored);
        llvm::StoreOp::build(self, value, address)
            .alignment(alignment)
            .nontemporal(is_nontemporal)
            .build(&[]);
        Ok(Rewrite::ERASE)
    }

    fn is_nontemporal(&self) -> bool {
        memref::AccessHintsLike::of(self.body, self.op).is_some_and(|it| it.nontemporal())
            || vector::LoadOp::of(self.body, self.op).is_some_and(|it| it.nontemporal())
            || vector::StoreOp::of(self.body, self.op).is_some_and(|it| it.nontemporal())
    }

    /// The address of an element, and how it is held there.
    fn element_at(
        &mut self,
        base: Value,
        indices: Values,
        bounds: Bounds,
    ) -> Lowered<(Value, Type)> {
        let indices = self.all_whole(&indices)?;
        Ok((
            self.address(base, &indices, bounds)?,
            self.element_of(self.ty(base))?,
        ))
    }

    /// The ops of the memref dialect that reach one element.
    pub(super) fn access(&mut self) -> Lowered<Rewrite> {
        if let Some(op) = memref::LoadOp::of(self.body, self.op) {
            let (address, element) =
                self.element_at(op.memref(), op.indices().into(), Bounds::Inside)?;
            self.load_result(address, element)
        } else if let Some(op) = memref::StoreOp::of(self.body, self.op) {
            let value = op.value();
            let (address, element) =
                self.element_at(op.memref(), op.indices().into(), Bounds::Inside)?;
            self.store_value(value, address, element)
        } else if let Some(op) = memref::PrefetchOp::of(self.body, self.op) {
            let is_write = op.is_write().into();
            let locality = op.locality_hint();
            let is_data = op.is_data_cache().into();
            let (address, _) =
                self.element_at(op.memref(), op.indices().into(), Bounds::Unknown)?;
            llvm::IntrPrefetchOp::build(self, address, is_write, locality, is_data).build(&[]);
            Ok(Rewrite::ERASE)
        } else {
            let op = memref::AtomicRmwOp::new(self.body, self.op);
            let operation = atomic_operation(op.kind()).expect("products were expanded");
            let value = op.value();
            let (address, element) =
                self.element_at(op.memref(), op.indices().into(), Bounds::Inside)?;
            let value = self.whole(value)?;
            let old = llvm::AtomicrmwOp::build(self, address, value, operation, Ordering::AcqRel)
                .value(element);
            self.finish(&[old])
        }
    }

    /// A `memref.copy` whose operands are both contiguous, or of which one has no rank. Others were
    /// expanded.
    pub(super) fn copy_memref(&mut self) -> Lowered<Rewrite> {
        let op = memref::CopyOp::new(self.body, self.op);
        let source = op.source();
        let target = op.target();
        let element = self.element_of(self.ty(source))?;
        let one = self.i64(1);
        if is_unranked(self.cx(), self.ty(source)) {
            let mut args = vec![self.bytes(element, one)];
            let here = self.point;
            for memref in [source, target] {
                let whole = self.whole(memref)?;
                self.point = self.function_start();
                let ty = self.ty(whole);
                let one = self.i64(1);
                args.push(self.stack(ty, one));
                self.point = here;
                self.write(whole, args[args.len() - 1]);
            }
            return self
                .call_library("memrefCopy", &args, None)
                .map(|_| Rewrite::ERASE);
        }
        let from = self.address(source, &[], Bounds::Unknown)?;
        let to = self.address(target, &[], Bounds::Unknown)?;
        let sizes = self.descriptor(source)?.sizes;
        let count = self.product(&sizes);
        let bytes = self.bytes(element, count);
        llvm::IntrMemmoveOp::build(self, to, from, bytes, false).build(&[]);
        Ok(Rewrite::ERASE)
    }

    /// How a row of type `ty` lies in `base`. LLVM would pack lanes such as `i1`, which each take a
    /// byte in a memref.
    fn row_in_memory(&self, base: Value, ty: Type) -> Lowered<Type> {
        let cx = self.cx();
        let row = self.converted(ty)?;
        if cx.element_or_self(self.ty(base)) == ty {
            return Ok(stored_type(cx, row));
        }
        let lane = cx.element_or_self(row);
        match (cx.ty(lane).bit_width(), number_size(cx, lane)) {
            (Some(bits), Some(bytes)) if i64::from(bits) == 8 * bytes => Ok(row),
            (_, Some(bytes)) if !self.is_float(lane) => {
                Ok(cx.with_element(row, cx.int_type(8 * bytes as u32)))
            }
            (None, _) => Ok(row),
            _ => Err(self.error(format_args!(
                "LLVM packs lanes of {}, and a memref does not",
                cx.show_type(lane)
            ))),
        }
    }

    /// The address of each lane of a gather or a scatter.
    fn lane_addresses(&mut self, base: Value, start: Value, offsets: Value) -> Lowered<Value> {
        let mut steps = self.whole(offsets)?;
        let element = self.element_of(self.ty(base))?;
        let stride = self.descriptor(base)?.strides.last().copied();
        if let Some(stride) = stride.filter(|&stride| self.body.int_constant_of(stride) != Some(1))
        {
            let wide = self.cx().with_element(self.ty(steps), Type::I64);
            let wide_steps = self.resize(steps, wide);
            let strides = self.splat_of(stride, wide);
            steps = self.mul(wide_steps, strides);
        }
        Ok(self.advance(start, element, steps, Bounds::Unknown))
    }

    /// The ops of the vector dialect that reach one row. Expansion has left only gathers and
    /// scatters to reach elements that may not be adjacent.
    pub(super) fn row_access(&mut self) -> Lowered<Rewrite> {
        let access = MemoryAccess::of(self.body, self.op).expect("the op is an access");
        let indices = self.all_whole(&access.indices)?;
        let mut address = self.address(access.base, &indices, Bounds::Unknown)?;
        let stored = self.row_in_memory(access.base, self.ty(access.vector))?;
        if let Some(offsets) = access.offsets {
            address = self.lane_addresses(access.base, address, offsets)?;
        }
        let Some(mask) = access.mask else {
            return match access.is_write {
                true => self.store_value(access.vector, address, stored),
                false => self.load_result(address, stored),
            };
        };
        let mask = self.whole(mask)?;
        let lanes = self.whole(access.pass_through.unwrap_or(access.vector))?;
        let ty = self.ty(lanes);
        let lanes = self.relane(lanes, stored);
        let alignment = self.alignment(stored).unwrap_or(1);
        let intrinsic = match self.kind() {
            vector::MASKEDLOAD => llvm::IntrMaskedLoadOp::build(self, address, mask, alignment)
                .pass_thru(lanes)
                .untyped(),
            vector::GATHER => llvm::IntrMaskedGatherOp::build(self, address, mask, alignment)
                .pass_thru(&[lanes])
                .untyped(),
            vector::EXPANDLOAD => {
                llvm::IntrMaskedExpandloadOp::build(self, address, mask, lanes).untyped()
            }
            vector::MASKEDSTORE => {
                llvm::IntrMaskedStoreOp::build(self, lanes, address, mask, alignment)
            }
            vector::SCATTER => {
                llvm::IntrMaskedScatterOp::build(self, lanes, address, mask, alignment)
            }
            _ => llvm::IntrMaskedCompressstoreOp::build(self, lanes, address, mask).untyped(),
        };
        if access.is_write {
            intrinsic.build(&[]);
            return Ok(Rewrite::ERASE);
        }
        let loaded = intrinsic.value(stored);
        let loaded = self.relane(loaded, ty);
        self.finish(&[loaded])
    }
}

/// LLVM's operation for an atomic update. It has none for a product.
fn atomic_operation(kind: AtomicKind) -> Option<AtomicOperation> {
    Some(match kind {
        AtomicKind::Addf => AtomicOperation::Fadd,
        AtomicKind::Addi => AtomicOperation::Add,
        AtomicKind::Andi => AtomicOperation::And,
        AtomicKind::Assign => AtomicOperation::Xchg,
        AtomicKind::Maximumf => AtomicOperation::Fmaximum,
        AtomicKind::Maxnumf => AtomicOperation::Fmax,
        AtomicKind::Maxs => AtomicOperation::Max,
        AtomicKind::Maxu => AtomicOperation::Umax,
        AtomicKind::Minimumf => AtomicOperation::Fminimum,
        AtomicKind::Minnumf => AtomicOperation::Fmin,
        AtomicKind::Mins => AtomicOperation::Min,
        AtomicKind::Minu => AtomicOperation::Umin,
        AtomicKind::Ori => AtomicOperation::Or,
        AtomicKind::Xori => AtomicOperation::Xor,
        AtomicKind::Mulf | AtomicKind::Muli => return None,
    })
}
