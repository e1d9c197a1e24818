//! The accesses of one op: exact ones for loads and stores, and whole objects for every other
//! effect.

use inreg_dialects::{affine, cf, memref, vector};
use inreg_ir::decl::EffectKind;
use inreg_ir::{AttrKind, Body, Op, Traits, TypeKind, Value};

use super::address::Subscripts;
use super::alias::Pointer;
use super::build::Reader;
use super::pointers::{affected, is_memref};
use super::{Access, Mode, Site, Transfer};

/// The mode of a plain load or store. A store's operands are its value, then those of a load: a
/// memref and what its subscripts are made of.
fn transfer_mode(body: &Body<'_>, op: Op) -> Option<Mode> {
    match body.kind(op) {
        // An access that a pass makes in its place would lose the promise, or be refused for its
        // stride.
        memref::LOAD | memref::STORE | vector::LOAD | vector::STORE
            if body.attr(op, "alignment").is_some()
                || body
                    .int_attr(op, "nontemporal")
                    .is_some_and(|flag| flag != 0) =>
        {
            None
        }
        affine::VECTOR_LOAD | affine::VECTOR_STORE
            if !has_adjacent_lanes(body, body.operand(op, "memref")) =>
        {
            None
        }
        affine::LOAD | affine::VECTOR_LOAD | memref::LOAD | vector::LOAD => Some(Mode::Read),
        affine::STORE | affine::VECTOR_STORE | memref::STORE | vector::STORE => Some(Mode::Write),
        _ => None,
    }
}

fn has_adjacent_lanes(body: &Body<'_>, buffer: Value) -> bool {
    match body.cx().ty(body.ty(buffer)) {
        TypeKind::MemRef {
            layout: Some(layout),
            ..
        } => {
            matches!(
                body.cx().attr(layout),
                AttrKind::Strided {
                    strides: [.., 1],
                    ..
                }
            )
        }
        _ => true,
    }
}

pub(crate) fn is_load_or_store(body: &Body<'_>, op: Op) -> bool {
    transfer_mode(body, op).is_some()
}

impl Reader<'_, '_> {
    /// Records what the op itself does to memory, apart from the ops in its regions.
    pub(super) fn effects(&mut self, op: Op) {
        let body = self.body;
        if let Some(mode) = transfer_mode(body, op) {
            return self.transfer(op, mode);
        }
        let Some(decl) = body.decl(op) else {
            return self.unknown_effects(op);
        };
        match body.kind(op) {
            // These declare a write only so that nothing drops them.
            vector::PRINT => return,
            cf::ASSERT => return self.model.stops.push(op),
            // Another thread may wait for an atomic update, and then use any memory that it can
            // reach.
            memref::ATOMIC_RMW | memref::GENERIC_ATOMIC_RMW => self.unknown_effects(op),
            _ if decl.effects.is_empty()
                && !decl
                    .traits
                    .intersects(Traits::PURE | Traits::RECURSIVE_EFFECTS) =>
            {
                self.unknown_effects(op);
            }
            _ => {}
        }
        let mut is_unknown = false;
        for mode in [Mode::Read, Mode::Write] {
            let has_mode = |kind| match kind {
                EffectKind::Reads => mode == Mode::Read,
                EffectKind::Writes | EffectKind::Frees => mode == Mode::Write,
                _ => false,
            };
            for &effect in decl.effects.iter().filter(|effect| has_mode(effect.kind)) {
                let values = affected(body, op, effect);
                is_unknown |= values.is_none();
                for &value in values.unwrap_or_default() {
                    if is_memref(body, value) {
                        let pointer = self.pointer(value);
                        self.record(op, mode, pointer, None);
                    }
                    // A type of a dialect may be a pointer; numbers and tensors are not.
                    is_unknown |= matches!(
                        body.cx().ty(body.ty(value)),
                        TypeKind::Dialect { .. } | TypeKind::Opaque { .. }
                    );
                }
            }
        }
        if is_unknown {
            self.unknown_effects(op);
        }
    }

    pub(super) fn unknown_effects(&mut self, op: Op) {
        self.record(op, Mode::Read, Pointer::ANYWHERE, None);
        self.record(op, Mode::Write, Pointer::ANYWHERE, None);
        self.model.stops.push(op);
    }

    fn transfer(&mut self, op: Op, mode: Mode) {
        let body = self.body;
        let (value, operands) = match mode {
            Mode::Read => (body.result(op), body.operands(op)),
            Mode::Write => (body.operands(op)[0], &body.operands(op)[1..]),
        };
        let subscripts: Subscripts = match affine::Access::of(body, op) {
            Some(access) => self.map_results(access.subscripts).into(),
            None => operands[1..]
                .iter()
                .map(|&index| self.subscript(index))
                .collect(),
        };
        let (address, memref) = self.address(operands[0], subscripts, body.ty(value));
        let pointer = self.pointer(memref);
        self.record(op, mode, pointer, Some(Transfer { address, value }));
    }

    fn record(&mut self, op: Op, mode: Mode, pointer: Pointer, transfer: Option<Transfer>) {
        let address = transfer.map(|transfer| transfer.address);
        let site = Site {
            scope: self.scope,
            position: self.position(),
            pointer,
            address,
        };
        self.model.accesses.push(Access {
            op,
            mode,
            site,
            transfer,
            stops_before: self.model.stops.len() as u32,
        });
    }
}
