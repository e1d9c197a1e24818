//! `blockaddress(@f, %7)` is the one place where text outside a function names something inside it.
//! These are found by a search of the text, so that a function knows which of its blocks they name.

use rustc_hash::FxHashMap;

use crate::cursor::{Cursor, Ident, Result, Span};
use crate::scan::occurrences;

pub(crate) struct BlockAddress<'s> {
    pub function: Ident<'s>,
    pub label: Ident<'s>,
    /// Where the label is, with its `%`.
    pub label_text: Span,
}

impl<'s> BlockAddress<'s> {
    /// Reads `(@f, %label)`.
    pub(crate) fn read(cursor: &mut Cursor<'s>) -> Result<Self> {
        let name = |cursor: &mut Cursor<'s>, before: u8, sigil: u8, what: &str| {
            cursor.expect(before)?;
            let start = cursor.offset();
            if cursor.peek() == sigil {
                Ok((start, cursor.ident()?))
            } else {
                Err(cursor.expected(what))
            }
        };
        let (_, function) = name(cursor, b'(', b'@', "a function")?;
        let (start, label) = name(cursor, b',', b'%', "a label")?;
        let label_text = Span::new(start, cursor.last_end());
        cursor.expect(b')')?;
        Ok(Self {
            function,
            label,
            label_text,
        })
    }
}

/// The well-formed ones in `text`. The reader reports the others.
fn find_all(text: &[u8]) -> impl Iterator<Item = BlockAddress<'_>> {
    const KEYWORD: &str = "blockaddress";
    occurrences(text, KEYWORD)
        .filter_map(|at| BlockAddress::read(&mut Cursor::new(text, at + KEYWORD.len())).ok())
}

pub(crate) fn by_function(source: &[u8]) -> FxHashMap<Ident<'_>, Vec<BlockAddress<'_>>> {
    let mut all = FxHashMap::<_, Vec<_>>::default();
    for address in find_all(source) {
        all.entry(address.function.clone())
            .or_default()
            .push(address);
    }
    all
}
