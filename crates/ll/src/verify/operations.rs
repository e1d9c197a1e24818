//! The operations that compute a value from values, as instructions or as constant expressions.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, GepIndex, LlvmType};
use inreg_ir::{Op, OpKind, Type};

use super::{Blame, Checker, Verdict, check, fault};
use crate::types::{Lanes, field_index, float_bits, indexed_type, split_lanes, with_lanes};
use crate::vocabulary::{Form, Opcode};

impl Checker<'_, '_> {
    #[inline]
    pub(super) fn operation(&mut self, op: Op, opcode: Opcode) -> Verdict {
        let result = self.result_type(op)?;
        let wanted = match (opcode.form, opcode.kind) {
            (_, llvm::GETELEMENTPTR) => self.element_pointer(op)?,
            (Form::Cast, kind) => return self.cast(op, kind, result),
            (Form::IntBinary, _) => self.integers(op)?,
            (Form::FloatBinary, _) => self.floats(op)?,
            (_, llvm::ICMP | llvm::FCMP) => self.comparison(op)?,
            (_, llvm::FNEG) => {
                let [ty] = self.operand_types(op)?;
                self.require_floats(ty).map(|()| ty)?
            }
            (_, llvm::FREEZE) => self.operand_types::<1>(op)?[0],
            (_, llvm::SELECT) => self.select(op)?,
            (_, llvm::EXTRACTVALUE) => {
                let [container] = self.operand_types(op)?;
                self.member(op, container)?
            }
            (_, llvm::INSERTVALUE) => {
                let [container, inserted] = self.operand_types(op)?;
                let member = self.member(op, container)?;
                self.require_same(inserted, member).in_operand(1)?;
                container
            }
            (_, kind) => self.vector_operation(op, kind)?,
        };
        self.require_same(result, wanted)
    }

    /// The type of both operands.
    #[inline]
    fn common_type(&self, op: Op) -> Verdict<Type> {
        let [left, right] = self.operand_types(op)?;
        self.require_same(right, left).in_operand(1)?;
        Ok(left)
    }

    fn integers(&self, op: Op) -> Verdict<Type> {
        let ty = self.common_type(op)?;
        let fits = matches!(split_lanes(self.cx, ty).1, LlvmType::Int(_));
        self.require(fits, ty, "integers").in_operand(0)?;
        Ok(ty)
    }

    fn floats(&self, op: Op) -> Verdict<Type> {
        let ty = self.common_type(op)?;
        self.require_floats(ty).map(|()| ty)
    }

    fn require_floats(&self, ty: Type) -> Verdict {
        let fits = float_bits(split_lanes(self.cx, ty).1).is_some();
        self.require(fits, ty, "floating-point numbers")
            .in_operand(0)
    }

    fn comparison(&self, op: Op) -> Verdict<Type> {
        let ty = self.common_type(op)?;
        let (lanes, lane) = split_lanes(self.cx, ty);
        self.required(op, self.keys.predicate, Some)?;
        if self.body.kind(op) == llvm::FCMP {
            self.case::<llvm::FCmpPredicate>(op, self.keys.predicate)?;
            self.require_floats(ty)?;
        } else {
            self.case::<llvm::ICmpPredicate>(op, self.keys.predicate)?;
            let fits = matches!(lane, LlvmType::Int(_) | LlvmType::Pointer { .. });
            self.require(fits, ty, "integers or pointers")
                .in_operand(0)?;
        }
        Ok(with_lanes(self.cx, lanes, Type::I1))
    }

    fn cast(&self, op: Op, kind: OpKind, to: Type) -> Verdict {
        let [from] = self.operand_types(op)?;
        if can_cast(kind, split_lanes(self.cx, from), split_lanes(self.cx, to)) {
            return Ok(());
        }
        let message = format!(
            "this cast cannot turn {} into {}",
            self.show(from),
            self.show(to)
        );
        Err(fault(message)).in_operand(0)
    }

    fn select(&self, op: Op) -> Verdict<Type> {
        let [condition, ty, other] = self.operand_types(op)?;
        self.require_same(other, ty).in_operand(2)?;
        let fits = condition == Type::I1
            || condition == with_lanes(self.cx, split_lanes(self.cx, ty).0, Type::I1);
        let wanted = "'i1', or a vector of it with a lane for each of the result";
        self.require(fits, condition, wanted).in_operand(0)?;
        let is_token = ty == self.env.common.token;
        check(!is_token, "a 'select' cannot choose between tokens")?;
        Ok(ty)
    }

    /// The type at the op's `position` in `container`.
    fn member(&self, op: Op, container: Type) -> Verdict<Type> {
        let mut position = self.required(op, self.keys.position, |list| {
            self.cx.as_ints(list).filter(|indices| indices.len() > 0)
        })?;
        position.try_fold(container, |ty, index| {
            let member = self.view(ty).member(index as u64);
            member.ok_or_else(|| fault(format!("{} has no member {index}", self.show(ty))))
        })
    }

    fn vector_operation(&self, op: Op, kind: OpKind) -> Verdict<Type> {
        let first = self.body.operands(op).first();
        let vector = self.body.ty(*first.ok_or_else(|| self.malformed(op))?);
        let LlvmType::Vector {
            count,
            scalable,
            element,
        } = self.view(vector)
        else {
            return Err(self.wrong_type(vector, "a vector")).in_operand(0);
        };
        match kind {
            llvm::EXTRACTELEMENT => {
                let [_, index] = self.operand_types(op)?;
                self.require_integer(index).in_operand(1)?;
                Ok(element)
            }
            llvm::INSERTELEMENT => {
                let [_, inserted, index] = self.operand_types(op)?;
                self.require_same(inserted, element).in_operand(1)?;
                self.require_integer(index).in_operand(2)?;
                Ok(vector)
            }
            _ => {
                self.common_type(op)?;
                let mut mask = self.required(op, self.keys.mask, |mask| {
                    self.cx.as_ints(mask).filter(|lanes| lanes.len() > 0)
                })?;
                let lanes = mask.len() as u64;
                let end = if scalable { 1 } else { 2 * count as i64 };
                check(
                    mask.all(|lane| lane < end),
                    "each lane of a mask must be a lane of the inputs, or poison",
                )?;
                Ok(with_lanes(self.cx, Some((lanes, scalable)), element))
            }
        }
    }

    fn element_pointer(&mut self, op: Op) -> Verdict<Type> {
        let (cx, body) = (self.cx, self.body);
        let source = self.required(op, self.keys.element_type, |ty| cx.as_type(ty))?;
        let indices = self.required(op, self.keys.indices, |list| cx.as_ints(list))?;
        let mut operands = body.operands(op).iter().copied().enumerate();
        let (_, base) = operands.next().ok_or_else(|| self.malformed(op))?;
        let base = body.ty(base);
        let (mut lanes, pointer) = match self.view(base) {
            LlvmType::Vector {
                count,
                scalable,
                element,
            } => (Some((count, scalable)), element),
            _ => (None, base),
        };
        let space = self.require_pointer(pointer).in_operand(0)?;
        self.require_pointer_to(pointer, source).in_operand(0)?;

        let mut element = source;
        for (position, index) in indices.enumerate() {
            let mut dynamic = None;
            if index == i64::from(GepIndex::DYNAMIC) {
                let (at, value) = operands.next().ok_or_else(|| self.malformed(op))?;
                self.dynamic_index(body.ty(value), &mut lanes)
                    .in_operand(at)?;
                dynamic = Some(value);
            }
            if position == 0 {
                self.require_sized(source)?;
                continue;
            }
            let field = || match dynamic {
                Some(value) => field_index(body, value),
                None => (!self.is_wide_index(op, position)).then_some(index),
            };
            let is_struct = matches!(self.view(element), LlvmType::Struct { .. });
            let selected = indexed_type(cx, element, is_struct.then(field).flatten());
            element = selected.ok_or_else(|| {
                fault(format!(
                    "an index is no constant 'i32' that names a field of {}",
                    self.show(element)
                ))
            })?;
        }
        self.well_formed(op, operands.next().is_none())?;
        Ok(with_lanes(cx, lanes, self.pointers.to(element, space)))
    }

    fn is_wide_index(&self, op: Op, position: usize) -> bool {
        let mask = self.attr(op, self.keys.wide_indices);
        let mask = mask.and_then(|mask| self.cx.as_int(mask)).unwrap_or(0);
        position < 63 && mask >> position & 1 == 1
    }

    /// Checks the type of an index. A vector among the indices makes the result one.
    fn dynamic_index(&self, ty: Type, lanes: &mut Lanes) -> Verdict {
        let (own_lanes, lane) = split_lanes(self.cx, ty);
        self.require(matches!(lane, LlvmType::Int(_)), ty, "an integer")?;
        *lanes = lanes.or(own_lanes);
        check(
            own_lanes.is_none() || own_lanes == *lanes,
            "the vectors here need equally many lanes",
        )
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
