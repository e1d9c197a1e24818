//! Irregular attributes.

use inreg_ir::{Attr, Type};
use inreg_mlir::Directive;
use smallvec::SmallVec;

use super::{cases_of, print_signed};
use crate::llvm::{DwarfOperation, attrs, dlti, schema_of};

/// `<i32, 0, 10>`
pub(super) const CONSTANT_RANGE: Directive = Directive {
    parse: |p, draft, _| {
        p.enclosed(b'<', b'>', |p| {
            let start = p.offset();
            let ty = p.ty()?;
            if p.cx.int_width(ty).is_none() {
                return p.error_at(start, "a range is of an integer type");
            }
            for bound in [
                attrs::ConstantRangeAttr::LOWER,
                attrs::ConstantRangeAttr::UPPER,
            ] {
                p.expect(b',')?;
                draft.set_attr(bound, p.number_of_type(ty)?);
            }
            Ok(())
        })
    },
    print: |p, subject, _| {
        p.enclosed("<", ">", |p| {
            p.types(p.cx.attr(subject.attrs[0].value).ty());
            subject
                .attrs
                .iter()
                .for_each(|bound| p.enclosed(", ", "", |p| print_signed(p, bound.value)));
        });
    },
};

/// `DW_OP_deref` or `DW_OP_LLVM_convert(32, DW_ATE_signed)`
pub(super) const DWARF_OPERATION: Directive = Directive {
    parse: |p, draft, _| {
        let cx = p.cx;
        let mut arguments = SmallVec::<[Attr; 2]>::new();
        draft.set_attr(
            attrs::DiExpressionElemAttr::OPCODE,
            cx.int_attr(
                Type::I32,
                p.enum_case(cases_of(draft.decl, attrs::DiExpressionElemAttr::OPCODE))?,
            ),
        );
        if p.eat(b'(') {
            p.commas(|p| {
                let argument = match p.at_number() {
                    true => p.number_of_type(Type::I64)?,
                    false => cx.int_attr(
                        Type::I64,
                        p.enum_case(cases_of(
                            cx.schema(attrs::DI_BASIC_TYPE),
                            attrs::DiBasicTypeAttr::ENCODING,
                        ))?,
                    ),
                };
                arguments.push(argument);
                Ok(())
            })?;
            p.expect(b')')?;
            draft.set_attr(
                attrs::DiExpressionElemAttr::ARGUMENTS,
                cx.array_attr(&arguments),
            );
        }
        Ok(())
    },
    print: |p, subject, _| {
        let cx = p.cx;
        let opcode = subject
            .attr(attrs::DiExpressionElemAttr::OPCODE)
            .and_then(|opcode| {
                cases_of(subject.decl, attrs::DiExpressionElemAttr::OPCODE).name(cx.as_int(opcode)?)
            });
        p.str(opcode.unwrap_or_default());
        let Some(arguments) = subject
            .attr(attrs::DiExpressionElemAttr::ARGUMENTS)
            .and_then(|arguments| cx.as_array(arguments))
        else {
            return;
        };
        let arguments = arguments
            .iter()
            .filter_map(|&argument| cx.as_int(argument))
            .enumerate();
        p.enclosed("(", ")", |p| {
            p.commas(arguments, |p, (index, argument)| {
                let is_encoding =
                    index == 1 && opcode == Some(DwarfOperation::DwOpLlvmConvert.keyword());
                match is_encoding.then(|| {
                    cases_of(
                        cx.schema(attrs::DI_BASIC_TYPE),
                        attrs::DiBasicTypeAttr::ENCODING,
                    )
                    .name(argument)
                }) {
                    Some(Some(encoding)) => p.str(encoding),
                    _ => p.int(argument as u64),
                }
            });
        });
    },
};

/// `<i32 = ..., "key" = ...>`. An entry may also be written in full, as `#dlti.dl_entry<...>`.
pub(super) const ENTRIES: Directive = Directive {
    parse: |p, draft, _| {
        let cx = p.cx;
        let mut entries = Vec::new();
        p.list(b'<', b'>', |p| {
            let start = p.offset();
            let first = p.attr()?;
            if schema_of(cx, first) == Some(dlti::attrs::DL_ENTRY) {
                entries.push(first);
                return Ok(());
            } else if cx.as_type(first).is_none() && cx.as_string(first).is_none() {
                return p.error_at(start, "expected a type or a string as a key");
            }
            p.expect(b'=')?;
            entries.push(dlti::entry(cx, first, p.attr()?));
            Ok(())
        })?;
        draft.set_attr(dlti::attrs::DlSpecAttr::ENTRIES, cx.array_attr(&entries));
        Ok(())
    },
    print: |p, subject, _| {
        p.enclosed("<", ">", |p| {
            p.commas(dlti::pairs(p.cx, subject.attrs), |p, (key, value)| {
                p.attr(key);
                p.str(" = ");
                p.attr(value);
            });
        });
    },
};
