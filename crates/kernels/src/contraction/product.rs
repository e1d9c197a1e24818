//! Recognizing a region that multiplies and accumulates, and choosing the instructions for its
//! types.

use inreg_dialects::{arith, arm_sme};
use inreg_ir::{Body, OpKind, Type, Value};

use crate::Target;
use crate::lanes::lanes_of;
use crate::nest::Nest;

/// A region that yields `out + widen(a) * widen(b)`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Product {
    /// The element type of each input, and the op that widens it, if any does.
    pub(super) factors: [(Type, Option<OpKind>); 2],
    pub(super) sum: Type,
}

impl Product {
    pub(super) fn of(body: &Body<'_>, nest: &Nest) -> Option<Self> {
        let (&[a, b, out], 2) = (body.args(nest.block), nest.inputs) else {
            return None;
        };
        let sum = body.ty(out);
        let holds = |ty| ty != Type::INDEX && lanes_of(body.cx(), ty).is_some();
        let (add, mul) = match sum {
            Type::F16 | Type::F32 | Type::F64 => (arith::ADDF, arith::MULF),
            Type::I8 | Type::I16 | Type::I32 | Type::I64 => (arith::ADDI, arith::MULI),
            _ => return None,
        };
        let pair = |value: Value, kind| {
            let op = body
                .defining_op(value)
                .filter(|&op| body.kind(op) == kind)?;
            <[Value; 2]>::try_from(body.operands(op)).ok()
        };
        let factors = match pair(body.operands(body.last_op(nest.block)?)[0], add)? {
            [old, product] | [product, old] if old == out => pair(product, mul)?,
            _ => return None,
        };
        let widening = |input: Value| {
            factors
                .into_iter()
                .find_map(|factor| match body.defining_op(factor) {
                    None => (factor == input).then_some(None),
                    Some(op) => {
                        (matches!(body.kind(op), arith::EXTF | arith::EXTSI | arith::EXTUI)
                            && body.operands(op) == [input])
                        .then(|| Some(body.kind(op)))
                    }
                })
        };
        let factors = [(body.ty(a), widening(a)?), (body.ty(b), widening(b)?)];
        // With any further op, the region might do more than it yields.
        let is_all = body.ops(nest.block).count()
            == 3 + factors.iter().filter(|factor| factor.1.is_some()).count();
        let are_held = nest
            .operands
            .iter()
            .all(|operand| operand.is_memref && holds(operand.element));
        (is_all && are_held).then_some(Self { factors, sum })
    }

    /// The outer product for these types if the target has one, with the first factor as its rows.
    pub(super) fn engine(self, target: Target) -> Engine {
        let [(rows, row_widening), (columns, column_widening)] = self.factors;
        let (kind, ways) = match (rows, self.sum) {
            _ if target == Target::Sve || rows != columns => return Engine::Registers,
            (Type::F32, Type::F32) | (Type::F64, Type::F64) => (arm_sme::OUTERPRODUCT, 1),
            (Type::F16 | Type::BF16, Type::F32) => (arm_sme::FMOPA_2WAY, 2),
            (Type::I8, Type::I32) | (Type::I16, Type::I64) => match (row_widening, column_widening)
            {
                (Some(arith::EXTSI), Some(arith::EXTSI)) => (arm_sme::SMOPA_4WAY, 4),
                (Some(arith::EXTSI), _) => (arm_sme::SUMOPA_4WAY, 4),
                (_, Some(arith::EXTSI)) => (arm_sme::USMOPA_4WAY, 4),
                _ => (arm_sme::UMOPA_4WAY, 4),
            },
            _ => return Engine::Registers,
        };
        Engine::Tiles { kind, ways }
    }
}

/// Where a block of the result stays while it is summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Engine {
    /// In the tiles of ZA. A step of the reduction is an op of this kind for each tile, and takes
    /// `ways` of its turns.
    Tiles { kind: OpKind, ways: i64 },
    /// In vector registers, a row to each. A step multiplies vectors of columns by a scalar for
    /// each row.
    Registers,
}

impl Engine {
    pub(super) fn ways(self) -> i64 {
        match self {
            Self::Tiles { ways, .. } => ways,
            Self::Registers => 1,
        }
    }
}
