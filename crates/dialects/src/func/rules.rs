//! Functions, returns and calls agree on signatures.

use inreg_ir::decl::OpVerifier;
use inreg_ir::{Body, Check, Op, Type, Value, Verdict, ensure};

use super::{CallIndirectOp, CallOp, ConstantOp, FUNC, FuncOp, signature};
use crate::rules::{expect_arguments, expect_type, expect_types, has_dialect_prefix};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("func.func", function),
    ("func.return", returns),
    ("func.call", |check, op| {
        call(
            check.body,
            op,
            referenced_type(check, op, CallOp::CALLEE)?,
            check.body.operands(op),
        )
    }),
    ("func.call_indirect", |check, op| {
        let view = CallIndirectOp::new(check.body, op);
        call(
            check.body,
            op,
            check.body.ty(view.callee()),
            view.callee_operands(),
        )
    }),
    ("func.constant", constant),
];

fn function(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (inputs, results) = signature(body, op);
    for (attr, what, count) in [
        (FuncOp::ARG_ATTRS, "argument", inputs.len()),
        (FuncOp::RES_ATTRS, "result", results.len()),
    ] {
        let Some(dicts) = body.attr(op, attr).and_then(|dicts| cx.as_array(dicts)) else {
            continue;
        };
        ensure!(
            dicts.len() == count,
            "has {count} {what}(s), but {} dictionaries in '{attr}'",
            dicts.len()
        );
        for &entry in dicts
            .iter()
            .filter_map(|&dict| cx.as_entries(dict))
            .flatten()
        {
            let name = entry.name;
            if attr == FuncOp::ARG_ATTRS {
                crate::bufferization::argument_attribute(body, op, entry)?;
            }
            let shown = || cx.show_name(name);
            ensure!(
                has_dialect_prefix(cx, name),
                "needs a dialect's prefix on the {what} attribute '{}'",
                shown()
            );
        }
    }
    if body.entry_of(op, 0).is_some() {
        return expect_arguments(body, op, 0, inputs.iter().copied());
    }
    let visibility = body
        .attr(op, FuncOp::SYM_VISIBILITY)
        .and_then(|visibility| cx.as_string(visibility));
    ensure!(
        visibility.is_some_and(|word| word != b"public"),
        "has no body, so it must be 'private' or 'nested'"
    );
    Ok(())
}

fn returns(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (_, results) = signature(
        body,
        body.parent(op)
            .expect("a return is declared to be in a function"),
    );
    expect_types(
        cx,
        "to return its function's",
        results.iter().copied(),
        body.types(body.operands(op)),
    )
}

/// The type of the function that the op's attribute `attr` names.
fn referenced_type(check: &Check<'_>, op: Op, attr: &str) -> Result<Type, String> {
    let cx = check.cx;
    let reference = check
        .body
        .attr(op, attr)
        .expect("the reference is declared");
    let function = check
        .symbol(op, reference)
        .filter(|symbol| symbol.kind == FUNC);
    let ty =
        function.and_then(|function| cx.as_type(cx.find(function.attrs, FuncOp::FUNCTION_TYPE)?));
    ty.ok_or_else(|| {
        format!(
            "refers to {}, which is not a function of this module",
            cx.show_attr(reference)
        )
    })
}

fn call(body: &Body<'_>, op: Op, callee: Type, arguments: &[Value]) -> Verdict {
    let cx = body.cx();
    // A callee without a function type fails its own check.
    let Some((inputs, results)) = cx.signature(callee) else {
        return Ok(());
    };
    expect_types(
        cx,
        "the callee's arguments",
        inputs.iter().copied(),
        body.types(arguments),
    )?;
    expect_types(
        cx,
        "the callee's results",
        results.iter().copied(),
        body.types(body.results(op)),
    )
}

fn constant(check: &Check<'_>, op: Op) -> Verdict {
    let found = check.body.ty(check.body.result(op));
    expect_type(
        check.cx,
        "the function's type",
        referenced_type(check, op, ConstantOp::VALUE)?,
        found,
    )
}
