//! From an instruction's `!dbg` to the place in the program that the file was compiled from.

use std::path::Path;

use inreg_base::Diagnostic;
use inreg_ir::Context;

use crate::cursor::Cursor;
use crate::prelude::{Prelude, ReadOptions};
use crate::read::debug::{field, reference};

/// The `!DILocation`s of a file.
pub struct Origins<'s>(Prelude<'s>);

impl<'s> Origins<'s> {
    /// Indexes the metadata of `source`.
    pub fn read(
        cx: &Context,
        source: &'s [u8],
        options: ReadOptions<'_>,
    ) -> Result<Self, Diagnostic> {
        Prelude::read(cx, source, options).map(Self)
    }

    /// The file, line and column of the node with this number, which an op has as the attribute of
    /// its location.
    pub fn find(&self, node: u32) -> Option<(String, u32, u32)> {
        let follow =
            |node: Cursor<'s>, name| self.0.definition_of_node(reference(field(node, name)?)?);
        let location = self.0.definition_of_node(node)?;
        let number = |name| {
            field(location, name)?
                .number(u32::MAX.into())
                .ok()
                .map(|number| number as u32)
        };
        let file = follow(follow(location, b"scope")?, b"file")?;
        let text =
            |name| Some(String::from_utf8_lossy(&field(file, name)?.string().ok()?).into_owned());
        let folder = text(b"directory")
            .filter(|folder| folder != ".")
            .unwrap_or_default();
        let path = Path::new(&folder)
            .join(text(b"filename")?)
            .display()
            .to_string();
        Some((
            path,
            number(b"line").filter(|&line| line != 0)?,
            number(b"column").unwrap_or(0),
        ))
    }
}
