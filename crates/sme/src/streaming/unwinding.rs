//! Turning ZA off when an exception passes through the function that turned it on.
//!
//! Before a call, such a function points TPIDR2 at a buffer in its frame, for a lazy save.
//! Unwinders older than SME leave that pointer dangling, and the next user of ZA would write
//! through it. So each call that may unwind gets a cleanup that ends the use of ZA.
//!
//! ```text
//! llvm.call @f()
//!
//!   llvm.invoke @f() to ^next unwind ^cleanup
//! ^cleanup:
//!   %exception = llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>
//!   llvm.call @inreg.resume(%exception[0])
//! ```

use inreg_dialects::llvm::{self, Linkage, LlvmType};
use inreg_ir::{Block, Body, Builder, Location, Name, Op, Point, Region, Type};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Values, functions, symbol_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Property, ZaUse};

/// The personality of C, which runs cleanups for an exception of any language.
const PERSONALITY: &str = "__gcc_personality_v0";

/// The function that turns ZA off, and goes on unwinding.
const RESUME: &str = "inreg.resume";

/// What lowered code calls by itself, and what never unwinds.
fn is_library_function(name: &[u8]) -> bool {
    const NAMES: &str = "malloc aligned_alloc free abort fflush dprintf memrefCopy printI64 \
        printU64 printF32 printF64 printString printOpen printClose printComma printNewline \
        acosh asinh atanh cbrt erf erfc expm1 log1p";
    let is_it = |own: &str| matches!(name.strip_prefix(own.as_bytes()), Some(b"" | b"f"));
    name == inreg_lower::FAIL.as_bytes() || NAMES.split(' ').any(is_it)
}

/// The functions that may unwind: those from elsewhere, and those that call one or a pointer.
fn unwinding_functions(body: &Body<'_>) -> FxHashSet<Name> {
    let mut callers = FxHashMap::<Name, Vec<Name>>::default();
    let mut pending = Vec::new();
    for function in body
        .items()
        .into_iter()
        .filter_map(|op| llvm::FuncOp::of(body, op))
    {
        let name = function.sym_name();
        if function.no_unwind() || is_library_function(body.cx().bytes(name)) {
            continue;
        }
        let mut is_source = body.entry(function.body()).is_none();
        for op in body.walk(function.op) {
            match llvm::CallingLike::of(body, op).map(|call| call.callee()) {
                Some(Some(callee)) => callers.entry(callee).or_default().push(name),
                Some(None) => is_source = true,
                None => is_source |= body.kind(op) == llvm::RESUME,
            }
        }
        pending.extend(is_source.then_some(name));
    }
    let mut unwinding = FxHashSet::default();
    while let Some(name) = pending.pop() {
        unwinding.insert(name);
        pending.extend(callers.remove(&name).unwrap_or_default());
    }
    unwinding
}

/// Adds the cleanups to every function that owns ZA.
pub(super) fn add_cleanups(body: &mut Body<'_>) {
    let cx = body.cx();
    let unwinding = unwinding_functions(body);
    for function in functions(body) {
        let Some(view) =
            llvm::FuncOp::of(body, function).filter(|_| ZaUse::New.is_on(body, function))
        else {
            continue;
        };
        let may_unwind = |call: &llvm::CallOp<'_, '_>| {
            !call.no_unwind() && call.callee().is_none_or(|name| unwinding.contains(&name))
        };
        let calls = body
            .walk(function)
            .filter_map(|op| llvm::CallOp::of(body, op));
        let calls = Vec::from_iter(calls.filter(may_unwind).map(|call| call.op));
        if calls.is_empty() || view.no_unwind() {
            continue;
        }
        let region = view.body();
        if view.personality().is_none() {
            let ty = LlvmType::Function {
                result: Type::I32,
                params: &[],
                variadic: true,
            };
            declare(body, function, PERSONALITY, ty, Linkage::External);
            let personality = cx.symbol_attr(cx.name(PERSONALITY));
            body.set_attr(
                function,
                cx.name(llvm::FuncOp::PERSONALITY),
                Some(personality),
            );
        }
        define_resume(body, function);
        let e = &mut Builder::before(body, calls[0]);
        let cleanup = e.append_block(region, &[]);
        e.point = Point::End(cleanup);
        let fields = [e.pointer_type(), Type::I32];
        let ty = LlvmType::Struct {
            name: None,
            packed: false,
            fields: &fields,
        }
        .intern(cx);
        let exception = llvm::LandingpadOp::build(e).cleanup(true).value(ty);
        let exception = e.member(exception, &[0]);
        llvm::CallOp::build(e)
            .callee(cx.name(RESUME))
            .callee_operands(&[exception])
            .build(&[]);
        llvm::UnreachableOp::build(e).build(&[]);
        // Going backwards, each op is moved to a new block only once.
        for &call in calls.iter().rev() {
            invoke(body, call, cleanup);
        }
        body.refresh_inside(function);
    }
}

/// Adds a function at the start of the module of `user`, unless that has one of this name.
fn declare(
    body: &mut Body<'_>,
    user: Op,
    name: &str,
    ty: LlvmType<'_>,
    linkage: Linkage,
) -> Option<Region> {
    let cx = body.cx();
    let name = cx.name(name);
    let module = body.block_of(user).expect("the function is in a module");
    if body
        .ops(module)
        .any(|item| symbol_name(body, item) == Some(name))
    {
        return None;
    }
    let region = body.new_region();
    let mut e = Builder::before(body, user);
    e.point = e.body.start_of(module);
    e.location = Location::NOWHERE;
    llvm::FuncOp::build(&mut e, name, ty.intern(cx))
        .linkage(linkage)
        .region(region)
        .build(&[]);
    Some(region)
}

/// Defines [`RESUME`]. An `llvm.resume` would not do, as llc sets up one more lazy save before it.
fn define_resume(body: &mut Body<'_>, user: Op) {
    let cx = body.cx();
    let result = LlvmType::Void.intern(cx);
    let pointer = [LlvmType::POINTER.intern(cx)];
    let taking = |params| LlvmType::Function {
        result,
        params,
        variadic: false,
    };
    let Some(region) = declare(body, user, RESUME, taking(&pointer), Linkage::Private) else {
        return;
    };
    let steps = [("__arm_za_disable", &[][..]), ("_Unwind_Resume", &pointer)];
    let e = &mut Builder::before(body, user);
    e.location = Location::NOWHERE;
    let entry = e.append_block(region, &pointer);
    e.point = Point::End(entry);
    let exception = Values::from_slice(e.body.args(entry));
    for (name, params) in steps {
        declare(e.body, user, name, taking(params), Linkage::External);
        llvm::CallOp::build(e)
            .callee(cx.name(name))
            .callee_operands(&exception[..params.len()])
            .build(&[]);
    }
    llvm::UnreachableOp::build(e).build(&[]);
}

/// Replaces a call by an `llvm.invoke` that unwinds to `cleanup`.
fn invoke(body: &mut Body<'_>, call: Op, cleanup: Block) {
    let block = body.block_of(call).expect("the call is in a block");
    let next = body.split_block(block, body.next_op(call));
    body.refresh(call);
    let view = llvm::CallOp::new(body, call);
    let operands = Values::from_slice(view.callee_operands());
    let bundles = Values::from_slice(view.op_bundle_operands());
    let results = Values::from_slice(body.results(call));
    let decl = body.cx().op_decl(llvm::INVOKE).expect("it is built in");
    let mut attrs = body.attrs(call).to_vec();
    attrs.retain(|attr| decl.attr_index(attr.name).is_some());

    let e = &mut Builder::before(body, call);
    let types = e.types(&results);
    let new = llvm::InvokeOp::build(e)
        .callee_operands(&operands)
        .op_bundle_operands(&bundles)
        .edge(next, &[])
        .edge(cleanup, &[])
        .build(&types);
    for attr in attrs {
        body.set_attr(new, attr.name, Some(attr.value));
    }
    if let Some(&old) = results.first() {
        body.replace_later(old, body.result(new));
    }
    body.remove(call);
}
