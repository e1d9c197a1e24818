//! What the checker may do with each global variable.
//!
//! Other modules may read and write a public variable as they like. A private one holds only what
//! its own module stores, and matters only if that reads it, and optimizers make use of both.

use inreg_dialects::{affine, llvm, memref};
use inreg_ir::{Body, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{Linkage, Program, Symbol};

#[derive(Clone, Copy)]
pub(super) struct Role {
    pub(super) is_public: bool,
    /// Whether it may start with any value.
    pub(super) is_input: bool,
}

/// The variables of the first version whose contents are compared.
pub(super) struct Variables(FxHashMap<Symbol, Role>);

impl Variables {
    /// Those `in_data` may be read through a pointer that another global holds.
    pub(super) fn of(
        before: &Program<'_>,
        after: &Program<'_>,
        in_data: &FxHashSet<Symbol>,
    ) -> Self {
        let [first, second] = [before, after].map(Uses::of);
        let role = |symbol| {
            let name = before.name(symbol);
            let other = after
                .named(name)
                .filter(|&other| after.is_variable(other))?;
            let ty = before.global_type(before.op(symbol));
            if !before.is_variable(symbol)
                || name.starts_with("llvm.")
                || ty != after.global_type(after.op(other))
            {
                return None;
            }
            let is_public = before.linkage(before.op(symbol)) != Linkage::Private
                && crate::library::global(name).is_none();
            let is_read = in_data.contains(&symbol)
                || (first.read.contains(&symbol) && second.read.contains(&other));
            let is_input = is_public
                || (first.set_freely.contains(&symbol) && second.set_freely.contains(&other));
            (is_public || is_read).then_some((
                symbol,
                Role {
                    is_public,
                    is_input,
                },
            ))
        };
        Self(before.symbols().filter_map(role).collect())
    }

    pub(super) fn role(&self, symbol: Symbol) -> Option<Role> {
        self.0.get(&symbol).copied()
    }
}

#[derive(Default)]
struct Uses {
    /// The variables whose address is used for more than to write there.
    read: FxHashSet<Symbol>,
    /// Those that a public function sets to its argument.
    set_freely: FxHashSet<Symbol>,
}

impl Uses {
    fn of(program: &Program<'_>) -> Self {
        let body = program.body;
        let mut uses = Self::default();
        for function in program.functions().map(|symbol| program.op(symbol)) {
            let parameters = body
                .entry_of(function, 0)
                .map_or(&[][..], |entry| body.args(entry));
            let is_public = program.linkage(function) != Linkage::Private;
            for op in body.walk(function).filter(|&op| !moves_address(body, op)) {
                let written = written_operand(body, op);
                for (index, value) in body.used_values(op).enumerate() {
                    let Some((symbol, is_start)) = variable_behind(program, function, value) else {
                        continue;
                    };
                    if written != Some(index) {
                        uses.read.insert(symbol);
                    } else if is_public
                        && is_start
                        && index == 1
                        && parameters.contains(&body.operands(op)[0])
                    {
                        uses.set_freely.insert(symbol);
                    }
                }
            }
        }
        uses
    }
}

/// Whether an op's result points into what its first operand does.
fn moves_address(body: &Body<'_>, op: Op) -> bool {
    matches!(
        body.kind(op),
        llvm::GETELEMENTPTR | memref::SUBVIEW | memref::CAST
    ) || intrinsic(body, op).is_some_and(|name| name.starts_with("threadlocal.address"))
}

/// The name of an intrinsic that an op is or calls, without `llvm.`.
fn intrinsic<'a>(body: &Body<'a>, op: Op) -> Option<&'a str> {
    let cx = body.cx();
    match body.kind(op) {
        llvm::CALL => match cx.attr(body.attr(op, llvm::CallOp::CALLEE)?) {
            inreg_ir::AttrKind::Symbol { root, .. } => {
                str::from_utf8(cx.bytes(root)).ok()?.strip_prefix("llvm.")
            }
            _ => None,
        },
        _ => body.op_name(op).strip_prefix("llvm.intr."),
    }
}

/// The operand through which an op writes and does not read.
fn written_operand(body: &Body<'_>, op: Op) -> Option<usize> {
    match body.kind(op) {
        llvm::STORE | memref::STORE | memref::COPY | affine::STORE => Some(1),
        _ => intrinsic(body, op)
            .filter(|name| name.starts_with("mem"))
            .map(|_| 0),
    }
}

/// The variable that a value points into, and whether the value is the variable's own address.
fn variable_behind(
    program: &Program<'_>,
    function: Op,
    mut value: Value,
) -> Option<(Symbol, bool)> {
    /// Unreachable code may compute an address from itself.
    const MAX_LINKS: usize = 16;
    let body = program.body;
    for links in 0..MAX_LINKS {
        let op = body.defining_op(value)?;
        let name = match body.kind(op) {
            llvm::MLIR_ADDRESSOF => llvm::MlirAddressofOp::GLOBAL_NAME,
            memref::GET_GLOBAL => memref::GetGlobalOp::NAME,
            _ if moves_address(body, op) => {
                value = *body.operands(op).first()?;
                continue;
            }
            _ => return None,
        };
        return Some((
            program.resolve(function, body.attr(op, name)).ok()?,
            links == 0,
        ));
    }
    None
}
