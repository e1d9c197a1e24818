//! Puts the sections of a file together.

use inreg_ir::{Resource, ResourceOwner, Resources};

use super::bytes::{Put, Rope};
use super::tables::{Entries, Tables};
use crate::encoding::{MAGIC, PADDING, resource, section, version};
use crate::read::RawTable;

/// The file would mostly be padding, and no reader has its buffer aligned so.
const LARGEST_ALIGNMENT: u32 = 1 << 24;

/// The two sections of resources, as they are filled.
#[derive(Default)]
struct ResourceSections<'a> {
    sizes: Rope<'a>,
    data: Rope<'a>,
    length: usize,
    alignment: u32,
}

impl<'a> Tables<'a> {
    /// The whole file, given its section of ops. [`check`](Self::check) says whether it is right.
    pub(crate) fn finish(
        &mut self,
        producer: &[u8],
        ops: Rope<'a>,
        resources: &'a Resources<'_>,
    ) -> Rope<'a> {
        // Each step may add entries to the tables that the later ones write.
        let resources = self.resource_sections(resources);
        let (entry_sizes, entries) = self.entry_sections();
        let mut file = Rope::default();
        file.tail.extend_from_slice(MAGIC);
        file.tail.varint(version::LATEST);
        file.tail.extend_from_slice(producer);
        file.tail.push(0);
        add_section(&mut file, section::DIALECTS, self.dialect_section(), 1);
        add_section(&mut file, section::ENTRY_SIZES, entry_sizes, 1);
        add_section(&mut file, section::ENTRIES, entries, 1);
        add_section(&mut file, section::IR, ops, 1);
        add_section(&mut file, section::RESOURCE_SIZES, resources.sizes, 1);
        add_section(
            &mut file,
            section::RESOURCES,
            resources.data,
            resources.alignment,
        );
        add_section(&mut file, section::STRINGS, self.string_section(), 1);
        add_section(&mut file, section::PROPERTIES, self.property_section(), 1);
        file
    }

    fn dialect_section(&self) -> Rope<'a> {
        let mut out = extended(self.old.dialects, self.dialects.len());
        for &name in &self.dialects {
            out.tail.flagged(name.into(), false);
        }
        out.append(extended(self.old.op_names, self.op_names.len()));
        put_runs(&self.op_names, &mut out.tail);
        out
    }

    fn entry_sections(&mut self) -> (Rope<'a>, Rope<'a>) {
        let tables: [(_, Entries<'_>); 2] = [
            (self.old.attrs, std::mem::take(&mut self.attrs)),
            (self.old.types, std::mem::take(&mut self.types)),
        ];
        let mut sizes = Rope::default();
        let mut data = Rope::default();
        for (old, new) in &tables {
            sizes.tail.count(old.count + new.sizes.len());
        }
        for (old, new) in tables {
            sizes.push(old.sizes);
            put_runs(&new.sizes, &mut sizes.tail);
            data.push(old.data);
            data.append(new.data);
        }
        (sizes, data)
    }

    fn string_section(&self) -> Rope<'a> {
        let mut out = Rope::default();
        let strings = self.strings.iter().map(|&name| self.cx.bytes(name));
        out.tail.count(self.old.strings.count + strings.len());
        for string in strings.clone().rev() {
            out.tail.count(string.len() + 1);
        }
        out.push(self.old.strings.sizes);
        out.push(self.old.strings.data);
        for string in strings {
            out.push(string);
            out.tail.push(0);
        }
        out
    }

    fn property_section(&mut self) -> Rope<'a> {
        let mut out = extended(self.old.properties, self.property_count);
        out.push(std::mem::take(&mut self.properties));
        out
    }

    /// The groups of dialects keep their order, as attributes refer to their resources by position.
    fn resource_sections(&mut self, resources: &'a Resources<'_>) -> ResourceSections<'a> {
        let mut out = ResourceSections::default();
        let (external, of_dialects): (Vec<_>, Vec<_>) = resources
            .groups
            .iter()
            .partition(|group| matches!(group.owner, ResourceOwner::External(_)));
        out.sizes.tail.count(external.len());
        for group in external.into_iter().chain(of_dialects) {
            let owner = match &group.owner {
                ResourceOwner::External(name) => self.string(self.cx.name(name)),
                ResourceOwner::Dialect(name) => self.dialect(name),
            };
            out.sizes.tail.varint(owner.into());
            out.sizes.tail.count(group.entries.len());
            for (key, value) in &group.entries {
                self.put_resource(key, value, &mut out);
            }
        }
        let elided = std::mem::take(&mut self.elided_resources);
        if !elided.is_empty() {
            out.sizes.tail.varint(self.dialect(b"builtin").into());
            out.sizes.tail.count(elided.len());
            for key in elided {
                self.put_resource(self.cx.bytes(key), &Resource::Elided, &mut out);
            }
        }
        out
    }

    fn put_resource(
        &mut self,
        key: &[u8],
        value: &'a Resource<'_>,
        out: &mut ResourceSections<'a>,
    ) {
        let mut head = Vec::new();
        let mut data = &[][..];
        let kind = match value {
            Resource::Blob(blob) => {
                if blob.alignment > LARGEST_ALIGNMENT {
                    return self.fail("a blob in bytecode is aligned to at most 16 MiB");
                }
                let alignment = blob.alignment.max(1);
                data = blob.bytes();
                head.varint(alignment.into());
                head.count(data.len());
                pad(&mut head, out.length, alignment);
                out.alignment = out.alignment.max(alignment);
                resource::BLOB
            }
            Resource::Bool(value) => {
                head.push((*value).into());
                resource::BOOL
            }
            Resource::String(text) => {
                head.varint(self.string(self.cx.name(text)).into());
                resource::STRING
            }
            _ => resource::BLOB,
        };
        let size = head.len() + data.len();
        out.sizes.tail.varint(self.string(self.cx.name(key)).into());
        out.sizes.tail.count(size);
        out.sizes.tail.push(kind);
        out.length += size;
        out.data.push(head);
        out.data.push(data);
    }
}

/// The start of a table: the number of all its entries, and the old ones.
fn extended(old: RawTable<'_>, new_count: usize) -> Rope<'_> {
    let mut out = Rope::default();
    out.tail.count(old.count + new_count);
    out.push(old.data);
    out
}

/// Writes numbers in runs of one dialect, each after that dialect and its length.
fn put_runs(numbers: &[(u32, u64)], out: &mut Vec<u8>) {
    for run in numbers.chunk_by(|a, b| a.0 == b.0) {
        out.varint(run[0].0.into());
        out.count(run.len());
        run.iter().for_each(|&(_, number)| out.varint(number));
    }
}

/// Pads bytes that will be at `offset`, so that they end at a multiple of `alignment`.
fn pad(bytes: &mut Vec<u8>, offset: usize, alignment: u32) {
    let end = (offset + bytes.len()).next_multiple_of(alignment as usize);
    bytes.resize(end - offset, PADDING);
}

fn add_section<'a>(file: &mut Rope<'a>, id: u8, content: Rope<'a>, alignment: u32) {
    let mut head = vec![id];
    head.count(content.len());
    if alignment > 1 {
        head[0] |= section::IS_ALIGNED;
        head.varint(alignment.into());
        pad(&mut head, file.len(), alignment);
    }
    file.push(head);
    file.append(content);
}
