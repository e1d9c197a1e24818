//! The operations that compute a value from values. They are instructions, or with their operands
//! in parentheses, constant expressions.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, GepIndex, LlvmType};
use inreg_ir::{Attr, OpKind, Type, Value};
use smallvec::SmallVec;

use super::{Reader, check};
use crate::cursor::{Result, error_at};
use crate::types::{Lanes, float_bits, split_lanes, with_lanes};
use crate::vocabulary::{FLOAT_PREDICATES, Flags, Form, INT_PREDICATES, Opcode};

/// The lanes of a shuffle's mask are stored one by one, even if the text says `zeroinitializer`.
const MAX_MASK_LANES: u64 = 1 << 16;

impl Reader<'_, '_, '_> {
    /// Reads what follows the opcode, and returns the type of the result.
    pub(super) fn operation(&mut self, opcode: Opcode) -> Result<Type> {
        let start = self.cursor.offset();
        let is_constant = self.nesting > 0;
        let flags = self.flags(opcode.flags);
        match opcode.kind {
            llvm::ICMP => self.predicate(INT_PREDICATES)?,
            llvm::FCMP => self.predicate(FLOAT_PREDICATES)?,
            llvm::GETELEMENTPTR if is_constant && self.cursor.eat_word("inrange") => {
                let text = self.text.len();
                self.cursor.expect(b'(')?;
                self.keep_words()?;
                self.cursor.expect(b')')?;
                let range = self.take_text(text);
                self.set(self.keys.in_range, range);
            }
            _ => {}
        }
        if is_constant {
            self.cursor.expect(b'(')?;
        }
        let ty = match (opcode.form, opcode.kind) {
            (_, llvm::GETELEMENTPTR) => self.element_pointer()?,
            (Form::Cast, kind) => self.cast(kind)?,
            (Form::IntBinary | Form::FloatBinary, _)
            | (_, llvm::ICMP | llvm::FCMP | llvm::FNEG) => self.arithmetic(opcode)?,
            (_, llvm::FREEZE) => self.typed_operand()?,
            (_, llvm::SELECT) => {
                let ty = self.select()?;
                self.require_float_for(flags, ty, start)?;
                ty
            }
            (_, llvm::EXTRACTVALUE | llvm::INSERTVALUE) => self.member_access(opcode.kind)?,
            (_, kind) => self.vector_operation(kind)?,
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
            bits |= bit;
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

    /// Checks that what has fast-math flags gives floats, alone or in arrays and structs.
    #[inline]
    pub(super) fn require_float_for(&self, flags: i64, ty: Type, offset: usize) -> Result<()> {
        let first_member = |&ty: &Type| self.view(ty).member(0);
        let innermost = || {
            std::iter::successors(Some(ty), first_member)
                .last()
                .unwrap_or(ty)
        };
        let fits = flags == 0 || float_bits(split_lanes(self.cx, innermost()).1).is_some();
        self.require(
            fits,
            offset,
            ty,
            || "a floating-point result for these flags",
        )
    }

    fn predicate(&mut self, predicates: &[&str]) -> Result<()> {
        let wanted = || format!("one of: {}", predicates.join(", "));
        let index = self
            .cursor
            .eat_one_of(predicates)
            .ok_or_else(|| self.cursor.expected(&wanted()))?;
        self.set_int(self.keys.predicate, Type::I64, index as i64);
        Ok(())
    }

    fn arithmetic(&mut self, opcode: Opcode) -> Result<Type> {
        let start = self.cursor.offset();
        let ty = self.typed_operand()?;
        let (lanes, lane) = split_lanes(self.cx, ty);
        let is_int = matches!(lane, LlvmType::Int(_));
        let (fits, wanted) = match opcode.kind {
            llvm::ICMP => (
                is_int || lane.address_space().is_some(),
                "integers or pointers",
            ),
            _ if opcode.form == Form::IntBinary => (is_int, "integers"),
            _ => (float_bits(lane).is_some(), "floating-point numbers"),
        };
        self.require(fits, start, ty, || wanted)?;
        if opcode.kind != llvm::FNEG {
            self.cursor.expect(b',')?;
            if self.nesting > 0 {
                self.expect_type(ty)?;
            }
            self.operand(ty)?;
        }
        Ok(if matches!(opcode.kind, llvm::ICMP | llvm::FCMP) {
            with_lanes(self.cx, lanes, Type::I1)
        } else {
            ty
        })
    }

    fn cast(&mut self, kind: OpKind) -> Result<Type> {
        let start = self.cursor.offset();
        let from = self.typed_operand()?;
        self.cursor.expect_word("to")?;
        let to = self.ty()?;
        if !can_cast(kind, split_lanes(self.cx, from), split_lanes(self.cx, to)) {
            return Err(error_at(
                start,
                format!(
                    "this cast cannot turn {} into {}",
                    self.show(from),
                    self.show(to)
                ),
            ));
        }
        Ok(to)
    }

    fn select(&mut self) -> Result<Type> {
        let start = self.cursor.offset();
        let condition = self.typed_operand()?;
        self.cursor.expect(b',')?;
        let ty = self.typed_operand()?;
        self.cursor.expect(b',')?;
        self.operand_of_type(ty)?;
        let fits = condition == Type::I1
            || condition == with_lanes(self.cx, split_lanes(self.cx, ty).0, Type::I1);
        self.require(
            fits,
            start,
            condition,
            || "'i1', or a vector of it with a lane for each of the result",
        )?;
        check(
            ty != self.common.token,
            start,
            "a 'select' cannot choose between tokens",
        )?;
        Ok(ty)
    }

    pub(super) fn int_operand(&mut self) -> Result<Type> {
        let start = self.cursor.offset();
        let ty = self.typed_operand()?;
        self.require(
            matches!(self.view(ty), LlvmType::Int(_)),
            start,
            ty,
            || "an integer",
        )?;
        Ok(ty)
    }

    fn vector_operation(&mut self, kind: OpKind) -> Result<Type> {
        let start = self.cursor.offset();
        let vector = self.typed_operand()?;
        let LlvmType::Vector {
            count,
            scalable,
            element,
        } = self.view(vector)
        else {
            return Err(self.wrong_type(start, vector, "a vector"));
        };
        self.cursor.expect(b',')?;
        if kind != llvm::EXTRACTELEMENT {
            self.operand_of_type(if kind == llvm::INSERTELEMENT {
                element
            } else {
                vector
            })?;
            self.cursor.expect(b',')?;
        }
        if kind != llvm::SHUFFLEVECTOR {
            self.int_operand()?;
            return Ok(if kind == llvm::EXTRACTELEMENT {
                element
            } else {
                vector
            });
        }
        let start = self.cursor.offset();
        let ty = self.ty()?;
        let lanes = match split_lanes(self.cx, ty) {
            (Some((lanes @ ..=MAX_MASK_LANES, scales)), LlvmType::Int(32))
                if scales == scalable =>
            {
                lanes
            }
            _ => {
                return Err(self.wrong_type(
                    start,
                    ty,
                    &format!("a like vector of at most {MAX_MASK_LANES} 'i32'"),
                ));
            }
        };
        let mask = self.constant(ty)?;
        let is_lane = |&lane: &i64| lane < if scalable { 1 } else { 2 * count as i64 };
        let mask: Option<Vec<i64>> = (0..lanes as usize)
            .map(|lane| self.lane_of(mask, lane).filter(is_lane))
            .collect();
        let mask = mask.ok_or_else(|| {
            error_at(
                start,
                "each lane of a mask must be a lane of the inputs, or poison",
            )
        })?;
        self.set_dense_array(self.keys.mask, Type::I32, &mask);
        Ok(with_lanes(self.cx, Some((lanes, scalable)), element))
    }

    /// The natural number in a lane of a constant vector, or in a scalar. It is -1 for undef and
    /// poison.
    fn lane_of(&self, value: Value, lane: usize) -> Option<i64> {
        let op = self.body.defining_op(value)?;
        match self.body.kind(op) {
            llvm::MLIR_UNDEF | llvm::MLIR_POISON => Some(-1),
            llvm::MLIR_ZERO => Some(0),
            ll::AGGREGATE => self.lane_of(self.body.operands(op)[lane], 0),
            ll::SPLAT => self.lane_of(self.body.operands(op)[0], 0),
            _ => self
                .body
                .int_constant_of(value)
                .filter(|&number| number >= 0),
        }
    }

    fn member_access(&mut self, kind: OpKind) -> Result<Type> {
        let container = self.typed_operand()?;
        let mut inserted = None;
        if kind == llvm::INSERTVALUE {
            self.cursor.expect(b',')?;
            inserted = Some((self.cursor.offset(), self.typed_operand()?));
        }
        let mut position = SmallVec::<[i64; 4]>::new();
        let mut member = container;
        self.cursor.expect(b',')?;
        while position.is_empty() || self.cursor.eat_operand_comma() {
            let start = self.cursor.offset();
            let index = self.cursor.number(u32::MAX.into())?;
            let missing = || {
                error_at(
                    start,
                    format!("{} has no member {index}", self.show(member)),
                )
            };
            member = self.view(member).member(index).ok_or_else(missing)?;
            position.push(index as i64);
        }
        self.set_dense_array(self.keys.position, Type::I64, &position);
        let Some((start, ty)) = inserted else {
            return Ok(member);
        };
        self.require(ty == member, start, ty, || {
            format!("the member's type {}", self.show(member))
        })?;
        Ok(container)
    }

    /// Small literal indices go into the op, as in MLIR. A mask says which of them were `i64`.
    fn element_pointer(&mut self) -> Result<Type> {
        let type_start = self.cursor.offset();
        let source = self.commonest_type().map_or_else(|| self.any_type(), Ok)?;
        self.set_type(self.keys.element_type, source);
        self.cursor.expect(b',')?;
        let start = self.cursor.offset();
        let base = self.typed_operand()?;
        let (mut lanes, lane) = if base == self.common.pointer {
            (None, LlvmType::POINTER)
        } else {
            split_lanes(self.cx, base)
        };
        let space = lane
            .address_space()
            .ok_or_else(|| self.wrong_type(start, base, "a pointer"))?;
        let wanted = with_lanes(self.cx, lanes, self.pointers.to(source, space));
        self.require(base == wanted, start, base, || self.show(wanted))?;

        let mut indices = SmallVec::<[i64; 8]>::new();
        let mut wide = 0;
        let mut element = source;
        while self.cursor.eat_operand_comma() {
            if self.nesting > 0 && self.cursor.eat_word("inrange") {
                self.set_int(self.keys.in_range, Type::I32, indices.len() as i64);
            }
            let start = self.cursor.offset();
            let ty = self.ty()?;
            let literal = if ty == Type::I32 || (ty == Type::I64 && indices.len() < 28) {
                self.small_index()
            } else {
                None
            };
            let field = match literal {
                Some(index) => {
                    wide |= if ty == Type::I64 {
                        1 << indices.len()
                    } else {
                        0
                    };
                    (ty == Type::I32).then_some(index)
                }
                None => self.index_operand(ty, &mut lanes, start)?,
            };
            element = match self.view(element) {
                _ if indices.is_empty() => {
                    self.require_sized(source, type_start).map(|()| source)?
                }
                LlvmType::Array { element, .. } | LlvmType::Vector { element, .. } => element,
                view => field
                    .and_then(|field| view.member(u64::try_from(field).ok()?))
                    .ok_or_else(|| {
                        error_at(
                            start,
                            format!(
                                "this index is no constant 'i32' that names a field of {}",
                                self.show(element)
                            ),
                        )
                    })?,
            };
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

    /// Reads an index that is an operand, and returns the field of a struct that it could name.
    fn index_operand(&mut self, ty: Type, lanes: &mut Lanes, start: usize) -> Result<Option<i64>> {
        let value = self.operand(ty)?;
        let (own_lanes, lane) = split_lanes(self.cx, ty);
        self.require(matches!(lane, LlvmType::Int(_)), start, ty, || "an integer")?;
        *lanes = lanes.or(own_lanes);
        check(
            own_lanes.is_none() || own_lanes == *lanes,
            start,
            "the vectors here need equally many lanes",
        )?;
        let field = (lane == LlvmType::Int(32))
            .then(|| self.lane_of(value, 0))
            .flatten();
        let written_lanes = self
            .body
            .defining_op(value)
            .map_or(0, |op| self.body.operands(op).len());
        Ok(field.filter(|_| (1..written_lanes).all(|lane| self.lane_of(value, lane) == field)))
    }
}

fn can_cast(
    kind: OpKind,
    (from_lanes, from): (Lanes, LlvmType<'_>),
    (to_lanes, to): (Lanes, LlvmType<'_>),
) -> bool {
    let int = |ty| {
        if let LlvmType::Int(width) = ty {
            Some(width)
        } else {
            None
        }
    };
    let ints = int(from).zip(int(to));
    let floats = float_bits(from).zip(float_bits(to));
    let from_space = from.address_space();
    let to_space = to.address_space();
    if kind == llvm::BITCAST {
        let size = |lanes: Lanes, ty| {
            let (count, scalable) = lanes.unwrap_or((1, false));
            let bits = match ty {
                LlvmType::X86Amx => 8192,
                LlvmType::Foreign(_) => 64,
                _ => int(ty).or(float_bits(ty))?,
            };
            Some((count * u64::from(bits), scalable))
        };
        let is_opaque = matches!(from, LlvmType::Target { .. } | LlvmType::Token);
        return match from_space {
            Some(_) => {
                from_space == to_space
                    && from_lanes.unwrap_or((1, false)) == to_lanes.unwrap_or((1, false))
            }
            None if is_opaque => (from_lanes, from) == (to_lanes, to),
            None => size(from_lanes, from).is_some_and(|from| Some(from) == size(to_lanes, to)),
        };
    }
    from_lanes == to_lanes
        && match kind {
            llvm::TRUNC => ints.is_some_and(|(from, to)| from > to),
            llvm::ZEXT | llvm::SEXT => ints.is_some_and(|(from, to)| from < to),
            llvm::FPTRUNC => floats.is_some_and(|(from, to)| from > to),
            llvm::FPEXT => floats.is_some_and(|(from, to)| from < to),
            llvm::FPTOUI | llvm::FPTOSI => float_bits(from).and(int(to)).is_some(),
            llvm::UITOFP | llvm::SITOFP => int(from).and(float_bits(to)).is_some(),
            llvm::PTRTOINT | ll::PTRTOADDR => from_space.and(int(to)).is_some(),
            llvm::INTTOPTR => int(from).and(to_space).is_some(),
            _ => from_space
                .zip(to_space)
                .is_some_and(|(from, to)| from != to),
        }
}
