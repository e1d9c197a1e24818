//! The addresses of elements of memrefs, and of rows of tiles in memory.

use inreg_dialects::arm_sme::{SliceAccess, Tile};
use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::memref::MemRef;
use inreg_ir::{Builder, DYNAMIC, Def, Op, Type, Value};
use inreg_rewrite::Bounds;
use inreg_rewrite::helpers::*;

use super::{Lowering, intrinsics};
use crate::{Lowered, cannot_lower};

/// The positions in a memref's descriptor.
const ALIGNED: i64 = 1;
const OFFSET: i64 = 2;
const STRIDES: i64 = 4;

/// Stack memory for a tile of this type.
pub(super) fn allocate_slot(e: &mut Builder<'_, '_>, ty: Type) -> Value {
    let tile = Tile::of(e.cx(), ty).expect("slots hold tiles");
    let doubles = intrinsics::count_doubles(e);
    let square = e.mul(doubles, doubles);
    let bytes = e.mul(square, i64::from(64 / tile.bytes));
    let pointer = e.pointer_type();
    llvm::AllocaOp::build(e, bytes, Type::I8)
        .alignment(16)
        .value(pointer)
}

/// The address of a row, an `i64`, in a slot.
pub(super) fn row_address(e: &mut Builder<'_, '_>, slot: Value, row: Value) -> Value {
    let doubles = intrinsics::count_doubles(e);
    let offset = e.mul(row, doubles);
    e.advance(slot, Type::I64, offset, Bounds::Unknown)
}

fn descriptor_field(e: &mut Builder<'_, '_>, base: Value, position: &[i64]) -> Value {
    let cx = e.cx();
    let memref = MemRef::of(e.cx(), e.ty(base)).expect("the base is a memref");
    let pointer = LlvmType::POINTER.intern(cx);
    let list = LlvmType::Array {
        count: memref.shape.len() as u64,
        element: Type::I64,
    }
    .intern(cx);
    let members = [pointer, pointer, Type::I64, list, list];
    let members = &members[..if memref.shape.is_empty() { 3 } else { 5 }];
    let descriptor = e.unrealized_cast(
        base,
        LlvmType::Struct {
            name: None,
            packed: false,
            fields: members,
        }
        .intern(cx),
    );
    e.member(descriptor, position)
}

impl Lowering<'_> {
    /// The address that a load or store of a slice starts at. Indices that are left out are 0.
    pub(super) fn address(&mut self, e: &mut Builder<'_, '_>, op: Op) -> Lowered<Value> {
        let cx = e.cx();
        let SliceAccess { base, indices, .. } =
            SliceAccess::of(e.body, op).expect("the op reaches memory");
        let memref = MemRef::of(cx, e.ty(base)).filter(|memref| memref.space.is_none());
        let Some((element, layout)) =
            memref.and_then(|memref| Some((memref.element, memref.strides(cx)?)))
        else {
            return Err(cannot_lower(
                e.body,
                op,
                "its memref must have strides, and be in the default memory space",
            ));
        };
        let origin = *self.origins.entry(base).or_insert_with(|| {
            // Where the memref is defined, this is outside the loops that use it.
            let e = &mut e.at(match e.body.def(base) {
                Def::Result { op, .. } => e.body.after(op),
                _ => e
                    .body
                    .start_of(e.body.defining_block(base).expect("the memref is defined")),
            });
            let aligned = descriptor_field(e, base, &[ALIGNED]);
            let offset = if layout.offset == DYNAMIC {
                descriptor_field(e, base, &[OFFSET])
            } else {
                e.int(Type::I64, layout.offset)
            };
            e.advance(aligned, element, offset, Bounds::Unknown)
        });
        let mut offset = e.int(Type::I64, 0);
        for (dim, (index, stride)) in (0..).zip(indices.into_iter().zip(layout.strides)) {
            let index = e.resize(index, Type::I64);
            let stride = if stride == DYNAMIC {
                descriptor_field(e, base, &[STRIDES, dim])
            } else {
                e.int(Type::I64, stride)
            };
            let term = e.mul(index, stride);
            offset = e.add(offset, term);
        }
        Ok(e.advance(origin, element, offset, Bounds::Unknown))
    }
}
