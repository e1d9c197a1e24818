//! Rules of the ops that allocate, address and access memory.

use inreg_ir::{Check, Op, Type, Verdict, ensure};

use super::{is_pointer, result_type};
use crate::llvm::constraints::is_loadable;
use crate::llvm::{
    AllocaOp, AtomicOperation, AtomicrmwOp, CmpxchgOp, DataLayout, FenceOp, Gep, GepIndex,
    GetelementptrOp, LlvmType, LoadOp, LoadOrStoreLike, NoWrap, Ordering, StoreOp,
};

pub(super) fn alloca(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let ty = AllocaOp::new(check.body, op).elem_type();
    let is_target = matches!(LlvmType::of(cx, ty), LlvmType::Target { .. });
    ensure!(
        !is_target || is_loadable(cx, ty),
        "cannot put {} in memory",
        cx.show_type(ty)
    );
    Ok(())
}

pub(super) fn getelementptr(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let body = check.body;
    let view = GetelementptrOp::new(body, op);
    let raw = view.raw_constant_indices();
    let holes = raw
        .iter()
        .filter(|&&index| index == GepIndex::DYNAMIC.into())
        .count();
    let operands = view.dynamic_indices().len();
    ensure!(
        holes == operands,
        "has {operands} index operand(s), but 'rawConstantIndices' has room for {holes}"
    );
    ensure!(
        view.no_wrap_flags() & NoWrap::INBOUNDS != NoWrap::INBOUNDS_FLAG,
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
    let is_fit = check.body.attr(op, LoadOp::DEREFERENCEABLE).is_none()
        || is_pointer(check, result_type(check, op));
    ensure!(
        is_fit,
        "is 'dereferenceable', so its result must be a pointer"
    );
    Ok(())
}

pub(super) fn load(check: &Check<'_>, op: Op) -> Verdict {
    dereferenceable(check, op)?;
    access(check, op, result_type(check, op), Ordering::Release)
}

pub(super) fn store(check: &Check<'_>, op: Op) -> Verdict {
    access(
        check,
        op,
        check.body.ty(StoreOp::new(check.body, op).value()),
        Ordering::Acquire,
    )
}

/// Checks a load or a store. `meaningless` is the ordering of the other of the two.
fn access(check: &Check<'_>, op: Op, ty: Type, meaningless: Ordering) -> Verdict {
    let access = LoadOrStoreLike::new(check.body, op);
    let ordering = access.ordering();
    if ordering == Ordering::NotAtomic {
        check.follows_from_shape();
        ensure!(
            access.syncscope().is_none(),
            "has a 'syncscope', but is not atomic"
        );
        return Ok(());
    }
    ensure!(
        ordering != meaningless && ordering != Ordering::AcqRel,
        "cannot have the ordering '{}'",
        ordering.keyword()
    );
    ensure!(
        access.alignment().is_some(),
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

fn at_least_monotonic(ordering: Ordering) -> Verdict {
    ensure!(
        !matches!(ordering, Ordering::NotAtomic | Ordering::Unordered),
        "needs 'monotonic' or stronger, not '{}'",
        ordering.keyword()
    );
    Ok(())
}

pub(super) fn atomicrmw(check: &Check<'_>, op: Op) -> Verdict {
    use AtomicOperation::{Fadd, Fmax, Fmaximum, Fmin, Fminimum, Fsub, Xchg};
    let cx = check.cx;
    let ty = result_type(check, op);
    let update = AtomicrmwOp::new(check.body, op);
    let operation = update.bin_op().keyword();
    at_least_monotonic(update.ordering())?;
    if matches!(
        update.bin_op(),
        Fadd | Fsub | Fmax | Fmin | Fmaximum | Fminimum
    ) {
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
    let is_fit =
        update.bin_op() == Xchg && cx.element_or_self(ty) == ty || cx.int_width(ty).is_some();
    ensure!(is_fit, "cannot apply '{operation}' to {}", cx.show_type(ty));
    atomic_type(check, op, ty)
}

pub(super) fn cmpxchg(check: &Check<'_>, op: Op) -> Verdict {
    let exchange = CmpxchgOp::new(check.body, op);
    let on_failure = exchange.failure_ordering();
    at_least_monotonic(exchange.success_ordering())?;
    at_least_monotonic(on_failure)?;
    ensure!(
        !matches!(on_failure, Ordering::Release | Ordering::AcqRel),
        "writes nothing when it fails, so cannot be '{}'",
        on_failure.keyword()
    );
    atomic_type(check, op, check.body.ty(exchange.val()))
}

pub(super) fn fence(check: &Check<'_>, op: Op) -> Verdict {
    use Ordering::{AcqRel, Acquire, Release, SeqCst};
    let ordering = FenceOp::new(check.body, op).ordering();
    let orders = matches!(ordering, Acquire | Release | AcqRel | SeqCst);
    ensure!(orders, "orders nothing when it is '{}'", ordering.keyword());
    Ok(())
}
