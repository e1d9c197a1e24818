//! Where each `%name = type ...` of a text is. A name may be used before it is defined, so all are
//! indexed before any is read.

use std::sync::OnceLock;

use inreg_dialects::llvm::LlvmType;
use inreg_ir::{Context, Name, Type};
use rustc_hash::FxHashMap;

use crate::cursor::{Cursor, Ident, Result};
use crate::prelude::redefinition;

pub(crate) struct NamedType {
    pub name: Name,
    /// Where the word after `type` is.
    pub definition: usize,
    /// Whether it is a struct, and not just short for another type.
    pub is_struct: bool,
    /// What the name means inside a pointee: a reference for a struct, and otherwise what it
    /// abbreviates.
    pub reduced: OnceLock<Type>,
    pub complete: OnceLock<Type>,
}

#[derive(Default)]
pub(crate) struct NamedTypes<'s> {
    list: Vec<NamedType>,
    by_ident: FxHashMap<Ident<'s>, u32>,
    by_name: FxHashMap<Name, u32>,
}

impl<'s> NamedTypes<'s> {
    /// Indexes the definitions that start at these cursors.
    pub(crate) fn index(cx: &Context, definitions: &[Cursor<'s>]) -> Result<Self> {
        let mut types = Self::default();
        types.list.reserve(definitions.len());
        types.by_ident.reserve(definitions.len());
        types.by_name.reserve(definitions.len());
        cx.reserve_names(definitions.len());
        // A struct is a type, and so is a reference to it.
        cx.reserve_types(2 * definitions.len());
        for &cursor in definitions {
            types.add(cx, cursor)?;
        }
        Ok(types)
    }

    fn add(&mut self, cx: &Context, mut cursor: Cursor<'s>) -> Result<()> {
        let start = cursor.offset() as u32;
        let ident = cursor.ident()?;
        cursor.expect(b'=')?;
        cursor.expect_word("type")?;
        let name = cx.name(ident.encode());
        let definition = cursor.offset();
        let is_struct =
            cursor.at_word("opaque") || cursor.eat(b'{') || (cursor.eat(b'<') && cursor.eat(b'{'));
        let reduced = match is_struct {
            true => LlvmType::StructReference(name).intern(cx).into(),
            false => OnceLock::new(),
        };
        let index = self.list.len() as u32;
        if let Some(first) = self.by_ident.insert(ident.clone(), index) {
            let first = self.list[first as usize].definition as u32;
            return Err(redefinition(format!("%{ident}"), first, start));
        }
        self.by_name.insert(name, index);
        self.list.push(NamedType {
            name,
            definition,
            is_struct,
            reduced,
            complete: OnceLock::new(),
        });
        Ok(())
    }

    pub(crate) fn by_ident(&self, ident: &Ident<'s>) -> Option<&NamedType> {
        Some(&self.list[*self.by_ident.get(ident)? as usize])
    }

    /// The struct that a reference in this text names.
    pub(crate) fn by_name(&self, name: Name) -> &NamedType {
        &self.list[self.by_name[&name] as usize]
    }
}
