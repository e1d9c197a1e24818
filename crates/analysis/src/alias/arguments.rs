//! What each function of a module may assume about its arguments, given the module's own calls.

use inreg_dialects::func;
use inreg_ir::{Body, Op, Symbols, Traits, Value, symbol_references};
use rustc_hash::FxHashSet;

use super::{Aliases, Arguments, Origin};
use crate::{is_exported, is_memref};

/// A call with more memrefs than this is taken to pass some that overlap, as pairs grow
/// quadratically.
const MOST_COMPARED: usize = 64;

/// The functions of a module whose memref arguments may overlap.
pub struct ArgumentOverlap(FxHashSet<Op>);

impl ArgumentOverlap {
    /// Analyzes a whole module. `outside` says what callers outside it pass to its public
    /// functions. Each function is analyzed at most twice.
    pub fn of(body: &Body<'_>, symbols: &Symbols, outside: Arguments) -> Self {
        let mut overlapping = FxHashSet::default();
        let mut pending = body.items();
        for op in body.walk_all() {
            if body.has(op, Traits::FUNCTION)
                && outside == Arguments::MayOverlap
                && is_exported(body, op)
            {
                overlapping.insert(op);
            }
            // A function that is named by anything but a call may be given anything.
            let names = body
                .attrs(op)
                .iter()
                .filter(|_| body.kind(op) != func::CALL);
            for name in symbol_references(body.cx(), names) {
                overlapping.extend(symbols.lookup(body, op, name).and_then(|symbol| symbol.op));
            }
        }
        let mut this = Self(overlapping);
        while let Some(caller) = pending.pop() {
            let mut aliases = None;
            for call in body.walk(caller).filter(|&op| body.kind(op) == func::CALL) {
                let name = body
                    .attr(call, func::CallOp::CALLEE)
                    .expect("the op is verified");
                let Some(callee) = symbols
                    .lookup(body, call, name)
                    .and_then(|symbol| symbol.op)
                else {
                    continue;
                };
                let memrefs: Vec<Value> = body
                    .operands(call)
                    .iter()
                    .copied()
                    .filter(|&value| is_memref(body, value))
                    .collect();
                if memrefs.is_empty() || this.0.contains(&callee) {
                    continue;
                }
                let aliases = aliases.get_or_insert_with(|| {
                    Aliases::of(body, symbols, caller, this.arguments(caller))
                });
                if may_overlap(body, aliases, &memrefs) {
                    this.0.insert(callee);
                    pending.push(callee);
                }
            }
        }
        this
    }

    /// What `function` may assume.
    pub fn arguments(&self, function: Op) -> Arguments {
        if self.0.contains(&function) {
            Arguments::MayOverlap
        } else {
            Arguments::Distinct
        }
    }
}

/// Whether the memrefs of a call may overlap each other, or a global variable.
fn may_overlap(body: &Body<'_>, aliases: &Aliases, memrefs: &[Value]) -> bool {
    let may_be_global = |&memref: &Value| {
        let pointer = aliases.pointer(body, memref);
        let reach = aliases.reach(pointer);
        aliases.origin(pointer) != Origin::Constant
            && (reach.is_global
                || reach.is_unknown
                || (reach.is_argument && aliases.arguments == Arguments::MayOverlap))
    };
    let meets_earlier = |(index, &a): (usize, &Value)| {
        memrefs[..index]
            .iter()
            .any(|&b| aliases.may_clobber(body, a, b).is_some())
    };
    memrefs.len() > MOST_COMPARED
        || memrefs.iter().any(may_be_global)
        || memrefs.iter().enumerate().any(meets_earlier)
}
