//! The syntax of `affine.for` and `affine.parallel`.

use std::iter::zip;

use inreg_ir::{AffineKind, Attr, AttrKind, Type, TypeKind};
use inreg_mlir::{Argument, Draft, Parsed, Parser, Printer, SsaAffine, Subject, Syntax};

use super::syntax::{parse_operands, print_applied};
use super::{Applied, ForOp, Loop, ParallelOp};
use crate::arith::{atomic_kind, atomic_kinds};
use crate::mixed::numbers;
use crate::rules::block;
use crate::syntax::{
    directive, parse_arrow, parse_carried, parse_inductions, parse_loop_body, print_arrow_tuple,
    print_assignments, print_loop_body,
};

pub(super) fn register(syntax: &mut Syntax) {
    syntax.directives.extend([
        ("affine.for", directive!(parse_for, print_for)),
        (
            "affine.parallel",
            directive!(parse_parallel, print_parallel),
        ),
    ]);
}

/// The lower or the upper bound of an `affine.for`: the word that combines several, its map and its
/// operands.
const FOR_BOUNDS: [[&str; 3]; 2] = [
    ["max", ForOp::LOWER_BOUND_MAP, "lowerBoundOperands"],
    ["min", ForOp::UPPER_BOUND_MAP, "upperBoundOperands"],
];

/// Likewise for `affine.parallel`, with the attribute that groups the map's results.
const PARALLEL_BOUNDS: [[&str; 3]; 2] = [
    [
        "max",
        ParallelOp::LOWER_BOUNDS_MAP,
        ParallelOp::LOWER_BOUNDS_GROUPS,
    ],
    [
        "min",
        ParallelOp::UPPER_BOUNDS_MAP,
        ParallelOp::UPPER_BOUNDS_GROUPS,
    ],
];

/// `%i = 0 to min #map(%j)[%n] step 2 iter_args(%x = %init) -> (f32) { ... }`
fn parse_for(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let mut arguments = vec![Argument::new(p.value_name()?, Type::INDEX)];
    p.argument_location(&mut arguments[0])?;
    p.expect(b'=')?;
    parse_bound(p, draft, FOR_BOUNDS[0])?;
    p.expect_word("to")?;
    parse_bound(p, draft, FOR_BOUNDS[1])?;
    let step = if p.eat_word("step") {
        parse_index(p)?
    } else {
        p.cx.int_attr(Type::INDEX, 1)
    };
    draft.set_attr(ForOp::STEP, step);
    parse_carried(p, draft, "iter_args", "inits", &mut arguments)?;
    parse_loop_body(p, draft, &arguments)
}

/// A number without a type, which is an index, or any other attribute.
fn parse_index(p: &mut Parser<'_, '_>) -> Parsed<Attr> {
    if p.at_number() {
        p.number_of_type(Type::INDEX)
    } else {
        p.attr()
    }
}

/// A number, a symbol, or a map with its operands.
fn parse_bound(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    [word, attr, group]: [&str; 3],
) -> Parsed<()> {
    let cx = p.cx;
    let is_combined = p.eat_word(word);
    let uses = &mut draft.operands(group).uses;
    let start = p.offset();
    let map = if p.peek() == b'%' {
        uses.push(p.value()?);
        cx.affine_map_attr(0, 1, &[cx.affine_expr(AffineKind::Symbol(0))])
    } else {
        let bound = parse_index(p)?;
        match cx.attr(bound) {
            AttrKind::Int { value, .. } => {
                cx.affine_map_attr(0, 0, &[cx.affine_expr(AffineKind::Constant(value))])
            }
            AttrKind::AffineMap(map) if map.results.len() > 1 && !is_combined => {
                return p.error_at(
                    start,
                    format!("a bound with several results starts with '{word}'"),
                );
            }
            AttrKind::AffineMap(_) => parse_operands(p, bound, uses).map(|()| bound)?,
            _ => {
                return p.error_at(
                    start,
                    "expected a number, a value or an affine map as the loop's bound",
                );
            }
        }
    };
    draft.set_attr(attr, map);
    Ok(())
}

fn print_for(p: &mut Printer<'_>, subject: Subject<'_>) {
    let cx = p.cx;
    let body = p.body;
    let op = subject.op();
    let arguments = body.args(block(body, op, 0));
    p.byte(b' ');
    p.value(arguments[0]);
    p.argument_location(arguments[0]);
    for (lead, ([word, attr, _], bound)) in
        zip([" = ", " to "], zip(FOR_BOUNDS, Applied::bounds(body, op)))
    {
        p.str(lead);
        let is_single = bound.map.results.len() == 1;
        match (cx.affine(bound.map.results[0]), bound.operands) {
            (AffineKind::Constant(value), []) if is_single => p.int(value),
            (AffineKind::Symbol(_), &[symbol]) if is_single => p.value(symbol),
            _ => {
                if !is_single {
                    p.str(word);
                    p.byte(b' ');
                }
                print_applied(
                    p,
                    subject.attr(attr).expect("the map is declared"),
                    bound.operands,
                );
            }
        }
    }
    if let step @ 2.. = ForOp::new(body, op).step() {
        p.str(" step ");
        p.int(step);
    }
    print_assignments(
        p,
        " iter_args",
        &arguments[1..],
        ForOp::new(body, op).inits(),
    );
    print_arrow_tuple(p, op);
    print_loop_body(
        p,
        subject,
        &[ForOp::LOWER_BOUND_MAP, ForOp::UPPER_BOUND_MAP, ForOp::STEP],
    );
}

/// `(%i, %j) = (0, max(%a, 1)) to (4, symbol(%n)) step (1, 2) reduce ("addf") -> (f32) { ... }`
fn parse_parallel(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let arguments = parse_inductions(p)?;
    p.expect(b'=')?;
    parse_grouped_bounds(p, draft, PARALLEL_BOUNDS[0])?;
    p.expect_word("to")?;
    parse_grouped_bounds(p, draft, PARALLEL_BOUNDS[1])?;
    let mut steps = Vec::new();
    let mut reductions = Vec::new();
    if p.eat_word("step") {
        p.list(b'(', b')', |p| {
            let start = p.offset();
            let step = p.ssa_affine_expr(&mut SsaAffine::default())?;
            let Some(step) = cx.affine_constant(step) else {
                return p.error_at(start, "a step is a constant");
            };
            steps.push(cx.int_attr(Type::I64, step));
            Ok(())
        })?;
    } else {
        steps.resize(arguments.len(), cx.int_attr(Type::I64, 1));
    }
    if p.eat_word("reduce") {
        p.list(b'(', b')', |p| {
            p.enum_case(atomic_kinds(cx))
                .map(|kind| reductions.push(cx.int_attr(Type::I64, kind)))
        })?;
    }
    draft.set_attr(ParallelOp::STEPS, cx.array_attr(&steps));
    draft.set_attr(ParallelOp::REDUCTIONS, cx.array_attr(&reductions));
    parse_arrow(p, draft.results("results"))?;
    parse_loop_body(p, draft, &arguments)
}

/// `(0, max(%a, 1))`
fn parse_grouped_bounds(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    [word, map, groups]: [&str; 3],
) -> Parsed<()> {
    let cx = p.cx;
    let mut operands = SsaAffine::default();
    let mut results = Vec::new();
    let mut sizes = Vec::new();
    p.list(b'(', b')', |p| {
        let before = results.len();
        let is_combined = p.eat_word(word);
        // A value keeps its role throughout one group. In another group, it may have the other
        // role.
        operands.forget_roles();
        let mut bound = |p: &mut Parser<'_, '_>| {
            p.ssa_affine_expr(&mut operands)
                .map(|bound| results.push(bound))
        };
        if is_combined {
            p.list(b'(', b')', bound)
        } else {
            bound(p)
        }?;
        sizes.extend(((results.len() - before) as u32).to_le_bytes());
        Ok(())
    })?;
    let ty = cx.intern_type(TypeKind::Tensor {
        shape: &[sizes.len() as i64 / 4],
        element: Type::I32,
        encoding: None,
    });
    draft.set_attr(groups, cx.dense_attr(ty, &sizes));
    draft.set_attr(
        map,
        cx.affine_map_attr(
            operands.dims.len() as u32,
            operands.symbols.len() as u32,
            &results,
        ),
    );
    draft
        .operands("mapOperands")
        .uses
        .extend(operands.dims.iter().chain(&operands.symbols));
    Ok(())
}

fn print_parallel(p: &mut Printer<'_>, subject: Subject<'_>) {
    let cx = p.cx;
    let body = p.body;
    let op = subject.op();
    let loops = Loop::all_of(body, op);
    let print_bound =
        |p: &mut Printer<'_>, open, Applied { map, operands }: Applied<'_>| match map.results.len()
        {
            1 => p.ssa_affine_map(map, operands),
            _ => p.enclosed(open, ")", |p| p.ssa_affine_map(map, operands)),
        };
    p.enclosed(" (", ")", |p| p.values(body.args(block(body, op, 0))));
    p.enclosed(" = (", ")", |p| {
        p.commas(&loops, |p, each| print_bound(p, "max(", each.lower))
    });
    p.enclosed(" to (", ")", |p| {
        p.commas(&loops, |p, each| print_bound(p, "min(", each.upper))
    });
    if loops.iter().any(|each| each.step != 1) {
        p.enclosed(" step (", ")", |p| {
            p.commas(&loops, |p, each| p.int(each.step))
        });
    }
    if !body.results(op).is_empty() {
        let names = numbers(body, op, ParallelOp::REDUCTIONS)
            .into_iter()
            .filter_map(|kind| atomic_kind(cx, kind));
        p.enclosed(" reduce (", ")", |p| {
            p.commas(names, |p, name| p.string(name.as_bytes()))
        });
    }
    print_arrow_tuple(p, op);
    let [[_, lower, lower_groups], [_, upper, upper_groups]] = PARALLEL_BOUNDS;
    print_loop_body(
        p,
        subject,
        &[
            lower,
            lower_groups,
            upper,
            upper_groups,
            ParallelOp::STEPS,
            ParallelOp::REDUCTIONS,
        ],
    );
}
