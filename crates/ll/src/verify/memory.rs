//! The instructions that allocate and access memory.

use inreg_dialects::llvm::{self, AtomicOperation, LlvmType, Ordering};
use inreg_ir::{Name, Op, Type};

use super::{Blame, Checker, Verdict, check, fault};
use crate::types::{float_bits, split_lanes};
use crate::vocabulary::Keyword;

impl Checker<'_, '_> {
    #[inline]
    pub(super) fn memory_instruction(&mut self, op: Op) -> Verdict {
        let is_aligned = self.alignment(op)?;
        match self.body.kind(op) {
            llvm::LOAD => {
                let [pointer] = self.operand_types(op)?;
                let ty = self.result_type(op)?;
                self.require_sized(ty)?;
                self.require_pointer_to(pointer, ty).in_operand(0)?;
                // Most accesses have their alignment and no other attribute.
                if self.body.attrs(op).len() > usize::from(is_aligned) {
                    self.pointer_attachments(op, ty)?;
                    self.atomic_access(op, ty, Ordering::Release)?;
                }
                Ok(())
            }
            llvm::STORE => {
                let [ty, pointer] = self.operand_types(op)?;
                self.well_formed(op, self.body.results(op).is_empty())?;
                self.require_sized(ty).in_operand(0)?;
                self.require_pointer_to(pointer, ty).in_operand(1)?;
                if self.body.attrs(op).len() > usize::from(is_aligned) {
                    self.atomic_access(op, ty, Ordering::Acquire)?;
                }
                Ok(())
            }
            llvm::ALLOCA => self.alloca(op),
            llvm::CMPXCHG => self.compare_exchange(op),
            llvm::ATOMICRMW => self.read_modify_write(op),
            llvm::FENCE => {
                let [] = self.operand_types(op)?;
                self.well_formed(op, self.body.results(op).is_empty())?;
                self.ordering(
                    op,
                    self.keys.ordering,
                    &[Ordering::Unordered, Ordering::Monotonic],
                )
            }
            _ => {
                let [_list] = self.operand_types(op)?;
                self.result_type(op).map(drop)
            }
        }
    }

    /// Checks the op's alignment, and says whether it has the attribute. Zero stands for none.
    #[inline]
    pub(super) fn alignment(&self, op: Op) -> Verdict<bool> {
        let Some(attr) = self.attr(op, self.keys.alignment) else {
            return Ok(false);
        };
        let is_valid = |bytes: i64| (0..=1 << 32).contains(&bytes) && bytes & (bytes - 1) == 0;
        check(
            self.cx.as_int(attr).is_some_and(is_valid),
            "in LLVM IR, an alignment is a power of two, and at most 2^32",
        )?;
        Ok(true)
    }

    /// Checks that a load with metadata about a pointer gives one.
    fn pointer_attachments(&self, op: Op, ty: Type) -> Verdict {
        let is_about_pointer = |attr: &inreg_ir::NamedAttr| {
            matches!(
                self.cx.bytes(attr.name),
                b"!nonnull" | b"!dereferenceable" | b"!dereferenceable_or_null" | b"!align"
            )
        };
        let fits = self.view(ty).address_space().is_some()
            || !self.body.attrs(op).iter().any(is_about_pointer);
        self.require(fits, ty, "a pointer for this metadata")
    }

    fn alloca(&mut self, op: Op) -> Verdict {
        let [count] = self.operand_types(op)?;
        let ty = self.required(op, self.keys.element_type, |ty| self.cx.as_type(ty))?;
        self.require_sized(ty)?;
        self.require_integer(count).in_operand(0)?;
        if self.attr(op, self.keys.swifterror).is_some() {
            self.require_pointer(ty)?;
        }
        self.require_pointer_to(self.result_type(op)?, ty)
    }

    /// Checks a load or a store if it is atomic. `excluded` is the ordering of the other of the
    /// two.
    fn atomic_access(&self, op: Op, ty: Type, excluded: Ordering) -> Verdict {
        if self.case::<Ordering>(op, self.keys.ordering)? == Ordering::NotAtomic {
            return Ok(());
        }
        self.require_atomic_size(ty)?;
        self.ordering(op, self.keys.ordering, &[excluded, Ordering::AcqRel])?;
        let alignment = self.attr(op, self.keys.alignment);
        check(
            alignment.is_some_and(|bytes| self.cx.as_int(bytes) != Some(0)),
            "an atomic access must state its alignment",
        )
    }

    fn require_atomic_size(&self, ty: Type) -> Verdict {
        let (lanes, lane) = split_lanes(self.cx, ty);
        let bits = match lane {
            LlvmType::Int(width) => Some(width),
            LlvmType::Pointer { .. } => Some(64),
            _ => float_bits(lane),
        };
        let bits = bits.map(|bits| u64::from(bits) * lanes.map_or(1, |(count, _)| count));
        let fits = bits.is_some_and(|bits| bits >= 8 && bits.is_power_of_two());
        let wanted = "a number or a pointer of 1, 2, 4, 8 or more such bytes";
        self.require(fits, ty, wanted)
    }

    fn ordering(&self, op: Op, key: Name, excluded: &[Ordering]) -> Verdict {
        let ordering: Ordering = self.case(op, key)?;
        if ordering == Ordering::NotAtomic || excluded.contains(&ordering) {
            return Err(fault(format!(
                "this instruction cannot be '{}'",
                ordering.word()
            )));
        }
        Ok(())
    }

    fn compare_exchange(&mut self, op: Op) -> Verdict {
        use Ordering::{AcqRel, Release, Unordered};
        let [pointer, ty, replacement] = self.operand_types(op)?;
        self.require_pointer_to(pointer, ty).in_operand(0)?;
        self.require_atomic_size(ty).in_operand(1)?;
        let fits = matches!(self.view(ty), LlvmType::Int(_) | LlvmType::Pointer { .. });
        self.require(fits, ty, "an integer or a pointer")
            .in_operand(1)?;
        self.require_same(replacement, ty).in_operand(2)?;
        self.ordering(op, self.keys.success_ordering, &[Unordered])?;
        self.ordering(
            op,
            self.keys.failure_ordering,
            &[Unordered, Release, AcqRel],
        )?;
        let pair = LlvmType::Struct {
            name: None,
            packed: false,
            fields: &[ty, Type::I1],
        };
        self.require_same(self.result_type(op)?, pair.intern(self.cx))
    }

    fn read_modify_write(&mut self, op: Op) -> Verdict {
        use AtomicOperation::{Fadd, Fmax, Fmaximum, Fmin, Fminimum, Fsub, Xchg};
        let [pointer, ty] = self.operand_types(op)?;
        self.require_pointer_to(pointer, ty).in_operand(0)?;
        self.require_atomic_size(ty).in_operand(1)?;
        match self.case(op, self.keys.atomic_operation)? {
            Xchg => {}
            Fadd | Fsub | Fmax | Fmin | Fmaximum | Fminimum => {
                let fits = float_bits(split_lanes(self.cx, ty).1).is_some();
                self.require(fits, ty, "floats").in_operand(1)?
            }
            _ => self.require_integer(ty).in_operand(1)?,
        }
        self.ordering(op, self.keys.ordering, &[Ordering::Unordered])?;
        self.require_same(self.result_type(op)?, ty)
    }
}
