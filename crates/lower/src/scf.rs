//! `--convert-scf-to-cf`: loops and conditions become blocks and branches.
//!
//! A loop tests at its end, behind a guard that is left out if it cannot fail. That saves
//! a jump on each iteration, and gives the loop a block of its own to hoist into.
//!
//! ```text
//! %r = scf.for %i = %a to %b step %s iter_args(%x = %init) { ... scf.yield %y }
//!
//!   cf.cond_br (%a < %b), ^body(%a, %init), ^after(%init)
//! ^body(%i, %x):
//!   ...
//!   cf.cond_br (%i + %s < %b), ^body(%i + %s, %y), ^after(%y)
//! ^after(%r):
//! ```
//!
//! Where `%i + %s` could wrap around, the test takes [another form](Latch).

use inreg_analysis::index_bits;
use inreg_dialects::{arith, cf, memref, scf};
use inreg_ir::{Block, Body, Builder, Op, Point, Region, Traits, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite, Values, cannot_lower, module, rewrite};

use crate::ranges::Range;
use crate::{Lowered, allocas, expand, parallel};

/// Lowers every op of the scf dialect. Parallel loops run in order.
pub fn convert_scf_to_cf(body: &mut Body<'_>) -> Lowered {
    let module = module(body);
    rewrite(body, module, parallel::to_loops)?;
    allocas::limit_to_scopes(body);
    // These hold one block, and so could not hold branches.
    rewrite(body, module, |e, op| {
        let is_wrapper = matches!(
            e.body.kind(op),
            memref::ALLOCA_SCOPE | memref::GENERIC_ATOMIC_RMW
        );
        if is_wrapper {
            expand::memref_op(e, op)
        } else {
            Ok(Rewrite::Keep)
        }
    })?;
    let is_structured = |op| {
        matches!(
            body.kind(op),
            scf::FOR | scf::IF | scf::WHILE | scf::INDEX_SWITCH | scf::EXECUTE_REGION
        )
    };
    let structured: Vec<Op> = body.walk(module).filter(|&op| is_structured(op)).collect();
    for &op in &structured {
        let parent = body.parent(op).expect("the module is around it");
        let last = body
            .block_of(op)
            .and_then(|block| body.last_op(block))
            .unwrap_or(op);
        let holds_one_block = body
            .decl(parent)
            .is_some_and(|decl| decl.regions.iter().any(|r| !r.many_blocks));
        // A block that has no terminator must be alone in its region.
        let is_unterminated = body.decl(last).is_some() && !body.has(last, Traits::TERMINATOR);
        if !is_structured(parent) && (holds_one_block || is_unterminated) {
            let why = format!(
                "'{}' around it cannot hold branches; lower that first",
                body.op_name(parent)
            );
            return Err(cannot_lower(body, op, why));
        }
    }
    // Going backwards, each op is moved to a new block only once.
    for &op in structured.iter().rev() {
        flatten(&mut Builder::before(body, op), op);
    }
    body.refresh_all();
    Ok(())
}

/// Splits the op's block after it. The new block's arguments stand for the op's results.
fn split_after(e: &mut Builder<'_, '_>, op: Op) -> Block {
    let after = e.body.split_block(
        e.body.block_of(op).expect("the op is in a block"),
        e.body.next_op(op),
    );
    for result in Values::from_slice(e.body.results(op)) {
        let arg = e.body.add_arg(after, e.ty(result), e.location);
        e.body.replace_later(result, arg);
    }
    after
}

fn flatten(e: &mut Builder<'_, '_>, op: Op) {
    let before = e.body.block_of(op).expect("the op is in a block");
    let after = split_after(e, op);
    let operands = Values::from_slice(e.body.operands(op));
    let regions = e.body.regions(op).to_vec();
    let entries: Vec<Block> = regions
        .iter()
        .map(|&region| e.body.entry(region).unwrap_or(after))
        .collect();
    let leave = |e: &mut Builder<'_, '_>, values: &[Value]| _ = e.branch(after, values);
    match e.body.kind(op) {
        scf::FOR => counted_loop(e, op, regions[0], after),
        scf::WHILE => {
            e.branch(entries[0], &operands);
            replace_exits(e, regions[0], |e, all| {
                _ = e.branch_if(all[0], (entries[1], &all[1..]), (after, &all[1..]))
            });
            replace_exits(e, regions[1], |e, values| _ = e.branch(entries[0], values));
        }
        kind => {
            match kind {
                scf::IF => _ = e.branch_if(operands[0], (entries[0], &[]), (entries[1], &[])),
                scf::INDEX_SWITCH => switch(e, op, &entries),
                _ => _ = e.branch(entries[0], &[]),
            }
            regions
                .iter()
                .for_each(|&region| replace_exits(e, region, leave));
        }
    }
    regions
        .iter()
        .rev()
        .for_each(|&region| e.body.move_blocks_after(region, before));
    e.body.remove(op);
}

/// Replaces each terminator that leaves the region by what `exit` emits, given its operands.
fn replace_exits(
    e: &mut Builder<'_, '_>,
    region: Region,
    mut exit: impl FnMut(&mut Builder<'_, '_>, &[Value]),
) {
    for block in e.body.blocks(region).collect::<Vec<_>>() {
        if let Some(last) = e
            .body
            .last_op(block)
            .filter(|&op| matches!(e.body.kind(op), scf::YIELD | scf::CONDITION))
        {
            let values = Values::from_slice(e.body.operands(last));
            e.body.remove(last);
            exit(&mut e.at(Point::End(block)), &values);
        }
    }
}

/// How a loop decides to go on, so that its counter never wraps around past the bound.
#[derive(Clone, Copy)]
enum Latch {
    /// `i + step < below`, where the sum is known not to wrap.
    Sum(Compare),
    /// The same for a signed loop whose counter is never negative. The sum is then right as an
    /// unsigned number.
    UnsignedSum,
    /// `i < limit`, where `below - step` was computed before the loop, with saturation.
    Limit(Value),
    /// `step < below - i`, unsigned, which is right for any loop.
    Distance,
}

fn counted_loop(e: &mut Builder<'_, '_>, op: Op, region: Region, after: Block) {
    let view = scf::ForOp::new(e.body, op);
    let [from, below, step] = [view.lower_bound(), view.upper_bound(), view.step()];
    let inits = Values::from_slice(view.init_args());
    let less = if view.unsigned_cmp() {
        Compare::Ult
    } else {
        Compare::Slt
    };
    let head = e.body.entry(region).expect("a loop has a body");
    let counter = e.body.args(head)[0];

    let [first, bound, stride] = [from, below, step].map(|value| Range::of(e.body, value));
    let has_ranges = match e.ty(counter) {
        Type::INDEX => index_bits(e.body, op) == 64,
        ty => ty == Type::I64,
    };
    let latch = if e.body.int_constant_of(step) == Some(1) {
        Latch::Sum(less)
    } else if !has_ranges || less == Compare::Ult {
        Latch::Distance
    } else if bound.greatest.checked_add(stride.greatest).is_some() {
        Latch::Sum(less)
    } else if first.least >= 0 {
        Latch::UnsignedSum
    } else {
        let lowest = e.add(step, i64::MIN);
        let raised = e.max(below, lowest);
        Latch::Limit(e.sub(raised, step))
    };

    let arguments = [&[from], &inits[..]].concat();
    let are_constants = first.least == first.greatest && bound.least == bound.greatest;
    let is_entered = first.greatest < bound.least && (first.least >= 0 || less == Compare::Slt);
    if is_entered && (has_ranges || are_constants) {
        e.branch(head, &arguments);
    } else {
        let enters = e.compare(less, from, below);
        e.branch_if(enters, (head, &arguments), (after, &inits));
    }
    replace_exits(e, region, |e, carried| {
        let next = match latch {
            Latch::Sum(Compare::Slt) => e.exact(arith::ADDI, counter, step),
            _ => e.add(counter, step),
        };
        let goes_on = match latch {
            Latch::Sum(less) => e.compare(less, next, below),
            Latch::UnsignedSum => e.compare(Compare::Ult, next, below),
            Latch::Limit(limit) => e.compare(Compare::Slt, counter, limit),
            Latch::Distance => {
                let left = e.sub(below, counter);
                e.compare(Compare::Ult, step, left)
            }
        };
        e.branch_if(
            goes_on,
            (head, &[&[next], carried].concat()),
            (after, carried),
        );
    });
}

fn switch(e: &mut Builder<'_, '_>, op: Op, entries: &[Block]) {
    let cx = e.cx();
    let view = scf::IndexSwitchOp::new(e.body, op);
    let cases = view.cases();
    let flag = e.resize(view.arg(), Type::I64);
    let values = (!cases.is_empty()).then(|| {
        let ty = cx.intern_type(TypeKind::Vector {
            shape: &[cases.len() as i64],
            scalable: 0,
            element: Type::I64,
        });
        cx.dense_attr(
            ty,
            &cases
                .iter()
                .flat_map(|case| case.to_le_bytes())
                .collect::<Vec<_>>(),
        )
    });
    let switch = cf::SwitchOp::build(e, flag).case_values(values).untyped();
    entries
        .iter()
        .fold(switch, |op, &entry| op.edge(entry, &[]))
        .build(&[]);
}
