//! The operations that compute a value from values. Instructions and constant expressions lay their
//! operands out differently, and share the rest.

use inreg_dialects::Enum;
use inreg_dialects::llvm::attrs::FastmathAttr;
use inreg_dialects::llvm::{self, Fastmath, GepIndex, LlvmType, NoWrap, Overflow};
use inreg_ir::{Attr, OpKind, Type, Value};
use inreg_ll::{constant_lane, field_index, indexed_type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::values::{Definition, Reference, Source};
use super::{Parts, Reader};
use crate::Result;
use crate::bitstream::Fields;
use crate::cases::{
    CASTS, FAST_MATH_BITS, FIRST_INT_PREDICATE, FLOAT_OPERATIONS, FLOAT_PREDICATES, Flags,
    INT_OPERATIONS, INT_PREDICATES, OVERFLOW_BITS, UNARY_OPERATIONS,
};
use crate::codes::function;

/// The lanes of a shuffle's mask are stored one by one, even if it is `zeroinitializer`.
const MAX_MASK_LANES: u64 = 1 << 16;

/// A constant index is part of the `getelementptr` if it is smaller than this, and if it is an
/// `i32` or has a bit in `ll.wide_indices`.
const MAX_INLINE_INDEX: u64 = 1_000_000_000;
const WIDE_INDICES: usize = 28;

/// An array of up to three numbers of 32 bits: its element type, its length and the numbers.
type ShortArray = (Type, u32, (i32, i32, i32));

/// Attributes that would otherwise take one of the context's locks.
#[derive(Default)]
pub(super) struct Memo {
    arrays: FxHashMap<ShortArray, Attr>,
    fast_math: FxHashMap<u64, Attr>,
}

impl Reader<'_, '_> {
    /// Reads an instruction that is one of these operations, and returns its op and its type.
    #[inline]
    pub(super) fn operation(
        &mut self,
        code: u32,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<(OpKind, Type)> {
        let first = self.typed_operand(fields)?;
        let ty = self.body.ty(first);
        parts.operands.push(first);
        match code {
            // [left, right, opcode, flags?]
            function::BINARY => {
                parts.operands.push(self.operand(ty, fields)?);
                self.binary(fields.next()?, fields, parts)
            }
            // [left, right, predicate, flags?]
            function::COMPARE => {
                parts.operands.push(self.operand(ty, fields)?);
                self.compare(fields, parts)
            }
            // [operand, type, opcode, flags?]
            function::CAST => {
                let result = self.outline.types.next(fields)?;
                let kind = self.cast(fields.next()?, fields, parts)?;
                if self.changes_address_space(kind, ty, result) {
                    parts.operands[0] = self.insert_ptrtoint(first, fields);
                    return Ok((llvm::INTTOPTR, result));
                }
                Ok((kind, result))
            }
            // [operand, opcode, flags?]
            function::UNARY => {
                let kind = UNARY_OPERATIONS.read(fields)?;
                self.flags(kind, fields, parts);
                Ok((kind, ty))
            }
            // [if true, if false, condition, flags?]
            function::SELECT => {
                parts.operands.push(self.operand(ty, fields)?);
                parts.operands.insert(0, self.typed_operand(fields)?);
                self.flags(llvm::SELECT, fields, parts);
                Ok((llvm::SELECT, ty))
            }
            // [vector, index]
            function::EXTRACT_ELEMENT => {
                parts.operands.push(self.typed_operand(fields)?);
                Ok((llvm::EXTRACTELEMENT, self.element_of(first, fields)?))
            }
            // [vector, element, index]
            function::INSERT_ELEMENT => {
                let element = self.element_of(first, fields)?;
                parts.operands.push(self.operand(element, fields)?);
                parts.operands.push(self.typed_operand(fields)?);
                Ok((llvm::INSERTELEMENT, ty))
            }
            // [left, right, mask]
            function::SHUFFLE => {
                parts.operands.push(self.operand(ty, fields)?);
                let mask = self.relative_id(fields)?;
                let mask = self.constant(mask.into(), fields)?;
                Ok((llvm::SHUFFLEVECTOR, self.shuffle(mask, fields, parts)?))
            }
            // [aggregate, indices...]
            function::EXTRACT_VALUE => Ok((llvm::EXTRACTVALUE, self.member(ty, fields, parts)?)),
            // [aggregate, member, indices...]
            function::INSERT_VALUE => {
                parts.operands.push(self.typed_operand(fields)?);
                self.member(ty, fields, parts)?;
                Ok((llvm::INSERTVALUE, ty))
            }
            // [operand]
            _ => Ok((llvm::FREEZE, ty)),
        }
    }

    /// An opcode means an integer or a floating-point operation, by the type of the operands.
    #[inline]
    pub(super) fn binary(
        &mut self,
        opcode: u64,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<(OpKind, Type)> {
        let ty = self.body.ty(parts.operands[0]);
        let kind = match self.view(self.cx.element_or_self(ty)) {
            LlvmType::Int(_) => INT_OPERATIONS.decode(opcode, fields)?,
            _ => FLOAT_OPERATIONS.decode(opcode, fields)?,
        };
        self.flags(kind, fields, parts);
        Ok((kind, ty))
    }

    #[inline]
    pub(super) fn cast(
        &mut self,
        opcode: u64,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<OpKind> {
        let kind = CASTS.decode(opcode, fields)?;
        self.flags(kind, fields, parts);
        Ok(kind)
    }

    /// Whether a cast is a `bitcast` of a pointer to another address space. Clang writes those for
    /// AVR, and LLVM reads them as a `ptrtoint` to `i64` and an `inttoptr`.
    #[inline]
    pub(super) fn changes_address_space(&self, kind: OpKind, from: Type, to: Type) -> bool {
        let space = |ty| match self.view(ty) {
            LlvmType::Pointer { space, .. } => Some(space),
            _ => None,
        };
        kind == llvm::BITCAST && space(from).zip(space(to)).is_some_and(|(a, b)| a != b)
    }

    /// Reads what follows the operands of a comparison.
    #[inline]
    pub(super) fn compare(
        &mut self,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<(OpKind, Type)> {
        let (kind, predicate) = match fields.next()? {
            code @ FIRST_INT_PREDICATE.. => {
                (llvm::ICMP, INT_PREDICATES.decode(code, fields)?.number())
            }
            code => (llvm::FCMP, FLOAT_PREDICATES.decode(code, fields)?.number()),
        };
        self.flags(kind, fields, parts);
        parts.set(self.keys.predicate, self.cx.int_attr(Type::I64, predicate));
        Ok((
            kind,
            self.with_lanes_of(self.body.ty(parts.operands[0]), Type::I1),
        ))
    }

    /// Reads the flags of an op, which are its last operand if it has any.
    #[inline]
    fn flags(&mut self, kind: OpKind, fields: &mut Fields<'_>, parts: &mut Parts) {
        let bits = fields.optional();
        match Flags::of(kind, self.keys).filter(|_| bits != 0) {
            None => {}
            Some(Flags::Unit(name)) => parts.flag(name, bits & 1),
            Some(Flags::FastMath) => self.fast_math(bits, parts),
            Some(Flags::Overflow) => {
                let flags = OVERFLOW_BITS.into_iter().filter(|flag| bits & flag.0 != 0);
                let flags: Overflow = flags.map(|flag| flag.1).collect();
                if !flags.is_empty() {
                    parts.set(
                        self.keys.overflow,
                        self.cx.int_attr(Type::I32, flags.number()),
                    );
                }
            }
        }
    }

    pub(super) fn fast_math(&mut self, bits: u64, parts: &mut Parts) {
        let flags = FAST_MATH_BITS.into_iter().filter(|flag| bits & flag.0 != 0);
        let flags: Fastmath = flags.map(|flag| flag.1).collect();
        if !flags.is_empty() {
            let intern = || FastmathAttr::build(self.cx, flags).build();
            let known = self.operations.fast_math.entry(bits);
            parts.set(self.keys.fast_math, *known.or_insert_with(intern));
        }
    }

    /// `element`, or a vector of it if `shape` is a vector.
    #[inline]
    fn with_lanes_of(&self, shape: Type, element: Type) -> Type {
        match self.view(shape) {
            LlvmType::Vector {
                count, scalable, ..
            } => LlvmType::Vector {
                count,
                scalable,
                element,
            }
            .intern(self.cx),
            _ => element,
        }
    }

    pub(super) fn element_of(&self, vector: Value, fields: &Fields<'_>) -> Result<Type> {
        match self.view(self.body.ty(vector)) {
            LlvmType::Vector { element, .. } => Ok(element),
            _ => Err(fields.error("this operation needs a vector")),
        }
    }

    /// Reads the position of a member of an `aggregate`, and returns the member's type.
    fn member(&mut self, aggregate: Type, fields: &Fields<'_>, parts: &mut Parts) -> Result<Type> {
        let position: SmallVec<[i64; 4]> = fields.rest.iter().map(|&index| index as i64).collect();
        let member = llvm::member_type(self.cx, aggregate, position.iter().copied());
        let member = member.filter(|_| !position.is_empty());
        let member = member.ok_or_else(|| fields.error("the aggregate has no such member"))?;
        parts.set(self.keys.position, self.dense_array(Type::I64, &position));
        Ok(member)
    }

    /// Sets the mask of a shuffle, and returns the type of its result.
    pub(super) fn shuffle(
        &mut self,
        mask: Value,
        fields: &Fields<'_>,
        parts: &mut Parts,
    ) -> Result<Type> {
        let lanes: Option<Vec<i64>> = match self.view(self.body.ty(mask)) {
            LlvmType::Vector {
                count: count @ ..=MAX_MASK_LANES,
                element: Type::I32,
                ..
            } => (0..count as usize)
                .map(|lane| constant_lane(&self.body, mask, lane))
                .collect(),
            _ => None,
        };
        let lanes = lanes.ok_or_else(|| {
            fields.error(format!(
                "a mask must be a vector of at most {MAX_MASK_LANES} numbers"
            ))
        })?;
        parts.set(self.keys.mask, self.dense_array(Type::I32, &lanes));
        Ok(self.with_lanes_of(
            self.body.ty(mask),
            self.element_of(parts.operands[0], fields)?,
        ))
    }

    /// `[flags, source type, base, indices...]`
    #[inline]
    pub(super) fn gep_instruction(
        &mut self,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<Type> {
        let flags = fields.next()?;
        let source = self.outline.types.next(fields)?;
        let mut references = SmallVec::<[Reference; 8]>::new();
        while references.is_empty() || !fields.is_empty() {
            references.push(self.reference(fields)?);
        }
        self.element_pointer(source, flags, &references, fields, parts)
    }

    /// Fills a `getelementptr` whose base and indices are `references`, and returns its type.
    #[inline]
    pub(super) fn element_pointer(
        &mut self,
        source: Type,
        flags: u64,
        references: &[Reference],
        fields: &Fields<'_>,
        parts: &mut Parts,
    ) -> Result<Type> {
        // The flags have the dialect's bits, except that `inbounds` need not come with `nusw`.
        let mut flags = NoWrap::from_bits_truncate(flags as u32);
        if flags.contains(NoWrap::INBOUNDS_FLAG) {
            flags |= NoWrap::INBOUNDS;
        }
        if !flags.is_empty() {
            parts.set(
                self.keys.no_wrap,
                self.cx.int_attr(Type::I32, flags.number()),
            );
        }
        parts.set(self.keys.element_type, self.type_attr(source));
        let base = self.value(references[0], fields)?;
        parts.operands.push(base);

        let mut ty = self.body.ty(base);
        let mut indices = SmallVec::<[i64; 8]>::new();
        let mut wide = 0;
        for &reference in &references[1..] {
            match self.definition(reference.0) {
                Some(Definition {
                    ty,
                    source: Source::Integer(index),
                }) if index.unsigned_abs() < MAX_INLINE_INDEX
                    && (ty == Type::I32 || (ty == Type::I64 && indices.len() < WIDE_INDICES)) =>
                {
                    if ty == Type::I64 {
                        wide |= 1 << indices.len();
                    }
                    indices.push(index);
                }
                _ => {
                    let index = self.value(reference, fields)?;
                    if self.view(ty).address_space().is_some() {
                        ty = self.with_lanes_of(self.body.ty(index), ty);
                    }
                    parts.operands.push(index);
                    indices.push(GepIndex::DYNAMIC.into());
                }
            }
        }
        parts.set(self.keys.indices, self.dense_array(Type::I32, &indices));
        if wide != 0 {
            parts.set(self.keys.wide_indices, self.cx.int_attr(Type::I32, wide));
        }
        match self.pointers.are_typed {
            true => self.typed_element_pointer(source, ty, &indices, fields, parts),
            false => Ok(ty),
        }
    }

    /// `ty`, a pointer or a vector of them, with the pointee that `indices` lead to in `source`.
    fn typed_element_pointer(
        &mut self,
        source: Type,
        ty: Type,
        indices: &[i64],
        fields: &Fields<'_>,
        parts: &Parts,
    ) -> Result<Type> {
        let mut operands = parts.operands[1..].iter();
        let known = indices
            .iter()
            .map(|&index| match index == GepIndex::DYNAMIC.into() {
                true => field_index(&self.body, *operands.next()?),
                false => Some(index),
            });
        let known: SmallVec<[Option<i64>; 8]> = known.collect();
        let step = |ty, &index| indexed_type(self.cx, ty, index);
        let pointee = known.iter().skip(1).try_fold(source, step);
        let pointee = pointee.ok_or_else(|| fields.error("the type has no such member"))?;
        let space = self.view(self.cx.element_or_self(ty)).address_space();
        let space = space.ok_or_else(|| fields.error("this operation needs a pointer"))?;
        let pointer = self.pointers.to(pointee, space);
        Ok(self.with_lanes_of(ty, pointer))
    }

    /// An `array<i32: ...>` or an `array<i64: ...>`.
    #[inline]
    pub(super) fn dense_array(&mut self, element: Type, items: &[i64]) -> Attr {
        let intern = || self.cx.dense_array_attr(element, items.iter().copied());
        let mut numbers = [0; 3];
        for (index, &item) in items.iter().enumerate() {
            match (numbers.get_mut(index), item.try_into()) {
                (Some(number), Ok(item)) => *number = item,
                _ => return intern(),
            }
        }
        let key = (element, items.len() as u32, numbers.into());
        let known = self.operations.arrays.get(&key).copied();
        known.unwrap_or_else(|| *self.operations.arrays.entry(key).or_insert(intern()))
    }
}
