//! The module's block: its tables, the headers of its globals, and where its constants, metadata
//! and function bodies are.

use std::ops::Range;

use inreg_base::parallel;
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, DataLayout, LlvmType, names};
use inreg_ir::{Attr, Context, Name, NamedAttr, OpKind, Type};
use inreg_ll::{CommonTypes, Keys, Pointers};
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::AttributeTable;
use super::types::{MAX_ADDRESS_SPACE, TypeTable, is_first_class};
use super::values::{Definition, Source, ValueTable};
use super::{checked_name, data_layout, numbered_name};
use crate::Result;
use crate::bitstream::{BLOCK_INFO, BlockSpan, Entry, Fields, Record, Stream};
use crate::cases::{COMDATS, variable};
use crate::codes::{block, metadata, module};
use crate::container::Container;
use crate::metadata::MetadataIndex;

/// The operand of a function's record that says that it has no body, and the one that has its
/// address space. They count from the one after its type.
const IS_DECLARATION: usize = 1;
const FUNCTION_ADDRESS_SPACE: usize = 15;

/// A function, a variable, an alias or an ifunc.
pub(crate) struct Global {
    pub kind: OpKind,
    pub name: Name,
    pub symbol: Attr,
    /// The type of what it points to.
    pub ty: Type,
    pub space: u32,
    /// Its id as a value.
    pub id: u32,
    pub is_intrinsic: bool,
    pub body: Option<BlockSpan>,
    /// The byte at which its record starts.
    pub offset: u32,
    /// The operands after its type, in [`Outline::operands`].
    operands: Range<usize>,
}

pub(super) struct Comdat {
    pub name: Name,
    pub symbol: Attr,
    pub selection: llvm::Comdat,
}

/// The name of a global or a comdat, and the byte at which its record starts.
type Spelling<'a> = (&'a [u8], u32);

/// The names that the walk has met. They are long and many, so threads intern them afterwards.
#[derive(Default)]
struct Spellings<'a> {
    globals: Vec<Spelling<'a>>,
    comdats: Vec<(Spelling<'a>, llvm::Comdat)>,
}

/// A stretch of the module's block.
pub(crate) enum Part {
    /// The bits of some records.
    Records(Range<usize>),
    Block(BlockSpan),
}

pub(crate) struct Outline<'a> {
    pub stream: Stream<'a>,
    pub container: Container,
    pub keys: Keys,
    pub common: CommonTypes,
    /// The attributes of the `builtin.module`.
    pub attrs: Vec<NamedAttr>,
    pub types: TypeTable,
    pub attributes: AttributeTable,
    /// The name of each kind of attachment, with its `!`.
    pub metadata_kinds: FxHashMap<u64, Name>,
    pub sync_scopes: Vec<Name>,
    pub bundle_tags: Vec<Name>,
    pub globals: Vec<Global>,
    pub values: ValueTable,
    pub metadata: MetadataIndex,
    /// The whole block, without the function bodies and the records that a change to one outdates.
    pub parts: Vec<Part>,
    /// The address spaces that the data layout gives to functions and to the stack.
    pub program_space: u32,
    pub stack_space: u32,
    pub(super) comdats: Vec<Comdat>,
    pub(super) sections: Vec<Name>,
    pub(super) collectors: Vec<Name>,
    operands: Vec<u64>,
    spellings: Spellings<'a>,
}

impl<'a> Outline<'a> {
    pub(crate) fn read(cx: &Context, file: &'a [u8], threads: usize) -> Result<Self> {
        let mut stream = Stream::new(file);
        let container = Container::read(&stream)?;
        if let Some(span) = find_block_info(&stream, container.module)? {
            stream.read_block_info(span)?;
        }
        let mut outline = Self {
            // The walk below borrows the real one.
            stream: Stream::new(file),
            container,
            keys: Keys::new(cx),
            common: CommonTypes::new(cx),
            attrs: Vec::new(),
            types: TypeTable::default(),
            attributes: AttributeTable::default(),
            metadata_kinds: FxHashMap::default(),
            sync_scopes: Vec::new(),
            bundle_tags: Vec::new(),
            globals: Vec::new(),
            values: ValueTable::default(),
            metadata: MetadataIndex::default(),
            parts: Vec::new(),
            program_space: 0,
            stack_space: 0,
            comdats: Vec::new(),
            sections: Vec::new(),
            collectors: Vec::new(),
            operands: Vec::new(),
            spellings: Spellings::default(),
        };
        outline.walk(cx, &stream)?;
        outline.stream = stream;
        outline.intern_names(cx, threads)?;
        outline.number_unnamed_globals(cx);
        outline.note_features(cx);
        outline.upgrade_data_layout(cx);
        Ok(outline)
    }

    /// The operands of a global's record that follow its type.
    pub(super) fn fields_of(&self, global: &Global) -> Fields<'_> {
        Fields {
            rest: &self.operands[global.operands.clone()],
            offset: global.offset,
        }
    }

    /// The string whose offset and length in the string table are the next two operands.
    pub(super) fn string(&self, fields: &mut Fields<'_>) -> Result<&'a [u8]> {
        let start = fields.optional() as usize;
        let length = fields.optional() as usize;
        let table = &self.stream.data[self.container.strings.clone()];
        // An empty string may have any offset.
        let rest = table.get(start..).unwrap_or_default();
        let string = rest.get(..length);
        string.ok_or_else(|| fields.error("this name is not in the string table"))
    }

    /// The global that is the value with this id, if it is one.
    pub(crate) fn global_with_id(&self, id: u64) -> Option<&Global> {
        match self
            .values
            .definitions
            .get(usize::try_from(id).ok()?)?
            .source
        {
            Source::Global(index) => Some(&self.globals[index as usize]),
            _ => None,
        }
    }

    /// The indices of the globals in the order of LLVM's text.
    pub(crate) fn text_order(&self) -> Vec<usize> {
        let kinds = [
            llvm::MLIR_GLOBAL,
            llvm::MLIR_ALIAS,
            llvm::MLIR_IFUNC,
            llvm::FUNC,
        ];
        let of_kind =
            |kind| (0..self.globals.len()).filter(move |&at| self.globals[at].kind == kind);
        kinds.into_iter().flat_map(of_kind).collect()
    }

    fn walk(&mut self, cx: &Context, stream: &Stream<'_>) -> Result<()> {
        let span = self.container.module;
        let mut cursor = stream.enter(span);
        let mut record = Record::default();
        let mut pointers = Pointers::new(cx, false);
        let mut bodies = Vec::new();
        let mut seen = FxHashSet::default();
        let mut version = 0;
        // Where the records since the last block start.
        let mut run = span.start * 8;
        loop {
            let entry = cursor.next_entry()?;
            let is_in_run = matches!(entry, Entry::Record(code)
                if code != module::HASH && code != module::VALUE_NAMES_OFFSET);
            if !is_in_run && run < cursor.entry_start() {
                self.parts.push(Part::Records(run..cursor.entry_start()));
            }
            match entry {
                Entry::End => break,
                Entry::Block(span) if span.id == block::FUNCTION => bodies.push(span),
                Entry::Block(span) => {
                    let may_repeat = matches!(
                        span.id,
                        block::CONSTANTS | block::METADATA | block::USE_LISTS
                    );
                    if !may_repeat && !seen.insert(span.id) {
                        return Err(span.error("the module already has a block of this kind"));
                    }
                    if matches!(span.id, block::CONSTANTS | block::METADATA) && !bodies.is_empty() {
                        return Err(span.error("this block must precede the function bodies"));
                    }
                    self.block(cx, stream, span, &mut record)?;
                    pointers.are_typed = self.types.has_typed_pointers;
                    self.parts.push(Part::Block(span));
                }
                Entry::Record(code) => {
                    cursor.read_operands(code, &mut record)?;
                    if code == module::VERSION {
                        version = record.get(0);
                    }
                    if version != crate::MODULE_VERSION {
                        return Err(record.error("this is not bitcode of LLVM 14 to 22"));
                    }
                    if !record.blob.is_empty() || (is_in_run && !bodies.is_empty()) {
                        return Err(record.error("this record cannot be here"));
                    }
                    self.record(cx, &record, &mut pointers)?;
                }
            }
            if !is_in_run {
                run = cursor.position();
            }
        }
        self.attributes
            .resolve(cx, &self.types, self.container.release)?;
        self.assign_bodies(bodies)
    }

    fn block(
        &mut self,
        cx: &Context,
        stream: &Stream<'_>,
        span: BlockSpan,
        record: &mut Record,
    ) -> Result<()> {
        match span.id {
            block::TYPES => self.types = TypeTable::read(cx, stream, span)?,
            block::ATTRIBUTE_GROUPS | block::ATTRIBUTE_LISTS => {
                self.attributes.scan(stream, span)?
            }
            block::CONSTANTS => self.values.scan(cx, stream, span, &self.types, record)?,
            block::METADATA => self.metadata.scan(stream, span, record)?,
            block::METADATA_KINDS | block::SYNC_SCOPES | block::BUNDLE_TAGS => {
                let mut cursor = stream.enter(span);
                while cursor.next_record(record)? {
                    let mut fields = record.fields();
                    match span.id {
                        block::SYNC_SCOPES => self.sync_scopes.push(cx.name(fields.string()?)),
                        block::BUNDLE_TAGS => self.bundle_tags.push(cx.name(fields.string()?)),
                        // [id, name...]
                        _ if record.code == metadata::KIND => {
                            let id = fields.at_most(u32::MAX / 2, "the id of a kind")?;
                            let name = cx.name([b"!", &*fields.string()?].concat());
                            self.metadata_kinds.insert(id.into(), name);
                        }
                        _ => return Err(record.unknown("a kind of metadata")),
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn record(&mut self, cx: &Context, record: &Record, pointers: &mut Pointers<'_>) -> Result<()> {
        let mut fields = record.fields();
        let mut text = || fields.string().map(|text| cx.name(text));
        match record.code {
            module::VERSION | module::VALUE_NAMES_OFFSET | module::HASH => {}
            module::TRIPLE => self.set(cx, names::TARGET_TRIPLE, text()?.attr()),
            module::SOURCE_FILENAME => self.set(cx, ll::SOURCE_FILENAME, text()?.attr()),
            module::SECTION_NAME => self.sections.push(text()?),
            module::GC_NAME => self.collectors.push(text()?),
            module::DATA_LAYOUT => {
                let layout = text()?;
                DataLayout::check_string(cx.bytes(layout)).map_err(|why| record.error(why))?;
                self.program_space = inreg_ll::default_space(cx.bytes(layout), b'P');
                self.stack_space = inreg_ll::default_space(cx.bytes(layout), b'A');
                self.set(cx, names::DATA_LAYOUT, layout.attr());
            }
            module::ASM => {
                let text = cx.bytes(text()?);
                let lines = text
                    .strip_suffix(b"\n")
                    .unwrap_or(text)
                    .split(|&byte| byte == b'\n');
                let lines: Vec<Attr> = lines.map(|line| cx.name(line).attr()).collect();
                self.set(cx, names::MODULE_ASM, cx.array_attr(&lines));
            }
            // [name, selection]
            module::COMDAT => {
                let text = self.string(&mut fields)?;
                if text.is_empty() {
                    return Err(record.error("a comdat needs a name"));
                }
                let selection = COMDATS.read(&mut fields)?;
                let spelling = (text, record.offset);
                self.spellings.comdats.push((spelling, selection));
            }
            module::VARIABLE => self.global(cx, llvm::MLIR_GLOBAL, fields, pointers)?,
            module::FUNCTION => self.global(cx, llvm::FUNC, fields, pointers)?,
            module::ALIAS => self.global(cx, llvm::MLIR_ALIAS, fields, pointers)?,
            module::IFUNC => self.global(cx, llvm::MLIR_IFUNC, fields, pointers)?,
            _ => return Err(record.unknown("a record of a module")),
        }
        Ok(())
    }

    fn set(&mut self, cx: &Context, name: &str, value: Attr) {
        let name = cx.name(name);
        self.attrs.retain(|attr| attr.name != name);
        self.attrs.push(NamedAttr { name, value });
    }

    /// Reads as much of a global as its uses need: `[name, type, ...]`.
    fn global(
        &mut self,
        cx: &Context,
        kind: OpKind,
        mut fields: Fields<'_>,
        pointers: &mut Pointers<'_>,
    ) -> Result<()> {
        let text = self.string(&mut fields)?;
        let ty = self.types.next(&mut fields)?;
        let rest = fields.rest;
        let view = LlvmType::of(cx, ty);
        let is_function = matches!(view, LlvmType::Function { .. });
        let first = fields.next()?;
        let (fits, space) = match kind {
            llvm::FUNC => {
                let space = rest.get(FUNCTION_ADDRESS_SPACE).copied();
                (is_function, space.unwrap_or(self.program_space.into()))
            }
            llvm::MLIR_GLOBAL => (
                is_first_class(view) && first & variable::EXPLICIT_TYPE != 0,
                first >> variable::ADDRESS_SPACE_SHIFT,
            ),
            _ => (view != LlvmType::Void, first),
        };
        if !fits || space > MAX_ADDRESS_SPACE.into() {
            return Err(fields.error("this global cannot have its type or its address space"));
        }
        self.spellings.globals.push((text, fields.offset));
        self.operands.extend_from_slice(rest);
        self.globals.push(Global {
            kind,
            // `intern_names` sets these two.
            name: self.keys.name,
            symbol: Attr::UNIT,
            ty,
            space: space as u32,
            id: self.values.definitions.len() as u32,
            is_intrinsic: kind == llvm::FUNC && text.starts_with(b"llvm."),
            body: None,
            offset: fields.offset,
            operands: self.operands.len() - rest.len()..self.operands.len(),
        });
        self.values.definitions.push(Definition {
            ty: pointers.to(ty, space as u32),
            source: Source::Global(self.globals.len() as u32 - 1),
        });
        Ok(())
    }

    /// The bodies come in the order of the functions that are not declarations.
    fn assign_bodies(&mut self, bodies: Vec<BlockSpan>) -> Result<()> {
        let mut bodies = bodies.into_iter();
        for global in &mut self.globals {
            let operands = &self.operands[global.operands.clone()];
            if global.kind == llvm::FUNC && operands.get(IS_DECLARATION) == Some(&0) {
                let missing =
                    || inreg_base::Diagnostic::new(global.offset, "this function has no body");
                global.body = Some(bodies.next().ok_or_else(missing)?);
            }
        }
        match bodies.next() {
            Some(extra) => Err(extra.error("this body belongs to no function")),
            None => Ok(()),
        }
    }

    fn intern_names(&mut self, cx: &Context, threads: usize) -> Result<()> {
        const NAMES_PER_JOB: usize = 1024;
        let Spellings { globals, comdats } = std::mem::take(&mut self.spellings);
        let mut spellings = globals;
        spellings.extend(comdats.iter().map(|comdat| comdat.0));
        let jobs = Vec::from_iter(spellings.chunks(NAMES_PER_JOB));
        let intern = |&(text, offset): &Spelling<'_>| {
            let name = checked_name(cx, text, offset)?;
            Ok((name, cx.symbol_attr(name)))
        };
        let job = |(): &mut (), index: usize| -> Result<Vec<(Name, Attr)>> {
            jobs[index].iter().map(intern).collect()
        };
        let done = parallel::try_map(threads, jobs.len(), || (), job)?;
        let mut interned = done.into_iter().flatten();
        for (global, names) in self.globals.iter_mut().zip(&mut interned) {
            (global.name, global.symbol) = names;
        }
        for (&(_, selection), (name, symbol)) in comdats.iter().zip(interned) {
            self.comdats.push(Comdat {
                name,
                symbol,
                selection,
            });
        }
        Ok(())
    }

    fn number_unnamed_globals(&mut self, cx: &Context) {
        let empty = cx.name("");
        let mut unnamed = self.text_order();
        unnamed.retain(|&index| self.globals[index].name == empty);
        for (index, number) in unnamed.into_iter().zip(0..) {
            let global = &mut self.globals[index];
            global.name = numbered_name(cx, number);
            global.symbol = cx.symbol_attr(global.name);
        }
    }

    fn upgrade_data_layout(&mut self, cx: &Context) {
        let setting = |name| str::from_utf8(cx.as_string(cx.find(&self.attrs, name)?)?).ok();
        if let Some(layout) = setting(names::DATA_LAYOUT)
            && let Some(triple) = setting(names::TARGET_TRIPLE)
            && let Some(release) = self.container.release
        {
            let layout = data_layout::upgrade(layout, triple, release);
            self.set(cx, names::DATA_LAYOUT, cx.name(layout).attr());
        }
    }

    /// Marks the module with the older forms that its release needs.
    fn note_features(&mut self, cx: &Context) {
        let declared = |prefix: &'static [u8]| {
            let intrinsics = self.globals.iter().filter(|global| global.is_intrinsic);
            intrinsics.filter(move |global| cx.bytes(global.name).starts_with(prefix))
        };
        let is_before = |release| self.container.release.is_some_and(|own| own < release);
        let takes_size = |marker: &Global| {
            matches!(
                LlvmType::of(cx, marker.ty),
                LlvmType::Function { params: [_, _], .. }
            )
        };
        let is_typed = self.types.has_typed_pointers;
        let lifetime_size = declared(b"llvm.lifetime.").next().map(takes_size);
        let features = [
            (ll::MARK, true),
            (ll::TYPED_POINTERS, is_typed),
            (
                ll::SIZED_LIFETIMES,
                lifetime_size.unwrap_or(is_typed || is_before(22)),
            ),
            (
                ll::DEBUG_CALLS,
                is_typed || is_before(19) || declared(b"llvm.dbg.").next().is_some(),
            ),
        ];
        for (feature, _) in features.into_iter().filter(|feature| feature.1) {
            self.set(cx, feature, Attr::UNIT);
        }
    }
}

/// The block that defines abbreviations, which precedes those that use them.
fn find_block_info(stream: &Stream<'_>, module: BlockSpan) -> Result<Option<BlockSpan>> {
    let mut cursor = stream.enter(module);
    loop {
        match cursor.next_entry()? {
            Entry::Record(_) => cursor.skip_operands()?,
            Entry::Block(span) if span.id == BLOCK_INFO => return Ok(Some(span)),
            Entry::Block(_) => {}
            Entry::End => return Ok(None),
        }
    }
}
