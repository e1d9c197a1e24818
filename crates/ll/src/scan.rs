//! Cuts a file into its top-level items without parsing them, so that threads can share them out.
//!
//! The scan knows only strings, comments and braces. A function ends at the brace that closes its
//! body; any other item ends where a line starts a new one. It never fails: what it cuts wrongly is
//! not valid, and the parser of that item says why.

use inreg_base::parallel;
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
    /// `!0 =`. One item holds several in a row.
    Metadata,
    /// `!name =`
    NamedMetadata,
    /// `uselistorder`
    UseListOrder,
    /// `^0 =`, an entry of a summary for link-time optimization.
    Summary,
    /// `target`, `source_filename` or `module asm`; also text that starts no item at all.
    Setting,
}

impl ItemKind {
    /// Whether an item of this kind becomes an op.
    pub(crate) fn is_global(self) -> bool {
        matches!(self, Self::Definition | Self::Declaration | Self::Global)
    }
}

/// An item, and the comments after it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub kind: ItemKind,
    pub span: Span,
    /// Whether a line in it starts nothing, and so must belong to what came before.
    pub runs_on: bool,
}

/// About how many bytes a thread takes at a time.
pub(crate) const BATCH_BYTES: usize = 48 << 10;

/// Less than this is scanned sooner than a thread starts.
const PART_BYTES: usize = 256 << 10;

/// Metadata takes longer to scan than functions do, so equal shares would leave threads idle.
const PARTS_PER_HELPER: usize = 15;

#[derive(Default)]
pub(crate) struct Scan {
    /// They follow each other without gaps, from the first token to the end of the file.
    pub items: Vec<Item>,
    /// The number of each metadata node, and where its definition starts.
    pub nodes: Vec<(u32, u32)>,
    /// Whether the word `blockaddress` is anywhere.
    pub may_address_blocks: bool,
}

/// Each thread scans from a line that looks like the start of an item. If the part before it does
/// not end there, it was none, and one thread scans it all.
pub(crate) fn scan(source: &[u8], threads: usize) -> Scan {
    let first = Cursor::new(
        source,
        if source.starts_with(b"\xEF\xBB\xBF") {
            3
        } else {
            0
        },
    )
    .offset();
    let part_count = (source.len() / PART_BYTES).clamp(1, 1 + PARTS_PER_HELPER * (threads - 1));
    let starts_item =
        |&at: &usize| source[at..].starts_with(b"define ") || source[at..].starts_with(b"!");
    let guess = |part: usize| {
        let from = (source.len() / part_count * part).max(first);
        memchr::memchr_iter(b'\n', &source[from..])
            .map(|newline| from + newline + 1)
            .find(starts_item)
    };
    let bounds: Vec<usize> = [first]
        .into_iter()
        .chain((1..part_count).filter_map(guess))
        .chain([source.len()])
        .collect();
    let parts = parallel::map(
        threads,
        bounds.len() - 1,
        || (),
        |(), part| scan_part(source, bounds[part], bounds[part + 1]),
    );
    let joined = parts.into_iter().reduce(|all, part| {
        let (mut all, mut part) = all.zip(part)?;
        all.items.append(&mut part.items);
        all.nodes.append(&mut part.nodes);
        all.may_address_blocks |= part.may_address_blocks;
        Some(all)
    });
    joined
        .flatten()
        .or_else(|| scan_part(source, first, source.len()))
        .expect("the last item ends with the file")
}

/// The items from `start` to `end`, if another starts just there.
fn scan_part(source: &[u8], start: usize, end: usize) -> Option<Scan> {
    let mut scan = Scan::default();
    let mut cursor = Cursor::new(source, start);
    // `latest` is where the last definition of any kind starts.
    let mut follows_body = true;
    let mut latest = start;
    while cursor.offset() < end {
        let start = cursor.offset();
        let kind = item_at(cursor, &mut scan.nodes).or(follows_body.then_some(ItemKind::Setting));
        match (kind, scan.items.last_mut()) {
            (
                Some(ItemKind::Metadata),
                Some(Item {
                    kind: ItemKind::Metadata,
                    span,
                    runs_on: false,
                }),
            ) if start - (span.start as usize) < BATCH_BYTES => {}
            (Some(kind), last) => {
                last.into_iter()
                    .for_each(|last| last.span.end = start as u32);
                scan.items.push(Item {
                    kind,
                    span: Span::new(start, end),
                    runs_on: false,
                });
            }
            // It is set apart, as what it was joined with depends on the number of threads.
            (None, Some(last)) if (last.span.start as usize) < latest => {
                last.span.end = latest as u32;
                scan.items.push(Item {
                    kind: ItemKind::Metadata,
                    span: Span::new(latest, end),
                    runs_on: true,
                });
            }
            (None, last) => last.into_iter().for_each(|last| last.runs_on = true),
        }
        latest = if kind.is_some() { start } else { latest };
        follows_body = kind == Some(ItemKind::Definition);
        let next = if follows_body {
            definition_end(source, start)
        } else {
            next_code(source, start, |b| b == b'\n')
        };
        cursor = Cursor::new(source, next);
    }
    scan.may_address_blocks = memmem::find(&source[start..end], b"blockaddress").is_some();
    (cursor.offset() == end && (cursor.is_done() || item_at(cursor, &mut Vec::new()).is_some()))
        .then_some(scan)
}

/// The kind of item that starts at the cursor, if one does.
fn item_at(mut cursor: Cursor<'_>, nodes: &mut Vec<(u32, u32)>) -> Option<ItemKind> {
    let start = cursor.offset() as u32;
    let kind = match cursor.peek() {
        b'!' if cursor.peek_ahead(1).is_ascii_digit() => {
            let number = cursor
                .number_after(1, u32::MAX.into())
                .ok()
                .filter(|_| cursor.peek() == b'=')?;
            nodes.push((number as u32, start));
            return Some(ItemKind::Metadata);
        }
        b'!' => {
            cursor.metadata_name();
            return (cursor.peek() == b'=').then_some(ItemKind::NamedMetadata);
        }
        b'@' => ItemKind::Global,
        b'%' => ItemKind::Type,
        b'$' => ItemKind::Comdat,
        b'^' => ItemKind::Summary,
        // The label of a field, such as `attributes:`, may start a line too.
        _ if cursor.at_label() => return None,
        _ => {
            return match cursor.word() {
                b"define" => Some(ItemKind::Definition),
                b"declare" => Some(ItemKind::Declaration),
                b"attributes" => Some(ItemKind::AttributeGroup),
                b"uselistorder" | b"uselistorder_bb" => Some(ItemKind::UseListOrder),
                b"target" | b"source_filename" | b"module" if cursor.peek() != b'(' => {
                    Some(ItemKind::Setting)
                }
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
        at = find(source, at, |byte| {
            wanted(byte) | (byte == b'"') | (byte == b';') | (byte == b'/')
        });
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
pub(crate) fn occurrences<'s>(
    source: &'s [u8],
    needle: &'s str,
) -> impl Iterator<Item = usize> + 's {
    let is_keyword = is_name_byte(needle.as_bytes()[0]);
    let mut code_from = 0;
    memmem::find_iter(source, needle).filter(move |&at| {
        let before = at.checked_sub(1).map_or(b' ', |before| source[before]);
        let after = source.get(at + needle.len()).copied().unwrap_or(b' ');
        if is_keyword
            && (is_name_byte(before)
                || b"%@!".contains(&before)
                || is_name_byte(after)
                || after == b':')
        {
            return false;
        }
        while code_from < at {
            code_from = find(&source[..at], code_from, |byte| {
                (byte == b'"') | (byte == b';') | (byte == b'/')
            });
            if code_from < at {
                code_from = skip_prose(source, code_from);
            }
        }
        code_from == at
    })
}

/// Whether the code has `@name`, as a whole token.
pub(crate) fn mentions_global(source: &[u8], name: &str) -> bool {
    let token = format!("@{name}");
    let goes_on = |at: usize| {
        source
            .get(at + token.len())
            .copied()
            .is_some_and(is_name_byte)
    };
    occurrences(source, &token).any(|at| !goes_on(at))
}

/// Whether pointers are written `i32*`, as up to LLVM 14. Where a file has `ptr` too, LLVM reads
/// both as that.
pub(crate) fn has_typed_pointers(source: &[u8]) -> bool {
    occurrences(source, "ptr").next().is_none() && occurrences(source, "*").next().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_that_looks_like_items_does_not_mislead_a_thread() {
        let function = "define void @f() {\n  ret void\n}\n";
        let filler = function.repeat(PART_BYTES / function.len());
        for middle in [filler.clone(), format!("module asm \"\n{filler}\"\n")] {
            let source = [&*filler, &middle, &filler].concat();
            let spans = |threads| {
                scan(source.as_bytes(), threads)
                    .items
                    .iter()
                    .map(|item| item.span)
                    .collect::<Vec<_>>()
            };
            assert_eq!(spans(1), spans(2));
            assert_eq!(
                spans(1).len() - 2 * (filler.len() / function.len()) == 1,
                middle != filler
            );
        }
    }
}
