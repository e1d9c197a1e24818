//! Cuts the ops of a module into pieces, without decoding any.

use crate::Parsed;
use crate::encoding::{has, section};
use crate::read::{Cursor, File, Head};

/// A piece is this long, or a little longer. Its ops then fit a core's cache.
const PIECE_LENGTH: usize = 12 << 10;

/// Consecutive ops of a module.
pub(super) struct Piece<'s> {
    pub(super) ops: Cursor<'s>,
    pub(super) count: u64,
}

/// A file whose one outermost op has one block, of ops that share no values.
pub(super) struct Layout<'s> {
    /// The section of ops, up to the section that holds the region of the outermost one.
    pub(super) prefix: &'s [u8],
    pub(super) pieces: Vec<Piece<'s>>,
}

/// `None` if the file has another form.
pub(super) fn split<'s>(file: &File<'s>) -> Parsed<Option<Layout<'s>>> {
    let mut at = file.ir;
    let start = at.offset();
    if at.flagged()? != (1, false)
        || !has_only_regions(file, &mut at)?
        || at.flagged()? != (1, true)
    {
        return Ok(None);
    }
    let prefix = at.since(start);
    let mut at = at.nested_section(section::IR)?;
    let block_count = at.varint()?;
    let value_count = at.varint()?;
    let (1, 0, (op_count, false)) = (block_count, value_count, at.flagged()?) else {
        return Ok(None);
    };

    let mut pieces = Vec::new();
    let mut unassigned = at;
    let mut count = 0;
    for left in (0..op_count).rev() {
        let parts = Head::read(file, &mut at)?.parts & !(has::DICTIONARY | has::PROPERTIES);
        if parts == has::REGIONS && at.flagged()?.1 {
            at.nested_section(section::IR)?;
        } else if parts != 0 {
            return Ok(None);
        }
        count += 1;
        let length = unassigned.remaining() - at.remaining();
        if length >= PIECE_LENGTH || left == 0 {
            pieces.push(Piece {
                ops: unassigned.part(length as u64)?,
                count: std::mem::take(&mut count),
            });
        }
    }
    at.finish("the last op")?;
    Ok(Some(Layout { prefix, pieces }))
}

/// Reads the start of an op, and says whether regions are all that follows.
fn has_only_regions(file: &File<'_>, at: &mut Cursor<'_>) -> Parsed<bool> {
    Ok(Head::read(file, at)?.parts & !(has::DICTIONARY | has::PROPERTIES) == has::REGIONS)
}
