//! Metadata. An instruction's `!dbg` is the attribute of its location, and its other attachments
//! are attributes named like `!tbaa`.
//!
//! The grammar here is the one that all nodes share. It knows neither their kinds nor their fields.

use inreg_ir::{Attr, AttrKind, Name, Type};

use super::{Reader, check, numbers};
use crate::cursor::{Result, error_at, unescape};
use crate::module::{Metadata, Node, NodeId, Operand};
use crate::scan::Item;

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

    /// Reads a node, or a reference to one, as an op holds it.
    #[inline]
    pub(super) fn node(&mut self) -> Result<Attr> {
        if self.at_node_number() {
            let value = self.node_number()?.into();
            let ty = Type::I64;
            return Ok(self.cx.intern_attr(AttrKind::Int { ty, value }));
        }
        Ok(self.inline_node()?.intern(self.cx))
    }

    /// Reads the attachments of an instruction whose result is a `ty`, and returns its `!dbg`.
    #[inline(always)]
    pub(super) fn attachments(&mut self, ty: Type) -> Result<Option<Attr>> {
        match self.cursor.peek() {
            b',' => self.attachment_list(ty),
            _ => Ok(None),
        }
    }

    fn attachment_list(&mut self, ty: Type) -> Result<Option<Attr>> {
        let mut location = None;
        while self.cursor.eat(b',') {
            if self.cursor.eat_word("!dbg") {
                location = Some(self.node()?);
                continue;
            }
            let start = self.cursor.offset();
            let kind = self.attachment_kind()?;
            if self.cursor.since(start) == b"!range" {
                self.check_range(ty, start)?;
            }
            let node = self.node()?;
            self.replace(kind, node);
        }
        Ok(location)
    }

    /// Checks that the bounds of the `!range` at the cursor are of the type that it describes.
    fn check_range(&mut self, ty: Type, offset: usize) -> Result<()> {
        let mut node = self.cursor;
        if self.at_node_number() {
            node = self
                .prelude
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

    /// Reads an attachment of a function or a global, which may have several of one kind.
    pub(super) fn global_attachment(&mut self) -> Result<()> {
        let pair = [self.attachment_kind()?.attr(), self.node()?];
        let earlier = crate::keys::find(&self.attrs, self.keys.attachments);
        let earlier = earlier.and_then(|list| self.cx.as_array(list));
        let all = self
            .cx
            .array_attr(&[earlier.unwrap_or_default(), &pair].concat());
        self.replace(self.keys.attachments, all);
        Ok(())
    }

    /// Reads `!name`, and keeps the `!`.
    fn attachment_kind(&mut self) -> Result<Name> {
        let second = self.cursor.peek_ahead(1);
        if self.cursor.peek() != b'!' || second.is_ascii_digit() || b"{\" ".contains(&second) {
            return Err(self.cursor.expected("the name of a kind of metadata"));
        }
        let written = self.cursor.metadata_name();
        Ok(self.metadata_name(written))
    }

    /// Reads a reference, a node, a string or a typed constant.
    pub(super) fn metadata(&mut self) -> Result<Metadata> {
        Ok(match (self.cursor.peek(), self.cursor.peek_ahead(1)) {
            (b'!', b'0'..=b'9') => Metadata::Node(NodeId(self.node_number()?)),
            (b'!', b'"') => Metadata::String(self.cx.name(self.cursor.string_after(1)?)),
            (b'!', _) => Metadata::Inline(self.inline_node()?.intern(self.cx)),
            _ => Metadata::Constant(self.constant_attr()?),
        })
    }

    fn inline_node(&mut self) -> Result<Node> {
        if self.cursor.peek() != b'!' || self.cursor.peek_ahead(1) == b'"' {
            return Err(self.cursor.expected("a metadata node"));
        }
        let kind = &self.cursor.metadata_name()[1..];
        match (kind, self.cursor.peek()) {
            ([], b'{') => self.nested(Self::tuple),
            ([_, ..], b'(') => Ok(Node {
                is_distinct: false,
                kind: Some(self.metadata_name(kind)),
                operands: self.nested(|this| this.operand_list(*b"()", Self::field))?,
            }),
            _ => Err(self.cursor.expected("the contents of a metadata node")),
        }
    }

    fn operand_list(
        &mut self,
        [open, close]: [u8; 2],
        operand: fn(&mut Self) -> Result<Operand>,
    ) -> Result<Vec<Operand>> {
        self.cursor.expect(open)?;
        let mut operands = Vec::new();
        let mut first = true;
        while self.cursor.next_in_list(&mut first, close)? {
            operands.push(operand(self)?);
        }
        Ok(operands)
    }

    fn tuple(&mut self) -> Result<Node> {
        let element = |this: &mut Self| {
            if this.cursor.eat_word("null") {
                return Ok(Metadata::Null.into());
            }
            this.metadata().map(Operand::from)
        };
        Ok(Node {
            operands: self.operand_list(*b"{}", element)?,
            ..Node::default()
        })
    }

    fn field(&mut self) -> Result<Operand> {
        let mut label = None;
        if self.cursor.peek() != b'"' && self.cursor.at_label() {
            label = Some(self.cursor.word());
            self.cursor.expect(b':')?;
        }
        let value = match self.cursor.peek() {
            b'"' => Metadata::Text(self.cx.name(self.cursor.string()?)),
            b'{' if label == Some(b"operands") => {
                Metadata::Inline(self.nested(Self::tuple)?.intern(self.cx))
            }
            byte if byte == b'!' || self.at_type() => self.metadata()?,
            _ => self.number_or_words()?,
        };
        let label = label.map(|label| self.name(label));
        Ok(Operand { label, value })
    }

    /// Reads a number or a word, or several with `|` between them.
    fn number_or_words(&mut self) -> Result<Metadata> {
        let mut words = smallvec::SmallVec::<[&[u8]; 4]>::new();
        while words.is_empty() || self.cursor.eat(b'|') {
            let word = numbers::literal(self.cursor.rest());
            if word.is_empty() {
                return Err(self.cursor.expected("the value of a field"));
            }
            self.cursor.advance(word.len());
            words.push(word);
        }
        let [word] = words[..] else {
            return Ok(Metadata::Words(self.cx.name(words.join(&b" | "[..]))));
        };
        let number = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
        Ok(match number {
            Some(number) => Metadata::Number(number),
            None if word == b"null" => Metadata::Null,
            None => Metadata::Words(self.name(word)),
        })
    }

    /// Reads `!N = ...` at an offset.
    pub(crate) fn node_at(&mut self, offset: usize) -> Result<Node> {
        self.read_at(offset, Self::node_definition)
            .map(|(_, node)| node)
    }

    fn node_definition(&mut self) -> Result<(NodeId, Node)> {
        if !self.at_node_number() {
            return Err(self.cursor.expected("a definition"));
        }
        let id = NodeId(self.node_number()?);
        self.cursor.expect(b'=')?;
        let is_distinct = self.cursor.eat_word("distinct");
        let node = self.inline_node()?;
        Ok((
            id,
            Node {
                is_distinct,
                ..node
            },
        ))
    }

    /// Reads the nodes that an item defines.
    pub(crate) fn nodes(&mut self, item: Item) -> Result<Vec<(NodeId, Node)>> {
        self.open(item);
        let mut nodes = Vec::new();
        while !self.cursor.is_done() {
            nodes.push(self.node_definition()?);
        }
        Ok(nodes)
    }

    /// Reads `!name = !{...}`.
    pub(crate) fn named_metadata(&mut self, item: Item) -> Result<(Name, Vec<Metadata>)> {
        self.open(item);
        let written = &self.cursor.metadata_name()[1..];
        let name = self.metadata_name(written);
        self.cursor.expect(b'=')?;
        let start = self.cursor.offset();
        let list = self.inline_node()?;
        check(list.kind.is_none(), start, "expected a list of nodes")?;
        self.close()?;
        Ok((
            name,
            list.operands.iter().map(|operand| operand.value).collect(),
        ))
    }
}

impl<'s> Reader<'_, 's, '_> {
    /// Interns the name of a kind or a list of metadata, which may have escapes.
    fn metadata_name(&mut self, written: &'s [u8]) -> Name {
        if written.contains(&b'\\') {
            self.cx.name(unescape(written))
        } else {
            self.name(written)
        }
    }
}
