//! Constants.
//!
//! In a body, a constant is a pure op in no block, and so are its operands. Metadata and the
//! headers of functions have no operands, so there the same constant is an attribute.

use inreg_base::recurse;
use inreg_dialects::ll::{self, attrs::ConstantAttr};
use inreg_dialects::llvm;
use inreg_ir::{Attr, AttrKind, Body, Location, NamedAttr, NewOp, OpKind, Type, Value};
use smallvec::SmallVec;

/// Whether ops of this kind are constants even inside a block, where passes put them.
#[inline]
pub fn is_inline(kind: OpKind) -> bool {
    matches!(
        kind,
        llvm::MLIR_CONSTANT
            | llvm::MLIR_UNDEF
            | llvm::MLIR_POISON
            | llvm::MLIR_ZERO
            | llvm::MLIR_NONE
            | llvm::MLIR_ADDRESSOF
            | llvm::DSO_LOCAL_EQUIVALENT
            | ll::METADATA
    )
}

/// Makes a constant, which is in no block.
#[inline]
pub fn detached_constant(
    body: &mut Body<'_>,
    kind: OpKind,
    ty: Type,
    operands: &[Value],
    attrs: &[NamedAttr],
) -> Value {
    let parts = NewOp {
        location: Location::NOWHERE,
        operands,
        results: &[ty],
        attrs,
        ..NewOp::default()
    };
    let op = body.create(kind, parts);
    body.result(op)
}

/// A constant as an attribute. A number is its own integer or float attribute.
pub fn constant_to_attr(body: &Body<'_>, value: Value) -> Attr {
    let cx = body.cx();
    let ty = body.ty(value);
    let is_number = |&attr: &Attr| match cx.attr(attr) {
        AttrKind::Dense { .. } => false,
        kind => kind.ty() == Some(ty),
    };
    if let Some(number) = body.constant_of(value).filter(is_number) {
        return number;
    }
    let op = body.defining_op(value).expect("an op defines a constant");
    let operand = |&operand| recurse(|| constant_to_attr(body, operand));
    let operands: SmallVec<[Attr; 4]> = body.operands(op).iter().map(operand).collect();
    let attrs = cx.dict_attr(&mut body.attrs(op).to_vec());
    ConstantAttr::build(cx, cx.name(body.op_name(op)), ty, attrs, &operands).build()
}

/// Makes the constant that [`constant_to_attr`] gave an attribute for.
pub fn constant_from_attr(body: &mut Body<'_>, attr: Attr) -> Value {
    let cx = body.cx();
    let Some(constant) = ConstantAttr::of(cx, attr) else {
        let ty = cx.attr(attr).ty().unwrap_or(Type::NONE);
        let value = NamedAttr {
            name: cx.name(llvm::MlirConstantOp::VALUE),
            value: attr,
        };
        return detached_constant(body, llvm::MLIR_CONSTANT, ty, &[], &[value]);
    };
    let operand = |&operand| recurse(|| constant_from_attr(body, operand));
    let operands: SmallVec<[Value; 4]> = constant.operands().iter().map(operand).collect();
    let kind = cx.op_kind(&cx.show_name(constant.opcode()));
    let attrs = cx.as_entries(constant.attrs()).unwrap_or_default();
    detached_constant(body, kind, constant.result(), &operands, attrs)
}
