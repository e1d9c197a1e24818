//! The parts of an op that can be read or skipped without knowing which op it is.

use super::cursor::{Cursor, error};
use super::file::File;
use super::templates::Header;
use crate::Parsed;
use crate::encoding::has;

/// What every op starts with.
pub(crate) struct Head {
    /// Where the number of its location is. This offset stands for the op, so a writer can find the
    /// location of any op that a pass derives from it.
    pub(crate) offset: u32,
    /// Which parts follow, as the bits of [`has`].
    pub(crate) parts: u8,
    pub(crate) header: Header,
}

impl Head {
    #[inline(always)]
    pub(crate) fn read(file: &File<'_>, at: &mut Cursor<'_>) -> Parsed<Self> {
        let name = at.index(file.op_names.len(), "op name")? as u32;
        let parts = at.byte()?;
        if parts >= has::PROPERTIES << 1 {
            return error(at.offset() - 1, "no op has such parts");
        }
        let offset = at.offset();
        at.index(file.raw.attrs.count, "attribute")?;
        let mut header = Header {
            name,
            dictionary: None,
            properties: None,
        };
        if parts & has::DICTIONARY != 0 {
            header.dictionary = Some(at.index(file.raw.attrs.count, "attribute")? as u32);
        }
        if parts & has::PROPERTIES != 0 {
            header.properties = Some(at.index(file.raw.properties.count, "properties")? as u32);
        }
        Ok(Self {
            offset,
            parts,
            header,
        })
    }

    /// Reads the length of a list that the op has only if it has `part`.
    #[inline(always)]
    pub(super) fn count(&self, part: u8, at: &mut Cursor<'_>) -> Parsed<usize> {
        if self.parts & part == 0 {
            Ok(0)
        } else {
            at.count()
        }
    }
}

/// Skips the orders in which MLIR lists the uses of some of these values. They have no meaning for
/// the program, and inreg has no such lists.
pub(super) fn skip_use_list_orders(value_count: usize, at: &mut Cursor<'_>) -> Parsed<()> {
    let are_several = value_count > 1;
    for _ in 0..if are_several { at.count()? } else { 1 } {
        if are_several {
            at.index(value_count, "value")?;
        }
        for _ in 0..at.flagged()?.0 {
            at.varint()?;
        }
    }
    Ok(())
}
