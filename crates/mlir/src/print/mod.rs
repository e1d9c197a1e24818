//! The printer.
//!
//! What `#map` or `#loc` an attribute is called depends on the whole file, so the printer leaves a
//! hole (see `holes`) wherever such a name belongs. Parts of a file can then be printed on any
//! thread, and `aliases` numbers the holes at the end, for `output` to fill.

mod affine;
mod aliases;
mod attrs;
mod decimal;
mod dense;
mod floats;
mod holes;
mod names;
mod ops;
mod output;
mod parts;
mod patterns;
mod regions;
mod resources;
mod search;
mod strings;
mod text;
mod types;

use std::ops::Range;
use std::rc::Rc;
use std::sync::OnceLock;

use inreg_base::{Diagnostic, IdMap, LineIndex, Progress, parallel, recurse};
use inreg_ir::decl::Decl;
use inreg_ir::{Attr, Body, Context, Module, Name, NamedAttr, Op, ShapeCache, Type, find_attr};
use rustc_hash::FxHashMap;

use self::aliases::AliasNames;
use self::holes::Chunk;
use self::names::ValueNames;
pub use self::output::Printed;
use self::parts::Gap;
pub use self::parts::Parts;
pub(crate) use self::parts::{Run, add_placeholder};
use self::patterns::{Pattern, Recording};
pub use self::regions::RegionStyle;
use self::search::Search;
pub(crate) use self::strings::is_bare_word;
use self::text::TextNeeds;
use crate::Syntax;

/// The text that IR was read from. An op with no `loc(...)` is located in it.
pub struct Source<'a> {
    name: &'a str,
    text: &'a [u8],
    lines_before: u32,
    lines: OnceLock<LineIndex>,
    /// Who is told how much of the text has been read.
    pub progress: Progress,
}

impl<'a> Source<'a> {
    /// `text`, which follows `lines_before` other lines in the file called `name`.
    pub fn new(name: &'a str, text: &'a [u8], lines_before: u32) -> Self {
        Self {
            name,
            text,
            lines_before,
            lines: OnceLock::new(),
            progress: Progress::default(),
        }
    }

    /// The name of the file.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The text.
    pub fn text(&self) -> &'a [u8] {
        self.text
    }

    pub(crate) fn longest_output(&self) -> usize {
        (400 << 20) + 16 * self.text.len()
    }

    /// The line and column of an offset; zeros for one outside the text.
    pub fn locate(&self, offset: u32) -> (u32, u32) {
        if offset as usize >= self.text.len() {
            return (0, 0);
        }
        let (line, column) = self
            .lines
            .get_or_init(|| LineIndex::new(self.text))
            .line_and_column(offset);
        (self.lines_before + line, column)
    }
}

/// How to print.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// Use the generic form for every op.
    pub generic: bool,
    /// Print locations.
    pub locations: bool,
    /// Spell every attribute out where it is used, and define no alias.
    pub without_aliases: bool,
}

/// The op, type or attribute that a format or a hook is printing.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Its declaration.
    pub decl: &'a Decl,
    /// Its attributes or fields.
    pub attrs: &'a [NamedAttr],
    /// For a type, the types that it is made of.
    pub types: &'a [Type],
    op: Option<Op>,
}

impl Subject<'_> {
    /// The op, for a hook that belongs to one.
    #[inline]
    pub fn op(&self) -> Op {
        self.op
            .expect("only an op has operands, results, regions and edges")
    }

    /// The declared attribute or field `name`, unless it is absent or at its default.
    #[inline]
    pub fn attr(&self, name: &str) -> Option<Attr> {
        self.by_key(self.decl.attr(name)?.key)
    }

    #[inline]
    pub(crate) fn by_key(&self, key: Name) -> Option<Attr> {
        find_attr(self.attrs, key)
    }
}

/// What a thread's printers keep from one body to the next.
#[derive(Default)]
pub struct Memory {
    /// The text of the types and attributes that ops have mentioned, as they repeat a lot.
    spellings: Vec<u8>,
    types: IdMap<Type, (u32, u32)>,
    /// The spellings of long types, as strings.
    long_types: IdMap<Type, Name>,
    attrs: FxHashMap<Attr, (u32, u32)>,
    patterns: ShapeCache<Rc<Pattern>>,
    names: ValueNames,
    mentioned: IdMap<Attr, bool>,
    spare_buffer: Vec<u8>,
}

/// Writes MLIR text. Syntax hooks are given one.
pub struct Printer<'a> {
    /// The context of what is printed.
    pub cx: &'a Context,
    /// The body that holds the ops.
    pub body: &'a Body<'a>,
    syntax: &'a Syntax,
    source: &'a Source<'a>,
    options: PrintOptions,
    memory: &'a mut Memory,
    /// What has been printed, other than the end, which is in `out`.
    chunks: Vec<Chunk>,
    out: Vec<u8>,
    /// Aliases let a short text stand for an exponentially long one. Past this length of `out`,
    /// nothing is spelled out.
    limit: usize,
    /// Whether the text is for a file, and not for a message.
    leaves_holes: bool,
    /// Whether to leave holes for aliases, rather than spell everything out.
    uses_aliases: bool,
    /// What to write in place of those holes, once that is known.
    alias_names: Option<&'a AliasNames>,
    /// What the ops in `out` that are kept as text need.
    text_needs: TextNeeds,
    /// How many types and attributes are open.
    nesting: u32,
    /// The names that have been printed, while a pattern is being learned.
    recording: Option<Recording>,
    indent: usize,
    default_dialect: &'a str,
    /// The runs of ops that are still to be left out, and the gaps of those that were.
    left_out: &'a [Run],
    gaps: Vec<Gap>,
}

impl<'a> Printer<'a> {
    fn new(
        body: &'a Body<'a>,
        source: &'a Source<'a>,
        options: PrintOptions,
        memory: &'a mut Memory,
    ) -> Self {
        Self {
            cx: body.cx(),
            body,
            syntax: Syntax::installed(body.cx()),
            source,
            options,
            chunks: Vec::new(),
            out: std::mem::take(&mut memory.spare_buffer),
            memory,
            limit: source.longest_output(),
            leaves_holes: true,
            uses_aliases: !options.without_aliases,
            alias_names: None,
            text_needs: TextNeeds::default(),
            nesting: 0,
            recording: None,
            indent: 0,
            default_dialect: "builtin",
            left_out: &[],
            gaps: Vec::new(),
        }
    }

    /// Names the values of some ops of one block, and all values inside them.
    fn name_values(&mut self, ops: impl Iterator<Item = Op> + Clone) -> Result<(), Diagnostic> {
        let generic = self.options.generic;
        let names = &mut self.memory.names;
        names.assign(self.body, ops, self.syntax, generic);
        if generic {
            self.refuse_text_in_generic_form()?;
        }
        Ok(())
    }

    /// Prints ops, each on its own lines.
    fn op_lines(&mut self, ops: impl Iterator<Item = Op>) -> Result<(), Diagnostic> {
        for op in ops {
            self.op_line(op);
            if self.is_overfull() {
                return Err(too_long(self.body.location(op).offset));
            }
        }
        Ok(())
    }

    /// Writes one byte.
    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.out.push(byte);
    }

    /// Writes text as it is.
    #[inline]
    pub fn str(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Writes an integer in decimal.
    #[inline]
    pub fn int(&mut self, value: impl itoa::Integer) {
        self.str(itoa::Buffer::new().format(value));
    }

    /// Starts a line at the indentation of the current op.
    pub fn newline(&mut self) {
        self.byte(b'\n');
        self.indentation();
    }

    /// Runs `print` with lines indented by one more level.
    pub fn indented(&mut self, print: impl FnOnce(&mut Self)) {
        self.indent += 2;
        print(self);
        self.indent -= 2;
    }

    /// Prints items with `, ` between them.
    #[inline]
    pub fn commas<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.str(", ");
            }
            print(self, item);
        }
    }

    /// Runs one level of a type or attribute. A hook that calls itself must go through this.
    #[inline]
    pub fn nested(&mut self, level: impl FnOnce(&mut Self)) {
        if !self.is_overfull() {
            self.nesting += 1;
            if self.nesting.is_multiple_of(4) {
                recurse(|| level(self))
            } else {
                level(self)
            }
            self.nesting -= 1;
        }
    }

    fn is_overfull(&self) -> bool {
        self.out.len() > self.limit
    }

    #[inline]
    fn indentation(&mut self) {
        // A copy of a fixed length needs no call.
        let end = self.out.len() + self.indent;
        while self.out.len() < end.min(self.limit + 1) {
            self.out.extend_from_slice(&[b' '; 64]);
        }
        self.out.truncate(end);
    }

    #[inline]
    fn recall(&mut self, (start, end): (u32, u32)) {
        if !self.is_overfull() {
            self.out
                .extend_from_slice(&self.memory.spellings[start as usize..end as usize]);
        }
    }

    /// Prints something, and keeps its text if it is not part of a larger type or attribute.
    fn remember(&mut self, print: impl FnOnce(&mut Self)) -> Option<(u32, u32)> {
        const MOST_KEPT: usize = 8 << 20;
        let start = self.out.len();
        self.nested(print);
        let text = &self.out[start..];
        let spellings = &mut self.memory.spellings;
        let kept: Range<usize> = spellings.len()..spellings.len() + text.len();
        (self.nesting == 0 && kept.end < MOST_KEPT && self.out.len() <= self.limit).then(|| {
            spellings.extend_from_slice(text);
            (kept.start as u32, kept.end as u32)
        })
    }
}

fn too_long(offset: u32) -> Diagnostic {
    let offset = if offset == u32::MAX { 0 } else { offset };
    Diagnostic::new(
        offset,
        "the output would be unreasonably long, once aliases are spelled out and regions indented",
    )
}

/// Prints a whole module on this thread. It must have been verified, unless the form is generic.
pub fn print<'cx>(
    module: &Module<'cx>,
    source: &Source<'_>,
    options: PrintOptions,
) -> Result<Printed<'cx>, Diagnostic> {
    let mut memory = Memory::default();
    let mut printer = Printer::new(&module.body, source, options, &mut memory);
    let ops = || module.body.ops(module.body.top());
    printer.name_values(Vec::from_iter(ops()).into_iter())?;
    printer.op_lines(ops())?;
    let mut search = Search::new(module.body.cx());
    let mut chunks = printer.into_chunks();
    chunks.iter_mut().for_each(|chunk| search.follow(chunk));
    Ok(Printed::new(
        search,
        source,
        chunks,
        module.resources.clone(),
        1,
    ))
}

/// Like [`print`], on several threads. The module must have been verified.
pub fn print_in_parallel<'cx>(
    module: &Module<'cx>,
    source: &Source<'_>,
    options: PrintOptions,
    threads: usize,
) -> Result<Printed<'cx>, Diagnostic> {
    let body = &module.body;
    let in_parts = || {
        let runs = Run::all_of(body).filter(|runs| runs.len() > 1)?;
        let parts = Parts::new(body.cx(), body, &runs, source, options, threads)?;
        let fill =
            |memory: &mut Memory, index| parts.fill(index, body, runs[index], memory).ok_or(());
        parallel::try_map(threads, runs.len(), Memory::default, fill).ok()?;
        Some(parts.finish(module.resources.clone()))
    };
    let printed = (threads > 1).then(in_parts).flatten();
    printed.map_or_else(|| print(module, source, options), Ok)
}

/// An attribute with no aliases in it, unless that would be longer than `limit`; then its start.
pub(crate) fn spell(cx: &Context, attr: Attr, limit: usize) -> Result<Vec<u8>, Vec<u8>> {
    let body = Body::new(cx);
    let source = Source::new("", b"", 0);
    let mut memory = Memory::default();
    let mut printer = Printer::new(&body, &source, PrintOptions::default(), &mut memory);
    (printer.leaves_holes, printer.uses_aliases, printer.limit) = (false, false, limit);
    printer.attr(attr);
    if printer.is_overfull() {
        Err(printer.out[..limit].to_vec())
    } else {
        Ok(std::mem::take(&mut printer.out))
    }
}

/// The text to put in the place of an alias inside an unknown type or attribute.
pub(crate) fn spell_out(cx: &Context, attr: Attr) -> Option<Vec<u8>> {
    spell(cx, attr, 1 << 16).ok()
}

/// An attribute as a message should show it.
pub(crate) fn show(cx: &Context, attr: Attr) -> String {
    match spell(cx, attr, 200) {
        Ok(text) => String::from_utf8_lossy(&text).into_owned(),
        Err(start) => String::from_utf8_lossy(&start).into_owned() + "...",
    }
}
