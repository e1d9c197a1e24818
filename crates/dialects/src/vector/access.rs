//! One view of the loads and stores of vectors, other than transfers.

use inreg_ir::{Body, Op, Value};
use smallvec::SmallVec;

use super::{GatherOp, LoadOp, MaskedReadLike, MaskedWriteLike, ScatterOp, StoreOp};

/// A plain, masked, expanding or compressing load or store, a gather or a scatter.
#[derive(Clone, Debug)]
pub struct MemoryAccess {
    /// The memref, or for a gather or a scatter, perhaps a tensor.
    pub base: Value,
    /// Where the first lane is.
    pub indices: SmallVec<[Value; 4]>,
    /// What is read or written.
    pub vector: Value,
    /// Whether it is written.
    pub is_write: bool,
    /// Which lanes are on, unless all are.
    pub mask: Option<Value>,
    /// What a read with a mask gives in the lanes that are off.
    pub pass_through: Option<Value>,
    /// For a gather or a scatter, how far each lane is from `indices` along the last dimension.
    pub offsets: Option<Value>,
}

impl MemoryAccess {
    /// The parts of `op`, if it is such an access.
    pub fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let read = |base, indices: &[Value], vector| Self {
            base,
            indices: indices.into(),
            vector,
            is_write: false,
            mask: None,
            pass_through: None,
            offsets: None,
        };
        let write = |base, indices, vector| Self {
            is_write: true,
            ..read(base, indices, vector)
        };
        Some(if let Some(it) = LoadOp::of(body, op) {
            read(it.base(), it.indices(), it.result())
        } else if let Some(it) = StoreOp::of(body, op) {
            write(it.base(), it.indices(), it.value_to_store())
        } else if let Some(it) = MaskedReadLike::of(body, op) {
            Self {
                mask: Some(it.mask()),
                pass_through: Some(it.pass_thru()),
                ..read(it.base(), it.indices(), it.result())
            }
        } else if let Some(it) = MaskedWriteLike::of(body, op) {
            Self {
                mask: Some(it.mask()),
                ..write(it.base(), it.indices(), it.value_to_store())
            }
        } else if let Some(it) = GatherOp::of(body, op) {
            Self {
                mask: Some(it.mask()),
                pass_through: Some(it.pass_thru()),
                offsets: Some(it.indices()),
                ..read(it.base(), it.offsets(), it.result())
            }
        } else {
            let it = ScatterOp::of(body, op)?;
            Self {
                mask: Some(it.mask()),
                offsets: Some(it.indices()),
                ..write(it.base(), it.offsets(), it.value_to_store())
            }
        })
    }
}
