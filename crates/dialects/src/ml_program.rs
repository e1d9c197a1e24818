//! The ml_program dialect: the globals and functions of a model.

use inreg_ir::{AttrKind, Body, Check, Context, Op, Traits, Verdict, ensure};
use inreg_mlir::{Draft, Parsed, Parser, Printer, Subject, Syntax};

use crate::rules::{self, expect_type};
use crate::signature::parse_visibility;
use crate::syntax::directive;

declarations!("ml_program");

pub(crate) fn register(cx: &mut Context) {
    rules::add(
        cx,
        &[("ml_program.global", global), ("ml_program.access", access)],
    );
    let syntax = Syntax::of(cx);
    syntax.result_namers.insert(GLOBAL_LOAD, name_after_global);
    syntax
        .result_namers
        .insert(GLOBAL_LOAD_CONST, name_after_global);
    syntax.directives.extend([
        (
            "ml_program.visibility",
            directive!(parse_global_visibility, print_global_visibility),
        ),
        (
            "ml_program.ordering",
            directive!(parse_ordering, print_ordering),
        ),
    ]);
}

/// `%weights`, if the global's name can be that of a value and of no numbered one.
fn name_after_global(body: &Body<'_>, op: Op, _: usize, name: &mut String) {
    let cx = body.cx();
    if let AttrKind::Symbol { root, nested: [] } = cx.attr(AccessLike::new(body, op).global()) {
        let global = cx.show_name(root);
        let is_plain = global
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
        if is_plain
            && !global
                .trim_start_matches("arg")
                .starts_with(|c: char| c.is_ascii_digit())
        {
            name.push_str(&global);
        }
    }
}

fn parse_global_visibility(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let Some(visibility) = parse_visibility(p) else {
        return p.expected("'public', 'private' or 'nested'");
    };
    draft.set_attr(GlobalOp::SYM_VISIBILITY, visibility);
    Ok(())
}

fn print_global_visibility(p: &mut Printer<'_>, subject: Subject<'_>) {
    let visibility = GlobalOp::new(p.body, subject.op()).sym_visibility();
    p.word_or_string(visibility.map_or(b"public", |word| p.cx.bytes(word)));
}

/// `ordering(%a, %b -> !ml_program.token)`, with `()` for no tokens.
fn parse_ordering(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    p.expect_word("ordering")?;
    p.enclosed(b'(', b')', |p| {
        if p.eat(b'(') {
            p.expect(b')')?;
        } else {
            p.values(&mut draft.operands("consumeTokens").uses)?;
        }
        p.expect_str("->")?;
        p.ty().map(|ty| draft.results("produceToken").push(ty))
    })
}

fn print_ordering(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.str(" ordering(");
    match p.body.operand_group(subject.op(), "consumeTokens") {
        [] => p.str("()"),
        tokens => p.values(tokens),
    }
    p.str(" -> !ml_program.token)");
}

fn global(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let global = GlobalOp::new(body, op);
    ensure!(
        global.is_mutable() || global.value().is_some(),
        "is not mutable, so it needs a value"
    );
    Ok(())
}

/// A load or a store agrees with its global.
fn access(check: &Check<'_>, op: Op) -> Verdict {
    let &Check { cx, body, .. } = check;
    let reference = AccessLike::new(body, op).global();
    let Some(global) = check
        .symbol(op, reference)
        .filter(|symbol| symbol.kind == GLOBAL)
    else {
        // From a nested module, the name may be that of a global further out.
        let tables = body
            .ancestors(op)
            .filter(|&outer| body.has(outer, Traits::SYMBOL_TABLE));
        ensure!(
            tables.count() + usize::from(body.outer().is_some()) > 1,
            "refers to {}, which is not a global of this module",
            cx.show_attr(reference)
        );
        return Ok(());
    };
    let is_mutable = cx.find(global.attrs, GlobalOp::IS_MUTABLE).is_some();
    let value = match body.kind(op) {
        GLOBAL_STORE | GLOBAL_STORE_GRAPH => {
            ensure!(is_mutable, "stores to a global that is not mutable");
            body.operands(op)[0]
        }
        kind => {
            ensure!(
                kind != GLOBAL_LOAD_CONST || !is_mutable,
                "loads a mutable global as a constant"
            );
            body.result(op)
        }
    };
    let ty = cx
        .find(global.attrs, GlobalOp::TYPE)
        .and_then(|ty| cx.as_type(ty));
    ty.map_or(Ok(()), |ty| {
        expect_type(cx, "the global's type", ty, body.ty(value))
    })
}
