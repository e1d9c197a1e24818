//! From text to IR, checking as it goes.
//!
//! A [`Reader`] takes one item of the file at a time. The rules of an instruction are checked where
//! it is parsed, while its types are at hand; those that need the whole function are in `verify`.
//!
//! What has no meaning to a pass (metadata, linkage, sections, assembly) is parsed too, and kept in
//! a canonical spelling, which the reader builds in [`Reader::text`].

mod attributes;
mod calls;
mod constants;
mod control;
pub(crate) mod debug;
mod function;
mod globals;
mod items;
mod locals;
mod memory;
mod metadata;
mod numbers;
mod operations;
mod types;
mod verify;

use inreg_base::{Diagnostic, IdMap, recurse};
use inreg_dialects::llvm::LlvmType;
use inreg_ir::{
    Attr, AttrKind, Block, Body, Context, Location, Name, NamedAttr, NewOp, OpKind, Schema, Type,
    Value,
};
use rustc_hash::FxHashMap;

use self::attributes::AttributeSet;
pub(crate) use self::globals::Head;
use self::locals::Locals;
use crate::block_addresses::BlockAddress;
use crate::cursor::{Cursor, Result, Span, error_at};
use crate::prelude::Prelude;
use crate::print::{Writer, write_string};
use crate::spelling::{Mention, Mentioned, Spelling};
use crate::types::{Pointers, view};
use crate::vocabulary::{CommonTypes, Keys};

/// How deep types, constants and metadata may nest.
const MAX_NESTING: usize = 10_000;

pub(crate) struct Reader<'p, 's, 'cx> {
    cx: &'cx Context,
    prelude: &'p Prelude<'s>,
    keys: &'p Keys,
    common: CommonTypes,
    cursor: Cursor<'s>,
    /// It gets an op for each function and global that is read.
    pub body: Body<'cx>,
    pub pointers: Pointers<'cx>,
    /// How the last function was written.
    pub spelling: Spelling,
    /// The canonical spelling of what was just read.
    pub text: Vec<u8>,
    /// Each `blockaddress` that names a block of the last function.
    pub block_addresses: &'p [BlockAddress<'s>],
    pub locals: Locals<'s>,
    /// Whether all is to be printed from the parsed form, so that headers must keep what only
    /// printing needs.
    pub is_for_reprint: bool,

    // The op that is being read. A constant inside it stacks its own parts on top.
    operands: Vec<Value>,
    attrs: Vec<NamedAttr>,
    successors: Vec<Block>,
    bundled_operands: usize,
    nesting: usize,

    /// The simple constants of this item, by type and spelling.
    constants: FxHashMap<(Type, &'s [u8]), Value>,
    memo: Memo<'s>,
    verifier: verify::Verifier,
}

/// Answers that would otherwise take one of the context's locks. They hold for the whole file.
#[derive(Default)]
struct Memo<'s> {
    types: FxHashMap<&'s [u8], Type>,
    complete_types: IdMap<Type, Type>,
    is_sized: IdMap<Type, bool>,
    type_attrs: IdMap<Type, Attr>,
    names: FxHashMap<&'s [u8], Name>,
    attribute_sets: FxHashMap<&'s [u8], AttributeSet>,
    only_noundef: Option<AttributeSet>,
    function_attrs: FxHashMap<Attr, Vec<NamedAttr>>,
    arrays: FxHashMap<Box<[Attr]>, Attr>,
    dense_arrays: [FxHashMap<Box<[i64]>, Attr>; 2],
    enum_cases: FxHashMap<(Schema, i64), Attr>,
    expressions: FxHashMap<&'s [u8], Option<Attr>>,
    type_bits: FxHashMap<u32, Option<i64>>,
}

impl<'p, 's, 'cx> Reader<'p, 's, 'cx> {
    pub(crate) fn new(cx: &'cx Context, prelude: &'p Prelude<'s>) -> Self {
        Self {
            cx,
            prelude,
            keys: &prelude.keys,
            common: prelude.common,
            cursor: Cursor::default(),
            body: Body::new(cx),
            pointers: Pointers::new(cx, prelude.has_typed_pointers),
            spelling: Spelling::default(),
            text: Vec::new(),
            block_addresses: &[],
            locals: Locals::default(),
            is_for_reprint: false,
            operands: Vec::new(),
            attrs: Vec::new(),
            successors: Vec::new(),
            bundled_operands: 0,
            nesting: 0,
            constants: FxHashMap::default(),
            memo: Memo::default(),
            verifier: verify::Verifier::default(),
        }
    }

    /// Reads something that is inside a type, a constant or metadata. Local values are out of reach
    /// there.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.cursor.error(format!(
                "this contains itself, or nests more than {MAX_NESTING} deep"
            )));
        }
        self.nesting += 1;
        let result = recurse(|| read(self));
        self.nesting -= 1;
        result
    }

    /// Reads something at another place in the file, and comes back.
    fn read_at<T>(
        &mut self,
        offset: usize,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let here = std::mem::replace(&mut self.cursor, Cursor::new(self.prelude.source, offset));
        let result = self.nested(read);
        self.cursor = here;
        result
    }
}

/// The parts of the op that is being read.
impl<'s> Reader<'_, 's, '_> {
    /// Reads a value of a known type as the next operand.
    #[inline]
    fn operand(&mut self, ty: Type) -> Result<Value> {
        let start = self.cursor.offset();
        let value = self.value(ty)?;
        self.push_operand(value, Span::new(start, self.cursor.last_end()));
        Ok(value)
    }

    #[inline]
    fn push_operand(&mut self, value: Value, text: Span) {
        if self.nesting == 0 {
            let what = Mentioned::Operand {
                index: self.operands.len() as u32,
                was: value,
            };
            self.spelling.mentions.push(Mention { text, what });
        }
        self.operands.push(value);
    }

    /// Reads a type and an operand of that type.
    #[inline]
    fn typed_operand(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.operand(ty)?;
        Ok(ty)
    }

    /// Reads a type, which must be `wanted`, and an operand of that type.
    fn operand_of_type(&mut self, wanted: Type) -> Result<Value> {
        self.expect_type(wanted)?;
        self.operand(wanted)
    }

    fn expect_type(&mut self, wanted: Type) -> Result<()> {
        let start = self.cursor.offset();
        let ty = self.ty()?;
        self.require(ty == wanted, start, ty, || {
            format!("the type {}", self.show(wanted))
        })
    }

    #[inline]
    fn set(&mut self, name: Name, value: Attr) {
        self.attrs.push(NamedAttr { name, value });
    }

    #[inline]
    fn set_int(&mut self, name: Name, ty: Type, value: i64) {
        self.set(name, self.cx.intern_attr(AttrKind::Int { ty, value }));
    }

    #[inline]
    fn set_type(&mut self, name: Name, ty: Type) {
        let attr = self
            .memo
            .type_attrs
            .get(ty)
            .unwrap_or_else(|| self.cx.type_attr(ty));
        self.memo.type_attrs.insert(ty, attr);
        self.set(name, attr);
    }

    /// Sets a unit attribute if its keyword is next.
    #[inline(always)]
    fn flag(&mut self, word: &str, name: Name) -> bool {
        let found = self.cursor.eat_word(word);
        if found {
            self.set(name, Attr::UNIT);
        }
        found
    }

    /// Sets an attribute such as `#llvm.linkage<weak>`, whose one field is an enum of type `ty`.
    fn set_case(&mut self, name: Name, schema: Schema, ty: Type, case: i64) {
        let intern = || {
            self.cx
                .dialect_attr(schema, &[("value", self.cx.int_attr(ty, case))])
        };
        let attr = *self
            .memo
            .enum_cases
            .entry((schema, case))
            .or_insert_with(intern);
        self.set(name, attr);
    }

    fn set_array(&mut self, name: Name, items: &[Attr]) {
        let attr = self.memo.arrays.get(items).copied().unwrap_or_else(|| {
            *self
                .memo
                .arrays
                .entry(items.into())
                .or_insert(self.cx.array_attr(items))
        });
        self.set(name, attr);
    }

    /// Sets an `array<i32: ...>` or `array<i64: ...>`.
    fn set_dense_array(&mut self, name: Name, element: Type, items: &[i64]) {
        let known = &mut self.memo.dense_arrays[usize::from(element == Type::I64)];
        let intern = || self.cx.dense_array_attr(element, items.iter().copied());
        let attr = known
            .get(items)
            .copied()
            .unwrap_or_else(|| *known.entry(items.into()).or_insert(intern()));
        self.set(name, attr);
    }

    /// Interns a piece of the source.
    fn name(&mut self, text: &'s [u8]) -> Name {
        *self
            .memo
            .names
            .entry(text)
            .or_insert_with(|| self.cx.name(text))
    }

    /// A constant in no block, without operands.
    fn leaf(&mut self, kind: OpKind, ty: Type, attr: Option<(Name, Attr)>) -> Value {
        let attr = attr.map(|(name, value)| NamedAttr { name, value });
        let parts = NewOp {
            location: Location::NOWHERE,
            results: &[ty],
            attrs: attr.as_slice(),
            ..NewOp::default()
        };
        let op = self.body.create(kind, parts);
        self.body.result(op)
    }
}

/// Canonical spellings.
impl Reader<'_, '_, '_> {
    fn keep(&mut self, text: impl AsRef<[u8]>) {
        self.text.extend_from_slice(text.as_ref());
    }

    /// Takes one of some keywords, if it is next, and keeps it with a space after it.
    fn keep_one_of(&mut self, words: &[&str]) -> Option<usize> {
        let index = self.cursor.eat_one_of(words)?;
        self.keep(words[index]);
        self.keep(" ");
        Some(index)
    }

    fn keep_number(&mut self, number: u64) {
        self.keep(itoa::Buffer::new().format(number));
    }

    fn keep_string(&mut self) -> Result<()> {
        write_string(&mut self.text, &self.cursor.string()?);
        Ok(())
    }

    /// Takes the spelling that was kept since the text was `start` long, as an attribute.
    fn take_text(&mut self, start: usize) -> Attr {
        let attr = self.cx.name(&self.text[start..]).attr();
        self.text.truncate(start);
        attr
    }

    fn writer(&mut self) -> Writer<'_> {
        Writer::new(&self.body, self.prelude, &mut self.text)
    }
}

/// Errors.
impl<'cx> Reader<'_, '_, 'cx> {
    #[inline]
    fn view(&self, ty: Type) -> LlvmType<'cx> {
        if ty == self.common.pointer {
            LlvmType::POINTER
        } else {
            view(self.cx, ty)
        }
    }

    #[cold]
    fn show(&self, ty: Type) -> String {
        let mut text = Vec::new();
        Writer::new(&self.body, self.prelude, &mut text).ty(ty);
        format!("'{}'", String::from_utf8_lossy(&text))
    }

    /// Fails, unless a condition on the type `found` at `offset` holds, and says what was `wanted`.
    #[inline(always)]
    fn require<W: AsRef<str>>(
        &self,
        holds: bool,
        offset: usize,
        found: Type,
        wanted: impl FnOnce() -> W,
    ) -> Result<()> {
        if holds {
            Ok(())
        } else {
            Err(self.wrong_type(offset, found, wanted().as_ref()))
        }
    }

    #[cold]
    fn wrong_type(&self, offset: usize, found: Type, wanted: &str) -> Diagnostic {
        error_at(
            offset,
            format!("expected {wanted}, found {}", self.show(found)),
        )
    }
}

/// Fails at `offset` unless a rule holds.
#[inline]
fn check(holds: bool, offset: usize, rule: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(error_at(offset, rule))
    }
}

/// Empties a map, in time that does not depend on how large it once was.
fn reset<K: Eq + std::hash::Hash, V>(map: &mut FxHashMap<K, V>) {
    let wanted = 4 * map.len().max(64);
    map.clear();
    if map.capacity() > 4 * wanted {
        map.shrink_to(wanted);
    }
}
