//! Metadata. In the IR a numbered node is its number, and any other is its canonical text. An
//! instruction's `!dbg` is the attribute of its location, and its other attachments are attributes
//! named like `!tbaa`.
//!
//! The grammar here is the one that all nodes share. It knows neither their kinds nor their fields.

use inreg_ir::{Attr, AttrKind, Type};

use super::{Reader, numbers};
use crate::cursor::{Result, error_at};

impl Reader<'_, '_, '_> {
    /// Reads `!N`, which must be defined.
    #[inline]
    pub(super) fn node_number(&mut self) -> Result<u32> {
        let start = self.cursor.offset();
        let number = self.cursor.number_after(1, u32::MAX.into())? as u32;
        match self.prelude.node(number) {
            Some(_) => Ok(number),
            None => Err(error_at(start, format!("'!{number}' is not defined"))),
        }
    }

    #[inline]
    pub(super) fn at_node_number(&self) -> bool {
        self.cursor.peek() == b'!' && self.cursor.peek_ahead(1).is_ascii_digit()
    }

    /// Reads a node, or a reference to one.
    #[inline]
    pub(super) fn node(&mut self) -> Result<Attr> {
        if self.at_node_number() {
            let value = self.node_number()?.into();
            return Ok(self.cx.intern_attr(AttrKind::Int {
                ty: Type::I64,
                value,
            }));
        }
        let text = self.text.len();
        self.keep_node()?;
        Ok(self.take_text(text))
    }

    /// Reads the attachments of an instruction whose result is a `ty`, and returns its `!dbg`.
    #[inline]
    pub(super) fn attachments(&mut self, ty: Type) -> Result<Option<Attr>> {
        let mut location = None;
        while self.cursor.eat(b',') {
            if self.cursor.eat_word("!dbg") {
                location = Some(self.node()?);
                continue;
            }
            let start = self.cursor.offset();
            let kind = self.attachment_kind()?;
            match kind {
                b"!nonnull" | b"!dereferenceable" | b"!dereferenceable_or_null" | b"!align" => {
                    self.require(
                        self.view(ty).address_space().is_some(),
                        start,
                        ty,
                        || "a pointer for this metadata",
                    )?;
                }
                b"!range" => self.check_range(ty, start)?,
                _ => {}
            }
            let name = self.name(kind);
            let node = self.node()?;
            self.attrs.retain(|attr| attr.name != name);
            self.set(name, node);
        }
        Ok(location)
    }

    /// Checks that the bounds of the `!range` at the cursor are of the type that it describes.
    fn check_range(&mut self, ty: Type, offset: usize) -> Result<()> {
        let mut node = self.cursor;
        if self.at_node_number() {
            node = self
                .definition_of_node(node.number_after(1, u32::MAX.into())? as u32)
                .unwrap_or(node);
        }
        if node.eat(b'!') && node.eat(b'{') && node.peek() == b'i' {
            let bound = self.read_at(node.offset(), Self::ty)?;
            let lane = self.cx.element_or_self(ty);
            self.require(bound == lane, offset, bound, || {
                format!("a range of {}", self.show(lane))
            })?;
        }
        Ok(())
    }

    /// Reads an attachment of a function or a global, and keeps it.
    pub(super) fn keep_attachment(&mut self) -> Result<()> {
        let kind = self.attachment_kind()?;
        self.keep(kind);
        self.keep(" ");
        self.keep_node()
    }

    pub(super) fn keep_node(&mut self) -> Result<()> {
        if self.cursor.peek() != b'!' || self.cursor.peek_ahead(1) == b'"' {
            return Err(self.cursor.expected("a metadata node"));
        }
        self.keep_metadata()
    }

    /// Reads a node, a reference, a string or a typed constant.
    pub(super) fn keep_metadata(&mut self) -> Result<()> {
        if self.at_node_number() {
            let number = self.node_number()?;
            self.keep("!");
            self.keep_number(number.into());
            return Ok(());
        }
        if self.cursor.peek() != b'!' {
            return self.keep_typed_constant().map(drop);
        }
        let name = self.cursor.metadata_name();
        self.keep(name);
        match self.cursor.peek() {
            b'"' if name == b"!" => self.keep_string(),
            b'{' if name == b"!" => self.nested(Self::keep_tuple),
            b'(' if name != b"!" => self.nested(Self::keep_fields),
            _ => Err(self.cursor.expected("the contents of a metadata node")),
        }
    }

    fn keep_list(
        &mut self,
        [open, close]: [u8; 2],
        item: fn(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.cursor.expect(open)?;
        self.keep([open]);
        let mut first = true;
        let mut separator = "";
        while self.cursor.next_in_list(&mut first, close)? {
            self.keep(std::mem::replace(&mut separator, ", "));
            item(self)?;
        }
        self.keep([close]);
        Ok(())
    }

    fn keep_tuple(&mut self) -> Result<()> {
        self.keep_list(*b"{}", |this| {
            if this.cursor.eat_word("null") {
                this.keep("null");
                return Ok(());
            }
            this.keep_metadata()
        })
    }

    fn keep_fields(&mut self) -> Result<()> {
        self.keep_list(*b"()", |this| {
            let label = if this.cursor.at_label() {
                this.cursor.word()
            } else {
                b""
            };
            if !label.is_empty() {
                this.cursor.expect(b':')?;
                this.keep(label);
                this.keep(": ");
            }
            match this.cursor.peek() {
                b'"' => this.keep_string(),
                b'{' if label == b"operands" => this.keep_tuple(),
                byte if byte == b'!' || this.at_type() => this.keep_metadata(),
                _ => this.keep_flags(),
            }
        })
    }

    /// Reads a number or a word, or several with `|` between them.
    fn keep_flags(&mut self) -> Result<()> {
        loop {
            let word = numbers::literal(self.cursor.rest());
            if word.is_empty() {
                return Err(self.cursor.expected("the value of a field"));
            }
            self.cursor.advance(word.len());
            self.keep(word);
            if !self.cursor.eat(b'|') {
                return Ok(());
            }
            self.keep(" | ");
        }
    }

    /// Reads `!N = ...` or `!name = ...`.
    pub(super) fn keep_metadata_definition(&mut self) -> Result<()> {
        if self.cursor.peek() != b'!' {
            return Err(self.cursor.expected("a definition"));
        }
        let name = self.cursor.metadata_name();
        self.cursor.expect(b'=')?;
        self.keep(name);
        self.keep(" = ");
        self.keep_one_of(&["distinct"]);
        self.keep_node()
    }
}

impl<'s> Reader<'_, 's, '_> {
    fn attachment_kind(&mut self) -> Result<&'s [u8]> {
        let second = self.cursor.peek_ahead(1);
        if self.cursor.peek() != b'!' || second.is_ascii_digit() || b"{\" ".contains(&second) {
            return Err(self.cursor.expected("the name of a kind of metadata"));
        }
        Ok(self.cursor.metadata_name())
    }

    /// A cursor at what `!number` is defined as.
    pub(super) fn definition_of_node(&self, number: u32) -> Option<crate::cursor::Cursor<'s>> {
        self.prelude.definition_of_node(number)
    }
}
