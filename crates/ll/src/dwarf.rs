//! `!DIExpression(...)` as an `#llvm.di_expression`. The names and numbers are those of the llvm
//! dialect.

use inreg_dialects::llvm::attrs::{DI_BASIC_TYPE, DI_EXPRESSION, DI_EXPRESSION_ELEM};
use inreg_ir::decl::Enum;
use inreg_ir::{Attr, Context, Schema, Type};

fn cases<'cx>(cx: &'cx Context, schema: Schema, field: &str) -> &'cx Enum {
    cx.schema(schema)
        .attr(field)
        .and_then(|field| field.constraint.rule.as_enum())
        .expect("the field is an enum")
}

/// The number of `DW_OP_...`.
pub(crate) fn operation(cx: &Context, word: &[u8]) -> Option<i64> {
    cases(cx, DI_EXPRESSION_ELEM, "opcode").value(
        str::from_utf8(word)
            .ok()
            .filter(|word| word.starts_with("DW_OP"))?,
    )
}

/// The number of `DW_ATE_...`.
pub(crate) fn encoding(cx: &Context, word: &[u8]) -> Option<i64> {
    let name = str::from_utf8(word)
        .ok()
        .filter(|word| word.starts_with("DW_ATE"))?;
    cases(cx, DI_BASIC_TYPE, "encoding").value(name)
}

/// The expression of some operations, each with its arguments; `None` for the empty one.
pub(crate) fn expression(cx: &Context, operations: &[(i64, Vec<u64>)]) -> Option<Attr> {
    let element = |(opcode, arguments): &(i64, Vec<u64>)| {
        let numbers: Vec<Attr> = arguments
            .iter()
            .map(|&number| cx.int_attr(Type::I64, number as i64))
            .collect();
        let fields = [
            ("opcode", cx.int_attr(Type::I32, *opcode)),
            ("arguments", cx.array_attr(&numbers)),
        ];
        cx.dialect_attr(
            DI_EXPRESSION_ELEM,
            &fields[..if numbers.is_empty() { 1 } else { 2 }],
        )
    };
    let elements: Vec<Attr> = operations.iter().map(element).collect();
    (!elements.is_empty())
        .then(|| cx.dialect_attr(DI_EXPRESSION, &[("operations", cx.array_attr(&elements))]))
}

pub(crate) fn write_expression(cx: &Context, out: &mut Vec<u8>, expression: Option<Attr>) {
    let list = |attr, field| {
        cx.field(attr, field)
            .and_then(|list| cx.as_array(list))
            .unwrap_or_default()
    };
    out.extend_from_slice(b"!DIExpression(");
    for (index, &element) in expression
        .map_or(&[][..], |all| list(all, "operations"))
        .iter()
        .enumerate()
    {
        let opcode = cx
            .field(element, "opcode")
            .and_then(|opcode| cx.as_int(opcode))
            .unwrap_or(0);
        let name = cases(cx, DI_EXPRESSION_ELEM, "opcode").name(opcode);
        let mut digits = itoa::Buffer::new();
        out.extend_from_slice(if index > 0 { b", " } else { b"" });
        out.extend_from_slice(name.unwrap_or_else(|| digits.format(opcode)).as_bytes());
        for argument in list(element, "arguments")
            .iter()
            .filter_map(|&argument| cx.as_int(argument))
        {
            out.extend_from_slice(b", ");
            out.extend_from_slice(digits.format(argument as u64).as_bytes());
        }
    }
    out.push(b')');
}
