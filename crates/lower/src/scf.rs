//! `--convert-scf-to-cf`: loops and conditions become blocks and branches.
//!
//! A loop tests at its end, behind a guard that is left out if the bounds are constants. That saves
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

use inreg_dialects::{arith, cf, memref, mixed, scf};
use inreg_ir::{Block, Body, Builder, Op, Point, Region, Traits, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite, Values, rewrite};

use crate::{Lowered, allocas, cannot_lower, expand, module, parallel};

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
        Ok(if is_wrapper {
            expand::memref_op(e, op)
        } else {
            Rewrite::Keep
        })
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

/// The least that a bound can be, if it is a constant or a small multiple of `vscale`.
fn least(body: &Body<'_>, bound: Value) -> Option<i64> {
    let is_made_by = |value, kind| body.defining_op(value).filter(|&op| body.kind(op) == kind);
    let scaled = |vscale, factor| {
        is_made_by(vscale, inreg_dialects::vector::VSCALE).and(body.int_constant_of(factor))
    };
    match is_made_by(bound, arith::MULI).map(|op| body.operands(op)) {
        Some(&[a, b]) => scaled(a, b)
            .or(scaled(b, a))
            .filter(|factor| (1..1 << 16).contains(factor)),
        _ => body.int_constant_of(bound),
    }
}

fn counted_loop(e: &mut Builder<'_, '_>, op: Op, region: Region, after: Block) {
    let operands = Values::from_slice(e.body.operands(op));
    let (&[from, below, step], inits) = operands
        .split_first_chunk()
        .expect("a loop has bounds and a step");
    let is_unsigned = e.body.attr(op, "unsignedCmp").is_some();
    let less = if is_unsigned {
        Compare::Ult
    } else {
        Compare::Slt
    };
    let head = e.body.entry(region).expect("a loop has a body");
    let counter = e.body.args(head)[0];
    let first = [&[from], inits].concat();
    match (e.body.int_constant_of(from), least(e.body, below)) {
        (Some(from), Some(below)) if from < below && (from >= 0 || !is_unsigned) => {
            e.branch(head, &first)
        }
        _ => {
            let enters = e.compare(less, from, below);
            e.branch_if(enters, (head, &first), (after, inits))
        }
    };
    // A narrow counter may wrap around on the step that takes it past the bound.
    let bound = e.body.int_constant_of(below);
    let stride = e.body.int_constant_of(step);
    let is_near_limit = bound
        .zip(stride)
        .is_some_and(|(bound, stride)| bound.checked_add(stride).is_none());
    let may_wrap =
        stride != Some(1) && (e.ty(counter) != Type::INDEX || is_unsigned || is_near_limit);
    replace_exits(e, region, |e, carried| {
        let next = if may_wrap || is_unsigned {
            e.add(counter, step)
        } else {
            e.exact(arith::ADDI, counter, step)
        };
        let goes_on = if may_wrap {
            let left = e.sub(below, counter);
            e.compare(Compare::Ult, step, left)
        } else {
            e.compare(less, next, below)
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
    let cases = mixed::numbers(e.body, op, "cases");
    let flag = e.resize(e.body.operands(op)[0], Type::I64);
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
    e.build(cf::SWITCH, &[], |op| {
        entries.iter().fold(
            op.operands(&[flag]).attr("case_values", values),
            |op, &entry| op.edge(entry, &[]),
        )
    });
}
