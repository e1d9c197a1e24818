//! The syntax of `func.func`, and the type of an indirect call.

use inreg_ir::TypeKind;
use inreg_mlir::{Draft, Parsed, Parser, Printer, Subject, Syntax};

use crate::signature::{self, Signature};
use crate::syntax::directive;

pub(super) fn register(syntax: &mut Syntax) {
    syntax.directives.extend([
        ("func.func", directive!(parse_function, print_function)),
        (
            "func.callee_type",
            directive!(parse_callee_type, print_callee_type),
        ),
    ]);
}

/// `private @name(%a: i32 {attrs}) -> i32 attributes {attrs} { ... }`
fn parse_function(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let visibility = ["private", "public", "nested"]
        .into_iter()
        .find(|word| p.eat_word(word));
    draft.set_attr("sym_name", p.symbol_name()?.attr());
    let signature = Signature::parse(p, draft, false)?;
    let ty = cx.intern_type(TypeKind::Function {
        inputs: &signature.inputs,
        results: &signature.results,
    });
    draft.set_attr("function_type", cx.type_attr(ty));
    let dictionary = p.offset();
    p.attr_dict_with_keyword(draft)?;
    if draft.attr("sym_visibility").is_some() {
        return p.error_at(
            dictionary,
            "a function's visibility is a word before its name, not an attribute",
        );
    }
    if let Some(word) = visibility {
        draft.set_attr("sym_visibility", cx.name(word).attr());
    }
    signature.parse_body(p, draft)
}

fn print_function(p: &mut Printer<'_>, subject: Subject<'_>) {
    let cx = p.cx;
    let text = |attr| subject.attr(attr).and_then(|attr| cx.as_string(attr));
    if let Some(visibility) = text("sym_visibility") {
        p.byte(b' ');
        p.word_or_string(visibility);
    }
    p.byte(b' ');
    p.commas(
        subject.attr("sym_name").and_then(|name| p.cx.as_name(name)),
        Printer::symbol_name,
    );
    let (inputs, results) = super::signature(p.body, subject.op());
    signature::print(p, subject, inputs, false, results);
    p.attr_dict_with_keyword(
        subject,
        &[
            "sym_name",
            "function_type",
            "sym_visibility",
            "arg_attrs",
            "res_attrs",
        ],
    );
    signature::print_body(p, subject);
}

/// The callee's type, which gives those of the arguments and results.
fn parse_callee_type(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let ty = p.function_type()?;
    let (inputs, results) = p.cx.signature(ty).expect("it is a function type");
    draft.operands("callee").types.push(ty);
    draft.operands("callee_operands").types.extend(inputs);
    draft.results("results").extend(results);
    Ok(())
}

fn print_callee_type(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.ty(p.body.ty(p.body.operands(subject.op())[0]));
}
