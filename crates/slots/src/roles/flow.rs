//! The roles `choice`, `loop`, `while` and `parallel`.

use std::sync::OnceLock;

use inreg_ir::decl::{Group, Role, RoleKind};
use inreg_ir::{Body, Op, Type};

use crate::{Channel, RegionFlow, Regions};

/// The channels for each role of one kind of op.
#[derive(Default)]
pub(super) struct Flow(OnceLock<Vec<Vec<Channel>>>);

impl Flow {
    fn of_roles(roles: &[Role]) -> Vec<Vec<Channel>> {
        let first = Regions::One(0);
        let second = Regions::One(1);
        let channels = |role: &Role| match role.kind {
            RoleKind::Choice { .. } => vec![Channel::CHOICE],
            RoleKind::Loop { carried, .. } => vec![Channel::of_loop(carried)],
            RoleKind::While { carried } => vec![
                Channel {
                    from_operands: Some(carried),
                    from_regions: second,
                    to_regions: first,
                    to_results: false,
                },
                Channel {
                    from_operands: None,
                    from_regions: first,
                    to_regions: second,
                    to_results: true,
                },
            ],
            _ => Vec::new(),
        };
        roles.iter().map(channels).collect()
    }
}

impl RegionFlow for Flow {
    fn holds(&self, body: &Body<'_>, op: Op) -> bool {
        body.role_index(op).is_some()
    }

    fn channels(&self, body: &Body<'_>, op: Op) -> &[Channel] {
        let by_role = self
            .0
            .get_or_init(|| Self::of_roles(&body.decl(op).expect("it has a role").roles));
        &by_role[body.role_index(op).expect("one of its roles holds")]
    }

    fn can_carry(&self, body: &Body<'_>, op: Op, ty: Type) -> bool {
        let cx = body.cx();
        let decl = body.decl(op).expect("it has a role");
        let admits = |group: &Group| group.constraint.rule.admits(cx, ty);
        let can_end = |kind| {
            cx.op_decl(kind).is_some_and(|exit| match exit.yielded() {
                Some(group) => admits(group) && group.derived.is_none(),
                // One of the op's own dialect, such as a `break`, may well go on after the op.
                None => {
                    !exit.traits.contains(inreg_ir::Traits::YIELDS)
                        && exit.dialect() != decl.dialect()
                }
            })
        };
        let blocks = body
            .regions(op)
            .iter()
            .flat_map(|&region| body.blocks(region));
        let exits = blocks
            .filter_map(|block| body.last_op(block))
            .filter(|&last| body.edges(last).is_empty());
        let mut initial = self
            .channels(body, op)
            .iter()
            .filter_map(|channel| channel.from_operands);
        decl.results.last().is_some_and(admits)
            && initial.all(|group| admits(&decl.operands[group]))
            && exits
                .map(|exit| body.kind(exit))
                .chain(decl.implicit_terminator)
                .all(can_end)
    }
}
