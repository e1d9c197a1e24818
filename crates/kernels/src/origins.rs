//! Where memrefs come from, and so whether two of them can share memory.
//!
//! Callers outside the module are taken to pass buffers that overlap no output, as the parallel
//! loops of an op promise that its turns do not depend on each other. Nothing else is taken on
//! trust.

use inreg_dialects::{func, memref};
use inreg_ir::{AttrKind, Body, Name, Op, Traits, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Allocation(Value),
    /// With the name of its function.
    Argument(Value, Name),
    Global(Name),
    /// A global that nothing writes.
    Constant,
    /// It was chosen, carried by a loop, loaded or returned.
    Unknown,
}

/// What a module says of its memrefs. Symbols go by their names alone, which errs on the side of
/// sharing.
#[derive(Default)]
pub(crate) struct Origins {
    variables: FxHashSet<Name>,
    /// The functions that some call may give two views of one buffer.
    given_aliases: FxHashSet<Name>,
}

impl Origins {
    pub(crate) fn of(body: &Body<'_>) -> Self {
        let is_variable =
            |&op: &Op| body.kind(op) == memref::GLOBAL && body.attr(op, "constant").is_none();
        let variables = body
            .walk_all()
            .filter(is_variable)
            .filter_map(|op| name_of(body, op))
            .collect();
        let mut this = Self {
            variables,
            given_aliases: FxHashSet::default(),
        };
        // For each function, those to which it passes several of its own arguments.
        let mut pending = Vec::new();
        let mut forwards = FxHashMap::<Name, Vec<Name>>::default();
        for op in body.walk_all() {
            match body.kind(op) {
                func::CONSTANT => pending.extend(symbol(body, op, "value")),
                func::CALL => {
                    let callee = symbol(body, op, "callee");
                    let memrefs = body
                        .operands(op)
                        .iter()
                        .filter(|&&operand| is_memref(body, operand));
                    let origins = Vec::from_iter(memrefs.map(|&memref| this.origin(body, memref)));
                    let mut callers = origins.iter().filter_map(|origin| match *origin {
                        Origin::Argument(_, caller) => Some(caller),
                        _ => None,
                    });
                    if has_aliases(&origins) {
                        pending.extend(callee);
                    } else if let Some(caller) = callers.nth(1) {
                        forwards.entry(caller).or_default().extend(callee);
                    }
                }
                _ => {}
            }
        }
        while let Some(function) = pending.pop() {
            this.given_aliases.insert(function);
            pending.extend(forwards.remove(&function).unwrap_or_default());
        }
        this
    }

    /// Whether a write to one memref may change the other.
    pub(crate) fn may_share(&self, body: &Body<'_>, a: Value, b: Value) -> bool {
        use Origin::{Argument, Constant, Global, Unknown};
        match (self.origin(body, a), self.origin(body, b)) {
            (Constant, _) | (_, Constant) => false,
            (Unknown, _) | (_, Unknown) | (Argument(..), Global(_)) | (Global(_), Argument(..)) => {
                true
            }
            (Argument(a, function), Argument(b, _)) => {
                a == b || self.given_aliases.contains(&function)
            }
            (a, b) => a == b,
        }
    }

    fn origin(&self, body: &Body<'_>, memref: Value) -> Origin {
        let root = root(body, memref);
        let Some(op) = body.defining_op(root) else {
            let block = body.defining_block(root);
            let is_function =
                |&op: &Op| body.has(op, Traits::FUNCTION) && body.entry_of(op, 0) == block;
            let function = block
                .and_then(|block| body.block_owner(block))
                .filter(is_function);
            return function
                .and_then(|op| name_of(body, op))
                .map_or(Origin::Unknown, |it| Origin::Argument(root, it));
        };
        match body.kind(op) {
            memref::ALLOC | memref::ALLOCA => Origin::Allocation(root),
            memref::GET_GLOBAL => symbol(body, op, "name")
                .filter(|name| self.variables.contains(name))
                .map_or(Origin::Constant, Origin::Global),
            _ => Origin::Unknown,
        }
    }
}

/// Whether some two of these may share memory, even if the arguments among them do not.
fn has_aliases(origins: &[Origin]) -> bool {
    let mut seen = FxHashSet::default();
    let mut count = 0;
    for &origin in origins.iter().filter(|&&origin| origin != Origin::Constant) {
        seen.insert(origin);
        count += 1;
    }
    let has_argument = origins
        .iter()
        .any(|origin| matches!(origin, Origin::Argument(..)));
    seen.len() < count
        || count > 1 && seen.contains(&Origin::Unknown)
        || has_argument
            && origins
                .iter()
                .any(|origin| matches!(origin, Origin::Global(_)))
}

/// The memref that `value` is a view of.
fn root(body: &Body<'_>, mut value: Value) -> Value {
    // In a graph region, views can be of each other.
    for _ in 0..body.op_count() {
        let is_view = |&op: &Op| {
            body.has(op, Traits::PURE)
                && body.op_name(op).starts_with("memref.")
                && body.results(op)[0] == value
        };
        match body
            .defining_op(value)
            .filter(is_view)
            .and_then(|op| body.operands(op).first())
        {
            Some(&source) => value = source,
            None => break,
        }
    }
    value
}

fn is_memref(body: &Body<'_>, value: Value) -> bool {
    matches!(
        body.cx().ty(body.ty(value)),
        TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. }
    )
}

fn name_of(body: &Body<'_>, op: Op) -> Option<Name> {
    body.cx().as_name(body.attr(op, "sym_name")?)
}

fn symbol(body: &Body<'_>, op: Op, attr: &str) -> Option<Name> {
    if let AttrKind::Symbol { root, .. } = body.cx().attr(body.attr(op, attr)?) {
        Some(root)
    } else {
        None
    }
}
