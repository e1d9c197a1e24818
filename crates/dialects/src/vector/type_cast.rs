//! When memory that holds scalars also holds vectors of them.

use inreg_ir::{Body, Op, Value};

use super::{TypeCastOp, Vector};

/// The memref of scalars behind `view`, if a cast that [changes the layout](changes_layout) made it.
pub fn scalars_behind(body: &Body<'_>, view: Value) -> Option<Value> {
    let cast = body.defining_op(view)?;
    changes_layout(body, cast).then(|| TypeCastOp::new(body, cast).memref())
}

/// Whether `op` is a `vector.type_cast` of scalars that LLVM would lay out in another way. It pads
/// each row to a power of two, and packs lanes that are not whole bytes.
pub fn changes_layout(body: &Body<'_>, op: Op) -> bool {
    let cx = body.cx();
    let Some(cast) = TypeCastOp::of(body, op) else {
        return false;
    };
    let source = cx.element_or_self(body.ty(cast.memref()));
    let result = Vector::of(cx, cx.element_or_self(body.ty(cast.result())));
    let (None, Some(vector)) = (Vector::of(cx, source), result) else {
        return false;
    };
    let is_packed = cx
        .ty(source)
        .bit_width()
        .is_some_and(|bits| bits < 8 || !bits.is_power_of_two());
    let row = *vector.shape.last().unwrap_or(&1);
    let rows: i64 = cx
        .ty(body.ty(cast.memref()))
        .element_count()
        .map_or(2, |count| count as i64 / row);
    is_packed || rows > 1 && row.count_ones() != 1
}
