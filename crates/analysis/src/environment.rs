//! What the function and the module around an op say about it.

use inreg_dialects::llvm::{self, dlti};
use inreg_dialects::{func, ll};
use inreg_ir::{
    Attr, AttrKind, Body, Context, NamedAttr, Op, Symbols, Traits, Type, TypeKind, Value,
};

bitflags::bitflags! {
    /// What limits the moving of code in a function, beyond the effects of its ops.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Restrictions: u8 {
        /// The rounding mode may change and exception flags are read, so no floating-point op may
        /// move.
        const STRICT_FP = 1;
        /// Threads run it in step, so no new branch may come before an op that says where they
        /// converge.
        const CONVERGENT = 1 << 1;
        /// A sanitizer checks its accesses, so none may be added to a path, even to memory that is
        /// known to exist.
        const SANITIZED = 1 << 2;
    }
}

impl Restrictions {
    /// Those of any function that `root` is, is in, or holds.
    pub fn within(body: &Body<'_>, root: Op) -> Self {
        if body.has(root, Traits::FUNCTION) {
            return Self::at(body, root);
        }
        let functions = body
            .walk(root)
            .filter(|&op| op == root || body.has(op, Traits::FUNCTION));
        functions.map(|function| Self::at(body, function)).collect()
    }

    /// Whether they keep an op that has no effects from being moved, folded, merged or dropped.
    #[inline]
    pub fn pins(self, body: &Body<'_>, op: Op) -> bool {
        self.contains(Self::STRICT_FP) && computes_on_floats(body, op)
    }

    /// Those of the function that `op` is, or is in.
    pub fn at(body: &Body<'_>, op: Op) -> Self {
        let mut around = std::iter::once(op).chain(body.ancestors(op));
        let Some(function) = around.find(|&op| body.has(op, Traits::FUNCTION)) else {
            return Self::empty();
        };
        let restriction = |word: &[u8]| match word {
            b"strictfp" => Self::STRICT_FP,
            b"convergent" => Self::CONVERGENT,
            _ if word.starts_with(b"sanitize_") => Self::SANITIZED,
            _ => Self::empty(),
        };
        function_attributes(body.cx(), body.attrs(function))
            .map(restriction)
            .collect()
    }
}

fn computes_on_floats(body: &Body<'_>, op: Op) -> bool {
    let cx = body.cx();
    let is_float = |&value: &Value| {
        matches!(
            cx.ty(cx.element_or_self(body.ty(value))),
            TypeKind::Float(_)
        )
    };
    let operands = body.operands(op);
    !operands.is_empty()
        && body.has(op, Traits::SPECULATABLE)
        && operands.iter().chain(body.results(op)).any(is_float)
}

/// The names of a function's or a call's LLVM attributes. MLIR has some as attributes of the op,
/// and lists the others in `passthrough`. LLVM IR has a dictionary of them.
pub(crate) fn function_attributes<'a>(
    cx: &'a Context,
    attrs: &'a [NamedAttr],
) -> impl Iterator<Item = &'a [u8]> {
    let unprefixed = |attr: &NamedAttr| {
        let name = cx.bytes(attr.name);
        name.strip_prefix(b"llvm.").unwrap_or(name)
    };
    let lists = attrs
        .iter()
        .filter(move |attr| unprefixed(attr) == llvm::FuncOp::PASSTHROUGH.as_bytes());
    let listed = lists.flat_map(|list| cx.as_array(list.value).unwrap_or_default());
    let dictionary = cx
        .find(attrs, ll::ATTRIBUTES)
        .and_then(|all| cx.as_entries(all));
    attrs
        .iter()
        .chain(dictionary.unwrap_or_default())
        .map(unprefixed)
        .chain(listed.filter_map(|&entry| cx.as_string(entry)))
}

/// The symbol that a direct call names.
pub(crate) fn callee(body: &Body<'_>, op: Op) -> Option<Attr> {
    let is_call = body.kind(op) == func::CALL || llvm::CallingLike::of(body, op).is_some();
    is_call
        .then(|| body.attr(op, func::CallOp::CALLEE))
        .flatten()
}

/// Whether `op` calls a function like `setjmp`. Any later call may then come back to `op`, and
/// memory stays as that later call left it.
pub fn may_return_twice(body: &Body<'_>, symbols: &Symbols, op: Op) -> bool {
    let cx = body.cx();
    if body.kind(op) != func::CALL && llvm::CallingLike::of(body, op).is_none() {
        return false;
    }
    let says_so = |attrs| function_attributes(cx, attrs).any(|word| word == b"returns_twice");
    let callee_does = |callee| {
        let is_well_known = matches!(cx.attr(callee), AttrKind::Symbol { root, .. } if is_like_setjmp(cx.bytes(root)));
        is_well_known
            || symbols
                .lookup(body, op, callee)
                .is_some_and(|symbol| says_so(symbol.attrs))
    };
    says_so(body.attrs(op)) || callee(body, op).is_some_and(callee_does)
}

/// A `func.func` has no attribute for returning twice, so the C library's names count too.
fn is_like_setjmp(name: &[u8]) -> bool {
    let underscores = name.iter().take_while(|&&byte| byte == b'_').count();
    matches!(
        &name[underscores..],
        b"setjmp"
            | b"sigsetjmp"
            | b"savectx"
            | b"vfork"
            | b"getcontext"
            | b"swapcontext"
            | b"llvm.eh.sjlj.setjmp"
    )
}

/// Whether other threads may see memory that this thread allocates with the memref type `ty`, as
/// they do a GPU's workgroup memory. Only the default memory space, and one that is called private,
/// is known not to be shared: what a number means depends on the target.
pub fn is_shared(cx: &Context, ty: Type) -> bool {
    let (TypeKind::MemRef {
        space: Some(space), ..
    }
    | TypeKind::UnrankedMemRef {
        space: Some(space), ..
    }) = cx.ty(ty)
    else {
        return false;
    };
    !matches!(
        cx.show_attr(space).as_str(),
        "#gpu.address_space<private>"
            | "#spirv.storage_class<Function>"
            | "#spirv.storage_class<Private>"
    )
}

/// The width of `index` at `op`: what the nearest `dlti.dl_spec` that names it says, or else 64.
/// Arithmetic on `index` wraps at this width. This looks at every op around `op`, so ask once for a
/// function.
pub fn index_bits(body: &Body<'_>, op: Op) -> u32 {
    let cx = body.cx();
    let around = std::iter::once(op)
        .chain(body.ancestors(op))
        .map(|op| body.attrs(op));
    let outer = body.outer().map(|outer| &outer.attrs[..]);
    around
        .chain(outer)
        .filter_map(|attrs| cx.find(attrs, llvm::DataLayout::SPEC_ATTR))
        .flat_map(|spec| dlti::entries(cx, spec))
        .find(|&(key, _)| cx.as_type(key) == Some(Type::INDEX))
        .and_then(|(_, bits)| u32::try_from(cx.as_int(bits)?).ok())
        .filter(|&bits| bits != 0)
        .unwrap_or(64)
}

/// Whether code outside the module may call a function by its name. That includes a private
/// function that has an entry for C, or a linkage of its own.
pub fn is_exported(body: &Body<'_>, function: Op) -> bool {
    let visibility = func::FuncOp::of(body, function).and_then(func::FuncOp::sym_visibility);
    visibility.is_none_or(|name| body.cx().bytes(name) != b"private")
        || [
            llvm::names::EMIT_C_INTERFACE,
            llvm::names::LINKAGE,
            llvm::FuncOp::LINKAGE,
        ]
        .iter()
        .any(|name| body.attr(function, name).is_some())
}
