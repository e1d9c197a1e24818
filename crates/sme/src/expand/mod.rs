//! Ops on [oversized](crate::types::is_oversized) vectors become arm_sme ops, or loops over their
//! pieces.
//!
//! A piece is a row, or an element if no register can hold a row. An op that SME has no instruction
//! for only says how to compute one piece of its result. That gives the loop that builds the
//! result, and it also lets a user compute the piece in its own loop, so that masks, constants and
//! chains of arithmetic never take a tile.
//!
//! ```text
//! %s = arith.mulf %a, %b      %t = scf.for %i ... iter_args(%x = %a) {
//! %t = arith.addf %s, %c        %sum = %x[%i] * %b[%i] + %c[%i]
//!                               scf.yield (arm_sme.insert_tile_slice %sum, %x[%i]) }
//! ```
//!
//! Ops are visited from the last to the first, so one that all its users have absorbed is simply
//! dropped.

mod access;
mod loops;
mod masks;
mod pieces;
mod print;
mod products;
mod reductions;
mod reshapes;
mod tiles;

use std::cell::Cell;

use inreg_analysis::effects_within;
use inreg_base::Id;
use inreg_dialects::vector::{self, Masking};
use inreg_dialects::{arith, arm_sme, llvm, ub};
use inreg_ir::{Body, Builder, Op, Traits, Type, Users, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Values, drop_unused, functions, rewrite};

use self::access::Access;
pub(crate) use self::masks::{bounds, bounds_of_part, is_all_ones};
pub(crate) use self::pieces::splat_element;
use crate::Target;
use crate::emit::{insert, position, undefined};
use crate::types::{is_oversized, is_tile, shape_of, touches};

/// How far to go. Each stage includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// `--convert-arith-to-arm-sme`: the arith ops that give tiles.
    Arith,
    /// `--convert-vector-to-arm-sme`: all ops of other dialects than arm_sme, but for those that
    /// make masks.
    Vector,
    /// `--convert-arm-sme-to-scf`: also loads and stores of whole tiles, and the products that the
    /// target lacks.
    Slices(Option<Target>),
    /// All ops, for a processor without ZA: of arm_sme, only `get_tile` and moves of rows are
    /// emitted.
    Pieces,
}

/// Rewrites the ops of a stage. One that has no expansion stays, and is refused when it is to
/// become LLVM.
pub fn expand(body: &mut Body<'_>, stage: Stage) {
    let mut users = Users::default();
    for function in functions(body) {
        if body.walk(function).any(|op| is_due(body, op, stage)) {
            rewrite(body, function, |e, op| {
                Ok(e.extract_lane_as_scalar(op).into())
            })
            .expect("the pattern does not fail");
            sink_constants(body, function);
            users.compute(body, function);
            Expander {
                stage,
                users: &mut users,
                first_new: 0,
                carried: Cell::new(None),
            }
            .run(body, function);
        }
    }
}

/// The op that does the work: the one inside a `vector.mask`, or else `op`.
pub(crate) fn unmasked(body: &Body<'_>, op: Op) -> (Op, Option<Masking>) {
    let masking = (body.kind(op) == vector::MASK).then(|| Masking::of(body, op));
    (
        masking.and_then(|masking| masking.op).unwrap_or(op),
        masking,
    )
}

fn is_due(body: &Body<'_>, op: Op, stage: Stage) -> bool {
    let cx = body.cx();
    let inner = unmasked(body, op).0;
    let is_beyond_llvm = touches(body, op, is_oversized)
        || touches(body, inner, is_oversized)
        || is_scalable_scan(body, op);
    if !is_beyond_llvm || vector::is_masked(body, op) {
        return false;
    }
    let kind = body.kind(op);
    let result = body.results(op).first().map(|&result| body.ty(result));
    let makes_mask =
        result.is_some_and(|ty| is_oversized(cx, ty) && cx.element_or_self(ty) == Type::I1);
    match stage {
        Stage::Arith => arith::declares(kind) && result.is_some_and(|ty| is_tile(cx, ty)),
        Stage::Vector => !(arm_sme::declares(kind) || (makes_mask && has_no_effect(body, op))),
        Stage::Slices(_) | Stage::Pieces => true,
    }
}

fn has_no_effect(body: &Body<'_>, op: Op) -> bool {
    effects_within(body, op).is_empty()
}

/// Whether it is a scan that cannot be unrolled.
fn is_scalable_scan(body: &Body<'_>, op: Op) -> bool {
    vector::ScanOp::of(body, op).is_some_and(|scan| {
        shape_of(body, scan.source())
            .dim(scan.reduction_dim() as usize)
            .1
    })
}

/// Gives each use of a constant tile its own copy, so that none holds a tile until it is needed.
fn sink_constants(body: &mut Body<'_>, function: Op) {
    for op in body.walk(function).collect::<Vec<_>>() {
        if matches!(
            body.kind(op),
            arm_sme::EXTRACT_TILE_SLICE | arm_sme::STORE_TILE_SLICE
        ) {
            continue;
        }
        let anchor = body
            .parent(op)
            .filter(|_| vector::is_masked(body, op))
            .unwrap_or(op);
        for at in 0..body.operands(op).len() {
            let value = body.operands(op)[at];
            let constant = body
                .defining_op(value)
                .filter(|&maker| body.kind(maker) == arith::CONSTANT);
            if let Some(maker) = constant.filter(|_| is_tile(body.cx(), body.ty(value))) {
                let ty = body.ty(value);
                let e = &mut Builder::before(body, anchor);
                e.location = e.body.location(maker);
                let copy = e.like(maker, &[], &[ty]);
                body.operands_mut(op)[at] = body.result(copy);
            }
        }
    }
}

struct Expander<'a> {
    stage: Stage,
    /// Kept up to date, to tell how often each value is used now.
    users: &'a mut Users,
    /// Ops with ids from this one on belong to the expansion at hand.
    first_new: usize,
    /// An operand that the loop being built overwrites, and the value that the loop carries in its
    /// place.
    carried: Cell<Option<(Value, Value)>>,
}

impl Expander<'_> {
    fn uses(&self, value: Value) -> u32 {
        self.users.count(value)
    }

    fn run(mut self, body: &mut Body<'_>, function: Op) {
        let ops: Vec<Op> = body.walk(function).skip(1).collect();
        for &op in ops.iter().rev() {
            let may_go = has_no_effect(body, op)
                && !body.has(op, Traits::TERMINATOR)
                && !vector::is_masked(body, op);
            let is_unused = may_go
                && body
                    .results(op)
                    .iter()
                    .all(|&result| self.uses(result) == 0);
            if !is_unused {
                if !is_due(body, op, self.stage) {
                    continue;
                }
                self.first_new = body.op_count();
                body.refresh(op);
                body.refresh(unmasked(body, op).0);
                let values = self.expand_op(&mut Builder::before(body, op), op);
                for new in (self.first_new..body.op_count()).map(Op::new) {
                    body.refresh(new);
                    self.users.add_uses(body, new, new);
                }
                let Some(values) = values else { continue };
                for (old, new) in Values::from_slice(body.results(op)).into_iter().zip(values) {
                    self.users.transfer(old, new);
                    body.replace_later(old, new);
                }
            }
            for gone in body.walk(op).collect::<Vec<_>>() {
                body.refresh(gone);
                self.users.discount_uses(body, gone);
            }
            body.remove(op);
        }
        body.refresh_inside(function);
        drop_unused(body, function);
    }

    /// Emits what stands for the op, and returns its results.
    fn expand_op(&self, e: &mut Builder<'_, '_>, outer: Op) -> Option<Values> {
        let (op, masking) = unmasked(e.body, outer);
        if let Some(access) = Access::of(e, op, masking) {
            return self.expand_access(e, op, &access);
        }
        let operands = Values::from_slice(e.body.operands(op));
        let results = e.types(e.body.results(op));
        let mask = masking.map(|masking| masking.mask);
        let value = match e.body.kind(op) {
            vector::MASK => return self.empty_mask(e, op),
            vector::PRINT => {
                self.print_vector(e, op);
                return Some(Values::new());
            }
            vector::OUTERPRODUCT => self.outer_product(e, op, mask),
            vector::CONTRACT | vector::MULTI_REDUCTION | vector::REDUCTION => {
                self.reduce(e, op, mask)
            }
            _ if masking.is_some() => return None,
            vector::SCAN => return Some(self.scan(e, op)),
            vector::INSERT => {
                let at = position(e, op);
                self.insert_part(e, operands[0], operands[1], &at)
            }
            ub::POISON if !is_tile(e.cx(), results[0]) => return None,
            ub::POISON | llvm::MLIR_UNDEF | llvm::MLIR_POISON => undefined(e, results[0]),
            _ => match self.on_tile(e, op) {
                Some(values) => return Some(values),
                None if pieces::has_rule(e.body, op) => {
                    return Some(
                        Values::from_slice(e.body.results(op))
                            .into_iter()
                            .map(|result| self.materialize(e, result))
                            .collect(),
                    );
                }
                None => return None,
            },
        };
        Some(Values::from_slice(&[value]))
    }

    /// A `vector.mask` around no op only picks between what it yields and its passthru.
    fn empty_mask(&self, e: &mut Builder<'_, '_>, op: Op) -> Option<Values> {
        let masking = Masking::of(e.body, op);
        let terminator = e.body.last_op(e.body.entry_of(op, 0)?)?;
        e.body.refresh(terminator);
        let mut values = Values::from_slice(e.body.operands(terminator));
        if let Some(passthru) = masking.passthru {
            let choices = [masking.mask, values[0], passthru];
            values[0] = loops::build(e, e.ty(passthru), None, &|e, at, _| {
                let [mask, on, off] = choices.map(|value| self.piece(e, value, at));
                e.select(mask, on, off)
            });
        }
        Some(values)
    }

    fn insert_part(
        &self,
        e: &mut Builder<'_, '_>,
        part: Value,
        whole: Value,
        prefix: &[Value],
    ) -> Value {
        let dims: Vec<_> = shape_of(e.body, part)
            .dims()
            .take(loops::depth(e.cx(), e.ty(part)))
            .collect();
        loops::nest(
            e,
            &dims,
            loops::Fixed::of(e.cx(), e.ty(part)),
            &[whole],
            &|e, at, carried| {
                let piece = self.piece(e, part, at);
                Values::from_slice(&[insert(e, piece, carried[0], &[prefix, at].concat())])
            },
        )[0]
    }
}
