//! The traits, implemented from the `role` clauses of a dialect file.
//!
//! A file is checked when it is loaded, so each role fits its op. What depends on the types at hand
//! is asked here, and a mismatch keeps the slot.

mod fields;
mod flow;
mod memory;

use inreg_ir::decl::RoleKind;
use inreg_ir::{Context, OpKind};

use self::flow::Flow;
use crate::Interfaces;

/// Roles that stand for the same traits.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum RoleFamily {
    /// `allocates`
    Allocation,
    /// `loads` and `stores`
    Access,
    /// `aliases` and `marks`
    Alias,
    /// `field`
    Field,
    /// `choice`, `loop`, `while` and `parallel`
    Regions,
}

/// Answers from the role of the op that it is asked about.
#[derive(Clone)]
struct ByRole;

impl Interfaces {
    /// Like [`add_roles`](Self::add_roles) for ops whose roles are about regions. It reads no
    /// declaration until an op is met, which spares a short run a fifth of its time.
    #[doc(hidden)]
    pub fn add_region_roles(cx: &mut Context, kinds: &[OpKind]) {
        kinds
            .chunks(1)
            .for_each(|kind| Self::add_region_flow(cx, kind, Flow::default()));
    }

    /// Makes declared ops of these kinds implement the traits that their roles describe.
    #[doc(hidden)]
    pub fn add_roles(cx: &mut Context, kinds: &[OpKind]) {
        for kind in kinds.chunks(1) {
            let roles = &cx
                .op_decl(kind[0])
                .expect("only a declared op can implement an interface")
                .roles;
            let family = match roles.first().map(|role| &role.kind) {
                Some(RoleKind::Allocates { .. }) => RoleFamily::Allocation,
                Some(RoleKind::Loads(_) | RoleKind::Stores { .. }) => RoleFamily::Access,
                Some(RoleKind::Aliases { .. } | RoleKind::Marks { .. }) => RoleFamily::Alias,
                Some(RoleKind::Field { .. } | RoleKind::ComputedField { .. }) => RoleFamily::Field,
                Some(role) if role.is_about_regions() => RoleFamily::Regions,
                _ => continue,
            };
            Self::add_role_family(cx, family, kind);
        }
    }

    /// Like [`add_roles`](Self::add_roles) for ops whose roles are known to be of one family. It
    /// reads no declaration until an op is met.
    #[doc(hidden)]
    pub fn add_role_family(cx: &mut Context, family: RoleFamily, kinds: &[OpKind]) {
        match family {
            RoleFamily::Allocation => {
                Self::add_allocation(cx, kinds, ByRole);
                Self::add_destructurable(cx, kinds, ByRole);
            }
            RoleFamily::Access => {
                Self::add_mem_op(cx, kinds, ByRole);
                Self::add_accessor(cx, kinds, ByRole);
            }
            RoleFamily::Alias => Self::add_promotable_op(cx, kinds, ByRole),
            RoleFamily::Field => {
                Self::add_promotable_op(cx, kinds, ByRole);
                Self::add_slot_view(cx, kinds, ByRole);
            }
            RoleFamily::Regions => Self::add_region_roles(cx, kinds),
        }
    }
}
