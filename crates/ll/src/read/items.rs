//! Starting and ending an item, and the items that leave nothing in the IR.

use inreg_dialects::llvm::LlvmType;

use super::{Reader, reset};
use crate::cursor::Result;
use crate::print::write_name;
use crate::scan::{Item, ItemKind};

impl Reader<'_, '_, '_> {
    pub(super) fn open(&mut self, item: Item) {
        self.cursor = self.prelude.cursor(item);
        self.operands.clear();
        self.attrs.clear();
        self.text.clear();
        self.spelling.clear();
        if !self.constants.is_empty() {
            reset(&mut self.constants);
        }
    }

    pub(super) fn close(&self) -> Result<()> {
        if self.cursor.is_done() {
            Ok(())
        } else {
            Err(self.cursor.expected("a new line that starts a definition"))
        }
    }

    /// Reads any item, except what the prelude has read already and the metadata that it has
    /// indexed.
    pub(crate) fn check_item(&mut self, item: Item) -> Result<()> {
        match item.kind {
            ItemKind::Definition | ItemKind::Declaration => self.function(item).map(drop),
            ItemKind::Global => self.variable_or_alias(item).map(drop),
            ItemKind::Type | ItemKind::AttributeGroup | ItemKind::Metadata if !item.runs_on => {
                Ok(())
            }
            _ => self.other_item(item),
        }
    }

    /// Reads an item that is not a function or a global, and leaves its canonical spelling in
    /// `text`.
    pub(crate) fn other_item(&mut self, item: Item) -> Result<()> {
        self.open(item);
        match item.kind {
            ItemKind::Type => self.keep_type_definition(item)?,
            ItemKind::AttributeGroup => {
                let (number, dict) = self.attribute_group(item)?;
                self.keep(format!("attributes #{number} = {{ "));
                self.writer().attributes(dict, true);
                self.keep("}");
            }
            ItemKind::Metadata => {
                self.keep_metadata_definition()?;
                while !self.cursor.is_done() {
                    self.keep("\n");
                    self.keep_metadata_definition()?;
                }
            }
            ItemKind::Comdat => self.keep_comdat()?,
            ItemKind::UseListOrder => self.keep_use_list_order()?,
            ItemKind::Summary => self.keep_summary()?,
            _ => self.keep_setting()?,
        }
        self.close()
    }

    fn keep_type_definition(&mut self, item: Item) -> Result<()> {
        let (name, ty) = self.type_definition(item)?;
        self.keep("%");
        write_name(&mut self.text, self.cx.bytes(name));
        self.keep(" = type ");
        match self.view(ty) {
            LlvmType::OpaqueStruct(own) if own == name => self.keep("opaque"),
            LlvmType::Struct {
                name: Some(own),
                packed,
                fields,
            } if own == name => self.writer().fields(fields, packed),
            _ => self.writer().ty(ty),
        }
        Ok(())
    }

    /// Reads a name with its sigil.
    fn keep_name(&mut self) -> Result<()> {
        self.keep([self.cursor.peek()]);
        write_name(&mut self.text, &self.cursor.ident()?.encode());
        Ok(())
    }

    fn keep_comdat(&mut self) -> Result<()> {
        self.keep_name()?;
        self.cursor.expect(b'=')?;
        self.cursor.expect_word("comdat")?;
        self.keep(" = comdat ");
        let selection =
            self.keep_one_of(&["any", "exactmatch", "largest", "nodeduplicate", "samesize"]);
        selection.ok_or_else(|| self.cursor.expected("a way to select, such as 'any'"))?;
        self.text.pop();
        Ok(())
    }

    fn keep_setting(&mut self) -> Result<()> {
        let second: &[&str] = match self.keep_one_of(&["source_filename", "target", "module"]) {
            Some(0) => &[],
            Some(1) => &["triple", "datalayout"],
            Some(_) => &["asm"],
            None => {
                return Err(self
                    .cursor
                    .expected("a function, a global, a type or metadata"));
            }
        };
        if !second.is_empty() && self.keep_one_of(second).is_none() {
            return Err(self
                .cursor
                .expected(&format!("'{}'", second.join("' or '"))));
        }
        if second != ["asm"] {
            self.cursor.expect(b'=')?;
            self.keep("= ");
        }
        self.keep_string()
    }

    fn keep_use_list_order(&mut self) -> Result<()> {
        if self.keep_one_of(&["uselistorder", "uselistorder_bb"]) == Some(0) {
            self.keep_typed_constant()?;
        } else {
            self.keep_name()?;
            self.cursor.expect(b',')?;
            self.keep(", ");
            self.keep_name()?;
        }
        self.keep_use_order()
    }

    /// Reads `, { 1, 0 }`.
    pub(super) fn keep_use_order(&mut self) -> Result<()> {
        self.cursor.expect(b',')?;
        self.cursor.expect(b'{')?;
        let mut first = true;
        let mut separator = ", { ";
        while self.cursor.next_in_list(&mut first, b'}')? {
            let position = self.cursor.number(u32::MAX.into())?;
            self.keep(std::mem::replace(&mut separator, ", "));
            self.keep_number(position);
        }
        self.keep(" }");
        Ok(())
    }

    fn keep_summary(&mut self) -> Result<()> {
        self.keep_name()?;
        self.cursor.expect(b'=')?;
        let tag = self.cursor.word();
        self.cursor.expect(b':')?;
        self.keep([b" = ", tag, b": "].concat());
        if self.cursor.eat(b'(') {
            self.keep("(");
            self.keep_words()?;
            self.keep(")");
            return self.cursor.expect(b')');
        }
        let number = self.cursor.number(u64::MAX)?;
        self.keep_number(number);
        Ok(())
    }
}
