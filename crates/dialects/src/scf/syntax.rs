//! The syntax of scf's loops, and the cases of `index_switch`.

use std::iter::{repeat_n, zip};

use inreg_ir::{Attr, Type};
use inreg_mlir::{Argument, Draft, Parsed, Parser, Printer, RegionStyle, Subject, Syntax};

use super::{ForOp, ForallOp, IndexSwitchOp, WhileOp};
use crate::mixed::Mixed;
use crate::rules::block;
use crate::syntax::{
    directive, parse_arrow, parse_assignments, parse_carried, parse_inductions, parse_loop_body,
    parse_mixed, parse_values, print_arrow, print_arrow_tuple, print_assignments, print_loop_body,
    print_mixed, print_values,
};

/// For a region whose arguments the op has spelled, or that has none.
const WITH_TERMINATOR: RegionStyle = RegionStyle {
    entry_arguments: false,
    terminator: true,
};

pub(super) fn register(syntax: &mut Syntax) {
    syntax.directives.extend([
        ("scf.cases", directive!(parse_cases, print_cases)),
        ("scf.for", directive!(parse_for, print_for)),
        ("scf.while", directive!(parse_while, print_while)),
        ("scf.parallel", directive!(parse_parallel, print_parallel)),
        ("scf.forall", directive!(parse_forall, print_forall)),
    ]);
}

/// `case 1 { ... } case 2 { ... }`
fn parse_cases(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let mut cases = Vec::new();
    while p.eat_word("case") {
        cases.push(p.integer()?);
        draft.set_region("caseRegions", p.region(&[])?);
    }
    draft.set_attr(
        IndexSwitchOp::CASES,
        p.cx.dense_array_attr(Type::I64, cases),
    );
    Ok(())
}

fn print_cases(p: &mut Printer<'_>, subject: Subject<'_>) {
    let switch = IndexSwitchOp::new(p.body, subject.op());
    for (case, &region) in zip(switch.cases(), switch.case_regions()) {
        p.newline();
        p.enclosed("case ", " ", |p| p.int(case));
        p.region(region, WITH_TERMINATOR);
    }
}

/// `unsigned %i = %a to %b step %c iter_args(%x = %init) -> (f32) : i32 { ... }`
fn parse_for(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if p.eat_word("unsigned") {
        draft.set_attr(ForOp::UNSIGNED_CMP, Attr::UNIT);
    }
    let mut arguments = vec![Argument::new(p.value_name()?, Type::INDEX)];
    p.expect(b'=')?;
    let lower = p.value()?;
    for (word, group) in [("to", "upperBound"), ("step", "step")] {
        p.expect_word(word)?;
        draft.operands(group).uses.push(p.value()?);
    }
    parse_carried(p, draft, "iter_args", "initArgs", &mut arguments)?;
    if p.eat(b':') {
        arguments[0].ty = p.ty()?;
    }
    draft.add_operand("lowerBound", lower, arguments[0].ty);
    parse_loop_body(p, draft, &arguments)
}

fn print_for(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let view = ForOp::new(body, op);
    let arguments = body.args(block(body, op, 0));
    p.str(if view.unsigned_cmp() {
        " unsigned "
    } else {
        " "
    });
    p.value(arguments[0]);
    for (lead, bound) in [
        (" = ", view.lower_bound()),
        (" to ", view.upper_bound()),
        (" step ", view.step()),
    ] {
        p.str(lead);
        p.value(bound);
    }
    print_assignments(p, " iter_args", &arguments[1..], view.init_args());
    print_arrow_tuple(p, op);
    if body.ty(arguments[0]) != Type::INDEX {
        p.str("  : ");
        p.ty(body.ty(arguments[0]));
    }
    print_loop_body(p, subject, &[ForOp::UNSIGNED_CMP]);
}

/// `(%x = %init) : (f32) -> f32 { ... } do { ... } attributes {...}`
fn parse_while(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let names = if p.peek() == b'(' {
        parse_assignments(p, draft, "inits")?
    } else {
        Vec::new()
    };
    p.expect(b':')?;
    let start = p.offset();
    let ty = p.function_type()?;
    let (inputs, results) = p.cx.signature(ty).expect("it is a function type");
    if names.len() != inputs.len() {
        return p.error_at(
            start,
            format!(
                "there are {} operand(s), but {} type(s)",
                names.len(),
                inputs.len()
            ),
        );
    }
    draft.operands("inits").types.extend(inputs);
    draft.results("results").extend(results);
    let arguments: Vec<Argument> = zip(names, inputs)
        .map(|(name, &ty)| Argument::new(name, ty))
        .collect();
    draft.set_region("before", p.region(&arguments)?);
    p.expect_word("do")?;
    draft.set_region("after", p.region(&[])?);
    p.attr_dict_with_keyword(draft)
}

fn print_while(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    print_assignments(p, " ", body.args(block(body, op, 0)), body.operands(op));
    p.enclosed(" : ", " ", |p| {
        p.function_type(body.types(body.operands(op)), body.types(body.results(op)))
    });
    let view = WhileOp::new(body, op);
    p.region(view.before(), WITH_TERMINATOR);
    p.str(" do ");
    p.region(
        view.after(),
        RegionStyle {
            entry_arguments: true,
            terminator: true,
        },
    );
    p.attr_dict_with_keyword(subject, &[]);
}

/// What comes before each list of a parallel loop's bounds.
const BOUND_WORDS: [&str; 3] = ["=", "to", "step"];
const PARALLEL_BOUNDS: [&str; 3] = ["lowerBound", "upperBound", "step"];
/// The operands and the attribute of each mixed list.
const FORALL_BOUNDS: [(&str, &str); 3] = [
    ("dynamicLowerBound", ForallOp::STATIC_LOWER_BOUND),
    ("dynamicUpperBound", ForallOp::STATIC_UPPER_BOUND),
    ("dynamicStep", ForallOp::STATIC_STEP),
];

/// `(%i) = (%a) to (%b) step (%c) init (%init) -> f32 { ... }`
fn parse_parallel(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let arguments = parse_inductions(p)?;
    for (word, group) in zip(BOUND_WORDS, PARALLEL_BOUNDS) {
        p.expect_str(word)?;
        parse_values(p, *b"()", &mut draft.operands(group).uses)?;
    }
    if p.eat_word("init") {
        parse_values(p, *b"()", &mut draft.operands("initVals").uses)?;
    }
    parse_arrow(p, draft.results("results"))?;
    parse_loop_body(p, draft, &arguments)
}

fn print_parallel(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    p.enclosed(" (", ")", |p| p.values(body.args(block(body, op, 0))));
    let inits = (!body.results(op).is_empty()).then_some(("init", "initVals"));
    for (word, group) in zip(BOUND_WORDS, PARALLEL_BOUNDS).chain(inits) {
        p.enclosed(" ", " ", |p| p.str(word));
        print_values(p, *b"()", body.operand_group(op, group));
    }
    print_arrow(p, op);
    p.byte(b' ');
    p.region(body.regions(op)[0], WITH_TERMINATOR);
    p.attr_dict(subject, &[]);
}

/// `(%i) in (%n) shared_outs(%x = %init) -> (tensor<4xf32>) { ... }`, or with `= (1) to (%n) step
/// (2)` for `in`.
fn parse_forall(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let mut arguments = parse_inductions(p)?;
    let [lower, upper, step] = FORALL_BOUNDS;
    if p.eat_word("in") {
        let rank = parse_mixed(p, draft, *b"()", upper.0, upper.1)?;
        draft.set_attr(lower.1, p.cx.dense_array_attr(Type::I64, repeat_n(0, rank)));
        draft.set_attr(step.1, p.cx.dense_array_attr(Type::I64, repeat_n(1, rank)));
    } else {
        for (word, (group, attr)) in zip(BOUND_WORDS, FORALL_BOUNDS) {
            p.expect_str(word)?;
            parse_mixed(p, draft, *b"()", group, attr)?;
        }
    }
    parse_carried(p, draft, "shared_outs", "outputs", &mut arguments)?;
    parse_loop_body(p, draft, &arguments)
}

fn print_forall(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let [lower, upper, step] = FORALL_BOUNDS;
    let arguments = body.args(block(body, op, 0));
    let outputs = ForallOp::new(body, op).outputs();
    let (inductions, shared) = arguments.split_at(arguments.len() - outputs.len());
    p.enclosed(" (", ")", |p| p.values(inductions));
    let all_are = |(group, attr), wanted| {
        Mixed::list(body, op, group, attr)
            .iter()
            .all(|item| item.constant(body) == Some(wanted))
    };
    let (words, bounds) = match all_are(lower, 0) && all_are(step, 1) {
        true => (&["in"][..], &[upper][..]),
        false => (&BOUND_WORDS[..], &FORALL_BOUNDS[..]),
    };
    for (word, (group, attr)) in zip(words, bounds) {
        p.enclosed(" ", " ", |p| p.str(word));
        print_mixed(p, op, *b"()", group, attr);
    }
    print_assignments(p, " shared_outs", shared, outputs);
    print_arrow_tuple(p, op);
    print_loop_body(p, subject, &[lower.1, upper.1, step.1]);
}
