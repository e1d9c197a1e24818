//! The ops of the vector dialect that expansion leaves: those on one row, and those that take or
//! replace a row.

use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::mixed::{Mixed, numbers};
use inreg_dialects::vector::{self, CombiningKind, Vector};
use inreg_dialects::{arith, arm_sve};
use inreg_ir::{Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite};

use super::site::Site;
use super::types::record;
use crate::combiner::Combiner;
use crate::{Dialects, Lowered};

impl Site<'_, '_> {
    pub(super) fn vector(&mut self) -> Lowered<Rewrite> {
        // An op that expansion had to leave has a type that cannot be converted, and that is the
        // error.
        for value in self
            .body
            .operands(self.op)
            .iter()
            .chain(self.body.results(self.op))
        {
            self.converted(self.ty(*value))?;
        }
        let result = match self.kind() {
            vector::LOAD | vector::STORE | vector::MASKEDLOAD | vector::MASKEDSTORE => {
                return self.row_access();
            }
            vector::GATHER | vector::SCATTER | vector::EXPANDLOAD | vector::COMPRESSSTORE => {
                return self.row_access();
            }
            vector::TYPE_CAST => {
                let source = self.old_operand(0);
                let sizes = self.result_sizes(&[]);
                let allocated = self.descriptor(source)?.allocated;
                let start = self.address(source, &[], super::site::Bounds::Unknown)?;
                let view = self.dense(allocated, start, sizes);
                return self.finish_with(&view);
            }
            vector::VSCALE => return self.replace_by(llvm::INTR_VSCALE, &[]),
            vector::STEP => return self.replace_by(llvm::INTR_STEPVECTOR, &[]),
            vector::FMA => return self.replace_by(llvm::INTR_FMA, &[]),
            vector::INTERLEAVE => return self.replace_by(llvm::INTR_VECTOR_INTERLEAVE2, &[]),
            vector::DEINTERLEAVE => {
                let source = self.operands()?;
                let pair = record(self.cx(), &[self.new_type()?; 2]);
                let pair = self.value(llvm::INTR_VECTOR_DEINTERLEAVE2, &source, pair, &[]);
                let halves = [0, 1].map(|at| self.member(pair, &[at]));
                return self.finish(&halves);
            }
            vector::SCALABLE_EXTRACT => {
                return self.replace_by(
                    llvm::INTR_VECTOR_EXTRACT,
                    &[("pos", self.attr("pos").expect("it is declared"))],
                );
            }
            vector::SCALABLE_INSERT => {
                let operands = self.operands()?;
                let position = self.attr("pos").expect("it is declared");
                let ty = self.new_type()?;
                self.value(
                    llvm::INTR_VECTOR_INSERT,
                    &[operands[1], operands[0]],
                    ty,
                    &[("pos", position)],
                )
            }
            vector::BITCAST => {
                let source = self.operand("source")?;
                let ty = self.new_type()?;
                self.cast(llvm::BITCAST, source, ty)
            }
            vector::BROADCAST => {
                let source = self.operand("source")?;
                let ty = self.new_type()?;
                self.splat_of(source, ty)
            }
            vector::FROM_ELEMENTS => {
                let lanes = self.operands()?;
                let ty = self.new_type()?;
                let empty = self.unset(ty);
                lanes
                    .into_iter()
                    .zip(0..)
                    .fold(empty, |row, (lane, at)| self.with_lane(row, at, lane))
            }
            vector::SHUFFLE => {
                let operands = self.operands()?;
                let ty = self.new_type()?;
                let mask = self
                    .cx()
                    .dense_array_attr(Type::I32, numbers(self.body, self.op, "mask"));
                self.value(llvm::SHUFFLEVECTOR, &operands, ty, &[("mask", mask)])
            }
            vector::EXTRACT | vector::INSERT => self.extract_or_insert()?,
            vector::REDUCTION => self.reduction()?,
            vector::CREATE_MASK => self.first_lanes()?,
            _ => return Err(self.error("it has a form that only the tiles of SME can take")),
        };
        self.finish(&[result])
    }

    fn with_lane(&mut self, row: Value, at: i64, lane: Value) -> Value {
        let at = self.i64(at);
        let ty = self.ty(row);
        self.value(llvm::INSERTELEMENT, &[row, lane, at], ty, &[])
    }

    pub(super) fn splat_of(&mut self, scalar: Value, ty: Type) -> Value {
        let (count, _) = self.length(ty);
        let empty = self.unset(ty);
        let first = self.with_lane(empty, 0, scalar);
        let zeros = self.cx().dense_array_attr(Type::I32, (0..count).map(|_| 0));
        self.value(llvm::SHUFFLEVECTOR, &[first, empty], ty, &[("mask", zeros)])
    }

    fn length(&self, ty: Type) -> vector::Dim {
        Vector::of(self.cx(), ty).expect("a row is a vector").dim(0)
    }

    /// Only the position in the last dimension may be dynamic.
    fn extract_or_insert(&mut self) -> Lowered<Value> {
        let is_insert = self.kind() == vector::INSERT;
        let whole = self.old_operand(usize::from(is_insert));
        let mut position = vector::position(self.body, self.op);
        let part = if is_insert {
            self.ty(self.old_operand(0))
        } else {
            self.old_type()
        };
        let lane = match Vector::of(self.cx(), part)
            .map_or_else(|| position.pop().or(Some(Mixed::Static(0))), |_| None)
        {
            Some(Mixed::Dynamic(lane)) => Some(self.whole(lane)?),
            Some(Mixed::Static(lane)) => Some(self.i64(lane)),
            None => None,
        };
        let position: Vec<i64> = position
            .iter()
            .map(|at| at.constant(self.body).expect("it was expanded"))
            .collect();
        let whole = self.whole(whole)?;
        let part = self.converted(part)?;
        if !is_insert {
            let row = self.member(whole, &position);
            return Ok(lane.map_or(row, |lane| {
                self.value(llvm::EXTRACTELEMENT, &[row, lane], part, &[])
            }));
        }
        let mut new = self.whole(self.old_operand(0))?;
        if let Some(lane) = lane {
            let row = self.member(whole, &position);
            let ty = self.ty(row);
            new = self.value(llvm::INSERTELEMENT, &[row, new, lane], ty, &[]);
        }
        Ok(self.with_member(whole, &position, new))
    }

    fn reduction(&mut self) -> Lowered<Value> {
        use CombiningKind::*;
        let operands = self.operands()?;
        let ty = self.new_type()?;
        let kind = CombiningKind::of(self.body, self.op);
        let row = operands[0];
        let total = operands.get(1).copied();
        let combiner = Combiner::of(kind, self.is_float(ty));
        let intrinsic = match kind {
            Add | Mul if self.is_float(ty) => {
                let intrinsic = if kind == Add {
                    llvm::INTR_VECTOR_REDUCE_FADD
                } else {
                    llvm::INTR_VECTOR_REDUCE_FMUL
                };
                let start = total.unwrap_or_else(|| combiner.identity(self, ty));
                let flags = self.flags_for(intrinsic);
                return Ok(self.value(intrinsic, &[start, row], ty, &flags));
            }
            Add => llvm::INTR_VECTOR_REDUCE_ADD,
            Mul => llvm::INTR_VECTOR_REDUCE_MUL,
            MinUI => llvm::INTR_VECTOR_REDUCE_UMIN,
            MinSI => llvm::INTR_VECTOR_REDUCE_SMIN,
            MaxUI => llvm::INTR_VECTOR_REDUCE_UMAX,
            MaxSI => llvm::INTR_VECTOR_REDUCE_SMAX,
            And => llvm::INTR_VECTOR_REDUCE_AND,
            Or => llvm::INTR_VECTOR_REDUCE_OR,
            Xor => llvm::INTR_VECTOR_REDUCE_XOR,
            MinNumF => llvm::INTR_VECTOR_REDUCE_FMIN,
            MaxNumF => llvm::INTR_VECTOR_REDUCE_FMAX,
            MinimumF => llvm::INTR_VECTOR_REDUCE_FMINIMUM,
            MaximumF => llvm::INTR_VECTOR_REDUCE_FMAXIMUM,
        };
        let flags = self.flags_for(intrinsic);
        let reduced = self.value(intrinsic, &[row], ty, &flags);
        Ok(total.map_or(reduced, |total| combiner.combine(self, total, reduced)))
    }

    /// `vector.create_mask`
    fn first_lanes(&mut self) -> Lowered<Value> {
        let cx = self.cx();
        let ty = self.new_type()?;
        let count = self.whole(self.old_operand(0))?;
        let (lanes, is_scalable) = self.length(ty);
        if is_scalable
            && self.conversion.dialects.contains(Dialects::ARM_SVE)
            && matches!(lanes, 2 | 4 | 8 | 16)
        {
            let range = self.as_range(count);
            return Ok(self.value(arm_sve::INTR_WHILELT, &range, ty, &[]));
        }
        let zero = self.i64(0);
        let count = self.max(count, 0);
        if is_scalable {
            return Ok(self.value(llvm::INTR_GET_ACTIVE_LANE_MASK, &[zero, count], ty, &[]));
        }
        let numbers = LlvmType::Vector {
            count: lanes as u64,
            scalable: false,
            element: Type::I32,
        }
        .intern(cx);
        let bytes: Vec<u8> = (0..lanes as i32).flat_map(i32::to_le_bytes).collect();
        let steps = self.literal(numbers, cx.dense_attr(numbers, &bytes));
        let count = self.min(count, lanes);
        let count = self.cast(arith::TRUNCI, count, Type::I32);
        let counts = self.splat_of(count, numbers);
        Ok(self.compare(Compare::Slt, steps, counts))
    }

    /// Two numbers whose distance is `count`. SVE subtracts them for free, if the difference is
    /// known not to wrap.
    fn as_range(&mut self, count: Value) -> [Value; 2] {
        const NO_SIGNED_WRAP: i64 = 1;
        let is_exact = |&op: &_| {
            self.body
                .int_attr(op, "overflowFlags")
                .is_some_and(|flags| flags & NO_SIGNED_WRAP != 0)
        };
        match self
            .body
            .defining_op(count)
            .filter(|&op| self.body.kind(op) == llvm::SUB)
            .filter(is_exact)
        {
            Some(difference) => [1, 0].map(|at| self.body.operands(difference)[at]),
            None => [self.i64(0), count],
        }
    }
}
