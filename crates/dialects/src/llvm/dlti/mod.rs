//! The dlti dialect: tables that describe a target, such as its data layout.

pub(super) mod rules;

use inreg_ir::{Attr, Context, NamedAttr};

declarations!("dlti");

/// The attribute of an op that states its data layout as a table.
pub const DATA_LAYOUT: &str = "dlti.dl_spec";

/// The keys and values of one of this dialect's tables; none for any other attribute.
pub fn entries(cx: &Context, table: Attr) -> impl Iterator<Item = (Attr, Attr)> {
    pairs(cx, cx.as_entries(table).unwrap_or_default())
}

/// The keys and values in the fields of a table.
pub(super) fn pairs<'cx>(
    cx: &'cx Context,
    fields: &[NamedAttr],
) -> impl Iterator<Item = (Attr, Attr)> + use<'cx> {
    let entries = cx
        .find(fields, attrs::DlSpecAttr::ENTRIES)
        .and_then(|entries| cx.as_array(entries))
        .unwrap_or_default();
    entries
        .iter()
        .filter_map(|&entry| attrs::DlEntryAttr::of(cx, entry))
        .map(|entry| (entry.key(), entry.value()))
}

/// `#dlti.dl_entry<key, value>`
pub(super) fn entry(cx: &Context, key: Attr, value: Attr) -> Attr {
    attrs::DlEntryAttr::build(cx, key, value).build()
}
