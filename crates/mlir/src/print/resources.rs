//! The `{-# ... #-}` section at the end of a file.

use std::io::{self, Write};

use inreg_ir::{Resource, ResourceOwner, Resources};

use super::strings::{write_string, write_word_or_string};

/// A blob is turned into digits this many bytes at a time, so that its text is never whole.
const BYTES_AT_ONCE: usize = 32 << 10;

/// Writes the section, unless it would have no entries.
pub(super) fn write(resources: &Resources<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut text = Vec::new();
    let mut is_open = false;
    for heading in ["dialect_resources", "external_resources"] {
        let mut has_heading = false;
        for group in &resources.groups {
            let mut entries = group
                .entries
                .iter()
                .filter(|(_, resource)| *resource != Resource::Elided)
                .peekable();
            let (own_heading, owner) = match &group.owner {
                ResourceOwner::Dialect(name) => ("dialect_resources", name),
                ResourceOwner::External(name) => ("external_resources", name),
            };
            if own_heading != heading || entries.peek().is_none() {
                continue;
            }
            text.extend_from_slice(if is_open { b"," } else { b"\n{-#" });
            if !has_heading {
                write!(text, "\n  {heading}: {{")?;
            }
            is_open = true;
            has_heading = true;
            text.extend_from_slice(b"\n    ");
            write_word_or_string(owner, &mut text);
            text.extend_from_slice(b": {");
            while let Some((key, resource)) = entries.next() {
                text.extend_from_slice(b"\n      ");
                write_word_or_string(key, &mut text);
                text.extend_from_slice(b": ");
                write_value(resource, &mut text, out)?;
                text.extend(entries.peek().map(|_| b','));
            }
            text.extend_from_slice(b"\n    }");
        }
        if has_heading {
            text.extend_from_slice(b"\n  }");
        }
    }
    if is_open {
        text.extend_from_slice(b"\n#-}\n");
    }
    out.write_all(&text)
}

/// Appends a value to `text`, which is moved to `out` whenever a blob has made it long.
fn write_value(resource: &Resource<'_>, text: &mut Vec<u8>, out: &mut dyn Write) -> io::Result<()> {
    match resource {
        Resource::Blob(blob) => {
            write!(text, "\"0x{:08X}", blob.alignment.swap_bytes())?;
            for part in blob.bytes().chunks(BYTES_AT_ONCE) {
                text.extend_from_slice(const_hex::encode_upper(part).as_bytes());
                if text.len() >= BYTES_AT_ONCE {
                    out.write_all(text)?;
                    text.clear();
                }
            }
            text.push(b'"');
        }
        Resource::Bool(value) => write!(text, "{value}")?,
        Resource::String(string) => write_string(string, text),
        _ => unreachable!("an elided resource has no entry"),
    }
    Ok(())
}
