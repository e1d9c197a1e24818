//! Rules of attributes.

use inreg_ir::{AttrKind, Check, Context, NamedAttr, Op, Verdict, ensure};

use crate::llvm::{DataLayout, attrs, names, schema_of};

/// An attribute called `llvm.*`, on any op.
pub(super) fn on_op(check: &Check<'_>, _: Op, attr: NamedAttr) -> Verdict {
    if check.cx.bytes(attr.name) != names::DATA_LAYOUT.as_bytes() {
        return Ok(());
    }
    let text = check
        .cx
        .as_string(attr.value)
        .ok_or("needs 'llvm.data_layout' to be a string")?;
    DataLayout::check_string(text).map_err(|why| format!("has a malformed data layout: {why}"))
}

pub(super) fn target_features(cx: &Context, fields: &[NamedAttr]) -> Verdict {
    let features = cx.find(fields, attrs::TargetFeaturesAttr::FEATURES);
    for &feature in features
        .and_then(|list| cx.as_array(list))
        .unwrap_or_default()
    {
        let is_fit = matches!(cx.as_string(feature), Some([b'+' | b'-', name @ ..]) if !name.contains(&b','));
        ensure!(
            is_fit,
            "needs each feature to be one name after '+' or '-', not {}",
            cx.show_attr(feature)
        );
    }
    Ok(())
}

pub(super) fn module_flag(cx: &Context, fields: &[NamedAttr]) -> Verdict {
    let [key, value] = [
        attrs::MlirModuleFlagAttr::KEY,
        attrs::MlirModuleFlagAttr::VALUE,
    ]
    .map(|name| cx.find(fields, name).expect("it is a required field"));
    let (is_fit, wanted) = match cx.as_string(key) {
        Some(b"CG Profile") => {
            let is_entry = |&item| schema_of(cx, item) == Some(attrs::CGPROFILE_ENTRY);
            (
                cx.as_array(value)
                    .is_some_and(|items| items.iter().all(is_entry)),
                "an array of #llvm.cgprofile_entry",
            )
        }
        Some(b"ProfileSummary") => (
            schema_of(cx, value) == Some(attrs::PROFILE_SUMMARY),
            "#llvm.profile_summary",
        ),
        _ => {
            let is_plain = matches!(
                cx.attr(value),
                AttrKind::Int { .. } | AttrKind::WideInt { .. } | AttrKind::String(_)
            );
            (is_plain, "an integer or a string")
        }
    };
    ensure!(
        is_fit,
        "needs the value of {} to be {wanted}",
        cx.show_attr(key)
    );
    Ok(())
}
