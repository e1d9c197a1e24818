//! A whole file as a [`Module`].

use inreg_dialects::builtin;
use inreg_ir::{Attr, Block, Context, Module, Name, NewOp, Op, Point};
use inreg_ll::{Metadata, Tables};
use rustc_hash::FxHashSet;

use super::nodes::Nodes;
use super::values::Source;
use super::{Extent, Outline, Reader, numbered_name};
use crate::Result;
use crate::attributes::Place;
use crate::bitstream::Record;
use crate::codes::metadata;

/// Reads and verifies a whole file of bitcode.
///
/// The order of uses and a ThinLTO summary are not part of a module, and are left out.
pub fn parse<'cx>(cx: &'cx Context, file: &[u8]) -> Result<Module<'cx>> {
    let outline = Outline::read(cx, file, 1)?;
    let mut reader = Reader::new(cx, &outline);
    reader.nodes = Some(Nodes::new(cx));
    reader.decode_metadata(&outline.metadata, 0)?;

    let region = reader.body.new_region();
    let block = reader.body.new_block();
    reader.body.append_block(region, block);
    // The op of each global, and the blocks of each function.
    let mut items: Vec<Option<(Op, Vec<Block>)>> = vec![None; outline.globals.len()];
    for index in outline.text_order() {
        let op = reader.global(index, Extent::Whole)?;
        reader.body.remove(op);
        reader.body.insert(Point::End(block), op);
        items[index] = Some((op, std::mem::take(&mut reader.function.blocks)));
    }
    let items: Vec<(Op, Vec<Block>)> = items.into_iter().flatten().collect();
    reader.function.metadata.clear();

    let mut tables = Tables::default();
    tables.named_metadata = reader.named_metadata(&items)?;
    tables.types = outline.types.named.clone();
    tables.comdats = Vec::from_iter(outline.comdats.iter().map(|c| (c.name, c.selection)));
    for address in &reader.block_addresses {
        let blocks = &items[address.function as usize].1;
        let block = blocks.get(address.block as usize);
        let function = outline.globals[address.function as usize].name;
        let key = (function, numbered_name(cx, address.block));
        tables
            .labels
            .insert(key, *block.ok_or_else(|| address.undefined())?);
    }
    let mut groups = FxHashSet::<Attr>::default();
    for &(place, dict) in outline.attributes.lists.iter().flatten() {
        if place == Place::FUNCTION && groups.insert(dict) {
            tables.add_attribute_group(dict);
        }
    }
    tables.metadata = reader.nodes.map(|nodes| nodes.table).unwrap_or_default();
    tables.phis = reader.phis;
    reader.names.finish_reading(reader.body.value_count());
    *tables.names_mut() = reader.names;

    let mut body = reader.body;
    let new = NewOp {
        attrs: &outline.attrs,
        regions: &[region],
        ..NewOp::default()
    };
    let op = body.create(builtin::MODULE, new);
    body.insert(Point::End(body.top()), op);
    let mut module = Module::new(body);
    *Tables::of_mut(&mut module) = tables;
    inreg_ll::finish(&mut module)?;
    Ok(module)
}

impl Reader<'_, '_> {
    /// Reads the records of the module's metadata that take no id. Returns the named lists, and
    /// gives the attachments of variables and declarations to their ops.
    fn named_metadata(&mut self, items: &[(Op, Vec<Block>)]) -> Result<Vec<(Name, Vec<Metadata>)>> {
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
                    self.attach_to_global(items[index as usize].0, fields)?;
                }
                _ => return Err(record.error("a name and its list of nodes must come together")),
            }
        }
        Ok(lists)
    }
}
