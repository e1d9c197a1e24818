//! The intrinsics whose calls are read as ops of their own, because passes care about them.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Body, NamedAttr, OpKind, Value};

/// An intrinsic whose calls are an op of their own, because passes care about them.
pub(crate) struct Intrinsic {
    /// Its name, without the types that overload it.
    pub name: &'static str,
    pub kind: OpKind,
    pub params: &'static [Param],
    pub has_result: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Param {
    /// An operand whose type is part of the name.
    Pointer,
    /// An integer operand whose type is part of the name.
    Length,
    /// Any other operand.
    Plain,
    /// A constant integer, which is the attribute of this name.
    Immediate(&'static str),
}

/// The size that lifetime markers have before LLVM 22.
pub(crate) const LIFETIME_SIZE: Param = Param::Immediate(ll::LIFETIME_SIZE);

/// The length of a copy or a fill that is expanded in place. Its type is part of the name.
pub(crate) const INLINE_LENGTH: Param = Param::Immediate(llvm::IntrMemcpyInlineOp::LEN);

/// A name precedes those that are a prefix of it.
pub(crate) const INTRINSICS: &[Intrinsic] = {
    use Param::{Immediate, Length, Plain, Pointer};
    const VOLATILE: Param = Immediate(llvm::IntrMemcpyOp::IS_VOLATILE);
    const INVARIANT_SIZE: Param = Immediate(llvm::IntrInvariantStartOp::SIZE);
    const fn void(name: &'static str, kind: OpKind, params: &'static [Param]) -> Intrinsic {
        Intrinsic {
            name,
            kind,
            params,
            has_result: false,
        }
    }
    const fn valued(name: &'static str, kind: OpKind, params: &'static [Param]) -> Intrinsic {
        Intrinsic {
            name,
            kind,
            params,
            has_result: true,
        }
    }
    &[
        void("llvm.lifetime.start", llvm::INTR_LIFETIME_START, &[Pointer]),
        void(
            "llvm.lifetime.start",
            llvm::INTR_LIFETIME_START,
            &[LIFETIME_SIZE, Pointer],
        ),
        void("llvm.lifetime.end", llvm::INTR_LIFETIME_END, &[Pointer]),
        void(
            "llvm.lifetime.end",
            llvm::INTR_LIFETIME_END,
            &[LIFETIME_SIZE, Pointer],
        ),
        void(
            "llvm.memcpy.inline",
            llvm::INTR_MEMCPY_INLINE,
            &[Pointer, Pointer, INLINE_LENGTH, VOLATILE],
        ),
        void(
            "llvm.memcpy",
            llvm::INTR_MEMCPY,
            &[Pointer, Pointer, Length, VOLATILE],
        ),
        void(
            "llvm.memmove",
            llvm::INTR_MEMMOVE,
            &[Pointer, Pointer, Length, VOLATILE],
        ),
        void(
            "llvm.memset.inline",
            llvm::INTR_MEMSET_INLINE,
            &[Pointer, Plain, INLINE_LENGTH, VOLATILE],
        ),
        void(
            "llvm.memset",
            llvm::INTR_MEMSET,
            &[Pointer, Plain, Length, VOLATILE],
        ),
        valued(
            "llvm.invariant.start",
            llvm::INTR_INVARIANT_START,
            &[INVARIANT_SIZE, Pointer],
        ),
        void(
            "llvm.invariant.end",
            llvm::INTR_INVARIANT_END,
            &[Plain, INVARIANT_SIZE, Pointer],
        ),
        valued(
            "llvm.launder.invariant.group",
            llvm::INTR_LAUNDER_INVARIANT_GROUP,
            &[Pointer],
        ),
        valued(
            "llvm.strip.invariant.group",
            llvm::INTR_STRIP_INVARIANT_GROUP,
            &[Pointer],
        ),
        void("llvm.fake.use", ll::FAKE_USE, &[Plain]),
        void("llvm.assume", llvm::INTR_ASSUME, &[Plain]),
    ]
};

impl Intrinsic {
    /// The intrinsic of this name that takes `count` arguments.
    pub(crate) fn named(name: &[u8], count: usize) -> Option<&'static Self> {
        // What follows must be types: `llvm.memcpy.inline.p0` and `llvm.memcpy.element.p0` are not
        // `llvm.memcpy`.
        let is_types = |rest: &[u8]| matches!(rest, [] | [b'.', b'p' | b'i', b'0'..=b'9', ..]);
        let fits = |known: &&Self| {
            name.strip_prefix(known.name.as_bytes())
                .is_some_and(is_types)
        };
        INTRINSICS
            .iter()
            .filter(|known| known.params.len() == count)
            .find(fits)
    }
}

/// Turns the parts of a call of the intrinsic `name` into those of its op, if it has one and the
/// arguments are as that op needs. Constant arguments may leave `operands` for `attrs`. The last
/// `bundled` operands are those of bundles.
pub fn as_intrinsic(
    body: &Body<'_>,
    name: &[u8],
    operands: &mut Vec<Value>,
    bundled: usize,
    has_result: bool,
    attrs: &mut Vec<NamedAttr>,
) -> Option<OpKind> {
    let cx = body.cx();
    let intrinsic = Intrinsic::named(name, operands.len() - bundled)?;
    let fits = |(&param, &value)| match (param, LlvmType::of(cx, body.ty(value))) {
        (Param::Pointer, ty) => ty.address_space().is_some(),
        (Param::Length, ty) => matches!(ty, LlvmType::Int(_)),
        (Param::Plain, ty) => matches!(ty, LlvmType::Int(1 | 8) | LlvmType::Pointer { .. }),
        (Param::Immediate(_), ty) => {
            matches!(ty, LlvmType::Int(..=64)) && body.constant_of(value).is_some()
        }
    };
    let has_bundles = cx.find(attrs, llvm::CallOp::OP_BUNDLE_TAGS).is_some();
    if !intrinsic.params.iter().zip(&*operands).all(fits)
        || intrinsic.has_result != has_result
        || (has_bundles && intrinsic.kind != llvm::INTR_ASSUME)
    {
        return None;
    }
    for (index, param) in intrinsic.params.iter().enumerate().rev() {
        if let Param::Immediate(key) = param {
            attrs.push(NamedAttr {
                name: cx.name(key),
                value: body.constant_of(operands.remove(index))?,
            });
        }
    }
    Some(intrinsic.kind)
}
