//! `gpu.func` and `gpu.launch`, whose regions run on the device.
//!
//! After their other arguments, both regions take *attributions*: buffers that the workgroup
//! shares, and then buffers of each thread's own.

use std::iter::zip;

use inreg_ir::decl::OpVerifier;
use inreg_ir::{Attr, Body, Check, Op, Type, Value, Verdict, ensure};
use inreg_mlir::{Argument, Draft, Parsed, Parser, Printer, Subject, Syntax};

use super::syntax::{parse_async, print_async};
use super::{FuncOp, LaunchOp};
use crate::rules::{block, expect_count, expect_types};
use crate::signature::{self, expect_dictionaries};
use crate::syntax::{
    directive, parse_inductions, print_assignments, print_region_after_arguments,
    print_typed_value, print_values,
};

// Neither op declares these attributes.
const WORKGROUP_COUNT: &str = "workgroup_attributions";
const KERNEL: &str = "gpu.kernel";
const NAME: &str = "sym_name";

/// One line of a launch: `blocks(%x, %y, %z) in (%width = %a, %height = %b, %depth = %c)`.
struct Level {
    keyword: &'static str,
    operands: [&'static str; 3],
    /// Where its ids and its sizes are among the arguments of the region.
    ids: usize,
    sizes: usize,
}

const LEVELS: [Level; 3] = [
    Level {
        keyword: "clusters",
        operands: ["clusterSizeX", "clusterSizeY", "clusterSizeZ"],
        ids: 12,
        sizes: 15,
    },
    Level {
        keyword: "blocks",
        operands: ["gridSizeX", "gridSizeY", "gridSizeZ"],
        ids: 0,
        sizes: 6,
    },
    Level {
        keyword: "threads",
        operands: ["blockSizeX", "blockSizeY", "blockSizeZ"],
        ids: 3,
        sizes: 9,
    },
];

pub(super) const RULES: &[(&str, OpVerifier)] = &[("gpu.func", function), ("gpu.launch", launch)];

pub(super) fn register(syntax: &mut Syntax) {
    syntax.directives.extend([
        ("gpu.func", directive!(parse_function, print_function)),
        ("gpu.launch", directive!(parse_launch, print_launch)),
    ]);
}

fn workgroup_count(body: &Body<'_>, op: Op) -> usize {
    body.int_attr(op, WORKGROUP_COUNT).unwrap_or(0) as usize
}

/// Reads `workgroup(%a : type {attrs}, ...) private(...)`. Returns the dictionaries of each.
fn parse_attributions(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    arguments: &mut Vec<Argument>,
) -> Parsed<[Vec<Attr>; 2]> {
    let mut dicts = [Vec::new(), Vec::new()];
    for (keyword, dicts) in zip(["workgroup", "private"], &mut dicts) {
        if p.eat_word(keyword) {
            p.list(b'(', b')', |p| {
                let mut argument = p.argument()?;
                dicts.push(signature::parse_dict(p)?);
                p.argument_location(&mut argument)
                    .map(|()| arguments.push(argument))
            })?;
        }
    }
    draft.set_attr(
        WORKGROUP_COUNT,
        p.cx.int_attr(Type::I64, dicts[0].len() as i64),
    );
    Ok(dicts)
}

fn print_attributions(
    p: &mut Printer<'_>,
    op: Op,
    attributions: &[Value],
    dicts: [Option<&[Attr]>; 2],
) {
    let (shared, own) = attributions.split_at(workgroup_count(p.body, op));
    for ((lead, buffers), dicts) in zip([(" workgroup(", shared), (" private(", own)], dicts) {
        if buffers.is_empty() {
            continue;
        }
        p.str(lead);
        p.commas(buffers.iter().enumerate(), |p, (index, &buffer)| {
            print_typed_value(p, buffer);
            let dict = dicts.and_then(|dicts| p.cx.as_entries(*dicts.get(index)?));
            p.entries(" ", dict.unwrap_or_default(), |_| true);
        });
        p.byte(b')');
    }
}

/// `@name(%a: i32) -> i32 workgroup(...) private(...) kernel attributes {attrs} { ... }`
fn parse_function(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let mut signature = signature::parse_head(p, draft)?;
    if signature.arguments.len() != signature.inputs.len() {
        return p.error_at(draft.offset, "the arguments of a 'gpu.func' need names");
    }
    let dicts = parse_attributions(p, draft, &mut signature.arguments)?;
    for (attr, dicts) in zip(
        [FuncOp::WORKGROUP_ATTRIB_ATTRS, FuncOp::PRIVATE_ATTRIB_ATTRS],
        dicts,
    ) {
        if dicts.iter().any(|&dict| dict != Attr::EMPTY_DICT) {
            draft.set_attr(attr, p.cx.array_attr(&dicts));
        }
    }
    if p.eat_word("kernel") {
        draft.set_attr(KERNEL, Attr::UNIT);
    }
    p.attr_dict_with_keyword(draft)?;
    signature.parse_body(p, draft)
}

fn print_function(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let function = FuncOp::new(body, op);
    let (inputs, _) = crate::func::signature(body, op);
    signature::print_head(p, subject);
    let dicts = [
        function.workgroup_attrib_attrs(),
        function.private_attrib_attrs(),
    ];
    print_attributions(p, op, &body.args(block(body, op, 0))[inputs.len()..], dicts);
    if body.attr(op, KERNEL).is_some() {
        p.str(" kernel");
    }
    let spelled = [
        NAME,
        KERNEL,
        WORKGROUP_COUNT,
        FuncOp::FUNCTION_TYPE,
        FuncOp::ARG_ATTRS,
        FuncOp::RES_ATTRS,
        FuncOp::WORKGROUP_ATTRIB_ATTRS,
        FuncOp::PRIVATE_ATTRIB_ATTRS,
    ];
    p.attr_dict_with_keyword(subject, &spelled);
    signature::print_body(p, subject);
}

fn function(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    ensure!(
        body.attr(op, NAME)
            .and_then(|name| cx.as_name(name))
            .is_some(),
        "needs a string in '{NAME}'"
    );
    let (inputs, results) = crate::func::signature(body, op);
    expect_dictionaries(body, op, FuncOp::ARG_ATTRS, inputs.len())?;
    expect_dictionaries(body, op, FuncOp::RES_ATTRS, results.len())?;
    expect_leading_arguments(body, op, inputs)
}

/// Checks that the region takes these types, and then at least the buffers of the workgroup.
fn expect_leading_arguments(body: &Body<'_>, op: Op, wanted: &[Type]) -> Verdict {
    let arguments = body.args(block(body, op, 0));
    let leading = body.types(arguments).take(wanted.len());
    expect_types(
        body.cx(),
        "its region to start with",
        wanted.iter().copied(),
        leading,
    )?;
    ensure!(
        arguments.len() - wanted.len() >= workgroup_count(body, op),
        "has fewer arguments than '{WORKGROUP_COUNT}' says"
    );
    Ok(())
}

/// How many ids and sizes the region of a launch takes.
fn index_count(launch: LaunchOp<'_, '_>) -> usize {
    if launch.cluster_size_x().is_some() {
        18
    } else {
        12
    }
}

fn parse_launch(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    parse_async(p, draft)?;
    let mut indices = Vec::new();
    for level in &LEVELS[usize::from(!p.at_word(LEVELS[0].keyword))..] {
        p.expect_word(level.keyword)?;
        let start = p.offset();
        let ids = parse_inductions(p)?;
        expect_count("ids", 3, ids.len())
            .or_else(|why| p.error_at(start, format!("a launch {why}")))?;
        indices.extend(zip(level.ids.., ids));
        p.expect_word("in")?;
        for (axis, group) in level.operands.iter().enumerate() {
            p.expect(if axis == 0 { b'(' } else { b',' })?;
            indices.push((
                level.sizes + axis,
                Argument::new(p.value_name()?, Type::INDEX),
            ));
            p.expect(b'=')?;
            draft.operands(group).uses.push(p.value()?);
        }
        p.expect(b')')?;
    }
    indices.sort_by_key(|&(position, _)| position);
    let mut arguments: Vec<Argument> = indices.into_iter().map(|(_, argument)| argument).collect();
    if p.eat_word("dynamic_shared_memory_size") {
        draft
            .operands("dynamicSharedMemorySize")
            .uses
            .push(p.value()?);
    }
    for attr in [LaunchOp::MODULE, LaunchOp::FUNCTION] {
        if p.eat_word(attr) {
            draft.set_attr(attr, p.enclosed(b'(', b')', Parser::symbol)?);
        }
    }
    let start = p.offset();
    if parse_attributions(p, draft, &mut arguments)?
        .iter()
        .flatten()
        .any(|&dict| dict != Attr::EMPTY_DICT)
    {
        return p.error_at(start, "the buffers of a launch cannot have attributes");
    }
    draft.set_region("body", p.region(&arguments)?);
    p.attr_dict(draft)
}

fn print_launch(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let launch = LaunchOp::new(body, op);
    let arguments = body.args(block(body, op, 0));
    if launch.async_token().is_some() || !launch.async_dependencies().is_empty() {
        p.byte(b' ');
        print_async(p, subject);
    }
    for level in &LEVELS[usize::from(launch.cluster_size_x().is_none())..] {
        p.byte(b' ');
        p.str(level.keyword);
        print_values(p, *b"()", &arguments[level.ids..][..3]);
        print_assignments(
            p,
            " in ",
            &arguments[level.sizes..][..3],
            &level.operands.map(|group| body.operand(op, group)),
        );
    }
    if let Some(size) = launch.dynamic_shared_memory_size() {
        p.str(" dynamic_shared_memory_size ");
        p.value(size);
    }
    for attr in [LaunchOp::MODULE, LaunchOp::FUNCTION] {
        if let Some(symbol) = subject.attr(attr) {
            p.enclosed(&format!(" {attr}("), ")", |p| p.attr(symbol));
        }
    }
    print_attributions(p, op, &arguments[index_count(launch)..], [None, None]);
    print_region_after_arguments(p, launch.body());
    p.attr_dict(
        subject,
        &[WORKGROUP_COUNT, LaunchOp::MODULE, LaunchOp::FUNCTION],
    );
}

fn launch(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let launch = LaunchOp::new(body, op);
    let cluster_sizes = LEVELS[0]
        .operands
        .iter()
        .flat_map(|group| body.operand_group(op, group))
        .count();
    ensure!(
        cluster_sizes.is_multiple_of(3),
        "needs all three sizes of a cluster, or none"
    );
    expect_leading_arguments(body, op, &[Type::INDEX; 18][..index_count(launch)])
}
