//! The resources of a file. Their blobs stay where they are.

use inreg_ir::{Blob, Resource, ResourceGroup, ResourceOwner};

use super::cursor::{Cursor, error};
use super::file::File;
use crate::Parsed;
use crate::encoding::resource;

impl<'s> File<'s> {
    /// `sizes` has the number of external groups, those groups, and then the groups of dialects. A
    /// group is its owner and a list of the key, size and kind of each resource.
    pub(super) fn read_resources(
        &mut self,
        mut sizes: Cursor<'s>,
        mut data: Cursor<'s>,
    ) -> Parsed<()> {
        // Any number of resources can share one long string, which each would copy or print.
        let mut room = (1 << 20) + 4 * self.bytes.len();
        let mut string = |file: &Self, index: usize, offset: u32| {
            let text = file.string(index);
            match room.checked_sub(text.len()) {
                Some(left) => room = left,
                None => return error(offset, "the resources repeat long strings too often"),
            }
            Ok(text)
        };
        let strings = self.raw.strings.count;
        let external_groups = sizes.count()?;
        while self.resources.groups.len() < external_groups || sizes.remaining() > 0 {
            let start = sizes.offset();
            let owner = if self.resources.groups.len() < external_groups {
                let name = sizes.index(strings, "string")?;
                ResourceOwner::External(string(self, name, start)?.to_vec())
            } else {
                let name = self.dialects[sizes.index(self.dialects.len(), "dialect")?];
                ResourceOwner::Dialect(string(self, name, start)?.to_vec())
            };
            let is_builtin = owner == ResourceOwner::builtin();
            let mut entries = Vec::new();
            for _ in 0..sizes.count()? {
                let start = sizes.offset();
                let key = sizes.index(strings, "string")?;
                let mut at = data.part(sizes.varint()?)?;
                let value = match sizes.byte()? {
                    _ if at.remaining() == 0 => Resource::Elided,
                    resource::BLOB => Resource::Blob(blob(&mut at)?),
                    resource::BOOL if !is_builtin => Resource::Bool(at.bool()?),
                    resource::STRING if !is_builtin => {
                        Resource::String(string(self, at.index(strings, "string")?, start)?.into())
                    }
                    _ => return error(start, "this resource is of the wrong kind"),
                };
                at.finish("a resource")?;
                entries.push((string(self, key, start)?.to_vec(), value));
                if matches!(owner, ResourceOwner::Dialect(_)) {
                    self.resource_handles.push(is_builtin.then_some(key));
                }
            }
            self.resources.groups.push(ResourceGroup { owner, entries });
        }
        Ok(())
    }
}

fn blob<'s>(at: &mut Cursor<'s>) -> Parsed<Blob<'s>> {
    let alignment = at.alignment()?;
    let length = at.varint()?;
    at.align(alignment)?;
    Ok(Blob::new(alignment, at.part(length)?.rest()))
}
