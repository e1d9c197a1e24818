//! Debug records, written as `#dbg_value(...)` or as calls of `llvm.dbg.value`. Both give the same
//! ops.

use inreg_dialects::{ll, llvm};
use inreg_ir::{Attr, Name, OpKind, Type};

use super::Reader;
use crate::cursor::{Cursor, Result, error_at, find, skip_prose};
use crate::dwarf;

/// How many typedefs and qualifiers are looked through for the size of a variable.
const MAX_TYPE_CHAIN: usize = 64;

impl<'s> Reader<'_, 's, '_> {
    /// Reads `#dbg_kind(...)`, and returns the kind of op and its location.
    pub(super) fn debug_record(&mut self) -> Result<(OpKind, Attr)> {
        if !self.cursor.rest().starts_with(b"#dbg_") {
            return Err(self.cursor.expected("an instruction"));
        }
        self.cursor.advance("#dbg_".len());
        let word = self.cursor.word();
        let kind = self.debug_arguments(word, false)?;
        self.cursor.expect(b',')?;
        let location = self.node()?;
        self.cursor.expect(b')')?;
        Ok((kind, location))
    }

    /// Reads what follows the callee `llvm.dbg.kind`.
    pub(super) fn debug_call(&mut self, word: &[u8]) -> Result<OpKind> {
        self.has_debug_calls = true;
        let kind = self.debug_arguments(word, true)?;
        self.cursor.expect(b')')?;
        self.function_attributes()?;
        Ok(kind)
    }

    fn debug_arguments(&mut self, word: &[u8], is_call: bool) -> Result<OpKind> {
        let keys = self.keys;
        let start = self.cursor.last_end() - word.len();
        let next = |this: &mut Self, punctuation| {
            this.cursor.expect(punctuation)?;
            if is_call {
                this.cursor.expect_word("metadata")
            } else {
                Ok(())
            }
        };
        if !matches!(
            word,
            b"declare" | b"value" | b"assign" | b"label" | b"addr" | b"declare_value"
        ) {
            return Err(error_at(
                start,
                "expected 'declare', 'value', 'assign', 'label' or 'declare_value'",
            ));
        }
        next(self, b'(')?;
        if word == b"label" {
            let label = self.node()?;
            self.set(keys.label, label);
            return Ok(llvm::INTR_DBG_LABEL);
        }
        let ty = self.debug_location()?;
        next(self, b',')?;
        self.variable(
            word != b"value" || ty.is_none_or(|ty| self.view(ty).address_space().is_some()),
        )?;
        next(self, b',')?;
        self.expression(keys.expression)?;
        match (word, ty) {
            (b"declare", Some(ty)) if self.view(ty).address_space().is_some() => {
                return Ok(llvm::INTR_DBG_DECLARE);
            }
            (b"value", Some(_)) => return Ok(llvm::INTR_DBG_VALUE),
            (b"assign", _) => {
                next(self, b',')?;
                let id = self.node()?;
                self.set(keys.assign_id, id);
                next(self, b',')?;
                self.value_or_node(keys.no_address)?;
                next(self, b',')?;
                self.expression(keys.address_expression)?;
            }
            _ => {}
        }
        self.set(keys.kind, self.cx.name(word).attr());
        Ok(ll::DBG_RECORD)
    }

    /// Reads what a record is about, and returns its type if it is a single value.
    fn debug_location(&mut self) -> Result<Option<Type>> {
        if !self.flag("!DIArgList", self.keys.is_list) {
            return self.value_or_node(self.keys.no_location);
        }
        self.cursor.expect(b'(')?;
        let mut first = true;
        while self.cursor.next_in_list(&mut first, b')')? {
            self.typed_operand()?;
        }
        Ok(None)
    }

    /// Reads an operand, or else the node that is left where a value was deleted.
    fn value_or_node(&mut self, key: Name) -> Result<Option<Type>> {
        if self.cursor.peek() != b'!' {
            return self.typed_operand().map(Some);
        }
        let node = self.node()?;
        self.set(key, node);
        Ok(None)
    }

    /// Only a variable that may be in memory needs its size, which tells a pass whether a store
    /// fills it.
    fn variable(&mut self, needs_size: bool) -> Result<()> {
        let cx = self.cx;
        let node = self.node()?;
        let number = cx.as_int(node).filter(|_| needs_size);
        let ty = number.and_then(|number| {
            reference(field(
                self.prelude.definition_of_node(number as u32)?,
                b"type",
            )?)
        });
        let bits = ty.and_then(|ty| self.type_bits(ty));
        let variable = ll::attrs::VariableAttr::build(cx, node).bits(bits).build();
        self.set(self.keys.variable, variable);
        Ok(())
    }

    fn type_bits(&mut self, ty: u32) -> Option<i64> {
        if let Some(&known) = self.memo.type_bits.get(&ty) {
            return known;
        }
        let base = |&node: &Cursor<'s>| {
            let is_derived = node.at_word("!DIDerivedType");
            self.prelude
                .definition_of_node(reference(field(node, b"baseType").filter(|_| is_derived)?)?)
        };
        let size = |node| {
            field(node, b"size")?
                .number(i64::MAX as u64)
                .ok()
                .filter(|&bits| bits > 0)
        };
        let chain = std::iter::successors(self.prelude.definition_of_node(ty), base);
        let bits = chain
            .take(MAX_TYPE_CHAIN)
            .find_map(size)
            .map(|bits| bits as i64);
        *self.memo.type_bits.entry(ty).or_insert(bits)
    }

    /// Reads a `!DIExpression`, or a reference to one. The empty one is the default, which is not
    /// stored.
    fn expression(&mut self, key: Name) -> Result<()> {
        const EMPTY: &[u8] = b"!DIExpression()";
        let expression = if self.cursor.rest().starts_with(EMPTY) {
            self.cursor.advance(EMPTY.len());
            None
        } else if self.at_node_number() {
            let number = self.node_number()?;
            self.read_at(
                self.prelude
                    .definition_of_node(number)
                    .map_or(0, |node| node.offset()),
                Self::inline_expression,
            )?
        } else {
            self.inline_expression()?
        };
        self.attrs
            .extend(expression.map(|value| inreg_ir::NamedAttr { name: key, value }));
        Ok(())
    }

    fn inline_expression(&mut self) -> Result<Option<Attr>> {
        self.cursor.expect_word("!DIExpression")?;
        let text = self.bracketed_text().unwrap_or_default();
        if let Some(&known) = self.memo.expressions.get(text) {
            self.cursor.advance(text.len());
            return Ok(known);
        }
        self.cursor.expect(b'(')?;
        let mut operations = Vec::<(i64, Vec<u64>)>::new();
        let mut first = true;
        while self.cursor.next_in_list(&mut first, b')')? {
            let word = self.cursor.peek_word();
            match (
                dwarf::operation(word),
                dwarf::encoding(word),
                operations.last_mut(),
            ) {
                (Some(opcode), ..) => operations.push((opcode, Vec::new())),
                (_, Some(encoding), Some((_, arguments))) => arguments.push(encoding as u64),
                _ if !self.cursor.peek().is_ascii_digit() => {
                    return Err(self.cursor.expected("a DWARF operation or a number"));
                }
                (.., last) => {
                    match last {
                        Some((_, arguments)) => arguments.push(self.cursor.number(u64::MAX)?),
                        None => operations
                            .push((self.cursor.number(u16::MAX.into())? as i64, Vec::new())),
                    }
                    continue;
                }
            }
            self.cursor.advance(word.len());
        }
        let expression = dwarf::expression(self.cx, &operations);
        self.memo.expressions.insert(text, expression);
        Ok(expression)
    }
}

/// A cursor at the value of a field of the specialized node at `node`.
pub(crate) fn field<'s>(mut node: Cursor<'s>, name: &[u8]) -> Option<Cursor<'s>> {
    node.metadata_name();
    node.eat(b'(').then_some(())?;
    loop {
        let label = node.word();
        node.eat(b':').then_some(())?;
        if label == name {
            return Some(node);
        }
        // An inline node or the end of this one ends the search.
        let rest = node.rest();
        let value = if node.peek() == b'"' {
            skip_prose(rest, 0)
        } else {
            0
        };
        node.advance(find(rest, value, |byte| {
            (byte == b',') | (byte == b'(') | (byte == b')') | (byte == b'{')
        }));
        node.eat(b',').then_some(())?;
    }
}

pub(crate) fn reference(mut cursor: Cursor<'_>) -> Option<u32> {
    (cursor.peek() == b'!')
        .then(|| cursor.number_after(1, u32::MAX.into()).ok())?
        .map(|number| number as u32)
}
