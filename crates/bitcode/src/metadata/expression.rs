//! `!DIExpression`. Its record is a flat list of DWARF operations and their arguments. A debug
//! record holds it as an `#llvm.di_expression`, so that passes can change it.

use inreg_dialects::Enum;
use inreg_dialects::llvm::DwarfOperation;
use inreg_dialects::llvm::attrs::{DiExpressionAttr, DiExpressionElemAttr};
use inreg_ir::{Attr, Context, Type};
use smallvec::SmallVec;

use crate::Result;
use crate::bitstream::Record;

pub(super) const KIND: &str = "DIExpression";

/// The first operand of the record of an expression that is not distinct.
pub(super) const VERSION: u64 = 3 << 1;

fn argument_count(operation: DwarfOperation) -> u64 {
    use DwarfOperation::*;
    let base_registers = DwOpBreg0.number()..=DwOpBreg31.number();
    match operation {
        DwOpBregx | DwOpLlvmConvert | DwOpLlvmFragment => 2,
        DwOpLlvmExtractBitsSext | DwOpLlvmExtractBitsZext => 2,
        DwOpConstu | DwOpConsts | DwOpDerefSize | DwOpPlusUconst | DwOpRegx => 1,
        DwOpLlvmTagOffset | DwOpLlvmEntryValue | DwOpLlvmArg => 1,
        _ => base_registers.contains(&operation.number()).into(),
    }
}

/// An operation and its arguments.
type Operation<'r> = (DwarfOperation, &'r [u64]);

pub(super) fn operations(record: &Record) -> Result<SmallVec<[Operation<'_>; 4]>> {
    let mut fields = record.fields();
    if fields.next()? & !1 != VERSION {
        return Err(record.error("this expression has a version that LLVM 14 to 22 do not write"));
    }
    let mut operations = SmallVec::new();
    while !fields.is_empty() {
        let code = fields.next()?;
        let operation = DwarfOperation::from_number(code as i64);
        let operation = operation.ok_or_else(|| fields.undefined("DWARF operation", code))?;
        operations.push((operation, fields.take(argument_count(operation))?));
    }
    Ok(operations)
}

/// The attribute for a record. The empty expression needs none.
pub(crate) fn decode(cx: &Context, record: &Record) -> Result<Option<Attr>> {
    let element = |&(operation, arguments): &Operation<'_>| {
        let number = |&argument: &u64| cx.int_attr(Type::I64, argument as i64);
        let element = DiExpressionElemAttr::build(cx, operation);
        match *arguments
            .iter()
            .map(number)
            .collect::<SmallVec<[Attr; 2]>>()
        {
            [] => element.build(),
            ref arguments => element.arguments(arguments).build(),
        }
    };
    let elements: SmallVec<[Attr; 4]> = operations(record)?.iter().map(element).collect();
    Ok((!elements.is_empty()).then(|| DiExpressionAttr::build(cx).operations(&elements).build()))
}

/// The inverse of [`decode`].
pub(crate) fn encode(cx: &Context, expression: Option<Attr>) -> SmallVec<[u64; 8]> {
    let mut operands = SmallVec::from_slice(&[VERSION]);
    let elements = expression.and_then(|attr| DiExpressionAttr::of(cx, attr)?.operations());
    let elements = elements.unwrap_or_default().iter();
    for element in elements.filter_map(|&element| DiExpressionElemAttr::of(cx, element)) {
        operands.push(element.opcode().number() as u64);
        let arguments = element.arguments().unwrap_or_default().iter();
        operands.extend(arguments.filter_map(|&argument| Some(cx.as_int(argument)? as u64)));
    }
    operands
}
