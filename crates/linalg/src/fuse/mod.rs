//! `--linalg-fuse-elementwise-ops`: fewer ops on tensors, and fewer tensors between them.
//!
//! One walk takes each structured op in order, and applies the `rules` to it until none fits: it
//! absorbs the elementwise ops, transposes, broadcasts and splats that give it its inputs, and
//! loses the results that nothing uses. Then `destinations` picks the tensors that it writes to.
//! At last `pads` lets the ops before a pad write into its result.
//!
//! Every element is computed by the same scalar ops as before, so results do not change.

mod destinations;
mod draft;
mod pads;
mod rules;

use inreg_analysis::{Columns, DeadCode};
use inreg_dialects::linalg;
use inreg_dialects::tensor::{self, is_tensor};
use inreg_ir::{Body, Builder, Op, Traits, Users, Value};
use inreg_rewrite::{Rewrite, rewrite};

use self::destinations::Scratch;
use self::draft::Draft;
use crate::Result;
use crate::decompose::to_structured;

/// Ops with more operands than this are left alone, as the rules are quadratic in those.
const MOST_OPERANDS: usize = 32;

/// Fuses the ops on tensors in each function of a module.
pub fn fuse_elementwise_ops(body: &mut Body<'_>) -> Result {
    body.refresh_all();
    let gives_tensor = |body: &Body<'_>, op: Op| {
        body.types(body.results(op))
            .any(|ty| is_tensor(body.cx(), ty))
    };
    let is_wanted =
        |&op: &Op| body.has(op, Traits::FUNCTION) && body.walk(op).any(|it| gives_tensor(body, it));
    let mut users = Users::default();
    let mut dead_code = DeadCode::default();
    for function in Vec::from_iter(body.walk_all().filter(is_wanted)) {
        rewrite(body, function, |e, op| {
            Ok(Rewrite::from(to_structured(e, op)))
        })?;
        let may_go = |body: &Body<'_>, op| {
            gives_tensor(body, op) || body.parent(op).is_some_and(|it| gives_tensor(body, it))
        };
        dead_code.sweep_if(body, function, Columns::Keep, may_go);
        users.compute(body, function);
        let mut fuser = Fuser {
            body,
            users: &mut users,
            scratch: Scratch::default(),
        };
        for op in Vec::from_iter(fuser.body.walk(function)) {
            fuser.visit(op);
        }
        dead_code.sweep_if(body, function, Columns::Keep, may_go);
        let is_pad = |&op: &Op| body.kind(op) == tensor::PAD && is_in_order(body, op);
        let pads = Vec::from_iter(body.walk(function).filter(is_pad));
        if !pads.is_empty() {
            users.compute(body, function);
            for pad in pads {
                pads::fuse_pad(body, pad, &users);
            }
            dead_code.sweep_if(body, function, Columns::Keep, may_go);
        }
    }
    Ok(())
}

struct Fuser<'a, 'cx> {
    body: &'a mut Body<'cx>,
    /// Only its counts are kept up to date.
    users: &'a mut Users,
    scratch: Scratch,
}

impl Fuser<'_, '_> {
    fn visit(&mut self, mut op: Op) {
        let body = &mut *self.body;
        // An op in the region of one that was built again has been copied.
        if body.block_of(op).is_none()
            || body.operands(op).len() > MOST_OPERANDS
            || !is_in_order(body, op)
        {
            return;
        }
        if let Some(size) = self.scratch.size(&mut Builder::before(body, op), op) {
            body.replace(body.result(op), size);
            return self.remove(op);
        }
        // A fill is copied by each op that starts from it.
        let Some(draft) = Draft::of(body, op).filter(|_| body.kind(op) != linalg::FILL) else {
            return self.scratch.record(body, op);
        };
        for index in 0..draft.outputs.len() {
            if let Some(fresh) =
                self.scratch
                    .fresh(&mut Builder::before(self.body, op), &draft, index)
            {
                self.body
                    .defining_op(fresh)
                    .inspect(|&new| self.scratch.record(self.body, new));
                self.set_output(op, draft.inputs.len() + index, fresh);
            }
        }
        while let Some(better) = self.improve(op) {
            op = better;
        }
        let draft = Draft::of(self.body, op).expect("it is still structured");
        if let Some(input) = self
            .scratch
            .reusable_input(self.body, op, &draft, self.users)
        {
            self.set_output(op, draft.inputs.len(), input);
        }
        self.scratch.record(self.body, op);
    }

    /// Applies one rule, and returns the new op.
    fn improve(&mut self, op: Op) -> Option<Op> {
        let body = &mut *self.body;
        let draft = Draft::of(body, op)?;
        let mut old_results = body.results(op).to_vec();
        let better = match rules::drop_output(body, op, &draft, self.users) {
            Some((better, dropped)) => {
                old_results.remove(dropped);
                better
            }
            None => rules::name_unit_loops(body, &draft)
                .or_else(|| rules::drop_input(body, &draft))
                .or_else(|| rules::absorb_uniform(&mut Builder::before(body, op), &draft))
                .or_else(|| rules::absorb_producer(body, op, &draft, self.users))?,
        };
        let results = better.build(&mut Builder::before(body, op));
        let new = body.defining_op(results[0])?;
        body.walk(new)
            .for_each(|inner| self.users.add_uses(body, inner, inner));
        for (old, new) in old_results.into_iter().zip(results) {
            body.replace(old, new);
            self.users.transfer(old, new);
        }
        self.remove(op);
        Some(new)
    }

    fn set_output(&mut self, op: Op, position: usize, value: Value) {
        self.users.discount_uses(self.body, op);
        self.body.operands_mut(op)[position] = value;
        self.users.add_uses(self.body, op, op);
    }

    /// Removes an op, and the structured ops that only it needed.
    fn remove(&mut self, op: Op) {
        let body = &mut *self.body;
        let mut pending = vec![op];
        while let Some(op) = pending.pop() {
            if body.block_of(op).is_none() {
                continue;
            }
            for inner in Vec::from_iter(body.walk(op)) {
                self.users.discount_uses(body, inner);
                body.remove(inner);
            }
            let is_dead = |&source: &Op| {
                body.block_of(source).is_some()
                    && body
                        .results(source)
                        .iter()
                        .all(|&it| self.users.count(it) == 0)
                    && body.kind(source) != linalg::FILL
                    && Draft::of(body, source).is_some()
            };
            pending.extend(
                body.operands(op)
                    .iter()
                    .filter_map(|&it| body.defining_op(it))
                    .filter(is_dead),
            );
        }
    }
}

/// Whether definitions come before their uses around an op. In unreachable blocks and in graph
/// regions an op may be its own producer.
fn is_in_order(body: &Body<'_>, op: Op) -> bool {
    let mut around = std::iter::once(op)
        .chain(body.ancestors(op))
        .take_while(|&it| !body.has(it, Traits::FUNCTION));
    around.all(|it| {
        let block = body.block_of(it);
        let region = block.and_then(|block| body.region_of(block));
        region.is_some_and(|region| body.entry(region) == block && !body.may_be_graph(region))
    })
}
