//! The rules that `dlti.ops` names, and those of `dlti.*` attributes on ops.

use inreg_ir::decl::Hooks;
use inreg_ir::{Attr, AttrKind, Check, Context, NamedAttr, Op, Type, TypeKind, Verdict, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{DATA_LAYOUT, attrs, entries, pairs};
use crate::llvm::{LlvmType, schema_of};

pub(in crate::llvm) fn register(hooks: &mut Hooks) {
    hooks
        .schema_verifiers
        .insert("dlti.distinct_keys", distinct_keys);
    hooks
        .schema_verifiers
        .insert("dlti.string_keys", string_keys);
    hooks.schema_verifiers.insert("dlti.devices", devices);
    hooks.dialect_attr_verifiers.insert("dlti", on_op);
}

fn distinct_keys(cx: &Context, fields: &[NamedAttr]) -> Verdict {
    let mut seen = FxHashSet::default();
    for (key, _) in pairs(cx, fields) {
        ensure!(cx.as_string(key) != Some(b""), "cannot have an empty key");
        ensure!(seen.insert(key), "has the key {} twice", cx.show_attr(key));
    }
    Ok(())
}

fn string_keys(cx: &Context, fields: &[NamedAttr]) -> Verdict {
    ensure!(
        pairs(cx, fields).all(|(key, _)| cx.as_string(key).is_some()),
        "cannot have a type as a key"
    );
    Ok(())
}

fn devices(cx: &Context, fields: &[NamedAttr]) -> Verdict {
    let is_device = |(_, value)| schema_of(cx, value) == Some(attrs::TARGET_DEVICE_SPEC);
    ensure!(
        pairs(cx, fields).all(is_device),
        "needs each value to be a #dlti.target_device_spec"
    );
    Ok(())
}

fn on_op(check: &Check<'_>, op: Op, attr: NamedAttr) -> Verdict {
    let cx = check.cx;
    let name = check.cx.show_name(attr.name);
    let schema = match &*name {
        DATA_LAYOUT => attrs::DL_SPEC,
        "dlti.map" => attrs::MAP,
        "dlti.target_system_spec" => attrs::TARGET_SYSTEM_SPEC,
        _ => {
            return Err(format!(
                "has the attribute '{name}', which the dlti dialect does not define"
            ));
        }
    };
    ensure!(
        schema_of(cx, attr.value) == Some(schema),
        "needs '{name}' to be a #{name}"
    );
    if schema == attrs::DL_SPEC {
        data_layout(check, op, attr.value)
    } else {
        Ok(())
    }
}

fn data_layout(check: &Check<'_>, op: Op, spec: Attr) -> Verdict {
    let cx = check.cx;
    let enclosing = check.body.enclosing_attr(op, DATA_LAYOUT);
    let enclosing: FxHashMap<Attr, Attr> = enclosing
        .into_iter()
        .flat_map(|spec| entries(cx, spec))
        .collect();
    for (key, value) in entries(cx, spec) {
        let verdict = match cx.as_type(key) {
            Some(ty) => type_entry(cx, ty, value),
            None if enclosing.get(&key).is_some_and(|&outer| outer != value) => {
                Err("differs from the layout around it".into())
            }
            None => named_entry(cx, key, value),
        };
        verdict.map_err(|why| format!("has a data layout in which {} {why}", cx.show_attr(key)))?;
    }
    Ok(())
}

fn named_entry(cx: &Context, key: Attr, value: Attr) -> Verdict {
    match cx.as_string(key).and_then(|key| key.strip_prefix(b"dlti.")) {
        Some(b"endianness") => {
            ensure!(
                matches!(cx.as_string(value), Some(b"big" | b"little")),
                "is neither \"big\" nor \"little\""
            );
            Ok(())
        }
        Some(
            b"default_memory_space"
            | b"alloca_memory_space"
            | b"program_memory_space"
            | b"global_memory_space",
        )
        | Some(
            b"stack_alignment"
            | b"function_pointer_alignment"
            | b"mangling_mode"
            | b"legal_int_widths",
        )
        | None => Ok(()),
        Some(_) => Err("is not a known key".into()),
    }
}

fn type_entry(cx: &Context, ty: Type, value: Attr) -> Verdict {
    let (counts, abi) = match (cx.ty(ty), LlvmType::of(cx, ty)) {
        (TypeKind::Opaque { .. }, _) => return Ok(()),
        (TypeKind::Index, _) => {
            return cx
                .as_int(value)
                .map(drop)
                .ok_or_else(|| "needs a width".into());
        }
        (TypeKind::Integer { .. } | TypeKind::Float(_), _) | (_, LlvmType::Struct { .. }) => {
            (1..=2, 0)
        }
        (_, LlvmType::Pointer { .. }) => (3..=4, 1),
        _ => return Err("cannot have an entry".into()),
    };
    let is_dense =
        matches!(cx.attr(value), AttrKind::Dense { ty, .. } if cx.element_or_self(ty) == Type::I64);
    let numbers = cx
        .as_ints(value)
        .filter(|numbers| is_dense && counts.contains(&numbers.len()));
    let unfit = || {
        format!(
            "needs a dense vector of {} or {} i64",
            counts.start(),
            counts.end()
        )
    };
    let mut alignments = numbers.ok_or_else(unfit)?.skip(abi);
    let abi = alignments.next();
    let preferred = alignments.next();
    ensure!(
        preferred.is_none() || abi <= preferred,
        "prefers less alignment than the ABI requires"
    );
    Ok(())
}
