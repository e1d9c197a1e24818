//! Loads, stores and copies, of elements and of vectors with one dimension.

use inreg_base::recurse;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::{arith, memref, vector};
use inreg_ir::{Attr, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::descriptor::is_unranked;
use super::site::{Bounds, Site};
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
        self.body.int_attr(self.op, "alignment").or_else(natural)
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

    fn hints(&self, stored: Type) -> Vec<(&'static str, Attr)> {
        let alignment = self
            .alignment(stored)
            .map(|bytes| ("alignment", self.cx().int_attr(Type::I64, bytes)));
        alignment
            .into_iter()
            .chain(
                self.attr("nontemporal")
                    .map(|_| ("nontemporal", Attr::UNIT)),
            )
            .collect()
    }

    fn load_result(&mut self, address: Value, stored: Type) -> Lowered<Rewrite> {
        let hints = self.hints(stored);
        let ty = self.new_type()?;
        let loaded = self.value(llvm::LOAD, &[address], stored, &hints);
        let loaded = self.relane(loaded, ty);
        let old = self.old_type();
        let parts = self.unpack(self.old_type(), loaded);
        Ok(self.wrap(old, parts).into())
    }

    fn store_operand(&mut self, address: Value, stored: Type) -> Lowered<Rewrite> {
        let hints = self.hints(stored);
        let value = self.whole(self.old_operand(0))?;
        let value = self.relane(value, stored);
        self.emitter
            .emit(llvm::STORE, &[value, address], &[], &hints);
        Ok(Rewrite::ERASE)
    }

    /// The ops of the memref dialect that reach one element.
    pub(super) fn access(&mut self) -> Lowered<Rewrite> {
        let cx = self.cx();
        let base = self.body.operand(self.op, "memref");
        let indices = self.group("indices")?;
        let bounds = if self.kind() == memref::PREFETCH {
            Bounds::Unknown
        } else {
            Bounds::Inside
        };
        let address = self.address(base, &indices, bounds)?;
        let element = self.element_of(self.ty(base))?;
        match self.kind() {
            memref::LOAD => self.load_result(address, element),
            memref::STORE => self.store_operand(address, element),
            memref::PREFETCH => {
                let number = |name| {
                    cx.int_attr(
                        Type::I32,
                        self.body.int_attr(self.op, name).map_or(0, i64::abs),
                    )
                };
                let hints = [
                    ("rw", number("isWrite")),
                    ("hint", number("localityHint")),
                    ("cache", number("isDataCache")),
                ];
                self.emitter
                    .emit(llvm::INTR_PREFETCH, &[address], &[], &hints);
                Ok(Rewrite::ERASE)
            }
            _ => {
                // For each case of arith's `AtomicKind`, that of llvm's `AtomicOperation`. Products
                // were expanded.
                const OPERATIONS: [i64; 16] =
                    [11, 1, 3, 0, 19, 13, 7, 9, 20, 14, 8, 10, 0, 0, 5, 6];
                const ACQUIRE_RELEASE: i64 = 6;
                let operation = OPERATIONS
                    [self.body.int_attr(self.op, "kind").expect("it is declared") as usize];
                let attrs = [("bin_op", operation), ("ordering", ACQUIRE_RELEASE)]
                    .map(|(name, case)| (name, cx.int_attr(Type::I64, case)));
                let value = self.operand("value")?;
                let old = self.value(llvm::ATOMICRMW, &[address, value], element, &attrs);
                self.finish(&[old])
            }
        }
    }

    /// A `memref.copy` whose operands are both contiguous, or of which one has no rank. Others were
    /// expanded.
    pub(super) fn copy_memref(&mut self) -> Lowered<Rewrite> {
        let source = self.old_operand(0);
        let target = self.old_operand(1);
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
        self.transfer(llvm::INTR_MEMMOVE, to, from, bytes);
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

    /// The ops of the vector dialect that reach one row.
    pub(super) fn row_access(&mut self) -> Lowered<Rewrite> {
        let cx = self.cx();
        let kind = self.kind();
        let base = self.body.operand(self.op, "base");
        let is_scattered = matches!(kind, vector::GATHER | vector::SCATTER);
        let is_write = matches!(
            kind,
            vector::STORE | vector::MASKEDSTORE | vector::COMPRESSSTORE | vector::SCATTER
        );
        let row = if is_write {
            self.ty(self.body.operand(self.op, "valueToStore"))
        } else {
            self.old_type()
        };
        let layout = memref::MemRef::of(cx, self.ty(base)).and_then(|ty| ty.strides(cx));
        let step = layout
            .and_then(|layout| layout.strides.last().copied())
            .filter(|&step| step != inreg_ir::DYNAMIC);
        let is_one_lane = cx.ty(row).element_count() == Some(1);
        if !is_scattered && !is_one_lane && step.is_some_and(|step| step != 1) {
            return Err(self.error(format_args!("the last stride of its memref is not 1")));
        }
        let indices = self.group(if is_scattered { "offsets" } else { "indices" })?;
        let mut address = self.address(base, &indices, Bounds::Unknown)?;
        let stored = self.row_in_memory(base, row)?;
        match kind {
            vector::LOAD => return self.load_result(address, stored),
            vector::STORE => return self.store_operand(address, stored),
            _ if is_scattered => {
                let steps = self.operand("indices")?;
                let element = self.element_of(self.ty(base))?;
                let stride = self.descriptor(base)?.strides.last().copied();
                let steps =
                    match stride.filter(|&stride| self.body.int_constant_of(stride) != Some(1)) {
                        None => steps,
                        Some(stride) => {
                            let wide = cx.with_element(self.ty(steps), Type::I64);
                            let steps = self.resize(steps, wide);
                            let strides = self.splat_of(stride, wide);
                            self.binary(arith::MULI, steps, strides)
                        }
                    };
                address = self.advance(address, element, steps, Bounds::Unknown);
            }
            _ => {}
        }
        let mask = self.operand("mask")?;
        let lanes = self.operand(if is_write {
            "valueToStore"
        } else {
            "pass_thru"
        })?;
        let ty = self.ty(lanes);
        let lanes = self.relane(lanes, stored);
        let alignment = [(
            "alignment",
            cx.int_attr(Type::I32, self.alignment(stored).unwrap_or(1)),
        )];
        let (intrinsic, attrs): (_, &[_]) = match kind {
            vector::MASKEDLOAD => (llvm::INTR_MASKED_LOAD, &alignment),
            vector::MASKEDSTORE => (llvm::INTR_MASKED_STORE, &alignment),
            vector::GATHER => (llvm::INTR_MASKED_GATHER, &alignment),
            vector::SCATTER => (llvm::INTR_MASKED_SCATTER, &alignment),
            vector::EXPANDLOAD => (llvm::INTR_MASKED_EXPANDLOAD, &[]),
            _ => (llvm::INTR_MASKED_COMPRESSSTORE, &[]),
        };
        if is_write {
            self.emitter
                .emit(intrinsic, &[lanes, address, mask], &[], attrs);
            return Ok(Rewrite::ERASE);
        }
        let loaded = self.value(intrinsic, &[address, mask, lanes], stored, attrs);
        let loaded = self.relane(loaded, ty);
        self.finish(&[loaded])
    }
}
