//! What other modules rely on and no run shows: that public symbols stay, with their types and with
//! the data that they start with.

use inreg_ir::TypeKind;

use super::refinement::{self, Mismatch, Verdict, mismatch};
use super::snapshot::{Snapshot, SnapshotBuilder};
use crate::choices::Choices;
use crate::machine::Machine;
use crate::memory::Zones;
use crate::program::{Definition, Linkage, Program, Symbol};
use crate::show::show_symbol;
use crate::stop::{Limits, Result};
use crate::world::Console;

/// Whether other modules need this module's definition of a symbol.
fn is_exported(program: &Program<'_>, symbol: Symbol) -> bool {
    program.linkage(program.op(symbol)) == Linkage::External
        && !program.name(symbol).starts_with("llvm.")
}

fn gone() -> Verdict {
    mismatch("its definition", "it is public", "it is gone")
}

/// Checks that callers can still call a function. `counterpart` is its definition in `after`.
pub(super) fn compare_functions(
    before: &Program<'_>,
    function: Symbol,
    after: &Program<'_>,
    counterpart: Option<Symbol>,
) -> Verdict {
    let cx = before.body.cx();
    let Some(counterpart) =
        counterpart.filter(|&symbol| after.linkage(after.op(symbol)) != Linkage::Private)
    else {
        return if is_exported(before, function) {
            gone()
        } else {
            Ok(())
        };
    };
    let ops = [(before, function), (after, counterpart)]
        .map(|(program, symbol)| (program.body, program.op(symbol)));
    let [Some(first), Some(second)] =
        ops.map(|(body, op)| body.type_attr(op, inreg_dialects::func::FuncOp::FUNCTION_TYPE))
    else {
        return Ok(());
    };
    // Lowerings change the dialect of a function, and how it takes tensors, memrefs and vectors.
    let is_lowered = ops[0].0.kind(ops[0].1) != ops[1].0.kind(ops[1].1)
        || cx.signature(first).is_some_and(|(parameters, results)| {
            !parameters
                .iter()
                .chain(results)
                .all(|&ty| matches!(cx.ty(ty), TypeKind::Integer { .. } | TypeKind::Float(_)))
        });
    match first == second || is_lowered || !is_exported(before, function) {
        true => Ok(()),
        false => mismatch("its type", cx.show_type(first), cx.show_type(second)),
    }
}

/// Checks that a global which other modules see starts with the same contents.
pub(super) fn compare_data(
    before: &Program<'_>,
    symbol: Symbol,
    after: &Program<'_>,
    limits: Limits,
) -> Option<Mismatch> {
    let is_defined = |program: &Program<'_>, symbol| {
        program.global_type(program.op(symbol)).is_some()
            && !matches!(program.definition(symbol), Ok(Definition::Global(global)) if global.initializer.is_none())
    };
    let is_visible =
        |program: &Program<'_>, symbol| program.linkage(program.op(symbol)) != Linkage::Private;
    if before.name(symbol).starts_with("llvm.")
        || !is_visible(before, symbol)
        || !is_defined(before, symbol)
    {
        return None;
    }
    let counterpart = after
        .named(before.name(symbol))
        .filter(|&other| is_visible(after, other) && is_defined(after, other));
    let Some(counterpart) = counterpart else {
        return gone().err().filter(|_| is_exported(before, symbol));
    };
    let choices = Choices::new(
        &[],
        0,
        Zones::new(before.pointer_bits()),
        before.is_big_endian(),
    );
    let first = initial_contents(before, symbol, limits).ok()?;
    let second = initial_contents(after, counterpart, limits).ok()?;
    refinement::compare(before, &choices, &first, &second).err()
}

fn initial_contents(program: &Program<'_>, symbol: Symbol, limits: Limits) -> Result<Snapshot> {
    let console = Console {
        out: &mut std::io::sink(),
        err: &mut std::io::sink(),
    };
    // Both versions' contents and their snapshots are held at one time.
    let mut machine = Machine::new(
        program,
        Limits {
            memory: limits.memory / 8,
            ..limits
        },
        console,
    );
    let address = machine.address(symbol)?;
    let mut builder = SnapshotBuilder::new(program, &machine.world.memory);
    builder.anchor(
        show_symbol(program.name(symbol)),
        machine.pointer_datum(address)?,
        None,
    );
    Ok(builder.finish(Vec::new()))
}
