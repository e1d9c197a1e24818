//! The accesses of one op: exact ones for loads and stores, and whole objects for every other
//! effect.

use inreg_analysis::{Effects, Pointer, accesses, effects};
use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::{affine, vector};
use inreg_ir::{Body, Op, Value};

use super::address::{Subscripts, is_injective};
use super::build::Reader;
use super::{Access, Mode, Site, Transfer};

/// A load or store that a pass may remove, or make anew somewhere else.
pub(crate) struct PlainAccess<'b> {
    pub(crate) mode: Mode,
    pub(crate) memref: Value,
    /// The subscripts, or the operands of the map that gives them.
    pub(crate) indices: &'b [Value],
    /// What is loaded or stored.
    pub(crate) value: Value,
}

impl<'b> PlainAccess<'b> {
    pub(crate) fn of(body: &'b Body<'_>, op: Op) -> Option<Self> {
        let (mode, memref, indices, value) = match body.kind(op) {
            memref::LOAD => {
                let load = memref::LoadOp::new(body, op);
                (Mode::Read, load.memref(), load.indices(), load.result())
            }
            memref::STORE => {
                let store = memref::StoreOp::new(body, op);
                (Mode::Write, store.memref(), store.indices(), store.value())
            }
            vector::LOAD => {
                let load = vector::LoadOp::new(body, op);
                (Mode::Read, load.base(), load.indices(), load.result())
            }
            vector::STORE => {
                let store = vector::StoreOp::new(body, op);
                (
                    Mode::Write,
                    store.base(),
                    store.indices(),
                    store.value_to_store(),
                )
            }
            _ => {
                let access = affine::Access::of(body, op)?;
                let mode = if access.is_store {
                    Mode::Write
                } else {
                    Mode::Read
                };
                (
                    mode,
                    access.memref,
                    access.subscripts.operands,
                    access.value,
                )
            }
        };
        // An access that a pass makes in its place would lose the hint.
        let has_hint = memref::AccessHintsLike::of(body, op)
            .is_some_and(|hints| hints.nontemporal() || hints.alignment().is_some());
        // `vector.load` and `vector.store` could not stand in for one whose lanes are apart.
        let is_strided = matches!(body.kind(op), affine::VECTOR_LOAD | affine::VECTOR_STORE)
            && !has_adjacent_lanes(body, memref);
        let may_fold = mode == Mode::Write && rows_may_overlap(body, memref, value);
        (!has_hint && !is_strided && !may_fold).then_some(Self {
            mode,
            memref,
            indices,
            value,
        })
    }
}

/// Whether one row of a vector may overwrite another, so that a load would not give it back.
fn rows_may_overlap(body: &Body<'_>, buffer: Value, stored: Value) -> bool {
    let (cx, ty) = (body.cx(), body.ty(stored));
    vector::Vector::of(cx, ty).is_some_and(|vector| vector.shape.len() > 1)
        && MemRef::of(cx, body.ty(buffer))
            .is_some_and(|memref| memref.element != ty && !is_injective(cx, memref))
}

fn has_adjacent_lanes(body: &Body<'_>, buffer: Value) -> bool {
    let layout = MemRef::of(body.cx(), body.ty(buffer)).and_then(|ty| ty.strides(body.cx()));
    layout.is_some_and(|layout| layout.strides.last().is_none_or(|&stride| stride == 1))
}

impl Reader<'_, '_> {
    /// Records what the op itself does to memory, apart from the ops in its regions.
    pub(super) fn effects(&mut self, op: Op) {
        let body = self.body;
        let all = effects(body, op);
        if all.is_empty() {
            return;
        } else if let Some(access) = PlainAccess::of(body, op) {
            return self.transfer(op, &access);
        }
        if all.contains(Effects::ALLOCATES) {
            self.model.allocations.insert(op, self.scope);
        }
        let touched = accesses(body, op);
        for (mode, wanted) in [
            (Mode::Read, Effects::READS),
            (Mode::Write, Effects::CLOBBERS),
        ] {
            let mut previous = None;
            for access in touched
                .iter()
                .filter(|access| access.effect.intersects(wanted))
            {
                let pointer = self.model.aliases().pointer_to(body, access.place);
                if previous.replace(pointer) != Some(pointer) {
                    self.record(op, mode, pointer, None);
                }
            }
            if mode == Mode::Read && all.contains(Effects::UNWINDS) {
                self.record(op, mode, Pointer::CALLER, None);
            }
        }
        if all.intersects(Effects::STOPS | Effects::UNWINDS) {
            self.model.stops.push(op);
        }
    }

    /// Records an op whose regions are not read.
    pub(super) fn unknown_effects(&mut self, op: Op) {
        self.record(op, Mode::Read, Pointer::ANYWHERE, None);
        self.record(op, Mode::Read, Pointer::CALLER, None);
        self.record(op, Mode::Write, Pointer::ANYWHERE, None);
        self.model.stops.push(op);
    }

    fn transfer(&mut self, op: Op, access: &PlainAccess<'_>) {
        let body = self.body;
        let ty =
            MemRef::of(body.cx(), body.ty(access.memref)).expect("an access has a ranked memref");
        let subscripts: Subscripts = match affine::Access::of(body, op) {
            Some(access) => self.map_results(access.subscripts).into(),
            None => access
                .indices
                .iter()
                .zip(ty.shape)
                .map(|(&index, &size)| self.subscript(index, size))
                .collect(),
        };
        let value = access.value;
        let (address, memref) = self.address(access.memref, subscripts, body.ty(value));
        let pointer = self.model.aliases().pointer(body, memref);
        self.record(op, access.mode, pointer, Some(Transfer { address, value }));
    }

    fn record(&mut self, op: Op, mode: Mode, pointer: Pointer, transfer: Option<Transfer>) {
        let site = Site {
            scope: self.scope,
            position: self.position(),
            // An op with regions may touch memory until they end.
            time: self.model.aliases().end_of(op),
            pointer,
            address: transfer.map(|transfer| transfer.address),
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
