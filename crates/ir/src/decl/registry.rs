//! The loaded dialects: an index of their names, with declarations compiled on first use.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use inreg_base::{Diagnostic, Id, IdVec, did_you_mean};

use super::index::{self, Extent, Header, Heading, IndexedFile};
use super::names::Names;
use super::words::Words;
use super::{Category, Decl, OpKind, Schema, compile, soundness};
use crate::{Attr, Body, Context, Name, Op};

/// The kind of an undeclared op is its interned name with this bit set.
const UNDECLARED: usize = 1 << 31;
/// Every interned name has this bit. It is cleared in the kind of an op that is kept as text, which
/// counts as undeclared whatever its name is.
const NAME: usize = 1 << 30;

const LONGEST_FILE: usize = 16 << 20;

struct Dialect {
    header: Header,
    file: Cow<'static, str>,
    /// Whether it is a user's, of which nothing is taken on trust.
    is_checked: bool,
    /// Whether another has taken its place.
    is_retired: bool,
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
        let names = self.names.of(heading);
        did_you_mean(
            name,
            names.map(|known| known.strip_prefix(&prefix).unwrap_or(known)),
        )
    }

    fn open(&self, written: &Written) -> (&str, Words<'_>) {
        let dialect = &self.dialects[written.dialect as usize];
        (
            &dialect.header.name,
            Words::new(
                &dialect.file,
                written.range.start as usize..written.range.end as usize,
            ),
        )
    }

    /// Makes room for a declaration of the dialect that is being loaded, and returns its index.
    #[inline]
    fn push(&mut self, heading: Heading, name: Range<u32>, range: Range<u32>) -> usize {
        let written = Written {
            dialect: self.dialects.len() as u32,
            range,
        };
        let entry = |category, written| Entry {
            name,
            category,
            written,
            compiled: OnceLock::new(),
        };
        match heading {
            Heading::Op => self.ops.push(entry(Category::Op, written)).index(),
            Heading::Type => self.schemas.push(entry(Category::Type, written)).index(),
            Heading::Attr => self.schemas.push(entry(Category::Attr, written)).index(),
            _ => {
                self.definitions.push((heading, written));
                self.definitions.len() - 1
            }
        }
    }

    fn dialect(&self, name: &str) -> Option<&Dialect> {
        self.dialects
            .iter()
            .find(|dialect| dialect.header.name == name && !dialect.is_retired)
    }

    /// Enters the declarations of a user's file.
    fn enter(&mut self, header: Header, file: Cow<'static, str>) -> Result<(), Diagnostic> {
        for item in index::items(&file) {
            let (heading, name, range) = item?;
            let name = self.names.spell(&header.name, name);
            let index = self.push(heading, name.clone(), range.clone());
            if !self.names.add(heading, name, index) {
                return Err(Diagnostic::new(range.start, "this name is declared twice"));
            }
        }
        self.dialects.push(Dialect {
            header,
            file,
            is_checked: true,
            is_retired: false,
        });
        Ok(())
    }
}

impl Body<'_> {
    /// Whether the op was read in a custom form that is not known, and is held only as text. It has
    /// no declaration, and its operands are all the values that the text names.
    #[inline]
    pub fn is_kept_as_text(&self, op: Op) -> bool {
        self.kind(op).index() & (UNDECLARED | NAME) == UNDECLARED
    }
}

impl Context {
    /// Loads the built-in dialects into a context that has none, from an index that was made when
    /// inreg was built. `names` holds the full names of all their declarations. Ops get kinds, and
    /// types and attributes schemas, in the order of the index. The words of `keys` get the
    /// [ids](Name::at) of their positions.
    ///
    /// A mistake inside a declaration shows only in
    /// [`compile_declarations`](Self::compile_declarations), or else as a panic on first use.
    #[doc(hidden)]
    pub fn load_built_in_dialects(
        &mut self,
        names: &'static str,
        keys: &str,
        files: &[IndexedFile],
    ) {
        self.reserve_names(keys.len() / 8);
        for (key, index) in keys.split(' ').zip(0..) {
            assert_eq!(self.name(key), Name::at(index), "the keys come first");
        }
        let registry = &mut self.registry;
        let counts = index::count_by_heading(files);
        registry.names = Names::new(names, counts);
        registry.ops.reserve(counts[Heading::Op as usize]);
        registry
            .schemas
            .reserve(counts[Heading::Type as usize] + counts[Heading::Attr as usize]);
        for file in files {
            for item in file.items {
                let index = registry.push(item.heading, item.name.clone(), item.text.clone());
                let is_new = registry.names.add(item.heading, item.name.clone(), index);
                assert!(is_new, "a built-in name is declared once");
            }
            registry.dialects.push(Dialect {
                header: Header::of_built_in(file.header),
                file: file.text.into(),
                is_checked: false,
                is_retired: false,
            });
        }
    }

    /// Makes the names of a dialect unknown, so that another of its name can be loaded. Its kinds
    /// and schemas stay valid, but no text leads to them any more.
    #[doc(hidden)]
    pub fn retire_dialect(&mut self, name: &str) {
        if self.registry.dialect(name).is_none() {
            return;
        }
        // A declaration cannot be compiled once the names that it refers to are gone.
        let registry = &self.registry;
        for entry in registry.ops.values().chain(registry.schemas.values()) {
            if registry.open(&entry.written).0 == name {
                self.compiled(entry);
            }
        }
        self.registry.names.forget(name);
        for dialect in &mut self.registry.dialects {
            dialect.is_retired |= dialect.header.name == name;
        }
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
        let header = Header::read(&file)?;
        if self.is_replaceable(&header.name) {
            self.retire_dialect(&header.name);
        } else if self.registry.dialect(&header.name).is_some() {
            let message = format!("the dialect '{}' is already loaded", header.name);
            return Err(Diagnostic::new(header.offset, message));
        }
        let registry = &mut self.registry;
        let ops = registry.ops.len();
        let schemas = registry.schemas.len();
        let definitions = registry.definitions.len();
        registry.enter(header, file)?;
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

    /// Whether all the ops of a dialect are declared, so that any other is a mistake.
    pub fn knows_dialect(&self, name: &str) -> bool {
        self.registry
            .dialect(name)
            .is_some_and(|dialect| dialect.header.extent != Extent::Partial)
    }

    /// Whether all its types and attributes are declared too.
    #[doc(hidden)]
    pub fn knows_types_of(&self, dialect: &str) -> bool {
        self.registry
            .dialect(dialect)
            .is_some_and(|dialect| dialect.header.extent == Extent::Whole)
    }

    /// Whether a dialect is built in, yet gives way to a user's file of the same name.
    #[doc(hidden)]
    pub fn is_replaceable(&self, dialect: &str) -> bool {
        self.registry
            .dialect(dialect)
            .is_some_and(|dialect| dialect.header.is_replaceable)
    }

    /// Whether an op of the dialect that has no format may yet have a custom form in MLIR.
    #[doc(hidden)]
    pub fn may_lack_formats(&self, dialect: &str) -> bool {
        self.registry
            .dialect(dialect)
            .is_none_or(|dialect| dialect.is_checked || dialect.header.is_replaceable)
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

    /// The kind of an op that is [kept as text](Body::is_kept_as_text).
    #[doc(hidden)]
    pub fn text_op_kind(&self, name: &str) -> OpKind {
        OpKind::new(UNDECLARED | self.name(name).attr().index() & !NAME)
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
            None => str::from_utf8(self.bytes(Name(Attr::new(kind.index() & !UNDECLARED | NAME))))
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
