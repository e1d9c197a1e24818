//! Rules of the ops that allocate, address and access memory.

use inreg_ir::{Check, Op, Type, Verdict, ensure};

use super::{is_pointer, operand_type, required, required_type, result_type};
use crate::llvm::constraints::is_loadable;
use crate::llvm::{DataLayout, Gep, GepIndex, LlvmType};

pub(super) fn alloca(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let ty = required_type(check, op, "elem_type");
    let is_target = matches!(LlvmType::of(cx, ty), LlvmType::Target { .. });
    ensure!(
        !is_target || is_loadable(cx, ty),
        "cannot put {} in memory",
        cx.show_type(ty)
    );
    Ok(())
}

pub(super) fn getelementptr(check: &Check<'_>, op: Op) -> Verdict {
    const INBOUNDS: i64 = 0b11;
    const INBOUNDS_FLAG: i64 = 0b01;
    let cx = check.cx;
    let body = check.body;
    let raw = cx
        .as_ints(required(check, op, "rawConstantIndices"))
        .into_iter()
        .flatten();
    let holes = raw
        .filter(|&index| index == GepIndex::DYNAMIC.into())
        .count();
    let operands = body.operands(op).len() - 1;
    ensure!(
        holes == operands,
        "has {operands} index operand(s), but 'rawConstantIndices' has room for {holes}"
    );
    let flags = body.int_attr(op, "noWrapFlags").unwrap_or(0);
    ensure!(
        flags & INBOUNDS != INBOUNDS_FLAG,
        "cannot have 'inbounds_flag' alone; write 'inbounds'"
    );

    let gep = Gep::of(body, op).expect("this rule is its own");
    let mut ty = gep.element_type();
    for (position, index) in gep.indices().enumerate().skip(1) {
        ty = match (LlvmType::of(cx, ty), index) {
            (LlvmType::Array { element, .. } | LlvmType::Vector { element, .. }, _) => element,
            (LlvmType::Struct { fields, .. }, GepIndex::Constant(field)) => {
                let missing = || {
                    format!(
                        "selects field {field} of a struct with {} field(s)",
                        fields.len()
                    )
                };
                *usize::try_from(field)
                    .ok()
                    .and_then(|field| fields.get(field))
                    .ok_or_else(missing)?
            }
            (LlvmType::Struct { .. }, _) => {
                return Err(format!(
                    "needs a literal as index #{position}, into a struct"
                ));
            }
            (LlvmType::StructReference(_), _) => break,
            _ => {
                return Err(format!(
                    "cannot step into {} with index #{position}",
                    cx.show_type(ty)
                ));
            }
        };
    }
    Ok(())
}

pub(super) fn dereferenceable(check: &Check<'_>, op: Op) -> Verdict {
    let is_fit = check.body.attr(op, "dereferenceable").is_none()
        || is_pointer(check, result_type(check, op));
    ensure!(
        is_fit,
        "is 'dereferenceable', so its result must be a pointer"
    );
    Ok(())
}

pub(super) fn load(check: &Check<'_>, op: Op) -> Verdict {
    dereferenceable(check, op)?;
    access(check, op, result_type(check, op), "release")
}

pub(super) fn store(check: &Check<'_>, op: Op) -> Verdict {
    access(check, op, operand_type(check, op, 0), "acquire")
}

/// The name of the case that an enum attribute of the op holds; the first case if it is absent.
fn case<'a>(check: &Check<'a>, op: Op, name: &str) -> &'a str {
    let cases = check
        .body
        .decl(op)
        .and_then(|decl| decl.attr(name)?.constraint.rule.as_enum());
    cases
        .and_then(|cases| cases.name(check.body.int_attr(op, name).unwrap_or(0)))
        .expect("it is declared an enum")
}

fn access(check: &Check<'_>, op: Op, ty: Type, meaningless: &str) -> Verdict {
    let ordering = check
        .body
        .attr(op, "ordering")
        .map_or("not_atomic", |_| case(check, op, "ordering"));
    if ordering == "not_atomic" {
        check.follows_from_shape();
        ensure!(
            check.body.attr(op, "syncscope").is_none(),
            "has a 'syncscope', but is not atomic"
        );
        return Ok(());
    }
    ensure!(
        ordering != meaningless && ordering != "acq_rel",
        "cannot have the ordering '{ordering}'"
    );
    ensure!(
        check.body.attr(op, "alignment").is_some(),
        "is atomic, so it needs an 'alignment'"
    );
    atomic_type(check, op, ty)
}

fn atomic_type(check: &Check<'_>, op: Op, ty: Type) -> Verdict {
    let is_aggregate = matches!(
        LlvmType::of(check.cx, ty),
        LlvmType::Array { .. } | LlvmType::Struct { .. }
    );
    let bits = DataLayout::of(check.body, op)
        .size_in_bits(ty)
        .filter(|_| !is_aggregate);
    let is_fit = bits.is_some_and(|bits| bits >= 8 && bits.is_power_of_two());
    ensure!(
        is_fit,
        "cannot access {} atomically: it is no scalar of 2^n bytes",
        check.cx.show_type(ty)
    );
    Ok(())
}

fn at_least_monotonic<'a>(check: &Check<'a>, op: Op, name: &str) -> Result<&'a str, String> {
    let ordering = case(check, op, name);
    ensure!(
        !matches!(ordering, "not_atomic" | "unordered"),
        "needs 'monotonic' or stronger, not '{ordering}'"
    );
    Ok(ordering)
}

pub(super) fn atomicrmw(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let ty = result_type(check, op);
    let operation = case(check, op, "bin_op");
    at_least_monotonic(check, op, "ordering")?;
    if operation.starts_with('f') {
        let is_float = matches!(
            LlvmType::of(cx, cx.element_or_self(ty)),
            LlvmType::Float(_) | LlvmType::PpcFp128
        );
        ensure!(
            is_float,
            "needs floats for '{operation}', not {}",
            cx.show_type(ty)
        );
        return Ok(());
    }
    let is_fit = operation == "xchg" && cx.element_or_self(ty) == ty || cx.int_width(ty).is_some();
    ensure!(is_fit, "cannot apply '{operation}' to {}", cx.show_type(ty));
    atomic_type(check, op, ty)
}

pub(super) fn cmpxchg(check: &Check<'_>, op: Op) -> Verdict {
    at_least_monotonic(check, op, "success_ordering")?;
    let on_failure = at_least_monotonic(check, op, "failure_ordering")?;
    ensure!(
        !matches!(on_failure, "release" | "acq_rel"),
        "writes nothing when it fails, so cannot be '{on_failure}'"
    );
    atomic_type(check, op, operand_type(check, op, 2))
}

pub(super) fn fence(check: &Check<'_>, op: Op) -> Verdict {
    let ordering = case(check, op, "ordering");
    let orders = matches!(ordering, "acquire" | "release" | "acq_rel" | "seq_cst");
    ensure!(orders, "orders nothing when it is '{ordering}'");
    Ok(())
}
