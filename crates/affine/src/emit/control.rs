//! Builds `if`s, and adds results to `if`s and loops, in `affine` and `scf` alike.

use inreg_dialects::{Build, affine, scf};
use inreg_ir::{AffineExpr, Block, Body, Builder, NewOp, Op, Point, Value};

use super::expressions::Operands;
use crate::model::scopes::Branch;
use crate::model::vars::Vars;

/// What an `if` tests.
pub(crate) enum Test {
    /// That no expression is negative.
    Affine(Operands, Vec<AffineExpr>),
    Flag(Value),
}

/// An `if` with no results, whose `then` block only yields and which has no `else`.
pub(crate) fn conditional(builder: &mut Builder<'_, '_>, vars: &Vars, test: Test) -> Op {
    let (operands, exprs) = match test {
        Test::Affine(operands, exprs) => (operands, exprs),
        Test::Flag(flag) => return conditional_on(builder, flag),
    };
    let [then, otherwise] = Branch::BOTH.map(|_| builder.body.new_region());
    let set = operands.set(builder.cx(), exprs);
    let operands = operands.build(builder, vars);
    let op = affine::IfOp::build(builder, set)
        .operands(&operands)
        .region(then)
        .region(otherwise)
        .build(&[]);
    branch_end(builder.body, op, Branch::Then);
    op
}

/// As [`conditional`], on an `i1`.
pub(crate) fn conditional_on(builder: &mut Builder<'_, '_>, flag: Value) -> Op {
    let [then, otherwise] = Branch::BOTH.map(|_| builder.body.new_region());
    let op = scf::IfOp::build(builder, flag)
        .region(then)
        .region(otherwise)
        .build(&[]);
    branch_end(builder.body, op, Branch::Then);
    op
}

/// As [`conditional`], with the test of another `if` on other operands.
pub(crate) fn conditional_like(
    body: &mut Body<'_>,
    point: Point,
    like: Op,
    operands: &[Value],
) -> Op {
    let regions = Branch::BOTH.map(|_| body.new_region());
    let attrs = body.attrs(like).to_vec();
    let group_sizes = body.group_sizes(like).to_vec();
    let parts = NewOp {
        location: body.location(like),
        operands,
        group_sizes: &group_sizes,
        results: &[],
        attrs: &attrs,
        regions: &regions,
    };
    let op = body.create(body.kind(like), parts);
    body.insert(point, op);
    branch_end(body, op, Branch::Then);
    op
}

/// The terminator of one side of an `if`, which gets a block if it has none.
pub(crate) fn branch_end(body: &mut Body<'_>, op: Op, side: Branch) -> Op {
    if let Some(block) = body.entry_of(op, side as usize) {
        return terminator(body, block);
    }
    let block = body.new_block();
    body.append_block(body.regions(op)[side as usize], block);
    let is_affine = body.kind(op) == affine::IF;
    let builder = &mut Builder {
        location: body.location(op),
        body,
        point: Point::End(block),
    };
    if is_affine {
        affine::YieldOp::build(builder).build(&[])
    } else {
        scf::YieldOp::build(builder).build(&[])
    }
}

pub(crate) fn terminator(body: &Body<'_>, block: Block) -> Op {
    body.last_op(block).expect("a block has a terminator")
}

/// The block of a loop.
pub(crate) fn loop_body(body: &Body<'_>, op: Op) -> Block {
    body.entry_of(op, 0).expect("a loop has a body")
}

/// The induction variable of a `for`, and the values that it carries as its body sees them.
pub(crate) fn loop_args<'b>(body: &'b Body<'_>, op: Op) -> (Value, &'b [Value]) {
    let (&induction, carried) = body
        .args(loop_body(body, op))
        .split_first()
        .expect("a loop has an induction variable");
    (induction, carried)
}

/// The values that a `for` carries into its first trip.
pub(crate) fn initial_values<'b>(body: &'b Body<'_>, op: Op) -> &'b [Value] {
    affine::ForOp::of(body, op)
        .map_or_else(|| scf::ForOp::new(body, op).init_args(), |op| op.inits())
}

/// Adds values to the last group of an op's operands: what a `yield` gives, or a `for` starts with.
pub(crate) fn append_operands(body: &mut Body<'_>, op: Op, values: &[Value]) {
    let groups = body.decl(op).expect("the op is declared").operands.len();
    body.add_operands(op, groups - 1, values);
}

/// Makes a loop carry one more value, and returns it as the body and as later ops see it.
/// [`carry_on`] must follow.
pub(crate) fn carry(body: &mut Body<'_>, op: Op, initial: Value) -> (Value, Value) {
    append_operands(body, op, &[initial]);
    let ty = body.ty(initial);
    let location = body.location(op);
    let current = body.add_arg(loop_body(body, op), ty, location);
    let result = body.new_value(ty, location);
    body.add_results(op, &[result]);
    (current, result)
}

/// Gives the first carried value that has none yet its value for the next trip.
pub(crate) fn carry_on(body: &mut Body<'_>, op: Op, next: Value) {
    append_operands(body, terminator(body, loop_body(body, op)), &[next]);
}

/// The value that is one or the other, depending on the branch that an `if` took.
pub(crate) fn join(body: &mut Body<'_>, op: Op, values: [Value; 2]) -> Value {
    let [then, otherwise] = values;
    if body.resolve(then) == body.resolve(otherwise) {
        return then;
    }
    for (side, value) in Branch::BOTH.into_iter().zip(values) {
        let end = branch_end(body, op, side);
        append_operands(body, end, &[value]);
    }
    let result = body.new_value(body.ty(then), body.location(op));
    body.add_results(op, &[result]);
    result
}

/// Replaces the results of an op, and removes it.
pub(crate) fn replace_op(body: &mut Body<'_>, op: Op, values: &[Value]) {
    for (index, &value) in values.iter().enumerate() {
        body.replace_later(body.results(op)[index], value);
    }
    body.remove(op);
}
