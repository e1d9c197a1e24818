//! Text as editors save it, turned into the text that tools write.

use memchr::memchr2;

/// The text as UTF-8 whose lines, the last too, end with a line feed; `None` if it is that already.
pub(crate) fn cleaned(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut cleaned = from_utf16(bytes);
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

/// The text as UTF-8, if it is UTF-16: it has a byte-order mark, or starts with two ASCII
/// characters in that form.
fn from_utf16(bytes: &[u8]) -> Option<Vec<u8>> {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => u16::from_be_bytes,
        _ => return None,
    };
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    Some(String::from_utf16_lossy(&units).into_bytes())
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
