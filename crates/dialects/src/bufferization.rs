//! The bufferization dialect: the border between tensors and memrefs.

use inreg_ir::decl::{EffectKind, OpVerifier};
use inreg_ir::{Attr, Body, Check, Context, NamedAttr, Op, Traits, Type, Verdict, ensure};

use crate::rules::{expect_count, expect_types};
use crate::tensor::{dynamic_sizes, expect_alike, is_tensor};

declarations!("bufferization");

/// On a tensor argument: whether the function may overwrite it.
pub const WRITABLE: &str = "bufferization.writable";
/// On a tensor argument: `"none"`, `"read"`, `"write"` or `"read-write"`.
pub const ACCESS: &str = "bufferization.access";
/// On a tensor argument: the layout of the memref that it becomes.
pub const BUFFER_LAYOUT: &str = "bufferization.buffer_layout";
/// On an op that allocates or frees: the program manages that memory itself.
const MANUAL_DEALLOCATION: &str = "bufferization.manual_deallocation";

const RULES: &[(&str, OpVerifier)] = &[
    ("bufferization.alloc_tensor", alloc_tensor),
    ("bufferization.conversion", conversion),
    ("bufferization.materialize", materialize),
    ("bufferization.dealloc", dealloc),
];

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, RULES);
    let hooks = cx.hooks_mut();
    hooks
        .type_derivations
        .insert("bufferization.flag", |_, _| Some(Type::I1));
    hooks
        .dialect_attr_verifiers
        .insert("bufferization", op_attribute);
}

fn alloc_tensor(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let wanted = if AllocTensorOp::new(body, op).copy().is_none() {
        dynamic_sizes(cx, body.ty(body.result(op)))
    } else {
        0
    };
    expect_count(
        "size(s), one for each '?' that no copy gives",
        wanted,
        AllocTensorOp::new(body, op).dynamic_sizes().len(),
    )
}

fn conversion(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    expect_alike(cx, body.ty(body.operands(op)[0]), body.ty(body.result(op)))
}

fn materialize(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let view = MaterializeInDestinationOp::new(body, op);
    let [source, dest] = [view.source(), view.dest()].map(|it| body.ty(it));
    let is_value = is_tensor(cx, dest);
    let has = |attr| body.attr(op, attr).is_some();
    expect_types(
        cx,
        "the results",
        is_value.then_some(dest).into_iter(),
        body.types(body.results(op)),
    )?;
    ensure!(
        !is_value || !(has("restrict") || has("writable")),
        "takes 'restrict' and 'writable' only for a memref"
    );
    ensure!(
        is_value || has("writable"),
        "needs its memref to be marked 'writable'"
    );
    ensure!(
        cx.ty(source).shape().is_some() == cx.ty(dest).shape().is_some(),
        "needs both ranks or neither"
    );
    expect_alike(cx, source, dest)
}

fn dealloc(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let count = |group| body.operand_group(op, group).len();
    expect_count(
        "condition(s), one for each memref",
        count("memrefs"),
        count("conditions"),
    )?;
    expect_count(
        "result(s), one for each retained memref",
        count("retained"),
        body.results(op).len(),
    )
}

fn op_attribute(&Check { cx, body, .. }: &Check<'_>, op: Op, attr: NamedAttr) -> Verdict {
    let name = cx.show_name(attr.name);
    ensure!(
        name == MANUAL_DEALLOCATION,
        "cannot have the attribute '{name}'"
    );
    let manages = |kind| matches!(kind, EffectKind::Allocates | EffectKind::Frees);
    let may_manage = body
        .decl(op)
        .is_none_or(|decl| decl.effects.iter().any(|effect| manages(effect.kind)));
    ensure!(may_manage, "has '{name}', but neither allocates nor frees");
    Ok(())
}

/// Checks a `bufferization.*` attribute on an argument of `function`.
pub(crate) fn argument_attribute(body: &Body<'_>, function: Op, attr: NamedAttr) -> Verdict {
    let cx = body.cx();
    let name = body.cx().show_name(attr.name);
    match &*name {
        WRITABLE => {
            ensure!(
                matches!(attr.value, Attr::TRUE | Attr::FALSE),
                "needs '{name}' to be true or false"
            );
            ensure!(
                body.has(function, Traits::FUNCTION) && body.entry_of(function, 0).is_some(),
                "has '{name}', but no body"
            );
        }
        ACCESS => {
            let is_known = matches!(
                cx.as_string(attr.value),
                Some(b"none" | b"read" | b"write" | b"read-write")
            );
            ensure!(
                is_known,
                "needs '{name}' to be \"none\", \"read\", \"write\" or \"read-write\""
            );
        }
        BUFFER_LAYOUT => {}
        _ if !name.starts_with("bufferization.") => {}
        _ => return Err(format!("cannot have '{name}' on an argument")),
    }
    Ok(())
}
