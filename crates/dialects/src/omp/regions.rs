//! The clauses that give a construct's region its arguments, and that region.
//!
//! ```text
//! omp.parallel private(@copy %x -> %own : !llvm.ptr) reduction(byref @add %sum -> %part : !llvm.ptr) { ... }
//! ```

use std::iter::zip;

use inreg_ir::decl::Decl;
use inreg_ir::{Attr, Check, Op, Type, Value, Verdict};
use inreg_mlir::{Argument, Draft, Parsed, Parser, Printer, RegionStyle, Subject, Syntax};

use super::clauses::expect_one_each;
use crate::rules::expect_count;
use crate::syntax::{directive, expect_keyword, print_keyword};

/// A clause's keyword, and its operands and attributes. An op has it if it has those operands.
struct Clause {
    keyword: &'static str,
    values: &'static str,
    symbols: Option<&'static str>,
    by_reference: Option<&'static str>,
}

impl Clause {
    const fn plain(keyword: &'static str, values: &'static str) -> Self {
        Self {
            keyword,
            values,
            symbols: None,
            by_reference: None,
        }
    }
}

/// In the order of the text and of the region's arguments.
const CLAUSES: [Clause; 9] = [
    Clause::plain("has_device_addr", "has_device_addr_vars"),
    Clause::plain("host_eval", "host_eval_vars"),
    Clause {
        keyword: "in_reduction",
        values: "in_reduction_vars",
        symbols: Some("in_reduction_syms"),
        by_reference: Some("in_reduction_byref"),
    },
    Clause::plain("map_entries", "map_vars"),
    Clause {
        keyword: PRIVATE,
        values: "private_vars",
        symbols: Some("private_syms"),
        by_reference: None,
    },
    Clause {
        keyword: REDUCTION,
        values: "reduction_vars",
        symbols: Some("reduction_syms"),
        by_reference: Some("reduction_byref"),
    },
    Clause {
        keyword: "task_reduction",
        values: "task_reduction_vars",
        symbols: Some("task_reduction_syms"),
        by_reference: Some("task_reduction_byref"),
    },
    Clause::plain("use_device_addr", "use_device_addr_vars"),
    Clause::plain("use_device_ptr", "use_device_ptr_vars"),
];

const PRIVATE: &str = "private";
const NEEDS_BARRIER: &str = "private_needs_barrier";
/// For each private value of `omp.target`, which of its map entries belongs to it.
const PRIVATE_MAPS: &str = "private_maps";
const NO_MAP: i64 = -1;
const REDUCTION: &str = "reduction";
const REDUCTION_MODIFIER: &str = "reduction_mod";

pub(super) fn register(syntax: &mut Syntax) {
    syntax
        .directives
        .insert("omp.region", directive!(parse, print));
}

fn clauses_of(decl: &Decl) -> impl Iterator<Item = &'static Clause> {
    // The map entries of `omp.target_data` give its region nothing.
    let is_only_mapped =
        |clause: &Clause| clause.values == "map_vars" && decl.part("use_device_ptr_vars").is_some();
    CLAUSES
        .iter()
        .filter(move |clause| decl.part(clause.values).is_some() && !is_only_mapped(clause))
}

fn parse(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let mut arguments = Vec::new();
    for clause in clauses_of(draft.decl) {
        if p.eat_word(clause.keyword) {
            p.enclosed(b'(', b')', |p| {
                parse_clause(p, draft, clause, &mut arguments)
            })?;
            if clause.keyword == PRIVATE && p.eat_word("private_barrier") {
                draft.set_attr(NEEDS_BARRIER, Attr::UNIT);
            }
        }
    }
    p.region(&arguments)
        .map(|region| draft.set_region("region", region))
}

fn parse_clause(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    clause: &Clause,
    arguments: &mut Vec<Argument>,
) -> Parsed<()> {
    let cx = p.cx;
    if clause.keyword == REDUCTION && p.eat_word("mod") {
        p.expect(b':')?;
        expect_keyword(p, draft, REDUCTION_MODIFIER)?;
        p.expect(b',')?;
    }
    let has_maps = clause.keyword == PRIVATE && draft.decl.attr(PRIVATE_MAPS).is_some();
    let mut names = Vec::new();
    let mut symbols = Vec::new();
    let mut by_reference = Vec::new();
    let mut maps = Vec::new();
    p.commas(|p| {
        by_reference.push(i64::from(
            clause.by_reference.is_some() && p.eat_word("byref"),
        ));
        symbols.extend(clause.symbols.map(|_| p.symbol()).transpose()?);
        draft.operands(clause.values).uses.push(p.value()?);
        p.expect_str("->")?;
        names.push(p.value_name()?);
        maps.push(if has_maps && p.eat(b'[') {
            p.expect_word("map_idx")?;
            p.enclosed(b'=', b']', Parser::integer)?
        } else {
            NO_MAP
        });
        Ok(())
    })?;
    for (index, name) in names.into_iter().enumerate() {
        p.expect(if index == 0 { b':' } else { b',' })?;
        let mut argument = Argument::new(name, p.ty()?);
        p.argument_location(&mut argument)?;
        draft.operands(clause.values).types.push(argument.ty);
        arguments.push(argument);
    }
    if let Some(attr) = clause.symbols {
        draft.set_attr(attr, cx.array_attr(&symbols));
    }
    if let Some(attr) = clause.by_reference {
        draft.set_attr(attr, cx.dense_array_attr(Type::I1, by_reference));
    }
    if has_maps {
        draft.set_attr(PRIVATE_MAPS, cx.dense_array_attr(Type::I64, maps));
    }
    Ok(())
}

fn print(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let mut arguments = body
        .entry_of(op, 0)
        .map_or(&[][..], |entry| body.args(entry));
    for clause in clauses_of(subject.decl) {
        let values = body.operand_group(op, clause.values);
        if !values.is_empty() {
            let own = arguments
                .split_off(..values.len())
                .expect("the rule has counted them");
            p.str(clause.keyword);
            p.enclosed("(", ") ", |p| print_clause(p, subject, clause, values, own));
            if clause.keyword == PRIVATE && subject.attr(NEEDS_BARRIER).is_some() {
                p.str("private_barrier ");
            }
        }
    }
    p.region(
        body.regions(op)[0],
        RegionStyle {
            entry_arguments: false,
            terminator: true,
        },
    );
}

fn print_clause(
    p: &mut Printer<'_>,
    subject: Subject<'_>,
    clause: &Clause,
    values: &[Value],
    arguments: &[Value],
) {
    let cx = p.cx;
    let attr = |name: Option<&str>| subject.attr(name?);
    let numbers = |name| {
        Vec::from_iter(
            attr(name)
                .and_then(|list| cx.as_ints(list))
                .into_iter()
                .flatten(),
        )
    };
    if let Some(modifier) = attr((clause.keyword == REDUCTION).then_some(REDUCTION_MODIFIER)) {
        p.enclosed("mod: ", ", ", |p| print_keyword(p, modifier));
    }
    let symbols = attr(clause.symbols)
        .and_then(|symbols| cx.as_array(symbols))
        .unwrap_or_default();
    let by_reference = numbers(clause.by_reference);
    let maps = numbers((clause.keyword == PRIVATE).then_some(PRIVATE_MAPS));
    p.commas(
        zip(values, arguments).enumerate(),
        |p, (index, (&value, &argument))| {
            if by_reference.get(index).is_some_and(|&flag| flag != 0) {
                p.str("byref ");
            }
            if let Some(&symbol) = symbols.get(index) {
                p.attr(symbol);
                p.byte(b' ');
            }
            p.value(value);
            p.str(" -> ");
            p.value(argument);
            if let Some(&map) = maps.get(index).filter(|&&map| map != NO_MAP) {
                p.enclosed(" [map_idx=", "]", |p| p.int(map));
            }
        },
    );
    p.str(" : ");
    p.types(p.body.types(values));
}

pub(super) fn verify(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let mut count = 0;
    for clause in clauses_of(body.decl(op).expect("it has this rule")) {
        count += body.operand_group(op, clause.values).len();
        clause.symbols.map_or(Ok(()), |symbols| {
            expect_one_each(body, op, clause.values, symbols)
        })?;
    }
    expect_count(
        "argument(s) in its region",
        count,
        body.entry_of(op, 0)
            .map_or(0, |entry| body.args(entry).len()),
    )
}
