//! What an op does besides giving results, as far as removing it or reusing its results depends on
//! that.

use inreg_dialects::{affine, arm_sme, linalg, ll, llvm, memref, scf, tensor, vector};
use inreg_ir::decl::{Decl, EffectKind, Part};
use inreg_ir::{Body, Op, Traits, TypeKind};

/// What an op does, leaving aside the ops in its regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    /// Its results depend on its operands alone.
    None,
    /// They depend on memory too.
    Reads,
    /// They are new each time it runs, but it need not run if they are unused.
    Fresh,
    /// It must stay, but changes no memory.
    Informs,
    /// It may do anything.
    Any,
}

pub(crate) fn effect(body: &Body<'_>, op: Op) -> Effect {
    let Some(decl) = body.decl(op) else {
        return Effect::Any;
    };
    match body.kind(op) {
        llvm::INTR_DBG_DECLARE | llvm::INTR_DBG_VALUE | llvm::INTR_DBG_LABEL | ll::DBG_RECORD => {
            Effect::Informs
        }
        // It means another number in the region of another op.
        linalg::INDEX => Effect::Fresh,
        // A coroutine may go on in another thread.
        llvm::INTR_THREADLOCAL_ADDRESS => Effect::Reads,
        llvm::INTR_EXPERIMENTAL_CONSTRAINED_FPEXT
        | llvm::INTR_EXPERIMENTAL_CONSTRAINED_FPTRUNC
        | llvm::INTR_EXPERIMENTAL_CONSTRAINED_SITOFP
        | llvm::INTR_EXPERIMENTAL_CONSTRAINED_UITOFP => Effect::Any,
        llvm::LOAD
            if body.attr(op, "volatile_").is_some()
                || body.int_attr(op, "ordering").unwrap_or(0) != 0 =>
        {
            Effect::Any
        }
        // Once it has a place in ZA, a tile lasts only until that place is used again.
        _ if arm_sme::makes_allocated_tile(body, op) => Effect::Fresh,
        _ if decl.traits.contains(Traits::PURE) => Effect::None,
        _ if decl.traits.contains(Traits::RECURSIVE_EFFECTS) => {
            declared(body, op, decl).max(if always_ends(body, op) {
                Effect::None
            } else {
                Effect::Informs
            })
        }
        _ if decl.effects.is_empty() => Effect::Any,
        _ => declared(body, op, decl),
    }
}

fn declared(body: &Body<'_>, op: Op, decl: &Decl) -> Effect {
    let is_tensor = |ty| {
        matches!(
            body.cx().ty(ty),
            TypeKind::Tensor { .. } | TypeKind::UnrankedTensor { .. }
        )
    };
    let on_tensors = |group| {
        body.types(&body.operands(op)[body.operand_range(op, decl, group)])
            .all(is_tensor)
    };
    let each = decl
        .effects
        .iter()
        .map(|effect| match (effect.kind, effect.on) {
            // A tensor is a value, not memory.
            (_, Some(Part::Operand(group))) if on_tensors(group) => Effect::None,
            (EffectKind::Reads, _) => Effect::Reads,
            (EffectKind::Allocates, Some(Part::Result(_))) => Effect::Fresh,
            _ => Effect::Any,
        });
    each.max().unwrap_or(Effect::None)
}

/// Whether an op with regions ends if the ops in them do.
fn always_ends(body: &Body<'_>, op: Op) -> bool {
    match body.kind(op) {
        scf::IF | scf::INDEX_SWITCH | scf::FOR | scf::PARALLEL | scf::REDUCE | scf::FORALL => true,
        affine::IF
        | affine::FOR
        | affine::PARALLEL
        | memref::ALLOCA_SCOPE
        | linalg::GENERIC
        | linalg::FILL => true,
        vector::MASK => true,
        affine::IF | affine::FOR | affine::PARALLEL | memref::ALLOCA_SCOPE => true,
        tensor::GENERATE | tensor::PAD => true,
        scf::EXECUTE_REGION => body.blocks(body.regions(op)[0]).nth(1).is_none(),
        kind => linalg::is_structured(kind),
    }
}

/// Whether the ops in the regions of `op` may use any value that `op` itself could.
pub(crate) fn is_transparent(body: &Body<'_>, op: Op) -> bool {
    // A masked op is not the same as its twin outside.
    body.has(op, Traits::RECURSIVE_EFFECTS)
        && !body.has(op, Traits::ISOLATED)
        && body.kind(op) != vector::MASK
}
