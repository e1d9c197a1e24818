//! A whole file as a [`Module`].

use inreg_dialects::builtin;
use inreg_ir::{Attr, Block, Body, Context, Module, Name, NewOp, Op, Point};
use inreg_ll::{Metadata, Tables};
use rustc_hash::{FxHashMap, FxHashSet};

use super::values::Source;
use super::{Extent, Outline, Reader, numbered_name};
use crate::Result;
use crate::attributes::Place;
use crate::bitstream::Record;
use crate::codes::metadata;

/// By the index of a variable or a declaration, where the records of its attachments are.
pub(crate) type Attachments = FxHashMap<usize, Vec<usize>>;

/// Reads and verifies a whole file of bitcode.
///
/// The order of uses and a ThinLTO summary are not part of a module, and are left out.
pub fn parse<'cx>(cx: &'cx Context, file: &[u8]) -> Result<Module<'cx>> {
    let outline = Outline::read(cx, file, 1)?;
    let mut reader = Reader::new(cx, &outline);
    let (mut tables, attachments) = reader.tables()?;
    let index = &outline.metadata;
    (reader.decoder()).decode_items(&outline.stream, index, 0..index.items.len(), 0)?;

    let mut blocks: Vec<Vec<Block>> = vec![Vec::new(); outline.globals.len()];
    for index in outline.text_order() {
        reader.item(index, &attachments)?;
        blocks[index] = std::mem::take(&mut reader.function.blocks);
    }
    for address in &reader.block_addresses {
        let block = blocks[address.function as usize].get(address.block as usize);
        let function = outline.globals[address.function as usize].name;
        let key = (function, numbered_name(cx, address.block));
        tables
            .labels
            .insert(key, *block.ok_or_else(|| address.undefined())?);
    }
    for (id, node) in reader.decoder().decoded.drain(..) {
        tables.metadata.set(id, node);
    }
    tables.phis = reader.phis;
    reader.names.finish_reading(reader.body.value_count());
    *tables.names_mut() = reader.names;
    let mut module = assemble(reader.body, &outline, tables);
    inreg_ll::finish(&mut module)?;
    Ok(module)
}

/// Makes a module of the ops in the top block of `body`.
pub(crate) fn assemble<'cx>(
    mut body: Body<'cx>,
    outline: &Outline<'_>,
    tables: Tables,
) -> Module<'cx> {
    let region = body.new_region();
    let block = body.new_block();
    body.append_block(region, block);
    while let Some(op) = body.first_op(body.top()) {
        body.remove(op);
        body.insert(Point::End(block), op);
    }
    let new = NewOp {
        attrs: &outline.attrs,
        regions: &[region],
        ..NewOp::default()
    };
    let op = body.create(builtin::MODULE, new);
    body.insert(Point::End(body.top()), op);
    let mut module = Module::new(body);
    *Tables::of_mut(&mut module) = tables;
    module
}

impl<'cx> Reader<'_, 'cx> {
    /// Reads all of the module but its globals and its nodes, and starts to decode metadata.
    pub(crate) fn tables(&mut self) -> Result<(Tables, Attachments)> {
        let outline = self.outline;
        self.start_decoding_metadata()?;
        let mut tables = Tables::default();
        let mut attachments = Attachments::default();
        tables.named_metadata = self.named_metadata(&mut attachments)?;
        tables.types = outline.types.named.clone();
        tables.comdats = Vec::from_iter(outline.comdats.iter().map(|c| (c.name, c.selection)));
        let mut groups = FxHashSet::<Attr>::default();
        for &(place, dict) in outline.attributes.lists.iter().flatten() {
            if place == Place::FUNCTION && groups.insert(dict) {
                tables.add_attribute_group(dict);
            }
        }
        Ok((tables, attachments))
    }

    /// The state of decoding metadata, which must have started.
    pub(crate) fn decoder(&mut self) -> &mut super::Nodes<'cx> {
        self.nodes.as_mut().expect("metadata is being decoded")
    }

    /// Reads the global at `index` of the outline, with its attachments.
    pub(crate) fn item(&mut self, index: usize, attachments: &Attachments) -> Result<Op> {
        let Outline {
            stream, metadata, ..
        } = self.outline;
        let op = self.global(index, Extent::Whole)?;
        self.function.metadata.clear();
        for &position in attachments.get(&index).into_iter().flatten() {
            let mut record = Record::default();
            metadata.record(stream, position, &mut record)?;
            let mut fields = record.fields();
            fields.next()?;
            self.attach_to_global(op, fields)?;
        }
        Ok(op)
    }

    /// Reads the records of the module's metadata that take no id. Returns the named lists.
    fn named_metadata(
        &mut self,
        attachments: &mut Attachments,
    ) -> Result<Vec<(Name, Vec<Metadata>)>> {
        let Outline {
            stream, metadata, ..
        } = self.outline;
        let mut lists = Vec::new();
        let mut name = None;
        let mut record = Record::default();
        for &position in &metadata.others {
            metadata.record(stream, position, &mut record)?;
            let mut fields = record.fields();
            match (record.code, name.take()) {
                (metadata::NAME, None) if !fields.is_empty() => {
                    name = Some(self.cx.name(fields.string()?))
                }
                // [nodes...]
                (metadata::NAMED_NODE, Some(name)) => {
                    let nodes = fields.rest.iter().map(|&id| self.node(id, &fields));
                    let nodes = nodes.collect::<Result<Vec<Attr>>>()?;
                    let nodes = nodes
                        .into_iter()
                        .filter_map(|node| Metadata::of(self.cx, node));
                    lists.push((name, nodes.collect()));
                }
                // [global, (kind, node)...]
                (metadata::GLOBAL_ATTACHMENT, None) => {
                    let id = fields.at_most(u32::MAX, "the id of a value")?;
                    let Some(Source::Global(index)) = self.definition(id).map(|found| found.source)
                    else {
                        return Err(fields.undefined("global", id.into()));
                    };
                    attachments
                        .entry(index as usize)
                        .or_default()
                        .push(position);
                }
                _ => return Err(record.error("a name and its list of nodes must come together")),
            }
        }
        Ok(lists)
    }
}
