//! Calls that promise only to read through a pointer, and to keep no copy of it that can write.

use inreg_dialects::llvm::{CallingLike, names};
use inreg_ir::{Attr, Body, Context, NamedAttr};
use inreg_slots::{Cause, Cohesion, Content, SafeSlotAccess, Slice, SlotAccess};

pub(super) struct Call;

impl SafeSlotAccess for Call {
    fn slices(
        &self,
        body: &Body<'_>,
        access: SlotAccess<'_>,
        slices: &mut Vec<Slice>,
    ) -> Result<(), Cause> {
        let cx = body.cx();
        let op = access.op;
        let name = body.attr(op, CallingLike::CALLEE);
        let arguments = CallingLike::new(body, op).callee_operands().len();
        let callee = name
            .and_then(|name| access.symbols.lookup(body, op, name))
            .map_or(&[][..], |callee| callee.attrs);
        for &(operand, _) in access.operands {
            // An indirect call has its callee first, and the operands of bundles come last.
            let argument = operand
                .checked_sub(name.is_none().into())
                .filter(|_| operand < arguments);
            let promises = [body.attrs(op), callee].map(|attrs| parameter(cx, attrs, argument?));
            let has = |name| {
                promises
                    .iter()
                    .flatten()
                    .find_map(|&promised| cx.field(promised, name))
            };
            let only_reads = has(names::READ_ONLY)
                .or_else(|| has(names::READ_NONE))
                .is_some();
            let lets_go = || {
                let captures = has(names::CAPTURES).and_then(|captures| cx.as_string(captures));
                has(names::NO_CAPTURE).is_some() || captures.is_some_and(captures_no_right_to_write)
            };
            if !(only_reads && lets_go() || has(names::BY_VALUE).is_some()) {
                return Err(Cause::Escapes);
            }
        }
        let cohesion = Cohesion::Pinned(Cause::Escapes);
        slices.push(Slice {
            range: 0..access.slot.size,
            writes: false,
            content: Content::Copy,
            cohesion,
        });
        Ok(())
    }
}

/// The attributes of a parameter, among those of a call or a function.
fn parameter(cx: &Context, attrs: &[NamedAttr], index: usize) -> Option<Attr> {
    cx.as_array(cx.find(attrs, CallingLike::ARG_ATTRS)?)?
        .get(index)
        .copied()
}

/// For the text in `captures(address, ret: read_provenance)`.
fn captures_no_right_to_write(components: &[u8]) -> bool {
    let mut words = components.split(|&byte| matches!(byte, b' ' | b',' | b':'));
    words.all(|word| {
        matches!(
            word,
            b"" | b"ret" | b"none" | b"address" | b"address_is_null" | b"read_provenance"
        )
    })
}
