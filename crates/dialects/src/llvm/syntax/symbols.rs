//! Functions, globals and aliases.

use inreg_ir::{Context, NamedAttr, Type, ensure};
use inreg_mlir::{Directive, Draft, Parsed, Parser, Printer, Subject};
use smallvec::SmallVec;

use super::types::is_no_value;
use super::{declared, flag, keyword, print_keywords};
use crate::Enum;
use crate::llvm::constraints::is_llvm_type;
use crate::llvm::{
    FuncOp, Linkage, LlvmType, MlirAliasOp, MlirGlobalOp, UnnamedAddr, attrs, case_name,
};
use crate::signature::{self, Inputs, Signature};

/// `internal`, or nothing for `external`.
pub(super) const LINKAGE: Directive = Directive {
    parse: |p, draft, _| parse_linkage(p, draft),
    print: |p, subject, _| {
        p.str(
            subject
                .attr(FuncOp::LINKAGE)
                .and_then(|linkage| case_name(p.cx, linkage))
                .unwrap_or_default(),
        )
    },
};

fn parse_linkage(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if !keyword(p, draft, FuncOp::LINKAGE)? && !declared(draft.decl, FuncOp::LINKAGE).optional {
        draft.set_attr(
            FuncOp::LINKAGE,
            attrs::LinkageAttr::build(p.cx, Linkage::External).build(),
        );
    }
    Ok(())
}

/// Reads `internal hidden thread_local unnamed_addr`, any of which may be left out.
fn parse_linking(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    parse_linkage(p, draft)?;
    keyword(p, draft, FuncOp::VISIBILITY)?;
    if draft.decl.attr(MlirGlobalOp::THREAD_LOCAL).is_some() {
        flag(p, draft, "thread_local", MlirGlobalOp::THREAD_LOCAL);
    }
    if !keyword(p, draft, FuncOp::UNNAMED_ADDR)? {
        draft.set_attr(
            FuncOp::UNNAMED_ADDR,
            p.cx.int_attr(Type::I64, UnnamedAddr::None.number()),
        );
    }
    Ok(())
}

fn print_linking(p: &mut Printer<'_>, subject: Subject<'_>) {
    print_keywords(p, subject, &[FuncOp::LINKAGE, FuncOp::VISIBILITY]);
    p.str(if subject.attr(MlirGlobalOp::THREAD_LOCAL).is_some() {
        " thread_local"
    } else {
        ""
    });
    print_keywords(p, subject, &[FuncOp::UNNAMED_ADDR]);
}

/// Whether an attribute is spelled by the words up to a symbol's name, or is one of `others`.
fn is_spelled(name: &[u8], others: &[&str]) -> bool {
    let own = [
        FuncOp::SYM_NAME,
        FuncOp::LINKAGE,
        FuncOp::VISIBILITY,
        FuncOp::UNNAMED_ADDR,
    ];
    own.iter()
        .chain(others)
        .any(|other| other.as_bytes() == name)
}

fn print_name(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.byte(b' ');
    p.commas(
        subject
            .attr(FuncOp::SYM_NAME)
            .and_then(|name| p.cx.as_name(name)),
        Printer::symbol_name,
    );
}

fn parse_comdat(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if p.eat_word("comdat") {
        draft.set_attr(FuncOp::COMDAT, p.enclosed(b'(', b')', |p| p.symbol())?);
    }
    Ok(())
}

fn print_comdat(p: &mut Printer<'_>, subject: Subject<'_>) {
    if let Some(comdat) = subject.attr(FuncOp::COMDAT) {
        p.enclosed(" comdat(", ")", |p| p.attr(comdat));
    }
}

/// `internal fastcc @f(%a: i32 {...}, ...) -> i32 vscale_range(1, 2) comdat(@c::@f) attributes
/// {...} { ... }`
pub(super) const FUNC: Directive = Directive {
    parse: parse_func,
    print: print_func,
};

fn parse_func(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>, _: &[String]) -> Parsed<()> {
    let cx = p.cx;
    parse_linking(p, draft)?;
    keyword(p, draft, FuncOp::C_CONV)?;
    draft.set_attr(FuncOp::SYM_NAME, p.symbol_name()?.attr());

    let start = p.offset();
    let signature = Signature::parse(p, draft, Inputs::Variadic)?;
    let ty = function_type(cx, &signature)
        .or_else(|why| p.error_at(start, format!("an 'llvm.func' {why}")))?;
    draft.set_attr(FuncOp::FUNCTION_TYPE, cx.type_attr(ty));
    if p.eat_word("vscale_range") {
        let least = p.enclosed(b'(', b',', |p| p.number_of_type(Type::I32))?;
        let most = p.number_of_type(Type::I32)?;
        p.expect(b')')?;
        draft.set_attr(
            FuncOp::VSCALE_RANGE,
            cx.dialect_attr(
                attrs::VSCALE_RANGE,
                &[
                    (attrs::VscaleRangeAttr::MIN_RANGE, least),
                    (attrs::VscaleRangeAttr::MAX_RANGE, most),
                ],
            ),
        );
    }
    parse_comdat(p, draft)?;
    p.attr_dict_with_keyword(draft)?;
    signature.parse_body(p, draft)
}

fn function_type(cx: &Context, signature: &Signature) -> Result<Type, String> {
    let result = match signature.results[..] {
        [] => LlvmType::Void.intern(cx),
        [result] => result,
        _ => return Err("has at most one result".into()),
    };
    ensure!(
        is_llvm_type(cx, result),
        "cannot return {}",
        cx.show_type(result)
    );
    for &ty in &signature.inputs {
        ensure!(
            is_llvm_type(cx, ty) && !is_no_value(LlvmType::of(cx, ty)),
            "cannot take {}",
            cx.show_type(ty)
        );
    }
    Ok(LlvmType::Function {
        result,
        params: &signature.inputs,
        variadic: signature.is_variadic,
    }
    .intern(cx))
}

fn print_func(p: &mut Printer<'_>, subject: Subject<'_>, _: &[String]) {
    let cx = p.cx;
    let signature = subject
        .attr(FuncOp::FUNCTION_TYPE)
        .and_then(|ty| cx.as_type(ty))
        .map(|ty| LlvmType::of(cx, ty));
    let Some(LlvmType::Function {
        result,
        params,
        variadic,
    }) = signature
    else {
        unreachable!("it is declared a function type")
    };
    print_linking(p, subject);
    print_keywords(p, subject, &[FuncOp::C_CONV]);
    print_name(p, subject);
    let results = Some(result).filter(|&result| LlvmType::of(cx, result) != LlvmType::Void);
    let ending = if variadic {
        Inputs::Variadic
    } else {
        Inputs::Fixed
    };
    signature::print(p, subject, params, ending, results.as_slice());
    if let Some(bounds) = subject
        .attr(FuncOp::VSCALE_RANGE)
        .and_then(|range| cx.as_entries(range))
    {
        p.enclosed(" vscale_range(", ")", |p| {
            p.commas(bounds, |p, bound| p.attr_without_type(bound.value))
        });
    }
    print_comdat(p, subject);
    let others = [
        FuncOp::FUNCTION_TYPE,
        FuncOp::ARG_ATTRS,
        FuncOp::RES_ATTRS,
        FuncOp::C_CONV,
        FuncOp::COMDAT,
        FuncOp::VSCALE_RANGE,
    ];
    p.entries(" attributes ", subject.attrs, |name| {
        !is_spelled(cx.bytes(name), &others)
    });
    signature::print_body(p, subject);
}

/// `internal constant @g(1 : i32) comdat(@c::@g) {...} : i32`, or `@g() : i32 { ... }`. A string
/// needs no type.
pub(super) const GLOBAL: Directive = Directive {
    parse: parse_global,
    print: print_global,
};

fn parse_global(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>, _: &[String]) -> Parsed<()> {
    let cx = p.cx;
    parse_linking(p, draft)?;
    flag(p, draft, "constant", MlirGlobalOp::CONSTANT);
    draft.set_attr(FuncOp::SYM_NAME, p.symbol_name()?.attr());
    if let Some(value) = p.enclosed(b'(', b')', |p| {
        (p.peek() != b')').then(|| p.attr()).transpose()
    })? {
        draft.set_attr(MlirGlobalOp::VALUE, value);
    }
    parse_comdat(p, draft)?;
    p.attr_dict(draft)?;
    if let Some(text) = draft
        .attr(MlirGlobalOp::VALUE)
        .and_then(|value| cx.as_string(value))
        .filter(|_| p.peek() != b':')
    {
        let ty = LlvmType::Array {
            count: text.len() as u64,
            element: Type::I8,
        }
        .intern(cx);
        draft.set_attr(MlirGlobalOp::GLOBAL_TYPE, cx.type_attr(ty));
        return Ok(());
    }
    parse_initialized(p, draft, MlirGlobalOp::GLOBAL_TYPE)
}

/// Reads `: type`, and the region that may follow.
fn parse_initialized(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>, type_name: &str) -> Parsed<()> {
    p.expect(b':')?;
    draft.set_attr(type_name, p.cx.type_attr(p.ty()?));
    if p.at_brace() {
        // `{}` is no initializer at all, so it must not get a terminator.
        let region = p.region(&[])?;
        if p.body.entry(region).is_some() {
            draft.set_region("initializer", region);
        }
    }
    Ok(())
}

fn print_initialized(p: &mut Printer<'_>, subject: Subject<'_>, type_name: &str) {
    p.str(" : ");
    p.commas(subject.attr(type_name), Printer::attr);
    signature::print_body(p, subject);
}

fn print_global(p: &mut Printer<'_>, subject: Subject<'_>, _: &[String]) {
    let cx = p.cx;
    let value = subject.attr(MlirGlobalOp::VALUE);
    print_linking(p, subject);
    p.str(if subject.attr(MlirGlobalOp::CONSTANT).is_some() {
        " constant"
    } else {
        ""
    });
    print_name(p, subject);
    p.enclosed("(", ")", |p| p.commas(value, Printer::attr));
    print_comdat(p, subject);
    // MLIR prints the address space even when it is the default.
    let mut attrs = SmallVec::<[NamedAttr; 16]>::from_slice(subject.attrs);
    if subject.attr(MlirGlobalOp::ADDR_SPACE).is_none() {
        attrs.push(NamedAttr {
            name: declared(subject.decl, MlirGlobalOp::ADDR_SPACE).key,
            value: cx.int_attr(Type::I32, 0),
        });
    }
    let others = [
        MlirGlobalOp::THREAD_LOCAL,
        MlirGlobalOp::CONSTANT,
        MlirGlobalOp::VALUE,
        FuncOp::COMDAT,
        MlirGlobalOp::GLOBAL_TYPE,
    ];
    p.entries(" ", &attrs, |name| !is_spelled(cx.bytes(name), &others));
    if value.and_then(|value| cx.as_string(value)).is_none() {
        print_initialized(p, subject, MlirGlobalOp::GLOBAL_TYPE);
    }
}

/// `internal @a {...} : i32 { ... }`
pub(super) const ALIAS: Directive = Directive {
    parse: |p, draft, _| {
        parse_linking(p, draft)?;
        draft.set_attr(FuncOp::SYM_NAME, p.symbol_name()?.attr());
        p.attr_dict(draft)?;
        parse_initialized(p, draft, MlirAliasOp::ALIAS_TYPE)
    },
    print: |p, subject, _| {
        let cx = p.cx;
        print_linking(p, subject);
        print_name(p, subject);
        p.entries(" ", subject.attrs, |name| {
            !is_spelled(
                cx.bytes(name),
                &[MlirGlobalOp::THREAD_LOCAL, MlirAliasOp::ALIAS_TYPE],
            )
        });
        print_initialized(p, subject, MlirAliasOp::ALIAS_TYPE);
    },
};
