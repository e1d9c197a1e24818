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
            match roles.first().map(|role| &role.kind) {
                Some(RoleKind::Allocates { .. }) => {
                    Self::add_allocation(cx, kind, ByRole);
                    Self::add_destructurable(cx, kind, ByRole);
                }
                Some(RoleKind::Loads(_) | RoleKind::Stores { .. }) => {
                    Self::add_mem_op(cx, kind, ByRole);
                    Self::add_accessor(cx, kind, ByRole);
                }
                Some(RoleKind::Aliases { .. } | RoleKind::Marks { .. }) => {
                    Self::add_promotable_op(cx, kind, ByRole)
                }
                Some(RoleKind::Field { .. }) => {
                    Self::add_promotable_op(cx, kind, ByRole);
                    Self::add_slot_view(cx, kind, ByRole);
                }
                Some(role) if role.is_about_regions() => Self::add_region_roles(cx, kind),
                _ => {}
            }
        }
    }
}
