//! Starting and ending an item, and the items that are no op.

use inreg_dialects::llvm::Comdat;
use inreg_ir::{Name, Op};

use super::{Reader, reset};
use crate::cursor::{Ident, Result};
use crate::scan::{Item, ItemKind};

/// What a line of the module's header sets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting {
    SourceFilename,
    DataLayout,
    Triple,
    Assembly,
}

impl<'s> Reader<'_, 's, '_> {
    pub(super) fn open(&mut self, item: Item) {
        self.cursor = self.prelude.cursor(item);
        self.operands.clear();
        self.attrs.clear();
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

    /// The blank lines and comments that follow the line on which the last item ended.
    pub(crate) fn trailer(&self) -> &'s [u8] {
        &self.cursor.text[self.cursor.line_end()..]
    }

    /// Reads an item, and returns its op if it has one. This skips what the prelude has read
    /// already, and the nodes that it has indexed.
    pub(crate) fn item(&mut self, item: Item) -> Result<Option<Op>> {
        match item.kind {
            ItemKind::Definition | ItemKind::Declaration => return self.function(item).map(Some),
            ItemKind::Global => return self.variable_or_alias(item).map(Some),
            ItemKind::Metadata if item.runs_on => _ = self.nodes(item)?,
            ItemKind::NamedMetadata => _ = self.named_metadata(item)?,
            ItemKind::UseListOrder => self.use_list_order(item)?,
            ItemKind::Summary => self.summary(item)?,
            _ => {}
        }
        Ok(None)
    }

    /// Reads `$name = comdat any`.
    pub(crate) fn comdat(&mut self, item: Item) -> Result<(Ident<'s>, Comdat)> {
        self.open(item);
        let ident = self.cursor.ident()?;
        self.cursor.expect(b'=')?;
        self.cursor.expect_word("comdat")?;
        let Some(selection) = self.eat_keyword() else {
            return Err(self.cursor.expected("a way to select, such as 'any'"));
        };
        self.close()?;
        Ok((ident, selection))
    }

    /// Reads a line such as `target triple = "..."`, and returns where its string is too.
    pub(crate) fn setting(&mut self, item: Item) -> Result<(Setting, Name, usize)> {
        self.open(item);
        let cursor = &mut self.cursor;
        let setting = if cursor.eat_word("source_filename") {
            Setting::SourceFilename
        } else if cursor.eat_word("module") {
            cursor.expect_word("asm").map(|()| Setting::Assembly)?
        } else if !cursor.eat_word("target") {
            return Err(cursor.expected("a function, a global, a type or metadata"));
        } else if cursor.eat_word("triple") {
            Setting::Triple
        } else if cursor.eat_word("datalayout") {
            Setting::DataLayout
        } else {
            return Err(cursor.expected("'triple' or 'datalayout'"));
        };
        if setting != Setting::Assembly {
            cursor.expect(b'=')?;
        }
        let offset = cursor.offset();
        let text = self.cx.name(cursor.string()?);
        self.close()?;
        Ok((setting, text, offset))
    }

    fn use_list_order(&mut self, item: Item) -> Result<()> {
        self.open(item);
        if self.cursor.word() == b"uselistorder" {
            self.typed_constant()?;
        } else {
            self.global()?;
            self.cursor.expect(b',')?;
            self.cursor.ident()?;
        }
        self.use_order()?;
        self.close()
    }

    /// Reads `, { 1, 0 }`.
    pub(super) fn use_order(&mut self) -> Result<()> {
        self.cursor.expect(b',')?;
        self.cursor.expect(b'{')?;
        let mut first = true;
        while self.cursor.next_in_list(&mut first, b'}')? {
            self.cursor.number(u32::MAX.into())?;
        }
        Ok(())
    }

    /// Reads `^0 = tag: (...)`.
    fn summary(&mut self, item: Item) -> Result<()> {
        self.open(item);
        self.cursor.ident()?;
        self.cursor.expect(b'=')?;
        self.cursor.word();
        self.cursor.expect(b':')?;
        if self.cursor.eat(b'(') {
            self.words()?;
            self.cursor.expect(b')')?;
        } else {
            self.cursor.number(u64::MAX)?;
        }
        self.close()
    }
}
