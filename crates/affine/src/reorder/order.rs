//! Proves that a new order of a nest keeps its dependences.

use super::report::Blocked;
use crate::model::{Access, Mode};
use crate::prove::problem::Order;
use crate::prove::{Prover, Relation};

/// Fails if an access of `earlier` and one of `later`, at least one of them a write, touch the same
/// memory in runs that the new order swaps. `relation` says how the old order relates those runs,
/// and `swapped` lists the cases in which the new order has the later one first.
pub(super) fn check_kept(
    prover: &mut Prover<'_>,
    earlier: &[Access],
    later: &[Access],
    relation: Relation,
    swapped: impl Fn(&Access, &Access) -> Vec<Order>,
) -> Result<(), Blocked> {
    for first in earlier {
        for second in later
            .iter()
            .filter(|second| first.mode.max(second.mode) == Mode::Write)
        {
            prover.visit(1, first.op)?;
            let orders = || Some(swapped(first, second));
            if let Some(cause) = prover.conflict_in_order(first.site, second.site, relation, orders)
            {
                return Err(Blocked {
                    dependent: Some(second.op),
                    ..Blocked::by(cause, first.op)
                });
            }
        }
    }
    Ok(())
}
