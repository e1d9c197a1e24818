//! What an op does besides giving results.

use inreg_dialects::{arm_sme, llvm, tensor, vector};
use inreg_ir::decl::{Decl, Effect, EffectKind, Part};
use inreg_ir::{Body, Op, Traits, TypeKind, Value};
use smallvec::SmallVec;

use crate::is_memref;

bitflags::bitflags! {
    /// What an op may do. With none of these, its results depend on its operands alone.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u16 {
        /// It reads memory.
        const READS = 1;
        /// It writes memory.
        const WRITES = 1 << 1;
        /// It gives new memory each time that it runs.
        const ALLOCATES = 1 << 2;
        /// It frees memory.
        const FREES = 1 << 3;
        /// Its results depend on where it stands, so an equal op cannot replace it.
        const CONTEXTUAL = 1 << 4;
        /// It tells something to the world outside the program's memory: it prints, describes a
        /// variable to a debugger, or raises a floating-point flag.
        const INFORMS = 1 << 5;
        /// Control may never pass it: it may end the program, or loop forever.
        const STOPS = 1 << 6;
        /// Control may go from it to a caller, by unwinding or `longjmp`. That caller then sees
        /// memory as it is at this op.
        const UNWINDS = 1 << 7;
        /// It may order the accesses of other threads, as a barrier or an atomic access does. They
        /// may then have read and written any memory that they can reach.
        const SYNCHRONIZES = 1 << 8;

        /// It may change what some load gives.
        const CLOBBERS = Self::WRITES.bits() | Self::FREES.bits() | Self::SYNCHRONIZES.bits();
        /// It must run even if nothing uses its results.
        const OBSERVABLE = Self::CLOBBERS.bits()
            | Self::INFORMS.bits()
            | Self::STOPS.bits()
            | Self::UNWINDS.bits();
    }
}

impl Effects {
    /// Whether the op need not run if its results are unused.
    pub fn is_removable(self) -> bool {
        !self.intersects(Self::OBSERVABLE)
    }
}

/// What `op` itself may do, leaving aside the ops in its regions. A call, an op of an unknown
/// dialect and an op that declares nothing may do [all](Effects::all) that there is.
#[inline]
pub fn effects(body: &Body<'_>, op: Op) -> Effects {
    let Some(decl) = body.decl(op) else {
        return Effects::all();
    };
    let own = if decl.traits.contains(Traits::PURE) {
        Effects::empty()
    } else {
        impure_effects(body, op, decl)
    };
    // Once it has a place in ZA, a tile lasts only until that place is used again.
    if decl.traits.contains(Traits::CONTEXTUAL) || arm_sme::makes_allocated_tile(body, op) {
        own | Effects::CONTEXTUAL
    } else {
        own
    }
}

/// What `op` and all the ops inside it may do.
pub fn effects_within(body: &Body<'_>, op: Op) -> Effects {
    body.walk(op).map(|inner| effects(body, inner)).collect()
}

fn impure_effects(body: &Body<'_>, op: Op, decl: &Decl) -> Effects {
    if declares_nothing(decl) {
        return match llvm::CallOp::of(body, op) {
            // `longjmp` does not unwind, so it takes both promises to rule out leaving.
            Some(call) if call.no_unwind() && call.will_return() => {
                Effects::all() - Effects::UNWINDS - Effects::STOPS
            }
            _ => Effects::all(),
        };
    }
    let mut all = Effects::empty();
    for effect in &decl.effects {
        // To write any memory at all is how a dialect says that an op must stay where it is, for
        // reasons that it may not list.
        if effect.on.is_none() && matches!(effect.kind, EffectKind::Writes | EffectKind::Frees) {
            return Effects::all();
        }
        // A tensor is a value, not memory.
        let is_tensor = |ty| tensor::is_tensor(body.cx(), ty);
        if !matches!(effect.on, Some(Part::Operand(group)) if body.types(body.operands_at(op, group)).all(is_tensor))
        {
            all |= flag(effect.kind);
        }
        // Memory that no result names is lost to the program, yet someone may count it.
        if effect.kind == EffectKind::Allocates && !matches!(effect.on, Some(Part::Result(_))) {
            all |= Effects::WRITES;
        }
    }
    if is_ordered_access(body, op) {
        // A volatile access may also fault, or wait for a device.
        all |= Effects::SYNCHRONIZES | Effects::STOPS;
    }
    if !body.regions(op).is_empty() && !terminates(body, op, decl) {
        all |= Effects::STOPS;
    }
    all
}

fn declares_nothing(decl: &Decl) -> bool {
    decl.effects.is_empty()
        && !decl
            .traits
            .intersects(Traits::PURE | Traits::RECURSIVE_EFFECTS)
}

fn flag(kind: EffectKind) -> Effects {
    match kind {
        EffectKind::Reads => Effects::READS,
        EffectKind::Writes => Effects::WRITES,
        EffectKind::Allocates => Effects::ALLOCATES,
        EffectKind::Frees => Effects::FREES,
        EffectKind::Informs => Effects::INFORMS,
        EffectKind::Stops => Effects::STOPS,
        EffectKind::Synchronizes => Effects::SYNCHRONIZES,
    }
}

/// Whether the op is a volatile or atomic form of an ordinary access.
fn is_ordered_access(body: &Body<'_>, op: Op) -> bool {
    if let Some(access) = llvm::LoadOrStoreLike::of(body, op) {
        return access.volatile() || access.ordering() != llvm::Ordering::NotAtomic;
    }
    llvm::MemoryIntrinsicLike::of(body, op).is_some_and(|intrinsic| intrinsic.is_volatile())
}

/// Whether an op with regions ends if the ops in them do. A region of several blocks may loop.
fn terminates(body: &Body<'_>, op: Op, decl: &Decl) -> bool {
    let is_straight = |&region| body.blocks(region).nth(1).is_none();
    decl.traits.contains(Traits::TERMINATES) && body.regions(op).iter().all(is_straight)
}

/// The memory that an [`Access`] touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Some of the memory of this memref.
    Memref(Value),
    /// Any memory that unknown code can reach. An access through a pointer that is no memref
    /// counts as this.
    Anywhere,
}

/// One thing that an op does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// One of `READS`, `WRITES`, `ALLOCATES` and `FREES`.
    pub effect: Effects,
    /// The memory.
    pub place: Place,
}

/// The memory that `op` itself touches. An unknown op, and one that synchronizes with other
/// threads, reads and writes [anywhere](Place::Anywhere).
pub fn accesses(body: &Body<'_>, op: Op) -> SmallVec<[Access; 4]> {
    let mut found = SmallVec::<[Access; 4]>::new();
    let mut anywhere = Effects::empty();
    let all = effects(body, op);
    if all.contains(Effects::SYNCHRONIZES) {
        anywhere = Effects::READS | Effects::WRITES;
    }
    for &declared in body.decl(op).map_or(&[][..], |decl| &decl.effects) {
        let effect = flag(declared.kind);
        let Some(values) = affected(body, op, declared) else {
            anywhere |= effect;
            continue;
        };
        for &value in values {
            if is_memref(body, value) {
                let place = Place::Memref(value);
                found.push(Access { effect, place });
            } else if may_be_pointer(body, value) {
                anywhere |= effect;
            }
        }
    }
    let place = Place::Anywhere;
    let anywhere = anywhere & (Effects::READS | Effects::WRITES | Effects::FREES);
    found.extend(anywhere.iter().map(|effect| Access { effect, place }));
    found
}

/// The values that a declared effect is on; `None` if it names none.
pub(crate) fn affected<'b>(body: &'b Body<'_>, op: Op, effect: Effect) -> Option<&'b [Value]> {
    match effect.on? {
        Part::Operand(group) => Some(body.operands_at(op, group)),
        Part::Result(group) => Some(body.result_group(op, &body.decl(op)?.results[group].name)),
        Part::Attr(_) => None,
    }
}

/// A type of a dialect may be a pointer; numbers and tensors are not.
pub(crate) fn may_be_pointer(body: &Body<'_>, value: Value) -> bool {
    let cx = body.cx();
    let ty = match cx.ty(body.ty(value)) {
        TypeKind::Vector { element, .. } => cx.ty(element),
        other => other,
    };
    matches!(
        ty,
        TypeKind::Dialect { .. } | TypeKind::Opaque { .. } | TypeKind::Tuple(_)
    )
}

/// Whether an op in the regions of `op` means the same there as just before `op`, and may use any
/// value that `op` could.
pub fn is_transparent(body: &Body<'_>, op: Op) -> bool {
    // A masked op is not the same as its twin outside.
    body.has(op, Traits::RECURSIVE_EFFECTS)
        && !body.has(op, Traits::ISOLATED)
        && body.kind(op) != vector::MASK
}
