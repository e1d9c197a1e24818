//! Where the metadata of a module or of a function is.
//!
//! Most of a file with debug information is metadata that no pass looks at. Indexing only passes
//! over each record, and [`MetadataIndex::record`] decodes one when it is asked for.

use std::ops::Range;

use crate::Result;
use crate::bitstream::{BlockSpan, Record, ScannedBlock, Stream, six_bit_numbers};
use crate::codes::metadata;

/// What an id stands for.
#[derive(Clone, Debug)]
pub(crate) enum Content {
    /// A string that is these bytes of the file.
    String(Range<u32>),
    /// A value, by the ids of its type and of itself.
    Value { ty: u32, value: u32 },
    /// Any other record, which has this code.
    Record(u32),
}

impl Content {
    #[inline]
    pub(crate) fn is_node(&self) -> bool {
        matches!(*self, Self::Record(code) if code != metadata::STRING && code != metadata::ARG_LIST)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub content: Content,
    /// The bit at which its record starts.
    pub position: usize,
}

#[derive(Clone, Default)]
pub(crate) struct MetadataIndex {
    /// An item for each id.
    pub items: Vec<Item>,
    /// Where the records are that take no id: names, and the attachments of globals.
    pub others: Vec<usize>,
    pub blocks: Vec<ScannedBlock>,
    /// The bit at which the records of the first block end.
    pub first_block_end: usize,
}

impl MetadataIndex {
    pub(crate) fn clear(&mut self) {
        self.items.clear();
        self.others.clear();
        self.blocks.clear();
    }

    /// Adds the records of a block. `record` is scratch memory.
    pub(crate) fn scan(
        &mut self,
        stream: &Stream<'_>,
        span: BlockSpan,
        record: &mut Record,
    ) -> Result<()> {
        let mut cursor = stream.enter(span);
        while let Some(code) = cursor.next_code()? {
            let position = cursor.entry_start();
            match code {
                metadata::STRINGS => {
                    cursor.read_operands(code, record)?;
                    self.add_strings(stream.data, record, position)?;
                }
                // [type, value]
                metadata::VALUE => {
                    cursor.read_operands(code, record)?;
                    let mut fields = record.fields();
                    let content = Content::Value {
                        ty: fields.at_most(u32::MAX, "the id of a type")?,
                        value: fields.at_most(u32::MAX, "the id of a value")?,
                    };
                    self.items.push(Item { content, position });
                }
                metadata::INDEX | metadata::INDEX_OFFSET => cursor.skip_operands()?,
                metadata::NAME | metadata::NAMED_NODE | metadata::GLOBAL_ATTACHMENT => {
                    cursor.skip_operands()?;
                    self.others.push(position);
                }
                _ if takes_an_id(code) => {
                    cursor.skip_operands()?;
                    let content = Content::Record(code);
                    self.items.push(Item { content, position });
                }
                _ => {
                    cursor.read_operands(code, record)?;
                    return Err(record.unknown("metadata"));
                }
            }
        }
        if self.blocks.is_empty() {
            self.first_block_end = cursor.entry_start();
        }
        self.blocks.push(cursor.finish());
        Ok(())
    }

    /// `[count, offset]`. The blob has the length of each string, and at the offset their bytes.
    fn add_strings(&mut self, file: &[u8], record: &Record, position: usize) -> Result<()> {
        let malformed = || record.error("the strings of this record are not in its blob");
        let mut fields = record.fields();
        let count = fields.next()?;
        let offset = fields.at_most(u32::MAX, "an offset")? as usize;
        let blob = &file[record.blob.clone()];
        let mut lengths = six_bit_numbers(blob.get(..offset).ok_or_else(malformed)?);
        let mut start = record.blob.start + offset;
        for _ in 0..count {
            let room = (record.blob.end - start) as u64;
            let length = lengths.next().filter(|&length| length <= room);
            let end = start + length.ok_or_else(malformed)? as usize;
            let content = Content::String(start as u32..end as u32);
            self.items.push(Item { content, position });
            start = end;
        }
        Ok(())
    }

    /// The item with an id, which is in this index of a module or in that of a `function`.
    #[inline]
    pub(crate) fn find<'a>(&'a self, function: &'a Self, id: u64) -> Option<(&'a Self, &'a Item)> {
        let id = usize::try_from(id).ok()?;
        match id.checked_sub(self.items.len()) {
            Some(local) => Some((function, function.items.get(local)?)),
            None => Some((self, &self.items[id])),
        }
    }

    /// Reads the record at the position of an item, or at one of the `others`.
    #[inline]
    pub(crate) fn record(
        &self,
        stream: &Stream<'_>,
        position: usize,
        record: &mut Record,
    ) -> Result<()> {
        let block = (self.blocks).partition_point(|block| block.span.end * 8 <= position);
        stream.record_at(&self.blocks[block], position, record)
    }
}

/// Whether a record of this code is a node, a list of arguments or a single string.
#[inline]
fn takes_an_id(code: u32) -> bool {
    use metadata::*;
    matches!(
        code,
        STRING | NODE | DISTINCT_NODE | LOCATION | GENERIC_DEBUG..=MACRO_FILE | GLOBAL_VAR_EXPR
            | LABEL | STRING_TYPE | COMMON_BLOCK..=FIXED_POINT_TYPE
    )
}
