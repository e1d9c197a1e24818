//! Decodes each attribute and type when it is first needed, and shares it between threads.

use std::sync::atomic::{AtomicU32, Ordering};

use inreg_base::{Id, recurse};
use inreg_ir::{Attr, AttrKind, Context, Family, Name, Type, TypeKind};
use inreg_mlir::FragmentParser;
use rustc_hash::FxHashSet;

use super::cursor::{Cursor, error, in_range};
use super::file::{Entry, File};
use crate::encoding::OWN_PRODUCER;
use crate::{Parsed, llvm};

/// How many entries may each wait for the next. Debug information has chains of thousands.
const DEEPEST: u32 = 50_000;
/// Entries deeper than this are recorded while they are open, which finds any cycle.
const SHALLOW: u32 = 32;

/// What becomes of the tables of the input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tables {
    /// They are dropped, so whatever an op needs must be understood.
    Dropped,
    /// They are copied to the output, so a placeholder can stand for an entry.
    Copied,
}

/// How much of the input the passes see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decoding {
    /// All that inreg can decode.
    Full,
    /// All but the locations of ops and arguments, for text that does not show them.
    WithoutLocations,
    /// What the built-in passes need, if the tables are copied to the output. A location is only an
    /// offset, by which the writer finds it in the input. A variable or a type of debug information
    /// has only what tells its size, and a large `dense` tensor is a `dense_resource` without a blob.
    Lazy,
}

/// A file, and what has been decoded of it.
pub(crate) struct Input<'s, 'cx> {
    pub(crate) cx: &'cx Context,
    pub(crate) file: File<'s>,
    pub(super) tables: Tables,
    pub(super) decoding: Decoding,
    pub(super) llvm: llvm::Layouts<'cx>,
    /// The attributes, and then the types.
    entries: Memo,
    strings: Memo,
}

/// For each number, an id once a thread has found it. Threads that race find the same one.
struct Memo(Box<[AtomicU32]>);

impl Memo {
    fn new(count: usize) -> Self {
        Self((0..count).map(|_| AtomicU32::new(0)).collect())
    }

    #[inline]
    fn get<T: Id>(&self, index: usize) -> Option<T> {
        let id = self.0[index].load(Ordering::Acquire).checked_sub(1)?;
        Some(T::new(id as usize))
    }

    fn set(&self, index: usize, id: impl Id) {
        self.0[index].store(id.index() as u32 + 1, Ordering::Release);
    }
}

impl<'s, 'cx> Input<'s, 'cx> {
    pub(crate) fn new(
        cx: &'cx Context,
        file: File<'s>,
        tables: Tables,
        decoding: Decoding,
    ) -> Self {
        Self {
            cx,
            tables,
            decoding,
            llvm: llvm::Layouts::new(cx),
            entries: Memo::new(file.raw.attrs.count + file.raw.types.count),
            strings: Memo::new(file.raw.strings.count),
            file,
        }
    }

    /// The attributes that have been decoded, with their numbers.
    pub(crate) fn decoded_attrs(&self) -> impl Iterator<Item = (Attr, u32)> {
        (0..self.file.raw.attrs.count)
            .filter_map(|index| Some((self.entries.get(index)?, index as u32)))
    }

    /// Likewise the types.
    pub(crate) fn decoded_types(&self) -> impl Iterator<Item = (Type, u32)> {
        let first = self.file.raw.attrs.count;
        (0..self.file.raw.types.count)
            .filter_map(move |index| Some((self.entries.get(first + index)?, index as u32)))
    }

    pub(crate) fn string(&self, index: usize) -> Name {
        let known = self.strings.get(index);
        known
            .and_then(|attr| self.cx.as_name(attr))
            .unwrap_or_else(|| {
                let name = self.cx.name(self.file.string(index));
                self.strings.set(index, name.attr());
                name
            })
    }

    /// Whether the file's writer has the ops and attributes that inreg knows.
    pub(super) fn is_of_known_release(&self) -> bool {
        let producers = ["MLIR22", OWN_PRODUCER];
        producers
            .iter()
            .any(|name| self.file.producer.starts_with(name.as_bytes()))
    }

    /// What to add to an error that may come from a change of MLIR's ops or attributes.
    pub(super) fn release_hint(&self) -> String {
        if self.is_of_known_release() {
            return String::new();
        }
        format!(
            "\nThe file is from '{}', and inreg knows the layouts of MLIR 22. \
             Have the tool that wrote it write text.",
            excerpt(self.file.producer)
        )
    }
}

/// The start of a name from the file, fit for a message.
pub(super) fn excerpt(name: &[u8]) -> impl std::fmt::Display {
    name[..name.len().min(60)].escape_ascii()
}

/// One thread's access to the entries.
pub(crate) struct Decoder<'i, 's, 'cx> {
    pub(super) cx: &'cx Context,
    pub(super) input: &'i Input<'s, 'cx>,
    parser: FragmentParser<'s, 'cx>,
    depth: u32,
    open: FxHashSet<usize>,
    /// How many more items of shared entries may be copied or checked.
    room: usize,
}

impl<'i, 's, 'cx> Decoder<'i, 's, 'cx> {
    pub(crate) fn new(input: &'i Input<'s, 'cx>) -> Self {
        Self {
            cx: input.cx,
            input,
            parser: FragmentParser::new(input.cx),
            depth: 0,
            open: FxHashSet::default(),
            room: (8 << 20) + 4 * input.file.bytes.len(),
        }
    }

    /// Accounts for work on each item of an entry. A reference takes a byte however large the entry
    /// is, so a short file could otherwise take all time and memory.
    #[inline]
    pub(super) fn spend(&mut self, items: usize, offset: u32) -> Parsed<()> {
        match self.room.checked_sub(items) {
            Some(left) => self.room = left,
            None => return error(offset, "the bytecode repeats large attributes too often"),
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn attr_at(&mut self, index: usize) -> Parsed<Attr> {
        match self.input.entries.get(index) {
            Some(attr) => Ok(attr),
            None => self.decode(index, Self::attr_entry),
        }
    }

    #[inline]
    pub(crate) fn type_at(&mut self, index: usize) -> Parsed<Type> {
        let index = self.input.file.raw.attrs.count + index;
        match self.input.entries.get(index) {
            Some(ty) => Ok(ty),
            None => self.decode(index, Self::type_entry),
        }
    }

    #[inline(never)]
    fn decode<T: Id>(
        &mut self,
        index: usize,
        read: impl FnOnce(&mut Self, usize, &mut Entry<'s>) -> Parsed<T>,
    ) -> Parsed<T> {
        let mut entry = self.input.file.entry(index);
        let start = entry.data.offset();
        let is_deep = self.depth >= SHALLOW;
        if self.depth == DEEPEST {
            return error(
                start,
                format!("this is nested more than {DEEPEST} levels deep"),
            );
        } else if is_deep && !self.open.insert(index) {
            return error(start, "this attribute or type contains itself");
        }
        self.depth += 1;
        let value = if self.depth.is_multiple_of(4) {
            recurse(|| read(self, index, &mut entry))
        } else {
            read(self, index, &mut entry)
        };
        self.depth -= 1;
        if is_deep {
            self.open.remove(&index);
        }
        let value = value?;
        entry.data.finish("an attribute or type")?;
        self.input.entries.set(index, value);
        Ok(value)
    }

    fn attr_entry(&mut self, index: usize, entry: &mut Entry<'s>) -> Parsed<Attr> {
        match entry.dialect {
            _ if entry.is_text => self.text(index, &mut entry.data),
            b"builtin" => self.builtin_attr(index, &mut entry.data),
            b"llvm" => self.llvm_attr(index, &mut entry.data),
            _ => {
                let (dialect, body) = self.placeholder("attribute", index, entry)?;
                Ok(self.cx.intern_attr(AttrKind::Opaque {
                    dialect,
                    body: body.as_bytes(),
                    ty: None,
                }))
            }
        }
    }

    fn type_entry(&mut self, index: usize, entry: &mut Entry<'s>) -> Parsed<Type> {
        let start = entry.data.offset();
        match entry.dialect {
            _ if entry.is_text => {
                let attr = self.text(index, &mut entry.data)?;
                let ty = self.cx.as_type(attr);
                ty.map_or_else(|| error(start, "expected a type"), Ok)
            }
            b"builtin" => self.builtin_type(&mut entry.data),
            _ => {
                let (dialect, body) = self.placeholder("type", index, entry)?;
                Ok(self.cx.intern_type(TypeKind::Opaque {
                    dialect,
                    body: body.as_bytes(),
                }))
            }
        }
    }

    /// An entry in MLIR's syntax, which ends with a zero byte.
    fn text(&mut self, index: usize, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let start = at.offset();
        let [text @ .., 0] = at.part(at.remaining() as u64)?.rest() else {
            return error(start, "this text does not end with a zero byte");
        };
        // MLIR numbers the distinct attributes of each entry from 0, and so forgets which of them
        // two entries share. inreg numbers them across the file.
        let is_own = self
            .input
            .file
            .producer
            .starts_with(OWN_PRODUCER.as_bytes());
        let base = if is_own { 0 } else { distinct_id(index) };
        self.parser.parse(text, base).or_else(|failure| {
            let message = failure.message().replace(char::is_control, " ");
            error(
                start + failure.offset(),
                message + &self.input.release_hint(),
            )
        })
    }

    /// The dialect and text of what stands for an entry in an encoding that inreg does not know.
    fn placeholder(
        &mut self,
        what: &str,
        index: usize,
        entry: &mut Entry<'s>,
    ) -> Parsed<(Name, String)> {
        let start = entry.data.offset();
        if self.input.tables == Tables::Dropped {
            let dialect = excerpt(entry.dialect);
            return foreign(start, &format!("this {what} of the dialect '{dialect}' is"));
        }
        self.spend(entry.dialect.len(), start)?;
        entry.data.part(entry.data.remaining() as u64)?;
        Ok((
            self.cx.name(entry.dialect),
            format!("\u{2026} entry {index}"),
        ))
    }
}

/// An id for a distinct attribute in the entry at `index`, which leaves room for others there.
pub(super) fn distinct_id(index: usize) -> u64 {
    (index as u64 + 1) << 32
}

/// The error for what can only be copied. `subject` ends with "is" or "are".
pub(super) fn foreign<T>(offset: u32, subject: &str) -> Parsed<T> {
    error(
        offset,
        format!(
            "{subject} in an encoding of its dialect's own, which inreg cannot decode\n\
             Have a tool that knows the dialect write text. Or use --emit-bytecode with passes on \
             functions only, which copies it from bytecode of version 6."
        ),
    )
}

/// Following references.
impl<'s> Decoder<'_, 's, '_> {
    #[inline]
    pub(super) fn attr(&mut self, at: &mut Cursor<'s>) -> Parsed<Attr> {
        self.attr_at(at.index(self.input.file.raw.attrs.count, "attribute")?)
    }

    #[inline(always)]
    pub(super) fn optional_attr(&mut self, at: &mut Cursor<'s>) -> Parsed<Option<Attr>> {
        let start = at.offset();
        let (index, true) = at.flagged()? else {
            return Ok(None);
        };
        let count = self.input.file.raw.attrs.count;
        self.attr_at(in_range(start, index, count, "attribute")?)
            .map(Some)
    }

    #[inline]
    pub(super) fn ty(&mut self, at: &mut Cursor<'s>) -> Parsed<Type> {
        self.type_at(at.index(self.input.file.raw.types.count, "type")?)
    }

    pub(super) fn string(&mut self, at: &mut Cursor<'s>) -> Parsed<Name> {
        let index = at.index(self.input.file.raw.strings.count, "string")?;
        Ok(self.input.string(index))
    }

    /// What `view` makes of an attribute, which must be `what`.
    #[inline]
    pub(super) fn attr_as<T>(
        &mut self,
        at: &mut Cursor<'s>,
        what: &str,
        view: impl FnOnce(Attr) -> Option<T>,
    ) -> Parsed<T> {
        let start = at.offset();
        view(self.attr(at)?).map_or_else(|| error(start, format!("expected {what}")), Ok)
    }

    /// A string attribute.
    pub(super) fn name(&mut self, at: &mut Cursor<'s>) -> Parsed<Name> {
        let cx = self.cx;
        self.attr_as(at, "a string", |attr| cx.as_name(attr))
    }

    #[inline]
    pub(super) fn location(&mut self, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let cx = self.cx;
        self.attr_as(at, "a location", |attr| {
            let is_location = cx.family(attr) == Family::Location
                || matches!(cx.attr(attr), AttrKind::Opaque { .. });
            is_location.then_some(attr)
        })
    }
}
