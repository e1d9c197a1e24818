//! How an op that is kept as text is held. `parse/text` makes such ops, and `print/text` prints
//! them.
//!
//! ```text
//! %sum = acme.fold %a, %b by #map { ^bb0(%x: f32): ... }
//! ```
//!
//! becomes an op with the operands `%a` and `%b`, one result and no region. Its attributes hold the
//! text in [`Piece`]s, with a blank for whatever the printer may rename.

use inreg_ir::{Attr, Body, Context, Name, NamedAttr, Op, Type};

/// An array of encoded pieces.
pub(crate) const PIECES: &str = "pieces";
/// The names of values that the text defines inside itself, without their `%`.
pub(crate) const INNER_NAMES: &str = "inner names";
/// The dialects and ops whose syntax was missing.
pub(crate) const UNKNOWN_NAMES: &str = "unknown names";
/// The name of each group of results, each followed by the size of the group.
pub(crate) const RESULT_GROUPS: &str = "result groups";
/// It is present if no `loc(...)` may be put after the text.
pub(crate) const HAS_LOCATION: &str = "has location";

#[derive(Clone, Copy)]
pub(crate) enum Piece {
    /// Text whose lines are indented relative to the op.
    Lines(Name),
    /// Text that is copied as it is.
    Exact(Name),
    /// The op's next operand.
    Operand,
    /// The target of the op's next edge.
    Successor,
    /// An attribute whose spelling depends on the whole file.
    Attr(Attr),
    /// ` loc(#alias)`, which is printed only if locations are wanted.
    Location(Attr),
    /// A use of an alias, whose name has its `#` or `!`.
    Alias { name: Name, value: Attr },
}

impl Piece {
    pub(crate) fn encode(self, cx: &Context) -> Attr {
        match self {
            Self::Lines(text) => text.attr(),
            Self::Operand => Attr::TRUE,
            Self::Successor => Attr::FALSE,
            Self::Exact(text) => cx.array_attr(&[text.attr()]),
            Self::Attr(attr) => cx.array_attr(&[Attr::TRUE, attr]),
            Self::Location(location) => cx.array_attr(&[Attr::FALSE, location]),
            Self::Alias { name, value } => cx.array_attr(&[name.attr(), value]),
        }
    }

    pub(crate) fn decode(cx: &Context, encoded: Attr) -> Self {
        let string = |attr| cx.as_name(attr).expect("it was encoded as a string");
        match cx.as_array(encoded) {
            None if encoded == Attr::TRUE => Self::Operand,
            None if encoded == Attr::FALSE => Self::Successor,
            None => Self::Lines(string(encoded)),
            Some(&[Attr::TRUE, attr]) => Self::Attr(attr),
            Some(&[Attr::FALSE, location]) => Self::Location(location),
            Some(&[name, value]) => Self::Alias {
                name: string(name),
                value,
            },
            Some(items) => Self::Exact(string(items[0])),
        }
    }
}

/// The two items of [`RESULT_GROUPS`] for one group.
pub(crate) fn encode_result_group(cx: &Context, name: &str, count: u32) -> [Attr; 2] {
    [cx.name(name).attr(), cx.int_attr(Type::I64, count.into())]
}

/// A view of an op that is kept as text.
#[derive(Clone, Copy)]
pub(crate) struct KeptText<'a> {
    cx: &'a Context,
    attrs: &'a [NamedAttr],
}

impl<'a> KeptText<'a> {
    pub(crate) fn of(body: &'a Body<'_>, op: Op) -> Self {
        Self {
            cx: body.cx(),
            attrs: body.attrs(op),
        }
    }

    pub(crate) fn list(self, name: &str) -> &'a [Attr] {
        self.cx
            .find(self.attrs, name)
            .and_then(|list| self.cx.as_array(list))
            .unwrap_or_default()
    }

    pub(crate) fn inner_names(self) -> impl Iterator<Item = &'a [u8]> {
        self.list(INNER_NAMES)
            .iter()
            .filter_map(move |&name| self.cx.as_string(name))
    }

    pub(crate) fn result_groups(self) -> impl Iterator<Item = (&'a [u8], usize)> {
        let (groups, _) = self.list(RESULT_GROUPS).as_chunks();
        groups.iter().filter_map(move |&[name, count]| {
            Some((self.cx.as_string(name)?, self.cx.as_int(count)? as usize))
        })
    }

    pub(crate) fn has_location(self) -> bool {
        self.cx.find(self.attrs, HAS_LOCATION).is_some()
    }
}
