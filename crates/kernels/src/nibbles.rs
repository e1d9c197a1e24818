//! Converting scalable vectors of `i4` as they are loaded.
//!
//! A memref has a byte for each `i4`, but no register holds a scalable vector of them, so such a
//! vector would be converted lane by lane. Here it is loaded as bytes:
//!
//! ```text
//! %v = vector.load %m[%i] : vector<[4]xi4>     %b = llvm.intr.masked.load %p : vector<[4]xi8>
//! %f = arith.sitofp %v                         %f = arith.sitofp (%b << 4) >> 4
//! ```

use inreg_base::Diagnostic;
use inreg_dialects::memref::MemRef;
use inreg_dialects::vector::{self, Vector};
use inreg_dialects::{arith, llvm};
use inreg_ir::{Body, Builder, Op, Type, Users, Value};
use inreg_rewrite::functions;
use inreg_rewrite::helpers::*;

use crate::lanes::{Lanes, Length};
use crate::multi_vector::{address_of, is_zero};

const BITS: u32 = 4;

/// Replaces each load of a scalable vector of `i4` that is only converted to wider numbers.
pub fn load_nibbles_as_bytes(body: &mut Body<'_>) -> Result<(), Diagnostic> {
    let mut users = Users::default();
    for function in functions(body) {
        let loads = Vec::from_iter(body.walk(function).filter_map(|op| Load::of(body, op)));
        if loads.is_empty() {
            continue;
        }
        users.compute(body, function);
        for load in loads {
            let conversions = Vec::from_iter(users.of(body.result(load.op)));
            if conversions.iter().all(|&op| is_signed(body, op).is_some()) {
                load.replace(body, &conversions);
            }
        }
        body.refresh_inside(function);
    }
    Ok(())
}

struct Load {
    op: Op,
    memref: Value,
    index: Value,
    mask: Option<Value>,
    length: Length,
}

impl Load {
    fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let cx = body.cx();
        let (memref, indices, mask) = if let Some(load) = vector::LoadOp::of(body, op) {
            (load.base(), load.indices(), None)
        } else {
            let load = vector::MaskedloadOp::of(body, op)
                .filter(|load| is_zero(body, load.pass_thru()))?;
            (load.base(), load.indices(), Some(load.mask()))
        };
        let loaded = Vector::of(cx, body.ty(body.result(op)))?;
        let ty = MemRef::of(cx, body.ty(memref))?;
        let (&[index], &[lanes @ (2 | 4 | 8 | 16)]) = (indices, loaded.shape) else {
            return None;
        };
        let is_plain = ty.space.is_none() && ty.strides(cx)?.strides[..] == [1];
        (is_plain && loaded.scalable != 0 && ty.element == cx.int_type(BITS)).then(|| Self {
            op,
            memref,
            index,
            mask,
            length: Length::scalable(lanes),
        })
    }

    fn replace(self, body: &mut Body<'_>, conversions: &[Op]) {
        let e = &mut Builder::before(body, self.op);
        let ty = self.length.ty(e.cx(), Type::I8);
        let address = address_of(e, self.memref, self.index);
        let mask = self.mask.unwrap_or_else(|| Lanes::all(self.length).mask(e));
        let zero = e.zero(ty);
        let bytes = llvm::IntrMaskedLoadOp::build(e, address, mask, 1)
            .pass_thru(zero)
            .value(ty);
        for &op in conversions {
            let e = &mut Builder::before(body, op);
            let numbers = if is_signed(e.body, op) == Some(true) {
                let raised = e.binary(arith::SHLI, bytes, i64::from(8 - BITS));
                e.binary(arith::SHRSI, raised, i64::from(8 - BITS))
            } else {
                e.and(bytes, (1 << BITS) - 1)
            };
            let old = e.body.result(op);
            let new = e.cast(e.body.kind(op), numbers, e.ty(old));
            body.replace_later(old, new);
            body.remove(op);
        }
        body.remove(self.op);
    }
}

/// Whether an op takes its operand for signed, if it converts that to numbers of a byte or more.
fn is_signed(body: &Body<'_>, op: Op) -> Option<bool> {
    let cx = body.cx();
    let is_signed = match body.kind(op) {
        arith::EXTSI | arith::SITOFP => true,
        arith::EXTUI | arith::UITOFP => false,
        _ => return None,
    };
    let element = cx.element_or_self(body.ty(body.result(op)));
    (cx.ty(element).bit_width()? >= 8).then_some(is_signed)
}
