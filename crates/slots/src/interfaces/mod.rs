//! The traits that dialects implement, and the table that finds them by kind of op.

mod control;
mod destructuring;
mod memory;

use std::sync::Arc;

use inreg_base::{Id, IdVec};
use inreg_ir::{Body, Context, Op, OpKind, Type};

use self::control::AsDeclared;
pub use self::control::{Branch, Channel, RegionExit, RegionFlow, Regions};
pub use self::destructuring::{
    Axis, Cohesion, Content, DestructurableAccessor, DestructurableAllocation, DestructurableSlot,
    Forwarded, Piece, Pieces, SafeSlotAccess, Slice, SlotAccess, SlotView, View,
};
pub use self::memory::{
    Access, MemorySlot, PromotableAllocation, PromotableMemOp, PromotableOp, Removal, Rewritten,
    SlotUse,
};

/// One trait's implementations.
struct Table<T: ?Sized>(IdVec<OpKind, Option<Arc<T>>>);

impl<T: ?Sized> Default for Table<T> {
    fn default() -> Self {
        Self(IdVec::default())
    }
}

/// Makes a function valid again.
type Repair = fn(&mut Body<'_>, Op);

/// Which ops implement which traits, in one context.
#[derive(Default)]
pub struct Interfaces {
    allocations: Table<dyn PromotableAllocation>,
    mem_ops: Table<dyn PromotableMemOp>,
    promotable_ops: Table<dyn PromotableOp>,
    destructurables: Table<dyn DestructurableAllocation>,
    slot_views: Table<dyn SlotView>,
    safe_accesses: Table<dyn SafeSlotAccess>,
    accessors: Table<dyn DestructurableAccessor>,
    branches: Table<dyn Branch>,
    region_flows: Table<dyn RegionFlow>,
    region_exits: Table<dyn RegionExit>,
    repairs: Vec<(Type, Repair)>,
}

macro_rules! accessors {
    ($($table:ident: $interface:ident, $add:ident, $find:ident;)*) => {
        impl Interfaces {$(
            #[doc = concat!("Makes declared ops of these kinds implement [`", stringify!($interface), "`].")]
            pub fn $add(cx: &mut Context, kinds: &[OpKind], implementation: impl $interface + 'static) {
    let declared = cx.op_kinds().count();
    let shared = Arc::new(implementation) as Arc<dyn $interface>;
                let table = &mut cx.extension_mut::<Self>().$table.0;
                for &kind in kinds {
                    assert!(kind.index() < declared, "only a declared op can implement an interface");
                    table.grow(kind.index() + 1, None);
                    table[kind] = Some(Arc::clone(&shared));
                }
            }

            #[inline]
            pub(crate) fn $find(&self, body: &Body<'_>, op: Op) -> Option<&dyn $interface> {
                self.$table.0.get(body.kind(op))?.as_deref()
            }
        )*}
    };
}

accessors! {
    allocations: PromotableAllocation, add_allocation, allocation;
    mem_ops: PromotableMemOp, add_mem_op, mem_op;
    promotable_ops: PromotableOp, add_promotable_op, promotable_op;
    destructurables: DestructurableAllocation, add_destructurable, destructurable;
    slot_views: SlotView, add_slot_view, slot_view;
    safe_accesses: SafeSlotAccess, add_safe_access, safe_access;
    accessors: DestructurableAccessor, add_rewiring, accessor;
    branches: Branch, add_branch, own_branch;
    region_flows: RegionFlow, add_region_flow, own_region_flow;
    region_exits: RegionExit, add_region_exit, own_region_exit;
}

impl Interfaces {
    /// Makes declared ops of these kinds implement both [`SafeSlotAccess`] and
    /// [`DestructurableAccessor`].
    pub fn add_accessor<T>(cx: &mut Context, kinds: &[OpKind], implementation: T)
    where
        T: SafeSlotAccess + DestructurableAccessor + Clone + 'static,
    {
        Self::add_safe_access(cx, kinds, implementation.clone());
        Self::add_rewiring(cx, kinds, implementation);
    }

    /// Has `repair` called on each function in which a slot of type `ty` was promoted. It is for a
    /// dialect whose ops restrict where their operands come from, as those of affine do.
    pub fn add_repair(cx: &mut Context, ty: Type, repair: fn(&mut Body<'_>, Op)) {
        cx.extension_mut::<Self>().repairs.push((ty, repair));
    }

    pub(crate) fn repairs(&self) -> &[(Type, Repair)] {
        &self.repairs
    }

    /// Whether the op makes slots that mem2reg or SROA would look at.
    pub fn is_allocation(&self, body: &Body<'_>, op: Op) -> bool {
        self.allocation(body, op).is_some() || self.destructurable(body, op).is_some()
    }

    /// Whether an op makes, uses or carries slots in a way that is known here.
    #[doc(hidden)]
    pub fn knows(&self, body: &Body<'_>, op: Op) -> bool {
        self.is_allocation(body, op)
            || self.mem_op(body, op).is_some()
            || self.promotable_op(body, op).is_some()
            || self.slot_view(body, op).is_some()
            || self.safe_access(body, op).is_some()
            || self.region_flow(body, op).is_some()
    }

    pub(crate) fn region_flow(&self, body: &Body<'_>, op: Op) -> Option<&dyn RegionFlow> {
        self.own_region_flow(body, op)
            .filter(|flow| flow.holds(body, op))
    }

    /// A declared terminator that implements nothing of its own does what its declaration says.
    pub(crate) fn branch(&self, body: &Body<'_>, op: Op) -> Option<&dyn Branch> {
        self.own_branch(body, op)
            .or_else(|| body.decl(op).map(|_| &AsDeclared as _))
    }

    pub(crate) fn region_exit(&self, body: &Body<'_>, op: Op) -> Option<&dyn RegionExit> {
        self.own_region_exit(body, op)
            .or_else(|| body.decl(op).map(|_| &AsDeclared as _))
    }
}
