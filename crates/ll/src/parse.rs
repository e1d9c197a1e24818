//! Reading a whole file into a [`Module`], which keeps a copy of the text.

use std::sync::Arc;

use inreg_base::Diagnostic;
use inreg_dialects::{builtin, ll};
use inreg_ir::{Attr, Body, Context, Location, Module, Name, NewOp, Op, Point};
use rustc_hash::FxHashMap;

use crate::module::{Metadata, MetadataTable, Node, NodeId, NodeSource, Tables};
use crate::prelude::{Prelude, ReadOptions};
use crate::read::Reader;
use crate::scan::{Item, ItemKind};
use crate::spelling::Spelling;
use crate::verify::Verifier;

self_cell::self_cell! {
    /// A text, and the prelude that points into it.
    struct Indexed {
        owner: Box<[u8]>,
        #[covariant]
        dependent: Prelude,
    }
}

/// The text that a module was read from. Its nodes are decoded from it, and what has not changed is
/// printed by copying it.
pub(crate) struct SourceText {
    indexed: Indexed,
    pub named_metadata: Vec<(Name, Vec<Metadata>)>,
}

/// A module as it was before any edit.
pub(crate) struct Original<'cx> {
    pub body: Body<'cx>,
    pub spelling: Spelling,
    /// The item of each op of the module, and the length of the comments that end it.
    pub ops: FxHashMap<Op, (Item, usize)>,
}

/// Reads and verifies a whole file, as a `builtin.module` of functions, globals and aliases.
pub fn parse<'cx>(
    cx: &'cx Context,
    source: &[u8],
    options: ReadOptions<'_>,
) -> Result<Module<'cx>, Diagnostic> {
    let indexed = Indexed::try_new(source.into(), |text| Prelude::read(cx, text, options))?;
    let prelude = indexed.borrow_dependent();
    let mut tables = Tables {
        types: prelude.type_order.clone(),
        comdats: prelude.comdat_list(cx),
        attribute_groups: prelude.attribute_groups.clone(),
        ..Tables::default()
    };
    let mut verifier = Verifier::default();
    let mut reader = module_reader(cx, prelude);
    for &item in &prelude.items {
        if let Some(op) = reader.item(item)? {
            verify_read(&mut verifier, &reader, prelude, op)?;
        }
    }
    let mut lists = Reader::new(cx, prelude);
    for item in prelude.items_of(ItemKind::NamedMetadata) {
        let (name, operands) = lists.named_metadata(item)?;
        tables.named_metadata_mut(name).extend(operands);
    }
    drop(lists);

    let has_debug_calls = reader
        .spelling
        .functions
        .iter()
        .any(|text| text.has_debug_calls);
    let Reader {
        mut body,
        names,
        phis,
        labels,
        ..
    } = { reader };
    if let Some(module) = body.first_op(body.top()).filter(|_| has_debug_calls) {
        body.set_attr(module, cx.name(ll::DEBUG_CALLS), Some(Attr::UNIT));
    }
    tables.names = names;
    tables.names.finish_reading(body.value_count());
    tables.phis = phis;
    tables.labels = labels.into_iter().collect();
    let text = Arc::new(SourceText {
        indexed,
        named_metadata: tables.named_metadata.clone(),
    });
    tables.metadata = MetadataTable::lazy(text.clone());
    tables.text = Some(text);
    let mut module = Module::new(body);
    *Tables::of_mut(&mut module) = tables;
    Ok(module)
}

/// A reader whose items go into a `builtin.module`.
fn module_reader<'p, 's, 'cx>(cx: &'cx Context, prelude: &'p Prelude<'s>) -> Reader<'p, 's, 'cx> {
    let mut reader = Reader::new(cx, prelude);
    let body = &mut reader.body;
    let functions = prelude.items_of(ItemKind::Definition);
    body.reserve_for_text(functions.map(|item| item.span.range().len()).sum());
    let region = body.new_region();
    reader.parent = body.new_block();
    body.append_block(region, reader.parent);
    let parts = NewOp {
        location: Location {
            offset: prelude.triple_offset,
            attr: None,
        },
        attrs: &prelude.outer.attrs,
        regions: &[region],
        ..NewOp::default()
    };
    let module = body.create(builtin::MODULE, parts);
    body.insert(Point::End(body.top()), module);
    reader
}

/// Verifies an item that was just read. An error about an operand points to that operand's text.
pub(crate) fn verify_read<'cx>(
    verifier: &mut Verifier<'cx>,
    reader: &Reader<'_, '_, 'cx>,
    prelude: &Prelude<'_>,
    item: Op,
) -> Result<(), Diagnostic> {
    verifier
        .item(&reader.body, item, &prelude.env)
        .map_err(|error| {
            let operand = verifier
                .culprit()
                .and_then(|(op, index)| reader.spelling.operand(op, index));
            let moved = Diagnostic::new(operand.unwrap_or(error.offset()), error.message());
            let notes = error.notes().iter();
            notes.fold(moved, |moved, note| {
                moved.with_note(note.offset, &note.message)
            })
        })
}

impl SourceText {
    pub(crate) fn prelude(&self) -> &Prelude<'_> {
        self.indexed.borrow_dependent()
    }

    /// Reads the text once more. That gives every op, value and block the id that it had before.
    pub(crate) fn read_again<'cx>(&self, cx: &'cx Context) -> Result<Original<'cx>, Diagnostic> {
        let prelude = self.prelude();
        let mut reader = module_reader(cx, prelude);
        let mut ops = FxHashMap::default();
        for &item in &prelude.items {
            ops.extend(
                reader
                    .item(item)?
                    .map(|op| (op, (item, reader.trailer().len()))),
            );
        }
        Ok(Original {
            body: reader.body,
            spelling: reader.spelling,
            ops,
        })
    }

    /// The nodes that an item defines.
    pub(crate) fn nodes_of(
        &self,
        cx: &Context,
        item: Item,
    ) -> Result<Vec<(NodeId, Node)>, Diagnostic> {
        Reader::new(cx, self.prelude()).nodes(item)
    }
}

impl NodeSource for SourceText {
    fn ids(&self) -> Box<dyn DoubleEndedIterator<Item = NodeId> + '_> {
        Box::new(
            self.prelude()
                .nodes
                .iter()
                .map(|&(number, _)| NodeId(number)),
        )
    }

    fn contains(&self, id: NodeId) -> bool {
        self.prelude().node(id.0).is_some()
    }

    fn read(&self, cx: &Context, id: NodeId) -> Result<Node, Diagnostic> {
        let offset = self
            .prelude()
            .node(id.0)
            .expect("the source contains the node");
        Reader::new(cx, self.prelude()).node_at(offset)
    }

    fn read_each(
        &self,
        cx: &Context,
        visit: &mut dyn FnMut(NodeId, Node) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let mut reader = Reader::new(cx, self.prelude());
        let mut nodes = self.prelude().nodes.iter();
        nodes.try_for_each(|&(number, offset)| {
            visit(NodeId(number), reader.node_at(offset as usize)?)
        })
    }
}
