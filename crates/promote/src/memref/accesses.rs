//! Loads and stores of one element or one vector, at constant indices.

use inreg_dialects::Build;
use inreg_dialects::affine::{self, Applied};
use inreg_dialects::memref;
use inreg_dialects::vector::{self, Vector};
use inreg_ir::{AffineKind, Body, Builder, Op, Type, Value};
use inreg_slots::{
    Cause, Cohesion, Content, DestructurableAccessor, Pieces, SafeSlotAccess, Slice, SlotAccess,
};

use super::buffers::MAX_LANES;
use super::elements::{Elements, type_of};
use super::window::{Indices, Window, bytes_of};

/// A load's first operand is the memref. A store's is the value, and its second the memref.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) writes: bool,
}

impl Access {
    /// The elements that the op touches, and what it loads or stores.
    fn target(self, body: &Body<'_>, access: SlotAccess<'_>) -> Result<(Window, Value), Cause> {
        let op = access.op;
        let memref = usize::from(self.writes);
        if access.operands.len() != 1 {
            return Err(Cause::Escapes);
        }
        let window = Window::of_lanes(body, access, memref)?;
        let value = if self.writes {
            body.operands(op)[0]
        } else {
            body.result(op)
        };
        if is_transfer(body, op) && !is_plain_transfer(body, op) {
            return Err(Cause::PartialAccess);
        }
        let shape = match Vector::of(body.cx(), body.ty(value)) {
            _ if body.ty(value) == window.element => &[],
            Some(Vector {
                scalable: 0,
                shape,
                element,
            }) if element == window.element => shape,
            _ => return Err(Cause::TypeMismatch),
        };
        // A vector packs lanes of other sizes more tightly than a memref does.
        if body.ty(value) != window.element
            && window.element != Type::INDEX
            && bytes_of(body.cx(), window.element).is_none()
        {
            return Err(Cause::TypeMismatch);
        }
        let mut indices = indices(body, access)?;
        if indices.len() < window.sizes().len() {
            // The elements of the memref are vectors, of which only one may be accessed, whole.
            if body
                .cx()
                .element_or_self(body.ty(body.operands(op)[memref]))
                != body.ty(value)
                || is_transfer(body, op)
            {
                return Err(Cause::TypeMismatch);
            }
            indices.resize(window.sizes().len(), 0);
        }
        let block = window.block(&indices, shape).ok_or(Cause::OutOfBounds)?;
        if block.count() > MAX_LANES {
            Err(Cause::TooManyPieces)
        } else {
            Ok((block, value))
        }
    }
}

fn is_transfer(body: &Body<'_>, op: Op) -> bool {
    matches!(
        body.kind(op),
        vector::TRANSFER_READ | vector::TRANSFER_WRITE
    )
}

/// Whether a transfer has no mask, and runs along the last dimensions in their order.
fn is_plain_transfer(body: &Body<'_>, op: Op) -> bool {
    let map = body
        .cx()
        .as_affine_map(vector::TransferLike::new(body, op).permutation_map());
    let is_minor = map.is_some_and(|map| {
        let wanted = (0..map.dims)
            .rev()
            .take(map.results.len())
            .map(AffineKind::Dim);
        map.results
            .iter()
            .rev()
            .map(|&result| body.cx().affine(result))
            .eq(wanted)
    });
    let mask = match vector::TransferReadOp::of(body, op) {
        Some(read) => read.mask(),
        None => vector::TransferWriteOp::new(body, op).mask(),
    };
    is_minor && mask.is_none() && !vector::is_masked(body, op)
}

/// The subscripts of a load or a store of the memref or the vector dialect.
fn plain_indices<'b>(body: &'b Body<'_>, op: Op) -> &'b [Value] {
    match body.kind(op) {
        memref::LOAD => memref::LoadOp::new(body, op).indices(),
        memref::STORE => memref::StoreOp::new(body, op).indices(),
        vector::LOAD => vector::LoadOp::new(body, op).indices(),
        vector::STORE => vector::StoreOp::new(body, op).indices(),
        vector::TRANSFER_READ => vector::TransferReadOp::new(body, op).indices(),
        _ => vector::TransferWriteOp::new(body, op).indices(),
    }
}

fn indices(body: &Body<'_>, access: SlotAccess<'_>) -> Result<Indices, Cause> {
    let evaluate =
        |applied: Applied<'_>, expr| applied.evaluate(body, expr, &(i64::MIN..=i64::MAX));
    let constant = |&index: &Value| {
        let apply = || {
            Applied::of(
                body,
                body.defining_op(index)
                    .filter(|&op| body.kind(op) == affine::APPLY)?,
            )
        };
        body.int_constant_of(index)
            .or_else(|| apply().and_then(|applied| evaluate(applied, applied.map.results[0])))
    };
    // In a buffer of one element, any other index than zero is out of bounds, which only a transfer
    // may be.
    let only = (access.slot.size == 1 && !is_transfer(body, access.op)).then_some(0);
    let checked = |index: Option<i64>| match index.or(only) {
        Some(index) => u64::try_from(index).or(Err(Cause::OutOfBounds)),
        None => Err(Cause::DynamicIndex),
    };
    match affine::Access::of(body, access.op) {
        Some(affine::Access { subscripts, .. }) => subscripts
            .map
            .results
            .iter()
            .map(|&expr| checked(evaluate(subscripts, expr)))
            .collect(),
        None => plain_indices(body, access.op)
            .iter()
            .map(constant)
            .map(checked)
            .collect(),
    }
}

impl SafeSlotAccess for Access {
    fn slices(
        &self,
        body: &Body<'_>,
        access: SlotAccess<'_>,
        slices: &mut Vec<Slice>,
    ) -> Result<(), Cause> {
        let (block, value) = self.target(body, access)?;
        let slice = |range, ty| Slice {
            range,
            writes: self.writes,
            content: Content::Value(ty),
            cohesion: Cohesion::Whole,
        };
        let hull = block.hull()?;
        if block.is_dense() {
            slices.push(slice(hull, body.ty(value)));
        } else {
            slices.extend(block.elements().map(|range| slice(range, block.element)));
        }
        Ok(())
    }
}

impl DestructurableAccessor for Access {
    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value> {
        let (block, value) = self
            .target(builder.body, access)
            .expect("the access was accepted");
        let ty = builder.body.ty(value);
        let hull = block.hull().expect("the access was accepted");
        let vector = Vector::of(builder.cx(), ty).filter(|_| ty != block.element);
        Elements::with(builder, access, pieces, |elements| {
            let whole = elements
                .piece_at(hull.start)
                .filter(|piece| block.is_dense() && piece.range == hull && type_of(piece) == ty);
            match (whole, self.writes) {
                (Some(piece), false) => return Some(elements.load(piece)),
                (Some(piece), true) => elements.store(piece, value),
                (None, false) => {
                    let lane =
                        |units: std::ops::Range<u64>| elements.read(units.start, block.element);
                    let lanes: Vec<_> = block
                        .elements()
                        .map(lane)
                        .collect::<Option<_>>()
                        .expect("what is loaded has pieces");
                    return Some(vector.map_or(lanes[0], |_| {
                        vector::FromElementsOp::build(elements.builder)
                            .elements(&lanes)
                            .value(ty)
                    }));
                }
                (None, true) => {
                    for (units, lane) in block.elements().zip(0..) {
                        elements.write(units.start, |elements| {
                            vector.map_or(value, |vector| elements.extract(value, vector, lane))
                        });
                    }
                }
            }
            None
        })
    }
}

/// `memref.dim`, which needs only the shape.
#[derive(Clone, Copy)]
pub(super) struct Size;

impl Size {
    fn of(body: &Body<'_>, access: SlotAccess<'_>) -> Result<u64, Cause> {
        let dim = body
            .int_constant_of(memref::DimOp::new(body, access.op).index())
            .ok_or(Cause::DynamicIndex)?;
        let axis = usize::try_from(dim)
            .ok()
            .and_then(|dim| access.view(0)?.axes.get(dim));
        axis.map(|axis| axis.size).ok_or(Cause::OutOfBounds)
    }
}

impl SafeSlotAccess for Size {
    fn slices(
        &self,
        body: &Body<'_>,
        access: SlotAccess<'_>,
        _: &mut Vec<Slice>,
    ) -> Result<(), Cause> {
        Self::of(body, access).map(drop)
    }
}

impl DestructurableAccessor for Size {
    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value> {
        let size = Self::of(builder.body, access).ok()?;
        Some(Elements::with(builder, access, pieces, |elements| {
            elements.index(size)
        }))
    }
}
