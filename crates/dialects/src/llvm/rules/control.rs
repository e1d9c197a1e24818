//! Rules of branches, calls and exception handling.

use inreg_ir::{AttrKind, Check, Op, Type, Value, Verdict, ensure};

use super::{is_pointer, resolve};
use crate::llvm::names::BUNDLE_OPERANDS;
use crate::llvm::{
    BITCAST, BitcastOp, BundlesLike, CallIntrinsicOp, CallOp, CallingLike, FUNC, FuncOp,
    InlineAsmOp, InvokeOp, LANDINGPAD, LandingpadOp, LlvmType, MLIR_ADDRESSOF, MLIR_ALIAS,
    MLIR_IFUNC, MLIR_ZERO, MlirAliasOp, MlirIfuncOp, SwitchOp, TailCall, WeightedLike,
};

pub(super) fn branch_weights(check: &Check<'_>, op: Op) -> Verdict {
    let weights = WeightedLike::new(check.body, op).branch_weights();
    let weights = weights.map_or(0, |weights| weights.len());
    let edges = check.body.edges(op).len();
    ensure!(
        weights == 0 || weights == edges,
        "has {weights} branch weight(s) for {edges} successor(s)"
    );
    Ok(())
}

pub(super) fn switch(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let switch = SwitchOp::new(check.body, op);
    let ty = check.body.ty(switch.value());
    let cases = check.body.edges(op).len() as u64 - 1;
    let values = match switch.case_values().map(|values| cx.attr(values)) {
        Some(AttrKind::Dense { ty: shaped, .. }) if cx.element_or_self(shaped) == ty => {
            cx.ty(shaped).element_count()
        }
        Some(_) => {
            return Err(format!(
                "needs 'case_values' to be dense and of {}",
                cx.show_type(ty)
            ));
        }
        None => Some(0),
    };
    ensure!(
        values == Some(cases),
        "needs one value for each of its {cases} case(s)"
    );
    Ok(())
}

fn enclosing_function(check: &Check<'_>, op: Op) -> Option<Op> {
    check
        .body
        .ancestors(op)
        .find(|&ancestor| check.body.kind(ancestor) == FUNC)
}

pub(super) fn return_(check: &Check<'_>, op: Op) -> Verdict {
    let signature = enclosing_function(check, op)
        .map(|function| FuncOp::new(check.body, function).function_type());
    match signature.map(|signature| LlvmType::of(check.cx, signature)) {
        Some(LlvmType::Function { result, .. }) => returned(check, check.body.operands(op), result),
        _ => Ok(()),
    }
}

/// Checks the value, or its absence, against a function's result type.
fn returned(check: &Check<'_>, values: &[Value], wanted: Type) -> Verdict {
    let cx = check.cx;
    let found = values.first().map(|&value| check.body.ty(value));
    if found == Some(wanted).filter(|&wanted| LlvmType::of(cx, wanted) != LlvmType::Void) {
        return Ok(());
    }
    let found = found.map_or_else(|| "no value".into(), |found| cx.show_type(found));
    Err(format!(
        "has {found} where the function returns {}",
        cx.show_type(wanted)
    ))
}

/// Checks a call's arguments and result against a function type, and says whether that is variadic.
fn matches_signature(
    check: &Check<'_>,
    op: Op,
    arguments: &[Value],
    signature: Type,
) -> Result<bool, String> {
    let cx = check.cx;
    let body = check.body;
    let LlvmType::Function {
        result,
        params,
        variadic,
    } = LlvmType::of(cx, signature)
    else {
        return Err(format!(
            "calls something of {}, which is no function type",
            cx.show_type(signature)
        ));
    };
    let fixed = if variadic {
        params.len()
    } else {
        arguments.len()
    };
    if !body.types(arguments).take(fixed).eq(params.iter().copied()) {
        return Err(format!(
            "passes {} to {}",
            cx.show_types(body.types(arguments)),
            cx.show_type(signature)
        ));
    }
    returned(check, body.results(op), result).map(|()| variadic)
}

/// What `call` and `invoke` share. Gives the arguments, and whether the op states a variadic type.
fn calling<'a>(check: &Check<'a>, op: Op) -> Result<(&'a [Value], bool), String> {
    let call = CallingLike::new(check.body, op);
    let arguments = match call.callee_operands() {
        arguments if call.callee().is_some() => arguments,
        [address, arguments @ ..] if is_pointer(check, check.body.ty(*address)) => arguments,
        _ => return Err("needs a 'callee', or a pointer as its first operand".into()),
    };
    let Some(stated) = call.var_callee_type() else {
        return Ok((arguments, false));
    };
    ensure!(
        matches_signature(check, op, arguments, stated)?,
        "needs 'var_callee_type' to be variadic"
    );
    Ok((arguments, true))
}

pub(super) fn call(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let callee = check.body.attr(op, CallOp::CALLEE);
    let (arguments, states_type) = calling(check, op)?;
    let Some(callee) = callee else { return Ok(()) };
    let symbol = resolve(check, op, callee, &[FUNC, MLIR_IFUNC, MLIR_ALIAS])?;
    let key = match symbol.kind {
        FUNC => FuncOp::FUNCTION_TYPE,
        MLIR_IFUNC => MlirIfuncOp::I_FUNC_TYPE,
        _ => MlirAliasOp::ALIAS_TYPE,
    };
    // A callee without a type has an error of its own.
    let Some(signature) = cx.find(symbol.attrs, key).and_then(|ty| cx.as_type(ty)) else {
        return Ok(());
    };
    let is_variadic = matches_signature(check, op, arguments, signature)?;
    ensure!(
        states_type || !is_variadic,
        "calls a variadic function, so it needs 'vararg({})'",
        cx.show_type(signature)
    );
    Ok(())
}

pub(super) fn invoke(check: &Check<'_>, op: Op) -> Verdict {
    let body = check.body;
    calling(check, op)?;
    let lands = body
        .first_op(InvokeOp::new(body, op).unwind_dest().target)
        .is_some_and(|first| body.kind(first) == LANDINGPAD);
    ensure!(
        lands,
        "unwinds to a block that does not start with 'llvm.landingpad'"
    );
    Ok(())
}

pub(super) fn bundles(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let body = check.body;
    let bundles = BundlesLike::new(body, op);
    let operands = body.operand_group(op, BUNDLE_OPERANDS).len() as i64;
    let sizes = bundles.op_bundle_sizes().unwrap_or_default();
    let sizes = sizes.iter().copied();
    let adds_up = sizes.clone().all(|size| size >= 0) && sizes.clone().sum::<i64>() == operands;
    ensure!(
        adds_up,
        "needs 'op_bundle_sizes' to add up to its {operands} bundle operand(s)"
    );
    let tags = bundles.op_bundle_tags().unwrap_or_default();
    let is_tagged =
        tags.len() == sizes.count() && tags.iter().all(|&tag| cx.as_string(tag).is_some());
    ensure!(
        is_tagged,
        "needs one string in 'op_bundle_tags' for each bundle"
    );
    Ok(())
}

pub(super) fn call_intrinsic(check: &Check<'_>, op: Op) -> Verdict {
    let name = check
        .cx
        .bytes(CallIntrinsicOp::new(check.body, op).intrin());
    ensure!(
        name.starts_with(b"llvm."),
        "needs the name of an intrinsic, which starts with 'llvm.'"
    );
    Ok(())
}

pub(super) fn inline_asm(check: &Check<'_>, op: Op) -> Verdict {
    let kind = InlineAsmOp::new(check.body, op).tail_call_kind();
    ensure!(kind != TailCall::Musttail, "cannot be 'musttail'");
    Ok(())
}

pub(super) fn landingpad(check: &Check<'_>, op: Op) -> Verdict {
    let body = check.body;
    let pad = LandingpadOp::new(body, op);
    let clauses = pad.clauses();
    let is_handled = enclosing_function(check, op)
        .is_none_or(|function| FuncOp::new(body, function).personality().is_some());
    ensure!(is_handled, "is in a function that has no 'personality'");
    ensure!(
        !clauses.is_empty() || pad.cleanup(),
        "needs a clause or 'cleanup'"
    );
    for (index, &clause) in clauses.iter().enumerate() {
        let is_from = |value, kind| body.defining_op(value).filter(|&op| body.kind(op) == kind);
        let uncast =
            is_from(clause, BITCAST).map_or(clause, |cast| BitcastOp::new(body, cast).arg());
        let is_fit = matches!(LlvmType::of(check.cx, body.ty(clause)), LlvmType::Array { .. })
            || is_from(uncast, MLIR_ADDRESSOF).or(is_from(clause, MLIR_ZERO)).is_some()
            // A value in no block is a constant read from LLVM IR.
            || body.defining_block(clause).is_none();
        ensure!(
            is_fit,
            "needs clause #{index} to be null or the address of a global"
        );
    }
    Ok(())
}
