//! A whole module.
//!
//! A module that was read from text keeps only that text. To learn what has changed, the text is
//! read again and the two bodies are compared, so an edit needs no bookkeeping and none is missed.

use std::io::Write;

use inreg_base::{Diagnostic, TransformError};
use inreg_dialects::{ll, llvm};
use inreg_ir::{AttrKind, Block, Body, Module, Name, NamedAttr, Op};
use rustc_hash::FxHashMap;

use super::function::is_definition;
use super::tokens::write_escaped;
use super::{Cache, FunctionPrinter, Labels, Part, Session, Unit, Writer};
use crate::edits::Edits;
use crate::environment::Environment;
use crate::module::Tables;
use crate::parse::{Original, SourceText};
use crate::scan::{Item, ItemKind};

/// The output is written in pieces of about this many bytes.
const PIECE_BYTES: usize = 64 << 10;

/// How a module that was read from text is laid out when it is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// What has not changed is copied, with its comments.
    #[default]
    AsRead,
    /// Everything is printed from its parsed form.
    Reprint,
}

/// Writes a module as text. `env` is what [`finish`](crate::finish) gave for it. After an error,
/// `out` may have the start of the text.
pub fn write(
    module: &Module<'_>,
    env: &Environment,
    layout: Layout,
    out: &mut dyn Write,
) -> Result<(), TransformError> {
    let mut printer = ModulePrinter::new(module, env, out);
    printer.resolve_labels()?;
    match (printer.tables.text.as_deref(), layout) {
        (Some(source), Layout::AsRead) => printer.copy_and_print(source)?,
        _ => printer.print_all(&[])?,
    }
    Ok(printer.out.write_all(&printer.text)?)
}

/// Writes a module whose items and nodes are in `parts`, and whose other tables are in `rest`.
pub fn write_parts(
    rest: &Module<'_>,
    env: &Environment,
    parts: &[Part],
    out: &mut dyn Write,
) -> Result<(), TransformError> {
    let mut printer = ModulePrinter::new(rest, env, out);
    printer.print_all(parts)?;
    Ok(printer.out.write_all(&printer.text)?)
}

/// Whether the text of a `blockaddress` has a label that its block no longer has.
pub(crate) fn is_relabelled(body: &Body<'_>, op: Op, labels: &Labels) -> bool {
    ll::BlockaddressOp::of(body, op).is_some_and(|address| {
        let label = labels.get(&(address.function(), address.label()));
        label.is_some_and(|&label| label != address.label())
    })
}

struct ModulePrinter<'a> {
    module: &'a Module<'a>,
    tables: &'a Tables,
    unit: Unit<'a>,
    env: &'a Environment,
    session: Session<'a>,
    functions: FunctionPrinter,
    /// What has not been written to `out` yet.
    text: Vec<u8>,
    out: &'a mut dyn Write,
}

type Written = Result<(), TransformError>;

impl<'a> ModulePrinter<'a> {
    fn new(module: &'a Module<'a>, env: &'a Environment, out: &'a mut dyn Write) -> Self {
        let tables = Tables::of(module).expect("a finished module has tables");
        Self {
            module,
            tables,
            unit: Unit {
                body: &module.body,
                names: &tables.names,
                phis: &tables.phis,
                has_debug_calls: env.has_debug_calls,
            },
            env,
            session: Session::new(env, tables.attribute_groups()),
            functions: FunctionPrinter::for_module(),
            text: Vec::new(),
            out,
        }
    }

    /// Writes the declarations that calls have asked for.
    fn declarations(&mut self) {
        if let Some(text) = &self.tables.text {
            self.session
                .keep_undeclared(self.unit.body.cx(), text.prelude().source);
        }
        self.writer().declarations();
    }

    /// A writer, at the start of a line.
    fn writer(&mut self) -> Writer<'_, 'a> {
        if self.text.last().is_some_and(|&byte| byte != b'\n') {
            self.text.push(b'\n');
        }
        Writer::new(self.unit.body, &mut self.session, &mut self.text)
    }

    fn empty_line(&mut self) {
        if !self.text.is_empty() {
            self.writer().put("\n");
        }
    }

    /// Writes the text out once there is enough of it. Its last byte stays, to show if a line is
    /// open.
    fn flush_if_long(&mut self) -> std::io::Result<()> {
        if self.text.len() >= PIECE_BYTES {
            let length = self.text.len() - 1;
            self.out.write_all(&self.text[..length])?;
            self.text.drain(..length);
        }
        Ok(())
    }

    fn attrs(&self) -> &'a [NamedAttr] {
        module_attrs(self.unit.body)
    }

    /// Numbers the blocks whose addresses are taken, which any item may name.
    fn resolve_labels(&mut self) -> Result<(), Diagnostic> {
        let body = self.unit.body;
        let mut by_function = FxHashMap::<Op, Vec<((Name, Name), Block)>>::default();
        for (&key, &block) in &self.tables.labels {
            if let Some(function) = body.block_owner(block) {
                by_function.entry(function).or_default().push((key, block));
            }
        }
        by_function.into_iter().try_for_each(|(function, blocks)| {
            self.functions.resolve_labels(
                &mut self.session,
                &self.unit,
                function,
                blocks.into_iter(),
            )
        })
    }

    /// Prints the module, with the items and the nodes of `parts` after its own.
    fn print_all(&mut self, parts: &[Part]) -> Written {
        let (tables, attrs) = (self.tables, self.attrs());
        self.writer().settings(attrs);
        self.types(0);
        self.comdats();
        for item in self.unit.body.items() {
            self.new_item(item)?;
        }
        for part in parts {
            // A file does not start with an empty line.
            let items = match self.text.is_empty() {
                true => part.items.trim_ascii_start(),
                false => &part.items,
            };
            self.text.extend_from_slice(items);
            self.flush_if_long()?;
            for &(name, ty) in &part.declarations {
                self.session.declare(name, ty);
            }
        }
        self.declarations();
        self.attribute_groups(|_| true);
        self.named_metadata();
        let mut is_first = true;
        let mut status = Ok(());
        tables.metadata.for_each(self.unit.body.cx(), |id, node| {
            if std::mem::take(&mut is_first) {
                self.empty_line();
            }
            self.writer().node_definition(id, node);
            if status.is_ok() {
                status = self.flush_if_long();
            }
            Ok(())
        })?;
        status?;
        for part in parts.iter().filter(|part| !part.nodes.is_empty()) {
            if std::mem::take(&mut is_first) {
                self.empty_line();
            }
            self.text.extend_from_slice(&part.nodes);
            self.flush_if_long()?;
        }
        Ok(())
    }

    /// Prints the named types from the one at `first` on.
    fn types(&mut self, first: usize) {
        for &(name, ty) in &self.tables.types[first..] {
            self.writer().type_definition(name, ty);
        }
    }

    fn comdats(&mut self) {
        for &(name, selection) in &self.tables.comdats {
            self.writer().comdat(name, selection);
        }
    }

    fn attribute_groups(&mut self, wanted: impl Fn(u32) -> bool) {
        let groups = self.tables.attribute_groups();
        for (index, (number, set)) in groups.filter(|group| wanted(group.0)).enumerate() {
            if index == 0 {
                self.empty_line();
            }
            self.writer().attribute_group(number, set);
        }
    }

    fn named_metadata(&mut self) {
        for (index, (name, operands)) in self.tables.named_metadata.iter().enumerate() {
            if index == 0 {
                self.empty_line();
            }
            self.writer().named_metadata(*name, operands);
        }
    }

    /// Prints an item that has no text.
    fn new_item(&mut self, item: Op) -> Written {
        if self.unit.body.kind(item) == llvm::FUNC {
            self.empty_line();
        }
        self.item(item, None).map(drop)
    }

    /// Prints an item, and says whether that was a definition, which keeps the comments after it.
    fn item(&mut self, item: Op, cache: Option<&Cache<'_>>) -> Result<bool, TransformError> {
        self.writer();
        match self.blob(item)? {
            Some((data, length)) => self.bytes(item, data, length)?,
            None => {
                let (session, out) = (&mut self.session, &mut self.text);
                (self.functions).print_item(session, &self.unit, cache, item, out)?
            }
        }
        self.flush_if_long()?;
        Ok(is_definition(self.unit.body, item))
    }

    /// The data and the length of a variable that is an array of bytes. The data of a splat is
    /// shorter.
    fn blob(&self, item: Op) -> Result<Option<(&'a [u8], usize)>, Diagnostic> {
        let (body, cx) = (self.unit.body, self.unit.body.cx());
        let Some(global) = llvm::MlirGlobalOp::of(body, item) else {
            return Ok(None);
        };
        let llvm::LlvmType::Array {
            count,
            element: inreg_ir::Type::I8,
        } = llvm::LlvmType::of(cx, global.global_type())
        else {
            return Ok(None);
        };
        let data = match global.value().map(|value| cx.attr(value)) {
            Some(AttrKind::Dense { data, .. }) => data,
            Some(AttrKind::DenseResource { key, .. }) => {
                let blob = self.module.resources.blob(cx.bytes(key));
                let blob = blob.filter(|blob| blob.bytes().len() as u64 == count);
                let message = "the resource is missing, or is not as long as the variable";
                blob.ok_or_else(|| Diagnostic::new(body.location(item).offset, message))?
                    .bytes()
            }
            _ => return Ok(None),
        };
        Ok(Some((data, count as usize)))
    }

    /// Prints such a variable in pieces, so that its text is never in memory as a whole.
    fn bytes(&mut self, item: Op, data: &[u8], length: usize) -> std::io::Result<()> {
        self.writer().global_head(item);
        self.text.extend_from_slice(b" c\"");
        for _ in 0..length.checked_div(data.len()).unwrap_or(0) {
            for piece in data.chunks(PIECE_BYTES) {
                write_escaped(&mut self.text, piece);
                self.flush_if_long()?;
            }
        }
        self.text.push(b'"');
        Writer::new(self.unit.body, &mut self.session, &mut self.text).global_tail(item);
        Ok(())
    }
}

fn module_attrs<'a>(body: &'a Body<'_>) -> &'a [NamedAttr] {
    body.first_op(body.top()).map_or(&[], |op| body.attrs(op))
}

/// Which parts of a module, other than its items, are as they were read.
struct Kept {
    settings: bool,
    types: bool,
    comdats: bool,
    named_metadata: bool,
    /// Whether nothing at all has changed. Only then do use-list orders and summaries still hold.
    everything: bool,
}

/// Printing with the source text at hand.
impl ModulePrinter<'_> {
    fn copy_and_print(&mut self, source: &SourceText) -> Written {
        let (body, tables) = (self.unit.body, self.tables);
        let Original {
            body: before,
            spelling,
            ops,
        } = source.read_again(body.cx())?;
        let prelude = source.prelude();
        let labels = &self.session.labels;
        let cache = Cache {
            source: prelude.source,
            spelling: &spelling,
            edits: Edits::new(&before, body, |op| is_relabelled(&before, op, labels)),
        };
        let items = body.items();
        let kept = self.kept(source, &cache, &items);

        let first_token = prelude.items.first().map(|item| item.span.start as usize);
        self.text
            .extend_from_slice(&prelude.source[..first_token.unwrap_or(prelude.source.len())]);
        if !kept.settings {
            let attrs = self.attrs();
            self.writer().settings(attrs);
        }
        self.types(if kept.types {
            prelude.type_order.len()
        } else {
            0
        });
        if !kept.comdats {
            self.comdats();
        }

        // Each item of the source that is no op goes before the first op that followed it.
        let mut others = prelude
            .items
            .iter()
            .filter(|item| !item.kind.is_global())
            .peekable();
        let first_global = prelude.items.iter().find(|item| item.kind.is_global());
        for &op in &items {
            let own = ops.get(&op);
            let start = own
                .map(|own| &own.0)
                .or(first_global)
                .map_or(u32::MAX, |item| item.span.start);
            while let Some(&other) = others.next_if(|other| other.span.start < start) {
                self.other_item(source, other, &kept)?;
            }
            match own {
                None => self.new_item(op)?,
                Some(&(own, _)) if kept.everything || self.can_copy(&cache, op) => {
                    self.copy(source, own)?
                }
                Some(&(own, trailer)) => {
                    let is_spliced = self.item(op, Some(&cache))?;
                    let end = own.span.end as usize;
                    let trailer = if is_spliced {
                        &[]
                    } else {
                        &prelude.source[end - trailer..end]
                    };
                    self.text.extend_from_slice(trailer);
                }
            }
        }
        others.try_for_each(|&other| self.other_item(source, other, &kept))?;

        if !self.session.declarations.is_empty() {
            self.declarations();
        }
        self.attribute_groups(|number| !prelude.attribute_groups.contains_key(&number));
        if !kept.named_metadata {
            self.named_metadata();
        }
        for (id, node) in tables.metadata.edits() {
            if prelude.node(id.0).is_none() {
                self.writer().node_definition(id, node);
            }
        }
        Ok(())
    }

    fn kept(&mut self, source: &SourceText, cache: &Cache<'_>, items: &[Op]) -> Kept {
        let (prelude, tables) = (source.prelude(), self.tables);
        let [was, now] = [&prelude.outer.attrs[..], self.attrs()].map(|attrs| {
            let mut text = Vec::new();
            Writer::new(self.unit.body, &mut self.session, &mut text).settings(attrs);
            text
        });
        let mut kept = Kept {
            settings: was == now && !prelude.is_restated,
            types: tables.types.starts_with(&prelude.type_order),
            comdats: tables.comdats == prelude.comdat_list(self.unit.body.cx()),
            named_metadata: tables.named_metadata == source.named_metadata,
            everything: false,
        };
        kept.everything = kept.settings
            && kept.comdats
            && kept.named_metadata
            && tables.metadata.edits().next().is_none()
            && cache.edits.before.items() == items
            && items.iter().all(|&item| cache.edits.is_unchanged(item));
        kept
    }

    /// Whether an item can be copied although something else has changed.
    fn can_copy(&self, cache: &Cache<'_>, item: Op) -> bool {
        // The labels that `resolve_labels` gave out are those of the numbering without gaps.
        let name = crate::keys::find(self.unit.body.attrs(item), self.env.keys.name);
        let has_labels = || {
            self.tables
                .labels
                .keys()
                .any(|key| Some(key.0.attr()) == name)
        };
        let must_print = |text: &crate::spelling::FunctionText| text.has_use_orders || has_labels();
        cache.edits.is_unchanged(item) && !cache.spelling.function(item).is_some_and(must_print)
    }

    fn copy(&mut self, source: &SourceText, item: Item) -> Written {
        let text = source.prelude().source;
        // An item that ended the file, or shared its line, may have moved.
        let start = item.span.start as usize;
        if !self.text.is_empty() && self.text.last() != text[..start].last() {
            self.writer();
        }
        self.text.extend_from_slice(&text[item.span.range()]);
        Ok(self.flush_if_long()?)
    }

    fn other_item(&mut self, source: &SourceText, item: Item, kept: &Kept) -> Written {
        let is_kept = match item.kind {
            ItemKind::Setting => kept.settings,
            ItemKind::Type => kept.types,
            ItemKind::Comdat => kept.comdats,
            ItemKind::NamedMetadata => kept.named_metadata,
            ItemKind::UseListOrder | ItemKind::Summary => kept.everything,
            ItemKind::Metadata if !kept.everything => return self.nodes(source, item),
            _ => true,
        };
        if is_kept {
            self.copy(source, item)
        } else {
            Ok(())
        }
    }

    /// Copies a run of nodes, unless one has been replaced or may name a block by its number.
    fn nodes(&mut self, source: &SourceText, item: Item) -> Written {
        let (prelude, table) = (source.prelude(), &self.tables.metadata);
        let is_inside = |offset: usize| item.span.range().contains(&offset);
        let is_edited = table
            .edits()
            .any(|(id, _)| prelude.node(id.0).is_some_and(is_inside));
        if !is_edited && !prelude.addresses_blocks(item) {
            return self.copy(source, item);
        }
        for (id, node) in source.nodes_of(self.unit.body.cx(), item)? {
            self.writer()
                .node_definition(id, table.edited(id).unwrap_or(&node));
        }
        Ok(self.flush_if_long()?)
    }
}
