//! Lists of attributes. A function, a call or a variable names one, and it names a group for each
//! place that has attributes.

use std::ops::Range;

use inreg_ir::{Attr, Context, NamedAttr};
use inreg_ll::FunctionAttributes;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Parts, Reader, TypeTable};
use crate::Result;
use crate::attributes::{self, List, Place};
use crate::bitstream::{BlockSpan, Fields, Record, Stream};
use crate::codes::{block, only};

#[derive(Default)]
pub(crate) struct AttributeTable {
    /// The place and the dictionary of each group, by its id.
    pub groups: FxHashMap<u32, (Place, Attr)>,
    /// The list with the id 1 comes first.
    pub lists: Vec<List>,
    /// Some attributes name types, whose table may come later.
    group_records: Vec<Record>,
    list_records: Vec<Record>,
}

impl AttributeTable {
    pub(super) fn scan(&mut self, stream: &Stream<'_>, span: BlockSpan) -> Result<()> {
        let (code, records) = match span.id {
            block::ATTRIBUTE_GROUPS => (only::ATTRIBUTE_GROUP, &mut self.group_records),
            _ => (only::ATTRIBUTE_LIST, &mut self.list_records),
        };
        let mut cursor = stream.enter(span);
        let mut record = Record::default();
        while cursor.next_record(&mut record)? {
            if record.code != code {
                return Err(record.unknown("attributes"));
            }
            records.push(std::mem::take(&mut record));
        }
        Ok(())
    }

    /// Decodes the records that were scanned.
    pub(super) fn resolve(
        &mut self,
        cx: &Context,
        types: &TypeTable,
        release: Option<u32>,
    ) -> Result<()> {
        // [id, place, attributes...]
        for record in std::mem::take(&mut self.group_records) {
            let mut fields = record.fields();
            let id = fields.at_most(u32::MAX / 2, "the id of a group")?;
            let place = Place(fields.at_most(u32::MAX, "the place of attributes")?);
            let mut entries = Vec::new();
            attributes::decode(cx, fields, types, release, &mut entries)?;
            self.groups.insert(id, (place, dictionary(cx, entries)));
        }
        // [groups...]
        for record in std::mem::take(&mut self.list_records) {
            let group = |&id: &u64| {
                let found = id.try_into().ok().and_then(|id| self.groups.get(&id));
                (found.copied()).ok_or_else(|| record.fields().undefined("attribute group", id))
            };
            let mut groups = record
                .operands
                .iter()
                .map(group)
                .collect::<Result<List>>()?;
            groups.retain(|group| group.1 != Attr::EMPTY_DICT);
            groups.sort_by_key(|group| group.0);
            if groups.windows(2).any(|pair| pair[0].0 == pair[1].0) {
                return Err(record.error("this list has two groups of attributes for one place"));
            }
            self.lists.push(groups);
        }
        Ok(())
    }
}

/// Of two entries with one name, the later counts.
fn dictionary(cx: &Context, mut entries: Vec<NamedAttr>) -> Attr {
    entries.reverse();
    entries.sort_by_key(|entry| cx.bytes(entry.name));
    entries.dedup_by_key(|entry| entry.name);
    cx.dict_attr(&mut entries)
}

/// The attributes of an op, by the id of its list and its number of arguments.
#[derive(Default)]
pub(super) struct Memo {
    known: FxHashMap<(u64, usize), Range<usize>>,
    attrs: Vec<NamedAttr>,
    functions: FunctionAttributes,
}

impl Reader<'_, '_> {
    /// Adds what the list `id` says to an op that has `count` parameters or arguments.
    #[inline]
    pub(super) fn attribute_list(
        &mut self,
        id: u64,
        count: usize,
        fields: &Fields<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        if id == 0 {
            return Ok(());
        }
        if let Some(known) = self.lists.known.get(&(id, count)) {
            parts
                .attrs
                .extend_from_slice(&self.lists.attrs[known.clone()]);
            return Ok(());
        }
        let first = parts.attrs.len();
        self.new_attribute_list(
            id,
            SmallVec::from_elem(Attr::EMPTY_DICT, count),
            fields,
            parts,
        )?;
        let Memo { known, attrs, .. } = &mut self.lists;
        let start = attrs.len();
        attrs.extend_from_slice(&parts.attrs[first..]);
        known.insert((id, count), start..attrs.len());
        Ok(())
    }

    /// Like [`attribute_list`](Self::attribute_list), for arguments of which some already have a
    /// dictionary.
    pub(super) fn new_attribute_list(
        &mut self,
        id: u64,
        mut arguments: SmallVec<[Attr; 8]>,
        fields: &Fields<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        let list = self.list(id, fields)?;
        for &(place, dict) in list {
            match place {
                Place::RESULT => parts.set(self.keys.res_attrs, self.cx.array_attr(&[dict])),
                Place::FUNCTION => {
                    parts.set(self.keys.attributes, dict);
                    let implied = self.lists.functions.implied(self.cx, dict);
                    parts.attrs.extend_from_slice(implied);
                }
                Place(number) => match arguments.get_mut(number as usize - 1) {
                    Some(argument) if *argument == Attr::EMPTY_DICT => *argument = dict,
                    _ => {
                        return Err(
                            fields.error(format!("argument {number} cannot have attributes"))
                        );
                    }
                },
            }
        }
        if arguments.iter().any(|&dict| dict != Attr::EMPTY_DICT) {
            parts.set(self.keys.arg_attrs, self.cx.array_attr(&arguments));
        }
        Ok(())
    }
}

impl<'o> Reader<'o, '_> {
    /// The list with an id, which is 0 for the empty one.
    pub(super) fn list(&self, id: u64, fields: &Fields<'_>) -> Result<&'o [(Place, Attr)]> {
        let list = fields.look_up_optional(&self.outline.attributes.lists, id, "attribute list")?;
        Ok(list.map_or(&[], |list| list))
    }
}
