//! The volatile accesses of a run, each of which is behaviour that a transformation must keep.

use crate::cell::Cell;
use crate::memory::{Memory, Origin};

/// Later accesses are only counted.
const KEPT: usize = 1 << 16;

pub(crate) struct VolatileAccess {
    pub(crate) is_store: bool,
    pub(crate) origin: Origin,
    /// Where it is in a global or a buffer, or its address in open memory. Slots may be split and
    /// heap objects moved, so those have zero.
    pub(crate) offset: u64,
    pub(crate) size: u64,
    /// What is stored, if that is a number of one cell.
    pub(crate) value: Option<Cell>,
}

#[derive(Default)]
pub(crate) struct VolatileLog {
    pub(crate) accesses: Vec<VolatileAccess>,
    pub(crate) count: u64,
    /// Whether there was a volatile copy or fill, which may be done as any number of accesses.
    pub(crate) has_bulk: bool,
}

impl VolatileLog {
    pub(crate) fn note(
        &mut self,
        memory: &Memory,
        pointer: Cell,
        size: u64,
        stored: Option<&[Cell]>,
    ) {
        self.count += 1;
        let found = memory.allocation(memory.with_provenance(pointer).tag);
        let Some(found) = found.filter(|_| self.accesses.len() < KEPT) else {
            return;
        };
        let offset = match found.origin {
            Origin::Stack | Origin::Heap => 0,
            Origin::Open => pointer.bits,
            Origin::Symbol(_) | Origin::Input(_) => pointer.bits - found.base,
        };
        let value = match stored {
            Some(&[cell]) if memory.zone(cell).is_some() => Some(Cell::new(cell.bits)),
            Some(&[cell]) if !memory.with_provenance(cell).tag.is_provenance() => Some(cell),
            _ => None,
        };
        let is_store = stored.is_some();
        self.accesses.push(VolatileAccess {
            is_store,
            origin: found.origin,
            offset,
            size,
            value,
        });
    }
}
