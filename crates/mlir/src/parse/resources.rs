//! The `{-# ... #-}` sections of a file, which hold the blobs that attributes refer to by key.
//!
//! Unlike MLIR, this keeps entries that seem unused: an attribute of an unknown dialect may refer
//! to them.

use inreg_ir::{Blob, Resource, ResourceGroup, ResourceOwner, Resources};

use super::{Parsed, Parser};

impl Parser<'_, '_> {
    /// Reads a section, and adds its groups to `resources`.
    pub(crate) fn resources(&mut self, resources: &mut Resources<'_>) -> Parsed<()> {
        self.advance(3);
        if !self.at_str("#-}") {
            self.commas(|p| p.resource_groups(resources))?;
        }
        self.expect_str("#-}")
    }

    /// `dialect_resources: {owner: {key: value, ...}, ...}`
    fn resource_groups(&mut self, resources: &mut Resources<'_>) -> Parsed<()> {
        let owner_named = match () {
            () if self.eat_word("dialect_resources") => ResourceOwner::Dialect,
            () if self.eat_word("external_resources") => ResourceOwner::External,
            () => return self.expected("'dialect_resources' or 'external_resources'"),
        };
        self.expect(b':')?;
        self.list(b'{', b'}', |p| {
            let owner = owner_named(p.resource_key()?);
            let mut entries = Vec::new();
            p.list(b'{', b'}', |p| {
                entries.push((p.resource_key()?, p.resource(&owner)?));
                Ok(())
            })?;
            resources.groups.push(ResourceGroup { owner, entries });
            Ok(())
        })
    }

    fn resource_key(&mut self) -> Parsed<Vec<u8>> {
        let key = self.word_or_string()?;
        self.expect(b':')?;
        Ok(self.cx.bytes(key).to_vec())
    }

    /// A blob in hexadecimal or, unless it is the builtin dialect's, any string or a boolean.
    fn resource(&mut self, owner: &ResourceOwner) -> Parsed<Resource<'static>> {
        let start = self.offset();
        let resource = if self.eat_word("true") {
            Resource::Bool(true)
        } else if self.eat_word("false") {
            Resource::Bool(false)
        } else if self.peek() == b'"' {
            let text = self.string()?;
            self.blob(&text).map_or_else(
                || Resource::String(text.into_owned().into()),
                Resource::Blob,
            )
        } else {
            return self.expected("a string, 'true' or 'false'");
        };
        if !matches!(resource, Resource::Blob(_)) && *owner == ResourceOwner::builtin() {
            return self.error_at(
                start,
                "a blob is \"0x\" and hex digits: its alignment in four bytes, then its data",
            );
        }
        Ok(resource)
    }

    fn blob(&self, text: &[u8]) -> Option<Blob<'static>> {
        let (alignment, data) = text.strip_prefix(b"0x")?.split_at_checked(8)?;
        let alignment = u32::from_le_bytes(const_hex::decode_to_array(alignment).ok()?);
        if alignment.count_ones() > 1 {
            return None;
        }
        Some(Blob::new(alignment, self.hex_bytes(data)?))
    }
}
