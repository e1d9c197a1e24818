//! Local memrefs are slots. One of a single element can be promoted as it is; any other is split
//! first.
//!
//! Offsets count the elements of the allocation, which are bytes if `memref.view` gives them other
//! types. A piece is one element, or a vector where the program itself accesses vectors. No piece
//! stays in memory: a buffer goes whole, or not at all.

mod accesses;
mod buffers;
mod elements;
mod scalars;
mod transfers;
mod views;
mod window;

use inreg_dialects::{affine, linalg, memref, vector};
use inreg_ir::Context;
use inreg_slots::{Interfaces, Removal};

pub(super) fn register(cx: &mut Context) {
    scalars::register(cx);
    Interfaces::add_destructurable(cx, &[memref::ALLOCA, memref::ALLOC], buffers::Buffer);

    let casts = [
        memref::CAST,
        memref::MEMORY_SPACE_CAST,
        memref::ASSUME_ALIGNMENT,
    ];
    Interfaces::add_promotable_op(cx, &casts, Removal::Alias);
    Interfaces::add_promotable_op(
        cx,
        &[memref::DEALLOC, memref::PREFETCH, affine::PREFETCH],
        Removal::Erase,
    );
    let reshapes = [
        memref::COLLAPSE_SHAPE,
        memref::EXPAND_SHAPE,
        memref::TRANSPOSE,
        vector::TYPE_CAST,
    ];
    Interfaces::add_slot_view(cx, &reshapes, views::Views);
    Interfaces::add_slot_view(
        cx,
        &[memref::SUBVIEW, memref::REINTERPRET_CAST, memref::VIEW],
        views::Views,
    );

    let loads = [
        memref::LOAD,
        affine::LOAD,
        affine::VECTOR_LOAD,
        vector::LOAD,
        vector::TRANSFER_READ,
    ];
    Interfaces::add_accessor(cx, &loads, accesses::Access { writes: false });
    let stores = [
        memref::STORE,
        affine::STORE,
        affine::VECTOR_STORE,
        vector::STORE,
        vector::TRANSFER_WRITE,
    ];
    Interfaces::add_accessor(cx, &stores, accesses::Access { writes: true });
    Interfaces::add_accessor(cx, &[memref::DIM], accesses::Size);
    Interfaces::add_accessor(cx, &[linalg::FILL], transfers::Fill);
    Interfaces::add_accessor(cx, &[memref::COPY], transfers::Copy);
}
