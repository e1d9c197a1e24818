//! A whole [`Module`] as a new file.

use std::io::Write;

use inreg_base::{Diagnostic, IdMap, TransformError, parallel};
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, names};
use inreg_ir::{Block, Body, Module, Name, NamedAttr, Op};
use inreg_ll::{Environment, Global, Metadata, Tables};

use super::constants::Constants;
use super::globals::{Globals, attachments};
use super::graph::{Graph, Vertex};
use super::numbering::{Access, NameTable};
use super::{
    Encoder, Function, Needs, Numbering, Records, TABLE_BLOCKS, abbreviations, find, unwritable,
};
use crate::Result;
use crate::bitstream::{BlockInfo, Writer};
use crate::codes::{block, identification, metadata, module};
use crate::container::{self, Ending, Wrapper};
use crate::metadata::Syntax;

/// The width of ids in the module's block, which has no abbreviations.
const MODULE_WIDTH: u32 = 3;

/// How many functions a thread takes at a time.
const BATCH: usize = 64;

/// Writes a module as bitcode, on up to `threads` threads. `env` is what [`inreg_ll::finish`] gave
/// for it.
pub fn write(
    module: &Module<'_>,
    env: &Environment,
    threads: usize,
    out: &mut dyn Write,
) -> Result<(), TransformError> {
    let tables = Tables::of(module).expect("a module of LLVM IR has tables");
    let source = Source::new(&module.body, tables, env)?;

    let mut numbering = source.numbering();
    let header = source.header(&mut numbering)?;

    // The first round finds out what the functions need ids for, and the second has them all.
    for (_, needs) in source.bodies(&numbering, &BlockInfo::default(), threads)? {
        numbering.add_all(&needs)?;
    }
    let info = abbreviations::block_info(numbering.type_count());
    let bodies = source.bodies(&numbering, &info, threads)?;
    assert!(
        bodies.iter().all(|batch| batch.1.is_empty()),
        "the first round met every need"
    );
    let bodies: Vec<Vec<u8>> = bodies.into_iter().map(|batch| batch.0).collect();

    let mut writer = Writer::top_level(&info);
    writer.copy_words(container::MAGIC);
    writer.enter(block::IDENTIFICATION);
    let producer = concat!("inreg", env!("CARGO_PKG_VERSION"));
    writer.string_record(identification::PRODUCER, &[], producer.as_bytes());
    writer.record(identification::EPOCH, &[0]);
    writer.exit();
    let mut strings = source.write_header(header, &numbering, &mut writer)?;
    numbering.write_declarations(&mut strings, &mut writer);
    let ending = Ending {
        strings: &strings,
        symbol_table: None,
        wrapper: source
            .setting(names::TARGET_TRIPLE)
            .and_then(Wrapper::for_triple),
    };
    container::finish(writer, &bodies, ending, out)
}

/// A module, as the writer needs it.
struct Source<'a, 'cx> {
    body: &'a Body<'cx>,
    attrs: &'a [NamedAttr],
    tables: &'a Tables,
    env: &'a Environment,
    /// The functions and globals, by their ids.
    items: Vec<(Op, Global, Name)>,
    graph: Graph<'cx>,
    named_metadata: Vec<(Name, Vec<Vertex>)>,
    /// The id of each variable and declaration that has attachments, with their kinds and nodes.
    attachments: Vec<(u64, Vec<(Name, Vertex)>)>,
}

/// The records that precede the function bodies.
struct Header {
    globals: Records,
    constants: Records,
    /// The string table.
    strings: Vec<u8>,
    /// The type and the value of each constant that is metadata.
    wrapped_constants: Vec<[u64; 2]>,
    /// The named metadata, and the attachments of globals.
    metadata: Records,
}

impl<'a, 'cx> Source<'a, 'cx> {
    fn new(body: &'a Body<'cx>, tables: &'a Tables, env: &'a Environment) -> Result<Self> {
        let cx = body.cx();

        let mut graph = Graph::new(cx, &tables.metadata, Syntax::of(env))?;
        let mut items = Vec::new();
        let mut attached = Vec::new();
        for op in body.items() {
            let name = find(body.attrs(op), env.keys.name).and_then(|name| cx.as_name(name));
            let global = name.and_then(|name| env.global(cx.symbol_attr(name)));
            let (global, name) = global.zip(name).ok_or_else(|| unwritable(body, op))?;
            let nodes =
                attachments(cx, body.attrs(op), &env.keys).map(|NamedAttr { name, value }| {
                    let node = Metadata::of(cx, value).ok_or_else(|| unwritable(body, op))?;
                    Ok((name, graph.add_root(node)?))
                });
            // A definition has its attachments in its own block.
            if !(global.is_function && global.has_body) {
                attached.push((items.len() as u64, nodes.collect::<Result<Vec<_>>>()?));
            }
            items.push((op, global, name));
        }
        attached.retain(|(_, nodes)| !nodes.is_empty());
        let named_metadata = tables.named_metadata.iter().map(|(name, nodes)| {
            let vertices = nodes.iter().map(|&node| graph.add_root(node));
            Ok((*name, vertices.collect::<Result<_>>()?))
        });
        let named_metadata = named_metadata.collect::<Result<_>>()?;
        graph.number()?;
        Ok(Self {
            body,
            attrs: body.first_op(body.top()).map_or(&[], |op| body.attrs(op)),
            tables,
            env,
            items,
            graph,
            named_metadata,
            attachments: attached,
        })
    }

    /// An attribute of the module that is a string.
    fn setting(&self, name: &str) -> Option<&'cx [u8]> {
        let cx = self.body.cx();
        cx.as_string(cx.find(self.attrs, name)?)
    }

    fn definitions(&self) -> impl Iterator<Item = Op> {
        let items = self.items.iter().filter(|item| item.1.has_body);
        items
            .map(|item| item.0)
            .filter(|&op| self.body.kind(op) == llvm::FUNC)
    }

    /// A numbering of the globals and of the blocks whose addresses are taken.
    fn numbering(&self) -> Numbering<'cx> {
        let body = self.body;
        let globals = self.items.iter().zip(0..);
        let globals = globals.map(|(&(_, global, name), id)| (name, (id, global.ty)));
        let mut numbering =
            Numbering::new(body.cx(), self.attrs, &self.tables.types, globals.collect());
        let mut positions = IdMap::<Block, u32>::default();
        for function in self
            .definitions()
            .filter(|_| !self.tables.labels.is_empty())
        {
            for (block, position) in body.blocks(body.regions(function)[0]).zip(0..) {
                positions.insert(block, position);
            }
        }
        let labels = self.tables.labels.iter();
        numbering
            .blocks
            .extend(labels.filter_map(|(&key, &block)| Some((key, positions.get(block)?))));
        numbering
    }

    /// Only one thread makes the header, so it numbers what it needs as it goes.
    fn header(&self, numbering: &mut Numbering<'cx>) -> Result<Header> {
        let cx = self.body.cx();
        let mut constants = Constants::new(cx, &self.env.keys, Access::Sole(numbering));
        constants.start(self.items.len() as u32);
        let mut globals = Globals::new(self.body, self.env, constants);
        for &(name, selection) in &self.tables.comdats {
            globals.add_comdat(name, selection);
        }
        for &(op, global, name) in &self.items {
            globals.add(op, global, name)?;
        }

        let constants = &mut globals.constants;
        constants.ids.offset = u32::MAX;
        let wrapped_constants = self.graph.constants().map(|constant| {
            let (ty, id) = constants.of_attr(constant)?;
            Ok::<_, Diagnostic>([constants.ids.ty(ty), id.into()])
        });
        let wrapped_constants = wrapped_constants.collect::<Result<_>>()?;
        let id = |&vertex: &Vertex| u64::from(self.graph.id(vertex));
        let mut records = Records::default();
        for (name, nodes) in &self.named_metadata {
            records.add_string(metadata::NAME, &[], cx.bytes(*name));
            records.add(metadata::NAMED_NODE, nodes.iter().map(id));
        }
        for (global, nodes) in &self.attachments {
            let pairs = nodes.iter().flat_map(|(kind, node)| {
                [
                    constants.ids.name(NameTable::MetadataKinds, *kind),
                    id(node),
                ]
            });
            records.add(
                metadata::GLOBAL_ATTACHMENT,
                [*global].into_iter().chain(pairs),
            );
        }
        let unmet = constants.ids.take_needs();
        let constant_count = constants.count;
        let header = Header {
            globals: globals.records,
            constants: globals.constants.records,
            strings: globals.strings,
            wrapped_constants,
            metadata: records,
        };
        // Trying these again says why they have no id.
        numbering.add_all(&unmet)?;
        numbering.stated_values += constant_count;
        Ok(header)
    }

    /// The blocks of the functions in batches, each with what it needs and the numbering lacks.
    fn bodies(
        &self,
        numbering: &Numbering<'cx>,
        info: &BlockInfo,
        threads: usize,
    ) -> Result<Vec<(Vec<u8>, Needs)>> {
        let definitions: Vec<Op> = self.definitions().collect();
        let batches: Vec<&[Op]> = definitions.chunks(BATCH).collect();
        let state = || Encoder::new(self.body.cx(), self.env, numbering);
        parallel::try_map(threads, batches.len(), state, |encoder, index| {
            let mut writer = Writer::inside(info, MODULE_WIDTH);
            for &op in batches[index] {
                let function = Function {
                    body: self.body,
                    op,
                    names: self.tables.names(),
                    phis: &self.tables.phis,
                    nodes: &self.graph,
                    has_debug_calls: self.env.has_debug_calls,
                    original: None,
                };
                encoder.function(&function, &mut writer)?;
            }
            Ok((writer.into_bytes(), encoder.take_needs()))
        })
    }

    /// Starts the module's block, and returns the string table.
    fn write_header(
        &self,
        header: Header,
        numbering: &Numbering<'cx>,
        writer: &mut Writer<'_>,
    ) -> Result<Vec<u8>> {
        let cx = self.body.cx();
        writer.enter_with_width(block::MODULE, MODULE_WIDTH);
        writer.record(module::VERSION, &[crate::MODULE_VERSION]);
        writer.block_info();
        for id in TABLE_BLOCKS {
            numbering.write_table(id, writer)?;
        }
        let settings = [
            (module::TRIPLE, names::TARGET_TRIPLE),
            (module::DATA_LAYOUT, names::DATA_LAYOUT),
            (module::SOURCE_FILENAME, ll::SOURCE_FILENAME),
        ];
        for (code, name) in settings {
            if let Some(text) = self.setting(name) {
                writer.string_record(code, &[], text);
            }
        }
        if let Some(lines) = cx
            .find(self.attrs, names::MODULE_ASM)
            .and_then(|lines| cx.as_array(lines))
        {
            let mut text = Vec::new();
            for line in lines.iter().filter_map(|&line| cx.as_string(line)) {
                text.extend_from_slice(line);
                if text.last().is_some_and(|&last| last != b'\n') {
                    text.push(b'\n');
                }
            }
            writer.string_record(module::ASM, &[], &text);
        }
        header.globals.write(writer);
        header.constants.write_block(block::CONSTANTS, writer);
        writer.enter(block::METADATA);
        self.graph.write(&header.wrapped_constants, writer);
        header.metadata.write(writer);
        writer.exit();
        Ok(header.strings)
    }
}
