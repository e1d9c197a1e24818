//! Text as editors save it, turned into the text that tools write.

use encoding_rs::{Encoding, UTF_8};
use memchr::memchr2;

/// A file as an editor saved it, with a byte-order mark for UTF-16 or other line endings, as UTF-8
/// whose lines, the last too, end with a line feed; `None` if it is that already.
pub fn clean_text(bytes: &[u8]) -> Option<Vec<u8>> {
    // UTF-8 is not decoded: the strings and comments of both languages may hold any bytes.
    let utf_16 = Encoding::for_bom(bytes).filter(|&(encoding, _)| encoding != UTF_8);
    let mut cleaned =
        utf_16.map(|(encoding, _)| encoding.decode(bytes).0.into_owned().into_bytes());
    cleaned = with_line_feeds(cleaned.as_deref().unwrap_or(bytes)).or(cleaned);
    if cleaned
        .as_deref()
        .unwrap_or(bytes)
        .last()
        .is_some_and(|&last| last != b'\n')
    {
        cleaned.get_or_insert_with(|| bytes.to_vec()).push(b'\n');
    }
    cleaned
}

/// The text with other line endings replaced, if its first line has one. Searching all of it would
/// slow every run.
fn with_line_feeds(text: &[u8]) -> Option<Vec<u8>> {
    memchr2(b'\r', b'\n', text).filter(|&end| text[end] == b'\r')?;
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let parts = lines.flat_map(|line| {
        line.strip_suffix(b"\r\n")
            .map_or([line, b""], |line| [line, b"\n"])
    });
    Some(
        parts
            .flatten()
            .map(|&byte| if byte == b'\r' { b'\n' } else { byte })
            .collect(),
    )
}
