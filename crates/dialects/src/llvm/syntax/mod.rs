//! The syntax that `llvm.ops` and `dlti.ops` leave to Rust. Each hook is a parser and its printer.

mod attributes;
mod calls;
mod instructions;
mod symbols;
mod types;
mod upgrade;

use inreg_ir::decl::{AttrConstraint, AttrDecl, Decl, Enum};
use inreg_ir::{Attr, Context};
use inreg_mlir::{Draft, Parsed, Parser, Printer, Subject, Syntax};

use super::case_name;

pub(super) fn register(cx: &mut Context) {
    upgrade::register(Syntax::of(cx));
    Syntax::of(cx).directives.extend([
        ("dlti.entries", attributes::ENTRIES),
        ("llvm.alias", symbols::ALIAS),
        ("llvm.assume", calls::ASSUME),
        ("llvm.call", calls::CALL),
        ("llvm.call_intrinsic", calls::CALL_INTRINSIC),
        ("llvm.constant_range", attributes::CONSTANT_RANGE),
        ("llvm.dwarf_operation", attributes::DWARF_OPERATION),
        ("llvm.failure_kind", instructions::FAILURE_KIND),
        ("llvm.func", symbols::FUNC),
        ("llvm.gep_indices", instructions::GEP_INDICES),
        ("llvm.global", symbols::GLOBAL),
        ("llvm.indirect_targets", instructions::INDIRECT_TARGETS),
        ("llvm.landingpad", instructions::LANDINGPAD),
        ("llvm.later_memories", upgrade::LATER_MEMORIES),
        ("llvm.linkage", symbols::LINKAGE),
        ("llvm.member_type", instructions::MEMBER_TYPE),
        ("llvm.probability", instructions::PROBABILITY),
        ("llvm.shuffled_type", instructions::SHUFFLED_TYPE),
        ("llvm.switch_cases", instructions::SWITCH_CASES),
        ("llvm.type", types::TYPE),
    ]);
}

fn declared<'a>(decl: &'a Decl, name: &str) -> &'a AttrDecl {
    decl.attr(name)
        .expect("a hook names only declared attributes")
}

fn cases_of<'a>(decl: &'a Decl, name: &str) -> &'a Enum {
    declared(decl, name)
        .constraint
        .rule
        .as_enum()
        .expect("it is declared an enum")
}

/// Sets the unit attribute `name` if the word `spelling` is next.
fn flag(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>, spelling: &str, name: &str) {
    if p.eat_word(spelling) {
        draft.set_attr(name, Attr::UNIT);
    }
}

/// Reads a case of the attribute `name`, an enum or a wrapper of one, if one is next.
fn keyword(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>, name: &str) -> Parsed<bool> {
    let cx = p.cx;
    let word = p.peek_word();
    if word.is_empty() {
        return Ok(false);
    }
    let (cases, wrapper) = match declared(draft.decl, name).constraint.rule {
        AttrConstraint::Dialect(schema) => (cases_of(cx.schema(schema), "value"), Some(schema)),
        _ => (cases_of(draft.decl, name), None),
    };
    let Some(case) = cases.value(word).map(|case| cx.int_attr(cases.ty, case)) else {
        return Ok(false);
    };
    draft.set_attr(
        name,
        wrapper.map_or(case, |schema| cx.dialect_attr(schema, &[("value", case)])),
    );
    p.expect_word(word).map(|()| true)
}

/// Prints a space and the case of each of these attributes, other than the first case of a plain
/// enum.
fn print_keywords(p: &mut Printer<'_>, subject: Subject<'_>, names: &[&str]) {
    for &name in names {
        let Some(attr) = subject.attr(name) else {
            continue;
        };
        let word = match p.cx.as_int(attr) {
            Some(0) => None,
            Some(case) => cases_of(subject.decl, name).name(case),
            None => case_name(p.cx, attr),
        };
        if let Some(word) = word {
            p.byte(b' ');
            p.str(word);
        }
    }
}

/// Prints an integer of any width as a signed number, `i1` too.
fn print_signed(p: &mut Printer<'_>, number: Attr) {
    match p.cx.as_int(number) {
        Some(number) => p.int(number),
        None => p.attr_without_type(number),
    }
}
