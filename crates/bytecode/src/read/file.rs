//! The sections of a file, and where each entry of its tables is. No entry is decoded here.

use inreg_ir::Resources;

use super::cursor::{Cursor, error};
use crate::Parsed;
use crate::encoding::{MAGIC, section, version};

/// A table as the file has it, for a writer that extends it.
#[derive(Clone, Copy, Default)]
pub(crate) struct RawTable<'s> {
    pub(crate) count: usize,
    /// The sizes of the entries, if those are stored apart from their data.
    pub(crate) sizes: &'s [u8],
    pub(crate) data: &'s [u8],
}

/// The tables that a writer can extend.
#[derive(Clone, Copy, Default)]
pub(crate) struct RawTables<'s> {
    pub(crate) strings: RawTable<'s>,
    pub(crate) dialects: RawTable<'s>,
    pub(crate) op_names: RawTable<'s>,
    pub(crate) attrs: RawTable<'s>,
    pub(crate) types: RawTable<'s>,
    pub(crate) properties: RawTable<'s>,
}

pub(crate) struct OpName {
    pub(crate) offset: u32,
    pub(crate) dialect: usize,
    /// The string after the name of the dialect.
    pub(crate) mnemonic: usize,
    /// Whether the writer knew the op, and so stored its properties in the op's own layout.
    pub(crate) is_registered: bool,
}

/// An attribute or a type.
pub(crate) struct Entry<'s> {
    pub(crate) data: Cursor<'s>,
    pub(crate) dialect: &'s [u8],
    /// Whether it is in MLIR's syntax, and not in an encoding of its dialect's own.
    pub(crate) is_text: bool,
}

pub(crate) struct File<'s> {
    pub(crate) bytes: &'s [u8],
    pub(crate) version: u64,
    pub(crate) producer: &'s [u8],
    pub(crate) raw: RawTables<'s>,
    /// Where each string starts, and where the last one ends.
    string_bounds: Vec<u32>,
    /// The string that names each dialect.
    pub(crate) dialects: Vec<usize>,
    pub(crate) op_names: Vec<OpName>,
    /// Where each attribute and then each type ends, after where the first one starts.
    entry_bounds: Vec<u32>,
    entry_is_text: Vec<bool>,
    /// For each run of entries, its first entry and their dialect.
    entry_groups: Vec<(usize, usize)>,
    property_offsets: Vec<u32>,
    pub(crate) ir: Cursor<'s>,
    pub(crate) resources: Resources<'s>,
    /// For each resource of a dialect, the string that is its key if `dense_resource` can name it.
    pub(crate) resource_handles: Vec<Option<usize>>,
}

impl<'s> File<'s> {
    pub(crate) fn open(bytes: &'s [u8]) -> Parsed<Self> {
        if bytes.len() >= u32::MAX as usize {
            return error(0, "the input is 4 GiB or larger");
        } else if !bytes.starts_with(MAGIC) {
            return error(0, "this is not MLIR bytecode");
        }
        let mut at = Cursor::new(bytes, MAGIC.len() as u32, bytes.len() as u32);
        let file_version = at.varint()?;
        if file_version > version::LATEST {
            let latest = version::LATEST;
            return error(
                MAGIC.len() as u32,
                format!("this is bytecode of version {file_version}; inreg reads 0 to {latest}"),
            );
        }
        let length = memchr::memchr(0, at.rest()).unwrap_or(at.remaining());
        let producer = at.part(length as u64)?.rest();
        at.byte()?;

        let sections = sections(&mut at)?;
        let required = |id: u8| {
            let name = section::NAMES[id as usize];
            let missing = || format!("the bytecode is cut short: it has no section of {name}");
            sections[id as usize].map_or_else(|| error(at.offset(), missing()), Ok)
        };
        let mut file = Self {
            bytes,
            version: file_version,
            producer,
            raw: RawTables::default(),
            string_bounds: Vec::new(),
            dialects: Vec::new(),
            op_names: Vec::new(),
            entry_bounds: Vec::new(),
            entry_is_text: Vec::new(),
            entry_groups: Vec::new(),
            property_offsets: Vec::new(),
            ir: required(section::IR)?,
            resources: Resources::default(),
            resource_handles: Vec::new(),
        };
        file.index_strings(required(section::STRINGS)?)?;
        file.index_dialects(required(section::DIALECTS)?)?;
        file.index_entries(required(section::ENTRY_SIZES)?, required(section::ENTRIES)?)?;
        if file_version >= version::PROPERTIES {
            file.index_properties(required(section::PROPERTIES)?)?;
        }
        let resource_sections = [section::RESOURCE_SIZES, section::RESOURCES];
        if resource_sections.iter().any(|&id| required(id).is_ok()) {
            let [sizes, data] = resource_sections.map(required);
            file.read_resources(sizes?, data?)?;
        }
        Ok(file)
    }

    /// A count, the size of each string from the last to the first, and the strings. Each ends with
    /// a zero byte.
    fn index_strings(&mut self, mut at: Cursor<'s>) -> Parsed<()> {
        let count = at.count()?;
        let start = at.offset();
        let mut bound = start + at.remaining() as u32;
        self.string_bounds = vec![bound; count + 1];
        for index in (0..count).rev() {
            let offset = at.offset();
            let size = at.u32()?;
            if size == 0 || size > bound {
                return error(offset, "no string can have this size");
            }
            bound -= size;
            self.string_bounds[index] = bound;
        }
        if bound != at.offset() {
            return error(at.offset(), "the strings do not fill their section");
        }
        self.raw.strings = RawTable {
            count,
            sizes: at.since(start),
            data: at.rest(),
        };
        Ok(())
    }

    /// The names of the dialects, and then runs of the names of one dialect's ops.
    fn index_dialects(&mut self, mut at: Cursor<'s>) -> Parsed<()> {
        let strings = self.raw.strings.count;
        let string = |at: &mut Cursor<'_>, flagged_since: u64| {
            if self.version >= flagged_since {
                at.flagged_index(strings, "string")
            } else {
                Ok((at.index(strings, "string")?, false))
            }
        };
        let count = at.count()?;
        let start = at.offset();
        for _ in 0..count {
            let (name, has_version) = string(&mut at, version::DIALECT_VERSIONS)?;
            if has_version {
                at.nested_section(section::DIALECT_VERSION)?;
            }
            self.dialects.push(name);
        }
        self.raw.dialects.count = count;
        self.raw.dialects.data = at.since(start);

        if self.version >= version::OPTIONAL_ARGUMENT_LOCATIONS {
            // The number of op names, which is only a hint.
            at.varint()?;
        }
        self.raw.op_names.data = at.rest();
        while at.remaining() > 0 {
            let dialect = at.index(count, "dialect")?;
            for _ in 0..at.count()? {
                let offset = at.offset();
                let (mnemonic, is_registered) = string(&mut at, version::PROPERTIES)?;
                self.op_names.push(OpName {
                    offset,
                    dialect,
                    mnemonic,
                    is_registered,
                });
            }
        }
        self.raw.op_names.count = self.op_names.len();
        Ok(())
    }

    /// `sizes` has the numbers of attributes and of types, and then runs of the sizes of one
    /// dialect's entries.
    fn index_entries(&mut self, mut sizes: Cursor<'s>, mut data: Cursor<'s>) -> Parsed<()> {
        let counts = [sizes.count()?, sizes.count()?];
        self.entry_bounds.reserve(counts[0] + counts[1] + 1);
        self.entry_is_text.reserve(counts[0] + counts[1]);
        self.entry_bounds.push(data.offset());
        for (count, raw) in counts
            .into_iter()
            .zip([&mut self.raw.attrs, &mut self.raw.types])
        {
            let first_size = sizes.offset();
            let first_entry = data.offset();
            let mut left = count;
            while left > 0 {
                let start = sizes.offset();
                let dialect = sizes.index(self.dialects.len(), "dialect")?;
                let run = sizes.count()?;
                if run > left {
                    return error(start, "there are more attributes or types than announced");
                }
                left -= run;
                self.entry_groups.push((self.entry_is_text.len(), dialect));
                for _ in 0..run {
                    let (size, has_own_encoding) = sizes.flagged()?;
                    data.part(size)?;
                    self.entry_bounds.push(data.offset());
                    self.entry_is_text.push(!has_own_encoding);
                }
            }
            *raw = RawTable {
                count,
                sizes: sizes.since(first_size),
                data: data.since(first_entry),
            };
        }
        sizes.finish("the sizes of the types")
    }

    fn index_properties(&mut self, mut at: Cursor<'s>) -> Parsed<()> {
        let count = if at.remaining() == 0 { 0 } else { at.count()? };
        self.raw.properties.count = count;
        self.raw.properties.data = at.rest();
        for _ in 0..count {
            self.property_offsets.push(at.offset());
            at.sized_part()?;
        }
        at.finish("the last properties")
    }

    /// A cursor from `offset` to the end of the file.
    #[inline]
    pub(crate) fn at(&self, offset: u32) -> Cursor<'s> {
        Cursor::new(self.bytes, offset, self.bytes.len() as u32)
    }

    pub(crate) fn string(&self, index: usize) -> &'s [u8] {
        &self.bytes[self.string_bounds[index] as usize..self.string_bounds[index + 1] as usize - 1]
    }

    /// An entry, counting the attributes first and then the types.
    pub(crate) fn entry(&self, index: usize) -> Entry<'s> {
        let group = self.entry_groups.partition_point(|group| group.0 <= index) - 1;
        Entry {
            data: Cursor::new(
                self.bytes,
                self.entry_bounds[index],
                self.entry_bounds[index + 1],
            ),
            dialect: self.string(self.dialects[self.entry_groups[group].1]),
            is_text: self.entry_is_text[index],
        }
    }

    pub(crate) fn properties(&self, index: usize) -> Parsed<Cursor<'s>> {
        self.at(self.property_offsets[index]).sized_part()
    }
}

/// The content of each section, by its id.
fn sections<'s>(at: &mut Cursor<'s>) -> Parsed<[Option<Cursor<'s>>; section::NAMES.len()]> {
    let mut sections = [None; section::NAMES.len()];
    while at.remaining() > 0 {
        let start = at.offset();
        let (id, content) = at.section()?;
        match sections.get_mut(id as usize) {
            Some(place @ None) => *place = Some(content),
            Some(_) => {
                let name = section::NAMES[id as usize];
                return error(start, format!("this is a second section of {name}"));
            }
            None => return error(start, format!("no section has the id {id}")),
        }
    }
    Ok(sections)
}
