//! The `{-# ... #-}` sections of a file, which hold the blobs that attributes refer to by key.
//!
//! Nothing reads the blobs, so a section is checked and kept as text, laid out as MLIR prints it.
//! Unlike MLIR, this keeps entries that seem unused: an attribute of an unknown dialect may refer
//! to them.

use super::{Parsed, Parser};

/// A blob starts with its alignment, in this many bytes.
const ALIGNMENT_BYTES: usize = 4;

impl Parser<'_, '_> {
    /// Reads a section, and appends its text to `out` unless it has no entries.
    pub(crate) fn resources(&mut self, out: &mut Vec<u8>) -> Parsed<()> {
        let start = out.len();
        self.advance(3);
        out.extend_from_slice(b"\n{-#");
        if !self.at_str("#-}") && self.resource_entries(out, 1, false)? {
            out.extend_from_slice(b"\n#-}\n");
        } else {
            out.truncate(start);
        }
        self.expect_str("#-}")
    }

    /// Copies `key: value, ...`, and says whether there was any resource in it. The keys at `depth`
    /// 1 are kinds of resource, at 2 their owners, and at 3 the resources.
    fn resource_entries(
        &mut self,
        out: &mut Vec<u8>,
        depth: usize,
        is_builtin: bool,
    ) -> Parsed<bool> {
        let first = out.len();
        self.commas(|p| {
            let start = out.len();
            let key = p.peek_word();
            if depth == 1 && !matches!(key, "dialect_resources" | "external_resources") {
                return p.expected("'dialect_resources' or 'external_resources'");
            }
            out.extend_from_slice(if start == first { b"\n" } else { b",\n" });
            out.extend(std::iter::repeat_n(b' ', 2 * depth));
            p.copy_word_or_string(out)?;
            p.expect(b':')?;
            out.extend_from_slice(b": ");
            if depth == 3 {
                return p.resource(out, is_builtin);
            }
            let is_builtin = if depth == 1 {
                key == "dialect_resources"
            } else {
                is_builtin && key == "builtin"
            };
            out.push(b'{');
            if p.enclosed(b'{', b'}', |p| {
                Ok(p.peek() != b'}' && p.resource_entries(out, depth + 1, is_builtin)?)
            })? {
                out.push(b'\n');
                out.extend(std::iter::repeat_n(b' ', 2 * depth).chain([b'}']));
            } else {
                out.truncate(start);
            }
            Ok(())
        })?;
        Ok(out.len() > first)
    }

    /// Copies a resource: a blob in hexadecimal or, unless it is the builtin dialect's, any string
    /// or a boolean.
    fn resource(&mut self, out: &mut Vec<u8>, must_be_blob: bool) -> Parsed<()> {
        let offset = self.offset();
        let start = out.len();
        if self.peek() != b'"' && !self.at_word("true") && !self.at_word("false") {
            return self.expected("a string, 'true' or 'false'");
        }
        self.copy_word_or_string(out)?;
        if must_be_blob && !is_blob(&out[start..]) {
            return self.error_at(
                offset,
                "a blob is \"0x\" and hex digits: its alignment in four bytes, then its data",
            );
        }
        Ok(())
    }

    fn copy_word_or_string(&mut self, out: &mut Vec<u8>) -> Parsed<()> {
        if self.peek() != b'"' {
            return self
                .word()
                .map(|word| out.extend_from_slice(word.as_bytes()));
        }
        let length = self.string_length()?;
        out.extend_from_slice(&self.rest()[..length]);
        self.advance(length);
        Ok(())
    }
}

fn is_blob(quoted: &[u8]) -> bool {
    let Some([digits @ .., _]) = quoted.strip_prefix(b"\"0x") else {
        return false;
    };
    let alignment =
        || u32::from_str_radix(str::from_utf8(digits.get(..2 * ALIGNMENT_BYTES)?).ok()?, 16).ok();
    // A power of two has one bit set in either byte order.
    digits.len().is_multiple_of(2)
        && digits.iter().all(u8::is_ascii_hexdigit)
        && alignment().is_some_and(|alignment| alignment.count_ones() <= 1)
}
