//! What the llvm dialect of MLIR 19 to 21 spelled otherwise.

use inreg_ir::{Attr, Context, NamedAttr, OpKind, Type};
use inreg_mlir::{Directive, Draft, GenericAttrs, LegacyForm, LegacyOp, Parsed, Parser, Syntax};

use crate::llvm::{self, attrs};

pub(super) fn register(syntax: &mut Syntax) {
    syntax.legacy_ops.insert(
        "llvm.intr.experimental.stepvector",
        LegacyOp::Moved(llvm::INTR_STEPVECTOR),
    );
    syntax
        .legacy_types
        .insert("llvm.vec", super::types::parse_legacy_vector);
    syntax.upgrades.insert("llvm", upgrade);
    syntax.legacy_forms.extend([
        (
            llvm::INTR_LIFETIME_START,
            parse_sized_lifetime as LegacyForm,
        ),
        (llvm::INTR_LIFETIME_END, parse_sized_lifetime),
        (llvm::MLIR_GLOBAL_CTORS, parse_structors),
        (llvm::MLIR_GLOBAL_DTORS, parse_structors),
    ]);
}

/// `16, %pointer : !llvm.ptr`. As in LLVM, the marker is now for the whole slot.
fn parse_sized_lifetime(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    p.integer::<i64>()?;
    p.expect(b',')?;
    let pointer = p.value()?;
    p.attr_dict(draft)?;
    p.expect(b':')?;
    p.ty().map(|ty| draft.add_operand("ptr", pointer, ty))
}

/// `{ctors = [@f], priorities = [0 : i32]}`, with no data.
fn parse_structors(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    p.attr_dict(draft)?;
    let Some(priorities) = draft
        .attr(llvm::MlirGlobalCtorsOp::PRIORITIES)
        .and_then(|list| cx.as_array(list))
    else {
        return p.expected(llvm::MlirGlobalCtorsOp::PRIORITIES);
    };
    draft.set_attr(llvm::MlirGlobalCtorsOp::DATA, null_data(cx, priorities));
    Ok(())
}

fn null_data(cx: &Context, priorities: &[Attr]) -> Attr {
    cx.array_attr(&vec![cx.dialect_attr(attrs::ZERO, &[]); priorities.len()])
}

fn upgrade(cx: &Context, kind: OpKind, operands: usize, attrs: &mut GenericAttrs) {
    let mut remove = |name: &str| {
        attrs
            .iter()
            .position(|attr| cx.bytes(attr.name) == name.as_bytes())
            .map(|index| attrs.remove(index).value)
    };
    let newer = match kind {
        llvm::INTR_LIFETIME_START | llvm::INTR_LIFETIME_END => remove("size").and(None),
        llvm::GETELEMENTPTR => remove("inbounds").map(|_| {
            (
                llvm::GetelementptrOp::NO_WRAP_FLAGS,
                cx.int_attr(Type::I32, llvm::NoWrap::INBOUNDS.bits().into()),
            )
        }),
        llvm::ADD | llvm::SUB | llvm::MUL | llvm::SHL | llvm::TRUNC => {
            remove(llvm::AddOp::OVERFLOW_FLAGS).map(|flags| {
                (
                    llvm::AddOp::OVERFLOW_FLAGS,
                    cx.field(flags, attrs::OverflowAttr::VALUE).unwrap_or(flags),
                )
            })
        }
        llvm::CALL => Some((
            "operandSegmentSizes",
            cx.dense_array_attr(Type::I32, [operands as i64, 0]),
        )),
        llvm::MLIR_GLOBAL_CTORS | llvm::MLIR_GLOBAL_DTORS => cx
            .find(attrs, llvm::MlirGlobalCtorsOp::PRIORITIES)
            .and_then(|list| {
                Some((
                    llvm::MlirGlobalCtorsOp::DATA,
                    null_data(cx, cx.as_array(list)?),
                ))
            }),
        _ => None,
    };
    let missing = newer.filter(|(name, _)| cx.find(attrs, name).is_none());
    attrs.extend(missing.map(|(name, value)| NamedAttr {
        name: cx.name(name),
        value,
    }));
}

/// Has no text. It gives the kinds of memory that `#llvm.memory_effects` leaves out the effects on
/// the kinds that they were once part of.
pub(super) const LATER_MEMORIES: Directive = Directive {
    parse: |p, draft, _| {
        let effects = |name| {
            draft
                .attr(name)
                .and_then(|case| p.cx.as_int(case))
                .unwrap_or(0)
        };
        let (other, either) = (
            effects(attrs::MemoryEffectsAttr::OTHER),
            effects(attrs::MemoryEffectsAttr::OTHER)
                | effects(attrs::MemoryEffectsAttr::INACCESSIBLE_MEM),
        );
        for (name, effects) in [
            (attrs::MemoryEffectsAttr::ERRNO_MEM, other),
            (attrs::MemoryEffectsAttr::TARGET_MEM0, either),
            (attrs::MemoryEffectsAttr::TARGET_MEM1, either),
        ] {
            if draft.attr(name).is_none() {
                draft.set_attr(name, p.cx.int_attr(Type::I64, effects));
            }
        }
        Ok(())
    },
    print: |_, _, _| {},
};
