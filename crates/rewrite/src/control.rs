//! Emitting loops, conditions, branches and calls.

use inreg_dialects::{cf, func, scf};
use inreg_ir::{Block, Builder, Name, Op, Point, Type, Value};

use crate::helpers::*;
use crate::{Operand, Values};

/// Methods of a [`Builder`] for loops, conditions, branches and calls.
#[easy_ext::ext(ControlOps)]
pub impl<'cx> Builder<'_, 'cx> {
    /// An `scf.for` that carries `inits`. `body` gets the counter and the carried values, and
    /// returns the next ones.
    fn for_loop<R: IntoIterator<Item = Value>>(
        &mut self,
        (from, below, step): (impl Operand, impl Operand, impl Operand),
        inits: &[Value],
        body: impl FnOnce(&mut Builder<'_, 'cx>, Value, &[Value]) -> R,
    ) -> Values {
        let ty = self.common_type(&[from.mixed(), below.mixed(), step.mixed()]);
        let from = self.materialize(from, ty);
        let below = self.materialize(below, ty);
        let step = self.materialize(step, ty);
        let carried = self.types(inits);
        let (region, block) = self.new_region(&[&[ty], &carried[..]].concat());
        let op = scf::ForOp::build(self, from, below, step)
            .init_args(inits)
            .region(region)
            .build(&carried);
        let args = Values::from_slice(self.body.args(block));
        self.fill(block, |e| body(e, args[0], &args[1..]));
        Values::from_slice(self.body.results(op))
    }

    /// An `scf.for` that carries one value.
    fn fold_loop(
        &mut self,
        range: (impl Operand, impl Operand, impl Operand),
        init: Value,
        body: impl FnOnce(&mut Builder<'_, 'cx>, Value, Value) -> Value,
    ) -> Value {
        self.for_loop(range, &[init], |e, counter, carried| {
            [body(e, counter, carried[0])]
        })[0]
    }

    /// An `scf.for` that carries nothing.
    fn for_each(
        &mut self,
        range: (impl Operand, impl Operand, impl Operand),
        body: impl FnOnce(&mut Builder<'_, 'cx>, Value),
    ) {
        self.for_loop(range, &[], |e, counter, _| {
            body(e, counter);
            []
        });
    }

    /// An `scf.if` with results of these types, which each side returns.
    fn if_else<A: IntoIterator<Item = Value>, B: IntoIterator<Item = Value>>(
        &mut self,
        condition: Value,
        results: &[Type],
        then: impl FnOnce(&mut Builder<'_, 'cx>) -> A,
        otherwise: impl FnOnce(&mut Builder<'_, 'cx>) -> B,
    ) -> Values {
        let first = self.new_region(&[]);
        let second = self.new_region(&[]);
        let op = scf::IfOp::build(self, condition)
            .region(first.0)
            .region(second.0)
            .build(results);
        self.fill(first.1, then);
        self.fill(second.1, otherwise);
        Values::from_slice(self.body.results(op))
    }

    /// An `scf.if` with no results and no `else`.
    fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Builder<'_, 'cx>)) {
        let (region, block) = self.new_region(&[]);
        let empty = self.body.new_region();
        scf::IfOp::build(self, condition)
            .region(region)
            .region(empty)
            .build(&[]);
        self.fill(block, |e| {
            then(e);
            []
        });
    }

    /// Emits the ops of a block, and an `scf.yield` of what `contents` returns.
    fn fill<R: IntoIterator<Item = Value>>(
        &mut self,
        block: Block,
        contents: impl FnOnce(&mut Builder<'_, 'cx>) -> R,
    ) {
        let mut inner = self.at(Point::End(block));
        let yielded: Values = contents(&mut inner).into_iter().collect();
        scf::YieldOp::build(&mut inner).results(&yielded).build(&[]);
    }

    /// `cf.br`
    fn branch(&mut self, target: Block, args: &[Value]) -> Op {
        cf::BrOp::build(self).edge(target, args).build(&[])
    }

    /// `cf.cond_br`
    fn branch_if(
        &mut self,
        condition: Value,
        then: (Block, &[Value]),
        otherwise: (Block, &[Value]),
    ) -> Op {
        cf::CondBrOp::build(self, condition)
            .edge(then.0, then.1)
            .edge(otherwise.0, otherwise.1)
            .build(&[])
    }

    /// `func.call`
    fn call(&mut self, callee: Name, args: &[Value], results: &[Type]) -> Values {
        let op = func::CallOp::build(self, callee)
            .operands(args)
            .build(results);
        Values::from_slice(self.body.results(op))
    }
}
