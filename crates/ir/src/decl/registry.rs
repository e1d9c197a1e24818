//! The loaded dialects: an index of their names, with declarations compiled on first use.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::HashTable;
use inreg_base::{Diagnostic, Id, IdVec, did_you_mean};
use rustc_hash::FxBuildHasher;

use super::words::Words;
use super::{Category, Decl, OpKind, Schema, compile, soundness};
use crate::{Attr, Context, Name};

/// The kind of an undeclared op is its interned name with this bit set.
const UNDECLARED: usize = 1 << 31;

const LONGEST_FILE: usize = 16 << 20;
const LONGEST_DIALECT_NAME: usize = 128;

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
    dialect: u32,
    range: Range<u32>,
}

/// Full names, each with an index. They share one string, as every run starts by entering a
/// thousand.
#[derive(Default)]
struct Names {
    text: String,
    by_heading: [HashTable<Named>; HEADINGS.len()],
}

#[derive(Clone, Copy)]
struct Named {
    start: u32,
    end: u32,
    index: u32,
    /// It spares growing the table a look at the text.
    hash: u32,
}

impl Named {
    /// The hash that a table needs.
    fn spread(hash: u32) -> u64 {
        u64::from(hash) << 32 | u64::from(hash)
    }
}

impl Names {
    fn get(&self, name: &Range<u32>) -> &str {
        &self.text[name.start as usize..name.end as usize]
    }

    #[inline]
    fn find(&self, heading: Heading, name: &str) -> Option<usize> {
        let is_it = |known: &Named| {
            self.text.as_bytes()[known.start as usize..known.end as usize] == *name.as_bytes()
        };
        let found = self.by_heading[heading as usize]
            .find(Named::spread(FxBuildHasher.hash_one(name) as u32), is_it);
        found.map(|named| named.index as usize)
    }

    /// Enters `dialect.name`, unless it is there already.
    fn add(
        &mut self,
        heading: Heading,
        (dialect, name): (&str, &str),
        index: usize,
    ) -> Option<Range<u32>> {
        let start = self.text.len();
        self.text.extend([dialect, ".", name]);
        let text = &self.text;
        let name = &self.text[start..];
        let hash = FxBuildHasher.hash_one(name) as u32;
        let is_it = |known: &Named| {
            known.hash == hash && text[known.start as usize..known.end as usize] == *name
        };
        let table = &mut self.by_heading[heading as usize];
        table.find(Named::spread(hash), is_it).is_none().then(|| {
            let named = Named {
                start: start as u32,
                end: text.len() as u32,
                index: index as u32,
                hash,
            };
            table.insert_unique(Named::spread(hash), named, |known| {
                Named::spread(known.hash)
            });
            named.start..named.end
        })
    }
}

struct Entry {
    /// A range of the text of [`Names`].
    name: Range<u32>,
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
    /// The indices are into the three tables above.
    names: Names,
}

impl Registry {
    /// Looks `name` up in `dialect`, then as a full name.
    pub(super) fn find(&self, heading: Heading, dialect: &str, name: &str) -> Option<usize> {
        self.names
            .find(heading, &[dialect, ".", name].concat())
            .or_else(|| self.names.find(heading, name))
    }

    /// The dialect and the text of a template, enum or named constraint.
    pub(super) fn definition(
        &self,
        heading: Heading,
        dialect: &str,
        name: &str,
    ) -> Option<(&str, Words<'_>)> {
        Some(self.open(&self.definitions[self.find(heading, dialect, name)?].1))
    }

    /// The end of an error message that suggests a name near to one that was not found.
    pub(super) fn suggest(&self, heading: Heading, dialect: &str, name: &str) -> String {
        let prefix = format!("{dialect}.");
        let names = self.names.by_heading[heading as usize]
            .iter()
            .map(|known| self.names.get(&(known.start..known.end)));
        did_you_mean(
            name,
            names.map(|known| known.strip_prefix(&prefix).unwrap_or(known)),
        )
    }

    fn open(&self, written: &Written) -> (&str, Words<'_>) {
        let dialect = &self.dialects[written.dialect as usize];
        (
            &dialect.name,
            Words::new(
                &dialect.file,
                written.range.start as usize..written.range.end as usize,
            ),
        )
    }

    fn index(&mut self, file: Cow<'static, str>, is_checked: bool) -> Result<(), Diagnostic> {
        let is_heading = |&at: &usize| file.as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic);
        let first = file.len() - file.trim_start_matches('\u{FEFF}').len();
        let line_starts = std::iter::once(first)
            .chain(memchr::memchr_iter(b'\n', file.as_bytes()).map(|at| at + 1));
        let starts: Vec<usize> = line_starts
            .filter(is_heading)
            .chain([file.len(); 3])
            .collect();
        let mut items = starts
            .windows(2)
            .map(|pair| (Words::new(&file, pair[0]..pair[1]), pair[1]));
        let mut header = || items.next().expect("the list is padded").0;

        let preamble = Words::new(&file, first..starts[0]);
        let mut words = header();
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
            return at.error(format!(
                "this inreg reads version {} of the format, not {version}",
                VERSION_LINE.1
            ));
        }
        words.finish()?;
        let mut words = header();
        if !words.eat_word("dialect") {
            return words.error("expected 'dialect' and its name");
        }
        let named = words;
        let dialect = words.word()?.to_owned();
        if !soundness::is_identifier(&dialect) || dialect.contains('.') {
            return named.error("the name of a dialect is letters, digits and '_'");
        } else if dialect.len() > LONGEST_DIALECT_NAME {
            return named.error(format!(
                "the name of a dialect has at most {LONGEST_DIALECT_NAME} characters"
            ));
        } else if self.dialects.iter().any(|loaded| loaded.name == dialect) {
            return named.error(format!("the dialect '{dialect}' is already loaded"));
        }
        let partial = words.eat_word("partial");
        words.finish()?;

        for (mut words, end) in items.filter(|(words, _)| !words.is_done()) {
            let Some(&(_, heading)) = HEADINGS.iter().find(|(word, _)| words.eat_word(word)) else {
                return words.error(format!(
                    "expected one of: {}",
                    HEADINGS.map(|(word, _)| word).join(", ")
                ));
            };
            let written = Written {
                dialect: self.dialects.len() as u32,
                range: words.offset() as u32..end as u32,
            };
            let (own_name, _) = words.peek_name()?;
            if is_checked && !soundness::is_identifier(own_name) {
                return words.error("a name is letters, digits, '_' and '.'");
            }
            let index = match heading {
                Heading::Op => self.ops.len(),
                Heading::Type | Heading::Attr => self.schemas.len(),
                _ => self.definitions.len(),
            };
            let Some(name) = self.names.add(heading, (&dialect, own_name), index) else {
                return words.error("this name is declared twice");
            };
            let entry = |category, written| Entry {
                name,
                category,
                written,
                compiled: OnceLock::new(),
            };
            match heading {
                Heading::Op => _ = self.ops.push(entry(Category::Op, written)),
                Heading::Type => _ = self.schemas.push(entry(Category::Type, written)),
                Heading::Attr => _ = self.schemas.push(entry(Category::Attr, written)),
                _ => self.definitions.push((heading, written)),
            }
        }
        self.dialects.push(Dialect {
            name: dialect,
            file,
            partial,
            is_checked,
        });
        Ok(())
    }
}

impl Context {
    /// Indexes a dialect file. Ops get the next free kinds, and types and attributes the next free
    /// schemas, in the order of the file. After an error the context must not be used.
    ///
    /// A mistake inside a declaration shows only in
    /// [`compile_declarations`](Self::compile_declarations), or else as a panic on first use.
    #[doc(hidden)]
    pub fn load_dialect(&mut self, file: impl Into<Cow<'static, str>>) -> Result<(), Diagnostic> {
        self.registry.index(file.into(), false)
    }

    /// Loads a file that may have any mistake, and compiles and checks all of it but its formats
    /// and defaults, which are the text layer's. After an error the context must not be used.
    ///
    /// Of the rules written in Rust, the file can name only its own, `dialect.name`: others assume
    /// their own ops.
    #[doc(hidden)]
    pub fn load_checked_dialect(
        &mut self,
        file: impl Into<Cow<'static, str>>,
    ) -> Result<Loaded, Diagnostic> {
        let file = file.into();
        if file.len() > LONGEST_FILE {
            return Err(Diagnostic::new(
                0,
                format!("a dialect file has at most {} MiB", LONGEST_FILE >> 20),
            ));
        }
        let registry = &mut self.registry;
        let ops = registry.ops.len();
        let schemas = registry.schemas.len();
        let definitions = registry.definitions.len();
        registry.index(file, true)?;
        let registry = &self.registry;
        for (heading, written) in &registry.definitions[definitions..] {
            let (dialect, words) = registry.open(written);
            compile::definition(self, dialect, *heading, words)?;
        }
        let mut entries: Vec<&Entry> = registry
            .ops
            .values()
            .skip(ops)
            .chain(registry.schemas.values().skip(schemas))
            .collect();
        entries.sort_by_key(|entry| entry.written.range.start);
        for entry in &entries {
            let decl = self.compile(entry)?;
            entry.compiled.get_or_init(|| decl);
        }
        for entry in entries {
            soundness::check(self, self.compiled(entry), entry.written.range.start)?;
        }
        Ok(Loaded {
            ops: registry.ops.keys().skip(ops).collect(),
            schemas: registry.schemas.keys().skip(schemas).collect(),
        })
    }

    /// Compiles every declaration now. An error comes with the name of the dialect whose file it is
    /// in.
    #[doc(hidden)]
    pub fn compile_declarations(&self) -> Result<(), (&str, Diagnostic)> {
        for entry in self
            .registry
            .ops
            .values()
            .chain(self.registry.schemas.values())
        {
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
        let is_checked = self.registry.dialects[entry.written.dialect as usize].is_checked;
        let name = self.registry.names.get(&entry.name);
        compile::declaration(self, (dialect, is_checked), name, entry.category, words).map(Box::new)
    }

    #[inline]
    fn compiled<'a>(&self, entry: &'a Entry) -> &'a Decl {
        let name = || self.registry.names.get(&entry.name);
        entry.compiled.get_or_init(|| {
            self.compile(entry)
                .unwrap_or_else(|error| panic!("{}: {error}", name()))
        })
    }

    /// Whether a dialect is loaded in full, so that a name that it does not declare is a mistake.
    pub fn knows_dialect(&self, name: &str) -> bool {
        self.registry
            .dialects
            .iter()
            .any(|dialect| dialect.name == name && !dialect.partial)
    }

    /// The declared op with this full name.
    #[inline]
    pub fn find_op(&self, name: &str) -> Option<OpKind> {
        self.registry.names.find(Heading::Op, name).map(OpKind::new)
    }

    /// The kind of op with this full name, declared or not.
    pub fn op_kind(&self, name: &str) -> OpKind {
        self.find_op(name)
            .unwrap_or_else(|| OpKind::new(UNDECLARED | self.name(name).attr().index()))
    }

    /// The full name of a declared type or attribute, such as `llvm.ptr`.
    pub fn schema_name(&self, schema: Schema) -> &str {
        &self.schema(schema).name
    }

    /// The value for an attribute of an op that is declared an enum, such as `slt` for the
    /// `predicate` of `arith.cmpi`.
    pub fn enum_attr(&self, kind: OpKind, attribute: &str, case: &str) -> Option<crate::Attr> {
        let cases = self
            .op_decl(kind)?
            .attr(attribute)?
            .constraint
            .rule
            .as_enum()?;
        Some(self.int_attr(cases.ty, cases.value(case)?))
    }

    /// The declaration of a kind of op, if it has one.
    #[inline]
    #[doc(hidden)]
    pub fn op_decl(&self, kind: OpKind) -> Option<&Decl> {
        self.registry
            .ops
            .get(kind)
            .map(|entry| self.compiled(entry))
    }

    /// The full name of a kind of op.
    pub fn op_name(&self, kind: OpKind) -> &str {
        match self.registry.ops.get(kind) {
            Some(entry) => self.registry.names.get(&entry.name),
            None => str::from_utf8(self.bytes(Name(Attr::new(kind.index() & !UNDECLARED))))
                .expect("it was a `str`"),
        }
    }

    /// Every declared kind of op. Their ids are dense.
    pub fn op_kinds(&self) -> impl DoubleEndedIterator<Item = OpKind> + use<> {
        self.registry.ops.keys()
    }

    /// The declared type or attribute with this full name.
    #[inline]
    #[doc(hidden)]
    pub fn find_schema(&self, category: Category, name: &str) -> Option<Schema> {
        let heading = if category == Category::Type {
            Heading::Type
        } else {
            Heading::Attr
        };
        self.registry.names.find(heading, name).map(Schema::new)
    }

    /// The declaration of a type or attribute.
    #[inline]
    #[doc(hidden)]
    pub fn schema(&self, schema: Schema) -> &Decl {
        self.compiled(&self.registry.schemas[schema])
    }

    /// Every declared type and attribute. Their ids are dense.
    #[doc(hidden)]
    pub fn schemas(&self) -> impl DoubleEndedIterator<Item = Schema> + use<> {
        self.registry.schemas.keys()
    }
}
