//! Cuts a file into its top-level items without parsing them, so that threads can share them out.
//!
//! The scan knows only strings, comments and braces. A function ends at the brace that closes its body;
//! any other item ends where a line starts a new one. It never fails: what it cuts wrongly is not
//! valid, and the parser of that item says why.

use memchr::memmem;

use crate::cursor::{Cursor, Span, find, is_name_byte, skip_prose};
use crate::vocabulary::Opcode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemKind {
    /// `define`
    Definition,
    /// `declare`
    Declaration,
    /// A variable, an alias or an ifunc.
    Global,
    /// `%name = type`
    Type,
    /// `$name = comdat`
    Comdat,
    /// `attributes #0 =`
    AttributeGroup,
    /// `!0 =` or `!name =`. One item holds several in a row.
    Metadata,
    /// `uselistorder`
    UseListOrder,
    /// `^0 =`, an entry of a summary for link-time optimization.
    Summary,
    /// `target`, `source_filename` or `module asm`; also text that starts no item at all.
    Setting,
}

/// An item, and the comments after it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub kind: ItemKind,
    pub span: Span,
}

/// About how many bytes a thread takes at a time.
pub(crate) const BATCH_BYTES: usize = 48 << 10;

#[derive(Default)]
pub(crate) struct Scan {
    /// They follow each other without gaps, from the first token to the end of the file.
    pub items: Vec<Item>,
    /// The number of each metadata node, and where its definition starts.
    pub nodes: Vec<(u32, u32)>,
}

pub(crate) fn scan(source: &[u8]) -> Scan {
    let mut scan = Scan::default();
    let mut cursor = Cursor::new(source, if source.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 });
    let mut follows_body = true;
    while !cursor.is_done() {
        let start = cursor.offset();
        let kind = item_at(cursor, &mut scan.nodes).or(follows_body.then_some(ItemKind::Setting));
        match (kind, scan.items.last_mut()) {
            (Some(ItemKind::Metadata), Some(Item { kind: ItemKind::Metadata, span }))
                if start - (span.start as usize) < BATCH_BYTES => {}
            (Some(kind), last) => {
                last.into_iter().for_each(|last| last.span.end = start as u32);
                scan.items.push(Item { kind, span: Span::new(start, source.len()) });
            }
            (None, _) => {}
        }
        follows_body = kind == Some(ItemKind::Definition);
        let end = if follows_body { definition_end(source, start) } else { next_code(source, start, |b| b == b'\n') };
        cursor = Cursor::new(source, end);
    }
    scan
}

/// The kind of item that starts at the cursor, if one does.
fn item_at(mut cursor: Cursor<'_>, nodes: &mut Vec<(u32, u32)>) -> Option<ItemKind> {
    let start = cursor.offset() as u32;
    let kind = match cursor.peek() {
        b'!' if cursor.peek_ahead(1).is_ascii_digit() => {
            let number = cursor.number_after(1, u32::MAX.into()).ok().filter(|_| cursor.peek() == b'=')?;
            nodes.push((number as u32, start));
            return Some(ItemKind::Metadata);
        }
        b'!' => {
            cursor.metadata_name();
            return (cursor.peek() == b'=').then_some(ItemKind::Metadata);
        }
        b'@' => ItemKind::Global,
        b'%' => ItemKind::Type,
        b'$' => ItemKind::Comdat,
        b'^' => ItemKind::Summary,
        _ => {
            return match cursor.word() {
                b"define" => Some(ItemKind::Definition),
                b"declare" => Some(ItemKind::Declaration),
                b"attributes" => Some(ItemKind::AttributeGroup),
                b"uselistorder" | b"uselistorder_bb" => Some(ItemKind::UseListOrder),
                b"target" | b"source_filename" | b"module" if cursor.peek() != b'(' => Some(ItemKind::Setting),
                _ => None,
            };
        }
    };
    (cursor.ident().is_ok() && cursor.peek() == b'=').then_some(kind)
}

/// The first byte from `at` on that is `wanted` and is in no string or comment.
#[inline(always)]
fn next_code(source: &[u8], mut at: usize, wanted: impl Fn(u8) -> bool) -> usize {
    loop {
        at = find(source, at, |byte| wanted(byte) | (byte == b'"') | (byte == b';') | (byte == b'/'));
        if source.get(at).is_none_or(|&byte| wanted(byte)) {
            return at;
        }
        at = skip_prose(source, at);
    }
}

/// The position after the body of the function that starts at `at`.
fn definition_end(source: &[u8], mut at: usize) -> usize {
    let mut depth = 0usize;
    loop {
        at = next_code(source, at, |byte| (byte == b'{') | (byte == b'}'));
        match source.get(at) {
            None => return at,
            Some(b'{') if depth > 0 || starts_block(Cursor::new(source, at + 1)) => depth += 1,
            Some(b'}') if depth == 1 => return at + 1,
            Some(b'}') => depth = depth.saturating_sub(1),
            Some(_) => {}
        }
        at += 1;
    }
}

/// Tells the brace of a body from those of the types and constants in a header, by what follows it.
fn starts_block(mut cursor: Cursor<'_>) -> bool {
    match cursor.peek() {
        b'#' => true,
        b'%' => cursor.ident().is_ok() && cursor.peek() == b'=',
        _ => cursor.at_label() || Opcode::of(cursor.peek_word()).is_some(),
    }
}

/// Where `needle` occurs outside strings and comments. A keyword counts only as a whole token.
pub(crate) fn occurrences<'s>(source: &'s [u8], needle: &'static str) -> impl Iterator<Item = usize> + 's {
    let is_keyword = is_name_byte(needle.as_bytes()[0]);
    let mut code_from = 0;
    memmem::find_iter(source, needle).filter(move |&at| {
        let before = at.checked_sub(1).map_or(b' ', |before| source[before]);
        let after = source.get(at + needle.len()).copied().unwrap_or(b' ');
        if is_keyword && (is_name_byte(before) || b"%@!".contains(&before) || is_name_byte(after) || after == b':') {
            return false;
        }
        while code_from < at {
            code_from = find(&source[..at], code_from, |byte| (byte == b'"') | (byte == b';') | (byte == b'/'));
            if code_from < at {
                code_from = skip_prose(source, code_from);
            }
        }
        code_from == at
    })
}

/// Whether pointers are written `i32*`, as up to LLVM 14. Where a file has `ptr` too, LLVM reads both as that.
pub(crate) fn has_typed_pointers(source: &[u8]) -> bool {
    occurrences(source, "ptr").next().is_none() && occurrences(source, "*").next().is_some()
}
