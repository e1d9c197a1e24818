//! A memref whose elements are oversized vectors becomes one of scalars, with the vector's
//! dimensions after its own.

use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::vector::Vector;
use inreg_dialects::{arith, cf, func, scf};
use inreg_ir::{Builder, Context, DYNAMIC, Op, Type};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use crate::types::{is_oversized, values_of};
use crate::{Lowered, cannot_lower};

/// The type of the elements of such a memref.
fn oversized_element(cx: &Context, ty: Type) -> Option<Vector<'_>> {
    let element = cx.ty(ty).element()?;
    Vector::of(cx, element).filter(|_| is_oversized(cx, element))
}

/// What the type becomes, if it is such a memref.
pub(crate) fn flat_type(cx: &Context, ty: Type) -> Option<Type> {
    let memref = MemRef::of(cx, ty).filter(|memref| memref.layout.is_none())?;
    let vector = oversized_element(cx, ty)?;
    let sizes = vector
        .dims()
        .map(|(size, is_scalable)| if is_scalable { DYNAMIC } else { size });
    let shape: Vec<i64> = memref.shape.iter().copied().chain(sizes).collect();
    Some(
        MemRef {
            shape: &shape,
            element: vector.element,
            ..memref
        }
        .intern(cx),
    )
}

/// Makes an op fit for the flat types, which its values are yet to get.
pub(crate) fn flatten_op(e: &mut Builder<'_, '_>, op: Op) -> Lowered<Rewrite> {
    let cx = e.cx();
    let Some(vector) = values_of(e.body, op).find_map(|value| oversized_element(cx, e.ty(value)))
    else {
        return Ok(Rewrite::Keep);
    };
    let is_flattened = |value| {
        oversized_element(cx, e.ty(value)).is_none() || flat_type(cx, e.ty(value)).is_some()
    };
    if !values_of(e.body, op).all(is_flattened) {
        return Err(cannot_lower(
            e.body,
            op,
            "a buffer of such vectors must be a ranked memref without a layout",
        ));
    }
    let kind = e.body.kind(op);
    let operands = Values::from_slice(e.body.operands(op));
    let mut start_of_vector = |indices: &[_]| [indices, &vec![e.index(0); vector.rank()]].concat();
    match kind {
        memref::ALLOC | memref::ALLOCA => {
            let sizes: Values = vector
                .dims()
                .filter(|dim| dim.1)
                .map(|dim| e.length(dim))
                .collect();
            e.body.add_operands(op, 0, &sizes);
        }
        memref::LOAD => {
            let at = start_of_vector(&operands[1..]);
            return Ok(e
                .load_vector(vector.intern(cx), operands[0], &at, None)
                .into());
        }
        memref::STORE => {
            let at = start_of_vector(&operands[2..]);
            e.store_vector(operands[0], operands[1], &at, None);
            return Ok(Rewrite::ERASE);
        }
        memref::DEALLOC | memref::COPY | memref::DIM | memref::CAST | arith::SELECT => {}
        _ if func::declares(kind) || scf::declares(kind) || cf::declares(kind) => {}
        _ => {
            return Err(cannot_lower(
                e.body,
                op,
                "a buffer of such vectors can only be loaded, stored and copied",
            ));
        }
    }
    Ok(Rewrite::Keep)
}
