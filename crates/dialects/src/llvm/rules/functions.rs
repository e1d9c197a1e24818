//! Rules of `llvm.func`: its linkage, its parameters' attributes, and what must agree across its
//! body.

use inreg_ir::{Attr, AttrKind, Check, Context, NamedAttr, Op, Type, Verdict, ensure};
use rustc_hash::FxHashSet;

use super::globals::in_comdat;
use super::{operand_type, result_type};
use crate::llvm::constraints::is_llvm_type;
use crate::llvm::{
    BLOCKADDRESS, BLOCKTAG, BlockaddressOp, BlocktagOp, FuncOp, LANDINGPAD, Linkage, LlvmType,
    RESUME, attrs, schema_of,
};

pub(super) fn func(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let body = check.body;
    let function = FuncOp::new(body, op);
    let LlvmType::Function { result, params, .. } = LlvmType::of(cx, function.function_type())
    else {
        unreachable!("it is declared a function type")
    };
    let results = Some(result).filter(|&result| LlvmType::of(cx, result) != LlvmType::Void);
    attribute_lists(cx, function.arg_attrs(), params, Place::Parameter)?;
    attribute_lists(cx, function.res_attrs(), results.as_slice(), Place::Result)?;
    in_comdat(check, op)?;
    let linkage = function.linkage();
    ensure!(
        linkage != Linkage::Common,
        "cannot be 'common', which only variables can"
    );
    let Some(entry) = body.entry_of(op, 0) else {
        ensure!(
            matches!(linkage, Linkage::External | Linkage::ExternWeak),
            "is '{}', so it needs a body",
            linkage.keyword()
        );
        return Ok(());
    };
    let may_inline = !function.no_inline();
    let may_optimize = !function.optimize_none();
    ensure!(
        may_inline || !function.always_inline(),
        "cannot be both 'no_inline' and 'always_inline'"
    );
    ensure!(
        may_optimize || !may_inline,
        "is 'optimize_none', so it must be 'no_inline' too"
    );
    let arguments = body.types(body.args(entry));
    if !arguments.clone().eq(params.iter().copied()) {
        let params = cx.show_types(params.iter().copied());
        let arguments = cx.show_types(arguments);
        return Err(format!(
            "takes {params}, but its first block takes {arguments}"
        ));
    }
    ensure!(
        params.iter().all(|&ty| is_llvm_type(cx, ty)),
        "has a body, so it can take only LLVM's types"
    );
    contents(check, op)
}

/// A function has one type of exception, and its block tags are distinct.
fn contents(check: &Check<'_>, function: Op) -> Verdict {
    let cx = check.cx;
    let body = check.body;
    let mut exception = None;
    let mut tags = FxHashSet::default();
    let mut addresses = Vec::new();
    for op in body.walk(function) {
        match body.kind(op) {
            kind @ (LANDINGPAD | RESUME) => {
                let ty = if kind == RESUME {
                    operand_type(check, op)
                } else {
                    result_type(check, op)
                };
                let first = *exception.get_or_insert(ty);
                ensure!(
                    first == ty,
                    "has exceptions of both {} and {}",
                    cx.show_type(first),
                    cx.show_type(ty)
                );
            }
            BLOCKTAG => {
                let tag = BlocktagOp::new(body, op).tag();
                ensure!(tags.insert(tag), "has {} twice", cx.show_attr(tag));
            }
            BLOCKADDRESS => addresses.extend(attrs::BlockaddressAttr::of(
                cx,
                BlockaddressOp::new(body, op).block_addr(),
            )),
            _ => {}
        }
    }
    for address in addresses {
        if address.function() == FuncOp::new(body, function).sym_name() {
            let tag = address.tag();
            ensure!(
                tags.contains(&tag),
                "takes the address of {}, which it does not have",
                cx.show_attr(tag)
            );
        }
    }
    Ok(())
}

/// What a list of attributes is on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Parameter,
    Result,
}

fn attribute_lists(cx: &Context, lists: Option<&[Attr]>, types: &[Type], place: Place) -> Verdict {
    let Some(lists) = lists else {
        return Ok(());
    };
    let what = match place {
        Place::Parameter => "parameter",
        Place::Result => "result",
    };
    ensure!(
        lists.len() == types.len(),
        "has attributes for {} {what}(s), but has {}",
        lists.len(),
        types.len()
    );
    for (index, (&list, &ty)) in lists.iter().zip(types).enumerate() {
        for &attr in cx.as_entries(list).unwrap_or_default() {
            let located = |why| {
                format!(
                    "has '{}' on {what} #{index}, but that {why}",
                    cx.show_name(attr.name)
                )
            };
            parameter_attribute(cx, attr, ty, place).map_err(located)?;
        }
    }
    Ok(())
}

fn parameter_attribute(
    cx: &Context,
    attr: NamedAttr,
    ty: Type,
    place: Place,
) -> Result<(), &'static str> {
    let demand = |holds: bool, why| if holds { Ok(()) } else { Err(why) };
    let name = cx.bytes(attr.name);
    let value = cx.attr(attr.value);
    let ty = LlvmType::of(cx, ty);
    let Some(name) = name.strip_prefix(b"llvm.") else {
        return demand(
            name.contains(&b'.'),
            "does not start with the name of a dialect",
        );
    };
    let unit = demand(value == AttrKind::Unit, "takes no value");
    let number = demand(matches!(value, AttrKind::Int { .. }), "takes an integer");
    let pointer = demand(
        matches!(ty, LlvmType::Pointer { .. } | LlvmType::Foreign(_)),
        "is for pointers",
    );
    let integer = demand(
        matches!(ty, LlvmType::Int(_) | LlvmType::Foreign(_)),
        "is for integers",
    );
    let parameter = demand(place == Place::Parameter, "is for parameters");
    match name {
        b"noundef" | b"inreg" => unit,
        b"noalias" | b"nonnull" => unit.and(pointer),
        b"signext" | b"zeroext" => unit.and(integer),
        b"align" | b"dereferenceable" | b"dereferenceable_or_null" => number.and(pointer),
        b"returned" => unit.and(parameter),
        b"allocalign" => unit.and(integer).and(parameter),
        b"alignstack" => number.and(parameter),
        b"readonly" | b"readnone" | b"writeonly" | b"nest" | b"nocapture" | b"nofree"
        | b"allocptr" => unit.and(pointer).and(parameter),
        b"sret" | b"byval" | b"byref" | b"inalloca" | b"preallocated" => {
            demand(matches!(value, AttrKind::Type(_)), "takes a type")
                .and(pointer)
                .and(parameter)
        }
        b"range" => demand(
            schema_of(cx, attr.value) == Some(attrs::CONSTANT_RANGE),
            "takes a range",
        ),
        _ => Ok(()),
    }
}
