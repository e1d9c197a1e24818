//! The dlti dialect: tables that describe a target, such as its data layout.

use inreg_ir::{Attr, Context, Schema};

declarations!("dlti");

/// The keys and values of one of this dialect's tables; none for any other attribute.
pub fn entries(cx: &Context, table: Attr) -> impl Iterator<Item = (Attr, Attr)> {
    let entries = cx.field(table, "entries").and_then(|entries| cx.as_array(entries)).unwrap_or_default();
    entries.iter().filter_map(|&entry| Some((cx.field(entry, "key")?, cx.field(entry, "value")?)))
}

/// A table such as [`attrs::DL_SPEC`], from its keys and values.
pub fn with_entries(cx: &Context, table: Schema, entries: &[(Attr, Attr)]) -> Attr {
    let entry = |&(key, value): &_| cx.dialect_attr(attrs::DL_ENTRY, &[("key", key), ("value", value)]);
    cx.dialect_attr(table, &[("entries", cx.array_attr(&entries.iter().map(entry).collect::<Vec<_>>()))])
}
