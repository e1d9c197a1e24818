//! The operations that compute a value from values. They are instructions, or with their operands
//! in parentheses, constant expressions.

use inreg_dialects::llvm::{self, FCmpPredicate, GepIndex, ICmpPredicate, LlvmType};
use inreg_ir::{Attr, OpKind, Type};
use smallvec::SmallVec;

use super::Reader;
use crate::cursor::{Result, error_at};
use crate::types::{
    constant_lane, field_index, indexed_type, split_lanes, takes_fast_math, with_lanes,
};
use crate::vocabulary::{Flags, Form, Opcode};

/// The lanes of a shuffle's mask are stored one by one, even if the text says `zeroinitializer`.
const MAX_MASK_LANES: u64 = 1 << 16;

impl Reader<'_, '_, '_> {
    /// Reads what follows the opcode, and returns the type of the result.
    pub(super) fn operation(&mut self, opcode: Opcode) -> Result<Type> {
        let start = self.cursor.offset();
        let is_constant = self.nesting > 0;
        let flags = self.flags(opcode.flags);
        match opcode.kind {
            llvm::ICMP => self.keyword::<ICmpPredicate>(self.keys.predicate)?,
            llvm::FCMP => self.keyword::<FCmpPredicate>(self.keys.predicate)?,
            llvm::GETELEMENTPTR if is_constant && self.cursor.eat_word("inrange") => {
                self.cursor.expect(b'(')?;
                let range = self.cx.name(self.words()?);
                self.cursor.expect(b')')?;
                self.set(self.keys.in_range, range.attr());
            }
            _ => {}
        }
        if is_constant {
            self.cursor.expect(b'(')?;
        }
        let ty = match (opcode.form, opcode.kind) {
            (_, llvm::GETELEMENTPTR) => self.element_pointer()?,
            (Form::Cast, _) => {
                self.typed_operand()?;
                self.cursor.expect_word("to")?;
                self.ty()?
            }
            (Form::IntBinary | Form::FloatBinary, _) => self.operands_of_one_type()?,
            (_, llvm::ICMP | llvm::FCMP) => {
                let ty = self.operands_of_one_type()?;
                with_lanes(self.cx, split_lanes(self.cx, ty).0, Type::I1)
            }
            (_, llvm::FNEG | llvm::FREEZE) => self.typed_operand()?,
            (_, llvm::SELECT) => {
                let [_, ty, _] = self.typed_operands()?;
                self.require_float_for(flags, ty, start).map(|()| ty)?
            }
            (_, llvm::EXTRACTVALUE | llvm::INSERTVALUE) => self.member_access(opcode.kind)?,
            (_, llvm::EXTRACTELEMENT) => {
                let [vector, _] = self.typed_operands()?;
                self.cx.element_or_self(vector)
            }
            (_, llvm::INSERTELEMENT) => self.typed_operands::<3>()?[0],
            _ => self.shuffle()?,
        };
        if is_constant {
            self.cursor.expect(b')')?;
        }
        Ok(ty)
    }

    /// Reads flags into their attribute, and returns their bits.
    #[inline]
    pub(super) fn flags(&mut self, flags: Flags) -> i64 {
        let mut bits = 0;
        while let Some(&(word, bit)) = flags
            .words()
            .iter()
            .find(|(word, _)| word.as_bytes()[0] == self.cursor.peek() && self.cursor.at_word(word))
        {
            self.cursor.advance(word.len());
            bits |= i64::from(bit);
        }
        match flags.key(self.keys).filter(|_| bits != 0) {
            None => {}
            Some(key) if flags == Flags::FastMath => {
                self.set_case(key, llvm::attrs::FASTMATH, Type::I32, bits)
            }
            Some(key) if flags.words().len() == 1 => self.set(key, Attr::UNIT),
            Some(key) => self.set_int(key, Type::I32, bits),
        }
        bits
    }

    /// Checks that the text gives fast-math flags only to what has a floating-point result.
    #[inline]
    pub(super) fn require_float_for(&self, flags: i64, ty: Type, offset: usize) -> Result<()> {
        let fits = flags == 0 || takes_fast_math(self.cx, ty);
        self.require(
            fits,
            offset,
            ty,
            || "a floating-point result for these flags",
        )
    }

    /// Reads two operands, of which an instruction gives the type only once.
    #[inline]
    fn operands_of_one_type(&mut self) -> Result<Type> {
        let ty = self.typed_operand()?;
        self.cursor.expect(b',')?;
        if self.nesting > 0 {
            self.expect_type(ty)?;
        }
        self.operand(ty)?;
        Ok(ty)
    }

    fn shuffle(&mut self) -> Result<Type> {
        let [vector, _] = self.typed_operands()?;
        self.cursor.expect(b',')?;
        let start = self.cursor.offset();
        let ty = self.ty()?;
        let (Some((count @ ..=MAX_MASK_LANES, scalable)), LlvmType::Int(32)) =
            split_lanes(self.cx, ty)
        else {
            let wanted = format!("a vector of at most {MAX_MASK_LANES} 'i32'");
            return Err(self.wrong_type(start, ty, &wanted));
        };
        let mask = self.constant(ty)?;
        let lanes = (0..count as usize).map(|lane| constant_lane(&self.body, mask, lane));
        let Some(lanes) = lanes.collect::<Option<Vec<i64>>>() else {
            let rule = "each lane of a mask must be a lane of the inputs, or poison";
            return Err(error_at(start, rule));
        };
        self.set_dense_array(self.keys.mask, Type::I32, &lanes);
        let element = self.cx.element_or_self(vector);
        Ok(with_lanes(self.cx, Some((count, scalable)), element))
    }

    fn member_access(&mut self, kind: OpKind) -> Result<Type> {
        let container = match kind {
            llvm::INSERTVALUE => self.typed_operands::<2>()?[0],
            _ => self.typed_operand()?,
        };
        let mut position = SmallVec::<[i64; 4]>::new();
        self.cursor.expect(b',')?;
        while position.is_empty() || self.cursor.eat_operand_comma() {
            position.push(self.cursor.number(u32::MAX.into())? as i64);
        }
        self.set_dense_array(self.keys.position, Type::I64, &position);
        if kind == llvm::INSERTVALUE {
            return Ok(container);
        }
        // A value needs its type before the verifier sees it.
        position.iter().try_fold(container, |ty, &index| {
            self.view(ty).member(index as u64).ok_or_else(|| {
                let message = format!("{} has no member {index}", self.show(ty));
                error_at(self.cursor.last_end() - 1, message)
            })
        })
    }

    /// Small literal indices go into the op, as in MLIR. A mask says which of them were `i64`.
    fn element_pointer(&mut self) -> Result<Type> {
        let source = self.commonest_type().map_or_else(|| self.any_type(), Ok)?;
        self.set_type(self.keys.element_type, source);
        self.cursor.expect(b',')?;
        let base = self.typed_operand()?;
        let (mut lanes, space) = if base == self.common.pointer {
            (None, 0)
        } else {
            let (lanes, lane) = split_lanes(self.cx, base);
            (lanes, lane.address_space().unwrap_or(0))
        };

        let mut indices = SmallVec::<[i64; 8]>::new();
        let mut wide = 0;
        let mut element = source;
        while self.cursor.eat_operand_comma() {
            if self.nesting > 0 && self.cursor.eat_word("inrange") {
                self.set_int(self.keys.in_range, Type::I32, indices.len() as i64);
            }
            let ty = self.ty()?;
            let may_be_literal = ty == Type::I32 || (ty == Type::I64 && indices.len() < 28);
            let literal = may_be_literal.then(|| self.small_index()).flatten();
            let mut operand = None;
            if literal.is_none() {
                operand = Some(self.operand(ty)?);
                lanes = lanes.or(split_lanes(self.cx, ty).0);
            } else if ty == Type::I64 {
                wide |= 1 << indices.len();
            }
            // Only a typed pointer shows what the indices lead to. The verifier reports a bad one.
            if self.pointers.are_typed && !indices.is_empty() {
                let field = literal.or_else(|| field_index(&self.body, operand?));
                element = indexed_type(self.cx, element, field).unwrap_or(element);
            }
            indices.push(literal.unwrap_or(GepIndex::DYNAMIC.into()));
        }
        self.set_dense_array(self.keys.indices, Type::I32, &indices);
        if wide != 0 {
            self.set_int(self.keys.wide_indices, Type::I32, wide);
        }
        Ok(with_lanes(self.cx, lanes, self.pointers.to(element, space)))
    }

    #[inline]
    fn small_index(&mut self) -> Option<i64> {
        let mut ahead = self.cursor;
        let is_negative = self.cursor.peek() == b'-';
        let digits = ahead.rest()[is_negative.into()..]
            .iter()
            .take(10)
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        if !(1..10).contains(&digits) {
            return None;
        }
        let index = ahead.number_after(is_negative.into(), u64::MAX).ok()? as i64;
        self.cursor = ahead;
        Some(if is_negative { -index } else { index })
    }
}
