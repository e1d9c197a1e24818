//! The ops of the vector dialect that expansion leaves: those on one row, and those that take or
//! replace a row.

use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::{self, CombiningKind, Vector};
use inreg_dialects::{arith, arm_sve};
use inreg_ir::{Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Bounds, Compare, Rewrite};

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
            vector::TYPE_CAST => return self.type_cast(),
            vector::VSCALE => return self.replace_by(llvm::INTR_VSCALE),
            vector::STEP => return self.replace_by(llvm::INTR_STEPVECTOR),
            vector::FMA => return self.replace_by(llvm::INTR_FMA),
            vector::INTERLEAVE => return self.replace_by(llvm::INTR_VECTOR_INTERLEAVE2),
            vector::DEINTERLEAVE => {
                let source = self.operands()?;
                let pair = record(self.cx(), &[self.new_type()?; 2]);
                let pair = self.apply(llvm::INTR_VECTOR_DEINTERLEAVE2, &source, pair);
                let halves = [0, 1].map(|at| self.member(pair, &[at]));
                return self.finish(&halves);
            }
            vector::SCALABLE_EXTRACT => {
                let op = vector::ScalableExtractOp::new(self.body, self.op);
                let start = op.pos();
                let source = self.whole(op.source())?;
                let ty = self.new_type()?;
                llvm::IntrVectorExtractOp::build(self, source, start).value(ty)
            }
            vector::SCALABLE_INSERT => {
                let op = vector::ScalableInsertOp::new(self.body, self.op);
                let start = op.pos();
                let rows = self.all_whole(&[op.dest(), op.value_to_store()])?;
                let ty = self.new_type()?;
                llvm::IntrVectorInsertOp::build(self, rows[0], rows[1], start).value(ty)
            }
            vector::BITCAST => {
                let source = self.whole(vector::BitcastOp::new(self.body, self.op).source())?;
                let ty = self.new_type()?;
                self.cast(llvm::BITCAST, source, ty)
            }
            vector::BROADCAST => {
                let source = self.whole(vector::BroadcastOp::new(self.body, self.op).source())?;
                let ty = self.new_type()?;
                self.splat_of(source, ty)
            }
            vector::FROM_ELEMENTS => {
                let lanes = self.operands()?;
                let ty = self.new_type()?;
                let empty = self.llvm_poison(ty);
                lanes
                    .into_iter()
                    .zip(0..)
                    .fold(empty, |row, (lane, at)| self.with_lane(row, at, lane))
            }
            vector::SHUFFLE => {
                let operands = self.operands()?;
                let ty = self.new_type()?;
                let mask = vector::ShuffleOp::new(self.body, self.op).mask();
                llvm::ShufflevectorOp::build(self, operands[0], operands[1], &mask).value(ty)
            }
            vector::EXTRACT | vector::INSERT => self.extract_or_insert()?,
            vector::REDUCTION => self.reduction()?,
            vector::CREATE_MASK => self.first_lanes()?,
            _ => return Err(self.error("it has a form that only the tiles of SME can take")),
        };
        self.finish(&[result])
    }

    /// A view of the same memory. Expansion has dealt with the casts whose rows LLVM would pad.
    fn type_cast(&mut self) -> Lowered<Rewrite> {
        let source = vector::TypeCastOp::new(self.body, self.op).memref();
        if vector::changes_layout(self.body, self.op) {
            return Err(self.error(
                "LLVM lays its vectors out otherwise than the memref's elements, so its result \
                 can only be loaded and stored",
            ));
        }
        let sizes = self.result_sizes(&[]);
        let allocated = self.descriptor(source)?.allocated;
        let start = self.address(source, &[], Bounds::Unknown)?;
        let view = self.dense(allocated, start, sizes);
        self.finish_with(&view)
    }

    fn with_lane(&mut self, row: Value, at: i64, lane: Value) -> Value {
        let at = self.i64(at);
        self.insert_element(row, at, lane)
    }

    pub(super) fn splat_of(&mut self, scalar: Value, ty: Type) -> Value {
        let (count, _) = self.lanes_of(ty);
        let empty = self.llvm_poison(ty);
        let first = self.with_lane(empty, 0, scalar);
        llvm::ShufflevectorOp::build(self, first, empty, &vec![0; count as usize]).value(ty)
    }

    fn lanes_of(&self, ty: Type) -> vector::Dim {
        Vector::of(self.cx(), ty).expect("a row is a vector").dim(0)
    }

    /// Only the position in the last dimension may be dynamic.
    fn extract_or_insert(&mut self) -> Lowered<Value> {
        let is_insert = self.kind() == vector::INSERT;
        let (old_part, whole) = vector::part_and_whole(self.body, self.op).expect("it is either");
        let mut position = vector::position(self.body, self.op);
        let part = self.ty(old_part);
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
        if !is_insert {
            let row = self.member(whole, &position);
            return Ok(lane.map_or(row, |lane| self.extract_element(row, lane)));
        }
        let mut new = self.whole(old_part)?;
        if let Some(lane) = lane {
            let row = self.member(whole, &position);
            new = self.insert_element(row, lane, new);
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
        let combiner = Combiner::of(self, kind, ty);
        let intrinsic = match kind {
            Add | Mul if self.is_float(ty) => {
                let intrinsic = if kind == Add {
                    llvm::INTR_VECTOR_REDUCE_FADD
                } else {
                    llvm::INTR_VECTOR_REDUCE_FMUL
                };
                let start = total.unwrap_or_else(|| combiner.identity(self, ty));
                return Ok(self.with_flags(intrinsic, &[start, row], ty));
            }
            Add => llvm::INTR_VECTOR_REDUCE_ADD,
            Mul => llvm::INTR_VECTOR_REDUCE_MUL,
            Minui => llvm::INTR_VECTOR_REDUCE_UMIN,
            Minsi => llvm::INTR_VECTOR_REDUCE_SMIN,
            Maxui => llvm::INTR_VECTOR_REDUCE_UMAX,
            Maxsi => llvm::INTR_VECTOR_REDUCE_SMAX,
            And => llvm::INTR_VECTOR_REDUCE_AND,
            Or => llvm::INTR_VECTOR_REDUCE_OR,
            Xor => llvm::INTR_VECTOR_REDUCE_XOR,
            Minnumf => llvm::INTR_VECTOR_REDUCE_FMIN,
            Maxnumf => llvm::INTR_VECTOR_REDUCE_FMAX,
            Minimumf => llvm::INTR_VECTOR_REDUCE_FMINIMUM,
            Maximumf => llvm::INTR_VECTOR_REDUCE_FMAXIMUM,
        };
        let reduced = self.with_flags(intrinsic, &[row], ty);
        Ok(total.map_or(reduced, |total| combiner.combine(self, total, reduced)))
    }

    /// `vector.create_mask`
    fn first_lanes(&mut self) -> Lowered<Value> {
        let cx = self.cx();
        let ty = self.new_type()?;
        let count = self.operands()?[0];
        let (lanes, is_scalable) = self.lanes_of(ty);
        if is_scalable
            && self.conversion.dialects.contains(Dialects::ARM_SVE)
            && matches!(lanes, 2 | 4 | 8 | 16)
        {
            let range = self.as_range(count);
            return Ok(self.apply(arm_sve::INTR_WHILELT, &range, ty));
        }
        let zero = self.i64(0);
        let count = self.max(count, 0);
        if is_scalable {
            return Ok(self.apply(llvm::INTR_GET_ACTIVE_LANE_MASK, &[zero, count], ty));
        }
        let numbers = LlvmType::Vector {
            count: lanes as u64,
            scalable: false,
            element: Type::I32,
        }
        .intern(cx);
        let bytes: Vec<u8> = (0..lanes as i32).flat_map(i32::to_le_bytes).collect();
        let steps = self.llvm_constant(numbers, cx.dense_attr(numbers, &bytes));
        let count = self.min(count, lanes);
        let count = self.cast(arith::TRUNCI, count, Type::I32);
        let counts = self.splat_of(count, numbers);
        Ok(self.compare(Compare::Slt, steps, counts))
    }

    /// Two numbers whose distance is `count`. SVE subtracts them for free, if the difference is
    /// known not to wrap.
    fn as_range(&mut self, count: Value) -> [Value; 2] {
        let difference = self
            .body
            .defining_op(count)
            .and_then(|op| llvm::SubOp::of(self.body, op));
        match difference.filter(|it| it.overflow_flags().contains(llvm::Overflow::NSW)) {
            Some(difference) => [difference.rhs(), difference.lhs()],
            None => [self.i64(0), count],
        }
    }
}
