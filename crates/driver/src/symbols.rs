//! The names and the linkage of a module's own functions and globals.

use std::collections::HashSet;

use inreg_dialects::{func, memref};
use inreg_ir::{Attr, AttrKind, Body, Name, Op};
use inreg_lower::Linkage;

use crate::{CompileOptions, Target, header, runtime};
use inreg_api::Diagnostic;

/// What lowered code, or the code that llc adds to it, may call besides the runtime. Each may also
/// end in `f` or `l`.
const C_LIBRARY: &str = "abort acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 \
    fflush floor fma fmax fmin fmod free ldexp log log10 log1p log2 malloc memcpy memmove memset pow puts round \
    roundeven sin sincos sinh sqrt tan tanh trunc";

pub(crate) fn name_of<'cx>(body: &Body<'cx>, item: Op) -> &'cx [u8] {
    body.attr(item, "sym_name")
        .and_then(|name| body.cx().as_string(name))
        .unwrap_or_default()
}

/// Whether an item is a definition that no other object file refers to.
fn is_local(body: &Body<'_>, item: Op, options: &CompileOptions) -> bool {
    let is_defined = match body.kind(item) {
        func::FUNC => body.entry_of(item, 0).is_some(),
        kind => kind == memref::GLOBAL && body.attr(item, "initial_value").is_some(),
    };
    let is_private = body
        .attr(item, "sym_visibility")
        .and_then(|word| body.cx().as_string(word))
        == Some(b"private");
    is_defined && (is_private || options.entry.is_some())
}

/// Renames the local definitions, such as an `@exp` of the user's, that calls of the C library
/// would reach.
pub(crate) fn free_library_names(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    for item in body.items() {
        let name = name_of(body, item);
        let is_taken =
            |word: &str| matches!(name.strip_prefix(word.as_bytes()), Some(b"" | b"f" | b"l"));
        let is_entry = options
            .entry
            .as_ref()
            .is_some_and(|entry| entry.as_bytes() == name);
        if is_local(body, item, options)
            && !is_entry
            && (C_LIBRARY.split(' ').any(is_taken) || runtime::mentions(name))
        {
            rename(body, item);
        }
    }
    Ok(())
}

/// Gives each public function whose results C cannot receive an entry that stores them, unless its
/// name is taken.
pub(crate) fn add_c_interfaces(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let items = body.items();
    let taken = HashSet::<&[u8]>::from_iter(
        items
            .iter()
            .filter_map(|&it| name_of(body, it).strip_prefix(b"_mlir_ciface_")),
    );
    for item in items {
        if options.entry.is_none()
            && header::needs_c_interface(body, item)
            && !taken.contains(name_of(body, item))
        {
            body.set_attr(item, cx.name("llvm.emit_c_interface"), Some(Attr::UNIT));
        }
    }
    Ok(())
}

/// Gives an item a name that nothing has, and returns that.
pub(crate) fn rename(body: &mut Body<'_>, item: Op) -> Name {
    let cx = body.cx();
    let old = name_of(body, item);
    let items = body.items();
    let mut candidates = (1..).map(|number| [old, format!(".{number}").as_bytes()].concat());
    let new = cx.name(
        candidates
            .find(|new| items.iter().all(|&item| name_of(body, item) != &new[..]))
            .expect("some name is free"),
    );
    rename_to(body, item, new);
    new
}

/// Renames an item, and all references to it.
pub(crate) fn rename_to(body: &mut Body<'_>, item: Op, new: Name) {
    let cx = body.cx();
    let old = name_of(body, item);
    body.set_attr(item, cx.name("sym_name"), Some(new.attr()));
    for op in body
        .walk(body.parent(item).expect("it is in a module"))
        .collect::<Vec<_>>()
    {
        let is_reference = |value: Attr| matches!(cx.attr(value), AttrKind::Symbol { root, nested: [] } if cx.bytes(root) == old);
        body.attrs_mut(op)
            .iter_mut()
            .filter(|attr| is_reference(attr.value))
            .for_each(|attr| attr.value = cx.symbol_attr(new));
    }
}

/// Makes local definitions internal, and says of each `func.func` what its LLVM function needs to
/// know.
pub(crate) fn settle_linkage(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    let cx = body.cx();
    for item in body.items() {
        let name = name_of(body, item);
        let is_function = body.kind(item) == func::FUNC;
        if is_local(body, item, options)
            && name != b"main"
            && body.attr(item, "llvm.linkage").is_none()
        {
            let (key, value) = if is_function {
                ("llvm.linkage", Linkage::Internal.attr(cx))
            } else {
                ("sym_visibility", cx.name("private").attr())
            };
            body.set_attr(item, cx.name(key), Some(value));
        }
        if is_function && body.entry_of(item, 0).is_none() && runtime::has_only_c_interface(name) {
            body.set_attr(item, cx.name("llvm.emit_c_interface"), Some(Attr::UNIT));
        }
        // Without unwind tables, a change of streaming mode need not ask for the vector length.
        if is_function && options.target != Target::Host {
            body.set_attr(item, cx.name("llvm.no_unwind"), Some(Attr::UNIT));
        }
    }
    Ok(())
}
