//! A load of a vector's lane at any index is an `extractelement`.

use inreg_dialects::llvm::{self, DataLayout, LlvmType};
use inreg_ir::{Body, Builder, Op, Value};
use inreg_slots::Surroundings;

use super::super::accesses::is_volatile;
use super::super::addresses::{Place, address_space, alloca_size, allocated_type};
use super::super::portable;
use super::inputs::displacement;

/// Rewrites the loads through `pointer`, if it addresses a lane of the slot and nothing else uses
/// it.
pub(super) fn extract(
    body: &mut Body<'_>,
    around: &mut Surroundings<'_>,
    layout: DataLayout<'_>,
    pointer: Value,
) -> bool {
    let Some((gep, index, loads)) = find(body, around, layout, pointer) else {
        return false;
    };
    let slot = body.result(around.allocation());
    let vector = allocated_type(body, around.allocation());
    for load in loads {
        let result = body.result(load);
        let builder = &mut Builder::before(body, load);
        let whole = Place::of_alloca(builder.body, layout, slot).load(builder, vector, load);
        let ty = builder.body.ty(result);
        let lane = builder
            .op(llvm::EXTRACTELEMENT)
            .operands(&[whole, index])
            .value(ty);
        around.replace(body, result, lane);
        body.remove(load);
    }
    body.remove(gep);
    true
}

fn find(
    body: &Body<'_>,
    around: &Surroundings<'_>,
    layout: DataLayout<'_>,
    pointer: Value,
) -> Option<(Op, Value, Vec<Op>)> {
    let cx = body.cx();
    let alloca = around.allocation();
    let gep = body.defining_op(pointer)?;
    let vector = allocated_type(body, alloca);
    let LlvmType::Vector { element, .. } = LlvmType::of(cx, vector) else {
        return None;
    };
    let (0, terms) = displacement(body, layout, gep)? else {
        return None;
    };
    let [(index, stride)] = *terms else {
        return None;
    };
    let loads: Vec<Op> = around.users(body, pointer).collect();
    let is_lane = |&op: &Op| {
        body.kind(op) == llvm::LOAD && body.ty(body.result(op)) == element && !is_volatile(body, op)
    };
    let is_settled = portable::is_settled(body, layout, alloca)
        && portable::is_settled_step(body, layout, alloca, 0, gep);
    let fits = is_settled && body.operands(gep)[0] == body.result(alloca)
        && alloca_size(body, layout, alloca)? == layout.alloc_size(vector)?
        && layout.size_in_bits(element)? == (stride as u64).checked_mul(8)?
        && layout.store_size(vector) == layout.alloc_size(vector)
        && cx.int_width(body.ty(index))? <= layout.index_bits(address_space(body, pointer)?)
        // Otherwise the product could wrap around into the slot.
        && llvm::GetelementptrOp::of(body, gep).is_some_and(|gep| !gep.no_wrap_flags().is_empty());
    (fits && loads.iter().all(is_lane)).then_some((gep, index, loads))
}
