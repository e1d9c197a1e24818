//! The roles `allocates`, `loads`, `stores`, `aliases` and `marks`, on slots as a whole.

use inreg_ir::decl::{Address, RoleKind};
use inreg_ir::{Body, Builder, Context, Op, OpKind, Type, TypeKind, Value};

use super::ByRole;
use crate::{
    Access, Cause, MemorySlot, PromotableAllocation, PromotableMemOp, PromotableOp, Removal,
    Rewritten, SlotUse,
};

pub(super) fn role<'a>(body: &'a Body<'_>, op: Op) -> Result<&'a RoleKind, Cause> {
    body.role(op).ok_or(Cause::Excepted)
}

/// The position among the op's operands of the first of a group.
pub(super) fn position(body: &Body<'_>, op: Op, group: usize) -> usize {
    body.operand_range(op, body.decl(op).expect("it has a role"), group)
        .start
}

/// The one value that a pointer of this type is said to reach.
fn pointee(cx: &Context, pointer: Type) -> Option<Type> {
    match cx.ty(pointer) {
        memref @ TypeKind::MemRef { element, .. } => {
            (memref.element_count() == Some(1)).then_some(element)
        }
        _ => cx.pointee(pointer),
    }
}

/// What an allocation holds. A pointer whose type says nothing leaves that to the attribute after
/// `typed`.
pub(super) fn contents(body: &Body<'_>, op: Op) -> Result<Type, Cause> {
    let &RoleKind::Allocates { typed, .. } = role(body, op)? else {
        unreachable!("it was entered by its role")
    };
    let cx = body.cx();
    let pointer = body.ty(body.result(op));
    let stated = typed.and_then(|attr| cx.as_type(body.attr_at(op, attr)?));
    match (pointee(cx, pointer), stated) {
        (Some(pointee), Some(stated)) if pointee != stated => Err(Cause::TypeMismatch),
        (Some(pointee), _) => Ok(pointee),
        (None, _) if cx.ty(pointer).element().is_some() => Err(Cause::NotScalar),
        (None, _) if cx.has_excepted_role(pointer) => Err(Cause::Excepted),
        (None, stated) => stated.ok_or(Cause::NotScalar),
    }
}

/// The op that makes default values for an allocation, if its slots may be values of this type.
pub(super) fn default_op(body: &Body<'_>, op: Op, ty: Type) -> Result<OpKind, Cause> {
    let RoleKind::Allocates { only, default, .. } = role(body, op)? else {
        unreachable!("it was entered by its role")
    };
    let made = body
        .cx()
        .op_decl(*default)
        .iter()
        .map(|decl| &decl.results[0].constraint.rule)
        .next();
    made.into_iter()
        .chain(only)
        .all(|rule| rule.admits(body.cx(), ty))
        .then_some(*default)
        .ok_or(Cause::Excepted)
}

impl PromotableAllocation for ByRole {
    fn slots(&self, body: &Body<'_>, op: Op, slots: &mut Vec<MemorySlot>) -> Result<(), Cause> {
        let element_type = contents(body, op)?;
        default_op(body, op, element_type)?;
        slots.push(MemorySlot {
            pointer: body.result(op),
            element_type,
        });
        Ok(())
    }

    fn default_value(&self, builder: &mut Builder<'_, '_>, slot: MemorySlot) -> Value {
        let op = builder
            .body
            .defining_op(slot.pointer)
            .expect("a slot's pointer is a result");
        let Ok(&RoleKind::Allocates { default, .. }) = role(builder.body, op) else {
            unreachable!("it offered the slot")
        };
        builder.op(default).value(slot.element_type)
    }
}

/// A load or a store, taken apart.
pub(super) struct Transfer {
    pub(super) address: Address,
    /// The position of the pointer among the operands.
    pub(super) pointer: usize,
    /// What is stored, or else the result.
    pub(super) value: Value,
    pub(super) stores: bool,
}

impl Transfer {
    pub(super) fn of(body: &Body<'_>, op: Op) -> Result<Self, Cause> {
        let (address, value, stores) = match *role(body, op)? {
            RoleKind::Loads(address) => (address, body.result(op), false),
            RoleKind::Stores { value, to } => (to, body.operands_at(op, value)[0], true),
            _ => unreachable!("it was entered by its role"),
        };
        let transfer = Self {
            address,
            pointer: position(body, op, address.pointer),
            value,
            stores,
        };
        let pointer = body.ty(body.operands(op)[transfer.pointer]);
        // In a memref of one element, any subscript but zero is out of bounds. Nothing says so of
        // other pointers.
        if !transfer.indices(body, op).is_empty()
            && !matches!(body.cx().ty(pointer), TypeKind::MemRef { .. })
        {
            return Err(Cause::DynamicIndex);
        }
        if body.cx().has_excepted_role(pointer) {
            Err(Cause::Excepted)
        } else {
            Ok(transfer)
        }
    }

    pub(super) fn indices<'a>(&self, body: &'a Body<'_>, op: Op) -> &'a [Value] {
        self.address
            .indices
            .map_or(&[], |group| body.operands_at(op, group))
    }
}

impl PromotableMemOp for ByRole {
    fn access(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Access, Cause> {
        let transfer = Transfer::of(body, used.op)?;
        match () {
            () if used.operands != [transfer.pointer] => Err(Cause::Escapes),
            () if body.ty(transfer.value) != used.slot.element_type => Err(Cause::TypeMismatch),
            () => Ok(if transfer.stores {
                Access::STORE
            } else {
                Access::LOAD
            }),
        }
    }

    fn rewrite(
        &self,
        builder: &mut Builder<'_, '_>,
        used: SlotUse<'_>,
        current: Option<Value>,
    ) -> Rewritten {
        let transfer = Transfer::of(builder.body, used.op).expect("it agreed");
        Rewritten {
            result: current,
            stored: transfer.stores.then_some(transfer.value),
        }
    }
}

impl PromotableOp for ByRole {
    fn removal(
        &self,
        body: &Body<'_>,
        SlotUse { op, operands, .. }: SlotUse<'_>,
    ) -> Result<Removal, Cause> {
        let (&group, removal) = match role(body, op)? {
            RoleKind::Aliases { pointer } => (pointer, Ok(Removal::Alias)),
            // A marker of several slots may still say something about the others.
            RoleKind::Marks { pointer } if body.operands_at(op, *pointer).len() > 1 => {
                return Err(Cause::Escapes);
            }
            RoleKind::Marks { pointer } => (pointer, Ok(Removal::Erase)),
            RoleKind::Field { pointer, .. } | RoleKind::ComputedField { pointer, .. } => {
                (pointer, Err(Cause::PartialAccess))
            }
            _ => unreachable!("it was entered by its role"),
        };
        if body.operands_at(op, group).is_empty() || operands != [position(body, op, group)] {
            return Err(Cause::Escapes);
        }
        // The ops that use the new name trust its type.
        if removal == Ok(Removal::Alias) {
            let cx = body.cx();
            let old = body.ty(body.operands(op)[operands[0]]);
            let is_alike = |new| {
                old == new || pointee(cx, old).is_some_and(|old| pointee(cx, new) == Some(old))
            };
            if !body.types(body.results(op)).all(is_alike) {
                return Err(Cause::TypeMismatch);
            }
        }
        removal
    }
}
