//! The loaded dialects: an index of their names, with declarations compiled on first use.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use inreg_base::{Diagnostic, Id, IdVec, did_you_mean};
use rustc_hash::FxHashMap;

use super::words::Words;
use super::{Category, Decl, OpKind, Schema, compile, soundness};
use crate::{Attr, Context, Name};

/// The kind of an undeclared op is its interned name with this bit set.
const UNDECLARED: usize = 1 << 31;

/// The first line of a dialect file.
const VERSION_LINE: (&str, i64) = ("inreg-ops", 1);

/// What a line at the left margin introduces. Each has a namespace of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heading {
    Op,
    Type,
    Attr,
    Template,
    Enum,
    TypeConstraint,
    AttrConstraint,
}

const HEADINGS: [(&str, Heading); 7] = [
    ("op", Heading::Op),
    ("type", Heading::Type),
    ("attr", Heading::Attr),
    ("template", Heading::Template),
    ("enum", Heading::Enum),
    ("type-constraint", Heading::TypeConstraint),
    ("attr-constraint", Heading::AttrConstraint),
];

struct Dialect {
    name: String,
    file: Cow<'static, str>,
    /// Whether the file leaves out some of the dialect, which is then treated like an unknown one.
    partial: bool,
    /// Whether it is a user's, of which nothing is taken on trust.
    is_checked: bool,
}

/// What [`Context::load_checked_dialect`] declared.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The ops.
    pub ops: Vec<OpKind>,
    /// The types and attributes, in the order of the file.
    pub schemas: Vec<Schema>,
}

/// Where a declaration is written, from its name on.
#[derive(Clone)]
struct Written {
    dialect: usize,
    range: Range<usize>,
}

struct Entry {
    name: String,
    category: Category,
    written: Written,
    compiled: OnceLock<Box<Decl>>,
}

#[derive(Default)]
pub(crate) struct Registry {
    dialects: Vec<Dialect>,
    ops: IdVec<OpKind, Entry>,
    schemas: IdVec<Schema, Entry>,
    /// Templates, enums and named constraints, which are read afresh wherever they are used.
    definitions: Vec<(Heading, Written)>,
    /// For each heading, from a full name to an index into one of the three tables above.
    names: [FxHashMap<String, usize>; HEADINGS.len()],
}

impl Registry {
    /// Looks `name` up in `dialect`, then as a full name.
    pub(super) fn find(&self, heading: Heading, dialect: &str, name: &str) -> Option<usize> {
        let names = &self.names[heading as usize];
        names.get(&format!("{dialect}.{name}")).or_else(|| names.get(name)).copied()
    }

    /// The dialect and the text of a template, enum or named constraint.
    pub(super) fn definition(&self, heading: Heading, dialect: &str, name: &str) -> Option<(&str, Words<'_>)> {
        Some(self.open(&self.definitions[self.find(heading, dialect, name)?].1))
    }

    /// The end of an error message that suggests a name near to one that was not found.
    pub(super) fn suggest(&self, heading: Heading, dialect: &str, name: &str) -> String {
        let prefix = format!("{dialect}.");
        let names = self.names[heading as usize].keys();
        did_you_mean(name, names.map(|known| known.strip_prefix(&prefix).unwrap_or(known)))
    }

    fn open(&self, written: &Written) -> (&str, Words<'_>) {
        let dialect = &self.dialects[written.dialect];
        (&dialect.name, Words::new(&dialect.file, written.range.clone()))
    }

    fn index(&mut self, file: Cow<'static, str>, is_checked: bool) -> Result<(), Diagnostic> {
        let is_heading = |&at: &usize| file.as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic);
        let first = file.len() - file.trim_start_matches('\u{FEFF}').len();
        let line_starts = std::iter::once(first).chain(memchr::memchr_iter(b'\n', file.as_bytes()).map(|at| at + 1));
        let starts: Vec<usize> = line_starts.filter(is_heading).chain([file.len(); 3]).collect();
        let mut items = starts.windows(2).map(|pair| (Words::new(&file, pair[0]..pair[1]), pair[1]));
        let mut header = || items.next().expect("the list is padded").0;

        let (preamble, mut words) = (Words::new(&file, first..starts[0]), header());
        if !preamble.is_done() || !words.eat_word(VERSION_LINE.0) {
            let at = if preamble.is_done() { words } else { preamble };
            return at.error(format!(
                "a dialect file starts with '{} {}', at the left margin",
                VERSION_LINE.0, VERSION_LINE.1
            ));
        }
        if let (at, version) = (words, words.integer()?)
            && version != VERSION_LINE.1
        {
            return at.error(format!("this inreg reads version {} of the format, not {version}", VERSION_LINE.1));
        }
        words.finish()?;
        let mut words = header();
        if !words.eat_word("dialect") {
            return words.error("expected 'dialect' and its name");
        }
        let (named, dialect) = (words, words.word()?.to_owned());
        if !soundness::is_identifier(&dialect) || dialect.contains('.') {
            return named.error("the name of a dialect is letters, digits and '_'");
        } else if self.dialects.iter().any(|loaded| loaded.name == dialect) {
            return named.error(format!("the dialect '{dialect}' is already loaded"));
        }
        let partial = words.eat_word("partial");
        words.finish()?;

        for (mut words, end) in items.filter(|(words, _)| !words.is_done()) {
            let Some(&(_, heading)) = HEADINGS.iter().find(|(word, _)| words.eat_word(word)) else {
                return words.error(format!("expected one of: {}", HEADINGS.map(|(word, _)| word).join(", ")));
            };
            let written = Written { dialect: self.dialects.len(), range: words.offset()..end };
            let own_name = words.clone().word()?;
            if is_checked && !soundness::is_identifier(own_name) {
                return words.error("a name is letters, digits, '_' and '.'");
            }
            let name = [&dialect, ".", own_name].concat();
            let entry = |category, written| Entry { name: name.clone(), category, written, compiled: OnceLock::new() };
            let index = match heading {
                Heading::Op => self.ops.push(entry(Category::Op, written)).index(),
                Heading::Type => self.schemas.push(entry(Category::Type, written)).index(),
                Heading::Attr => self.schemas.push(entry(Category::Attr, written)).index(),
                _ => {
                    self.definitions.push((heading, written));
                    self.definitions.len() - 1
                }
            };
            if self.names[heading as usize].insert(name, index).is_some() {
                return words.error("this name is declared twice");
            }
        }
        self.dialects.push(Dialect { name: dialect, file, partial, is_checked });
        Ok(())
    }
}

impl Context {
    /// Indexes a dialect file. Ops get the next free kinds, and types and attributes the next free schemas,
    /// in the order of the file. After an error the context must not be used.
    ///
    /// A mistake inside a declaration shows only in [`compile_declarations`](Self::compile_declarations),
    /// or else as a panic on first use.
    pub fn load_dialect(&mut self, file: impl Into<Cow<'static, str>>) -> Result<(), Diagnostic> {
        self.registry.index(file.into(), false)
    }

    /// Loads a file that may have any mistake, and compiles and checks all of it but its formats and defaults, which
    /// are the text layer's. After an error the context must not be used.
    ///
    /// Of the rules written in Rust, the file can name only its own, `dialect.name`: others assume their own ops.
    pub fn load_checked_dialect(&mut self, file: impl Into<Cow<'static, str>>) -> Result<Loaded, Diagnostic> {
        let file = file.into();
        if u32::try_from(file.len()).is_err() {
            return Err(Diagnostic::new(0, "the file is above the limit of 4 GiB"));
        }
        let registry = &mut self.registry;
        let (ops, schemas, definitions) = (registry.ops.len(), registry.schemas.len(), registry.definitions.len());
        registry.index(file, true)?;
        let registry = &self.registry;
        for (heading, written) in &registry.definitions[definitions..] {
            let (dialect, words) = registry.open(written);
            compile::definition(self, dialect, *heading, words)?;
        }
        let mut entries: Vec<&Entry> =
            registry.ops.values().skip(ops).chain(registry.schemas.values().skip(schemas)).collect();
        entries.sort_by_key(|entry| entry.written.range.start);
        for entry in &entries {
            let decl = self.compile(entry)?;
            entry.compiled.get_or_init(|| decl);
        }
        for entry in entries {
            soundness::check(self, self.compiled(entry), entry.written.range.start as u32)?;
        }
        Ok(Loaded {
            ops: registry.ops.keys().skip(ops).collect(),
            schemas: registry.schemas.keys().skip(schemas).collect(),
        })
    }

    /// Compiles every declaration now. An error comes with the name of the dialect whose file it is in.
    pub fn compile_declarations(&self) -> Result<(), (&str, Diagnostic)> {
        for entry in self.registry.ops.values().chain(self.registry.schemas.values()) {
            if entry.compiled.get().is_none() {
                let dialect = self.registry.open(&entry.written).0;
                let decl = self.compile(entry).map_err(|error| (dialect, error))?;
                entry.compiled.get_or_init(|| decl);
            }
        }
        Ok(())
    }

    fn compile(&self, entry: &Entry) -> Result<Box<Decl>, Diagnostic> {
        let (dialect, words) = self.registry.open(&entry.written);
        let is_checked = self.registry.dialects[entry.written.dialect].is_checked;
        compile::declaration(self, (dialect, is_checked), &entry.name, entry.category, words).map(Box::new)
    }

    #[inline]
    fn compiled<'a>(&self, entry: &'a Entry) -> &'a Decl {
        entry.compiled.get_or_init(|| self.compile(entry).unwrap_or_else(|error| panic!("{}: {error}", entry.name)))
    }

    /// Whether a dialect is loaded in full, so that a name that it does not declare is a mistake.
    pub fn knows_dialect(&self, name: &str) -> bool {
        self.registry.dialects.iter().any(|dialect| dialect.name == name && !dialect.partial)
    }

    /// The declared op with this full name.
    #[inline]
    pub fn find_op(&self, name: &str) -> Option<OpKind> {
        self.registry.names[Heading::Op as usize].get(name).map(|&index| OpKind::new(index))
    }

    /// The kind of op with this full name, declared or not.
    pub fn op_kind(&self, name: &str) -> OpKind {
        self.find_op(name).unwrap_or_else(|| OpKind::new(UNDECLARED | self.name(name).attr().index()))
    }

    /// The declaration of a kind of op, if it has one.
    #[inline]
    pub fn op_decl(&self, kind: OpKind) -> Option<&Decl> {
        self.registry.ops.get(kind).map(|entry| self.compiled(entry))
    }

    /// The full name of a kind of op.
    pub fn op_name(&self, kind: OpKind) -> &str {
        match self.registry.ops.get(kind) {
            Some(entry) => &entry.name,
            None => str::from_utf8(self.bytes(Name(Attr::new(kind.index() & !UNDECLARED)))).expect("it was a `str`"),
        }
    }

    /// Every declared kind of op. Their ids are dense.
    pub fn op_kinds(&self) -> impl DoubleEndedIterator<Item = OpKind> + use<> {
        self.registry.ops.keys()
    }

    /// The declared type or attribute with this full name.
    #[inline]
    pub fn find_schema(&self, category: Category, name: &str) -> Option<Schema> {
        let heading = if category == Category::Type { Heading::Type } else { Heading::Attr };
        self.registry.names[heading as usize].get(name).map(|&index| Schema::new(index))
    }

    /// The declaration of a type or attribute.
    #[inline]
    pub fn schema(&self, schema: Schema) -> &Decl {
        self.compiled(&self.registry.schemas[schema])
    }

    /// Every declared type and attribute. Their ids are dense.
    pub fn schemas(&self) -> impl DoubleEndedIterator<Item = Schema> + use<> {
        self.registry.schemas.keys()
    }
}
