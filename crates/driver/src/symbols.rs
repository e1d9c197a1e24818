//! The names and the linkage of a module's own functions and globals.

use std::collections::HashMap;

use inreg_analysis::is_exported;
use inreg_api::Diagnostic;
use inreg_dialects::llvm::{self, Linkage};
use inreg_dialects::{func, memref};
use inreg_ir::{Attr, AttrKind, Body, Name, Op, Type, symbol_references};
use inreg_lower::convention::{EMIT_C_INTERFACE, LINKAGE, function_attr};
use inreg_rewrite::{cannot_lower, symbol_name};

use crate::{CompileOptions, runtime};

/// What lowered code, or the code that llc adds to it, may call besides the runtime. Each may also
/// end in `f` or `l`.
const C_LIBRARY: &str = "abort acos acosh aligned_alloc asin asinh atan atan2 atanh cbrt ceil cos \
    cosh erf erfc exp exp10 exp2 expm1 fflush floor fma fmax fmin fmod free ldexp log log10 log1p \
    log2 malloc memcpy memmove memset pow puts round roundeven sin sincos sinh sqrt tan tanh trunc";

pub(crate) fn name_of<'cx>(body: &Body<'cx>, item: Op) -> &'cx [u8] {
    symbol_name(body, item).map_or(b"", |name| body.cx().bytes(name))
}

pub(crate) fn has_local_linkage(body: &Body<'_>, function: Op) -> bool {
    function_attr(body, function, llvm::FuncOp::LINKAGE)
        .and_then(|it| llvm::attrs::LinkageAttr::of(body.cx(), it))
        .is_some_and(|it| matches!(it.value(), Linkage::Private | Linkage::Internal))
}

/// Whether an item is a definition that no other object file refers to.
fn is_local(body: &Body<'_>, item: Op, options: &CompileOptions) -> bool {
    let is_hidden = || {
        has_local_linkage(body, item) && body.attr(item, EMIT_C_INTERFACE).is_none()
            || !is_exported(body, item)
    };
    let function =
        func::FuncOp::of(body, item).map(|it| (body.entry(it.body()).is_some(), is_hidden()));
    let private = Some(body.cx().name("private"));
    let global = memref::GlobalOp::of(body, item)
        .map(|it| (it.initial_value().is_some(), it.sym_visibility() == private));
    function.or(global).is_some_and(|(is_defined, is_private)| {
        is_defined && (is_private || options.entry.is_some())
    })
}

/// Ops that are kept as text cannot be compiled. In a module that has some, this removes the local
/// definitions that nothing reaches, and from a program the texts between its functions as well.
pub(crate) fn drop_unreached_text(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    if !body.walk_all().any(|op| body.is_kept_as_text(op)) {
        return Ok(());
    }
    let cx = body.cx();
    let entry = options.entry.as_ref().map(String::as_bytes);
    let mut unreached = HashMap::new();
    let mut worklist = Vec::new();
    for item in body.items() {
        let name = name_of(body, item);
        if entry.is_some() && body.is_kept_as_text(item) && body.results(item).is_empty() {
            body.remove(item);
        } else if is_local(body, item, options) && Some(name) != entry && name != b"main" {
            unreached.insert(name, item);
        } else {
            worklist.push(item);
        }
    }
    while let Some(item) = worklist.pop() {
        for attr in symbol_references(cx, body.walk(item).flat_map(|op| body.attrs(op))) {
            if let AttrKind::Symbol { root, .. } = cx.attr(attr) {
                worklist.extend(unreached.remove(cx.bytes(root)));
            }
        }
    }
    for item in body.items() {
        if unreached.get(name_of(body, item)) == Some(&item) {
            body.remove(item);
        }
    }
    Ok(())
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

/// Refuses an op whose call of the C library would reach a public function of the module, which
/// cannot be renamed.
pub(crate) fn check_library_calls(
    body: &mut Body<'_>,
    _: &CompileOptions,
) -> Result<(), Diagnostic> {
    let items = body.items().into_iter();
    let mut defined: Vec<&[u8]> = items
        .filter(|&item| body.kind(item) == func::FUNC && body.entry_of(item, 0).is_some())
        .map(|item| name_of(body, item))
        .collect();
    defined.sort_unstable();
    for op in body.walk_all() {
        if let Some(name) = library_call(body, op)
            && defined.binary_search(&name.as_bytes()).is_ok()
        {
            let why =
                format!("it calls the C library's '{name}', which the module's own would replace");
            let advice = "rename that function, or make it private";
            return Err(cannot_lower(body, op, format!("{why}; {advice}")));
        }
    }
    Ok(())
}

/// The function of the C library that an op on floats may become.
fn library_call(body: &Body<'_>, op: Op) -> Option<String> {
    let stem = inreg_lower::library_name(body.kind(op))?;
    let suffix = match body
        .cx()
        .element_or_self(body.ty(*body.operands(op).first()?))
    {
        Type::F64 => "",
        Type::F32 | Type::F16 | Type::BF16 => "f",
        _ => "l",
    };
    Some(format!("{stem}{suffix}"))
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
    body.set_attr(item, cx.name(func::FuncOp::SYM_NAME), Some(new.attr()));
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

/// Makes local definitions internal, and has declarations call the runtime under the names that it
/// has.
pub(crate) fn settle_linkage(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    let cx = body.cx();
    for item in body.items() {
        let name = name_of(body, item);
        let is_function = body.kind(item) == func::FUNC;
        let has_linkage = function_attr(body, item, llvm::FuncOp::LINKAGE).is_some();
        if is_local(body, item, options) && name != b"main" && !has_linkage {
            let (key, value) = if is_function {
                (
                    LINKAGE,
                    llvm::attrs::LinkageAttr::build(cx, Linkage::Internal).build(),
                )
            } else {
                (memref::GlobalOp::SYM_VISIBILITY, cx.name("private").attr())
            };
            body.set_attr(item, cx.name(key), Some(value));
        }
        if is_function && body.entry_of(item, 0).is_none() && runtime::has_only_c_interface(name) {
            body.set_attr(item, cx.name(EMIT_C_INTERFACE), Some(Attr::UNIT));
        }
    }
    Ok(())
}
