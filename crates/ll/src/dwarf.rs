//! `!DIExpression(...)` as an `#llvm.di_expression`. The names and numbers are those of the llvm
//! dialect.

use inreg_dialects::Enum;
use inreg_dialects::llvm::attrs::{DI_EXPRESSION_ELEM, DiExpressionAttr, DiExpressionElemAttr};
use inreg_dialects::llvm::{DwarfEncoding, DwarfOperation};
use inreg_ir::{Attr, Context, Type};

use crate::module::{Metadata, Node};

/// The number of `DW_OP_...`.
pub(crate) fn operation(word: &[u8]) -> Option<i64> {
    let mut all = DwarfOperation::ALL.iter();
    all.find(|case| case.keyword().as_bytes() == word)
        .map(|case| case.number())
}

/// The number of `DW_ATE_...`.
pub(crate) fn encoding(word: &[u8]) -> Option<i64> {
    let mut all = DwarfEncoding::ALL.iter();
    all.find(|case| case.keyword().as_bytes() == word)
        .map(|case| case.number())
}

/// The expression of some operations, each with its arguments; `None` for the empty one.
pub(crate) fn expression(cx: &Context, operations: &[(i64, Vec<u64>)]) -> Option<Attr> {
    // The text may give an operation that has no name by its number, so this takes no typed
    // builder.
    let element = |(opcode, arguments): &(i64, Vec<u64>)| {
        let number = |&number: &u64| cx.int_attr(Type::I64, number as i64);
        let numbers = Vec::from_iter(arguments.iter().map(number));
        let fields = [
            (
                DiExpressionElemAttr::OPCODE,
                cx.int_attr(Type::I32, *opcode),
            ),
            (DiExpressionElemAttr::ARGUMENTS, cx.array_attr(&numbers)),
        ];
        cx.dialect_attr(
            DI_EXPRESSION_ELEM,
            &fields[..if numbers.is_empty() { 1 } else { 2 }],
        )
    };
    let elements: Vec<Attr> = operations.iter().map(element).collect();
    (!elements.is_empty()).then(|| DiExpressionAttr::build(cx).operations(&elements).build())
}

/// An expression as a node. The empty one is `None`.
pub(crate) fn expression_node(cx: &Context, expression: Option<Attr>) -> Node {
    let operations = expression.and_then(|attr| DiExpressionAttr::of(cx, attr)?.operations());
    let number = |attr| Metadata::Number((cx.as_int(attr).unwrap_or(0) as u64).into());
    let mut operands = Vec::new();
    for &element in operations.unwrap_or_default() {
        let opcode = cx
            .field(element, DiExpressionElemAttr::OPCODE)
            .unwrap_or(Attr::UNIT);
        let known = cx.as_int(opcode).and_then(DwarfOperation::from_number);
        operands.push(known.map_or(number(opcode), |known| {
            Metadata::Words(cx.name(known.keyword()))
        }));
        let arguments = DiExpressionElemAttr::of(cx, element).and_then(|own| own.arguments());
        operands.extend(
            arguments
                .unwrap_or_default()
                .iter()
                .map(|&argument| number(argument)),
        );
    }
    Node {
        kind: Some(cx.name("DIExpression")),
        ..Node::tuple(operands)
    }
}
