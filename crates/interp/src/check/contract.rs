//! What the callers of a function may pass to it.
//!
//! A tool sees all calls of a private function, and may rely on what they pass. It records that in
//! attributes of the parameters, so those of the second version bind the inputs too. If it has put
//! a constant in the place of a parameter, the function is right only as its callers use it.

use inreg_dialects::llvm::attrs::ConstantRangeAttr;
use inreg_dialects::llvm::{self, names};
use inreg_ir::{Attr, AttrKind, Context, Op, Traits, Type};

use crate::cell::low_bits;
use crate::program::{Linkage, Program, Symbol};

#[derive(Clone, Copy, Default)]
pub(super) struct Parameter {
    /// Whether no other pointer reaches what it points to.
    pub(super) is_exclusive: bool,
    /// Whether the caller has no use for what it points to afterwards.
    pub(super) is_copy: bool,
    pub(super) is_read_only: bool,
    pub(super) is_never_null: bool,
    pub(super) align: u64,
    /// Half-open, and it may wrap around.
    range: Option<(u64, u64)>,
}

impl Parameter {
    /// `attr` gives an attribute of a parameter, or of a result.
    pub(super) fn new(cx: &Context, attr: impl Fn(&str) -> Option<Attr>) -> Self {
        let has = |names: &[&str]| names.iter().any(|name| attr(name).is_some());
        Self {
            is_exclusive: has(&[names::NO_ALIAS, names::BY_VALUE, names::STRUCT_RETURN]),
            is_copy: has(&[names::BY_VALUE]),
            is_read_only: has(&[names::READ_ONLY, names::READ_NONE]),
            is_never_null: has(&[
                names::NON_NULL,
                names::DEREFERENCEABLE,
                names::BY_VALUE,
                names::STRUCT_RETURN,
            ]),
            align: attr(names::ALIGN)
                .and_then(|align| cx.as_int(align))
                .unwrap_or(1)
                .max(1) as u64,
            range: attr(names::RANGE).and_then(|range| bounds(cx, range)),
        }
    }

    /// An integer itself if it may be passed, and otherwise one that may.
    pub(super) fn within_range(self, bits: u64, width: u32) -> u64 {
        let Some((lower, upper)) = self.range else {
            return bits;
        };
        let count = upper.wrapping_sub(lower) & low_bits(width);
        let offset = bits.wrapping_sub(lower) & low_bits(width);
        lower.wrapping_add(offset.checked_rem(count).unwrap_or(0)) & low_bits(width)
    }
}

/// The bounds of a range, which LLVM IR's reader keeps as text such as `i32 0, 256`.
fn bounds(cx: &Context, range: Attr) -> Option<(u64, u64)> {
    let Some(text) = cx.as_string(range) else {
        let bound = |name| cx.as_int(cx.field(range, name)?).map(|bound| bound as u64);
        return bound(ConstantRangeAttr::LOWER).zip(bound(ConstantRangeAttr::UPPER));
    };
    let (lower, upper) = str::from_utf8(text).ok()?.split_once(',')?;
    let bound = |text: &str| Some(text.split_whitespace().last()?.parse::<i128>().ok()? as u64);
    bound(lower).zip(bound(upper))
}

/// The types of a function's parameters, with what may be passed for each.
pub(super) fn parameters(versions: [(&Program<'_>, Symbol); 2]) -> Vec<(Type, Parameter)> {
    let [(before, function), (after, counterpart)] = versions;
    let is_private = before.linkage(before.op(function)) == Linkage::Private;
    let types = before
        .signature(function)
        .map_or(&[][..], |signature| signature.parameters);
    let parameter = |(index, &ty)| {
        let attr = |name: &str| {
            let inferred = after.parameter_attr(after.op(counterpart), index, name);
            inferred.filter(|_| is_private).or(before.parameter_attr(
                before.op(function),
                index,
                name,
            ))
        };
        (ty, Parameter::new(before.body.cx(), attr))
    };
    types.iter().enumerate().map(parameter).collect()
}

/// Whether the second version of a private function has dropped its use of a parameter for which
/// all its callers pass a constant, or leaves it to them to know its result.
pub(super) fn is_specialized(versions: [(&Program<'_>, Symbol); 2], calls: &[Op]) -> bool {
    let [(before, function), (after, _)] = versions;
    if calls.is_empty() || before.linkage(before.op(function)) != Linkage::Private {
        return false;
    } else if versions.map(returns_only_poison) == [false, true] {
        return true;
    }
    let [first, second] = versions.map(|(program, symbol)| {
        let body = program.body;
        let op = program.op(symbol);
        let parameters = body
            .entry_of(op, 0)
            .map_or(&[][..], |entry| body.args(entry));
        let used =
            rustc_hash::FxHashSet::from_iter(body.walk(op).flat_map(|op| body.used_values(op)));
        Vec::from_iter(parameters.iter().map(|parameter| used.contains(parameter)))
    });
    let body = after.body;
    let is_constant = |call: Op, index: usize| {
        let source = body
            .operands(call)
            .get(index)
            .and_then(|&argument| body.defining_op(argument));
        source.is_some_and(|op| body.block_of(op).is_none() || body.has(op, Traits::CONSTANT))
    };
    (0..first.len()).any(|index| {
        first[index] && !second[index] && calls.iter().all(|&call| is_constant(call, index))
    })
}

fn returns_only_poison((program, function): (&Program<'_>, Symbol)) -> bool {
    let body = program.body;
    let is_poison = |&value| {
        body.defining_op(value)
            .is_some_and(|op| matches!(body.kind(op), llvm::MLIR_POISON | llvm::MLIR_UNDEF))
    };
    let returns = body
        .walk(program.op(function))
        .filter(|&op| body.kind(op) == llvm::RETURN);
    let mut results = returns.flat_map(|op| body.operands(op)).peekable();
    results.peek().is_some() && results.all(is_poison)
}

/// Each direct call in a module, with its callee.
pub(super) fn direct_calls<'a>(
    program: &'a Program<'a>,
) -> impl Iterator<Item = (Symbol, Op)> + 'a {
    let body = program.body;
    body.walk_all().filter_map(move |op| {
        let callee = body.attr(op, inreg_dialects::func::CallOp::CALLEE)?;
        let is_symbol = matches!(body.cx().attr(callee), AttrKind::Symbol { .. });
        Some((
            program
                .resolve(op, Some(callee))
                .ok()
                .filter(|_| is_symbol)?,
            op,
        ))
    })
}
