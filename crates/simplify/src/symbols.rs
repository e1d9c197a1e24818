//! The one rule of the affine dialect that simpler operands can break.
//!
//! An `affine.apply` takes any index as a symbol, except one that is known to be a dimension.
//! Replacing a value can make that known, so the operand is then hidden again:
//!
//! ```text
//! affine.apply ()[s0] -> (s0 * s0) [%iv]     =>     %same = arith.addi %iv, %c0
//!                                                   affine.apply ()[s0] -> (s0 * s0) [%same]
//! ```

use inreg_dialects::affine::{self, Applied, Role, Roles};
use inreg_dialects::{Build, arith};
use inreg_ir::{Body, Builder, Op, Type, Value};

/// Makes the `affine.apply` ops inside `function` valid again after some of its values were
/// replaced.
pub fn restore_affine_symbols(body: &mut Body<'_>, function: Op) {
    let mut roles = Roles::default();
    let mut exposed: Vec<(Op, usize)> = symbols(body, function).collect();
    exposed
        .retain(|&(op, index)| is_mere_dimension(body, &mut roles, op, body.operands(op)[index]));
    for (op, index) in exposed {
        let dimension = body.operands(op)[index];
        let zero = body.cx().int_attr(Type::INDEX, 0);
        let mut builder = Builder::before(body, op);
        let zero = arith::ConstantOp::build(&mut builder, zero).value(Type::INDEX);
        body.operands_mut(op)[index] =
            arith::AddiOp::build(&mut builder, dimension, zero).value(Type::INDEX);
    }
}

/// Each `affine.apply` inside `function`, with the position of each of its symbols.
pub(crate) fn symbols(body: &Body<'_>, function: Op) -> impl Iterator<Item = (Op, usize)> {
    let applies = body
        .walk(function)
        .filter(|&op| body.kind(op) == affine::APPLY);
    applies
        .filter_map(|op| Some((op, Applied::of(body, op)?.map)))
        .flat_map(|(op, map)| (map.dims as usize..map.inputs()).map(move |index| (op, index)))
}

pub(crate) fn is_mere_dimension(
    body: &Body<'_>,
    roles: &mut Roles,
    user: Op,
    value: Value,
) -> bool {
    roles.allows(body, user, value, Role::Dimension)
        && !roles.allows(body, user, value, Role::Symbol)
}
