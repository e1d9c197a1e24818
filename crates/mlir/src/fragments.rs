//! What MLIR's bytecode needs of its text: it holds most types and attributes of dialects as
//! strings, and stores the attributes that the text leaves out as defaults.

use inreg_ir::{Attr, Context, NamedAttr, OpKind, Schema};

use crate::{Parsed, Parser, Syntax};

/// Reads types and attributes from separate strings, and caches the parts that they repeat.
pub struct FragmentParser<'s, 'cx>(Parser<'s, 'cx>);

impl<'s, 'cx> FragmentParser<'s, 'cx> {
    /// A parser that has seen nothing yet.
    pub fn new(cx: &'cx Context) -> Self {
        Self(Parser::new(cx, b"", None))
    }

    /// Reads all of `text` as an attribute, or as a type attribute. `distinct_base` is added to
    /// the number of each `distinct[...]`, so that two texts can mean different things by one.
    pub fn parse(&mut self, text: &'s [u8], distinct_base: u64) -> Parsed<Attr> {
        if memchr::memmem::find(text, b"distinct").is_none() {
            return self.0.fragment(text);
        }
        // What other texts left in the caches would have other numbers.
        let mut parser = Parser::new(self.0.cx, b"", None);
        parser.distinct_base = distinct_base;
        parser.fragment(text)
    }
}

/// The text of an attribute, with no aliases in it, unless that has more than `limit` bytes.
pub fn spell_attr(cx: &Context, attr: Attr, limit: usize) -> Option<Vec<u8>> {
    crate::print::spell(cx, attr, limit).ok()
}

/// The values that the absent attributes of such an op stand for.
pub fn op_defaults(cx: &Context, kind: OpKind) -> &[NamedAttr] {
    Syntax::installed(cx)
        .op(cx, kind)
        .map_or(&[], |(_, format)| &format.defaults)
}

/// The values that the absent fields of such a type or attribute stand for.
pub fn field_defaults(cx: &Context, schema: Schema) -> &[NamedAttr] {
    &Syntax::installed(cx).schema(cx, schema).1.defaults
}
