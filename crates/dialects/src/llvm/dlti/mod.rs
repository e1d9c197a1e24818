//! The dlti dialect: tables that describe a target, such as its data layout.

pub(super) mod rules;

use inreg_ir::{Attr, Context, NamedAttr, Schema};

declarations!("dlti");

/// The keys and values of one of this dialect's tables; none for any other attribute.
pub fn entries(cx: &Context, table: Attr) -> impl Iterator<Item = (Attr, Attr)> {
    pairs(cx, cx.as_entries(table).unwrap_or_default())
}

/// The keys and values in the fields of a table.
fn pairs<'cx>(cx: &'cx Context, fields: &[NamedAttr]) -> impl Iterator<Item = (Attr, Attr)> + use<'cx> {
    let entries = cx.find(fields, "entries").and_then(|entries| cx.as_array(entries)).unwrap_or_default();
    entries.iter().filter_map(|&entry| Some((cx.field(entry, "key")?, cx.field(entry, "value")?)))
}

/// A table such as [`attrs::DL_SPEC`], from its keys and values.
pub fn with_entries(cx: &Context, table: Schema, entries: &[(Attr, Attr)]) -> Attr {
    let entry = |&(key, value): &_| cx.dialect_attr(attrs::DL_ENTRY, &[("key", key), ("value", value)]);
    cx.dialect_attr(table, &[("entries", cx.array_attr(&entries.iter().map(entry).collect::<Vec<_>>()))])
}
